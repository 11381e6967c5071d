package proof

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// Each call here is drawn at random, and runs without a transaction, so that whatever
// it went on to do would commit. Its rival has made the same call and stays open.
// The call is stopped while it waits, and only then does the rival roll back.

// A stopper ends a waiting call of the backend pid.
type stopper struct {
	setting string // of the call's session
	stop    func(ctx context.Context, db *pgxpool.Pool, pid uint32, cancel context.CancelFunc) error
}

func TestACallThatIsStoppedMidWaitCommitsNothing(t *testing.T) {
	for name, s := range map[string]stopper{
		"context": {stop: func(_ context.Context, _ *pgxpool.Pool, _ uint32, cancel context.CancelFunc) error {
			cancel()
			return nil
		}},
		"pg_cancel_backend": {stop: func(ctx context.Context, db *pgxpool.Pool, pid uint32, _ context.CancelFunc) error {
			_, err := db.Exec(ctx, "select pg_cancel_backend($1)", pid)
			return err
		}},
		// The first slice of a wait ends at about this time too.
		"statement_timeout": {setting: "set statement_timeout = '100ms'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, db, d := patience(t), openPool(t, bookingtest.NewURL(t)), seeded(0, 0)
			w, err := busyWorld(ctx, db, inModel)
			require.NoError(t, err)
			w.tick = time.Hour
			for stopped := 0; stopped < amount(30, 200); {
				o := w.draw(d, inModel.writes()...)
				if o.needsPool {
					continue
				}
				store := booking.Store{MaxWait: oneOf(d, 0, 10*time.Second, time.Minute)}
				if s.stopMidWait(ctx, t, db, store, o) {
					stopped++
				}
				w.learn(o, o.run(ctx, booking.Store{}, db)) // so that later calls have something to change
			}
		})
	}
}

// stopMidWait reports whether the call had to wait, and so was stopped.
func (s stopper) stopMidWait(ctx context.Context, t *testing.T, db *pgxpool.Pool, store booking.Store, o op) bool {
	rival, err := db.Begin(ctx)
	require.NoError(t, err)
	defer rival.Rollback(ctx) //nolint:errcheck // it is over by now, unless the test has failed
	o.run(ctx, booking.Store{}, rival)
	if !mustWait(ctx, db, o) {
		return false
	}
	before := checksum(ctx, t, db)

	conn, err := pgx.ConnectConfig(ctx, db.Config().ConnConfig)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, s.setting)
	require.NoError(t, err)
	pid := conn.PgConn().PID()
	ask := func(question string) (yes bool) {
		require.NoError(t, db.QueryRow(ctx, question, pid).Scan(&yes))
		return yes
	}
	callCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan reply, 1)
	go func() { done <- o.run(callCtx, store, conn) }()
	for ; !ask("select pg_blocking_pids($1) <> '{}'"); time.Sleep(time.Millisecond) {
		if len(done) > 0 {
			<-done
			return false
		}
	}

	var got reply
	for stopped := false; !stopped; { // a backend that was off the processor can take a cancel for the end of a slice
		if s.stop != nil {
			require.NoError(t, s.stop(ctx, db, pid, cancel))
		}
		select {
		case got = <-done:
			stopped = true
		case <-time.After(5 * time.Second):
			require.NoError(t, ctx.Err(), "%v does not stop", o)
		}
	}
	require.True(t, errors.Is(got.Err, context.Canceled) || hasState(got.Err, pgerrcode.QueryCanceled), "%v gave %v", o, got)
	// The server hears of a context's end only after the caller has.
	for ask("select exists (select from pg_stat_activity where pid = $1 and state = 'active')") {
		time.Sleep(time.Millisecond)
	}
	require.NoError(t, rival.Rollback(ctx))
	require.Equal(t, before, checksum(ctx, t, db), "%v committed", o)
	return true
}

// mustWait tells a call that cannot go on from a pick that only probes its rival for a moment, and then takes another room.
func mustWait(ctx context.Context, db *pgxpool.Pool, o op) (busy bool) {
	for _, got := range o.parts(transact(ctx, db, booking.Store{MaxWait: 10 * time.Millisecond}, o, rolledBack)) {
		busy = busy || errors.Is(got.Err, booking.ErrBusy)
	}
	return busy
}

func checksum(ctx context.Context, t *testing.T, db *pgxpool.Pool) (sum string) {
	require.NoError(t, db.QueryRow(ctx, `select md5(concat(
		array(select r from booking.reservation r order by id), array(select p from booking.pool p order by tenant, name),
		array(select s from booking.stock s order by tenant, name)))`).Scan(&sum))
	return sum
}
