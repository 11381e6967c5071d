package rooms

import (
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestARefusalNamesWhatItIsAbout(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefinePool("P", "A")
	x, expired, locked := f.Must(f.KeyedBooking(f.DB)), f.Hold(10, 11, "B"), f.Book("C", 10, 11)
	cancelled := f.Must(f.S.Cancel(f.Ctx, f.DB, f.Book("D", 10, 11).ID, 1))
	clock.Advance(time.Hour)
	rival, _ := f.Open("A", 12, 13)
	f.Must(f.S.Cancel(f.Ctx, rival, locked.ID, 1))
	f.S.MaxWait = time.Millisecond

	stale, missing := x, booking.Reservation{ID: -7, Version: 1}
	stale.Version = 2
	name := func(r booking.Reservation) string { return fmt.Sprintf("(reservation %d)", r.ID) }
	for _, c := range []struct {
		got, want error
		subject   string
	}{
		{Failure(f.S.Get(f.Ctx, f.DB, missing.ID)), booking.ErrNotFound, name(missing)},
		{Failure(f.S.History(f.Ctx, f.DB, missing.ID)), booking.ErrNotFound, name(missing)},
		{Failure(f.Swapping(booking.TradeRooms, x, missing)(f.DB)), booking.ErrNotFound, name(missing)},
		{Failure(f.Swapping(booking.TradeRooms, cancelled, x)(f.DB)), booking.ErrCancelled, name(cancelled)},
		{Failure(f.S.Cancel(f.Ctx, f.DB, stale.ID, stale.Version)), booking.ErrStaleVersion, name(x)},
		{Failure(f.S.Confirm(f.Ctx, f.DB, expired.ID, 1)), booking.ErrHoldExpired, name(expired)},
		{Failure(f.S.Release(f.Ctx, f.DB, x.ID)), booking.ErrNotHeld, name(x)},
		{Failure(f.S.Cancel(f.Ctx, f.DB, locked.ID, 1)), booking.ErrBusy, name(locked)},
		{Failure(f.S.Book(f.Ctx, f.DB, "Z", Hours(1, 2), Keyed)), booking.ErrKeyReused, name(x)},
		{Failure(f.Picking(PoolP, 10, 11)(f.DB)), booking.ErrSoldOut, `(pool "P")`},
		{Failure(f.Picking(PoolP, 12, 13)(f.DB)), booking.ErrBusy, `(pool "P")`},
		{Failure(f.Picking(booking.Choice{Pool: "Q"}, 10, 11)(f.DB)), booking.ErrUnknownPool, `(pool "Q")`},
		{Failure(f.S.Free(f.Ctx, f.DB, booking.Search{Pool: "Q", Within: Hours(1, 2)})), booking.ErrUnknownPool, `(pool "Q")`},
	} {
		f.ErrorIs(c.got, c.want)
		f.ErrorContains(c.got, c.subject)
	}
}
