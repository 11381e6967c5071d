package environment

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// BenchmarkCitus books a random room for a random hour, on one server and on the cluster in turn.
func BenchmarkCitus(b *testing.B) {
	if !testdb.OnCitus() {
		b.Skip("needs a Citus cluster in " + testdb.EnvCitus + "; see docs/internals.md")
	}
	names, urls := Numbered("R", 1000), []string{testdb.URL(b), testdb.CitusURL(b)}
	for _, load := range []struct {
		name             string
		callers, tenants int
	}{{"alone", 1, 8}, {"batched for one tenant", 64, 1}, {"batched for eight", 64, 8}} {
		for i, place := range []string{"one node", "cluster"} {
			db, err := pgxpool.New(b.Context(), urls[i])
			require.NoError(b, err)
			batcher, tenants := booking.NewBatcher(db), Numbered("tenant ", load.tenants)
			b.Run(load.name+"/"+place, func(b *testing.B) {
				var begun atomic.Int64
				var callers sync.WaitGroup
				for range load.callers {
					callers.Go(func() {
						for begun.Add(1) <= int64(b.N) {
							s, room, hour := booking.Store{}.For(tenants[rand.IntN(len(tenants))]), names[rand.IntN(len(names))], float64(rand.IntN(90*24))
							var err error
							if load.callers == 1 {
								_, err = s.Book(b.Context(), db, room, Hours(hour, hour+1), None)
							} else {
								_, err = batcher.Book(b.Context(), s, Asking(room, hour, hour+1))
							}
							assert.True(b, err == nil || errors.Is(err, booking.ErrAlreadyBooked), err)
						}
					})
				}
				callers.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "bookings/s")
			})
			db.Close()
		}
	}
}
