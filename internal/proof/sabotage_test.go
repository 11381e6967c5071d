package proof

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/testdb"
)

// These tests break the library in a database of their own, and pass only if
// the checks of the other tests then fail.

const (
	// The insert names the constraint, so there has to be one. No two rows break this one.
	toothlessConstraint = `
		alter table booking.reservation_room drop constraint no_overlap,
		add constraint no_overlap exclude using gist (reservation_id with =, room with =, version with =)`

	claimsInAnyOrder = `
		create or replace function fn.in_claim_order(claims fn.claim[])
		returns setof fn.claim language sql as $$
			select * from unnest(claims) order by random()
		$$`

	shortPathInAnyOrder = `
		create or replace function fn.in_room_order(rooms text[]) returns text[] language sql as $$
			select array(select * from unnest(rooms) order by random())
		$$`

	// With few cores, one statement's inserts seldom interleave with another's unless they pause.
	slowInserts = `
		create function pause() returns trigger language plpgsql as $$
			begin perform pg_sleep(0.002); return new; end
		$$;
		create trigger pause before insert on booking.reservation_room for each row execute function pause()`
)

func sabotaged(t *testing.T, statements ...string) *pgxpool.Pool {
	t.Helper()
	if len(statements) > 0 {
		testdb.Large(t) // its load goes on until a race has done harm
	}
	db := openPool(t, bookingtest.NewURL(t))
	functions := func() (n int) {
		require.NoError(t, db.QueryRow(t.Context(), "select count(*) from pg_proc where pronamespace = 'booking'::regnamespace").Scan(&n))
		return n
	}
	before := functions()
	for _, sql := range statements {
		_, err := db.Exec(t.Context(), testdb.Stamped(sql))
		require.NoError(t, err)
	}
	require.Equal(t, before, functions(), "a function that was to be replaced now has another name or other parameters")
	return db
}

// untilRed repeats a check whose failure depends on a race.
func untilRed(check func(round int) error) error {
	for round := range 200 {
		if err := check(round); err != nil {
			return err
		}
	}
	return nil
}

func TestWithoutTheConstraintTheSoakFindsOverlaps(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, toothlessConstraint)
	_, err := soak(patience(t), db, inSoak, 0, 100_000)
	assert.ErrorContains(t, err, "overlap: reservations")
}

func TestWithoutItsConstraintAStockIsFoundOversold(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, `alter table booking.reservation_stock drop constraint no_oversale,
		add constraint no_oversale exclude using gist (id with =)`)
	_, err := soak(patience(t), db, inStocks, 0, 100_000)
	assert.ErrorContains(t, err, "is oversold")
}

func TestWithoutTheConstraintHistoriesAreNotLinearizable(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, toothlessConstraint)
	// To prove that there is no order, the search must try them all, which sets would make too many.
	// And a Batcher can race with itself, so that the overlap comes before the history begins.
	singles := filter(inHistories.kinds(), func(k kind) bool { return k.name != "BookEach" && k.name != "Batcher" })
	assert.ErrorIs(t, untilRed(func(round int) error {
		if err := checkHistory(t.Context(), db, round, singles); !errors.Is(err, errUndecided) {
			return err
		}
		return nil
	}), errNotLinearizable)
}

func TestWithRoomsOutOfOrderTheSoakDeadlocks(t *testing.T) {
	for name, damage := range map[string]string{"common path": claimsInAnyOrder, "short path": shortPathInAnyOrder} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := sabotaged(t, slowInserts, damage)
			_, err := soak(patience(t), db, inLockOrder, 0, 100_000)
			assert.ErrorIs(t, err, booking.ErrDeadlock)
			assert.Positive(t, deadlocks(t, db))
		})
	}
}

// The control: it is the order that deadlocks, and not the pause.
func TestWithRoomsInOrderSlowInsertsDoNotDeadlock(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, slowInserts)
	_, err := soak(patience(t), db, inLockOrder, 0, amount(400, 4000))
	assert.NoError(t, err)
	assert.Zero(t, deadlocks(t, db))
}

func TestWithHoldsThatNeverExpireTheModelDisagrees(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, `
		create or replace function fn.live(active boolean, held_until timestamptz, as_of timestamptz)
		returns boolean language sql immutable as 'select active'`)
	assert.ErrorContains(t, untilRed(func(round int) error {
		m, err := newMachine(t.Context(), db, inModel)
		require.NoError(t, err)
		return m.play(t.Context(), seeded(round, 0), 100, inModel.kinds())
	}), "disagrees with the model")
}

func TestWithARoomLeftOutTheSoakFindsAPartialBooking(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, `
		create or replace function fn.in_claim_order(claims fn.claim[])
		returns setof fn.claim language sql as $$
			select * from unnest(claims) c
			where (select count(*) from unnest(claims) other where other.room < c.room
				and (other.reservation_id, other.draft_number) is not distinct from (c.reservation_id, c.draft_number)) < 2
			order by room, starts_at
		$$`)
	_, err := soak(patience(t), db, inSoak, 0, 1000)
	assert.ErrorContains(t, err, "partial booking")
}

func TestWithKeysForgottenALostReplyBooksTwice(t *testing.T) {
	t.Parallel()
	err := untilRed(func(int) error {
		db := sabotaged(t, `
			create function forget() returns trigger language plpgsql as $$
				begin new.idempotency_key := null; return new; end
			$$;
			create trigger forget before insert on booking.reservation for each row execute function forget()`)
		db.Close()
		f := lostReplies()
		f.every, f.replays = 5, 0
		// The audit always finds the keys forgotten. Only some repeats find a second room free.
		err := endure(t, db.Config().ConnString(), pgx.ReadCommitted, f)
		require.Error(t, err)
		if strings.Contains(err.Error(), "key forgotten") {
			return nil
		}
		return err
	})
	assert.ErrorContains(t, err, "booked twice")
}

func TestAfterEditsByHandTheAuditFails(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	db := sabotaged(t)
	l, err := soak(patience(t), db, inSoak, 0, 50)
	require.NoError(t, err)
	for problem, sql := range map[string]string{
		"lost:":    "delete from booking.reservation where id = (select min(id) from booking.reservation)",
		"phantom:": "insert into booking.reservation (starts_at, ends_at) values ('2100-01-01', '2100-01-02')",
		"drift:":   "update booking.reservation_room set ends_at = ends_at - interval '1 second'",
	} {
		tx, err := db.Begin(t.Context())
		require.NoError(t, err)
		_, err = tx.Exec(t.Context(), sql)
		assert.NoError(t, err)
		_, err = l.audit(t.Context(), tx, true)
		assert.ErrorContains(t, err, problem)
		require.NoError(t, tx.Rollback(t.Context()))
	}
}
