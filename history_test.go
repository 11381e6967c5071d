package booking_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
)

func (f *fixture) history(id booking.ID) []booking.Entry {
	f.t.Helper()
	entries, err := f.s.History(f.ctx, f.db, id)
	f.NoError(err)
	return entries
}

func (f *fixture) events(id booking.ID) (events []booking.Event) {
	f.t.Helper()
	for _, e := range f.history(id) {
		events = append(events, e.Event)
	}
	return events
}

func (f *fixture) purge(before time.Time, limit int) int {
	f.t.Helper()
	n, err := f.s.Purge(f.ctx, f.db, before, limit)
	f.NoError(err)
	return n
}

func TestHistoryHasEveryChangeAndNoRefusal(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	x, blocker, released := f.hold(10, 11, "A"), f.book("C", 0, 24), f.hold(1, 2, "A")
	f.must(f.s.Release(f.ctx, f.db, released.ID))
	f.must(f.s.ExtendHold(f.ctx, f.db, x.ID, 1, time.Hour))
	clock.Set(at(2))
	f.reap(f.db, 1)
	f.must(f.s.ConfirmLate(f.ctx, f.db, x.ID, 2))
	clock.Set(at(3))
	f.Error(failure(f.s.Move(f.ctx, f.db, x.ID, 4, booking.Change{Rooms: rooms("C")})))
	f.must(f.s.Move(f.ctx, f.db, x.ID, 4, booking.Change{Rooms: rooms("B", "A"), During: hours(12, 13)}))
	f.must(f.s.Edit(f.ctx, f.db, x.ID, 5, booking.Edits{Title: new(string)}))
	clock.Set(at(4))
	f.must(f.s.Cancel(f.ctx, f.db, x.ID, 6))

	f.Equal([]booking.Entry{
		{Event: booking.EventHeld, At: at(0), Version: 1, Rooms: rooms("A"), During: hours(10, 11)},
		{Event: booking.EventExtended, At: at(0), Version: 2, Rooms: rooms("A"), During: hours(10, 11)},
		{Event: booking.EventExpired, At: at(1), Version: 3, Rooms: rooms("A"), During: hours(10, 11)},
		{Event: booking.EventConfirmed, At: at(2), Version: 4, Rooms: rooms("A"), During: hours(10, 11)},
		{Event: booking.EventMoved, At: at(3), Version: 5, Rooms: rooms("A", "B"), During: hours(12, 13)},
		{Event: booking.EventEdited, At: at(3), Version: 6, Rooms: rooms("A", "B"), During: hours(12, 13)},
		{Event: booking.EventCancelled, At: at(4), Version: 7, Rooms: rooms("A", "B"), During: hours(12, 13)},
	}, f.history(x.ID))
	f.Equal([]booking.Event{booking.EventBooked}, f.events(blocker.ID))
	f.Equal([]booking.Event{booking.EventHeld, booking.EventReleased}, f.events(released.ID))
}

func TestEditLeavesRoomRowsAlone(t *testing.T) {
	f := setup(t)
	x := f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Title: "old", Owner: "o", Metadata: json.RawMessage(`1`)}))
	const roomRow = "select xmin::text || ctid::text from booking.reservation_room"
	before, title := scalar[string](f, f.db, roomRow), "new"

	x.Version, x.Title = 2, title
	f.Equal(x, f.must(f.s.Edit(f.ctx, f.db, x.ID, 1, booking.Edits{Title: &title})))
	x.Version, x.Owner, x.Metadata = 3, "", json.RawMessage(`{"b": 1,  "a": 2}`)
	f.Equal(x, f.must(f.s.Edit(f.ctx, f.db, x.ID, 2, booking.Edits{Owner: new(string), Metadata: x.Metadata})))
	f.ErrorIs(failure(f.s.Edit(f.ctx, f.db, x.ID, 2, booking.Edits{Title: &title})), booking.ErrStaleVersion)
	f.Nil(f.must(f.s.Edit(f.ctx, f.db, x.ID, 3, booking.Edits{Metadata: json.RawMessage(`null`)})).Metadata)
	f.Equal(before, scalar[string](f, f.db, roomRow))
	f.must(f.s.Move(f.ctx, f.db, x.ID, 4, booking.Change{During: hours(10, 12)}))
}

func TestPurgeDeletesOnlyWhatHasEnded(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	cancel := func(r booking.Reservation) booking.Reservation {
		return f.must(f.s.Cancel(f.ctx, f.db, r.ID, r.Version))
	}
	cancel(f.must(f.keyedBooking(f.db)))
	f.hold(100, 101, "reaped")
	f.book("over", 1, 2)
	clock.Set(at(1))
	f.reap(f.db, 10)
	kept := []booking.Reservation{
		f.hold(1, 2, "not reaped"),
		f.must(f.s.Book(f.ctx, f.db, "being cleaned", hours(1, 2), booking.Details{Buffer: booking.Buffer{After: 20 * time.Hour}})),
		f.book("running", 1, 11), f.book("to come", 11, 12),
	}
	f.must(f.s.For("other").Book(f.ctx, f.db, "over", hours(1, 2), none))
	clock.Set(at(10))
	cancel(f.book("cancelled just now", 1, 2))

	f.Equal(2, f.purge(at(5), 2))
	f.Equal(1, f.purge(at(5), 2))
	f.Zero(f.purge(at(5), 2))
	f.Equal(1, f.purge(at(1000), 10), "a time in the future takes no live reservation")
	f.Equal(ids(kept), ids(f.list(booking.Filter{})))
	f.Equal(len(kept)+1, f.count("booking.reservation_room"))
	f.Zero(f.count("booking.past_version"))
	f.False(f.must(f.keyedBooking(f.db)).Replayed)
}
