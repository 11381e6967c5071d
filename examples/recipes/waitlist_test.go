package recipes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/testdb"
)

// A waitlist gives out the places of one class, strictly in the order of asking.
type waitlist struct {
	store  booking.Store
	stock  string
	during booking.Range
}

const waitlistTable = "create table waiting (id bigint generated always as identity primary key, stock text, owner text, party int)"

// join puts a party on the list, and serves the list. A walk-in joins too, and so gets only what nobody is waiting for.
func (w waitlist) join(ctx context.Context, db booking.Beginner, owner string, party int) error {
	return w.locked(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "insert into waiting (stock, owner, party) values ($1, $2, $3)", w.stock, owner, party)
		return err
	})
}

// locked runs fn with the list to itself, and then books parties until the first that does not fit.
// Call it to cancel, and from time to time for the holds that have expired.
func (w waitlist) locked(ctx context.Context, db booking.Beginner, fn func(pgx.Tx) error) error {
	return booking.Retry(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtext($1))", w.stock)
		if err == nil {
			err = fn(tx)
		}
		for err == nil {
			var id, party int
			var owner string
			err = tx.QueryRow(ctx, "select id, owner, party from waiting where stock = $1 order by id limit 1", w.stock).Scan(&id, &owner, &party)
			if err == nil {
				_, err = w.store.BookStock(ctx, tx, w.stock, party, w.during, booking.Details{Owner: owner})
			}
			if err == nil {
				_, err = tx.Exec(ctx, "delete from waiting where id = $1", id)
			}
		}
		if errors.Is(err, pgx.ErrNoRows) || errors.Is(err, booking.ErrSoldOut) {
			return nil
		}
		return err
	})
}

// A couple is waiting. One place comes free, and then a hold on another expires. Walk-ins get neither.
func Example_waitlist() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	_, err := db.Exec(ctx, waitlistTable)
	check(err)
	clock := bookingtest.NewClock(at(0))
	class := waitlist{store: booking.Store{Now: clock.Now}, stock: "yoga", during: hours(18, 19)}
	check(class.store.DefineStock(ctx, db, "yoga", 2))
	show := func() {
		fmt.Print("booked:")
		for r, err := range class.store.Reservations(ctx, db, booking.Filter{Stock: "yoga", Statuses: []booking.Status{booking.Confirmed}}) {
			check(err)
			fmt.Print(" ", r.Owner)
		}
		fmt.Println()
	}

	first, err := class.store.BookStock(ctx, db, "yoga", 1, class.during, booking.Details{})
	check(err)
	_, err = class.store.BookStock(ctx, db, "yoga", 1, class.during, booking.Details{Hold: time.Minute})
	check(err)
	check(class.join(ctx, db, "couple", 2))

	check(class.locked(ctx, db, func(tx pgx.Tx) error {
		_, err := class.store.Cancel(ctx, tx, first.ID, first.Version)
		return err
	}))
	check(class.join(ctx, db, "walk-in", 1))
	show()
	clock.Advance(time.Hour)
	check(class.join(ctx, db, "another walk-in", 1))
	show()
	// Output:
	// booked:
	// booked: couple
}
