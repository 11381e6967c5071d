package rooms

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestLinkRules(t *testing.T) {
	rule := booking.AnyOf(booking.Adjacent("C", "A", "B"), booking.Adjacent("B", "X"))
	for set, want := range map[string]bool{
		"AC": true, "AB": true, "ABC": true, "BX": true,
		"BC": false, "ABX": false, "AZ": false, "YZ": false,
	} {
		assert.Equal(t, want, rule(strings.Split(set, "")), set)
	}
	assert.False(t, booking.AnyOf()(Rooms("A", "B")))
}

func TestLinkRuleAppliesToBookingAndMoving(t *testing.T) {
	f := Setup(t)
	f.S.Links = booking.Adjacent("A", "B", "C")

	f.ErrorIs(Failure(f.S.BookLinked(f.Ctx, f.DB, Rooms("C", "A"), Hours(10, 11), None)), booking.ErrNotLinkable)
	x := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("B", "A"), Hours(10, 11), None))
	f.ErrorIs(Failure(f.S.Move(f.Ctx, f.DB, x.ID, x.Version, booking.Change{Rooms: Rooms("A", "C")})), booking.ErrNotLinkable)
	f.Equal(x, f.Get(x.ID))
	f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("Z"), Hours(10, 11), None))
}

func TestLinkedRoomsAreTakenAllOrNone(t *testing.T) {
	f := Setup(t)
	c := f.Book("C", 10, 11)

	conflict := f.Conflict(Failure(booking.BookLinked(f.Ctx, f.DB, Rooms("A", "B", "C"), Hours(10, 11), None)))
	f.Equal(booking.ConflictError{Room: "C", During: Hours(10, 11), With: c.ID}, conflict)
	f.Equal(1, f.Count("booking.reservation"))
	f.Must(booking.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), Hours(10, 11), None))
}

func TestInRoomOrder(t *testing.T) {
	var seen []string
	stop := errors.New("stop")
	given := Rooms("b", "é", "B", "a", "B", "z")
	err := booking.InRoomOrder(given, func(room string) error {
		if seen = append(seen, room); room == "z" {
			return stop
		}
		return nil
	})
	require.ErrorIs(t, err, stop)
	assert.Equal(t, Rooms("B", "a", "b", "z"), seen)
	assert.Equal(t, Rooms("b", "é", "B", "a", "B", "z"), given)
}
