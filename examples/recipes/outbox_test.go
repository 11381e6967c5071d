package recipes

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// work hands notices to handle until none is left. A worker calls it every second or so.
func work(ctx context.Context, db booking.Beginner, handle func(pgx.Tx, booking.Notice) error) error {
	for more := true; more; {
		err := booking.Retry(ctx, db, func(tx pgx.Tx) error {
			notices, err := booking.Store{}.Drain(ctx, tx, 100)
			for _, n := range notices {
				if err := handle(tx, n); err != nil {
					return err // the transaction rolls back, so these notices come again
				}
			}
			more = len(notices) > 0
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Each change queues exactly one mail, though the worker's first run fails half-way.
func Example_outboxWorker() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	check(schema.SetOutbox(ctx, db, "", true))
	check(errorOf(db.Exec(ctx, "create table mail (id serial, text text)")))

	var store booking.Store
	r, err := store.By("user/7", "").Book(ctx, db, "A", hours(10, 11), booking.Details{Title: "Planning"})
	check(err)
	check(errorOf(store.By("front desk", "the room is flooded").Cancel(ctx, db, r.ID, r.Version)))

	queueMail := func(tx pgx.Tx, n booking.Notice) error {
		text := fmt.Sprintf("%s was %s by %s (%q)", n.Reservation.Title, n.Entry.Event, n.Entry.Actor, n.Entry.Reason)
		return errorOf(tx.Exec(ctx, "insert into mail (text) values ($1)", text))
	}
	fmt.Println(work(ctx, db, func(tx pgx.Tx, n booking.Notice) error {
		if n.Entry.Event == booking.EventCancelled {
			return errors.New("the worker crashed")
		}
		return queueMail(tx, n)
	}))
	check(work(ctx, db, queueMail))

	var queued string
	check(db.QueryRow(ctx, `select string_agg(text, E'\n' order by id) from mail`).Scan(&queued))
	fmt.Println(queued)
	// Output:
	// the worker crashed
	// Planning was booked by user/7 ("")
	// Planning was cancelled by front desk ("the room is flooded")
}
