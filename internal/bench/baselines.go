package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The baselines are the recipes that people write by hand, each at its best.
// In their statements $1 is the rooms or the pool, $2 and $3 the range and $4 the title.
const (
	insertReservation = `insert into reservation (during, title) values (tstzrange($1, $2), $3) returning id`
	insertRooms       = `insert into reservation_room (room, during, reservation_id) select unnest($1::text[]), tstzrange($2, $3), $4`

	// Each of these three gives the rooms to take as an array, or else no row.
	givenRooms = `select $1::text[] as rooms`
	freeRooms  = givenRooms + ` where not exists (
		select from unnest($1) wanted, lateral (
			select from reservation_room where room = wanted and during && tstzrange($2, $3) and active limit 1) taken)`
	// NOT IN hashes one scan of the range, where NOT EXISTS would probe once for each unit.
	freeUnit = `select array[room] as rooms from unit
		where pool = $1 and room not in (select room from reservation_room where during && tstzrange($2, $3) and active)
		order by random() limit 1`

	thenInsert = `), r as (
			insert into reservation (during, title) select tstzrange($2, $3), $4 from picked returning id, during)
		insert into reservation_room (reservation_id, room, during)
		select id, unnest(rooms), during from r, picked returning reservation_id`
	takeGivenRooms = `with picked as (` + givenRooms + thenInsert
	takeFreeRooms  = `with picked as (` + freeRooms + thenInsert
	takeFreeUnit   = `with picked as (` + freeUnit + thenInsert

	lockName = `select pg_advisory_xact_lock(hashtext($1))`
)

// Left to itself, the planner plans a statement with an array afresh on every call.
var (
	planOnce  = settings{"plan_cache_mode": "force_generic_plan"}
	impatient = settings{"plan_cache_mode": "force_generic_plan", "lock_timeout": "150ms"}
)

var (
	textbook = &strategy{name: "textbook", layout: exclusionTables, settings: planOnce,
		statements: []string{insertReservation, insertRooms},
		book: func(ctx context.Context, c caller, q request) error {
			return c.threeTries(func() error {
				return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error {
					var id int64
					err := tx.QueryRow(ctx, insertReservation, q.during.Start(), q.during.End(), title).Scan(&id)
					if err == nil {
						_, err = tx.Exec(ctx, insertRooms, q.rooms, q.during.Start(), q.during.End(), id)
					}
					return err
				})
			})
		}}

	// The same recipe in one statement on a bare pool.
	textbookCTE = &strategy{name: "textbook-cte", layout: exclusionTables, settings: planOnce,
		statements: []string{takeGivenRooms},
		book: func(ctx context.Context, c caller, q request) error {
			return c.threeTries(func() error {
				return taken(c.db.QueryRow(ctx, takeGivenRooms, q.rooms, q.during.Start(), q.during.End(), title))
			})
		}}

	optimistic   = optimisticAt("optimistic", pgx.ReadCommitted)
	serializable = optimisticAt("serializable", pgx.Serializable)

	// The lock and the booking share a round trip. The second statement takes its
	// snapshot once the first has the lock.
	pessimistic = &strategy{name: "pessimistic", layout: indexedTables, settings: planOnce,
		statements: []string{lockName, takeFreeRooms, takeFreeUnit},
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error {
				var batch pgx.Batch
				if q.rooms == nil {
					batch.Queue(lockName, poolName)
				}
				for _, room := range slices.Sorted(slices.Values(q.rooms)) {
					batch.Queue(lockName, room)
				}
				var outcome error // a batch that fails forgets its statements, and a refusal is no failure
				sql, args := q.statement(takeFreeRooms, takeFreeUnit)
				batch.Queue(sql, append(args, title)...).QueryRow(func(row pgx.Row) error {
					outcome = taken(row)
					return nil
				})
				if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
					return err
				}
				return outcome
			})
		}}

	// The control: nothing stops two callers from passing the check together.
	naive = &strategy{name: "naive", layout: indexedTables, settings: planOnce,
		statements: []string{freeRooms, freeUnit, takeGivenRooms},
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error {
				var rooms []string
				sql, args := q.statement(freeRooms, freeUnit)
				if err := tx.QueryRow(ctx, sql, args...).Scan(&rooms); err != nil {
					return refusedIfNoRows(err)
				}
				return taken(tx.QueryRow(ctx, takeGivenRooms, rooms, q.during.Start(), q.during.End(), title))
			})
		}}
)

func optimisticAt(name string, level pgx.TxIsoLevel) *strategy {
	return &strategy{name: name, layout: exclusionTables, settings: impatient,
		statements: []string{takeFreeRooms, takeFreeUnit},
		book: func(ctx context.Context, c caller, q request) error {
			sql, args := q.statement(takeFreeRooms, takeFreeUnit)
			return c.untilSettled(ctx, func() error {
				return c.transact(ctx, level, q, func(tx pgx.Tx) error {
					return taken(tx.QueryRow(ctx, sql, append(args, title)...))
				})
			})
		}}
}

// statement picks the one of two statements that suits q, and gives its first three parameters.
func (q request) statement(forRooms, forPool string) (sql string, args []any) {
	if q.rooms == nil {
		return forPool, []any{poolName, q.during.Start(), q.during.End()}
	}
	return forRooms, []any{q.rooms, q.during.Start(), q.during.End()}
}

func taken(row pgx.Row) error {
	var id int64
	return refusedIfNoRows(row.Scan(&id))
}

func refusedIfNoRows(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return errRefused
	}
	return err
}

// threeTries is the textbook's loop: the constraint's word is final, and a deadlock gets two more tries.
func (c caller) threeTries(try func() error) error {
	for tries := 1; ; tries++ {
		err := try()
		switch sqlState(err) {
		case pgerrcode.ExclusionViolation:
			return errRefused
		case pgerrcode.DeadlockDetected:
			c.tally.deadlocks.Add(1)
			if tries < 3 {
				c.tally.retries.Add(1)
				continue
			}
		}
		return err
	}
}

// untilSettled retries a lost race, after a jittered pause, until there is a
// booking or a refusal. A limit on tries would undersell.
func (c caller) untilSettled(ctx context.Context, try func() error) error {
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 64*time.Millisecond) {
		err := try()
		switch sqlState(err) {
		case pgerrcode.DeadlockDetected:
			c.tally.deadlocks.Add(1)
		case pgerrcode.ExclusionViolation, pgerrcode.SerializationFailure, pgerrcode.LockNotAvailable,
			pgerrcode.QueryCanceled: // as which a lock timeout now and then arrives
		default:
			return err
		}
		c.tally.retries.Add(1)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(pause)):
		}
	}
}

func sqlState(err error) string {
	var pgErr *pgconn.PgError
	if errors.As(err, &pgErr) {
		return pgErr.Code
	}
	return ""
}
