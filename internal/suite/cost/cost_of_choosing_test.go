package cost

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// calls returns how often a call runs one of the schema's functions in PL/pgSQL.
func calls(f *Fixture, function string, call Op) int {
	f.T.Helper()
	tx := f.Begin()
	defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local track_functions = pl")))
	const counted = "select coalesce(sum(pg_stat_get_xact_function_calls(oid)), 0) from pg_proc where proname ~ ('^' || $1 || '_v[0-9]+$') having count(*) > 0"
	before := Scalar[int](f, tx, counted, function)
	if _, err := call(tx); booking.Code(err) != "sold_out" {
		f.NoError(err)
	}
	return Scalar[int](f, tx, counted, function) - before
}

func TestMostSalesNeitherCountNorScan(t *testing.T) {
	f := Setup(t)
	f.DefineStock(50_000)
	f.Zero(calls(f, "scan_for_places", f.Buying(1, 10, 11)), "a glance is enough")
	f.Exec(`with r as (insert into booking.reservation (stock, quantity, starts_at, ends_at) values ('S', 100 * 256, $1, $2) returning *)
		insert into booking.reservation_stock (reservation_id, stock, starts_at, ends_at, first_place, end_place)
		select id, stock, starts_at, ends_at, 256 * n, 256 * (n + 1) from r, generate_series(0, 99) n`, At(10), At(11))
	for range 20 {
		f.Zero(calls(f, "count_and_stitch", f.Cart(Some(2, 10, 11))), "half of the blocks are sold")
	}
	f.Buy(50_000-100*256, 10, 11)
	f.Less(calls(f, "free_in_block", f.Buying(1, 10, 11)), 12, "sold out is proved by the count, and not block by block")
}

func TestEqualRequestsShareOneSearch(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	f.DefinePool("P", Numbered("U", 100)...)
	f.Equal(1, calls(f, "offer_places", f.Cart(slices.Repeat([]booking.Request{Some(1, 1, 2)}, 100)...)))
	f.Equal(1, calls(f, "find_rooms", f.Cart(slices.Repeat([]booking.Request{AnyOf(PoolP, 1, 2)}, 100)...)))
}

func TestOnlyRequestsThatCanMeetTakeTurns(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	f.DefinePool("P", "R1", "U1")
	cart := []booking.Request{Some(1, 1, 2), AnyOf(PoolP, 1, 2)}
	for _, room := range Numbered("R", 200) {
		cart = append(cart, Asking(room, 1, 2))
	}
	f.Equal(3, calls(f, "offers_for", f.Cart(cart...)), "the stock, the pick, and the one room that it could take")
}

func TestAPickDoesNotLookAtTheRoomsThatItsCartHasTaken(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 300)...)
	cost := func(n int) int {
		cart := make([]booking.Request, n)
		for i := range cart {
			cart[i] = AnyOf(PoolP, float64(i), 1000)
		}
		tx := f.Begin()
		defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
		const fetched = "select pg_stat_get_xact_numscans('booking.reservation_room_next'::regclass)"
		before := Scalar[int](f, tx, fetched)
		f.Must(f.Cart(cart...)(tx))
		return Scalar[int](f, tx, fetched) - before
	}
	f.LessOrEqual(cost(300), 10*cost(30))
}

func TestALoweredStockSellsAsOneThatWasAlwaysSmall(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(1_000_000)
	for range 20 {
		f.Buy(1, 10, 11)
	}
	f.DefineStock(100)
	f.Less(f.Count("booking.reservation_stock"), 200, "the closures are not cut into blocks")
	f.Zero(calls(f, "count_and_stitch", f.Cart(Some(80, 10, 11))))
	f.Zero(calls(f, "count_and_stitch", f.Cart(Some(100, 11, 12))), "after the last booking the lowest places are on sale")
	f.Buy(80, 10, 11)
	f.SoldOut(1, 10, 11)
	f.Buy(100, 9, 10)
}

func TestSoldOutOnASnapshotLocksNothing(t *testing.T) {
	f := Setup(t)
	f.DefineStock(200)
	f.DefinePool("P", Numbered("U", 200)...)
	f.BookEach(slices.Repeat([]booking.Request{Some(1, 1, 2)}, 200)...)
	f.BookEach(slices.Repeat([]booking.Request{AnyOf(PoolP, 1, 2)}, 200)...)
	tx := f.BeginAt(pgx.RepeatableRead)
	f.ErrorIs(Failure(f.Buying(1, 1, 2)(tx)), booking.ErrSoldOut)
	f.ErrorIs(Failure(f.Picking(PoolP, 1, 2)(tx)), booking.ErrSoldOut)
	f.Zero(f.Count("booking.reservation_stock where xmax <> 0")+f.Count("booking.reservation_room where xmax <> 0"), "each lock writes WAL")

	f.Must(f.S.Cancel(f.Ctx, f.DB, f.List(booking.Filter{Stock: "S"})[7].ID, 1))
	f.ErrorIs(Failure(f.Buying(1, 1, 2)(tx)), booking.ErrSerialization)
}

// "make bench" has what it costs not to.
func TestRoomBuffersAreUnpackedBeforeAPickGoesThroughThem(t *testing.T) {
	f := Setup(t)
	names, d := Numbered("U", 3000), booking.Details{RoomBuffers: map[string]booking.Buffer{}}
	for i, room := range names {
		d.RoomBuffers[room] = booking.Buffer{After: time.Duration(i) * time.Second}
	}
	f.DefinePool("P", names...)
	r := f.Must(f.S.Book(f.Ctx, f.DB, "X", Hours(1, 2), d))
	f.Less(Scalar[int](f, f.DB, "select pg_column_size(room_buffers) * 2 from booking.reservation"),
		Scalar[int](f, f.DB, "select pg_column_size(fn.unpacked(room_buffers)) from booking.reservation"))
	f.Equal(Rooms("U1"), f.Must(f.Moving(r, booking.Change{From: PoolP})(f.DB)).Rooms)
}
