package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking/internal/sqlname"
)

// Beginner is a pool or a connection: *pgxpool.Pool or *pgx.Conn.
type Beginner interface {
	BeginTx(ctx context.Context, opts pgx.TxOptions) (pgx.Tx, error)
}

// takeTurn makes callers migrate one at a time, and only then limits waiting:
// a migration queued for a table lock stalls every query that comes after it.
// One key serves the whole database, as schemas share the extension. Both
// effects end with the transaction, which makes them safe behind PgBouncer.
const takeTurn = `
	select pg_advisory_xact_lock(x'626f6f6b696e67'::bigint);
	set local lock_timeout = '2s'`

// Migrate brings the named schema to the latest version, in one transaction.
// The empty name means "booking". It does nothing on a database at that
// version or a newer one, and any number of processes may call it at once.
//
// If it cannot lock a table within two seconds it changes nothing and returns
// an error, rather than stall the application.
func Migrate(ctx context.Context, db Beginner, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	name = cmp.Or(name, sqlname.Default)

	// At READ COMMITTED a caller that waited its turn sees what the last one did.
	err := pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, takeTurn); err != nil {
			return err
		}
		version, err := installed(ctx, tx, name)
		if err != nil || version >= latest {
			return err
		}
		sql, err := SQL(name, version+1, latest)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, sql)
		return err
	})

	var pgErr *pgconn.PgError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &pgErr) && pgErr.Code == pgerrcode.LockNotAvailable:
		return fmt.Errorf("schema: %q is in use and was left unchanged; migrate again when its long transactions have ended: %w", name, err)
	default:
		return fmt.Errorf("schema: migrate %q: %w", name, err)
	}
}

// installed returns the schema's version, or 0 if there is none. Its queries
// are not prepared, so they work behind any pooler whatever the pool's mode.
func installed(ctx context.Context, tx pgx.Tx, name string) (version int, err error) {
	var exists bool
	err = tx.QueryRow(ctx,
		`select exists (select from pg_tables where schemaname = $1 and tablename = 'booking_version')`,
		pgx.QueryExecModeExec, name).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = tx.QueryRow(ctx,
		`select max(version) from `+sqlname.Identifier(name)+`.booking_version`,
		pgx.QueryExecModeExec).Scan(&version)
	return version, err
}
