package booking_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/booking/booking"
)

// list reads every page.
func (f *fixture) list(filter booking.Filter) []booking.Reservation {
	f.t.Helper()
	all := []booking.Reservation{}
	for {
		page, err := f.s.List(f.ctx, f.db, filter)
		f.NoError(err)
		if all = append(all, page.Reservations...); page.Next == "" {
			f.False(filter.After != "" && len(page.Reservations) == 0, "a cursor led to an empty page")
			return all
		}
		f.Len(page.Reservations, cmp.Or(filter.Limit, 100))
		filter.After = page.Next
	}
}

func TestListAgreesWithFilteringEverything(t *testing.T) {
	f := setup(t)
	clock, random := f.freeze(), rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var all []booking.Reservation
	for i := range 400 {
		// Lengths from an hour to a century, so that every span is used. The long ones do not last.
		start, length, hold := float64(random.IntN(300)), float64(1+random.IntN(3)), time.Duration(random.IntN(3))*time.Minute
		if i%10 == 0 {
			length, hold = math.Round(math.Pow(10, random.Float64()*6)), time.Second
			start -= math.Floor(length * random.Float64())
		}
		r, err := f.s.BookLinked(f.ctx, f.db, [][]string{{"A"}, {"B"}, {"A", "B"}}[random.IntN(3)], hours(start, start+length), booking.Details{
			Owner: pick("", "o1", "o2"), Hold: hold,
			Buffer: booking.Buffer{Before: time.Duration(random.IntN(2)) * time.Hour, After: time.Duration(random.IntN(2)) * time.Hour},
		})
		if err == nil {
			if all = append(all, r); random.IntN(3) == 0 {
				f.must(f.s.Cancel(f.ctx, f.db, r.ID, r.Version))
			}
		}
		clock.Advance(2 * time.Second)
	}
	f.reap(f.db, 20)
	for i := range all {
		all[i] = f.get(all[i].ID)
	}
	slices.SortStableFunc(all, func(a, b booking.Reservation) int { return a.During.Start().Compare(b.During.Start()) })
	f.Equal(all, f.list(booking.Filter{}))

	for range 150 {
		filter := booking.Filter{Room: pick("", "A", "B"), Owner: pick("", "", "o1"), Limit: 1 + random.IntN(12)}
		if start := float64(random.IntN(300)); random.IntN(5) > 0 {
			filter.Within = hours(start, start+float64(1+random.IntN(60)))
		}
		for range random.IntN(3) {
			filter.Statuses = append(filter.Statuses, booking.Status(pick("held", "confirmed", "cancelled", "expired")))
		}
		want := slices.DeleteFunc(slices.Clone(all), func(r booking.Reservation) bool {
			return filter.Room != "" && !slices.Contains(r.Rooms, filter.Room) ||
				filter.Owner != "" && r.Owner != filter.Owner ||
				!filter.Within.IsZero() && !filter.Within.Overlaps(r.During) ||
				filter.Statuses != nil && !slices.Contains(filter.Statuses, r.Status)
		})
		f.Equal(ids(want), ids(f.list(filter)), "%+v", filter)
	}
}
