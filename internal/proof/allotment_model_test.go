package proof

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/booking/booking"
)

// The model keeps every allotment that was ever set, in order. At an instant the last that covers it holds.
// It keeps stops apart and in the same way: a stop as an allotment of 0, and its end as one of the whole stock.

// A limit is what holds for a stock at one instant.
type limit struct {
	allotment int // its index, or -1
	quantity  int
	stopped   bool
}

func (m model) limitAt(stock poolName, at time.Time) limit {
	l := limit{allotment: governing(m.allotted[stock], at), quantity: booking.WholeStock, stopped: governing(m.stops[stock], at) >= 0}
	if l.allotment >= 0 {
		l.quantity = m.allotted[stock][l.allotment].Quantity
	}
	return l
}

// governing returns the index of the allotment that holds at an instant, or -1.
func governing(all []booking.Allotment, at time.Time) int {
	for i, a := range slices.Backward(all) {
		if a.During.Contains(at) && a.Quantity == booking.WholeStock {
			break
		} else if a.During.Contains(at) {
			return i
		}
	}
	return -1
}

// stretches tries each cell of a range in turn, and cuts the range wherever the value changes.
func stretches[V comparable](within booking.Range, valueAt func(time.Time) V) iter.Seq2[booking.Range, V] {
	return func(yield func(booking.Range, V) bool) {
		for start, end := within.Start(), within.Start(); within.Contains(start); start = end {
			value := valueAt(start)
			for within.Contains(end) && valueAt(end) == value {
				end = end.Add(cell)
			}
			if !yield(booking.MustRange(start, end), value) {
				return
			}
		}
	}
}

func (m model) taken(tenant, stock string, at time.Time, whose func(booking.ID) bool) (n int) {
	for id, r := range m.records {
		if r.Tenant == tenant && r.Stock == stock && wasLive(r.Reservation) && r.blocks(inStock).Contains(at) && whose(id) {
			n += r.Quantity
		}
	}
	return n
}

// allowance is the most that r could take, in a write that also changes the reservations of together.
func (v view) allowance(r record, together ...booking.ID) int {
	most := math.MaxInt
	own := func(id booking.ID) bool { return id == r.ID || slices.Contains(together, id) }
	for at := r.blocks(inStock).Start(); r.blocks(inStock).Contains(at) && !v.ignoresAllotments; at = at.Add(cell) {
		l := v.limitAt(poolName{tenant: v.tenant, name: r.Stock}, at)
		if l.stopped {
			l.quantity = 0
		}
		if l.quantity != booking.WholeStock {
			had := v.before.taken(v.tenant, r.Stock, at, own)
			others := v.taken(v.tenant, r.Stock, at, func(id booking.ID) bool { return !own(id) })
			placed := v.taken(v.tenant, r.Stock, at, func(id booking.ID) bool { return own(id) && id != r.ID })
			most = min(most, max(l.quantity-others, had)-placed)
		}
	}
	return max(most, 0)
}

// purgeAllotments takes stops that touch as one, and allotments each by itself.
func (v view) purgeAllotments(before time.Time) {
	lift := func(lists map[poolName][]booking.Allotment, which func([]booking.Allotment, time.Time) int) {
		for name, all := range maps.Clone(lists) {
			for during := range stretches(booking.MustRange(opening, opening.Add(24*time.Hour)), func(at time.Time) int { return which(all, at) }) {
				if name.tenant == v.tenant && !during.End().After(before) && !during.End().After(v.now) {
					lists[name] = append(slices.Clip(lists[name]), booking.Allotment{During: during, Quantity: booking.WholeStock})
				}
			}
		}
	}
	lift(v.allotted, governing)
	lift(v.stops, func(all []booking.Allotment, at time.Time) int { return min(governing(all, at), 0) })
}

func drawStopSelling(d *drawing) op {
	return setStop(d.stock(), d.during(), 0, booking.Store.StopSelling)
}

func drawResumeSelling(d *drawing) op {
	return setStop(d.stock(), d.window(), booking.WholeStock, booking.Store.ResumeSelling)
}

func setStop(stock string, during booking.Range, quantity int, call func(booking.Store, context.Context, booking.Querier, string, booking.Range) error) op {
	return op{
		args: []any{stock, during},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return reply{Count: 1, Err: call(s, ctx, db, stock, during)}
		},
		expect: func(v view) reply {
			return v.limit(v.stops, stock, []booking.Allotment{{During: during, Quantity: quantity}})
		},
	}
}

// limit adds to a stock's allotments or to its stops.
func (v view) limit(lists map[poolName][]booking.Allotment, stock string, added []booking.Allotment) reply {
	name := poolName{tenant: v.tenant, name: stock}
	if _, ok := v.stocks[name]; !ok {
		return reply{Err: booking.ErrUnknownStock}
	}
	lists[name] = slices.Concat(lists[name], added)
	return reply{Count: 1}
}

func drawAllot(d *drawing) op {
	stock := d.stock()
	var all []booking.Allotment
	for range 1 + d.dice(3) {
		all = append(all, booking.Allotment{During: d.window(), Quantity: oneOf(d.dice, 2, 3, 1, 4, 0, 7, booking.WholeStock)})
	}
	return op{
		args: []any{stock, all},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return reply{Count: 1, Err: s.Allot(ctx, db, stock, all)}
		},
		expect: func(v view) reply { return v.limit(v.allotted, stock, all) },
	}
}

func drawAllotments(d *drawing) op {
	stock, within := d.stock(), d.window()
	return op{
		args: []any{stock, within},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			all, err := s.Allotments(ctx, db, stock, within)
			return reply{Allotments: all, Err: err}
		},
		expect: func(v view) reply {
			name := poolName{tenant: v.tenant, name: stock}
			if _, ok := v.stocks[name]; !ok {
				return reply{Err: booking.ErrUnknownStock}
			}
			var pieces []booking.Allotment
			for during, l := range stretches(within, func(at time.Time) limit { return v.limitAt(name, at) }) {
				if l.allotment >= 0 || l.stopped {
					pieces = append(pieces, booking.Allotment{During: during, Quantity: l.quantity, Stopped: l.stopped})
				}
			}
			return reply{Allotments: pieces}
		},
	}
}
