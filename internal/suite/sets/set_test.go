package sets

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestACartMixesEveryKindOfRequest(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2", "U3")
	held := AnyOf(booking.Choice{Pool: "P", With: Rooms("doctor")}, 10, 11)
	held.Details = booking.Details{Hold: time.Hour, IdempotencyKey: "z", Buffer: booking.Buffer{After: time.Hour}}
	cart := []booking.Request{held, WithKey("a", AnyOf(PoolP, 11, 12)), WithKey("m", Asking("U3", 10, 12))}

	booked := f.BookAll(cart...)
	f.Equal([][]string{{"U1", "doctor"}, {"U2"}, {"U3"}}, RoomsOf(booked))
	f.Equal(booking.Held, booked[0].Status)
	for i, again := range f.BookAll(cart...) {
		f.Equal(booked[i], f.Get(booked[i].ID))
		f.True(again.Replayed)
		f.Equal(booked[i].ID, again.ID)
	}
	f.Equal(booked[0].ID, f.Must(f.S.BookAny(f.Ctx, f.DB, held.From, held.During, held.Details)).ID, "a key is the same in any call")
}

func TestARefusedCartNamesItsRequestAndLeavesNothing(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1")
	taken := f.Must(f.S.Book(f.Ctx, f.DB, "T", Hours(10, 11), booking.Details{IdempotencyKey: "used"}))
	tx := f.Begin()
	refuse := func(want error, second booking.Request) error {
		f.T.Helper()
		err := f.RefusedAt(2, want, Failure(f.Cart(WithKey("k", Asking("A", 10, 11)), AnyOf(PoolP, 10, 11), second)(tx)))
		f.LeftNothing(tx)
		return err
	}
	f.Equal(taken.ID, f.Conflict(refuse(booking.ErrAlreadyBooked, Asking("T", 10, 11))).With)
	f.Equal(booking.ConflictError{Room: "A", During: Hours(10, 11)}, f.Conflict(refuse(booking.ErrAlreadyBooked, Asking("A", 9, 12))))
	f.ErrorContains(refuse(booking.ErrSoldOut, AnyOf(PoolP, 10, 11)), `"P"`)
	f.ErrorContains(refuse(booking.ErrUnknownPool, AnyOf(booking.Choice{Pool: "Q"}, 10, 11)), `"Q"`)
	f.ErrorContains(refuse(booking.ErrKeyReused, WithKey("used", Asking("B", 10, 11))), fmt.Sprint("reservation ", taken.ID))
	f.Error(refuse(booking.ErrKeyReused, WithKey("k", Asking("B", 10, 11))))
	f.ErrorContains(refuse(booking.ErrNotFound, booking.Request{Rooms: Rooms("B"), During: Hours(1, 2), Series: 77}), "series 77")
	f.Invalid("During", refuse(booking.ErrInvalid, booking.Request{Rooms: Rooms("B")}))
	f.NoError(tx.Commit(f.Ctx))
	f.Equal(1, f.Count("booking.reservation"))
}

func TestACartsPicksLeaveRoomForItsOtherRequests(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "sea view", "yard")
	seaView := booking.Choice{Among: Rooms("sea view")}
	want := [][]string{{"yard"}, {"sea view"}}
	f.Equal(want, RoomsOf(f.BookAll(AnyOf(PoolP, 1, 2), Asking("sea view", 1, 2))))
	f.Equal(want, RoomsOf(f.BookAll(AnyOf(PoolP, 2, 3), AnyOf(seaView, 2, 3))))
	f.DefinePool("any", Numbered("U", 24)...)
	group := slices.Concat(slices.Repeat([]booking.Request{AnyOf(booking.Choice{Pool: "any"}, 1, 2)}, 12),
		slices.Repeat([]booking.Request{AnyOf(booking.Choice{Among: Numbered("U", 12)}, 1, 2)}, 12))
	f.Len(f.BookAll(group...), 24)
	f.Book("yard", 4, 5)
	f.Equal(want, RoomsOf(f.BookAll(AnyOf(PoolP, 3, 4), AnyOf(PoolP, 3, 5))))
}

func TestCartsInAnyOrderDoNotDeadlock(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 12)...)
	f.DefinePool("Q", Numbered("V", 12)...)
	mixed := func(i int, requests ...booking.Request) Op {
		if i%2 == 0 {
			slices.Reverse(requests)
		}
		return f.Cart(requests...)
	}
	f.Len(f.Race(24, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return mixed(i, AnyOf(PoolP, 10, 11), AnyOf(booking.Choice{Pool: "Q"}, 10, 11))(tx)
	}, booking.ErrSoldOut), 12)
	f.Len(f.Race(24, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return mixed(i, WithKey("x", Asking("B", 10, 11)), WithKey("y", Asking("A", 11, 12)), WithKey("z", Asking("A", 10, 11)))(tx)
	}), 24)
	f.Equal(24+3, f.Count("booking.reservation"))
	f.Zero(f.Deadlocks())
}

func TestBookEachAnswersAsIfInOrder(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	taken := f.Book("T", 10, 11)
	got := f.BookEach(
		WithKey("k", Asking("T", 10, 11)), // refused, so it spends no key
		WithKey("k", Asking("A", 10, 12)),
		Asking("A", 11, 13),
		Asking("A", 12, 14), // overlaps only the one that was refused
		WithKey("k", Asking("A", 10, 12)),
		WithKey("k", Asking("B", 10, 12)),
		Asking("", 10, 11),
		AnyOf(PoolP, 10, 11), Asking("U1", 10, 11), AnyOf(PoolP, 10, 11), AnyOf(PoolP, 10, 11),
	)
	booked := func(i int) booking.Reservation { return f.Must(got[i].Reservation, got[i].Err) }
	f.Equal(taken.ID, f.Conflict(got[0].Err).With)
	f.Equal(booked(1), f.Get(booked(1).ID))
	f.Equal(booking.ConflictError{Room: "A", During: Hours(10, 12), With: booked(1).ID}, f.Conflict(got[2].Err))
	f.Equal(Hours(12, 14), booked(3).During)
	f.Equal(booked(1).ID, booked(4).ID)
	f.True(booked(4).Replayed)
	f.ErrorIs(got[5].Err, booking.ErrKeyReused)
	f.Invalid("Rooms", got[6].Err)
	f.Equal([][]string{{"U1"}, {"U2"}}, RoomsOf([]booking.Reservation{booked(7), booked(9)}))
	f.Equal(booked(7).ID, f.Conflict(got[8].Err).With)
	f.ErrorIs(got[10].Err, booking.ErrSoldOut)
	f.Equal(5, f.Count("booking.reservation"))
}

func TestAnImportKeepsRefsAndDatesAndASecondRunAddsNothing(t *testing.T) {
	f := Setup(t)
	made := time.Date(2019, time.March, 1, 12, 0, 0, 0, time.UTC)
	var requests []booking.Request
	for n := range 1000 {
		q := WithKey(fmt.Sprint("import/", n), Asking(fmt.Sprint("R", n%7), float64(n), float64(n+1)))
		q.Details.Ref, q.CreatedAt = fmt.Sprint("old-", n/2), made
		requests = append(requests, q)
	}
	first := f.BookEach(requests...)
	for i, again := range f.BookEach(requests...) {
		f.Equal(first[i].Reservation.ID, f.Must(again.Reservation, again.Err).ID)
		f.True(again.Reservation.Replayed)
	}
	f.Equal(1000, f.Count("booking.reservation"))
	f.Equal([]booking.Reservation{first[14].Reservation, first[15].Reservation}, f.List(booking.Filter{Ref: "old-7", Limit: 1}))
	f.Equal([]booking.ID{first[15].Reservation.ID}, IDs(f.List(booking.Filter{Ref: "old-7", Room: "R1"})))
	f.Equal(made, first[0].Reservation.CreatedAt)
	f.Equal(made, f.History(first[0].Reservation.ID)[0].At)
}

func TestAnImportedHoldRunsFromNow(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	r := f.BookAll(booking.Request{Rooms: Rooms("A"), During: Hours(10, 11), Details: TenMinutes, CreatedAt: At(-1000)})[0]
	f.Equal(clock.Now().Add(TenMinutes.Hold), r.HeldUntil)
	f.BlockedBy(r.ID, "A", 10, 11)
}

func TestASkippedDateCanJoinItsSeries(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	blocker := f.Book("A", 34, 35)
	keyed := booking.Details{IdempotencyKey: "series"}
	series, err := f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), []booking.Range{Hours(10, 11), Hours(34, 35)}, booking.SkipClashes, keyed)
	f.NoError(err)
	f.Must(f.S.Cancel(f.Ctx, f.DB, blocker.ID, 1))

	late := WithKey("late", booking.Request{Rooms: Rooms("A"), During: series.Skipped[0].Date, Series: series.ID})
	joined := f.BookAll(late)[0]
	f.Equal(series.ID, joined.Series)
	f.Equal(joined.ID, f.BookAll(late)[0].ID)
	f.ErrorIs(Failure(f.S.For("other").BookAll(f.Ctx, f.DB, []booking.Request{late})), booking.ErrNotFound)
	cancelled, err := f.S.CancelSeries(f.Ctx, f.DB, series.Dates[0].ID, 1)
	f.NoError(err)
	f.Equal([]booking.ID{series.Dates[0].ID, joined.ID}, IDs(cancelled))

	clock.Advance(time.Hour)
	f.Equal(3, f.Purge(clock.Now(), 10)+f.Purge(clock.Now(), 10), "two keys in a series do not keep each other")
}

func TestASetWaitsForARivalAndThenAnswersAfresh(t *testing.T) {
	f := Setup(t)
	rival, blocker := f.Open("A", 10, 11)
	twin := f.Must(f.Cart(WithKey("k", Asking("C", 10, 11)))(rival))
	var got []booking.Result
	result := f.Waiting(rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		got, err = f.S.BookEach(f.Ctx, tx, []booking.Request{Asking("A", 10, 12), Asking("A", 11, 13), WithKey("k", Asking("C", 10, 11))})
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.Ctx))
	f.NoError(Failure(result()))
	f.Equal(blocker.ID, f.Conflict(got[0].Err).With)
	f.NoError(got[1].Err)
	f.Equal(twin.ID, got[2].Reservation.ID)
}

func TestPastMaxWaitOnlyTheRequestsThatHaveARivalAreBusy(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	rival, _ := f.Open("A", 10, 11)
	f.Must(f.Cart(WithKey("k", Asking("K", 1, 2)), Asking("U1", 10, 11))(rival))
	f.NoError(Failure(rival.Exec(f.Ctx, RawBooking, "raw", At(10), At(11))))
	f.S.MaxWait = 20 * time.Millisecond

	requests := []booking.Request{
		Asking("A", 11, 12), Asking("A", 9, 10.5), Asking("A", 9, 10.5), Asking("A", 9, 10), Asking("raw", 10, 11),
		WithKey("k", Asking("B", 1, 2)), AnyOf(PoolP, 10, 11), AnyOf(PoolP, 10, 11),
	}
	tx := f.Begin()
	f.Error(f.RefusedAt(1, booking.ErrBusy, Failure(f.Cart(requests[0], requests[1])(tx))))
	f.LeftNothing(tx)
	for i, got := range f.BookEach(requests...) {
		if slices.Contains([]int{0, 3, 6}, i) {
			f.NoError(got.Err, i)
		} else {
			f.ErrorIs(got.Err, booking.ErrBusy, i)
		}
	}
}

func TestASetWritesInOneSubtransaction(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 100)...)
	f.Open("R1", 0, 1)
	f.S.MaxWait = time.Millisecond
	var requests []booking.Request
	for _, room := range Numbered("R", 100) {
		requests = append(requests, Asking(room, 0, 1), AnyOf(PoolP, 0, 1))
	}
	f.BookEach(requests...)
	f.Equal(199, f.Count("booking.reservation"))
	f.Equal(1, Scalar[int](f, f.DB, `select count(distinct xmin::text) from (
		select xmin from booking.reservation union all select xmin from booking.reservation_room) written`))
}

func TestTheLimitsOfASet(t *testing.T) {
	f := Setup(t)
	db := &CountingQuerier{Querier: f.DB}
	tooMany := make([]booking.Request, 1001)
	f.Invalid("requests", Failure(f.S.BookAll(f.Ctx, db, tooMany)))
	f.Invalid("requests", Failure(f.S.BookEach(f.Ctx, db, tooMany)))
	f.Invalid("moves", Failure(f.S.MoveAll(f.Ctx, db, make([]booking.Relocation, 1001))))
	f.Invalid("tenant", Failure(f.S.For("").BookEach(f.Ctx, db, tooMany[:1])))
	f.Empty(Read(f.S.BookAll(f.Ctx, db, nil))(f, func() {}))
	f.Empty(Read(f.S.MoveAll(f.Ctx, db, nil))(f, func() {}))

	for field, q := range map[string]booking.Request{
		"Rooms":     {During: Hours(1, 2)},
		"From":      {Rooms: Rooms("A"), From: PoolP, During: Hours(1, 2)},
		"Count":     AnyOf(booking.Choice{Pool: "P", Count: -1}, 1, 2),
		"CreatedAt": {Rooms: Rooms("A"), During: Hours(1, 2), CreatedAt: Monday.AddDate(9000, 0, 0)},
		"Ref":       {Rooms: Rooms("A"), During: Hours(1, 2), Details: booking.Details{Ref: strings.Repeat("r", 1001)}},
		"Metadata":  {Rooms: Rooms("A"), During: Hours(1, 2), Details: booking.Details{Metadata: json.RawMessage("{")}},
	} {
		f.Invalid(field, Read(f.S.BookEach(f.Ctx, db, []booking.Request{q}))(f, func() {})[0].Err)
	}
	f.Zero(db.Statements)
}

func TestACartThatUsesOneKeyTwiceIsInvalid(t *testing.T) {
	f := Setup(t)
	f.DefineStock(5)
	ticket := booking.Request{Stock: "S", During: Hours(10, 11), Details: Keyed}
	err := Failure(f.S.BookAll(f.Ctx, f.DB, []booking.Request{ticket, ticket, ticket}))
	f.Error(f.RefusedAt(1, booking.ErrInvalid, err))
	f.Invalid("IdempotencyKey", err)
	f.Zero(f.Count("booking.reservation"))
}
