package ical

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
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
	Ref      string
	Title    string // this and Location are empty if the event is marked private or confidential
	Location string

	// Declined has the addresses of the attendees who have declined, in lower case. Drop
	// an event that the calendar's owner has declined, unless it should still block.
	Declined []string

	During booking.Range
	AllDay bool // it runs from midnight to midnight, in the zone given to Read
	Free   bool // it is transparent, and so blocks no time
}

// Read returns each occurrence that overlaps within, whole, ordered by start and then by Ref.
// Dates, and times without a zone, are read in zone. Cancelled occurrences are left out, and
// so are those without any length. Each period of a VFREEBUSY is an event too.
//
// It gives all of a calendar or an error. A download that is empty, cut short or not iCalendar
// is an error, and so is an unknown zone; neither is ever read as a calendar with fewer events.
// An event that cannot be read is passed over only if it cannot touch the window.
func Read(r io.Reader, within booking.Range, zone *time.Location) ([]Event, error) {
	if err := checkWindow(within); err != nil {
		return nil, err
	} else if zone == nil {
		return nil, invalid("zone", "is nil")
	}
	components, err := parse(r)
	if err != nil {
		return nil, err
	}
	rd := newReader(components, within, zone)
	byUID, err := rd.readEvents(components)
	if err != nil {
		return nil, err
	}
	for _, uid := range slices.Sorted(maps.Keys(byUID)) {
		if err := rd.expand(byUID[uid]); err != nil {
			return nil, err
		}
	}
	return rd.found.events(), nil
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
	found  occurrences
}

func newReader(components []*component, within booking.Range, zone *time.Location) *reader {
	const yearsPastTheWindow = 100 // in which an occurrence may end
	rd := &reader{within: within, zone: zone, steps: maxSteps, found: occurrences{}}
	rd.zones = &zones{
		defined: map[string]*component{}, known: map[string]foundZone{},
		until: within.End().AddDate(yearsPastTheWindow, 0, 0), steps: &rd.steps,
	}
	for _, c := range components {
		if c.name == "VTIMEZONE" {
			rd.zones.defined[c.text("TZID")] = c
		}
	}
	return rd
}

// readEvents returns the events of each UID.
func (rd *reader) readEvents(components []*component) (map[string][]*vevent, error) {
	var events []*component
	for _, c := range components {
		switch c.name {
		case "VEVENT":
			events = append(events, c)
		case "VFREEBUSY":
			events = append(events, periodsOf(c, &rd.steps)...)
		}
	}
	if len(events) > maxEvents {
		return nil, invalid("calendar", fmt.Sprintf("has more than %d events", maxEvents))
	}
	byUID := map[string][]*vevent{}
	for _, c := range events {
		e := rd.newEvent(c)
		if e.fault != nil && (rd.mayTouch(c) || cmp.Or(rd.steps.err(), rd.zones.tooMany) != nil) { // the limits hold for any event
			return nil, badEvent(c, cmp.Or(rd.steps.err(), e.fault))
		} else if e.fault == nil || c.all("RECURRENCE-ID") == nil { // a faulty series still supersedes its earlier editions
			byUID[e.uid] = append(byUID[e.uid], e)
		}
	}
	return byUID, nil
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
	if i := slices.IndexFunc(series, isFaulty); i >= 0 && slices.ContainsFunc(replacements, func(e *vevent) bool { return e.revisesFuture }) {
		return badEvent(series[i].component, series[i].fault) // its dates may be shifted into the window
	}
	if series = slices.DeleteFunc(series, isFaulty); len(series) == 0 {
		series, replacements = standIns(replacements)
	}

	replaced := map[string]bool{}
	for _, e := range replacements {
		// Someone who is invited to single dates does not get their series.
		of := &vevent{uid: e.uid, start: *e.replaces, zone: cmp.Or(e.replaces.zone, rd.zone)}
		if series != nil {
			of = series[0]
		}
		stamp := of.stamp(of.dateReplacedBy(e))
		e.private = e.private || of.private
		if !replaced[stamp] && !e.cancelled {
			if err := rd.add(e, "/"+stamp, e.start.wall, e.start.in(e.zone), e.length); err != nil {
				return badEvent(e.component, err)
			}
		}
		replaced[stamp] = true
	}
	// Some feeds give different events one UID, and their starts then tell them apart.
	alone := len(replacements) == 0 && !slices.ContainsFunc(series, func(e *vevent) bool { return e.start != series[0].start })
	var revised revisions
	if series != nil {
		revised = revisionsOf(series[0], replacements)
	}
	for _, e := range series {
		if err := rd.expandSeries(e, replaced, revised, alone); err != nil {
			return badEvent(e.component, err)
		}
	}
	return nil
}

func isFaulty(e *vevent) bool { return e.fault != nil }

func (rd *reader) expandSeries(e *vevent, replaced map[string]bool, revised revisions, alone bool) error {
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
		} else if r, ok := revised.at(instant); ok && r.event.cancelled {
			return nil
		} else if ok {
			wall = time.Unix(wall.Unix()+r.shift, 0).UTC()
			return rd.add(r.event, "/"+stamp, wall, resolve(wall, r.event.zone), r.event.length)
		}
		return rd.add(e, "/"+stamp, wall, instant, l)
	}

	if !e.isEmptySeries() {
		if err := add(e.start.wall, e.start.in(e.zone), e.length); err != nil {
			return err
		}
	}
	for _, a := range e.added {
		wall, instant := e.align(a.start)
		if err := add(wall, instant, a.length); err != nil {
			return err
		}
	}
	first, last := revised.reach(rd.within.Start(), rd.within.End(), e.length)
	for _, r := range e.rules {
		for wall := range r.readings(first, last, &rd.steps) {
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

// add keeps an occurrence if it overlaps the window. A date that an event gives twice has the greater length.
func (rd *reader) add(e *vevent, suffix string, wall, start time.Time, l length) error {
	end := l.after(wall, start, e.zone)
	if !start.Before(end) || !start.Before(rd.within.End()) || !end.After(rd.within.Start()) {
		return nil
	}
	key := occurrence{ref: e.uid + suffix, title: e.title, location: e.location, free: e.free, length: e.length}
	if earlier, ok := rd.found[key]; ok && !end.After(earlier.During.End()) {
		return nil
	}
	during, err := booking.NewRange(start, end)
	if err != nil {
		return errors.New("it reaches outside the years 1 to 9999")
	}
	found := Event{Ref: key.ref, Declined: e.declined, During: during, AllDay: e.start.isDate && l.seconds == 0, Free: e.free}
	if !e.private {
		found.Title, found.Location = e.title, e.location
	}
	rd.found[key] = found
	if len(rd.found) > maxOccurrences {
		return fmt.Errorf("the window has more than %d occurrences; ask for a shorter one", maxOccurrences)
	}
	return nil
}
