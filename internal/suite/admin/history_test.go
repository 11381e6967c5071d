package admin

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestHistoryHasEveryChangeAndNoRefusal(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	x, blocker, released := f.Hold(10, 11, "A"), f.Book("C", 0, 24), f.Hold(1, 2, "A")
	f.Must(f.S.Release(f.Ctx, f.DB, released.ID))
	f.Must(f.S.ExtendHold(f.Ctx, f.DB, x.ID, 1, time.Hour))
	clock.Set(At(2))
	f.Reap(f.DB, 1)
	f.Must(f.S.ConfirmLate(f.Ctx, f.DB, x.ID, 2))
	clock.Set(At(3))
	f.Error(Failure(f.S.Move(f.Ctx, f.DB, x.ID, 4, booking.Change{Rooms: Rooms("C")})))
	f.Must(f.S.Move(f.Ctx, f.DB, x.ID, 4, booking.Change{Rooms: Rooms("B", "A"), During: Hours(12, 13)}))
	f.Must(f.S.Edit(f.Ctx, f.DB, x.ID, 5, booking.Edits{Title: new(string)}))
	clock.Set(At(4))
	f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, 6))

	f.Equal([]booking.Entry{
		{Event: booking.EventHeld, At: At(0), Version: 1, Rooms: Rooms("A"), During: Hours(10, 11)},
		{Event: booking.EventExtended, At: At(0), Version: 2, Rooms: Rooms("A"), During: Hours(10, 11)},
		{Event: booking.EventExpired, At: At(1), Version: 3, Rooms: Rooms("A"), During: Hours(10, 11)},
		{Event: booking.EventConfirmed, At: At(2), Version: 4, Rooms: Rooms("A"), During: Hours(10, 11)},
		{Event: booking.EventMoved, At: At(3), Version: 5, Rooms: Rooms("A", "B"), During: Hours(12, 13)},
		{Event: booking.EventEdited, At: At(3), Version: 6, Rooms: Rooms("A", "B"), During: Hours(12, 13)},
		{Event: booking.EventCancelled, At: At(4), Version: 7, Rooms: Rooms("A", "B"), During: Hours(12, 13)},
	}, f.History(x.ID))
	f.Equal([]booking.Event{booking.EventBooked}, f.Events(blocker.ID))
	f.Equal([]booking.Event{booking.EventHeld, booking.EventReleased}, f.Events(released.ID))
}

func TestEditLeavesRoomRowsAlone(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	x := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Title: "old", Owner: "o", Metadata: json.RawMessage(`1`)}))
	const roomRow = "select xmin::text || ctid::text from booking.reservation_room"
	before, title := Scalar[string](f, f.DB, roomRow), "new"

	x.Version, x.Title = 2, title
	f.Equal(x, f.Must(f.S.Edit(f.Ctx, f.DB, x.ID, 1, booking.Edits{Title: &title})))
	x.Version, x.Owner, x.Metadata = 3, "", json.RawMessage(`{"b": 1,  "a": 2}`)
	f.Equal(x, f.Must(f.S.Edit(f.Ctx, f.DB, x.ID, 2, booking.Edits{Owner: new(string), Metadata: x.Metadata})))
	f.ErrorIs(Failure(f.S.Edit(f.Ctx, f.DB, x.ID, 2, booking.Edits{Title: &title})), booking.ErrStaleVersion)
	f.Nil(f.Must(f.S.Edit(f.Ctx, f.DB, x.ID, 3, booking.Edits{Metadata: json.RawMessage(`null`)})).Metadata)
	f.Equal(before, Scalar[string](f, f.DB, roomRow))
	f.Must(f.S.Move(f.Ctx, f.DB, x.ID, 4, booking.Change{During: Hours(10, 12)}))
}

func TestPurgeDeletesOnlyWhatHasEnded(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	cancel := func(r booking.Reservation) booking.Reservation {
		return f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, r.Version))
	}
	cancel(f.Must(f.KeyedBooking(f.DB)))
	f.Hold(100, 101, "reaped")
	f.Book("over", 1, 2)
	clock.Set(At(1))
	f.Reap(f.DB, 10)
	kept := []booking.Reservation{
		f.Hold(1, 2, "not reaped"),
		f.Must(f.S.Book(f.Ctx, f.DB, "being cleaned", Hours(1, 2), booking.Details{Buffer: booking.Buffer{After: 20 * time.Hour}})),
		f.Book("running", 1, 11), f.Book("to come", 11, 12),
	}
	f.Must(f.S.For("other").Book(f.Ctx, f.DB, "over", Hours(1, 2), None))
	clock.Set(At(10))
	cancel(f.Book("cancelled just now", 1, 2))

	f.Equal(2, f.Purge(At(5), 2))
	f.Equal(1, f.Purge(At(5), 2))
	f.Zero(f.Purge(At(5), 2))
	f.Equal(1, f.Purge(At(1000), 10), "a time in the future takes no live reservation")
	f.Equal(IDs(kept), IDs(f.List(booking.Filter{})))
	f.Equal(len(kept)+1, f.Count("booking.reservation_room"))
	f.Zero(f.Count("booking.past_version"))
	f.False(f.Must(f.KeyedBooking(f.DB)).Replayed)
}
