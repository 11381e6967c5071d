package sets

import (
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestSwapTradesRoomsTimesOrBoth(t *testing.T) {
	f := Setup(t)
	y, x := f.Book("C", 10.5, 12), f.Hold(10, 11, "A", "B")
	for _, what := range []booking.Trade{booking.TradeRooms, booking.TradeTimes, booking.TradeRooms | booking.TradeTimes} {
		gotX, gotY, err := f.S.Swap(f.Ctx, f.DB, what, x.ID, x.Version, y.ID, y.Version)
		f.NoError(err)
		if what&booking.TradeRooms != 0 {
			x.Rooms, y.Rooms = y.Rooms, x.Rooms
		}
		if what&booking.TradeTimes != 0 {
			x.During, y.During = y.During, x.During
		}
		x.Version++
		y.Version++
		x.ChangedAt, y.ChangedAt = f.ChangedAt(x.ID), f.ChangedAt(y.ID)
		f.Equal([]booking.Reservation{x, y, x, y}, []booking.Reservation{gotX, gotY, f.Get(x.ID), f.Get(y.ID)})
	}
	f.Equal(booking.EventSwapped, f.Events(y.ID)[3])
}

func TestIfOneLegOfASwapIsRefusedNeitherMoves(t *testing.T) {
	f := Setup(t)
	x := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Buffer: booking.Buffer{Before: time.Minute}}))
	y, blocker, next := f.Book("B", 12, 13), f.Book("A", 12, 13), f.Book("A", 11, 12)
	stale := y
	stale.Version = 2
	cancelled := f.Must(f.S.Cancel(f.Ctx, f.DB, f.Book("C", 1, 2).ID, 1))

	tx := f.Begin()
	f.Equal(blocker.ID, f.Conflict(Failure(f.Swapping(booking.TradeRooms, x, y)(tx))).With)
	f.Equal(next.ID, f.Conflict(Failure(f.Swapping(booking.TradeTimes, x, next)(tx))).With, "x's buffer would reach into the other")
	f.ErrorIs(Failure(f.Swapping(booking.TradeRooms, x, stale)(tx)), booking.ErrStaleVersion)
	f.ErrorIs(Failure(f.Swapping(booking.TradeRooms, x, cancelled)(tx)), booking.ErrCancelled)
	f.LeftNothing(tx)
	f.NoError(tx.Commit(f.Ctx))
	f.Equal([]booking.Reservation{x, y}, []booking.Reservation{f.Get(x.ID), f.Get(y.ID)})
}

func TestASwapThatLosesARoomWhileWaitingChangesNothing(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 10, 12), f.Book("B", 10, 11)
	rival, z := f.Open("B", 11, 12)
	swapper := f.Begin()
	result := f.WaitingIn(swapper, rival, f.Swapping(booking.TradeRooms, x, y))
	f.Equal(x.ID, f.Conflict(Failure(f.WithoutWaiting(f.Booking("A", 11, 12)))).With, "given up, but not for others")
	f.NoError(rival.Commit(f.Ctx))
	f.Equal(z.ID, f.Conflict(Failure(result())).With)
	f.LeftNothing(swapper)
	f.Equal(x, f.Must(f.S.Get(f.Ctx, swapper, x.ID)))
}

func TestNoThirdCallerGetsIntoASwap(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 10, 11), f.Book("B", 10, 11)
	x.Version, y.Version = booking.AnyVersion, booking.AnyVersion
	const rounds = 50
	for range rounds {
		f.Len(f.Race(8, func(i int, tx booking.Querier) (booking.Reservation, error) {
			switch i {
			case 3:
				return f.Swapping(booking.TradeRooms, x, y)(tx)
			case 4:
				return f.Swapping(booking.TradeRooms, y, x)(tx)
			}
			return f.Booking(Rooms("A", "B")[i%2], 10, 11)(tx)
		}, booking.ErrAlreadyBooked), 2)
	}
	f.Equal(2, f.Count("booking.reservation"))
	f.Equal(booking.Version(1+2*rounds), f.Get(x.ID).Version)
	f.Zero(f.Deadlocks())
}
