package rooms

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestListAgreesWithFilteringEverything(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	clock, random := f.Freeze(), rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var all []booking.Reservation
	for i := range 400 {
		// Lengths from an hour to a century, so that every span is used. The long ones do not last.
		start, length, hold := float64(random.IntN(300)), float64(1+random.IntN(3)), time.Duration(random.IntN(3))*time.Minute
		if i%10 == 0 {
			length, hold = math.Round(math.Pow(10, random.Float64()*6)), time.Second
			start -= math.Floor(length * random.Float64())
		}
		r, err := f.S.BookLinked(f.Ctx, f.DB, [][]string{{"A"}, {"B"}, {"A", "B"}}[random.IntN(3)], Hours(start, start+length), booking.Details{
			Owner: pick("", "o1", "o2"), Hold: hold,
			Buffer: booking.Buffer{Before: time.Duration(random.IntN(2)) * time.Hour, After: time.Duration(random.IntN(2)) * time.Hour},
		})
		if err == nil {
			if all = append(all, r); random.IntN(3) == 0 {
				f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, r.Version))
			}
		}
		clock.Advance(2 * time.Second)
	}
	f.Reap(f.DB, 20)
	for i := range all {
		all[i] = f.Get(all[i].ID)
	}
	slices.SortStableFunc(all, func(a, b booking.Reservation) int { return a.During.Start().Compare(b.During.Start()) })
	f.Equal(all, f.List(booking.Filter{}))

	for range 150 {
		filter := booking.Filter{Room: pick("", "A", "B"), Owner: pick("", "", "o1"), Limit: 1 + random.IntN(12)}
		if start := float64(random.IntN(300)); random.IntN(5) > 0 {
			filter.Within = Hours(start, start+float64(1+random.IntN(60)))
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
		f.Equal(IDs(want), IDs(f.List(filter)), "%+v", filter)
	}
}

func TestReservationsReadsAPageAtATime(t *testing.T) {
	f := Setup(t)
	all, db := f.Series(Daily(5, 10, 11), "A"), &CountingQuerier{Querier: f.DB}
	sequence := f.S.Reservations(f.Ctx, db, booking.Filter{Limit: 2})
	for range 2 {
		f.Equal(all, f.All(Collect(sequence)))
	}
	f.Equal(6, db.Statements)
	for range sequence {
		break
	}
	f.Equal(7, db.Statements)

	first := Read(f.S.List(f.Ctx, db, booking.Filter{Limit: 1}))(f, func() {})
	f.Equal(all[1:], f.All(Collect(f.S.Reservations(f.Ctx, db, booking.Filter{After: first.Next}))))
	f.Invalid("Limit", Failure(Collect(f.S.Reservations(f.Ctx, db, booking.Filter{Limit: -1}))))
}

func TestReservationsLeavesItsTransactionFreeAndEndsAtAnError(t *testing.T) {
	f := Setup(t)
	all, tx := f.Series(Daily(5, 10, 11), "A"), f.Begin()
	ctx, cancel := context.WithCancel(f.Ctx)
	defer cancel()
	var errs []error
	for r, err := range f.S.Reservations(ctx, tx, booking.Filter{Limit: 2}) {
		if errs = append(errs, errors.Unwrap(err)); err == nil {
			f.Must(f.S.Cancel(f.Ctx, tx, r.ID, r.Version))
		}
		if r.ID == all[2].ID {
			cancel()
		}
	}
	f.Equal(make([]error, 4), errs[:len(errs)-1])
	f.ErrorIs(errs[4], context.Canceled)
}
