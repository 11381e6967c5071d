package stocks

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func allotting(f *Fixture, a ...booking.Allotment) Op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, f.S.Allot(f.Ctx, tx, "S", a)
	}
}

func TestOpeningAClosedNightUnderARushSellsExactlyItsAllotment(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	batcher := booking.NewBatcher(f.DB)
	for night := range 10 {
		from := float64(24 * night)
		allot(f, AtMost(0, from, from+24))
		var refusals atomic.Int64
		var opened atomic.Bool
		errs := make(chan error)
		for range 64 {
			go func() {
				for {
					wasOpen := opened.Load()
					_, err := batcher.Book(f.Ctx, f.S, Some(1, from, from+24))
					if refusals.Add(1); err != nil && (wasOpen || !errors.Is(err, booking.ErrSoldOut)) {
						errs <- err
						return
					}
				}
			}()
		}
		f.Eventually(func() bool { return refusals.Load() > 128 }, Patience, time.Millisecond)
		allot(f, AtMost(10, from, from+24))
		opened.Store(true)
		for range 64 {
			f.ErrorIs(<-errs, booking.ErrSoldOut)
		}
		f.Equal(10*(night+1), f.Count("booking.reservation"))
	}
}

func TestAnAllotmentCountsASaleWhoseTransactionWasOpen(t *testing.T) {
	for name, sell := range map[string]func(*Fixture) Op{
		"a sale":    func(f *Fixture) Op { return f.Buying(30, 10, 11) },
		"a cart":    func(f *Fixture) Op { return f.Cart(Some(30, 10, 11)) },
		"a move":    func(f *Fixture) Op { return f.Moving(f.Buy(30, 50, 51), booking.Change{During: Hours(10, 11)}) },
		"a payment": func(f *Fixture) Op { return f.PayingLate(f.Order(Some(30, 10, 11))...) },
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.DefineStock(100)
			call, buyer := sell(f), f.Begin()
			f.Must(call(buyer))
			allotted := f.Waiting(buyer, allotting(f, AtMost(30, 0, 24)))
			f.NoError(buyer.Commit(f.Ctx))
			f.Must(allotted())
			full(f, 10, true, Failure(f.Buying(30, 10, 11)(f.DB)))
		})
	}
}

func TestAnOldSnapshotDoesNotMissAFirstAllotment(t *testing.T) {
	for name, sell := range map[string]func(*Fixture) Op{
		"a sale": func(f *Fixture) Op { return f.Buying(1, 10, 11) },
		"a cart": func(f *Fixture) Op { return f.Cart(Some(1, 10, 11)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.DefineStock(100)
			tx := f.BeginAt(pgx.RepeatableRead)
			allot(f, AtMost(0, 0, 24))
			f.ErrorIs(Failure(sell(f)(tx)), booking.ErrSerialization)
		})
	}
}

// Starting again does not get such buyers out of the change's way, and they must not keep each other starting again.
func TestBuyersWhoHaveSoldTheStockBeforeFinishThoughAChangeWaits(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	allot(f, AtMost(9, 0, 24))
	first, buyers, sold := f.Begin(), []pgx.Tx{f.Begin(), f.Begin(), f.Begin()}, make(chan error)
	f.Must(f.Buying(1, 0, 24)(first))
	for _, tx := range buyers {
		f.Must(f.Buying(1, 50, 51)(tx))
		done := f.WaitingIn(tx, nil, f.Buying(1, 0, 24))
		go func() { sold <- errors.Join(Failure(done()), tx.Commit(f.Ctx)) }()
	}
	allotted := f.Waiting(nil, allotting(f, AtMost(5, 0, 24)))
	f.NoError(first.Commit(f.Ctx))
	for range buyers {
		f.NoError(<-sold)
	}
	f.Must(allotted())
	f.Equal([]int{1}, f.Left(Hours(0, 24)))
}

func TestAWaitingAllotLetsOtherSalesThrough(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	idle := f.Begin()
	f.Must(f.Buying(1, 300*24, 301*24)(idle))
	allotted := f.Waiting(idle, allotting(f, AtMost(5, 0, 365*24)))
	for range 3 {
		f.Buy(1, 0, 24)
	}
	f.NoError(idle.Commit(f.Ctx))
	f.Must(allotted())
	f.Equal([]int{2}, f.Left(Hours(0, 24)))
}

func TestSeveralWaitingAllotsLetOtherSalesThrough(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	idle := f.Begin()
	f.Must(f.Buying(1, 300*24, 301*24)(idle))
	others := stocksThatShareTheLock(f, 3)
	errs := make(chan error)
	for _, name := range others {
		f.NoError(f.S.DefineStock(f.Ctx, f.DB, name, 10))
		go func() { errs <- f.S.Allot(f.Ctx, f.DB, name, []booking.Allotment{AtMost(5, 0, 24)}) }()
		time.Sleep(350 * time.Millisecond) // so that their slices do not end together
	}
	batcher := booking.NewBatcher(f.DB)
	for range 2 {
		f.Must(batcher.Book(f.Ctx, f.S, Some(1, 0, 24)))
	}
	f.Must(allotting(f, AtMost(5, 0, 24))(idle)) // they wait for it, so it must not wait for them
	f.NoError(idle.Commit(f.Ctx))
	for range others {
		f.NoError(<-errs)
	}
}

// stocksThatShareTheLock returns n names whose stocks have the same lock as S.
func stocksThatShareTheLock(f *Fixture, n int) []string {
	var names []string
	f.NoError(f.DB.QueryRow(f.Ctx, `
		select array(select 'x' || i from generate_series(1, 10000) i where hashtext('x' || i) & 63 = hashtext('S') & 63 limit $1)`, n).Scan(&names))
	return names
}

func TestAnOldSnapshotThatSetsAnAllotmentDoesNotMissASaleBeforeIt(t *testing.T) {
	for name, sell := range map[string]func(*Fixture) Op{
		"a sale": func(f *Fixture) Op { return f.Buying(30, 10, 11) },
		"a cart": func(f *Fixture) Op { return f.Cart(Some(30, 10, 11)) },
		"a move": func(f *Fixture) Op { return f.Moving(f.Buy(30, 50, 51), booking.Change{During: Hours(10, 11)}) },
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.DefineStock(100_000) // so that the two sales do not meet on a place by chance
			call, tx := sell(f), f.BeginAt(pgx.RepeatableRead)
			f.Buy(30, 10, 11)
			f.Must(allotting(f, AtMost(60, 0, 24))(tx))
			f.ErrorIs(Failure(call(tx)), booking.ErrSerialization)
			f.NoError(tx.Rollback(f.Ctx))

			tx = f.BeginAt(pgx.RepeatableRead)
			f.Buy(30, 20, 21) // at another time, which is no reason to fail
			f.Must(allotting(f, AtMost(60, 0, 24))(tx))
			f.Must(call(tx))
			full(f, 10, true, Failure(f.Buying(1, 10, 11)(tx)))
		})
	}
}

func TestPastMaxWaitOnlyTheSalesOfAStockThatIsBeingAllottedAreBusy(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "T", 10))
	f.Must(allotting(f, AtMost(1, 100, 101))(f.Begin()))
	f.S.MaxWait = 20 * time.Millisecond
	f.ErrorIs(Failure(f.Buying(1, 10, 11)(f.DB)), booking.ErrBusy)
	results := f.BookEach(Some(1, 10, 11), booking.Request{Stock: "T", During: Hours(10, 11)}, Asking("A", 10, 11))
	f.ErrorIs(results[0].Err, booking.ErrBusy)
	f.Equal([]error{nil, nil}, []error{results[1].Err, results[2].Err})
}

func TestAHoldThatWasLiveWhenTheCallCameIsConfirmedIfItStillFits(t *testing.T) {
	for name, prolong := range map[string]func(f *Fixture, tx booking.Querier, ids []booking.ID) ([]booking.Reservation, error){
		"ConfirmAll": func(f *Fixture, tx booking.Querier, ids []booking.ID) ([]booking.Reservation, error) {
			return f.S.ConfirmAll(f.Ctx, tx, ids)
		},
		"ExtendAll": func(f *Fixture, tx booking.Querier, ids []booking.ID) ([]booking.Reservation, error) {
			return f.S.ExtendAll(f.Ctx, tx, ids, time.Hour)
		},
	} {
		for _, seatIsTaken := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", its seat is taken: ", seatIsTaken), func(t *testing.T) {
				f := Setup(t)
				f.DefineStock(1000)
				allot(f, AtMost(50, 0, 24))
				buyer, lines := f.Begin(), []booking.Request{Some(2, 10, 11), AnyOf(booking.Choice{Among: Rooms("A", "B")}, 10, 11)}
				lines[0].Details.Hold, lines[1].Details.Hold = 2*time.Second, 2*time.Second
				held := f.BookAll(lines...)
				f.Must(f.Buying(1, 10, 11)(buyer))
				result := f.Waiting(buyer, func(tx booking.Querier) (booking.Reservation, error) {
					return held[0], Failure(prolong(f, tx, IDs(held)))
				})
				f.Exec("select pg_sleep_until($1)", held[0].HeldUntil)
				if seatIsTaken {
					f.Book("A", 10, 11)
				}
				f.NoError(buyer.Commit(f.Ctx))
				if seatIsTaken {
					f.Error(f.RefusedAt(1, booking.ErrHoldExpired, Failure(result())), "only ConfirmLate picks another")
					return
				}
				f.Must(result())
				f.Equal([]int{47}, f.Left(Hours(10, 11)))
				f.BlockedBy(held[1].ID, "A", 10, 11)
			})
		}
	}
}
