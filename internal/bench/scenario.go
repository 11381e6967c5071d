package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/booking/booking"
)

type size struct{ attempts, units, connections int }

// A scenario is a load, the strategies that make sense under it, and what the library aims for.
type scenario struct {
	name, about string
	size
	pooled     bool          // callers ask for any unit
	inRounds   bool          // every connection makes one attempt at the same moment, again and again
	history    bool          // the tables start with all the earlier bookings
	latency    time.Duration // is added to each round trip
	strategies []*strategy
	targets    []target
	tail       float64 // if set, the most times its p50 that the Batcher's p99 should be
	request    func(draw) request
}

// A draw is what a scenario makes a request from.
type draw struct {
	n, round int
	rooms    []string
	rand     *rand.Rand
}

// A target is how many times as fast as a baseline the library should be. With
// a factor of 0 the ratio is only shown.
type target struct {
	library, baseline *strategy
	factor            float64
}

var (
	poolStrategies  = []*strategy{inTransaction, onBarePool, batcher, optimistic, pessimistic, serializable, slots, naive}
	quietStrategies = []*strategy{inTransaction, onBarePool, textbook, textbookCTE}
	poolTargets     = []target{{batcher, optimistic, 0}, {inTransaction, optimistic, 0}, {inTransaction, pessimistic, 0}}
	crowdSize       = size{attempts: 3000, units: 200, connections: 256}
	everydaySize    = size{attempts: 4000, units: 1000, connections: 4}
)

var scenarios = []scenario{{
	name: "burst", about: "All callers are released together on one slot, round after round.",
	size: size{attempts: 6000, units: 1, connections: 20}, inRounds: true,
	strategies: []*strategy{inTransaction, onBarePool, textbook, onConflict, optimistic, pessimistic, serializable, slots, naive},
	targets: []target{{inTransaction, textbook, 0}, {inTransaction, optimistic, 0}, {inTransaction, pessimistic, 0},
		{inTransaction, serializable, 0}, {inTransaction, slots, 0}, {onBarePool, onConflict, 0}},
	request: func(d draw) request { return request{rooms: d.rooms, during: hour(d.round)} },
}, {
	name: "last-room", about: "Everyone wants a pool's only unit for the same hour.",
	size: size{attempts: 3000, units: 1, connections: 32}, pooled: true, strategies: poolStrategies,
	request: func(draw) request { return request{during: hour(0)} },
}, {
	name: "full-house", about: "Everyone wants any unit of a pool for the same hour.",
	size: size{attempts: 3000, units: 200, connections: 32}, pooled: true, strategies: poolStrategies, targets: poolTargets,
	request: func(draw) request { return request{during: hour(0)} },
}, {
	name: "sliding-windows", about: "Everyone wants any unit of a pool for an hour, from one of 16 quarter hours.",
	size: size{attempts: 3000, units: 200, connections: 32}, pooled: true, strategies: poolStrategies, targets: poolTargets,
	request: slidingRequest,
}, {
	name: "full-house-256", about: "The same as full-house, with 256 callers.",
	size: crowdSize, pooled: true, strategies: []*strategy{batcher, optimistic}, targets: []target{{batcher, optimistic, 6}},
	tail: 5, request: func(draw) request { return request{during: hour(0)} },
}, {
	name: "sliding-windows-256", about: "The same as sliding-windows, with 256 callers.",
	size: crowdSize, pooled: true, strategies: []*strategy{batcher, optimistic}, targets: []target{{batcher, optimistic, 0}},
	tail: 5, request: slidingRequest,
}, {
	name: "linked-year", about: "Three rooms are booked together, twelve separate hours a day.",
	size: size{attempts: 4380, units: 3, connections: 4}, strategies: quietStrategies,
	targets: []target{{inTransaction, textbook, 0}, {onBarePool, textbookCTE, 0}},
	request: func(d draw) request { return request{rooms: d.rooms, during: hour(d.n/12*24 + 8 + d.n%12)} },
}, {
	name: "slow-callers", about: "Callers book different hours of one room, and each keeps its transaction open for 20 ms.",
	size:       size{attempts: 192, units: 1, connections: 32},
	strategies: []*strategy{inTransaction, textbook, optimistic, pessimistic, serializable, slots},
	targets:    []target{{inTransaction, pessimistic, 0}},
	request: func(d draw) request {
		return request{rooms: d.rooms, during: hour(d.n), linger: func() { time.Sleep(20 * time.Millisecond) }}
	},
}, {
	name: "everyday", about: "Callers book a random room for a random hour of 90 days, and seldom clash.",
	size: everydaySize, history: true, strategies: append([]*strategy{batcher, onConflict}, quietStrategies...),
	targets: []target{{batcher, onBarePool, 0},
		{inTransaction, textbook, 0.9}, {onBarePool, textbookCTE, 0}, {onBarePool, onConflict, 0}},
	request: everydayRequest,
}, {
	name: "everyday-far", about: "The same as everyday, with 1 ms between the program and the server.",
	size: size{attempts: 1500, units: 1000, connections: 4}, history: true, latency: time.Millisecond,
	strategies: []*strategy{inTransaction, onBarePool, textbook, onConflict},
	targets:    []target{{inTransaction, textbook, 0}, {onBarePool, onConflict, 0}},
	request:    everydayRequest,
}, {
	name: "everyday-1", about: "The same as everyday, with one caller.",
	size: size{attempts: 1500, units: 1000, connections: 1}, history: true, strategies: []*strategy{batcher, onBarePool},
	targets: []target{{batcher, onBarePool, 0}},
	request: everydayRequest,
}, {
	name: "everyday-64", about: "The same as everyday, with 64 callers.",
	size: size{attempts: 8000, units: 1000, connections: 64}, history: true,
	strategies: []*strategy{batcher, keyedBatcher, textbook, onConflict, multiRow},
	targets:    []target{{batcher, textbook, 0}, {keyedBatcher, textbook, 0}, {batcher, onConflict, 0}, {batcher, multiRow, 0}},
	request:    everydayRequest,
}, {
	name: "checkout", about: "The same as everyday, with each booking a hold that has a key and MaxWait.",
	size: everydaySize, history: true, strategies: []*strategy{keyedInTransaction, inTransaction},
	targets: []target{{keyedInTransaction, inTransaction, 0}},
	request: everydayRequest,
}}

func slidingRequest(d draw) request {
	return request{during: shift(hour(0), time.Duration(d.rand.IntN(16))*slotLength)}
}

func everydayRequest(d draw) request {
	return request{rooms: []string{d.rooms[d.rand.IntN(len(d.rooms))]}, during: hour(d.rand.IntN(90 * 24))}
}

func scenarioNames() (names []string) {
	for _, sc := range scenarios {
		names = append(names, sc.name)
	}
	return append(names, importName, stocksName, rushName, seatsName, largeName, ordersName, allotmentsName, availableName, outboxName, growthName)
}

// plan returns the scenarios as the flags have narrowed and resized them.
func (o options) plan() (plan []scenario) {
	for _, sc := range scenarios {
		sc.strategies = slices.DeleteFunc(slices.Clone(sc.strategies), func(s *strategy) bool { return !o.wants(s) })
		sc.attempts = cmp.Or(o.size.attempts, sc.attempts)
		sc.connections = cmp.Or(o.size.connections, sc.connections)
		if sc.units > 3 { // one room, or three linked ones, is the point of the others
			sc.units = cmp.Or(o.size.units, sc.units)
		}
		if slices.Contains(o.scenarios, sc.name) && len(sc.strategies) > 0 {
			plan = append(plan, sc)
		}
	}
	return plan
}

// requests returns a repeat's requests, which are the same for every strategy.
func (sc scenario) requests(repeat int) []request {
	d := draw{rooms: roomNames(sc.units), rand: rand.New(rand.NewPCG(1, uint64(repeat)))}
	requests := make([]request, sc.attempts)
	for n := range requests {
		d.n, d.round = n, n/sc.connections
		requests[n] = sc.request(d)
	}
	return requests
}

func roomNames(n int) []string {
	rooms := make([]string, n)
	for i := range rooms {
		rooms[i] = fmt.Sprintf("room-%04d", i+1)
	}
	return rooms
}

// hour is the nth hour from the epoch. A trial shifts it into a period of its own.
func hour(n int) booking.Range {
	return shift(booking.MustRange(epoch, epoch.Add(time.Hour)), time.Duration(n)*time.Hour)
}

func shift(r booking.Range, by time.Duration) booking.Range {
	return booking.MustRange(r.Start().Add(by), r.End().Add(by))
}
