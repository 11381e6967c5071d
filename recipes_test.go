package booking_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/booking/booking"
)

// The recipes of example_stock_test.go, under concurrency.

func TestGuestsWhoCheckInTogetherEachGetARoom(t *testing.T) {
	f := setup(t)
	names := numbered("U", 12)
	f.definePool("S", names...)
	f.defineStock(len(names))
	stays := f.race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) { return f.buying(1, 15, 35)(tx) }, booking.ErrSoldOut)
	arrived := f.race(len(stays), func(i int, tx booking.Querier) (booking.Reservation, error) { return checkIn(f.ctx, tx, f.s, stays[i]) })
	f.ElementsMatch(names, slices.Concat(roomsOf(arrived)...))
}

func TestAMemberWhoBooksTwentyTimesAtOnceGetsThree(t *testing.T) {
	f := setup(t)
	f.NoError(f.s.DefineStock(f.ctx, f.db, "quota/17", 3))
	f.Len(f.race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, failure(bookWithinQuota(f.ctx, tx, f.s, "17", hours(float64(8*i), float64(8*i+1))))
	}, booking.ErrSoldOut), 3)
	f.Len(f.list(booking.Filter{Room: "court"}), 3)
}

func TestNoWalkInGetsAheadOfAWaitingCoupleWhileHoldsLapse(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	f.exec(waitlistTable)
	f.defineStock(2)
	class := waitlist{store: f.s, stock: "S", during: hours(18, 19)}
	for _, hold := range []time.Duration{3 * time.Minute, 9 * time.Minute} {
		f.must(f.s.BookStock(f.ctx, f.db, "S", 1, class.during, booking.Details{Hold: hold}))
	}
	f.NoError(class.join(f.ctx, f.db, "couple", 2))

	errs := make([]error, 12)
	var walkIns sync.WaitGroup
	for i := range errs {
		walkIns.Go(func() {
			clock.Advance(time.Minute)
			errs[i] = class.join(f.ctx, f.db, "walk-in", 1)
		})
	}
	walkIns.Wait()
	f.Equal(make([]error, len(errs)), errs)
	booked := f.list(booking.Filter{Statuses: []booking.Status{booking.Confirmed}})
	f.Len(booked, 1)
	f.Equal("couple", booked[0].Owner)
}
