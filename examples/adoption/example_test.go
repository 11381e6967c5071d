package adoption_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/examples/adoption"
	. "github.com/booking/booking/examples/exampletest"
)

var ctx = context.Background()

// The application used to check this table before each insert, so some of its meetings overlap.
const oldTable = `
	create table meeting (
		id bigint generated always as identity primary key, tenant text not null, user_id text not null, room text not null,
		starts_at timestamptz not null, ends_at timestamptz not null, created_at timestamptz not null default now())`

// at is a time in Berlin on Friday 26 March 2027.
func at(hour, minute int) time.Time {
	return time.Date(2027, time.March, 26, hour, minute, 0, 0, Berlin)
}

func hours(from, to int) booking.Range { return booking.MustRange(at(from, 0), at(to, 0)) }

type fixture struct {
	*adoption.Office
	db    *pgxpool.Pool
	store booking.Store
	clock *bookingtest.Clock
}

// open stands for the application's migration tool too, which runs each step in a transaction.
func open(t testing.TB) fixture {
	db, clock := Must(pgxpool.New(ctx, bookingtest.NewEmptyURL(t))), bookingtest.NewClock(at(0, 0))
	t.Cleanup(db.Close)
	for _, step := range append([]string{oldTable}, Must(adoption.Migrations())...) {
		Check(pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return ErrorOf(tx.Exec(ctx, step)) }))
	}
	store := booking.Store{Now: clock.Now}
	return fixture{adoption.New(db, store, "acme", Berlin), db, store, clock}
}

// addOld adds a meeting as the old code did.
func (f fixture) addOld(tenant, user, room string, start, end time.Time) (id int64) {
	Check(f.db.QueryRow(ctx, "insert into meeting (tenant, user_id, room, starts_at, ends_at) values ($1, $2, $3, $4, $5) returning id",
		tenant, user, room, start, end).Scan(&id))
	return id
}

func (f fixture) agenda() (lines []string) {
	for _, m := range Must(f.Agenda(ctx, calendar.DateOf(at(0, 0)))) {
		lines = append(lines, fmt.Sprintf("%s has %s from %s to %s (%s)", m.User, m.Room, m.Start.In(Berlin).Format("15:04"), m.End.In(Berlin).Format("15:04"), m.Problem))
	}
	return lines
}

func Example() {
	story := new(Story)
	defer story.End()
	office := open(story)
	show := func() {
		for _, line := range office.agenda() {
			story.Log("-", line)
		}
	}
	standUp := office.addOld("acme", "Ada", "A", at(9, 0), at(10, 5))
	office.addOld("acme", "Bob", "A", at(10, 0), at(17, 0))
	office.addOld("acme", "Cy", "B", at(15, 0), at(14, 0))

	story.Log("Dee is too early:", ErrorOf(office.Book(ctx, "Dee", "A", hours(13, 14))))
	Check(office.Import(ctx))
	show()
	story.Log("Dee tries again:", booking.Code(ErrorOf(office.Book(ctx, "Dee", "A", hours(13, 14)))))

	story.Log("Ada's meeting is cut short, and Cy's account is erased:")
	Check(office.Move(ctx, standUp, "A", hours(9, 10)))
	Check(office.EraseUser(ctx, "Cy"))
	show()
	// Output:
	// Dee is too early: adoption: some old meetings have not been imported yet
	// - Ada has A from 09:00 to 10:05 ()
	// - Bob has A from 10:00 to 17:00 (overlaps another meeting)
	// - Cy has B from 15:00 to 14:00 (booking: invalid input: During is the zero Range)
	// Dee tries again: already_booked
	// Ada's meeting is cut short, and Cy's account is erased:
	// - Ada has A from 09:00 to 10:00 ()
	// - Bob has A from 10:00 to 17:00 ()
}
