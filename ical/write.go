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

const (
	busyTitle = "Busy"
	uidLayout = "20060102T150405.999999Z"
)

// A Feed says how [Publish], [Write] and [WriteBusy] show their events. The zero value shows only that a time is busy.
type Feed struct {
	Name string // for a calendar to show

	// Domain ends each UID, as in 17@rooms.example. Give each database its own, and never
	// change it. The default is "booking".
	Domain string

	// ShowDetails shows each reservation's title in place of "Busy", and its rooms as the
	// LOCATION. Whoever has the feed's address can read them.
	ShowDetails bool

	// DatesIn, if set, shows all-day dates in that zone in place of times. Write and WriteBusy leave free the day on which
	// a stay ends, unless it began on that day too. Publish goes by the source's Zone if it has one, and otherwise closes every day that is touched.
	DatesIn *time.Location
}

// An outgoing is one event of a feed.
type outgoing struct {
	id     string
	during span
	allDay bool                // during is from one midnight in UTC to another, and stands for those dates
	of     booking.Reservation // zero if it is only a busy time
}

// uid names an event that has nothing but its time.
func (s span) uid() string {
	return s.toRange().Start().Format(uidLayout) + "-" + s.toRange().End().Format(uidLayout)
}

func eventOf(r booking.Reservation) outgoing {
	return outgoing{id: fmt.Sprint(r.ID), during: spanOf(r.During), of: r}
}

// Write writes a calendar with an event for each live reservation, for people to read. To tell
// a site what it must not sell, use [Publish], which counts buffers too.
//
// A hold is tentative. The UID comes from the ID and SEQUENCE is one less than the version, so
// subscribers follow moves, and the same reservations always give the same bytes.
func Write(w io.Writer, reservations []booking.Reservation, f Feed) error {
	var events []outgoing
	for _, r := range reservations {
		if isLive(r) {
			events = append(events, f.inDates(eventOf(r)))
		}
	}
	return f.write(w, events)
}

// WriteBusy writes a calendar with an event "Busy" for each different range. A UID comes from
// its range alone, so give each such feed a Domain of its own.
func WriteBusy(w io.Writer, busy []booking.Range, f Feed) error {
	var events []outgoing
	seen := map[booking.Range]bool{}
	for _, r := range busy {
		if r.IsZero() {
			return invalid("busy", "has the zero Range")
		} else if !seen[r] {
			events = append(events, f.inDates(outgoing{id: spanOf(r).uid(), during: spanOf(r)}))
		}
		seen[r] = true
	}
	return f.write(w, events)
}

func (f Feed) inDates(e outgoing) outgoing {
	if f.DatesIn != nil {
		first, last := dateOf(e.during.start(), f.DatesIn), dateOf(e.during.end(), f.DatesIn)
		e.during, e.allDay = span{first.UnixMicro(), max(last.UnixMicro(), first.Add(day).UnixMicro())}, true
	}
	return e
}

// write gives the calendar no METHOD, as that would need an organiser for each event. DTSTAMP is then the time of the last change.
func (f Feed) write(w io.Writer, events []outgoing) error {
	feed := ics.NewCalendarFor("booking")
	if f.Name != "" {
		feed.SetXWRCalName(plain(f.Name))
	}
	for _, event := range events {
		f.addEvent(feed, event)
	}
	return serialize(w, feed)
}

func (f Feed) addEvent(feed *ics.Calendar, event outgoing) {
	e, r := feed.AddEvent(event.id+"@"+plain(cmp.Or(f.Domain, "booking"))), event.of
	e.SetDtStampTime(cmp.Or(r.ChangedAt, r.CreatedAt, time.Unix(0, 0)))
	e.SetSequence(max(int(r.Version)-1, 0))
	if during := event.during.toRange(); event.allDay {
		e.SetAllDayStartAt(during.Start())
		e.SetAllDayEndAt(during.End())
	} else {
		e.SetStartAt(during.Start())
		// The format drops fractions, so this rounds up.
		e.SetEndAt(span{event.during.start(), event.during.end() + time.Second.Microseconds() - 1}.toRange().End())
	}
	if !f.ShowDetails {
		r.Title, r.Rooms = "", nil
	}
	e.SetSummary(plain(cmp.Or(r.Title, busyTitle)))
	if len(r.Rooms) > 0 {
		e.SetLocation(plain(strings.Join(r.Rooms, ", ")))
	}
	if r.Status == booking.Held {
		e.SetStatus(ics.ObjectStatusTentative)
	} else {
		e.SetStatus(ics.ObjectStatusConfirmed)
	}
}

func serialize(w io.Writer, feed *ics.Calendar) error {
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
