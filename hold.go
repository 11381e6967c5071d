package booking

import (
	"context"
	"time"
)

// Confirm makes a hold permanent. If the call comes after the hold's deadline it gives [ErrHoldExpired], whether or not
// anyone has taken the rooms. If the deadline passes while the call waits, the hold is confirmed if it still fits.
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
// [ErrAlreadyBooked]. A hold that was released or cancelled, even after its deadline, gives [ErrCancelled].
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
// gives [ErrNotHeld], so a late "payment failed" cannot undo a sale. A hold that has
// lapsed is released too, so that [Store.ConfirmLate] cannot bring it back. Releasing again succeeds and sets Replayed.
func (s Store) Release(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(write[wireReservation](ctx, s, tx, "release", id.arg("p_id")))
}

// ConfirmAll confirms the holds of an order, all or none, and returns them in the same order.
//
// It and the other four calls for an order do to each of up to 1,000 different IDs what the single call does
// with [AnyVersion]. So a repeat succeeds, sets Replayed, and files no second notice. A refusal is a
// [*RequestError] that says which reservation was refused. Each is one call, so it does not
// deadlock, in whatever order the IDs come.
func (s Store) ConfirmAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "confirm_all", ids)
}

// ConfirmLateAll is [Store.ConfirmLate] for an order, as [Store.ConfirmAll] describes. A lapsed hold that
// picks again leaves alone the rooms that the order's other holds can keep.
func (s Store) ConfirmLateAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "confirm_late_all", ids)
}

// ExtendAll is [Store.ExtendHold] for an order, as [Store.ConfirmAll] describes. It reads the
// clock once, so all the deadlines that it moves are the same.
func (s Store) ExtendAll(ctx context.Context, tx Querier, ids []ID, hold time.Duration) ([]Reservation, error) {
	if err := checkPositive("hold", hold); err != nil {
		return nil, err
	}
	return s.order(ctx, tx, "extend_all", ids, arg("p_hold", micros(hold)))
}

// ReleaseAll is [Store.Release] for an order, as [Store.ConfirmAll] describes. If any of it
// has been confirmed, it gives [ErrNotHeld] and releases none.
func (s Store) ReleaseAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "release_all", ids)
}

// CancelAll is [Store.Cancel] for an order, as [Store.ConfirmAll] describes.
func (s Store) CancelAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "cancel_all", ids)
}

func (s Store) order(ctx context.Context, tx Querier, function string, ids []ID, args ...argument) ([]Reservation, error) {
	if err := s.checkSet("ids", len(ids)); err != nil || len(ids) == 0 {
		return nil, err
	}
	seen := make(map[ID]bool, len(ids))
	for i, id := range ids {
		if seen[id] {
			return nil, &RequestError{Index: i, Err: subject{ID: &id}.name(invalid("ids", "lists a reservation twice"))}
		}
		seen[id] = true
	}
	args = append(args, arg("p_ids", convert(ids, func(id ID) int64 { return int64(id) })))
	return toReservations(write[[]wireReservation](ctx, s, tx, function, args...))
}
