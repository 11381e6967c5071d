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
)

// No constraint stands behind an allotment, and Verify cannot tell an oversold one from one that was set below
// what was sold. So these tests sell allotments out under load, and count.

var errOversold = errors.New("an allotment is oversold")

const throughBatcher pgx.TxIsoLevel = "through a Batcher"

func TestAnAllotmentIsExactUnderLoad(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable, throughBatcher} {
		t.Run(string(level), func(t *testing.T) {
			t.Parallel()
			db := sabotaged(t)
			for round := range amount(3, 60) {
				require.NoError(t, sellOut(patience(t), db, level, round))
			}
			require.Zero(t, deadlocks(t, db), "deadlocks, by the server's count")
		})
	}
}

const noStockLock = `create or replace function fn.share_stock_lock(c fn.caller, p_tenant text, p_stock text)
	returns boolean language sql as 'select true'`

func TestASaleWithoutTheStocksLockIsNotLinearizable(t *testing.T) {
	if !long {
		t.Skip(`few histories show it, so "make soak" runs it`)
	}
	t.Parallel()
	// The pause lets Allot and a reader in between a sale's reading of the allotments and its commit.
	db := sabotaged(t, noStockLock, `create function pause() returns trigger language plpgsql as 'begin perform pg_sleep(0.02); return new; end';
		create trigger pause before insert on booking.reservation for each row execute function pause()`)
	some := filter(kinds, func(k kind) bool {
		return k.name == "BookStock" || k.name == "Allot" || k.name == "Left" || k.name == "List"
	})
	require.ErrorIs(t, untilRed(func(round int) error {
		if err := checkHistory(t.Context(), db, round, some); !errors.Is(err, errUndecided) {
			return err
		}
		return nil
	}), errNotLinearizable)
}

func TestAnOversoldAllotmentIsCaught(t *testing.T) {
	const lockBy = `create or replace function fn.lock_allotments(c fn.caller, p_tenant text, p_stock text, wanted fn.allotment[], keys bigint[])
		returns fn.allotment[] language plpgsql as $$ begin %s return null; end $$`
	for name, c := range map[string]struct {
		level  pgx.TxIsoLevel
		damage string
	}{
		"without the stock's lock":         {pgx.ReadCommitted, noStockLock},
		"without the allotments' locks":    {pgx.ReadCommitted, fmt.Sprintf(lockBy, "")},
		"with the lock and not the update": {pgx.RepeatableRead, fmt.Sprintf(lockBy, "perform from booking.allotment order by stock, ends_at for no key update;")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := sabotaged(t, c.damage)
			require.ErrorIs(t, untilRed(func(round int) error {
				if err := sellOut(patience(t), db, c.level, round); errors.Is(err, errOversold) {
					return err
				}
				return nil
			}), errOversold)
		})
	}
}

// sellOut lets buyers take stays, by every kind of write, until each night is full. The nights are closed when they start. Allot
// opens them, and then cuts them up in other ways, with the same quantity. Nothing is cancelled, so a night that was sold out must end full, and none past that.
func sellOut(ctx context.Context, db *pgxpool.Pool, level pgx.TxIsoLevel, round int) error {
	const nights, allotted, buyers = 6, 5, 10
	store, batcher := booking.Store{}.For(fmt.Sprint(level, round)), booking.NewBatcher(db)
	stay := func(from, to int) booking.Range {
		return booking.MustRange(opening.AddDate(0, 0, from), opening.AddDate(0, 0, to))
	}
	allot := func(d dice) error {
		cut := 1 + d(nights-1)
		return store.Allot(ctx, db, "S", []booking.Allotment{{During: stay(0, cut), Quantity: allotted}, {During: stay(cut, nights), Quantity: allotted}})
	}
	if err := errors.Join(store.DefineStock(ctx, db, "S", 1000), store.Allot(ctx, db, "S", []booking.Allotment{{During: stay(0, nights)}})); err != nil {
		return err
	}
	buy := func(ctx context.Context, d dice, during booking.Range) error {
		q := booking.Request{Stock: "S", During: during}
		if level == throughBatcher {
			return failure(batcher.Book(ctx, store, q))
		}
		return pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: level}, func(tx pgx.Tx) error {
			defer time.Sleep(time.Millisecond)
			return oneOf(d, waysToBuy...)(ctx, store, tx, q)
		})
	}

	var buying atomic.Int64
	var opened atomic.Bool
	buying.Store(buyers)
	err := together(ctx, buyers+1, func(ctx context.Context, worker int) (err error) {
		d := seeded(round, worker)
		if worker == buyers {
			for err == nil && buying.Load() > 0 {
				time.Sleep(20 * time.Millisecond)
				err = allot(d)
				opened.Store(true)
			}
			return err
		}
		defer buying.Add(-1)
		for open := shuffled(d, []int{0, 1, 2, 3, 4, 5}); len(open) > 0; {
			first := open[0]
			last, wasOpen := min(first+d(3), nights-1), opened.Load()
			switch err := buy(ctx, d, stay(first, last+1)); {
			case errors.Is(err, booking.ErrSoldOut) && first == last && wasOpen:
				open = open[1:]
			case err != nil && !errors.Is(err, booking.ErrSoldOut) && !errors.Is(booking.Classify(err), booking.ErrSerialization):
				return err
			}
		}
		return nil
	})
	for night := 0; night < nights && err == nil; night++ {
		got := allPages(ctx, store, db, booking.Filter{Within: stay(night, night+1), Statuses: []booking.Status{booking.Confirmed}})
		if err = got.Err; len(got.Reservations) > allotted {
			err = fmt.Errorf("%w: night %d has %d stays", errOversold, night, len(got.Reservations))
		} else if err == nil && len(got.Reservations) < allotted {
			err = fmt.Errorf("night %d was sold out with %d stays", night, len(got.Reservations))
		}
	}
	return err
}

func failure[T any](_ T, err error) error { return err }

// Each takes allotments in only one of its calls, so that none may deadlock.
var waysToBuy = []func(context.Context, booking.Store, pgx.Tx, booking.Request) error{
	func(ctx context.Context, s booking.Store, tx pgx.Tx, q booking.Request) error {
		return failure(s.BookStock(ctx, tx, q.Stock, 1, q.During, q.Details))
	},
	func(ctx context.Context, s booking.Store, tx pgx.Tx, q booking.Request) error {
		return failure(s.BookAll(ctx, tx, []booking.Request{q}))
	},
	func(ctx context.Context, s booking.Store, tx pgx.Tx, q booking.Request) error {
		r, err := s.BookStock(ctx, tx, q.Stock, 1, booking.MustRange(opening.AddDate(1, 0, 0), opening.AddDate(1, 0, 1)), q.Details)
		if err != nil {
			return err
		}
		return failure(s.Move(ctx, tx, r.ID, r.Version, booking.Change{During: q.During}))
	},
}
