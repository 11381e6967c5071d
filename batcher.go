package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/wire"
)

const (
	maxQueued     = 4096
	maxShared     = 256     // requests in one statement
	maxSharedSize = 4 << 20 // bytes in one statement, unless it has only one request

	// Two statements in flight keep the server busy while replies are handed out. With more, each would only carry
	// fewer requests. The exception is the first few callers, who are quickest with a statement each.
	maxStatements = 2
	fewCallers    = 4

	// How long a statement waits for a rival. A statement of the main queue holds up new requests while it waits,
	// so its wait is the shorter.
	sharedWait = 20 * time.Millisecond
	asideWait  = 100 * time.Millisecond

	// A large sale needs one long call to outwait a stream of small ones. So a request for a stock that is still
	// busy after patientAfter is sent alone, and may wait for patientWait. Only one such request is in flight at a
	// time.
	patientAfter = 3 * asideWait
	patientWait  = 2 * time.Second
)

// A Batcher sends the bookings of concurrent callers in shared statements and commits. Under load, that is faster
// than a transaction for each. It sends whatever has queued without waiting for more, so a lone caller is not
// delayed. It has no goroutine while idle, and needs no Close.
type Batcher struct {
	db    Querier
	slots chan struct{} // an element for each request in the main queue

	byTenant atomic.Bool // a schema has refused a statement for several tenants, as one on Citus does

	// A request that has to wait for a rival moves from the main queue to the aside queue. Requests there are
	// retried in shared statements too, so that any number can wait without using up the pool's connections.
	mu          sync.Mutex
	main, aside queue
}

// NewBatcher returns a Batcher on db, which must be safe for concurrent use and commit each
// statement by itself, as a *pgxpool.Pool does. It uses up to six connections at a time.
// If db is a transaction, every call to [Batcher.Book] gives [ErrInvalid].
func NewBatcher(db Querier) *Batcher {
	return &Batcher{
		db: db, slots: make(chan struct{}, maxQueued),
		main: queue{picking: map[uint64]int{}}, aside: queue{picking: map[uint64]int{}},
	}
}

// Book makes one booking with the settings and tenant of s, and returns once it has committed. The answer is one
// that the request could have got without a Batcher: a request that is invalid, refused or cancelled does not make
// any other fail.
//
// A request that has to wait for an open transaction is set aside, so that it holds up no others, and is tried
// again for up to s.MaxWait. The queue holds 4,096 requests. When it is full, Book waits until there is space.
//
// If ctx ends before the request is sent, nothing is booked, and the error wraps ctx's. The error is
// [ErrCommitUnknown] if ctx ends after the request is sent, if the reply is lost, or if db panics. The Batcher
// does not send such a request again, so give it an idempotency key and repeat it yourself.
//
// A statement is shared among callers, so its context does not carry the values of ctx.
func (b *Batcher) Book(ctx context.Context, s Store, q Request) (Reservation, error) {
	if querier.InTransaction(b.db) {
		return Reservation{}, invalid("db", "is a transaction, and a Batcher commits each booking itself; give NewBatcher a pool")
	}
	checked, err := s.checkRequest(q)
	if err = cmp.Or(s.check(), err); err != nil {
		return Reservation{}, err
	}
	for t := newTicket(ctx, s, checked); ; t.sent = true {
		if b.byTenant.Load() {
			t.group.tenant = s.tenant
		}
		o, err := b.share(t)
		if err != nil {
			return Reservation{}, err
		} else if o.next == answer {
			return o.Reservation, o.Err
		} else if o.next == keepTenantsApart {
			b.byTenant.Store(true)
		}
		// If a batch took what the request wanted, and this was not its first try, send it alone, so that it cannot starve.
		t.alone = o.next == runAlone || o.next == queueAgain && t.sent
		t.aside = t.aside || t.alone || o.next == setAside
	}
}

// share queues a ticket and waits for its outcome.
func (b *Batcher) share(t *ticket) (outcome, error) {
	if t.ctx.Err() != nil {
		return outcome{}, left(t.ctx, t.sent)
	}
	q := &b.aside
	if !t.aside {
		select {
		case b.slots <- struct{}{}:
			q = &b.main
		case <-t.ctx.Done():
			return outcome{}, left(t.ctx, t.sent)
		}
	}
	b.mu.Lock()
	t.batch, q.tickets = nil, append(q.tickets, t)
	b.dispatch()
	b.mu.Unlock()

	select {
	case o := <-t.done:
		return o, nil
	case <-t.ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.batch == nil { // dispatch will find its context ended, and drop it
		return outcome{}, left(t.ctx, t.sent)
	}
	t.batch.leave()
	return outcome{}, left(t.ctx, true)
}

// left returns the error for a caller who has left, because its context ended.
func left(ctx context.Context, sent bool) error {
	if sent {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, ctx.Err())
	}
	return fmt.Errorf("booking: %w", ctx.Err())
}

// dispatch sends what has queued, up to the limit on statements in flight. The caller holds b.mu.
func (b *Batcher) dispatch() {
	for q := &b.main; len(q.tickets) > 0 && (len(q.inFlight) < maxStatements || q.requests < fewCallers); {
		queued := len(q.tickets)
		// Two statements that picked from one choice would take each other's rooms, and start again.
		next := q.take(maxShared, func(t *ticket) bool { return q.picking[t.choice] == 0 })
		for range queued - len(q.tickets) {
			<-b.slots
		}
		if next == nil {
			break
		}
		b.start(q, next)
	}

	for q, now := &b.aside, time.Now(); len(q.tickets) > 0 && len(q.inFlight) < maxStatements; {
		next := q.takeAside(now)
		if next == nil {
			return
		}
		b.start(q, next)
	}
}

func (b *Batcher) start(q *queue, next *batch) {
	q.inFlight = append(q.inFlight, next)
	q.count(next, 1)
	go func() {
		defer func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			q.inFlight = slices.DeleteFunc(q.inFlight, func(other *batch) bool { return other == next })
			q.count(next, -1)
			b.dispatch()
		}()
		next.run(b.db)
	}()
}

// A queue is tickets that are yet to be sent, and the batches that have been.
type queue struct {
	tickets  []*ticket
	inFlight []*batch
	requests int            // in those batches
	picking  map[uint64]int // how many of those requests pick from each choice
}

// count adds the requests of a batch to those in flight or, with a sign of -1, takes them away.
func (q *queue) count(b *batch, sign int) {
	q.requests += sign * len(b.tickets)
	for _, t := range b.tickets {
		if t.choice != 0 {
			q.picking[t.choice] += sign
		}
	}
	maps.DeleteFunc(q.picking, func(_ uint64, n int) bool { return n == 0 })
}

// take removes up to limit tickets from the queue, and returns them as a batch: the oldest ticket that suits, and
// later ones that suit and can share its statement. It returns nil if none suits. It also drops the tickets of
// callers who have left.
func (q *queue) take(limit int, suits func(*ticket) bool) (b *batch) {
	var sent wire.Set // only for its size
	q.tickets = slices.DeleteFunc(q.tickets, func(t *ticket) bool {
		switch {
		case t.ctx.Err() != nil:
			return true
		case !suits(t):
			return false
		case b == nil:
			b = new(batch)
			b.ctx, b.cancel = context.WithCancel(context.Background())
		case t.alone || b.tickets[0].alone || t.group != b.tickets[0].group || len(b.tickets) == limit || sent.BytesWith(t.member) > maxSharedSize:
			return false
		}
		t.batch, b.tickets, b.waiting = b, append(b.tickets, t), b.waiting+1
		sent.Add(t.member)
		return true
	})
	return b
}

// A pace sorts the requests that were set aside by how they need to wait.
type pace int

const (
	urgent    pace = iota // their deadlines could pass while they wait for another statement to end
	patient               // see patientWait
	unhurried             // the rest
)

// takeAside is take for requests that were set aside. These share two connections, and only urgent requests may
// use both at once. Urgent requests are then answered on time, however many others are waiting.
func (q *queue) takeAside(now time.Time) *batch {
	isUrgent := func(t *ticket) bool { return t.deadline.Sub(now) < 2*patientWait }
	for _, kind := range []struct {
		pace
		limit int
		suits func(*ticket) bool
	}{
		{urgent, maxShared, func(t *ticket) bool { return isUrgent(t) && !t.needsPatience(now) }},
		{patient, 1, func(t *ticket) bool { return t.needsPatience(now) }},
		{urgent, maxShared, isUrgent},
		{unhurried, maxShared, func(*ticket) bool { return true }},
	} {
		if kind.pace != urgent && slices.ContainsFunc(q.inFlight, func(other *batch) bool { return other.pace == kind.pace }) {
			continue
		}
		if b := q.take(kind.limit, kind.suits); b != nil {
			b.pace = kind.pace
			return b
		}
	}
	return nil
}

func (t *ticket) needsPatience(now time.Time) bool {
	return t.request.Stock != "" && now.Sub(t.metRival) > patientAfter && t.deadline.Sub(now) > 2*asideWait
}

// A ticket is one request on its way through a Batcher. It belongs to its batch from when
// it is sent until it gets its outcome, and otherwise to its caller.
type ticket struct {
	ctx     context.Context
	store   Store
	request wire.Request
	member  wire.Member // the request as it is in a batch
	choice  uint64      // a hash of its tenant and of what it picks from; 0 if it picks nothing
	group   group
	batch   *batch // once it is sent; guarded by the Batcher's mutex
	done    chan outcome

	sent, aside, alone bool
	metRival, deadline time.Time // zero until it has met one
}

// A group is what the requests of one statement must have in common.
type group struct {
	schema, tenant   string
	ignoreAllotments bool
	frozen           bool
	now              int64
}

// An outcome is a ticket's answer, or else what its caller is to do next.
type outcome struct {
	Result
	next step
}

type step int

const (
	answer step = iota
	queueAgain
	setAside
	runAlone
	keepTenantsApart
)

var choiceSeed = maphash.MakeSeed()

func newTicket(ctx context.Context, s Store, q wire.Request) *ticket {
	shared := q.Sealed()
	shared.Tenant, shared.Actor, shared.Reason = &s.tenant, s.actor, s.reason
	if shared.Series == int64(NewSeries) {
		shared.Series = int64(ownSeries)
	}
	t := &ticket{ctx: ctx, store: s, request: q, member: shared.Encode(), done: make(chan outcome, 1)}
	t.group = group{schema: s.Schema, ignoreAllotments: s.IgnoreAllotments}
	if q.Choice.Picks() {
		t.choice = maphash.String(choiceSeed, s.tenant+"\x00"+q.Choice.Pool+"\x00"+strings.Join(q.Choice.Among, "\x00")) | 1
	}
	if s.Now != nil {
		now := s.Now()
		t.group.frozen, t.group.now, t.store.Now = true, now.UnixMicro(), func() time.Time { return now }
	}
	return t
}

// A batch is the tickets of one statement.
type batch struct {
	tickets []*ticket
	pace    pace
	waiting int // callers who have not left; guarded by the Batcher's mutex
	ctx     context.Context
	cancel  context.CancelFunc
}

// leave records that a caller has left, and cancels the statement if that was the last one.
func (b *batch) leave() {
	if b.waiting--; b.waiting == 0 {
		b.cancel()
	}
}

// run sends the batch, and gives each ticket its outcome.
func (b *batch) run(db Querier) {
	var outcomes []outcome
	defer func() {
		if outcomes == nil { // db has panicked, perhaps in a tracer, and no caller can recover on this goroutine
			err := fmt.Errorf("%w: the statement ended in a panic: %v\n%s", ErrCommitUnknown, recover(), debug.Stack())
			outcomes = slices.Repeat([]outcome{{Result: Result{Err: err}}}, len(b.tickets))
		}
		b.cancel()
		for i, t := range b.tickets {
			t.done <- outcomes[i]
		}
	}()
	began := time.Now()
	outcomes = b.setBusyAside(db, b.send(db), began)
}

// maxWait is how long the statement may wait, so that it ends by each ticket's deadline.
func (b *batch) maxWait() time.Duration {
	wait := asideWait
	if b.pace == patient { // half, so that it ends well before a statement_timeout that set the deadline
		return max(min(patientWait, time.Until(b.tickets[0].deadline)/2), time.Nanosecond)
	}
	for _, t := range b.tickets {
		if t.deadline.IsZero() {
			wait = min(wait, sharedWait)
		} else {
			wait = min(wait, time.Until(t.deadline))
		}
	}
	return max(wait, time.Nanosecond)
}

func (b *batch) send(db Querier) []outcome {
	s := b.tickets[0].store
	s.MaxWait = b.maxWait()
	if len(b.tickets) == 1 { // the ordinary call is quicker
		r, err := s.bookAlone(b.ctx, db, b.tickets[0].request)
		return []outcome{{Result: Result{Reservation: r, Err: err}}}
	}

	// Concurrent callers are promised no order, so sort equal requests next to each other. The server decides those together.
	slices.SortStableFunc(b.tickets, func(x, y *ticket) int {
		return cmp.Or(strings.Compare(x.store.tenant, y.store.tenant), x.compare(y))
	})
	var set wire.Set
	for _, t := range b.tickets {
		set.Add(t.member)
	}
	s = s.By("", "") // each request has its own actor and reason
	several := b.tickets[0].store.tenant != b.tickets[len(b.tickets)-1].store.tenant
	all, err := send[[]reply[wire.Reservation]](b.ctx, s, db, true, "book_batch",
		slices.Concat([]argument{arg("", s.tenant), s.storeArg()}, setArgs(set), []argument{arg("p_several", several)})...)
	outcomes := make([]outcome, len(b.tickets))
	for i, t := range b.tickets {
		switch {
		case all.Refused == "several_tenants":
			outcomes[i].next = keepTenantsApart
		case all.Refused != "" || mayBeOneRequests(err):
			outcomes[i].next = runAlone
		case err != nil:
			outcomes[i].Err = err
		case all.OK[i].Refused == soldOutBySet:
			// Others in this batch took what was left. Sent alone, the request would have waited for their commit
			// and looked again.
			outcomes[i].next = queueAgain
		default:
			outcomes[i].Result = t.store.result(t.request, all.OK[i])
		}
	}
	return outcomes
}

// setBusyAside sets aside each request that got ErrBusy, to be tried again, unless its deadline has passed.
func (b *batch) setBusyAside(db Querier, outcomes []outcome, began time.Time) []outcome {
	sessionLimit := sync.OnceValues(func() (time.Duration, error) { return sessionTimeout(b.ctx, db) })
	for i, t := range b.tickets {
		if !errors.Is(outcomes[i].Err, ErrBusy) {
			continue
		}
		if t.deadline.IsZero() {
			limit, err := t.store.MaxWait, error(nil)
			if limit == 0 {
				if limit, err = sessionLimit(); err != nil {
					outcomes[i].Err = err
					continue
				}
			}
			t.metRival, t.deadline = began, began.Add(limit)
		}
		if time.Now().Before(t.deadline) {
			outcomes[i].next = setAside
		}
	}
	return outcomes
}

// sessionTimeout returns how long a request without MaxWait may wait: the lesser of the session's lock_timeout and
// statement_timeout. The Batcher has to enforce them itself, because each of its statements is too short to reach
// them.
func sessionTimeout(ctx context.Context, db Querier) (time.Duration, error) {
	const inMilliseconds = `select coalesce(min(nullif(setting::bigint, 0)), 0) from pg_settings
		where name in ('lock_timeout', 'statement_timeout')`
	limit, err := querier.Scan[int64](ctx, db, inMilliseconds)
	if err != nil {
		return 0, classifyOwn(err)
	}
	return cmp.Or(time.Duration(limit)*time.Millisecond, math.MaxInt64), nil
}

// mayBeOneRequests reports whether the server has rolled a statement back for what could be
// the fault of a single request, such as an application's trigger that rejects it.
func mayBeOneRequests(err error) bool {
	state := querier.SQLState(err)
	return state != "" && !pgerrcode.IsOperatorIntervention(state) && !errors.Is(err, ErrCommitUnknown) && !errors.Is(err, ErrNotMigrated)
}

// compare puts equal requests together. Those that name the same rooms keep the order in which they came.
func (t *ticket) compare(other *ticket) int {
	x, y := t.request, other.request
	if x.Choice.Picks() != y.Choice.Picks() { // named rooms go first, as a pick can take others
		return cmp.Compare(t.choice, other.choice)
	}
	order := cmp.Or(strings.Compare(x.Stock, y.Stock), strings.Compare(t.member.WishJSON, other.member.WishJSON))
	if order != 0 || x.Rooms != nil && x.Stock == "" {
		return order
	}
	return cmp.Or(cmp.Compare(x.StartsAt, y.StartsAt), cmp.Compare(x.EndsAt, y.EndsAt), cmp.Compare(x.Quantity, y.Quantity))
}
