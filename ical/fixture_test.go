package ical_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	berlin   = must(time.LoadLocation("Europe/Berlin"))
	year2027 = between("2027-01-01 00:00", "2028-01-01 00:00")
)

func utc(text string) time.Time             { return must(time.Parse("2006-01-02 15:04", text)) }
func between(from, to string) booking.Range { return booking.MustRange(utc(from), utc(to)) }

// event and file take lines with "|" between them.
func event(lines string) string { return "BEGIN:VEVENT|" + lines + "|END:VEVENT" }

func file(components ...string) string {
	return strings.ReplaceAll("BEGIN:VCALENDAR|VERSION:2.0|"+strings.Join(append(components, "END:VCALENDAR|"), "|"), "|", "\r\n")
}

// read reads a file in Berlin, for the year 2027.
func read(t *testing.T, text string) []ical.Event {
	t.Helper()
	events, err := ical.Read(strings.NewReader(text), year2027, berlin)
	require.NoError(t, err)
	return events
}

// times gives each event as its start in UTC and its length, such as "06-07 10:00 1h30m".
func times(events []ical.Event) string {
	texts := make([]string, len(events))
	for i, e := range events {
		length := strings.Replace(strings.TrimSuffix(e.During.Duration().String(), "0s"), "h0m", "h", 1)
		texts[i] = e.During.Start().Format("01-02 15:04 ") + length
	}
	return strings.Join(texts, ", ")
}

func refs(events []ical.Event) (all []string) {
	for _, e := range events {
		all = append(all, e.Ref)
	}
	return all
}
