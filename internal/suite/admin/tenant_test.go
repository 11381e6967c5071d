package admin

import (
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestTenantsSeeNothingOfEachOther(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	d := booking.Details{Owner: "o", IdempotencyKey: "k", Hold: time.Hour}
	owner := f.S.For("a")
	f.NoError(owner.DefinePool(f.Ctx, f.DB, "P", Rooms("b/A")))
	x := f.Must(owner.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), d))
	gone := f.Must(owner.Book(f.Ctx, f.DB, "gone", Hours(10, 11), None))
	f.Must(owner.Cancel(f.Ctx, f.DB, gone.ID, gone.Version))
	f.Equal("a", x.Tenant)

	for _, f.S = range []booking.Store{f.S, f.S.For("A"), f.S.For("a/b")} {
		ctx, db, s, v := f.Ctx, f.DB, f.S, booking.AnyVersion
		for _, err := range []error{
			Failure(s.Get(ctx, db, x.ID)), Failure(s.History(ctx, db, x.ID)),
			Failure(s.Move(ctx, db, x.ID, v, booking.Change{During: Hours(1, 2)})), Failure(s.Cancel(ctx, db, x.ID, v)),
			Failure(s.Confirm(ctx, db, x.ID, v)), Failure(s.ConfirmLate(ctx, db, x.ID, v)), Failure(s.Release(ctx, db, x.ID)),
			Failure(s.ExtendHold(ctx, db, x.ID, v, time.Hour)), Failure(s.Edit(ctx, db, x.ID, v, booking.Edits{Title: new(string)})),
			Failure(s.CancelSeries(ctx, db, x.ID, v)), Failure(s.MoveSeries(ctx, db, x.ID, v, booking.SeriesChange{Shift: time.Hour})),
			Failure(f.Swapping(booking.TradeRooms, x, gone)(db)),
		} {
			f.ErrorIs(err, booking.ErrNotFound)
		}
		f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(db)), booking.ErrUnknownPool)
		for _, filter := range []booking.Filter{{}, {Room: "b/A"}, {Owner: "o"}} {
			f.Empty(f.List(filter))
		}

		// Tenant "a/b" with room "A" has the same hash in the constraint as "a" with "b/A".
		both := booking.Search{Rooms: Rooms("A", "b/A"), Within: Hours(10, 11)}
		f.Equal([]booking.Range{both.Within}, f.Free(both))
		f.Equal(both.Rooms, f.FreeRooms(both))
		f.False(f.Must(s.BookLinked(ctx, db, both.Rooms, both.Within, d)).Replayed)
		f.Zero(f.Purge(At(1000), 10))
	}
	f.Equal(x, f.Must(owner.Get(f.Ctx, f.DB, x.ID)))
}
