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
		result := f.waitingIn(tx, rivals[0], f.picking(poolP, 10, 11))
		f.NoError(rivals[i].Rollback(f.ctx))
		f.Equal(rooms(names[i]), f.must(result()).Rooms)
		f.NoError(tx.Commit(f.ctx))
	}
}

func TestAPickPassesOverThousandsOfRoomsInFlight(t *testing.T) {
	for name, inFlight := range map[string]int{"some marks are free": 1000, "no mark is free": 5000} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			names := numbered("U", 2*inFlight)
			f.definePool("P", names...)
			rival := f.begin()
			for linked := range slices.Chunk(names[:inFlight], 100) {
				f.must(f.linking(10, 11, linked...)(rival))
			}
			f.s.MaxWait = 100 * time.Millisecond
			if inFlight > 1000 {
				f.s.MaxWait = patience // it has to try rooms, and half of them are clear
			}
			f.Subset(names[inFlight:], f.must(f.picking(poolP, 10, 11)(f.db)).Rooms)
		})
	}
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
