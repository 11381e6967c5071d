package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// A ticket is one request on its way through a Batcher. It belongs to its batch from when
// it is sent until it gets its outcome, and otherwise to its caller.
type ticket struct {
	ctx     context.Context
	store   Store
	request request
	json    string
	group   group
	batch   *batch // once it is sent; guarded by the Batcher's mutex
	done    chan outcome

	sent, aside, alone bool
	metRival, deadline time.Time // zero until it has met one
}

// A group is what the requests of one statement must have in common.
type group struct {
	schema           string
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
)

func newTicket(ctx context.Context, s Store, q request) *ticket {
	w := q.wire()
	w.Tenant, w.Actor, w.Reason = &s.tenant, s.actor, s.reason
	if w.Series == NewSeries {
		w.Series = ownSeries
	}
	t := &ticket{ctx: ctx, store: s, request: q, json: toJSON(w), done: make(chan outcome, 1)}
	t.group = group{schema: s.Schema, ignoreAllotments: s.IgnoreAllotments}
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
	alone   bool // its one request goes by the ordinary call, which is quicker
	waiting int  // callers who have not left; guarded by the Batcher's mutex
	ctx     context.Context
	cancel  context.CancelFunc
}

// leave stops the statement once nobody waits for it.
func (b *batch) leave() {
	if b.waiting--; b.waiting == 0 {
		b.cancel()
	}
}

// run sends the batch, and gives each ticket its outcome.
func (b *batch) run(db Querier) {
	var outcomes []outcome
	defer func() {
		if outcomes == nil { // db has panicked, in a tracer perhaps, where no caller could recover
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
	if b.alone {
		r, err := s.bookAlone(b.ctx, db, b.tickets[0].request)
		return []outcome{{Result: Result{Reservation: r, Err: withDoubt(err)}}}
	}

	// Callers who run side by side have no order, so equal requests can be put in a row to be decided together.
	slices.SortStableFunc(b.tickets, func(x, y *ticket) int {
		return cmp.Or(strings.Compare(x.store.tenant, y.store.tenant), x.request.compare(y.request))
	})
	list := jsonList{members: convert(b.tickets, func(t *ticket) string { return t.json })}
	s = s.By("", "") // each request has its own actor and reason
	all, err := send[[]reply[wireReservation]](b.ctx, s, db, "book_batch", s.storeArg(), list.arg("p_requests"))
	err = withDoubt(err)
	outcomes := make([]outcome, len(b.tickets))
	for i, t := range b.tickets {
		switch {
		case all.Refused != "" || mayBeOneRequests(err):
			outcomes[i].next = runAlone
		case err != nil:
			outcomes[i].Err = err
		case all.OK[i].Refused == soldOutBySet:
			// What was left has gone to this batch. Alone, the request would have waited for its commit and looked again.
			outcomes[i].next = queueAgain
		default:
			outcomes[i].Result = t.request.result(t.store.tenant, all.OK[i])
		}
	}
	return outcomes
}

// setBusyAside has each request that is busy go on waiting, unless its time is up.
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

// sessionTimeout is how long a request without MaxWait may wait: the lesser of the
// session's two timeouts, which the server would never reach in one short statement.
func sessionTimeout(ctx context.Context, db Querier) (time.Duration, error) {
	const inMilliseconds = `select coalesce(min(nullif(setting::bigint, 0)), 0) from pg_settings
		where name in ('lock_timeout', 'statement_timeout')`
	var limit int64
	if err := db.QueryRow(ctx, inMilliseconds).Scan(&limit); err != nil {
		return 0, classifyOwn(err)
	}
	return cmp.Or(time.Duration(limit)*time.Millisecond, math.MaxInt64), nil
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

// mayBeOneRequests reports whether the server has rolled a statement back for what could be
// the fault of a single request, such as an application's trigger that rejects it.
func mayBeOneRequests(err error) bool {
	state := sqlState(err)
	return state != "" && !pgerrcode.IsOperatorIntervention(state) && !errors.Is(err, ErrCommitUnknown) && !errors.Is(err, ErrNotMigrated)
}

// namesAll reports whether q leaves the library nothing to choose.
func (q request) namesAll() bool { return q.rooms != nil && q.stock == "" }

// compare puts equal requests together. Those that name the same rooms keep the order in which they came.
func (q request) compare(other request) int {
	if q.namesAll() && other.namesAll() {
		return slices.Compare(q.rooms, other.rooms)
	}
	return cmp.Or(
		strings.Compare(q.stock, other.stock), strings.Compare(q.choice.Pool, other.choice.Pool), slices.Compare(q.choice.Among, other.choice.Among),
		slices.Compare(q.choice.Groups, other.choice.Groups),
		cmp.Compare(q.during.start, other.during.start), cmp.Compare(q.during.end, other.during.end),
		cmp.Compare(q.choice.Count, other.choice.Count), cmp.Compare(q.quantity, other.quantity))
}

// bookAlone makes one request by the quickest function that can.
func (s Store) bookAlone(ctx context.Context, tx Querier, q request) (Reservation, error) {
	switch {
	case q.joins != 0 || q.createdAt != nil || q.stock != "" && (q.rooms != nil || q.choice.picks()):
		set := requestSet{requests: []request{q}, list: jsonList{members: []string{toJSON(q.wire())}}}
		results, err := s.bookSet(ctx, tx, "book_each", set)
		if err != nil {
			return Reservation{}, err
		}
		return results[0].Reservation, results[0].Err
	case q.stock != "":
		return s.book(ctx, tx, "book_stock", q, arg("p_stock", q.stock), arg("p_quantity", int32(q.quantity)))
	case q.rooms == nil:
		return s.pick(ctx, tx, q)
	case len(q.rooms) == 1:
		return s.book(ctx, tx, "book", q, arg("p_room", q.rooms[0]))
	}
	return s.book(ctx, tx, "book_linked", q, arg("p_rooms", q.rooms))
}
