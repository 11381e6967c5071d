package calendar_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/teambition/rrule-go"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

func TestRuleDates(t *testing.T) {
	daily := func(zoneName, first string, at calendar.TimeOfDay, count int) calendar.Rule {
		return calendar.Rule{Zone: zone(zoneName), First: date(first), At: at, Repeat: calendar.Daily, Count: count}
	}
	for name, c := range map[string]struct {
		rule calendar.Rule
		want string // starts in UTC
	}{
		"Tuesdays into summer time": {
			calendar.Rule{Zone: zone("Europe/Berlin"), First: date("2027-03-20"), At: clock(9, 0), Repeat: calendar.Weekly, Weekdays: on(time.Tuesday), Count: 2},
			"03-23 08:00, 03-30 07:00"},
		"missing in Berlin":   {daily("Europe/Berlin", "2027-03-27", clock(2, 30), 3), "03-27 01:30, 03-28 01:30, 03-29 00:30"},
		"missing in New York": {daily("America/New_York", "2027-03-13", clock(2, 30), 3), "03-13 07:30, 03-14 07:30, 03-15 06:30"},
		"repeated in Berlin":  {daily("Europe/Berlin", "2027-10-30", clock(2, 30), 3), "10-30 00:30, 10-31 00:30, 11-01 01:30"},
		"no midnight":         {daily("America/Santiago", "2026-09-05", clock(9, 0), 3), "09-05 13:00, 09-06 12:00, 09-07 12:00"},
		"at that midnight":    {daily("America/Santiago", "2026-09-05", clock(0, 0), 3), "09-05 04:00, 09-06 04:00, 09-07 03:00"},
		"half an hour's gap":  {daily("Australia/Lord_Howe", "2027-10-02", clock(2, 15), 3), "10-01 15:45, 10-02 15:45, 10-03 15:15"},
		"a lost day":          {daily("Pacific/Apia", "2011-12-29", clock(9, 0), 3), "12-29 19:00, 12-30 19:00, 12-31 19:00"},
		"the last date is inclusive": {
			calendar.Rule{Zone: zone("America/Chicago"), First: date("2027-06-07"), At: clock(23, 0), Repeat: calendar.Daily, Last: date("2027-06-11")},
			"06-08 04:00, 06-09 04:00, 06-10 04:00, 06-11 04:00, 06-12 04:00"},
		"fifth Monday": {
			calendar.Rule{Zone: time.UTC, First: date("2027-01-01"), Repeat: calendar.Monthly, Weekdays: on(time.Monday), Nth: 5, Last: date("2027-08-31")},
			"03-29 00:00, 05-31 00:00, 08-30 00:00"},
		"the 31st": {
			calendar.Rule{Zone: time.UTC, First: date("2027-01-31"), Repeat: calendar.Monthly, Count: 3},
			"01-31 00:00, 03-31 00:00, 05-31 00:00"},
		"exceptions use up the count": {
			calendar.Rule{Zone: time.UTC, First: date("2027-06-07"), Repeat: calendar.Weekly, Count: 3, Except: []calendar.Date{date("2027-06-14"), date("2027-06-15")}},
			"06-07 00:00, 06-21 00:00"},
	} {
		c.rule.Length = time.Hour
		ranges, err := c.rule.Ranges()
		require.NoError(t, err, name)
		assert.Equal(t, c.want, strings.Join(starts(ranges, time.UTC, "01-02 15:04"), ", "), name)
		for _, r := range ranges {
			assert.Equal(t, time.Hour, r.Duration(), name)
		}
	}
}

func TestRuleLimits(t *testing.T) {
	type rule = calendar.Rule
	good := rule{Zone: time.UTC, First: date("2027-06-07"), Length: 24 * time.Hour, Repeat: calendar.Daily, Count: 1000}
	require.Len(t, must(good.Ranges()), 1000)
	byDate := good
	byDate.Count, byDate.Last = 0, date("2030-03-02")
	require.Equal(t, must(good.Ranges()), must(byDate.Ranges()))

	for _, c := range []struct {
		field string
		spoil func(*rule)
	}{
		{"Zone", func(r *rule) { r.Zone = nil }},
		{"First", func(r *rule) { r.First = calendar.Date{} }},
		{"First", func(r *rule) { r.First = february30 }},
		{"First", func(r *rule) { r.First.Day = math.MaxInt }},
		{"First", func(r *rule) {
			r.Zone, r.First, r.Count, r.Last = zone("Pacific/Apia"), date("2011-12-30"), 0, date("2011-12-30")
		}},
		{"At", func(r *rule) { r.At = clock(24, 0) }},
		{"Length", func(r *rule) { r.Length = 0 }},
		{"Length", func(r *rule) { r.Length = 25 * time.Hour }},
		{"Length", func(r *rule) { r.Length = math.MaxInt64 }},
		{"Length", func(r *rule) { r.Zone = zone("Europe/Berlin") }}, // one day has 23 hours
		{"Repeat", func(r *rule) { r.Repeat = 0 }},
		{"Interval", func(r *rule) { r.Interval = -1 }},
		{"Interval", func(r *rule) { r.Interval = math.MaxInt }},
		{"Weekdays", func(r *rule) { r.Weekdays = on(7) }},
		{"Weekdays", func(r *rule) { r.Interval, r.Weekdays = 7, on(time.Tuesday) }}, // always a Monday
		{"Nth", func(r *rule) { r.Nth, r.Weekdays = 1, on(time.Monday) }},
		{"Nth", func(r *rule) { r.Nth, r.Repeat = 1, calendar.Monthly }},
		{"Nth", func(r *rule) { r.Nth, r.Repeat, r.Weekdays = 6, calendar.Monthly, on(time.Monday) }},
		{"Count", func(r *rule) { r.Count = 0 }},
		{"Count", func(r *rule) { r.Count = 1001 }},
		{"Count", func(r *rule) { r.Last = date("2028-01-01") }},
		{"Count", func(r *rule) { r.Repeat, r.Interval = calendar.Monthly, 1000 }},
		{"Last", func(r *rule) { r.Count, r.Last = 0, february30 }},
		{"Last", func(r *rule) { r.Count, r.Last = 0, date("2027-06-06") }},
		{"Last", func(r *rule) { r.Count, r.Last = 0, date("2030-03-03") }},
		{"Last", func(r *rule) { r.Count, r.Last = 0, date("9999-12-31") }},
		{"Except", func(r *rule) { r.Except = []calendar.Date{february30} }},
		{"Except", func(r *rule) { r.Count, r.Except = 1, []calendar.Date{r.First} }},
		{"Rule", func(r *rule) { r.First = date("9999-12-31") }},
	} {
		bad := good
		c.spoil(&bad)
		_, err := bad.Ranges()
		requireInvalid(t, c.field, err)
	}
}

func TestRulesAgreeWithRRuleInUTC(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	weekdays := []rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}
	frequencies := map[calendar.Frequency]rrule.Frequency{calendar.Daily: rrule.DAILY, calendar.Weekly: rrule.WEEKLY, calendar.Monthly: rrule.MONTHLY}
	for range 2000 {
		first := utc("1960-01-01 09:30").AddDate(0, 0, random.IntN(40_000))
		rule := calendar.Rule{
			Zone: time.UTC, First: calendar.DateOf(first), At: clock(9, 30), Length: time.Hour,
			Repeat:   calendar.Daily + calendar.Frequency(random.IntN(3)),
			Interval: random.IntN(6), // below 7, with which a daily rule may never match
		}
		days := random.Perm(7)[:random.IntN(4)]
		if rule.Repeat == calendar.Monthly && len(days) > 0 {
			rule.Nth = random.IntN(11) - 5
		}
		options := rrule.ROption{Freq: frequencies[rule.Repeat], Dtstart: first, Interval: rule.Interval}
		for _, d := range days {
			rule.Weekdays = append(rule.Weekdays, time.Weekday(d))
			options.Byweekday = append(options.Byweekday, weekdays[d].Nth(rule.Nth))
		}
		if random.IntN(2) == 0 {
			rule.Count = 1 + random.IntN(20)
			options.Count = rule.Count
		} else {
			options.Until = first.AddDate(0, 0, random.IntN(400))
			rule.Last = calendar.DateOf(options.Until)
		}
		var oracle rrule.Set
		oracle.RRule(must(rrule.NewRRule(options)))
		for range random.IntN(4) {
			except := first.AddDate(0, 0, random.IntN(30))
			rule.Except = append(rule.Except, calendar.DateOf(except))
			oracle.ExDate(except)
		}

		want := oracle.All()
		got, err := rule.Ranges()
		if len(want) == 0 {
			require.ErrorIs(t, err, booking.ErrInvalid, "%+v", rule)
			continue
		}
		require.NoError(t, err, "%+v", rule)
		same := slices.EqualFunc(want, got, func(w time.Time, g booking.Range) bool { return w.Equal(g.Start()) })
		require.True(t, same, "%+v\nwant %v\ngot %v", rule, want, got)
	}
}

func TestRuleCountsADayFromTheEndOfTheMonth(t *testing.T) {
	rule := calendar.Rule{Zone: time.UTC, First: date("2031-01-01"), Length: time.Hour, Repeat: calendar.Monthly, Count: 4}
	for monthDay, want := range map[int][]string{
		-1:  {"01-31", "02-28", "03-31", "04-30"},
		-30: {"01-02", "03-02", "04-01", "05-02"},
		30:  {"01-30", "03-30", "04-30", "05-30"},
	} {
		rule.MonthDay = monthDay
		require.Equal(t, want, starts(must(rule.Ranges()), time.UTC, "01-02"))
	}
	for _, spoil := range []func(*calendar.Rule){
		func(r *calendar.Rule) { r.MonthDay = -32 },
		func(r *calendar.Rule) { r.Repeat = calendar.Weekly },
		func(r *calendar.Rule) { r.Weekdays = everyDay },
		func(r *calendar.Rule) { r.First, r.Interval, r.MonthDay = date("9900-02-01"), 12, -30 },
	} {
		bad := rule
		spoil(&bad)
		_, err := bad.Ranges()
		requireInvalid(t, "MonthDay", err)
	}
}

func TestRuleOfWholeDaysFollowsTheLocalDay(t *testing.T) {
	berlin := zone("Europe/Berlin")
	for first, want := range map[string][]time.Duration{"2027-03-27": {24, 23, 24}, "2027-10-30": {24, 25, 24}} {
		rule := calendar.Rule{Zone: berlin, First: date(first), WholeDays: 1, Repeat: calendar.Daily, Count: 3}
		ranges := must(throughJSON(t, rule).Ranges())
		require.Equal(t, []string{"00:00", "00:00", "00:00"}, starts(ranges, berlin, "15:04"))
		for i, r := range ranges {
			require.Equal(t, want[i]*time.Hour, r.Duration())
		}
		for _, bad := range []calendar.Rule{{WholeDays: 2}, {WholeDays: -1}, {WholeDays: 1, Length: time.Hour}, {WholeDays: 1, At: clock(9, 0)}} {
			rule.WholeDays, rule.Length, rule.At = bad.WholeDays, bad.Length, bad.At
			_, err := rule.Ranges()
			requireInvalid(t, "WholeDays", err)
		}
	}
}
