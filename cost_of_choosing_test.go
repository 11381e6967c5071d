package booking_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// calls returns how often a call runs one of the schema's functions in PL/pgSQL.
func (f *fixture) calls(function string, call op) int {
	f.t.Helper()
	tx := f.begin()
	defer func() { f.NoError(tx.Rollback(f.ctx)) }()
	f.NoError(failure(tx.Exec(f.ctx, "set local track_functions = pl")))
	const counted = "select coalesce(sum(pg_stat_get_xact_function_calls(oid)), 0) from pg_proc where proname ~ ('^' || $1 || '_v[0-9]+$') having count(*) > 0"
	before := scalar[int](f, tx, counted, function)
	if _, err := call(tx); booking.Code(err) != "sold_out" {
		f.NoError(err)
	}
	return scalar[int](f, tx, counted, function) - before
}

func TestMostSalesNeitherCountNorScan(t *testing.T) {
	f := setup(t)
	f.defineStock(50_000)
	f.Zero(f.calls("scan_for_places", f.buying(1, 10, 11)), "a glance is enough")
	f.exec(`with r as (insert into booking.reservation (stock, quantity, starts_at, ends_at) values ('S', 100 * 256, $1, $2) returning *)
		insert into booking.reservation_stock (reservation_id, stock, starts_at, ends_at, first_place, end_place)
		select id, stock, starts_at, ends_at, 256 * n, 256 * (n + 1) from r, generate_series(0, 99) n`, at(10), at(11))
	for range 20 {
		f.Zero(f.calls("count_and_stitch", f.cart(some(2, 10, 11))), "half of the blocks are sold")
	}
	f.buy(50_000-100*256, 10, 11)
	f.Less(f.calls("free_in_block", f.buying(1, 10, 11)), 12, "sold out is proved by the count, and not block by block")
}

func TestEqualRequestsShareOneSearch(t *testing.T) {
	f := setup(t)
	f.defineStock(100)
	f.definePool("P", numbered("U", 100)...)
	f.Equal(1, f.calls("choose_places", f.cart(slices.Repeat([]booking.Request{some(1, 1, 2)}, 100)...)))
	f.Equal(1, f.calls("find_rooms", f.cart(slices.Repeat([]booking.Request{anyOf(poolP, 1, 2)}, 100)...)))
}

func TestOnlyRequestsThatCanMeetTakeTurns(t *testing.T) {
	f := setup(t)
	f.defineStock(1)
	f.definePool("P", "R1", "U1")
	cart := []booking.Request{some(1, 1, 2), anyOf(poolP, 1, 2)}
	for _, room := range numbered("R", 200) {
		cart = append(cart, asking(room, 1, 2))
	}
	f.Equal(3, f.calls("offers_for", f.cart(cart...)), "the stock, the pick, and the one room that it could take")
}

func TestAPickDoesNotLookAtTheRoomsThatItsCartHasTaken(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 300)...)
	cost := func(n int) int {
		cart := make([]booking.Request, n)
		for i := range cart {
			cart[i] = anyOf(poolP, float64(i), 1000)
		}
		tx := f.begin()
		defer func() { f.NoError(tx.Rollback(f.ctx)) }()
		const fetched = "select pg_stat_get_xact_numscans('booking.reservation_room_next'::regclass)"
		before := scalar[int](f, tx, fetched)
		f.must(f.cart(cart...)(tx))
		return scalar[int](f, tx, fetched) - before
	}
	f.LessOrEqual(cost(300), 10*cost(30))
}

func TestALoweredStockSellsAsOneThatWasAlwaysSmall(t *testing.T) {
	f := setup(t)
	f.freeze()
	f.defineStock(1_000_000)
	for range 20 {
		f.buy(1, 10, 11)
	}
	f.defineStock(100)
	f.Less(f.count("booking.reservation_stock"), 200, "the closures are not cut into blocks")
	f.Zero(f.calls("count_and_stitch", f.cart(some(80, 10, 11))))
	f.Zero(f.calls("count_and_stitch", f.cart(some(100, 11, 12))), "after the last booking the lowest places are on sale")
	f.buy(80, 10, 11)
	f.soldOut(1, 10, 11)
	f.buy(100, 9, 10)
}

func TestSoldOutOnASnapshotLocksNothing(t *testing.T) {
	f := setup(t)
	f.defineStock(200)
	f.definePool("P", numbered("U", 200)...)
	f.bookEach(slices.Repeat([]booking.Request{some(1, 1, 2)}, 200)...)
	f.bookEach(slices.Repeat([]booking.Request{anyOf(poolP, 1, 2)}, 200)...)
	tx := f.beginAt(pgx.RepeatableRead)
	f.ErrorIs(failure(f.buying(1, 1, 2)(tx)), booking.ErrSoldOut)
	f.ErrorIs(failure(f.picking(poolP, 1, 2)(tx)), booking.ErrSoldOut)
	f.Zero(f.count("booking.reservation_stock where xmax <> 0")+f.count("booking.reservation_room where xmax <> 0"), "each lock writes WAL")

	f.must(f.s.Cancel(f.ctx, f.db, f.list(booking.Filter{Stock: "S"})[7].ID, 1))
	f.ErrorIs(failure(f.buying(1, 1, 2)(tx)), booking.ErrSerialization)
}

// "make bench" has what it costs not to.
func TestRoomBuffersAreUnpackedBeforeAPickGoesThroughThem(t *testing.T) {
	f := setup(t)
	names, d := numbered("U", 3000), booking.Details{RoomBuffers: map[string]booking.Buffer{}}
	for i, room := range names {
		d.RoomBuffers[room] = booking.Buffer{After: time.Duration(i) * time.Second}
	}
	f.definePool("P", names...)
	r := f.must(f.s.Book(f.ctx, f.db, "X", hours(1, 2), d))
	f.Less(scalar[int](f, f.db, "select pg_column_size(room_buffers) * 2 from booking.reservation"),
		scalar[int](f, f.db, "select pg_column_size(fn.unpacked(room_buffers)) from booking.reservation"))
	f.Equal(rooms("U1"), f.must(f.moving(r, booking.Change{From: poolP})(f.db)).Rooms)
}
