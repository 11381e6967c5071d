package proof

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/booking/booking"
)

// A ledger holds what callers were told during a run that is too long for the
// model, so that the database can be held to it afterwards.
type ledger struct {
	mu       sync.Mutex
	told     map[version]shape   // by any call
	written  map[version]write   // by the call that made that version
	purged   int                 // or deleted
	deleted  map[booking.ID]bool // by Delete, or perhaps by DeleteOwner
	splitOff map[booking.ID]bool // audit fills this in
	tally    tally

	deadlocks    []string // the calls that lost one, and were made again
	strayCancels int
}

type version struct {
	id booking.ID
	n  booking.Version
}

type shape struct {
	tenant, rooms, stock string
	quantity             int
	during               booking.Range
}

func (s shape) String() string {
	return fmt.Sprintf("%q in %s with %d of %q, %v", s.tenant, s.rooms, s.quantity, s.stock, s.during)
}

type write struct {
	rooms int
	like  version // if set, it must have as many rooms as that one
	ended bool
}

func newLedger() *ledger {
	return &ledger{told: map[version]shape{}, written: map[version]write{}, deleted: map[booking.ID]bool{}, splitOff: map[booking.ID]bool{}, tally: tally{}}
}

// enter takes a reply that was not rolled back.
func (l *ledger) enter(o op, got reply) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.add(o, got)
	if o.kind.name == "Purge" || o.kind.name == "DeleteOwner" || o.deletes != 0 {
		l.purged += got.Count
	}
	if o.deletes != 0 && got.Err == nil {
		l.deleted[o.deletes] = true
	}
	if o.dates > 0 && got.tookEffect() && got.dates() != o.dates {
		return fmt.Errorf("partial booking: %v gave %v", o, got)
	}
	for i, r := range got.Reservations {
		v, s := version{id: r.ID, n: r.Version}, shape{tenant: r.Tenant, rooms: strings.Join(sorted(r.Rooms), "+"), stock: r.Stock, quantity: r.Quantity, during: r.During}
		if earlier, ok := l.told[v]; ok && earlier != s {
			return fmt.Errorf("partial booking: version %v was both %v and %v", v, earlier, s)
		}
		l.told[v] = s
		l.deleted[r.ID] = l.deleted[r.ID] || isLeaver(r.Owner)
		if !o.kind.writes || r.Replayed {
			continue
		}
		if _, ok := l.written[v]; ok {
			return fmt.Errorf("lost update: two calls made version %v", v)
		}
		if o.width != 0 && len(r.Rooms) != max(o.width, 0) {
			return fmt.Errorf("partial booking: %v gave %v", o, got)
		}
		w, source := write{rooms: len(r.Rooms), ended: !wasLive(r)}, r
		if o.tradesRooms {
			source = got.Reservations[1-i]
		}
		if o.width == 0 {
			w.like = version{id: source.ID, n: source.Version - 1}
		}
		l.written[v] = w
	}
	return nil
}

func (l *ledger) enterDeadlock(o op) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadlocks = append(l.deadlocks, o.String())
}

// enterStrayCancel returns how many there have been.
func (l *ledger) enterStrayCancel() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strayCancels++
	return l.strayCancels
}

func (l *ledger) missing(kinds []kind) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally.missing(kinds)
}

// audit checks that the database has all that callers were told. If complete,
// no reply was lost, so it must have nothing else. It returns the reservations.
func (l *ledger) audit(ctx context.Context, db booking.Querier, complete bool) ([]booking.Reservation, error) {
	all, err := everything(ctx, db, booking.Store{})
	if err != nil {
		return nil, err
	}
	stored := map[version]shape{}
	for _, r := range all {
		history, err := scoped(booking.Store{}, r.Tenant).History(ctx, db, r.ID)
		if err != nil {
			return nil, err
		}
		if len(history) != int(r.Version) {
			return nil, fmt.Errorf("reservation %d has version %d, and %d entries of history", r.ID, r.Version, len(history))
		}
		l.splitOff[r.ID] = history[0].Event == booking.EventSplit
		for _, e := range history {
			stored[version{id: r.ID, n: e.Version}] = shape{tenant: r.Tenant, rooms: strings.Join(e.Rooms, "+"), stock: e.Stock, quantity: e.Quantity, during: e.During}
		}
	}

	gone := 0
	for v, told := range l.told {
		s, isStored := stored[v]
		_, hasReservation := stored[version{id: v.id, n: 1}]
		_, hasNext := l.told[version{id: v.id, n: v.n + 1}]
		w, isWritten := l.written[v]
		before, hasBefore := l.written[w.like]
		switch {
		case isStored && s != told:
			return nil, fmt.Errorf("partial booking: version %v was acknowledged as %v, and is stored as %v", v, told, s)
		case hasBefore && w.rooms != before.rooms:
			return nil, fmt.Errorf("partial booking: version %v has %d rooms in place of %d", v, w.rooms, before.rooms)
		case complete && !isWritten:
			return nil, fmt.Errorf("phantom: version %v was read, and no call committed it", v)
		case !isStored && (hasReservation || !hasNext && !w.ended && !l.deleted[v.id]):
			return nil, fmt.Errorf("lost: version %v was acknowledged as %v", v, told)
		case !isStored && !hasNext && (complete || !l.deleted[v.id]):
			gone++
		}
	}
	if complete && gone != l.purged || !complete && gone > 0 {
		return nil, fmt.Errorf("lost: %d ended reservations are gone, and the calls that delete counted %d", gone, l.purged)
	}
	for v := range stored {
		if _, ok := l.written[v]; complete && !ok {
			return nil, fmt.Errorf("phantom: version %v is stored, and no call committed it", v)
		}
	}
	return all, verify(ctx, db, booking.Store{})
}
