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

// Slots returns, in order, the ranges of the given length that can be booked. Each is open throughout, and lies
// inside one range of free. For free, pass the result of [booking.Store.Free], or one room's ranges from
// [booking.Store.FreeByRoom].
//
// Slots start at each opening's From, and then at every step after it, by the local clock. They overlap each other
// if step is less than length, and may also overlap where the clocks jump forward. Each local start is read as
// [Resolve] reads it. So when the clocks repeat an hour, no slot starts in its second pass, and no two slots show
// the same local start.
//
// The step must be a whole number of minutes, up to 24 hours. The time from the first start in free to its last
// end may be at most 1,000 days, and at most 100,000 steps.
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
	// A start that the clocks skip has moved forward, and may now equal or follow later starts.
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
