package contention

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// crossBookings runs two transactions that book A and B in opposite orders, and
// makes both take their first room before either asks for its second.
func crossBookings(f *Fixture, policy booking.RetryPolicy) (errs [2]error, runs int32) {
	var firstTaken, callers sync.WaitGroup
	var count atomic.Int32
	firstTaken.Add(2)
	for i, order := range [][]string{{"A", "B"}, {"B", "A"}} {
		meet := sync.OnceFunc(func() { firstTaken.Done(); firstTaken.Wait() })
		callers.Go(func() {
			errs[i] = policy.Do(f.Ctx, f.DB, func(tx pgx.Tx) error {
				count.Add(1)
				err := Failure(f.Booking(order[0], 10, 11)(tx))
				if meet(); err != nil {
					return err
				}
				return Failure(f.Booking(order[1], 10, 11)(tx))
			})
		})
	}
	callers.Wait()
	if errs[0] != nil {
		errs[0], errs[1] = errs[1], errs[0]
	}
	return errs, count.Load()
}

func TestADeadlockOfSeveralCallsIsErrDeadlock(t *testing.T) {
	for name, s := range map[string]booking.Store{"no MaxWait": {}, "long MaxWait": {MaxWait: Patience}} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.S = s
			errs, _ := crossBookings(f, booking.RetryPolicy{Attempts: 1})
			var pgErr *pgconn.PgError
			f.NoError(errs[0])
			f.ErrorIs(errs[1], booking.ErrDeadlock)
			f.ErrorAs(errs[1], &pgErr)
			f.Equal(pgerrcode.DeadlockDetected, pgErr.Code)
			f.Equal(1, f.Deadlocks())
		})
	}
}

func TestRetryCuresADeadlock(t *testing.T) {
	f := Setup(t)
	errs, runs := crossBookings(f, booking.RetryPolicy{})
	f.NoError(errs[0])
	f.ErrorIs(errs[1], booking.ErrAlreadyBooked)
	f.GreaterOrEqual(runs, int32(3))
	f.Equal(2, f.Count("booking.reservation"))
}

func TestRetryStops(t *testing.T) {
	f := Setup(t)
	runs := 0
	fail := func(tx pgx.Tx) error {
		runs++
		return Failure(tx.Exec(f.Ctx, "do $$ begin raise serialization_failure; end $$"))
	}
	f.ErrorIs(booking.RetryPolicy{Attempts: 3}.Do(f.Ctx, f.DB, fail), booking.ErrSerialization)
	f.Equal(3, runs, "after its attempts")

	ctx, cancel := context.WithCancel(f.Ctx)
	f.ErrorIs(booking.Retry(ctx, f.DB, func(tx pgx.Tx) error { defer cancel(); return fail(tx) }), context.Canceled)
	f.Equal(4, runs, "when the context ends")

	own := errors.New("own")
	f.Equal(own, booking.Retry(f.Ctx, f.DB, func(tx pgx.Tx) error {
		runs++
		f.Must(f.Booking("A", 10, 11)(tx))
		return own
	}))
	f.Equal(5, runs, "at any other error")

	f.Panics(func() {
		_ = booking.Retry(f.Ctx, f.DB, func(tx pgx.Tx) error { panic(f.Must(f.Booking("A", 10, 11)(tx))) })
	})
	f.Must(f.WithoutWaiting(f.Booking("A", 10, 11)))
	f.Invalid("Attempts", booking.RetryPolicy{Attempts: -1}.Do(f.Ctx, f.DB, fail))
}

func TestRetryTellsAFailedCommitFromAnUnknownOne(t *testing.T) {
	f := Setup(t)
	f.Exec(`
		create table at_commit (statement text);
		create function run() returns trigger language plpgsql as $$ begin execute new.statement; return null; end $$;
		create constraint trigger run after insert on at_commit initially deferred for each row execute function run()`)
	runs := 0
	commit := func(statement string) error {
		return booking.RetryPolicy{Attempts: 2}.Do(f.Ctx, f.DB, func(tx pgx.Tx) error {
			runs++
			return Failure(tx.Exec(f.Ctx, "insert into at_commit values ($1)", statement))
		})
	}

	f.ErrorIs(commit("do $x$ begin raise serialization_failure; end $x$"), booking.ErrSerialization)
	f.Equal(2, runs)
	err := commit("select 1/0")
	f.Error(err)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
	f.ErrorIs(commit("select pg_terminate_backend(pg_backend_pid()), pg_sleep(10)"), booking.ErrCommitUnknown)
	f.Equal(4, runs)
}

func TestClassify(t *testing.T) {
	for code, want := range map[string]error{
		"23P01": booking.ErrAlreadyBooked, "40P01": booking.ErrDeadlock, "40001": booking.ErrSerialization,
	} {
		raw := fmt.Errorf("mine: %w", &pgconn.PgError{Code: code})
		typed := booking.Classify(raw)
		require.ErrorIs(t, typed, want)
		require.ErrorIs(t, typed, raw)
		assert.Same(t, typed, booking.Classify(typed))
		assert.Equal(t, code != "23P01", booking.Retryable(raw))
	}
	for _, err := range []error{nil, booking.ErrBusy, &pgconn.PgError{Code: "42P01"}} {
		assert.Equal(t, err, booking.Classify(err))
		assert.False(t, booking.Retryable(err))
	}
}
