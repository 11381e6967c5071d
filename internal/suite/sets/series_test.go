package sets

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func clashes(f *Fixture, err error) []booking.Clash {
	f.T.Helper()
	var refused *booking.SeriesError
	f.ErrorAs(err, &refused)
	f.Equal(refused.Clashes[0].Conflict, f.Conflict(err))
	return refused.Clashes
}

func TestASeriesIsAllOrNothingOrSkipsItsClashes(t *testing.T) {
	f := Setup(t)
	weekly := Every(7*24, 24, 10, 11)
	var want []booking.Clash
	for _, n := range []int{3, 9, 20} {
		x := f.Must(f.S.Book(f.Ctx, f.DB, "B", weekly[n-1], None))
		want = append(want, booking.Clash{Date: x.During, Conflict: booking.ConflictError{Room: "B", During: x.During, With: x.ID}})
	}
	slices.Reverse(weekly)

	tx := f.Begin()
	f.Equal(want, clashes(f, Failure(f.S.BookSeries(f.Ctx, tx, Rooms("A", "B"), weekly, booking.AllOrNothing, Keyed))))
	f.LeftNothing(tx)
	f.Equal(3, Scalar[int](f, tx, "select count(*) from booking.reservation"))

	series, err := f.S.BookSeries(f.Ctx, f.DB, Rooms("A", "B"), weekly, booking.SkipClashes, Keyed)
	f.NoError(err)
	f.Len(series.Dates, 21)
	f.Equal(want, series.Skipped)
	f.Equal(series.Dates, f.List(booking.Filter{Series: series.ID}))
	f.Must(f.S.Book(f.Ctx, f.DB, "A", want[0].Date, None))

	f.Len(clashes(f, Failure(f.S.BookSeries(f.Ctx, f.DB, Rooms("B"), weekly, booking.SkipClashes, None))), 24)
}

func TestASeriesReplays(t *testing.T) {
	f := Setup(t)
	blocker := f.Book("A", 10, 11)
	book := func(n int) (booking.Series, error) {
		return f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), Daily(n, 10, 11), booking.SkipClashes, Keyed)
	}
	first, err := book(4)
	f.NoError(err)
	f.Must(f.S.Cancel(f.Ctx, f.DB, blocker.ID, 1))
	f.Must(f.S.Cancel(f.Ctx, f.DB, first.Dates[2].ID, 1))

	again, err := book(4)
	f.NoError(err)
	f.True(again.Replayed)
	f.Equal(IDs(first.Dates), IDs(again.Dates))
	f.Equal(booking.Cancelled, again.Dates[2].Status)
	f.Equal(first.Skipped, again.Skipped)
	f.ErrorIs(Failure(book(5)), booking.ErrKeyReused)
	f.ErrorIs(Failure(f.KeyedBooking(f.DB)), booking.ErrKeyReused)

	f.NoError(Failure(f.S.CancelSeries(f.Ctx, f.DB, first.Dates[0].ID, 1)))
	f.ErrorIs(Failure(book(4)), booking.ErrCancelled)
	f.Equal(4, f.Count("booking.reservation"))
}

func TestASeriesMayNotOverlapItself(t *testing.T) {
	f := Setup(t)
	tx := f.Begin()
	book := func(dates []booking.Range, d booking.Details) error {
		return Failure(f.S.BookSeries(f.Ctx, tx, Rooms("A", "B"), dates, booking.SkipClashes, d))
	}
	f.Invalid("dates", book(Daily(3, 0, 25), None))
	f.Invalid("dates", book(Every(0, 2, 10, 11), None))
	f.Invalid("dates", book(Daily(3, 0, 24), booking.Details{Buffer: booking.Buffer{After: time.Minute}}))
	f.Invalid("dates", book(Daily(3, 0, 24), booking.Details{RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Minute}}}))
	f.NoError(book(Daily(3, 0, 24), None))
}

func TestADateLostWhileWaitingIsSkipped(t *testing.T) {
	f := Setup(t)
	rival, x := f.Open("B", 34, 35)
	var series booking.Series
	tx := f.Begin()
	result := f.WaitingIn(tx, rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		series, err = f.S.BookSeries(f.Ctx, tx, Rooms("A", "B"), Daily(3, 10, 11), booking.SkipClashes, None)
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.Ctx))
	f.Must(result())
	f.Len(series.Dates, 2)
	f.Equal(x.ID, series.Skipped[0].Conflict.With)
	f.Must(f.WithoutWaiting(f.Booking("A", 34, 35)))
}

func TestTheLongestSeriesIsOneSubtransaction(t *testing.T) {
	f := Setup(t)
	f.Len(f.Series(Daily(1000, 10, 11), "A", "B"), 1000)
	f.Equal(1, Scalar[int](f, f.DB, "select count(distinct xmin::text) from booking.reservation_room"))
}

func TestOverlappingSeriesDoNotDeadlock(t *testing.T) {
	f := Setup(t)
	for round := range 20 {
		start := float64(round * 1000)
		f.NotEmpty(f.Race(8, func(i int, tx booking.Querier) (booking.Reservation, error) {
			dates := Every(float64(2+i%3), 10, start+float64(i)/2, start+float64(i)/2+1)
			names := [][]string{{"A", "B"}, {"B", "C"}, {"B"}}[i%3]
			return booking.Reservation{}, Failure(f.S.BookSeries(f.Ctx, tx, names, dates, booking.OnClash(i%2), None))
		}, booking.ErrAlreadyBooked))
	}
	f.Zero(f.Deadlocks())
}

func TestCancelThisAndFollowing(t *testing.T) {
	f := Setup(t)
	dates, other := f.Series(Daily(10, 10, 11), "A"), f.Series(Daily(10, 10, 11), "B")
	f.ErrorIs(Failure(f.S.CancelSeries(f.Ctx, f.DB, dates[5].ID, 2)), booking.ErrStaleVersion)

	tx := f.Begin()
	cancelled, err := f.S.CancelSeries(f.Ctx, tx, dates[5].ID, 1)
	f.NoError(err)
	f.Equal(IDs(dates[5:]), IDs(cancelled))
	f.Exec("select from booking.reservation where tenant = '' and id = $1 for update nowait", dates[4].ID)
	f.NoError(tx.Commit(f.Ctx))

	f.Equal(dates[:5], f.List(booking.Filter{Series: dates[0].Series, Statuses: []booking.Status{booking.Confirmed}}))
	f.Equal(other, f.List(booking.Filter{Series: other[0].Series}))
	cancelled, err = f.S.CancelSeries(f.Ctx, f.DB, dates[5].ID, booking.AnyVersion)
	f.NoError(err)
	f.Empty(cancelled)
	f.ErrorIs(Failure(f.S.MoveSeries(f.Ctx, f.DB, dates[5].ID, 2, booking.SeriesChange{Shift: time.Hour})), booking.ErrCancelled)
}

func TestFollowingIsDecidedAfterTheWait(t *testing.T) {
	f := Setup(t)
	dates, rival := f.Series(Daily(3, 10, 11), "A"), f.Begin()
	f.Must(f.Moving(dates[0], booking.Change{During: Hours(100, 101)})(rival))
	f.Must(f.Moving(dates[2], booking.Change{During: Hours(1, 2)})(rival))
	result := f.Waiting(rival, func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, Failure(f.S.CancelSeries(f.Ctx, tx, dates[1].ID, 1))
	})
	f.NoError(rival.Commit(f.Ctx))
	f.Must(result())
	f.Equal(IDs(dates[2:]), IDs(f.List(booking.Filter{Statuses: []booking.Status{booking.Confirmed}})))
}

func TestMovingASeriesRevivesNoDate(t *testing.T) {
	f := Setup(t)
	dates := f.Series(Daily(5, 10, 11), "A")
	third := f.Must(f.S.Cancel(f.Ctx, f.DB, dates[2].ID, 1))
	f.Must(f.S.Book(f.Ctx, f.DB, "A", third.During, None))

	moved := f.MoveSeries(dates[0], booking.SeriesChange{Shift: 30 * time.Minute})
	f.Equal(IDs(slices.Delete(slices.Clone(dates), 2, 3)), IDs(moved))
	f.Equal(Hours(106.5, 107.5), moved[3].During)
	f.Equal(third, f.Get(third.ID))
}

func TestASeriesMovesOverItsOwnDates(t *testing.T) {
	f := Setup(t)
	dates := f.Series(Daily(4, 10, 11), "A", "B")
	moved := f.MoveSeries(dates[1], booking.SeriesChange{Shift: 24 * time.Hour, Zone: time.UTC, Length: 2 * time.Hour, Rooms: Rooms("C", "B")})
	for i, want := range Daily(3, 58, 60) {
		f.Equal(want, moved[i].During)
		f.Equal(Rooms("B", "C"), moved[i].Rooms)
	}
	f.Equal(append(dates[:1], moved...), f.List(booking.Filter{}))
	f.Book("A", 24, 200)
}

func TestARefusedSeriesMoveChangesNothing(t *testing.T) {
	f := Setup(t)
	f.S.Links = booking.AnyOf()
	dates := f.Series(Daily(4, 10, 11), "A")
	x, y := f.Book("A", 35, 36), f.Book("A", 83, 84)
	tx := f.Begin()
	move := func(to booking.SeriesChange) error { return Failure(f.S.MoveSeries(f.Ctx, tx, dates[1].ID, 1, to)) }

	clashes := clashes(f, move(booking.SeriesChange{Shift: time.Hour}))
	f.Equal([]booking.Clash{
		{Date: x.During, Conflict: booking.ConflictError{Room: "A", During: x.During, With: x.ID}},
		{Date: y.During, Conflict: booking.ConflictError{Room: "A", During: y.During, With: y.ID}},
	}, clashes)
	f.Equal(dates[0].ID, f.Conflict(move(booking.SeriesChange{Shift: -24 * time.Hour, Zone: time.UTC})).With)
	f.Invalid("SeriesChange", move(booking.SeriesChange{Length: 25 * time.Hour}))
	f.ErrorIs(move(booking.SeriesChange{Rooms: Rooms("B", "C")}), booking.ErrNotLinkable)
	for _, z := range []*time.Location{time.FixedZone("CET", 3600), time.FixedZone("No/Where", 0), time.FixedZone("a/\x00", 0)} {
		f.Invalid("Zone", move(booking.SeriesChange{Shift: time.Hour, Zone: z}))
	}
	f.LeftNothing(tx)
	f.NoError(tx.Commit(f.Ctx))
	f.Equal(dates, f.List(booking.Filter{Series: dates[0].Series}))

	last := time.Date(9999, 12, 31, 22, 0, 0, 0, time.UTC)
	end := f.Series([]booking.Range{booking.MustRange(last, last.Add(time.Hour))}, "A")[0]
	f.Invalid("SeriesChange", Failure(f.S.MoveSeries(f.Ctx, f.DB, end.ID, 1, booking.SeriesChange{Shift: time.Hour})))
}

func TestASeriesShiftsByLocalTime(t *testing.T) {
	f := Setup(t)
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
		date := f.Series([]booking.Range{booking.MustRange(instant(c.from), instant(c.from).Add(time.Hour))}, room)[0]
		moved := f.MoveSeries(date, booking.SeriesChange{Shift: 24 * time.Hour, Zone: Zone(c.zone)})[0]
		f.Equal(booking.MustRange(instant(c.want), instant(c.want).Add(time.Hour)), moved.During, room)
	}
}

func TestASeriesKeepsItsKeyUntilItsLastDateIsPurged(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	book := func() booking.Series {
		series, err := f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), Daily(2, 10, 11), booking.SkipClashes, Keyed)
		f.NoError(err)
		return series
	}
	dates := book().Dates
	f.Must(f.S.Cancel(f.Ctx, f.DB, dates[1].ID, 1))
	f.Zero(f.Purge(At(1), 10))
	f.True(book().Replayed)

	f.Must(f.S.Cancel(f.Ctx, f.DB, dates[0].ID, 1))
	f.Equal(2, f.Purge(At(1), 10)+f.Purge(At(1), 10))
	f.False(book().Replayed)
}

func TestAHeldSeriesThatHasExpired(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		series, err := f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), Daily(2, 10, 11), booking.AllOrNothing, TenMinutes)
		f.NoError(err)
		picked := f.Must(f.Moving(series.Dates[0], booking.Change{From: booking.Choice{Among: Rooms("B")}})(f.DB))
		first := f.MoveSeries(picked, booking.SeriesChange{Rooms: Rooms("C")})[0]
		expire()

		f.ErrorIs(Failure(f.S.MoveSeries(f.Ctx, f.DB, first.ID, first.Version, booking.SeriesChange{Shift: time.Hour})), booking.ErrHoldExpired)
		f.Book("C", 10, 11)
		f.ErrorIs(Failure(f.S.ConfirmLate(f.Ctx, f.DB, first.ID, first.Version)), booking.ErrAlreadyBooked, "naming rooms ended the choice")
	})
}

func TestLosingDateAfterDateDoesNotRefuseTheRest(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = Patience
	dates := Daily(20, 10, 11)
	var rivals []pgx.Tx
	for i := range len(dates) - 1 {
		rival, _ := f.Open("A", float64(24*i+10), float64(24*i+11))
		rivals = append(rivals, rival)
	}
	var series booking.Series
	tx := f.Begin()
	result := f.WaitingIn(tx, rivals[0], func(tx booking.Querier) (_ booking.Reservation, err error) {
		series, err = f.S.BookSeries(f.Ctx, tx, Rooms("A"), dates, booking.SkipClashes, None)
		return booking.Reservation{}, err
	})
	for _, rival := range rivals {
		f.UntilBlocked(tx, rival, nil)
		f.NoError(rival.Commit(f.Ctx))
	}
	f.Must(result())
	f.Len(series.Dates, 1)
}

func TestADateThatIsPurgedDuringTheWaitIsPassedOver(t *testing.T) {
	f := Setup(t)
	dates, rival := f.Series(Daily(4, 10, 11), "A"), f.Begin()
	f.Must(f.S.Cancel(f.Ctx, rival, dates[2].ID, 1))
	f.Equal(1, Read(f.S.Purge(f.Ctx, rival, time.Now().Add(time.Hour), 10))(f, func() {}))
	var cancelled []booking.Reservation
	result := f.Waiting(rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		cancelled, err = f.S.CancelSeries(f.Ctx, tx, dates[1].ID, 1)
		return booking.Reservation{}, err
	})
	f.NoError(rival.Commit(f.Ctx))
	f.Must(result())
	f.Equal([]booking.ID{dates[1].ID, dates[3].ID}, IDs(cancelled))
}

func TestCancelSeriesOutlastsAnyNumberOfRivalsForItsDates(t *testing.T) {
	f := Setup(t)
	var ranges []booking.Range
	for n := range 16 {
		ranges = append(ranges, Hours(float64(n), float64(n+1)))
	}
	series, err := f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), ranges, booking.AllOrNothing, None)
	f.NoError(err)
	// Each rival has its date before the one before lets go, so each is waited for in turn.
	cancelOpen := func(n int) pgx.Tx {
		tx := f.Begin()
		f.Must(f.S.Cancel(f.Ctx, tx, series.Dates[n].ID, 1))
		return tx
	}
	tx, rival := f.Begin(), cancelOpen(1)
	var cancelled []booking.Reservation
	result := f.WaitingIn(tx, rival, func(tx booking.Querier) (_ booking.Reservation, err error) {
		cancelled, err = f.S.CancelSeries(f.Ctx, tx, series.Dates[0].ID, 1)
		return booking.Reservation{}, err
	})
	for n := 2; n < 15; n++ {
		next := cancelOpen(n)
		f.NoError(rival.Commit(f.Ctx))
		f.UntilBlocked(tx, next, nil)
		rival = next
	}
	f.NoError(rival.Commit(f.Ctx))
	f.NoError(Failure(result()))
	f.Equal([]booking.ID{series.Dates[0].ID, series.Dates[15].ID}, IDs(cancelled))
}

func TestAShiftOfADayOrMoreNeedsAZone(t *testing.T) {
	f := Setup(t)
	berlin, week := Zone("Europe/Berlin"), 7*24*time.Hour
	nine := time.Date(2027, time.March, 23, 9, 0, 0, 0, berlin) // in the week before the clocks change
	series := Read(f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), []booking.Range{booking.MustRange(nine, nine.Add(time.Hour))}, booking.AllOrNothing, None))(f, func() {})
	move := func(shift time.Duration, zone *time.Location) ([]booking.Reservation, error) {
		return f.S.MoveSeries(f.Ctx, f.DB, series.Dates[0].ID, booking.AnyVersion, booking.SeriesChange{Shift: shift, Zone: zone})
	}
	f.Invalid("Zone", Failure(move(week, nil)))
	f.Invalid("Zone", Failure(move(-24*time.Hour, nil)))
	f.Equal(9, Read(move(week, berlin))(f, func() {})[0].During.Start().In(berlin).Hour())
	f.Equal(8, Read(move(-week, time.UTC))(f, func() {})[0].During.Start().In(berlin).Hour())
}
