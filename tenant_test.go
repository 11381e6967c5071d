package booking_test

import (
	"testing"
	"time"

	"github.com/booking/booking"
)

func TestTenantsSeeNothingOfEachOther(t *testing.T) {
	f := setup(t)
	f.freeze()
	d := booking.Details{Owner: "o", IdempotencyKey: "k", Hold: time.Hour}
	owner := f.s.For("a")
	f.NoError(owner.DefinePool(f.ctx, f.db, "P", rooms("b/A")))
	x := f.must(owner.BookAny(f.ctx, f.db, poolP, hours(10, 11), d))
	gone := f.must(owner.Book(f.ctx, f.db, "gone", hours(10, 11), none))
	f.must(owner.Cancel(f.ctx, f.db, gone.ID, gone.Version))
	f.Equal("a", x.Tenant)

	for _, f.s = range []booking.Store{f.s, f.s.For("A"), f.s.For("a/b")} {
		ctx, db, s, v := f.ctx, f.db, f.s, booking.AnyVersion
		for _, err := range []error{
			failure(s.Get(ctx, db, x.ID)), failure(s.History(ctx, db, x.ID)),
			failure(s.Move(ctx, db, x.ID, v, booking.Change{During: hours(1, 2)})), failure(s.Cancel(ctx, db, x.ID, v)),
			failure(s.Confirm(ctx, db, x.ID, v)), failure(s.ConfirmLate(ctx, db, x.ID, v)), failure(s.Release(ctx, db, x.ID)),
			failure(s.ExtendHold(ctx, db, x.ID, v, time.Hour)), failure(s.Edit(ctx, db, x.ID, v, booking.Edits{Title: new(string)})),
			failure(s.CancelSeries(ctx, db, x.ID, v)), failure(s.MoveSeries(ctx, db, x.ID, v, booking.SeriesChange{Shift: time.Hour})),
			failure(f.swapping(booking.TradeRooms, x, gone)(db)),
		} {
			f.ErrorIs(err, booking.ErrNotFound)
		}
		f.ErrorIs(failure(f.picking(poolP, 10, 11)(db)), booking.ErrUnknownPool)
		for _, filter := range []booking.Filter{{}, {Room: "b/A"}, {Owner: "o"}} {
			f.Empty(f.list(filter))
		}
		f.Zero(f.purge(at(1000), 10))

		// Tenant "a/b" with room "A" has the same hash in the constraint as "a" with "b/A".
		both := booking.Search{Rooms: rooms("A", "b/A"), Within: hours(10, 11)}
		f.Equal([]booking.Range{both.Within}, f.free(both))
		f.Equal(both.Rooms, f.freeRooms(both))
		f.False(f.must(s.BookLinked(ctx, db, both.Rooms, both.Within, d)).Replayed)
	}
	f.Equal(x, f.must(owner.Get(f.ctx, f.db, x.ID)))
}
