package ical

import (
	"maps"
	"slices"
)

// A supply is how many more reservations a room or a stock can take. It has left[i] from edges[i] to the next edge.
type supply struct {
	edges []int64
	left  []int
}

// newSupply subtracts each usage from a capacity. A negative quantity gives some back, and one of 0 only adds its edges.
func newSupply(capacity int, taken []usage) supply {
	changes := map[int64]int{}
	for _, u := range taken {
		changes[u.During.start()] -= u.Quantity
		changes[u.During.end()] += u.Quantity
	}
	s := supply{edges: slices.Sorted(maps.Keys(changes))}
	for _, edge := range s.edges {
		capacity += changes[edge]
		s.left = append(s.left, capacity)
	}
	return s
}

// take takes one wherever there is one within some time, whose ends must be edges, and returns what it got.
func (s supply) take(wanted span) spans {
	var got []span
	for i, _ := slices.BinarySearch(s.edges, wanted.start()); s.edges[i] < wanted.end(); i++ {
		if s.left[i] > 0 {
			s.left[i]--
			got = append(got, span{s.edges[i], s.edges[i+1]})
		}
	}
	return union(got...)
}
