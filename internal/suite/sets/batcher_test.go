package sets

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestALoneCallerOfABatcherMakesTheOrdinaryCall(t *testing.T) {
	f := Setup(t)
	db := &CountingQuerier{Querier: f.DB}
	b := booking.NewBatcher(db)
	r := f.Must(b.Book(f.Ctx, f.S, Asking("A", 10, 11)))
	f.Equal(r, f.Get(r.ID))
	f.Equal(r.ID, f.Conflict(Failure(b.Book(f.Ctx, f.S, booking.Request{Rooms: Rooms("B", "A"), During: Hours(10, 11)}))).With)
	f.ErrorIs(Failure(b.Book(f.Ctx, f.S, AnyOf(PoolP, 10, 11))), booking.ErrUnknownPool)
	f.Equal(Monday, f.Must(b.Book(f.Ctx, f.S, booking.Request{Rooms: Rooms("B"), During: Hours(1, 2), CreatedAt: Monday})).CreatedAt)
	f.Invalid("During", Failure(b.Book(f.Ctx, f.S, booking.Request{Rooms: Rooms("B")})))
	f.Invalid("tenant", Failure(b.Book(f.Ctx, f.S.For(""), Asking("A", 1, 2))))
	f.Equal([]string{"book", "book_linked", "book_any", "book_each"}, db.Functions)
}

func TestEachCallerOfABatchGetsItsOwnAnswer(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1")
	taken, g, north := f.Book("T", 10, 11), f.Gated(), f.S.For("north")
	c := g.Together(append(
		g.Calls(WithKey("k", Asking("A", 10, 11)), Asking("A", 10, 12), WithKey("k", Asking("A", 10, 11)), Asking("T", 10, 11),
			AnyOf(PoolP, 10, 11), AnyOf(PoolP, 10, 11)),
		g.Call(north, WithKey("k", Asking("A", 10, 11))), g.Call(north, AnyOf(PoolP, 10, 11)))...)

	first := f.Must(c[0].Result())
	f.Equal(first, f.Get(first.ID), "the answer comes after the commit")
	f.Equal(first.ID, f.Conflict(Failure(c[1].Result())).With)
	f.Equal(first.ID, f.Must(c[2].Result()).ID)
	f.Equal(taken.ID, f.Conflict(Failure(c[3].Result())).With)
	f.Equal(Rooms("U1"), f.Must(c[4].Result()).Rooms)
	f.ErrorIs(Failure(c[5].Result()), booking.ErrSoldOut)
	other := f.Must(c[6].Result())
	f.Equal(other, f.Must(north.Get(f.Ctx, f.DB, other.ID)))
	f.ErrorIs(Failure(c[7].Result()), booking.ErrUnknownPool)
	f.EqualValues(1, g.Shared.Load())
}

func TestStoresWithDifferentClocksDoNotShareAStatement(t *testing.T) {
	f := Setup(t)
	g, early, late := f.Gated(), f.S, f.S
	early.Now, late.Now = func() time.Time { return At(1) }, func() time.Time { return At(2) }
	clock, moving := bookingtest.NewClock(At(1)), f.S
	moving.Now = clock.Now
	open, c := g.Plug(), []*Batched{g.Call(moving, Asking("A", 10, 11)), g.Call(late, Asking("B", 10, 11)), g.Call(early, Asking("C", 10, 11))}
	g.Enqueue(c...)
	clock.Advance(time.Hour)
	open()
	for i, want := range []time.Time{At(1), At(2), At(1)} {
		f.Equal(want, f.Must(c[i].Result()).CreatedAt)
	}
}

func TestRequestsThatWaitForARivalHoldUpNoOther(t *testing.T) {
	f := Setup(t)
	rival, _ := f.Open("A", 0, 24)
	f.Must(f.Cart(WithKey("k", Asking("K", 0, 1)))(rival))
	g, impatient := f.Gated(), f.S
	g.DB = Connect(t, f.DB.Config().ConnString(), func(c *pgxpool.Config) { c.MaxConns = 2 })
	impatient.MaxWait = 50 * time.Millisecond

	waiting := g.Calls(WithKey("k", Asking("K", 0, 1)))
	for n := range 10 { // more than the pool has connections
		waiting = append(waiting, g.Call(f.S, Asking("A", float64(n), float64(n+1))))
	}
	free, busy, leaving := g.Call(f.S, Asking("B", 0, 1)), g.Call(impatient, Asking("A", 20, 21)), g.Call(f.S, Asking("A", 22, 23))
	g.Together(append(waiting, free, busy, leaving)...)
	f.Must(free.Result())
	f.ErrorIs(Failure(busy.Result()), booking.ErrBusy)
	f.Must(g.Batcher.Book(f.Ctx, f.S, Asking("C", 0, 1)))
	leaving.Cancel()
	f.ErrorIs(Failure(leaving.Result()), context.Canceled)

	for _, c := range waiting {
		f.Empty(c.Done)
	}
	f.NoError(rival.Rollback(f.Ctx))
	for _, c := range waiting {
		f.Must(c.Result())
	}
}

func TestARequestThatIsSetAsideKeepsToTheSessionsTimeouts(t *testing.T) {
	f := Setup(t)
	f.Open("A", 10, 11)
	for _, setting := range []string{"lock_timeout", "statement_timeout"} {
		db := Connect(t, f.DB.Config().ConnString(), WithSettings(map[string]string{setting: "2s"}))
		f.ErrorIs(Failure(booking.NewBatcher(db).Book(f.Ctx, f.S, Asking("A", 10, 11))), booking.ErrBusy)
	}
}

func TestARequestThatTheServerRejectsFailsNoOther(t *testing.T) {
	f := Setup(t)
	f.Exec(`create function no_x() returns trigger language plpgsql as 'begin raise ''no X''; end';
		create trigger no_x before insert on booking.reservation_room for each row when (new.room = 'X') execute function no_x()`)
	g := f.Gated()
	c := g.Together(g.Calls(Asking("A", 10, 11), Asking("X", 10, 11))...)
	f.Must(c[0].Result())
	err := Failure(c[1].Result())
	f.ErrorContains(err, "no X")
	f.NotErrorIs(err, booking.ErrCommitUnknown)
}

func TestACallerWhoLeavesTheQueueHasBookedNothing(t *testing.T) {
	f := Setup(t)
	g := f.Gated()
	open, c := g.Plug(), g.Calls(Asking("A", 10, 11), Asking("B", 10, 11), Asking("C", 10, 11))
	g.Enqueue(c...)
	c[1].Cancel()
	err := Failure(c[1].Result())
	f.ErrorIs(err, context.Canceled)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
	open()
	f.Must(c[0].Result())
	f.Must(c[2].Result())
	f.Equal(2, f.Count("booking.reservation"))
}

func TestACallerWhoLeavesLaterDoesNotKnowAndFailsNoOther(t *testing.T) {
	f := Setup(t)
	g := f.Gated()
	g.Hold = make(chan struct{})
	c := g.Together(g.Calls(Asking("A", 10, 11), Asking("B", 10, 11))...)
	g.Await("the statement", func() bool { return g.Shared.Load() == 1 })
	c[0].Cancel()
	err := Failure(c[0].Result())
	f.ErrorIs(err, booking.ErrCommitUnknown)
	f.ErrorIs(err, context.Canceled)
	close(g.Hold)
	f.Must(c[1].Result())
}

func TestABatchWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 4)...)
	g := f.Gated()
	g.LoseReply = true
	for _, c := range g.Together(g.Calls(AnyOf(PoolP, 10, 11), AnyOf(PoolP, 10, 11))...) {
		f.ErrorIs(Failure(c.Result()), booking.ErrCommitUnknown)
	}
	f.Equal(2, f.Count("booking.reservation"))
}

func TestAFullQueueMakesCallersWaitOnTheirContexts(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	g := f.Gated()
	open := g.Plug()
	f.Book("A", 10, 11)
	var queued []*Batched
	for range MaxQueued {
		queued = append(queued, g.Call(f.S, Asking("A", 10, 11)))
		queued[len(queued)-1].Start()
	}
	g.Await("a full queue", func() bool { return g.Length("tickets") == MaxQueued })

	ctx, cancel := context.WithTimeout(f.Ctx, 10*time.Millisecond)
	defer cancel()
	err := Failure(g.Batcher.Book(ctx, f.S, Asking("B", 10, 11)))
	f.ErrorIs(err, context.DeadlineExceeded)
	f.NotErrorIs(err, booking.ErrCommitUnknown)
	f.Equal(MaxQueued, g.Length("tickets"))
	open()
	for _, c := range queued {
		f.ErrorIs(Failure(c.Result()), booking.ErrAlreadyBooked)
	}
}

func TestCallersOfTwoBatchersFillAPoolExactly(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 200)...)
	f.Equal(200, f.Rush(1000, AnyOf(PoolP, 10, 11)))
	f.Zero(f.Deadlocks())
}

func TestABatcherHasOneStatementInFlightForEachChoice(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 9)...)
	g := f.Gated()
	g.Hold = make(chan struct{})
	first := g.Together(g.Calls(AnyOf(PoolP, 10, 11), AnyOf(PoolP, 10, 11))...)
	g.Await("only their statement", func() bool { return g.Shared.Load() == 1 && g.Length("inFlight") == 1 })

	second := g.Call(f.S, AnyOf(PoolP, 10, 11))
	g.Enqueue(second)
	f.Must(g.Batcher.Book(f.Ctx, f.S, AnyOf(booking.Choice{Among: Rooms("X")}, 10, 11)))
	f.Equal(1, g.Length("tickets"), "another choice has passed it")
	close(g.Hold)
	f.Must(first[0].Result())
	f.Equal(Rooms("U3"), f.Must(second.Result()).Rooms)
}
