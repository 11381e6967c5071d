package booking

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/sqlname"
)

// Querier is all that an operation needs. pgx.Tx, *pgx.Conn and *pgxpool.Pool
// satisfy it. Every operation is one statement: in a transaction it commits or
// rolls back with the rest, and on a pool or a connection it commits at once.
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

	// MaxWait limits a call's whole wait for rivals' open transactions. Past it
	// the call gives ErrBusy and the transaction goes on, whereas a context's
	// deadline closes the connection. It does not cover a table lock, such as a
	// migration's. The default is no limit.
	MaxWait time.Duration

	// Now replaces the clock, for tests. The default is the database's clock.
	Now func() time.Time

	tenant string
	scoped bool
}

// For returns a Store whose rooms, pools, keys and IDs belong to one tenant, and
// which sees no other's. With an empty tenant every call gives [ErrInvalid], so
// that a missing tenant cannot reach the reservations of the unscoped Store.
func (s Store) For(tenant string) Store {
	s.tenant, s.scoped = tenant, true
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
	return checkNotNegative("MaxWait", s.MaxWait)
}

// now is the frozen clock's reading, or NULL for the database's.
func (s Store) now() *time.Time {
	if s.Now == nil {
		return nil
	}
	now := s.Now().UTC().Truncate(time.Microsecond)
	return &now
}

func (s Store) maxWait() *int64 { return nullIfZero(micros(s.MaxWait)) }

// reply is what every SQL function returns: a value or a refusal.
type reply[T any] struct {
	OK      T               `json:"ok"`
	Refused string          `json:"refused"`
	Facts   json.RawMessage `json:"facts"`
}

func (r reply[T]) result() (T, error) {
	if r.Refused != "" {
		return r.OK, refusal(r.Refused, r.Facts)
	}
	return r.OK, nil
}

// call runs one of the schema's functions. Each parameter of function must have
// a cast, and JSON must be sent as a string, for pgx's modes that do not prepare.
func call[T any](ctx context.Context, s Store, tx Querier, function string, args ...any) (T, error) {
	var r reply[T]
	if err := s.check(); err != nil {
		return r.OK, err
	}
	var data []byte
	sql := "select " + sqlname.Identifier(s.Schema) + "." + function
	if err := tx.QueryRow(ctx, sql, args...).Scan(&data); err != nil {
		return r.OK, classifyOwn(err)
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r.OK, unreadable(err)
	}
	return r.result()
}

// change runs an action of change_v1 on version v of a reservation.
func change[T, Args any](ctx context.Context, s Store, tx Querier, action string, id ID, v Version, args Args) (T, error) {
	version, err := v.param("version")
	if err != nil {
		var none T
		return none, err
	}
	return call[T](ctx, s, tx,
		"change_v1($1::text, $2::timestamptz, $3::bigint, $4::text, $5::bigint, $6::integer, $7::jsonb)",
		s.tenant, s.now(), s.maxWait(), action, int64(id), version, jsonParam(args))
}
