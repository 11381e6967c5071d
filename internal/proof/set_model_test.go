package proof

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/booking/booking"
)

// member is the view of a set's ith member. If the set was refused it has an ID
// below 0, as the library reports none.
func (v view) member(i int) view {
	var refusal *booking.RequestError
	switch {
	case i < len(v.got.Each):
		v.got = v.got.Each[i]
	case errors.As(v.got.Err, &refusal) && refusal.Index == i:
		v.got = reply{Err: refusal.Err, Reservations: []booking.Reservation{{ID: booking.ID(-1 - i)}}}
	default:
		v.got = reply{Reservations: []booking.Reservation{{ID: booking.ID(-1 - i)}}}
	}
	return v
}

// apart returns a view whose changes are thrown away.
func (v view) apart() view {
	v.model = v.at(v.now)
	return v
}

func refusedAt(i int, err error) reply { return reply{Err: &booking.RequestError{Index: i, Err: err}} }

func (v view) bookEach(requests []booking.Request) reply {
	var each []reply
	for i, q := range requests {
		each = append(each, replyOfOne(v.member(i).book(q)))
	}
	return replyOfEach(each)
}

func (v view) bookAll(requests []booking.Request) reply {
	picks := 0
	for i, q := range requests {
		if err := requireLinkable(q.Rooms); err != nil {
			return refusedAt(i, err)
		}
		first := slices.IndexFunc(requests, func(other booking.Request) bool { return other.Details.IdempotencyKey == q.Details.IdempotencyKey })
		if q.Details.IdempotencyKey != "" && first < i && fingerprintOf(requests[first]) == fingerprintOf(q) {
			return refusedAt(i, errKeyTwice)
		}
		named := v.draft(slices.Concat(q.Rooms, q.From.With), q.During, q.Details)
		_, replays := v.findKey(q.Details.IdempotencyKey)
		if !replays && v.conflicts(named, named.Rooms...) == nil && (q.Series == 0 || v.list(booking.Filter{Series: q.Series}) != nil) {
			v.reserved = append(v.reserved, named)
		}
		if isPick(q.From) {
			picks++
		}
	}
	var refusal *booking.RequestError
	refused := errors.As(v.got.Err, &refusal)
	// Beside other callers, the requests before the one that is refused were looked at a moment earlier.
	lenient := v.contended && refused
	v.contended = v.contended || picks > 1 && !refused // a cart that succeeds may have reordered its picks

	var each []reply
	for i, q := range requests {
		r, err := v.member(i).book(q)
		if err != nil && lenient && i < refusal.Index {
			return v.got
		} else if err != nil {
			return refusedAt(i, err)
		}
		each = append(each, replyOfOne(r, nil))
	}
	return replyOfEach(each)
}

// bookInAnyOrder looks for an order of the pending requests that explains their replies, and
// leaves the model as that order does. Without one, it answers as if they came in order.
func (v view) bookInAnyOrder(requests []booking.Request) reply {
	v.contended, v.racing = true, true
	var explain func(v view, pending []int) (model, bool)
	explain = func(v view, pending []int) (model, bool) {
		fits := func(v view, i int) bool { return v.got.Each[i].matches(replyOfOne(v.member(i).book(requests[i]))) }
		pending = filter(pending, func(i int) bool { return v.got.Each[i].tookEffect() || !fits(v.apart(), i) })
		for _, i := range pending {
			if next := v.apart(); v.got.Each[i].tookEffect() && fits(next, i) {
				if end, ok := explain(next, filter(pending, func(j int) bool { return j != i })); ok {
					return end, true
				}
			}
		}
		return v.model, len(pending) == 0
	}
	var all []int
	for i := range v.got.Each {
		all = append(all, i)
	}
	if end, ok := explain(v, all); ok && len(all) == len(requests) {
		maps.Copy(v.records, end.records)
		return v.got
	}
	return v.bookEach(requests)
}

func (v view) moveAll(moves []booking.Relocation) reply {
	for i, m := range moves {
		if err := requireLinkable(m.To.Rooms); err != nil {
			return refusedAt(i, err)
		}
	}
	moved, from := make([]record, len(moves)), make([]*booking.Choice, len(moves))
	for i, m := range moves {
		var err error
		if moved[i], from[i], err = v.moved(m); err != nil {
			return refusedAt(i, err)
		}
	}
	// Picks that all found rooms may have been reordered, and a refusal does not show what they chose.
	severalPicks := len(filter(from, func(c *booking.Choice) bool { return c != nil })) > 1
	for i, c := range from {
		if severalPicks && c != nil && v.got.matches(refusedAt(i, errDropsRooms)) && c.Count == 0 && narrowest(*c) < len(moved[i].Rooms) {
			return v.got
		}
	}
	v.contended = v.contended || v.got.Err == nil && severalPicks
	// Each takes what it names at once, as it may be in another's way. A refusal discards this copy of the model.
	for i, r := range moved {
		if from[i] != nil {
			r.Rooms = from[i].With
		}
		v.records[r.ID] = r
	}
	for i, r := range moved {
		if from[i] == nil {
			continue
		}
		var err error
		if r.Rooms, err = v.member(i).pickBeside(r, *from[i]); err != nil {
			if clash := v.clashOfMoves(moves); clash != nil && errors.Is(v.got.Err, booking.ErrAlreadyBooked) {
				return reply{Err: clash}
			} else if j, short := v.requireStocks(moved...); short != nil && v.got.matches(refusedAt(j, short)) {
				return v.got
			}
			return refusedAt(i, err)
		}
		v.records[r.ID] = r
	}
	for i, r := range moved {
		if from[i] != nil && dropsRooms(r, *from[i], v.records[r.ID].Rooms) {
			return refusedAt(i, errDropsRooms)
		}
	}
	if clash := v.clashOfMoves(moves); clash != nil {
		return reply{Err: clash}
	}
	if i, err := v.requireStocks(moved...); err != nil {
		return refusedAt(i, err)
	}
	var each []reply
	for _, m := range moves {
		each = append(each, replyOfOne(v.save(v.records[m.ID], booking.EventMoved, v.now), nil))
	}
	return replyOfEach(each)
}

// narrowest is the fewest rooms that a choice can give.
func narrowest(c booking.Choice) int {
	fewest := width(c)
	for _, group := range c.Groups {
		fewest = min(fewest, len(without(group, c.With))+len(c.With))
	}
	return fewest
}

// clashOfMoves lets the library name any move that has a conflict.
func (v view) clashOfMoves(moves []booking.Relocation) (clash error) {
	for i, m := range moves {
		r, member := v.records[m.ID], v.member(i)
		if err := member.requireFree(r, r.Rooms); err != nil && member.got.Err != nil {
			return refusedAt(i, err).Err
		} else if err != nil {
			clash = cmp.Or(clash, refusedAt(i, err).Err)
		}
	}
	return clash
}
