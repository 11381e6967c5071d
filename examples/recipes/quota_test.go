package recipes

import (
	"context"
	"fmt"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

var courts = []string{"court/1", "court/2"}

// bookWithinQuota books a court for an hour, and one of the member's stock for seven days from the same start. The buffer makes the
// seven days, and the courts have none. It is all one reservation, so a plain Move or Cancel keeps the quota right.
// Keep each booking an hour long, and do not split it: the seven days count from its end.
func bookWithinQuota(ctx context.Context, tx booking.Querier, club booking.Store, member, court string, start time.Time) (booking.Reservation, error) {
	details := booking.Details{Owner: member, Buffer: booking.Buffer{After: 7*24*time.Hour - time.Hour}, RoomBuffers: map[string]booking.Buffer{court: {}}}
	for _, court := range courts { // all of them, as it may move to another
		details.RoomBuffers[court] = booking.Buffer{}
	}
	booked, err := club.BookAll(ctx, tx, []booking.Request{
		{Rooms: []string{court}, Stock: "quota/" + member, During: booking.MustRange(start, start.Add(time.Hour)), Details: details},
	})
	if err != nil {
		return booking.Reservation{}, err
	}
	return booked[0], nil
}

// Each member has a stock of three, and so at most three bookings in any seven days.
func Example_threeBookingsAWeek() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var club booking.Store
	check(club.DefineStock(ctx, db, "quota/17", 3))

	var last booking.Reservation
	for _, day := range []float64{0, 2, 4, 6, 7} {
		r, err := bookWithinQuota(ctx, db, club, "17", "court/1", at(24*day+18))
		fmt.Printf("%s: %q\n", at(24*day).Weekday(), booking.Code(err))
		last = r
	}
	_, err := club.Move(ctx, db, last.ID, last.Version, booking.Change{During: hours(6*24+18, 6*24+19)})
	fmt.Printf("moving the last to Sunday: %q\n", booking.Code(err))
	// Output:
	// Monday: ""
	// Wednesday: ""
	// Friday: ""
	// Sunday: "sold_out"
	// Monday: ""
	// moving the last to Sunday: "sold_out"
}
