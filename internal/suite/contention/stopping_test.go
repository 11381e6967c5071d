package contention

import (
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func stoppedCall(f *Fixture, err error) {
	f.T.Helper()
	var pgErr *pgconn.PgError
	f.ErrorAs(err, &pgErr)
	f.Equal(pgerrcode.QueryCanceled, pgErr.Code)
}

// The cancel comes in the second of two waits, later than a slice that began with
// the first would have ended. It must not be taken for that slice's timeout.
func TestACancelStopsACallThatHasWaitedForTwoRivals(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = 10 * time.Second
	a, _ := f.Open("A", 10, 11)
	b, _ := f.Open("B", 10, 11)
	tx := f.Begin()
	result := f.WaitingIn(tx, a, f.Linking(10, 11, "A", "B"))
	time.Sleep(700 * time.Millisecond)
	f.NoError(a.Rollback(f.Ctx))
	f.UntilBlocked(tx, b, nil)
	time.Sleep(650 * time.Millisecond)
	f.Exec("select pg_cancel_backend($1::integer)", tx.Conn().PgConn().PID())
	stoppedCall(f, Failure(result()))
}

func TestAStatementTimeoutStopsACallAtWork(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = time.Minute
	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local statement_timeout = '1300ms'")))
	stoppedCall(f, Failure(f.S.BookSeries(f.Ctx, tx, Numbered("R", 100), Daily(1000, 10, 11), booking.AllOrNothing, None)))
}

// The server takes a cancel for the end of a slice if it has both to report at once, as when the backend was off
// the processor. So each call is cancelled until it stops, and most must stop at the first.
func TestACancelStopsAPickEveryTime(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 100)...)
	rival := f.Begin()
	f.Must(f.Linking(10, 11, Numbered("U", 100)...)(rival))
	const rounds = 40
	lost := 0
	for round := range rounds {
		tx, done := f.Begin(), make(chan Outcome, 1)
		go func() { done <- Outcome{Err: Failure(f.Picking(PoolP, 10, 11)(tx))} }()
		f.UntilBlocked(tx, rival, done)
		time.Sleep(time.Duration(round) * time.Millisecond / 2)
		for stopped := false; !stopped; {
			f.Exec("select pg_cancel_backend($1::integer)", tx.Conn().PgConn().PID())
			select {
			case o := <-done:
				stoppedCall(f, o.Err)
				stopped = true
			case <-time.After(time.Second):
				lost++
				f.Less(lost, rounds/2)
			}
		}
		f.NoError(tx.Rollback(f.Ctx))
	}
}
