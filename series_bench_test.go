package booking_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// BenchmarkSeries reports what 1,000 dates cost as a multiple of 100, for each
// call. The two sizes take turns, so that noise falls on both alike.
func BenchmarkSeries(b *testing.B) {
	ctx, db := b.Context(), bookingtest.NewPool(b)
	var s booking.Store
	spent := map[string]map[int]time.Duration{"book": {}, "move": {}, "cancel": {}}
	timed := func(call string, n int, run func() error) {
		start := time.Now()
		require.NoError(b, run())
		spent[call][n] += time.Since(start)
	}
	for start := 0.0; b.Loop(); start += 3000 {
		for _, n := range []int{100, 1000} {
			var series booking.Series
			timed("book", n, func() (err error) {
				series, err = s.BookSeries(ctx, db, rooms(strconv.Itoa(n)), every(2, n, start, start+1), booking.AllOrNothing, none)
				return err
			})
			first := series.Dates[0].ID
			timed("move", n, func() error {
				return failure(s.MoveSeries(ctx, db, first, 1, booking.SeriesChange{Shift: 2 * time.Hour}))
			})
			timed("cancel", n, func() error { return failure(s.CancelSeries(ctx, db, first, 2)) })
		}
	}
	for call, sizes := range spent {
		b.ReportMetric(float64(sizes[1000])/float64(sizes[100]), call+"-ratio")
		b.ReportMetric(float64(sizes[1000].Milliseconds())/float64(b.N), call+"-1000-ms")
	}
}
