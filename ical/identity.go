package ical

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// This file says which event of a download is which remembered event, and so which guest. Nothing in it touches the database.
// A UID says who an event is. Each other rule is there for a way in which real sites change their UIDs, and needs the same title.

// shortestStay tells a stay from a meeting. Rental sites think in whole days, and treat their events in ways that a calendar does not.
const shortestStay = int64(12 * time.Hour / time.Microsecond)

func (s span) isStay() bool { return s.end()-s.start() >= shortestStay }

// A sighting is an event as a download shows it, but for its UID.
type sighting struct {
	titleDigest string
	during      span
}

func (e *entry) sighting() sighting     { return sighting{digest(e.title()), e.during()} }
func (e *entry) lastSighting() sighting { return sighting{e.last.TitleDigest, e.last.During} }
func (e *entry) lastRef() string        { return cmp.Or(e.last.FeedRef, e.ref) }

// Each of these keeps what two sightings must share.
func sameTime(s sighting) sighting  { return s }
func sameEnd(s sighting) sighting   { return sighting{s.titleDigest, span{0, s.during.end()}} }
func sameStart(s sighting) sighting { return sighting{s.titleDigest, span{s.during.start(), 0}} }
func sameTitle(s sighting) sighting { return sighting{titleDigest: s.titleDigest} }

// identify returns the download's entries, each with what is remembered of it, and then the remembered ones that it lacks.
func (c comparison) identify(stored, download []*entry) []*entry {
	// Where several would fit, an event that the last download had comes first, and gets the one that starts first.
	lost := slices.Concat(only(stored, c.isCurrent), only(stored, func(e *entry) bool { return !c.isCurrent(e) }))
	pairByRef(lost, download, (*entry).lastRef)
	arrivals := only(download, func(e *entry) bool { return e.last == nil && !e.event.Free })
	slices.SortStableFunc(arrivals, func(a, b *entry) int { return cmp.Compare(a.during().start(), b.during().start()) })

	// Some sites make all their UIDs anew for each download.
	if c.hasRenamed(stored, arrivals) {
		pair(lost, arrivals, sameTime)
	}

	// Booking.com sends what is left of a stay under a new UID at each midnight, and gives it one when it grows or is joined to the next.
	begun, today := only(lost, c.hasBegun), only(arrivals, func(e *entry) bool { return c.startsByToday(e.during()) })
	pair(begun, arrivals, sameTime)
	pair(begun, today, sameEnd)
	pair(begun, today, sameStart)
	// Both ends can move at once. In a room, nobody but the guest in the house can be meant. And once a stay has been
	// sent anew, the start that is remembered is no longer the feed's, so sameStart would miss that only its end has moved.
	pair(only(begun, func(e *entry) bool {
		return c.source.Room != "" && c.isInHouse(e) || e.last.FeedRef != "" && e.last.During.end() > c.now
	}), today, sameTitle)

	// The UID that an event had at first may come back. If that event has gone on under another, the new one needs a Ref of its own.
	for _, e := range pairByRef(lost, download, refOf) {
		suffix := "/" + digest(fmt.Sprint(e.ref, c.now))
		e.ref = cut(e.ref, maxTextBytes-len(suffix)) + suffix
	}
	for _, e := range only(download, isStored) {
		c.keepStart(e)
	}
	return slices.Concat(download, only(stored, func(e *entry) bool { return !e.found }))
}

// pairByRef pairs each new event with the lost one that has its Ref. It returns those whose Ref is that of one found already.
func pairByRef(lost, download []*entry, ref func(*entry) string) (taken []*entry) {
	byRef := make(map[string]*entry, len(lost))
	for _, e := range slices.Backward(lost) {
		byRef[ref(e)] = e
	}
	for _, e := range download {
		if known := byRef[e.event.Ref]; e.last != nil || known == nil {
			continue
		} else if known.found {
			taken = append(taken, e)
		} else {
			e.become(known)
		}
	}
	return taken
}

// pair gives each lost event the first arrival that is the same by key, if their times overlap.
func pair(lost, arrivals []*entry, key func(sighting) sighting) {
	waiting := map[sighting][]*entry{}
	for _, e := range arrivals {
		if e.last == nil {
			k := key(e.sighting())
			waiting[k] = append(waiting[k], e)
		}
	}
	for _, e := range lost {
		if k := key(e.lastSighting()); !e.found && len(waiting[k]) > 0 && waiting[k][0].during().overlaps(e.last.During) {
			waiting[k][0].become(e)
			waiting[k] = waiting[k][1:]
		}
	}
}

func (e *entry) become(stored *entry) {
	e.ref, e.last, e.parts, stored.found = stored.ref, stored.last, stored.parts, true
}

// hasRenamed reports whether no expected event has kept its UID, and at least half are back with the same time and title.
// A few new UIDs among old ones are new guests. Those that are missing already count only if all are.
func (c comparison) hasRenamed(stored, arrivals []*entry) bool {
	expected := only(stored, c.expects)
	if slices.ContainsFunc(expected, func(e *entry) bool { return e.found }) {
		return false
	} else if slices.ContainsFunc(expected, c.isCurrent) {
		expected = only(expected, c.isCurrent)
	}
	key := func(s sighting) sighting {
		if c.startsByToday(s.during) { // the site may have left out the nights that are over
			return sameEnd(s)
		}
		return s
	}
	waiting, back := map[sighting]int{}, 0
	for _, e := range arrivals {
		waiting[key(e.sighting())]++
	}
	for _, e := range expected {
		if k := key(e.lastSighting()); waiting[k] > 0 {
			waiting[k]--
			back++
		}
	}
	return 2*back >= len(expected)
}

// keepStart undoes the move of a start that has passed, if that is not beyond today. The feed has only left out the nights that are over.
func (c comparison) keepStart(e *entry) {
	was, is := e.last.During, e.during()
	if was.start() <= c.now && was.start() < is.start() && is.overlaps(was) && c.startsByToday(is) {
		e.event.During = span{was.start(), is.end()}.toRange()
	}
}

func (c comparison) isCurrent(e *entry) bool { return c.expects(e) && e.last.MissingSince == 0 }

// startsByToday allows for a stay whose first night is tonight, which starts only at check-in.
func (c comparison) startsByToday(s span) bool {
	return s.start() <= c.now || c.source.Zone != nil && s.isStay() && !dateOf(s.start(), c.source.Zone).After(dateOf(c.now, c.source.Zone))
}

func (c comparison) isInHouse(e *entry) bool { return e.has().overlaps(span{c.now, c.now + 1}) }
func (c comparison) hasBegun(e *entry) bool  { return e.last.During.start() <= c.now || c.isInHouse(e) }
