package booking

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/sqlname"
)

// Querier is all that an operation needs. pgx.Tx, *pgx.Conn and *pgxpool.Pool
// satisfy it. Every operation is one statement: in a transaction it commits or
// rolls back with the rest, and on a pool or a connection it commits at once.
//
// A write that commits at once gives [ErrCommitUnknown] if its reply is lost or is not waited for.
// So does one on a wrapper of your own, unless that is a pgx.Tx.
type Querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// A Store is configuration only: it has no connection and no goroutine, and can
// be copied and shared freely. The zero value works.
type Store struct {
	// Schema is the name that was given to schema.Migrate. The default is "booking".
	Schema string

	// Links says which rooms may be booked together. The default allows any.
	Links LinkRule

	// MaxWait limits a call's whole wait for rivals' open transactions, counted
	// from when it first meets one. Past it the call takes a last look, and then
	// gives ErrBusy. The transaction goes on, whereas a context's deadline closes
	// the connection. The default is no limit.
	MaxWait time.Duration

	// IgnoreAllotments lets writes, Left and Available go past allotments and stops. It is for a manager, or for a stay that a
	// channel has already confirmed. The capacity still binds, and what is sold counts against other Stores.
	IgnoreAllotments bool

	// Now replaces the clock, for tests. The default is the database's clock.
	Now func() time.Time

	tenant        string
	scoped        bool
	actor, reason string
}

// For returns a Store whose rooms, pools, keys and IDs belong to one tenant, and
// which sees and changes no other's, in any call. With an empty tenant every call gives [ErrInvalid], so
// that a missing tenant cannot reach the reservations of the unscoped Store.
//
// The unscoped Store's Reap, Drain, Verify, CheckDrift and RepairDrift cover every tenant.
func (s Store) For(tenant string) Store {
	s.tenant, s.scoped = tenant, true
	return s
}

// By returns a Store whose writes record who made them and why, in the history and in
// notices. Either may be empty. They are no part of the request that an idempotency key stands for.
func (s Store) By(actor, reason string) Store {
	s.actor, s.reason = actor, reason
	return s
}

func (s Store) check() error {
	if err := sqlname.Check(s.Schema); err != nil {
		return invalid("Schema", err.Error())
	}
	if s.scoped {
		if err := checkName("tenant", s.tenant); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkNotNegative("MaxWait", s.MaxWait), checkText("actor", s.actor, maxNameBytes), checkText("reason", s.reason, maxReasonBytes))
}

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
func FromSQL(tx SQLQuerier) Querier { return querier.SQL{Tx: tx} }
