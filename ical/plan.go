package ical

import (
	"slices"

	"github.com/booking/booking"
)

// A plan gives events the time that they want. Each reservation is cut to its event's time. Then, in the
// order of the events, each takes what is free of the rest. So no event takes time from another.
type plan struct {
	cancel     []*part
	move, book []*piece
}

// A piece is some of an event's time, and the reservation that is to have it, if there is one yet.
type piece struct {
	of     *entry
	part   *part
	during span
}

// What a plan does with a part depends on how often syncer.move has been refused for it. The first refusal may be a lost race.
const (
	obstructed = 2 // something that the plan cannot see is in its way, such as a guest in the room that the host has given it
	stuck      = 3 // it could not go back to the source's room or stock either, so it is cancelled and booked anew
)

// goesBack reports whether a part is to leave the place that the host has given it, for the source's own room or stock.
// An obstructed part does if it has to move wholly. Otherwise it stays, and only stops growing.
func (p *part) goesBack(to spans) bool { return p.refusals >= obstructed && !to.overlaps(p.during()) }

// A layout is one event's reservations, as a plan has them so far.
type layout struct {
	comparison
	*entry
	pieces []*piece
	spare  []*part // the event has left their time
}

func (c comparison) layOut(e *entry) *layout {
	l := &layout{comparison: c, entry: e}
	for _, p := range e.liveParts() {
		if kept := (spans{p.during()}).within(e.want); c.hasEnded(p) {
			l.pieces = append(l.pieces, &piece{of: e, part: p, during: p.during()})
		} else if kept != nil {
			l.pieces = append(l.pieces, &piece{of: e, part: p, during: kept.hull()})
		} else {
			l.spare = append(l.spare, p)
		}
	}
	return l
}

// gaps returns the time that the event wants and no piece has yet.
func (l *layout) gaps() spans {
	return l.want.minus(union(each(l.pieces, func(p *piece) span { return p.during })...))
}

// isCounted reports whether a part will take just one of the source's room or stock, so that the supply tells where it can go.
// In this and the next methods, a nil part is one that is yet to be booked.
func (l *layout) isCounted(p *part) bool {
	return p == nil || p.goesBack(l.want) || (l.source.takes(p.Reservation) && p.Quantity <= 1 && p.Buffer == booking.Buffer{})
}

// isUntouched reports whether a part is as Sync would book it, so that nothing is lost if it is joined to another.
func (l *layout) isUntouched(p *part) bool {
	return p == nil || l.isCounted(p) && p.Stock == l.source.Stock && slices.Equal(p.Rooms, l.source.rooms()) &&
		p.Owner == l.source.Owner() && p.Title == l.title() && p.Metadata == nil
}

// canGrow leaves alone what the host has changed, unless the feed has moved the event.
func (l *layout) canGrow(p *part) bool {
	return p == nil || p.refusals < obstructed && (l.hasMoved() || l.isUntouched(p))
}

// add gives some time to a piece next to it. Without one, it goes to a spare part, which so keeps its ID, or else to a new
// reservation. Time that comes from the supply goes only to counted parts, and other time only to the rest.
func (l *layout) add(during span, counted bool) {
	neighbours := slices.DeleteFunc(slices.Clone(l.pieces), func(p *piece) bool {
		return !p.during.touches(during) || !l.canGrow(p.part) || l.isCounted(p.part) != counted
	})
	keepsNone := !slices.ContainsFunc(l.pieces, func(p *piece) bool { return p.part == nil || !l.hasEnded(p.part) })
	switch {
	case len(neighbours) > 0:
		neighbours[0].during = neighbours[0].during.hull(during)
		if len(neighbours) > 1 {
			l.join(neighbours[0], neighbours[1])
		}
	case keepsNone && len(l.spare) > 0 && l.spare[0].refusals < stuck && l.isCounted(l.spare[0]) == counted:
		l.pieces, l.spare = append(l.pieces, &piece{of: l.entry, part: l.spare[0], during: during}), l.spare[1:]
	case counted:
		l.pieces = append(l.pieces, &piece{of: l.entry, during: during})
	}
}

// join makes one reservation of two that touch. The older stays.
func (l *layout) join(older, newer *piece) {
	if older.part == nil || newer.part != nil && newer.part.ID < older.part.ID {
		older, newer = newer, older
	}
	if !older.during.touches(newer.during) || !l.isUntouched(older.part) || !l.isUntouched(newer.part) || newer.part != nil && l.hasEnded(newer.part) {
		return
	}
	older.during = older.during.hull(newer.during)
	l.pieces = slices.DeleteFunc(l.pieces, func(p *piece) bool { return p == newer })
	if newer.part != nil {
		l.spare = append(l.spare, newer.part)
	}
}

// plan takes busy events, and what occupies the source's room or stock during the time that they lack.
func (c comparison) plan(entries []*entry, o occupancy) (p plan) {
	layouts, taken := each(entries, c.layOut), slices.Clone(o.Taken)
	for _, l := range layouts {
		// A part that the host has put elsewhere follows its event there. Only trying tells whether it can.
		for _, gap := range l.gaps() {
			l.add(gap, false)
		}
		// The supply needs an edge wherever a gap begins or ends, and gets back what each part gives up.
		for _, edges := range slices.Concat(l.gaps(), l.had) {
			taken = append(taken, usage{During: edges})
		}
		for _, part := range l.liveParts() {
			if c.source.takes(part.Reservation) && !c.hasEnded(part) {
				for _, released := range (spans{part.during()}).minus(l.want) {
					taken = append(taken, usage{During: released, Quantity: -max(part.Quantity, 1)})
				}
			}
		}
	}
	free := newSupply(o.Capacity, taken)
	// An event that has had to give up a reservation in an earlier plan gets that time back before any other can take it.
	for _, first := range []bool{true, false} {
		for _, l := range layouts {
			gaps := l.gaps()
			if first {
				gaps = gaps.within(l.had)
			}
			for _, gap := range gaps {
				for _, got := range free.take(gap) {
					l.add(got, true)
				}
			}
		}
	}

	for _, l := range layouts {
		p.cancel = append(p.cancel, l.spare...)
		for _, piece := range l.pieces {
			if piece.part == nil {
				p.book = append(p.book, piece)
			} else if piece.during != piece.part.during() {
				p.move = append(p.move, piece)
			}
		}
	}
	return p
}
