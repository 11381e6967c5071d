package querier

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// SQL is a Querier on database/sql.
type SQL struct {
	Tx interface {
		QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	}
}

func (q SQL) kind() Kind {
	kind := Unknown
	switch tx := q.Tx.(type) {
	case driver.Tx:
		kind = Transaction
	case *sql.DB:
		kind = Autocommit
	case *sql.Conn:
		_ = tx.Raw(func(conn any) error { // if this fails, so will the call
			if conn, ok := conn.(holdsConn); ok {
				kind = KindOf(conn.Conn())
			}
			return nil
		})
	}
	return kind
}

// QueryRow sends the query once. Given a pool, database/sql would send it again after a broken connection.
func (q SQL) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		args, err := arraysAsText(args)
		if err != nil {
			return err
		}
		tx := q.Tx
		if pool, ok := tx.(*sql.DB); ok {
			conn, err := pool.Conn(ctx)
			if err != nil {
				return notSent{err}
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
		args[i] = sql.NullString{String: string(text), Valid: len(text) > 0}
	}
	return args, nil
}
