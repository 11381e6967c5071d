package booking_test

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
	"github.com/booking/booking/internal/testdb"
)

// hideMarks has an open transaction take every mark, so that they tell nobody anything.
func (f *fixture) hideMarks() {
	f.NoError(failure(f.begin().Exec(f.ctx, testdb.Stamped("select pg_advisory_xact_lock(fn.mark_class(), n) from generate_series(0, 2047) n"))))
}

func (f *fixture) marksOf(tx pgx.Tx) int {
	return scalar[int](f, tx, "select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory' and objsubid = 2")
}

// pauseBeforeRectangles stops each call that is about to store rectangles, until the returned transaction ends.
func (f *fixture) pauseBeforeRectangles() pgx.Tx {
	f.exec(`create or replace function pause() returns trigger language plpgsql set lock_timeout = 0 as
			'begin perform pg_advisory_xact_lock_shared(1); return null; end';
		create or replace trigger pause before insert on booking.reservation_stock execute function pause()`)
	gate := f.begin()
	f.NoError(failure(gate.Exec(f.ctx, "select pg_advisory_xact_lock(1)")))
	return gate
}

// takeChosenPlaces takes every fourth place for one hour, and so some of those that a paused call has chosen.
func (f *fixture) takeChosenPlaces(gate pgx.Tx, places int, from float64) {
	for place := 0; place < places; place += 4 {
		f.NoError(failure(gate.Exec(f.ctx, rawPlace, place, at(from), at(from+1))))
	}
	f.NoError(gate.Commit(f.ctx))
}

func TestWhatALargeRequestLosesIsReplacedAndTheRestIsKept(t *testing.T) {
	stays := slices.Repeat([]booking.Request{some(1, 0, 720), some(1, 1, 700)}, 35)
	for name, call := range map[string]func(*fixture) op{
		"a sale":    func(f *fixture) op { return f.buying(70, 0, 720) },
		"an import": func(f *fixture) op { return f.cart(stays...) },
		"a move":    func(f *fixture) op { return f.moving(f.buy(70, 0, 9), booking.Change{During: hours(0, 720)}) },
		"a lowering": func(f *fixture) op {
			return func(tx booking.Querier) (booking.Reservation, error) {
				return booking.Reservation{}, f.s.DefineStock(f.ctx, tx, "S", 30)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.freeze()
			f.defineStock(100)
			call := call(f)
			gate := f.pauseBeforeRectangles()
			tx, setbacks := f.watched()
			result := f.waitingIn(tx, gate, call)
			f.takeChosenPlaces(gate, 100, 10)
			f.must(result())
			f.NoError(tx.Commit(f.ctx))
			f.Empty(setbacks(), "it has not started again")
			f.Equal([]int{5, 30}, f.left(hours(10, 11), hours(11, 12)))
		})
	}
}

func TestALossThatCannotBeReplacedIsSoldOut(t *testing.T) {
	f := setup(t)
	f.defineStock(100)
	gate := f.pauseBeforeRectangles()
	result := f.waiting(gate, f.buying(76, 0, 720))
	f.takeChosenPlaces(gate, 100, 10)
	f.ErrorIs(failure(result()), booking.ErrSoldOut)
}

// Two are for sale. One is held when the call begins, and the other is sold only once the hold has lapsed.
func TestAHoldThatLapsesInMidCallDoesNotMakeItSoldOut(t *testing.T) {
	for name, q := range map[string]booking.Request{"stock": some(1, 10, 11), "pool": anyOf(poolP, 10, 11)} {
		for _, inSet := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", in a set: ", inSet), func(t *testing.T) {
				f := setup(t)
				f.defineStock(2)
				f.definePool("P", "U1", "U2")
				call := map[string]op{"stock": f.buying(1, 10, 11), "pool": f.picking(poolP, 10, 11)}[name]
				if inSet {
					call = f.cart(q)
				}
				held := q
				held.Details.Hold = time.Hour
				hold := f.bookAll(held)[0]

				gate := f.begin()
				f.NoError(failure(gate.Exec(f.ctx, "lock table booking."+name)))
				result := f.waiting(gate, call)
				f.NoError(failure(gate.Exec(f.ctx, `
					with r as (update booking.reservation set held_until = statement_timestamp() where id = $1),
						rooms as (update booking.reservation_room set held_until = statement_timestamp() where reservation_id = $1)
					update booking.reservation_stock set held_until = statement_timestamp() where reservation_id = $1`, hold.ID)))
				if name == "pool" {
					f.must(f.booking("U2", 10, 11)(gate))
				} else {
					other := scalar[int](f, gate, "select 1 - first_place from booking.reservation_stock where reservation_id = $1", hold.ID)
					f.NoError(failure(gate.Exec(f.ctx, rawPlace, other, at(10), at(11))))
				}
				f.NoError(gate.Commit(f.ctx))
				f.must(result())
			})
		}
	}
}

func TestBuyersOfLoweredStocksDoNotWaitForEachOther(t *testing.T) {
	f := setup(t)
	f.freeze().Set(at(12))
	stores := []booking.Store{f.s, f.s.For("other")}
	for _, s := range stores {
		for _, stock := range []string{"S", "T"} {
			f.NoError(errors.Join(s.DefineStock(f.ctx, f.db, stock, 10), s.DefineStock(f.ctx, f.db, stock, 9)))
		}
	}
	f.must(f.buying(1, 0, 24)(f.begin()))
	for _, s := range stores {
		f.must(f.withoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
			return s.BookStock(f.ctx, tx, "T", 1, hours(0, 24), none)
		}))
	}
	f.must(f.withoutWaiting(f.cart(some(1, 0, 24), asking("A", 0, 1))))
}

func TestRemovingAStockStopsNoOther(t *testing.T) {
	f := setup(t)
	stocks := numbered("S", 40)
	for _, stock := range stocks {
		f.NoError(f.s.DefineStock(f.ctx, f.db, stock, 1))
	}
	f.NoError(f.s.DeleteStock(f.ctx, f.begin(), stocks[0]))
	var cart []booking.Request
	for _, stock := range stocks[1:] {
		cart = append(cart, booking.Request{Stock: stock, During: hours(1, 2)})
	}
	f.must(f.withoutWaiting(f.cart(cart...)))
}

// The deletion commits between the sale's choice of a place and its storing of it.
func TestNoSaleGetsIntoAStockThatHasJustBeenRemoved(t *testing.T) {
	f := setup(t)
	f.defineStock(1)
	gate := f.pauseBeforeRectangles()
	result := f.waiting(gate, f.buying(1, 10, 11))
	f.NoError(f.s.DeleteStock(f.ctx, gate, "S"))
	f.NoError(gate.Commit(f.ctx))
	f.ErrorIs(failure(result()), booking.ErrUnknownStock)
}

func TestABuyerTriesOtherPlacesAfterATimeout(t *testing.T) {
	t.Run("beside a sale for next week", func(t *testing.T) {
		f := setup(t)
		f.defineStock(100)
		f.must(f.buying(100, 168, 192)(f.begin()))
		f.buyTenBesideTen()
	})
	t.Run("when marks point to the rival's places alone", func(t *testing.T) {
		f := setup(t)
		f.defineStock(100)
		rival := f.begin()
		r := f.must(f.buying(10, 0, 24)(rival))
		clear := scalar[[]int32](f, rival, `select array_agg(fn.mark('', 'S', place, $2))
			from booking.reservation_stock, generate_series(first_place, end_place - 1) place where reservation_id = $1`, r.ID, at(1))
		f.NoError(failure(f.begin().Exec(f.ctx,
			testdb.Stamped("select pg_try_advisory_xact_lock(fn.mark_class(), n) from generate_series(0, 2047) n where n <> all ($1)"), clear)))
		f.s.MaxWait = 300 * ms
		f.buy(1, 1, 24)
	})
	t.Run("with no marks to go by", func(t *testing.T) {
		f := setup(t)
		f.defineStock(100)
		f.hideMarks()
		f.buyTenBesideTen()
	})
}

func (f *fixture) buyTenBesideTen() {
	f.must(f.buying(10, 0, 24)(f.begin()))
	f.s.MaxWait = 300 * ms
	for round := range 20 {
		tx := f.begin()
		f.must(f.buying(10, float64(round%2), 24)(tx)) // marks tell only of a rival with the same start
		f.NoError(tx.Rollback(f.ctx))
	}
}

func TestBuyersPassOverPlacesInFlight(t *testing.T) {
	for _, capacity := range []int{20, 2000, 20_000} {
		t.Run(fmt.Sprint(capacity), func(t *testing.T) {
			f := setup(t)
			f.defineStock(capacity)
			f.must(f.buying(capacity*8/10, 10, 12)(f.begin()))
			for hour := range 2 {
				f.must(f.withoutWaiting(f.buying(1, 10+float64(hour)/2, 12)))
			}
			f.must(f.withoutWaiting(f.cart(some(1, 11, 12), some(1, 11, 12))))
		})
	}
}

// Every lane is marked, for a later day. Only the second mark shows which are being taken today.
func TestABuyerTellsRivalsFromThoseOfAnotherTime(t *testing.T) {
	f := setup(t)
	f.defineStock(100)
	f.must(f.buying(99, 0, 24)(f.begin()))
	// Marks are few, so two starts can share some. The later one is chosen to share none.
	later := scalar[float64](f, f.db, `select min(hour) from generate_series(24, 100) hour where not exists (
		select fn.mark('', 'S', lane, $1) from generate_series(0, 99) lane
		intersect select fn.mark('', 'S', lane, $1 + hour * interval '1 hour') from generate_series(0, 99) lane)`, at(0))
	f.must(f.buying(100, later, later+24)(f.begin()))
	f.must(f.withoutWaiting(f.buying(1, 0, 24)))
}

func TestAStitchTakesTheLongestGaps(t *testing.T) {
	f := setup(t)
	f.defineStock(20)
	f.inPlace(0, 9, 10)
	f.inPlace(1, 0, 1)
	for place := 2; place < 20; place++ {
		f.inPlace(place, float64(place%7+1), float64(place%7+2))
	}
	for range 5 {
		tx := f.begin()
		r := f.must(f.buying(1, 0, 10)(tx))
		f.Equal([]time.Time{at(0), at(9)}, scalar[[]time.Time](f, tx,
			"select array_agg(starts_at at time zone 'UTC' order by starts_at) from booking.reservation_stock where reservation_id = $1", r.ID))
		f.NoError(tx.Rollback(f.ctx))
	}
}

func TestATenantsMarksAreFewHoweverMuchItBooks(t *testing.T) {
	f := setup(t)
	f.NoError(f.s.DefineStock(f.ctx, f.db, "S", 1_000_000))
	var requests []booking.Request
	for i, name := range numbered("R", 1000) {
		if i%4 == 0 {
			f.NoError(f.s.DefineStock(f.ctx, f.db, name, 10))
		}
		requests = append(requests, booking.Request{Rooms: rooms(name), Stock: fmt.Sprint("R", i/4*4+1), During: hours(float64(i), float64(i+1))})
	}
	sale, importer := f.begin(), f.begin()
	f.must(f.buying(270_000, 10, 11)(sale))
	f.LessOrEqual(f.marksOf(sale), 2*128)
	f.NoError(sale.Rollback(f.ctx))
	f.must(f.cart(requests...)(importer))
	f.LessOrEqual(f.marksOf(importer), 512)
}

func TestMarksTakeNoRequestOutOfABatch(t *testing.T) {
	f := setup(t)
	f.defineStock(1000)
	f.definePool("P", numbered("U", 20)...)
	f.hideMarks()
	g := f.gated()
	for _, c := range g.together(g.calls(slices.Repeat([]booking.Request{some(1, 10, 11), anyOf(poolP, 10, 11)}, 20)...)...) {
		f.must(c.result())
	}
	f.EqualValues(1, g.statements.Load())
}

func TestCallersWhoWaitForOneRivalShareStatementsAndProbes(t *testing.T) {
	f := setup(t)
	f.open("A", 10, 11)
	f.s.MaxWait = 100 * ms
	const callers = 1000
	g := f.gated()
	calls := make([]*batched, callers)
	for i := range calls {
		calls[i] = g.call(f.s, withKey(fmt.Sprint(i), asking("A", 10, 11)))
		calls[i].start()
	}
	for _, c := range calls {
		f.ErrorIs(failure(c.result()), booking.ErrBusy)
	}
	f.Less(int(g.statements.Load()), callers/5)
	f.Less(int(f.book("B", 1, 2).ID), callers/2, "each probe uses up an ID")
}

// It would be sent again if the winner before it were to blame.
func TestARequestThatIsSoldOutAnywayIsAnsweredByItsBatch(t *testing.T) {
	f := setup(t)
	f.defineStock(10)
	f.definePool("P", "U1")
	f.book("U1", 10, 11)
	g := f.gated()
	c := g.together(g.calls(some(1, 10, 11), asking("B", 10, 11), some(11, 10, 11), anyOf(poolP, 10, 11),
		anyOf(booking.Choice{Among: rooms("C")}, 10, 11), anyOf(booking.Choice{Among: rooms("U1")}, 10, 11))...)
	for _, i := range []int{2, 3, 5} {
		f.ErrorIs(failure(c[i].result()), booking.ErrSoldOut)
	}
	f.EqualValues(1, g.statements.Load())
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
	f := setup(t)
	f.defineStock(100)
	rival, _ := f.open("A", 10, 11)
	f.must(f.buying(50, 10, 11)(rival))
	g, db, impatient := f.gated(), &longestWait{Querier: f.db}, booking.Store{MaxWait: 50 * ms}
	g.db = db
	large := g.call(f.s, some(70, 10, 11))
	large.start()
	g.await("a long wait", func() bool { return db.micros.Load() > time.Second.Microseconds() })
	f.ErrorIs(failure(g.batcher.Book(f.ctx, impatient, asking("A", 10, 11))), booking.ErrBusy)
	f.NoError(rival.Rollback(f.ctx))
	f.must(large.result())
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
	f := setup(t)
	var armed atomic.Bool
	armed.Store(true)
	g := f.gated()
	g.db = connQuerier{connect(t, f.db.Config().ConnString(), func(c *pgxpool.Config) { c.ConnConfig.Tracer = panickingTracer{&armed} })}
	errs := []error{failure(g.batcher.Book(f.ctx, f.s, asking("A", 10, 11)))}
	for _, c := range g.together(g.calls(asking("A", 10, 11), asking("B", 10, 11))...) {
		errs = append(errs, failure(c.result()))
	}
	for _, err := range errs {
		f.ErrorIs(err, booking.ErrCommitUnknown)
		f.ErrorContains(err, "the tracer is broken")
	}
	armed.Store(false)
	for _, c := range g.together(g.calls(asking("A", 10, 11), asking("B", 10, 11))...) {
		f.must(c.result())
	}
}

// Once MaxWait has run out, a set tries each request and then stores those that are free. Here a rival comes in between.
func TestARivalThatComesAtTheLastMomentMakesOnlyItsRequestBusy(t *testing.T) {
	f := setup(t)
	f.exec(`create function pause() returns trigger language plpgsql set lock_timeout = 0 as
			'begin perform pg_advisory_xact_lock_shared(1) from added having count(*) = 2; return null; end';
		create trigger pause after insert on booking.reservation referencing new table as added execute function pause()`)
	f.open("A", 10, 11)
	gate := f.begin()
	f.NoError(failure(gate.Exec(f.ctx, "select pg_advisory_xact_lock(1)")))
	impatient := booking.Store{MaxWait: ms}
	var got []booking.Result
	var done sync.WaitGroup
	var err error
	tx := f.begin()
	done.Go(func() {
		got, err = impatient.BookEach(f.ctx, tx, []booking.Request{asking("A", 10, 11), asking("B", 10, 11), asking("C", 10, 11)})
	})
	f.untilBlocked(tx, gate, nil)
	f.open("B", 10, 11)
	f.NoError(gate.Rollback(f.ctx))
	done.Wait()
	f.NoError(err)
	f.ErrorIs(got[1].Err, booking.ErrBusy)
	f.NoError(got[2].Err)
}

func TestADenseEveningFitsInAnyOrder(t *testing.T) {
	f := setup(t)
	const tables = 14
	f.definePool("P", numbered("T", tables)...)
	for evening := range 8 {
		random, day := rand.New(rand.NewPCG(1, uint64(evening))), float64(24*evening)
		var cart []booking.Request
		for range tables {
			for start, end := 17.0, 0.0; start < 23; start = end {
				end = min(23, start+1+float64(random.IntN(7))/4)
				cart = append(cart, anyOf(poolP, day+start, day+end))
			}
		}
		random.Shuffle(len(cart), func(i, j int) { cart[i], cart[j] = cart[j], cart[i] })
		f.Len(f.bookAll(cart...), len(cart))
	}
}

// Each round lets one more pick go ahead of the one that took its room.
func TestPicksThatGotNothingGoFirstForSeveralRounds(t *testing.T) {
	f := setup(t)
	among := func(names ...string) booking.Request { return anyOf(booking.Choice{Among: names}, 1, 2) }
	booked := f.bookAll(among("B", "C"), among("A", "B"), among("A"))
	f.Equal([][]string{{"C"}, {"B"}, {"A"}}, roomsOf(booked))
}

func TestMovesThatPickAreTriedInTheOrderOfTheirStarts(t *testing.T) {
	f := setup(t)
	f.definePool("P", "1", "2")
	var moves []booking.Relocation
	for _, r := range []booking.Reservation{f.book("1", 18, 20), f.book("2", 20, 22), f.book("1", 22, 23)} {
		moves = append(moves, booking.Relocation{ID: r.ID, Version: 1, To: booking.Change{From: poolP}})
	}
	moves[2].To.During = hours(19, 21)
	f.Equal([][]string{{"1"}, {"1"}, {"2"}}, roomsOf(f.moveAll(moves...)))
}
