package booking

import (
	"context"
	"time"
)

// A Request is one booking, for [Store.BookAll], [Store.BookEach] or a [Batcher].
// It names Rooms, or From, or Stock; Stock may also stand beside Rooms or From.
type Request struct {
	Rooms    []string // one, or several under the link rule
	From     Choice
	Stock    string
	Quantity int // of Stock; 0 means 1
	During   Range
	Details  Details

	// Series makes the reservation one more date of a series, or of a NewSeries. If no
	// reservation has that SeriesID, the answer is ErrNotFound.
	Series SeriesID

	// CreatedAt is for imports, and dates the first entry of the history too. The
	// default is now. A hold's time runs from now in either case.
	CreatedAt time.Time
}

// A Result is the answer to one request of [Store.BookEach].
type Result struct {
	Reservation Reservation
	Err         error
}

// BookAll books a cart of up to 1,000 requests, all or none, and returns the
// reservations in the same order. A refusal is a [*RequestError] for the first
// request that is refused. Requests that overlap each other give [ErrAlreadyBooked].
//
// Picks leave alone the rooms that other requests name, and are tried in a few
// orders before one is [ErrSoldOut]. A request whose idempotency key is stored replays, and
// the others are booked. Two equal requests with one key are [ErrInvalid].
//
// It is one call, so carts do not deadlock, in whatever order they list their requests.
func (s Store) BookAll(ctx context.Context, tx Querier, requests []Request) ([]Reservation, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set requestSet
	firstWithKey := make(map[string]request)
	for i, q := range requests {
		checked, err := s.checkRequest(q)
		if first, used := firstWithKey[checked.key]; err == nil && used && first.isRepeatedBy(checked) {
			err = invalid("IdempotencyKey", "is that of an equal request, so the two would be one reservation; give each request its own")
		} else if !used && checked.key != "" {
			firstWithKey[checked.key] = checked
		}
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		if err := set.addWithinLimit(checked); err != nil {
			return nil, err
		}
	}
	results, err := s.bookSet(ctx, tx, "book_all", set)
	if err != nil {
		return nil, err
	}
	return convert(results, func(r Result) Reservation { return r.Reservation }), nil
}

// BookEach answers each of up to 1,000 requests on its own, as if they were made
// in order: one that overlaps an earlier one names it as its blocker, and one that
// repeats a key replays. A request that is invalid or refused has its error in its
// Result, and the others are booked. The call's own error means that none is.
//
// Store.MaxWait limits the wait of the whole call. Past it, the requests that still
// have a rival get [ErrBusy]. Like [Store.BookAll], it does not deadlock.
func (s Store) BookEach(ctx context.Context, tx Querier, requests []Request) ([]Result, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set requestSet
	results := make([]Result, len(requests))
	for i, q := range requests {
		var checked request
		if checked, results[i].Err = s.checkRequest(q); results[i].Err != nil {
			continue
		}
		if err := set.addWithinLimit(checked); err != nil {
			return nil, err
		}
	}
	answers, err := s.bookSet(ctx, tx, "book_each", set)
	if err != nil {
		return nil, err
	}
	for i := range results {
		if results[i].Err == nil {
			results[i], answers = answers[0], answers[1:]
		}
	}
	return results, nil
}

// A Relocation is one move of [Store.MoveAll].
type Relocation struct {
	ID      ID
	Version Version
	To      Change
}

// wireChange is the SQL type change.
type wireChange struct {
	ID       ID          `json:"id"`
	Version  Version     `json:"version,omitzero"`
	StartsAt *int64      `json:"starts_at,omitzero"`
	EndsAt   *int64      `json:"ends_at,omitzero"`
	Rooms    []string    `json:"rooms,omitzero"` // empty, and not nil, for NoRooms
	Choice   wish        `json:"choice,omitzero"`
	Stock    string      `json:"stock,omitzero"`
	Quantity int         `json:"quantity,omitzero"`
	Buffer   *wireBuffer `json:"buffer,omitzero"`
}

// MoveAll is [Store.Move] for up to 1,000 different reservations, all or none. They
// may take each other's places, and no third caller can get in between. It returns
// them in the same order. A refusal is a [*RequestError] that says which move failed,
// apart from [ErrBusy].
//
// Moves that pick leave alone the rooms that the others name. They pick in order or,
// if that leaves one without a room, in a few other orders, as in [Store.BookAll].
//
// It has to give rooms up before it takes them, so on rare occasions it deadlocks
// with another call that takes several ranges of the same room. That is
// [ErrDeadlock], which [Retry] cures.
func (s Store) MoveAll(ctx context.Context, tx Querier, moves []Relocation) ([]Reservation, error) {
	if err := s.checkSet("moves", len(moves)); err != nil || len(moves) == 0 {
		return nil, err
	}
	var list jsonList
	seen := make(map[ID]bool, len(moves))
	for i, m := range moves {
		w, err := s.checkMove(m)
		if seen[m.ID] {
			err = invalid("ID", "is that of an earlier move")
		}
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		seen[m.ID] = true
		list.add(toJSON(w))
		if err := checkSetBytes("moves", list.bytes); err != nil {
			return nil, err
		}
	}
	return toReservations(write[[]wireReservation](ctx, s, tx, "move_all", list.arg("p_moves")))
}

// A Trade is what two reservations exchange in a [Store.Swap].
type Trade int

// What can be traded. TradeRooms|TradeTimes trades both.
const (
	TradeRooms Trade = 1 << iota
	TradeTimes
)

// Swap makes two live reservations trade rooms, times or both, and returns them.
// They keep their IDs, buffers and deadlines. No third caller can get in between,
// and if either cannot move then neither does.
//
// It is a [Store.MoveAll] of the two, and like that can on rare occasions give [ErrDeadlock].
func (s Store) Swap(ctx context.Context, tx Querier, what Trade, x ID, xVersion Version, y ID, yVersion Version) (Reservation, Reservation, error) {
	version, err := yVersion.arg("p_other_version")
	switch {
	case what < TradeRooms || what > TradeRooms|TradeTimes:
		err = invalid("what", "is not TradeRooms, TradeTimes or both")
	case x == y:
		err = invalid("y", "is the same reservation as x")
	}
	if err != nil {
		return Reservation{}, Reservation{}, err
	}
	return toPair(change[[2]wireReservation](ctx, s, tx, "swap", x, xVersion,
		y.arg("p_other_id"), version, arg("p_trade_rooms", what&TradeRooms != 0), arg("p_trade_times", what&TradeTimes != 0)))
}
