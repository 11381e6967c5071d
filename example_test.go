package booking_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// In these examples db is a *pgxpool.Pool, and hours(10, 11) is the Range from
// 10:00 to 11:00 UTC on 2027-06-07.

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// A refusal leaves the transaction usable, so it can go on to a second choice.
func ExampleBook_secondChoice() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	_, err := booking.Book(ctx, db, "A", hours(10, 11), booking.Details{Title: "Planning"})
	check(err)

	check(booking.Retry(ctx, db, func(tx pgx.Tx) error {
		r, err := booking.Book(ctx, tx, "A", hours(10.5, 12), booking.Details{Title: "Review"})
		var conflict *booking.ConflictError
		if errors.As(err, &conflict) {
			fmt.Println(conflict.Room, "is taken", conflict.During)
			r, err = booking.Book(ctx, tx, "B", hours(10.5, 12), booking.Details{Title: "Review"})
		}
		fmt.Println(r.Title, r.Rooms, r.Status)
		return err
	}))
	// Output:
	// A is taken 2027-06-07 10:00/11:00 UTC
	// Review [B] confirmed
}

func ExampleStore_BookLinked_divisibleHall() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	hall := booking.Store{Links: booking.Adjacent("A", "B", "C")}

	for _, parts := range [][]string{{"A", "C"}, {"A", "B"}, {"B", "C"}, {"C"}} {
		_, err := hall.BookLinked(ctx, db, parts, hours(10, 11), booking.Details{})
		fmt.Println(parts, err)
	}
	// Output:
	// [A C] booking: the link rule does not allow these rooms together: ["A" "C"]
	// [A B] <nil>
	// [B C] booking: room "B" is already booked 2027-06-07 10:00/11:00 UTC (reservation 1)
	// [C] <nil>
}

func ExampleMove_twoEditors() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	seen, err := booking.Book(ctx, db, "A", hours(10, 11), booking.Details{})
	check(err)

	moved, err := booking.Move(ctx, db, seen.ID, seen.Version, booking.Change{During: hours(10.5, 11.5)})
	check(err)
	fmt.Println(moved.During, "version", moved.Version)

	_, err = booking.Cancel(ctx, db, seen.ID, seen.Version)
	fmt.Println(err)
	// Output:
	// 2027-06-07 10:30/11:30 UTC version 2
	// booking: stale version: the reservation is at version 2; read it again (reservation 1)
}

func ExampleRange() {
	ten := time.Date(2027, time.June, 7, 10, 0, 0, 0, time.UTC)
	first := booking.MustRange(ten, ten.Add(time.Hour))
	second := booking.MustRange(first.End(), first.End().Add(time.Hour))
	fmt.Println(first, first.Overlaps(second), first.Contains(first.End()))
	// Output: 2027-06-07 10:00/11:00 UTC false false
}
