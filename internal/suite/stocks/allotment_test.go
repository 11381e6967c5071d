package stocks

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func allot(f *Fixture, a ...booking.Allotment) {
	f.T.Helper()
	f.NoError(f.S.Allot(f.Ctx, f.DB, "S", a))
}

func allotments(f *Fixture, from, to float64) []booking.Allotment {
	f.T.Helper()
	return Read(f.S.Allotments(f.Ctx, f.DB, "S", Hours(from, to)))(f, func() {})
}

func manager(f *Fixture) booking.Store {
	s := f.S
	s.IgnoreAllotments = true
	return s
}

// full requires that a sale was refused because of that hour, by an allotment or else by the capacity.
func full(f *Fixture, hour float64, byAllotment bool, err error) {
	f.T.Helper()
	var soldOut *booking.SoldOutError
	f.ErrorIs(err, booking.ErrSoldOut)
	f.ErrorAs(err, &soldOut)
	f.Equal(booking.SoldOutError{Stock: "S", At: At(hour), Allotment: byAllotment}, *soldOut)
}

func TestAClosedNightStaysClosedWhenItsGuestsCancel(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	guests := f.BookAll(Some(1, 0, 24), Some(1, 0, 24), Some(1, 0, 24))
	allot(f, AtMost(0, 0, 24))
	f.Equal(guests, f.List(booking.Filter{Statuses: []booking.Status{booking.Confirmed}}), "nobody is evicted")
	f.All(f.S.CancelAll(f.Ctx, f.DB, IDs(guests)))
	full(f, 0, true, Failure(f.Buying(1, 0, 24)(f.DB)))
	f.Equal([]int{0, 10}, f.Left(Hours(0, 24), Hours(24, 48)))
	allot(f, AtMost(booking.WholeStock, 0, 24))
	f.Buy(10, 0, 24)
}

func TestBelowWhatIsSoldACancellationReopensNothingUntilTheCountIsUnder(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	guests := f.BookAll(Some(1, 0, 24), Some(1, 0, 24), Some(1, 0, 24))
	allot(f, AtMost(2, 0, 24))
	for i, want := range []int{0, 1, 2} {
		f.Must(f.S.Cancel(f.Ctx, f.DB, guests[i].ID, 1))
		f.Equal([]int{want}, f.Left(Hours(0, 24)))
	}
}

func TestSeasonsAreNoReservations(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.DefineStock(14)
	allot(f, AtMost(10, 0, 100), AtMost(99, 200, 300))
	f.Equal([]int{10, 14, 10, 14}, f.Left(Hours(0, 24), Hours(100, 124), Hours(99, 101), Hours(200, 224)), "the capacity binds regardless")
	f.Empty(f.List(booking.Filter{}))
	f.Empty(f.Drain(f.DB, 10))
	f.Zero(f.Count("booking.reservation_view"))
	f.Equal([]int{14}, Read(manager(f).Left(f.Ctx, f.DB, booking.Search{Stock: "S"}, []booking.Range{Hours(0, 24)}))(f, func() {}))
}

func TestAChannelsOverbookingIsRecordedAndPutsNothingOnSale(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	allot(f, AtMost(2, 0, 1000))
	first := f.Buy(1, 0, 24)
	f.Buy(1, 0, 24)
	full(f, 0, true, Failure(f.Buying(1, 0, 24)(f.DB)))
	f.Must(manager(f).BookStock(f.Ctx, f.DB, "S", 1, Hours(0, 24), None))
	full(f, 0, false, Failure(manager(f).BookStock(f.Ctx, f.DB, "S", 1, Hours(0, 24), None)))
	f.Must(f.S.Cancel(f.Ctx, f.DB, first.ID, 1))
	f.SoldOut(1, 0, 24)
}

func TestSoldOutNamesTheNightThatIsFull(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.Buy(2, 48, 72)
	err := Failure(f.Buying(1, 0, 168)(f.DB))
	full(f, 48, false, err)
	f.EqualError(err, `booking: sold out (stock "S"): the capacity is too small at 2027-06-09T00:00:00Z`)
	full(f, 72, false, Failure(f.Buying(3, 72, 168)(f.DB)))

	allot(f, AtMost(1, 96, 144))
	f.Buy(1, 120, 130)
	err = Failure(f.Buying(1, 72, 168)(f.DB))
	full(f, 120, true, err)
	f.EqualError(err, `booking: sold out (stock "S"): sales are stopped or the allotment is too small at 2027-06-12T00:00:00Z`)
	full(f, 120, true, Failure(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(118, 119), booking.Details{Buffer: booking.Buffer{After: 2 * time.Hour}})))
	full(f, 48, false, f.S.DefineStock(f.Ctx, f.DB, "S", 1))
}

func TestEachAllotmentReplacesWhatItsRangeHad(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	f.Empty(allotments(f, 0, 100))
	allot(f, AtMost(5, 0, 40), AtMost(2, 10, 20), AtMost(booking.WholeStock, 15, 25), AtMost(5, 40, 50))
	f.Equal([]booking.Allotment{AtMost(5, 0, 10), AtMost(2, 10, 15), AtMost(5, 25, 40), AtMost(5, 40, 50)}, allotments(f, -100, 100))
	f.Equal([]booking.Allotment{AtMost(2, 12, 15), AtMost(5, 25, 30)}, allotments(f, 12, 30))
	f.Empty(allotments(f, 15, 25))
	allot(f, AtMost(0, 5, 45))
	allot(f)
	f.Equal([]booking.Allotment{AtMost(5, 0, 5), AtMost(0, 5, 45), AtMost(5, 45, 50)}, allotments(f, -100, 100))

	other := f.S.For("other")
	f.ErrorIs(other.Allot(f.Ctx, f.DB, "S", nil), booking.ErrUnknownStock)
	f.ErrorIs(Failure(other.Allotments(f.Ctx, f.DB, "S", Hours(0, 1))), booking.ErrUnknownStock)
	f.NoError(other.DefineStock(f.Ctx, f.DB, "S", 1))
	f.Must(other.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), None))
}

func TestBadAllotmentsAreInvalidAndChangeNothing(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	good := AtMost(1, 0, 1)
	for field, bad := range map[string][]booking.Allotment{
		"During": {{Quantity: 1}}, "Quantity": {AtMost(-2, 0, 1), AtMost(1_000_001, 0, 1)},
	} {
		for _, a := range bad {
			f.Invalid(field, f.RefusedAt(1, booking.ErrInvalid, f.S.Allot(f.Ctx, f.DB, "S", []booking.Allotment{good, a})))
		}
	}
	f.Invalid("allotments", f.S.Allot(f.Ctx, f.DB, "S", slices.Repeat([]booking.Allotment{good}, 1001)))
	f.Invalid("stock", f.S.Allot(f.Ctx, f.DB, "", nil))
	f.Invalid("within", Failure(f.S.Allotments(f.Ctx, f.DB, "S", booking.Range{})))
	f.Empty(allotments(f, 0, 1))
}

// Each way is given two stays of one hour, one of them a date of a series, and a hold for the closed hour that has expired.
func TestEveryWayToTakeStockRespectsAnAllotmentUnlessItIsIgnored(t *testing.T) {
	type stays struct{ small, large, expired booking.Reservation }
	closed := Some(1, 10, 11)
	for name, way := range map[string]func(f *Fixture, s booking.Store, x stays) error{
		"BookStock": func(f *Fixture, s booking.Store, _ stays) error {
			return Failure(s.BookStock(f.Ctx, f.DB, "S", 1, closed.During, None))
		},
		"BookAll": func(f *Fixture, s booking.Store, _ stays) error {
			return Failure(s.BookAll(f.Ctx, f.DB, []booking.Request{{Stock: "S", From: booking.Choice{Among: Rooms("A")}, During: closed.During}}))
		},
		"BookEach": func(f *Fixture, s booking.Store, _ stays) error {
			return Read(s.BookEach(f.Ctx, f.DB, []booking.Request{Some(1, 12, 13), closed}))(f, func() {})[1].Err
		},
		"a lone caller of a Batcher": func(f *Fixture, s booking.Store, _ stays) error {
			return Failure(booking.NewBatcher(f.DB).Book(f.Ctx, s, closed))
		},
		"a batch": func(f *Fixture, s booking.Store, _ stays) error {
			g := f.Gated()
			calls := g.Together(g.Call(manager(f), Some(1, 12, 13)), g.Call(f.S, Some(1, 12, 13)), g.Call(s, closed))
			f.Must(calls[0].Result())
			f.Must(calls[1].Result())
			return Failure(calls[2].Result())
		},
		"Move": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.Move(f.Ctx, f.DB, x.large.ID, 1, booking.Change{During: Hours(9, 11)}))
		},
		"Move for more": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.Move(f.Ctx, f.DB, x.small.ID, 1, booking.Change{Quantity: 2}))
		},
		"Move from another stock": func(f *Fixture, s booking.Store, _ stays) error {
			f.NoError(s.DefineStock(f.Ctx, f.DB, "T", 2))
			r := f.Must(s.BookStock(f.Ctx, f.DB, "T", 1, closed.During, None))
			return Failure(s.Move(f.Ctx, f.DB, r.ID, 1, booking.Change{Stock: "S"}))
		},
		"MoveAll": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.MoveAll(f.Ctx, f.DB, []booking.Relocation{Until(x.small, 5, 6), Until(x.large, 10, 11)}))
		},
		"MoveSeries": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.MoveSeries(f.Ctx, f.DB, x.large.ID, 1, booking.SeriesChange{Shift: time.Hour}))
		},
		"Swap": func(f *Fixture, s booking.Store, x stays) error {
			_, _, err := s.Swap(f.Ctx, f.DB, booking.TradeTimes, x.small.ID, 1, x.large.ID, 1)
			return err
		},
		"ConfirmLate": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.ConfirmLate(f.Ctx, f.DB, x.expired.ID, 1))
		},
		"ConfirmLateAll": func(f *Fixture, s booking.Store, x stays) error {
			return Failure(s.ConfirmLateAll(f.Ctx, f.DB, []booking.ID{x.expired.ID}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			clock := f.Freeze()
			f.DefineStock(10)
			date := Some(2, 9, 10)
			date.Series = booking.NewSeries
			all := f.BookAll(closed, date, Held(closed))
			clock.Advance(time.Hour)
			allot(f, AtMost(1, 10, 11))
			x := stays{small: all[0], large: all[1], expired: all[2]}
			full(f, 10, true, way(f, f.S, x))
			f.NoError(way(f, manager(f), x))
		})
	}
}

func TestAWriteMayKeepWhatItHadUnderAnAllotment(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(10)
	x, y, hold := f.Buy(2, 0, 20), f.Buy(2, 20, 30), f.BookAll(Held(Some(1, 0, 30)))[0]
	allot(f, AtMost(0, 0, 10), AtMost(1, 10, 30))
	f.Equal([]int{2, 0}, Read(f.S.Left(f.Ctx, f.DB, booking.Search{Stock: "S", Ignore: x.ID}, []booking.Range{Hours(-5, 20), Hours(0, 21)}))(f, func() {}))

	x, y, err := f.S.Swap(f.Ctx, f.DB, booking.TradeTimes, x.ID, 1, y.ID, 1)
	f.NoError(err, "together they take no more than they had")
	x = f.Must(f.Moving(x, booking.Change{During: Hours(25, 40), Rooms: Rooms("A")})(f.DB))
	full(f, 24, true, Failure(f.Moving(x, booking.Change{During: Hours(24, 40)})(f.DB)))
	y = f.Must(f.Moving(y, booking.Change{Quantity: 1})(f.DB))
	full(f, 0, true, Failure(f.Moving(y, booking.Change{Quantity: 2})(f.DB)))
	f.Must(f.S.ExtendHold(f.Ctx, f.DB, hold.ID, 1, time.Hour))
	f.Must(f.S.Confirm(f.Ctx, f.DB, hold.ID, 2))
}

func TestTheLinesOfASetCountAgainstEachOther(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	allot(f, AtMost(3, 0, 24))
	full(f, 11, true, f.RefusedAt(1, booking.ErrSoldOut, Failure(f.Cart(Some(2, 10, 12), Some(2, 11, 13))(f.DB))))
	results := f.BookEach(Some(1, 10, 11), Some(1, 10, 11), Some(2, 10, 11), Some(1, 10, 11), Some(1, 10, 11), Some(9, 24, 25))
	for i, refused := range []bool{false, false, true, false, true, false} {
		f.Equal(refused, results[i].Err != nil, "request %d", i)
	}
	x, y := f.Buy(2, 30, 31), f.Buy(2, 31, 32)
	full(f, 2, true, f.RefusedAt(1, booking.ErrSoldOut, Failure(f.S.MoveAll(f.Ctx, f.DB, []booking.Relocation{Until(x, 1, 3), Until(y, 2, 4)}))))
}

func TestAKeyReplaysOnANightThatHasClosed(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	q := WithKey("k", Some(1, 10, 11))
	first := f.BookAll(q)[0]
	allot(f, AtMost(0, 0, 24))
	f.Equal(first.ID, f.BookAll(q)[0].ID)
	f.Equal(first.ID, f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, q.During, q.Details)).ID)
}

func TestRepairDriftIsNotASale(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	r := f.Buy(3, 10, 11)
	allot(f, AtMost(0, 0, 24))
	f.Exec("delete from booking.reservation_stock where reservation_id = $1", r.ID)
	f.Equal([]booking.Repair{{ID: r.ID}}, f.Repair())
}

func TestAllotmentsGoWithTheirStockTheirTenantOrTheirTime(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.S = f.S.For("hotel")
	f.DefineStock(10)
	allot(f, AtMost(0, 0, 10), AtMost(1, 10, 20), AtMost(2, 20, 30))
	clock.Set(At(25))
	f.Zero(f.Purge(At(15), 1))
	f.Equal([]booking.Allotment{AtMost(1, 10, 20), AtMost(2, 20, 30)}, allotments(f, 0, 100))
	f.Zero(f.Purge(At(100), 1))
	f.Equal([]booking.Allotment{AtMost(2, 20, 30)}, allotments(f, 0, 100), "it is not over")

	r := f.Buy(1, 26, 27)
	f.Invalid("stock", f.S.DeleteStock(f.Ctx, f.DB, "S"))
	f.Len(allotments(f, 0, 100), 1)
	f.NoError(f.S.Delete(f.Ctx, f.DB, r.ID))
	f.NoError(f.S.DeleteStock(f.Ctx, f.DB, "S"))
	f.Zero(f.Count("booking.allotment"))

	f.DefineStock(10)
	allot(f, AtMost(0, 30, 40), AtMost(1, 40, 50))
	f.Equal(1, Read(f.S.DeleteTenant(f.Ctx, f.DB, 10))(f, func() {}))
	f.Zero(f.Count("booking.allotment"))
}

func TestBuyersGoOneAtATimeOnlyUnderOneAllotment(t *testing.T) {
	for _, commits := range []bool{true, false} {
		t.Run(map[bool]string{true: "commit", false: "rollback"}[commits], func(t *testing.T) {
			f := Setup(t)
			f.DefineStock(1000)
			allot(f, AtMost(1, 0, 24), AtMost(1, 24, 48), AtMost(0, 48, 72))
			rival := f.Begin()
			f.Must(f.Buying(1, 10, 11)(rival))
			f.Must(manager(f).BookStock(f.Ctx, rival, "S", 1, Hours(50, 51), None))
			f.Must(f.WithoutWaiting(f.Buying(1, 24, 25)))
			f.Must(f.WithoutWaiting(f.Buying(1, 72, 73)))
			full(f, 50, true, Failure(f.WithoutWaiting(f.Buying(1, 50, 51))))

			result := f.Waiting(rival, f.Buying(1, 10, 11))
			if commits {
				f.NoError(rival.Commit(f.Ctx))
				full(f, 10, true, Failure(result()))
			} else {
				f.NoError(rival.Rollback(f.Ctx))
				f.Must(result())
			}
		})
	}
}

func TestARefusalUnderAnAllotmentHoldsNobodyUp(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	allot(f, AtMost(1, 0, 24))
	tx := f.Begin()
	full(f, 10, true, Failure(f.Buying(2, 10, 11)(tx)))
	f.Must(f.WithoutWaiting(f.Buying(1, 10, 11)))
}

func TestPastMaxWaitOnlyTheRequestsUnderARivalsAllotmentAreBusy(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	allot(f, AtMost(9, 0, 24), AtMost(9, 24, 48))
	order := f.Order(Some(1, 30, 31), Some(1, 12, 13))
	f.Must(f.Buying(1, 10, 11)(f.Begin()))

	f.S.MaxWait = 20 * time.Millisecond
	f.ErrorIs(Failure(f.Buying(1, 20, 21)(f.DB)), booking.ErrBusy)
	f.ErrorIs(f.S.Allot(f.Ctx, f.DB, "S", []booking.Allotment{AtMost(1, 5, 6)}), booking.ErrBusy)
	f.Error(f.RefusedAt(1, booking.ErrBusy, Failure(f.S.ConfirmAll(f.Ctx, f.DB, order))))
	results := f.BookEach(Some(1, 24, 25), Some(1, 23, 25), Asking("A", 10, 11), Some(1, 48, 49))
	f.ErrorIs(results[1].Err, booking.ErrBusy)
	f.Equal([]error{nil, nil, nil}, []error{results[0].Err, results[2].Err, results[3].Err})
	f.Len(f.All(f.S.ReleaseAll(f.Ctx, f.DB, order)), 2, "giving up waits for no allotment")
}

func TestABuyerThatHasWaitedForAllotMeetsTheNewAllotments(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	allot(f, AtMost(5, 0, 24))
	manager := f.Begin()
	f.NoError(f.S.Allot(f.Ctx, manager, "S", []booking.Allotment{AtMost(1, 0, 12), AtMost(1, 12, 24)}))
	first := f.Begin()
	result := f.WaitingIn(first, manager, f.Buying(1, 10, 11))
	f.NoError(manager.Commit(f.Ctx))
	f.Must(result())

	second := f.Waiting(first, f.Buying(1, 10, 11))
	f.NoError(first.Commit(f.Ctx))
	full(f, 10, true, Failure(second()))
}

func TestABuyerPastTheDeadlineWaitsForAConfirmationThatIsAboutToCommit(t *testing.T) {
	for name, prolong := range map[string]func(f *Fixture, tx pgx.Tx, id booking.ID) error{
		"Confirm": func(f *Fixture, tx pgx.Tx, id booking.ID) error { return Failure(f.S.Confirm(f.Ctx, tx, id, 1)) },
		"ExtendAll": func(f *Fixture, tx pgx.Tx, id booking.ID) error {
			return Failure(f.S.ExtendAll(f.Ctx, tx, []booking.ID{id}, 9*time.Hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := Setup(t)
			clock := f.Freeze()
			f.DefineStock(1000)
			allot(f, AtMost(1, 0, 24))
			payment := f.Begin()
			f.NoError(prolong(f, payment, f.Order(Some(1, 10, 11))[0]))
			clock.Advance(time.Hour)
			result := f.Waiting(payment, f.Buying(1, 10, 11))
			f.NoError(payment.Commit(f.Ctx))
			full(f, 10, true, Failure(result()))
		})
	}
}

func TestAConfirmationReadsTheClockAfterItHasWaitedForAnAllotment(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	allot(f, AtMost(2, 0, 24))
	hold := f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), booking.Details{Hold: 2 * time.Second}))
	buyer := f.Begin()
	f.Must(f.Buying(1, 10, 11)(buyer))
	result := f.Waiting(buyer, func(tx booking.Querier) (booking.Reservation, error) { return f.S.Confirm(f.Ctx, tx, hold.ID, 1) })
	f.Exec("select pg_sleep_until($1)", hold.HeldUntil)
	f.Must(f.Buying(1, 10, 11)(buyer))
	f.NoError(buyer.Commit(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrHoldExpired)
}

func TestAnOldSnapshotNeitherOversellsAnAllotmentNorIsToldSoldOut(t *testing.T) {
	for name, since := range map[string]func(f *Fixture, sold booking.Reservation) (hour float64){
		"a sale": func(f *Fixture, _ booking.Reservation) float64 { f.Buy(1, 1, 2); return 1 },
		"a manager's sale": func(f *Fixture, _ booking.Reservation) float64 {
			f.Must(manager(f).BookStock(f.Ctx, f.DB, "S", 1, Hours(1, 2), None))
			return 1
		},
		"a lower allotment": func(f *Fixture, _ booking.Reservation) float64 { allot(f, AtMost(0, 0, 24)); return 1 },
		"a reopening":       func(f *Fixture, _ booking.Reservation) float64 { allot(f, AtMost(1, 24, 48)); return 30 },
		"a cancellation": func(f *Fixture, sold booking.Reservation) float64 {
			f.Must(f.S.Cancel(f.Ctx, f.DB, sold.ID, 1))
			return 10
		},
	} {
		for _, level := range []pgx.TxIsoLevel{pgx.RepeatableRead, pgx.Serializable} {
			t.Run(name+" at "+strings.ToUpper(string(level)), func(t *testing.T) {
				f := Setup(t)
				f.DefineStock(1000)
				allot(f, AtMost(1, 0, 24), AtMost(0, 24, 48))
				sold := f.Buy(1, 10, 11)
				tx := f.BeginAt(level)
				hour := since(f, sold)
				f.ErrorIs(Failure(f.Buying(1, hour, hour+1)(tx)), booking.ErrSerialization)
			})
		}
	}
}

// The expired line is counted only after the live one has expired too, as the table of pools is locked until then.
func TestALateOrderDoesNotSellTheAllotmentOfItsOwnLineThatExpiresMeanwhile(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1000)
	f.DefinePool("P", "U1")
	allot(f, AtMost(1, 0, 24))
	var order []booking.ID
	for _, q := range []booking.Request{AnyOf(PoolP, 10, 11), Some(1, 10, 11)} {
		q.Details.Hold = time.Microsecond
		order = append(order, f.BookAll(q)[0].ID)
	}
	live := f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), booking.Details{Hold: 2 * time.Second}))
	gate := f.Begin()
	f.NoError(Failure(gate.Exec(f.Ctx, "lock table booking.pool")))
	result := f.Waiting(gate, f.PayingLate(append(order, live.ID)...))
	f.Exec("select pg_sleep_until($1)", live.HeldUntil)
	f.NoError(gate.Commit(f.Ctx))
	full(f, 10, true, Failure(result()))
}
