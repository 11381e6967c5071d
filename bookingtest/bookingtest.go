package bookingtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// NewPool returns a pool of up to 32 connections to a new database, with the
// schema installed under its default name. When the test ends the pool is
// closed and the database dropped; a connection still in use fails the test.
func NewPool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return testdb.Pool(t)
}

// NewURL is [NewPool] for database/sql, another process, or a pool configured
// by the test. The URL may hold a password. Connections that are still open
// when the test ends are cut.
func NewURL(t testing.TB) string {
	t.Helper()
	return testdb.URL(t)
}

// NewEmptyURL is [NewURL] without the schema, for an application that
// installs it among its own migrations.
func NewEmptyURL(t testing.TB) string {
	t.Helper()
	return testdb.EmptyURL(t)
}

// AssertInvariants marks the test as failed unless [booking.Store.Verify] finds
// the store sound: no overlap, no drift and the constraint intact. It may be
// called from a cleanup function.
func AssertInvariants(t testing.TB, db booking.Querier, s booking.Store) {
	t.Helper()
	// The test's context is cancelled before its cleanup functions run.
	report, err := s.Verify(context.WithoutCancel(t.Context()), db)
	switch {
	case err != nil:
		t.Errorf("bookingtest: cannot check the invariants: %v", err)
	case !report.OK():
		t.Errorf("bookingtest: the invariants do not hold:\n%s", report.String())
	}
}
