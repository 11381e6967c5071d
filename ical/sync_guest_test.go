package ical_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// Which event is which guest, with the default Grace.

var (
	rental = ical.Source{Name: "site", Room: "flat", Zone: berlin, CheckIn: stays.CheckIn, CheckOut: stays.CheckOut}
	hotel  = ical.Source{Name: "site", Stock: "double", Zone: berlin, CheckIn: stays.CheckIn, CheckOut: stays.CheckOut}
)

func inJune(day, hour, minute int) time.Time {
	return time.Date(2027, time.June, day, hour, minute, 0, 0, berlin)
}

func nightsInJune(arrival, departure int) booking.Range {
	return booking.MustRange(inJune(arrival, 15, 0), inJune(departure, 11, 0))
}

func titled(title string, e ical.Event) ical.Event {
	e.Title = title
	return e
}

func TestNothingChangesWhenAFeedLeavesOutTheNightsThatAreOver(t *testing.T) {
	for name, uids := range map[string][2]string{"new UIDs": {"b", "c"}, "the same UID": {"a", "a"}} {
		t.Run(name, func(t *testing.T) {
			f := newHotel(t, 2)
			guest := f.syncTwice(hotel, june("a", 1, 4)).Booked[0]
			guest = f.move(guest, booking.Change{Rooms: []string{"101"}, During: nightsInJune(1, 5)})
			for i, uid := range uids {
				f.clock.Set(inJune(2+i, 0, 15))
				assert.Equal(t, ical.Report{Overridden: []booking.Reservation{guest}}, f.syncTwice(hotel, june(uid, 2+i, 4)))
			}
			f.clock.Set(inJune(4, 0, 15))
			assert.Zero(t, f.syncTwice(hotel))
			assert.Equal(t, []booking.Reservation{guest}, f.live())
		})
	}
}

func TestAGuestWhoHasLeftEarlyIsNotBookedAgainAtMidnight(t *testing.T) {
	f := newFlat(t)
	guest := f.move(f.syncTwice(rental, june("a", 1, 9)).Booked[0], booking.Change{During: nightsInJune(1, 3)})
	for day, uid := range []string{"b", "c", "d"} {
		f.clock.Set(inJune(2+day, 0, 15))
		f.syncTwice(rental, june(uid, 2+day, 9))
		assert.Equal(t, []booking.Reservation{guest}, f.live())
	}
}

func TestTheGuestWhoBuysANoShowsNightsIsBooked(t *testing.T) {
	f, other := newFlat(t), june("other", 20, 22)
	noShow := f.syncTwice(rental, june("ada", 1, 4), other).Booked[0]
	f.clock.Set(inJune(2, 8, 0))
	must(f.store.Cancel(t.Context(), f.db, noShow.ID, 1))
	f.syncTwice(rental, other)
	booked := f.syncTwice(rental, june("bob", 2, 4), other).Booked
	require.Len(t, booked, 1)
	assert.Equal(t, nightsInJune(2, 4), booked[0].During)
}

func TestAGuestInTheHouseWhomADownloadLacksKeepsTheRoomBesideAnArrival(t *testing.T) {
	for _, departure := range []int{2, 12} {
		t.Run(fmt.Sprint(departure), func(t *testing.T) {
			f, other := newHotel(t, 2), june("other", 20, 22)
			ada := f.move(f.syncTwice(hotel, june("ada", 1, 9), other).Booked[0], booking.Change{Rooms: []string{"101"}})
			f.clock.Set(inJune(1, 17, 0))
			assert.Empty(t, f.syncTwice(hotel, june("bob", 1, departure), other).Cancelled)
			assert.True(t, f.live()[0].During.Contains(inJune(8, 23, 0)))
			f.syncTwice(hotel, june("ada", 1, 9), june("bob", 1, departure), other)
			ada.Version, ada.ChangedAt = f.live()[0].Version, f.live()[0].ChangedAt
			assert.Equal(t, ada, f.live()[0])
			assert.Equal(t, nightsInJune(1, departure), f.live()[1].During)
		})
	}
}

func TestAStayThatGrowsUnderANewUIDIsOneMove(t *testing.T) {
	f := newHotel(t, 2)
	guest := f.move(f.syncTwice(hotel, june("a", 1, 4)).Booked[0], booking.Change{Rooms: []string{"101"}})
	f.clock.Set(inJune(2, 9, 0))
	report := f.syncTwice(hotel, june("b", 1, 6))
	require.Len(t, report.Moved, 1)
	guest.Version, guest.During, guest.ChangedAt = guest.Version+1, nightsInJune(1, 6), report.Moved[0].ChangedAt
	assert.Equal(t, ical.Report{Moved: []booking.Reservation{guest}}, report)
}

func TestAFewStaysThatAreDroppedForAnHourAreKept(t *testing.T) {
	f := newFlat(t)
	feed := []ical.Event{june("a", 1, 3), june("b", 3, 5), june("c", 5, 7), june("d", 7, 9), june("e", 9, 11)}
	guests := f.syncTwice(rental, feed...).Booked
	assert.Equal(t, ical.Report{Missing: guests[3:]}, f.syncTwice(rental, feed[:3]...))
	f.clock.Advance(time.Hour)
	assert.Zero(t, f.syncTwice(rental, feed...))
	assert.Equal(t, guests, f.live())
}

func TestANewGuestWithTheSameDatesGetsNothingOfTheLastOnes(t *testing.T) {
	f := newFlat(t)
	ada := f.syncTwice(rental, june("ada", 1, 4), june("other", 10, 12)).Booked[0]
	must(f.store.Edit(t.Context(), f.db, ada.ID, 1, booking.Edits{Owner: new("ada"), Metadata: []byte(`{"door": 1234}`)}))
	report := f.syncTwice(rental, june("bob", 1, 4), june("other", 10, 12))
	assert.Equal(t, []booking.ID{ada.ID}, idsOf(report.Cancelled))
	require.Len(t, report.Booked, 1)
	assert.Nil(t, report.Booked[0].Metadata)

	require.Equal(t, 1, must(f.store.DeleteOwner(t.Context(), f.db, "ada", 9)))
	assert.Zero(t, f.syncTwice(rental, june("bob", 1, 4), june("other", 10, 12)))
	assert.Equal(t, report.Booked[0], f.live()[0])
}

func TestANewGuestInAShortDownloadTakesNobodysDouble(t *testing.T) {
	f := newHotel(t, 2)
	guests := f.syncTwice(hotel, june("a", 1, 3), june("b", 5, 7), june("c", 9, 11)).Booked
	report := f.syncTwice(hotel, june("d", 1, 3))
	assert.Equal(t, guests, report.Missing)
	assert.Len(t, report.Booked, 1)
	_, err := f.store.BookStock(t.Context(), f.db, hotel.Stock, 1, nightsInJune(1, 3), booking.Details{})
	assert.ErrorIs(t, err, booking.ErrSoldOut)
}

func TestWhenAllUIDsChangeTheTitleTellsTwoGuestsApart(t *testing.T) {
	f := newHotel(t, 2)
	guests := f.syncTwice(hotel, titled("Ada", june("a", 1, 4)), titled("Bob", june("b", 1, 4))).Booked
	assert.Equal(t, ical.Report{Missing: guests[:1]}, f.syncTwice(hotel, titled("Bob", june("c", 1, 4))))
	f.clock.Advance(6 * time.Hour)
	f.syncTwice(hotel, titled("Bob", june("d", 1, 4)))
	assert.Equal(t, guests[1:], f.live())
}

func TestAUIDThatComesBackForAnotherGuestGetsAReservationOfItsOwn(t *testing.T) {
	f := newFlat(t)
	first := f.syncTwice(rental, june("a", 1, 4)).Booked[0]
	f.syncTwice(rental, june("b", 1, 4))
	second := f.syncTwice(rental, june("b", 1, 4), june("a", 10, 12)).Booked
	require.Len(t, second, 1)
	assert.Equal(t, idsOf(second), idsOf(f.syncTwice(rental, june("b", 1, 4), june("a", 10, 13)).Moved))
	assert.Equal(t, first, f.live()[0])
}

func TestAnEarlierCheckOutCancelsNobodyOnTheDayOfDeparture(t *testing.T) {
	f, earlier := newFlat(t), stays
	earlier.CheckOut.Hour--
	guest := f.syncTwice(stays, june("a", 1, 4)).Booked
	f.clock.Set(inJune(4, 8, 0))
	assert.Zero(t, f.syncTwice(earlier))
	assert.Equal(t, guest, f.live())
}

func TestASecondDoubleThatTheHostBooksUnderAStaysOwnerAndRefStays(t *testing.T) {
	f := newHotel(t, 3)
	f.syncTwice(channel, block("a", 0, 3))
	must(f.store.BookStock(t.Context(), f.db, channel.Stock, 1, nights(0, 3), booking.Details{Owner: channel.Owner(), Ref: "a"}))
	assert.Zero(t, f.syncTwice(channel, block("a", 0, 3)))
	assert.Empty(t, f.syncTwice(channel, block("a", 0, 4)).Cancelled)
	assert.Equal(t, "a 0-4, a 0-3", f.blocks())
}

func TestALastSyncDisconnectsOneFlatAndNoOther(t *testing.T) {
	f, annex := newFlat(t), rental
	annex.Room = "annex"
	f.syncTwice(rental, june("a", 1, 4))
	kept := f.syncTwice(annex, june("a", 1, 4)).Booked
	last := rental
	last.Grace = ical.NoGrace
	assert.Len(t, f.syncTwice(last).Cancelled, 1)
	assert.Equal(t, kept, f.live())
}

func TestANoShowThatTheHostHasCancelledDoesNotTakeTheEventOfAGuestInTheHouse(t *testing.T) {
	f, other := newHotel(t, 2), june("other", 20, 22)
	booked := f.syncTwice(hotel, june("ada", 1, 4), june("bob", 1, 4), other).Booked
	waited, rest, err := f.store.Split(t.Context(), f.db, booked[0].ID, 1, inJune(1, 22, 0))
	require.NoError(t, err)
	must(f.store.Cancel(t.Context(), f.db, rest.ID, rest.Version))
	bob := f.move(booked[1], booking.Change{Rooms: []string{"101"}})
	for _, hour := range []int{0, 7} { // the second is after the Grace
		f.clock.Set(inJune(2, hour, 15))
		f.syncTwice(hotel, june("bob2", 2, 4), other)
		assert.ElementsMatch(t, []booking.Reservation{waited, bob, booked[2]}, f.live())
	}
}

func TestTwoGuestsWhoBothStayLongerUnderNewUIDsAreNotCrossed(t *testing.T) {
	f, other := newHotel(t, 3), june("other", 20, 22)
	f.syncTwice(hotel, june("a", 1, 3), june("b", 1, 9), other)
	f.clock.Set(inJune(1, 17, 0))
	report := f.syncTwice(hotel, june("c", 1, 4), june("d", 1, 10), other)
	moved := map[string]booking.Range{}
	for _, r := range report.Moved {
		moved[r.Ref] = r.During
	}
	assert.Equal(t, map[string]booking.Range{"a": nightsInJune(1, 4), "b": nightsInJune(1, 10)}, moved)
	assert.Len(t, f.live(), 3)
}

func TestAGuestsFirstUIDThatIsUsedAgainWithAnotherTitleIsANewGuest(t *testing.T) {
	longer := titled("Ada", june("u2", 1, 6))
	for name, feed := range map[string][]ical.Event{
		"beside the guest":   {longer, titled("Bob", june("u1", 1, 4))},
		"without that guest": {titled("Bob", june("u1", 10, 12))},
	} {
		t.Run(name, func(t *testing.T) {
			f, other := newHotel(t, 2), june("other", 20, 22)
			f.syncTwice(hotel, titled("Ada", june("u1", 1, 4)), other)
			f.clock.Set(inJune(1, 17, 0))
			ada := f.syncTwice(hotel, longer, other).Moved[0]
			report := f.syncTwice(hotel, append(feed, other)...)
			require.Len(t, report.Booked, 1)
			assert.Equal(t, "Bob", report.Booked[0].Title)
			assert.Contains(t, f.live(), ada)
		})
	}
}

func TestTheGuestWhoBuysTheNightsOfAFlatsOnlyStayAfterANoShowIsBooked(t *testing.T) {
	f := newFlat(t)
	ada := f.syncTwice(rental, june("ada", 1, 4)).Booked[0]
	f.clock.Set(inJune(1, 18, 0))
	must(f.store.Cancel(t.Context(), f.db, ada.ID, 1))
	f.syncTwice(rental)
	assert.Len(t, f.syncTwice(rental, june("bob", 1, 4)).Booked, 1)
}

func TestAPartThatEndedBeforeTheWindowIsAdoptedWithItsEvent(t *testing.T) {
	f := newHotel(t, 9)
	for _, during := range []booking.Range{booking.MustRange(inJune(1, 15, 0), inJune(3, 15, 0)), nightsInJune(3, 9)} {
		must(f.store.BookStock(t.Context(), f.db, hotel.Stock, 1, during, booking.Details{Owner: hotel.Owner(), Ref: "a"}))
	}
	f.clock.Set(inJune(5, 12, 0))
	tx := must(f.db.Begin(t.Context()))
	report := must(ical.Sync(t.Context(), tx, f.store, hotel, nightsInJune(4, 30), []ical.Event{june("a", 1, 9)}))
	require.NoError(t, tx.Commit(t.Context()))
	assert.Empty(t, append(report.Booked, report.Moved...))
}
