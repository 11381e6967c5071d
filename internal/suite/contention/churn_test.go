package contention

import (
	"os"
	"testing"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// awaitOlderTransactions waits until nothing on the server, in any database, can hold back a vacuum of what is done.
func awaitOlderTransactions(f *Fixture) {
	now := Scalar[string](f, f.DB, "select pg_current_xact_id()::xid::text")
	f.Eventually(func() bool {
		return Scalar[bool](f, f.DB, `select not exists (
			select from pg_stat_activity where greatest(age(backend_xid), age(backend_xmin)) >= age($1::text::xid))`, now)
	}, time.Minute, 10*time.Millisecond)
}

// Not parallel: it would wait for every other test's open transactions.
func TestChurnOfHoldsLevelsOff(t *testing.T) {
	testdb.Large(t)
	f := SetupOn(t, bookingtest.NewPool(t), booking.Store{})
	holds := 1000
	if os.Getenv("BOOKING_SOAK") != "" {
		holds = 10_000
	}
	clock, names := f.Freeze(), Numbered("R", 100)
	var sizes []int
	for round := range 5 {
		for i := range holds {
			hour := float64((round*holds + i) / len(names))
			f.Hold(hour, hour+1, names[i%len(names)])
		}
		clock.Advance(time.Hour)
		for done := 0; done < holds; done += 1000 {
			f.Len(f.Reap(f.DB, 1000), 1000)
			f.Equal(1000, f.Purge(clock.Now(), 1000))
		}
		awaitOlderTransactions(f)
		f.Exec("vacuum")
		sizes = append(sizes, Scalar[int](f, f.DB,
			"select sum(pg_total_relation_size(relid)) from pg_stat_user_tables where schemaname = 'booking'"))
	}
	t.Log("bytes after each round:", sizes)
	// An index reuses a page two vacuums after it empties, so the level is reached in the third round.
	f.Less(sizes[4], sizes[2]*11/10)
}
