package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/booking/booking"
)

const (
	availableName = "available"
	roomTypes     = 20
	searches      = 10 // in one timing, as one alone is too short to measure
)

func (b *bench) measureAvailable(ctx context.Context) (findings, error) {
	return b.comparePairs(ctx, availableName, []pair{
		{"Available of 20 stocks for one stay, against 20 calls of Left", 0.5, availableOfEachType, leftOfEachType},
	})
}

// stayIn asks for three nights in each type of room in turn, and then for later nights.
func stayIn(n int) booking.Request {
	arrival := 24 * (n / roomTypes % 25)
	return booking.Request{Stock: fmt.Sprint("type ", n%roomTypes), During: hours(arrival, arrival+72)}
}

// openHotel gives each type ten rooms, of which three are taken on most nights.
func openHotel(ctx context.Context, w workbench) (err error) {
	for n := range roomTypes {
		err = errors.Join(err, w.DefineStock(ctx, w.db, stayIn(n).Stock, 10))
	}
	return errors.Join(err, failure(w.BookAll(ctx, w.db, times(w.size/2, stayIn))))
}

func availableOfEachType(ctx context.Context, w workbench) (func() error, error) {
	return func() error {
		for range searches {
			if available, err := w.Available(ctx, w.db, times(roomTypes, stayIn)); err != nil || slices.Contains(available, false) {
				return errors.Join(err, errors.New("a room that is free is not available"))
			}
		}
		return nil
	}, openHotel(ctx, w)
}

func leftOfEachType(ctx context.Context, w workbench) (func() error, error) {
	return func() (err error) {
		for n := range searches * roomTypes {
			q := stayIn(n % roomTypes)
			err = errors.Join(err, failure(w.Left(ctx, w.db, booking.Search{Stock: q.Stock}, []booking.Range{q.During})))
		}
		return err
	}, openHotel(ctx, w)
}
