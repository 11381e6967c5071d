package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	maxQueued     = 4096
	maxShared     = 256     // requests in one statement
	maxSharedSize = 4 << 20 // and bytes, unless it has only one

	// Two statements keep the server busy while replies are handed out. More would
	// only make each smaller, except for the first few callers, who are quickest alone.
	maxStatements = 2
	fewCallers    = 4

	maxQueueings = 4 // of one request, before it is set aside

	sharedWait = 20 * time.Millisecond  // how long a statement waits for a rival
	asideRound = 100 * time.Millisecond // shared out among the requests that are set aside
)

// A Batcher lets concurrent callers share statements and commits, which under load
// is faster than a transaction each. It sends whatever has queued, with no timer,
// so a lone caller is not delayed. It has no goroutine while idle, and needs no Close.
type Batcher struct {
	db    Querier
	slots chan struct{} // an element for each request in the queue

	mu       sync.Mutex
	queue    []*ticket
	inFlight []*batch
	requests int // in those batches

	// Requests that are set aside take turns on one connection, and on another for what does
	// not wait, so that any number can wait without taking the pool from the others.
	aside                atomic.Int64
	asideTurn, quickTurn chan struct{}
}

// NewBatcher returns a Batcher on db, which must be safe for concurrent use and commit each
// statement by itself, as a *pgxpool.Pool does. It uses up to six connections at a time.
func NewBatcher(db Querier) *Batcher {
	return &Batcher{
		db: db, slots: make(chan struct{}, maxQueued), asideTurn: make(chan struct{}, 1), quickTurn: make(chan struct{}, 1),
	}
}

// Book makes one booking for s, and returns after its commit, with an answer that
// the request could have got alone. A request that is invalid, refused or cancelled
// fails no other. One that would wait for a rival is set aside, to wait by itself for
// up to s.MaxWait. While 4,096 requests are queued, further callers wait their turn.
//
// If ctx ends before the request is sent, nothing is booked and the error is ctx's.
// If it ends later, or the reply is lost, the error is [ErrCommitUnknown]: the request
// is not sent again, so give it an idempotency key and repeat it. Statements are
// shared, so they do not carry ctx's values.
func (b *Batcher) Book(ctx context.Context, s Store, q Request) (Reservation, error) {
	checked, err := s.checkRequest(q)
	if err = cmp.Or(s.check(), err); err != nil {
		return Reservation{}, err
	}
	checked.choice.Among = slices.Clone(checked.choice.Among) // a batch may outlast this call
	for n := range maxQueueings {
		o, err := b.share(ctx, newTicket(s, checked), n > 0)
		if err != nil {
			return Reservation{}, err
		} else if o.next == answer {
			return o.Reservation, o.Err
		} else if o.next == runAside {
			break
		}
		b.outwaitBatches(ctx)
	}
	return b.runAside(ctx, s, checked)
}

// outwaitBatches returns when the batches that are in flight now have ended, or ctx has.
func (b *Batcher) outwaitBatches(ctx context.Context) {
	b.mu.Lock()
	batches := slices.Clone(b.inFlight)
	b.mu.Unlock()
	for _, other := range batches {
		select {
		case <-other.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// share queues a ticket and waits for its outcome.
func (b *Batcher) share(ctx context.Context, t *ticket, sent bool) (outcome, error) {
	if ctx.Err() != nil {
		return outcome{}, left(ctx, sent)
	}
	select {
	case b.slots <- struct{}{}:
	case <-ctx.Done():
		return outcome{}, left(ctx, sent)
	}
	t.ctx = ctx
	b.mu.Lock()
	b.queue = append(b.queue, t)
	b.dispatch()
	b.mu.Unlock()

	select {
	case o := <-t.done:
		return o, nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.batch == nil { // dispatch will find its context ended, and drop it
		return outcome{}, left(ctx, sent)
	}
	t.batch.leave()
	return outcome{}, left(ctx, true)
}

// left is the error of a caller whose context has ended.
func left(ctx context.Context, sent bool) error {
	if sent {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, ctx.Err())
	}
	return fmt.Errorf("booking: %w", ctx.Err())
}

// dispatch sends what has queued, as far as there is room in flight. The caller holds b.mu.
func (b *Batcher) dispatch() {
	for len(b.queue) > 0 && (len(b.inFlight) < maxStatements || b.requests < fewCallers) {
		next, rest := nextBatch(b.queue)
		for range len(b.queue) - len(rest) {
			<-b.slots
		}
		if b.queue = rest; next == nil {
			continue
		}
		// A pick that is made alone would take the rooms that a batch has chosen, and make it start again.
		next.alone = len(next.tickets) == 1 && (next.tickets[0].request.namesAll() || b.requests == len(b.inFlight))
		b.inFlight, b.requests = append(b.inFlight, next), b.requests+len(next.tickets)
		go func() {
			next.run(b.db)
			b.mu.Lock()
			defer b.mu.Unlock()
			b.inFlight = slices.DeleteFunc(b.inFlight, func(other *batch) bool { return other == next })
			b.requests -= len(next.tickets)
			b.dispatch()
		}()
	}
}

// runAside makes a request alone, until it has an answer or has waited for long enough.
func (b *Batcher) runAside(ctx context.Context, s Store, q request) (Reservation, error) {
	b.aside.Add(1)
	defer b.aside.Add(-1)
	patience, err := b.patience(ctx, s)
	if err != nil {
		return Reservation{}, err
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()

	for {
		select {
		case b.asideTurn <- struct{}{}:
			s.MaxWait = min(asideRound/time.Duration(b.aside.Load()), patience)
			if r, err := b.takeTurn(ctx, b.asideTurn, s, q); !errors.Is(err, ErrBusy) {
				return r, err
			}
		case <-waiting.Done():
		}
		if waiting.Err() != nil {
			break
		}
	}
	// The last look does not queue behind those who go on waiting.
	select {
	case b.quickTurn <- struct{}{}:
		s.MaxWait = time.Nanosecond
		return b.takeTurn(ctx, b.quickTurn, s, q)
	case <-ctx.Done():
		return Reservation{}, left(ctx, true)
	}
}

// patience is how long a request may wait. Without MaxWait that is the lesser of the
// session's two timeouts, which the server would never reach in one short turn.
func (b *Batcher) patience(ctx context.Context, s Store) (time.Duration, error) {
	const inMilliseconds = `select coalesce(min(nullif(setting::bigint, 0)), 0) from pg_settings
		where name in ('lock_timeout', 'statement_timeout')`
	if s.MaxWait > 0 {
		return s.MaxWait, nil
	}
	select {
	case b.quickTurn <- struct{}{}:
		defer func() { <-b.quickTurn }()
	case <-ctx.Done():
		return 0, left(ctx, true)
	}
	bare, cancel := withoutValues(ctx)
	defer cancel()
	var limit int64
	if err := b.db.QueryRow(bare, inMilliseconds).Scan(&limit); ctx.Err() != nil {
		return 0, left(ctx, true)
	} else if err != nil {
		return 0, classifyOwn(err)
	}
	return cmp.Or(time.Duration(limit)*time.Millisecond, math.MaxInt64), nil
}

// withoutValues returns a context that ends with ctx, and has none of its values.
func withoutValues(ctx context.Context) (context.Context, context.CancelFunc) {
	bare, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, cancel)
	return bare, func() { stop(); cancel() }
}

// takeTurn makes a request once, and gives up the turn that it holds.
func (b *Batcher) takeTurn(ctx context.Context, turn chan struct{}, s Store, q request) (Reservation, error) {
	defer func() { <-turn }()
	if ctx.Err() != nil {
		return Reservation{}, left(ctx, true)
	}
	bare, cancel := withoutValues(ctx)
	defer cancel()
	r, err := s.bookAlone(bare, b.db, q)
	if err != nil && ctx.Err() != nil {
		return Reservation{}, left(ctx, true)
	}
	return r, withDoubt(err)
}

// withDoubt turns the failure of a statement that may have committed into ErrCommitUnknown.
func withDoubt(err error) error {
	var failed *statementError
	var unreachable *pgconn.ConnectError
	if errors.As(err, &failed) && !errors.As(err, &unreachable) && mayHaveCommitted(failed.err) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, failed.err)
	}
	return err
}
