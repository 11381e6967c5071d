package proof

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

const queueingBuyers = 12

var errStopWaitedForTheQueue = errors.New("a stop waited for buyers who were still queueing")

func TestSoakForFairnessToAStop(t *testing.T) {
	t.Parallel()
	db := openPool(t, bookingtest.NewURL(t), func(*pgx.ConnConfig) {})
	for round := range amount(4, 120) {
		require.NoError(t, stopARush(patience(t), db, round))
	}
	bookingtest.AssertInvariants(t, db, booking.Store{})
	require.Zero(t, deadlocks(t, db), "deadlocks, by the server's count")
}

func TestTheSoakForFairnessToAStopCanFail(t *testing.T) {
	t.Parallel()
	db := sabotaged(t, `create or replace function fn.change_is_waiting(keys bigint[]) returns boolean language sql as 'select false'`)
	require.ErrorIs(t, stopARush(patience(t), openPool(t, db.Config().ConnString(), func(*pgx.ConnConfig) {}), 0), errStopWaitedForTheQueue)
}

// stopARush stops a night for which buyers queue, some with a lone sale and some with a cart, and counts the sales that get in meanwhile.
// In every other round it stops the carts' other stock, for which nobody queues.
func stopARush(ctx context.Context, db *pgxpool.Pool, round int) error {
	s, night := booking.Store{}.For(fmt.Sprint(round)), booking.MustRange(time.Unix(0, 0), time.Unix(86_400, 0))
	if err := errors.Join(s.DefineStock(ctx, db, "S", 9999), s.DefineStock(ctx, db, "P", 9999),
		s.Allot(ctx, db, "S", []booking.Allotment{{During: night, Quantity: 999}})); err != nil {
		return err
	}
	var sold, stoppedAt atomic.Int64 // the second is how many were sold when the stop was asked for
	rush := make(chan struct{})
	return together(ctx, 1+queueingBuyers, func(ctx context.Context, caller int) (err error) {
		if caller == 0 {
			select {
			case <-rush:
			case <-ctx.Done():
			}
			stoppedAt.Store(sold.Load())
			return s.StopSelling(ctx, db, []string{"S", "P"}[round%2], night)
		}
		for err == nil {
			err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
				if round%2 == 0 && caller%2 == 0 {
					_, err = s.BookStock(ctx, tx, "S", 1, night, booking.Details{})
				} else {
					_, err = s.BookAll(ctx, tx, []booking.Request{{Stock: "S", During: night}, {Stock: "P", During: night}})
				}
				if err != nil {
					return err
				} else if n, since := sold.Add(1), stoppedAt.Load(); n == 3 {
					close(rush)
				} else if since > 0 && n-since >= queueingBuyers-1 {
					return errStopWaitedForTheQueue
				}
				time.Sleep(50 * time.Millisecond)
				return nil
			})
		}
		if errors.Is(err, booking.ErrSoldOut) {
			return nil
		}
		return err
	})
}
