// Package testdb gives tests and Example functions databases of their own, on
// one server that the whole process shares. Package bookingtest is its public
// face.
package testdb

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking/internal/pgserver"
)

const (
	poolSize     = 32
	startTimeout = 5 * time.Minute // Docker may have to pull the image
	adminTimeout = 2 * time.Minute
	closeTimeout = 5 * time.Second
)

// The server is never closed: it goes away with the process.
var (
	shared = sync.OnceValues(func() (server, error) {
		ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
		defer cancel()
		found, err := pgserver.Find(ctx, pgserver.EnvURL)
		if err != nil {
			return server{}, err
		}
		return parseServer(found.URL)
	})
	sharedTemplate = sync.OnceValues(func() (string, error) {
		s, err := shared()
		if err != nil {
			return "", err
		}
		return s.migratedTemplate()
	})
)

// EmptyURL returns the URL of a new database with nothing in it, which is
// dropped when the test ends.
func EmptyURL(t testing.TB) string {
	t.Helper()
	db, err := newEmpty()
	keep(t, db.drop, err)
	return db.url()
}

// URL is EmptyURL with the schema installed.
func URL(t testing.TB) string {
	t.Helper()
	db, err := newMigrated()
	keep(t, db.drop, err)
	return db.url()
}

// Pool returns a pool on a new, migrated database. Both end with the test.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	pool, cleanup, err := newPool(newMigrated)
	keep(t, cleanup, err)
	return pool
}

// ExamplePool is Pool for Example functions, which have no testing.TB. It and
// its cleanup function panic on failure.
func ExamplePool() (*pgxpool.Pool, func()) { return examplePool(newMigrated) }

// EmptyExamplePool is ExamplePool without the schema.
func EmptyExamplePool() (*pgxpool.Pool, func()) { return examplePool(newEmpty) }

func examplePool(create func() (database, error)) (*pgxpool.Pool, func()) {
	must := func(err error) {
		if err != nil {
			panic(fmt.Errorf("bookingtest: %w", err))
		}
	}
	pool, cleanup, err := newPool(create)
	must(err)
	return pool, func() { must(cleanup()) }
}

// keep fails the test if a resource could not be made, and otherwise cleans it
// up when the test ends.
func keep(t testing.TB, cleanup func() error, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("bookingtest: %v", err)
	}
	t.Cleanup(func() {
		if err := cleanup(); err != nil {
			t.Errorf("bookingtest: %v", err)
		}
	})
}

func newDatabase(template string) (database, error) {
	s, err := shared()
	if err != nil {
		return database{}, err
	}
	return s.clone(template)
}

func newEmpty() (database, error) { return newDatabase(emptyTemplate) }

func newMigrated() (database, error) {
	template, err := sharedTemplate()
	if err != nil {
		return database{}, err
	}
	return newDatabase(template)
}

func newPool(create func() (database, error)) (pool *pgxpool.Pool, cleanup func() error, err error) {
	db, err := create()
	if err != nil {
		return nil, nil, err
	}
	config, err := pgxpool.ParseConfig(db.url())
	if err == nil {
		config.MaxConns = poolSize
		pool, err = pgxpool.NewWithConfig(context.Background(), config)
	}
	if err != nil {
		return nil, nil, errors.Join(err, db.drop())
	}
	return pool, func() error { return errors.Join(closePool(pool), db.drop()) }, nil
}

// closePool gives up where Close would wait for ever: on a transaction that a
// failed test left open. Hanging would hide that failure behind a timeout.
func closePool(pool *pgxpool.Pool) error {
	closed := make(chan struct{})
	go func() {
		pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(closeTimeout):
		return fmt.Errorf("the test ended with %d of the pool's connections in use: end every transaction and close all rows",
			pool.Stat().AcquiredConns())
	}
}
