package ical_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/ical"
)

var site = ical.Source{Name: "site", Room: "flat"}

// nights counts days from the start of the window, which has 365.
func nights(from, to int) booking.Range {
	return booking.MustRange(year2027.Start().AddDate(0, 0, from), year2027.Start().AddDate(0, 0, to))
}

func block(ref string, from, to int) ical.Event {
	return ical.Event{Ref: ref, During: nights(from, to)}
}

type flat struct {
	*testing.T
	db    *pgxpool.Pool
	store booking.Store
}

func newFlat(t *testing.T) flat {
	t.Parallel()
	f := flat{T: t, db: bookingtest.NewPool(t), store: booking.Store{}.For("host")}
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

// sync also requires that a second run changes nothing, and has the same clashes.
func (f flat) sync(events ...ical.Event) ical.Report {
	f.Helper()
	report := f.syncOnce(site, events)
	require.Equal(f, ical.Report{Clashes: report.Clashes}, f.syncOnce(site, events))
	return report
}

func (f flat) book(from, to int) booking.Reservation {
	return must(f.store.Book(f.Context(), f.db, site.Room, nights(from, to), booking.Details{Ref: "a"}))
}

func (f flat) live() []booking.Reservation {
	return must(f.store.List(f.Context(), f.db, booking.Filter{Statuses: []booking.Status{booking.Confirmed}})).Reservations
}

func TestABlockThatSlidesIsOneReservationMoved(t *testing.T) {
	f := newFlat(t)
	first := f.sync(block("a", 0, 30)).Booked[0]
	moved := f.sync(block("a", 1, 31))
	first.Version, first.During = 2, nights(1, 31)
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
	stays := f.sync(block("a", 0, 3), block("b", 3, 6), block("c", 20, 22), block("gone", 30, 32)).Booked
	report := f.sync(block("a", 1, 4), block("b", 4, 7), block("c", 30, 32), block("new", 7, 9), block("newer", 20, 22))
	blockers := map[string]booking.ID{}
	for _, clash := range report.Clashes {
		blockers[clash.Event.Ref] = clash.Conflict.With
	}
	assert.Equal(t, map[string]booking.ID{"a": stays[1].ID, "b": guest.ID, "new": guest.ID}, blockers)
	assert.Equal(t, []booking.Reservation{stays[0], stays[1], guest, report.Booked[0], report.Moved[0]}, f.live())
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
		assert.ErrorIs(t, err, booking.ErrInvalid)
	}
	for _, from := range []ical.Source{{Name: site.Name}, {Room: site.Room}} {
		_, err := ical.Sync(t.Context(), f.db, f.store, from, year2027, nil)
		assert.ErrorIs(t, err, booking.ErrInvalid)
	}
	assert.Equal(t, kept, f.live())
}

func TestSyncsSideBySideBookEachEventOnceAndSeeNoClash(t *testing.T) {
	f := newFlat(t)
	var syncs sync.WaitGroup
	for range 6 {
		syncs.Go(func() { assert.Empty(t, f.syncOnce(site, []ical.Event{block("a", 0, 3), block("b", 3, 6)}).Clashes) })
	}
	syncs.Wait()
	assert.Len(t, f.live(), 2)
}

func TestAfterAnyFeedEachEventIsInPlaceOrAClash(t *testing.T) {
	f := newFlat(t)
	f.book(14, 16)
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		var events []ical.Event
		for _, n := range random.Perm(8)[:random.IntN(9)] {
			from := random.IntN(30)
			events = append(events, block(fmt.Sprint(n), from, from+1+random.IntN(3)))
		}
		accounted := []ical.Event{}
		for _, clash := range f.sync(events...).Clashes {
			accounted = append(accounted, clash.Event)
			assert.True(t, must(f.store.Get(t.Context(), f.db, clash.Conflict.With)).During.Overlaps(clash.Event.During))
		}
		for _, r := range f.live() {
			if e := (ical.Event{Ref: r.Ref, During: r.During}); r.Owner == site.Owner() && !strings.Contains(strings.Join(refs(accounted), ""), r.Ref) {
				accounted = append(accounted, e)
			}
		}
		require.ElementsMatch(t, events, accounted)
	}
}
