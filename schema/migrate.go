package schema

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/sqlname"
)

// Beginner is a pool or a connection: *pgxpool.Pool or *pgx.Conn.
type Beginner interface {
	BeginTx(ctx context.Context, opts pgx.TxOptions) (pgx.Tx, error)
}

// takeTurn makes callers migrate one at a time. It sets the lock timeout only afterwards, so that waiting for
// another migration does not time out. One key serves the whole database, as schemas share the extension. Both the
// lock and the timeout end with the transaction, which makes them safe behind PgBouncer.
const takeTurn = "select pg_advisory_xact_lock(x'626f6f6b696e67'::bigint);" + limitWaiting

// Migrate brings the named schema to the latest version, in one transaction. The empty name means "booking". Any
// number of processes may call it at once.
//
// It does nothing if the schema is already at that version or a newer one. If the schema is so much newer that it
// no longer has this release's functions, Migrate returns an error.
//
// If it cannot lock a table within two seconds it changes nothing and returns an error, rather than stall the
// application.
//
// It leaves the previous version's functions in place, so programs of the previous release keep working during the
// upgrade and after it. Stop any program that is older than that before you migrate.
func Migrate(ctx context.Context, db Beginner, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	name = cmp.Or(name, sqlname.Default)
	return inTurn(ctx, db, name, "migrate", func(tx pgx.Tx, version int) error {
		if version >= latest {
			return requireFunctions(ctx, tx, name, version)
		}
		// Changes to tables go one at a time. Citus passes such a statement on to
		// its workers with all the text that came with it, which they refuse.
		for _, sql := range append(statements(tablesSQL(name, version+1, latest)), functionsSQL(name, latest)) {
			if _, err := tx.Exec(ctx, sql); err != nil {
				return err
			}
		}
		return nil
	})
}

// requireFunctions returns an error if the schema is so far ahead that it has dropped this program's functions.
func requireFunctions(ctx context.Context, tx pgx.Tx, name string, version int) error {
	var found bool
	err := tx.QueryRow(ctx, `select exists (select from pg_proc join pg_namespace n on n.oid = pronamespace where nspname = $1 and proname = $2)`,
		pgx.QueryExecModeExec, name, sqlname.Stamp("book", latest)).Scan(&found)
	if err == nil && !found {
		return fmt.Errorf("it is at version %d, and has no functions for this program, which is built on version %d; deploy a newer program", version, latest)
	}
	return err
}

// inTurn changes a schema in one transaction, one caller at a time. It passes the installed version to change.
func inTurn(ctx context.Context, db Beginner, name, action string, change func(tx pgx.Tx, version int) error) error {
	isNew := false
	// At READ COMMITTED a caller that waited its turn sees what the last one did.
	err := pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, takeTurn); err != nil {
			return err
		}
		version, err := installed(ctx, tx, name)
		if err != nil {
			return err
		}
		isNew = version == 0
		return change(tx, version)
	})
	switch state := querier.SQLState(err); {
	case state == pgerrcode.LockNotAvailable:
		return fmt.Errorf("schema: %q is in use and was left unchanged; try again when its long transactions have ended: %w", name, err)
	case state == pgerrcode.InsufficientPrivilege && !isNew:
		return fmt.Errorf("schema: %s %q: do this as the schema's owner, or as a member of that role: %w", action, name, err)
	case err != nil:
		return fmt.Errorf("schema: %s %q: %w", action, name, err)
	}
	return nil
}

// statements splits one of our own SQL files into statements. It relies on each statement ending with a semicolon
// at the end of a line, and on function bodies being quoted with $$.
func statements(sql string) (all []string) {
	var statement string
	for line := range strings.Lines(sql) {
		statement += line
		if code, _, _ := strings.Cut(line, "--"); strings.HasSuffix(strings.TrimSpace(code), ";") && strings.Count(statement, "$$")%2 == 0 {
			all, statement = append(all, statement), ""
		}
	}
	return append(all, statement)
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
