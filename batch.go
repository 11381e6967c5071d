package booking

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
)

// A ticket is one request on its way through a Batcher.
type ticket struct {
	ctx     context.Context
	store   Store
	request request
	json    string
	group   group
	batch   *batch // once it is sent; guarded by the Batcher's mutex
	done    chan outcome
}

// A group is what the requests of one statement must have in common.
type group struct {
	schema string
	frozen bool
	now    int64
}

// An outcome is a ticket's answer, or else what its caller is to do next.
type outcome struct {
	Result
	next step
}

type step int

const (
	answer step = iota
	runAside
	queueAgain
)

func newTicket(s Store, q request) *ticket {
	w := q.wire()
	w.Tenant, w.Actor, w.Reason = &s.tenant, s.actor, s.reason
	if w.Series == NewSeries {
		w.Series = ownSeries
	}
	t := &ticket{store: s, request: q, json: toJSON(w), group: group{schema: s.Schema}, done: make(chan outcome, 1)}
	if s.Now != nil {
		now := s.Now()
		t.group.frozen, t.group.now, t.store.Now = true, now.UnixMicro(), func() time.Time { return now }
	}
	return t
}

// A batch is the tickets of one statement.
type batch struct {
	tickets []*ticket
	alone   bool // its one request goes by the ordinary call, which is quicker
	waiting int  // callers who have not left; guarded by the Batcher's mutex
	ctx     context.Context
	cancel  context.CancelFunc
}

// nextBatch takes the oldest ticket of a queue, and those that can go with it. It
// drops tickets whose callers have left, and returns nil if there are no others.
func nextBatch(queue []*ticket) (b *batch, rest []*ticket) {
	size := 0
	rest = slices.DeleteFunc(queue, func(t *ticket) bool {
		switch {
		case t.ctx.Err() != nil:
			return true
		case b == nil:
			b = new(batch)
			b.ctx, b.cancel = context.WithCancel(context.Background())
		case t.group != b.tickets[0].group || len(b.tickets) == maxShared || size+len(t.json) > maxSharedSize:
			return false
		}
		t.batch, b.tickets, b.waiting, size = b, append(b.tickets, t), b.waiting+1, size+len(t.json)
		return true
	})
	return b, rest
}

// leave stops the statement once nobody waits for it.
func (b *batch) leave() {
	if b.waiting--; b.waiting == 0 {
		b.cancel()
	}
}

// run sends the batch, and gives each ticket its outcome.
func (b *batch) run(db Querier) {
	defer b.cancel()
	first := b.tickets[0]
	s := first.store
	s.MaxWait = sharedWait
	if b.alone {
		r, err := s.bookAlone(b.ctx, db, first.request)
		first.done <- outcomeOf(Result{Reservation: r, Err: withDoubt(err)})
		return
	}

	// Callers who run side by side have no order, so identical picks can be put in a row to share a look.
	slices.SortStableFunc(b.tickets, func(x, y *ticket) int {
		return cmp.Or(strings.Compare(x.store.tenant, y.store.tenant), x.request.compareAsPick(y.request))
	})
	list := jsonList{members: convert(b.tickets, func(t *ticket) string { return t.json })}
	all, err := send[[]reply[wireReservation]](b.ctx, s, db, "book_batch_v2", s.nowArg(), s.maxWaitArg(), list.arg("p_requests"))
	err = withDoubt(err)
	for i, t := range b.tickets {
		switch {
		case all.Refused != "" || mayBeOneRequests(err):
			t.done <- outcome{next: runAside}
		case err != nil:
			t.done <- outcome{Result: Result{Err: err}}
		case all.OK[i].Refused == soldOutBySet, all.OK[i].Refused == "contested":
			// The rooms or places that are left are going to this batch or perhaps the one beside it.
			// Alone, the pick would have waited for their commit and looked again.
			t.done <- outcome{next: queueAgain}
		default:
			t.done <- outcomeOf(t.request.result(t.store.tenant, all.OK[i]))
		}
	}
}

func outcomeOf(r Result) outcome {
	if errors.Is(r.Err, ErrBusy) {
		return outcome{next: runAside}
	}
	return outcome{Result: r}
}

// mayBeOneRequests reports whether the server has rolled a statement back for what could be
// the fault of a single request, such as an application's trigger that rejects it.
func mayBeOneRequests(err error) bool {
	state := sqlState(err)
	return state != "" && !pgerrcode.IsOperatorIntervention(state) && !errors.Is(err, ErrCommitUnknown) && !errors.Is(err, ErrNotMigrated)
}

// namesAll reports whether q leaves the library nothing to choose.
func (q request) namesAll() bool { return q.rooms != nil && q.stock == "" }

// compareAsPick orders requests by what they want chosen, after those that want nothing.
func (q request) compareAsPick(other request) int {
	if q.namesAll() && other.namesAll() {
		return 0
	}
	return cmp.Or(
		strings.Compare(q.stock, other.stock), strings.Compare(q.choice.Pool, other.choice.Pool), slices.Compare(q.choice.Among, other.choice.Among),
		cmp.Compare(q.during.start, other.during.start), cmp.Compare(q.during.end, other.during.end),
		cmp.Compare(q.choice.Count, other.choice.Count), cmp.Compare(q.quantity, other.quantity))
}

// bookAlone makes one request by the quickest function that can.
func (s Store) bookAlone(ctx context.Context, tx Querier, q request) (Reservation, error) {
	switch {
	case q.joins != 0 || q.createdAt != nil || q.stock != "" && q.rooms != nil:
		set := requestSet{requests: []request{q}, list: jsonList{members: []string{toJSON(q.wire())}}}
		results, err := s.bookSet(ctx, tx, "book_each_v2", set)
		if err != nil {
			return Reservation{}, err
		}
		return results[0].Reservation, results[0].Err
	case q.stock != "":
		return s.bookStock(ctx, tx, q)
	case q.rooms == nil:
		return s.pick(ctx, tx, q)
	case len(q.rooms) == 1:
		return s.book(ctx, tx, "book_v2", q, arg("p_room", q.rooms[0]))
	}
	return s.book(ctx, tx, "book_linked_v2", q, arg("p_rooms", q.rooms))
}
