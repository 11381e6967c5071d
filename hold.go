package booking

import (
	"context"
	"time"

	"github.com/booking/booking/internal/wire"
)

// Confirm makes a hold permanent. After the hold's deadline it gives [ErrHoldExpired], whether or not anyone has
// taken the rooms. If the deadline passes while the call is waiting, the hold is confirmed if it still fits.
//
// With [AnyVersion], confirming again succeeds and sets Replayed. If tx rolls back, the reservation is still a
// hold, with its old deadline.
func (s Store) Confirm(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wire.Reservation](ctx, s, tx, "confirm", id, v))
}

// ConfirmLate is [Store.Confirm] for a payment that may come after the deadline. It also confirms an expired hold,
// if the hold's rooms are still free. If they are taken, a hold that was booked from a [Choice] gets other rooms
// of that choice, or gives [ErrSoldOut]. A hold on named rooms gives [ErrAlreadyBooked], and a hold on a stock
// that has too little left gives ErrSoldOut.
//
// A hold that was released or cancelled, even after its deadline, gives [ErrCancelled].
//
// It makes no difference whether [Store.Reap] has run: v may also be the version that the hold had before Reap
// raised it.
func (s Store) ConfirmLate(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wire.Reservation](ctx, s, tx, "confirm_late", id, v))
}

// ExtendHold sets a live hold's deadline to the current time plus hold. It never makes the deadline earlier. A
// confirmed reservation gives [ErrNotHeld].
func (s Store) ExtendHold(ctx context.Context, tx Querier, id ID, v Version, hold time.Duration) (Reservation, error) {
	if err := checkPositive("hold", hold); err != nil {
		return Reservation{}, err
	}
	return toReservation(change[wire.Reservation](ctx, s, tx, "extend_hold", id, v, arg("p_hold", wire.Micros(hold))))
}

// Release cancels a hold. A reservation that has been confirmed gives [ErrNotHeld], so a late "payment failed"
// message cannot undo a sale. An expired hold can be released too, which keeps [Store.ConfirmLate] from bringing
// it back. Releasing again succeeds and sets Replayed.
func (s Store) Release(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(write[wire.Reservation](ctx, s, tx, "release", id.arg("p_id")))
}

// ConfirmAll confirms all the holds of an order, or none, and returns them in the order of ids. An order is up to
// 1,000 different reservations that are paid for together.
//
// ConfirmAll treats each ID as [Store.Confirm] does with [AnyVersion], so a repeat succeeds, sets Replayed, and
// stores no second [Notice]. A refusal is a [*RequestError] that says which reservation was refused. The order is
// confirmed in one call, so it does not deadlock, however the IDs are sorted.
func (s Store) ConfirmAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "confirm_all", ids)
}

// ConfirmLateAll is [Store.ConfirmLate] for an order, as [Store.ConfirmAll] describes. An expired hold that needs
// other rooms does not take any that another hold of the order could keep.
func (s Store) ConfirmLateAll(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	return s.order(ctx, tx, "confirm_late_all", ids)
}

// ExtendAll is [Store.ExtendHold] for an order, as [Store.ConfirmAll] describes, except that a repeat extends the
// holds again. It reads the clock once, so all the holds that it extends get the same deadline.
func (s Store) ExtendAll(ctx context.Context, tx Querier, ids []ID, hold time.Duration) ([]Reservation, error) {
	if err := checkPositive("hold", hold); err != nil {
		return nil, err
	}
	return s.order(ctx, tx, "extend_all", ids, arg("p_hold", wire.Micros(hold)))
}

// ReleaseAll is [Store.Release] for an order, as [Store.ConfirmAll] describes. If any of the reservations has been
// confirmed, it gives [ErrNotHeld] and releases none.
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
	return toReservations(write[[]wire.Reservation](ctx, s, tx, function, args...))
}
