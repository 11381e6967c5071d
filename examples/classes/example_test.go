package classes_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/examples/classes"
	. "github.com/booking/booking/examples/exampletest"
)

var ctx = context.Background()

// hour starts on a day of March 2027, in Berlin. The 22nd is a Monday, and the clocks go forward on the 28th.
func hour(day, start int) booking.Range {
	t := time.Date(2027, time.March, day, start, 0, 0, 0, Berlin)
	return booking.MustRange(t, t.Add(time.Hour))
}

// A fixture is a club with two classes in one studio, which has five places.
type fixture struct {
	*classes.Club
	db              *pgxpool.Pool
	store           booking.Store
	clock           *bookingtest.Clock
	monday, tuesday booking.ID
}

func open(t testing.TB) fixture {
	f := fixture{db: bookingtest.NewPool(t), clock: bookingtest.NewClock(hour(22, 8).Start())}
	f.store = booking.Store{Now: f.clock.Now}
	f.Club = classes.New(f.db, f.store, "river", Berlin)
	Must(f.db.Exec(ctx, classes.Tables))
	Check(f.DefineStudio(ctx, "studio", 5))
	f.monday, f.tuesday = Must(f.Schedule(ctx, "Yoga", "studio", hour(22, 18))), Must(f.Schedule(ctx, "Yoga", "studio", hour(23, 18)))
	return f
}

func (f fixture) attending(class booking.ID) (members []string) {
	for r, err := range f.store.For("river").Reservations(ctx, f.db, booking.Filter{Ref: fmt.Sprint(class), Statuses: []booking.Status{booking.Confirmed}}) {
		Check(err)
		members = append(members, r.Owner)
	}
	return members
}

func Example() {
	story := new(Story)
	defer story.End()
	club := open(story)

	story.Log("Ada and three friends get in:", Must(club.Join(ctx, "Ada", club.monday, 4)))
	story.Log("Bob and a friend get in:", Must(club.Join(ctx, "Bob", club.monday, 2)))
	story.Log("Cy gets the last place, ahead of them:", Must(club.Join(ctx, "Cy", club.monday, 1)))
	Check(club.Switch(ctx, "Ada", club.monday, club.tuesday))
	story.Log("Ada switches to Tuesday, so Monday has", club.attending(club.monday))

	Must(club.Play(ctx, "Cy", 1, hour(24, 18)))
	Must(club.Play(ctx, "Cy", 1, hour(25, 18)))
	story.Log("Cy wants a third game on Sunday night:", ErrorOf(club.Play(ctx, "Cy", 1, hour(28, 23))))
	story.Log("or an hour later, on Monday:", ErrorOf(club.Play(ctx, "Cy", 1, hour(29, 0))))
	// Output:
	// Ada and three friends get in: true
	// Bob and a friend get in: false
	// Cy gets the last place, ahead of them: false
	// Ada switches to Tuesday, so Monday has [Bob Cy]
	// Cy wants a third game on Sunday night: classes: the member has used up that week's quota
	// or an hour later, on Monday: <nil>
}
