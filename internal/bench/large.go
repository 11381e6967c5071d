package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/booking/booking"
)

const (
	largeName = "large"

	hall          = "hall"
	month         = 30 * 24 // hours
	salesASecond  = 500
	smallSellers  = 4
	aboutTheSame  = 1.5
	besideAStream = 5
)

func (b *bench) measureLarge(ctx context.Context) (findings, error) {
	return b.comparePairs(ctx, largeName, []pair{
		{"70 of 100 places for a month beside small sales, against alone", besideAStream, besideSales(seventy), seventy},
		{"an import of 1,000 stays beside small sales, against alone", besideAStream, besideSales(stays), stays},
		{"a cart of 1,000 lines of ten rooms with a sale, against without", aboutTheSame, linkedCart(true), linkedCart(false)},
		{"sales from a million lowered to 100, against always 100", aboutTheSame, salesAfterLowering(1_000_000), salesAfterLowering(100)},
	})
}

func smallSale() booking.Request {
	start := rand.IntN(month - 1)
	return booking.Request{Stock: hall, During: hours(start, start+1)}
}

// partlySold defines a stock of 100, of which some 15 are taken at any instant of a month.
func partlySold(ctx context.Context, w workbench) error {
	return cmp.Or(w.DefineStock(ctx, w.db, hall, 100), bookEach(ctx, w.Store, w.db, times(w.size, func(i int) booking.Request {
		start := i * month / w.size
		return booking.Request{Stock: hall, During: hours(start, start+11)}
	})))
}

func seventy(ctx context.Context, w workbench) (func() error, error) {
	return func() error { return failure(w.BookStock(ctx, w.db, hall, 70, hours(0, month), booking.Details{})) }, partlySold(ctx, w)
}

func stays(ctx context.Context, w workbench) (func() error, error) {
	requests := times(w.size, func(int) booking.Request {
		start := rand.IntN(month - 48)
		return booking.Request{Stock: hall, During: hours(start, start+12+rand.IntN(36))}
	})
	return func() error { return bookEach(ctx, w.Store, w.db, requests) }, partlySold(ctx, w)
}

// besideSales runs a job beside a steady stream of sales of one place for an hour.
func besideSales(j job) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		work, err := j(ctx, w)
		tick, stop, errs := time.NewTicker(time.Second/salesASecond), make(chan struct{}), make([]error, smallSellers)
		var sellers, warm sync.WaitGroup
		warm.Add(smallSellers)
		for i := range errs {
			sellers.Go(func() {
				for n := 0; ; n++ {
					select {
					case <-stop:
						return
					case <-tick.C:
					}
					q := smallSale()
					if _, err := w.BookStock(ctx, w.db, q.Stock, 1, q.During, q.Details); !errors.Is(err, booking.ErrSoldOut) {
						errs[i] = cmp.Or(errs[i], err)
					}
					if n == warmUpsPerConnection {
						warm.Done()
					}
				}
			})
		}
		warm.Wait()
		w.afterwards(func() error {
			close(stop)
			sellers.Wait()
			return errors.Join(errs...)
		})
		return work, err
	}
}

func linkedCart(withSale bool) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		cart := times(w.size, func(i int) booking.Request { return booking.Request{Rooms: roomNames(10), During: hour(i)} })
		if withSale {
			cart[0] = smallSale()
		}
		return func() error { return failure(w.BookAll(ctx, w.db, cart)) }, w.DefineStock(ctx, w.db, hall, 1)
	}
}

func salesAfterLowering(from int) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		sell := func() (err error) {
			for range 20 {
				err = cmp.Or(err, failure(w.BookStock(ctx, w.db, hall, 1, hour(0), booking.Details{})))
			}
			return err
		}
		return sell, cmp.Or(w.DefineStock(ctx, w.db, hall, from), sell(), w.DefineStock(ctx, w.db, hall, 100))
	}
}
