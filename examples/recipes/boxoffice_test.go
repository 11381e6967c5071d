package recipes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/testdb"
)

// A boxOffice sells one show: seats together, and a place to park.
type boxOffice struct {
	booking.Store
	rows [][]string
	show booking.Range
}

const boxOfficeTables = `
	create table sale (id text primary key, lines bigint[] not null);
	create table payment (id text primary key)`

// hold takes the best n seats together and one parking place, or nothing. A repeat gives the same.
func (b boxOffice) hold(ctx context.Context, tx pgx.Tx, sale string, n int) ([]booking.Reservation, error) {
	details := func(line string) booking.Details {
		return booking.Details{Hold: 10 * time.Minute, IdempotencyKey: sale + "/" + line}
	}
	held, err := b.BookAll(ctx, tx, []booking.Request{
		{From: booking.Choice{Groups: booking.Runs(n, b.rows...)}, During: b.show, Details: details("seats")},
		{Stock: "parking", During: b.show, Details: details("parking")},
	})
	if err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, "insert into sale values ($1, $2) on conflict do nothing", sale, []booking.ID{held[0].ID, held[1].ID})
	return held, err
}

func (boxOffice) lines(ctx context.Context, tx pgx.Tx, sale string) (ids []booking.ID, err error) {
	err = tx.QueryRow(ctx, "select lines from sale where id = $1", sale).Scan(&ids)
	return ids, err
}

// extend gives a buyer who is still typing ten minutes from now.
func (b boxOffice) extend(ctx context.Context, tx pgx.Tx, sale string) ([]booking.Reservation, error) {
	ids, err := b.lines(ctx, tx, sale)
	if err != nil {
		return nil, err
	}
	return b.ExtendAll(ctx, tx, ids, 10*time.Minute)
}

// What follows from a payment's webhook. A real program would queue it in the same transaction.
type followUp string

const (
	nothingToDo followUp = "seen before"
	sendTickets followUp = "send the tickets"
	refundLate  followUp = "refund: too late"
	refundTwice followUp = "refund: paid already"
)

// paid handles a webhook, which may come late, or twice.
func (b boxOffice) paid(ctx context.Context, tx pgx.Tx, sale, payment string) (followUp, []booking.Reservation, error) {
	recorded, err := tx.Exec(ctx, "insert into payment values ($1) on conflict do nothing", payment)
	if err != nil || recorded.RowsAffected() == 0 {
		return nothingToDo, nil, err
	}
	ids, err := b.lines(ctx, tx, sale)
	if err != nil {
		return nothingToDo, nil, err
	}
	confirmed, err := b.ConfirmLateAll(ctx, tx, ids)
	switch {
	case errors.Is(err, booking.ErrSoldOut), errors.Is(err, booking.ErrAlreadyBooked),
		errors.Is(err, booking.ErrUnknownPool), errors.Is(err, booking.ErrUnknownStock),
		errors.Is(err, booking.ErrCancelled), errors.Is(err, booking.ErrNotFound):
		return refundLate, nil, nil
	case err != nil:
		return nothingToDo, nil, err
	case confirmed[0].Replayed:
		return refundTwice, nil, nil
	}
	return sendTickets, confirmed, nil
}

// refund gives one seat back, and keeps the others. The last one goes with CancelAll.
func (b boxOffice) refund(ctx context.Context, tx pgx.Tx, seats booking.Reservation, seat string) (booking.Reservation, error) {
	kept := slices.DeleteFunc(slices.Clone(seats.Rooms), func(s string) bool { return s == seat })
	return b.Move(ctx, tx, seats.ID, seats.Version, booking.Change{Rooms: kept})
}

// A box office holds an order while the buyer pays, and confirms all of it or none.
func Example_checkout() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	clock := bookingtest.NewClock(at(0))
	office := boxOffice{
		Store: booking.Store{Now: clock.Now}, show: hours(20, 23),
		rows: [][]string{{"A1", "A2", "A3", "A4", "A5"}, {"B1", "B2", "B3", "B4", "B5"}},
	}
	check(office.DefineStock(ctx, db, "parking", 2))
	check(errorOf(db.Exec(ctx, boxOfficeTables)))

	inTx := func(do func(pgx.Tx) error) { check(booking.Retry(ctx, db, do)) }
	var lines []booking.Reservation
	hold := func(sale string) {
		inTx(func(tx pgx.Tx) (err error) { lines, err = office.hold(ctx, tx, sale, 3); return err })
		fmt.Println(sale, "holds", lines[0].Rooms, "and", lines[1].Stock)
	}
	paid := func(sale, payment string) (confirmed []booking.Reservation) {
		var next followUp
		inTx(func(tx pgx.Tx) (err error) { next, confirmed, err = office.paid(ctx, tx, sale, payment); return err })
		fmt.Println(payment, "for", sale+":", next)
		return confirmed
	}

	hold("sale-1")
	hold("sale-1") // a double click
	hold("sale-2")
	clock.Advance(5 * time.Minute)
	inTx(func(tx pgx.Tx) (err error) { lines, err = office.extend(ctx, tx, "sale-1"); return err })
	fmt.Println("sale-1 has", lines[0].HeldUntil.Sub(clock.Now()), "more")

	clock.Advance(time.Hour) // both expire
	hold("sale-3")
	seats := paid("sale-1", "payment-1")[0]
	fmt.Println("sale-1 now has", seats.Rooms)
	paid("sale-1", "payment-1")
	paid("sale-1", "payment-2")
	paid("sale-2", "payment-3")

	inTx(func(tx pgx.Tx) error {
		kept, err := office.refund(ctx, tx, seats, "B4")
		fmt.Println("after a refund it has", kept.Rooms)
		return err
	})
	// Output:
	// sale-1 holds [A2 A3 A4] and parking
	// sale-1 holds [A2 A3 A4] and parking
	// sale-2 holds [B2 B3 B4] and parking
	// sale-1 has 10m0s more
	// sale-3 holds [A2 A3 A4] and parking
	// payment-1 for sale-1: send the tickets
	// sale-1 now has [B2 B3 B4]
	// payment-1 for sale-1: seen before
	// payment-2 for sale-1: refund: paid already
	// payment-3 for sale-2: refund: too late
	// after a refund it has [B2 B3]
}
