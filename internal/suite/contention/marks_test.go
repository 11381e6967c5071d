package contention

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// Going round the rooms, a slice for each, would use up MaxWait long before the last.
func TestAWaitingPickNoticesTheOneRoomOfManyThatComesFree(t *testing.T) {
	f := Setup(t)
	names := Numbered("U", 28)
	f.DefinePool("P", names...)
	var rivals []pgx.Tx
	for _, room := range names {
		rival, _ := f.Open(room, 10, 11)
		rivals = append(rivals, rival)
	}
	f.S.MaxWait = 2 * time.Second
	for _, i := range []int{27, 13} {
		tx := f.Begin()
		result := f.WaitingIn(tx, nil, f.Picking(PoolP, 10, 11))
		f.NoError(rivals[i].Rollback(f.Ctx))
		f.Equal(Rooms(names[i]), f.Must(result()).Rooms)
		f.NoError(tx.Commit(f.Ctx))
	}
}

// Without marks, each of these picks would wait for the first room.
func TestAPickPassesOverAThousandRoomsInFlight(t *testing.T) {
	f := Setup(t)
	names := Numbered("U", 10_000)
	f.DefinePool("P", names...)
	var cart []booking.Request
	for linked := range slices.Chunk(names[:1000], 25) {
		cart = append(cart, booking.Request{Rooms: linked, During: Hours(10, 11)})
	}
	f.Must(f.Cart(cart...)(f.Begin()))
	for range 3 {
		f.Subset(names[1000:], f.Must(f.WithoutWaiting(f.Picking(PoolP, 10, 11))).Rooms)
	}
}

func TestAPickTakesTheBestRoomBesideHundredsOfOpenBookingsAtOtherTimes(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	names := Numbered("U", 12)
	f.DefinePool("P", names...)
	importer := f.Begin()
	for n := range 800 { // enough to leave nearly every mark that a start can have
		f.Must(f.Booking(names[n%10], float64(1000+n), float64(1001+n))(importer))
	}
	for hour := range 12 {
		f.Equal(names[:1], f.Must(f.WithoutWaiting(f.Picking(PoolP, float64(hour), float64(hour+1)))).Rooms)
	}
}

func TestPicksSpreadOutWhenEveryMarkIsTaken(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 100)...)
	f.HideMarks()
	f.S.MaxWait = time.Millisecond
	for range 20 {
		f.Must(f.Picking(PoolP, 10, 11)(f.Begin()))
	}
}

func TestALargeSetLeavesAMarkForEachRoomAndNoMore(t *testing.T) {
	f := Setup(t)
	var dates []booking.Range
	for n := range 100 {
		dates = append(dates, Hours(float64(n), float64(n+1)))
	}
	tx := f.Begin()
	f.NoError(Failure(f.S.BookSeries(f.Ctx, tx, Rooms("A", "B"), dates, booking.AllOrNothing, None)))
	f.Equal(2, marksOf(f, tx))
}

// The server looks for a deadlock only in a wait that lasts deadlock_timeout, which a pick's first slices do not.
func TestAPickInADeadlockIsFoundOut(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	first, _ := f.Open("X", 10, 11)
	second, _ := f.Open("doctor", 10, 11)
	f.NoError(Failure(second.Exec(f.Ctx, "set local deadlock_timeout = '1h'")))
	result := f.WaitingIn(second, first, f.Booking("X", 10, 11))
	f.ErrorIs(Failure(f.Picking(booking.Choice{Pool: "P", With: Rooms("doctor")}, 10, 11)(first)), booking.ErrDeadlock)
	f.NoError(first.Rollback(f.Ctx))
	f.Must(result())
}

func TestAPickGetsPastRivalsThatLeaveNoMarks(t *testing.T) {
	t.Run("alone", func(t *testing.T) { pickPastPlainSQL(Setup(t)) })
	t.Run("with every mark taken", func(t *testing.T) {
		f := Setup(t)
		f.HideMarks()
		pickPastPlainSQL(f)
	})
}

func pickPastPlainSQL(f *Fixture) {
	names := Numbered("U", 12)
	f.DefinePool("P", names...)
	rival := f.Begin()
	for _, room := range names[:9] {
		f.NoError(Failure(rival.Exec(f.Ctx, RawBooking, room, At(10), At(11))))
	}
	tx, setbacks := f.Watched()
	f.ElementsMatch(names[9:], f.Must(f.Picking(booking.Choice{Pool: "P", Count: 3}, 10, 11)(tx)).Rooms)
	f.Less(len(setbacks()), 25, "it learns which rooms are contested, where chance would take 220 tries")
}

func TestAMoveKeepsItsRoomThoughItIsMarkedForAnotherTime(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	x := f.Book("U2", 10, 11)
	f.Open("U2", 20, 21)
	f.Equal(Rooms("U2"), f.Must(f.WithoutWaiting(f.Moving(x, booking.Change{From: PoolP, During: Hours(11, 12)}))).Rooms)
}
