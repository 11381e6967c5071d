package booking

import (
	"cmp"
	"context"
	"strconv"
)

func checkQuantity(field string, n, least int) error {
	if n < least || n > maxCapacity {
		return invalid(field, "is not between "+strconv.Itoa(least)+" and "+strconv.Itoa(maxCapacity))
	}
	return nil
}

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
	return call[int](ctx, s, tx, "get_stock", s.tenantArg(), arg("p_stock", stock))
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
