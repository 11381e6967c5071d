// Package querier knows what the things that run a statement do with it, in pgx and in
// database/sql: whether it is part of a transaction, and whether a failed one may have committed.
package querier

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Querier is booking.Querier.
type Querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// InTransaction reports whether q is known to be a transaction. Anything else is taken to commit each statement at
// once. That includes a wrapper, whose QueryRow may send a statement anywhere.
func InTransaction(q Querier) bool {
	switch q := q.(type) {
	case pgx.Tx:
		return true
	case *pgxpool.Conn:
		return InTransaction(q.Conn())
	case *pgx.Conn:
		return q.PgConn().TxStatus() != 'I' // idle
	case SQL:
		return q.inTransaction()
	}
	return false
}

// Scan runs a statement that returns one value. It takes a pool's connection in a step of
// its own, so that [MayHaveCommitted] can tell a failure to get one from a lost reply.
func Scan[T any](ctx context.Context, q Querier, sql string, args ...any) (value T, err error) {
	if err := ctx.Err(); err != nil {
		return value, notSent{err}
	}
	if pool, ok := q.(*pgxpool.Pool); ok {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return value, notSent{err}
		}
		defer conn.Release()
		q = conn
	}
	err = q.QueryRow(ctx, sql, args...).Scan(&value)
	if err != nil && ctx.Err() != nil && !errors.Is(err, ctx.Err()) { // lib/pq reports only the cancel that it has sent
		err = fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return value, err
}
