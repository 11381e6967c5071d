package ical

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	ics "github.com/arran4/golang-ical"

	"github.com/booking/booking"
)

const busyTitle = "Busy"

// A Feed says how [Write] shows reservations. The zero value works.
type Feed struct {
	Name string // for a calendar to show

	// Domain ends each UID, as in 17@rooms.example. Give each database its own, and never
	// change it. The default is "booking".
	Domain string

	// BusyOnly shows "Busy" in place of each title.
	BusyOnly bool

	// DatesIn, if set, shows all-day dates in that zone in place of times, as rental sites
	// expect. The day on which a stay ends is left free, unless it began on that day too.
	DatesIn *time.Location
}

// Write writes a calendar with an event for each live reservation. A hold is tentative. The UID
// comes from the ID and SEQUENCE is one less than the version, so subscribers follow moves, and
// the same reservations always give the same bytes. Nothing but the title and range is shown.
func Write(w io.Writer, reservations []booking.Reservation, f Feed) error {
	feed := ics.NewCalendarFor("booking")
	if f.Name != "" {
		feed.SetXWRCalName(plain(f.Name))
	}
	for _, r := range reservations {
		if r.Status != booking.Held && r.Status != booking.Confirmed {
			continue
		}
		e := feed.AddEvent(fmt.Sprintf("%d@%s", r.ID, plain(cmp.Or(f.Domain, "booking"))))
		e.SetDtStampTime(r.CreatedAt)
		e.SetSequence(int(r.Version) - 1)
		if start, end := r.During.Start(), r.During.End(); f.DatesIn == nil {
			e.SetStartAt(start)
			e.SetEndAt(end.Add(time.Second - 1)) // the format drops fractions, and this rounds up
		} else {
			first, last := wallOf(start, f.DatesIn).Truncate(day), wallOf(end, f.DatesIn).Truncate(day)
			if !last.After(first) {
				last = first.Add(day)
			}
			e.SetAllDayStartAt(first)
			e.SetAllDayEndAt(last)
		}
		if f.BusyOnly || r.Title == "" {
			r.Title = busyTitle
		}
		e.SetSummary(plain(r.Title))
		if r.Status == booking.Held {
			e.SetStatus(ics.ObjectStatusTentative)
		} else {
			e.SetStatus(ics.ObjectStatusConfirmed)
		}
	}
	if len(feed.Components) == 0 { // the format asks for at least one
		utc := feed.AddTimezone("UTC").AddStandard()
		utc.SetProperty(ics.ComponentPropertyDtStart, "19700101T000000")
		utc.SetProperty("TZOFFSETFROM", "+0000")
		utc.SetProperty("TZOFFSETTO", "+0000")
	}
	if err := feed.SerializeTo(w, ics.WithNewLineWindows); err != nil {
		return fmt.Errorf("ical: %w", err)
	}
	return nil
}

// plain turns whatever some reader takes for the end of a line into LF, which the
// serializer escapes, and drops the control characters that the format has no form for.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("\r\n\v\f\u0085\u2028\u2029", r):
			return '\n'
		case unicode.IsControl(r) && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
