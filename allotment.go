package booking

import (
	"cmp"
	"context"
	"slices"
)

// An Allotment is a decision to sell at most Quantity of a stock at each instant of a range.
// A Quantity of 0 stops selling.
type Allotment struct {
	During   Range `json:"during"`
	Quantity int   `json:"quantity"` // from 0 to 1,000,000, or WholeStock
}

// WholeStock, as an [Allotment]'s Quantity, lifts any allotment in its range.
const WholeStock = -1

// Allot sets up to 1,000 allotments of a stock, in order, each in place of what its range had. Where
// there is none, the whole capacity is on sale. A bad one gives a [*RequestError], and none is set.
//
// An allotment refuses new sales, with a [*SoldOutError], and evicts nobody. It may be below what is
// sold; a cancellation then reopens nothing until the count is under it. The capacity binds regardless.
//
// Buyers under one allotment go one at a time, each until its transaction ends, so give each night or
// class its own. Allot queues with them, and with other changes of the stock. A sale whose transaction is already open when an allotment
// is set may come on top of it.
func (s Store) Allot(ctx context.Context, tx Querier, stock string, a []Allotment) error {
	if err := cmp.Or(checkName("stock", stock), s.checkSet("allotments", len(a))); err != nil {
		return err
	}
	for i, one := range a {
		if err := cmp.Or(checkRange("During", one.During), checkQuantity("Quantity", one.Quantity, WholeStock)); err != nil {
			return &RequestError{Index: i, Err: err}
		}
	}
	_, err := write[struct{}](ctx, s, tx, "allot", append(rangesArgs(convert(a, func(a Allotment) Range { return a.During })),
		arg("p_stock", stock), arg("p_quantities", convert(a, func(a Allotment) int64 { return int64(a.Quantity) })))...)
	return err
}

type wireAllotment struct {
	During   wireRange `json:"during"`
	Quantity int       `json:"quantity"`
}

func (w wireAllotment) allotment() Allotment {
	return Allotment{During: w.During.toRange(), Quantity: w.Quantity}
}

// Allotments returns a stock's allotments, cut to within, or [ErrUnknownStock]. They are disjoint,
// and in the order of their starts. Neighbours with one quantity stay apart, as they were set.
func (s Store) Allotments(ctx context.Context, tx Querier, stock string, within Range) ([]Allotment, error) {
	if err := cmp.Or(checkName("stock", stock), checkRange("within", within)); err != nil {
		return nil, err
	}
	wires, err := call[[]wireAllotment](ctx, s, tx, "allotments", slices.Concat([]argument{s.tenantArg(), arg("p_stock", stock)}, within.args())...)
	if err != nil {
		return nil, err
	}
	return convert(wires, wireAllotment.allotment), nil
}
