package clinic_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/examples/clinic"
	. "github.com/booking/booking/examples/exampletest"
)

var ctx = context.Background()

// friday is a time in Berlin, two days before its clocks go forward.
func friday(hour, minute int) time.Time {
	return time.Date(2027, time.March, 26, hour, minute, 0, 0, Berlin)
}

func works(from, to int) []calendar.Opening {
	weekdays := []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
	return []calendar.Opening{{Days: weekdays, From: calendar.TimeOfDay{Hour: from}, To: calendar.TimeOfDay{Hour: to}}}
}

var doctors = clinic.Doctors{"Dr A": works(9, 12), "Dr B": works(9, 10)}

func describe(r booking.Reservation) string {
	return fmt.Sprint(r.Owner, " is ", r.Status, " with ", r.Rooms[0], " on ", r.During.Start().In(Berlin).Format("Monday at 15:04"))
}

type fixture struct {
	*clinic.Clinic
	db    *pgxpool.Pool
	store booking.Store
	clock *bookingtest.Clock
}

func open(t testing.TB) fixture {
	db, clock := bookingtest.NewPool(t), bookingtest.NewClock(friday(8, 0))
	store := booking.Store{Now: clock.Now}
	return fixture{clinic.New(db, store, "north", Berlin, doctors), db, store, clock}
}

func Example() {
	story := new(Story)
	defer story.End()
	c := open(story)

	first := Must(c.Book(ctx, "Ada", friday(0, 0)))
	story.Log(describe(first))
	story.Log(describe(Must(c.Book(ctx, "Ada", friday(0, 0)))))
	story.Log(ErrorOf(c.Book(ctx, "Ada", friday(0, 0))))
	story.Log(describe(Must(c.Book(ctx, "Bob", friday(11, 0)))))
	story.Log(describe(Must(c.Reschedule(ctx, "Ada", first.ID, friday(12, 0)))))

	story.Log("Dr A calls in sick:")
	for _, r := range Must(c.SickDay(ctx, "Dr A", calendar.DateOf(friday(0, 0)))) {
		story.Log(describe(r))
	}
	// Output:
	// Ada is confirmed with Dr A on Friday at 09:00
	// Ada is confirmed with Dr A on Friday at 09:30
	// clinic: the patient has too many appointments to come
	// Bob is confirmed with Dr A on Friday at 11:00
	// Ada is confirmed with Dr A on Monday at 09:00
	// Dr A calls in sick:
	// Ada is confirmed with Dr B on Friday at 09:30
	// Bob is cancelled with Dr A on Friday at 11:00
}
