package booking_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/internal/testdb"
)

// In these examples db is a *pgxpool.Pool, and hours(10, 11) is the Range from
// 10:00 to 11:00 UTC on 2027-06-07.

// at is an hour of Monday 2027-06-07, in UTC. From 24 on, it runs into the following days.
func at(hour float64) time.Time {
	return time.Date(2027, time.June, 7, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour)))
}

func hours(from, to float64) booking.Range { return booking.MustRange(at(from), at(to)) }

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

func ExampleStore_BookAny_doctorAndAnyRoom() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var clinic booking.Store

	for _, doctor := range []string{"doctor/1", "doctor/2", "doctor/3"} {
		choice := booking.Choice{Among: []string{"room/1", "room/2"}, With: []string{doctor}}
		r, err := clinic.BookAny(ctx, db, choice, hours(10, 11), booking.Details{})
		fmt.Println(r.Rooms, err)
	}
	// Output:
	// [doctor/1 room/1] <nil>
	// [doctor/2 room/2] <nil>
	// [] booking: sold out
}

func ExampleStore_Free_withCleaning() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var s booking.Store
	cleaning := booking.Buffer{After: 15 * time.Minute}
	_, err := s.Book(ctx, db, "A", hours(10, 11), booking.Details{Buffer: cleaning})
	check(err)

	free, err := s.Free(ctx, db, booking.Search{Rooms: []string{"A"}, Within: hours(9, 17), Buffer: cleaning})
	check(err)
	fmt.Println(free)
	// Output: [2027-06-07 09:00/09:45 UTC 2027-06-07 11:15/17:00 UTC]
}

func ExampleStore_Reservations() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var s booking.Store
	for _, hour := range []float64{14, 9, 11} {
		_, err := s.Book(ctx, db, "A", hours(hour, hour+1), booking.Details{})
		check(err)
	}

	for r, err := range s.Reservations(ctx, db, booking.Filter{Room: "A", Within: hours(0, 24)}) {
		check(err)
		fmt.Println(r.During)
	}
	// Output:
	// 2027-06-07 09:00/10:00 UTC
	// 2027-06-07 11:00/12:00 UTC
	// 2027-06-07 14:00/15:00 UTC
}

func ExampleStore_History() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var s booking.Store
	r, err := s.Book(ctx, db, "A", hours(10, 11), booking.Details{})
	check(err)
	_, err = s.Move(ctx, db, r.ID, r.Version, booking.Change{Rooms: []string{"B"}})
	check(err)

	entries, err := s.History(ctx, db, r.ID)
	check(err)
	for _, e := range entries {
		fmt.Println(e.Version, e.Event, e.Rooms, e.During)
	}
	// Output:
	// 1 booked [A] 2027-06-07 10:00/11:00 UTC
	// 2 moved [B] 2027-06-07 10:00/11:00 UTC
}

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

// Tuesdays at 09:00 in Berlin stay at 09:00 when summer time begins.
func ExampleStore_BookSeries() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var store booking.Store
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(err)

	tuesdays, err := calendar.Rule{
		Zone: berlin, First: calendar.Date{Year: 2027, Month: time.March, Day: 16},
		At: calendar.TimeOfDay{Hour: 9}, Length: time.Hour,
		Repeat: calendar.Weekly, Count: 3,
	}.Ranges()
	check(err)
	_, err = store.Book(ctx, db, "A", tuesdays[0], booking.Details{Title: "Interview"})
	check(err)

	series, err := store.BookSeries(ctx, db, []string{"A"}, tuesdays, booking.SkipClashes, booking.Details{Title: "Planning"})
	check(err)
	for _, clash := range series.Skipped {
		fmt.Println("skipped", clash.Date)
	}
	for _, date := range series.Dates {
		fmt.Println("booked", date.During)
	}
	// Output:
	// skipped 2027-03-16 08:00/09:00 UTC
	// booked 2027-03-23 08:00/09:00 UTC
	// booked 2027-03-30 07:00/08:00 UTC
}

func ExampleStore_Swap() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var store booking.Store
	x, err := store.Book(ctx, db, "A", hours(10, 11), booking.Details{Title: "Planning"})
	check(err)
	y, err := store.Book(ctx, db, "B", hours(10, 12), booking.Details{Title: "Review"})
	check(err)

	x, y, err = store.Swap(ctx, db, booking.TradeRooms, x.ID, x.Version, y.ID, y.Version)
	check(err)
	fmt.Println(x.Title, x.Rooms, x.During)
	fmt.Println(y.Title, y.Rooms, y.During)
	// Output:
	// Planning [B] 2027-06-07 10:00/11:00 UTC
	// Review [A] 2027-06-07 10:00/12:00 UTC
}

// A blackout is a reservation like any other, so nothing gets past it.
func Example_maintenanceBlackout() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	wing, works := []string{"A", "B"}, booking.Details{Title: "Rewiring", Owner: "maintenance"}
	_, err := booking.Book(ctx, db, "B", hours(10, 11), booking.Details{Title: "Review"})
	check(err)

	_, err = booking.BookLinked(ctx, db, wing, hours(8, 18), works)
	var conflict *booking.ConflictError
	if errors.As(err, &conflict) {
		moved, err := booking.Move(ctx, db, conflict.With, booking.AnyVersion, booking.Change{Rooms: []string{"C"}})
		check(err)
		fmt.Println(moved.Title, "moves to", moved.Rooms)
	}
	_, err = booking.BookLinked(ctx, db, wing, hours(8, 18), works)
	check(err)

	_, err = booking.Book(ctx, db, "A", hours(14, 15), booking.Details{})
	fmt.Println(errors.Is(err, booking.ErrAlreadyBooked))
	// Output:
	// Review moves to [C]
	// true
}

// A person is one more room in the reservation.
func Example_onePlaceAtATime() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	_, err := booking.BookLinked(ctx, db, []string{"A", "person:17"}, hours(10, 11), booking.Details{})
	check(err)

	_, err = booking.BookLinked(ctx, db, []string{"B", "person:17"}, hours(10.5, 12), booking.Details{})
	var conflict *booking.ConflictError
	if errors.As(err, &conflict) {
		fmt.Println(conflict.Room, "is elsewhere", conflict.During)
	}
	// Output: person:17 is elsewhere 2027-06-07 10:00/11:00 UTC
}

func ExampleStore_BookStock() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var gym booking.Store
	check(gym.DefineStock(ctx, db, "yoga", 20))

	for _, party := range []int{12, 9, 8} {
		_, err := gym.BookStock(ctx, db, "yoga", party, hours(18, 19), booking.Details{})
		fmt.Println(party, err)
	}
	left, err := gym.Left(ctx, db, booking.Search{Stock: "yoga"}, []booking.Range{hours(18, 19), hours(19, 20)})
	check(err)
	fmt.Println(left)
	// Output:
	// 12 <nil>
	// 9 booking: sold out (stock "yoga"): the capacity is too small at 2027-06-07T18:00:00Z
	// 8 <nil>
	// [0 20]
}
