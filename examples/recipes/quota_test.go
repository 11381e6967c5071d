package recipes

import (
	"context"
	"fmt"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// bookWithinQuota books a court together with one of the member's bookings for that week.
func bookWithinQuota(ctx context.Context, tx booking.Querier, club booking.Store, member string, during booking.Range) ([]booking.Reservation, error) {
	week := during.Start().Truncate(7 * 24 * time.Hour) // from Monday, in UTC
	return club.BookAll(ctx, tx, []booking.Request{
		{Rooms: []string{"court"}, During: during, Details: booking.Details{Owner: member}},
		{Stock: "quota/" + member, During: booking.MustRange(week, week.AddDate(0, 0, 7))},
	})
}

// Each member has a stock of three, and a booking takes one for its whole week.
func Example_threeBookingsAWeek() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var club booking.Store
	check(club.DefineStock(ctx, db, "quota/17", 3))

	for _, day := range []float64{0, 2, 4, 6, 7} {
		during := hours(24*day+18, 24*day+19)
		_, err := bookWithinQuota(ctx, db, club, "17", during)
		fmt.Println(during.Start().Weekday(), err)
	}
	// Output:
	// Monday <nil>
	// Wednesday <nil>
	// Friday <nil>
	// Sunday booking: sold out (stock "quota/17"): the capacity is too small at 2027-06-07T00:00:00Z (at index 1 of the set)
	// Monday <nil>
}
