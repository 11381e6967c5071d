package recipes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// nights runs from 15:00 on one day, counted from Monday, to 11:00 on a later one.
func nights(arrival, departure int) booking.Range {
	return booking.MustRange(at(0).AddDate(0, 0, arrival).Add(15*time.Hour), at(0).AddDate(0, 0, departure).Add(11*time.Hour))
}

// wholeNight runs from one day's check-in to the next day's, so that nights leave no gap between them.
func wholeNight(night int) booking.Range {
	return booking.MustRange(nights(night, night+1).Start(), nights(night+1, night+2).Start())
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
		season = append(season, booking.Allotment{During: wholeNight(night), Quantity: quantity})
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

// checkIn gives a stay a room for each double that it has. It prefers the rooms that are next needed soonest, which leaves the others for longer stays.
func (h hotel) checkIn(ctx context.Context, tx booking.Querier, stay booking.Reservation) (booking.Reservation, error) {
	ahead := booking.MustRange(stay.During.Start(), stay.During.End().AddDate(0, 1, 0))
	free, err := h.FreeByRoom(ctx, tx, booking.Search{Pool: stay.Stock, Within: ahead})
	if err != nil {
		return booking.Reservation{}, err
	}
	freeUntil := func(room string) time.Time { return append(free[room], booking.Range{})[0].End() }
	tightestFirst := slices.Sorted(maps.Keys(free))
	slices.SortStableFunc(tightestFirst, func(a, b string) int { return freeUntil(a).Compare(freeUntil(b)) })
	return h.Move(ctx, tx, stay.ID, stay.Version, booking.Change{From: booking.Choice{Among: tightestFirst, Count: stay.Quantity}})
}

// changeRoom moves the rest of a stay to other rooms. The first part still says who slept in the old ones.
// Store the ID that it returns beside the stay's. Run it in booking.Retry, which takes the split back if the move is refused.
func (h hotel) changeRoom(ctx context.Context, tx pgx.Tx, stay booking.Reservation, from time.Time, rooms ...string) (booking.Reservation, error) {
	_, rest, err := h.Split(ctx, tx, stay.ID, stay.Version, from)
	if err != nil {
		return booking.Reservation{}, err
	}
	return h.Move(ctx, tx, rest.ID, rest.Version, booking.Change{Rooms: rooms})
}

// occupancy counts the doubles that guests have at midnight. An instant meets only one part of a stay that has been split.
func occupancy(ctx context.Context, tx booking.Querier, night int) (n int, err error) {
	err = tx.QueryRow(ctx, `
		select coalesce(sum(quantity), 0) from booking.reservation_view
		where stock = 'double' and live and owner <> 'maintenance' and during @> $1::timestamptz`, at(float64(24*(night+1)))).Scan(&n)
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

	// A stop closes one night of the winter, and a week's stay is told which. Editing the season does not open it.
	check(h.StopSelling(ctx, db, "double", wholeNight(100)))
	check(h.sell(ctx, db, 1, 90, 179))
	_, err = h.book(ctx, db, "guest", nights(98, 105))
	fmt.Println(err)
	check(h.ResumeSelling(ctx, db, "double", wholeNight(100)))
	left, err = h.Left(ctx, db, booking.Search{Stock: "double"}, []booking.Range{nights(100, 101)})
	check(err)
	fmt.Println("on sale again:", left)

	// A family takes both doubles. Later a guest changes room after two nights.
	family, err := h.BookStock(ctx, db, "double", 2, nights(10, 12), booking.Details{Owner: "family"})
	check(err)
	family, err = h.checkIn(ctx, db, family)
	check(err)
	fmt.Println("checked in:", family.Rooms)
	stay, err := h.book(ctx, db, "guest", nights(20, 25))
	check(err)
	stay, err = h.checkIn(ctx, db, stay)
	check(err)
	var rest booking.Reservation
	check(booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
		rest, err = h.changeRoom(ctx, tx, stay, nights(22, 23).Start(), "102")
		return err
	}))
	fmt.Println("from", stay.Rooms, "to", rest.Rooms, "for", rest.During)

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
	// booking: sold out (stock "double"): sales are stopped or the allotment is too small at 2027-09-15T15:00:00Z
	// on sale again: [1]
	// checked in: [101 102]
	// from [101] to [102] for 2027-06-29 15:00/2027-07-02 11:00 UTC
	// night 2: 3 staying
	// night 3: 1 staying
}
