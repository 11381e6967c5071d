package sets

import (
	"slices"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestALockedListShowsAMoveThatCameFirstAndStopsOneThatComesLater(t *testing.T) {
	f := Setup(t)
	early, late := f.Book("doctor", 9, 10), f.Book("doctor", 10, 11)
	listed, toFriday := []booking.ID{late.ID, early.ID}, booking.Change{During: Hours(105, 106)}
	mover, desk := f.Begin(), f.Begin()
	friday := f.Must(f.Moving(early, toFriday)(mover))
	var locked []booking.Reservation
	locking := f.WaitingIn(desk, mover, func(tx booking.Querier) (_ booking.Reservation, err error) {
		locked, err = f.S.Lock(f.Ctx, tx, listed)
		return booking.Reservation{}, err
	})
	f.NoError(mover.Commit(f.Ctx))
	f.Must(locking())
	f.Equal([]booking.Reservation{late, friday}, locked)

	tooLate := f.Waiting(desk, f.Moving(late, booking.Change{During: Hours(106, 107)}))
	f.All(f.S.CancelAll(f.Ctx, desk, listed[:1]))
	f.NoError(desk.Commit(f.Ctx))
	f.ErrorIs(Failure(tooLate()), booking.ErrStaleVersion)
	f.Equal(friday, f.Get(early.ID))
}

func TestALockThatIsRefusedKeepsNone(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 9, 10).ID, f.Book("B", 9, 10).ID
	f.Invalid("tx", Failure(f.S.Lock(f.Ctx, f.DB, []booking.ID{x})))
	tx, rival := f.Begin(), f.Begin()
	f.Empty(f.All(f.S.Lock(f.Ctx, tx, nil)))
	f.Invalid("ids", Failure(f.S.Lock(f.Ctx, tx, make([]booking.ID, 1001))))
	f.Invalid("ids", f.RefusedAt(1, booking.ErrInvalid, Failure(f.S.Lock(f.Ctx, tx, []booking.ID{x, x}))))
	f.Error(f.RefusedAt(1, booking.ErrNotFound, Failure(f.S.Lock(f.Ctx, tx, []booking.ID{y, -1, x, -2}))))

	f.All(f.S.Lock(f.Ctx, rival, []booking.ID{y}))
	f.S.MaxWait = 20 * time.Millisecond
	f.Error(f.RefusedAt(1, booking.ErrBusy, Failure(f.S.Lock(f.Ctx, tx, []booking.ID{x, y}))))
	f.NoError(rival.Rollback(f.Ctx))
	f.LeftNothing(tx)
}

func TestListsThatAreLockedInOppositeOrdersDoNotDeadlock(t *testing.T) {
	f := Setup(t)
	forwards := IDs(f.Series(Daily(50, 9, 10), "A"))
	backwards := slices.Clone(forwards)
	slices.Reverse(backwards)
	f.Len(f.Race(12, func(i int, tx booking.Querier) (booking.Reservation, error) {
		ids := [][]booking.ID{forwards, backwards}[i%2]
		if _, err := f.S.Lock(f.Ctx, tx, ids); err != nil {
			return booking.Reservation{}, err
		}
		return booking.Reservation{}, Failure(f.S.CancelAll(f.Ctx, tx, ids[i:i+3]))
	}), 12)
	f.Zero(f.Deadlocks())
}
