package booking_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

func zone(name string) *time.Location {
	z, err := time.LoadLocation(name)
	check(err)
	return z
}

// every is n ranges, the given number of hours apart, of which the first is from–to.
func every(step float64, n int, from, to float64) []booking.Range {
	dates := make([]booking.Range, n)
	for i := range dates {
		dates[i] = hours(from+step*float64(i), to+step*float64(i))
	}
	return dates
}

func daily(n int, from, to float64) []booking.Range { return every(24, n, from, to) }

func (f *fixture) series(dates []booking.Range, names ...string) []booking.Reservation {
	f.t.Helper()
	series, err := f.s.BookSeries(f.ctx, f.db, names, dates, booking.AllOrNothing, none)
	f.NoError(err)
	return series.Dates
}

func (f *fixture) moveSeries(from booking.Reservation, to booking.SeriesChange) []booking.Reservation {
	f.t.Helper()
	moved, err := f.s.MoveSeries(f.ctx, f.db, from.ID, from.Version, to)
	f.NoError(err)
	return moved
}

func (f *fixture) clashes(err error) []booking.Clash {
	f.t.Helper()
	var refused *booking.SeriesError
	f.ErrorAs(err, &refused)
	f.Equal(refused.Clashes[0].Conflict, f.conflict(err))
	return refused.Clashes
}

func TestASeriesIsAllOrNothingOrSkipsItsClashes(t *testing.T) {
	f := setup(t)
	weekly := every(7*24, 24, 10, 11)
	var want []booking.Clash
	for _, n := range []int{3, 9, 20} {
		x := f.must(f.s.Book(f.ctx, f.db, "B", weekly[n-1], none))
		want = append(want, booking.Clash{Date: x.During, Conflict: booking.ConflictError{Room: "B", During: x.During, With: x.ID}})
	}
	slices.Reverse(weekly)

	tx := f.begin()
	f.Equal(want, f.clashes(failure(f.s.BookSeries(f.ctx, tx, rooms("A", "B"), weekly, booking.AllOrNothing, keyed))))
	f.leftNothing(tx)
	f.Equal(3, scalar[int](f, tx, "select count(*) from booking.reservation"))

	series, err := f.s.BookSeries(f.ctx, f.db, rooms("A", "B"), weekly, booking.SkipClashes, keyed)
	f.NoError(err)
	f.Len(series.Dates, 21)
	f.Equal(want, series.Skipped)
	f.Equal(series.Dates, f.list(booking.Filter{Series: series.ID}))
	f.must(f.s.Book(f.ctx, f.db, "A", want[0].Date, none))

	f.Len(f.clashes(failure(f.s.BookSeries(f.ctx, f.db, rooms("B"), weekly, booking.SkipClashes, none))), 24)
}

func TestASeriesReplays(t *testing.T) {
	f := setup(t)
	blocker := f.book("A", 10, 11)
	book := func(n int) (booking.Series, error) {
		return f.s.BookSeries(f.ctx, f.db, rooms("A"), daily(n, 10, 11), booking.SkipClashes, keyed)
	}
	first, err := book(4)
	f.NoError(err)
	f.must(f.s.Cancel(f.ctx, f.db, blocker.ID, 1))
	f.must(f.s.Cancel(f.ctx, f.db, first.Dates[2].ID, 1))

	again, err := book(4)
	f.NoError(err)
	f.True(again.Replayed)
	f.Equal(ids(first.Dates), ids(again.Dates))
	f.Equal(booking.Cancelled, again.Dates[2].Status)
	f.Equal(first.Skipped, again.Skipped)
	f.ErrorIs(failure(book(5)), booking.ErrKeyReused)
	f.ErrorIs(failure(f.keyedBooking(f.db)), booking.ErrKeyReused)

	f.NoError(failure(f.s.CancelSeries(f.ctx, f.db, first.Dates[0].ID, 1)))
	f.ErrorIs(failure(book(4)), booking.ErrCancelled)
	f.Equal(4, f.count("booking.reservation"))
}

func TestASeriesMayNotOverlapItself(t *testing.T) {
	f := setup(t)
	tx := f.begin()
	book := func(dates []booking.Range, d booking.Details) error {
		return failure(f.s.BookSeries(f.ctx, tx, rooms("A", "B"), dates, booking.SkipClashes, d))
	}
	f.invalid("dates", book(daily(3, 0, 25), none))
	f.invalid("dates", book(every(0, 2, 10, 11), none))
	f.invalid("dates", book(daily(3, 0, 24), booking.Details{Buffer: booking.Buffer{After: time.Minute}}))
	f.invalid("dates", book(daily(3, 0, 24), booking.Details{RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Minute}}}))
	f.NoError(book(daily(3, 0, 24), none))
}

func TestADateLostWhileWaitingIsSkipped(t *testing.T) {
	f := setup(t)
	rival, x := f.open("B", 34, 35)
	var series booking.Series
	tx := f.begin()
	result := f.waitingIn(tx, rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		series, err = f.s.BookSeries(f.ctx, tx, rooms("A", "B"), daily(3, 10, 11), booking.SkipClashes, none)
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.ctx))
	f.must(result())
	f.Len(series.Dates, 2)
	f.Equal(x.ID, series.Skipped[0].Conflict.With)
	f.must(f.withoutWaiting(f.booking("A", 34, 35)))
}

func TestTheLongestSeriesIsOneSubtransaction(t *testing.T) {
	f := setup(t)
	f.Len(f.series(daily(1000, 10, 11), "A", "B"), 1000)
	f.Equal(1, scalar[int](f, f.db, "select count(distinct xmin::text) from booking.reservation_room"))
}

func TestOverlappingSeriesDoNotDeadlock(t *testing.T) {
	f := setup(t)
	for round := range 20 {
		start := float64(round * 1000)
		f.NotEmpty(f.race(8, func(i int, tx booking.Querier) (booking.Reservation, error) {
			dates := every(float64(2+i%3), 10, start+float64(i)/2, start+float64(i)/2+1)
			names := [][]string{{"A", "B"}, {"B", "C"}, {"B"}}[i%3]
			return booking.Reservation{}, failure(f.s.BookSeries(f.ctx, tx, names, dates, booking.OnClash(i%2), none))
		}, booking.ErrAlreadyBooked))
	}
	f.Zero(f.deadlocks())
}

func TestCancelThisAndFollowing(t *testing.T) {
	f := setup(t)
	dates, other := f.series(daily(10, 10, 11), "A"), f.series(daily(10, 10, 11), "B")
	f.ErrorIs(failure(f.s.CancelSeries(f.ctx, f.db, dates[5].ID, 2)), booking.ErrStaleVersion)

	tx := f.begin()
	cancelled, err := f.s.CancelSeries(f.ctx, tx, dates[5].ID, 1)
	f.NoError(err)
	f.Equal(ids(dates[5:]), ids(cancelled))
	f.exec("select from booking.reservation where tenant = '' and id = $1 for update nowait", dates[4].ID)
	f.NoError(tx.Commit(f.ctx))

	f.Equal(dates[:5], f.list(booking.Filter{Series: dates[0].Series, Statuses: []booking.Status{booking.Confirmed}}))
	f.Equal(other, f.list(booking.Filter{Series: other[0].Series}))
	cancelled, err = f.s.CancelSeries(f.ctx, f.db, dates[5].ID, booking.AnyVersion)
	f.NoError(err)
	f.Empty(cancelled)
	f.ErrorIs(failure(f.s.MoveSeries(f.ctx, f.db, dates[5].ID, 2, booking.SeriesChange{Shift: time.Hour})), booking.ErrCancelled)
}

func TestFollowingIsDecidedAfterTheWait(t *testing.T) {
	f := setup(t)
	dates, rival := f.series(daily(3, 10, 11), "A"), f.begin()
	f.must(f.moving(dates[0], booking.Change{During: hours(100, 101)})(rival))
	f.must(f.moving(dates[2], booking.Change{During: hours(1, 2)})(rival))
	result := f.waiting(rival, func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, failure(f.s.CancelSeries(f.ctx, tx, dates[1].ID, 1))
	})
	f.NoError(rival.Commit(f.ctx))
	f.must(result())
	f.Equal(ids(dates[2:]), ids(f.list(booking.Filter{Statuses: []booking.Status{booking.Confirmed}})))
}

func TestMovingASeriesRevivesNoDate(t *testing.T) {
	f := setup(t)
	dates := f.series(daily(5, 10, 11), "A")
	third := f.must(f.s.Cancel(f.ctx, f.db, dates[2].ID, 1))
	f.must(f.s.Book(f.ctx, f.db, "A", third.During, none))

	moved := f.moveSeries(dates[0], booking.SeriesChange{Shift: 30 * time.Minute})
	f.Equal(ids(slices.Delete(slices.Clone(dates), 2, 3)), ids(moved))
	f.Equal(hours(106.5, 107.5), moved[3].During)
	f.Equal(third, f.get(third.ID))
}

func TestASeriesMovesOverItsOwnDates(t *testing.T) {
	f := setup(t)
	dates := f.series(daily(4, 10, 11), "A", "B")
	moved := f.moveSeries(dates[1], booking.SeriesChange{Shift: 24 * time.Hour, Length: 2 * time.Hour, Rooms: rooms("C", "B")})
	for i, want := range daily(3, 58, 60) {
		f.Equal(want, moved[i].During)
		f.Equal(rooms("B", "C"), moved[i].Rooms)
	}
	f.Equal(append(dates[:1], moved...), f.list(booking.Filter{}))
	f.book("A", 24, 200)
}

func TestARefusedSeriesMoveChangesNothing(t *testing.T) {
	f := setup(t)
	f.s.Links = booking.AnyOf()
	dates := f.series(daily(4, 10, 11), "A")
	x, y := f.book("A", 35, 36), f.book("A", 83, 84)
	tx := f.begin()
	move := func(to booking.SeriesChange) error { return failure(f.s.MoveSeries(f.ctx, tx, dates[1].ID, 1, to)) }

	clashes := f.clashes(move(booking.SeriesChange{Shift: time.Hour}))
	f.Equal([]booking.Clash{
		{Date: x.During, Conflict: booking.ConflictError{Room: "A", During: x.During, With: x.ID}},
		{Date: y.During, Conflict: booking.ConflictError{Room: "A", During: y.During, With: y.ID}},
	}, clashes)
	f.Equal(dates[0].ID, f.conflict(move(booking.SeriesChange{Shift: -24 * time.Hour})).With)
	f.invalid("SeriesChange", move(booking.SeriesChange{Length: 25 * time.Hour}))
	f.ErrorIs(move(booking.SeriesChange{Rooms: rooms("B", "C")}), booking.ErrNotLinkable)
	for _, z := range []*time.Location{time.FixedZone("CET", 3600), time.FixedZone("No/Where", 0), time.FixedZone("a/\x00", 0)} {
		f.invalid("Zone", move(booking.SeriesChange{Shift: time.Hour, Zone: z}))
	}
	f.leftNothing(tx)
	f.NoError(tx.Commit(f.ctx))
	f.Equal(dates, f.list(booking.Filter{Series: dates[0].Series}))

	last := time.Date(9999, 12, 31, 22, 0, 0, 0, time.UTC)
	end := f.series([]booking.Range{booking.MustRange(last, last.Add(time.Hour))}, "A")[0]
	f.invalid("SeriesChange", failure(f.s.MoveSeries(f.ctx, f.db, end.ID, 1, booking.SeriesChange{Shift: time.Hour})))
}

func TestASeriesShiftsByLocalTime(t *testing.T) {
	f := setup(t)
	instant := func(text string) time.Time {
		t, err := time.Parse(time.DateTime, text)
		f.NoError(err)
		return t
	}
	for room, c := range map[string]struct{ zone, from, want string }{
		"09:00 stays 09:00":          {"Europe/Berlin", "2027-03-27 08:00:00", "2027-03-28 07:00:00"},
		"a missing 02:30 goes on":    {"Europe/Berlin", "2027-03-27 01:30:00", "2027-03-28 01:30:00"},
		"a repeated 02:30 is first":  {"Europe/Berlin", "2027-10-30 00:30:00", "2027-10-31 00:30:00"},
		"after the repeat":           {"Europe/Berlin", "2027-10-30 07:00:00", "2027-10-31 08:00:00"},
		"without a zone, 24 elapsed": {"UTC", "2027-03-27 08:00:00", "2027-03-28 08:00:00"},
	} {
		date := f.series([]booking.Range{booking.MustRange(instant(c.from), instant(c.from).Add(time.Hour))}, room)[0]
		moved := f.moveSeries(date, booking.SeriesChange{Shift: 24 * time.Hour, Zone: zone(c.zone)})[0]
		f.Equal(booking.MustRange(instant(c.want), instant(c.want).Add(time.Hour)), moved.During, room)
	}
}

func TestASeriesKeepsItsKeyUntilItsLastDateIsPurged(t *testing.T) {
	f := setup(t)
	f.freeze()
	book := func() booking.Series {
		series, err := f.s.BookSeries(f.ctx, f.db, rooms("A"), daily(2, 10, 11), booking.SkipClashes, keyed)
		f.NoError(err)
		return series
	}
	dates := book().Dates
	f.must(f.s.Cancel(f.ctx, f.db, dates[1].ID, 1))
	f.Zero(f.purge(at(1), 10))
	f.True(book().Replayed)

	f.must(f.s.Cancel(f.ctx, f.db, dates[0].ID, 1))
	f.Equal(2, f.purge(at(1), 10)+f.purge(at(1), 10))
	f.False(book().Replayed)
}

func TestAHeldSeriesThatHasLapsed(t *testing.T) {
	reapedOrNot(t, func(f *fixture, lapse func()) {
		series, err := f.s.BookSeries(f.ctx, f.db, rooms("A"), daily(2, 10, 11), booking.AllOrNothing, tenMinutes)
		f.NoError(err)
		picked := f.must(f.moving(series.Dates[0], booking.Change{From: booking.Choice{Among: rooms("B")}})(f.db))
		first := f.moveSeries(picked, booking.SeriesChange{Rooms: rooms("C")})[0]
		lapse()

		f.ErrorIs(failure(f.s.MoveSeries(f.ctx, f.db, first.ID, first.Version, booking.SeriesChange{Shift: time.Hour})), booking.ErrHoldExpired)
		f.ErrorIs(failure(f.s.CancelSeries(f.ctx, f.db, first.ID, first.Version)), booking.ErrHoldExpired)
		f.book("C", 10, 11)
		f.ErrorIs(failure(f.s.ConfirmLate(f.ctx, f.db, first.ID, first.Version)), booking.ErrAlreadyBooked, "naming rooms ended the choice")
	})
}

func TestLosingDateAfterDateDoesNotRefuseTheRest(t *testing.T) {
	f := setup(t)
	f.s.MaxWait = patience
	dates := daily(20, 10, 11)
	var rivals []pgx.Tx
	for i := range len(dates) - 1 {
		rival, _ := f.open("A", float64(24*i+10), float64(24*i+11))
		rivals = append(rivals, rival)
	}
	var series booking.Series
	tx := f.begin()
	result := f.waitingIn(tx, rivals[0], func(tx booking.Querier) (_ booking.Reservation, err error) {
		series, err = f.s.BookSeries(f.ctx, tx, rooms("A"), dates, booking.SkipClashes, none)
		return booking.Reservation{}, err
	})
	for _, rival := range rivals {
		f.untilBlocked(tx, rival, nil)
		f.NoError(rival.Commit(f.ctx))
	}
	f.must(result())
	f.Len(series.Dates, 1)
}

func TestADateThatIsPurgedDuringTheWaitIsPassedOver(t *testing.T) {
	f := setup(t)
	dates, rival := f.series(daily(4, 10, 11), "A"), f.begin()
	f.must(f.s.Cancel(f.ctx, rival, dates[2].ID, 1))
	f.Equal(1, read(f.s.Purge(f.ctx, rival, time.Now().Add(time.Hour), 10))(f, func() {}))
	var cancelled []booking.Reservation
	result := f.waiting(rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		cancelled, err = f.s.CancelSeries(f.ctx, tx, dates[1].ID, 1)
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.ctx))
	f.must(result())
	f.Equal([]booking.ID{dates[1].ID, dates[3].ID}, ids(cancelled))
}

func TestCancelSeriesOutlastsAnyNumberOfRivalsForItsDates(t *testing.T) {
	f := setup(t)
	var ranges []booking.Range
	for n := range 16 {
		ranges = append(ranges, hours(float64(n), float64(n+1)))
	}
	series, err := f.s.BookSeries(f.ctx, f.db, rooms("A"), ranges, booking.AllOrNothing, none)
	f.NoError(err)
	// Each rival has its date before the one before lets go, so each is waited for in turn.
	cancelOpen := func(n int) pgx.Tx {
		tx := f.begin()
		f.must(f.s.Cancel(f.ctx, tx, series.Dates[n].ID, 1))
		return tx
	}
	tx, rival := f.begin(), cancelOpen(1)
	var cancelled []booking.Reservation
	result := f.waitingIn(tx, rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		cancelled, err = f.s.CancelSeries(f.ctx, tx, series.Dates[0].ID, 1)
		return booking.Reservation{}, err
	})
	for n := 2; n < 15; n++ {
		next := cancelOpen(n)
		f.NoError(rival.Commit(f.ctx))
		f.untilBlocked(tx, next, nil)
		rival = next
	}
	f.NoError(rival.Commit(f.ctx))
	f.NoError(failure(result()))
	f.Equal([]booking.ID{series.Dates[0].ID, series.Dates[15].ID}, ids(cancelled))
}
