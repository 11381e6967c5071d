package contention

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestDisjointRequestsDoNotWait(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 1, 2), f.Book("A", 3, 4)
	tx, _ := f.Open("A", 10, 11)
	f.Must(f.Moving(x, booking.Change{During: Hours(2, 3)})(tx))

	f.Must(f.WithoutWaiting(f.Booking("B", 10, 11)))
	f.Must(f.WithoutWaiting(f.Booking("A", 11, 12)))
	f.Must(f.WithoutWaiting(f.Linking(9, 10, "A", "B")))
	f.Must(f.WithoutWaiting(f.Moving(y, booking.Change{During: Hours(3, 5)})))
	f.Must(f.WithoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
		return f.S.For("other").Book(f.Ctx, tx, "A", Hours(10, 11), None)
	}))
}

func TestAnOverlappingRequestWaitsAndIsRefusedOnCommit(t *testing.T) {
	f := Setup(t)
	rival, x := f.Open("A", 10, 11)
	result := f.Waiting(rival, f.Booking("A", 10.5, 11.5))
	f.NoError(rival.Commit(f.Ctx))
	f.Equal(x.ID, f.Conflict(Failure(result())).With)
	f.Equal(1, f.Count("booking.reservation"))
}

func TestAnOverlappingRequestWaitsAndIsBookedOnRollback(t *testing.T) {
	f := Setup(t)
	rival, _ := f.Open("A", 10, 11)
	result := f.Waiting(rival, f.Booking("A", 10.5, 11.5))
	f.NoError(rival.Rollback(f.Ctx))
	f.BlockedBy(f.Must(result()).ID, "A", 11, 12)
}

func TestARefusalWakesThoseWhoWaitedForItsRooms(t *testing.T) {
	f := Setup(t)
	rival, _ := f.Open("B", 10, 11)
	linker := f.Begin()
	linked := f.WaitingIn(linker, rival, f.Linking(10, 11, "A", "B"))
	single := f.Waiting(linker, f.Booking("A", 10, 11))

	f.NoError(rival.Commit(f.Ctx))
	f.Equal("B", f.Conflict(Failure(linked())).Room)
	f.Must(single()) // while the linker's transaction is still open
	f.LeftNothing(linker)
}

func TestRoomsAreTakenInOrder(t *testing.T) {
	f := Setup(t)
	x := f.Book("Z", 1, 2)
	rival, _ := f.Open("A", 10, 11)
	result := f.Waiting(rival, f.Moving(x, booking.Change{Rooms: Rooms("B", "A"), During: Hours(10, 11)}))

	// The mover waits for A without having B, so the rival can go on to B.
	f.Must(f.Booking("B", 10, 11)(rival))
	f.NoError(rival.Rollback(f.Ctx))
	f.Must(result())
}

func TestAWaitingMoveKeepsItsOldTime(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)
	rival, _ := f.Open("A", 12, 13)
	mover := f.Begin()
	result := f.WaitingIn(mover, rival, f.Moving(x, booking.Change{During: Hours(12, 13)}))

	f.Equal(x.ID, f.Conflict(Failure(f.WithoutWaiting(f.Booking("A", 10, 11)))).With)
	f.NoError(rival.Commit(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrAlreadyBooked)
	f.LeftNothing(mover)
	f.NoError(mover.Commit(f.Ctx))
	f.Equal(x, f.Get(x.ID))
}

func TestAChangeWaitsForAnotherAndSeesItsVersion(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)
	rival, tx := f.Begin(), f.Begin()
	f.Must(f.Moving(x, booking.Change{Rooms: Rooms("B")})(rival))
	stale := f.WaitingIn(tx, rival, f.Moving(x, booking.Change{During: Hours(12, 13)}))
	f.NoError(rival.Commit(f.Ctx))
	f.ErrorIs(Failure(stale()), booking.ErrStaleVersion)
	f.LeftNothing(tx)

	x.Version = booking.AnyVersion
	rival = f.Begin()
	f.Must(f.Moving(x, booking.Change{Rooms: Rooms("C")})(rival))
	result := f.Waiting(rival, f.Moving(x, booking.Change{During: Hours(12, 13)}))
	f.NoError(rival.Commit(f.Ctx))
	f.Equal(Rooms("C"), f.Must(result()).Rooms)
}

func TestMaxWaitGivesErrBusy(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 1, 2), f.Book("A", 2, 3)
	rival, _ := f.Open("B", 10, 11)
	f.Must(f.S.Cancel(f.Ctx, rival, y.ID, y.Version))
	f.S.MaxWait = 120 * time.Millisecond

	tx := f.Begin()
	for _, call := range []Op{
		f.Linking(10, 11, "A", "B"),
		f.Moving(x, booking.Change{Rooms: Rooms("B"), During: Hours(10, 11)}),
		f.Moving(y, booking.Change{During: Hours(5, 6)}),
	} {
		start := time.Now()
		f.ErrorIs(Failure(call(tx)), booking.ErrBusy)
		f.GreaterOrEqual(time.Since(start), f.S.MaxWait)
	}
	f.NoError(rival.Rollback(f.Ctx))
	f.LeftNothing(tx)

	f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '7s'")))
	f.Must(f.Booking("B", 10, 11)(tx))
	f.Must(f.Moving(x, booking.Change{During: Hours(5, 6)})(tx))
	f.Equal("7s", Scalar[string](f, tx, "show lock_timeout"))
	f.Equal("on", Scalar[string](f, tx, "show enable_seqscan"))
}

// Each rival alone is shorter than MaxWait, and all of them roll back.
func TestMaxWaitCountsAllWaitsTogether(t *testing.T) {
	for name, roomOf := range map[string][]string{"one room": {"A", "A", "A", "A"}, "several rooms": {"A", "B", "C", "D"}} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			var rivals []pgx.Tx
			for i, room := range roomOf {
				rival, _ := f.Open(room, float64(i), float64(i+1))
				rivals = append(rivals, rival)
			}
			f.S.MaxWait = 800 * time.Millisecond
			result := f.Waiting(rivals[0], f.Linking(0, 4, "A", "B", "C", "D"))
			for _, rival := range rivals {
				time.Sleep(f.S.MaxWait / 2)
				f.NoError(rival.Rollback(f.Ctx))
			}
			f.ErrorIs(Failure(result()), booking.ErrBusy)
		})
	}
}

func TestTheCallersOwnTimeoutsApply(t *testing.T) {
	f := Setup(t)
	f.Open("A", 10, 11)

	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '20ms'")))
	f.ErrorIs(Failure(f.Booking("A", 10, 11)(tx)), booking.ErrBusy)

	f.S.MaxWait = Patience
	f.NoError(Failure(tx.Exec(f.Ctx, "set local statement_timeout = '200ms'")))
	var pgErr *pgconn.PgError
	f.ErrorAs(Failure(f.Booking("A", 10, 11)(tx)), &pgErr)
	f.Equal(pgerrcode.QueryCanceled, pgErr.Code)

	ctx, cancel := context.WithTimeout(f.Ctx, 50*time.Millisecond)
	defer cancel()
	f.ErrorIs(Failure(f.S.Book(ctx, f.DB, "A", Hours(10, 11), None)), context.DeadlineExceeded)
}

func TestAStaleSnapshotGivesErrSerializationNotAWrongAnswer(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			f := Setup(t)
			tx := f.BeginAt(level)
			x := f.Book("A", 10, 11)
			f.ErrorIs(Failure(f.Booking("A", 10, 11)(tx)), booking.ErrSerialization, "taken since the snapshot")

			tx = f.BeginAt(level)
			f.Equal(x.ID, f.Conflict(Failure(f.Booking("A", 10, 11)(tx))).With)
			f.LeftNothing(tx)
			f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, x.Version))
			f.ErrorIs(Failure(f.Booking("A", 10, 11)(tx)), booking.ErrSerialization, "freed since the snapshot")
		})
	}
}

func TestWorkWithoutARivalIsNeverBusy(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = 100 * time.Millisecond
	f.Len(f.Race(6, func(i int, tx booking.Querier) (booking.Reservation, error) {
		series, err := f.S.BookSeries(f.Ctx, tx, Rooms(fmt.Sprint("R", i)), Daily(1000, 10, 11), booking.AllOrNothing, None)
		if err != nil {
			return booking.Reservation{}, err
		}
		return booking.Reservation{}, Failure(f.S.MoveSeries(f.Ctx, tx, series.Dates[0].ID, 1, booking.SeriesChange{Shift: time.Hour}))
	}), 6)
}

func TestABriefLockThatIsNoRivalsDoesNotMakeACallBusy(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = time.Millisecond
	x, maintenance := f.Book("A", 10, 11), f.Begin()
	f.NoError(Failure(maintenance.Exec(f.Ctx, "lock table booking.past_version")))
	result := f.Waiting(maintenance, f.Moving(x, booking.Change{During: Hours(12, 13)}))
	time.Sleep(20 * f.S.MaxWait)
	f.NoError(maintenance.Commit(f.Ctx))
	f.Must(result())
}

func TestALockOnAWholeTableIsBusyAndLeavesTheTransactionUsable(t *testing.T) {
	f := Setup(t)
	f.NoError(Failure(f.Begin().Exec(f.Ctx, "lock table booking.reservation_room")))
	f.Torn = true // Verify would wait for the lock
	tx := f.Begin()
	f.ErrorIs(Failure(booking.Store{MaxWait: 10 * time.Millisecond}.Book(f.Ctx, tx, "A", Hours(10, 11), None)), booking.ErrBusy)
	f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '10ms'")))
	f.ErrorIs(Failure(f.S.Book(f.Ctx, tx, "A", Hours(10, 11), TenMinutes)), booking.ErrBusy)
	f.NoError(tx.Commit(f.Ctx))
}

func TestLookingUpAKeyDoesNotWaitForALockedTable(t *testing.T) {
	f := Setup(t)
	maintenance, tx := f.Begin(), f.Begin()
	// The server opens the table to compile the functions, so the connection has made each call before.
	first, err := tx.Begin(f.Ctx)
	f.NoError(err)
	f.Must(f.S.BookAny(f.Ctx, first, booking.Choice{Among: Rooms("A")}, Hours(12, 13), None))
	f.Must(f.KeyedBooking(first))
	f.NoError(first.Rollback(f.Ctx))

	f.NoError(Failure(maintenance.Exec(f.Ctx, "lock table booking.reservation")))
	f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '10ms'")))
	f.ErrorIs(Failure(f.S.BookAny(f.Ctx, tx, booking.Choice{Among: Rooms("A")}, Hours(10, 11), Keyed)), booking.ErrBusy)
	f.S.MaxWait = 10 * time.Millisecond
	f.ErrorIs(Failure(f.KeyedBooking(tx)), booking.ErrBusy)

	f.S.MaxWait = time.Minute
	result := f.WaitingIn(tx, maintenance, f.KeyedBooking)
	time.Sleep(400 * time.Millisecond) // several slices
	f.NoError(maintenance.Commit(f.Ctx))
	f.Must(result())
	f.NoError(tx.Commit(f.Ctx))
}
