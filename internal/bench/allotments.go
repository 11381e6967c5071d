package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

const (
	allotmentsName = "allotments"
	nightsAYear    = 365
	doubles        = 100 // enough that no stay is refused
)

func (b *bench) measureAllotments(ctx context.Context) (findings, error) {
	return b.comparePairs(ctx, allotmentsName, []pair{
		{"stays of 1 to 5 nights under nightly allotments, 32 callers, against the same without", 1 / 0.75, soldStays(nightsAYear), soldStays(0)},
		{"the same stays, against a counter row for each night", 0, soldStays(nightsAYear), countedStays},
		{"StopSelling beside 20 buyers of 100 ms each on one night, against one buyer", 3, stopARush, oneSlowBuyer},
	})
}

func nightly(nights int) []booking.Allotment {
	return times(nights, func(n int) booking.Allotment {
		return booking.Allotment{During: hours(24*n, 24*n+24), Quantity: doubles - 1}
	})
}

func oneSlowBuyer(ctx context.Context, w workbench) (func() error, error) {
	return func() error {
		return pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error {
			_, err := w.BookStock(ctx, tx, hall, 1, hours(0, 24), booking.Details{})
			if err == nil {
				time.Sleep(100 * time.Millisecond)
			}
			return err
		})
	}, errors.Join(w.DefineStock(ctx, w.db, hall, doubles), w.Allot(ctx, w.db, hall, nightly(1)))
}

// stopARush has buyers queue for a night until it is stopped, or its allotment is sold.
func stopARush(ctx context.Context, w workbench) (func() error, error) {
	buy, err := oneSlowBuyer(ctx, w)
	errs := make([]error, 20)
	var buyers sync.WaitGroup
	for i := range errs {
		buyers.Go(func() {
			for errs[i] == nil {
				errs[i] = buy()
			}
		})
	}
	time.Sleep(300*time.Millisecond + rand.N(100*time.Millisecond))
	w.afterwards(func() error {
		buyers.Wait()
		return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, booking.ErrSoldOut) })...)
	})
	return func() error { return w.StopSelling(ctx, w.db, hall, hours(0, 24)) }, err
}

// guests books the same random stays in every job, from all the connections at once.
func guests(w workbench, book func(arrival, departure int) error) func() error {
	return func() error {
		errs := make([]error, pairConnections)
		var callers sync.WaitGroup
		for caller := range errs {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(caller)))
				for n := 0; n <= w.size/pairConnections && errs[caller] == nil; n++ {
					arrival := random.IntN(nightsAYear - 5)
					errs[caller] = book(arrival, arrival+1+random.IntN(5))
				}
			})
		}
		callers.Wait()
		return errors.Join(errs...)
	}
}

func soldStays(allottedNights int) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		return guests(w, func(arrival, departure int) error {
			return failure(w.BookStock(ctx, w.db, hall, 1, hours(24*arrival, 24*departure), booking.Details{Title: title}))
		}), errors.Join(w.DefineStock(ctx, w.db, hall, doubles), w.Allot(ctx, w.db, hall, nightly(allottedNights)))
	}
}

// countedStays locks its nights in order, and a check refuses the statement if one is full.
func countedStays(ctx context.Context, w workbench) (func() error, error) {
	const tables = `create table if not exists night (n integer primary key, allotted integer not null, sold integer not null default 0, check (sold <= allotted));
		create table if not exists stay (id bigint generated always as identity primary key, arrival integer not null, departure integer not null, title text not null);
		delete from night`
	const sell = `with locked as (select n from night where n >= $1 and n < $2 order by n for no key update),
		counted as (update night set sold = sold + 1 where n = any (array(select n from locked)))
		insert into stay (arrival, departure, title) values ($1, $2, $3)`
	return guests(w, func(arrival, departure int) error { return failure(w.db.Exec(ctx, sell, arrival, departure, title)) }),
		errors.Join(failure(w.db.Exec(ctx, tables)),
			failure(w.db.Exec(ctx, "insert into night (n, allotted) select generate_series(0, $1::int - 1), $2", nightsAYear, doubles-1)))
}
