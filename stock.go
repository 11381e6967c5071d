package booking

import (
	"cmp"
	"context"
)

// DefineStock makes a stock, or changes its capacity, which is from 0 to 1,000,000. A
// stock is sold by count: seats in a class, doubles in a hotel, spaces in a car park.
//
// It can run beside bookings, and changes no reservation. A capacity below what is booked
// at some instant from now on gives a [*SoldOutError] with that instant. To
// sell less for a season or a night, use [Store.Allot].
func (s Store) DefineStock(ctx context.Context, tx Querier, stock string, capacity int) error {
	if err := cmp.Or(checkName("stock", stock), checkQuantity("capacity", capacity, 0)); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, "define_stock", arg("p_stock", stock), arg("p_capacity", int32(capacity)))
	return err
}

// GetStock returns a stock's capacity, or [ErrUnknownStock].
func (s Store) GetStock(ctx context.Context, tx Querier, stock string) (capacity int, err error) {
	if err := checkName("stock", stock); err != nil {
		return 0, err
	}
	return read[int](ctx, s, tx, "get_stock", arg("p_stock", stock))
}

// DeleteStock removes a stock and its allotments, or gives [ErrUnknownStock]. It gives [ErrInvalid] while the stock
// has a reservation, past or to come, that is not cancelled, reaped, purged or deleted.
//
// It waits for open transactions that have booked the stock, and later buyers wait until tx ends.
func (s Store) DeleteStock(ctx context.Context, tx Querier, stock string) error {
	if err := checkName("stock", stock); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, "delete_stock", arg("p_stock", stock))
	return err
}

// BookStock is [Store.Book] for a quantity, of 1 or more, of a stock. It succeeds if
// the live quantities and this one stay within the capacity, and any allotment, at every
// instant of the range, with its buffer. Otherwise it gives a [*SoldOutError].
//
// Concurrent callers do not queue, except under an allotment. One waits for an open transaction only when that
// may be taking what it needs.
func (s Store) BookStock(ctx context.Context, tx Querier, stock string, quantity int, during Range, d Details) (Reservation, error) {
	q, err := newRequest(nil, during, d)
	if err = cmp.Or(checkName("stock", stock), checkQuantity("quantity", quantity, 1), err); err != nil {
		return Reservation{}, err
	}
	q.stock, q.quantity = stock, quantity
	return s.bookAlone(ctx, tx, q)
}

// An Allotment is a decision to sell at most Quantity of a stock at each instant of a range.
type Allotment struct {
	During   Range `json:"during"`
	Quantity int   `json:"quantity"` // from 0 to 1,000,000, or WholeStock

	// Stopped says that [Store.StopSelling] has closed the range. Quantity is then what
	// [Store.ResumeSelling] will bring back. Only [Store.Allotments] sets it, and Allot refuses it.
	Stopped bool `json:"stopped,omitempty"`
}

// WholeStock, as an [Allotment]'s Quantity, lifts any allotment in its range.
const WholeStock = -1

// Allot sets up to 1,000 allotments of a stock, in order, each in place of what its range had. Where
// there is none, the whole capacity is on sale. It does not lift a stop. A bad one gives a [*RequestError], and none is set.
//
// An allotment refuses new sales, with a [*SoldOutError], and evicts nobody. It may be below what is
// sold; a cancellation then reopens nothing until the count is under it. The capacity binds regardless.
//
// Buyers under one allotment go one at a time, each until its transaction ends, so give each night or
// class its own. Allot waits for every open transaction that has sold the stock, and new sales then wait until tx ends, so keep tx short.
func (s Store) Allot(ctx context.Context, tx Querier, stock string, a []Allotment) error {
	if err := cmp.Or(checkName("stock", stock), s.checkSet("allotments", len(a))); err != nil {
		return err
	}
	for i, one := range a {
		err := cmp.Or(checkRange("During", one.During), checkQuantity("Quantity", one.Quantity, WholeStock))
		if one.Stopped {
			err = invalid("Stopped", "is set; call StopSelling to stop sales")
		}
		if err != nil {
			return &RequestError{Index: i, Err: err}
		}
	}
	_, err := write[struct{}](ctx, s, tx, "allot", append(rangesArgs(convert(a, func(a Allotment) Range { return a.During })),
		arg("p_stock", stock), arg("p_quantities", convert(a, func(a Allotment) int64 { return int64(a.Quantity) })))...)
	return err
}

// StopSelling closes a stock for a range: it refuses new sales there, as an allotment of 0 does. The stop lies over
// the allotments. [Store.Allot] changes what is under it, and only [Store.ResumeSelling] lifts it.
//
// It waits for open sales as Allot does, so keep tx short.
func (s Store) StopSelling(ctx context.Context, tx Querier, stock string, during Range) error {
	return s.setStop(ctx, tx, "stop_selling", stock, during)
}

// ResumeSelling lifts the stops within a range, which brings back the allotments that are under them.
func (s Store) ResumeSelling(ctx context.Context, tx Querier, stock string, during Range) error {
	return s.setStop(ctx, tx, "resume_selling", stock, during)
}

func (s Store) setStop(ctx context.Context, tx Querier, function, stock string, during Range) error {
	if err := cmp.Or(checkName("stock", stock), checkRange("during", during)); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, function, append(during.args(), arg("p_stock", stock))...)
	return err
}

type wireAllotment struct {
	During   wireRange `json:"during"`
	Quantity int       `json:"quantity"`
	Stopped  bool      `json:"stopped"`
}

func (w wireAllotment) allotment() Allotment {
	return Allotment{During: w.During.toRange(), Quantity: w.Quantity, Stopped: w.Stopped}
}

// Allotments returns a stock's allotments and stops, cut to within, or [ErrUnknownStock]. They are disjoint,
// and in the order of their starts. Neighbours with one quantity stay apart, as they were set. An allotment that is partly stopped comes in pieces.
func (s Store) Allotments(ctx context.Context, tx Querier, stock string, within Range) ([]Allotment, error) {
	if err := cmp.Or(checkName("stock", stock), checkRange("within", within)); err != nil {
		return nil, err
	}
	wires, err := read[[]wireAllotment](ctx, s, tx, "allotments", append(within.args(), arg("p_stock", stock))...)
	if err != nil {
		return nil, err
	}
	return convert(wires, wireAllotment.allotment), nil
}
