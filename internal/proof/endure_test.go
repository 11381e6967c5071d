package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
)

// A fault is something that goes wrong during load. The load goes on until the
// fault has done its harm, so a test cannot pass by missing.
type fault struct {
	every  int                         // it comes once in this many calls, and
	strike func(context.Context) error // either hits whatever the others are doing,
	spoil  func(*attempt, dice)        // or spoils the first attempt of one call

	batched bool // the load goes through a Batcher

	causes func(error) bool // the errors that it may give; any other fails the test

	times   int // how many attempts it must break
	strikes int // how often it must strike
	replays int // how many broken attempts must turn out to have committed
}

// An attempt is one try at a call.
type attempt struct {
	conn         *pgxpool.Conn
	store        booking.Store
	inTx         bool
	setting      string // for SET LOCAL
	cancel       context.CancelFunc
	beforeCommit func()
}

// run also reports whether an attempt that failed may have committed, going by
// what the library says.
func (a *attempt) run(ctx context.Context, o op) (got reply, inDoubt bool) {
	if !a.inTx && a.setting == "" {
		a.beforeCommit()
		got = o.run(ctx, a.store, a.conn)
		return got, got.failed() && !errors.Is(got.Err, booking.ErrBusy)
	}
	err := booking.RetryPolicy{Attempts: 2}.Do(ctx, a.conn, func(tx pgx.Tx) error {
		if a.setting != "" {
			if _, err := tx.Exec(ctx, "set local "+a.setting); err != nil {
				return err
			}
		}
		if got = o.run(ctx, a.store, tx); got.failed() {
			return got.Err
		}
		a.beforeCommit()
		return nil
	})
	if err != nil {
		return reply{Err: err}, errors.Is(err, booking.ErrCommitUnknown)
	}
	return got, false
}

const faultCallers, batcherCallers = 6, 24

// A receipt is a booking call, and the ID that it was given.
type receipt struct {
	op op
	id booking.ID
}

// An ordeal is load under one fault.
type ordeal struct {
	fault
	db      *pgxpool.Pool
	level   pgx.TxIsoLevel
	ledger  *ledger
	batcher *booking.Batcher // if set, every call is a booking through it

	calls, broken, struck, replayed atomic.Int64

	booked  [batcherCallers][]receipt
	refused [batcherCallers][]string // the titles of bookings
}

// endure runs load under a fault. Callers repeat each call until it is answered,
// as the manual tells them to. It returns the first thing that is wrong.
func endure(t *testing.T, url string, level pgx.TxIsoLevel, f fault) error {
	ctx := patience(t)
	e := &ordeal{fault: f, level: level, ledger: newLedger()}
	e.db = openPool(t, url, func(c *pgx.ConnConfig) {
		c.RuntimeParams["default_transaction_isolation"] = string(level)
		c.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
			return &lossyConn{Conn: conn}, nil
		}
	})
	w, err := busyWorld(ctx, e.db, inFaults)
	if err != nil {
		return err
	}

	var striking sync.Mutex
	writes, callers := inFaults.writes(), faultCallers
	if f.batched {
		e.batcher = booking.NewBatcher(&spoiler{ordeal: e, dice: seeded(1, 0)})
		writes, callers = []kind{{name: "Batcher", weight: 1, writes: true, draw: e.drawBatched}}, batcherCallers
	}
	err = together(ctx, callers, func(ctx context.Context, caller int) error {
		for d := seeded(0, caller); !e.enough(); {
			due := e.calls.Add(1)%int64(f.every) == 0
			if due && f.strike != nil && striking.TryLock() {
				err := f.strike(ctx)
				striking.Unlock()
				if e.struck.Add(1); err != nil {
					return err
				}
			}
			o := w.draw(d, writes...)
			got, err := e.insist(ctx, o, d, due && f.spoil != nil)
			if err != nil {
				return fmt.Errorf("%v: %w", o, err)
			}
			for o, got := range o.parts(got) {
				if o.key != "" && got.Err == nil {
					e.booked[caller] = append(e.booked[caller], receipt{op: o, id: got.Reservations[0].ID})
				} else if o.isUnkeyedBooking() && got.Err != nil {
					e.refused[caller] = append(e.refused[caller], o.title)
				}
				w.learn(o, got)
				if err := e.ledger.enter(o, got); err != nil {
					return err
				}
			}
		}
		return nil
	})
	t.Logf("%d calls, %d strikes, %d broken attempts, %d bookings found by their key",
		e.calls.Load(), e.struck.Load(), e.broken.Load(), e.replayed.Load())
	if err != nil {
		return err
	}
	e.db.Close()
	return e.audit(ctx, connect(t, url))
}

func (e *ordeal) enough() bool {
	return e.calls.Load() >= sized[int64](200, 2000) && e.broken.Load() >= int64(e.times) &&
		e.struck.Load() >= int64(e.strikes) && e.replayed.Load() >= int64(e.replays)
}

// insist repeats a call until it succeeds or is refused. A booking without a key
// is not safe to repeat once it may have committed, and gets an empty reply.
func (e *ordeal) insist(ctx context.Context, o op, d dice, spoil bool) (reply, error) {
	mayHaveCommitted := false
	var failures []error
	for ; ctx.Err() == nil; spoil = false {
		got, inDoubt := e.try(ctx, o, d, spoil)
		switch {
		case !got.failed():
			for o, got := range o.parts(got) {
				switch {
				case got.failed() && !e.causes(got.Err):
					return got, got.Err
				case o.key != "" && got.replayed() && !mayHaveCommitted:
					return got, fmt.Errorf("it committed, though these errors said that it had not: %w", errors.Join(failures...))
				case o.key != "" && got.replayed():
					e.replayed.Add(1)
				}
			}
			return got, nil
		case errors.Is(got.Err, booking.ErrDeadlock), e.level == pgx.Serializable && booking.Retryable(got.Err):
			inDoubt = false
		case e.causes(got.Err):
			e.broken.Add(1)
		default:
			return got, got.Err
		}
		if inDoubt && o.isUnkeyedBooking() {
			return reply{}, nil
		}
		mayHaveCommitted, failures = mayHaveCommitted || inDoubt, append(failures, got.Err)
		time.Sleep(time.Duration(d(min(2*len(failures), 50))) * time.Millisecond)
	}
	return reply{}, ctx.Err()
}

func (e *ordeal) try(ctx context.Context, o op, d dice, spoil bool) (got reply, inDoubt bool) {
	if e.batched {
		return e.tryBatched(ctx, o, d, spoil)
	}
	conn, err := e.db.Acquire(ctx)
	if err != nil {
		return reply{Err: err}, false
	}
	defer conn.Release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempt{conn: conn, inTx: !d.oneIn(3), cancel: cancel, beforeCommit: func() {}}
	if spoil {
		e.spoil(a, d)
	}
	return a.run(ctx, o)
}

func (e *ordeal) audit(ctx context.Context, db booking.Querier) error {
	all, err := e.ledger.audit(ctx, db, false)
	if err != nil {
		return err
	}
	byRequest := map[string]booking.ID{}
	for _, r := range filter(all, func(r booking.Reservation) bool { return !e.ledger.splitOff[r.ID] }) {
		made := cmp.Or(booking.ID(r.Series), r.ID) // a series has the ID of its first date
		if twin, ok := byRequest[r.Title]; ok && twin != made {
			return fmt.Errorf("booked twice: %s made reservations %d and %d", r.Title, twin, r.ID)
		}
		byRequest[r.Title] = made
	}
	for _, title := range slices.Concat(e.refused[:]...) {
		if id, ok := byRequest[title]; ok {
			return fmt.Errorf("phantom: %s failed or was refused each time, and made reservation %d", title, id)
		}
	}
	// A key outlives the fault too.
	for _, first := range slices.Concat(e.booked[:]...) {
		got := first.op.run(ctx, booking.Store{}, db)
		ended := errors.Is(got.Err, booking.ErrCancelled) || errors.Is(got.Err, booking.ErrHoldExpired)
		found := slices.ContainsFunc(got.Reservations, func(r booking.Reservation) bool { return r.ID == first.id })
		got.Reservations = filter(got.Reservations, func(r booking.Reservation) bool { return !e.ledger.splitOff[r.ID] })
		if got.replayed() && got.dates() != max(first.op.dates, 1) {
			return fmt.Errorf("partial booking: %v now gives %v", first.op, got)
		}
		if !ended && (!got.replayed() || !found) {
			return fmt.Errorf("key forgotten: %v made reservation %d, and now gives %v", first.op, first.id, got)
		}
	}
	return nil
}
