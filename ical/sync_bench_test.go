package ical_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/ical"
)

// BenchmarkSync reports how many times as long 10,000 events take as 1,000: when they are new, unchanged, and all shifted.
// Where they clash, nine in ten have a booking in their middle.
func BenchmarkSync(b *testing.B) {
	for _, from := range []ical.Source{{Name: "room", Room: "flat"}, {Name: "stock", Stock: "double"}} {
		for _, clash := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/clash=%t", from.Name, clash), func(b *testing.B) {
				db := bookingtest.NewPool(b)
				var few, many [3]time.Duration
				for round := 0; b.Loop(); round++ {
					for n, took := range map[int]*[3]time.Duration{1000: &few, 10_000: &many} {
						s := booking.Store{Now: year2027.Start}.For(fmt.Sprint(round, "/", n))
						require.NoError(b, s.DefineStock(b.Context(), db, "double", 1))
						if clash {
							blockMost(b, db, s, from, n)
						}
						for run, shift := range []int{0, 0, 1} {
							events := make([]ical.Event, n)
							for i := range events {
								events[i] = ical.Event{Ref: fmt.Sprint(i), During: minutes(40*i+shift, 40*i+40+shift)}
							}
							start := time.Now()
							require.NoError(b, pgx.BeginFunc(b.Context(), db, func(tx pgx.Tx) error {
								_, err := ical.Sync(b.Context(), tx, s, from, year2027, events)
								return err
							}))
							took[run] += time.Since(start)
						}
					}
				}
				for run, name := range []string{"x-new", "x-unchanged", "x-shifted"} {
					b.ReportMetric(float64(many[run])/float64(few[run]), name)
				}
				b.ReportMetric(many[0].Seconds()/float64(b.N), "s-new")
			})
		}
	}
}

func minutes(from, to int) booking.Range {
	return booking.MustRange(year2027.Start().Add(time.Duration(from)*time.Minute), year2027.Start().Add(time.Duration(to)*time.Minute))
}

func blockMost(b *testing.B, db booking.Querier, s booking.Store, in ical.Source, n int) {
	var blockers []booking.Request
	for i := range n {
		q := booking.Request{Stock: in.Stock, During: minutes(40*i+10, 40*i+20)}
		if in.Room != "" {
			q.Rooms = []string{in.Room}
		}
		if i%10 != 0 {
			blockers = append(blockers, q)
		}
	}
	for set := range slices.Chunk(blockers, 1000) {
		must(s.BookAll(b.Context(), db, set))
	}
}
