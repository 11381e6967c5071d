package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

const ordersName = "orders"

func (b *bench) measureOrders(ctx context.Context) (findings, error) {
	return b.comparePairs(ctx, ordersName, []pair{
		{"ConfirmAll of four lines, against four Confirms in a transaction", 1 / 1.5, payments(confirmAll), payments(confirmEach)},
		{"four together in a hall of 2,000, 90% sold from the front, against Count: 4", 3, fourSeats(together, fromTheFront), fourSeats(anyFour, fromTheFront)},
		{"the same, 90% sold at random", 3, fourSeats(together, atRandom), fourSeats(anyFour, atRandom)},
	})
}

// holdLines holds n lines, of which every fourth is a sale from a stock and the rest are rooms.
func holdLines(ctx context.Context, w workbench, n int) ([]booking.ID, error) {
	if err := w.DefineStock(ctx, w.db, hall, n); err != nil {
		return nil, err
	}
	rooms := roomNames(n)
	held, err := w.BookAll(ctx, w.db, times(n, func(i int) booking.Request {
		q := booking.Request{Rooms: rooms[i : i+1], During: hour(0), Details: booking.Details{Hold: time.Hour}}
		if i%4 == 3 {
			q.Rooms, q.Stock = nil, hall
		}
		return q
	}))
	return times(len(held), func(i int) booking.ID { return held[i].ID }), err
}

func confirmAll(ctx context.Context, w workbench, tx pgx.Tx, ids []booking.ID) error {
	return failure(w.ConfirmAll(ctx, tx, ids))
}

func confirmEach(ctx context.Context, w workbench, tx pgx.Tx, ids []booking.ID) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, failure(w.Confirm(ctx, tx, id, booking.AnyVersion)))
	}
	return err
}

// payments confirms orders of four lines, each in a transaction.
func payments(confirm func(context.Context, workbench, pgx.Tx, []booking.ID) error) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		ids, err := holdLines(ctx, w, w.size/2)
		return func() (err error) {
			for order := range slices.Chunk(ids, 4) {
				err = cmp.Or(err, pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error { return confirm(ctx, w, tx, order) }))
			}
			return err
		}, err
	}
}

const rowLength, party = 40, 4

func anyFour(seats []string) booking.Choice { return booking.Choice{Among: seats, Count: party} }

func together(seats []string) booking.Choice {
	return booking.Choice{Groups: booking.Runs(party, slices.Collect(slices.Chunk(seats, rowLength))...)}
}

func fromTheFront([][]string) {}

func atRandom(fours [][]string) {
	rand.Shuffle(len(fours), func(i, j int) { fours[i], fours[j] = fours[j], fours[i] })
}

// fourSeats sells a few parties of four, once nine tenths of the hall's fours have been sold in some order.
func fourSeats(choose func(seats []string) booking.Choice, order func(fours [][]string)) job {
	return func(ctx context.Context, w workbench) (func() error, error) {
		seats := times(max(2*w.size, rowLength), func(i int) string { return fmt.Sprint("row ", i/rowLength, " seat ", i%rowLength) })
		from, fours := choose(seats), slices.Collect(slices.Chunk(seats, party))
		order(fours)
		left := len(fours) / 10
		sell := func() (err error) {
			for range max(left/5, 1) {
				err = cmp.Or(err, failure(w.BookAny(ctx, w.db, from, hour(0), booking.Details{})))
			}
			return err
		}
		return sell, bookEach(ctx, w.Store, w.db, times(len(fours)-left, func(i int) booking.Request {
			return booking.Request{Rooms: fours[i], During: hour(0)}
		}))
	}
}
