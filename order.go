package booking

import (
	"context"
	"time"
)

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
