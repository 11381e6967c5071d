package booking_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// A gate stands between a Batcher and the pool, so that a test can say which requests share a statement.
type gate struct {
	f       *fixture
	batcher *booking.Batcher
	db      booking.Querier

	opened     chan struct{} // plugs wait for this
	plugs      atomic.Int64
	statements atomic.Int64  // other than plugs
	shared     atomic.Int64  // statements of several requests
	hold       chan struct{} // if set, those wait for it
	loseReply  bool
}

const plugRoom = "plug"

func (f *fixture) gated() *gate {
	g := &gate{f: f, db: f.db}
	g.batcher = booking.NewBatcher(g)
	return g
}

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (g *gate) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if strings.Contains(fmt.Sprint(args...), plugRoom) {
		g.plugs.Add(1)
		<-g.opened
		return failedRow{errors.New("only a plug")}
	}
	if g.statements.Add(1); !strings.Contains(sql, "book_batch") {
		return g.db.QueryRow(ctx, sql, args...)
	}
	if g.shared.Add(1); g.hold != nil {
		<-g.hold
	}
	row := g.db.QueryRow(ctx, sql, args...)
	if g.loseReply {
		return failedRow{errors.Join(row.Scan(new([]byte)), io.ErrUnexpectedEOF)}
	}
	return row
}

func (g *gate) await(what string, condition func() bool) {
	g.f.t.Helper()
	g.f.Eventually(condition, patience, time.Millisecond, what)
}

// plug fills the Batcher with statements that stay in flight until open is called.
func (g *gate) plug() (open func()) {
	g.await("an idle Batcher", func() bool { return g.batcher.InFlight() == 0 })
	g.opened = make(chan struct{})
	g.plugs.Store(0)
	for n := range int64(booking.FewCallers) {
		g.call(g.f.s, asking(plugRoom, 0, 1)).start()
		g.await("a plug", func() bool { return g.plugs.Load() > n })
	}
	return func() { close(g.opened) }
}

// A batched is one caller of the Batcher.
type batched struct {
	store  booking.Store
	start  func()
	cancel context.CancelFunc
	done   chan outcome
}

func (g *gate) call(s booking.Store, q booking.Request) *batched {
	ctx, cancel := context.WithCancel(g.f.ctx)
	c := &batched{store: s, cancel: cancel, done: make(chan outcome, 1)}
	c.start = func() {
		go func() {
			r, err := g.batcher.Book(ctx, s, q)
			c.done <- outcome{r, err}
		}()
	}
	return c
}

func (c *batched) result() (booking.Reservation, error) {
	select {
	case o := <-c.done:
		return o.Reservation, o.err
	case <-time.After(patience):
		return booking.Reservation{}, errors.New("the Batcher never answered")
	}
}

func (g *gate) enqueue(calls ...*batched) {
	for _, c := range calls {
		before := g.batcher.Queued()
		c.start()
		g.await("a place in the queue", func() bool { return g.batcher.Queued() > before })
	}
}

// together sends the calls in one statement, in this order.
func (g *gate) together(calls ...*batched) []*batched {
	open := g.plug()
	g.enqueue(calls...)
	open()
	return calls
}

func (g *gate) calls(requests ...booking.Request) (calls []*batched) {
	for _, q := range requests {
		calls = append(calls, g.call(g.f.s, q))
	}
	return calls
}

func TestALoneCallerOfABatcherMakesTheOrdinaryCall(t *testing.T) {
	f := setup(t)
	db := &countingQuerier{Querier: f.db}
	b := booking.NewBatcher(db)
	r := f.must(b.Book(f.ctx, f.s, asking("A", 10, 11)))
	f.Equal(r, f.get(r.ID))
	f.Equal(r.ID, f.conflict(failure(b.Book(f.ctx, f.s, booking.Request{Rooms: rooms("B", "A"), During: hours(10, 11)}))).With)
	f.ErrorIs(failure(b.Book(f.ctx, f.s, anyOf(poolP, 10, 11))), booking.ErrUnknownPool)
	f.Equal(monday, f.must(b.Book(f.ctx, f.s, booking.Request{Rooms: rooms("B"), During: hours(1, 2), CreatedAt: monday})).CreatedAt)
	f.invalid("During", failure(b.Book(f.ctx, f.s, booking.Request{Rooms: rooms("B")})))
	f.invalid("tenant", failure(b.Book(f.ctx, f.s.For(""), asking("A", 1, 2))))
	f.Equal([]string{"book", "book_linked", "book_any", "book_each"}, db.functions)
}

func TestEachCallerOfABatchGetsItsOwnAnswer(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1")
	taken, g, north := f.book("T", 10, 11), f.gated(), f.s.For("north")
	c := g.together(append(
		g.calls(withKey("k", asking("A", 10, 11)), asking("A", 10, 12), withKey("k", asking("A", 10, 11)), asking("T", 10, 11),
			anyOf(poolP, 10, 11), anyOf(poolP, 10, 11)),
		g.call(north, withKey("k", asking("A", 10, 11))), g.call(north, anyOf(poolP, 10, 11)))...)

	first := f.must(c[0].result())
	f.Equal(first, f.get(first.ID), "the answer comes after the commit")
	f.Equal(first.ID, f.conflict(failure(c[1].result())).With)
	f.Equal(first.ID, f.must(c[2].result()).ID)
	f.Equal(taken.ID, f.conflict(failure(c[3].result())).With)
	f.Equal(rooms("U1"), f.must(c[4].result()).Rooms)
	f.ErrorIs(failure(c[5].result()), booking.ErrSoldOut)
	other := f.must(c[6].result())
	f.Equal(other, f.must(north.Get(f.ctx, f.db, other.ID)))
	f.ErrorIs(failure(c[7].result()), booking.ErrUnknownPool)
	f.EqualValues(1, g.shared.Load())
}

func TestStoresWithDifferentClocksDoNotShareAStatement(t *testing.T) {
	f := setup(t)
	g, early, late := f.gated(), f.s, f.s
	early.Now, late.Now = func() time.Time { return at(1) }, func() time.Time { return at(2) }
	clock, moving := bookingtest.NewClock(at(1)), f.s
	moving.Now = clock.Now
	open, c := g.plug(), []*batched{g.call(moving, asking("A", 10, 11)), g.call(late, asking("B", 10, 11)), g.call(early, asking("C", 10, 11))}
	g.enqueue(c...)
	clock.Advance(time.Hour)
	open()
	for i, want := range []time.Time{at(1), at(2), at(1)} {
		f.Equal(want, f.must(c[i].result()).CreatedAt)
	}
}

func TestRequestsThatWaitForARivalHoldUpNoOther(t *testing.T) {
	f := setup(t)
	rival, _ := f.open("A", 0, 24)
	f.must(f.cart(withKey("k", asking("K", 0, 1)))(rival))
	g, impatient := f.gated(), f.s
	g.db = connect(t, f.db.Config().ConnString(), func(c *pgxpool.Config) { c.MaxConns = 2 })
	impatient.MaxWait = 50 * time.Millisecond

	waiting := g.calls(withKey("k", asking("K", 0, 1)))
	for n := range 10 { // more than the pool has connections
		waiting = append(waiting, g.call(f.s, asking("A", float64(n), float64(n+1))))
	}
	free, busy, leaving := g.call(f.s, asking("B", 0, 1)), g.call(impatient, asking("A", 20, 21)), g.call(f.s, asking("A", 22, 23))
	g.together(append(waiting, free, busy, leaving)...)
	f.must(free.result())
	f.ErrorIs(failure(busy.result()), booking.ErrBusy)
	f.must(g.batcher.Book(f.ctx, f.s, asking("C", 0, 1)))
	leaving.cancel()
	f.ErrorIs(failure(leaving.result()), context.Canceled)

	for _, c := range waiting {
		f.Empty(c.done)
	}
	f.NoError(rival.Rollback(f.ctx))
	for _, c := range waiting {
		f.must(c.result())
	}
}

func TestARequestThatIsSetAsideKeepsToTheSessionsTimeouts(t *testing.T) {
	f := setup(t)
	f.open("A", 10, 11)
	for _, setting := range []string{"lock_timeout", "statement_timeout"} {
		db := connect(t, f.db.Config().ConnString(), withSettings(map[string]string{setting: "2s"}))
		f.ErrorIs(failure(booking.NewBatcher(db).Book(f.ctx, f.s, asking("A", 10, 11))), booking.ErrBusy)
	}
}

func TestARequestThatTheServerRejectsFailsNoOther(t *testing.T) {
	f := setup(t)
	f.exec(`create function no_x() returns trigger language plpgsql as 'begin raise ''no X''; end';
		create trigger no_x before insert on booking.reservation_room for each row when (new.room = 'X') execute function no_x()`)
	g := f.gated()
	c := g.together(g.calls(asking("A", 10, 11), asking("X", 10, 11))...)
	f.must(c[0].result())
	err := failure(c[1].result())
	f.ErrorContains(err, "no X")
	f.NotErrorIs(err, booking.ErrCommitUnknown)
}

func TestACallerWhoLeavesTheQueueHasBookedNothing(t *testing.T) {
	f := setup(t)
	g := f.gated()
	open, c := g.plug(), g.calls(asking("A", 10, 11), asking("B", 10, 11), asking("C", 10, 11))
	g.enqueue(c...)
	c[1].cancel()
	err := failure(c[1].result())
	f.ErrorIs(err, context.Canceled)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
	open()
	f.must(c[0].result())
	f.must(c[2].result())
	f.Equal(2, f.count("booking.reservation"))
}

func TestACallerWhoLeavesLaterDoesNotKnowAndFailsNoOther(t *testing.T) {
	f := setup(t)
	g := f.gated()
	g.hold = make(chan struct{})
	c := g.together(g.calls(asking("A", 10, 11), asking("B", 10, 11))...)
	g.await("the statement", func() bool { return g.shared.Load() == 1 })
	c[0].cancel()
	err := failure(c[0].result())
	f.ErrorIs(err, booking.ErrCommitUnknown)
	f.ErrorIs(err, context.Canceled)
	close(g.hold)
	f.must(c[1].result())
}

func TestABatchWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 4)...)
	g := f.gated()
	g.loseReply = true
	for _, c := range g.together(g.calls(anyOf(poolP, 10, 11), anyOf(poolP, 10, 11))...) {
		f.ErrorIs(failure(c.result()), booking.ErrCommitUnknown)
	}
	f.Equal(2, f.count("booking.reservation"))
}

func TestAFullQueueMakesCallersWaitOnTheirContexts(t *testing.T) {
	f := setup(t)
	g := f.gated()
	open := g.plug()
	f.book("A", 10, 11)
	var queued []*batched
	for range booking.MaxQueued {
		queued = append(queued, g.call(f.s, asking("A", 10, 11)))
		queued[len(queued)-1].start()
	}
	g.await("a full queue", func() bool { return g.batcher.Queued() == booking.MaxQueued })

	ctx, cancel := context.WithTimeout(f.ctx, 10*time.Millisecond)
	defer cancel()
	err := failure(g.batcher.Book(ctx, f.s, asking("B", 10, 11)))
	f.ErrorIs(err, context.DeadlineExceeded)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
	f.Equal(booking.MaxQueued, g.batcher.Queued())
	open()
	for _, c := range queued {
		f.ErrorIs(failure(c.result()), booking.ErrAlreadyBooked)
	}
}

// rush has n callers of two Batchers make one request, and returns how many won. The others must find it sold out.
func (f *fixture) rush(n int, q booking.Request) (winners int) {
	batchers := []*booking.Batcher{booking.NewBatcher(f.db), booking.NewBatcher(f.db)}
	errs := make([]error, n)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = failure(batchers[i%2].Book(f.ctx, f.s, q)) })
	}
	callers.Wait()
	for _, err := range errs {
		if err == nil {
			winners++
		} else {
			f.ErrorIs(err, booking.ErrSoldOut)
		}
	}
	f.Equal(winners, f.count("booking.reservation"))
	return winners
}

func TestCallersOfTwoBatchersFillAPoolExactly(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 200)...)
	f.Equal(200, f.rush(1000, anyOf(poolP, 10, 11)))
	f.Zero(f.deadlocks())
}
