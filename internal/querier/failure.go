package querier

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"
)

// notSent is a failure that came before the statement was sent.
type notSent struct{ error }

func (e notSent) Unwrap() error   { return e.error }
func (notSent) SafeToRetry() bool { return true }

// MayHaveCommitted reports whether a COMMIT, or a statement that commits at once, may have taken effect though it gave err.
func MayHaveCommitted(err error) bool {
	var unreachable *pgconn.ConnectError
	if err == nil || pgconn.SafeToRetry(err) || errors.As(err, &unreachable) {
		return false
	}
	for _, nothingCommitted := range []error{pgx.ErrTxCommitRollback, pgx.ErrTxClosed, puddle.ErrClosedPool, sql.ErrConnDone} {
		if errors.Is(err, nothingCommitted) {
			return false
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return true
	}
	// A server that shuts down, or a pooler that loses its server, reports that and not the commit.
	var pgErr *pgconn.PgError
	if errors.As(err, &pgErr) {
		return cmp.Or(pgErr.SeverityUnlocalized, pgErr.Severity) != "ERROR" || pgerrcode.IsConnectionException(pgErr.Code)
	}
	state := SQLState(err)
	return state == "" || pgerrcode.IsConnectionException(state) || pgerrcode.IsOperatorIntervention(state) && state != pgerrcode.QueryCanceled
}

// SQLState returns the code of an error from the server, or "" for any other error.
func SQLState(err error) string {
	var coded interface{ SQLState() string } // pgx and lib/pq
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return field(err, 'C')
}

// InFunction reports whether the server raised err inside a function or a trigger, and not for the statement itself.
func InFunction(err error) bool {
	var pgErr *pgconn.PgError
	if errors.As(err, &pgErr) {
		return pgErr.Where != ""
	}
	return field(err, 'W') != ""
}

// field returns a field of another driver's error, by its code in the protocol.
func field(err error, code byte) string {
	var pq interface{ Get(byte) string }
	var bun interface{ Field(byte) string }
	switch {
	case errors.As(err, &pq):
		return pq.Get(code)
	case errors.As(err, &bun):
		return bun.Field(code)
	}
	return ""
}
