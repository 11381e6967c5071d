package ical_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

// What the host does between two Syncs, or during one, and what time does.

func (f flat) move(r booking.Reservation, to booking.Change) booking.Reservation {
	return must(f.store.Move(f.Context(), f.db, r.ID, booking.AnyVersion, to))
}

func (f flat) split(r booking.Reservation, day int) (before, after booking.Reservation) {
	before, after, err := f.store.Split(f.Context(), f.db, r.ID, booking.AnyVersion, nights(day, day+1).Start())
	require.NoError(f, err)
	return before, after
}

func (f flat) count(table string) (n int) {
	require.NoError(f, f.db.QueryRow(f.Context(), "select count(*) from booking."+table).Scan(&n))
	return n
}

func TestOneBadDownloadCancelsNobody(t *testing.T) {
	f := newFlat(t)
	from := ical.Source{Name: "site", Room: "flat"}
	feed := []ical.Event{block("a", 0, 3), block("b", 3, 6), block("horizon", 300, 360)}
	guests := f.syncTwice(from, feed...).Booked[:2]
	for range 2 { // a good download starts the time afresh
		assert.Equal(t, guests, f.syncTwice(from).Missing[:2])
		f.clock.Advance(6*time.Hour - time.Second)
		report := f.syncTwice(from, feed[2])
		assert.Equal(t, ical.Report{Missing: guests}, report)
		assert.Zero(t, f.syncTwice(from, feed...))
	}

	report := f.syncTwice(from, block("horizon", 301, 361), block("new", 10, 11))
	assert.Equal(t, []int{1, 1, 2}, []int{len(report.Moved), len(report.Booked), len(report.Missing)})
	f.clock.Advance(6 * time.Hour)
	assert.Len(t, f.syncTwice(from, block("horizon", 301, 361), block("new", 10, 11)).Cancelled, 2)
	assert.Equal(t, "new 10-11, horizon 301-361", f.blocks())
}

func TestAStayThatTheHostHasExtendedStaysSoUntilItsOwnEndMoves(t *testing.T) {
	f := newFlat(t)
	stay := f.move(f.sync(block("a", 1, 4)).Booked[0], booking.Change{During: nights(1, 6)})
	assert.Equal(t, ical.Report{Overridden: []booking.Reservation{stay}}, f.sync(block("a", 1, 4)))
	f.sync(block("a", 0, 4))
	assert.Equal(t, "a 0-6", f.blocks())
	assert.Empty(t, f.sync(block("a", 0, 5)).Overridden)
	assert.Equal(t, "a 0-5", f.blocks())
}

func TestAnUpgradedGuestIsOneReservationThoughTheSuitesHaveASourceOfTheSameName(t *testing.T) {
	f := newHotel(t, 2)
	suites := channel
	suites.Stock = "suite"
	require.NoError(t, f.store.DefineStock(t.Context(), f.db, suites.Stock, 2))
	guest := f.move(f.syncTwice(channel, block("a", 0, 3)).Booked[0], booking.Change{Stock: suites.Stock})
	assert.Zero(t, f.syncTwice(suites))
	assert.Equal(t, ical.Report{Overridden: []booking.Reservation{guest}}, f.syncTwice(channel, block("a", 0, 3)))
	assert.Equal(t, suites.Stock, f.syncTwice(channel, block("a", 0, 4)).Moved[0].Stock)
	assert.Equal(t, guest.ID, f.syncTwice(channel).Cancelled[0].ID)
	assert.Empty(t, f.live())
}

func TestWhatTheHostCancelsDeletesOrTakesOverIsNotBookedAgain(t *testing.T) {
	f := newFlat(t)
	feed := []ical.Event{block("no-show", 0, 3), block("erased", 3, 6), block("ours", 6, 9)}
	stays := f.sync(feed...).Booked
	noShow := must(f.store.Cancel(t.Context(), f.db, stays[0].ID, 1))
	require.NoError(t, f.store.Delete(t.Context(), f.db, stays[1].ID))
	ours := must(f.store.Edit(t.Context(), f.db, stays[2].ID, 1, booking.Edits{Owner: new("user/7"), Title: new("Allergic to nuts")}))
	feed[2].Title = "Reserved"
	assert.Equal(t, ical.Report{Overridden: []booking.Reservation{noShow, ours}}, f.sync(feed...))
	assert.Equal(t, []booking.Reservation{ours}, f.live())
	assert.Len(t, f.sync().Cancelled, 1)
}

func TestEveryPartOfASplitStayFollowsItsEvent(t *testing.T) {
	f := newFlat(t)
	_, rest := f.split(f.sync(block("a", 0, 9)).Booked[0], 3)
	rest = must(f.store.Edit(t.Context(), f.db, f.move(rest, booking.Change{Rooms: []string{"annex"}}).ID, booking.AnyVersion, booking.Edits{Owner: new("ours")}))
	_, last := f.split(rest, 6)
	before := f.live()
	f.sync(block("a", 0, 9))
	assert.Equal(t, before, f.live())
	moved := f.sync(block("a", 0, 10)).Moved
	assert.Equal(t, []booking.ID{last.ID}, []booking.ID{moved[0].ID})
	assert.Equal(t, []string{"annex"}, moved[0].Rooms)
	assert.Len(t, f.sync().Cancelled, 3)
}

// june is an all-day event in June 2027.
func june(ref string, arrival, departure int) ical.Event {
	midnight := func(day int) time.Time { return time.Date(2027, time.June, day, 0, 0, 0, 0, berlin) }
	return ical.Event{Ref: ref, AllDay: true, During: booking.MustRange(midnight(arrival), midnight(departure))}
}

func TestANewCheckOutTimeUndoesNothingOfTheHosts(t *testing.T) {
	f, later := newFlat(t), stays
	later.CheckOut.Hour++
	feed := []ical.Event{june("extended", 1, 4), june("no-show", 10, 13), june("untouched", 20, 22)}
	booked := f.syncTwice(stays, feed...).Booked
	extended := f.move(booked[0], booking.Change{During: between("2027-06-01 13:00", "2027-06-08 09:00")})
	must(f.store.Cancel(t.Context(), f.db, booked[1].ID, 1))
	moved := f.syncTwice(later, feed...).Moved
	require.Len(t, moved, 1)
	assert.Equal(t, between("2027-06-20 13:00", "2027-06-22 10:00"), moved[0].During)
	assert.Equal(t, []booking.Reservation{extended, moved[0]}, f.live())
}

func TestAStayKeepsItsReservationWhenItsEventGetsANewUID(t *testing.T) {
	f, from := newHotel(t, 5), stays
	from.Room, from.Stock = "", channel.Stock
	booked := f.syncTwice(from, june("a1", 1, 4), june("b1", 10, 12)).Booked
	upgraded := f.move(booked[0], booking.Change{Rooms: []string{"101"}, During: between("2027-06-01 13:00", "2027-06-08 09:00")})
	must(f.store.Cancel(t.Context(), f.db, booked[1].ID, 1))
	other := f.syncTwice(from, june("a2", 1, 4), june("b2", 10, 12)).Booked
	require.Len(t, other, 1, "it may be another guest")
	assert.Equal(t, other[0].ID, f.syncTwice(from, june("a2", 1, 4), june("b2", 11, 13)).Moved[0].ID)

	f.clock.Set(utc("2027-06-04 06:00"))
	f.syncTwice(from, june("a3", 1, 4))
	assert.Equal(t, []booking.Reservation{upgraded}, f.live())
}

func TestAClashOutlivesPurgeAndABadDownload(t *testing.T) {
	f, from := newFlat(t), ical.Source{Name: "site", Room: "flat"}
	blocker, event := f.book(3, 20), block("a", 1, 20)
	event.Title = "Reserved"
	f.syncTwice(from, event)
	f.clock.Set(nights(5, 6).Start())
	require.Equal(t, 1, must(f.store.Purge(t.Context(), f.db, f.clock.Now(), 100)))
	assert.Len(t, f.syncTwice(from, event).Clashes, 1)
	assert.Len(t, f.syncTwice(from).Clashes, 1)
	must(f.store.Cancel(t.Context(), f.db, blocker.ID, 1))
	assert.Len(t, f.syncTwice(from).Missing, 1)
	assert.Equal(t, "a 3-20", f.blocks())
	assert.Equal(t, event.Title, f.syncTwice(from, event).Retitled[0].Title)
}

func TestAStayDoesNotClashWithItsOwnBuffer(t *testing.T) {
	f := newFlat(t)
	f.move(f.sync(block("a", 1, 8)).Booked[0], booking.Change{Buffer: &booking.Buffer{After: 2 * time.Hour}})
	guest := f.book(10, 12)
	assert.Equal(t, guest.ID, f.sync(block("a", 1, 11)).Clashes[0].Conflict.With)
	must(f.store.Cancel(t.Context(), f.db, guest.ID, 1))
	assert.Empty(t, f.sync(block("a", 1, 11)).Clashes)
}

func TestDeletingASourcesOwnerForgetsTheSource(t *testing.T) {
	f, other := newFlat(t), ical.Source{Name: "other", Room: "annex"}
	f.sync(block("a", 0, 3))
	f.syncTwice(other, block("b", 5, 6))
	for must(f.store.DeleteOwner(t.Context(), f.db, site.Owner(), 1)) > 0 {
	}
	assert.Equal(t, []int{1, 1}, []int{f.count("sync_source"), f.count("sync_event")})
	assert.Len(t, f.sync(block("a", 0, 3)).Booked, 1)
}

func TestAHoldThatEndsWhileSyncAdoptsItDoesNoHarm(t *testing.T) {
	f, from := newFlat(t), ical.Source{Name: "site", Room: "flat"}
	hold := must(f.store.Book(t.Context(), f.db, "flat", nights(0, 3), booking.Details{Owner: from.Owner(), Ref: "a", Hold: time.Hour}))
	tx := must(f.db.Begin(t.Context()))
	must(f.store.Edit(t.Context(), tx, hold.ID, 1, booking.Edits{Title: new("locked")}))
	must(f.store.Cancel(t.Context(), tx, hold.ID, 2))
	report, waited := f.during(tx, func() ical.Report { return f.syncOnce(from, nil) })
	assert.True(t, waited)
	assert.Zero(t, report)
}

func TestWhatHasEndedStays(t *testing.T) {
	f := newFlat(t)
	stays := f.sync(block("finished", 0, 3), block("stays on", 3, 6), block("split", 20, 30)).Booked
	f.move(stays[1], booking.Change{During: nights(3, 15)})
	f.split(stays[2], 25)
	f.clock.Set(nights(10, 11).Start())
	assert.Empty(t, f.sync(block("split", 20, 30)).Cancelled)
	f.clock.Set(nights(27, 28).Start())
	f.sync(block("finished", 1, 2))
	assert.Equal(t, "finished 0-3, stays on 3-15, split 20-25", f.blocks())
}

func TestPurgeForgetsPastEventsAndThenTheirSourceAndNoneComesBack(t *testing.T) {
	f := newFlat(t)
	feed := []ical.Event{block("no-show", 0, 3), block("stays on", 3, 6)}
	stays := f.sync(feed...).Booked
	must(f.store.Cancel(t.Context(), f.db, stays[0].ID, 1))
	f.move(stays[1], booking.Change{During: nights(3, 15)})
	purgeOn := func(day int) []int {
		f.clock.Set(nights(day, day+1).Start())
		must(f.store.Purge(t.Context(), f.db, f.clock.Now(), 100))
		return []int{f.count("sync_source"), f.count("sync_event")}
	}
	assert.Equal(t, []int{1, 1}, purgeOn(10))
	assert.Empty(t, f.sync(feed...).Booked)
	assert.Empty(t, f.sync().Cancelled)
	assert.Equal(t, []int{1, 0}, purgeOn(20))
	assert.Empty(t, f.sync(feed...).Booked)
	assert.Equal(t, []int{0, 0}, purgeOn(60))
}

func TestATenantsSourcesAreItsOwnAndGoWithIt(t *testing.T) {
	f := newFlat(t)
	other := f
	other.store = f.store.For("other")
	f.sync(block("a", 0, 3))
	assert.Len(t, other.sync(block("a", 0, 3), block("b", 5, 6)).Booked, 2)
	assert.Empty(t, f.published(ical.Source{Name: "another", Room: "flat"}, nights(5, 6), ical.Feed{}))
	for must(other.store.DeleteTenant(t.Context(), f.db, 1)) > 0 {
	}
	assert.Equal(t, []int{1, 1}, []int{f.count("sync_source"), f.count("sync_event")})
	assert.Len(t, other.sync(block("a", 0, 3)).Booked, 1)
}

func TestSyncNeedsATransaction(t *testing.T) {
	f := newFlat(t)
	_, err := ical.Sync(t.Context(), f.db, f.store, site, year2027, []ical.Event{block("a", 0, 3)})
	assert.ErrorIs(t, err, booking.ErrInvalid)
	assert.ErrorContains(t, err, "tx is not known to be a transaction")
	assert.Empty(t, f.live())
}

func TestAnUnchangedSyncNeitherWritesNorLocksAReservation(t *testing.T) {
	f := newFlat(t)
	rows := func() (all string) {
		require.NoError(t, f.db.QueryRow(t.Context(), `select string_agg(concat(xmin, '/', xmax), ' ') from (
			select xmin, xmax from booking.reservation union all select xmin, xmax from booking.sync_event) all_rows`).Scan(&all))
		return all
	}
	f.syncOnce(site, []ical.Event{block("a", 0, 3)})
	before := rows()
	f.sync(block("a", 0, 3))
	assert.Equal(t, before, rows())
}

func TestATransparentAllDayEventBlocksTheNightsOfASourceWithCheckInTimes(t *testing.T) {
	f := newFlat(t)
	events := read(t, file(event("UID:s|DTSTART:20270610|DTEND:20270612|TRANSP:TRANSPARENT"), event(atTen+"TRANSP:TRANSPARENT")))
	assert.Empty(t, f.syncTwice(site, events...).Booked)
	booked := f.syncTwice(stays, events...).Booked
	require.Len(t, booked, 1)
	assert.Equal(t, between("2027-06-10 13:00", "2027-06-12 09:00"), booked[0].During)
}

func TestTheExampleDropsNothing(t *testing.T) {
	f := newFlat(t)
	closedByHand := file(event("UID:a|SUMMARY:Airbnb (Not available)|DTSTART:20270607|DTEND:20270614"))
	must(pull(t.Context(), f.db, f.store, stays, year2027, strings.NewReader(closedByHand)))
	assert.Len(t, f.live(), 1)
}

// during runs a Sync while a transaction is open, and commits that once the Sync waits for it or has finished.
func (f flat) during(open pgx.Tx, sync func() ical.Report) (report ical.Report, waited bool) {
	done := make(chan ical.Report, 1)
	go func() { done <- sync() }()
	assert.Eventually(f, func() bool {
		assert.NoError(f, f.db.QueryRow(f.Context(), testdb.BlockedSQL(testdb.OnCitus()), 0, open.Conn().PgConn().PID()).Scan(&waited))
		return waited || len(done) > 0
	}, time.Minute, time.Millisecond)
	require.NoError(f, open.Commit(f.Context()))
	return <-done, waited
}

func TestASyncThatRacesAnotherWriterComesAfterIt(t *testing.T) {
	for name, c := range map[string]struct {
		rival func(flat, pgx.Tx, booking.ID) error
		feed  []ical.Event
		want  string
	}{
		"delete": {feed: []ical.Event{block("a", 1, 3)}, rival: func(f flat, tx pgx.Tx, id booking.ID) error { return f.store.Delete(f.Context(), tx, id) }},
		"move": {feed: []ical.Event{block("a", 1, 3)}, want: "a 1-5", rival: func(f flat, tx pgx.Tx, id booking.ID) error {
			_, err := f.store.Move(f.Context(), tx, id, 1, booking.Change{During: nights(0, 5)})
			return err
		}},
		"split": {rival: func(f flat, tx pgx.Tx, id booking.ID) error {
			_, _, err := f.store.Split(f.Context(), tx, id, 1, nights(1, 2).Start())
			return err
		}},
		"sync": {feed: []ical.Event{block("a", 0, 3), block("b", 20, 22)}, want: "a 0-3, b 20-22", rival: func(f flat, tx pgx.Tx, _ booking.ID) error {
			_, err := ical.Sync(f.Context(), tx, f.store, channel, year2027, []ical.Event{block("a", 5, 8), block("b", 10, 12)})
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHotel(t, 9)
			id, tx := f.syncTwice(channel, block("a", 0, 3)).Booked[0].ID, must(f.db.Begin(t.Context()))
			require.NoError(t, c.rival(f, tx, id))
			_, waited := f.during(tx, func() ical.Report { return f.syncOnce(channel, c.feed) })
			assert.True(t, waited)
			assert.Equal(t, c.want, f.blocks())
		})
	}
}

func TestASyncWithAnOlderSnapshotThanAnotherSyncFails(t *testing.T) {
	f := newHotel(t, 9)
	f.syncTwice(channel)
	tx := must(f.db.BeginTx(t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead}))
	defer tx.Rollback(t.Context()) //nolint:errcheck // it has failed already
	must(f.store.GetStock(t.Context(), tx, channel.Stock))
	f.syncTwice(channel, block("a", 0, 3))
	_, err := ical.Sync(t.Context(), tx, f.store, channel, year2027, []ical.Event{block("a", 0, 3)})
	assert.ErrorIs(t, err, booking.ErrSerialization)
}

// Releases before version 4 remembered nothing, and left such reservations.
func TestReservationsThatNoSourceRemembersAreAdopted(t *testing.T) {
	f := newHotel(t, 9)
	old := func(ref string, from, to int) booking.Reservation {
		return must(f.store.BookStock(t.Context(), f.db, channel.Stock, 1, nights(from, to), booking.Details{Owner: channel.Owner(), Ref: ref}))
	}
	stay, gone := old("a", 0, 3), old("gone", 5, 6)
	report := f.syncTwice(channel, block("a", 0, 3))
	assert.Equal(t, ical.Report{Cancelled: report.Cancelled}, report)
	assert.Equal(t, gone.ID, report.Cancelled[0].ID)
	assert.Equal(t, []booking.Reservation{stay}, f.live())
}
