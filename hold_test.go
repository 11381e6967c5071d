package booking_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
)

var tenMinutes = booking.Details{Hold: 10 * time.Minute}

func (f *fixture) hold(from, to float64, names ...string) booking.Reservation {
	f.t.Helper()
	return f.must(f.s.BookLinked(f.ctx, f.db, names, hours(from, to), tenMinutes))
}

func (f *fixture) reap(db booking.Querier, limit int) []booking.Reservation {
	f.t.Helper()
	reaped, err := f.s.Reap(f.ctx, db, limit)
	f.NoError(err)
	return reaped
}

// reapedOrNot runs a test twice. Its lapse lets the holds lapse, and in one run reaps them.
func reapedOrNot(t *testing.T, test func(f *fixture, lapse func())) {
	for _, reaped := range []bool{false, true} {
		t.Run(fmt.Sprint("reaped=", reaped), func(t *testing.T) {
			f := setup(t)
			clock := f.freeze()
			test(f, func() {
				if clock.Advance(tenMinutes.Hold); reaped {
					f.NotEmpty(f.reap(f.db, 100))
				}
			})
		})
	}
}

func TestAHoldBlocksUntilItsDeadlineAndAConfirmedOneForEver(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h, c := f.hold(10, 11, "A"), f.hold(10, 11, "B")
	f.Equal(booking.Held, h.Status)
	f.Equal(at(0).Add(10*time.Minute), h.HeldUntil)
	f.Equal(h, f.get(h.ID))

	clock.Set(h.HeldUntil.Add(-time.Microsecond))
	f.blockedBy(h.ID, "A", 10, 11)
	confirmed := f.must(f.s.Confirm(f.ctx, f.db, c.ID, c.Version))
	c.Version, c.Status, c.HeldUntil = 2, booking.Confirmed, time.Time{}
	f.Equal(c, confirmed)
	f.ErrorIs(failure(f.s.Confirm(f.ctx, f.db, c.ID, c.Version)), booking.ErrNotHeld)

	clock.Set(h.HeldUntil)
	f.Equal(booking.Expired, f.get(h.ID).Status)
	f.book("A", 10, 11)
	f.blockedBy(c.ID, "B", 10, 11)
}

func TestAHoldLapsesOnTheDatabasesClockInsideATransaction(t *testing.T) {
	f := setup(t)
	tx := f.begin()
	h := f.must(f.s.Book(f.ctx, tx, "A", hours(10, 11), booking.Details{Hold: 20 * time.Millisecond}))
	f.NoError(failure(tx.Exec(f.ctx, "select pg_sleep_until($1)", h.HeldUntil.Add(time.Millisecond))))
	f.Equal(booking.Expired, f.must(f.s.Get(f.ctx, tx, h.ID)).Status)
	f.must(f.booking("A", 10, 11)(tx))
}

func TestALapsedHoldCannotComeBackOverARival(t *testing.T) {
	reapedOrNot(t, func(f *fixture, lapse func()) {
		h := f.hold(10, 11, "A")
		lapse()
		y := f.book("A", 10, 11)
		for _, v := range []booking.Version{h.Version, booking.AnyVersion} {
			f.ErrorIs(failure(f.s.Confirm(f.ctx, f.db, h.ID, v)), booking.ErrHoldExpired)
			f.ErrorIs(failure(f.s.ExtendHold(f.ctx, f.db, h.ID, v, time.Hour)), booking.ErrHoldExpired)
			f.ErrorIs(failure(f.s.Move(f.ctx, f.db, h.ID, v, booking.Change{Rooms: rooms("B")})), booking.ErrHoldExpired)
			f.ErrorIs(failure(f.s.Cancel(f.ctx, f.db, h.ID, v)), booking.ErrHoldExpired)
			f.Equal(y.ID, f.conflict(failure(f.s.ConfirmLate(f.ctx, f.db, h.ID, v))).With)
		}
		released := f.must(f.s.Release(f.ctx, f.db, h.ID))
		f.True(released.Replayed)
		f.Equal(booking.Expired, released.Status)
		f.Equal(y, f.get(y.ID))
	})
}

func TestALapsedHoldIsFreeToEveryCall(t *testing.T) {
	reapedOrNot(t, func(f *fixture, lapse func()) {
		f.hold(10, 14, "A", "B")
		x := f.book("C", 1, 2)
		lapse()
		both := rooms("A", "B")
		f.Equal([]booking.Range{hours(0, 24)}, f.free(booking.Search{Rooms: both, Within: hours(0, 24)}))
		f.must(f.s.BookLinked(f.ctx, f.db, both, hours(10, 11), none))
		f.must(f.s.Move(f.ctx, f.db, x.ID, x.Version, booking.Change{Rooms: both, During: hours(11, 12)}))
		f.must(f.s.BookAny(f.ctx, f.db, booking.Choice{Among: both, Count: 2}, hours(12, 13), none))
		f.NoError(failure(f.s.BookSeries(f.ctx, f.db, both, daily(2, 13, 14), booking.AllOrNothing, none)))
	})
}

func TestAClockThatIsSetBackRevivesNoHold(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h := f.hold(10, 14, "A")
	clock.Advance(time.Hour)
	f.book("A", 12, 13)
	clock.Set(at(0))

	f.ErrorIs(failure(f.s.Confirm(f.ctx, f.db, h.ID, h.Version)), booking.ErrHoldExpired)
	f.Equal(booking.ConflictError{Room: "A", During: hours(10, 11)}, f.conflict(failure(f.booking("A", 10, 11)(f.db))))
	f.True(f.verify().OK())
}

func TestConfirmLate(t *testing.T) {
	reapedOrNot(t, func(f *fixture, lapse func()) {
		f.definePool("P", "U1", "U2", "U3")
		named, released := f.hold(10, 11, "A"), f.hold(10, 11, "B")
		var picked []booking.Reservation
		for range 3 {
			picked = append(picked, f.must(f.s.BookAny(f.ctx, f.db, booking.Choice{Pool: "P"}, hours(10, 11), tenMinutes)))
		}
		f.must(f.s.Release(f.ctx, f.db, released.ID))
		lapse()
		f.book("U1", 10, 11)
		late := func(r booking.Reservation) (booking.Reservation, error) {
			return f.s.ConfirmLate(f.ctx, f.db, r.ID, r.Version)
		}

		f.ErrorIs(failure(f.s.ConfirmLate(f.ctx, f.db, named.ID, 7)), booking.ErrStaleVersion)
		f.Equal(booking.Confirmed, f.must(late(named)).Status)
		f.blockedBy(named.ID, "A", 10, 11)
		f.True(f.must(f.s.ConfirmLate(f.ctx, f.db, named.ID, booking.AnyVersion)).Replayed)
		f.ErrorIs(failure(f.s.ConfirmLate(f.ctx, f.db, released.ID, booking.AnyVersion)), booking.ErrCancelled)

		f.Equal(rooms("U3"), f.must(late(picked[2])).Rooms, "its own room, though a better one is free")
		f.Equal(rooms("U2"), f.must(late(picked[0])).Rooms, "picked again")
		f.ErrorIs(failure(late(picked[1])), booking.ErrSoldOut)
		f.Equal(booking.Expired, f.get(picked[1].ID).Status)
	})
}

func TestConfirmLateKeepsARoomThatLeftThePoolAndLeavesOneThatIsContested(t *testing.T) {
	reapedOrNot(t, func(f *fixture, lapse func()) {
		f.definePool("P", "U1", "U2")
		first := f.must(f.s.BookAny(f.ctx, f.db, poolP, hours(10, 11), tenMinutes))
		second := f.must(f.s.BookAny(f.ctx, f.db, poolP, hours(10, 11), tenMinutes))
		lapse()
		f.definePool("P", "U3", "U2")
		f.open("U2", 10, 11)
		for want, h := range map[string]booking.Reservation{"U1": first, "U3": second} {
			f.Equal(rooms(want), f.must(f.withoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
				return f.s.ConfirmLate(f.ctx, tx, h.ID, h.Version)
			})).Rooms)
		}
	})
}

func TestExtendAndMoveAHold(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h := f.hold(10, 11, "A")
	clock.Advance(5 * time.Minute)
	f.Equal(h.HeldUntil, f.must(f.s.ExtendHold(f.ctx, f.db, h.ID, 1, time.Second)).HeldUntil, "never shortened")
	f.Equal(at(0.5), f.must(f.s.ExtendHold(f.ctx, f.db, h.ID, 2, 25*time.Minute)).HeldUntil)
	f.Equal(at(0.5), f.must(f.s.Move(f.ctx, f.db, h.ID, 3, booking.Change{Rooms: rooms("B")})).HeldUntil)

	clock.Set(at(0.4))
	f.blockedBy(h.ID, "B", 10, 11)
	clock.Set(at(0.5))
	x := f.book("B", 10, 11)
	f.ErrorIs(failure(f.s.ExtendHold(f.ctx, f.db, x.ID, x.Version, time.Hour)), booking.ErrNotHeld)
}

func TestReleaseCancelsOnlyAHold(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h, paid := f.hold(10, 11, "A"), f.hold(10, 11, "B")
	paid = f.must(f.s.Confirm(f.ctx, f.db, paid.ID, paid.Version))
	f.ErrorIs(failure(f.s.Release(f.ctx, f.db, paid.ID)), booking.ErrNotHeld)
	f.Equal(paid, f.get(paid.ID))

	f.False(f.must(f.s.Release(f.ctx, f.db, h.ID)).Replayed)
	f.True(f.must(f.s.Release(f.ctx, f.db, h.ID)).Replayed)
	f.book("A", 10, 11)
	clock.Advance(time.Hour)
	f.Equal(booking.Cancelled, f.get(h.ID).Status)
	f.Empty(f.reap(f.db, 10))
}

func TestFiftyConfirmsMakeOneChange(t *testing.T) {
	f := setup(t)
	confirms := func(h booking.Reservation, v booking.Version, refusals ...error) int {
		winners := f.race(50, func(_ int, tx booking.Querier) (booking.Reservation, error) {
			return f.s.Confirm(f.ctx, tx, h.ID, v)
		}, refusals...)
		f.Equal([]booking.Event{booking.EventHeld, booking.EventConfirmed}, f.events(h.ID))
		return len(winners)
	}
	f.Equal(1, confirms(f.hold(10, 11, "A"), 1, booking.ErrStaleVersion))
	f.Equal(50, confirms(f.hold(10, 11, "B"), booking.AnyVersion))
}

func TestARivalWaitsForAConfirmThatBeatTheDeadline(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h, tx := f.hold(10, 11, "A"), f.begin()
	f.must(f.s.Confirm(f.ctx, tx, h.ID, h.Version))
	clock.Advance(time.Hour)
	result := f.waiting(tx, f.booking("A", 10, 11))
	f.NoError(tx.Commit(f.ctx))
	f.Equal(h.ID, f.conflict(failure(result())).With)
}

func TestAHoldThatLapsesDuringTheWaitDoesNotRefuse(t *testing.T) {
	f := setup(t)
	rival := f.begin()
	h := f.must(f.s.Book(f.ctx, rival, "A", hours(10, 11), booking.Details{Hold: 2 * time.Second}))
	result := f.waiting(rival, f.booking("A", 10, 11))
	f.NoError(failure(rival.Exec(f.ctx, "select pg_sleep_until($1)", h.HeldUntil.Add(time.Millisecond))))
	f.NoError(rival.Commit(f.ctx))
	f.must(result())
}

func TestConfirmRacesCancelTheDeadlineAndARival(t *testing.T) {
	f := setup(t)
	for round := range 200 {
		during := hours(float64(round), float64(round+1))
		h := f.must(f.s.BookLinked(f.ctx, f.db, rooms("A", "B"), during, booking.Details{Hold: time.Duration(1+round*20) * time.Microsecond}))
		f.race(2+round%2, func(i int, tx booking.Querier) (booking.Reservation, error) {
			switch i {
			case 0:
				return f.s.Confirm(f.ctx, tx, h.ID, booking.AnyVersion)
			case 1:
				r, err := f.s.Book(f.ctx, tx, "B", during, none)
				if errors.Is(err, booking.ErrAlreadyBooked) {
					err = booking.ErrSoldOut // so that it cannot pass for Confirm's refusal
				}
				return r, err
			}
			return f.s.Cancel(f.ctx, tx, h.ID, booking.AnyVersion)
		}, booking.ErrHoldExpired, booking.ErrCancelled, booking.ErrSoldOut)

		if h = f.get(h.ID); h.Status == booking.Confirmed {
			f.Equal(rooms("A", "B"), h.Rooms)
			f.blockedBy(h.ID, "B", float64(round), float64(round+1))
		}
	}
	f.Zero(f.deadlocks())
}

func TestReapReturnsEachHoldOnceAndBlocksNobody(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	var holds []booking.Reservation
	for i, tenant := range numbered("t", 5) {
		holds = append(holds, f.must(f.s.For(tenant).Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Hold: time.Duration(i+1) * time.Minute})))
	}
	live := f.hold(10, 11, "A")
	clock.Advance(5 * time.Minute)

	first, second := f.begin(), f.begin()
	reaped := f.reap(first, 2)
	f.Equal(ids(holds[:2]), ids(reaped))
	holds[0].Version, holds[0].Status = 2, booking.Expired
	f.Equal(holds[0], reaped[0])
	f.Equal(ids(holds[2:]), ids(f.reap(second, 10)))
	f.must(f.withoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.For("t1").Book(f.ctx, tx, "A", hours(10, 11), none)
	}))

	f.NoError(first.Rollback(f.ctx))
	f.NoError(second.Commit(f.ctx))
	f.Equal(ids(holds[:2]), ids(f.reap(f.db, 10)))
	f.Empty(f.reap(f.db, 10))
	f.Equal(live, f.get(live.ID))
}

// A look stops at a lapsed hold that lies after its range, and must still find what
// has been booked over that hold, however long it is.
func TestALapsedHoldHidesNothing(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	for i, end := range []float64{11.5, 12, 14, 14.5, 500} {
		for j, d := range []booking.Details{none, tenMinutes} {
			room := fmt.Sprint("room ", i, j)
			f.hold(11.25, 11.5, room)
			clock.Advance(time.Hour)
			search := booking.Search{Rooms: rooms(room), Within: hours(10, 11)}
			f.Equal(rooms(room), f.freeRooms(search))

			x := f.must(f.s.Book(f.ctx, f.db, room, hours(10.5, end), d))
			f.blockedBy(x.ID, room, 10, 11)
			f.Equal([]booking.Range{hours(10, 10.5)}, f.free(search))
			f.Empty(f.freeRooms(search))
			f.ErrorIs(failure(f.picking(booking.Choice{Among: rooms(room)}, 10, 11)(f.db)), booking.ErrSoldOut)

			search.Ignore = x.ID
			f.Equal([]booking.Range{hours(10, 11)}, f.free(search))
			f.Equal(rooms(room), f.freeRooms(search))
			f.must(f.moving(x, booking.Change{During: hours(10, 11)})(f.db))
		}
	}
}
