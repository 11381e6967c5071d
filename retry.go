package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/querier"
)

// Beginner is a pool or a connection: *pgxpool.Pool or *pgx.Conn. A pgx.Tx is
// not one, as a deadlock or a stale snapshot is not cured inside a savepoint.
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
// The error has been through [Classify]. If the reply to COMMIT is lost, it is
// [ErrCommitUnknown], and fn is not run again.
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
	if err = tx.Commit(ctx); querier.MayHaveCommitted(err) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// Retryable reports whether err is a deadlock or a serialization failure, typed
// or raw: one that running the whole transaction again can cure.
func Retryable(err error) bool {
	err = Classify(err)
	return errors.Is(err, ErrDeadlock) || errors.Is(err, ErrSerialization)
}
