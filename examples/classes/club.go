// Package classes is a sports club. Each class has a waitlist, and each member has a weekly quota of classes and games.
package classes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// Tables goes into the application's migrations.
const Tables = `
	create table waiting (
		turn bigint generated always as identity, tenant text not null, class bigint not null, starts_at timestamptz not null,
		member text not null, party integer not null, primary key (tenant, class, member));
	create index on waiting (tenant, member, starts_at)`

// Quota is how many classes and games a member may have, or wait for, from a Monday to a Sunday.
const Quota = 3

// The club's refusals, besides the library's.
var (
	ErrQuota    = errors.New("classes: the member has used up that week's quota")
	ErrBegun    = errors.New("classes: it has begun")
	ErrNoClass  = errors.New("classes: there is no such class")
	ErrNoGame   = errors.New("classes: the member has no such game, or it is over")
	ErrJoined   = errors.New("classes: the member has joined that class already")
	ErrNoPlace  = errors.New("classes: the member has not joined that class")
	ErrFull     = errors.New("classes: the class is full, or others are waiting for it")
	ErrTooLarge = errors.New("classes: the party is larger than the class")
)

// A Club is one tenant.
type Club struct {
	db     *pgxpool.Pool
	store  booking.Store
	tenant string
	zone   *time.Location
}

// New returns a tenant's club.
func New(db *pgxpool.Pool, store booking.Store, tenant string, zone *time.Location) *Club {
	return &Club{db: db, store: store.For(tenant), tenant: tenant, zone: zone}
}

func (c *Club) now() time.Time {
	if c.store.Now != nil {
		return c.store.Now().Truncate(time.Second)
	}
	return time.Now().Truncate(time.Second)
}

var confirmed = []booking.Status{booking.Confirmed}

// forMember runs fn in a transaction, which any error takes back whole. One member's calls take turns, and at
// READ COMMITTED each sees what the one before has done, so withinQuota can rely on its count.
func (c *Club) forMember(ctx context.Context, member string, fn func(pgx.Tx) error) error {
	if member == "" {
		return &booking.InvalidError{Field: "member", Reason: "is empty"}
	}
	return booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}}.Do(ctx, c.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtext($1), hashtext($2))", c.tenant, member); err != nil {
			return err
		}
		return fn(tx)
	})
}

// withinQuota follows a write, and fails if the member now has too much in the week of some time.
// A place on a list counts, so serving a list never has to ask about quotas.
func (c *Club) withinQuota(ctx context.Context, tx pgx.Tx, member string, t time.Time) error {
	t = t.In(c.zone)
	monday := calendar.DateOf(time.Date(t.Year(), t.Month(), t.Day()-(int(t.Weekday())+6)%7, 0, 0, 0, 0, time.UTC))
	weeks, err := calendar.Rule{Zone: c.zone, First: monday, Repeat: calendar.Weekly, Count: 1, WholeDays: 7}.Ranges()
	if err != nil {
		return err
	}
	week := weeks[0]

	// The lists are read first. A place that is served meanwhile is then seen twice, under one name, and is never missed.
	rows, _ := tx.Query(ctx, `select class::text from waiting where tenant = $1 and member = $2
		and starts_at >= $3 and starts_at < $4 and starts_at > $5`, c.tenant, member, week.Start(), week.End(), c.now())
	var class string
	counted := map[string]bool{}
	if _, err := pgx.ForEachRow(rows, []any{&class}, func() error { counted[class] = true; return nil }); err != nil {
		return err
	}
	for r, err := range c.store.Reservations(ctx, tx, booking.Filter{Owner: member, Within: week, Statuses: confirmed}) {
		switch {
		case err != nil:
			return err
		case !week.Contains(r.During.Start()):
		case r.Stock != "":
			counted[r.Ref] = true
		default:
			counted[fmt.Sprint(r.ID)] = true
		}
	}
	if len(counted) > Quota {
		return ErrQuota
	}
	return nil
}
