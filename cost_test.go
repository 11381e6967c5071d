package booking_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// crowd gives the tour's tenant, rooms and owner a long past and a long future,
// with a third of it cancelled and a third held.
const crowd = `
	with r as (
		insert into booking.reservation (tenant, owner, starts_at, ends_at, cancelled_at, held_until, idempotency_key, series_id)
		select $1, $2, t, t + interval '1 hour', case n % 3 when 1 then timestamptz '2999-01-01Z' end,
			case n % 3 when 2 then timestamptz '3000-01-01Z' end, n || ' ' || side, n / 10 + 1000000
		from generate_series(1, 1500) n, unnest('{-1,1}'::int[]) side,
			lateral (select $3::timestamptz + side * (n + 500) * interval '1 hour' as t) t
		returning *
	), versions as (
		insert into booking.past_version select id, starts_at, starts_at, ends_at, 0, tenant, 'booked', '{}' from r
	), pools as (
		insert into booking.pool select tenant, id, '{}' from r
	)
	insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, active, held_until, pool)
	select tenant, id, room, starts_at, ends_at, cancelled_at is null, held_until, $2
	from r, unnest(array['A', 'U2', $2]) room`

// A connection keeps its plans, so they must be right whatever the tables held
// when they were made. Cost is counted in pages read, which no load can change.
func TestNoCallReadsMoreBecauseHistoryIsLong(t *testing.T) {
	for name, prepare := range map[string]func(f *fixture, db *pgxpool.Conn){
		"planned on new tables":   func(f *fixture, db *pgxpool.Conn) { f.warmUp(db); f.crowd() },
		"planned on empty tables": func(f *fixture, db *pgxpool.Conn) { f.exec("vacuum analyze"); f.warmUp(db); f.crowd() },
		"planned on small tables": func(f *fixture, db *pgxpool.Conn) {
			f.book("A", 1, 2)
			f.exec("vacuum analyze")
			f.warmUp(db)
			f.crowd()
		},
		"planned on full tables": func(f *fixture, _ *pgxpool.Conn) { f.crowd(); f.exec("analyze") },
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			for _, table := range []string{"reservation", "reservation_room", "past_version", "pool"} {
				f.exec("alter table booking." + table + " set (autovacuum_enabled = off)")
			}
			conn, err := f.db.Acquire(f.ctx)
			f.NoError(err)
			defer conn.Release()
			prepare(f, conn)

			f.NoError(failure(conn.Exec(f.ctx, "begin")))
			reads := func() map[string]int {
				return scalar[map[string]int](f, conn, `select json_object_agg(relname, pg_stat_get_xact_blocks_fetched(oid))
					from pg_class where relnamespace = 'booking'::regnamespace and relname <> 'no_overlap'`)
			}
			before, calls := reads(), 0
			f.tourEach(conn, func() {
				calls++
				after := reads()
				for relation, n := range after {
					if n -= before[relation]; n > 100 {
						t.Errorf("call %d of the tour read %d pages of %s", calls, n, relation)
					}
				}
				before = after
			})
		})
	}
}

func (f *fixture) crowd() { f.exec(crowd, tourTenant, odd, at(0)) }

func (f *fixture) warmUp(db *pgxpool.Conn) {
	tx, err := db.Begin(f.ctx)
	f.NoError(err)
	f.tour(tx)
	f.NoError(tx.Rollback(f.ctx))
}
