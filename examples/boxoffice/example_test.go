package boxoffice_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/examples/boxoffice"
	. "github.com/booking/booking/examples/exampletest"
)

var (
	ctx   = context.Background()
	venue = boxoffice.Venue{Zone: Berlin, Rows: [][]string{{"A1", "A2", "A3", "A4", "A5"}, {"B1", "B2", "B3", "B4", "B5"}}, Parking: 3}
	noon  = time.Date(2027, time.March, 27, 12, 0, 0, 0, Berlin)
	show  = boxoffice.Show{Date: calendar.DateOf(noon), At: calendar.TimeOfDay{Hour: 20}, Length: 3 * time.Hour}
)

type fixture struct {
	*boxoffice.Office
	db    *pgxpool.Pool
	store booking.Store
	clock *bookingtest.Clock
}

func open(t testing.TB) fixture {
	db, clock := bookingtest.NewPool(t), bookingtest.NewClock(noon)
	store := booking.Store{Now: clock.Now}
	Must(db.Exec(ctx, boxoffice.Tables))
	return fixture{Must(boxoffice.Open(ctx, db, store, "globe", venue)), db, store, clock}
}

func Example() {
	story := new(Story)
	defer story.End()
	office := open(story)
	paid := func(sale, payment string) {
		outcome, tickets, err := office.Paid(ctx, sale, payment)
		Check(err)
		story.Log(payment, "for", sale+":", outcome, tickets)
	}

	for _, sale := range []string{"Ada", "Ada", "Bob"} { // Ada clicks twice
		story.Log(sale, "holds", Must(office.Hold(ctx, sale, show, 3)).Rooms)
	}
	office.clock.Advance(time.Hour) // both holds expire
	story.Log("Cy holds", Must(office.Hold(ctx, "Cy", show, 3)).Rooms)
	paid("Ada", "payment 1")
	paid("Ada", "payment 1")
	paid("Ada", "payment 2")
	paid("Bob", "payment 3")
	story.Log("Ada gives back B4:", office.RefundSeat(ctx, "Ada", "B4"))
	// Output:
	// Ada holds [A2 A3 A4]
	// Ada holds [A2 A3 A4]
	// Bob holds [B2 B3 B4]
	// Cy holds [A2 A3 A4]
	// payment 1 for Ada: send the tickets [B2 B3 B4]
	// payment 1 for Ada: seen before []
	// payment 2 for Ada: refund, as the sale is paid for already []
	// payment 3 for Bob: refund, as it is too late []
	// Ada gives back B4: <nil>
}
