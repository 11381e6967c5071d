// Package boxoffice sells seats together with a place to park. It holds them while the buyer pays, and copes with a payment that comes late or twice.
//
// Whatever has to follow, such as sending tickets or paying money back, is a row in payment or seat_refund.
// That row commits with the booking. A worker of yours takes the rows that are not done.
package boxoffice

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// Tables goes into the application's migrations.
const Tables = `
	create table sale (tenant text, id text, seats bigint not null, parking bigint not null, primary key (tenant, id));
	create table payment (tenant text, id text, sale text not null, outcome text, tickets text[], done boolean not null default false, primary key (tenant, id));
	create table seat_refund (tenant text, sale text, seat text, done boolean not null default false, primary key (tenant, sale, seat))`

// HoldFor is how long a buyer has to pay.
const HoldFor = 10 * time.Minute

// The box office's refusals, besides the library's.
var (
	ErrBegun   = errors.New("boxoffice: the show has begun")
	ErrNoSale  = errors.New("boxoffice: there is no such sale")
	ErrNotSold = errors.New("boxoffice: the sale does not have that seat, or has not been paid for")
)

// A Venue has rows of seats, the best first, and a car park.
type Venue struct {
	Zone    *time.Location
	Rows    [][]string
	Parking int
}

// A Show starts at a local time.
type Show struct {
	Date   calendar.Date
	At     calendar.TimeOfDay
	Length time.Duration
}

// An Office sells for one tenant.
type Office struct {
	db     *pgxpool.Pool
	store  booking.Store
	tenant string
	venue  Venue
}

// Open defines a venue's car park, or brings it up to date.
func Open(ctx context.Context, db *pgxpool.Pool, store booking.Store, tenant string, venue Venue) (*Office, error) {
	o := &Office{db: db, store: store.For(tenant), tenant: tenant, venue: venue}
	return o, o.store.DefineStock(ctx, db, "parking", venue.Parking)
}

func (o *Office) hasBegun(show booking.Range) bool {
	now := time.Now
	if o.store.Now != nil {
		now = o.store.Now
	}
	return !now().Before(show.Start())
}

// Hold takes the best n seats together and a place to park, or nothing, and returns the seats. A double click
// gets the same seats. Give each checkout a new sale, as one whose hold has ended cannot be held again.
func (o *Office) Hold(ctx context.Context, sale string, show Show, n int) (seats booking.Reservation, err error) {
	start, err := calendar.Resolve(show.Date, show.At, o.venue.Zone)
	if err != nil {
		return seats, err
	}
	during, err := booking.NewRange(start, start.Add(show.Length))
	switch {
	case err != nil:
		return seats, err
	case sale == "":
		return seats, &booking.InvalidError{Field: "sale", Reason: "is empty"}
	case o.hasBegun(during):
		return seats, ErrBegun
	}
	err = booking.Retry(ctx, o.db, func(tx pgx.Tx) error {
		lines, err := o.store.BookAll(ctx, tx, []booking.Request{
			{From: booking.Choice{Groups: booking.Runs(n, o.venue.Rows...)}, During: during, Details: booking.Details{Hold: HoldFor, IdempotencyKey: sale + "/seats"}},
			{Stock: "parking", During: during, Details: booking.Details{Hold: HoldFor, IdempotencyKey: sale + "/parking"}},
		})
		if err != nil {
			return err
		}
		added, err := tx.Exec(ctx, "insert into sale values ($1, $2, $3, $4) on conflict do nothing", o.tenant, sale, lines[0].ID, lines[1].ID)
		if err != nil {
			return err
		} else if added.RowsAffected() == 0 && !lines[0].Replayed { // Purge has deleted the sale's lines, and their keys
			return booking.ErrCancelled
		}
		seats = lines[0]
		return nil
	})
	return seats, err
}

// withSale locks a sale's lines, so that its calls take turns. It gives fn their IDs, and the seats as they now stand.
func (o *Office) withSale(ctx context.Context, sale string, fn func(tx pgx.Tx, lines []booking.ID, seats booking.Reservation) error) error {
	return booking.Retry(ctx, o.db, func(tx pgx.Tx) error {
		lines := make([]booking.ID, 2)
		err := tx.QueryRow(ctx, "select seats, parking from sale where tenant = $1 and id = $2", o.tenant, sale).Scan(&lines[0], &lines[1])
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrNoSale
		} else if err != nil {
			return err
		}
		locked, err := o.store.Lock(ctx, tx, lines)
		if errors.Is(err, booking.ErrNotFound) { // Purge has deleted it, but a payment may still come
			return fn(tx, lines, booking.Reservation{Status: booking.Cancelled})
		} else if err != nil {
			return err
		}
		return fn(tx, lines, locked[0])
	})
}

// Extend gives a buyer who is still typing the whole of HoldFor again.
func (o *Office) Extend(ctx context.Context, sale string) error {
	return o.withSale(ctx, sale, func(tx pgx.Tx, lines []booking.ID, _ booking.Reservation) error {
		_, err := o.store.ExtendAll(ctx, tx, lines, HoldFor)
		return err
	})
}

// Failed puts a sale's seats back on sale when its payment has failed, unless another payment has succeeded.
func (o *Office) Failed(ctx context.Context, sale string) error {
	return o.withSale(ctx, sale, func(tx pgx.Tx, lines []booking.ID, _ booking.Reservation) error {
		if _, err := o.store.ReleaseAll(ctx, tx, lines); !errors.Is(err, booking.ErrNotHeld) && !errors.Is(err, booking.ErrNotFound) {
			return err
		}
		return nil
	})
}

// An Outcome is what has to follow from a payment.
type Outcome string

// Each payment gets one of the first three. A repeat of its webhook gets the last.
const (
	SendTickets Outcome = "send the tickets"
	RefundLate  Outcome = "refund, as it is too late"
	RefundTwice Outcome = "refund, as the sale is paid for already"
	SeenBefore  Outcome = "seen before"
)

// Paid handles the webhook of a payment. With SendTickets it returns the seats, which may not be those that were held.
func (o *Office) Paid(ctx context.Context, sale, payment string) (outcome Outcome, tickets []string, err error) {
	if payment == "" {
		return "", nil, &booking.InvalidError{Field: "payment", Reason: "is empty"}
	}
	err = o.withSale(ctx, sale, func(tx pgx.Tx, lines []booking.ID, seats booking.Reservation) error {
		outcome, tickets = SeenBefore, nil
		added, err := tx.Exec(ctx, "insert into payment values ($1, $2, $3) on conflict do nothing", o.tenant, payment, sale)
		if err != nil || added.RowsAffected() == 0 {
			return err
		} else if outcome, tickets, err = o.confirm(ctx, tx, lines, seats); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "update payment set outcome = $3, tickets = $4 where tenant = $1 and id = $2", o.tenant, payment, outcome, tickets)
		return err
	})
	return outcome, tickets, err
}

func (o *Office) confirm(ctx context.Context, tx pgx.Tx, lines []booking.ID, seats booking.Reservation) (Outcome, []string, error) {
	if seats.Status == booking.Confirmed {
		return RefundTwice, nil, nil
	} else if seats.Status == booking.Cancelled || o.hasBegun(seats.During) { // the library would confirm seats in the past
		return RefundLate, nil, nil
	}
	confirmed, err := o.store.ConfirmLateAll(ctx, tx, lines)
	switch {
	case errors.Is(err, booking.ErrSoldOut), errors.Is(err, booking.ErrCancelled): // a line has been lost since it was held
		return RefundLate, nil, nil
	case err != nil:
		return "", nil, err
	}
	return SendTickets, confirmed[0].Rooms, nil
}

// RefundSeat takes one seat back before the show. The place to park goes with the last.
func (o *Office) RefundSeat(ctx context.Context, sale, seat string) error {
	return o.withSale(ctx, sale, func(tx pgx.Tx, lines []booking.ID, seats booking.Reservation) (err error) {
		kept := slices.DeleteFunc(slices.Clone(seats.Rooms), func(s string) bool { return s == seat })
		switch {
		case seats.Status != booking.Confirmed || len(kept) == len(seats.Rooms):
			return ErrNotSold
		case o.hasBegun(seats.During):
			return ErrBegun
		case len(kept) == 0:
			_, err = o.store.CancelAll(ctx, tx, lines)
		default:
			_, err = o.store.Move(ctx, tx, seats.ID, seats.Version, booking.Change{Rooms: kept})
		}
		if err == nil {
			_, err = tx.Exec(ctx, "insert into seat_refund values ($1, $2, $3)", o.tenant, sale, seat)
		}
		return err
	})
}
