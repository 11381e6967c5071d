package ical

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/booking/booking"
)

// A span is a range as its two ends in microseconds, which is how the schema's functions take and give one.
type span [2]int64

var allTime = span{math.MinInt64, math.MaxInt64}

func spanOf(r booking.Range) span { return span{r.Start().UnixMicro(), r.End().UnixMicro()} }

func (s span) start() int64 { return s[0] }
func (s span) end() int64   { return s[1] }

func (s span) overlaps(o span) bool { return max(s.start(), o.start()) < min(s.end(), o.end()) }
func (s span) touches(o span) bool  { return s.end() == o.start() || s.start() == o.end() }
func (s span) contains(o span) bool { return s.start() <= o.start() && o.end() <= s.end() }

// hull returns the shortest span that has both.
func (s span) hull(o span) span { return span{min(s.start(), o.start()), max(s.end(), o.end())} }

// toRange clips s, as a buffer can reach past the years that a Range can hold.
func (s span) toRange() booking.Range {
	first, last := time.Time{}.Add(time.Microsecond), time.Date(9999, time.December, 31, 23, 59, 59, 999_999_000, time.UTC)
	return booking.MustRange(time.UnixMicro(max(s.start(), first.UnixMicro())), time.UnixMicro(min(s.end(), last.UnixMicro())))
}

// spans are a set of instants: spans in order, that neither overlap nor touch.
type spans []span

func union(all ...span) (set spans) {
	for _, s := range slices.SortedFunc(slices.Values(all), func(a, b span) int { return cmp.Compare(a.start(), b.start()) }) {
		if last := len(set) - 1; last >= 0 && s.start() <= set[last].end() {
			set[last] = set[last].hull(s)
		} else {
			set = append(set, s)
		}
	}
	return set
}

func (set spans) plus(others spans) spans { return union(slices.Concat(set, others)...) }

func (set spans) minus(others spans) (rest spans) {
	for _, s := range set {
		for len(others) > 0 && others[0].end() <= s.start() {
			others = others[1:]
		}
		for _, o := range others {
			if o.start() >= s.end() {
				break
			} else if o.start() > s.start() {
				rest = append(rest, span{s.start(), o.start()})
			}
			s[0] = o.end()
		}
		if s.start() < s.end() {
			rest = append(rest, s)
		}
	}
	return rest
}

func (set spans) within(others spans) spans { return set.minus(set.minus(others)) }

func (set spans) overlaps(s span) bool {
	i, _ := slices.BinarySearchFunc(set, s.start()+1, func(member span, at int64) int { return cmp.Compare(member.end(), at) })
	return i < len(set) && set[i].overlaps(s)
}

// hull returns the shortest span that has all of a set that is not empty.
func (set spans) hull() span { return set[0].hull(set[len(set)-1]) }
