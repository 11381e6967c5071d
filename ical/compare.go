package ical

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking"
)

// Sync compares three things for each event: the feed now, the feed last time, and the reservations. Where the first
// two differ, the feed has changed, and Sync applies that. Any other difference is the host's work, and stays.
// Nothing in this file or in plan.go touches the database.

// An entry is the three things for one Ref.
type entry struct {
	ref   string
	event *Event  // with check-in times; nil if the feed lacks it
	last  *record // nil for a new event
	parts []*part // its reservations, of any status

	adopts bool // some of the parts are not remembered yet
	fate   fate
	want   spans // the time that it is to have
	had    spans // what it had of that when the Sync began
}

// A part is one reservation of an event.
type part struct {
	booking.Reservation
	adopted  bool
	dropped  bool // this Sync has cancelled it
	refusals int  // how often this Sync has failed to move it
}

func (p *part) during() span { return spanOf(p.During) }

// A fate is what a Sync does with an event.
type fate int

const (
	ignored fate = iota // it is outside the window, or over
	busy                // it is to have its time
	missing             // it has gone from a download that is in doubt, and keeps its reservations
	gone                // its reservations are cancelled
)

// A comparison is what one Sync goes by.
type comparison struct {
	source      Source
	window      span
	now         int64
	purgedUntil int64
}

// load sets what the database has. Reservations without a record are taken to be as the feed last had them.
func (e *entry) load(stored storedEvent) {
	e.last, e.parts, e.adopts = stored.Record, nil, false
	for _, r := range stored.Reservations {
		p := &part{Reservation: r.Reservation, adopted: e.last == nil || !slices.Contains(e.last.Reservations, r.ID)}
		e.parts, e.adopts = append(e.parts, p), e.adopts || p.adopted
	}
	if has := e.has(); e.last == nil && has != nil {
		e.last = &record{During: has.hull(), TitleDigest: digest(e.parts[0].Title), Owed: spans{has.hull()}.minus(has), Placed: true}
	}
}

func (e *entry) liveParts() []*part {
	return slices.DeleteFunc(slices.Clone(e.parts), func(p *part) bool { return !isLive(p.Reservation) })
}

// has returns the time of the event's live reservations, wherever they are.
func (e *entry) has() spans { return union(each(e.liveParts(), (*part).during)...) }

func (e *entry) lacks() spans { return e.want.minus(e.has()) }

func (e *entry) during() span { return spanOf(e.event.During) }

func (e *entry) title() string {
	return strings.ToValidUTF8(e.event.Title[:min(len(e.event.Title), maxTextBytes)], "")
}

func (e *entry) hasMoved() bool { return e.last == nil || e.last.During != e.during() }

// isOver reports whether a stay has ended at some instant. One that ends at CheckOut
// is over for all of that day, as sites drop its event at midnight.
func (c comparison) isOver(stay span, at int64) bool {
	if c.source.Zone != nil && stay.end() == c.source.on(dateOf(at, c.source.Zone), c.source.CheckOut) {
		return true
	}
	return stay.end() <= at
}

func (c comparison) hasEnded(p *part) bool { return c.isOver(p.during(), c.now) }

// expects reports whether a download for the window should have a remembered event, unless that has been cancelled.
func (c comparison) expects(e *entry) bool {
	return e.last != nil && e.last.During.overlaps(c.window) && !c.isOver(e.last.During, c.now) && !c.isOver(e.last.During, c.window.start())
}

// decide gives each event its fate.
func (c comparison) decide(entries []*entry) {
	arrivals := map[span]int{} // how many new events have each time
	for _, e := range entries {
		switch {
		case e.event == nil:
		case e.event.Free:
			if c.expects(e) {
				e.fate = gone
			}
		case e.last == nil && e.during().overlaps(c.window) && e.during().end() > c.purgedUntil:
			e.fate = busy
			arrivals[e.during()]++
		case e.last != nil && (e.during().overlaps(c.window) || e.last.During.overlaps(c.window)):
			e.fate = busy
		}
	}

	var lost []*entry
	expected := 0
	for _, e := range entries {
		if !c.expects(e) {
			continue
		} else if expected++; e.event != nil {
			continue
		}
		// A new event at its exact time is the same stay under another Ref.
		if e.fate = gone; arrivals[e.last.During] > 0 {
			arrivals[e.last.During]--
		} else {
			lost = append(lost, e)
		}
	}
	inDoubt := 2*len(lost) >= expected
	for _, e := range lost {
		waited := time.Duration(c.now-cmp.Or(e.last.MissingSince, c.now)) * time.Microsecond
		if (inDoubt || e.last.MissingSince != 0) && waited < cmp.Or(c.source.Grace, defaultGrace) {
			e.fate = missing
		}
	}
}

// isSettled reports whether there is nothing to do for an event, or to remember.
func (e *entry) isSettled() bool {
	switch e.fate {
	case busy:
		return !e.hasMoved() && !e.adopts && len(e.last.Owed) == 0 && e.last.MissingSince == 0 && e.last.TitleDigest == digest(e.title())
	case missing:
		return !e.adopts && e.last.MissingSince != 0
	}
	return e.fate == ignored
}

// wanted returns the time that a busy event is to have: what the host has left it, with the feed's changes.
func (c comparison) wanted(e *entry) spans {
	now := e.during()
	if e.last == nil {
		return spans{now}
	}
	was := e.last.During
	// A part that has ended stays where it was when its event moves away, and says nothing of the event after that.
	current := slices.DeleteFunc(e.liveParts(), func(p *part) bool { return c.hasEnded(p) && !p.during().overlaps(was) })
	want := union(each(current, (*part).during)...)
	// What it could not get is still owed, unless the host has since cancelled it or moved it to other dates.
	if !e.last.Placed || want.overlaps(was) {
		want = want.plus(e.last.Owed)
	}
	if want != nil {
		want = withEnds(want, was, now)
	}
	// The host cannot have put on sale what has only now become busy.
	return want.plus(spans{now}.minus(spans{was}))
}

// withEnds gives some time each end that an event has moved, and leaves the rest.
func withEnds(want spans, was, now span) spans {
	startMoved, endMoved := now.start() != was.start(), now.end() != was.end()
	limit := allTime
	if startMoved {
		limit[0] = now.start()
	}
	if endMoved {
		limit[1] = now.end()
	}
	kept := want.within(spans{limit})
	switch {
	case kept == nil && startMoved && endMoved:
		return spans{now}
	case kept == nil: // the end would pass the other one, as the host has it
		return want
	}
	if startMoved {
		kept[0][0] = now.start()
	}
	if endMoved {
		kept[len(kept)-1][1] = now.end()
	}
	return kept
}

// doomed returns the reservations to cancel before any other change: those of an event that has gone,
// and an adopted one that only repeats another, as when an older program has booked the event again.
func (c comparison) doomed(e *entry) (doomed []*part) {
	live := e.liveParts()
	for _, p := range live {
		repeats := p.adopted && slices.ContainsFunc(live, func(other *part) bool {
			return other.ID < p.ID && other.during().overlaps(p.during())
		})
		if !c.hasEnded(p) && (e.fate == gone || e.fate == busy && repeats) {
			doomed = append(doomed, p)
		}
	}
	return doomed
}

// retitled returns the reservations that still have the feed's last title, if the feed has changed that.
func (e *entry) retitled() []*part {
	return slices.DeleteFunc(e.liveParts(), func(p *part) bool { return p.Title == e.title() || digest(p.Title) != e.last.TitleDigest })
}

// overridden returns the reservations of a busy event that the host has made differ from the feed, from now on.
func (c comparison) overridden(e *entry) (changed []*part) {
	future, inFeed := spans{{c.now, allTime.end()}}, spans{e.during()}
	givenUp, added := inFeed.minus(e.want).within(future), e.want.minus(inFeed).within(future)
	for _, p := range e.parts {
		differs := givenUp != nil || added != nil || !c.source.takes(p.Reservation) || p.Owner != c.source.Owner() || p.Title != e.title()
		if isLive(p.Reservation) && differs && !c.hasEnded(p) || !isLive(p.Reservation) && !p.dropped && givenUp.overlaps(p.during()) {
			changed = append(changed, p)
		}
	}
	return changed
}

// remember returns what is to be remembered of an event once its changes are made, or nil to forget it.
func (c comparison) remember(e *entry) *record {
	if e.fate == gone {
		return nil
	}
	var r record
	if e.fate == missing {
		r = *e.last
		r.MissingSince = cmp.Or(r.MissingSince, c.now)
	} else {
		r = record{During: e.during(), TitleDigest: digest(e.title()), Owed: e.lacks()}
		r.Placed = r.Owed != nil && e.has().overlaps(r.During)
	}
	kept := slices.DeleteFunc(slices.Clone(e.parts), func(p *part) bool { return p.dropped })
	r.Reservations = each(kept, func(p *part) booking.ID { return p.ID })
	return &r
}

func each[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
