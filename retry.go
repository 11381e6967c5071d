package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/querier"
)

// A Beginner starts transactions: it is a *pgxpool.Pool or a *pgx.Conn. A pgx.Tx is not a Beginner, because after
// a deadlock or a serialization failure the whole transaction must run again, and not only a savepoint.
type Beginner interface {
	BeginTx(ctx context.Context, opts pgx.TxOptions) (pgx.Tx, error)
}

// A RetryPolicy runs a transaction until it gets past deadlocks and
// serialization failures. The zero value works.
type RetryPolicy struct {
	// Tx are the transaction's options. The default is the server's.
	Tx pgx.TxOptions
	// Attempts is how many times the transaction may run. The default is 10.
	Attempts int
}

const (
	defaultAttempts = 10
	firstBackoff    = 10 * time.Millisecond
	maxBackoff      = time.Second
)

// Retry is [RetryPolicy.Do] with the default policy.
func Retry(ctx context.Context, db Beginner, fn func(pgx.Tx) error) error {
	return RetryPolicy{}.Do(ctx, db, fn)
}

// Do runs fn in a transaction, which it commits if fn returns nil and otherwise
// rolls back. After a [Retryable] error it runs fn again in a new transaction,
// so fn should have no effect outside the database. The pause between attempts
// is random, up to a limit that doubles from 10 ms to 1 s.
//
// Do passes any error through [Classify]. If COMMIT is cancelled, or its reply is lost, it gives
// [ErrCommitUnknown], and does not run fn again.
func (p RetryPolicy) Do(ctx context.Context, db Beginner, fn func(pgx.Tx) error) error {
	if p.Attempts < 0 {
		return invalid("Attempts", "is negative")
	}
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		err := Classify(p.once(ctx, db, fn))
		if !Retryable(err) || attempt == cmp.Or(p.Attempts, defaultAttempts) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting to retry after: %w", ctx.Err(), err)
		case <-time.After(rand.N(backoff)):
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

func (p RetryPolicy) once(ctx context.Context, db Beginner, fn func(pgx.Tx) error) error {
	tx, err := db.BeginTx(ctx, p.Tx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // if it fails, pgx closes the connection, which rolls back too
	if err := fn(tx); err != nil {
		return err
	}
	if err = tx.Commit(ctx); querier.MayHaveCommitted(err) || querier.SQLState(err) == pgerrcode.QueryCanceled {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// Retryable reports whether err is a deadlock or a serialization failure, so that running the whole transaction
// again may succeed. It recognizes both this package's errors and the driver's.
func Retryable(err error) bool {
	err = Classify(err)
	return errors.Is(err, ErrDeadlock) || errors.Is(err, ErrSerialization)
}
