package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/booking/booking"
)

const maxSteps = 100_000

// Slots returns, in order, the ranges of the given length that can be booked:
// open throughout, and inside one range of free, which is the result of
// [booking.Store.Free] or one room's part of [booking.Store.FreeByRoom].
//
// Slots start on a grid of local times: each opening's From, and every step after
// it by the clock. They overlap each other if step is less than length, and may where the
// clocks jump forward. A time of
// the grid is read as by [Resolve], so the second pass of a repeated hour starts
// no slot, and no two slots show the same local start.
//
// The step is whole minutes, up to 24 hours. From its first start to its last end,
// free spans at most 1,000 days and 100,000 steps.
func (h Hours) Slots(free []booking.Range, length, step time.Duration) ([]booking.Range, error) {
	window, err := extent(free)
	if err := cmp.Or(err, checkLength("length", length), checkStep(step)); err != nil {
		return nil, err
	}
	spells, err := h.spells("free", window)
	if err != nil || len(free) == 0 {
		return nil, err
	}
	if window.Duration() > maxSteps*step {
		return nil, invalid("step", fmt.Sprintf("fits more than %d times into the span of free", maxSteps))
	}

	open := join(spells, window)
	var slots []booking.Range
	for _, s := range spells {
		for clock := s.from; clock < s.to; clock += step {
			start := s.day.at(clock, h.Zone)
			if end := start.Add(length); covers(free, start, end) && covers(open, start, end) {
				slots = append(slots, booking.MustRange(start, end))
			}
		}
	}
	// A start that shifted over a gap may have met or passed later ones.
	slices.SortFunc(slots, func(a, b booking.Range) int { return a.Start().Compare(b.Start()) })
	return slices.Compact(slots), nil
}

// extent checks free and returns the range around it, which is zero if it is empty.
func extent(free []booking.Range) (booking.Range, error) {
	if len(free) == 0 {
		return booking.Range{}, nil
	}
	for i, r := range free {
		switch {
		case r.IsZero():
			return booking.Range{}, invalid("free", "has the zero Range")
		case i > 0 && r.Start().Before(free[i-1].End()):
			return booking.Range{}, invalid("free", "has ranges that overlap or are out of order")
		}
	}
	return booking.NewRange(free[0].Start(), free[len(free)-1].End())
}

func checkStep(step time.Duration) error {
	if step < time.Minute || step > fullDay || step%time.Minute != 0 {
		return invalid("step", "is not a whole number of minutes from 1 minute to 24 hours")
	}
	return nil
}

// covers reports whether one of the ordered ranges has all of start to end.
func covers(ranges []booking.Range, start, end time.Time) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].End().After(start) })
	return i < len(ranges) && !ranges[i].Start().After(start) && !ranges[i].End().Before(end)
}
