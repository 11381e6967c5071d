package booking_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

var poolP = booking.Choice{Pool: "P"}

func (f *fixture) definePool(name string, members ...string) {
	f.t.Helper()
	f.NoError(f.s.DefinePool(f.ctx, f.db, name, members))
}

func (f *fixture) picking(from booking.Choice, start, end float64) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.BookAny(f.ctx, tx, from, hours(start, end), none)
	}
}

func TestAPoolIsUsedInItsOrder(t *testing.T) {
	f := setup(t)
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(f.db)), booking.ErrUnknownPool)
	f.definePool("P", "U3", "U1", "U2")
	var last booking.Reservation
	for _, want := range rooms("U3", "U1", "U2") {
		last = f.must(f.picking(poolP, 10, 11)(f.db))
		f.Equal(rooms(want), last.Rooms)
		f.Equal(last, f.get(last.ID))
	}
	tx := f.begin()
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrSoldOut)
	f.leftNothing(tx)

	f.definePool("P", "U3", "U4")
	f.Equal(last, f.get(last.ID))
	f.Equal(rooms("U4"), f.must(f.picking(poolP, 10, 11)(f.db)).Rooms)
}

func TestOneRoomMustBeFreeForTheWholeStay(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	f.book("U1", 24, 72)
	f.book("U2", 72, 120)
	f.ErrorIs(failure(f.picking(poolP, 48, 96)(f.db)), booking.ErrSoldOut)
	stay := booking.Search{Pool: "P", Within: hours(48, 96)}
	f.Empty(f.freeRooms(stay))
	f.Empty(f.free(stay))
}

func TestCountAndWith(t *testing.T) {
	f := setup(t)
	f.s.Links = booking.AnyOf()
	among := rooms("U4", "doctor", "U3", "U2", "U1")
	f.book("U3", 10, 11)

	x := f.must(f.picking(booking.Choice{Among: among, Count: 2, With: rooms("doctor")}, 10, 11)(f.db))
	f.Equal(rooms("U2", "U4", "doctor"), x.Rooms)
	f.Equal(x.ID, f.conflict(failure(f.picking(booking.Choice{Among: among, With: rooms("doctor")}, 10, 11)(f.db))).With)

	tx := f.begin()
	f.ErrorIs(failure(f.picking(booking.Choice{Among: among, Count: 2}, 10, 11)(tx)), booking.ErrSoldOut)
	f.leftNothing(tx)
}

func TestAPickHonoursEachRoomsBuffer(t *testing.T) {
	f := setup(t)
	f.book("U1", 11, 12)
	f.book("U2", 11, 12)
	d := booking.Details{Buffer: booking.Buffer{After: time.Minute}, RoomBuffers: map[string]booking.Buffer{"U2": {}}}
	f.Equal(rooms("U2"), f.must(f.s.BookAny(f.ctx, f.db, booking.Choice{Among: rooms("U1", "U2", "U3")}, hours(10, 11), d)).Rooms)
}

func TestMoveFromPrefersTheRoomItHas(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	x := f.book("U2", 10, 12)
	x = f.must(f.moving(x, booking.Change{During: hours(11, 13), From: poolP})(f.db))
	f.Equal(rooms("U2"), x.Rooms)

	f.book("U2", 13, 15)
	x = f.must(f.moving(x, booking.Change{During: hours(11, 14), From: poolP})(f.db))
	f.Equal(rooms("U1"), x.Rooms)

	f.book("U1", 14, 15)
	f.ErrorIs(failure(f.moving(x, booking.Change{During: hours(11, 15), From: poolP})(f.db)), booking.ErrSoldOut)
	f.Equal(x, f.get(x.ID))
}

func TestPickersPassOverRoomsThatOpenTransactionsAreTaking(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 14)...)
	for _, room := range numbered("U", 10) {
		f.open(room, 10.5, 12)
	}
	f.Equal(rooms("U11"), f.must(f.picking(poolP, 10, 11)(f.begin())).Rooms)
	f.Equal(rooms("U12", "U13"), f.must(f.withoutWaiting(f.picking(booking.Choice{Pool: "P", Count: 2}, 10, 11))).Rooms)
	f.Equal(rooms("U14"), f.must(f.withoutWaiting(f.moving(f.book("X", 10, 11), booking.Change{From: poolP}))).Rooms)
}

func TestAPickerDoesNotWaitForOneAtAnotherTime(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	f.must(f.picking(poolP, 10, 11)(f.begin()))
	f.Equal(rooms("U2"), f.must(f.picking(poolP, 12, 13)(f.begin())).Rooms)
	f.Equal(rooms("U2"), f.must(f.withoutWaiting(f.picking(poolP, 10, 11))).Rooms)
}

func TestAPickerFindsTheRoomsThatAreMarkedForAnotherTime(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 20)...)
	f.must(f.picking(booking.Choice{Pool: "P", Count: 12}, 1, 2)(f.begin()))
	f.must(f.picking(booking.Choice{Pool: "P", Count: 8}, 100, 101)(f.begin()))
	f.Equal(rooms("U13"), f.must(f.withoutWaiting(f.picking(poolP, 1, 2))).Rooms)
}

func TestAWaitingPickerGetsWhicheverRoomComesFree(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	first, _ := f.open("U1", 10, 11)
	second, _ := f.open("U2", 10, 11)
	result := f.waiting(first, f.picking(poolP, 10, 11))
	f.NoError(second.Rollback(f.ctx))
	f.Equal(rooms("U2"), f.must(result()).Rooms)

	tx := f.begin()
	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '30ms'")))
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrBusy)
}

func TestTheLastRoomIsWaitedFor(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1")
	first := f.begin()
	f.must(f.picking(poolP, 10, 11)(first))

	impatient := f.begin()
	f.ErrorIs(failure(booking.Store{MaxWait: 20 * time.Millisecond}.BookAny(f.ctx, impatient, poolP, hours(10, 11), none)), booking.ErrBusy)
	f.leftNothing(impatient)

	second := f.begin()
	result := f.waitingIn(second, first, f.picking(poolP, 10, 11))
	f.NoError(first.Rollback(f.ctx))
	f.must(result())
	f.Equal("0", scalar[string](f, second, "show lock_timeout"))

	result = f.waiting(second, f.picking(poolP, 10, 11))
	f.NoError(second.Commit(f.ctx))
	f.ErrorIs(failure(result()), booking.ErrSoldOut)
}

func TestSoldOutIsNotSaidFromAStaleSnapshot(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	f.book("U1", 10, 11)
	x := f.book("U2", 10, 11)

	tx := f.beginAt(pgx.RepeatableRead)
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrSoldOut)
	f.leftNothing(tx)
	f.definePool("P", "U1", "U2", "U3")
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrSerialization)

	f.book("U3", 10, 11)
	tx = f.beginAt(pgx.RepeatableRead)
	f.must(f.s.Cancel(f.ctx, f.db, x.ID, x.Version))
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrSerialization)
}

func TestThreeThousandCallersFillAPoolExactly(t *testing.T) {
	for _, size := range []int{1, 200} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			f := setup(t)
			f.definePool("P", numbered("U", size)...)
			f.Len(f.race(3000, func(_ int, tx booking.Querier) (booking.Reservation, error) {
				return f.picking(poolP, 10, 11)(tx)
			}, booking.ErrSoldOut), size)
			f.Equal(size, f.count("booking.reservation"))
			f.Zero(f.deadlocks())
		})
	}
}

func TestTheLargestPoolCanBeFilledInOneTransaction(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 10_000)...)
	tx := f.begin()
	for range 100 {
		f.Len(f.must(f.picking(booking.Choice{Pool: "P", Count: 100}, 10, 11)(tx)).Rooms, 100)
	}
	f.ErrorIs(failure(f.picking(poolP, 10, 11)(tx)), booking.ErrSoldOut)
	// A default server has room for 7,800 locks or more, which its databases share.
	f.LessOrEqual(scalar[int](f, tx, `select count(*) from pg_locks
		where pid = pg_backend_pid() and locktype = 'advisory' and objsubid = 2`), 1024)
	f.NoError(tx.Commit(f.ctx))
}

func TestAMoveFromAChoiceDropsRoomsOnlyWhenToldHowMany(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2", "U3")
	withDoctor := booking.Choice{Pool: "P", With: rooms("doctor")}
	for i, from := range []booking.Choice{withDoctor, {Pool: "P", Count: 2}} {
		x := f.must(f.picking(from, float64(i), float64(i+1))(f.db))
		err := failure(f.moving(x, booking.Change{From: poolP})(f.db))
		f.invalid("Count", err)
		f.ErrorContains(err, "With")
		f.Equal(x, f.get(x.ID))

		x = f.must(f.moving(x, booking.Change{From: withDoctor})(f.db))
		f.Equal(rooms("U1", "doctor"), x.Rooms)
		f.Equal(rooms("U1"), f.must(f.moving(x, booking.Change{From: booking.Choice{Pool: "P", Count: 1}})(f.db)).Rooms)
	}
}
