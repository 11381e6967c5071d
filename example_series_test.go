package booking_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/internal/testdb"
)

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
