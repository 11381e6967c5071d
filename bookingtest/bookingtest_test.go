package bookingtest_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

var (
	ten  = time.Date(2027, time.June, 7, 10, 0, 0, 0, time.UTC)
	hour = booking.MustRange(ten, ten.Add(time.Hour))
)

// recorder keeps the errors that would have failed the test.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestParallelTestsEachGetTheSameSlot(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			pool := bookingtest.NewPool(t)
			t.Cleanup(func() { bookingtest.AssertInvariants(t, pool, booking.Store{}) })
			_, err := booking.Book(t.Context(), pool, "A", hour, booking.Details{})
			require.NoError(t, err)
			_, err = booking.Book(t.Context(), pool, "A", hour, booking.Details{})
			assert.ErrorIs(t, err, booking.ErrAlreadyBooked)
		})
	}
}

func TestPoolServesTwentyCallersAtOnce(t *testing.T) {
	pool := bookingtest.NewPool(t)
	require.GreaterOrEqual(t, pool.Config().MaxConns, int32(20))
	for range 20 {
		conn, err := pool.Acquire(t.Context())
		require.NoError(t, err)
		t.Cleanup(conn.Release)
	}
}

func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	var db *sql.DB
	var name string
	require.True(t, t.Run("user", func(t *testing.T) {
		var err error
		db, err = sql.Open("pgx", bookingtest.NewURL(t))
		require.NoError(t, err)
		var drift int
		require.NoError(t, db.QueryRowContext(t.Context(), booking.DriftQuery).Scan(&drift))
		require.NoError(t, db.QueryRowContext(t.Context(), "select current_database()").Scan(&name))
	}))
	defer db.Close()

	var left int
	row := bookingtest.NewPool(t).QueryRow(t.Context(), "select count(*) from pg_database where datname = $1", name)
	require.NoError(t, row.Scan(&left))
	assert.Zero(t, left)
}

func TestLeakedTransactionFailsTheTestInsteadOfHanging(t *testing.T) {
	t.Parallel()
	var r recorder
	t.Run("user", func(user *testing.T) {
		r.TB = user
		tx, err := bookingtest.NewPool(&r).Begin(t.Context())
		require.NoError(user, err)
		t.Cleanup(func() { _ = tx.Rollback(t.Context()) })
	})
	require.Len(t, r.errors, 1)
	assert.Contains(t, r.errors[0], "1 of the pool's connections in use")
}

func TestAssertInvariants(t *testing.T) {
	pool := bookingtest.NewPool(t)
	failures := func(s booking.Store) []string {
		r := recorder{TB: t}
		bookingtest.AssertInvariants(&r, pool, s)
		return r.errors
	}
	_, err := booking.Book(t.Context(), pool, "A", hour, booking.Details{})
	require.NoError(t, err)
	assert.Empty(t, failures(booking.Store{}))

	unmigrated := failures(booking.Store{Schema: "elsewhere"})
	require.Len(t, unmigrated, 1)
	assert.Contains(t, unmigrated[0], "cannot check")

	_, err = pool.Exec(t.Context(), "update booking.reservation set ends_at = ends_at + interval '1 hour'")
	require.NoError(t, err)
	drifted := failures(booking.Store{})
	require.Len(t, drifted, 1)
	assert.Contains(t, drifted[0], "do not hold")
}
