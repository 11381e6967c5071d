package booking_test

import (
	"encoding/json"
	"time"

	"github.com/booking/booking"
)

// tour makes every kind of call, with every kind of argument, for the tests
// that vary the surroundings.
func (f *fixture) tour(db booking.Querier) { f.tourEach(db, func() {}) }

// tourEach calls after once for each call of the tour.
func (f *fixture) tourEach(db booking.Querier, after func()) {
	ctx, s := f.ctx, f.s.For("o'tenant")
	ok := func(r booking.Reservation, err error) booking.Reservation {
		f.t.Helper()
		after()
		return f.must(r, err)
	}
	refused := func(want, err error) {
		f.t.Helper()
		after()
		f.ErrorIs(err, want)
	}
	odd := `a "b",{c}\'$1`
	d := booking.Details{
		Title: odd, Owner: odd, Metadata: json.RawMessage(`{"a": "b\\'c"}`),
		Buffer: booking.Buffer{Before: time.Minute}, RoomBuffers: map[string]booking.Buffer{odd: {After: 30 * time.Hour}},
	}

	x := ok(s.BookLinked(ctx, db, rooms("A", odd), hours(10, 11), d))
	f.Equal(x, ok(s.Get(ctx, db, x.ID)))
	err := failure(s.Book(ctx, db, odd, hours(40, 42), none))
	refused(booking.ErrAlreadyBooked, err)
	f.Equal(booking.ConflictError{Room: odd, During: hours(10, 41), With: x.ID}, f.conflict(err))
	ancient := booking.MustRange(time.Date(1, 1, 1, 0, 0, 1, 0, time.UTC), time.Date(1600, 1, 1, 0, 0, 0, 1000, time.UTC))
	f.Equal(ancient, ok(s.Move(ctx, db, x.ID, 1, booking.Change{During: ancient, Rooms: rooms("B")})).During)
	refused(booking.ErrStaleVersion, failure(s.Cancel(ctx, db, x.ID, 1)))
	f.Equal(booking.Cancelled, ok(s.Cancel(ctx, db, x.ID, booking.AnyVersion)).Status)
	refused(booking.ErrNotFound, failure(s.Get(ctx, db, -1)))
}
