package booking

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/sqlname"
)

// These errors are refusals. After one of them the call has changed nothing and holds no lock, and the caller's
// transaction can go on. Test for them with [errors.Is], because they are wrapped in errors that name the
// reservation, pool or stock.
var (
	// ErrAlreadyBooked means that the time is taken. A [*ConflictError] names the reservation that has it.
	ErrAlreadyBooked = errors.New("booking: already booked")
	// ErrSoldOut means that too few rooms of a [Choice] are free, or that too little of a stock is left. For a
	// stock, a [*SoldOutError] has the details. The answer is final: it does not count other transactions'
	// uncommitted bookings, which might yet roll back.
	ErrSoldOut = errors.New("booking: sold out")
	// ErrBusy means that Store.MaxWait, or the session's lock_timeout, ran out while the call was waiting for
	// another transaction. The time may still be free, so ask again.
	ErrBusy = errors.New("booking: busy: gave up waiting for another transaction; ask again")
	// ErrStaleVersion means that the reservation has changed since the caller
	// read it. A [*StaleError] has its current version.
	ErrStaleVersion = errors.New("booking: stale version")
	// ErrNotFound means that the Store's tenant has no reservation, or series, with that ID.
	ErrNotFound = errors.New("booking: no such reservation")
	// ErrUnknownPool means that DefinePool has not been called for that name.
	ErrUnknownPool = errors.New("booking: no such pool; define it with DefinePool")
	// ErrUnknownStock means that DefineStock has not been called for that name.
	ErrUnknownStock = errors.New("booking: no such stock; define it with DefineStock")
	// ErrHoldExpired means that the hold's deadline has passed.
	ErrHoldExpired = errors.New("booking: the hold has expired")
	// ErrNotHeld means that a call that needs a hold was given a confirmed reservation.
	ErrNotHeld = errors.New("booking: the reservation is not a hold")
	// ErrCancelled means that the reservation has been cancelled.
	ErrCancelled = errors.New("booking: the reservation is cancelled")
	// ErrKeyReused means that the idempotency key belongs to a different request.
	ErrKeyReused = errors.New("booking: the idempotency key was used for a different request")
	// ErrNotLinkable means that Store.Links does not allow these rooms together.
	ErrNotLinkable = errors.New("booking: the link rule does not allow these rooms together")
	// ErrInvalid means bad input, or input past a limit. An [*InvalidError] names the field.
	ErrInvalid = errors.New("booking: invalid input")
)

// These errors are failures. After one of them the caller's transaction is over. The driver's
// own error, such as a *pgconn.PgError, stays reachable through [errors.As].
var (
	// ErrDeadlock is SQLSTATE 40P01. Run the transaction again, as [Retry] does.
	ErrDeadlock = errors.New("booking: deadlock; run the transaction again")
	// ErrSerialization is SQLSTATE 40001. Run the transaction again, as [Retry] does.
	ErrSerialization = errors.New("booking: serialization failure; run the transaction again")
	// ErrCommitUnknown means that the write may have happened: the reply to its commit was lost, or the caller
	// stopped waiting for it. It comes from [Retry], a [Batcher], or a write outside a transaction, and wraps the
	// cause, such as a context's error. It is safe to repeat a booking with the same idempotency key, or a change
	// with the same version.
	ErrCommitUnknown = errors.New("booking: the write may or may not have committed; repeat it with the same idempotency key or version")
	// ErrNotMigrated means that the database lacks the version of the schema that this release needs.
	ErrNotMigrated = errors.New("booking: the database lacks version " + strconv.Itoa(sqlname.Version) + " of the schema; run schema.Migrate")
)

// A ConflictError names the reservation that is in the way. It matches [ErrAlreadyBooked].
//
// With is 0 in two cases. The conflict may be with an earlier request of the same [Store.BookAll], which has no ID.
// Or the other reservation may have gone before the call could read it, and During is then the time that was asked for.
type ConflictError struct {
	Room   string `json:"room"`
	During Range  `json:"during"` // the time for which the other reservation has Room, including its buffer
	With   ID     `json:"with"`   // the other reservation
}

func (e *ConflictError) Error() string {
	text := fmt.Sprintf("booking: room %q is already booked %s", e.Room, e.During)
	if e.With == 0 {
		return text
	}
	return fmt.Sprintf("%s (reservation %d)", text, e.With)
}

// Unwrap returns [ErrAlreadyBooked].
func (e *ConflictError) Unwrap() error { return ErrAlreadyBooked }

// A SoldOutError names an instant at which a stock has too little left. It matches [ErrSoldOut].
type SoldOutError struct {
	Stock     string    `json:"stock"`
	At        time.Time `json:"at"`        // the first instant at which the least is left, in UTC; it may be in a buffer
	Allotment bool      `json:"allotment"` // true if an allotment or a stop refused the sale, and false if the capacity did
}

func (e *SoldOutError) Error() string {
	cause := "the capacity is too small"
	if e.Allotment {
		cause = "sales are stopped or the allotment is too small"
	}
	return fmt.Sprintf("booking: sold out (stock %q): %s at %s", e.Stock, cause, e.At.Format(time.RFC3339Nano))
}

// Unwrap returns [ErrSoldOut].
func (e *SoldOutError) Unwrap() error { return ErrSoldOut }

// A RequestError comes from a call that takes a list, such as [Store.BookAll], [Store.ConfirmAll] or
// [Store.Allot]. It says which item of the list was refused, and why.
type RequestError struct {
	Index int // the item's position in the list, from 0
	Err   error
}

func (e *RequestError) Error() string {
	return fmt.Sprintf("%v (at index %d of the list)", e.Err, e.Index)
}

// Unwrap returns Err.
func (e *RequestError) Unwrap() error { return e.Err }

// A StaleError gives the current version of a reservation that has changed. It matches [ErrStaleVersion].
type StaleError struct {
	Current Version
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("booking: stale version: the reservation is at version %d; read it again", e.Current)
}

// Unwrap returns [ErrStaleVersion].
func (e *StaleError) Unwrap() error { return ErrStaleVersion }

// An InvalidError names bad input. It matches [ErrInvalid].
type InvalidError struct {
	Field  string // a parameter, such as "rooms", or a struct's field, such as "Title"
	Reason string // what is wrong with it, such as "is negative"
}

func (e *InvalidError) Error() string { return "booking: invalid input: " + e.Field + " " + e.Reason }

// Unwrap returns [ErrInvalid].
func (e *InvalidError) Unwrap() error { return ErrInvalid }

func invalid(field, reason string) error { return &InvalidError{Field: field, Reason: reason} }

// Classify makes an error from your own SQL, or from Commit, match this package's errors. An exclusion violation
// (23P01) then matches [ErrAlreadyBooked], a deadlock matches [ErrDeadlock], and a serialization failure matches
// [ErrSerialization]. Any other error, and nil, is returned as it is.
//
// Unlike a refusal from this package, an exclusion violation has aborted the transaction, and has no
// [*ConflictError].
func Classify(err error) error {
	var meaning error
	switch querier.SQLState(err) {
	case pgerrcode.ExclusionViolation:
		if !errors.As(err, new(ownFailure)) {
			meaning = ErrAlreadyBooked
		}
	case pgerrcode.DeadlockDetected:
		meaning = ErrDeadlock
	case pgerrcode.SerializationFailure:
		meaning = ErrSerialization
	}
	if meaning == nil || errors.Is(err, meaning) {
		return err
	}
	return fmt.Errorf("%w: %w", meaning, err)
}

// classifyOwn is Classify for this package's statements. Our functions never raise an exclusion violation, and
// never refer to anything that a migrated schema lacks. If such an error comes from inside one of them, the
// application's trigger raised it, so it is not turned into ErrAlreadyBooked or ErrNotMigrated.
func classifyOwn(err error) error {
	switch querier.SQLState(err) {
	case pgerrcode.InvalidSchemaName, pgerrcode.UndefinedFunction:
		if !querier.InFunction(err) {
			return fmt.Errorf("%w: %w", ErrNotMigrated, err)
		}
	case pgerrcode.DeadlockDetected, pgerrcode.SerializationFailure:
		return Classify(err)
	case pgerrcode.UndefinedParameter:
		return fmt.Errorf("booking: %w; a wrapper has dropped the parameters, as Bun's do: give FromSQL the *sql.Tx that it wraps", err)
	}
	if !querier.LostItsStatement(err) {
		return ownFailure{err}
	} else if errors.Is(err, sql.ErrNoRows) { // which callers would take for "not found"
		err = errors.New("the call's parameters reached another statement, so this call did not run")
	}
	return fmt.Errorf("booking: %w; behind a pooler in transaction mode, add default_query_exec_mode=exec to the connection string for pgx, "+
		"or binary_parameters=yes for lib/pq, and turn off GORM's PrepareStmt: see Drivers and poolers in docs/stacks.md", err)
}

// An ownFailure is an error from one of this package's statements that has no other meaning.
type ownFailure struct{ err error }

func (e ownFailure) Error() string { return "booking: " + e.err.Error() }
func (e ownFailure) Unwrap() error { return e.err }

// The first match wins. ErrCommitUnknown comes first because it wraps its cause, which may match another entry.
var codes = []struct {
	err  error
	code string
}{
	{ErrCommitUnknown, "commit_unknown"},
	{ErrAlreadyBooked, "already_booked"},
	{ErrSoldOut, "sold_out"},
	{ErrBusy, "busy"},
	{ErrStaleVersion, "stale_version"},
	{ErrNotFound, "not_found"},
	{ErrUnknownPool, "unknown_pool"},
	{ErrUnknownStock, "unknown_stock"},
	{ErrHoldExpired, "hold_expired"},
	{ErrNotHeld, "not_held"},
	{ErrCancelled, "cancelled"},
	{ErrKeyReused, "key_reused"},
	{ErrNotLinkable, "not_linkable"},
	{ErrInvalid, "invalid"},
	{ErrDeadlock, "deadlock"},
	{ErrSerialization, "serialization"},
	{ErrNotMigrated, "not_migrated"},
}

// Code returns a stable name for err, for logs, metrics and HTTP replies. The name is that of the Err variable
// that err matches, in snake case: "already_booked" for [ErrAlreadyBooked]. Code returns "" for nil, and for an
// error that matches none of them, such as a lost connection.
func Code(err error) string {
	for _, known := range codes {
		if errors.Is(err, known.err) {
			return known.code
		}
	}
	return ""
}
