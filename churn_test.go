package booking_test

import (
	"os"
	"testing"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// awaitOlderTransactions waits until nothing on the server, in any database, can hold back a vacuum of what is done.
func (f *fixture) awaitOlderTransactions() {
	now := scalar[string](f, f.db, "select pg_current_xact_id()::xid::text")
	f.Eventually(func() bool {
		return scalar[bool](f, f.db, `select not exists (
			select from pg_stat_activity where greatest(age(backend_xid), age(backend_xmin)) >= age($1::text::xid))`, now)
	}, time.Minute, 10*time.Millisecond)
}

// Not parallel: it would wait for every other test's open transactions.
func TestChurnOfHoldsLevelsOff(t *testing.T) {
	f := setupOn(t, bookingtest.NewPool(t), booking.Store{})
	holds := 1000
	if os.Getenv("BOOKING_SOAK") != "" {
		holds = 10_000
	}
	clock, names := f.freeze(), numbered("R", 100)
	var sizes []int
	for round := range 5 {
		for i := range holds {
			hour := float64((round*holds + i) / len(names))
			f.hold(hour, hour+1, names[i%len(names)])
		}
		clock.Advance(time.Hour)
		for done := 0; done < holds; done += 1000 {
			f.Len(f.reap(f.db, 1000), 1000)
			f.Equal(1000, f.purge(clock.Now(), 1000))
		}
		f.awaitOlderTransactions()
		f.exec("vacuum")
		sizes = append(sizes, scalar[int](f, f.db,
			"select sum(pg_total_relation_size(relid)) from pg_stat_user_tables where schemaname = 'booking'"))
	}
	t.Log("bytes after each round:", sizes)
	// An index reuses a page two vacuums after it empties, so the level is reached in the third round.
	f.Less(sizes[4], sizes[2]*11/10)
}
