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

// A Kind says when a Querier's next statement commits.
type Kind int

// The kinds.
const (
	Unknown     Kind = iota // a wrapper, which might do either
	Transaction             // when its owner commits
	Autocommit              // at once
)

// holdsConn is a connection of pgxpool, or of pgx's driver for database/sql.
type holdsConn interface{ Conn() *pgx.Conn }

// KindOf returns the kind of q. A type that embeds a pool is Unknown, as its QueryRow may use a transaction from the context.
func KindOf(q Querier) Kind {
	switch q := q.(type) {
	case pgx.Tx:
		return Transaction
	case *pgxpool.Pool:
		return Autocommit
	case *pgxpool.Conn:
		return KindOf(q.Conn())
	case *pgx.Conn:
		if q.PgConn().TxStatus() == 'I' { // idle
			return Autocommit
		}
		return Transaction
	case SQL:
		return q.kind()
	}
	return Unknown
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
