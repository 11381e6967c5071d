package ical_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/ical"
)

// published reads a feed back, with its dates in UTC.
func (f flat) published(to ical.Source, within booking.Range, feed ical.Feed) []ical.Event {
	var text strings.Builder
	require.NoError(f, ical.Publish(f.Context(), f.db, f.store, to, within, &text, feed))
	return must(ical.Read(strings.NewReader(text.String()), nights(-999, 999), time.UTC))
}

func TestAFeedHasEveryLiveReservationAndNoTitleUnlessAsked(t *testing.T) {
	f := newFlat(t)
	for n := range 120 {
		r := must(f.store.BookLinked(t.Context(), f.db, []string{"flat", "garage"}, nights(n, n+1), booking.Details{Title: "Secret"}))
		if n%3 != 0 {
			must(f.store.Cancel(t.Context(), f.db, r.ID, 1))
		}
	}
	events, uid := f.published(site, year2027, ical.Feed{}), fmt.Sprintf("%d@booking", f.live()[0].ID)
	assert.Len(t, events, 40)
	assert.Equal(t, ical.Event{Ref: uid, Title: "Busy", During: nights(0, 1)}, events[0])
	assert.Equal(t, []ical.Event{{Ref: uid, Title: "Secret", Location: "flat, garage", During: nights(0, 1)}},
		f.published(site, nights(0, 2), ical.Feed{ShowDetails: true}))
}

func TestAFeedClosesEveryNightThatWouldClash(t *testing.T) {
	for want, q := range map[string]booking.Request{
		"06-09 00:00 72h": {During: between("2027-06-10 13:00", "2027-06-11 09:00"), Details: booking.Details{Buffer: booking.Buffer{Before: 24 * time.Hour, After: 24 * time.Hour}}},
		"06-09 00:00 96h": {During: between("2027-06-10 06:00", "2027-06-12 16:00")},
		"06-10 00:00 48h": {During: between("2027-06-10 13:00", "2027-06-12 09:00")},
		"06-10 00:00 24h": {During: between("2027-06-10 10:00", "2027-06-10 11:00")}, // between check-out and check-in
	} {
		t.Run(want, func(t *testing.T) {
			f := newFlat(t)
			must(f.store.Book(t.Context(), f.db, "flat", q.During, q.Details))
			assert.Equal(t, want, times(f.published(stays, year2027, ical.Feed{})))
		})
	}
}

func TestCleaningBetweenTwoGuestsClosesNoNightOfItsOwn(t *testing.T) {
	f := newFlat(t)
	for _, during := range []booking.Range{between("2027-06-09 13:00", "2027-06-10 09:00"), between("2027-06-10 09:00", "2027-06-10 11:00")} {
		must(f.store.Book(t.Context(), f.db, "flat", during, booking.Details{}))
	}
	assert.Equal(t, "06-09 00:00 24h", times(f.published(stays, year2027, ical.Feed{})))
	assert.Equal(t, "06-09 00:00 48h, 06-10 00:00 24h", times(f.published(site, year2027, ical.Feed{DatesIn: berlin})), "without check-in times, every day that is touched")
}

func TestAFeedLeavesOutOnlyWhatTheSiteHasItself(t *testing.T) {
	f := newFlat(t)
	from, annex := ical.Source{Name: "site", Room: "flat"}, ical.Source{Name: "site", Room: "annex"}
	feed := []ical.Event{block("as it is", 0, 2), block("extended", 4, 6), block("missing", 10, 11), block("missing too", 11, 12)}
	own := f.syncTwice(from, feed...).Booked
	assert.Empty(t, f.published(from, year2027, ical.Feed{}))

	f.move(own[1], booking.Change{During: nights(3, 8)})
	f.move(f.syncTwice(annex, block("from the annex", 20, 21)).Booked[0], booking.Change{Rooms: []string{"flat"}})
	f.syncTwice(from, feed[:2]...)
	events := f.published(from, year2027, ical.Feed{})
	assert.Equal(t, "01-04 00:00 24h, 01-07 00:00 48h, 01-21 00:00 24h", times(events))
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(refs(events)))), len(events))
}

func TestCleaningAfterASitesOwnGuestClosesNoNightThere(t *testing.T) {
	f := newFlat(t)
	f.move(f.syncTwice(stays, june("a", 1, 4)).Booked[0], booking.Change{Buffer: &booking.Buffer{After: 2 * time.Hour}})
	assert.Empty(t, f.published(stays, year2027, ical.Feed{}))
}

func TestASiteThatRepeatsWhatItImportsKeepsNoCancelledStayBlocked(t *testing.T) {
	f, from := newFlat(t), stays
	from.Grace = time.Hour
	f.syncTwice(from, june("guest", 10, 13))
	direct := must(f.store.Book(t.Context(), f.db, "flat", june("", 20, 23).During, booking.Details{}))
	for round := range 5 {
		echo := f.published(from, year2027, ical.Feed{})
		if round == 1 {
			must(f.store.Cancel(t.Context(), f.db, direct.ID, 1))
		}
		f.syncTwice(from, echo...)
		f.clock.Advance(time.Hour)
	}
	assert.Empty(t, f.live())
}

func TestWhatASiteIsOwedIsClosedAsSoonAsItComesFree(t *testing.T) {
	for _, from := range []ical.Source{rental, hotel} {
		t.Run(from.Room+from.Stock, func(t *testing.T) {
			f, other := newHotel(t, 1), from
			other.Name = "other"
			must(f.store.BookAll(t.Context(), f.db, []booking.Request{
				{Rooms: roomsOf(from), Stock: from.Stock, During: nightsInJune(1, 2), Details: booking.Details{Hold: time.Minute}}}))
			require.Len(t, f.syncTwice(from, june("a", 1, 2)).Clashes, 1)
			assert.Equal(t, "06-01 00:00 24h", times(f.published(other, year2027, ical.Feed{})), "once, while the hold has it")
			f.clock.Advance(time.Hour)
			assert.Equal(t, "06-01 00:00 24h", times(f.published(other, year2027, ical.Feed{})))
			assert.Empty(t, f.published(other, nights(0, 100), ical.Feed{}))
			assert.Equal(t, from.Room != "", len(f.published(from, year2027, ical.Feed{})) == 0, "a room's site knows its own stay")

			f.store = f.store.For("another")
			require.NoError(t, f.store.DefineStock(t.Context(), f.db, hotel.Stock, 1))
			assert.Empty(t, f.published(other, year2027, ical.Feed{}))
		})
	}
}

func TestASiteCannotSellAgainWhatItsMissingStayKeepsFromAnother(t *testing.T) {
	f, other := newFlat(t), rental
	other.Name = "other"
	f.syncTwice(rental, june("a", 5, 8))
	require.Len(t, f.syncTwice(other, june("b", 5, 8)).Clashes, 1)
	require.Len(t, f.syncTwice(rental).Missing, 1)
	assert.Equal(t, "06-05 00:00 72h", times(f.published(rental, year2027, ical.Feed{})))
}

func TestClosedHoursOfAStockThatGetAnotherEndGetAnotherUID(t *testing.T) {
	f := newHotel(t, 1)
	var uids []string
	for _, during := range []booking.Range{between("2027-01-01 09:00", "2027-01-01 10:00"), between("2027-01-01 10:00", "2027-01-01 11:00")} {
		must(f.store.BookStock(t.Context(), f.db, channel.Stock, 1, during, booking.Details{}))
		uids = append(uids, refs(f.published(channel, year2027, ical.Feed{}))...)
	}
	require.Len(t, uids, 2)
	assert.NotEqual(t, uids[0], uids[1])
}

func TestAFeedThatReachesTheLastYearCanBeRead(t *testing.T) {
	f := newFlat(t)
	must(f.store.Book(t.Context(), f.db, "flat", between("2027-06-01 00:00", "9999-12-31 23:00"), booking.Details{Buffer: booking.Buffer{After: 2 * time.Hour}}))
	assert.Len(t, f.published(site, year2027, ical.Feed{}), 1)
}

func TestAStocksFeedClosesWhatCannotBeSoldUnderUIDsOfItsOwn(t *testing.T) {
	f := newHotel(t, 2)
	f.store.IgnoreAllotments = true
	suites := ical.Source{Name: channel.Name, Stock: "suite"}
	require.NoError(t, f.store.DefineStock(t.Context(), f.db, suites.Stock, 0))
	f.syncTwice(channel, block("a", 0, 4), block("b", 1, 2))
	require.NoError(t, f.store.Allot(t.Context(), f.db, channel.Stock, []booking.Allotment{{During: nights(3, 9), Quantity: 1}}))
	require.NoError(t, f.store.StopSelling(t.Context(), f.db, channel.Stock, nights(8, 10)))
	events := f.published(channel, nights(0, 20), ical.Feed{})
	assert.Equal(t, "01-02 00:00 24h, 01-04 00:00 24h, 01-09 00:00 24h, 01-10 00:00 24h", times(events))
	assert.NotContains(t, refs(f.published(suites, nights(0, 20), ical.Feed{})), events[0].Ref)

	require.NoError(t, f.store.StopSelling(t.Context(), f.db, channel.Stock, nights(2, 3)))
	assert.Subset(t, f.published(channel, between("2027-01-02 12:00", "2027-01-10 12:00"), ical.Feed{}), events, "with other neighbours, in another window")

	assert.ErrorIs(t, ical.Publish(t.Context(), f.db, f.store, ical.Source{Name: "site", Stock: "none"}, year2027, io.Discard, ical.Feed{}), booking.ErrUnknownStock)
	assert.ErrorContains(t, ical.Publish(t.Context(), f.db, f.store, channel, nights(0, 10_001), io.Discard, ical.Feed{}), "within is longer")
}

// The calendar is filled at random, to the hour, around a change of the clocks.
func TestASiteThatFollowsTheFeedSellsOnlyWhatCanBeBooked(t *testing.T) {
	const days = 14
	f, random := newFlat(t), rand.New(rand.NewPCG(*seed, 7))
	at := func(day, hour int) time.Time { return time.Date(2027, time.March, 21+day, hour, 0, 0, 0, berlin) }
	some := func() booking.Range {
		start := at(-2, random.IntN(24*(days+4)))
		return booking.MustRange(start, start.Add(time.Duration(1+random.IntN([]int{3, 40}[random.IntN(2)]))*time.Hour))
	}
	sold := 0
	for round := range 40 {
		to, name := ical.Source{Name: "site", Zone: berlin}, fmt.Sprint(round)
		to.CheckIn, to.CheckOut = calendar.TimeOfDay{Hour: []int{15, 15, 0, 8}[round/2%4]}, calendar.TimeOfDay{Hour: []int{11, 6, 0, 18}[round/2%4]}
		if round%2 == 0 {
			to.Room = name
		} else {
			to.Stock = name
			require.NoError(t, f.store.DefineStock(t.Context(), f.db, name, 2))
			require.NoError(t, f.store.Allot(t.Context(), f.db, name, []booking.Allotment{{During: some(), Quantity: 1}, {During: some(), Quantity: 0}}))
			require.NoError(t, f.store.StopSelling(t.Context(), f.db, name, some()))
		}
		for range 5 {
			d := booking.Details{Hold: time.Duration(random.IntN(2)) * time.Hour, Buffer: booking.Buffer{After: time.Duration(random.IntN(3)*random.IntN(14)) * time.Hour}}
			must(f.store.BookEach(t.Context(), f.db, []booking.Request{{Rooms: roomsOf(to), Stock: to.Stock, During: some(), Details: d}}))
		}

		events := f.published(to, booking.MustRange(at(0, 0), at(days, 0)), ical.Feed{})
		isOpen := func(night int) bool {
			return !slices.ContainsFunc(events, func(e ical.Event) bool { return e.During.Contains(at(night, 12)) })
		}
		stay := func(arrival, departure int) booking.Request {
			return booking.Request{Rooms: roomsOf(to), Stock: to.Stock, During: booking.MustRange(at(arrival, to.CheckIn.Hour), at(departure, to.CheckOut.Hour))}
		}
		var offered, closed []booking.Request
		for arrival := range days {
			for last := arrival; last < days && isOpen(last); last++ {
				offered = append(offered, stay(arrival, last+1))
			}
			if !isOpen(arrival) {
				closed = append(closed, stay(arrival-1, arrival+1))
			}
		}
		require.NotContains(t, must(f.store.Available(t.Context(), f.db, offered)), false, "round %d", round)
		require.NotContains(t, must(f.store.Available(t.Context(), f.db, closed)), true, "round %d: a night is closed for no reason", round)
		sold += len(offered)
	}
	assert.Greater(t, sold, 300)
}
