package main

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

const title = "Planning meeting"

// A request asks for all of its rooms or, if it names none, for any unit of the pool.
type request struct {
	rooms  []string
	during booking.Range
	linger func() // the application's own work, between a booking and its commit
}

// errRefused is how every strategy says that the time is taken.
var errRefused = errors.New("refused")

// A database is a pool, or one of its connections.
type database interface {
	booking.Querier
	booking.Beginner
}

// A caller is what a strategy books through.
type caller struct {
	db    database
	site  *site
	tally *tally

	batcher *booking.Batcher
	rows    *rowQueue
}

func newCaller(db database, at *site) caller {
	return caller{db: db, site: at, tally: new(tally), batcher: booking.NewBatcher(db), rows: new(rowQueue)}
}

type tally struct{ retries, deadlocks atomic.Int64 }

// A strategy is one way to book.
type strategy struct {
	name       string
	layout     layout
	settings   settings
	statements []string
	shared     bool // its callers share statements, and have no connection each
	book       func(context.Context, caller, request) error
}

func (s *strategy) isLibrary() bool { return s.layout == libraryTables }

var (
	inTransaction = &strategy{name: "booking", layout: libraryTables,
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error { return c.callLibrary(ctx, tx, q, plain) })
		}}
	onBarePool = &strategy{name: "booking-pool", layout: libraryTables,
		book: func(ctx context.Context, c caller, q request) error { return c.callLibrary(ctx, c.db, q, plain) }}
	keyedInTransaction = &strategy{name: "booking-keyed", layout: libraryTables,
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error { return c.callLibrary(ctx, tx, q, keyedHold) })
		}}

	strategies = []*strategy{
		inTransaction, onBarePool, keyedInTransaction, batcher, keyedBatcher,
		textbook, textbookCTE, onConflict, multiRow, optimistic, pessimistic, serializable, slots, naive,
	}
)

// A manner is how a caller dresses its request.
type manner func(booking.Store) (booking.Store, booking.Details)

func plain(s booking.Store) (booking.Store, booking.Details) { return s, booking.Details{Title: title} }

// keyedHold is what a careful checkout sends: a hold, with a random key and a limit on waiting.
func keyedHold(s booking.Store) (booking.Store, booking.Details) {
	s.MaxWait = 5 * time.Second
	return s, booking.Details{Title: title, Hold: time.Hour, IdempotencyKey: rand.Text()}
}

func strategyNames() (names []string) {
	for _, s := range strategies {
		names = append(names, s.name)
	}
	return names
}

// callLibrary never retries: the library promises one call a transaction without deadlock.
func (c caller) callLibrary(ctx context.Context, tx booking.Querier, q request, dress manner) (err error) {
	store, details := dress(c.site.store())
	switch len(q.rooms) {
	case 0:
		_, err = store.BookAny(ctx, tx, booking.Choice{Pool: poolName}, q.during, details)
	case 1:
		_, err = store.Book(ctx, tx, q.rooms[0], q.during, details)
	default:
		_, err = store.BookLinked(ctx, tx, q.rooms, q.during, details)
	}
	return c.verdictOf(err)
}

func (c caller) verdictOf(err error) error {
	switch {
	case errors.Is(err, booking.ErrAlreadyBooked), errors.Is(err, booking.ErrSoldOut):
		return errRefused
	case errors.Is(err, booking.ErrDeadlock):
		c.tally.deadlocks.Add(1)
	}
	return err
}

func (c caller) transact(ctx context.Context, level pgx.TxIsoLevel, q request, book func(pgx.Tx) error) error {
	tx, err := c.db.BeginTx(ctx, pgx.TxOptions{IsoLevel: level})
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // if it fails, pgx closes the connection, which rolls back too
	if err := book(tx); err != nil {
		return err
	}
	if q.linger != nil {
		q.linger()
	}
	return tx.Commit(ctx)
}

func (o options) wants(s *strategy) bool { return slices.Contains(o.strategies, s.name) }
