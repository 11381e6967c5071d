package querier

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"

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
	if err == nil || pgconn.SafeToRetry(err) || errors.As(err, new(*pgconn.ConnectError)) || LostItsStatement(err) {
		return false
	}
	switch state := SQLState(err); {
	case errors.Is(err, pgx.ErrTxCommitRollback), errors.Is(err, pgx.ErrTxClosed), errors.Is(err, puddle.ErrClosedPool), errors.Is(err, sql.ErrConnDone):
		return false
	case state == "" || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		return true
	case state == pgerrcode.QueryCanceled: // a cancel that comes during a slow commit can be reported after it
		return !InFunction(err)
	default: // a server that shuts down, or a pooler that loses its server, reports that and not the commit
		return pgerrcode.IsConnectionException(state) || pgerrcode.IsOperatorIntervention(state) || cmp.Or(field(err, 'V'), "ERROR") != "ERROR"
	}
}

// aboutAParameter matches the context that the server gives for a parameter that it cannot read, in any language.
var aboutAParameter = regexp.MustCompile(`^[^\n]*\$\d+[^\n]*$`)

// LostItsStatement reports whether a call's parameters did not reach the statement that was prepared for them, so that
// nothing ran. A pooler causes that. They may have found no statement, one that they do not fit, or one that gave no row for them.
func LostItsStatement(err error) bool {
	state := SQLState(err)
	return state == pgerrcode.InvalidSQLStatementName || state == pgerrcode.DuplicatePreparedStatement || errors.Is(err, sql.ErrNoRows) ||
		state == pgerrcode.ProtocolViolation && field(err, 'R') != "" || // a pooler's own errors have this code too, but name no routine
		pgerrcode.IsDataException(state) && aboutAParameter.MatchString(field(err, 'W'))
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
func InFunction(err error) bool { return field(err, 'W') != "" }

// field returns a field of the server's error, by its code in the protocol.
func field(err error, code byte) string {
	var pgErr *pgconn.PgError
	var pq interface{ Get(byte) string }
	var bun interface{ Field(byte) string }
	switch {
	case errors.As(err, &pgErr):
		return map[byte]string{'V': cmp.Or(pgErr.SeverityUnlocalized, pgErr.Severity), 'W': pgErr.Where, 'R': pgErr.Routine}[code]
	case errors.As(err, &pq):
		return pq.Get(code)
	case errors.As(err, &bun):
		return bun.Field(code)
	}
	return ""
}
