package recipes

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	. "github.com/booking/booking/internal/suite/fixture"
)

// The recipes of the examples, under concurrency.

// Twelve orders expire. Their payments then come twice each, while twelve new buyers want the same seats and parking.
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
			return booking.Reservation{}, h.StopSelling(f.Ctx, tx, "double", wholeNight(3))
		case 6:
			return booking.Reservation{}, h.sell(f.Ctx, tx, len(names), 0, 9)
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

// Ten guests all want to change to the one free room.
func TestOneGuestGetsTheFreeRoomAndTheOthersStayWhole(t *testing.T) {
	f := Setup(t)
	h, names := hotel{f.S}, Numbered("U", 11)
	f.NoError(h.open(f.Ctx, f.DB, names))
	f.NoError(h.sell(f.Ctx, f.DB, len(names), 0, 9))
	var stays []booking.Reservation
	for _, room := range names[1:] {
		stays = append(stays, f.BookAll(booking.Request{Rooms: Rooms(room), Stock: "double", During: nights(0, 5)})...)
	}
	f.NoError(h.StopSelling(f.Ctx, f.DB, "double", nights(0, 9)))
	f.Len(f.Race(len(stays), func(i int, tx booking.Querier) (booking.Reservation, error) {
		return h.changeRoom(f.Ctx, tx.(pgx.Tx), stays[i], nights(2, 3).Start(), names[0])
	}, booking.ErrAlreadyBooked), 1)
	f.Len(f.List(booking.Filter{}), len(stays)+1)
	f.Equal(len(stays), Read(occupancy(f.Ctx, f.DB, 2))(f, func() {}))
}

func TestAMemberWhoBooksOrMovesManyTimesAtOnceGetsThreeInAWeek(t *testing.T) {
	f := Setup(t)
	f.NoError(f.S.DefineStock(f.Ctx, f.DB, "quota/17", 3))
	inWeek := func(week int) []booking.Reservation {
		return f.Race(20, func(i int, tx booking.Querier) (booking.Reservation, error) {
			return bookWithinQuota(f.Ctx, tx, f.S, "17", courts[0], At(float64(168*week+8*i)))
		}, booking.ErrSoldOut)
	}
	six := slices.Concat(inWeek(0), inWeek(2))
	f.Len(six, 6)
	f.Len(f.Race(len(six), func(i int, tx booking.Querier) (booking.Reservation, error) {
		return f.Moving(six[i], booking.Change{During: Hours(float64(999+i), float64(1000+i)), Rooms: courts[1:]})(tx)
	}, booking.ErrSoldOut), 3)
}

// retried runs n calls at once, each in Retry, and returns their errors.
func retried(f *Fixture, level pgx.TxIsoLevel, n int, call func(i int, tx pgx.Tx) error) []error {
	errs, policy := make([]error, n), booking.RetryPolicy{Attempts: 100, Tx: pgx.TxOptions{IsoLevel: level}}
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = policy.Do(f.Ctx, f.DB, func(tx pgx.Tx) error { return call(i, tx) }) })
	}
	callers.Wait()
	return errs
}

func TestAPatientGetsNoMoreThanTheLimitByBookingOrByMoving(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead} {
		t.Run(string(level), func(t *testing.T) { testPatientsLimit(Setup(t), level) })
	}
}

func testPatientsLimit(f *Fixture, level pgx.TxIsoLevel) {
	f.Exec(patientTable + "; insert into patient values ('patient')")
	c := clinic{Store: f.S, doctors: []doctor{works("doctor/1", 9, 17, time.Monday)}, now: func() time.Time { return At(0) }}
	var missed []booking.Reservation
	for _, during := range Daily(5, -200, -199) {
		missed = append(missed, f.Must(f.S.Book(f.Ctx, f.DB, "doctor/1", during, booking.Details{Owner: "patient"})))
	}
	errs := retried(f, level, 10, func(i int, tx pgx.Tx) error {
		if i < len(missed) {
			return Failure(c.reschedule(f.Ctx, tx, missed[i], Hours(0, 24)))
		}
		return Failure(c.book(f.Ctx, tx, "patient", Hours(0, 24)))
	})
	f.ElementsMatch(append(make([]error, maxAppointments), slices.Repeat([]error{errTooMany}, 10-maxAppointments)...), errs)
	f.Len(f.List(booking.Filter{Within: Hours(0, 24)}), maxAppointments)
}

// While a doctor's Monday is being cleared, some of the patients move to Friday, and new ones book.
func TestASickDayLosesNoPatientWhoHasMovedAndLeavesNoneBehind(t *testing.T) {
	f := Setup(t)
	c := clinic{Store: f.S, now: func() time.Time { return At(0) }, doctors: []doctor{
		works("sick", 8, 16, time.Monday, time.Friday), works("colleague", 12, 18, time.Monday),
	}}
	monday, friday, patients := Hours(0, 24), Hours(96, 120), Numbered("patient/", 20)
	f.Exec(patientTable)
	f.Exec("insert into patient select unnest($1::text[])", patients)
	var booked []booking.Reservation
	for i, during := range Every(0.5, 12, 8, 8.5) {
		booked = append(booked, f.Must(f.S.Book(f.Ctx, f.DB, "sick", during, booking.Details{Owner: patients[i]})))
	}
	errs := retried(f, pgx.ReadCommitted, len(patients), func(i int, tx pgx.Tx) error {
		switch {
		case i == 10:
			return Failure(c.sickDay(f.Ctx, tx, "sick", monday))
		case i < len(booked) && i%3 == 0:
			return Failure(c.reschedule(f.Ctx, tx, booked[i], friday))
		case i < len(booked):
			return nil
		}
		return Failure(c.book(f.Ctx, tx, patients[i], monday))
	})
	for i, err := range errs {
		if i < len(booked) && i%3 == 0 && err == nil {
			r := f.Get(booked[i].ID)
			f.True(r.Status == booking.Confirmed && r.During.Overlaps(friday), "%+v", r)
		} else if !errors.Is(err, booking.ErrStaleVersion) {
			f.NoError(err)
		}
	}
	left := f.List(booking.Filter{Room: "sick", Within: monday, Statuses: live})
	f.Len(left, 1)
	f.Equal(monday, left[0].During)
	f.Empty(f.List(booking.Filter{Room: "colleague", Within: Hours(0, 12)}), "the colleague is not at work yet")
}

func TestASickAfternoonSparesThePastAndCopesWithAppointmentsOfAnyShape(t *testing.T) {
	f := Setup(t)
	c := clinic{Store: f.S, now: func() time.Time { return At(12) }, doctors: []doctor{
		works("sick", 8, 18, time.Monday), works("colleague", 13, 16, time.Monday),
	}}
	morning := f.Book("sick", 9, 10)
	f.Must(f.S.Book(f.Ctx, f.DB, "sick", Hours(11.5, 12), booking.Details{Buffer: booking.Buffer{After: time.Minute}}))
	f.Must(f.Linking(13, 13.25, "consulting/1", "sick")(f.DB))
	f.Book("sick", 15.5, 16.5)
	tx := f.Begin()
	var outcomes []string
	for _, r := range f.All(c.sickDay(f.Ctx, tx, "sick", Hours(0, 24))) {
		outcomes = append(outcomes, fmt.Sprint(r.During.Start().Format("15:04 "), r.Status, r.Rooms))
	}
	f.Equal([]string{"13:00 confirmed[colleague consulting/1]", "15:30 cancelled[sick]", "11:30 cancelled[sick]"}, outcomes)
	f.Equal(morning, f.Must(f.S.Get(f.Ctx, tx, morning.ID)))
	f.Equal(Hours(13, 13.5), Read(c.slots(Hours(0, 24)))(f, func() {})[2].During, "no slot has passed")
}

// Every tenth meeting overlaps the one before it. Three imports run at once, and then a user is erased twice at once.
func TestAnApplicationAdoptsTheLibraryAmongItsOwnMigrations(t *testing.T) {
	t.Parallel()
	f := SetupOn(t, Connect(t, bookingtest.NewEmptyURL(t), func(*pgxpool.Config) {}), booking.Store{})
	f.NoError(migrate(f.Ctx, f.DB))
	f.Exec(`insert into meeting (user_id, room, starts_at, ends_at)
		select 'user/' || n % 2, 'A', start, start + interval '1 hour'
		from generate_series(1, 2500) n, lateral (select $1::timestamptz + (n - (n % 10 = 0)::int) * interval '1 hour' as start) s`, At(-1))
	together := func(n int, job func() error) {
		errs := make(chan error)
		for range n {
			go func() { errs <- job() }()
		}
		for range n {
			f.NoError(<-errs)
		}
	}
	together(3, func() error {
		return untilDone(f.Ctx, f.DB, func(tx pgx.Tx) (int, error) { return importMeetings(f.Ctx, tx, f.S) })
	})
	f.Equal(2250, f.Count("meeting join booking.reservation r on r.id = reservation_id and ref = meeting.id::text"))
	f.Equal(250, f.Count("meeting where problem = 'overlaps meeting ' || id - 1"))
	f.S.Now = func() time.Time { return At(9999) }
	f.Zero(f.Purge(At(9999), 9), "the foreign key keeps them")

	f.Exec("analyze")
	tx := f.Begin()
	f.Equal([]int64{9, 11}, Read(agenda(f.Ctx, tx, f.S, Hours(8, 11)))(f, func() {}))
	f.NotContains(Scalar[string](f, tx, "explain (format json) "+meetingsByReservation, []int64{1, 2}), "Seq Scan")
	f.NoError(tx.Commit(f.Ctx))

	f.ErrorIs(eraseUser(f.Ctx, f.DB, f.S, ""), booking.ErrInvalid)
	together(2, func() error { return eraseUser(f.Ctx, f.DB, f.S, "user/1") })
	f.Equal([]int{1250, 1000}, []int{f.Count("meeting"), f.Count("booking.reservation")})
}

func TestNoWalkInGetsAheadOfAWaitingCoupleWhileHoldsExpire(t *testing.T) {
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
