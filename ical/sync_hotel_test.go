package ical_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

var channel = ical.Source{Name: "channel", Stock: "double", Grace: ical.NoGrace}

func newHotel(t *testing.T, doubles int) flat {
	f := newFlat(t)
	require.NoError(t, f.store.DefineStock(t.Context(), f.db, channel.Stock, doubles))
	return f
}

func TestEachEventTakesOneOfAStockOrTheNightsThatAreLeft(t *testing.T) {
	f := newHotel(t, 2)
	must(f.store.BookStock(t.Context(), f.db, channel.Stock, 1, nights(2, 3), booking.Details{}))
	require.NoError(t, f.store.Allot(t.Context(), f.db, channel.Stock, []booking.Allotment{{During: nights(8, 9)}}))
	feed := []ical.Event{block("a", 0, 4), block("b", 1, 5), block("c", 7, 10)}
	assert.Equal(t, []ical.Clash{{Event: feed[1], Conflict: booking.ConflictError{During: nights(2, 3)}}}, f.syncTwice(channel, feed...).Clashes)
	assert.Equal(t, "a 0-4, b 1-2, b 3-5, c 7-10", f.blocks(), "a stay that the site has sold is recorded past an allotment")
	assert.Empty(t, f.live()[0].Rooms)

	assert.ErrorIs(t, booking.Retry(t.Context(), f.db, func(tx pgx.Tx) error {
		_, err := ical.Sync(t.Context(), tx, f.store, ical.Source{Name: "channel", Stock: "suite"}, year2027, feed)
		return err
	}), booking.ErrUnknownStock)
}

func TestAGuestWhoHasCheckedInKeepsTheRoomWhenALongerStayCannotHaveIt(t *testing.T) {
	f := newHotel(t, 2)
	guest := f.syncTwice(channel, block("a", 0, 3)).Booked[0]
	guest = must(f.store.Move(t.Context(), f.db, guest.ID, 1, booking.Change{Rooms: []string{site.Room}}))
	f.book(3, 5)
	assert.Empty(t, f.syncTwice(channel, block("a", 0, 5)).Booked[0].Rooms)
	assert.Equal(t, "a 0-3, a 3-5", f.blocks())
	assert.Equal(t, guest, f.live()[0])
}

func (f flat) giveRooms(r booking.Reservation, rooms ...string) {
	must(f.store.Move(f.Context(), f.db, r.ID, booking.AnyVersion, booking.Change{Rooms: rooms}))
}

func (f flat) occupy(room string, from, to int) {
	must(f.store.Book(f.Context(), f.db, room, nights(from, to), booking.Details{}))
}

func TestARoomsSourceLeavesAStocksGuestInThatRoomAlone(t *testing.T) {
	f := newHotel(t, 2)
	f.giveRooms(f.syncTwice(channel, block("guest", 0, 3)).Booked[0], "101")
	f.syncTwice(ical.Source{Name: channel.Name, Room: "101"}, block("other", 10, 12))
	assert.Equal(t, "guest 0-3, other 10-12", f.blocks())
}

func TestAStayThatCannotHaveItsRoomHoldsUpNoOther(t *testing.T) {
	f := newHotel(t, 1)
	stays := f.syncTwice(channel, block("a", 0, 3), block("b", 10, 13), block("c", 13, 15)).Booked
	f.giveRooms(stays[0], "101")
	f.giveRooms(stays[1], "102")
	f.occupy("101", 3, 4)
	assert.Empty(t, f.syncTwice(channel, block("a", 0, 4), block("b", 12, 15), block("c", 10, 12)).Cancelled)
	assert.Equal(t, "a 0-3, a 3-4, c 10-12, b 12-15", f.blocks())
}

func TestAStayThatMovesToWhenItsExtraRoomIsTakenKeepsItsID(t *testing.T) {
	for _, from := range []ical.Source{channel, site} {
		t.Run(from.Stock+from.Room, func(t *testing.T) {
			f := newHotel(t, 1)
			stay := f.syncTwice(from, block("a", 0, 3), block("b", 3, 6)).Booked[0]
			f.giveRooms(stay, append([]string{"101"}, stay.Rooms...)...)
			f.occupy("101", 10, 11)
			f.syncTwice(from, block("a", 10, 13), block("b", 1, 6))
			assert.Equal(t, "b 1-6, a 10-13", f.blocks())
			moved := must(f.store.Get(t.Context(), f.db, stay.ID))
			assert.Equal(t, nights(10, 13), moved.During)
			assert.Equal(t, stay.Rooms, moved.Rooms)
		})
	}
}

func TestAllOfAStayThatWasGivenMoreOfTheStockComesFree(t *testing.T) {
	f := newHotel(t, 2)
	family := f.syncTwice(channel, block("family", 4, 6)).Booked[0]
	must(f.store.Move(t.Context(), f.db, family.ID, booking.AnyVersion, booking.Change{Quantity: 2}))
	must(f.store.BookStock(t.Context(), f.db, channel.Stock, 2, nights(0, 2), booking.Details{}))
	f.syncTwice(channel, block("x", 0, 8), block("y", 0, 8))
	assert.Contains(t, []string{"x 2-8, y 2-8", "y 2-8, x 2-8"}, f.blocks())
}
