package ical_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

var site = ical.Source{Name: "site", Room: "flat", Grace: ical.NoGrace}

// nights counts days from the start of the window, which has 365.
func nights(from, to int) booking.Range {
	return booking.MustRange(year2027.Start().AddDate(0, 0, from), year2027.Start().AddDate(0, 0, to))
}

func minutes(from, to int) booking.Range {
	return booking.MustRange(year2027.Start().Add(time.Duration(from)*time.Minute), year2027.Start().Add(time.Duration(to)*time.Minute))
}

func block(ref string, from, to int) ical.Event {
	return ical.Event{Ref: ref, During: nights(from, to)}
}

// newPool is on the cluster if the tests are to run on Citus.
func newPool(t *testing.T) *pgxpool.Pool {
	if testdb.OnCitus() {
		db := must(pgxpool.New(t.Context(), testdb.CitusURL(t)))
		t.Cleanup(db.Close)
		return db
	}
	return bookingtest.NewPool(t)
}

type flat struct {
	*testing.T
	db    *pgxpool.Pool
	store booking.Store
	clock *bookingtest.Clock
}

func newFlat(t *testing.T) flat {
	t.Parallel()
	clock := bookingtest.NewClock(nights(-60, 0).Start())
	f := flat{T: t, db: newPool(t), store: booking.Store{Now: clock.Now}.For("host"), clock: clock}
	t.Cleanup(func() { bookingtest.AssertInvariants(t, f.db, f.store) })
	return f
}

func (f flat) syncOnce(from ical.Source, events []ical.Event) (report ical.Report) {
	assert.NoError(f, booking.Retry(f.Context(), f.db, func(tx pgx.Tx) (err error) {
		report, err = ical.Sync(f.Context(), tx, f.store, from, year2027, events)
		return err
	}))
	return report
}

// syncTwice requires that a second run changes nothing, and reports the same of what it has left.
func (f flat) syncTwice(from ical.Source, events ...ical.Event) ical.Report {
	f.Helper()
	report := f.syncOnce(from, events)
	require.Equal(f, ical.Report{Clashes: report.Clashes, Missing: report.Missing, Overridden: report.Overridden}, f.syncOnce(from, events))
	return report
}

func (f flat) sync(events ...ical.Event) ical.Report {
	f.Helper()
	return f.syncTwice(site, events...)
}

// blocks shows the sources' reservations, such as "a 0-3", in days from the start of the window.
func (f flat) blocks() string {
	var all []string
	days := func(t time.Time) float64 { return t.Sub(year2027.Start()).Hours() / 24 }
	for _, r := range f.live() {
		if strings.HasPrefix(r.Owner, "ical:") {
			all = append(all, fmt.Sprintf("%s %g-%g", r.Ref, days(r.During.Start()), days(r.During.End())))
		}
	}
	return strings.Join(all, ", ")
}

func (f flat) book(from, to int) booking.Reservation {
	return must(f.store.Book(f.Context(), f.db, site.Room, nights(from, to), booking.Details{Ref: "a"}))
}

func (f flat) live() []booking.Reservation { return f.liveIn(f.db) }

func (f flat) liveIn(tx booking.Querier) []booking.Reservation {
	return must(f.store.List(f.Context(), tx, booking.Filter{Statuses: []booking.Status{booking.Confirmed}, Limit: 1000})).Reservations
}

func TestABlockThatSlidesIsOneReservationMoved(t *testing.T) {
	f := newFlat(t)
	first := f.sync(block("a", 0, 30)).Booked[0]
	moved := f.sync(block("a", 1, 31))
	first.Version, first.During, first.ChangedAt = 2, nights(1, 31), moved.Moved[0].ChangedAt
	assert.Equal(t, ical.Report{Moved: []booking.Reservation{first}}, moved)
	assert.Equal(t, []booking.Reservation{first}, f.live())
}

func TestAdjacentStaysShiftOrTradePlaces(t *testing.T) {
	f := newFlat(t)
	f.sync(block("a", 0, 3), block("b", 3, 6))
	for _, events := range [][]ical.Event{{block("a", 1, 4), block("b", 4, 7)}, {block("a", 4, 7), block("b", 1, 4)}} {
		report := f.sync(events...)
		assert.Len(t, report.Moved, 2)
		assert.Equal(t, ical.Report{Moved: report.Moved}, report)
	}
}

func TestSyncTouchesOnlyItsOwnInTheWindow(t *testing.T) {
	f := newFlat(t)
	f.book(10, 12)
	f.syncOnce(ical.Source{Name: "other", Room: site.Room}, []ical.Event{block("a", 20, 22)})
	f.syncOnce(ical.Source{Name: site.Name, Room: "annex"}, []ical.Event{block("a", 0, 2)})
	f.sync(block("later", 360, 362))
	f.sync(block("later", 400, 402))
	others := f.live()
	require.Len(t, others, 4)

	f.sync(block("a", 0, 2), block("b", 2, 4))
	free := block("b", 2, 4)
	free.Free = true
	assert.Len(t, f.sync(free).Cancelled, 2)
	assert.Equal(t, others, f.live())
	assert.Equal(t, others[3].ID, f.sync(block("later", 100, 102)).Moved[0].ID, "it has moved into the window")
}

func TestAClashNamesItsBlockerAndStopsNothingElse(t *testing.T) {
	f := newFlat(t)
	guest := f.book(6, 8)
	f.sync(block("a", 0, 3), block("b", 3, 6), block("c", 20, 22), block("gone", 30, 32))
	report := f.sync(block("a", 1, 4), block("b", 4, 7), block("c", 30, 32), block("new", 7, 9), block("newer", 20, 22))
	conflict := booking.ConflictError{Room: site.Room, During: guest.During, With: guest.ID}
	assert.Equal(t, []ical.Clash{{Event: block("b", 4, 7), Conflict: conflict}, {Event: block("new", 7, 9), Conflict: conflict}}, report.Clashes)
	assert.Equal(t, "a 1-4, b 4-6, new 8-9, newer 20-22, c 30-32", f.blocks())
}

func TestAClosureAroundABookedNightBlocksTheOtherTwenty(t *testing.T) {
	f := newFlat(t)
	night := f.sync(block("night", 10, 11)).Booked[0]
	report := f.sync(block("closed", 0, 21), block("night", 10, 11))
	assert.Equal(t, "closed 0-10, night 10-11, closed 11-21", f.blocks())
	assert.Equal(t, night.ID, report.Clashes[0].Conflict.With)

	f.sync(block("closed", 0, 21))
	assert.Equal(t, "closed 0-21", f.blocks())
	assert.Equal(t, report.Booked[0].ID, f.live()[0].ID)
}

func TestAHolidayBlocksTheRestOfADayThatHasAnAppointment(t *testing.T) {
	f := newFlat(t)
	appointment := must(f.store.Book(t.Context(), f.db, site.Room, between("2027-01-01 09:00", "2027-01-01 10:00"),
		booking.Details{Buffer: booking.Buffer{After: 2 * time.Hour}}))
	assert.Equal(t, appointment.ID, f.sync(block("holiday", 0, 1)).Clashes[0].Conflict.With)
	assert.Equal(t, "holiday 0-0.375, holiday 0.5-1", f.blocks())
}

func TestPartsBeyondTheWindowFollowTheirEvent(t *testing.T) {
	f := newFlat(t)
	f.book(-2, -1)
	f.book(364, 366)
	f.sync(block("a", -5, 370))
	assert.Equal(t, "a -5--2, a -1-364, a 366-370", f.blocks())
	f.sync(block("a", -1, 363))
	assert.Equal(t, "a -1-363", f.blocks())
	f.sync(block("a", 360, 370))
	f.sync()
	assert.Empty(t, f.blocks())
}

func TestMoreNeighboursThanOneCallTakesShiftAndKeepTheirIDs(t *testing.T) {
	testdb.Large(t)
	f := newFlat(t)
	for i, shift := range []int{1, 2, 0} {
		events := make([]ical.Event, 1002)
		for n := range events {
			events[n] = ical.Event{Ref: fmt.Sprint(n), During: minutes(10*n+shift, 10*n+10+shift)}
		}
		report := f.syncOnce(site, events)
		assert.Equal(t, []int{len(events) * min(i, 1), 0, 0}, []int{len(report.Moved), len(report.Cancelled), len(report.Clashes)})
	}
}

var stays = ical.Source{Name: "site", Room: "flat", Grace: ical.NoGrace, Zone: berlin, CheckIn: calendar.TimeOfDay{Hour: 15}, CheckOut: calendar.TimeOfDay{Hour: 11}}

func TestWithCheckInTimesOneGuestArrivesOnTheDayThatAnotherLeaves(t *testing.T) {
	f := newFlat(t)
	must(f.store.Book(t.Context(), f.db, "flat", between("2027-03-24 14:00", "2027-03-26 10:00"), booking.Details{}))
	report := f.syncTwice(stays, read(t, file(event("UID:s|DTSTART:20270326|DTEND:20270329"), event(atTen)))...)
	assert.Empty(t, report.Clashes)
	assert.Equal(t, between("2027-03-26 14:00", "2027-03-29 09:00"), report.Booked[0].During, "the clocks change")
	assert.Equal(t, between("2027-06-07 08:00", "2027-06-07 09:00"), report.Booked[1].During, "it has times of its own")
}

func TestAGuestWhoLeavesOnTheWindowsFirstDayIsNotCancelledAtMidnight(t *testing.T) {
	f := newFlat(t)
	feed := file(event("UID:s|DTSTART:20270605|DTEND:20270607"))
	guest := f.syncTwice(stays, read(t, feed)...).Booked
	for _, start := range []string{"2027-06-06 22:00", "2027-06-07 06:00"} {
		today := between(start, "2028-01-01 00:00")
		must(pull(t.Context(), f.db, f.store, stays, today, strings.NewReader(feed)))
		assert.Equal(t, guest, f.live())
	}
	f.clock.Set(utc("2027-06-07 06:00"))
	assert.Zero(t, f.syncTwice(stays), "nor if the window has the past")
}

func TestAStayThatIsCutShortToTodayEndsAtCheckOut(t *testing.T) {
	f := newFlat(t)
	f.clock.Set(utc("2027-06-10 06:00"))
	fromYesterday := between("2027-06-09 06:00", "2027-12-01 00:00")
	for _, departure := range []string{"20270612", "20270610"} {
		must(pull(t.Context(), f.db, f.store, stays, fromYesterday, strings.NewReader(file(event("UID:a|DTSTART:20270607|DTEND:"+departure)))))
	}
	require.Len(t, f.live(), 1)
	assert.Equal(t, between("2027-06-07 13:00", "2027-06-10 09:00"), f.live()[0].During)
}

func TestWhatIsBookedInTheMiddleOfASyncIsBlockedAround(t *testing.T) {
	f := newFlat(t)
	f.sync(block("a", 0, 3))
	rival := must(f.db.Begin(t.Context()))
	for _, night := range []int{4, 11} {
		must(f.store.Book(t.Context(), rival, site.Room, nights(night, night+1), booking.Details{}))
	}
	report, waited := f.during(rival, func() ical.Report { return f.syncOnce(site, []ical.Event{block("a", 0, 6), block("b", 10, 13)}) })
	assert.True(t, waited)
	assert.Len(t, report.Clashes, 2)
	assert.Equal(t, "a 0-4, a 5-6, b 10-11, b 12-13", f.blocks())
}

func TestSyncFollowsATitleAndCutsALongOne(t *testing.T) {
	f := newFlat(t)
	e := block("a", 0, 1)
	f.sync(e)
	e.Title = "x" + strings.Repeat("é", 600)
	assert.Equal(t, e.Title[:999], f.sync(e).Retitled[0].Title)
}

func TestBadEventsChangeNothing(t *testing.T) {
	f := newFlat(t)
	kept := f.sync(block("a", 0, 1)).Booked
	for _, events := range [][]ical.Event{{block("", 0, 1)}, {block("b", 0, 1), block("b", 1, 2)}, {{Ref: "b"}}} {
		_, err := ical.Sync(t.Context(), f.db, f.store, site, year2027, events)
		assert.ErrorContains(t, err, "invalid input: events")
	}
	for field, from := range map[string]ical.Source{
		"Room": {Name: "site"}, "Name": {Room: "flat"}, "Stock": {Name: "site", Room: "flat", Stock: "double"},
		"Zone": {Name: "site", Room: "flat", CheckIn: stays.CheckIn}, "Grace": {Name: "site", Room: "flat", Grace: -2},
		"CheckOut": {Name: "site", Room: "flat", Zone: berlin, CheckOut: calendar.TimeOfDay{Hour: 24}},
	} {
		_, err := ical.Sync(t.Context(), f.db, f.store, from, year2027, nil)
		var invalid *booking.InvalidError
		require.ErrorAs(t, err, &invalid)
		assert.Equal(t, field, invalid.Field)
	}
	assert.Equal(t, kept, f.live())
}

func TestSyncsSideBySideBookEachEventOnceAndSeeNoClash(t *testing.T) {
	for _, from := range []ical.Source{site, channel} {
		t.Run(from.Name, func(t *testing.T) {
			f := newHotel(t, 100)
			for _, feed := range [][]ical.Event{{block("a", 0, 3), block("b", 3, 6)}, {block("b", 4, 7), block("c", 0, 4)}} {
				var syncs sync.WaitGroup
				for range 6 {
					syncs.Go(func() { assert.Empty(t, f.syncOnce(from, feed).Clashes) })
				}
				syncs.Wait()
				assert.Len(t, f.live(), 2)
			}
		})
	}
}
