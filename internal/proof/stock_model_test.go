package proof

import (
	"context"
	"slices"
	"time"

	"github.com/booking/booking"
)

type stock struct {
	capacity, highest int
	loweredAt         time.Time // zero while the capacity is the highest
}

// inStock stands for the stock where a room is asked for. No room has that name, so it gets the common buffer.
const inStock = ""

func (r record) roomsAndStock() []string {
	if r.Stock == "" {
		return r.Rooms
	}
	return append(slices.Clone(r.Rooms), inStock)
}

// fullest counts what others have booked of r's stock, at the start of r and at each of their starts within it.
func (v view) fullest(r record) (most int) {
	others := v.all(func(other record) bool {
		return other.Tenant == v.tenant && other.Stock == r.Stock && other.ID != r.ID && wasLive(other.Reservation)
	})
	for _, starting := range append(others, r) {
		instant, booked := starting.blocks(inStock).Start(), 0
		for _, other := range others {
			if r.blocks(inStock).Contains(instant) && other.blocks(inStock).Contains(instant) {
				booked += other.Quantity
			}
		}
		most = max(most, booked)
	}
	return most
}

func (v view) quantityLeft(r record) (int, error) {
	left, err := v.capacityLeft(r)
	return min(left, v.allowance(r)), err
}

func (v view) capacityLeft(r record) (int, error) {
	s, ok := v.stocks[poolName{tenant: v.tenant, name: r.Stock}]
	if !ok {
		return 0, booking.ErrUnknownStock
	}
	part := func(start, end time.Time) record {
		return record{Reservation: booking.Reservation{ID: r.ID, Stock: r.Stock, During: booking.MustRange(start, end)}}
	}
	start, end := r.blocks(inStock).Start(), r.blocks(inStock).End()
	wonARace := v.racing && v.got.Err == nil && len(v.got.Reservations) > 0 && r.Quantity <= s.capacity
	switch {
	case r.Version == 0 && !wonARace || !start.Before(s.loweredAt):
		return max(s.capacity-v.fullest(r), 0), nil
	case !end.After(s.loweredAt): // a stored reservation needs only to fit the highest capacity before the lowering
		return s.highest - v.fullest(r), nil
	}
	return min(s.highest-v.fullest(part(start, s.loweredAt)), s.capacity-v.fullest(part(s.loweredAt, end))), nil
}

func requireQuantity(r record, quantityLeft func(record) (int, error)) error {
	if r.Stock == "" {
		return nil
	}
	left, err := quantityLeft(r)
	if err == nil && left < r.Quantity {
		return booking.ErrSoldOut
	}
	return err
}

func (v view) requireStock(r record) error { return requireQuantity(r, v.quantityLeft) }

// requireStocks puts reservations that move together into their stocks one by one, and names the first that
// does not fit: under the allotments, or else within the capacity.
func (v view) requireStocks(moved ...record) (int, error) {
	v = v.apart()
	var ids []booking.ID
	for _, r := range moved {
		ids = append(ids, r.ID)
	}
	for _, quantityLeft := range []func(record) (int, error){func(r record) (int, error) { return v.allowance(r, ids...), nil }, v.capacityLeft} {
		for _, id := range ids {
			delete(v.records, id)
		}
		for i, r := range moved {
			if err := requireQuantity(r, quantityLeft); err != nil {
				return i, err
			}
			v.records[r.ID] = r
		}
	}
	return 0, nil
}

func defineStock(name string, capacity int) op {
	return op{
		args: []any{name, capacity},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return reply{Count: 1, Err: s.DefineStock(ctx, db, name, capacity)}
		},
		expect: func(v view) reply {
			fromNowOn := booking.Reservation{Stock: name, During: booking.MustRange(v.now, v.now.Add(1000*24*time.Hour))}
			if v.fullest(record{Reservation: fromNowOn}) > capacity {
				return reply{Err: booking.ErrSoldOut}
			}
			was, existed := v.stocks[poolName{tenant: v.tenant, name: name}]
			s := stock{capacity: capacity, highest: max(was.highest, capacity)}
			if existed && was.capacity == capacity {
				s = was
			} else if capacity < s.highest {
				s.loweredAt = v.now
			}
			v.stocks[poolName{tenant: v.tenant, name: name}] = s
			return reply{Count: 1}
		},
	}
}

// stock is mostly one that every run defines at its start.
func (d *drawing) stock() string {
	return oneOf(d.dice, "chairs", "chairs", "chairs", "chairs", "tents")
}

// quantity is now and then enough to reach into a second block of places.
func (d *drawing) quantity() int { return oneOf(d.dice, 1, 1, 1, 2, 2, 3, 5, 200) }

func drawDefineStock(d *drawing) op { return defineStock(d.stock(), oneOf(d.dice, 6, 4, 8, 2, 0, 403)) }

func drawBookStock(d *drawing) op {
	q := booking.Request{Stock: d.stock(), Quantity: d.quantity(), During: d.during(), Details: d.details()}
	o := alone(q)
	o.call = func(ctx context.Context, s booking.Store, db booking.Querier) reply {
		return replyOfOne(s.BookStock(ctx, db, q.Stock, q.Quantity, q.During, q.Details))
	}
	return o
}

func drawLeft(d *drawing) op {
	q, ranges := d.search(), []booking.Range{d.during(), d.window()}
	if d.oneIn(2) {
		q.Stock, q.Pool, q.Rooms = d.stock(), "", nil
	}
	return op{
		args: []any{q, ranges},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			left, err := s.Left(ctx, db, q, ranges)
			return reply{Left: left, Err: err}
		},
		expect: func(v view) (want reply) {
			for _, during := range ranges {
				r := v.sought(q, during)
				rooms, err := v.candidates(q.Pool, q.Rooms)
				left := len(v.freeRooms(r, rooms))
				if r.Stock = q.Stock; r.Stock != "" {
					left, err = v.quantityLeft(r)
				}
				want = reply{Left: append(want.Left, left), Err: err}
			}
			return want
		},
	}
}
