package proof

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
)

// loadName marks a test's pools in pg_stat_activity.
const loadName = "booking proof"

func openPool(t *testing.T, url string, adjust ...func(*pgx.ConnConfig)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 16
	config.ConnConfig.RuntimeParams["application_name"] = loadName
	for _, f := range adjust {
		f(config.ConnConfig)
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// empty also restarts the IDs, as rapid needs a failure to repeat word for word.
func empty(ctx context.Context, db *pgxpool.Pool) error {
	_, err := db.Exec(ctx, "truncate booking.reservation, booking.pool, booking.stock, booking.allotment, booking.outbox restart identity cascade")
	return err
}

// deadlocks closes the pool and reads the server's own count, to which a backend
// may add only as it exits.
func deadlocks(t *testing.T, pool *pgxpool.Pool) (n int) {
	t.Helper()
	pool.Close()
	ctx, conn := patience(t), connect(t, pool.Config().ConnString())
	for open := true; open; time.Sleep(5 * time.Millisecond) {
		require.NoError(t, conn.QueryRow(ctx, `select exists (
			select from pg_stat_activity where datname = current_database() and application_name = $1)`, loadName).Scan(&open))
	}
	require.NoError(t, conn.QueryRow(ctx, "select deadlocks from pg_stat_database where datname = current_database()").Scan(&n))
	return n
}

// An ending is what becomes of a call's transaction.
type ending string

const (
	bare       ending = "without a transaction"
	committed  ending = "committed"
	rolledBack ending = "rolled back"
)

func (o op) drawEnding(d dice) ending {
	if o.needsPool {
		return bare
	} else if o.needsTx {
		return oneOf(d, committed, rolledBack)
	}
	return oneOf(d, bare, bare, bare, committed, committed, committed, committed, rolledBack)
}

// transact makes o the one call of a transaction. It commits after a refusal
// too, which must have left nothing to commit.
func transact(ctx context.Context, db *pgxpool.Pool, s booking.Store, o op, end ending) reply {
	if end == bare {
		return o.run(ctx, s, db)
	}
	tx, err := db.Begin(ctx)
	if err != nil {
		return reply{Err: err}
	}
	got, finish := o.run(ctx, s, tx), tx.Commit
	if end == rolledBack || got.failed() {
		finish = tx.Rollback
	}
	if err := finish(ctx); err != nil && !got.failed() {
		return reply{Err: err}
	}
	return got
}

// verify leaves out the report's Faults about constraints. A check has to find the harm that a
// sabotaged constraint does, and not merely read the catalog.
func verify(ctx context.Context, db booking.Querier, s booking.Store) error {
	report, err := s.Verify(ctx, db)
	report.Faults = filter(report.Faults, func(fault string) bool { return !strings.HasPrefix(fault, "constraint ") })
	if err == nil && !report.OK() {
		return errors.New(report.String())
	}
	return err
}

// everything lists the reservations of every tenant.
func everything(ctx context.Context, db booking.Querier, s booking.Store) (all []booking.Reservation, err error) {
	for _, tenant := range tenants {
		got := allPages(ctx, scoped(s, tenant), db, booking.Filter{Limit: 1000})
		if got.Err != nil {
			return nil, got.Err
		}
		all = append(all, got.Reservations...)
	}
	return all, nil
}
