package booking_test

import (
	"testing"

	"github.com/booking/booking"
)

func into(r booking.Reservation, names ...string) booking.Relocation {
	return booking.Relocation{ID: r.ID, Version: r.Version, To: booking.Change{Rooms: names}}
}

func until(r booking.Reservation, from, to float64) booking.Relocation {
	return booking.Relocation{ID: r.ID, Version: r.Version, To: booking.Change{During: hours(from, to)}}
}

func (f *fixture) moveAll(moves ...booking.Relocation) []booking.Reservation {
	f.t.Helper()
	return read(f.s.MoveAll(f.ctx, f.db, moves))(f, func() {})
}

func TestThreeGuestsRotateRooms(t *testing.T) {
	f := setup(t)
	a, b, c := f.book("A", 10, 11), f.hold(10, 11, "B"), f.book("C", 10, 11)
	moved := f.moveAll(into(c, "A"), into(a, "B"), into(b, "C"))
	f.Equal([]booking.ID{c.ID, a.ID, b.ID}, ids(moved))
	f.Equal([][]string{{"A"}, {"B"}, {"C"}}, roomsOf(moved))
	f.Equal(b.HeldUntil, moved[2].HeldUntil)
	f.Equal([]booking.Event{booking.EventBooked, booking.EventMoved}, f.events(a.ID))
}

func TestAdjacentStaysBothShiftADay(t *testing.T) {
	f := setup(t)
	x, y := f.book("A", 0, 48), f.book("A", 48, 96)
	f.moveAll(until(x, 24, 72), until(y, 72, 120))
	f.book("A", 0, 24)
	f.blockedBy(x.ID, "A", 71, 72)
}

func TestAMoveThatPicksGetsWhatTheOthersLeave(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2", "U3")
	x, y, z := f.book("U1", 10, 11), f.book("U2", 10, 11), f.book("U3", 10, 11)
	picks := func(r booking.Reservation) booking.Relocation {
		return booking.Relocation{ID: r.ID, Version: booking.AnyVersion, To: booking.Change{From: poolP}}
	}
	f.Equal([][]string{{"U2"}, {"U1"}, {"U3"}}, roomsOf(f.moveAll(picks(x), into(y, "U1"), picks(z))))
	outsider := f.book("X", 10, 11)
	f.Error(f.refusedAt(1, booking.ErrSoldOut, failure(f.s.MoveAll(f.ctx, f.db, []booking.Relocation{picks(x), picks(outsider)}))))
}

func TestIfOneMoveIsRefusedNoneIsMade(t *testing.T) {
	f := setup(t)
	x, y, blocker, ended := f.book("A", 10, 11), f.book("B", 10, 11), f.book("C", 10, 11), f.book("D", 10, 11)
	ended = f.must(f.s.Cancel(f.ctx, f.db, ended.ID, 1))
	tx := f.begin()
	refuse := func(want error, second booking.Relocation) error {
		f.t.Helper()
		err := f.refusedAt(1, want, failure(f.s.MoveAll(f.ctx, tx, []booking.Relocation{into(x, "E"), second})))
		f.leftNothing(tx)
		return err
	}
	f.Equal(blocker.ID, f.conflict(refuse(booking.ErrAlreadyBooked, into(y, "C"))).With)
	f.Equal(x.ID, f.conflict(refuse(booking.ErrAlreadyBooked, into(y, "E"))).With)
	f.Error(refuse(booking.ErrStaleVersion, into(booking.Reservation{ID: y.ID, Version: 2}, "F")))
	f.Error(refuse(booking.ErrNotFound, into(booking.Reservation{ID: -1, Version: 1}, "F")))
	f.Error(refuse(booking.ErrCancelled, into(ended, "F")))
	f.invalid("ID", refuse(booking.ErrInvalid, into(x, "F")))
	f.invalid("Change", refuse(booking.ErrInvalid, into(y)))
	f.invalid("version", refuse(booking.ErrInvalid, into(booking.Reservation{ID: y.ID}, "F")))
	f.NoError(tx.Commit(f.ctx))
	f.Equal(x, f.get(x.ID))
}
