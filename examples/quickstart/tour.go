package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

const callers = 20

// The rooms stand in a row, with folding walls between them.
var rooms = []string{"A", "B", "C"}

func hours(from, to int) booking.Range {
	at := func(hour int) time.Time { return time.Date(2027, time.June, 7, hour, 0, 0, 0, time.UTC) }
	return booking.MustRange(at(from), at(to))
}

func tour(ctx context.Context, out io.Writer, pool *pgxpool.Pool, schemaName string) error {
	if err := schema.Migrate(ctx, pool, schemaName); err != nil {
		return err
	}
	store := booking.Store{Schema: schemaName, Links: booking.Adjacent(rooms...)}

	fmt.Fprintln(out, "One booking may start as another ends.")
	planning, err := store.Book(ctx, pool, "A", hours(9, 10), booking.Details{Title: "Planning"})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  booked   ", describe(planning))
	review, err := store.Book(ctx, pool, "A", hours(10, 11), booking.Details{Title: "Review"})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  booked   ", describe(review))

	fmt.Fprintln(out, "\nAn overlap is refused, and the error names what is in the way.")
	_, err = store.Book(ctx, pool, "A", hours(10, 12), booking.Details{Title: "Interview"})
	var conflict *booking.ConflictError
	if !errors.As(err, &conflict) {
		return errors.Join(errors.New("expected a conflict"), err)
	}
	blocker, err := store.Get(ctx, pool, conflict.With)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  refused  ", conflict)
	fmt.Fprintln(out, "  blocker  ", describe(blocker))

	fmt.Fprintln(out, "\nNeighbouring rooms can be joined; A and C cannot.")
	workshop, err := store.BookLinked(ctx, pool, []string{"A", "B"}, hours(11, 13), booking.Details{Title: "Workshop"})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  booked   ", describe(workshop))
	_, err = store.BookLinked(ctx, pool, []string{"A", "C"}, hours(13, 14), booking.Details{Title: "Party"})
	if !errors.Is(err, booking.ErrNotLinkable) {
		return errors.Join(errors.New("expected A+C to be refused"), err)
	}
	fmt.Fprintln(out, "  refused  ", err)

	fmt.Fprintln(out, "\nA move or a cancel names the version that the caller last saw.")
	review, err = store.Move(ctx, pool, review.ID, review.Version, booking.Change{Rooms: []string{"C"}, During: hours(10, 12)})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  moved    ", describe(review))
	planning, err = store.Cancel(ctx, pool, planning.ID, planning.Version)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "  cancelled", describe(planning))

	fmt.Fprintf(out, "\n%d callers race for the hour that was freed.\n", callers)
	winners, refused, err := race(ctx, pool, store, "A", planning.During)
	if err != nil {
		return err
	}
	for _, winner := range winners {
		fmt.Fprintln(out, "  booked   ", describe(winner))
	}
	fmt.Fprintf(out, "  refused   %d callers\n\n", refused)

	// Read everything back, so that the picture shows what the database holds.
	day := append([]booking.Reservation{planning, review, workshop}, winners...)
	for i, r := range day {
		if day[i], err = store.Get(ctx, pool, r.ID); err != nil {
			return err
		}
	}
	draw(out, hours(9, 13), day)
	return nil
}

// race has every caller ask for the same slot, each in its own transaction.
func race(ctx context.Context, pool *pgxpool.Pool, store booking.Store, room string, during booking.Range) (winners []booking.Reservation, refused int, err error) {
	var (
		results [callers]booking.Reservation
		errs    [callers]error
		wg      sync.WaitGroup
	)
	for i := range callers {
		wg.Go(func() {
			errs[i] = booking.Retry(ctx, pool, func(tx pgx.Tx) (err error) {
				// An application's own writes go in tx too, and commit with the booking.
				results[i], err = store.Book(ctx, tx, room, during, booking.Details{Title: "Race winner"})
				return err
			})
		})
	}
	wg.Wait()

	for i, err := range errs {
		switch {
		case err == nil:
			winners = append(winners, results[i])
		case errors.Is(err, booking.ErrAlreadyBooked):
			refused++
		default:
			return nil, 0, err
		}
	}
	return winners, refused, nil
}

func describe(r booking.Reservation) string {
	return fmt.Sprintf("%s in %s, %s to %s (version %d)", r.Title, strings.Join(r.Rooms, "+"),
		r.During.Start().Format("15:04"), r.During.End().Format("15:04"), r.Version)
}
