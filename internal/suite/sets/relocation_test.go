package sets

import (
	"testing"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func into(r booking.Reservation, names ...string) booking.Relocation {
	return booking.Relocation{ID: r.ID, Version: r.Version, To: booking.Change{Rooms: names}}
}

func TestThreeGuestsRotateRooms(t *testing.T) {
	f := Setup(t)
	a, b, c := f.Book("A", 10, 11), f.Hold(10, 11, "B"), f.Book("C", 10, 11)
	moved := f.MoveAll(into(c, "A"), into(a, "B"), into(b, "C"))
	f.Equal([]booking.ID{c.ID, a.ID, b.ID}, IDs(moved))
	f.Equal([][]string{{"A"}, {"B"}, {"C"}}, RoomsOf(moved))
	f.Equal(b.HeldUntil, moved[2].HeldUntil)
	f.Equal([]booking.Event{booking.EventBooked, booking.EventMoved}, f.Events(a.ID))
}

func TestAdjacentStaysBothShiftADay(t *testing.T) {
	f := Setup(t)
	x, y := f.Book("A", 0, 48), f.Book("A", 48, 96)
	f.MoveAll(Until(x, 24, 72), Until(y, 72, 120))
	f.Book("A", 0, 24)
	f.BlockedBy(x.ID, "A", 71, 72)
}

func TestAMoveThatPicksGetsWhatTheOthersLeave(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2", "U3")
	x, y, z := f.Book("U1", 10, 11), f.Book("U2", 10, 11), f.Book("U3", 10, 11)
	picks := func(r booking.Reservation) booking.Relocation {
		return booking.Relocation{ID: r.ID, Version: booking.AnyVersion, To: booking.Change{From: PoolP}}
	}
	f.Equal([][]string{{"U2"}, {"U1"}, {"U3"}}, RoomsOf(f.MoveAll(picks(x), into(y, "U1"), picks(z))))
	outsider := f.Book("X", 10, 11)
	f.Error(f.RefusedAt(1, booking.ErrSoldOut, Failure(f.S.MoveAll(f.Ctx, f.DB, []booking.Relocation{picks(x), picks(outsider)}))))
}

func TestIfOneMoveIsRefusedNoneIsMade(t *testing.T) {
	f := Setup(t)
	x, y, blocker, ended := f.Book("A", 10, 11), f.Book("B", 10, 11), f.Book("C", 10, 11), f.Book("D", 10, 11)
	ended = f.Must(f.S.Cancel(f.Ctx, f.DB, ended.ID, 1))
	tx := f.Begin()
	refuse := func(want error, second booking.Relocation) error {
		f.T.Helper()
		err := f.RefusedAt(1, want, Failure(f.S.MoveAll(f.Ctx, tx, []booking.Relocation{into(x, "E"), second})))
		f.LeftNothing(tx)
		return err
	}
	f.Equal(blocker.ID, f.Conflict(refuse(booking.ErrAlreadyBooked, into(y, "C"))).With)
	f.Equal(x.ID, f.Conflict(refuse(booking.ErrAlreadyBooked, into(y, "E"))).With)
	f.Error(refuse(booking.ErrStaleVersion, into(booking.Reservation{ID: y.ID, Version: 2}, "F")))
	f.Error(refuse(booking.ErrNotFound, into(booking.Reservation{ID: -1, Version: 1}, "F")))
	f.Error(refuse(booking.ErrCancelled, into(ended, "F")))
	f.Invalid("ID", refuse(booking.ErrInvalid, into(x, "F")))
	f.Invalid("Change", refuse(booking.ErrInvalid, into(y)))
	f.Invalid("version", refuse(booking.ErrInvalid, into(booking.Reservation{ID: y.ID}, "F")))
	f.NoError(tx.Commit(f.Ctx))
	f.Equal(x, f.Get(x.ID))
}
