package environment

import (
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/pgserver"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// The server puts off a cancel until the commit is over, and then reports it as it logs the slow statement.
func TestACancelThatIsReportedAfterASlowCommitIsInDoubt(t *testing.T) {
	t.Parallel()
	testdb.Large(t) // only a server that flushes its commits delays them
	testdb.NeedTool(t, Failure(pgserver.Program("postgres")))
	cluster, err := pgserver.StartCluster(t.Context(), pgserver.Options{Fsync: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	f := SetupOn(t, Connect(t, cluster.URL(), func(*pgxpool.Config) {}), booking.Store{})
	f.NoError(schema.Migrate(f.Ctx, f.DB, ""))

	for name, book := range map[string]func(db *pgx.Conn, op Op) error{
		"in Retry": func(db *pgx.Conn, op Op) error {
			return booking.Retry(f.Ctx, db, func(tx pgx.Tx) error { return Failure(op(tx)) })
		},
		"at once": func(db *pgx.Conn, op Op) error { return Failure(op(db)) },
	} {
		db := Read(pgx.Connect(f.Ctx, cluster.URL()+
			"&default_query_exec_mode=simple_protocol&commit_delay=100000&commit_siblings=0&log_min_duration_statement=50"))(f, func() {})
		defer db.Close(f.Ctx)
		// The delay is an uninterruptible sleep, which no view shows. So this cancels once the backend has written and has
		// had time to reach it, and tries again if the cancel has come too early or too late.
		var err error
		for hour, booked := 0.0, false; err == nil || !booked; hour++ {
			f.Less(hour, 100.0, "no cancel was reported after a commit")
			done := make(chan error, 1)
			go func() { done <- book(db, f.Booking(name, hour, hour+1)) }()
			f.Eventually(func() bool {
				return len(done) > 0 || Scalar[bool](f, f.DB, `select count(pg_cancel_backend(pid)) > 0 from pg_stat_activity
					where pid = $1 and backend_xid is not null and clock_timestamp() > query_start + interval '60 ms'`,
					db.PgConn().PID())
			}, Patience, time.Millisecond)
			err = <-done
			booked = len(f.List(booking.Filter{Room: name, Within: Hours(hour, hour+1)})) > 0
		}
		var pgErr *pgconn.PgError
		f.ErrorAs(err, &pgErr)
		f.Equal(pgerrcode.QueryCanceled, pgErr.Code)
		f.ErrorIs(err, booking.ErrCommitUnknown, name)
	}
}

func TestACancelFromInsideTheFunctionIsNotInDoubt(t *testing.T) {
	f := Setup(t)
	f.Open("A", 10, 11)
	db := Connect(t, f.DB.Config().ConnString(), WithSettings(map[string]string{"statement_timeout": "500"}))
	err := Failure(f.Booking("A", 10, 11)(db))
	f.ErrorContains(err, pgerrcode.QueryCanceled)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
}
