package rooms

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestFreeTogetherAndByRoom(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "D", "C", "B", "A")
	f.Book("A", 22, 26)
	x := f.Book("B", 30, 31)
	f.Book("B", 47, 50)
	f.Book("C", 0, 100)
	tuesday := Hours(24, 48)

	f.Equal([]booking.Range{Hours(26, 30), Hours(31, 47)}, f.Free(booking.Search{Rooms: Rooms("A", "B"), Within: tuesday}))
	f.Equal([]booking.Range{Hours(26, 47)}, f.Free(booking.Search{Rooms: Rooms("A", "B"), Within: tuesday, Ignore: x.ID}))
	f.Empty(f.Free(booking.Search{Pool: "P", Within: tuesday}))
	f.Equal(Rooms("D", "B", "A"), f.FreeRooms(booking.Search{Pool: "P", Within: Hours(26, 30)}))

	byRoom, err := f.S.FreeByRoom(f.Ctx, f.DB, booking.Search{Pool: "P", Within: tuesday})
	f.NoError(err)
	f.Equal(map[string][]booking.Range{"A": {Hours(26, 48)}, "B": {Hours(24, 30), Hours(31, 47)}, "C": {}, "D": {tuesday}}, byRoom)

	unknown := booking.Search{Pool: "Q", Within: tuesday}
	f.ErrorIs(Failure(f.S.Free(f.Ctx, f.DB, unknown)), booking.ErrUnknownPool)
	f.ErrorIs(Failure(f.S.FreeRooms(f.Ctx, f.DB, unknown)), booking.ErrUnknownPool)
}

func TestFreeAllowsForBothSidesBuffers(t *testing.T) {
	f := Setup(t)
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Buffer: booking.Buffer{After: 15 * time.Minute}}))
	q := booking.Search{Rooms: Rooms("A"), Within: Hours(9, 13)}
	f.Equal([]booking.Range{Hours(9, 10), Hours(11.25, 13)}, f.Free(q))
	q.Buffer = booking.Buffer{Before: 15 * time.Minute, After: 30 * time.Minute}
	f.Equal([]booking.Range{Hours(9, 9.5), Hours(11.5, 13)}, f.Free(q))
}

func TestFreeAgreesWithWritesOnRandomCalendars(t *testing.T) {
	f := Setup(t)
	clock, random := f.Freeze(), rand.New(rand.NewPCG(1, 2))
	buffer := func() booking.Buffer {
		return booking.Buffer{Before: time.Duration(random.IntN(2)) * time.Hour, After: time.Duration(random.IntN(3)) * time.Hour}
	}
	offered, withheld := 0, 0
	for _, tenant := range Numbered("t", 12) {
		f.S = f.S.For(tenant)
		for range 12 {
			start := float64(random.IntN(40))
			r, err := f.S.Book(f.Ctx, f.DB, Rooms("A", "B")[random.IntN(2)], Hours(start, start+float64(1+random.IntN(4))),
				booking.Details{Buffer: buffer(), Hold: time.Duration(random.IntN(4)) * time.Minute})
			if err == nil && random.IntN(5) == 0 {
				f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, r.Version))
			}
			clock.Advance(20 * time.Second)
		}

		q := booking.Search{Rooms: Rooms("A", "B"), Within: Hours(8, 32), Buffer: buffer(), RoomBuffers: map[string]booking.Buffer{"B": buffer()}}
		free := f.Free(q)
		for hour := 8.0; hour < 32; hour++ {
			tx := f.Begin()
			err := Failure(f.S.BookLinked(f.Ctx, tx, q.Rooms, Hours(hour, hour+1), booking.Details{Buffer: q.Buffer, RoomBuffers: q.RoomBuffers}))
			f.NoError(tx.Rollback(f.Ctx))
			if slices.ContainsFunc(free, Hours(hour, hour+1).Overlaps) {
				f.NoError(err)
				offered++
			} else {
				f.ErrorIs(err, booking.ErrAlreadyBooked)
				withheld++
			}
			q.Within = Hours(hour, hour+1)
			f.Equal(err == nil, len(f.FreeRooms(q)) == 2)
		}
	}
	f.Greater(min(offered, withheld), 30, "the calendars are too full or too empty to test much")
}
