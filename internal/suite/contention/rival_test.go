package contention

import (
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// These test the one decision that reads an error's text: whether a lock timeout was a rival's.

const waitedForRival = "select fn.cause_of_timeout($1) = 'rival'"

func TestThisServersTimeoutsShowWhetherThereWasARival(t *testing.T) {
	f := Setup(t)
	x, queued := f.Book("A", 1, 2), f.Book("A", 2, 3)
	rival, _ := f.Open("A", 10, 11)
	f.Must(f.Cart(WithKey("k", Asking("K", 1, 2)))(rival))
	f.Must(f.S.Cancel(f.Ctx, rival, x.ID, 1))
	f.Must(f.S.Cancel(f.Ctx, rival, queued.ID, 1))
	f.NoError(Failure(rival.Exec(f.Ctx, "lock table booking.pool")))
	first := f.Waiting(rival, f.Moving(queued, booking.Change{During: Hours(5, 6)}))

	for name, c := range map[string]struct {
		sql   string
		args  []any
		rival bool
	}{
		"a room":              {RawBooking, []any{"A", At(10), At(11)}, true},
		"a key":               {"insert into booking.reservation (starts_at, ends_at, idempotency_key) values ($1, $2, 'k')", []any{At(1), At(2)}, true},
		"a row":               {"select fn.lock_reservation('', $1)", []any{x.ID}, true},
		"a queue":             {"select fn.lock_reservation('', $1)", []any{queued.ID}, true},
		"a queue for several": {"select fn.lock_reservations('', array[$1::bigint])", []any{queued.ID}, true},
		"a table":             {"select fn.rooms_named('', 'P', null)", nil, false},
	} {
		tx := f.Begin()
		f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '200ms'")))
		var pgErr *pgconn.PgError
		f.ErrorAs(Failure(tx.Exec(f.Ctx, testdb.Stamped(c.sql), c.args...)), &pgErr, name)
		f.Equal(pgerrcode.LockNotAvailable, pgErr.Code, name)
		f.Equal(c.rival, Scalar[bool](f, f.DB, waitedForRival, pgErr.Where), "%s: %s", name, pgErr.Where)
		f.NoError(tx.Rollback(f.Ctx))
	}
	f.NoError(rival.Rollback(f.Ctx))
	f.Must(first())
}

func TestARivalIsKnownInAnyLanguageAndOnAnyLine(t *testing.T) {
	f := Setup(t)
	const statement = "\nSQL statement \"insert into booking.reservation_room (\n    tenant, room)\"\nPL/pgSQL function f(text,bigint) line 12"
	for lines, want := range map[string]bool{
		`on tuple (0,1) in relation "reservation_room"`:                      true,
		"waiting for ShareLock on transaction 753\non tuple (12,34)":         true,
		`la ligne (0, 1) de la relation`:                                     true,
		"transaction 753\n0,1 튜플":                                            true,
		"waiting for ExclusiveLock on extension of relation 1 of database 2": false,
		"": false,
	} {
		f.Equal(want, Scalar[bool](f, f.DB, waitedForRival, lines+statement), lines)
	}
	f.Empty(Scalar[[]string](f, f.DB, `select array(select proname::text from pg_proc
		where pronamespace = 'booking'::regnamespace and prosrc ~ '\(\d+, ?\d+\)')`), "a quoted statement would pass for a row's address")
}

func TestALineWithARivalDoesNotMakeAWholeImportBusy(t *testing.T) {
	f := Setup(t)
	f.Open("A", 10, 11)
	f.S.MaxWait = 50 * time.Millisecond
	got := f.BookEach(Asking("A", 10, 11), Asking("B", 10, 11))
	f.ErrorIs(got[0].Err, booking.ErrBusy)
	f.NoError(got[1].Err)
}
