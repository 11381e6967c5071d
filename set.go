package booking

import (
	"context"
	"time"

	"github.com/booking/booking/internal/wire"
)

// A Request is one booking, for [Store.BookAll], [Store.BookEach] or a [Batcher]. Set Rooms, From or Stock to say
// what to book. To book rooms and a stock in one reservation, set Stock together with Rooms or From.
type Request struct {
	Rooms    []string // one room, or several that Store.Links allows together
	From     Choice
	Stock    string
	Quantity int // of Stock; 0 means 1
	During   Range
	Details  Details

	// Series adds the reservation to an existing series or, if it is NewSeries, starts one. A SeriesID that no
	// reservation has gives ErrNotFound.
	Series SeriesID

	// CreatedAt lets an import keep the time at which a reservation was first made. It is also the time of the
	// first entry in the history. The default is now. A hold's deadline is always counted from now.
	CreatedAt time.Time
}

// A Result is the answer to one request of [Store.BookEach].
type Result struct {
	Reservation Reservation
	Err         error
}

// BookAll books a cart of up to 1,000 requests, all or none, and returns the reservations in the same order. A
// refusal is a [*RequestError] for the first request that is refused. Requests that overlap each other give
// [ErrAlreadyBooked].
//
// A request with a [Choice] does not take a room that another request names. If the choices compete for rooms,
// BookAll tries them in a few different orders before it gives [ErrSoldOut].
//
// A request that repeats an earlier one, by its idempotency key, returns the earlier reservation, and the other
// requests are booked. Two equal requests with the same key in one cart give [ErrInvalid].
//
// A cart is booked in one call, so carts do not deadlock, in whatever order they list their requests.
func (s Store) BookAll(ctx context.Context, tx Querier, requests []Request) ([]Reservation, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set wire.Set
	firstWithKey := make(map[string]wire.Request)
	for i, q := range requests {
		checked, err := s.checkRequest(q)
		if first, used := firstWithKey[q.Details.IdempotencyKey]; err == nil && used && first.IsRepeatedBy(checked) {
			err = invalid("IdempotencyKey", "is also used by an equal request, so the two would be one reservation; give each request its own")
		} else if !used && q.Details.IdempotencyKey != "" {
			firstWithKey[q.Details.IdempotencyKey] = checked
		}
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		if err := addToSet(&set, checked); err != nil {
			return nil, err
		}
	}
	results, err := s.bookSet(ctx, tx, "book_all", set)
	if err != nil {
		return nil, err
	}
	return convert(results, func(r Result) Reservation { return r.Reservation }), nil
}

// BookEach answers each of up to 1,000 requests on its own. A request that is invalid or refused has its error in
// its Result, and the others are booked. If BookEach itself returns an error, nothing is booked, unless that error
// is [ErrCommitUnknown].
//
// The answers are as if the requests were made in order. A request that overlaps an earlier one gets a
// [*ConflictError] that names the earlier one's reservation. A request that repeats an earlier one, by its
// idempotency key, gets the same reservation with Replayed set.
//
// Store.MaxWait limits the wait of the whole call. When it runs out, the requests that are still waiting for
// another transaction get [ErrBusy]. Like [Store.BookAll], BookEach does not deadlock.
func (s Store) BookEach(ctx context.Context, tx Querier, requests []Request) ([]Result, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set wire.Set
	results := make([]Result, len(requests))
	for i, q := range requests {
		var checked wire.Request
		if checked, results[i].Err = s.checkRequest(q); results[i].Err != nil {
			continue
		}
		if err := addToSet(&set, checked); err != nil {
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

// MoveAll is [Store.Move] for up to 1,000 different reservations. It moves all or none, and returns them in the
// same order. They may take each other's places, and no other caller can take a place while it changes hands.
// Every refusal except [ErrBusy] is a [*RequestError] that says which move failed.
//
// A move with Change.From does not take a room that another move names. Such moves choose their rooms in the order
// of the list. If that leaves one without a room, a few other orders are tried, as in [Store.BookAll].
//
// MoveAll has to give rooms up before it takes new ones, so on rare occasions it deadlocks with another call that
// takes several ranges of the same room. It then gives [ErrDeadlock], so run it in [Retry].
func (s Store) MoveAll(ctx context.Context, tx Querier, moves []Relocation) ([]Reservation, error) {
	if err := s.checkSet("moves", len(moves)); err != nil || len(moves) == 0 {
		return nil, err
	}
	var list wire.List
	seen := make(map[ID]bool, len(moves))
	for i, m := range moves {
		w, err := s.checkMove(m)
		if seen[m.ID] {
			err = invalid("ID", "is the same as in an earlier move; list each reservation once")
		}
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		seen[m.ID] = true
		list.Add(wire.JSON(w))
		if err := checkSetBytes("moves", list.Bytes); err != nil {
			return nil, err
		}
	}
	return toReservations(write[[]wire.Reservation](ctx, s, tx, "move_all", arg("p_moves", list.String()).as("json")))
}

// A Trade is what two reservations exchange in a [Store.Swap].
type Trade int

// What can be traded. TradeRooms|TradeTimes trades both.
const (
	TradeRooms Trade = 1 << iota
	TradeTimes
)

// Swap makes two live reservations trade rooms, times or both, and returns them. They keep their IDs, buffers and
// deadlines. No other caller can take a place while it changes hands, and if either cannot move then neither does.
//
// Swap is a [Store.MoveAll] of the two, so it too can on rare occasions give [ErrDeadlock].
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
	return toPair(change[[2]wire.Reservation](ctx, s, tx, "swap", x, xVersion,
		y.arg("p_other_id"), version, arg("p_trade_rooms", what&TradeRooms != 0), arg("p_trade_times", what&TradeTimes != 0)))
}
