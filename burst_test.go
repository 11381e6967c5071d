package booking_test

import (
	"testing"

	"github.com/booking/booking"
)

func TestBurstsHaveOneWinnerAndNoDeadlock(t *testing.T) {
	for name, wants := range map[string][][]string{"one slot": {{"A"}}, "A+B against B+C": {{"A", "B"}, {"C", "B"}}} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			const rounds = 100
			for round := range rounds {
				hour := float64(round)
				f.Len(f.race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
					return f.linking(hour, hour+1, wants[i%len(wants)]...)(tx)
				}, booking.ErrAlreadyBooked), 1)
			}
			f.Equal(rounds, f.count("booking.reservation"))
			f.Zero(f.deadlocks())
		})
	}
}

func TestStaggeredBurstHasOneWinner(t *testing.T) {
	f := setup(t)
	winners := f.race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return f.booking("A", 10+float64(i)/60, 11+float64(i)/60)(tx)
	}, booking.ErrAlreadyBooked)
	f.Len(winners, 1)
	f.Equal(ids(winners), scalar[[]booking.ID](f, f.db, "select array_agg(id) from booking.reservation"))
}

func TestMovesIntoEachOthersTimeAreBothRefused(t *testing.T) {
	f := setup(t)
	pair := []booking.Reservation{f.book("A", 10, 11), f.book("A", 11, 12)}
	for range 50 {
		f.Empty(f.race(2, func(i int, tx booking.Querier) (booking.Reservation, error) {
			return f.moving(pair[i], booking.Change{During: pair[1-i].During})(tx)
		}, booking.ErrAlreadyBooked))
	}
	f.Zero(f.deadlocks())
}

func TestRepeatedCancelsMakeOneChange(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)
	changes := 0
	for _, r := range f.race(10, func(_ int, tx booking.Querier) (booking.Reservation, error) {
		return f.s.Cancel(f.ctx, tx, x.ID, booking.AnyVersion)
	}) {
		f.Equal(booking.Version(2), r.Version)
		if !r.Replayed {
			changes++
		}
	}
	f.Equal(1, changes)

	y := f.book("A", 10, 11)
	again := f.must(f.s.Cancel(f.ctx, f.db, x.ID, booking.AnyVersion))
	x.Version, x.Status, x.Replayed = 2, booking.Cancelled, true
	f.Equal(x, again)
	f.blockedBy(y.ID, "A", 10, 11)
}
