package proof

import (
	"cmp"
	"errors"
	"slices"

	"github.com/booking/booking"
)

func requireDisjoint(dates []record) error {
	for i, r := range dates {
		for _, other := range dates[:i] {
			for _, room := range r.Rooms {
				if slices.Contains(other.Rooms, room) && other.blocks(room).Overlaps(r.blocks(room)) {
					return errOverlapsItself
				}
			}
		}
	}
	return nil
}

// sift parts the free dates from the taken ones. The library may name any true blocker of each.
func (v view) sift(dates []record) (free []record, clashes []booking.Clash) {
	named := v.got.Skipped
	var refusal *booking.SeriesError
	if errors.As(v.got.Err, &refusal) {
		named = refusal.Clashes
	}
	for _, r := range dates {
		all := v.conflicts(r, r.Rooms...)
		if all == nil {
			free = append(free, r)
			continue
		}
		var claimed booking.ConflictError
		if len(clashes) < len(named) {
			claimed = named[len(clashes)].Conflict
		}
		clashes = append(clashes, booking.Clash{Date: r.During, Conflict: blocker(all, claimed)})
	}
	return free, clashes
}

func (v view) bookSeries(rooms []string, ranges []booking.Range, on booking.OnClash, d booking.Details) (want reply) {
	if err := requireLinkable(rooms); err != nil {
		return reply{Err: err}
	}
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b booking.Range) int { return a.Start().Compare(b.Start()) })
	request := fingerprint(d, sorted(rooms), ranges, on)
	if keyed, ok := v.findKey(d.IdempotencyKey); ok {
		return v.replaySeries(keyed, request)
	}
	var dates []record
	for _, during := range ranges {
		dates = append(dates, v.draft(rooms, during, d))
	}
	if err := requireDisjoint(dates); err != nil {
		return reply{Err: err}
	}
	dates, want.Skipped = v.sift(dates)
	if dates == nil || want.Skipped != nil && on == booking.AllOrNothing {
		return reply{Err: &booking.SeriesError{Clashes: want.Skipped}}
	}
	series := booking.SeriesID(v.newID(0))
	for i, r := range dates {
		r.ID, r.Series = v.newID(i), series
		if i == len(dates)-1 { // the key lasts until this date is purged
			r.key, r.request, r.skipped, r.wholeSeries = d.IdempotencyKey, request, want.Skipped, d.IdempotencyKey != ""
		}
		want.Reservations = append(want.Reservations, v.save(r, r.firstEvent(), v.now))
	}
	return want
}

func (v view) replaySeries(keyed record, request string) reply {
	if keyed.request != request {
		return reply{Err: booking.ErrKeyReused}
	}
	want := reply{Skipped: keyed.skipped}
	for _, r := range v.all(func(r record) bool { return r.Series == keyed.Series }) {
		want.Reservations = append(want.Reservations, r.replayed())
	}
	if !slices.ContainsFunc(want.Reservations, wasLive) {
		return reply{Err: keyed.requireNotEnded()}
	}
	return want
}

// following returns the date id, and those that suit among "this and following".
func (v view) following(id booking.ID, suits func(booking.Reservation) bool) (this record, dates []record, err error) {
	if this, err = v.find(id); err == nil && this.Series == 0 {
		err = errNotInSeries
	}
	return this, v.all(func(r record) bool {
		return r.Series == this.Series && suits(r.Reservation) && !r.During.Start().Before(this.During.Start())
	}), err
}

func (v view) cancelSeries(id booking.ID, version booking.Version) (cancelled []booking.Reservation, err error) {
	this, dates, err := v.following(id, func(r booking.Reservation) bool { return r.Status != booking.Cancelled })
	if err = cmp.Or(err, this.requireLateVersion(version)); err != nil {
		return nil, err
	}
	for _, r := range dates {
		cancelled = append(cancelled, v.end(r, booking.EventCancelled))
	}
	return cancelled, nil
}

func (v view) moveSeries(id booking.ID, version booking.Version, to booking.SeriesChange) (moved []booking.Reservation, err error) {
	this, dates, err := v.following(id, wasLive)
	if this.Status == booking.Expired {
		err = cmp.Or(err, booking.ErrHoldExpired)
	}
	if err = cmp.Or(requireLinkable(to.Rooms), err, this.requireVersion(version)); err != nil {
		return nil, err
	}
	if len(dates) == 0 {
		return nil, booking.ErrCancelled
	}
	for i := range dates {
		r := &dates[i]
		delete(v.records, r.ID) // its old time is in nobody's way
		start := r.During.Start().Add(to.Shift)
		r.During = booking.MustRange(start, start.Add(cmp.Or(to.Length, r.During.Duration())))
		if to.Rooms != nil {
			r.Rooms, r.choice = sorted(to.Rooms), nil
		}
	}
	if err := requireDisjoint(dates); err != nil {
		return nil, err
	}
	if _, clashes := v.sift(dates); clashes != nil {
		return nil, &booking.SeriesError{Clashes: clashes}
	}
	if _, err := v.requireStocks(dates...); err != nil {
		return nil, err
	}
	for _, r := range dates {
		moved = append(moved, v.save(r, booking.EventMoved, v.now))
	}
	return moved, nil
}

func (v view) swap(what booking.Trade, xID booking.ID, xVersion booking.Version, yID booking.ID, yVersion booking.Version) ([]booking.Reservation, error) {
	x, xErr := v.find(xID)
	y, yErr := v.find(yID)
	if err := cmp.Or(xErr, yErr, x.requireLive(xVersion), y.requireLive(yVersion)); err != nil {
		return nil, err
	}
	if what&booking.TradeRooms != 0 {
		if len(x.Rooms) == 0 || len(y.Rooms) == 0 {
			return nil, errMakesNoSense
		}
		x.Rooms, y.Rooms, x.choice, y.choice = y.Rooms, x.Rooms, nil, nil
	}
	if what&booking.TradeTimes != 0 {
		x.During, y.During = y.During, x.During
	}
	// They are saved first, as each may be in the other's way. A refusal discards this copy of the model.
	pair := []booking.Reservation{v.save(x, booking.EventSwapped, v.now), v.save(y, booking.EventSwapped, v.now)}
	_, soldOut := v.requireStocks(x, y)
	return pair, cmp.Or(v.requireNone(append(v.conflicts(x, x.Rooms...), v.conflicts(y, y.Rooms...)...)), soldOut)
}
