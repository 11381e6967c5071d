package rooms

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestBookReturnsWhatGetReads(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	d := booking.Details{
		Title: `O'Brien's "$1"; -- ☕`, Owner: `u\1`, Metadata: json.RawMessage(` {"b": 1e400, "a": "\ud83d\ude00\\u0000", "a": 2} `),
		Buffer:      booking.Buffer{Before: time.Minute, After: 36 * time.Hour},
		RoomBuffers: map[string]booking.Buffer{"B": {After: time.Second}},
	}
	names := Rooms("B", `{"a,b"}`, "NULL", " A")
	r := f.Must(booking.Store{Now: f.S.Now}.BookLinked(f.Ctx, f.DB, names, Hours(10, 11), d))

	f.Equal(booking.Reservation{
		ID: r.ID, Version: 1, Status: booking.Confirmed, Rooms: Rooms(" A", "B", "NULL", `{"a,b"}`), During: Hours(10, 11),
		CreatedAt: At(0), ChangedAt: At(0), Title: d.Title, Owner: d.Owner, Metadata: d.Metadata, Buffer: d.Buffer, RoomBuffers: d.RoomBuffers,
	}, r)
	f.Equal(r, f.Get(r.ID))
	f.Equal(Rooms("B", `{"a,b"}`, "NULL", " A"), names, "the caller's slice is left alone")
}

func TestOverlapIsRefusedAndNeighboursAreNot(t *testing.T) {
	f := Setup(t)
	x := f.Must(booking.Book(f.Ctx, f.DB, "B", Hours(10, 11), None))

	for _, during := range []booking.Range{Hours(10, 11), Hours(9, 10.5), Hours(10.5, 12), Hours(9, 12), Hours(10.25, 10.5),
		booking.MustRange(At(11).Add(-time.Microsecond), At(12))} {
		err := Failure(booking.Book(f.Ctx, f.DB, "B", during, None))
		f.Equal(booking.ConflictError{Room: "B", During: Hours(10, 11), With: x.ID}, f.Conflict(err))
		f.EqualError(err, `booking: room "B" is already booked 2027-06-07 10:00/11:00 UTC (reservation 1)`)
	}
	f.Book("B", 9, 10)
	f.Book("B", 11, 12)
	f.Book("b", 10, 11)
	f.Book("B ", 10, 11)
}

func TestOverlapAcrossMidnight(t *testing.T) {
	f := Setup(t)
	f.BlockedBy(f.Book("A", 22, 26).ID, "A", 25, 27)
}

func TestTheFirstAndLastYears(t *testing.T) {
	f := Setup(t)
	always := booking.MustRange(time.Time{}.Add(time.Microsecond), time.Date(9999, 12, 31, 23, 59, 59, 999_999_000, time.UTC))
	longest := booking.Buffer{Before: 1<<63 - 1, After: 1<<63 - 1}
	r := f.Must(f.S.Book(f.Ctx, f.DB, "A", always, booking.Details{Buffer: longest}))
	f.Equal(always, f.Get(r.ID).During)
	f.Equal(always, f.Conflict(Failure(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), None))).During)
}

func TestBookingCommitsAndRollsBackWithTheCaller(t *testing.T) {
	f := Setup(t)
	f.Exec("create table orders (reservation bigint references booking.reservation)")
	f.Book("A", 10, 11)

	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "insert into orders values (null)")))
	f.ErrorIs(Failure(f.S.Book(f.Ctx, tx, "A", Hours(10, 11), None)), booking.ErrAlreadyBooked)
	b := f.Must(f.S.Book(f.Ctx, tx, "B", Hours(10, 11), None))
	f.NoError(Failure(tx.Exec(f.Ctx, "update orders set reservation = $1", b.ID)))
	f.NoError(tx.Commit(f.Ctx))
	f.Equal(b.ID, Scalar[booking.ID](f, f.DB, "select reservation from orders"))
	f.BlockedBy(b.ID, "B", 10, 11)

	tx, c := f.Open("C", 10, 11)
	f.NoError(tx.Rollback(f.Ctx))
	f.ErrorIs(Failure(f.S.Get(f.Ctx, f.DB, c.ID)), booking.ErrNotFound)
	f.Book("C", 10, 11)
}

func TestMoveChangesTimeRoomsOrBoth(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)

	for _, step := range []struct {
		to     booking.Change
		rooms  []string
		during booking.Range
	}{
		{booking.Change{During: Hours(10.5, 11.5)}, Rooms("A"), Hours(10.5, 11.5)},
		{booking.Change{Rooms: Rooms("B", "A")}, Rooms("A", "B"), Hours(10.5, 11.5)},
		{booking.Change{Rooms: Rooms("B", "C"), During: Hours(11, 13)}, Rooms("B", "C"), Hours(11, 13)},
	} {
		moved := f.Must(booking.Move(f.Ctx, f.DB, x.ID, x.Version, step.to))
		x.Version, x.Rooms, x.During, x.ChangedAt = x.Version+1, step.rooms, step.during, f.ChangedAt(x.ID)
		f.Equal(x, moved)
		f.Equal(x, f.Get(x.ID))
	}
	f.Book("A", 0, 24)
	f.Book("B", 10, 11)
	f.BlockedBy(x.ID, "C", 12, 14)
}

func TestShortenThenExtendIntoANeighbour(t *testing.T) {
	f := Setup(t)
	f.Freeze().Set(At(10.5))
	x := f.Book("A", 10, 12)
	x = f.Must(f.S.Move(f.Ctx, f.DB, x.ID, x.Version, booking.Change{During: Hours(10, 10.5)}))
	y := f.Book("A", 10.5, 12)

	err := Failure(f.S.Move(f.Ctx, f.DB, x.ID, x.Version, booking.Change{During: Hours(10, 11)}))
	f.Equal(y.ID, f.Conflict(err).With)
	f.Equal(x, f.Get(x.ID))
}

func TestCancelFreesTheTimeAtOnce(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)

	tx := f.Begin()
	cancelled := f.Must(booking.Cancel(f.Ctx, tx, x.ID, x.Version))
	f.Must(f.S.Book(f.Ctx, tx, "A", Hours(10, 11), None))
	f.NoError(tx.Commit(f.Ctx))

	x.Version, x.Status, x.ChangedAt = 2, booking.Cancelled, f.ChangedAt(x.ID)
	f.Equal(x, cancelled)
	f.Equal(x, f.Get(x.ID))
	f.ErrorIs(Failure(f.S.Cancel(f.Ctx, f.DB, x.ID, 2)), booking.ErrCancelled)
	f.ErrorIs(Failure(f.S.Move(f.Ctx, f.DB, x.ID, booking.AnyVersion, booking.Change{During: Hours(1, 2)})), booking.ErrCancelled)
}

func TestVersionsGuardChanges(t *testing.T) {
	f := Setup(t)
	x := f.Book("A", 10, 11)
	later := booking.Change{During: Hours(12, 13)}
	f.Must(f.S.Move(f.Ctx, f.DB, x.ID, booking.AnyVersion, later))

	for _, v := range []booking.Version{1, 3} {
		for _, err := range []error{Failure(f.S.Move(f.Ctx, f.DB, x.ID, v, later)), Failure(f.S.Cancel(f.Ctx, f.DB, x.ID, v))} {
			var stale *booking.StaleError
			f.ErrorIs(err, booking.ErrStaleVersion)
			f.ErrorAs(err, &stale)
			f.Equal(booking.Version(2), stale.Current)
		}
	}
	for _, id := range []booking.ID{0, -1, x.ID + 1} {
		f.ErrorIs(Failure(f.S.Get(f.Ctx, f.DB, id)), booking.ErrNotFound)
		f.ErrorIs(Failure(f.S.Move(f.Ctx, f.DB, id, 1, later)), booking.ErrNotFound)
		f.ErrorIs(Failure(f.S.Cancel(f.Ctx, f.DB, id, 1)), booking.ErrNotFound)
	}
}

func TestBuffersBlockAddUpAndFollowAMove(t *testing.T) {
	f := Setup(t)
	x := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{
		Buffer:      booking.Buffer{After: 15 * time.Minute},
		RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Hour}},
	}))
	f.Equal(Hours(10, 11), f.Get(x.ID).During)
	f.BlockedBy(x.ID, "A", 11+5.0/60, 12)
	setUp := booking.Details{Buffer: booking.Buffer{Before: 15 * time.Minute}}
	f.Equal(Hours(10, 11.25), f.Conflict(Failure(f.S.Book(f.Ctx, f.DB, "A", Hours(11.25, 12), setUp))).During)
	f.Book("A", 11.25, 12)

	f.Must(f.S.Move(f.Ctx, f.DB, x.ID, x.Version, booking.Change{Rooms: Rooms("B")}))
	f.BlockedBy(x.ID, "B", 8, 9.5)
	f.Book("B", 11, 12)
}

func TestReservationJSON(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	x := f.Book("A", 10, 11)
	data, err := json.Marshal(x)
	f.NoError(err)
	f.JSONEq(`{"id": 1, "version": 1, "status": "confirmed", "rooms": ["A"], "title": "", "created_at": "2027-06-07T00:00:00Z",
		"changed_at": "2027-06-07T00:00:00Z", "during": {"start": "2027-06-07T10:00:00Z", "end": "2027-06-07T11:00:00Z"}}`, string(data))
	var back booking.Reservation
	f.NoError(json.Unmarshal(data, &back))
	f.Equal(x, back)
}
