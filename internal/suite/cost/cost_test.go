package cost

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// crowd gives the tour's tenant, rooms and owner a long past and a long future,
// with a third of it cancelled and a third held.
const crowd = `
	with r as (
		insert into booking.reservation (tenant, owner, starts_at, ends_at, cancelled_at, held_until, idempotency_key, series_id, ref, stock, quantity)
		select $1, $2, t, t + interval '1 hour', case n % 3 when 1 then timestamptz '2999-01-01Z' end,
			case n % 3 when 2 then timestamptz '3000-01-01Z' end, n || ' ' || side, n / 10 + 1000000, n || ' ' || side, $2, 1
		from generate_series(1, 1500) n, unnest('{-1,1}'::int[]) side,
			lateral (select $3::timestamptz + side * (n + 500) * interval '1 hour' as t) t
		returning *
	), versions as (
		insert into booking.past_version select id, starts_at, starts_at, ends_at, 0, tenant, 'booked', '{}' from r
	), places as (
		insert into booking.reservation_stock (tenant, reservation_id, stock, starts_at, ends_at, held_until, first_place, end_place)
		select tenant, id, stock, starts_at, ends_at, held_until, 0, 1 from r where cancelled_at is null
	), notices as (
		insert into booking.outbox (tenant, reservation_id, version, event, happened_at, status, rooms,
			starts_at, ends_at, buffer_before, buffer_after, created_at, title, owner)
		select tenant, id, 1, 'booked', created_at, 'confirmed', '{A}', starts_at, ends_at, '0', '0', created_at, title, owner from r
	), allotments as (
		insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
		select tenant, stock, starts_at + part * interval '15 minutes', starts_at + (part + 1) * interval '15 minutes', 2
		from r, generate_series(0, 1) part
	), pools as (
		insert into booking.pool select tenant, id, '{}' from r
	)
	insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, active, held_until, pool)
	select tenant, id, room, starts_at, ends_at, cancelled_at is null, held_until, $2
	from r, unnest(array['A', 'U2', $2]) room`

// A connection keeps its plans, so they must be right whatever the tables held
// when they were made. Cost is counted in pages read, which no load can change.
func TestNoCallReadsMoreBecauseHistoryIsLong(t *testing.T) {
	for name, prepare := range map[string]func(f *Fixture, db *pgxpool.Conn){
		"planned on new tables":   func(f *Fixture, db *pgxpool.Conn) { warmUp(f, db); addCrowd(f) },
		"planned on empty tables": func(f *Fixture, db *pgxpool.Conn) { f.Exec("vacuum analyze"); warmUp(f, db); addCrowd(f) },
		"planned on small tables": func(f *Fixture, db *pgxpool.Conn) {
			f.Book("A", 1, 2)
			f.Exec("vacuum analyze")
			warmUp(f, db)
			addCrowd(f)
		},
		"planned on full tables": func(f *Fixture, _ *pgxpool.Conn) { addCrowd(f); f.Exec("analyze") },
	} {
		t.Run(name, func(t *testing.T) {
			if name != "planned on empty tables" {
				testdb.Large(t)
			}
			f := Setup(t)
			for _, table := range Scalar[[]string](f, f.DB, "select fn.tables()") {
				f.Exec("alter table booking." + table + " set (autovacuum_enabled = off)")
			}
			f.SetOutbox(true)
			conn, err := f.DB.Acquire(f.Ctx)
			f.NoError(err)
			defer conn.Release()
			prepare(f, conn)

			f.NoError(Failure(conn.Exec(f.Ctx, "begin")))
			reads := func() map[string]int {
				return Scalar[map[string]int](f, conn, `select json_object_agg(relname, pg_stat_get_xact_blocks_fetched(oid))
					from pg_class where relnamespace = 'booking'::regnamespace and relname not in ('no_overlap', 'no_oversale')`)
			}
			before, calls := reads(), 0
			check := func() {
				calls++
				after := reads()
				for relation, n := range after {
					if n -= before[relation]; n > 100 {
						t.Errorf("call %d of the tour read %d pages of %s", calls, n, relation)
					}
				}
				before = after
			}
			f.TourEach(conn, check)
			f.Len(f.Drain(conn, 5), 5)
			check()
		})
	}
}

func addCrowd(f *Fixture) {
	f.NoError(f.S.For(TourTenant).DefineStock(f.Ctx, f.DB, Odd, 3))
	f.Exec(crowd, TourTenant, Odd, At(0))
}

func warmUp(f *Fixture, db *pgxpool.Conn) {
	tx, err := db.Begin(f.Ctx)
	f.NoError(err)
	f.Tour(tx)
	f.Drain(tx, 10)
	f.NoError(tx.Rollback(f.Ctx))
}

// pages returns how many pages of the schema's tables and indexes a call reads, once its plans are made.
func pages(f *Fixture, tx pgx.Tx, call func() error) int {
	f.T.Helper()
	const fetched = `select sum(pg_stat_get_xact_blocks_fetched(oid)) from pg_class where relnamespace = 'booking'::regnamespace`
	var n int
	for range 2 {
		f.NoError(Failure(tx.Exec(f.Ctx, "savepoint measured")))
		before := Scalar[int](f, tx, fetched)
		f.NoError(call())
		n = Scalar[int](f, tx, fetched) - before
		f.NoError(Failure(tx.Exec(f.Ctx, "rollback to measured")))
	}
	return n
}

// bulk stores n reservations of an hour by hand. The other arguments are SQL, in terms of n.
func bulk(f *Fixture, n int, room, hour, heldUntil string) {
	f.T.Helper()
	f.Exec(`
		with r as (
			insert into booking.reservation (owner, title, starts_at, ends_at, held_until)
			select 'o', `+room+`, t, t + interval '1 hour', `+heldUntil+`
			from generate_series(1, $1::int) n, lateral (select $2::timestamptz + (`+hour+`) * interval '1 hour' as t) t
			returning *)
		insert into booking.reservation_room (reservation_id, room, starts_at, ends_at, held_until, live_from)
		select id, title, starts_at, ends_at, held_until, '2000-01-01Z' from r`, n, At(0))
	f.Exec("analyze")
}

func TestAPickDoesNotLookAtEachRoomThatIsSold(t *testing.T) {
	const size = 2000
	for name, from := range map[string]booking.Choice{"pool": PoolP, "list": {Among: Numbered("U", size)}} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.DefinePool("P", Numbered("U", size)...)
			hundred := from
			hundred.Count = 100
			for range size/100 - 1 {
				f.Must(f.Picking(hundred, 10, 11)(f.DB))
			}
			tx := f.Begin()
			f.Less(pages(f, tx, func() error { return Failure(f.Picking(from, 10, 11)(tx)) }), size/10)
		})
	}
}

func TestPagesCostTheSameWhenAllStartAtOneInstant(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	bulk(f, 10_000, "n::text", "10", "null")
	tx := f.Begin()
	for _, filter := range []booking.Filter{{}, {Owner: "o"}, {Within: Hours(9, 12)}} {
		filter.Limit = 10
		list := func() error { return Failure(f.S.List(f.Ctx, tx, filter)) }
		first := pages(f, tx, list)
		filter.Limit = 1000
		for range 9 {
			filter.After = Read(f.S.List(f.Ctx, tx, filter))(f, func() {}).Next
		}
		filter.Limit = 10
		f.Less(pages(f, tx, list), first+10, "%+v", filter)
	}
}

func TestExpiredHoldsLaterInTheCalendarCostNothing(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	bulk(f, 10_000, "'A'", "n + 11", "timestamptz '2001-01-01Z'")
	x, tx := f.Book("A", 1, 2), f.Begin()
	search := booking.Search{Rooms: Rooms("A"), Within: Hours(10, 11)}
	for name, call := range map[string]func() error{
		"Book":      func() error { return Failure(f.Booking("A", 10, 11)(tx)) },
		"BookAny":   func() error { return Failure(f.Picking(booking.Choice{Among: Rooms("A")}, 10, 11)(tx)) },
		"Move":      func() error { return Failure(f.Moving(x, booking.Change{During: Hours(10, 11)})(tx)) },
		"Free":      func() error { return Failure(f.S.Free(f.Ctx, tx, search)) },
		"FreeRooms": func() error { return Failure(f.S.FreeRooms(f.Ctx, tx, search)) },
	} {
		f.Less(pages(f, tx, call), 120, name) // reading the holds takes over 160
	}
}

func TestRepairDriftIsLinearInAChain(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	f.Torn = true
	cost := func(n int) int {
		f.Exec("truncate booking.reservation cascade")
		bulk(f, n+1, "'A'", "n", "null")
		f.Exec(`update booking.reservation set starts_at = starts_at + interval '1 hour', ends_at = ends_at + interval '1 hour'
			where starts_at <= $1`, At(float64(n)))
		repairs := f.Repair()
		f.Len(repairs, n)
		for _, repair := range repairs {
			f.Equal(repair.ID+1, f.Conflict(repair.Err).With)
		}
		tx := f.Begin()
		defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
		return pages(f, tx, func() error { return Failure(f.S.RepairDrift(f.Ctx, tx)) })
	}
	f.Less(cost(1600), 6*cost(400))
}

func TestUnderRowLevelSecurityALookIsStillBounded(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	bulk(f, 20_000, "'U' || n % 4 + 1", "n / 4 - 2500", "null")
	f.DefinePool("P", Numbered("U", 5)...)
	role := f.RoleWithTheDocumentedGrants()
	for _, table := range Scalar[[]string](f, f.DB, "select fn.tables()") {
		f.Exec("alter table booking." + table + " enable row level security")
		f.Exec("create policy by_tenant on booking." + table + " using (tenant = current_setting('app.tenant'))")
	}
	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local app.tenant = ''; set local role "+role)))
	f.NoError(Failure(tx.Exec(f.Ctx, "savepoint other; set local app.tenant = 'other'")))
	f.Zero(Scalar[int](f, tx, "select count(*) from booking.reservation_view"), "the view keeps to the policy")
	f.NoError(Failure(tx.Exec(f.Ctx, "rollback to other")))
	search := booking.Search{Pool: "P", Within: Hours(10, 12), Buffer: booking.Buffer{After: time.Minute}}
	for name, call := range map[string]func() error{
		"Free":      func() error { return Failure(f.S.Free(f.Ctx, tx, search)) },
		"FreeRooms": func() error { return Failure(f.S.FreeRooms(f.Ctx, tx, search)) },
		"BookAny":   func() error { return Failure(f.Picking(PoolP, 10, 11)(tx)) },
		"Book and Move": func() error {
			return Failure(f.Moving(f.Must(f.Booking("U1", -9000, -8999)(tx)), booking.Change{During: Hours(9000, 9001)})(tx))
		},
	} {
		f.Less(pages(f, tx, call), 150, name) // reading one room's rows takes over 250
	}
}

func TestLoweringACapacityIsLinearInTheBookingsToCome(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	f.Freeze()
	cost := func(n int) int {
		f.Exec("truncate booking.reservation, booking.stock cascade")
		f.DefineStock(100)
		stays := make([]booking.Request, n)
		for i := range stays {
			stays[i] = Some(1, float64(i+1), float64(i+21))
		}
		f.BookEach(stays...)
		tx := f.Begin()
		defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
		return pages(f, tx, func() error { return f.S.DefineStock(f.Ctx, tx, "S", 30) })
	}
	f.Less(cost(600), 8*cost(150))
}
