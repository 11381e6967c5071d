package booking

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// SQLQuerier is what [FromSQL] needs. *sql.Tx, *sql.Conn and *sql.DB satisfy it.
type SQLQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// FromSQL lets calls run in a database/sql transaction, with the same typed
// errors. In GORM, pass tx.Statement.ConnPool: tx.ConnPool compiles too, but is
// outside the transaction. In Bun, pass tx.Tx.
func FromSQL(tx SQLQuerier) Querier { return sqlQuerier{tx} }

type sqlQuerier struct{ tx SQLQuerier }

func (q sqlQuerier) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	args = slices.Clone(args)
	for i, arg := range args {
		// Not every driver takes a slice, but all take its text.
		if names, ok := arg.([]string); ok {
			text, err := pgtype.NewMap().Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, names, nil)
			if err != nil {
				return failedRow{err}
			}
			args[i] = nullIfZero(string(text))
		}
	}
	return q.tx.QueryRowContext(ctx, query, args...)
}

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }
