package booking_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
)

func TestLinkRules(t *testing.T) {
	rule := booking.AnyOf(booking.Adjacent("C", "A", "B"), booking.Adjacent("B", "X"))
	for set, want := range map[string]bool{
		"AC": true, "AB": true, "ABC": true, "BX": true,
		"BC": false, "ABX": false, "AZ": false, "YZ": false,
	} {
		assert.Equal(t, want, rule(strings.Split(set, "")), set)
	}
	assert.False(t, booking.AnyOf()(rooms("A", "B")))
}

func TestLinkRuleAppliesToBookingAndMoving(t *testing.T) {
	f := setup(t)
	f.s.Links = booking.Adjacent("A", "B", "C")

	f.ErrorIs(failure(f.s.BookLinked(f.ctx, f.db, rooms("C", "A"), hours(10, 11), none)), booking.ErrNotLinkable)
	x := f.must(f.s.BookLinked(f.ctx, f.db, rooms("B", "A"), hours(10, 11), none))
	f.ErrorIs(failure(f.s.Move(f.ctx, f.db, x.ID, x.Version, booking.Change{Rooms: rooms("A", "C")})), booking.ErrNotLinkable)
	f.Equal(x, f.get(x.ID))
	f.must(f.s.BookLinked(f.ctx, f.db, rooms("Z"), hours(10, 11), none))
}

func TestLinkedRoomsAreTakenAllOrNone(t *testing.T) {
	f := setup(t)
	c := f.book("C", 10, 11)

	conflict := f.conflict(failure(booking.BookLinked(f.ctx, f.db, rooms("A", "B", "C"), hours(10, 11), none)))
	f.Equal(booking.ConflictError{Room: "C", During: hours(10, 11), With: c.ID}, conflict)
	f.Equal(1, f.count("booking.reservation"))
	f.must(booking.BookLinked(f.ctx, f.db, rooms("A", "B"), hours(10, 11), none))
}

func TestInRoomOrder(t *testing.T) {
	var seen []string
	stop := errors.New("stop")
	given := rooms("b", "é", "B", "a", "B", "z")
	err := booking.InRoomOrder(given, func(room string) error {
		if seen = append(seen, room); room == "z" {
			return stop
		}
		return nil
	})
	require.ErrorIs(t, err, stop)
	assert.Equal(t, rooms("B", "a", "b", "z"), seen)
	assert.Equal(t, rooms("b", "é", "B", "a", "B", "z"), given)
}
