package booking_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
)

func TestARefusalNamesWhatItIsAbout(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	f.definePool("P", "A")
	x, lapsed, locked := f.must(f.keyedBooking(f.db)), f.hold(10, 11, "B"), f.book("C", 10, 11)
	cancelled := f.must(f.s.Cancel(f.ctx, f.db, f.book("D", 10, 11).ID, 1))
	clock.Advance(time.Hour)
	rival, _ := f.open("A", 12, 13)
	f.must(f.s.Cancel(f.ctx, rival, locked.ID, 1))
	f.s.MaxWait = time.Millisecond

	stale, missing := x, booking.Reservation{ID: -7, Version: 1}
	stale.Version = 2
	name := func(r booking.Reservation) string { return fmt.Sprintf("(reservation %d)", r.ID) }
	for _, c := range []struct {
		got, want error
		subject   string
	}{
		{failure(f.s.Get(f.ctx, f.db, missing.ID)), booking.ErrNotFound, name(missing)},
		{failure(f.s.History(f.ctx, f.db, missing.ID)), booking.ErrNotFound, name(missing)},
		{failure(f.swapping(booking.TradeRooms, x, missing)(f.db)), booking.ErrNotFound, name(missing)},
		{failure(f.swapping(booking.TradeRooms, cancelled, x)(f.db)), booking.ErrCancelled, name(cancelled)},
		{failure(f.s.Cancel(f.ctx, f.db, stale.ID, stale.Version)), booking.ErrStaleVersion, name(x)},
		{failure(f.s.Confirm(f.ctx, f.db, lapsed.ID, 1)), booking.ErrHoldExpired, name(lapsed)},
		{failure(f.s.Release(f.ctx, f.db, x.ID)), booking.ErrNotHeld, name(x)},
		{failure(f.s.Cancel(f.ctx, f.db, locked.ID, 1)), booking.ErrBusy, name(locked)},
		{failure(f.s.Book(f.ctx, f.db, "Z", hours(1, 2), keyed)), booking.ErrKeyReused, name(x)},
		{failure(f.picking(poolP, 10, 11)(f.db)), booking.ErrSoldOut, `(pool "P")`},
		{failure(f.picking(poolP, 12, 13)(f.db)), booking.ErrBusy, `(pool "P")`},
		{failure(f.picking(booking.Choice{Pool: "Q"}, 10, 11)(f.db)), booking.ErrUnknownPool, `(pool "Q")`},
		{failure(f.s.Free(f.ctx, f.db, booking.Search{Pool: "Q", Within: hours(1, 2)})), booking.ErrUnknownPool, `(pool "Q")`},
	} {
		f.ErrorIs(c.got, c.want)
		f.ErrorContains(c.got, c.subject)
	}
}
