package booking

import (
	"cmp"
	"context"

	"github.com/booking/booking/internal/wire"
)

// DefineStock makes a stock, or changes its capacity, which is from 0 to 1,000,000. A stock is sold by count:
// seats in a class, doubles in a hotel, spaces in a car park.
//
// It can run while others are booking, and changes no reservation. If more than the new capacity is already booked
// at some instant from now on, it gives a [*SoldOutError] that names the instant. To sell less for a season or a
// night, use [Store.Allot].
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

// DeleteStock removes a stock and its allotments, or gives [ErrUnknownStock]. Every reservation of the stock, even
// one in the past, must first be cancelled, reaped, purged or deleted. Otherwise it gives [ErrInvalid].
//
// It waits for open transactions that have booked the stock, and later buyers wait until tx ends.
func (s Store) DeleteStock(ctx context.Context, tx Querier, stock string) error {
	if err := checkName("stock", stock); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, "delete_stock", arg("p_stock", stock))
	return err
}

// BookStock is [Store.Book] for a quantity of a stock. The quantity must be 1 or more. The booking succeeds if
// enough is left at every instant of the range and its buffer: together with the stock's live reservations, it
// must stay within the capacity and any allotment. Otherwise it gives a [*SoldOutError].
//
// Concurrent callers do not queue, except under an allotment. A call waits for an open transaction only if that
// transaction may be taking what the call needs.
func (s Store) BookStock(ctx context.Context, tx Querier, stock string, quantity int, during Range, d Details) (Reservation, error) {
	q, err := newRequest(nil, during, d)
	if err = cmp.Or(checkName("stock", stock), checkQuantity("quantity", quantity, 1), err); err != nil {
		return Reservation{}, err
	}
	q.Stock, q.Quantity = stock, quantity
	return s.bookAlone(ctx, tx, q)
}

// An Allotment is a decision to sell at most Quantity of a stock at each instant of a range.
type Allotment struct {
	During   Range `json:"during"`
	Quantity int   `json:"quantity"` // from 0 to 1,000,000, or WholeStock

	// Stopped is true if [Store.StopSelling] has closed the range. Quantity is then what will apply after
	// [Store.ResumeSelling]. The field is only for the results of [Store.Allotments]: Allot gives ErrInvalid if it
	// is set.
	Stopped bool `json:"stopped,omitempty"`
}

// WholeStock, as an [Allotment]'s Quantity, removes any allotment from its range, so that the whole capacity is on sale.
const WholeStock = -1

// Allot limits how much of a stock is sold at certain times. It sets up to 1,000 allotments, in order, and each
// replaces whatever allotments its range had. Where there is no allotment, the whole capacity is on sale. A range
// that [Store.StopSelling] has closed stays closed. If an allotment is invalid, Allot gives a [*RequestError] and
// sets none.
//
// A new sale that would exceed an allotment gets a [*SoldOutError]. Existing reservations stay, so an allotment
// may be below what is already sold. A cancellation then puts nothing back on sale until the count is under the
// allotment. The capacity applies whatever the allotment is.
//
// Buyers under one allotment go one at a time, and each waits until the previous one's transaction ends. So give
// each night or class its own allotment. Allot itself waits for every open transaction that has sold the stock.
// New sales then wait until tx ends, so keep tx short.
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
	_, err := write[struct{}](ctx, s, tx, "allot", append(rangesArgs(convert(a, func(a Allotment) wire.Range { return a.During.wire() })),
		arg("p_stock", stock), arg("p_quantities", convert(a, func(a Allotment) int64 { return int64(a.Quantity) })))...)
	return err
}

// StopSelling closes a stock for a range: new sales there are refused, as with an allotment of 0. The range keeps
// its allotments, and [Store.Allot] can still change them, but it stays closed until [Store.ResumeSelling] opens
// it.
//
// Like Allot, it waits for open transactions that have sold the stock, and new sales wait for tx, so keep tx
// short.
func (s Store) StopSelling(ctx context.Context, tx Querier, stock string, during Range) error {
	return s.setStop(ctx, tx, "stop_selling", stock, during)
}

// ResumeSelling undoes [Store.StopSelling] within a range. The range's allotments then apply again.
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
	During   wire.Range `json:"during"`
	Quantity int        `json:"quantity"`
	Stopped  bool       `json:"stopped"`
}

func (w wireAllotment) allotment() Allotment {
	return Allotment{During: toRange(w.During), Quantity: w.Quantity, Stopped: w.Stopped}
}

// Allotments returns a stock's allotments and stops, clipped to the range within, or gives [ErrUnknownStock]. They
// do not overlap, and come in order of time. Neighbouring allotments are not merged, even if they have the same
// quantity. An allotment that is stopped for part of its range comes in several pieces.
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
