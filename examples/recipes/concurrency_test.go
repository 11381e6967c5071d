package recipes

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// The recipes of the examples, under concurrency.

// Twelve orders lapse. Their payments then come twice each, while twelve new buyers want the same seats and parking.
func TestABoxOfficeSellsWholeOrdersWhileLatePaymentsRaceNewBuyers(t *testing.T) {
	f := Setup(t)
	const sales, party = 12, 3
	clock := f.Freeze()
	office := boxOffice{Store: f.S, show: Hours(20, 23)}
	for _, row := range Numbered("row", sales/2) {
		office.rows = append(office.rows, Numbered(row+"/", 3*party))
	}
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "parking", sales))
	f.NoError(Failure(f.DB.Exec(f.Ctx, boxOfficeTables)))
	// atOnce has no Retry, so a deadlock fails the test.
	atOnce := func(n int, call func(i int, tx pgx.Tx) error, refusals ...error) {
		f.Race(n, func(i int, tx booking.Querier) (booking.Reservation, error) {
			return booking.Reservation{}, call(i, tx.(pgx.Tx))
		}, refusals...)
	}
	old, late := Numbered("old", sales), Numbered("late", sales)
	atOnce(2*sales, func(i int, tx pgx.Tx) error { return Failure(office.hold(f.Ctx, tx, old[i/2], party)) })
	clock.Advance(5 * time.Minute)
	atOnce(sales, func(i int, tx pgx.Tx) error { return Failure(office.extend(f.Ctx, tx, old[i])) })
	clock.Advance(time.Hour)

	followUps, confirmed := make([]followUp, 2*sales), make([][]booking.Reservation, 2*sales)
	atOnce(3*sales, func(i int, tx pgx.Tx) (err error) {
		if i >= 2*sales {
			return Failure(office.hold(f.Ctx, tx, late[i-2*sales], party))
		}
		followUps[i], confirmed[i], err = office.paid(f.Ctx, tx, old[i/2], "for "+old[i/2])
		return err
	}, booking.ErrSoldOut)
	for webhooks := range slices.Chunk(followUps, 2) {
		f.Contains([][]followUp{{refundLate, nothingToDo}, {nothingToDo, sendTickets}}, slices.Sorted(slices.Values(webhooks)))
	}
	paid := slices.DeleteFunc(confirmed, func(lines []booking.Reservation) bool { return lines == nil })
	atOnce(len(paid), func(i int, tx pgx.Tx) error {
		return Failure(office.refund(f.Ctx, tx, paid[i][0], paid[i][0].Rooms[0]))
	})

	count := func(status booking.Status) (seats, cars int) {
		for _, r := range f.List(booking.Filter{Statuses: []booking.Status{status}}) {
			seats, cars = seats+len(r.Rooms), cars+r.Quantity
		}
		return seats, cars
	}
	seats, cars := count(booking.Confirmed)
	f.Equal([]int{(party - 1) * len(paid), len(paid)}, []int{seats, cars})
	seats, cars = count(booking.Held)
	f.Equal([]int{party * (sales - len(paid)), sales - len(paid)}, []int{seats, cars}, "new buyers have the rest of the parking, with seats")
}

// Guests race for two nights, while the season is set again and a third night is closed. Then they all arrive at once.
func TestAHotelSellsItsRoomsButOneOutOfOrderAndEachGuestGetsOne(t *testing.T) {
	f := Setup(t)
	h, names := hotel{f.S}, Numbered("U", 12)
	f.NoError(h.open(f.Ctx, f.DB, names))
	f.NoError(h.sell(f.Ctx, f.DB, len(names), 0, 9))
	f.NoError(h.outOfOrder(f.Ctx, f.DB, names[0], nights(2, 5)))
	stays := f.Race(24, func(i int, tx booking.Querier) (booking.Reservation, error) {
		switch i % 12 {
		case 0:
			return booking.Reservation{}, h.sell(f.Ctx, tx, 0, 3, 3)
		case 6:
			return booking.Reservation{}, h.sell(f.Ctx, tx, len(names), 0, 2)
		}
		return h.book(f.Ctx, tx, "guest", nights(1, 3))
	}, booking.ErrSoldOut)
	stays = slices.DeleteFunc(stays, func(r booking.Reservation) bool { return r.ID == 0 })
	arrived := f.Race(len(stays), func(i int, tx booking.Querier) (booking.Reservation, error) { return h.checkIn(f.Ctx, tx, stays[i]) })
	f.ElementsMatch(names[1:], slices.Concat(RoomsOf(arrived)...))
	f.ErrorIs(Failure(h.book(f.Ctx, f.DB, "guest", nights(3, 4))), booking.ErrSoldOut)

	overbooked := f.Race(5, func(_ int, tx booking.Querier) (booking.Reservation, error) {
		return h.record(f.Ctx, tx, "channel", nights(2, 3))
	}, booking.ErrSoldOut)
	f.Len(overbooked, 1)
	f.Equal(len(names), Read(occupancy(f.Ctx, f.DB, 2))(f, func() {}))
	f.ErrorIs(Failure(h.checkIn(f.Ctx, f.DB, overbooked[0])), booking.ErrSoldOut, "as the manual says, an overbooked guest has no room")
	f.Zero(f.Deadlocks())
}

func TestAMemberWhoBooksTwentyTimesAtOnceGetsThree(t *testing.T) {
	f := Setup(t)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "quota/17", 3))
	f.Len(f.Race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, Failure(bookWithinQuota(f.Ctx, tx, f.S, "17", Hours(float64(8*i), float64(8*i+1))))
	}, booking.ErrSoldOut), 3)
	f.Len(f.List(booking.Filter{Room: "court"}), 3)
}

func TestNoWalkInGetsAheadOfAWaitingCoupleWhileHoldsLapse(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.Exec(waitlistTable)
	f.DefineStock(2)
	class := waitlist{store: f.S, stock: "S", during: Hours(18, 19)}
	for _, hold := range []time.Duration{3 * time.Minute, 9 * time.Minute} {
		f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, class.during, booking.Details{Hold: hold}))
	}
	f.NoError(class.join(f.Ctx, f.DB, "couple", 2))

	errs := make([]error, 12)
	var walkIns sync.WaitGroup
	for i := range errs {
		walkIns.Go(func() {
			clock.Advance(time.Minute)
			errs[i] = class.join(f.Ctx, f.DB, "walk-in", 1)
		})
	}
	walkIns.Wait()
	f.Equal(make([]error, len(errs)), errs)
	booked := f.List(booking.Filter{Statuses: []booking.Status{booking.Confirmed}})
	f.Len(booked, 1)
	f.Equal("couple", booked[0].Owner)
}
