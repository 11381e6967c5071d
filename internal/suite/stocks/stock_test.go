package stocks

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestABookingChangesPlacesPartWayRatherThanBeRefused(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.InPlace(0, 9, 10)
	f.InPlace(0, 12, 13)
	f.InPlace(1, 11, 12.5)
	r := f.Buy(1, 9.5, 11.5)
	f.Equal(r, f.Get(r.ID))
	f.Equal([]int{0, 1, 0, 2}, f.Left(Hours(9, 10), Hours(10, 11), Hours(11, 12), Hours(13, 14)))
}

func TestFortyChairs(t *testing.T) {
	f := Setup(t)
	f.DefineStock(40)
	f.Buy(20, 0, 1)
	f.Buy(20, 2, 4)
	f.Buy(20, 0, 2)
	f.Buy(20, 1, 3)
	f.SoldOut(1, 1, 3)
}

func TestPartiesOfThreeFillTwentyPlacesButForTwo(t *testing.T) {
	f := Setup(t)
	f.DefineStock(20)
	f.Len(f.Race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) { return f.Buying(3, 10, 11)(tx) }, booking.ErrSoldOut), 6)
	f.Equal([]int{2}, f.Left(Hours(10, 11)))
	f.Zero(f.Deadlocks())
}

// The stock is several blocks, and is kept near full, so that many bookings are stitched.
func TestAStockAcceptsExactlyWhatFits(t *testing.T) {
	f := Setup(t)
	const capacity, slots = 600, 24
	f.DefineStock(capacity)
	random, booked, refused := rand.New(rand.NewPCG(1, 2)), [slots]int{}, 0
	for range 300 {
		from, quantity := random.IntN(slots), 1+random.IntN([]int{3, 40, 300}[random.IntN(3)])
		to, fullest := min(from+1+random.IntN(8), slots), 0
		for _, n := range booked[from:to] {
			fullest = max(fullest, n)
		}
		f.Equal([]int{capacity - fullest}, f.Left(Hours(float64(from), float64(to))))
		if fullest+quantity > capacity {
			f.SoldOut(quantity, float64(from), float64(to))
			refused++
			continue
		}
		f.Buy(quantity, float64(from), float64(to))
		for slot := from; slot < to; slot++ {
			booked[slot] += quantity
		}
	}
	f.Positive(refused)
	f.Positive(f.Count("booking.reservation_stock x join booking.reservation r on (r.tenant, r.id) = (x.tenant, x.reservation_id) where x.starts_at > r.starts_at"))
}

func TestACapacityIsLoweredWhicheverPlaceIsTaken(t *testing.T) {
	for leaving := range 2 {
		t.Run(fmt.Sprint("place ", leaving, " leaves"), func(t *testing.T) {
			f := Setup(t)
			f.Freeze()
			f.DefineStock(2)
			guests := []booking.ID{f.InPlace(0, 10, 12), f.InPlace(1, 11, 13)}
			err := f.S.DefineStock(f.Ctx, f.DB, "S", 1)
			f.ErrorIs(err, booking.ErrSoldOut)
			f.ErrorContains(err, "2 booked at 2027-06-07T11:00:00Z")
			f.Must(f.S.Cancel(f.Ctx, f.DB, guests[leaving], 1))
			f.DefineStock(1)
			f.SoldOut(1, 11, 12)
			f.SoldOut(2, 20, 21)
			f.Buy(1, 13, 100)
			f.EqualValues(1, f.Get(guests[1-leaving]).Version)

			f.DefineStock(3)
			f.Buy(2, 11, 50)
			f.SoldOut(1, 11, 12)
		})
	}
}

func TestThePastDoesNotStopALowering(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefineStock(5)
	f.Buy(5, 1, 2)
	clock.Set(At(3))
	f.DefineStock(1)
	f.Equal([]int{0, 1}, f.Left(Hours(1, 2), Hours(2, 4)))
	f.Buy(1, 2, 3)
	f.SoldOut(1, 2, 3)
	racers := f.Race(10, func(_ int, tx booking.Querier) (booking.Reservation, error) { return f.Buying(1, 0, 1)(tx) }, booking.ErrSoldOut)
	f.NotEmpty(racers)
	f.LessOrEqual(len(racers), 5, "in the past, buyers who race are held only to the highest capacity")
	f.Buy(1, 3, 4)
	f.DefineStock(6)
	f.Buy(1, 1, 2)
}

func TestACapacityChangesBesideRunningBookers(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(40)
	done := make(chan struct{})
	var bookers sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		bookers.Go(func() {
			for r := (booking.Reservation{}); errs[i] == nil; {
				select {
				case <-done:
					return
				default:
				}
				if r, errs[i] = f.Buying(1, 10, 11)(f.DB); errs[i] == nil {
					errs[i] = Failure(f.S.Cancel(f.Ctx, f.DB, r.ID, 1))
				}
			}
		})
	}
	for range 10 {
		f.DefineStock(len(errs))
		f.DefineStock(40)
	}
	close(done)
	bookers.Wait()
	f.Equal(make([]error, len(errs)), errs)
	f.Zero(f.Deadlocks())
}

func TestTheConstraintHoldsPlainSQLToTheCapacity(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(4)
	f.InPlace(2, 10, 11)
	f.DefineStock(2)
	stored := 0
	for place := range 6 {
		var pgErr *pgconn.PgError
		if _, err := f.DB.Exec(f.Ctx, RawPlace, place, At(10), At(11)); err == nil {
			stored++
		} else {
			f.ErrorAs(err, &pgErr)
			f.Equal(pgerrcode.ExclusionViolation, pgErr.Code)
		}
	}
	f.Equal(1, stored)
}

func TestAMoveInAFullStockCountsItsOwnPlacesAsFree(t *testing.T) {
	f := Setup(t)
	f.DefineStock(4)
	r := f.Buy(4, 10, 12)
	tx := f.Begin()
	f.Must(f.Moving(r, booking.Change{During: Hours(11, 13)})(tx))
	f.SoldOut(1, 11, 12)
	rival := f.Waiting(tx, f.Buying(1, 12, 13))
	f.NoError(tx.Commit(f.Ctx))
	f.ErrorIs(Failure(rival()), booking.ErrSoldOut)

	r = f.Must(f.S.Move(f.Ctx, f.DB, r.ID, 2, booking.Change{Quantity: 3}))
	f.Equal([]int{4, 1}, f.Left(Hours(10, 11), Hours(11, 13)))
	f.ErrorIs(Failure(f.S.Move(f.Ctx, f.DB, r.ID, 3, booking.Change{Quantity: 5})), booking.ErrSoldOut)
	var quantities []int
	for _, e := range f.History(r.ID) {
		quantities = append(quantities, e.Quantity)
	}
	f.Equal([]int{4, 4, 3}, quantities)
}

func TestAHoldOnTheLastPlaceExpires(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.DefineStock(1)
		lost := f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), TenMinutes))
		kept := f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(11, 12), TenMinutes))
		f.SoldOut(1, 10, 11)
		expire()
		f.Equal([]int{1}, f.Left(Hours(10, 12)))
		f.Buy(1, 10, 11)
		f.ErrorIs(Failure(f.S.Confirm(f.Ctx, f.DB, lost.ID, 1)), booking.ErrHoldExpired)
		f.ErrorIs(Failure(f.S.ConfirmLate(f.Ctx, f.DB, lost.ID, 1)), booking.ErrSoldOut)
		f.Must(f.S.ConfirmLate(f.Ctx, f.DB, kept.ID, 1))
		f.SoldOut(1, 11, 12)
	})
}

func TestCallersOfAStockWaitOnlyForWhatTheyNeed(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	var rivals []pgx.Tx
	for range 3 {
		rivals = append(rivals, f.Begin())
		f.Must(f.Buying(3, 10, 11)(rivals[len(rivals)-1]))
	}
	f.Must(f.WithoutWaiting(f.Buying(10, 11, 12)))
	f.Must(f.WithoutWaiting(f.Buying(1, 10, 11)))

	impatient := f.S
	impatient.MaxWait = 10 * time.Millisecond
	tx := f.Begin()
	f.ErrorIs(Failure(impatient.BookStock(f.Ctx, tx, "S", 2, Hours(10, 11), None)), booking.ErrBusy)
	f.LeftNothing(tx)
	result := f.Waiting(nil, f.Buying(3, 10, 11))
	f.NoError(rivals[1].Rollback(f.Ctx))
	f.Must(result())
}

// Its rectangles have only brief waits, which the server does not check for deadlocks.
func TestAStitchedBookingInADeadlockIsFoundOut(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.InPlace(0, 9, 10)
	f.InPlace(1, 11, 12)
	first, _ := f.Open("X", 10, 11)
	second := f.Begin()
	f.Must(f.Buying(2, 10, 11)(second))
	f.NoError(Failure(second.Exec(f.Ctx, "set local deadlock_timeout = '1h'")))
	result := f.WaitingIn(second, first, f.Booking("X", 10, 11))
	f.ErrorIs(Failure(f.Buying(1, 9, 12)(first)), booking.ErrDeadlock)
	f.NoError(first.Rollback(f.Ctx))
	f.Must(result())
}

func TestAHallWithChairsIsAllOrNone(t *testing.T) {
	f := Setup(t)
	f.DefineStock(500)
	hall := func(room string, chairs int) booking.Request {
		return booking.Request{Rooms: Rooms(room), Stock: "S", Quantity: chairs, During: Hours(10, 11)}
	}
	got := f.BookEach(hall("A", 200), hall("A", 1), hall("B", 301), hall("B", 299), Some(0, 10, 11), Some(1, 10, 11), Some(500, 11, 12))
	first := f.Must(got[0].Reservation, got[0].Err)
	f.Equal(first, f.Get(first.ID))
	f.Equal(first.ID, f.Conflict(got[1].Err).With)
	f.ErrorIs(got[2].Err, booking.ErrSoldOut)
	f.NoError(got[3].Err)
	f.Equal(1, f.Must(got[4].Reservation, got[4].Err).Quantity)
	f.ErrorIs(got[5].Err, booking.ErrSoldOut)
	f.NoError(got[6].Err)
	f.Error(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.Cart(Some(300, 1, 3), Some(201, 2, 4))(f.DB))))
	f.Equal([]booking.ID{first.ID}, IDs(f.List(booking.Filter{Stock: "S", Room: "A"})))
	f.Len(f.List(booking.Filter{Stock: "S", Limit: 3}), 4)
}

func TestReservationsOfAFullStockTakeEachOthersTimes(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	x, y := f.Buy(3, 10, 11), f.Buy(2, 11, 12)
	moved := f.MoveAll(Until(x, 11, 12), Until(y, 10, 11))
	f.Equal([]int{1, 0}, f.Left(Hours(10, 11), Hours(11, 12)))
	f.Error(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.S.MoveAll(f.Ctx, f.DB, []booking.Relocation{Until(moved[0], 1, 2), Until(moved[1], 1, 2)}))))
	_, _, err := f.S.Swap(f.Ctx, f.DB, booking.TradeTimes, x.ID, 2, y.ID, 2)
	f.NoError(err)
	f.Equal([]int{0, 1}, f.Left(Hours(10, 11), Hours(11, 12)))
}

func TestABufferCountsInAStockAndKeepsItsReservationFromPurge(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefineStock(1)
	f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), booking.Details{Buffer: booking.Buffer{After: time.Hour}}))
	f.SoldOut(1, 11.5, 13)
	f.Equal([]int{1, 0}, Read(f.S.Left(f.Ctx, f.DB, booking.Search{Stock: "S", Buffer: booking.Buffer{Before: time.Hour}},
		[]booking.Range{Hours(13, 14), Hours(12.5, 14)}))(f, func() {}))
	clock.Set(At(11.5))
	f.Zero(f.Purge(At(100), 1))
	clock.Set(At(12.5))
	f.Equal(1, f.Purge(At(100), 1))
}

func TestLeftCountsRoomsToo(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2", "U3")
	r := f.Book("U1", 10, 11)
	f.Book("U2", 11, 12)
	ranges := []booking.Range{Hours(9, 10), Hours(10, 11), Hours(10, 12)}
	left := func(q booking.Search) []int { return Read(f.S.Left(f.Ctx, f.DB, q, ranges))(f, func() {}) }
	f.Equal([]int{3, 2, 1}, left(booking.Search{Pool: "P"}))
	f.Equal([]int{2, 2, 1}, left(booking.Search{Rooms: Rooms("U1", "U2"), Ignore: r.ID}))
	f.ErrorIs(Failure(f.S.Left(f.Ctx, f.DB, booking.Search{Pool: "Q"}, ranges)), booking.ErrUnknownPool)
}

func TestTheLargestStock(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(1_000_000)
	f.Buy(20_000, 10, 11)
	f.Equal([]int{980_000}, f.Left(Hours(10, 11)))
	f.SoldOut(980_001, 10, 11)
}

func TestWhatMakesNoSenseForAStockIsInvalid(t *testing.T) {
	f := Setup(t)
	f.ErrorIs(Failure(f.Buying(1, 1, 2)(f.DB)), booking.ErrUnknownStock)
	f.ErrorIs(Failure(f.S.Left(f.Ctx, f.DB, booking.Search{Stock: "S"}, nil)), booking.ErrUnknownStock)
	f.DefineStock(0)
	f.SoldOut(1, 1, 2)
	f.DefineStock(2)
	f.ErrorIs(Failure(f.S.For("other").BookStock(f.Ctx, f.DB, "S", 1, Hours(1, 2), None)), booking.ErrUnknownStock)

	r, room, search := f.Buy(1, 10, 11), f.Book("A", 10, 11), booking.Search{Stock: "S", Within: Hours(1, 2)}
	_, _, swapErr := f.S.Swap(f.Ctx, f.DB, booking.TradeRooms, r.ID, 1, room.ID, 1)
	f.Invalid("what", swapErr)
	f.Invalid("Stock", Failure(f.Moving(room, booking.Change{Stock: "S"})(f.DB)))
	f.Invalid("Stock", Failure(f.Moving(r, booking.Change{Stock: "\x00"})(f.DB)))
	f.Invalid("NoRooms", Failure(f.Moving(room, booking.Change{NoRooms: true})(f.DB)))
	f.Invalid("NoRooms", Failure(f.Moving(r, booking.Change{NoRooms: true, Rooms: Rooms("B")})(f.DB)))
	f.Invalid("NoRooms", Failure(f.Moving(r, booking.Change{NoRooms: true, From: PoolP})(f.DB)))
	f.Invalid("Quantity", Failure(f.Moving(room, booking.Change{Quantity: 2})(f.DB)))
	f.Invalid("Quantity", Failure(f.Moving(r, booking.Change{Quantity: -1})(f.DB)))
	f.Invalid("Quantity", Failure(f.Cart(booking.Request{Rooms: Rooms("B"), Quantity: 2, During: Hours(1, 2)})(f.DB)))
	f.Invalid("Quantity", Failure(f.Cart(Some(1_000_001, 1, 2))(f.DB)))
	f.Invalid("quantity", Failure(f.Buying(0, 1, 2)(f.DB)))
	f.Invalid("capacity", f.S.DefineStock(f.Ctx, f.DB, "S", -1))
	f.Invalid("capacity", f.S.DefineStock(f.Ctx, f.DB, "S", 1_000_001))
	f.Invalid("stock", f.S.DefineStock(f.Ctx, f.DB, "", 1))
	f.Invalid("Stock", Failure(f.S.Free(f.Ctx, f.DB, search)))
	f.Invalid("ranges", Failure(f.S.Left(f.Ctx, f.DB, search, make([]booking.Range, 1))))
	search.Pool = "P"
	f.Invalid("Stock", Failure(f.S.Left(f.Ctx, f.DB, search, nil)))
}

func TestCallersOfTwoBatchersSellOutAStockExactly(t *testing.T) {
	f := Setup(t)
	f.DefineStock(700)
	f.Equal(350, f.Rush(1000, Some(2, 10, 11)))
	f.Equal([]int{0}, f.Left(Hours(10, 11)))
	f.Zero(f.Deadlocks())
}

func TestDriftInAStockIsFoundAndRepaired(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	x, y, z, stuck := f.Buy(3, 1, 2), f.Buy(3, 2, 3), f.Buy(1, 5, 6), f.Buy(2, 7, 8)
	f.Buy(1, 7, 8)
	f.Zero(f.Drift())
	f.ShiftByHand(x, time.Hour)
	f.ShiftByHand(y, -time.Hour)
	f.Exec("delete from booking.reservation_stock where reservation_id = $1", z.ID)
	f.Exec("update booking.reservation set quantity = 3 where id = $1", stuck.ID)
	f.Equal(4, f.Drift())
	report := f.Verify()
	f.Contains(report.Drift, booking.Drift{ID: z.ID, Stock: "S"})
	f.Equal([]string{`stock "S" of tenant "" is oversold: 4 of 3 are booked at 2027-06-07T07:00:00Z`}, report.Faults)

	for _, repair := range f.Repair() {
		if repair.ID == stuck.ID {
			f.ErrorIs(repair.Err, booking.ErrSoldOut)
		} else {
			f.NoError(repair.Err)
		}
	}
	f.Equal(1, f.Drift())
	f.Must(f.S.Cancel(f.Ctx, f.DB, stuck.ID, 1))

	f.Exec("delete from booking.reservation_stock where reservation_id is null")
	f.Contains(f.Verify().String(), `the capacity of stock "S" of tenant "" is not enforced`)
	f.DefineStock(3)
}

func TestVerifyFindsTheStocksConstraintMissing(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	f.Exec("alter table booking.reservation_stock drop constraint no_oversale")
	f.Equal([]string{"constraint no_oversale is missing"}, f.Verify().Faults)
}

func TestAStayThatIsUnderWayCanChangeAfterALowering(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefineStock(3)
	f.Buy(2, 0, 24)
	stay := f.Buy(1, 0, 96)
	clock.Set(At(48))
	f.DefineStock(1)
	f.Buy(1, 120, 144)
	stay = f.MoveAll(Until(stay, 0, 72))[0]
	stay = f.Must(f.Moving(stay, booking.Change{During: Hours(0, 120)})(f.DB))
	f.ErrorIs(Failure(f.Moving(stay, booking.Change{During: Hours(0, 121)})(f.DB)), booking.ErrSoldOut)
}

func TestABuyerStitchesRatherThanWaitForThePlaceThatIsFreeThroughout(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	f.InPlace(0, 0, 1)
	f.InPlace(1, 2, 3)
	f.Must(f.Buying(1, 0, 3)(f.Begin()))
	f.Must(f.WithoutWaiting(f.Buying(1, 0, 3)))
}

func TestAnotherDaysBuyerDoesNotMakeBuyersCollide(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	f.Must(f.Buying(100, 10, 11)(f.Begin()))
	f.S.MaxWait = time.Millisecond
	for range 2 {
		f.Must(f.Buying(30, 34, 35)(f.Begin()))
	}
}

func TestASetThatIsPartlyRefusedLocksNoBlocker(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	blockers := []booking.Reservation{f.Buy(1, 10, 11), f.Book("A", 10, 11)}
	results, err := f.S.BookEach(f.Ctx, f.BeginAt(pgx.RepeatableRead), []booking.Request{Some(1, 10, 11), Asking("A", 10, 11), Asking("B", 10, 11)})
	f.NoError(err)
	f.NoError(results[2].Err)
	f.S.MaxWait = time.Second
	f.DefineStock(2)
	for _, r := range blockers {
		f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, 1))
	}
}

func TestASeriesOfPlacesInAStock(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	rival := f.Buy(1, 10, 11)
	weeks := make([]booking.Request, 4)
	for i := range weeks {
		weeks[i] = Some(2, float64(168*i+10), float64(168*i+11))
		weeks[i].Series, weeks[i].Details.IdempotencyKey = booking.NewSeries, fmt.Sprint("week ", i)
	}
	got := f.BookEach(append(weeks, Some(1, 1, 2))...)
	f.ErrorIs(got[0].Err, booking.ErrSoldOut)
	first := f.Must(got[1].Reservation, got[1].Err)
	f.Equal(booking.SeriesID(first.ID), first.Series)
	f.Equal([]booking.Reservation{first, got[2].Reservation, got[3].Reservation}, f.List(booking.Filter{Series: first.Series}))
	f.Must(f.S.Cancel(f.Ctx, f.DB, rival.ID, 1))
	for _, again := range f.BookEach(weeks...) {
		f.Equal(first.Series, again.Reservation.Series, "a repeat books the date that has come free, in the same series")
	}

	f.Len(Read(f.S.MoveSeries(f.Ctx, f.DB, first.ID, 1, booking.SeriesChange{Shift: 168 * time.Hour, Zone: time.UTC}))(f, func() {}), 3)
	f.Equal([]int{2, 0}, f.Left(Hours(178, 179), Hours(682, 683)))
	f.Len(Read(f.S.CancelSeries(f.Ctx, f.DB, got[2].Reservation.ID, 2))(f, func() {}), 2)

	g := f.Gated()
	for _, call := range g.Together(g.Call(f.S, booking.Request{Stock: "S", During: Hours(3, 4), Series: booking.NewSeries}),
		g.Call(f.S, booking.Request{Stock: "S", During: Hours(4, 5), Series: booking.NewSeries})) {
		r := f.Must(call.Result())
		f.Equal(booking.SeriesID(r.ID), f.Get(r.ID).Series, "callers of a Batcher share no series")
	}
	f.Invalid("Series", Failure(f.Cart(booking.Request{Stock: "S", During: Hours(3, 4), Series: -2})(f.DB)))
}
