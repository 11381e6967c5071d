package booking_test

import (
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// These test the one decision that reads an error's text: whether a lock timeout was a rival's.

const waitedForRival = "select fn.cause_of_timeout($1) = 'rival'"

func TestThisServersTimeoutsShowWhetherThereWasARival(t *testing.T) {
	f := setup(t)
	x, queued := f.book("A", 1, 2), f.book("A", 2, 3)
	rival, _ := f.open("A", 10, 11)
	f.must(f.cart(withKey("k", asking("K", 1, 2)))(rival))
	f.must(f.s.Cancel(f.ctx, rival, x.ID, 1))
	f.must(f.s.Cancel(f.ctx, rival, queued.ID, 1))
	f.NoError(failure(rival.Exec(f.ctx, "lock table booking.pool")))
	first := f.waiting(rival, f.moving(queued, booking.Change{During: hours(5, 6)}))

	for name, c := range map[string]struct {
		sql   string
		args  []any
		rival bool
	}{
		"a room":              {rawBooking, []any{"A", at(10), at(11)}, true},
		"a key":               {"insert into booking.reservation (starts_at, ends_at, idempotency_key) values ($1, $2, 'k')", []any{at(1), at(2)}, true},
		"a row":               {"select fn.lock_reservation('', $1)", []any{x.ID}, true},
		"a queue":             {"select fn.lock_reservation('', $1)", []any{queued.ID}, true},
		"a queue for several": {"select fn.lock_reservations('', array[$1::bigint])", []any{queued.ID}, true},
		"a table":             {"select fn.rooms_named('', 'P', null)", nil, false},
	} {
		tx := f.begin()
		f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '200ms'")))
		var pgErr *pgconn.PgError
		f.ErrorAs(failure(tx.Exec(f.ctx, testdb.Stamped(c.sql), c.args...)), &pgErr, name)
		f.Equal(pgerrcode.LockNotAvailable, pgErr.Code, name)
		f.Equal(c.rival, scalar[bool](f, f.db, waitedForRival, pgErr.Where), "%s: %s", name, pgErr.Where)
		f.NoError(tx.Rollback(f.ctx))
	}
	f.NoError(rival.Rollback(f.ctx))
	f.must(first())
}

func TestARivalIsKnownInAnyLanguageAndOnAnyLine(t *testing.T) {
	f := setup(t)
	const statement = "\nSQL statement \"insert into booking.reservation_room (\n    tenant, room)\"\nPL/pgSQL function f(text,bigint) line 12"
	for lines, want := range map[string]bool{
		`on tuple (0,1) in relation "reservation_room"`:                      true,
		"waiting for ShareLock on transaction 753\non tuple (12,34)":         true,
		`la ligne (0, 1) de la relation`:                                     true,
		"transaction 753\n0,1 튜플":                                            true,
		"waiting for ExclusiveLock on extension of relation 1 of database 2": false,
		"": false,
	} {
		f.Equal(want, scalar[bool](f, f.db, waitedForRival, lines+statement), lines)
	}
	f.Empty(scalar[[]string](f, f.db, `select array(select proname::text from pg_proc
		where pronamespace = 'booking'::regnamespace and prosrc ~ '\(\d+, ?\d+\)')`), "a quoted statement would pass for a row's address")
}

func TestALineWithARivalDoesNotMakeAWholeImportBusy(t *testing.T) {
	f := setup(t)
	f.open("A", 10, 11)
	f.s.MaxWait = 50 * time.Millisecond
	got := f.bookEach(asking("A", 10, 11), asking("B", 10, 11))
	f.ErrorIs(got[0].Err, booking.ErrBusy)
	f.NoError(got[1].Err)
}
