package booking_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
)

func TestBookReturnsWhatGetReads(t *testing.T) {
	f := setup(t)
	f.freeze()
	d := booking.Details{
		Title: `O'Brien's "$1"; -- ☕`, Owner: `u\1`, Metadata: json.RawMessage(` {"b": 1e400, "a": "\ud83d\ude00\\u0000", "a": 2} `),
		Buffer:      booking.Buffer{Before: time.Minute, After: 36 * time.Hour},
		RoomBuffers: map[string]booking.Buffer{"B": {After: time.Second}},
	}
	names := rooms("B", `{"a,b"}`, "NULL", " A")
	r := f.must(booking.Store{Now: f.s.Now}.BookLinked(f.ctx, f.db, names, hours(10, 11), d))

	f.Equal(booking.Reservation{
		ID: r.ID, Version: 1, Status: booking.Confirmed, Rooms: rooms(" A", "B", "NULL", `{"a,b"}`), During: hours(10, 11),
		CreatedAt: at(0), Title: d.Title, Owner: d.Owner, Metadata: d.Metadata, Buffer: d.Buffer, RoomBuffers: d.RoomBuffers,
	}, r)
	f.Equal(r, f.get(r.ID))
	f.Equal(rooms("B", `{"a,b"}`, "NULL", " A"), names, "the caller's slice is left alone")
}

func TestOverlapIsRefusedAndNeighboursAreNot(t *testing.T) {
	f := setup(t)
	x := f.must(booking.Book(f.ctx, f.db, "B", hours(10, 11), none))

	for _, during := range []booking.Range{hours(10, 11), hours(9, 10.5), hours(10.5, 12), hours(9, 12), hours(10.25, 10.5),
		booking.MustRange(at(11).Add(-time.Microsecond), at(12))} {
		err := failure(booking.Book(f.ctx, f.db, "B", during, none))
		f.Equal(booking.ConflictError{Room: "B", During: hours(10, 11), With: x.ID}, f.conflict(err))
		f.EqualError(err, `booking: room "B" is already booked 2027-06-07 10:00/11:00 UTC (reservation 1)`)
	}
	f.book("B", 9, 10)
	f.book("B", 11, 12)
	f.book("b", 10, 11)
	f.book("B ", 10, 11)
}

func TestOverlapAcrossMidnight(t *testing.T) {
	f := setup(t)
	f.blockedBy(f.book("A", 22, 26).ID, "A", 25, 27)
}

func TestTheFirstAndLastYears(t *testing.T) {
	f := setup(t)
	always := booking.MustRange(time.Time{}.Add(time.Microsecond), time.Date(9999, 12, 31, 23, 59, 59, 999_999_000, time.UTC))
	longest := booking.Buffer{Before: 1<<63 - 1, After: 1<<63 - 1}
	r := f.must(f.s.Book(f.ctx, f.db, "A", always, booking.Details{Buffer: longest}))
	f.Equal(always, f.get(r.ID).During)
	f.Equal(always, f.conflict(failure(f.s.Book(f.ctx, f.db, "A", hours(10, 11), none))).During)
}

func TestBookingCommitsAndRollsBackWithTheCaller(t *testing.T) {
	f := setup(t)
	f.exec("create table orders (reservation bigint references booking.reservation)")
	f.book("A", 10, 11)

	tx := f.begin()
	f.NoError(failure(tx.Exec(f.ctx, "insert into orders values (null)")))
	f.ErrorIs(failure(f.s.Book(f.ctx, tx, "A", hours(10, 11), none)), booking.ErrAlreadyBooked)
	b := f.must(f.s.Book(f.ctx, tx, "B", hours(10, 11), none))
	f.NoError(failure(tx.Exec(f.ctx, "update orders set reservation = $1", b.ID)))
	f.NoError(tx.Commit(f.ctx))
	f.Equal(b.ID, scalar[booking.ID](f, f.db, "select reservation from orders"))
	f.blockedBy(b.ID, "B", 10, 11)

	tx, c := f.open("C", 10, 11)
	f.NoError(tx.Rollback(f.ctx))
	f.ErrorIs(failure(f.s.Get(f.ctx, f.db, c.ID)), booking.ErrNotFound)
	f.book("C", 10, 11)
}

func TestMoveChangesTimeRoomsOrBoth(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)

	for _, step := range []struct {
		to     booking.Change
		rooms  []string
		during booking.Range
	}{
		{booking.Change{During: hours(10.5, 11.5)}, rooms("A"), hours(10.5, 11.5)},
		{booking.Change{Rooms: rooms("B", "A")}, rooms("A", "B"), hours(10.5, 11.5)},
		{booking.Change{Rooms: rooms("B", "C"), During: hours(11, 13)}, rooms("B", "C"), hours(11, 13)},
	} {
		moved := f.must(booking.Move(f.ctx, f.db, x.ID, x.Version, step.to))
		x.Version, x.Rooms, x.During = x.Version+1, step.rooms, step.during
		f.Equal(x, moved)
		f.Equal(x, f.get(x.ID))
	}
	f.book("A", 0, 24)
	f.book("B", 10, 11)
	f.blockedBy(x.ID, "C", 12, 14)
}

func TestShortenThenExtendIntoANeighbour(t *testing.T) {
	f := setup(t)
	f.freeze().Set(at(10.5))
	x := f.book("A", 10, 12)
	x = f.must(f.s.Move(f.ctx, f.db, x.ID, x.Version, booking.Change{During: hours(10, 10.5)}))
	y := f.book("A", 10.5, 12)

	err := failure(f.s.Move(f.ctx, f.db, x.ID, x.Version, booking.Change{During: hours(10, 11)}))
	f.Equal(y.ID, f.conflict(err).With)
	f.Equal(x, f.get(x.ID))
}

func TestCancelFreesTheTimeAtOnce(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)

	tx := f.begin()
	cancelled := f.must(booking.Cancel(f.ctx, tx, x.ID, x.Version))
	f.must(f.s.Book(f.ctx, tx, "A", hours(10, 11), none))
	f.NoError(tx.Commit(f.ctx))

	x.Version, x.Status = 2, booking.Cancelled
	f.Equal(x, cancelled)
	f.Equal(x, f.get(x.ID))
	f.ErrorIs(failure(f.s.Cancel(f.ctx, f.db, x.ID, 2)), booking.ErrCancelled)
	f.ErrorIs(failure(f.s.Move(f.ctx, f.db, x.ID, booking.AnyVersion, booking.Change{During: hours(1, 2)})), booking.ErrCancelled)
}

func TestVersionsGuardChanges(t *testing.T) {
	f := setup(t)
	x := f.book("A", 10, 11)
	later := booking.Change{During: hours(12, 13)}
	f.must(f.s.Move(f.ctx, f.db, x.ID, booking.AnyVersion, later))

	for _, v := range []booking.Version{1, 3} {
		for _, err := range []error{failure(f.s.Move(f.ctx, f.db, x.ID, v, later)), failure(f.s.Cancel(f.ctx, f.db, x.ID, v))} {
			var stale *booking.StaleError
			f.ErrorIs(err, booking.ErrStaleVersion)
			f.ErrorAs(err, &stale)
			f.Equal(booking.Version(2), stale.Current)
		}
	}
	for _, id := range []booking.ID{0, -1, x.ID + 1} {
		f.ErrorIs(failure(f.s.Get(f.ctx, f.db, id)), booking.ErrNotFound)
		f.ErrorIs(failure(f.s.Move(f.ctx, f.db, id, 1, later)), booking.ErrNotFound)
		f.ErrorIs(failure(f.s.Cancel(f.ctx, f.db, id, 1)), booking.ErrNotFound)
	}
}

func TestBuffersBlockAddUpAndFollowAMove(t *testing.T) {
	f := setup(t)
	x := f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{
		Buffer:      booking.Buffer{After: 15 * time.Minute},
		RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Hour}},
	}))
	f.Equal(hours(10, 11), f.get(x.ID).During)
	f.blockedBy(x.ID, "A", 11+5.0/60, 12)
	setUp := booking.Details{Buffer: booking.Buffer{Before: 15 * time.Minute}}
	f.Equal(hours(10, 11.25), f.conflict(failure(f.s.Book(f.ctx, f.db, "A", hours(11.25, 12), setUp))).During)
	f.book("A", 11.25, 12)

	f.must(f.s.Move(f.ctx, f.db, x.ID, x.Version, booking.Change{Rooms: rooms("B")}))
	f.blockedBy(x.ID, "B", 8, 9.5)
	f.book("B", 11, 12)
}

func TestReservationJSON(t *testing.T) {
	f := setup(t)
	f.freeze()
	x := f.book("A", 10, 11)
	data, err := json.Marshal(x)
	f.NoError(err)
	f.JSONEq(`{"id": 1, "version": 1, "status": "confirmed", "rooms": ["A"], "title": "", "created_at": "2027-06-07T00:00:00Z",
		"during": {"start": "2027-06-07T10:00:00Z", "end": "2027-06-07T11:00:00Z"}}`, string(data))
	var back booking.Reservation
	f.NoError(json.Unmarshal(data, &back))
	f.Equal(x, back)
}
