package sets

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func statuses(f *Fixture, order []booking.ID) (all []booking.Status) {
	for _, id := range order {
		all = append(all, f.Get(id).Status)
	}
	return slices.Compact(all)
}

func TestAMixedOrderIsExtendedPaidAndCancelledAsOne(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefineStock(3)
	f.DefinePool("P", "U1", "U2")
	series := Read(f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), Daily(2, 1, 2), booking.AllOrNothing, TenMinutes))(f, func() {})
	order := append(f.Order(Some(3, 10, 11), AnyOf(PoolP, 10, 11), AnyOf(Together(2, "S1", "S2"), 10, 11)), IDs(series.Dates)...)
	slices.Reverse(order)
	f.SetOutbox(true)

	clock.Advance(time.Minute)
	for _, r := range f.All(f.S.ExtendAll(f.Ctx, f.DB, order, time.Hour)) {
		f.Equal(clock.Now().Add(time.Hour), r.HeldUntil)
	}
	clock.Advance(30 * time.Minute)
	f.SoldOut(1, 10, 11)
	f.Must(f.S.Confirm(f.Ctx, f.DB, order[1], 2))
	paid := f.All(f.S.ConfirmAll(f.Ctx, f.DB, order))
	f.Equal(order, IDs(paid))
	for i, r := range paid {
		f.Equal(i == 1, r.Replayed)
		r.Replayed = false
		f.Equal(r, f.Get(r.ID))
	}
	f.Len(f.Drain(f.DB, 100), 2*len(order))

	for _, r := range slices.Concat(f.All(f.S.ConfirmAll(f.Ctx, f.DB, order)), f.All(f.S.ConfirmLateAll(f.Ctx, f.DB, order))) {
		f.True(r.Replayed)
	}
	f.Empty(f.Drain(f.DB, 100), "a repeated webhook files no notice")
	f.Error(f.RefusedAt(0, booking.ErrNotHeld, Failure(f.S.ReleaseAll(f.Ctx, f.DB, order))))

	f.All(f.S.CancelAll(f.Ctx, f.DB, order))
	f.Equal([]booking.Status{booking.Cancelled}, statuses(f, order))
	f.True(f.All(f.S.CancelAll(f.Ctx, f.DB, order))[0].Replayed)
	f.Len(f.Drain(f.DB, 100), len(order))
	f.Buy(3, 10, 11)
}

func TestExtendAllReadsTheClockOnce(t *testing.T) {
	f := Setup(t)
	extended := f.All(f.S.ExtendAll(f.Ctx, f.DB, f.Order(Asking("A", 1, 2), Asking("B", 1, 2), Asking("C", 1, 2)), time.Hour))
	f.Equal(extended[0].HeldUntil, extended[2].HeldUntil)
}

func TestALateOrderThatHasLostALineConfirmsNothing(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.DefineStock(1)
		order := f.Order(Asking("entry", 9, 18), Some(1, 10, 11))
		expire()
		f.Error(f.RefusedAt(0, booking.ErrHoldExpired, Failure(f.S.ConfirmAll(f.Ctx, f.DB, order))))
		workshop, tx := f.Buy(1, 10, 11), f.Begin()
		f.ErrorContains(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.PayingLate(order...)(tx))), `stock "S"`)
		f.LeftNothing(tx)
		f.NoError(tx.Commit(f.Ctx))
		f.Equal([]booking.Status{booking.Expired}, statuses(f, order))

		f.Must(f.S.Cancel(f.Ctx, f.DB, workshop.ID, 1))
		guest := f.Book("entry", 17, 18)
		f.Equal(guest.ID, f.Conflict(f.RefusedAt(0, booking.ErrAlreadyBooked, Failure(f.PayingLate(order...)(f.DB)))).With)
	})
}

// The order has A and waits for B. Line by line, it would have had C too, for which the shopper would wait.
func TestALateOrderAndAShopperDoNotDeadlock(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			f := Setup(t)
			clock := f.Freeze()
			order := f.Order(booking.Request{Rooms: Rooms("A", "C"), During: Hours(10, 11)}, Asking("B", 10, 11))
			if clock.Advance(time.Hour); reversed {
				slices.Reverse(order)
			}
			shopper, _ := f.Open("B", 10, 11)
			result := f.Waiting(shopper, f.PayingLate(order...))
			f.Must(f.Booking("C", 10, 11)(shopper))
			f.NoError(shopper.Rollback(f.Ctx))
			f.Must(result())
		})
	}
}

func TestOrdersThatShareReservationsInAnyOrderDoNotDeadlock(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	order := f.Order(Asking("A", 1, 2), Some(1, 1, 2), Asking("B", 1, 2), Some(1, 1, 2))
	f.Len(f.Race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, Failure(f.S.ExtendAll(f.Ctx, tx, slices.Concat(order[i%4:], order[:i%4]), time.Hour))
	}), 20)
	f.Zero(f.Deadlocks())
}

func TestALateOrdersPicksLeaveAloneWhatItsOtherLinesCanKeep(t *testing.T) {
	row := booking.Choice{Among: Rooms("A1", "A2", "A3")}
	for name, second := range map[string]booking.Request{
		"named": Asking("A2", 10, 11), "picked": AnyOf(row, 10, 11), "a group": AnyOf(Together(1, "A2", "A3"), 10, 11),
	} {
		for _, live := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				f := Setup(t)
				clock := f.Freeze()
				order := f.Order(AnyOf(row, 10, 11), second)
				if live {
					f.Must(f.S.ExtendHold(f.Ctx, f.DB, order[1], 1, 2*time.Hour))
				}
				clock.Advance(time.Hour)
				f.Book("A1", 10, 11)
				f.Equal([][]string{{"A3"}, {"A2"}}, RoomsOf(f.All(f.S.ConfirmLateAll(f.Ctx, f.DB, order))))
			})
		}
	}
}

// Each was held after the one before had expired.
func TestExpiredHoldsOfOneOrderCountAgainstEachOther(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefineStock(1)
	f.DefinePool("P", "U1", "U2")
	var first, second []booking.ID
	for _, order := range []*[]booking.ID{&first, &second} {
		*order = f.Order(Asking("A", 1, 2), Some(1, 1, 2), AnyOf(PoolP, 1, 2))
		clock.Advance(time.Hour)
	}
	f.Equal(first[0], f.Conflict(f.RefusedAt(1, booking.ErrAlreadyBooked, Failure(f.PayingLate(first[0], second[0])(f.DB)))).With)
	f.Error(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.PayingLate(first[1], second[1])(f.DB))))
	f.Equal([][]string{{"U1"}, {"U2"}}, RoomsOf(f.All(f.S.ConfirmLateAll(f.Ctx, f.DB, []booking.ID{first[2], second[2]}))))

	live := f.Order(Some(1, 1, 2))
	f.Error(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.PayingLate(live[0], first[1])(f.DB))))
}

func TestABusyOrderSaysWhichLineHasARival(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	order := f.Order(Asking("A", 1, 2), Asking("B", 1, 2), Asking("C", 1, 2))
	clock.Advance(time.Hour)
	rival, _ := f.Open("C", 1, 2)
	f.S.MaxWait = 10 * time.Millisecond
	tx := f.Begin()
	f.Error(f.RefusedAt(2, booking.ErrBusy, Failure(f.PayingLate(order...)(tx))))
	f.Must(f.S.ConfirmLate(f.Ctx, rival, order[1], 1))
	f.Error(f.RefusedAt(1, booking.ErrBusy, Failure(f.S.ReleaseAll(f.Ctx, tx, order))))
	f.NoError(rival.Rollback(f.Ctx))
	f.LeftNothing(tx)
}

func TestABadOrderChangesNothing(t *testing.T) {
	f := Setup(t)
	order := f.Order(Asking("A", 1, 2), Asking("B", 1, 2))
	db := &CountingQuerier{Querier: f.DB}
	f.Invalid("ids", f.RefusedAt(2, booking.ErrInvalid, Failure(f.S.CancelAll(f.Ctx, db, append(order, order[0])))))
	f.Invalid("ids", Failure(f.S.ConfirmAll(f.Ctx, db, make([]booking.ID, 1001))))
	f.Invalid("hold", Failure(f.S.ExtendAll(f.Ctx, db, order, 0)))
	f.Empty(f.All(f.S.ReleaseAll(f.Ctx, db, nil)))
	f.Zero(db.Statements)
	f.Error(f.RefusedAt(2, booking.ErrNotFound, Failure(f.S.ConfirmAll(f.Ctx, f.DB, append(order, -1)))))
	f.Error(f.RefusedAt(0, booking.ErrNotFound, Failure(f.S.For("other").CancelAll(f.Ctx, f.DB, order))))
	f.Equal([]booking.Status{booking.Held}, statuses(f, order))
}

func TestAGuestChangesTypeChecksInAndGivesTheRoomBack(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "suite", 1))
	f.DefinePool("P", "301")
	f.SetOutbox(true)
	r := f.Buy(1, 14, 34)
	f.ErrorIs(Failure(f.Moving(r, booking.Change{Stock: "tent"})(f.DB)), booking.ErrUnknownStock)
	f.ErrorIs(Failure(f.Moving(r, booking.Change{Stock: "suite", Quantity: 2})(f.DB)), booking.ErrSoldOut)
	f.SoldOut(1, 14, 34)
	for _, to := range []booking.Change{{Stock: "suite"}, {From: PoolP}, {NoRooms: true}} {
		r = f.Must(f.Moving(r, to)(f.DB))
		f.Equal(r, f.Get(r.ID))
	}

	type state struct {
		stock string
		rooms int
	}
	var states []state
	for i, e := range f.History(r.ID) {
		states = append(states, state{e.Stock, len(e.Rooms)})
		f.Equal(e, f.Drain(f.DB, 1)[0].Entry, i)
	}
	f.Equal([]state{{"S", 0}, {"suite", 0}, {"suite", 1}, {"suite", 0}}, states)
	f.Book("301", 14, 34)
	other := f.Buy(1, 14, 34)
	traded := f.MoveAll(booking.Relocation{ID: r.ID, Version: r.Version, To: booking.Change{Stock: "S"}},
		booking.Relocation{ID: other.ID, Version: 1, To: booking.Change{Stock: "suite", From: booking.Choice{Among: Rooms("302")}}})
	f.Equal([]state{{"S", 0}, {"suite", 1}}, []state{{traded[0].Stock, len(traded[0].Rooms)}, {traded[1].Stock, len(traded[1].Rooms)}})
}

func TestAHistoryFromBeforeVersion3KeepsItsStock(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "T", 2))
	r := f.Must(f.Moving(f.Buy(1, 1, 2), booking.Change{Quantity: 2})(f.DB))
	f.Exec("update booking.past_version set stock = null")
	f.Must(f.Moving(r, booking.Change{Stock: "T"})(f.DB))
	entries := f.History(r.ID)
	f.Equal([]string{"S", "S", "T"}, []string{entries[0].Stock, entries[1].Stock, entries[2].Stock})
}

func TestARequestForAStockAndAPickGetsBothOrNeither(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		f.DefineStock(2)
		f.DefinePool("P", "U1", "U2", "U3")
		q := Held(booking.Request{Stock: "S", From: PoolP, During: Hours(1, 2)})
		got := f.BookEach(q, q, q, AnyOf(PoolP, 1, 2))
		f.ErrorContains(got[2].Err, `sold out (stock "S")`)
		f.Equal(Rooms("U3"), f.Must(got[3].Reservation, got[3].Err).Rooms)
		expire()
		f.Book("U1", 1, 2)
		late := f.Must(f.S.ConfirmLate(f.Ctx, f.DB, got[0].Reservation.ID, 1))
		f.Equal(Rooms("U2"), late.Rooms)
		f.ErrorContains(Failure(booking.NewBatcher(f.DB).Book(f.Ctx, f.S, q)), `sold out (pool "P")`)
		f.Equal([]int{1}, f.Left(Hours(1, 2)))
	})
}

// The order's other line has the only room that the old snapshot shows free.
func TestAnOldSnapshotDoesNotMakeACartOrALateOrderSoldOut(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	lines := []booking.Request{Asking("A1", 10, 11), AnyOf(booking.Choice{Among: Rooms("A1", "A2", "A3")}, 10, 11)}
	order := f.Order(lines...)
	clock.Advance(time.Hour)
	f.Book("A2", 10, 11)
	gone := f.Book("A3", 10, 11)
	shopper, payment := f.BeginAt(pgx.RepeatableRead), f.BeginAt(pgx.RepeatableRead)
	f.Must(f.S.Cancel(f.Ctx, f.DB, gone.ID, 1))
	f.ErrorIs(Failure(f.Cart(lines...)(shopper)), booking.ErrSerialization)
	f.ErrorIs(Failure(f.PayingLate(order...)(payment)), booking.ErrSerialization)
}

func TestALateOrderKeepsItsSeatsUnlessARivalIsReallyTakingThem(t *testing.T) {
	for name, from := range map[string]booking.Choice{"any two": {Among: Numbered("A", 9), Count: 2}, "together": Together(2, Numbered("A", 9)...)} {
		expired := func(t *testing.T) (f *Fixture, order []booking.ID, seats []string) {
			f = Setup(t)
			clock := f.Freeze()
			order = f.Order(AnyOf(from, 10, 11), Asking("P1", 10, 11))
			clock.Advance(time.Hour)
			return f, order, f.Get(order[0]).Rooms
		}
		t.Run(name+", after a wait for another line", func(t *testing.T) {
			f, order, seats := expired(t)
			rival, _ := f.Open("P1", 10, 11)
			tx, setbacks := f.Watched()
			result := f.WaitingIn(tx, rival, f.PayingLate(order...))
			f.Eventually(func() bool { return len(setbacks()) > 0 }, Patience, time.Millisecond)
			f.NoError(rival.Rollback(f.Ctx))
			f.Must(result())
			f.NoError(tx.Commit(f.Ctx))
			f.Equal(seats, f.Get(order[0]).Rooms)
		})
		t.Run(name+", when every mark is taken", func(t *testing.T) {
			f, order, seats := expired(t)
			f.HideMarks()
			f.Must(f.WithoutWaiting(f.PayingLate(order...)))
			f.Equal(seats, f.Get(order[0]).Rooms)
		})
		t.Run(name+", with a rival", func(t *testing.T) {
			f, order, seats := expired(t)
			f.Open(seats[0], 10.5, 11)
			f.Must(f.WithoutWaiting(f.PayingLate(order...)))
			f.NotContains(f.Get(order[0]).Rooms, seats[0])
		})
	}
}
