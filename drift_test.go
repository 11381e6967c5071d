package booking_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
)

func (f *fixture) shiftByHand(r booking.Reservation, by time.Duration) {
	f.exec("update booking.reservation set starts_at = $2, ends_at = $3 where id = $1", r.ID, r.During.Start().Add(by), r.During.End().Add(by))
}

func (f *fixture) drift() int {
	f.t.Helper()
	n, err := f.s.CheckDrift(f.ctx, f.db)
	f.NoError(err)
	f.Equal(n, scalar[int](f, f.db, booking.DriftQuery))
	return n
}

func (f *fixture) repair() []booking.Repair {
	f.t.Helper()
	repairs, err := f.s.RepairDrift(f.ctx, f.db)
	f.NoError(err)
	return repairs
}

func (f *fixture) verify() booking.Report {
	f.t.Helper()
	report, err := f.s.Verify(f.ctx, f.db)
	f.NoError(err)
	return report
}

func TestRepairDriftLetsTheReservationWin(t *testing.T) {
	f := setup(t)
	f.Equal(booking.DriftQuery, f.s.DriftQuery())
	moved := f.must(f.s.BookLinked(f.ctx, f.db, rooms("A", "B"), hours(10, 11), booking.Details{Buffer: booking.Buffer{After: time.Hour}}))
	cancelled, revived := f.book("C", 10, 11), f.book("D", 10, 11)
	elsewhere := f.must(f.s.For("t").Book(f.ctx, f.db, "A", hours(10, 11), none))
	f.Zero(f.drift())
	f.Empty(f.repair())

	f.shiftByHand(moved, 4*time.Hour)
	f.shiftByHand(elsewhere, time.Hour)
	f.exec("update booking.reservation set cancelled_at = now() where id = $1", cancelled.ID)
	f.exec("update booking.reservation_room set active = false where reservation_id = $1", revived.ID)
	f.Equal(5, f.drift())
	f.Contains(f.verify().Drift, booking.Drift{Tenant: "t", ID: elsewhere.ID, Room: "A"})

	f.Equal([]booking.Repair{{ID: moved.ID}, {ID: cancelled.ID}, {ID: revived.ID}, {Tenant: "t", ID: elsewhere.ID}}, f.repair())
	f.Zero(f.drift())
	f.Equal(booking.Version(2), f.get(moved.ID).Version)
	f.book("B", 10, 11)
	f.blockedBy(moved.ID, "B", 15.5, 16)
	f.book("C", 10, 11)
	f.blockedBy(revived.ID, "D", 10, 11)
}

func TestRepairDriftUntanglesAnExchangeByHand(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 10, 11), f.book("A", 11, 12)
	f.shiftByHand(x, time.Hour)
	f.shiftByHand(y, -time.Hour)
	f.Equal([]booking.Repair{{ID: x.ID}, {ID: y.ID}}, f.repair())
	f.blockedBy(y.ID, "A", 10, 11)
}

func TestRepairDriftReportsWhatItCannotRepair(t *testing.T) {
	f := setup(t)
	f.torn = true
	behind, stuck, blocker := f.book("A", 9, 10), f.book("A", 10, 11), f.book("A", 11, 12)
	first, second, roomless := f.book("B", 1, 2), f.book("B", 2, 3), f.book("C", 1, 2)
	f.shiftByHand(behind, time.Hour)
	f.shiftByHand(stuck, time.Hour)
	f.shiftByHand(first, 5*time.Hour)
	f.shiftByHand(second, 4*time.Hour)
	f.exec("delete from booking.reservation_room where reservation_id = $1", roomless.ID)

	f.Equal([]booking.Repair{
		{ID: first.ID},
		{ID: behind.ID, Err: &booking.ConflictError{Room: "A", During: hours(10, 11), With: stuck.ID}},
		{ID: stuck.ID, Err: &booking.ConflictError{Room: "A", During: hours(11, 12), With: blocker.ID}},
		{ID: second.ID, Err: &booking.ConflictError{Room: "B", During: hours(6, 7), With: first.ID}},
		{ID: roomless.ID, Err: &booking.InvalidError{Field: "reservation", Reason: "has no rooms"}},
	}, f.repair())
	f.Equal(4, f.drift())
	f.Contains(f.verify().String(), "has no rooms")
}

func TestVerifyFindsOverlapsWithoutTheConstraint(t *testing.T) {
	f := setup(t)
	f.torn = true
	long := f.book("A", 8, 18)
	f.must(f.s.For("t").Book(f.ctx, f.db, "A", hours(8, 18), none))
	f.True(f.verify().OK())

	f.exec("alter table booking.reservation_room drop constraint no_overlap")
	f.Equal([]string{"constraint no_overlap is missing"}, f.verify().Faults)
	x := scalar[booking.ID](f, f.db, rawBooking, "A", at(9), at(10))
	y := scalar[booking.ID](f, f.db, rawBooking, "A", at(17), at(19))
	f.exec(rawBooking, "A", at(19), at(20))

	report := f.verify()
	f.False(report.OK())
	f.Equal([]booking.Overlap{
		{Room: "A", First: long.ID, Second: x, During: hours(9, 10)},
		{Room: "A", First: long.ID, Second: y, During: hours(17, 18)},
	}, report.Overlaps)
}

func TestVerifyFindsAnAlteredConstraint(t *testing.T) {
	f := setup(t)
	f.torn = true
	f.exec(`alter table booking.reservation_room drop constraint no_overlap, drop constraint reservation_room_range,
		drop constraint reservation_room_reservation, add constraint reservation_room_range check (true),
		add constraint no_overlap exclude using gist (room with =, tstzrange(starts_at, ends_at) with &&) where (active)`)
	report := f.verify()
	f.False(report.OK())
	f.ElementsMatch([]string{
		"constraint no_overlap has been altered", "constraint reservation_room_range has been altered",
		"constraint reservation_room_reservation is missing",
	}, report.Faults)
}

func TestAReservationWithoutRoomsPointsToVerify(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1")
	book := func() (booking.Reservation, error) {
		return f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Hold: time.Hour, IdempotencyKey: "k"})
	}
	h, other, date := f.must(book()), f.book("B", 10, 11), f.series(daily(2, 10, 11), "C")[0]
	f.exec("delete from booking.reservation_room where reservation_id in ($1, $2)", h.ID, date.ID)
	for _, err := range []error{
		failure(book()),
		failure(f.s.Confirm(f.ctx, f.db, h.ID, 1)),
		failure(f.s.ConfirmLate(f.ctx, f.db, h.ID, 1)),
		failure(f.s.ExtendHold(f.ctx, f.db, h.ID, 1, time.Hour)),
		failure(f.moving(h, booking.Change{During: hours(12, 13)})(f.db)),
		failure(f.moving(h, booking.Change{From: poolP})(f.db)),
		failure(f.swapping(booking.TradeRooms, other, h)(f.db)),
		failure(f.swapping(booking.TradeTimes, other, h)(f.db)),
		failure(f.s.MoveSeries(f.ctx, f.db, date.ID, 1, booking.SeriesChange{Shift: time.Hour})),
	} {
		f.invalid("reservation", err)
		f.ErrorContains(err, "Verify")
	}
	f.Equal(rooms("A"), f.must(f.moving(h, booking.Change{Rooms: rooms("A")})(f.db)).Rooms)
	f.moveSeries(date, booking.SeriesChange{Rooms: rooms("C")})
}

func TestATimeOutsideTheCalendarIsReadableAndReported(t *testing.T) {
	f := setup(t)
	f.torn = true
	var faults []string
	for i, edit := range [][2]string{
		{"held_until", "infinity"}, {"held_until", "-infinity"}, {"held_until", "200000-01-01Z"},
		{"created_at", "-infinity"}, {"changed_at", "infinity"}, {"cancelled_at", "infinity"}, {"ends_at", "12000-01-01Z"},
	} {
		x := f.hold(float64(i), float64(i+1), "A")
		f.exec("update booking.reservation set "+edit[0]+" = $2::text::timestamptz where id = $1", x.ID, edit[1])
		faults = append(faults, fmt.Sprintf("reservation %d has a %s outside the years 1 to 9999", x.ID, edit[0]))
		f.NoError(failure(json.Marshal(read(f.s.History(f.ctx, f.db, x.ID))(f, func() {}))))
	}
	all := f.list(booking.Filter{})
	f.NoError(failure(json.Marshal(all)))
	f.Equal(9999, all[0].HeldUntil.Year())
	f.Equal(faults, f.verify().Faults)
	f.Len(f.reap(f.db, 10), 1)
}
