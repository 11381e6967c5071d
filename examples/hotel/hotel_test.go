package hotel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	. "github.com/booking/booking/examples/exampletest"
	"github.com/booking/booking/examples/hotel"
)

// where says which stocks and rooms a stay has at an instant.
func where(f fixture, tenant, ref string, t time.Time) (places []string) {
	filter := booking.Filter{Ref: ref, Within: booking.MustRange(t, t.Add(time.Second)), Statuses: []booking.Status{booking.Confirmed}}
	for r, err := range f.store.For(tenant).Reservations(ctx, f.db, filter) {
		Check(err)
		places = append(places, strings.Join(append([]string{r.Stock}, r.Rooms...), " "))
	}
	return places
}

func TestAFullNightIsSoldNoFurtherAndAnOverbookingCanBeSeenAndMovedBack(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Season(ctx, "double", march(25), march(31), 1))
	Check(h.Book(ctx, double("Ada", 25, 27)))
	assert.ErrorIs(t, h.Book(ctx, double("Bob", 25, 27)), booking.ErrSoldOut)
	Check(h.Season(ctx, "double", march(25), march(31), booking.WholeStock))
	Check(h.Book(ctx, double("Bob", 25, 27)))

	assert.ErrorIs(t, h.Book(ctx, double("Cy", 26, 27)), booking.ErrSoldOut)
	assert.ErrorIs(t, ErrorOf(h.OutOfOrder(ctx, "double", "101", nights(26, 27))), booking.ErrSoldOut)
	assert.Len(t, Must(h.Sync(ctx, "rentals", "double", feed(double("Dee", 25, 26)))).Clashes, 1)
	var published strings.Builder
	Check(h.Publish(ctx, "another site", "double", &published))
	assert.Equal(t, 2, strings.Count(published.String(), "BEGIN:VEVENT"))
	assert.Contains(t, published.String(), "DTSTART;VALUE=DATE:20270326")

	for range 2 { // only the night that is full is overbooked, and a repeat changes nothing
		Check(h.Record(ctx, double("Cy", 26, 29)))
		assert.Equal(t, "overbooked [] until 27 Mar 15:00", describe(Must(h.Overbookings(ctx))))
	}
	assert.Equal(t, []string{"double"}, where(h, "adler", "Cy", at(28, 20, Berlin)))
	Check(h.End(ctx, "Bob"))
	assert.Empty(t, Must(h.Overbookings(ctx)))
	assert.ErrorIs(t, h.Book(ctx, double("Eve", 26, 27)), booking.ErrSoldOut)
	h.clock.Set(at(26, 15, Berlin))
	for _, part := range Must(h.CheckIn(ctx, "Cy")) {
		assert.Equal(t, []string{"101"}, part.Rooms)
	}
}

func TestTheDeskGivesTheRoomThatIsFreeLongestAndUpgradesPastAStop(t *testing.T) {
	t.Parallel()
	h := open(t)
	h.clock.Set(at(24, 18, Berlin))
	for range 2 {
		Check(h.Book(ctx, double("Ada", 24, 27)))
		h.clock.Advance(time.Minute)
	}
	repair := Must(h.OutOfOrder(ctx, "double", "101", nights(26, 30)))
	assert.Equal(t, "double [102] until 27 Mar 15:00", describe(Must(h.CheckIn(ctx, "Ada"))))
	Check(h.End(ctx, repair))
	assert.Equal(t, "double [101] until 27 Mar 15:00", describe(Must(h.Move(ctx, "Ada", "double", "101"))))
	Check(h.SetStopped(ctx, "suite", march(24), march(30), true))
	assert.Equal(t, "suite [201] until 27 Mar 15:00", describe(Must(h.Move(ctx, "Ada", "suite", ""))))
}

func TestAnOverbookedGuestGetsARoomThatIsRepairedOrBuilt(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 24, 26)))
	Must(h.OutOfOrder(ctx, "double", "102", booking.MustRange(at(24, 12, Berlin), at(24, 17, Berlin))))
	Check(h.Record(ctx, double("Cy", 24, 26)))
	Check(h.Record(ctx, double("Dee", 25, 26)))
	h.clock.Set(at(24, 19, Berlin))
	assert.ErrorIs(t, h.Book(ctx, double("Eve", 24, 25)), booking.ErrSoldOut)
	assert.NotEmpty(t, Must(h.CheckIn(ctx, "Cy"))[0].Rooms)

	larger := Must(hotel.Open(ctx, h.db, h.store, "adler", Berlin, hotel.Types{"double": {"101", "102", "103"}}))
	assert.Empty(t, Must(larger.Overbookings(ctx)))
	assert.ErrorIs(t, larger.Book(ctx, double("Eve", 25, 26)), booking.ErrSoldOut)
}

func TestAStayWhoseLastNightHasOnlyAMorningIsNotExtended(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 24, 26)))
	Must(h.OutOfOrder(ctx, "double", "102", booking.MustRange(at(24, 12, Berlin), at(26, 12, Berlin))))
	Check(h.Record(ctx, double("Cy", 25, 26)))
	assert.ErrorIs(t, ErrorOf(h.Extend(ctx, "Cy", march(28))), hotel.ErrOverbooked)
}

func TestAGuestGetsTheRoomThatIsNamedThoughALaterNightIsOverbooked(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 27, 28)))
	Check(h.Book(ctx, double("Bob", 27, 28)))
	Check(h.Record(ctx, double("Cy", 24, 29)))
	assert.ErrorIs(t, ErrorOf(h.Move(ctx, "Cy", "double", "102")), hotel.ErrNotDue)
	h.clock.Set(at(24, 16, Berlin))
	for _, room := range []string{"102", "101"} {
		assert.Equal(t, []string{room}, Must(h.Move(ctx, "Cy", "double", room))[0].Rooms)
	}
	assert.Equal(t, []string{hotel.Overbooked}, where(h, "adler", "Cy", at(27, 20, Berlin)))
}

func TestASitesUIDIsNotTheHotelsRef(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("1001", 25, 27)))
	bob := Must(h.Sync(ctx, "rentals", "double", feed(double("1001", 28, 29)))).Booked[0]
	Check(h.End(ctx, "1001"))
	assert.Equal(t, []string{"double"}, where(h, "adler", bob.Ref, at(28, 20, Berlin)))
}

func TestAfterAChangeOfRoomOnlyTheLastPartGrowsAndOnlyItsTypeIsTaken(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 24, 27)))
	h.clock.Set(at(24, 16, Berlin))
	Must(h.CheckIn(ctx, "Ada"))
	h.clock.Set(at(25, 16, Berlin))
	Must(h.Move(ctx, "Ada", "suite", "201"))
	assert.Equal(t, "suite [201] until 29 Mar 15:00", describe(Must(h.Extend(ctx, "Ada", march(29)))))

	suite := double("Bob", 26, 27)
	suite.Type = "suite"
	assert.ErrorIs(t, h.Book(ctx, suite), booking.ErrSoldOut)
	Check(h.Book(ctx, double("Cy", 25, 29)))
	Check(h.Book(ctx, double("Dee", 25, 29)))
	assert.Equal(t, []string{"double 101"}, where(h, "adler", "Ada", at(25, 3, Berlin)))
}

func TestOnlyTheNewNightsOfAnExtensionGoToAnotherRoom(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 24, 26)))
	h.clock.Set(at(24, 16, Berlin))
	Must(h.CheckIn(ctx, "Ada"))
	Must(h.OutOfOrder(ctx, "double", "101", nights(26, 28)))
	h.clock.Set(at(26, 9, Berlin))
	Must(h.Extend(ctx, "Ada", march(28)))
	h.clock.Set(at(26, 15, Berlin))
	assert.Equal(t, "double [102] until 28 Mar 15:00", describe(Must(h.CheckIn(ctx, "Ada"))))
	for _, day := range []int{25, 26} {
		assert.Equal(t, []string{"double 101"}, where(h, "adler", "Ada", at(day, 3, Berlin)))
	}
}

func TestANightRunsFromCheckInToCheckInAndBelongsToOneHotel(t *testing.T) {
	t.Parallel()
	h := open(t)
	other := Must(hotel.Open(ctx, h.db, h.store, "other", Berlin, hotel.Types{"double": {"101"}}))
	Check(h.SetStopped(ctx, "double", march(26), march(27), true))
	assert.ErrorIs(t, h.Book(ctx, double("Bob", 26, 27)), booking.ErrSoldOut)
	Check(h.Book(ctx, double("Cy", 27, 28)))
	h.clock.Set(at(26, 0, Berlin).Add(30 * time.Minute))
	for _, house := range []*hotel.Hotel{h.Hotel, other} {
		Check(house.Book(ctx, double("Ada", 25, 26))) // she leaves on the morning before the stopped night
		Must(house.CheckIn(ctx, "Ada"))
	}
	assert.Equal(t, []int{1, 0}, []int{Must(h.Occupancy(ctx, march(25))), Must(h.Occupancy(ctx, march(26)))})
	assert.ErrorIs(t, ErrorOf(h.Extend(ctx, "Ada", march(27))), booking.ErrSoldOut)
	Check(h.SetStopped(ctx, "double", march(26), march(27), false))
	Must(h.Extend(ctx, "Ada", march(27)))
}

func TestASiteThatCancelsAStayUnderWayLeavesTheNightsThatWereSlept(t *testing.T) {
	t.Parallel()
	h := open(t)
	Must(h.Sync(ctx, "rentals", "double", feed(double("Ada", 24, 29))))
	h.clock.Set(at(24, 15, Berlin))
	Must(h.CheckIn(ctx, "rentals/double/Ada"))
	for _, hour := range []int{7, 14} { // the second is after the Grace
		h.clock.Set(at(25, hour, Berlin))
		Must(h.Sync(ctx, "rentals", "double", feed()))
	}
	assert.Equal(t, []int{1, 0}, []int{Must(h.Occupancy(ctx, march(24))), Must(h.Occupancy(ctx, march(25)))})
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	h := open(t)
	Check(h.Book(ctx, double("Ada", 24, 26)))
	before := Must(h.store.For("adler").List(ctx, h.db, booking.Filter{}))
	assert.ErrorIs(t, ErrorOf(h.CheckIn(ctx, "Ada")), hotel.ErrNotDue)
	h.clock.Set(at(24, 16, Berlin))
	assert.ErrorIs(t, h.End(ctx, ""), hotel.ErrNoStay)
	assert.ErrorIs(t, h.End(ctx, "Bob"), hotel.ErrNoStay)
	assert.ErrorIs(t, h.Book(ctx, double("", 25, 26)), booking.ErrInvalid)
	assert.ErrorIs(t, h.Book(ctx, double("Bob", 22, 23)), booking.ErrInvalid)
	suite := double("Ada", 24, 26)
	suite.Type = "suite"
	for _, other := range []hotel.Stay{double("Ada", 27, 28), double("Ada", 25, 26), suite} {
		assert.ErrorIs(t, h.Book(ctx, other), booking.ErrKeyReused)
		assert.ErrorIs(t, h.Record(ctx, other), booking.ErrKeyReused)
	}
	assert.ErrorIs(t, ErrorOf(h.Extend(ctx, "Ada", march(25))), booking.ErrInvalid)
	assert.ErrorIs(t, ErrorOf(h.Move(ctx, "Ada", "double", "201")), hotel.ErrNoRoom)
	assert.ErrorIs(t, ErrorOf(h.OutOfOrder(ctx, "double", "999", nights(25, 26))), hotel.ErrNoRoom)
	assert.Equal(t, before, Must(h.store.For("adler").List(ctx, h.db, booking.Filter{})))
}
