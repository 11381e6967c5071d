package booking_test

import (
	"testing"
	"time"

	"github.com/booking/booking"
)

// swapping gives x as it is after the swap.
func (f *fixture) swapping(what booking.Trade, x, y booking.Reservation) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		x, _, err := f.s.Swap(f.ctx, tx, what, x.ID, x.Version, y.ID, y.Version)
		return x, err
	}
}

func TestSwapTradesRoomsTimesOrBoth(t *testing.T) {
	f := setup(t)
	y, x := f.book("C", 10.5, 12), f.hold(10, 11, "A", "B")
	for _, what := range []booking.Trade{booking.TradeRooms, booking.TradeTimes, booking.TradeRooms | booking.TradeTimes} {
		gotX, gotY, err := f.s.Swap(f.ctx, f.db, what, x.ID, x.Version, y.ID, y.Version)
		f.NoError(err)
		if what&booking.TradeRooms != 0 {
			x.Rooms, y.Rooms = y.Rooms, x.Rooms
		}
		if what&booking.TradeTimes != 0 {
			x.During, y.During = y.During, x.During
		}
		x.Version++
		y.Version++
		f.Equal([]booking.Reservation{x, y, x, y}, []booking.Reservation{gotX, gotY, f.get(x.ID), f.get(y.ID)})
	}
	f.Equal(booking.EventSwapped, f.events(y.ID)[3])
}

func TestIfOneLegOfASwapIsRefusedNeitherMoves(t *testing.T) {
	f := setup(t)
	x := f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Buffer: booking.Buffer{Before: time.Minute}}))
	y, blocker, next := f.book("B", 12, 13), f.book("A", 12, 13), f.book("A", 11, 12)
	stale := y
	stale.Version = 2
	cancelled := f.must(f.s.Cancel(f.ctx, f.db, f.book("C", 1, 2).ID, 1))

	tx := f.begin()
	f.Equal(blocker.ID, f.conflict(failure(f.swapping(booking.TradeRooms, x, y)(tx))).With)
	f.Equal(next.ID, f.conflict(failure(f.swapping(booking.TradeTimes, x, next)(tx))).With, "x's buffer would reach into the other")
	f.ErrorIs(failure(f.swapping(booking.TradeRooms, x, stale)(tx)), booking.ErrStaleVersion)
	f.ErrorIs(failure(f.swapping(booking.TradeRooms, x, cancelled)(tx)), booking.ErrCancelled)
	f.leftNothing(tx)
	f.NoError(tx.Commit(f.ctx))
	f.Equal([]booking.Reservation{x, y}, []booking.Reservation{f.get(x.ID), f.get(y.ID)})
}

func TestASwapThatLosesARoomWhileWaitingChangesNothing(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 10, 12), f.book("B", 10, 11)
	rival, z := f.open("B", 11, 12)
	swapper := f.begin()
	result := f.waitingIn(swapper, rival, f.swapping(booking.TradeRooms, x, y))
	f.Equal(x.ID, f.conflict(failure(f.withoutWaiting(f.booking("A", 11, 12)))).With, "given up, but not for others")
	f.NoError(rival.Commit(f.ctx))
	f.Equal(z.ID, f.conflict(failure(result())).With)
	f.leftNothing(swapper)
	f.Equal(x, f.must(f.s.Get(f.ctx, swapper, x.ID)))
}

func TestNoThirdCallerGetsIntoASwap(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 10, 11), f.book("B", 10, 11)
	x.Version, y.Version = booking.AnyVersion, booking.AnyVersion
	const rounds = 50
	for range rounds {
		f.Len(f.race(8, func(i int, tx booking.Querier) (booking.Reservation, error) {
			switch i {
			case 3:
				return f.swapping(booking.TradeRooms, x, y)(tx)
			case 4:
				return f.swapping(booking.TradeRooms, y, x)(tx)
			}
			return f.booking(rooms("A", "B")[i%2], 10, 11)(tx)
		}, booking.ErrAlreadyBooked), 2)
	}
	f.Equal(2, f.count("booking.reservation"))
	f.Equal(booking.Version(1+2*rounds), f.get(x.ID).Version)
	f.Zero(f.deadlocks())
}
