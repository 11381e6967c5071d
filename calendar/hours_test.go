package calendar_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

var midnight calendar.TimeOfDay

func TestOpen(t *testing.T) {
	nights := open("UTC", everyDay, clock(22, 0), clock(6, 0))
	nights.Closed = []calendar.Date{date("2027-06-07")}
	for name, c := range map[string]struct {
		hours  calendar.Hours
		within booking.Range
		want   []booking.Range
	}{
		"Chicago into summer time": {
			open("America/Chicago", everyDay, clock(15, 0), clock(17, 0)), between("2027-03-13 06:00", "2027-03-15 06:00"),
			[]booking.Range{between("2027-03-13 21:00", "2027-03-13 23:00"), between("2027-03-14 20:00", "2027-03-14 22:00")}},
		"a closed date keeps the night before": {
			nights, between("2027-06-07 00:00", "2027-06-09 00:00"),
			[]booking.Range{between("2027-06-07 00:00", "2027-06-07 06:00"), between("2027-06-08 22:00", "2027-06-09 00:00")}},
		"a whole day of 25 hours": {
			open("Europe/Berlin", on(time.Sunday), midnight, midnight), between("2027-10-29 00:00", "2027-11-03 00:00"),
			[]booking.Range{between("2027-10-30 22:00", "2027-10-31 23:00")}},
		"always open, over a lost day": {
			open("Pacific/Apia", everyDay, midnight, midnight), between("2011-12-28 00:00", "2012-01-02 00:00"),
			[]booking.Range{between("2011-12-28 00:00", "2012-01-02 00:00")}},
		"only on the lost day": {
			open("Pacific/Apia", on(time.Friday), clock(9, 0), clock(17, 0)), between("2011-12-28 00:00", "2012-01-02 00:00"), nil},
		"a night into the lost day": {
			open("Pacific/Apia", on(time.Thursday), clock(22, 0), clock(6, 0)), between("2011-12-30 12:00", "2012-01-02 00:00"),
			[]booking.Range{between("2011-12-30 12:00", "2011-12-30 16:00")}},
		"a start shifted past its end": {
			open("Europe/Berlin", everyDay, clock(2, 30), clock(3, 15)), between("2027-03-28 00:00", "2027-03-28 12:00"), nil},
		"the end of time": {
			open("Asia/Tokyo", everyDay, midnight, midnight), between("9999-12-30 00:00", "9999-12-31 23:59"),
			[]booking.Range{between("9999-12-30 00:00", "9999-12-31 23:59")}},
	} {
		assert.Equal(t, c.want, must(c.hours.Open(c.within)), name)
	}
}

func TestOpenRefusesBadInput(t *testing.T) {
	week := between("2027-06-07 00:00", "2027-06-14 00:00")
	weekly := func(openings ...calendar.Opening) calendar.Hours {
		return calendar.Hours{Zone: time.UTC, Weekly: openings}
	}
	saturdayNight := calendar.Opening{Days: on(time.Saturday), From: clock(22, 0), To: clock(0, 1)}
	for _, c := range []struct {
		field  string
		hours  calendar.Hours
		within booking.Range
	}{
		{"Zone", calendar.Hours{}, week},
		{"Closed", calendar.Hours{Zone: time.UTC, Closed: []calendar.Date{february30}}, week},
		{"Weekly[1].Days", weekly(saturdayNight, calendar.Opening{}), week},
		{"Weekly[0].Days", open("UTC", on(-1), midnight, midnight), week},
		{"Weekly[0].From", open("UTC", everyDay, clock(9, 60), midnight), week},
		{"Weekly[0].To", open("UTC", everyDay, midnight, clock(24, 0)), week},
		{"Weekly", weekly(saturdayNight, calendar.Opening{Days: on(time.Sunday)}), week},
		{"Weekly", weekly(slices.Repeat([]calendar.Opening{{}}, 101)...), week},
		{"within", weekly(), booking.Range{}},
		{"within", weekly(), between("2027-01-01 00:00", "9999-01-01 00:00")},
	} {
		_, err := c.hours.Open(c.within)
		requireInvalid(t, c.field, err)
	}
}

func TestSlots(t *testing.T) {
	const hour = time.Hour
	lunch := open("UTC", everyDay, clock(13, 30), clock(15, 30))
	lunch.Weekly = append(lunch.Weekly, calendar.Opening{Days: everyDay, From: clock(10, 0), To: clock(12, 45)})
	for name, c := range map[string]struct {
		hours        calendar.Hours
		free         booking.Range
		length, step time.Duration
		want         string // local starts
	}{
		"Kathmandu, busy until 10:25": {
			open("Asia/Kathmandu", everyDay, clock(9, 0), clock(13, 0)), between("2027-06-07 04:40", "2027-06-07 12:00"),
			hour, hour, "11:00+0545 12:00+0545"},
		"each opening has its grid": {
			lunch, between("2027-06-07 00:00", "2027-06-08 00:00"), hour, hour, "10:00+0000 11:00+0000 13:30+0000 14:30+0000"},
		"over the join of two days": {
			open("UTC", everyDay, midnight, midnight), between("2027-06-07 22:30", "2027-06-08 02:00"), 2 * hour, hour, "23:00+0000 00:00+0000"},
		"a missing hour": {
			open("Europe/Berlin", everyDay, clock(1, 30), clock(4, 0)), between("2027-03-28 00:00", "2027-03-28 12:00"),
			hour / 2, hour / 2, "01:30+0100 03:00+0200 03:30+0200"},
		"a repeated hour": {
			open("Europe/Berlin", everyDay, clock(1, 0), clock(4, 0)), between("2027-10-30 20:00", "2027-10-31 12:00"),
			hour, hour, "01:00+0200 02:00+0200 03:00+0100"},
		"a repeated half hour": {
			open("Australia/Lord_Howe", everyDay, clock(1, 0), clock(4, 0)), between("2027-04-03 12:00", "2027-04-03 22:00"),
			hour, hour, "01:00+1100 02:00+1030 03:00+1030"},
		"a missing midnight": {
			open("America/Santiago", everyDay, midnight, midnight), between("2026-09-05 00:00", "2026-09-07 12:00"),
			hour, 24 * hour, "00:00-0400 01:00-0300 00:00-0300"},
		"too long to fit": {lunch, between("2027-06-07 00:00", "2027-06-08 00:00"), math.MaxInt64, hour, ""},
	} {
		slots := must(c.hours.Slots([]booking.Range{c.free}, c.length, c.step))
		assert.Equal(t, c.want, strings.Join(starts(slots, c.hours.Zone, "15:04-0700"), " "), name)
	}
}

func TestSlotsLimits(t *testing.T) {
	always := open("UTC", everyDay, midnight, midnight)
	lasting := func(d time.Duration) []booking.Range {
		return []booking.Range{booking.MustRange(utc("2027-06-07 00:00"), utc("2027-06-07 00:00").Add(d))}
	}
	for offset := -12; offset <= 14; offset++ {
		anywhere := always
		anywhere.Zone = time.FixedZone("", offset*3600)
		require.Empty(t, must(anywhere.Slots(nil, time.Hour, time.Hour)), "a room that is fully booked")
	}
	require.Len(t, must(always.Slots(lasting(100_000*time.Minute), time.Minute, time.Minute)), 100_000)
	require.Len(t, must(always.Slots(lasting(24_000*time.Hour), time.Hour, 24*time.Hour)), 1000)

	day := lasting(24 * time.Hour)
	for _, c := range []struct {
		field        string
		free         []booking.Range
		length, step time.Duration
	}{
		{"length", day, 0, time.Hour},
		{"step", day, time.Hour, 0},
		{"step", day, time.Hour, 90 * time.Second},
		{"step", day, time.Hour, 25 * time.Hour},
		{"step", lasting(math.MaxInt64), time.Hour, time.Nanosecond},
		{"step", lasting(100_001 * time.Minute), time.Hour, time.Minute},
		{"free", lasting(24_001 * time.Hour), time.Hour, time.Hour},
		{"free", []booking.Range{{}}, time.Hour, time.Hour},
		{"free", slices.Concat(day, day), time.Hour, time.Hour},
	} {
		_, err := always.Slots(c.free, c.length, c.step)
		requireInvalid(t, c.field, err)
	}
}

func TestSlotsOnADateFollowItsOwnHours(t *testing.T) {
	hours := open("UTC", on(1, 2, 3, 4, 5), clock(9, 0), clock(17, 0))
	hours.Dated = []calendar.DatedOpening{
		{Date: date("2027-06-13"), From: clock(10, 0), To: clock(12, 0)},
		{Date: date("2027-06-11"), From: clock(9, 0), To: clock(12, 0)},
	}
	free := []booking.Range{between("2027-06-10 15:00", "2027-06-14 10:00")}
	require.Equal(t,
		[]string{"Thu 15", "Thu 16", "Fri 09", "Fri 10", "Fri 11", "Sun 10", "Sun 11", "Mon 09"},
		starts(must(throughJSON(t, hours).Slots(free, time.Hour, time.Hour)), time.UTC, "Mon 15"))

	hours.Closed = []calendar.Date{date("2027-06-19")}
	for _, c := range []struct {
		field string
		bad   calendar.DatedOpening
	}{
		{"Dated[2].Date", calendar.DatedOpening{}},
		{"Dated[2].Date", calendar.DatedOpening{Date: date("2027-06-19")}},
		{"Dated[2].To", calendar.DatedOpening{Date: date("2027-06-20"), To: clock(24, 0)}},
		{"Dated", calendar.DatedOpening{Date: date("2027-06-13"), From: clock(8, 0), To: clock(10, 30)}},
		{"Dated", calendar.DatedOpening{Date: date("2027-06-20"), From: clock(22, 0), To: clock(9, 30)}}, // into Monday's
	} {
		hours.Dated = append(hours.Dated[:2], c.bad)
		_, err := hours.Open(free[0])
		requireInvalid(t, c.field, err)
	}
}
