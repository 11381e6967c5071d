package proof

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// Each round has a new database, as an index splits its pages most often while it is small.
func TestSoak(t *testing.T) {
	t.Parallel()
	for round := range sized(1, 4) {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			db := openPool(t, bookingtest.NewURL(t))
			l, err := soak(patience(t), db, inSoak, round, amount(2000, 40_000))
			require.NoError(t, err)
			bookingtest.AssertInvariants(t, db, booking.Store{})
			require.Zero(t, deadlocks(t, db), "deadlocks, by the server's count")
			t.Logf("%v\n%8d stray cancels", l.tally, l.strayCancels)
		})
	}
}

// Twelve callers on six places make the most of rectangles having no common order.
func TestSoakOfOneStock(t *testing.T) {
	t.Parallel()
	db := openPool(t, bookingtest.NewURL(t))
	l, err := soak(patience(t), db, inStocks, 0, amount(1000, 20_000))
	require.NoError(t, err)
	require.Zero(t, deadlocks(t, db), "deadlocks, by the server's count")
	t.Logf("%v\n%8d stray cancels", l.tally, l.strayCancels)
}

// MoveAll, MoveSeries and Swap may deadlock, and the server may pick any party as the
// loser. So they have rounds of their own, and TestSoak stays strict.
func TestSoakWithExchanges(t *testing.T) {
	t.Parallel()
	for round := range sized(1, 2) {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			db := openPool(t, bookingtest.NewURL(t))
			l, err := soak(patience(t), db, inSoak|inExchanges, round, amount(1000, 20_000))
			require.NoError(t, err)
			bookingtest.AssertInvariants(t, db, booking.Store{})
			require.Len(t, l.deadlocks, deadlocks(t, db), "each deadlock that the server counted is one ErrDeadlock")
			t.Logf("%v\n%8d deadlocks\n%s", l.tally, len(l.deadlocks), strings.Join(l.deadlocks, "\n"))
		})
	}
}

// busyWorld runs on the real clock, with holds that expire in the middle of calls.
func busyWorld(ctx context.Context, db *pgxpool.Pool, s suite) (*world, error) {
	for _, o := range openingCalls() {
		if got := o.run(ctx, booking.Store{}, db); got.Err != nil {
			return nil, got.Err
		}
	}
	return &world{suite: s, now: time.Now, tick: 10 * time.Millisecond, callsADay: 80}, nil
}

// The server reports the odd lock timeout as a cancel, which the library must pass
// on. A soak allows one in this many transactions.
const strayCancelEvery = 20_000

// soak runs at least n writing transactions, and goes on until each kind of
// write has taken effect. It returns the first thing that is wrong.
func soak(ctx context.Context, db *pgxpool.Pool, s suite, round, n int) (*ledger, error) {
	const writers, readers = 12, 2
	w, err := busyWorld(ctx, db, s)
	if err != nil {
		return nil, err
	}
	l, writes, reads := newLedger(), s.writes(), s.reads()
	// DefineStock reads every booking to come, so it is drawn less often as the tables grow.
	cheapWrites := filter(writes, func(k kind) bool { return k.name != "DefineStock" })

	call := func(ctx context.Context, d dice, from []kind) error {
		o, store := w.draw(d, from...), booking.Store{}
		end := o.drawEnding(d)
		if d.oneIn(10) {
			store.MaxWait = 2 * time.Millisecond
		}
		got := transact(ctx, db, store, o, end)
		for s&inExchanges != 0 && errors.Is(got.Err, booking.ErrDeadlock) {
			l.enterDeadlock(o)
			got = transact(ctx, db, store, o, end)
		}
		for o, got := range o.parts(got) {
			switch {
			case store.MaxWait > 0 && errors.Is(got.Err, booking.ErrBusy):
			case hasState(got.Err, pgerrcode.QueryCanceled) && l.enterStrayCancel() <= 1+n/strayCancelEvery:
				// The audit shows that it changed nothing.
			case got.failed():
				return fmt.Errorf("%v, %s: %w", o, end, got.Err)
			case end != rolledBack:
				w.learn(o, got)
				if err := l.enter(o, got); err != nil {
					return err
				}
			}
		}
		return nil
	}

	// Readers keep pace with the writers, so that neither starves the other.
	var begun, writing atomic.Int64
	writing.Store(writers)
	errands := make(chan func(context.Context, dice) error, 64)
	read := func(ctx context.Context, d dice) error { return call(ctx, d, reads) }
	check := func(ctx context.Context, _ dice) error { return verify(ctx, db, booking.Store{}) }
	send := func(errand func(context.Context, dice) error) {
		select {
		case errands <- errand:
		default:
		}
	}

	err = together(ctx, writers+readers, func(ctx context.Context, worker int) error {
		d := seeded(round, worker)
		if worker >= writers {
			for errand := range errands {
				if err := errand(ctx, d); err != nil {
					return err
				}
			}
			return nil
		}
		defer func() {
			if writing.Add(-1) == 0 {
				close(errands)
			}
		}()
		for i := int(begun.Add(1)); i <= n || l.missing(writes) != nil; i = int(begun.Add(1)) {
			if i%(25+i/1000*25) == 0 { // less often as the tables grow
				send(check)
			} else if i%4 == 0 {
				send(read)
			}
			from := writes
			if i%(1+i/1000) != 0 {
				from = cheapWrites
			}
			if err := call(ctx, d, from); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		_, err = l.audit(ctx, db, true)
	}
	return l, err
}
