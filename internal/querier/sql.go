package querier

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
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

// These are failures of a wrapper.
var (
	ErrMayRepeat = errors.New("is a wrapper that may send a write twice; give FromSQL the *sql.Tx, *sql.Conn or *sql.DB that it wraps")
	errEmptyRow  = errors.New("the statement could not be prepared, and the wrapper gave no cause, as GORM does with PrepareStmt; " +
		"check the connection and that the schema is migrated, and behind a pooler turn PrepareStmt off")
)

type writing struct{}

// Writing marks the context of a statement that writes. The mark gets through any Querier that wraps an [SQL].
func Writing(ctx context.Context) context.Context { return context.WithValue(ctx, writing{}, true) }

func (q SQL) inTransaction() (in bool) {
	if conn, ok := q.Tx.(*sql.Conn); ok { // only pgx's driver tells
		_ = conn.Raw(func(conn any) error { // if this fails, so will the call
			holder, ok := conn.(interface{ Conn() *pgx.Conn })
			in = ok && InTransaction(holder.Conn())
			return nil
		})
		return in
	}
	_, in = q.Tx.(driver.Tx)
	return in
}

// QueryRow sends a write only once. Given a pool, database/sql would send it again after a broken connection.
// So would a wrapper of a pool, and going round a wrapper might leave its transaction.
func (q SQL) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		args, err := arraysAsText(args)
		if err != nil {
			return err
		}
		switch tx := q.Tx.(type) {
		case driver.Tx, *sql.Conn:
		case *sql.DB:
			conn, err := tx.Conn(ctx)
			if err != nil {
				return notSent{err}
			}
			defer conn.Close()
			q.Tx = conn
		default:
			if ctx.Value(writing{}) != nil {
				return ErrMayRepeat
			}
		}
		if row := q.Tx.QueryRowContext(ctx, query, args...); *row != (sql.Row{}) {
			return row.Scan(dest...)
		}
		return notSent{errEmptyRow}
	})
}

// A scanFunc is a row whose query runs when it is scanned.
type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// arraysAsText replaces each slice by its text. Not every driver takes a slice, but all take that.
func arraysAsText(args []any) (_ []any, err error) {
	args = slices.Clone(args)
	for i := 0; i < len(args) && err == nil; i++ {
		switch args[i].(type) {
		case []string, []int64:
			var text []byte
			text, err = pgtype.NewMap().Encode(0, pgtype.TextFormatCode, args[i], nil) // 0 lets pgx choose the type
			args[i] = sql.NullString{String: string(text), Valid: len(text) > 0}
		}
	}
	return args, err
}
