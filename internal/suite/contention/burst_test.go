package contention

import (
	"testing"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestBurstsHaveOneWinnerAndNoDeadlock(t *testing.T) {
	for name, wants := range map[string][][]string{"one slot": {{"A"}}, "A+B against B+C": {{"A", "B"}, {"C", "B"}}} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			rounds := testdb.Sized(20, 100)
			for round := range rounds {
				hour := float64(round)
				f.Len(f.Race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
					return f.Linking(hour, hour+1, wants[i%len(wants)]...)(tx)
				}, booking.ErrAlreadyBooked), 1)
			}
			f.Equal(rounds, f.Count("booking.reservation"))
			f.Zero(f.Deadlocks())
		})
	}
}

func TestStaggeredBurstHasOneWinner(t *testing.T) {
	f := Setup(t)
	winners := f.Race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return f.Booking("A", 10+float64(i)/60, 11+float64(i)/60)(tx)
	}, booking.ErrAlreadyBooked)
	f.Len(winners, 1)
	f.Equal(IDs(winners), Scalar[[]booking.ID](f, f.DB, "select array_agg(id) from booking.reservation"))
}

func TestMovesIntoEachOthersTimeAreBothRefused(t *testing.T) {
	f := Setup(t)
	pair := []booking.Reservation{f.Book("A", 10, 11), f.Book("A", 11, 12)}
	for range 50 {
		f.Empty(f.Race(2, func(i int, tx booking.Querier) (booking.Reservation, error) {
			return f.Moving(pair[i], booking.Change{During: pair[1-i].During})(tx)
		}, booking.ErrAlreadyBooked))
	}
	f.Zero(f.Deadlocks())
}

func TestRepeatedCancelsMakeOneChange(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)
	changes := 0
	for _, r := range f.Race(10, func(_ int, tx booking.Querier) (booking.Reservation, error) {
		return f.S.Cancel(f.Ctx, tx, x.ID, booking.AnyVersion)
	}) {
		f.Equal(booking.Version(2), r.Version)
		if !r.Replayed {
			changes++
		}
	}
	f.Equal(1, changes)

	y := f.Book("A", 10, 11)
	again := f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, booking.AnyVersion))
	x.Version, x.Status, x.Replayed, x.ChangedAt = 2, booking.Cancelled, true, f.ChangedAt(x.ID)
	f.Equal(x, again)
	f.BlockedBy(y.ID, "A", 10, 11)
}
