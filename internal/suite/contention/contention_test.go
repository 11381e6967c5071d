package contention

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func marksOf(f *Fixture, tx pgx.Tx) int {
	return Scalar[int](f, tx, "select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory' and objsubid = 2")
}

// pauseBeforeRectangles stops each call that is about to store rectangles, until the returned transaction ends.
func pauseBeforeRectangles(f *Fixture) pgx.Tx {
	f.Exec(`create or replace function pause() returns trigger language plpgsql set lock_timeout = 0 as
			'begin perform pg_advisory_xact_lock_shared(1); return null; end';
		create or replace trigger pause before insert on booking.reservation_stock execute function pause()`)
	gate := f.Begin()
	f.NoError(Failure(gate.Exec(f.Ctx, "select pg_advisory_xact_lock(1)")))
	return gate
}

// takeChosenPlaces takes every fourth place for one hour, and so some of those that a paused call has chosen.
func takeChosenPlaces(f *Fixture, gate pgx.Tx, places int, from float64) {
	for place := 0; place < places; place += 4 {
		f.NoError(Failure(gate.Exec(f.Ctx, RawPlace, place, At(from), At(from+1))))
	}
	f.NoError(gate.Commit(f.Ctx))
}

func TestWhatALargeRequestLosesIsReplacedAndTheRestIsKept(t *testing.T) {
	stays := slices.Repeat([]booking.Request{Some(1, 0, 720), Some(1, 1, 700)}, 35)
	for name, call := range map[string]func(*Fixture) Op{
		"a sale":    func(f *Fixture) Op { return f.Buying(70, 0, 720) },
		"an import": func(f *Fixture) Op { return f.Cart(stays...) },
		"a move":    func(f *Fixture) Op { return f.Moving(f.Buy(70, 0, 9), booking.Change{During: Hours(0, 720)}) },
		"a lowering": func(f *Fixture) Op {
			return func(tx booking.Querier) (booking.Reservation, error) {
				return booking.Reservation{}, f.S.DefineStock(f.Ctx, tx, "S", 30)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			f.Freeze()
			f.DefineStock(100)
			call := call(f)
			gate := pauseBeforeRectangles(f)
			tx, setbacks := f.Watched()
			result := f.WaitingIn(tx, gate, call)
			takeChosenPlaces(f, gate, 100, 10)
			f.Must(result())
			f.NoError(tx.Commit(f.Ctx))
			f.Empty(setbacks(), "it has not started again")
			f.Equal([]int{5, 30}, f.Left(Hours(10, 11), Hours(11, 12)))
		})
	}
}

func TestALossThatCannotBeReplacedIsSoldOut(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	gate := pauseBeforeRectangles(f)
	result := f.Waiting(gate, f.Buying(76, 0, 720))
	takeChosenPlaces(f, gate, 100, 10)
	f.ErrorIs(Failure(result()), booking.ErrSoldOut)
}

// Two are for sale. One is held when the call begins, and the other is sold only once the hold has expired.
func TestAHoldThatExpiresInMidCallDoesNotMakeItSoldOut(t *testing.T) {
	for name, q := range map[string]booking.Request{"stock": Some(1, 10, 11), "pool": AnyOf(PoolP, 10, 11)} {
		for _, inSet := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", in a set: ", inSet), func(t *testing.T) {
				f := Setup(t)
				f.DefineStock(2)
				f.DefinePool("P", "U1", "U2")
				call := map[string]Op{"stock": f.Buying(1, 10, 11), "pool": f.Picking(PoolP, 10, 11)}[name]
				if inSet {
					call = f.Cart(q)
				}
				held := q
				held.Details.Hold = time.Hour
				hold := f.BookAll(held)[0]

				gate := f.Begin()
				f.NoError(Failure(gate.Exec(f.Ctx, "lock table booking."+name)))
				result := f.Waiting(gate, call)
				f.NoError(Failure(gate.Exec(f.Ctx, `
					with r as (update booking.reservation set held_until = statement_timestamp() where id = $1),
						rooms as (update booking.reservation_room set held_until = statement_timestamp() where reservation_id = $1)
					update booking.reservation_stock set held_until = statement_timestamp() where reservation_id = $1`, hold.ID)))
				if name == "pool" {
					f.Must(f.Booking("U2", 10, 11)(gate))
				} else {
					other := Scalar[int](f, gate, "select 1 - first_place from booking.reservation_stock where reservation_id = $1", hold.ID)
					f.NoError(Failure(gate.Exec(f.Ctx, RawPlace, other, At(10), At(11))))
				}
				f.NoError(gate.Commit(f.Ctx))
				f.Must(result())
			})
		}
	}
}

func TestBuyersOfLoweredStocksDoNotWaitForEachOther(t *testing.T) {
	f := Setup(t)
	f.Freeze().Set(At(12))
	stores := []booking.Store{f.S, f.S.For("other")}
	for _, s := range stores {
		for _, stock := range []string{"S", "T"} {
			f.NoError(errors.Join(s.DefineStock(f.Ctx, f.DB, stock, 10), s.DefineStock(f.Ctx, f.DB, stock, 9)))
		}
	}
	f.Must(f.Buying(1, 0, 24)(f.Begin()))
	for _, s := range stores {
		f.Must(f.WithoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
			return s.BookStock(f.Ctx, tx, "T", 1, Hours(0, 24), None)
		}))
	}
	f.Must(f.WithoutWaiting(f.Cart(Some(1, 0, 24), Asking("A", 0, 1))))
}

func TestRemovingAStockStopsNoOther(t *testing.T) {
	f := Setup(t)
	stocks := Numbered("S", 40)
	for _, stock := range stocks {
		f.NoError(f.S.DefineStock(f.Ctx, f.DB, stock, 1))
	}
	f.NoError(f.S.DeleteStock(f.Ctx, f.Begin(), stocks[0]))
	var cart []booking.Request
	for _, stock := range stocks[1:] {
		cart = append(cart, booking.Request{Stock: stock, During: Hours(1, 2)})
	}
	f.Must(f.WithoutWaiting(f.Cart(cart...)))
}

// The deletion commits between the sale's choice of a place and its storing of it.
func TestNoSaleGetsIntoAStockThatHasJustBeenRemoved(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	gate := pauseBeforeRectangles(f)
	result := f.Waiting(gate, f.Buying(1, 10, 11))
	f.NoError(f.S.DeleteStock(f.Ctx, gate, "S"))
	f.NoError(gate.Commit(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrUnknownStock)
}

func TestABuyerTriesOtherPlacesAfterATimeout(t *testing.T) {
	t.Run("beside a sale for next week", func(t *testing.T) {
		f := Setup(t)
		f.DefineStock(100)
		f.Must(f.Buying(100, 168, 192)(f.Begin()))
		buyTenBesideTen(f)
	})
	t.Run("when marks point to the rival's places alone", func(t *testing.T) {
		f := Setup(t)
		f.DefineStock(100)
		rival := f.Begin()
		r := f.Must(f.Buying(10, 0, 24)(rival))
		clear := Scalar[[]int32](f, rival, `select array_agg(fn.mark('', 'S', place, $2))
			from booking.reservation_stock, generate_series(first_place, end_place - 1) place where reservation_id = $1`, r.ID, At(1))
		f.NoError(Failure(f.Begin().Exec(f.Ctx,
			testdb.Stamped("select pg_try_advisory_xact_lock(fn.mark_class(), n) from generate_series(0, 2047) n where n <> all ($1)"), clear)))
		f.S.MaxWait = 300 * ms
		f.Buy(1, 1, 24)
	})
	t.Run("with no marks to go by", func(t *testing.T) {
		f := Setup(t)
		f.DefineStock(100)
		f.HideMarks()
		buyTenBesideTen(f)
	})
}

func buyTenBesideTen(f *Fixture) {
	f.Must(f.Buying(10, 0, 24)(f.Begin()))
	f.S.MaxWait = 300 * ms
	for round := range 20 {
		tx := f.Begin()
		f.Must(f.Buying(10, float64(round%2), 24)(tx)) // marks tell only of a rival with the same start
		f.NoError(tx.Rollback(f.Ctx))
	}
}

func TestBuyersPassOverPlacesInFlight(t *testing.T) {
	for _, capacity := range []int{20, 2000, 20_000} {
		t.Run(fmt.Sprint(capacity), func(t *testing.T) {
			f := Setup(t)
			f.DefineStock(capacity)
			f.Must(f.Buying(capacity*8/10, 10, 12)(f.Begin()))
			for hour := range 2 {
				f.Must(f.WithoutWaiting(f.Buying(1, 10+float64(hour)/2, 12)))
			}
			f.Must(f.WithoutWaiting(f.Cart(Some(1, 11, 12), Some(1, 11, 12))))
		})
	}
}

// Every lane is marked, for a later day. Only the second mark shows which are being taken today.
func TestABuyerTellsRivalsFromThoseOfAnotherTime(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	f.Must(f.Buying(99, 0, 24)(f.Begin()))
	// Marks are few, so two starts can share some. The later one is chosen to share none.
	later := Scalar[float64](f, f.DB, `select min(hour) from generate_series(24, 100) hour where not exists (
		select fn.mark('', 'S', lane, $1) from generate_series(0, 99) lane
		intersect select fn.mark('', 'S', lane, $1 + hour * interval '1 hour') from generate_series(0, 99) lane)`, At(0))
	f.Must(f.Buying(100, later, later+24)(f.Begin()))
	f.Must(f.WithoutWaiting(f.Buying(1, 0, 24)))
}

func TestAStitchTakesTheLongestGaps(t *testing.T) {
	f := Setup(t)
	f.DefineStock(20)
	f.InPlace(0, 9, 10)
	f.InPlace(1, 0, 1)
	for place := 2; place < 20; place++ {
		f.InPlace(place, float64(place%7+1), float64(place%7+2))
	}
	for range 5 {
		tx := f.Begin()
		r := f.Must(f.Buying(1, 0, 10)(tx))
		f.Equal([]time.Time{At(0), At(9)}, Scalar[[]time.Time](f, tx,
			"select array_agg(starts_at at time zone 'UTC' order by starts_at) from booking.reservation_stock where reservation_id = $1", r.ID))
		f.NoError(tx.Rollback(f.Ctx))
	}
}

func TestATenantsMarksAreFewHoweverMuchItBooks(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "S", 1_000_000))
	var requests []booking.Request
	for i, name := range Numbered("R", 1000) {
		if i%4 == 0 {
			f.NoError(f.S.DefineStock(f.Ctx, f.DB, name, 10))
		}
		requests = append(requests, booking.Request{Rooms: Rooms(name), Stock: fmt.Sprint("R", i/4*4+1), During: Hours(float64(i), float64(i+1))})
	}
	sale, importer := f.Begin(), f.Begin()
	f.Must(f.Buying(270_000, 10, 11)(sale))
	f.LessOrEqual(marksOf(f, sale), 2*128)
	f.NoError(sale.Rollback(f.Ctx))
	f.Must(f.Cart(requests...)(importer))
	f.LessOrEqual(marksOf(f, importer), 512)
}

func TestMarksTakeNoRequestOutOfABatch(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	f.DefinePool("P", Numbered("U", 20)...)
	f.HideMarks()
	g := f.Gated()
	for _, c := range g.Together(g.Calls(slices.Repeat([]booking.Request{Some(1, 10, 11), AnyOf(PoolP, 10, 11)}, 20)...)...) {
		f.Must(c.Result())
	}
	f.EqualValues(1, g.Statements.Load())
}

func TestCallersWhoWaitForOneRivalShareStatementsAndProbes(t *testing.T) {
	f := Setup(t)
	f.Open("A", 10, 11)
	f.S.MaxWait = 100 * ms
	const callers = 1000
	g := f.Gated()
	calls := make([]*Batched, callers)
	for i := range calls {
		calls[i] = g.Call(f.S, WithKey(fmt.Sprint(i), Asking("A", 10, 11)))
		calls[i].Start()
	}
	for _, c := range calls {
		f.ErrorIs(Failure(c.Result()), booking.ErrBusy)
	}
	f.Less(int(g.Statements.Load()), callers/5)
	f.Less(int(f.Book("B", 1, 2).ID), callers/2, "each probe uses up an ID")
}

// It would be sent again if the winner before it were to blame.
func TestARequestThatIsSoldOutAnywayIsAnsweredByItsBatch(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	f.DefinePool("P", "U1")
	f.Book("U1", 10, 11)
	g := f.Gated()
	c := g.Together(g.Calls(Some(1, 10, 11), Asking("B", 10, 11), Some(11, 10, 11), AnyOf(PoolP, 10, 11),
		AnyOf(booking.Choice{Among: Rooms("C")}, 10, 11), AnyOf(booking.Choice{Among: Rooms("U1")}, 10, 11))...)
	for _, i := range []int{2, 3, 5} {
		f.ErrorIs(Failure(c[i].Result()), booking.ErrSoldOut)
	}
	f.EqualValues(1, g.Statements.Load())
}

// longestWait notes the longest MaxWait of any statement for a stock.
type longestWait struct {
	booking.Querier
	micros atomic.Int64
}

func (q *longestWait) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if strings.Contains(sql, "book_stock") {
		q.micros.Store(max(q.micros.Load(), *args[2].(*int64)))
	}
	return q.Querier.QueryRow(ctx, sql, args...)
}

func TestASaleThatStaysBusyInABatcherGetsALongWaitThatHoldsUpNoOther(t *testing.T) {
	f := Setup(t)
	f.DefineStock(100)
	rival, _ := f.Open("A", 10, 11)
	f.Must(f.Buying(50, 10, 11)(rival))
	g, db, impatient := f.Gated(), &longestWait{Querier: f.DB}, booking.Store{MaxWait: 50 * ms}
	g.DB = db
	large := g.Call(f.S, Some(70, 10, 11))
	large.Start()
	g.Await("a long wait", func() bool { return db.micros.Load() > time.Second.Microseconds() })
	f.ErrorIs(Failure(g.Batcher.Book(f.Ctx, impatient, Asking("A", 10, 11))), booking.ErrBusy)
	f.NoError(rival.Rollback(f.Ctx))
	f.Must(large.Result())
}

type panickingTracer struct{ armed *atomic.Bool }

func (panickingTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func (p panickingTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	if strings.Contains(data.SQL, "book_") && p.armed.Load() {
		panic("the tracer is broken")
	}
	return ctx
}

// A connQuerier gives each statement a connection, and takes it back after a panic too.
type connQuerier struct{ *pgxpool.Pool }

func (q connQuerier) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	var row scannedRow
	row.err = q.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return conn.QueryRow(ctx, sql, args...).Scan(&row.data) })
	return row
}

type scannedRow struct {
	data []byte
	err  error
}

func (r scannedRow) Scan(into ...any) error {
	*into[0].(*[]byte) = r.data
	return r.err
}

func TestAPanicUnderABatcherFailsOnlyItsStatement(t *testing.T) {
	f := Setup(t)
	var armed atomic.Bool
	armed.Store(true)
	g := f.Gated()
	g.DB = connQuerier{Connect(t, f.DB.Config().ConnString(), func(c *pgxpool.Config) { c.ConnConfig.Tracer = panickingTracer{&armed} })}
	errs := []error{Failure(g.Batcher.Book(f.Ctx, f.S, Asking("A", 10, 11)))}
	for _, c := range g.Together(g.Calls(Asking("A", 10, 11), Asking("B", 10, 11))...) {
		errs = append(errs, Failure(c.Result()))
	}
	for _, err := range errs {
		f.ErrorIs(err, booking.ErrCommitUnknown)
		f.ErrorContains(err, "the tracer is broken")
	}
	armed.Store(false)
	for _, c := range g.Together(g.Calls(Asking("A", 10, 11), Asking("B", 10, 11))...) {
		f.Must(c.Result())
	}
}

// Once MaxWait has run out, a set tries each request and then stores those that are free. Here a rival comes in between.
func TestARivalThatComesAtTheLastMomentMakesOnlyItsRequestBusy(t *testing.T) {
	f := Setup(t)
	f.Exec(`create function pause() returns trigger language plpgsql set lock_timeout = 0 as
			'begin perform pg_advisory_xact_lock_shared(1) from added having count(*) = 2; return null; end';
		create trigger pause after insert on booking.reservation referencing new table as added execute function pause()`)
	f.Open("A", 10, 11)
	gate := f.Begin()
	f.NoError(Failure(gate.Exec(f.Ctx, "select pg_advisory_xact_lock(1)")))
	impatient := booking.Store{MaxWait: ms}
	var got []booking.Result
	var done sync.WaitGroup
	var err error
	tx := f.Begin()
	done.Go(func() {
		got, err = impatient.BookEach(f.Ctx, tx, []booking.Request{Asking("A", 10, 11), Asking("B", 10, 11), Asking("C", 10, 11)})
	})
	f.UntilBlocked(tx, gate, nil)
	f.Open("B", 10, 11)
	f.NoError(gate.Rollback(f.Ctx))
	done.Wait()
	f.NoError(err)
	f.ErrorIs(got[1].Err, booking.ErrBusy)
	f.NoError(got[2].Err)
}

func TestADenseEveningFitsInAnyOrder(t *testing.T) {
	f := Setup(t)
	const tables = 14
	f.DefinePool("P", Numbered("T", tables)...)
	for evening := range 8 {
		random, day := rand.New(rand.NewPCG(1, uint64(evening))), float64(24*evening)
		var cart []booking.Request
		for range tables {
			for start, end := 17.0, 0.0; start < 23; start = end {
				end = min(23, start+1+float64(random.IntN(7))/4)
				cart = append(cart, AnyOf(PoolP, day+start, day+end))
			}
		}
		random.Shuffle(len(cart), func(i, j int) { cart[i], cart[j] = cart[j], cart[i] })
		f.Len(f.BookAll(cart...), len(cart))
	}
}

// Each round lets one more pick go ahead of the one that took its room.
func TestPicksThatGotNothingGoFirstForSeveralRounds(t *testing.T) {
	f := Setup(t)
	among := func(names ...string) booking.Request { return AnyOf(booking.Choice{Among: names}, 1, 2) }
	booked := f.BookAll(among("B", "C"), among("A", "B"), among("A"))
	f.Equal([][]string{{"C"}, {"B"}, {"A"}}, RoomsOf(booked))
}

func TestMovesThatPickAreTriedInTheOrderOfTheirStarts(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "1", "2")
	var moves []booking.Relocation
	for _, r := range []booking.Reservation{f.Book("1", 18, 20), f.Book("2", 20, 22), f.Book("1", 22, 23)} {
		moves = append(moves, booking.Relocation{ID: r.ID, Version: 1, To: booking.Change{From: PoolP}})
	}
	moves[2].To.During = Hours(19, 21)
	f.Equal([][]string{{"1"}, {"1"}, {"2"}}, RoomsOf(f.MoveAll(moves...)))
}
