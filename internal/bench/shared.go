package main

import (
	"context"
	"sync"
	"time"

	"github.com/booking/booking"
)

// The strategies whose callers share statements need only this many connections.
const sharedConnections = 5

var (
	batcher      = throughBatcher("batcher", plain)
	keyedBatcher = throughBatcher("batcher-keyed", keyedHold)
)

func throughBatcher(name string, dress manner) *strategy {
	return &strategy{name: name, layout: libraryTables, shared: true,
		book: func(ctx context.Context, c caller, q request) error {
			store, details := dress(c.site.store())
			_, err := c.batcher.Book(ctx, store, q.toLibrary(details))
			return c.verdictOf(err)
		}}
}

func (q request) toLibrary(d booking.Details) booking.Request {
	r := booking.Request{Rooms: q.rooms, During: q.during, Details: d}
	if q.rooms == nil {
		r.From.Pool = poolName
	}
	return r
}

// These two are what an engineer who knows about ON CONFLICT would write, for one
// room a booking. The foreign key is checked at the end of the statement, so the room
// row can go first, and a refusal writes nothing.
const (
	insertUnlessTaken = `with taken as (
			insert into reservation_room (reservation_id, room, during) values (nextval('reservation_id_seq'), $1, tstzrange($2, $3))
			on conflict do nothing returning reservation_id, during)
		insert into reservation (id, during, title) overriding system value select reservation_id, during, $4 from taken returning id`

	insertManyUnlessTaken = `with wanted as materialized (
			select nextval('reservation_id_seq') as id, room collate "C", tstzrange(starts_at, ends_at) as during, n
			from unnest($1::text[], $2::timestamptz[], $3::timestamptz[]) with ordinality request (room, starts_at, ends_at, n)
		), taken as (
			insert into reservation_room (reservation_id, room, during) select id, room, during from wanted order by room, during
			on conflict do nothing returning reservation_id, during
		), stored as (
			insert into reservation (id, during, title) overriding system value select reservation_id, during, $4 from taken)
		select array(select id in (select reservation_id from taken) from wanted order by n)`
)

var (
	onConflict = &strategy{name: "on-conflict", layout: exclusionTables, settings: planOnce,
		statements: []string{insertUnlessTaken},
		book: func(ctx context.Context, c caller, q request) error {
			return taken(c.db.QueryRow(ctx, insertUnlessTaken, q.rooms[0], q.during.Start(), q.during.End(), title))
		}}

	multiRow = &strategy{name: "multi-row", layout: exclusionTables, settings: planOnce, shared: true,
		statements: []string{insertManyUnlessTaken},
		book:       func(ctx context.Context, c caller, q request) error { return c.rows.book(ctx, c.db, q, insertMany) }}
)

// insertMany reports which of the requests it has booked.
func insertMany(ctx context.Context, db booking.Querier, requests []request) (booked []bool, err error) {
	var rooms []string
	var starts, ends []time.Time
	for _, q := range requests {
		rooms, starts, ends = append(rooms, q.rooms[0]), append(starts, q.during.Start()), append(ends, q.during.End())
	}
	err = db.QueryRow(ctx, insertManyUnlessTaken, rooms, starts, ends, title).Scan(&booked)
	return booked, err
}

// A batchBooker reports which of some requests it has booked.
type batchBooker func(ctx context.Context, db booking.Querier, requests []request) (booked []bool, err error)

// A rowQueue forms batches as a Batcher does: whatever has queued, in two statements at a time.
type rowQueue struct {
	mu       sync.Mutex
	requests []request
	answers  []chan error
	senders  int
}

func (r *rowQueue) book(ctx context.Context, db booking.Querier, q request, bookAll batchBooker) error {
	answer := make(chan error, 1)
	r.mu.Lock()
	r.requests, r.answers = append(r.requests, q), append(r.answers, answer)
	if r.senders < 2 {
		r.senders++
		go r.send(ctx, db, bookAll)
	}
	r.mu.Unlock()
	return <-answer
}

func (r *rowQueue) send(ctx context.Context, db booking.Querier, bookAll batchBooker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.requests) > 0 {
		requests, answers := r.requests, r.answers
		r.requests, r.answers = nil, nil
		r.mu.Unlock()
		booked, err := bookAll(ctx, db, requests)
		for i, answer := range answers {
			if err == nil && !booked[i] {
				answer <- errRefused
			} else {
				answer <- err
			}
		}
		r.mu.Lock()
	}
	r.senders--
}
