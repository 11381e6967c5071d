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
	// Where several would fit, an event that the last download had comes first, and then one that the host has not ended.
	// After that the remembered events and the new ones are in the same order, so that two guests are not crossed.
	lost := slices.Clone(stored)
	slices.SortStableFunc(lost, func(a, b *entry) int { return byTime(a.last.During, b.last.During) })
	lost = withFirst(withFirst(lost, c.hasTimeToCome), c.isCurrent)
	byFirstRef, byLastRef := byRef(lost, refOf), byRef(lost, (*entry).lastRef)
	earlierSelf := func(e *entry) *entry { // a site may use a UID again, for another guest
		if first := byFirstRef[e.event.Ref]; first != nil && first.last.TitleDigest == digest(e.title()) {
			return first
		}
		return nil
	}
	for _, e := range download { // a UID that is back at its time shows that the event which took its place was somebody else
		if first := earlierSelf(e); first != nil && byLastRef[e.event.Ref] == nil && e.during().overlaps(first.last.During) {
			e.become(first)
		}
	}
	for _, e := range download {
		e.become(byLastRef[e.event.Ref])
	}
	arrivals := only(download, func(e *entry) bool { return e.last == nil && !e.event.Free })
	slices.SortStableFunc(arrivals, func(a, b *entry) int { return byTime(a.during(), b.during()) })

	// If the feed and the host have both given up a stay that has begun, a new event for its nights is the next guest.
	lost = only(lost, func(e *entry) bool { return !c.hasBegun(e) || c.isInHouse(e) || e.last.MissingSince == 0 })

	// Some sites make all their UIDs anew for each download.
	if c.hasRenamed(stored, arrivals) {
		c.pair(lost, arrivals, sameTime)
	}

	// Booking.com sends what is left of a stay under a new UID at each midnight.
	begun := only(lost, c.hasBegun)
	today := only(arrivals, func(e *entry) bool { return c.startsByToday(e.during()) })
	c.pair(begun, arrivals, sameTime)
	c.pair(begun, today, sameEnd)
	// It also gives a stay a new UID when its end moves, or it is joined to the next. It does that within one download.
	c.pair(only(begun, func(e *entry) bool { return e.last.MissingSince == 0 }), today, sameStart)
	// Both ends can move at once. In a room, nobody but the guest in the house can be meant. And once a stay has been
	// sent anew, the start that is remembered is no longer the feed's, so sameStart would miss that only its end has moved.
	// A missing stay may be a no-show whose nights are sold again, so it needs both reasons.
	c.pair(only(begun, func(e *entry) bool {
		inRoom, sentAnew := c.source.Room != "" && c.isInHouse(e), e.last.FeedRef != "" && e.last.During.end() > c.now
		return inRoom && sentAnew || (inRoom || sentAnew) && e.last.MissingSince == 0
	}), today, sameTitle)

	for _, e := range download {
		if e.become(earlierSelf(e)); e.last != nil {
			c.keepStart(e)
		} else if byFirstRef[e.event.Ref] != nil { // another event has reservations with this Ref
			suffix := "/" + digest(fmt.Sprint(e.ref, c.now))
			e.ref = cut(e.ref, maxTextBytes-len(suffix)) + suffix
		}
	}
	return slices.Concat(download, only(stored, func(e *entry) bool { return !e.found }))
}

// byTime puts first what starts first, and then what lasts longest.
func byTime(a, b span) int {
	return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(b.end(), a.end()))
}

// withFirst moves some entries to the front, and otherwise keeps the order.
func withFirst(entries []*entry, isFirst func(*entry) bool) []*entry {
	return slices.Concat(only(entries, isFirst), only(entries, func(e *entry) bool { return !isFirst(e) }))
}

// byRef keeps the first of those that share a Ref.
func byRef(entries []*entry, ref func(*entry) string) map[string]*entry {
	index := make(map[string]*entry, len(entries))
	for _, e := range slices.Backward(entries) {
		index[ref(e)] = e
	}
	return index
}

// pair gives each lost event the first arrival that is the same by key, if that can be the same guest.
func (c comparison) pair(lost, arrivals []*entry, key func(sighting) sighting) {
	waiting := map[sighting][]*entry{}
	for _, e := range only(arrivals, func(e *entry) bool { return e.last == nil }) {
		k := key(e.sighting())
		waiting[k] = append(waiting[k], e)
	}
	for _, e := range lost {
		if k := key(e.lastSighting()); !e.found && len(waiting[k]) > 0 && c.canFollow(e.last.During, waiting[k][0].during()) {
			waiting[k][0].become(e)
			waiting[k] = waiting[k][1:]
		}
	}
}

// canFollow keeps a stock's stay from being cut short by an event that may be one of today's arrivals. That would put sold nights on sale.
func (c comparison) canFollow(was, is span) bool {
	return is.overlaps(was) && (c.source.Room != "" || is.end() >= was.end() || is.start() <= c.now-day.Microseconds())
}

// become does nothing unless e is still new, and stored is an event that is still lost.
func (e *entry) become(stored *entry) {
	if e.last == nil && stored != nil && !stored.found {
		e.ref, e.last, e.parts, stored.found = stored.ref, stored.last, stored.parts, true
	}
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

func (c comparison) hasTimeToCome(e *entry) bool { return e.has().overlaps(span{c.now, allTime.end()}) }
func (c comparison) isInHouse(e *entry) bool     { return e.has().overlaps(span{c.now, c.now + 1}) }
func (c comparison) hasBegun(e *entry) bool      { return e.last.During.start() <= c.now || c.isInHouse(e) }
