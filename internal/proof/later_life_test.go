package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// The calls of a reservation's later life, Split, Lock and DeleteOwner, and the search Available.

func drawSplit(d *drawing) op {
	id, version := d.target(func(r booking.Reservation) bool { return wasLive(r) && r.During.Duration() > cell })
	at := opening.Add(-24 * time.Hour)
	for _, r := range d.recent {
		// DeleteOwner misses a part that is split off while it runs, which no order of calls explains.
		if r.ID == id && (d.suite != inHistories || !isLeaver(r.Owner)) {
			at = r.During.Start().Add(cell + d.cells(int(r.During.Duration()/cell)))
		}
	}
	return op{
		args: []any{id, version, at},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			before, after, err := s.Split(ctx, db, id, version, at)
			if err != nil {
				return replyOf(nil, err)
			}
			return reply{Reservations: []booking.Reservation{before, after}}
		},
		expect: func(v view) reply { return replyOf(v.split(id, version, at)) },
	}
}

func (v view) split(id booking.ID, version booking.Version, at time.Time) ([]booking.Reservation, error) {
	whole, err := v.find(id)
	if err = cmp.Or(err, whole.requireLive(version)); err != nil {
		return nil, err
	} else if !whole.During.Contains(at) || at.Equal(whole.During.Start()) {
		return nil, errOutside
	}
	part := func(r record, start, end time.Time, side func(booking.Buffer) booking.Buffer) booking.Reservation {
		r.During, r.Buffer, r.RoomBuffers = booking.MustRange(start, end), side(r.Buffer), maps.Clone(r.RoomBuffers)
		for room, b := range r.RoomBuffers {
			r.RoomBuffers[room] = side(b)
		}
		return v.save(r, booking.EventSplit, v.now)
	}
	second := record{Reservation: whole.Reservation, choice: whole.choice}
	second.ID, second.Version = v.newID(1), 0
	return []booking.Reservation{
		part(whole, whole.During.Start(), at, func(b booking.Buffer) booking.Buffer { return booking.Buffer{Before: b.Before} }),
		part(second, at, whole.During.End(), func(b booking.Buffer) booking.Buffer { return booking.Buffer{After: b.After} }),
	}, nil
}

func drawLock(d *drawing) op {
	o := orderOf(d.order(anyStatus), booking.Store.Lock, func(v view, id booking.ID, _ booking.Version) (booking.Reservation, error) {
		r, err := v.find(id)
		return r.Reservation, err
	})
	o.needsTx = true
	return o
}

// A leaver is an owner who will be erased. Beside other callers no other is, and a leaver's bookings have no keys.
// In a history each has one booking, as DeleteOwner does not say which reservations it has erased.
func (d *drawing) newLeaver() string {
	if d.suite == inHistories {
		d.leavers++
	}
	return d.leaver()
}

func (d *drawing) leaver() string { return fmt.Sprint("leaver/", d.leavers) }

func isLeaver(owner string) bool { return strings.HasPrefix(owner, "leaver/") }

// Against the model, DeleteOwner is repeated until none is left.
func drawDeleteOwner(d *drawing) op {
	owner, limit, untilDone := d.leaver(), 1+d.dice(3), d.suite == inModel
	if untilDone {
		owner = cmp.Or(d.owner(), owner)
	}
	return op{
		args: []any{owner, limit},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return inBatches(limit, untilDone, func() (int, error) { return s.DeleteOwner(ctx, db, owner, limit) })
		},
		expect: func(v view) reply {
			theirs := v.list(booking.Filter{Owner: owner})
			for _, r := range theirs {
				delete(v.records, r.ID)
			}
			return reply{Count: len(theirs)}
		},
	}
}

func drawAvailable(d *drawing) op {
	requests := d.requestsOf(1 + d.dice(3))
	return op{
		args: []any{requests},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			available, err := s.Available(ctx, db, requests)
			return reply{Available: available, Err: err}
		},
		expect: func(v view) reply { return v.available(requests) },
	}
}

func (v view) available(requests []booking.Request) (want reply) {
	for i, q := range requests {
		if err := requireLinkable(q.Rooms); err != nil {
			return refusedAt(i, err)
		}
	}
	for i, q := range requests {
		_, noPool := v.candidates(q.From.Pool, nil)
		_, hasStock := v.stocks[poolName{tenant: v.tenant, name: q.Stock}]
		q.Details.IdempotencyKey = ""
		switch _, err := v.apart().book(q); {
		case errors.Is(err, booking.ErrNotFound):
			return refusedAt(i, err)
		case noPool != nil:
			return refusedAt(i, noPool)
		case q.Stock != "" && !hasStock:
			return refusedAt(i, booking.ErrUnknownStock)
		default:
			want.Available = append(want.Available, err == nil)
		}
	}
	return want
}

// This asks the library itself, so it holds even where the model is wrong.
func TestAvailableAgreesWithBookAll(t *testing.T) {
	t.Parallel()
	ctx, db, answers := t.Context(), openPool(t, bookingtest.NewURL(t)), map[bool]int{}
	for round := range amount(5, 100) {
		m, err := newMachine(ctx, db, inModel)
		require.NoError(t, err)
		d := seeded(round, 0)
		for range 10 {
			require.NoError(t, m.play(ctx, d, 5, inModel.writes()))
			s := scoped(m.store, "")
			s.IgnoreAllotments = d.oneIn(8)
			for _, q := range (&drawing{world: m.world, dice: d}).requestsOf(6) {
				available, err := s.Available(ctx, db, []booking.Request{q})
				q.Details.IdempotencyKey = ""
				booked := transact(ctx, db, s, op{kind: &kind{}, ignoresAllotments: s.IgnoreAllotments, call: alone(q).call}, rolledBack)
				require.False(t, booked.failed() || reply{Err: err}.failed(), "%v, %v", err, booked)
				require.Equal(t, booked.Err == nil, err == nil && available[0], "%s gave %v, and %v when booked", asJSON(q), err, booked)
				if err == nil {
					answers[available[0]]++
				}
			}
		}
	}
	require.Greater(t, min(answers[true], answers[false]), 20)
}
