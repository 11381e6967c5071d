package rooms

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestAHoldBlocksUntilItsDeadlineAndAConfirmedOneForEver(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h, c := f.Hold(10, 11, "A"), f.Hold(10, 11, "B")
	f.Equal(booking.Held, h.Status)
	f.Equal(At(0).Add(10*time.Minute), h.HeldUntil)
	f.Equal(h, f.Get(h.ID))

	clock.Set(h.HeldUntil.Add(-time.Microsecond))
	f.BlockedBy(h.ID, "A", 10, 11)
	confirmed := f.Must(f.S.Confirm(f.Ctx, f.DB, c.ID, c.Version))
	c.Version, c.Status, c.HeldUntil, c.ChangedAt = 2, booking.Confirmed, time.Time{}, clock.Now()
	f.Equal(c, confirmed)
	f.ErrorIs(Failure(f.S.Confirm(f.Ctx, f.DB, c.ID, c.Version)), booking.ErrNotHeld)

	clock.Set(h.HeldUntil)
	f.Equal(booking.Expired, f.Get(h.ID).Status)
	f.Book("A", 10, 11)
	f.BlockedBy(c.ID, "B", 10, 11)
}

func TestAHoldExpiresOnTheDatabasesClockInsideATransaction(t *testing.T) {
	f := Setup(t)
	tx := f.Begin()
	h := f.Must(f.S.Book(f.Ctx, tx, "A", Hours(10, 11), booking.Details{Hold: 20 * time.Millisecond}))
	f.NoError(Failure(tx.Exec(f.Ctx, "select pg_sleep_until($1)", h.HeldUntil.Add(time.Millisecond))))
	f.Equal(booking.Expired, f.Must(f.S.Get(f.Ctx, tx, h.ID)).Status)
	f.Must(f.Booking("A", 10, 11)(tx))
}

func TestAnExpiredHoldCannotComeBackOverARival(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		h := f.Hold(10, 11, "A")
		expire()
		y := f.Book("A", 10, 11)
		for _, v := range []booking.Version{h.Version, booking.AnyVersion} {
			f.ErrorIs(Failure(f.S.Confirm(f.Ctx, f.DB, h.ID, v)), booking.ErrHoldExpired)
			f.ErrorIs(Failure(f.S.ExtendHold(f.Ctx, f.DB, h.ID, v, time.Hour)), booking.ErrHoldExpired)
			f.ErrorIs(Failure(f.S.Move(f.Ctx, f.DB, h.ID, v, booking.Change{Rooms: Rooms("B")})), booking.ErrHoldExpired)
			f.Equal(y.ID, f.Conflict(Failure(f.S.ConfirmLate(f.Ctx, f.DB, h.ID, v))).With)
		}
		released := f.Must(f.S.Release(f.Ctx, f.DB, h.ID))
		f.False(released.Replayed)
		f.Equal(booking.Cancelled, released.Status)
		f.Equal(y, f.Get(y.ID))
	})
}

func TestAnExpiredHoldIsFreeToEveryCall(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.Hold(10, 14, "A", "B")
		x := f.Book("C", 1, 2)
		expire()
		both := Rooms("A", "B")
		f.Equal([]booking.Range{Hours(0, 24)}, f.Free(booking.Search{Rooms: both, Within: Hours(0, 24)}))
		f.Must(f.S.BookLinked(f.Ctx, f.DB, both, Hours(10, 11), None))
		f.Must(f.S.Move(f.Ctx, f.DB, x.ID, x.Version, booking.Change{Rooms: both, During: Hours(11, 12)}))
		f.Must(f.S.BookAny(f.Ctx, f.DB, booking.Choice{Among: both, Count: 2}, Hours(12, 13), None))
		f.NoError(Failure(f.S.BookSeries(f.Ctx, f.DB, both, Daily(2, 13, 14), booking.AllOrNothing, None)))
	})
}

func TestAClockThatIsSetBackRevivesNoHold(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h := f.Hold(10, 14, "A")
	clock.Advance(time.Hour)
	f.Book("A", 12, 13)
	clock.Set(At(0))

	f.ErrorIs(Failure(f.S.Confirm(f.Ctx, f.DB, h.ID, h.Version)), booking.ErrHoldExpired)
	f.Equal(booking.ConflictError{Room: "A", During: Hours(10, 11)}, f.Conflict(Failure(f.Booking("A", 10, 11)(f.DB))))
	f.True(f.Verify().OK())
}

func TestConfirmLate(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.DefinePool("P", "U1", "U2", "U3")
		named, released := f.Hold(10, 11, "A"), f.Hold(10, 11, "B")
		var picked []booking.Reservation
		for range 3 {
			picked = append(picked, f.Must(f.S.BookAny(f.Ctx, f.DB, booking.Choice{Pool: "P"}, Hours(10, 11), TenMinutes)))
		}
		f.Must(f.S.Release(f.Ctx, f.DB, released.ID))
		expire()
		f.Book("U1", 10, 11)
		late := func(r booking.Reservation) (booking.Reservation, error) {
			return f.S.ConfirmLate(f.Ctx, f.DB, r.ID, r.Version)
		}

		f.ErrorIs(Failure(f.S.ConfirmLate(f.Ctx, f.DB, named.ID, 7)), booking.ErrStaleVersion)
		f.Equal(booking.Confirmed, f.Must(late(named)).Status)
		f.BlockedBy(named.ID, "A", 10, 11)
		f.True(f.Must(f.S.ConfirmLate(f.Ctx, f.DB, named.ID, booking.AnyVersion)).Replayed)
		f.ErrorIs(Failure(f.S.ConfirmLate(f.Ctx, f.DB, released.ID, booking.AnyVersion)), booking.ErrCancelled)

		f.Equal(Rooms("U3"), f.Must(late(picked[2])).Rooms, "its own room, though a better one is free")
		f.Equal(Rooms("U2"), f.Must(late(picked[0])).Rooms, "picked again")
		f.ErrorIs(Failure(late(picked[1])), booking.ErrSoldOut)
		f.Equal(booking.Expired, f.Get(picked[1].ID).Status)
	})
}

func TestConfirmLateKeepsARoomThatLeftThePoolAndLeavesOneThatIsContested(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.DefinePool("P", "U1", "U2")
		first := f.Must(f.S.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), TenMinutes))
		second := f.Must(f.S.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), TenMinutes))
		expire()
		f.DefinePool("P", "U3", "U2")
		f.Open("U2", 10, 11)
		for want, h := range map[string]booking.Reservation{"U1": first, "U3": second} {
			f.Equal(Rooms(want), f.Must(f.WithoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
				return f.S.ConfirmLate(f.Ctx, tx, h.ID, h.Version)
			})).Rooms)
		}
	})
}

func TestExtendAndMoveAHold(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h := f.Hold(10, 11, "A")
	clock.Advance(5 * time.Minute)
	f.Equal(h.HeldUntil, f.Must(f.S.ExtendHold(f.Ctx, f.DB, h.ID, 1, time.Second)).HeldUntil, "never shortened")
	f.Equal(At(0.5), f.Must(f.S.ExtendHold(f.Ctx, f.DB, h.ID, 2, 25*time.Minute)).HeldUntil)
	f.Equal(At(0.5), f.Must(f.S.Move(f.Ctx, f.DB, h.ID, 3, booking.Change{Rooms: Rooms("B")})).HeldUntil)

	clock.Set(At(0.4))
	f.BlockedBy(h.ID, "B", 10, 11)
	clock.Set(At(0.5))
	x := f.Book("B", 10, 11)
	f.ErrorIs(Failure(f.S.ExtendHold(f.Ctx, f.DB, x.ID, x.Version, time.Hour)), booking.ErrNotHeld)
}

func TestReleaseCancelsOnlyAHold(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h, paid := f.Hold(10, 11, "A"), f.Hold(10, 11, "B")
	paid = f.Must(f.S.Confirm(f.Ctx, f.DB, paid.ID, paid.Version))
	f.ErrorIs(Failure(f.S.Release(f.Ctx, f.DB, paid.ID)), booking.ErrNotHeld)
	f.Equal(paid, f.Get(paid.ID))

	f.False(f.Must(f.S.Release(f.Ctx, f.DB, h.ID)).Replayed)
	f.True(f.Must(f.S.Release(f.Ctx, f.DB, h.ID)).Replayed)
	f.Book("A", 10, 11)
	clock.Advance(time.Hour)
	f.Equal(booking.Cancelled, f.Get(h.ID).Status)
	f.Empty(f.Reap(f.DB, 10))
}

func TestFiftyConfirmsMakeOneChange(t *testing.T) {
	f := Setup(t)
	confirms := func(h booking.Reservation, v booking.Version, refusals ...error) int {
		winners := f.Race(50, func(_ int, tx booking.Querier) (booking.Reservation, error) {
			return f.S.Confirm(f.Ctx, tx, h.ID, v)
		}, refusals...)
		f.Equal([]booking.Event{booking.EventHeld, booking.EventConfirmed}, f.Events(h.ID))
		return len(winners)
	}
	f.Equal(1, confirms(f.Hold(10, 11, "A"), 1, booking.ErrStaleVersion))
	f.Equal(50, confirms(f.Hold(10, 11, "B"), booking.AnyVersion))
}

func TestARivalWaitsForAConfirmThatBeatTheDeadline(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h, tx := f.Hold(10, 11, "A"), f.Begin()
	f.Must(f.S.Confirm(f.Ctx, tx, h.ID, h.Version))
	clock.Advance(time.Hour)
	result := f.Waiting(tx, f.Booking("A", 10, 11))
	f.NoError(tx.Commit(f.Ctx))
	f.Equal(h.ID, f.Conflict(Failure(result())).With)
}

func TestAHoldThatExpiresDuringTheWaitDoesNotRefuse(t *testing.T) {
	f := Setup(t)
	rival := f.Begin()
	h := f.Must(f.S.Book(f.Ctx, rival, "A", Hours(10, 11), booking.Details{Hold: 2 * time.Second}))
	result := f.Waiting(rival, f.Booking("A", 10, 11))
	f.NoError(Failure(rival.Exec(f.Ctx, "select pg_sleep_until($1)", h.HeldUntil.Add(time.Millisecond))))
	f.NoError(rival.Commit(f.Ctx))
	f.Must(result())
}

func TestConfirmRacesCancelTheDeadlineAndARival(t *testing.T) {
	f := Setup(t)
	for round := range testdb.Sized(40, 200) {
		during := Hours(float64(round), float64(round+1))
		h := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), during, booking.Details{Hold: time.Duration(1+round*20) * time.Microsecond}))
		f.Race(2+round%2, func(i int, tx booking.Querier) (booking.Reservation, error) {
			switch i {
			case 0:
				return f.S.Confirm(f.Ctx, tx, h.ID, booking.AnyVersion)
			case 1:
				r, err := f.S.Book(f.Ctx, tx, "B", during, None)
				if errors.Is(err, booking.ErrAlreadyBooked) {
					err = booking.ErrSoldOut // so that it cannot pass for Confirm's refusal
				}
				return r, err
			}
			return f.S.Cancel(f.Ctx, tx, h.ID, booking.AnyVersion)
		}, booking.ErrHoldExpired, booking.ErrCancelled, booking.ErrSoldOut)

		if h = f.Get(h.ID); h.Status == booking.Confirmed {
			f.Equal(Rooms("A", "B"), h.Rooms)
			f.BlockedBy(h.ID, "B", float64(round), float64(round+1))
		}
	}
	f.Zero(f.Deadlocks())
}

func TestReapReturnsEachHoldOnceAndBlocksNobody(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	var holds []booking.Reservation
	for i, tenant := range Numbered("t", 5) {
		holds = append(holds, f.Must(f.S.For(tenant).Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Hold: time.Duration(i+1) * time.Minute})))
	}
	live := f.Hold(10, 11, "A")
	clock.Advance(5 * time.Minute)

	first, second := f.Begin(), f.Begin()
	reaped := f.Reap(first, 2)
	f.Equal(IDs(holds[:2]), IDs(reaped))
	holds[0].Version, holds[0].Status, holds[0].ChangedAt = 2, booking.Expired, holds[0].HeldUntil
	f.Equal(holds[0], reaped[0])
	f.Equal(IDs(holds[2:]), IDs(f.Reap(second, 10)))
	f.Must(f.WithoutWaiting(func(tx booking.Querier) (booking.Reservation, error) {
		return f.S.For("t1").Book(f.Ctx, tx, "A", Hours(10, 11), None)
	}))

	f.NoError(first.Rollback(f.Ctx))
	f.NoError(second.Commit(f.Ctx))
	f.Equal(IDs(holds[:2]), IDs(f.Reap(f.DB, 10)))
	f.Empty(f.Reap(f.DB, 10))
	f.Equal(live, f.Get(live.ID))
}

// A look stops at an expired hold that lies after its range, and must still find what
// has been booked over that hold, however long it is.
func TestAnExpiredHoldHidesNothing(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	for i, end := range []float64{11.5, 12, 14, 14.5, 500} {
		for j, d := range []booking.Details{None, TenMinutes} {
			room := fmt.Sprint("room ", i, j)
			f.Hold(11.25, 11.5, room)
			clock.Advance(time.Hour)
			search := booking.Search{Rooms: Rooms(room), Within: Hours(10, 11)}
			f.Equal(Rooms(room), f.FreeRooms(search))

			x := f.Must(f.S.Book(f.Ctx, f.DB, room, Hours(10.5, end), d))
			f.BlockedBy(x.ID, room, 10, 11)
			f.Equal([]booking.Range{Hours(10, 10.5)}, f.Free(search))
			f.Empty(f.FreeRooms(search))
			f.ErrorIs(Failure(f.Picking(booking.Choice{Among: Rooms(room)}, 10, 11)(f.DB)), booking.ErrSoldOut)

			search.Ignore = x.ID
			f.Equal([]booking.Range{Hours(10, 11)}, f.Free(search))
			f.Equal(Rooms(room), f.FreeRooms(search))
			f.Must(f.Moving(x, booking.Change{During: Hours(10, 11)})(f.DB))
		}
	}
}

func TestEveryCallThatCancelsOrReleasesEndsAnExpiredHoldForGood(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		ends := map[string]func(x, y booking.ID) error{
			"Release": func(x, y booking.ID) error {
				return errors.Join(Failure(f.S.Release(f.Ctx, f.DB, x)), Failure(f.S.Release(f.Ctx, f.DB, y)))
			},
			"Cancel": func(x, y booking.ID) error {
				return errors.Join(Failure(f.S.Cancel(f.Ctx, f.DB, x, 1)), Failure(f.S.Cancel(f.Ctx, f.DB, y, 1)))
			},
			"ReleaseAll":   func(x, y booking.ID) error { return Failure(f.S.ReleaseAll(f.Ctx, f.DB, []booking.ID{x, y})) },
			"CancelAll":    func(x, y booking.ID) error { return Failure(f.S.CancelAll(f.Ctx, f.DB, []booking.ID{x, y})) },
			"CancelSeries": func(x, _ booking.ID) error { return Failure(f.S.CancelSeries(f.Ctx, f.DB, x, 1)) },
		}
		holds := map[string][]booking.Reservation{}
		for name := range ends {
			holds[name] = Read(f.S.BookSeries(f.Ctx, f.DB, Rooms(name), []booking.Range{Hours(10, 11), Hours(12, 13)}, booking.AllOrNothing, TenMinutes))(f, func() {}).Dates
		}
		expire()
		for name, end := range ends {
			f.NoError(end(holds[name][0].ID, holds[name][1].ID), name)
			for _, hold := range holds[name] {
				f.Equal(booking.Cancelled, f.Get(hold.ID).Status, name)
				f.Equal(hold.HeldUntil, f.Get(hold.ID).HeldUntil)
				f.ErrorIs(Failure(f.S.ConfirmLate(f.Ctx, f.DB, hold.ID, booking.AnyVersion)), booking.ErrCancelled, name)
				f.True(f.Must(f.S.Release(f.Ctx, f.DB, hold.ID)).Replayed)
			}
		}
		f.Empty(f.Reap(f.DB, 100))
	})
}

func TestAHoldThatHasWaitedLongerThanItLastsIsLiveWhenTheCallReturns(t *testing.T) {
	brief, during := booking.Details{Hold: 600 * time.Millisecond}, Hours(10, 11)
	for name, call := range map[string]func(f *Fixture, tx booking.Querier) (booking.Reservation, error){
		"Book": func(f *Fixture, tx booking.Querier) (booking.Reservation, error) {
			return f.S.Book(f.Ctx, tx, "A", during, brief)
		},
		"the common path": func(f *Fixture, tx booking.Querier) (booking.Reservation, error) {
			return f.S.Book(f.Ctx, tx, "A", during, booking.Details{Hold: brief.Hold, RoomBuffers: map[string]booking.Buffer{"A": {}}})
		},
		"BookAll": func(f *Fixture, tx booking.Querier) (booking.Reservation, error) {
			return f.Cart(booking.Request{Rooms: Rooms("A"), During: during, Details: brief})(tx)
		},
		"BookSeries": func(f *Fixture, tx booking.Querier) (booking.Reservation, error) {
			series, err := f.S.BookSeries(f.Ctx, tx, Rooms("A"), []booking.Range{during}, booking.AllOrNothing, brief)
			return append(series.Dates, booking.Reservation{})[0], err
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			rival, _ := f.Open("A", 10, 11)
			result := f.Waiting(rival, func(tx booking.Querier) (booking.Reservation, error) { return call(f, tx) })
			letGo := Scalar[time.Time](f, rival, "select clock_timestamp() from pg_sleep($1)", brief.Hold.Seconds())
			f.NoError(rival.Rollback(f.Ctx))
			f.Greater(f.Must(result()).HeldUntil, letGo.Add(brief.Hold))
			f.Equal(1, f.Count("booking.reservation"))
		})
	}
}

func TestAHoldThatExpiresWhileItsMoveWaitsHasExpired(t *testing.T) {
	f := Setup(t)
	rival, _ := f.Open("B", 10, 11)
	hold := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Hold: 2 * time.Second}))
	result := f.Waiting(rival, f.Moving(hold, booking.Change{Rooms: Rooms("B")}))
	f.Exec("select pg_sleep_until($1)", hold.HeldUntil)
	f.NoError(rival.Rollback(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrHoldExpired)
}
