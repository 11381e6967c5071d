package admin

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestRepairDriftLetsTheReservationWin(t *testing.T) {
	f := Setup(t)
	f.Equal(booking.DriftQuery, f.S.DriftQuery())
	moved := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), Hours(10, 11), booking.Details{Buffer: booking.Buffer{After: time.Hour}}))
	cancelled, revived := f.Book("C", 10, 11), f.Book("D", 10, 11)
	elsewhere := f.Must(f.S.For("t").Book(f.Ctx, f.DB, "A", Hours(10, 11), None))
	f.Zero(f.Drift())
	f.Empty(f.Repair())

	f.ShiftByHand(moved, 4*time.Hour)
	f.ShiftByHand(elsewhere, time.Hour)
	f.Exec("update booking.reservation set cancelled_at = now() where id = $1", cancelled.ID)
	f.Exec("update booking.reservation_room set active = false where reservation_id = $1", revived.ID)
	f.Equal(5, f.Drift())
	f.Contains(f.Verify().Drift, booking.Drift{Tenant: "t", ID: elsewhere.ID, Room: "A"})

	f.Equal([]booking.Repair{{ID: moved.ID}, {ID: cancelled.ID}, {ID: revived.ID}, {Tenant: "t", ID: elsewhere.ID}}, f.Repair())
	f.Zero(f.Drift())
	f.Equal(booking.Version(2), f.Get(moved.ID).Version)
	f.Book("B", 10, 11)
	f.BlockedBy(moved.ID, "B", 15.5, 16)
	f.Book("C", 10, 11)
	f.BlockedBy(revived.ID, "D", 10, 11)
}

func TestRepairDriftUntanglesAnExchangeByHand(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 10, 11), f.Book("A", 11, 12)
	f.ShiftByHand(x, time.Hour)
	f.ShiftByHand(y, -time.Hour)
	f.Equal([]booking.Repair{{ID: x.ID}, {ID: y.ID}}, f.Repair())
	f.BlockedBy(y.ID, "A", 10, 11)
}

func TestRepairDriftReportsWhatItCannotRepair(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	behind, stuck, blocker := f.Book("A", 9, 10), f.Book("A", 10, 11), f.Book("A", 11, 12)
	first, second, roomless := f.Book("B", 1, 2), f.Book("B", 2, 3), f.Book("C", 1, 2)
	f.ShiftByHand(behind, time.Hour)
	f.ShiftByHand(stuck, time.Hour)
	f.ShiftByHand(first, 5*time.Hour)
	f.ShiftByHand(second, 4*time.Hour)
	f.Exec("delete from booking.reservation_room where reservation_id = $1", roomless.ID)

	f.Equal([]booking.Repair{
		{ID: first.ID},
		{ID: behind.ID, Err: &booking.ConflictError{Room: "A", During: Hours(10, 11), With: stuck.ID}},
		{ID: stuck.ID, Err: &booking.ConflictError{Room: "A", During: Hours(11, 12), With: blocker.ID}},
		{ID: second.ID, Err: &booking.ConflictError{Room: "B", During: Hours(6, 7), With: first.ID}},
		{ID: roomless.ID, Err: &booking.InvalidError{Field: "reservation", Reason: "has no rooms"}},
	}, f.Repair())
	f.Equal(4, f.Drift())
	f.Contains(f.Verify().String(), "has no rooms")
}

func TestVerifyFindsOverlapsWithoutTheConstraint(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	long := f.Book("A", 8, 18)
	f.Must(f.S.For("t").Book(f.Ctx, f.DB, "A", Hours(8, 18), None))
	f.True(f.Verify().OK())

	f.Exec("alter table booking.reservation_room drop constraint no_overlap")
	f.Equal([]string{"constraint no_overlap is missing"}, f.Verify().Faults)
	x := Scalar[booking.ID](f, f.DB, RawBooking, "A", At(9), At(10))
	y := Scalar[booking.ID](f, f.DB, RawBooking, "A", At(17), At(19))
	f.Exec(RawBooking, "A", At(19), At(20))

	report := f.Verify()
	f.False(report.OK())
	f.Equal([]booking.Overlap{
		{Room: "A", First: long.ID, Second: x, During: Hours(9, 10)},
		{Room: "A", First: long.ID, Second: y, During: Hours(17, 18)},
	}, report.Overlaps)
}

func TestVerifyFindsAnAlteredConstraint(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	f.Exec(`alter table booking.reservation_room drop constraint no_overlap, drop constraint reservation_room_range,
		drop constraint reservation_room_reservation, add constraint reservation_room_range check (true),
		add constraint no_overlap exclude using gist (room with =, tstzrange(starts_at, ends_at) with &&) where (active)`)
	report := f.Verify()
	f.False(report.OK())
	f.ElementsMatch([]string{
		"constraint no_overlap has been altered", "constraint reservation_room_range has been altered",
		"constraint reservation_room_reservation is missing",
	}, report.Faults)
}

func TestAReservationWithoutRoomsPointsToVerify(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1")
	book := func() (booking.Reservation, error) {
		return f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Hold: time.Hour, IdempotencyKey: "k"})
	}
	h, other, date := f.Must(book()), f.Book("B", 10, 11), f.Series(Daily(2, 10, 11), "C")[0]
	f.Exec("delete from booking.reservation_room where reservation_id in ($1, $2)", h.ID, date.ID)
	for _, err := range []error{
		Failure(book()),
		Failure(f.S.Confirm(f.Ctx, f.DB, h.ID, 1)),
		Failure(f.S.ConfirmLate(f.Ctx, f.DB, h.ID, 1)),
		Failure(f.S.ExtendHold(f.Ctx, f.DB, h.ID, 1, time.Hour)),
		Failure(f.Moving(h, booking.Change{During: Hours(12, 13)})(f.DB)),
		Failure(f.Moving(h, booking.Change{From: PoolP})(f.DB)),
		Failure(f.Swapping(booking.TradeRooms, other, h)(f.DB)),
		Failure(f.Swapping(booking.TradeTimes, other, h)(f.DB)),
		Failure(f.S.MoveSeries(f.Ctx, f.DB, date.ID, 1, booking.SeriesChange{Shift: time.Hour})),
	} {
		f.Invalid("reservation", err)
		f.ErrorContains(err, "Verify")
	}
	f.Equal(Rooms("A"), f.Must(f.Moving(h, booking.Change{Rooms: Rooms("A")})(f.DB)).Rooms)
	f.MoveSeries(date, booking.SeriesChange{Rooms: Rooms("C")})
}

func TestATimeOutsideTheCalendarIsReadableAndReported(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	var faults []string
	for i, edit := range [][2]string{
		{"held_until", "infinity"}, {"held_until", "-infinity"}, {"held_until", "200000-01-01Z"},
		{"created_at", "-infinity"}, {"changed_at", "infinity"}, {"cancelled_at", "infinity"}, {"ends_at", "12000-01-01Z"},
	} {
		x := f.Hold(float64(i), float64(i+1), "A")
		f.Exec("update booking.reservation set "+edit[0]+" = $2::text::timestamptz where id = $1", x.ID, edit[1])
		faults = append(faults, fmt.Sprintf("reservation %d has a %s outside the years 1 to 9999", x.ID, edit[0]))
		f.NoError(Failure(json.Marshal(Read(f.S.History(f.Ctx, f.DB, x.ID))(f, func() {}))))
	}
	all := f.List(booking.Filter{})
	f.NoError(Failure(json.Marshal(all)))
	f.Equal(9999, all[0].HeldUntil.Year())
	f.Equal(faults, f.Verify().Faults)
	f.Len(f.Reap(f.DB, 10), 1)
}

func TestVerifyFindsASequenceThatALogicalCopyHasLeftBehind(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.DefineStock(1)
	f.Buy(1, 10, 11)
	role := f.RoleWithTheDocumentedGrants()
	for _, sequence := range []string{"reservation_id_seq", "reservation_stock_id_seq", "outbox_seq_seq"} {
		tx := f.Begin()
		f.NoError(Failure(tx.Exec(f.Ctx, "alter sequence booking."+sequence+" restart; set local role "+role)))
		report := Read(f.S.Verify(f.Ctx, tx))(f, func() {})
		f.Len(report.Faults, 1)
		f.Contains(report.Faults[0], "sequence "+sequence+" is behind")
		f.NoError(tx.Rollback(f.Ctx))
	}
}

// Without the foreign key, or in a session that skips it, a reservation can be deleted while its rooms stay taken.
func TestARoomRowWithoutItsReservationIsDrift(t *testing.T) {
	f := Setup(t)
	f.Torn = true
	r := f.Book("A", 10, 11)
	f.Exec("alter table booking.reservation_room drop constraint reservation_room_reservation")
	f.Exec("delete from booking.reservation")
	f.Equal([]booking.Drift{{ID: r.ID, Room: "A"}}, f.Verify().Drift)
}
