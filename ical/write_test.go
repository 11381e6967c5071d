package ical_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

func written(t *testing.T, f ical.Feed, reservations ...booking.Reservation) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, ical.Write(&text, reservations, f))
	return text.String()
}

var stay = booking.Reservation{
	ID: 17, Version: 3, Status: booking.Held, Title: "Tea, then cake", Owner: "secret",
	During: between("2027-06-07 22:30", "2027-06-10 09:00"), CreatedAt: utc("2027-01-01 12:00"), ChangedAt: utc("2027-02-02 12:00"),
}

func TestAFeedHasTheLiveReservations(t *testing.T) {
	assert.Equal(t, file("PRODID:-//booking//Golang ICS Library|X-WR-CALNAME:Flat", event(
		`UID:17@flats.example|DTSTAMP:20270202T120000Z|SEQUENCE:2|DTSTART:20270607T223000Z|DTEND:20270610T090000Z|SUMMARY:Tea\, then cake|STATUS:TENTATIVE`)),
		written(t, ical.Feed{Name: "Flat", Domain: "flats.example", ShowDetails: true}, stay, booking.Reservation{Status: booking.Cancelled}, booking.Reservation{Status: booking.Expired}))
}

func TestAnEmptyFeedIsACalendar(t *testing.T) {
	text := written(t, ical.Feed{})
	assert.Contains(t, text, "BEGIN:VTIMEZONE")
	assert.Empty(t, read(t, text))
}

func TestAFeedOfBusyDates(t *testing.T) {
	visit := stay
	visit.ID, visit.During = 18, between("2027-06-20 09:00", "2027-06-20 10:00")
	text := written(t, ical.Feed{DatesIn: berlin}, stay, visit)
	assert.NotContains(t, text, "cake")
	assert.Equal(t, []ical.Event{
		{Ref: "17@booking", Title: "Busy", During: between("2027-06-07 22:00", "2027-06-09 22:00"), AllDay: true},
		{Ref: "18@booking", Title: "Busy", During: between("2027-06-19 22:00", "2027-06-20 22:00"), AllDay: true},
	}, read(t, text))
}

func TestATitleStaysText(t *testing.T) {
	r := stay
	r.During = booking.MustRange(stay.During.Start().Add(time.Microsecond), stay.During.End().Add(-time.Microsecond))
	long := strings.Repeat("é😀 \\;", 100)
	for title, want := range map[string]string{
		"x\r\nEND:VEVENT\rBEGIN:VEVENT\u2028UID:1\x07": "x\nEND:VEVENT\nBEGIN:VEVENT\nUID:1",
		long: long,
	} {
		r.Title = title
		text := written(t, ical.Feed{Name: title, ShowDetails: true}, r)
		assert.Equal(t, []ical.Event{{Ref: "17@booking", Title: want, During: stay.During}}, read(t, text))
		for line := range strings.SplitSeq(text, "\r\n") {
			assert.LessOrEqual(t, len(line), 75)
			assert.Equal(t, strings.ToValidUTF8(line, "?"), line)
		}
	}
}

func TestABusyRangeKeepsItsUIDWhateverElseIsInTheFeed(t *testing.T) {
	feed := func(busy ...booking.Range) []ical.Event {
		var text strings.Builder
		require.NoError(t, ical.WriteBusy(&text, busy, ical.Feed{Domain: "hotel.example", DatesIn: berlin}))
		return read(t, text.String())
	}
	first, second := between("2027-06-07 13:00", "2027-06-08 09:00"), between("2027-06-08 13:00", "2027-06-09 09:00")
	alone := feed(second)
	assert.Equal(t, []ical.Event{{
		Ref: "20270608T130000Z-20270609T090000Z@hotel.example", Title: "Busy", During: between("2027-06-07 22:00", "2027-06-08 22:00"), AllDay: true,
	}}, alone)
	assert.Equal(t, alone, feed(second, first, second)[1:])
	assert.Empty(t, feed())

	var text strings.Builder
	assert.ErrorIs(t, ical.WriteBusy(&text, []booking.Range{first, {}}, ical.Feed{}), booking.ErrInvalid)
	assert.Empty(t, text.String())
}
