package booking

import (
	"cmp"
	"context"
	"time"
)

// Purge deletes up to limit of the tenant's reservations that ended before the
// given time, with their history and idempotency keys, and returns how many.
// Call it again until that is 0.
//
// A reservation has ended when it was cancelled, when it expired and has been
// reaped, or when it is confirmed and its time, with its buffers, is over. One
// whose time is not over yet is never deleted while it is live.
//
// Each call also deletes all the allotments that are over, and had ended by then. They are not counted.
func (s Store) Purge(ctx context.Context, tx Querier, before time.Time, limit int) (int, error) {
	if err := cmp.Or(checkInstant("before", before), checkPositive("limit", limit)); err != nil {
		return 0, err
	}
	return call[int](ctx, s, tx, "purge",
		s.tenantArg(), s.nowArg(), arg("p_before", before.UnixMicro()), arg("p_limit", int64(limit)))
}

// Delete erases a reservation of any status, with its history and idempotency key, or gives
// [ErrNotFound]. Its time is free in tx at once, and for others when tx commits. With the
// outbox on, one that has not been cancelled or reaped gives a last notice, [EventDeleted].
func (s Store) Delete(ctx context.Context, tx Querier, id ID) error {
	_, err := write[struct{}](ctx, s, tx, "delete", id.arg("p_id"))
	return err
}

// DeleteTenant erases up to limit of the tenant's reservations, stocks and pools, and returns
// how many. A stock takes its allotments with it.
//
// Stop the tenant's bookings, and call it until that is 0. Nothing of the tenant is
// then left, but for notices that have not been drained.
//
// On a Store that did not come from [Store.For] it gives [ErrInvalid].
func (s Store) DeleteTenant(ctx context.Context, tx Querier, limit int) (int, error) {
	if !s.scoped {
		return 0, invalid("tenant", "is not set; use Store.For")
	} else if err := checkPositive("limit", limit); err != nil {
		return 0, err
	}
	return write[int](ctx, s, tx, "delete_tenant", arg("p_limit", int64(limit)))
}
