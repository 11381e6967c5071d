package booking_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// A family wants a double and a twin, and neither without the other.
func ExampleStore_BookAll() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var hotel booking.Store
	check(hotel.DefinePool(ctx, db, "double", []string{"101", "102"}))
	check(hotel.DefinePool(ctx, db, "twin", []string{"201"}))
	cart := []booking.Request{
		{From: booking.Choice{Pool: "double"}, During: hours(15, 35)},
		{From: booking.Choice{Pool: "twin"}, During: hours(15, 35)},
	}

	for range 2 {
		booked, err := hotel.BookAll(ctx, db, cart)
		var refused *booking.RequestError
		if errors.As(err, &refused) {
			fmt.Println("line", refused.Index, "failed:", refused.Err)
			continue
		}
		check(err)
		fmt.Println(booked[0].Rooms, booked[1].Rooms)
	}
	// Output:
	// [101] [201]
	// line 1 failed: booking: sold out (pool "twin")
}

// The old system had double-booked room A. The key makes the import safe to run again.
func ExampleStore_BookEach_import() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var store booking.Store
	var requests []booking.Request
	for i, during := range []booking.Range{hours(9, 11), hours(10, 12), hours(11, 12)} {
		ref := fmt.Sprint("old-", i+1)
		requests = append(requests, booking.Request{
			Rooms: []string{"A"}, During: during, CreatedAt: time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC),
			Details: booking.Details{Ref: ref, IdempotencyKey: "import/" + ref},
		})
	}

	for range 2 {
		for chunk := range slices.Chunk(requests, 1000) {
			results, err := store.BookEach(ctx, db, chunk)
			check(err)
			for i, result := range results {
				var conflict *booking.ConflictError
				if !errors.As(result.Err, &conflict) {
					check(result.Err)
					fmt.Println(chunk[i].Details.Ref, "was there already:", result.Reservation.Replayed)
					continue
				}
				blocker, err := store.Get(ctx, db, conflict.With)
				check(err)
				fmt.Println(chunk[i].Details.Ref, "clashes with", blocker.Ref)
			}
		}
	}
	// Output:
	// old-1 was there already: false
	// old-2 clashes with old-1
	// old-3 was there already: false
	// old-1 was there already: true
	// old-2 clashes with old-1
	// old-3 was there already: true
}

// Two adjacent stays both shift a day, which neither could do first.
func ExampleStore_MoveAll() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var flat booking.Store
	stays, err := flat.BookAll(ctx, db, []booking.Request{
		{Rooms: []string{"flat"}, During: hours(0, 48)}, {Rooms: []string{"flat"}, During: hours(48, 96)},
	})
	check(err)

	stays, err = flat.MoveAll(ctx, db, []booking.Relocation{
		{ID: stays[0].ID, Version: stays[0].Version, To: booking.Change{During: hours(24, 72)}},
		{ID: stays[1].ID, Version: stays[1].Version, To: booking.Change{During: hours(72, 120)}},
	})
	check(err)
	fmt.Println(stays[0].During.Start().Weekday(), stays[1].During.Start().Weekday())
	// Output: Tuesday Thursday
}

// A hundred callers want one of three cars. Each calls Book as if it were alone.
func ExampleBatcher() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var store booking.Store
	check(store.DefinePool(ctx, db, "cars", []string{"van", "coupe", "estate"}))
	batcher := booking.NewBatcher(db)

	var winners atomic.Int64
	var callers sync.WaitGroup
	for caller := range 100 {
		callers.Go(func() {
			_, err := batcher.Book(ctx, store, booking.Request{
				From: booking.Choice{Pool: "cars"}, During: hours(9, 17),
				Details: booking.Details{Hold: 10 * time.Minute, IdempotencyKey: fmt.Sprint("checkout/", caller)},
			})
			if !errors.Is(err, booking.ErrSoldOut) {
				check(err)
				winners.Add(1)
			}
		})
	}
	callers.Wait()
	fmt.Println(winners.Load(), "winners")
	// Output: 3 winners
}
