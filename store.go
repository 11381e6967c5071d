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

// A Querier is what a call runs on. pgx.Tx, *pgx.Conn and *pgxpool.Pool satisfy it. Every call is one statement.
// In a transaction it commits or rolls back with the rest, and on a pool or a connection it commits at once.
//
// A Querier counts as a transaction only if it is known to be one: a pgx.Tx, a type that embeds one, a pgx connection
// after BEGIN, or a transaction from [FromSQL]. Any other, such as a wrapper of your own, is taken to commit at once.
//
// A write that commits at once gives [ErrCommitUnknown] if its reply is lost, if its context ends while it
// waits for the reply, or if a cancel or a statement timeout comes too late to be sure that it has stopped the write.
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

	// MaxWait limits the total time that a call waits for other open transactions, counted from when it first has
	// to wait. When the time is up, the call checks once more whether it can go ahead, and gives ErrBusy if it
	// cannot. The default is no limit.
	//
	// Prefer it to a context's deadline: your transaction can go on after ErrBusy, whereas a deadline closes the
	// connection.
	MaxWait time.Duration

	// IgnoreAllotments makes writes, Left and Available disregard allotments and stops. Use it for a manager's
	// booking, or for a stay that a sales channel has already confirmed. The stock's capacity still applies, and
	// what this Store sells still counts towards the allotments when other Stores book.
	IgnoreAllotments bool

	// Now replaces the clock, for tests. The default is the database's clock.
	Now func() time.Time

	tenant        string
	scoped        bool
	actor, reason string
}

// For returns a copy of s for one tenant, such as one hotel of many. The tenant has its own rooms, pools, stocks,
// idempotency keys and reservations, and no call on the copy sees or changes another tenant's.
//
// If tenant is empty, every call gives [ErrInvalid], so that a name that is missing by mistake cannot reach the
// reservations that have no tenant.
//
// On a Store without a tenant, Reap, Drain, Verify, CheckDrift and RepairDrift cover every tenant.
func (s Store) For(tenant string) Store {
	s.tenant, s.scoped = tenant, true
	return s
}

// By returns a copy of s whose writes record who made them and why, in the history and in notices. Either string
// may be empty. They are ignored when requests with one idempotency key are compared, so another actor can repeat
// a request.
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

// FromSQL lets calls run in a database/sql transaction, with the same typed errors. In Bun, pass tx.Tx. In GORM,
// pass tx.Statement.ConnPool, and not tx.ConnPool, which also compiles but runs outside the transaction.
//
// Anything with the methods Commit and Rollback counts as a transaction. On a *sql.Conn or a *sql.DB each call commits at
// once, and is sent only once, even if the connection breaks. Any other wrapper, such as a *sqlx.DB, might send it again. So
// a write through one gives [ErrInvalid]: pass the *sql.DB that it wraps.
func FromSQL(tx SQLQuerier) Querier { return querier.SQL{Tx: tx} }
