package booking_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// Going round the rooms, a slice for each, would use up MaxWait long before the last.
func TestAWaitingPickNoticesTheOneRoomOfManyThatComesFree(t *testing.T) {
	f := setup(t)
	names := numbered("U", 28)
	f.definePool("P", names...)
	var rivals []pgx.Tx
	for _, room := range names {
		rival, _ := f.open(room, 10, 11)
		rivals = append(rivals, rival)
	}
	f.s.MaxWait = 2 * time.Second
	for _, i := range []int{27, 13} {
		tx := f.begin()
		result := f.waitingIn(tx, nil, f.picking(poolP, 10, 11))
		f.NoError(rivals[i].Rollback(f.ctx))
		f.Equal(rooms(names[i]), f.must(result()).Rooms)
		f.NoError(tx.Commit(f.ctx))
	}
}

func TestAPickPassesOverAThousandRoomsInFlight(t *testing.T) {
	f := setup(t)
	names := numbered("U", 2000)
	f.definePool("P", names...)
	rival := f.begin()
	for linked := range slices.Chunk(names[:1000], 25) {
		f.must(f.linking(10, 11, linked...)(rival))
	}
	f.s.MaxWait = 100 * time.Millisecond
	f.Subset(names[1000:], f.must(f.picking(poolP, 10, 11)(f.db)).Rooms)
}

func TestPicksSpreadOutWhenEveryMarkIsTaken(t *testing.T) {
	f := setup(t)
	f.definePool("P", numbered("U", 100)...)
	f.NoError(failure(f.begin().Exec(f.ctx, "select pg_advisory_xact_lock(x'626f6f6b'::int, n) from generate_series(0, 1023) n")))
	f.s.MaxWait = time.Millisecond
	for range 20 {
		f.must(f.picking(poolP, 10, 11)(f.begin()))
	}
}

func TestALargeSetLeavesAMarkForEachRoomAndNoMore(t *testing.T) {
	f := setup(t)
	var dates []booking.Range
	for n := range 100 {
		dates = append(dates, hours(float64(n), float64(n+1)))
	}
	tx := f.begin()
	f.NoError(failure(f.s.BookSeries(f.ctx, tx, rooms("A", "B"), dates, booking.AllOrNothing, none)))
	f.Equal(2, scalar[int](f, tx, "select count(*) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory'"))
}

// The server looks for a deadlock only in a wait that lasts deadlock_timeout, which a pick's first slices do not.
func TestAPickInADeadlockIsFoundOut(t *testing.T) {
	f := setup(t)
	f.definePool("P", "U1", "U2")
	first, _ := f.open("X", 10, 11)
	second, _ := f.open("doctor", 10, 11)
	f.NoError(failure(second.Exec(f.ctx, "set local deadlock_timeout = '1h'")))
	result := f.waitingIn(second, first, f.booking("X", 10, 11))
	f.ErrorIs(failure(f.picking(booking.Choice{Pool: "P", With: rooms("doctor")}, 10, 11)(first)), booking.ErrDeadlock)
	f.NoError(first.Rollback(f.ctx))
	f.must(result())
}

func TestAPickGetsPastRivalsThatLeaveNoMarks(t *testing.T) {
	f := setup(t)
	names := numbered("U", 12)
	f.definePool("P", names...)
	rival := f.begin()
	for _, room := range names[:9] {
		f.NoError(failure(rival.Exec(f.ctx, rawBooking, room, at(10), at(11))))
	}
	f.ElementsMatch(names[9:], f.must(f.withoutWaiting(f.picking(booking.Choice{Pool: "P", Count: 3}, 10, 11))).Rooms)
}
