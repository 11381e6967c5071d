package booking

import (
	"context"
	"time"
)

// Confirm makes a hold permanent. Past the hold's deadline it gives
// [ErrHoldExpired], whether or not anyone has taken the rooms.
//
// With [AnyVersion], confirming again succeeds and sets Replayed. If tx rolls
// back, the reservation is still a hold, with its old deadline.
func (s Store) Confirm(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wireReservation](ctx, s, tx, "confirm", id, v))
}

// ConfirmLate is [Store.Confirm] for a payment that may come after the deadline.
// An expired hold is confirmed if its rooms are still free, whether or not Reap
// has run; v may be the version from before Reap. If they are taken, a hold that
// came from a [Choice] picks again, or gives [ErrSoldOut], and any other gives
// [ErrAlreadyBooked]. A hold that was released or cancelled before its deadline
// stays so; after the deadline there was nothing left to release.
func (s Store) ConfirmLate(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wireReservation](ctx, s, tx, "confirm_late", id, v))
}

// ExtendHold moves a live hold's deadline to hold from now, unless it is later
// already. A confirmed reservation gives [ErrNotHeld].
func (s Store) ExtendHold(ctx context.Context, tx Querier, id ID, v Version, hold time.Duration) (Reservation, error) {
	if err := checkPositive("hold", hold); err != nil {
		return Reservation{}, err
	}
	return toReservation(change[wireReservation](ctx, s, tx, "extend_hold", id, v, arg("p_hold", micros(hold))))
}

// Release cancels a hold, and only a hold: a reservation that has been confirmed
// gives [ErrNotHeld], so a late "payment failed" cannot undo a sale. A hold that
// has ended already, by lapsing too, is returned as it is with Replayed set.
func (s Store) Release(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(write[wireReservation](ctx, s, tx, "release", id.arg("p_id")))
}

// Reap records the expiry of up to limit lapsed holds, of every tenant, oldest
// first, and returns them. It is housekeeping: their rooms are free without it.
//
// Each hold is returned by exactly one call that commits, so the application can
// act on it in tx. Any number of processes may reap at once, and no booking
// waits for them.
func (s Store) Reap(ctx context.Context, tx Querier, limit int) ([]Reservation, error) {
	if err := checkPositive("limit", limit); err != nil {
		return nil, err
	}
	return toReservations(call[[]wireReservation](ctx, s, tx, "reap", s.storeArg(), arg("p_limit", int64(limit))))
}
