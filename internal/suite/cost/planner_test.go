package cost

import (
	"testing"

	. "github.com/booking/booking/internal/suite/fixture"
)

// The functions steer the planner in a few ways, which docs/internals.md lists. Each case is a query
// without one of them and with it, and a sign in the plan that must go. A server that sees through
// one fails here by name; cost_test.go shows what that would cost.
func TestThePlannerCanStillBeSteered(t *testing.T) {
	f := Setup(t)
	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local enable_seqscan = off; set local enable_bitmapscan = off")))
	for name, c := range map[string]struct{ without, with, sign string }{
		"the predicate of reservation_window": {
			without: "select from booking.reservation where tenant = '' and starts_at is not null order by booking.span(starts_at, ends_at)",
			with:    "select from booking.reservation where tenant = '' order by booking.span(starts_at, ends_at)",
			sign:    "reservation_window"},
		"the predicate of reservation_stock_by_block": {
			without: "select from booking.reservation_stock where stock = '' and tenant = '' and block >= 0",
			with:    "select from booking.reservation_stock where stock = '' and tenant = ''",
			sign:    "reservation_stock_by_block"},
		"the predicate of reservation_stock_by_time": {
			without: "select from booking.reservation_stock where stock = '' and tenant = '' and first_place >= 0",
			with:    "select from booking.reservation_stock where stock = '' and tenant = ''",
			sign:    "reservation_stock_by_time"},
		"the predicate of outbox_by_reservation": {
			without: "select from booking.outbox where reservation_id = 1 and version > 0",
			with:    "select from booking.outbox where reservation_id = 1",
			sign:    "outbox_by_reservation"},
		"the guard of no_overlap": {
			without: "select from booking.reservation_room where active and hashtext(tenant || '/' || room) = 1 and guard",
			with:    "select from booking.reservation_room where active and hashtext(tenant || '/' || room) = 1",
			sign:    "no_overlap"},
		"the guard of no_oversale": {
			without: "select from booking.reservation_stock where hashtext(tenant || '/' || stock) = 1 and guard",
			with:    "select from booking.reservation_stock where hashtext(tenant || '/' || stock) = 1",
			sign:    "no_oversale"},
		"offset 0": {
			without: "select from (select * from booking.reservation) r where id = 1",
			with:    "select from (select * from booking.reservation offset 0) r where id = 1",
			sign:    "Index Cond"},
		"limit 1": {
			without: "select from (select * from booking.reservation) r where id = 1",
			with:    "select from (select * from booking.reservation limit 1) r where id = 1",
			sign:    "Index Cond"},
		"materialized": {
			without: "with r as not materialized (select * from booking.reservation) select from r, r again where r.id = 1 and again.id = 2",
			with:    "with r as materialized (select * from booking.reservation) select from r where id = 1",
			sign:    "Index Cond"},
		"a hashed list": {
			without: "select from unnest('{1,2}'::bigint[]) id where id in (select unnest('{2,3}'::bigint[]))",
			with:    "select from unnest('{1,2}'::bigint[]) id where (id in (select unnest('{2,3}'::bigint[]))) is true",
			sign:    "Join Type"},
		"a join by ctid": {
			without: "select from booking.reservation where id = 1",
			with:    "select from booking.reservation where ctid = (select '(0,1)'::tid)",
			sign:    "Index Name"},
		"inlining": {
			without: "select from unnest('{a}'::text[]) room where fn.in_room_order(array[room]) = '{}'",
			with:    "select from booking.reservation_room where fn.live(active, held_until, now())",
			sign:    "booking."},
		"is true": {
			without: "select from booking.reservation where id = 1",
			with:    "select from booking.reservation where (id = 1) is true",
			sign:    "Index Cond"},
		"arithmetic on a number": {
			without: "select from booking.reservation where id > 0",
			with:    "select from booking.reservation where id + 0 > 0",
			sign:    "Index Cond"},
		"a cast of a boolean": {
			without: "select from booking.reservation_room where room = '' and tenant = '' and ends_at > now() and active",
			with:    "select from booking.reservation_room where room = '' and tenant = '' and ends_at > now() and active::integer = 1",
			sign:    "reservation_room_next"},
		"another collation": {
			without: "select from booking.reservation where tenant = ''",
			with:    `select from booking.reservation where tenant = '' collate "default"`,
			sign:    "Index Cond"},
		"a constant function": {
			without: "select from booking.pool where not booking.outbox_is_on()",
			with:    "select from booking.pool where booking.outbox_is_on()",
			sign:    "Relation Name"},
	} {
		f.Contains(Scalar[string](f, tx, "explain (format json) "+c.without), c.sign, name)
		f.NotContains(Scalar[string](f, tx, "explain (format json) "+c.with), c.sign, name)
	}
}

func TestACancelPlannedOnEmptyTablesReadsNoWindowIndex(t *testing.T) {
	f := Setup(t)
	conn, err := f.DB.Acquire(f.Ctx)
	f.NoError(err)
	defer conn.Release()
	f.Exec("alter table booking.reservation set (autovacuum_enabled = off)")
	warmUp(f, conn)
	f.Exec(`insert into booking.reservation (starts_at, ends_at, stock, cancelled_at)
		select t, t + interval '1 hour', 'S', t from generate_series($1::timestamptz, $2, '1 hour') t`, At(0), At(50_000))
	r := f.Book("A", 1, 2)

	tx, err := conn.Begin(f.Ctx)
	f.NoError(err)
	defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
	const fetched = "select pg_stat_get_xact_blocks_fetched('booking.reservation_window'::regclass)"
	before := Scalar[int](f, tx, fetched)
	f.Must(f.S.Cancel(f.Ctx, tx, r.ID, r.Version))
	f.Less(Scalar[int](f, tx, fetched)-before, 10) // the new version's own entry
}
