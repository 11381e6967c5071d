package booking_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
)

func (f *fixture) moving(r booking.Reservation, to booking.Change) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.Move(f.ctx, tx, r.ID, r.Version, to)
	}
}

func (f *fixture) linking(from, to float64, names ...string) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.BookLinked(f.ctx, tx, names, hours(from, to), none)
	}
}

// leftNothing requires that tx is usable, holds nothing that a rival could wait
// for, and has its lock_timeout unchanged.
func (f *fixture) leftNothing(tx pgx.Tx) {
	f.t.Helper()
	f.Equal("0", scalar[string](f, tx, "show lock_timeout"))
	if f.citus {
		f.leftNothingOnCitus(tx)
		return
	}
	f.Zero(scalar[int](f, tx, `select count(*) from pg_locks where pid = pg_backend_pid() and locktype in ('advisory', 'tuple') and mode <> 'SIReadLock'`))
	f.LessOrEqual(scalar[int](f, tx, `select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'transactionid'`), 1)
	f.exec("select from booking.reservation for update nowait")
	f.exec("select from booking.reservation_room for update nowait")
}

func TestDisjointRequestsDoNotWait(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 1, 2), f.book("A", 3, 4)
	tx, _ := f.open("A", 10, 11)
	f.must(f.moving(x, booking.Change{During: hours(2, 3)})(tx))

	f.must(f.withoutWaiting(f.booking("B", 10, 11)))
	f.must(f.withoutWaiting(f.booking("A", 11, 12)))
	f.must(f.withoutWaiting(f.linking(9, 10, "A", "B")))
	f.must(f.withoutWaiting(f.moving(y, booking.Change{During: hours(3, 5)})))
	f.must(f.withoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.For("other").Book(f.ctx, tx, "A", hours(10, 11), none)
	}))
}

func TestAnOverlappingRequestWaitsAndIsRefusedOnCommit(t *testing.T) {
	f := setup(t)
	rival, x := f.open("A", 10, 11)
	result := f.waiting(rival, f.booking("A", 10.5, 11.5))
	f.NoError(rival.Commit(f.ctx))
	f.Equal(x.ID, f.conflict(failure(result())).With)
	f.Equal(1, f.count("booking.reservation"))
}

func TestAnOverlappingRequestWaitsAndIsBookedOnRollback(t *testing.T) {
	f := setup(t)
	rival, _ := f.open("A", 10, 11)
	result := f.waiting(rival, f.booking("A", 10.5, 11.5))
	f.NoError(rival.Rollback(f.ctx))
	f.blockedBy(f.must(result()).ID, "A", 11, 12)
}

func TestARefusalWakesThoseWhoWaitedForItsRooms(t *testing.T) {
	f := setup(t)
	rival, _ := f.open("B", 10, 11)
	linker := f.begin()
	linked := f.waitingIn(linker, rival, f.linking(10, 11, "A", "B"))
	single := f.waiting(linker, f.booking("A", 10, 11))

	f.NoError(rival.Commit(f.ctx))
	f.Equal("B", f.conflict(failure(linked())).Room)
	f.must(single()) // while the linker's transaction is still open
	f.leftNothing(linker)
}

func TestRoomsAreTakenInOrder(t *testing.T) {
	f := setup(t)
	x := f.book("Z", 1, 2)
	rival, _ := f.open("A", 10, 11)
	result := f.waiting(rival, f.moving(x, booking.Change{Rooms: rooms("B", "A"), During: hours(10, 11)}))

	// The mover waits for A without having B, so the rival can go on to B.
	f.must(f.booking("B", 10, 11)(rival))
	f.NoError(rival.Rollback(f.ctx))
	f.must(result())
}

func TestAWaitingMoveKeepsItsOldTime(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)
	rival, _ := f.open("A", 12, 13)
	mover := f.begin()
	result := f.waitingIn(mover, rival, f.moving(x, booking.Change{During: hours(12, 13)}))

	f.Equal(x.ID, f.conflict(failure(f.withoutWaiting(f.booking("A", 10, 11)))).With)
	f.NoError(rival.Commit(f.ctx))
	f.ErrorIs(failure(result()), booking.ErrAlreadyBooked)
	f.leftNothing(mover)
	f.NoError(mover.Commit(f.ctx))
	f.Equal(x, f.get(x.ID))
}

func TestAChangeWaitsForAnotherAndSeesItsVersion(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)
	rival, tx := f.begin(), f.begin()
	f.must(f.moving(x, booking.Change{Rooms: rooms("B")})(rival))
	stale := f.waitingIn(tx, rival, f.moving(x, booking.Change{During: hours(12, 13)}))
	f.NoError(rival.Commit(f.ctx))
	f.ErrorIs(failure(stale()), booking.ErrStaleVersion)
	f.leftNothing(tx)

	x.Version = booking.AnyVersion
	rival = f.begin()
	f.must(f.moving(x, booking.Change{Rooms: rooms("C")})(rival))
	result := f.waiting(rival, f.moving(x, booking.Change{During: hours(12, 13)}))
	f.NoError(rival.Commit(f.ctx))
	f.Equal(rooms("C"), f.must(result()).Rooms)
}

func TestMaxWaitGivesErrBusy(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 1, 2), f.book("A", 2, 3)
	rival, _ := f.open("B", 10, 11)
	f.must(f.s.Cancel(f.ctx, rival, y.ID, y.Version))
	f.s.MaxWait = 120 * time.Millisecond

	tx := f.begin()
	for _, call := range []op{
		f.linking(10, 11, "A", "B"),
		f.moving(x, booking.Change{Rooms: rooms("B"), During: hours(10, 11)}),
		f.moving(y, booking.Change{During: hours(5, 6)}),
	} {
		start := time.Now()
		f.ErrorIs(failure(call(tx)), booking.ErrBusy)
		f.GreaterOrEqual(time.Since(start), f.s.MaxWait)
	}
	f.NoError(rival.Rollback(f.ctx))
	f.leftNothing(tx)

	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '7s'")))
	f.must(f.booking("B", 10, 11)(tx))
	f.must(f.moving(x, booking.Change{During: hours(5, 6)})(tx))
	f.Equal("7s", scalar[string](f, tx, "show lock_timeout"))
	f.Equal("on", scalar[string](f, tx, "show enable_seqscan"))
}

// Each rival alone is shorter than MaxWait, and all of them roll back.
func TestMaxWaitCountsAllWaitsTogether(t *testing.T) {
	for name, roomOf := range map[string][]string{"one room": {"A", "A", "A", "A"}, "several rooms": {"A", "B", "C", "D"}} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			var rivals []pgx.Tx
			for i, room := range roomOf {
				rival, _ := f.open(room, float64(i), float64(i+1))
				rivals = append(rivals, rival)
			}
			f.s.MaxWait = 800 * time.Millisecond
			result := f.waiting(rivals[0], f.linking(0, 4, "A", "B", "C", "D"))
			for _, rival := range rivals {
				time.Sleep(f.s.MaxWait / 2)
				f.NoError(rival.Rollback(f.ctx))
			}
			f.ErrorIs(failure(result()), booking.ErrBusy)
		})
	}
}

func TestTheCallersOwnTimeoutsApply(t *testing.T) {
	f := setup(t)
	f.open("A", 10, 11)

	tx := f.begin()
	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '20ms'")))
	f.ErrorIs(failure(f.booking("A", 10, 11)(tx)), booking.ErrBusy)

	f.s.MaxWait = patience
	f.NoError(failure(tx.Exec(f.ctx, "set local statement_timeout = '200ms'")))
	var pgErr *pgconn.PgError
	f.ErrorAs(failure(f.booking("A", 10, 11)(tx)), &pgErr)
	f.Equal(pgerrcode.QueryCanceled, pgErr.Code)

	ctx, cancel := context.WithTimeout(f.ctx, 50*time.Millisecond)
	defer cancel()
	f.ErrorIs(failure(f.s.Book(ctx, f.db, "A", hours(10, 11), none)), context.DeadlineExceeded)
}

func TestAStaleSnapshotGivesErrSerializationNotAWrongAnswer(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			f := setup(t)
			tx := f.beginAt(level)
			x := f.book("A", 10, 11)
			f.ErrorIs(failure(f.booking("A", 10, 11)(tx)), booking.ErrSerialization, "taken since the snapshot")

			tx = f.beginAt(level)
			f.Equal(x.ID, f.conflict(failure(f.booking("A", 10, 11)(tx))).With)
			f.leftNothing(tx)
			f.must(f.s.Cancel(f.ctx, f.db, x.ID, x.Version))
			f.ErrorIs(failure(f.booking("A", 10, 11)(tx)), booking.ErrSerialization, "freed since the snapshot")
		})
	}
}

func TestWorkWithoutARivalIsNeverBusy(t *testing.T) {
	f := setup(t)
	f.s.MaxWait = 100 * time.Millisecond
	f.Len(f.race(6, func(i int, tx booking.Querier) (booking.Reservation, error) {
		series, err := f.s.BookSeries(f.ctx, tx, rooms(fmt.Sprint("R", i)), daily(1000, 10, 11), booking.AllOrNothing, none)
		if err != nil {
			return booking.Reservation{}, err
		}
		return booking.Reservation{}, failure(f.s.MoveSeries(f.ctx, tx, series.Dates[0].ID, 1, booking.SeriesChange{Shift: time.Hour}))
	}), 6)
}

func TestABriefLockThatIsNoRivalsDoesNotMakeACallBusy(t *testing.T) {
	f := setup(t)
	f.s.MaxWait = time.Millisecond
	x, maintenance := f.book("A", 10, 11), f.begin()
	f.NoError(failure(maintenance.Exec(f.ctx, "lock table booking.past_version")))
	result := f.waiting(maintenance, f.moving(x, booking.Change{During: hours(12, 13)}))
	time.Sleep(20 * f.s.MaxWait)
	f.NoError(maintenance.Commit(f.ctx))
	f.must(result())
}

func TestALockOnAWholeTableIsBusyAndLeavesTheTransactionUsable(t *testing.T) {
	f := setup(t)
	f.NoError(failure(f.begin().Exec(f.ctx, "lock table booking.reservation_room")))
	f.torn = true // Verify would wait for the lock
	tx := f.begin()
	f.ErrorIs(failure(booking.Store{MaxWait: 10 * time.Millisecond}.Book(f.ctx, tx, "A", hours(10, 11), none)), booking.ErrBusy)
	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '10ms'")))
	f.ErrorIs(failure(f.s.Book(f.ctx, tx, "A", hours(10, 11), tenMinutes)), booking.ErrBusy)
	f.NoError(tx.Commit(f.ctx))
}

func TestLookingUpAKeyDoesNotWaitForALockedTable(t *testing.T) {
	f := setup(t)
	maintenance, tx := f.begin(), f.begin()
	// The server opens the table to compile the functions, so the connection has made each call before.
	first, err := tx.Begin(f.ctx)
	f.NoError(err)
	f.must(f.s.BookAny(f.ctx, first, booking.Choice{Among: rooms("A")}, hours(12, 13), none))
	f.must(f.keyedBooking(first))
	f.NoError(first.Rollback(f.ctx))

	f.NoError(failure(maintenance.Exec(f.ctx, "lock table booking.reservation")))
	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '10ms'")))
	f.ErrorIs(failure(f.s.BookAny(f.ctx, tx, booking.Choice{Among: rooms("A")}, hours(10, 11), keyed)), booking.ErrBusy)
	f.s.MaxWait = 10 * time.Millisecond
	f.ErrorIs(failure(f.keyedBooking(tx)), booking.ErrBusy)

	f.s.MaxWait = time.Minute
	result := f.waitingIn(tx, maintenance, f.keyedBooking)
	time.Sleep(400 * time.Millisecond) // several slices
	f.NoError(maintenance.Commit(f.ctx))
	f.must(result())
	f.NoError(tx.Commit(f.ctx))
}
