package rooms

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestAPoolIsUsedInItsOrder(t *testing.T) {
	f := Setup(t)
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(f.DB)), booking.ErrUnknownPool)
	f.DefinePool("P", "U3", "U1", "U2")
	var last booking.Reservation
	for _, want := range Rooms("U3", "U1", "U2") {
		last = f.Must(f.Picking(PoolP, 10, 11)(f.DB))
		f.Equal(Rooms(want), last.Rooms)
		f.Equal(last, f.Get(last.ID))
	}
	tx := f.Begin()
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrSoldOut)
	f.LeftNothing(tx)

	f.DefinePool("P", "U3", "U4")
	f.Equal(last, f.Get(last.ID))
	f.Equal(Rooms("U4"), f.Must(f.Picking(PoolP, 10, 11)(f.DB)).Rooms)
}

func TestOneRoomMustBeFreeForTheWholeStay(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	f.Book("U1", 24, 72)
	f.Book("U2", 72, 120)
	f.ErrorIs(Failure(f.Picking(PoolP, 48, 96)(f.DB)), booking.ErrSoldOut)
	stay := booking.Search{Pool: "P", Within: Hours(48, 96)}
	f.Empty(f.FreeRooms(stay))
	f.Empty(f.Free(stay))
}

func TestCountAndWith(t *testing.T) {
	f := Setup(t)
	f.S.Links = booking.AnyOf()
	among := Rooms("U4", "doctor", "U3", "U2", "U1")
	f.Book("U3", 10, 11)

	x := f.Must(f.Picking(booking.Choice{Among: among, Count: 2, With: Rooms("doctor")}, 10, 11)(f.DB))
	f.Equal(Rooms("U2", "U4", "doctor"), x.Rooms)
	f.Equal(x.ID, f.Conflict(Failure(f.Picking(booking.Choice{Among: among, With: Rooms("doctor")}, 10, 11)(f.DB))).With)

	tx := f.Begin()
	f.ErrorIs(Failure(f.Picking(booking.Choice{Among: among, Count: 2}, 10, 11)(tx)), booking.ErrSoldOut)
	f.LeftNothing(tx)
}

func TestAPickHonoursEachRoomsBuffer(t *testing.T) {
	f := Setup(t)
	f.Book("U1", 11, 12)
	f.Book("U2", 11, 12)
	d := booking.Details{Buffer: booking.Buffer{After: time.Minute}, RoomBuffers: map[string]booking.Buffer{"U2": {}}}
	f.Equal(Rooms("U2"), f.Must(f.S.BookAny(f.Ctx, f.DB, booking.Choice{Among: Rooms("U1", "U2", "U3")}, Hours(10, 11), d)).Rooms)
}

func TestMoveFromPrefersTheRoomItHas(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	x := f.Book("U2", 10, 12)
	x = f.Must(f.Moving(x, booking.Change{During: Hours(11, 13), From: PoolP})(f.DB))
	f.Equal(Rooms("U2"), x.Rooms)

	f.Book("U2", 13, 15)
	x = f.Must(f.Moving(x, booking.Change{During: Hours(11, 14), From: PoolP})(f.DB))
	f.Equal(Rooms("U1"), x.Rooms)

	f.Book("U1", 14, 15)
	f.ErrorIs(Failure(f.Moving(x, booking.Change{During: Hours(11, 15), From: PoolP})(f.DB)), booking.ErrSoldOut)
	f.Equal(x, f.Get(x.ID))
}

func TestPickersPassOverRoomsThatOpenTransactionsAreTaking(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 14)...)
	for _, room := range Numbered("U", 10) {
		f.Open(room, 10.5, 12)
	}
	f.Equal(Rooms("U11"), f.Must(f.Picking(PoolP, 10, 11)(f.Begin())).Rooms)
	f.Equal(Rooms("U12", "U13"), f.Must(f.WithoutWaiting(f.Picking(booking.Choice{Pool: "P", Count: 2}, 10, 11))).Rooms)
	f.Equal(Rooms("U14"), f.Must(f.WithoutWaiting(f.Moving(f.Book("X", 10, 11), booking.Change{From: PoolP}))).Rooms)
}

func TestAPickTakesTheBestRoomBesideAnOpenBookingOfAnotherTime(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "small", "large")
	f.Open("small", 365*24+18, 365*24+20)
	for evening := range 100 {
		from := float64(24*evening + 18)
		choice := []booking.Choice{PoolP, {Groups: [][]string{{"small"}, {"large"}}}}[evening%2]
		f.Equal(Rooms("small"), f.Must(f.Picking(choice, from, from+2)(f.DB)).Rooms, evening)
	}
}

func TestAPickTakesTheBestRoomThoughEveryMarkMisleads(t *testing.T) {
	f := Setup(t)
	names := Numbered("U", 12)
	f.DefinePool("P", names...)
	_, err := f.S.BookSeries(f.Ctx, f.Begin(), names, Daily(10, 20, 21), booking.AllOrNothing, None)
	f.NoError(err)
	f.Open("U1", 9, 11)
	f.NoError(Failure(f.Begin().Exec(f.Ctx, RawBooking, "U2", At(10), At(11))))
	f.Equal(Rooms("U3"), f.Must(f.Picking(PoolP, 10, 11)(f.DB)).Rooms)
	f.Equal(Rooms("U4", "U5"), f.Must(f.Picking(booking.Choice{Groups: slices.Collect(slices.Chunk(names[1:], 2))}, 10, 11)(f.DB)).Rooms)
}

func TestAPickProbesARoomWhoseTwoMarksAreAnotherTimes(t *testing.T) {
	f := Setup(t)
	f.NoError(Failure(f.Begin().Exec(f.Ctx, testdb.Stamped("select fn.leave_marks('', 'small', 0, $1)"), At(10))))
	for _, choice := range []booking.Choice{{Among: Rooms("small", "large")}, {Groups: [][]string{{"small"}, {"large"}}}} {
		tx := f.Begin()
		f.Equal(Rooms("small"), f.Must(f.Picking(choice, 10, 11)(tx)).Rooms)
		f.NoError(tx.Rollback(f.Ctx))
	}
}

func TestAPickerFindsTheRoomsThatAreMarkedForAnotherTime(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 20)...)
	f.Must(f.Picking(booking.Choice{Pool: "P", Count: 12}, 1, 2)(f.Begin()))
	f.Must(f.Picking(booking.Choice{Pool: "P", Count: 8}, 100, 101)(f.Begin()))
	f.Equal(Rooms("U13"), f.Must(f.WithoutWaiting(f.Picking(PoolP, 1, 2))).Rooms)
}

func TestAWaitingPickerGetsWhicheverRoomComesFree(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	first, _ := f.Open("U1", 10, 11)
	second, _ := f.Open("U2", 10, 11)
	result := f.Waiting(first, f.Picking(PoolP, 10, 11))
	f.NoError(second.Rollback(f.Ctx))
	f.Equal(Rooms("U2"), f.Must(result()).Rooms)

	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local lock_timeout = '30ms'")))
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrBusy)
}

func TestTheLastRoomIsWaitedFor(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1")
	first := f.Begin()
	f.Must(f.Picking(PoolP, 10, 11)(first))

	impatient := f.Begin()
	f.ErrorIs(Failure(booking.Store{MaxWait: 20 * time.Millisecond}.BookAny(f.Ctx, impatient, PoolP, Hours(10, 11), None)), booking.ErrBusy)
	f.LeftNothing(impatient)

	second := f.Begin()
	result := f.WaitingIn(second, first, f.Picking(PoolP, 10, 11))
	f.NoError(first.Rollback(f.Ctx))
	f.Must(result())
	f.Equal("0", Scalar[string](f, second, "show lock_timeout"))

	result = f.Waiting(second, f.Picking(PoolP, 10, 11))
	f.NoError(second.Commit(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrSoldOut)
}

func TestSoldOutIsNotSaidFromAStaleSnapshot(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2")
	f.Book("U1", 10, 11)
	x := f.Book("U2", 10, 11)

	tx := f.BeginAt(pgx.RepeatableRead)
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrSoldOut)
	f.LeftNothing(tx)
	f.DefinePool("P", "U1", "U2", "U3")
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrSerialization)

	f.Book("U3", 10, 11)
	tx = f.BeginAt(pgx.RepeatableRead)
	f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, x.Version))
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrSerialization)
}

func TestARushOfCallersFillsAPoolExactly(t *testing.T) {
	for _, size := range []int{1, 200} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			f := Setup(t)
			f.DefinePool("P", Numbered("U", size)...)
			f.Len(f.Race(testdb.Sized(300, 3000), func(_ int, tx booking.Querier) (booking.Reservation, error) {
				return f.Picking(PoolP, 10, 11)(tx)
			}, booking.ErrSoldOut), size)
			f.Equal(size, f.Count("booking.reservation"))
			f.Zero(f.Deadlocks())
		})
	}
}

func TestTheLargestPoolCanBeFilledInOneTransaction(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	f.DefinePool("P", Numbered("U", 10_000)...)
	tx := f.Begin()
	for range 100 {
		f.Len(f.Must(f.Picking(booking.Choice{Pool: "P", Count: 100}, 10, 11)(tx)).Rooms, 100)
	}
	f.ErrorIs(Failure(f.Picking(PoolP, 10, 11)(tx)), booking.ErrSoldOut)
	// A default server has room for 7,800 locks or more, which its databases share.
	f.LessOrEqual(Scalar[int](f, tx, `select count(*) from pg_locks
		where pid = pg_backend_pid() and locktype = 'advisory' and objsubid = 2`), 1024)
	f.NoError(tx.Commit(f.Ctx))
}

func TestAMoveFromAChoiceDropsRoomsOnlyWhenToldHowMany(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U1", "U2", "U3")
	withDoctor := booking.Choice{Pool: "P", With: Rooms("doctor")}
	for i, from := range []booking.Choice{withDoctor, {Pool: "P", Count: 2}} {
		x := f.Must(f.Picking(from, float64(i), float64(i+1))(f.DB))
		err := Failure(f.Moving(x, booking.Change{From: PoolP})(f.DB))
		f.Invalid("Count", err)
		f.ErrorContains(err, "With")
		f.Equal(x, f.Get(x.ID))

		x = f.Must(f.Moving(x, booking.Change{From: withDoctor})(f.DB))
		f.Equal(Rooms("U1", "doctor"), x.Rooms)
		f.Equal(Rooms("U1"), f.Must(f.Moving(x, booking.Change{From: booking.Choice{Pool: "P", Count: 1}})(f.DB)).Rooms)
	}
}
