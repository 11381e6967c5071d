package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
)

// A trial is one strategy's run through one repeat of a scenario.
type trial struct {
	winners, refusals, errors int
	firstError                error
	retries, deadlocks        int
	audit
	latencies, rounds []time.Duration
	wall              time.Duration
	walBytes          int64
	capped            bool
}

// rate is the attempts a second that got an answer.
func (t trial) rate() float64 { return float64(t.winners+t.refusals) / t.wall.Seconds() }

// An entry is one strategy's trials, one for each repeat.
type entry struct {
	*strategy
	trials []trial
}

type result struct {
	scenario
	earlier int
	entries []entry
}

// An attempt is a request and what came of it.
type attempt struct {
	request
	answered bool // false if the cap came first
	err      error
	took     time.Duration
}

// measure runs the strategies in turn, each repeat starting with the next one,
// so that a slow spell of the machine is shared between them.
func (b *bench) measure(ctx context.Context, sc scenario) (result, error) {
	r := result{scenario: sc, earlier: min(b.earlier, fewEarlier)}
	if sc.history {
		r.earlier = b.earlier
	}
	var sites []*site
	for _, s := range sc.strategies {
		owner := sc.name + "_" + s.name
		if sc.history {
			owner = historyOwner
		}
		sites = append(sites, b.site(owner, site{layout: s.layout, rooms: roomNames(sc.units), pooled: sc.pooled, earlier: r.earlier}))
		r.entries = append(r.entries, entry{strategy: s})
	}
	if err := b.load(ctx, sites); err != nil {
		return r, err
	}
	for repeat := range b.repeats {
		for turn := range r.entries {
			i := (turn + repeat) % len(r.entries)
			e := &r.entries[i]
			t, err := b.trial(ctx, sc, e.strategy, sites[i], sc.requests(repeat))
			if err != nil {
				return r, fmt.Errorf("%s: %w", e.name, err)
			}
			e.trials = append(e.trials, t)
			b.progress.Printf("%s %d/%d %-12s %6.0f attempts/s", sc.name, repeat+1, b.repeats, e.name, t.rate())
			if t.firstError != nil {
				b.progress.Printf("  %d errors, the first: %v", t.errors, t.firstError)
			}
		}
	}
	return r, nil
}

func (b *bench) trial(ctx context.Context, sc scenario, s *strategy, at *site, requests []request) (t trial, err error) {
	warmUp, _, err := b.schedule(ctx, at, sc.warmUp(requests[0]))
	if err != nil {
		return t, err
	}
	attempts, period, err := b.schedule(ctx, at, requests)
	if err != nil {
		return t, err
	}
	connections := sc.connections
	if s.shared {
		connections = sharedConnections
	}
	config := b.poolConfig(at, connections, s.settings, s.statements)
	if sc.latency > 0 {
		config.ConnConfig.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
			return distantConn{Conn: conn, latency: sc.latency}, nil
		}
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return t, err
	}
	defer pool.Close()
	if err := warm(ctx, pool, s, at, warmUp); err != nil {
		return t, fmt.Errorf("warming up: %w", err)
	}
	if _, err := b.admin.Exec(ctx, "checkpoint"); err != nil {
		return t, err
	}
	const walPosition = "select (pg_current_wal_insert_lsn() - '0/0')::bigint"
	var walBefore int64
	if err := b.admin.QueryRow(ctx, walPosition).Scan(&walBefore); err != nil {
		return t, err
	}

	timed := ctx
	if s.layout != libraryTables {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, b.cap)
		defer cancel()
	}
	c := newCaller(pool, at)
	start := time.Now()
	pprof.Do(timed, pprof.Labels("scenario", sc.name, "strategy", s.name), func(ctx context.Context) {
		if sc.inRounds {
			t.rounds = driveRounds(ctx, s, c, attempts, sc.connections)
		} else {
			drive(ctx, s, c, attempts, sc.connections)
		}
	})
	t.wall = time.Since(start)
	t.retries, t.deadlocks = int(c.tally.retries.Load()), int(c.tally.deadlocks.Load())
	t.count(attempts)

	if err := b.admin.QueryRow(ctx, walPosition+" - $1", walBefore).Scan(&t.walBytes); err != nil {
		return t, err
	}
	if t.capped {
		// A backend that waits for a lock has not noticed that its client is gone.
		_, err := b.admin.Exec(ctx, `select pg_terminate_backend(pid, 5000) from pg_stat_activity
			where datname = current_database() and application_name = $1 and state <> 'idle'`, at.schema)
		if err != nil {
			return t, err
		}
	}
	t.audit, err = b.audit(ctx, at, period, attempts)
	return t, err
}

// schedule moves requests into a period of their own.
func (b *bench) schedule(ctx context.Context, at *site, requests []request) (attempts []attempt, period booking.Range, err error) {
	last := slices.MaxFunc(requests, func(p, q request) int { return p.during.End().Compare(q.during.End()) })
	period = booking.MustRange(epoch, last.during.End())
	by := b.nextPeriod(period.Duration()).Sub(epoch)
	period = shift(period, by)
	for _, q := range requests {
		q.during = shift(q.during, by)
		attempts = append(attempts, attempt{request: q})
	}
	if at.layout == slotTables {
		err = makeSlots(ctx, b.admin, at, period)
	}
	return attempts, period, err
}

// PostgreSQL settles on a plan at a statement's sixth use. Each warm-up request
// is made twice, so that refusals are warmed too.
const warmUpsPerConnection = 2 * 7

func (sc scenario) warmUp(like request) []request {
	perHour := 2
	if sc.pooled {
		perHour *= sc.units
	}
	requests := make([]request, sc.connections*warmUpsPerConnection)
	for n := range requests {
		requests[n] = request{rooms: like.rooms, during: hour(n / perHour)}
	}
	return requests
}

// warm opens every connection of the pool and books through each, one at a time.
func warm(ctx context.Context, pool *pgxpool.Pool, s *strategy, at *site, warmUp []attempt) error {
	if s.shared { // only a crowd makes them share
		drive(ctx, s, newCaller(pool, at), warmUp, len(warmUp)/warmUpsPerConnection)
		var t trial
		t.count(warmUp)
		return t.firstError
	}
	for share := range slices.Chunk(warmUp, warmUpsPerConnection) {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release() // not before the end, or the pool would hand it out again
		for _, a := range share {
			if err := s.book(ctx, newCaller(conn, at), a.request); err != nil && !errors.Is(err, errRefused) {
				return err
			}
		}
	}
	return nil
}

// drive makes the attempts from several goroutines, which start together.
func drive(ctx context.Context, s *strategy, c caller, attempts []attempt, callers int) {
	var next atomic.Int64
	var wg sync.WaitGroup
	gate := make(chan struct{})
	for first := range min(callers, len(attempts)) {
		wg.Go(func() {
			<-gate
			for n := first; n < len(attempts) && ctx.Err() == nil; n = callers + int(next.Add(1)) - 1 {
				a, start := &attempts[n], time.Now()
				a.err = s.book(ctx, c, a.request)
				a.took, a.answered = time.Since(start), a.err == nil || ctx.Err() == nil
			}
		})
	}
	close(gate)
	wg.Wait()
}

// driveRounds returns each round's time. One that the cap ends counts as far as it got.
func driveRounds(ctx context.Context, s *strategy, c caller, attempts []attempt, callers int) (rounds []time.Duration) {
	for round := range slices.Chunk(attempts, callers) {
		start := time.Now()
		drive(ctx, s, c, round, callers)
		rounds = append(rounds, time.Since(start))
		if ctx.Err() != nil {
			break
		}
	}
	return rounds
}

func (t *trial) count(attempts []attempt) {
	for _, a := range attempts {
		if a.took > 0 {
			t.latencies = append(t.latencies, a.took)
		}
		switch {
		case !a.answered:
			t.capped = true
		case a.err == nil:
			t.winners++
		case errors.Is(a.err, errRefused):
			t.refusals++
		default:
			t.errors++
			t.firstError = cmp.Or(t.firstError, a.err)
		}
	}
}
