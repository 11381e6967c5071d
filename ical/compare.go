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

// An entry is the three things for one event.
type entry struct {
	ref   string  // its reservations have this one, also if the feed has since given the event another
	event *Event  // with check-in times; nil if the feed lacks it
	last  *record // nil for a new event
	parts []*part // its reservations, of any status
	found bool    // it is remembered, and an entry of the download has become it

	fate fate
	want spans // the time that it is to have
	had  spans // what it had of that when the Sync began
}

// A part is one reservation of an event.
type part struct {
	booking.Reservation
	adopted  bool // it is not remembered yet
	dropped  bool // this Sync has cancelled it
	refusals int  // how often this Sync has failed to move it; see obstructed
}

func (p *part) during() span { return spanOf(p.During) }

// A fate is what a Sync does with an event.
type fate int

const (
	ignored fate = iota // it is outside the window, or over
	busy                // it is to have its time
	missing             // it has gone for less than Grace, and is taken to be as it was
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
func (e *entry) load(stored storedEvent) *entry {
	e.last, e.parts = cmp.Or(stored.Record, e.last), nil
	for _, r := range stored.Reservations {
		p := &part{Reservation: r.Reservation, adopted: e.last == nil || !slices.Contains(e.last.Reservations, r.ID)}
		e.parts = append(e.parts, p)
	}
	if has := e.has(); e.last == nil && has != nil {
		e.last = &record{During: has.hull(), TitleDigest: digest(e.parts[0].Title), Owed: spans{has.hull()}.minus(has), PlacedUntil: has.hull().end()}
	}
	return e
}

func (e *entry) liveParts() []*part {
	return only(e.parts, func(p *part) bool { return isLive(p.Reservation) })
}

// has returns the time of the event's live reservations, wherever they are.
func (e *entry) has() spans { return union(each(e.liveParts(), (*part).during)...) }

func (e *entry) lacks() spans { return e.want.minus(e.has()) }

func (e *entry) during() span { return spanOf(e.event.During) }

func (e *entry) title() string { return cut(e.event.Title, maxTextBytes) }

func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }

func (e *entry) hasMoved() bool { return e.last == nil || e.last.During != e.during() }

func (e *entry) adopts() bool {
	return slices.ContainsFunc(e.parts, func(p *part) bool { return p.adopted })
}

func (e *entry) isRenamed() bool { return e.last != nil && e.event.Ref != e.lastRef() }

// isOver reports whether a stay has ended at some instant. With check-in times it is over for all of its
// day of departure, as sites drop its event at midnight.
func (c comparison) isOver(stay span, at int64) bool {
	if stay.end() <= at || !c.source.hasCheckInTimes() {
		return stay.end() <= at
	}
	departure := dateOf(stay.end(), c.source.Zone)
	return departure.Equal(dateOf(at, c.source.Zone)) && dateOf(stay.start(), c.source.Zone).Before(departure)
}

func (c comparison) hasEnded(p *part) bool { return c.isOver(p.during(), c.now) }

// expects reports whether a download for the window should have a remembered event, unless that has been cancelled.
// A site may drop what is over now, and Read drops what is over when the window starts.
func (c comparison) expects(e *entry) bool {
	return e.last != nil && e.last.During.overlaps(c.window) && !c.isOver(e.last.During, c.now) && !c.isOver(e.last.During, c.window.start())
}

// decide gives each event its fate.
func (c comparison) decide(entries []*entry) {
	var lost []*entry
	var sold []span // the time that is new to a busy event
	expected := 0
	for _, e := range entries {
		if c.expects(e) {
			expected++
		}
		switch {
		case e.event == nil && c.expects(e):
			lost = append(lost, e)
		case e.event == nil:
		case e.event.Free:
			if c.expects(e) {
				e.fate = gone
			}
		case e.last == nil && e.during().overlaps(c.window) && e.during().end() > c.purgedUntil:
			e.fate, sold = busy, append(sold, e.during())
		case e.last != nil && (e.during().overlaps(c.window) || e.last.During.overlaps(c.window)):
			e.fate, sold = busy, append(sold, spans{e.during()}.minus(spans{e.last.During})...)
		}
	}

	// Rental sites drop a few stays for an hour, so a stay always waits. A deleted meeting should free its room at once.
	inDoubt, soldAgain := 2*len(lost) >= expected, union(sold...)
	for _, e := range lost {
		waits := e.last.During.isStay() || inDoubt || e.last.MissingSince != 0
		waited := time.Duration(c.now-cmp.Or(e.last.MissingSince, c.now)) * time.Microsecond
		e.fate = gone
		if waits && waited < cmp.Or(c.source.Grace, defaultGrace) && (c.source.Room == "" || !soldAgain.overlaps(e.last.During)) {
			e.fate, e.event = missing, e.asLastSeen()
		}
	}
}

// asLastSeen stands in for a missing event. Its title is known only if a reservation still has it.
func (e *entry) asLastSeen() *Event {
	event := &Event{Ref: e.lastRef(), During: e.last.During.toRange()}
	for _, p := range e.parts {
		if digest(p.Title) == e.last.TitleDigest {
			event.Title = p.Title
		}
	}
	return event
}

// isSettled reports whether there is nothing to do for an event, or to remember.
func (e *entry) isSettled() bool {
	if e.fate == ignored || e.fate == gone {
		return e.fate == ignored
	}
	if e.hasMoved() || e.isRenamed() || e.adopts() || len(e.last.Owed) > 0 {
		return false
	}
	if e.fate == missing {
		return e.last.MissingSince != 0
	}
	return e.last.MissingSince == 0 && e.last.TitleDigest == digest(e.title())
}

// wanted returns the time that an event is to have: what the host has left it, with the feed's changes.
func (c comparison) wanted(e *entry) spans {
	is := e.during()
	if e.last == nil {
		return spans{is}
	}
	was := e.last.During
	// A part that has ended stays where it was when its event moves away, and says nothing of the event after that.
	current := slices.DeleteFunc(e.liveParts(), func(p *part) bool { return c.hasEnded(p) && !p.during().overlaps(was) })
	want := union(each(current, (*part).during)...)
	// If the reservations that it had are no longer there, and cannot have been purged, the host has cancelled the stay or
	// moved it to other dates. Otherwise it is still owed what it could not get.
	if refused := e.last.PlacedUntil != 0 && e.last.PlacedUntil > c.now && !want.overlaps(was); !refused {
		want = want.plus(e.last.Owed)
	}
	if e.event.AllDay {
		want, was = withTimesOfDay(want, was, is)
	}
	// Until the stay has begun, a new Ref may be a new guest with the same dates, so it gets all of them.
	if e.isRenamed() && !c.hasBegun(e) {
		want = want.plus(spans{is})
	}
	// The host cannot have put on sale what has only now become busy.
	return withEnds(want, was, is).plus(spans{is}.minus(spans{was}))
}

// withTimesOfDay allows for a change of the source's check-in times or zone, which shifts an end of an all-day event by
// less than the shortest day. The feed has not moved such an end, so it shifts only where the host has not moved it either.
func withTimesOfDay(want spans, was, is span) (spans, span) {
	const shortestDay = int64(23 * time.Hour / time.Microsecond)
	want = slices.Clone(want)
	for end := range was {
		if max(is[end]-was[end], was[end]-is[end]) >= shortestDay {
			continue
		}
		for i, s := range want {
			if s[end] == was[end] {
				want[i][end] = is[end]
			}
		}
		was[end] = is[end]
	}
	return union(slices.DeleteFunc(want, func(s span) bool { return s.start() >= s.end() })...), was
}

// withEnds gives some time each end that an event has moved, and leaves the rest.
func withEnds(want spans, was, is span) spans {
	startMoved, endMoved := is.start() != was.start(), is.end() != was.end()
	limit := allTime
	if startMoved {
		limit[0] = is.start()
	}
	if endMoved {
		limit[1] = is.end()
	}
	kept := want.within(spans{limit})
	switch {
	case kept == nil && want != nil && startMoved && endMoved:
		return spans{is}
	case kept == nil: // the host has cancelled it, or the end would pass the other one as the host has it
		return want
	}
	// What the host has moved to other dates is not stretched back to the event.
	first, last := &kept[0], &kept[len(kept)-1]
	if startMoved && first.overlaps(was.hull(is)) {
		first[0] = is.start()
	}
	if endMoved && last.overlaps(was.hull(is)) {
		last[1] = is.end()
	}
	return kept
}

// doomed returns the reservations that are to be cancelled with an event that has gone.
func (c comparison) doomed(e *entry) []*part { return slices.DeleteFunc(e.liveParts(), c.hasEnded) }

// retitled returns the reservations that still have the feed's last title, if the feed has changed that.
func (e *entry) retitled() []*part {
	return slices.DeleteFunc(e.liveParts(), func(p *part) bool { return p.Title == e.title() || digest(p.Title) != e.last.TitleDigest })
}

// overridden returns the reservations of a busy event that the host has made differ from the feed, from now on.
func (c comparison) overridden(e *entry) []*part {
	future, inFeed := spans{{c.now, allTime.end()}}, spans{e.during()}
	givenUp, added := inFeed.minus(e.want).within(future), e.want.minus(inFeed).within(future)
	return slices.DeleteFunc(slices.Clone(e.parts), func(p *part) bool {
		if !isLive(p.Reservation) {
			return p.dropped || !givenUp.overlaps(p.during())
		}
		asInFeed := givenUp == nil && added == nil && c.source.takes(p.Reservation) && p.Owner == c.source.Owner() && p.Title == e.title()
		return asInFeed || c.hasEnded(p)
	})
}

// remember returns what is to be remembered of an event once its changes are made, or nil to forget it.
func (c comparison) remember(e *entry) *record {
	if e.fate == gone {
		return nil
	}
	kept := only(e.parts, func(p *part) bool { return !p.dropped })
	r := record{During: e.during(), TitleDigest: digest(e.title()), Owed: e.lacks(), Reservations: each(kept, func(p *part) booking.ID { return p.ID })}
	if e.event.Ref != e.ref {
		r.FeedRef = e.event.Ref
	}
	if placed := e.has().within(spans{r.During}); r.Owed != nil && placed != nil {
		r.PlacedUntil = placed.hull().end()
	}
	if e.fate == missing {
		r.MissingSince = cmp.Or(e.last.MissingSince, c.now)
		if len(e.last.Owed) == 0 { // nothing was booked under the title that stands in
			r.TitleDigest = e.last.TitleDigest
		}
	}
	return &r
}

func each[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}
