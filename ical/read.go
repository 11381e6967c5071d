package ical

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking"
)

// A step is one look at a date. Other work counts for as many as it costs.
const (
	stepsToResolve = 5
	stepsToParse   = 20
	stepsForARule  = 100
)

// An Event is one occurrence of a calendar's event.
type Event struct {
	// Ref is the same from one download to the next, also when the occurrence is moved. It is
	// the UID and, for a date of a series, a slash and the start that the series gave it.
	Ref   string
	Title string

	During booking.Range
	AllDay bool // it runs from midnight to midnight, in the zone given to Read
	Free   bool // it is transparent, and so blocks no time
}

// Read returns each occurrence that overlaps within, whole, ordered by start and then by Ref.
// Dates, and times without a zone, are read in zone. Cancelled occurrences are left out, and
// so are those without any length.
//
// It gives all of a calendar or an error. A download that is empty, cut short or not iCalendar
// is an error, and so is an unknown zone; neither is ever read as a calendar with fewer events.
func Read(r io.Reader, within booking.Range, zone *time.Location) ([]Event, error) {
	switch {
	case within.IsZero():
		return nil, invalid("within", "is the zero Range")
	case zone == nil:
		return nil, invalid("zone", "is nil")
	}
	components, err := parse(r)
	if err != nil {
		return nil, err
	}
	rd := newReader(components, within, zone)
	byUID := map[string][]*vevent{}
	for _, c := range components {
		if c.name != "VEVENT" {
			continue
		}
		e, err := rd.newEvent(c)
		if err != nil {
			return nil, badEvent(c, err)
		}
		byUID[e.uid] = append(byUID[e.uid], e)
	}
	for _, uid := range slices.Sorted(maps.Keys(byUID)) {
		if err := rd.expand(byUID[uid]); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(rd.found), func(a, b Event) int {
		return cmp.Or(a.During.Start().Compare(b.During.Start()), strings.Compare(a.Ref, b.Ref))
	}), nil
}

func badEvent(c *component, cause error) error {
	return invalid("calendar", fmt.Sprintf("cannot be read at %s: %v", c.describe(), cause))
}

// A reader is one call of Read.
type reader struct {
	within booking.Range
	zone   *time.Location
	zones  *zones
	steps  budget
	found  map[string]Event // by Ref
}

func newReader(components []*component, within booking.Range, zone *time.Location) *reader {
	const yearsPastTheWindow = 100 // in which an occurrence may end
	rd := &reader{within: within, zone: zone, steps: maxSteps, found: map[string]Event{}}
	rd.zones = &zones{
		defined: map[string]*component{}, known: map[string]*time.Location{},
		until: within.End().AddDate(yearsPastTheWindow, 0, 0), steps: &rd.steps,
	}
	for _, c := range components {
		if c.name == "VTIMEZONE" {
			rd.zones.defined[c.text("TZID")] = c
		}
	}
	return rd
}

// expand finds the occurrences of the events of one UID: a series, and the dates that replace some of its own.
func (rd *reader) expand(events []*vevent) error {
	slices.SortStableFunc(events, func(a, b *vevent) int { return cmp.Compare(b.sequence, a.sequence) })
	var series, replacements []*vevent
	for _, e := range events {
		if e.replaces != nil {
			replacements = append(replacements, e)
		} else if series == nil || e.sequence == series[0].sequence { // one with a lower SEQUENCE is an earlier edition
			series = append(series, e)
		}
	}
	if series != nil {
		if series = slices.DeleteFunc(series, func(e *vevent) bool { return e.cancelled }); len(series) == 0 {
			return nil
		}
	}

	replaced := map[string]bool{}
	for _, e := range replacements {
		// Someone who is invited to single dates does not get their series.
		of := &vevent{uid: e.uid, start: *e.replaces, zone: cmp.Or(e.replaces.zone, rd.zone)}
		if series != nil {
			of = series[0]
		}
		stamp := of.stamp(of.align(*e.replaces))
		if !replaced[stamp] && !e.cancelled {
			if err := rd.add(e, "/"+stamp, e.start.wall, e.start.in(e.zone), e.length); err != nil {
				return badEvent(e.component, err)
			}
		}
		replaced[stamp] = true
	}
	// Some feeds give different events one UID, and their starts then tell them apart.
	alone := replacements == nil && !slices.ContainsFunc(series, func(e *vevent) bool { return e.start != series[0].start })
	for _, e := range series {
		if err := rd.expandSeries(e, replaced, alone); err != nil {
			return badEvent(e.component, err)
		}
	}
	return nil
}

func (rd *reader) expandSeries(e *vevent, replaced map[string]bool, alone bool) error {
	excluded := map[string]bool{}
	for _, m := range e.excluded {
		if m.isDate { // every occurrence on that date
			excluded[m.wall.Format(dateLayout)] = true
		} else {
			excluded[e.stamp(e.align(m))] = true
		}
	}
	add := func(wall, instant time.Time, l length) error {
		stamp := e.stamp(wall, instant)
		if replaced[stamp] || excluded[stamp] || excluded[wall.Format(dateLayout)] {
			return nil
		} else if alone && !e.recurs() {
			return rd.add(e, "", wall, instant, l)
		}
		return rd.add(e, "/"+stamp, wall, instant, l)
	}

	if err := add(e.start.wall, e.start.in(e.zone), e.length); err != nil {
		return err
	}
	for _, a := range e.added {
		wall, instant := e.align(a.start)
		if err := add(wall, instant, a.length); err != nil {
			return err
		}
	}
	// No clock is two days from UTC.
	first := time.Unix(rd.within.Start().Unix()-e.length.seconds, 0).UTC().AddDate(0, 0, -e.length.days-2)
	for _, r := range e.rules {
		for wall := range r.readings(first, rd.within.End().Add(2*day), &rd.steps) {
			if wall.Before(first) {
				continue
			} else if r.endsBefore(wall, e.zone, e.start.isDate) || !rd.steps.spend(2*stepsToResolve) {
				break
			} else if err := add(wall, resolve(wall, e.zone), e.length); err != nil {
				return err
			}
		}
	}
	return rd.steps.err()
}

// add keeps an occurrence if it overlaps the window. Of two with one Ref it keeps the busy one, or else the longer.
func (rd *reader) add(e *vevent, suffix string, wall, start time.Time, l length) error {
	end := l.after(wall, start, e.zone)
	if !start.Before(end) || !start.Before(rd.within.End()) || !end.After(rd.within.Start()) {
		return nil
	}
	ref := e.uid + suffix
	if twin, ok := rd.found[ref]; ok && (e.free && !twin.Free || e.free == twin.Free && !end.After(twin.During.End())) {
		return nil
	}
	during, err := booking.NewRange(start, end)
	switch {
	case err != nil:
		return errors.New("it reaches outside the years 1 to 9999")
	case e.badTitle:
		return errors.New("its SUMMARY is not text in UTF-8")
	}
	rd.found[ref] = Event{Ref: ref, Title: e.title, During: during, AllDay: e.start.isDate && l.seconds == 0, Free: e.free}
	if len(rd.found) > maxOccurrences {
		return fmt.Errorf("the window has more than %d occurrences; ask for a shorter one", maxOccurrences)
	}
	return nil
}
