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
//
// On a *sql.DB each call is sent once, though database/sql would by itself send
// it again after a broken connection, when the first may have committed.
func FromSQL(tx SQLQuerier) Querier { return sqlQuerier{tx} }

type sqlQuerier struct{ tx SQLQuerier }

// sqlPool is *sql.DB, or a type that embeds it.
type sqlPool interface {
	Conn(ctx context.Context) (*sql.Conn, error)
}

func (q sqlQuerier) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		args, err := arraysAsText(args)
		if err != nil {
			return err
		}
		tx := q.tx
		if pool, ok := tx.(sqlPool); ok {
			conn, err := pool.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			tx = conn
		}
		return tx.QueryRowContext(ctx, query, args...).Scan(dest...)
	})
}

// A scanFunc is a row whose query runs when it is scanned.
type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// arraysAsText replaces each slice by its text. Not every driver takes a slice, but all take that.
func arraysAsText(args []any) ([]any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		var arrayType uint32
		switch arg.(type) {
		case []string:
			arrayType = pgtype.TextArrayOID
		case []int64:
			arrayType = pgtype.Int8ArrayOID
		default:
			continue
		}
		text, err := pgtype.NewMap().Encode(arrayType, pgtype.TextFormatCode, arg, nil)
		if err != nil {
			return nil, err
		}
		args[i] = nullIfZero(string(text))
	}
	return args, nil
}
