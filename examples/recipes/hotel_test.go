package recipes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// nights runs from 15:00 on one day, counted from Monday, to 11:00 on a later one.
func nights(arrival, departure int) booking.Range {
	return booking.MustRange(at(0).AddDate(0, 0, arrival).Add(15*time.Hour), at(0).AddDate(0, 0, departure).Add(11*time.Hour))
}

// A hotel sells doubles by count, and chooses the room when the guest arrives. The stock and the pool have one name.
type hotel struct{ booking.Store }

// open gives the stock one more than there are rooms, to record an overbooking. Allotments keep that one off sale.
func (h hotel) open(ctx context.Context, tx booking.Querier, rooms []string) error {
	if err := h.DefinePool(ctx, tx, "double", rooms); err != nil {
		return err
	}
	if err := h.DefineStock(ctx, tx, "double", len(rooms)+1); err != nil {
		return err
	}
	return h.Allot(ctx, tx, "double", []booking.Allotment{{During: nights(-36500, 36500), Quantity: 0}}) // until a season opens
}

// sell offers so many on each of some nights. With an allotment for each night, guests for different nights do not queue.
func (h hotel) sell(ctx context.Context, tx booking.Querier, quantity, firstNight, lastNight int) error {
	var season []booking.Allotment
	for night := firstNight; night <= lastNight; night++ {
		arrival := nights(night, night+1).Start()
		season = append(season, booking.Allotment{During: booking.MustRange(arrival, arrival.AddDate(0, 0, 1)), Quantity: quantity})
	}
	return h.Allot(ctx, tx, "double", season)
}

func (h hotel) book(ctx context.Context, tx booking.Querier, guest string, stay booking.Range) (booking.Reservation, error) {
	return h.BookStock(ctx, tx, "double", 1, stay, booking.Details{Owner: guest})
}

// record books a stay that a channel has already confirmed.
func (h hotel) record(ctx context.Context, tx booking.Querier, guest string, stay booking.Range) (booking.Reservation, error) {
	h.IgnoreAllotments = true
	return h.book(ctx, tx, guest, stay)
}

// outOfOrder takes the room, and one of the stock with it, so that the type is not sold once too often.
func (h hotel) outOfOrder(ctx context.Context, tx booking.Querier, room string, during booking.Range) error {
	h.IgnoreAllotments = true
	_, err := h.BookAll(ctx, tx, []booking.Request{
		{Rooms: []string{room}, Stock: "double", During: during, Details: booking.Details{Owner: "maintenance"}},
	})
	return err
}

// checkIn gives a stay the free room that is next needed soonest, which leaves the others for longer stays.
func (h hotel) checkIn(ctx context.Context, tx booking.Querier, stay booking.Reservation) (booking.Reservation, error) {
	ahead := booking.MustRange(stay.During.Start(), stay.During.End().AddDate(0, 1, 0))
	free, err := h.FreeByRoom(ctx, tx, booking.Search{Pool: stay.Stock, Within: ahead})
	if err != nil {
		return booking.Reservation{}, err
	}
	freeUntil := func(room string) time.Time { return append(free[room], booking.Range{})[0].End() }
	tightestFirst := slices.Sorted(maps.Keys(free))
	slices.SortStableFunc(tightestFirst, func(a, b string) int { return freeUntil(a).Compare(freeUntil(b)) })
	return h.Move(ctx, tx, stay.ID, stay.Version, booking.Change{From: booking.Choice{Among: tightestFirst}})
}

// occupancy counts the guests of a night.
func occupancy(ctx context.Context, tx booking.Querier, night int) (n int, err error) {
	err = tx.QueryRow(ctx, `
		select coalesce(sum(quantity), 0) from booking.reservation_view
		where stock = 'double' and live and owner <> 'maintenance' and during && $1`, nights(night, night+1)).Scan(&n)
	return n, err
}

func Example_hotel() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	var h hotel
	check(h.open(ctx, db, []string{"101", "102"}))
	check(h.sell(ctx, db, 2, 0, 89))   // summer
	check(h.sell(ctx, db, 1, 90, 179)) // winter
	left, err := h.Left(ctx, db, booking.Search{Stock: "double"}, []booking.Range{nights(0, 1), nights(90, 91), nights(180, 181)})
	check(err)
	fmt.Println("on sale:", left)

	// Room 102 is to be repainted. The first guest gets it, as the second stays into those days.
	check(h.outOfOrder(ctx, db, "102", nights(3, 5)))
	for _, during := range []booking.Range{nights(1, 3), nights(2, 5)} {
		stay, err := h.book(ctx, db, "guest", during)
		check(err)
		stay, err = h.checkIn(ctx, db, stay)
		check(err)
		fmt.Println("checked in:", stay.Rooms)
	}

	// A stop-sell closes one night, and a week's stay is told which.
	check(h.sell(ctx, db, 0, 12, 12))
	_, err = h.book(ctx, db, "guest", nights(10, 17))
	fmt.Println(err)

	// A channel has confirmed a third stay for a night that is full.
	_, err = h.record(ctx, db, "channel", nights(2, 3))
	check(err)
	for night := 2; night <= 3; night++ {
		guests, err := occupancy(ctx, db, night)
		check(err)
		fmt.Printf("night %d: %d staying\n", night, guests)
	}
	// Output:
	// on sale: [2 1 0]
	// checked in: [102]
	// checked in: [101]
	// booking: sold out (stock "double"): the allotment is too small at 2027-06-19T15:00:00Z
	// night 2: 3 staying
	// night 3: 1 staying
}
