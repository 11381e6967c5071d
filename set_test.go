package booking_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/booking/booking"
)

func asking(room string, from, to float64) booking.Request {
	return booking.Request{Rooms: rooms(room), During: hours(from, to)}
}

func anyOf(from booking.Choice, start, end float64) booking.Request {
	return booking.Request{From: from, During: hours(start, end)}
}

func withKey(key string, q booking.Request) booking.Request {
	q.Details.IdempotencyKey = key
	return q
}

func roomsOf(rs []booking.Reservation) (all [][]string) {
	for _, r := range rs {
		all = append(all, r.Rooms)
	}
	return all
}

func (f *fixture) bookAll(requests ...booking.Request) []booking.Reservation {
	f.t.Helper()
	return read(f.s.BookAll(f.ctx, f.db, requests))(f, func() {})
}

func (f *fixture) bookEach(requests ...booking.Request) []booking.Result {
	f.t.Helper()
	return read(f.s.BookEach(f.ctx, f.db, requests))(f, func() {})
}

// cart is BookAll as an op, which gives the first reservation.
func (f *fixture) cart(requests ...booking.Request) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		all, err := f.s.BookAll(f.ctx, tx, requests)
		if err != nil {
			return booking.Reservation{}, err
		}
		return all[0], nil
	}
}

// refusedAt requires that a set is refused because of one member, and returns that member's error.
func (f *fixture) refusedAt(index int, want, err error) error {
	f.t.Helper()
	var member *booking.RequestError
	f.ErrorIs(err, want)
	f.ErrorAs(err, &member)
	f.Equal(index, member.Index, err)
	return member.Err
}

func TestACartMixesEveryKindOfRequest(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2", "U3")
	held := anyOf(booking.Choice{Pool: "P", With: rooms("doctor")}, 10, 11)
	held.Details = booking.Details{Hold: time.Hour, IdempotencyKey: "z", Buffer: booking.Buffer{After: time.Hour}}
	cart := []booking.Request{held, withKey("a", anyOf(poolP, 11, 12)), withKey("m", asking("U3", 10, 12))}

	booked := f.bookAll(cart...)
	f.Equal([][]string{{"U1", "doctor"}, {"U2"}, {"U3"}}, roomsOf(booked))
	f.Equal(booking.Held, booked[0].Status)
	for i, again := range f.bookAll(cart...) {
		f.Equal(booked[i], f.get(booked[i].ID))
		f.True(again.Replayed)
		f.Equal(booked[i].ID, again.ID)
	}
	f.Equal(booked[0].ID, f.must(f.s.BookAny(f.ctx, f.db, held.From, held.During, held.Details)).ID, "a key is the same in any call")
}

func TestARefusedCartNamesItsRequestAndLeavesNothing(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1")
	taken := f.must(f.s.Book(f.ctx, f.db, "T", hours(10, 11), booking.Details{IdempotencyKey: "used"}))
	tx := f.begin()
	refuse := func(want error, second booking.Request) error {
		f.t.Helper()
		err := f.refusedAt(2, want, failure(f.cart(withKey("k", asking("A", 10, 11)), anyOf(poolP, 10, 11), second)(tx)))
		f.leftNothing(tx)
		return err
	}
	f.Equal(taken.ID, f.conflict(refuse(booking.ErrAlreadyBooked, asking("T", 10, 11))).With)
	f.Equal(booking.ConflictError{Room: "A", During: hours(10, 11)}, f.conflict(refuse(booking.ErrAlreadyBooked, asking("A", 9, 12))))
	f.ErrorContains(refuse(booking.ErrSoldOut, anyOf(poolP, 10, 11)), `"P"`)
	f.ErrorContains(refuse(booking.ErrUnknownPool, anyOf(booking.Choice{Pool: "Q"}, 10, 11)), `"Q"`)
	f.ErrorContains(refuse(booking.ErrKeyReused, withKey("used", asking("B", 10, 11))), fmt.Sprint("reservation ", taken.ID))
	f.Error(refuse(booking.ErrKeyReused, withKey("k", asking("B", 10, 11))))
	f.ErrorContains(refuse(booking.ErrNotFound, booking.Request{Rooms: rooms("B"), During: hours(1, 2), Series: 77}), "series 77")
	f.invalid("During", refuse(booking.ErrInvalid, booking.Request{Rooms: rooms("B")}))
	f.NoError(tx.Commit(f.ctx))
	f.Equal(1, f.count("booking.reservation"))
}

func TestACartsPicksLeaveRoomForItsOtherRequests(t *testing.T) {
	f := setup(t)
	f.definePool("P", "sea view", "yard")
	seaView := booking.Choice{Among: rooms("sea view")}
	want := [][]string{{"yard"}, {"sea view"}}
	f.Equal(want, roomsOf(f.bookAll(anyOf(poolP, 1, 2), asking("sea view", 1, 2))))
	f.Equal(want, roomsOf(f.bookAll(anyOf(poolP, 2, 3), anyOf(seaView, 2, 3))))
	f.definePool("any", numbered("U", 24)...)
	group := slices.Concat(slices.Repeat([]booking.Request{anyOf(booking.Choice{Pool: "any"}, 1, 2)}, 12),
		slices.Repeat([]booking.Request{anyOf(booking.Choice{Among: numbered("U", 12)}, 1, 2)}, 12))
	f.Len(f.bookAll(group...), 24)
	f.book("yard", 4, 5)
	f.Equal(want, roomsOf(f.bookAll(anyOf(poolP, 3, 4), anyOf(poolP, 3, 5))))
}

func TestCartsInAnyOrderDoNotDeadlock(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 12)...)
	f.definePool("Q", numbered("V", 12)...)
	mixed := func(i int, requests ...booking.Request) op {
		if i%2 == 0 {
			slices.Reverse(requests)
		}
		return f.cart(requests...)
	}
	f.Len(f.race(24, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return mixed(i, anyOf(poolP, 10, 11), anyOf(booking.Choice{Pool: "Q"}, 10, 11))(tx)
	}, booking.ErrSoldOut), 12)
	f.Len(f.race(24, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return mixed(i, withKey("x", asking("B", 10, 11)), withKey("y", asking("A", 11, 12)), withKey("z", asking("A", 10, 11)))(tx)
	}), 24)
	f.Equal(24+3, f.count("booking.reservation"))
	f.Zero(f.deadlocks())
}

func TestBookEachAnswersAsIfInOrder(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	taken := f.book("T", 10, 11)
	got := f.bookEach(
		withKey("k", asking("T", 10, 11)), // refused, so it spends no key
		withKey("k", asking("A", 10, 12)),
		asking("A", 11, 13),
		asking("A", 12, 14), // overlaps only the one that was refused
		withKey("k", asking("A", 10, 12)),
		withKey("k", asking("B", 10, 12)),
		asking("", 10, 11),
		anyOf(poolP, 10, 11), asking("U1", 10, 11), anyOf(poolP, 10, 11), anyOf(poolP, 10, 11),
	)
	booked := func(i int) booking.Reservation { return f.must(got[i].Reservation, got[i].Err) }
	f.Equal(taken.ID, f.conflict(got[0].Err).With)
	f.Equal(booked(1), f.get(booked(1).ID))
	f.Equal(booking.ConflictError{Room: "A", During: hours(10, 12), With: booked(1).ID}, f.conflict(got[2].Err))
	f.Equal(hours(12, 14), booked(3).During)
	f.Equal(booked(1).ID, booked(4).ID)
	f.True(booked(4).Replayed)
	f.ErrorIs(got[5].Err, booking.ErrKeyReused)
	f.invalid("Rooms", got[6].Err)
	f.Equal([][]string{{"U1"}, {"U2"}}, roomsOf([]booking.Reservation{booked(7), booked(9)}))
	f.Equal(booked(7).ID, f.conflict(got[8].Err).With)
	f.ErrorIs(got[10].Err, booking.ErrSoldOut)
	f.Equal(5, f.count("booking.reservation"))
}

func TestAnImportKeepsRefsAndDatesAndASecondRunAddsNothing(t *testing.T) {
	f := setup(t)
	made := time.Date(2019, time.March, 1, 12, 0, 0, 0, time.UTC)
	var requests []booking.Request
	for n := range 1000 {
		q := withKey(fmt.Sprint("import/", n), asking(fmt.Sprint("R", n%7), float64(n), float64(n+1)))
		q.Details.Ref, q.CreatedAt = fmt.Sprint("old-", n/2), made
		requests = append(requests, q)
	}
	first := f.bookEach(requests...)
	for i, again := range f.bookEach(requests...) {
		f.Equal(first[i].Reservation.ID, f.must(again.Reservation, again.Err).ID)
		f.True(again.Reservation.Replayed)
	}
	f.Equal(1000, f.count("booking.reservation"))
	f.Equal([]booking.Reservation{first[14].Reservation, first[15].Reservation}, f.list(booking.Filter{Ref: "old-7", Limit: 1}))
	f.Equal([]booking.ID{first[15].Reservation.ID}, ids(f.list(booking.Filter{Ref: "old-7", Room: "R1"})))
	f.Equal(made, first[0].Reservation.CreatedAt)
	f.Equal(made, f.history(first[0].Reservation.ID)[0].At)
}

func TestAnImportedHoldRunsFromNow(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	r := f.bookAll(booking.Request{Rooms: rooms("A"), During: hours(10, 11), Details: tenMinutes, CreatedAt: at(-1000)})[0]
	f.Equal(clock.Now().Add(tenMinutes.Hold), r.HeldUntil)
	f.blockedBy(r.ID, "A", 10, 11)
}

func TestASkippedDateCanJoinItsSeries(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	blocker := f.book("A", 34, 35)
	keyed := booking.Details{IdempotencyKey: "series"}
	series, err := f.s.BookSeries(f.ctx, f.db, rooms("A"), []booking.Range{hours(10, 11), hours(34, 35)}, booking.SkipClashes, keyed)
	f.NoError(err)
	f.must(f.s.Cancel(f.ctx, f.db, blocker.ID, 1))

	late := withKey("late", booking.Request{Rooms: rooms("A"), During: series.Skipped[0].Date, Series: series.ID})
	joined := f.bookAll(late)[0]
	f.Equal(series.ID, joined.Series)
	f.Equal(joined.ID, f.bookAll(late)[0].ID)
	f.ErrorIs(failure(f.s.For("other").BookAll(f.ctx, f.db, []booking.Request{late})), booking.ErrNotFound)
	cancelled, err := f.s.CancelSeries(f.ctx, f.db, series.Dates[0].ID, 1)
	f.NoError(err)
	f.Equal([]booking.ID{series.Dates[0].ID, joined.ID}, ids(cancelled))

	clock.Advance(time.Hour)
	f.Equal(3, f.purge(clock.Now(), 10)+f.purge(clock.Now(), 10), "two keys in a series do not keep each other")
}

func TestASetWaitsForARivalAndThenAnswersAfresh(t *testing.T) {
	f := setup(t)
	rival, blocker := f.open("A", 10, 11)
	twin := f.must(f.cart(withKey("k", asking("C", 10, 11)))(rival))
	var got []booking.Result
	result := f.waiting(rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		got, err = f.s.BookEach(f.ctx, tx, []booking.Request{asking("A", 10, 12), asking("A", 11, 13), withKey("k", asking("C", 10, 11))})
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.ctx))
	f.NoError(failure(result()))
	f.Equal(blocker.ID, f.conflict(got[0].Err).With)
	f.NoError(got[1].Err)
	f.Equal(twin.ID, got[2].Reservation.ID)
}

func TestPastMaxWaitOnlyTheRequestsThatHaveARivalAreBusy(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	rival, _ := f.open("A", 10, 11)
	f.must(f.cart(withKey("k", asking("K", 1, 2)), asking("U1", 10, 11))(rival))
	f.NoError(failure(rival.Exec(f.ctx, rawBooking, "raw", at(10), at(11))))
	f.s.MaxWait = 20 * time.Millisecond

	requests := []booking.Request{
		asking("A", 11, 12), asking("A", 9, 10.5), asking("A", 9, 10.5), asking("A", 9, 10), asking("raw", 10, 11),
		withKey("k", asking("B", 1, 2)), anyOf(poolP, 10, 11), anyOf(poolP, 10, 11),
	}
	tx := f.begin()
	f.Error(f.refusedAt(1, booking.ErrBusy, failure(f.cart(requests[0], requests[1])(tx))))
	f.leftNothing(tx)
	for i, got := range f.bookEach(requests...) {
		if slices.Contains([]int{0, 3, 6}, i) {
			f.NoError(got.Err, i)
		} else {
			f.ErrorIs(got.Err, booking.ErrBusy, i)
		}
	}
}

func TestASetLeavesAtMostTwoSubtransactions(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 100)...)
	f.open("R1", 0, 1)
	f.s.MaxWait = time.Millisecond
	var requests []booking.Request
	for _, room := range numbered("R", 100) {
		requests = append(requests, asking(room, 0, 1), anyOf(poolP, 0, 1))
	}
	f.bookEach(requests...)
	f.Equal(199, f.count("booking.reservation"))
	f.Equal(2, scalar[int](f, f.db, `select count(distinct xmin::text) from (
		select xmin from booking.reservation union all select xmin from booking.reservation_room) written`))
}

func TestTheLimitsOfASet(t *testing.T) {
	f := setup(t)
	db := &countingQuerier{Querier: f.db}
	tooMany := make([]booking.Request, 1001)
	f.invalid("requests", failure(f.s.BookAll(f.ctx, db, tooMany)))
	f.invalid("requests", failure(f.s.BookEach(f.ctx, db, tooMany)))
	f.invalid("moves", failure(f.s.MoveAll(f.ctx, db, make([]booking.Relocation, 1001))))
	f.invalid("tenant", failure(f.s.For("").BookEach(f.ctx, db, tooMany[:1])))
	f.Empty(read(f.s.BookAll(f.ctx, db, nil))(f, func() {}))
	f.Empty(read(f.s.MoveAll(f.ctx, db, nil))(f, func() {}))

	for field, q := range map[string]booking.Request{
		"Rooms":     {During: hours(1, 2)},
		"From":      {Rooms: rooms("A"), From: poolP, During: hours(1, 2)},
		"Count":     anyOf(booking.Choice{Pool: "P", Count: -1}, 1, 2),
		"CreatedAt": {Rooms: rooms("A"), During: hours(1, 2), CreatedAt: monday.AddDate(9000, 0, 0)},
		"Ref":       {Rooms: rooms("A"), During: hours(1, 2), Details: booking.Details{Ref: strings.Repeat("r", 1001)}},
		"Metadata":  {Rooms: rooms("A"), During: hours(1, 2), Details: booking.Details{Metadata: json.RawMessage("{")}},
	} {
		f.invalid(field, read(f.s.BookEach(f.ctx, db, []booking.Request{q}))(f, func() {})[0].Err)
	}
	f.Zero(db.statements)
}
