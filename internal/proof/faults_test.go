package proof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// atBothLevels runs a fault at READ COMMITTED and at SERIALIZABLE.
func atBothLevels(t *testing.T, prepare func(*testing.T) (url string, f fault)) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			if level == pgx.Serializable {
				testdb.Large(t) // most of its calls have to be made again
			}
			url, f := prepare(t)
			require.NoError(t, endure(t, url, level, f))
		})
	}
}

// everyWay is atBothLevels, and then the same fault under a Batcher.
func everyWay(t *testing.T, prepare func(*testing.T) (url string, f fault)) {
	atBothLevels(t, prepare)
	t.Run("batcher", func(t *testing.T) {
		url, f := prepare(t)
		f.batched = true
		require.NoError(t, endure(t, url, pgx.ReadCommitted, f))
	})
}

func TestKilledBackends(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T) (string, fault) {
		url := bookingtest.NewURL(t)
		admin := connect(t, url)
		return url, fault{
			times: amount(10, 100), every: 10, causes: lostConnection,
			strike: func(ctx context.Context) error {
				_, err := admin.Exec(ctx, `select pg_terminate_backend(pid) from (
					select pid from pg_stat_activity
					where datname = current_database() and application_name = $1 and state <> 'idle'
					order by random() limit 1) victim`, loadName)
				return err
			},
		}
	})
}

func TestCancelledContexts(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T) (string, fault) {
		return bookingtest.NewURL(t), fault{
			times: amount(10, 100), every: 10,
			spoil:  func(a *attempt, d dice) { time.AfterFunc(time.Duration(d(2000))*time.Microsecond, a.cancel) },
			causes: func(err error) bool { return errors.Is(err, context.Canceled) || lostConnection(err) },
		}
	})
}

func TestStatementTimeouts(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T) (string, fault) {
		return bookingtest.NewURL(t), fault{
			times: amount(20, 400), every: 2,
			spoil:  func(a *attempt, d dice) { a.setting = fmt.Sprint("statement_timeout = ", 1+d(3)) },
			causes: func(err error) bool { return hasState(err, pgerrcode.QueryCanceled) },
		}
	})
}

func TestLockTimeouts(t *testing.T) {
	t.Parallel()
	atBothLevels(t, func(t *testing.T) (string, fault) {
		return bookingtest.NewURL(t), fault{
			times: amount(10, 200), every: 1,
			spoil: func(a *attempt, d dice) {
				if d.oneIn(2) {
					a.setting = "lock_timeout = 1"
				} else {
					a.store.MaxWait = time.Millisecond
				}
			},
			// The server reports the odd lock timeout as a cancelled query.
			causes: func(err error) bool {
				return errors.Is(err, booking.ErrBusy) || hasState(err, pgerrcode.LockNotAvailable, pgerrcode.QueryCanceled)
			},
		}
	})
}

func TestLostCommitReplies(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T) (string, fault) { return bookingtest.NewURL(t), lostReplies() })
}

func lostReplies() fault {
	return fault{
		times: amount(10, 100), every: 10, replays: amount(3, 15), causes: lostConnection,
		spoil: func(a *attempt, _ dice) {
			a.beforeCommit = func() { a.conn.Conn().PgConn().Conn().(*lossyConn).loseReply.Store(true) }
		},
	}
}

// A lossyConn can be told to hang up when the next reply arrives, by when the
// server has done what it was asked.
type lossyConn struct {
	net.Conn
	loseReply atomic.Bool
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.loseReply.Load() {
		_ = c.Close()
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestServerCrashes(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	_, err := pgserver.Program("postgres")
	testdb.NeedTool(t, err)
	cluster, err := pgserver.StartCluster(t.Context(), pgserver.Options{Fsync: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })

	everyWay(t, func(t *testing.T) (string, fault) {
		conn := connect(t, cluster.URL())
		_, err := conn.Exec(t.Context(), "drop schema if exists booking cascade")
		require.NoError(t, err)
		require.NoError(t, schema.Migrate(t.Context(), conn, ""))
		return cluster.URL(), fault{
			times: 1, strikes: sized(2, 10), every: 80, causes: lostConnection,
			strike: func(ctx context.Context) error {
				cluster.Stop()
				return cluster.Start(ctx)
			},
		}
	})
}

func hasState(err error, codes ...string) bool {
	var pgErr *pgconn.PgError
	return errors.As(err, &pgErr) && slices.Contains(codes, pgErr.Code)
}

func lostConnection(err error) bool {
	var netErr net.Error
	return errors.As(err, &netErr) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) ||
		hasState(err, pgerrcode.AdminShutdown, pgerrcode.CrashShutdown, pgerrcode.CannotConnectNow)
}
