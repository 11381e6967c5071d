package booking_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// rowsOf counts a tenant's rows in every table that has tenants.
func (f *fixture) rowsOf(tenant string) (n int) {
	f.t.Helper()
	for _, table := range scalar[[]string](f, f.db, `select array_agg(oid::regclass::text) from pg_class
		where relnamespace = 'booking'::regnamespace and relkind = 'r' and relname <> 'booking_version'`) {
		n += scalar[int](f, f.db, "select count(*) from "+table+" where tenant = $1", tenant)
	}
	return n
}

func TestDeleteErasesAReservationOfAnyStatus(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	keyed := booking.Details{IdempotencyKey: "k"}
	live, lapsed, cancelled := f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), keyed)), f.hold(10, 11, "B"), f.book("C", 10, 11)
	f.must(f.s.Cancel(f.ctx, f.db, cancelled.ID, 1))
	clock.Advance(time.Hour)
	f.setOutbox(true)
	f.ErrorIs(f.s.For("other").Delete(f.ctx, f.db, live.ID), booking.ErrNotFound)
	for _, r := range []booking.Reservation{live, lapsed, cancelled} {
		f.NoError(f.s.By("desk", "asked").Delete(f.ctx, f.db, r.ID))
		f.ErrorIs(f.s.Delete(f.ctx, f.db, r.ID), booking.ErrNotFound)
	}

	notices := f.drain(f.db, 10)
	live.Version, live.Status, lapsed.Version, lapsed.Status = 2, booking.Cancelled, 2, booking.Expired
	f.Equal([]booking.Reservation{live, lapsed}, noticed(notices))
	f.Equal(booking.Entry{
		Event: booking.EventDeleted, At: at(1), Version: 2, Rooms: live.Rooms, During: live.During, Actor: "desk", Reason: "asked",
	}, notices[0].Entry)
	f.Zero(f.rowsOf(""))
	f.False(f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 12), keyed)).Replayed)
}

func TestDeleteTenantLeavesNothingAndTouchesNoOther(t *testing.T) {
	f := setup(t)
	f.setOutbox(true)
	f.tour(f.db)
	f.defineStock(2)
	f.definePool("P", "A")
	f.buy(1, 10, 11)
	f.drain(f.db, 1000)
	s, others, deleted := f.s.For(tourTenant), f.rowsOf(""), 0
	live := f.count("booking.reservation where cancelled_at is null and tenant <> ''")
	want := f.count("booking.reservation where tenant <> ''") + 2 // the tour's pool and stock
	for n := 1; n > 0; deleted += n {
		n = read(s.DeleteTenant(f.ctx, f.db, 3))(f, func() {})
		f.LessOrEqual(n, 3)
	}
	f.Equal(want, deleted)
	f.Len(f.drain(f.db, 1000), live)
	f.Zero(f.rowsOf(tourTenant))
	f.Equal(others, f.rowsOf(""))

	f.invalid("tenant", failure(f.s.DeleteTenant(f.ctx, f.db, 1)))
	f.invalid("tenant", failure(f.s.For("").DeleteTenant(f.ctx, f.db, 1)))
	f.invalid("limit", failure(s.DeleteTenant(f.ctx, f.db, 0)))
}

func TestDeleteTenantSaysZeroOnlyWhenNothingIsLeft(t *testing.T) {
	f := setup(t)
	f.s = f.s.For("t")
	f.book("A", 1, 2)
	f.book("A", 2, 3)
	var n int
	deleting := func(tx booking.Querier) (_ booking.Reservation, err error) {
		n, err = f.s.DeleteTenant(f.ctx, tx, 1)
		return booking.Reservation{}, err
	}
	rival := f.begin()
	f.must(deleting(rival))
	result := f.waiting(rival, deleting)
	f.NoError(rival.Commit(f.ctx))
	f.must(result())
	f.Equal(1, n)
	f.Zero(f.rowsOf("t"))
}

func TestAPoolIsReadBackAndRemoved(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U2", "U1")
	r := f.must(f.picking(poolP, 10, 11)(f.db))
	f.Equal(rooms("U2", "U1"), read(f.s.GetPool(f.ctx, f.db, "P"))(f, func() {}))
	f.ErrorIs(f.s.For("other").DeletePool(f.ctx, f.db, "P"), booking.ErrUnknownPool)
	f.NoError(f.s.DeletePool(f.ctx, f.db, "P"))
	f.ErrorIs(failure(f.s.GetPool(f.ctx, f.db, "P")), booking.ErrUnknownPool)
	f.Equal(r, f.get(r.ID))
}

func TestAStockIsReadBackAndRemovedOnceNothingUsesIt(t *testing.T) {
	f := setup(t)
	f.freeze()
	f.defineStock(9)
	r := f.buy(2, 10, 11)
	f.defineStock(3)
	buyer := f.begin()
	f.must(f.buying(1, 1, 2)(buyer))
	f.invalid("stock", f.s.DeleteStock(f.ctx, f.db, "S")) // without waiting for the buyer
	f.NoError(buyer.Rollback(f.ctx))
	f.Equal(3, read(f.s.GetStock(f.ctx, f.db, "S"))(f, func() {}))
	f.must(f.s.Cancel(f.ctx, f.db, r.ID, 1))
	f.NoError(f.s.DeleteStock(f.ctx, f.db, "S"))
	f.ErrorIs(f.s.DeleteStock(f.ctx, f.db, "S"), booking.ErrUnknownStock)
	f.ErrorIs(failure(f.s.GetStock(f.ctx, f.db, "S")), booking.ErrUnknownStock)
	f.Zero(f.count("booking.reservation_stock"))
	f.defineStock(1)
	f.soldOut(2, 10, 11)
}

func TestNoBookingOutlivesItsStock(t *testing.T) {
	f := setup(t)
	f.defineStock(5)
	removing := func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, f.s.DeleteStock(f.ctx, tx, "S")
	}
	stale, buyer := f.beginAt(pgx.RepeatableRead), f.begin()
	r := f.must(f.buying(1, 10, 11)(buyer))
	result := f.waiting(buyer, removing)
	f.NoError(buyer.Commit(f.ctx))
	f.invalid("stock", failure(result()))
	f.Error(failure(removing(stale)), "its snapshot does not show the booking")
	f.NoError(stale.Rollback(f.ctx))
	f.must(f.s.Cancel(f.ctx, f.db, r.ID, 1))

	stale, remover := f.beginAt(pgx.RepeatableRead), f.begin()
	f.must(removing(remover))
	result = f.waiting(remover, f.buying(1, 10, 11))
	f.NoError(remover.Commit(f.ctx))
	f.ErrorIs(failure(result()), booking.ErrUnknownStock)
	f.ErrorIs(failure(f.buying(1, 10, 11)(stale)), booking.ErrSerialization)
}

func TestDeleteTenantWaitsForAStockBeforeItTouchesItsRectangles(t *testing.T) {
	f := setup(t)
	f.s = f.s.For("t")
	f.defineStock(2)
	r := f.buy(1, 10, 11)
	definer := f.begin()
	f.NoError(f.s.DefineStock(f.ctx, definer, "S", 3))
	result := f.waiting(definer, func(tx booking.Querier) (booking.Reservation, error) {
		return r, failure(f.s.DeleteTenant(f.ctx, tx, 10))
	})
	f.must(f.s.Cancel(f.ctx, definer, r.ID, 1))
	f.NoError(definer.Commit(f.ctx))
	f.must(result())
	f.Zero(f.rowsOf("t"))
}
