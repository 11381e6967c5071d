package booking_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/booking/booking"
)

func (f *fixture) free(q booking.Search) []booking.Range {
	f.t.Helper()
	free, err := f.s.Free(f.ctx, f.db, q)
	f.NoError(err)
	return free
}

func (f *fixture) freeRooms(q booking.Search) []string {
	f.t.Helper()
	free, err := f.s.FreeRooms(f.ctx, f.db, q)
	f.NoError(err)
	return free
}

func TestFreeTogetherAndByRoom(t *testing.T) {
	f := setup(t)
	f.definePool("P", "D", "C", "B", "A")
	f.book("A", 22, 26)
	x := f.book("B", 30, 31)
	f.book("B", 47, 50)
	f.book("C", 0, 100)
	tuesday := hours(24, 48)

	f.Equal([]booking.Range{hours(26, 30), hours(31, 47)}, f.free(booking.Search{Rooms: rooms("A", "B"), Within: tuesday}))
	f.Equal([]booking.Range{hours(26, 47)}, f.free(booking.Search{Rooms: rooms("A", "B"), Within: tuesday, Ignore: x.ID}))
	f.Empty(f.free(booking.Search{Pool: "P", Within: tuesday}))
	f.Equal(rooms("D", "B", "A"), f.freeRooms(booking.Search{Pool: "P", Within: hours(26, 30)}))

	byRoom, err := f.s.FreeByRoom(f.ctx, f.db, booking.Search{Pool: "P", Within: tuesday})
	f.NoError(err)
	f.Equal(map[string][]booking.Range{"A": {hours(26, 48)}, "B": {hours(24, 30), hours(31, 47)}, "C": {}, "D": {tuesday}}, byRoom)

	unknown := booking.Search{Pool: "Q", Within: tuesday}
	f.ErrorIs(failure(f.s.Free(f.ctx, f.db, unknown)), booking.ErrUnknownPool)
	f.ErrorIs(failure(f.s.FreeRooms(f.ctx, f.db, unknown)), booking.ErrUnknownPool)
}

func TestFreeAllowsForBothSidesBuffers(t *testing.T) {
	f := setup(t)
	f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Buffer: booking.Buffer{After: 15 * time.Minute}}))
	q := booking.Search{Rooms: rooms("A"), Within: hours(9, 13)}
	f.Equal([]booking.Range{hours(9, 10), hours(11.25, 13)}, f.free(q))
	q.Buffer = booking.Buffer{Before: 15 * time.Minute, After: 30 * time.Minute}
	f.Equal([]booking.Range{hours(9, 9.5), hours(11.5, 13)}, f.free(q))
}

func TestFreeAgreesWithWritesOnRandomCalendars(t *testing.T) {
	f := setup(t)
	clock, random := f.freeze(), rand.New(rand.NewPCG(1, 2))
	buffer := func() booking.Buffer {
		return booking.Buffer{Before: time.Duration(random.IntN(2)) * time.Hour, After: time.Duration(random.IntN(3)) * time.Hour}
	}
	offered, withheld := 0, 0
	for _, tenant := range numbered("t", 12) {
		f.s = f.s.For(tenant)
		for range 12 {
			start := float64(random.IntN(40))
			r, err := f.s.Book(f.ctx, f.db, rooms("A", "B")[random.IntN(2)], hours(start, start+float64(1+random.IntN(4))),
				booking.Details{Buffer: buffer(), Hold: time.Duration(random.IntN(4)) * time.Minute})
			if err == nil && random.IntN(5) == 0 {
				f.must(f.s.Cancel(f.ctx, f.db, r.ID, r.Version))
			}
			clock.Advance(20 * time.Second)
		}

		q := booking.Search{Rooms: rooms("A", "B"), Within: hours(8, 32), Buffer: buffer(), RoomBuffers: map[string]booking.Buffer{"B": buffer()}}
		free := f.free(q)
		for hour := 8.0; hour < 32; hour++ {
			tx := f.begin()
			err := failure(f.s.BookLinked(f.ctx, tx, q.Rooms, hours(hour, hour+1), booking.Details{Buffer: q.Buffer, RoomBuffers: q.RoomBuffers}))
			f.NoError(tx.Rollback(f.ctx))
			if slices.ContainsFunc(free, hours(hour, hour+1).Overlaps) {
				f.NoError(err)
				offered++
			} else {
				f.ErrorIs(err, booking.ErrAlreadyBooked)
				withheld++
			}
			q.Within = hours(hour, hour+1)
			f.Equal(err == nil, len(f.freeRooms(q)) == 2)
		}
	}
	f.Greater(min(offered, withheld), 30, "the calendars are too full or too empty to test much")
}
