package booking

import (
	"cmp"
	"context"
	"time"
)

// An Event is what made a version of a reservation. Later releases may add more.
type Event string

// The events of a reservation's history.
const (
	EventBooked    Event = "booked"
	EventHeld      Event = "held"
	EventExtended  Event = "extended"
	EventConfirmed Event = "confirmed"
	EventReleased  Event = "released"
	EventExpired   Event = "expired" // recorded by Reap, and dated at the deadline
	EventMoved     Event = "moved"
	EventSwapped   Event = "swapped"
	EventEdited    Event = "edited"
	EventCancelled Event = "cancelled"
	EventRepaired  Event = "repaired"
)

// An Entry is one version of a reservation, with the rooms, quantity and range that it had
// after the event.
type Entry struct {
	Event    Event     `json:"event"`
	At       time.Time `json:"at"`
	Version  Version   `json:"version"`
	Rooms    []string  `json:"rooms"`
	Quantity int       `json:"quantity,omitempty"`
	During   Range     `json:"during"`
}

type wireEntry struct {
	Entry
	At     wireInstant `json:"at"`
	During wireRange   `json:"during"`
}

// History returns an entry for each version of a reservation, in order. The
// statement that makes a change records it, so the two commit together.
func (s Store) History(ctx context.Context, tx Querier, id ID) ([]Entry, error) {
	wires, err := call[[]wireEntry](ctx, s, tx, "history_v2", s.tenantArg(), id.arg("p_id"))
	if err != nil {
		return nil, err
	}
	return convert(wires, func(w wireEntry) Entry {
		return Entry{Event: w.Event, At: w.At.time(), Version: w.Version, Rooms: w.Rooms, Quantity: w.Quantity, During: w.During.toRange()}
	}), nil
}

// Purge deletes up to limit of the tenant's reservations that ended before the
// given time, with their history and idempotency keys, and returns how many.
// Call it again until that is 0.
//
// A reservation has ended when it was cancelled, when it expired and has been
// reaped, or when it is confirmed and its time, with its buffers, is over. One
// whose time is not over yet is never deleted while it is live.
func (s Store) Purge(ctx context.Context, tx Querier, before time.Time, limit int) (int, error) {
	if err := cmp.Or(checkInstant("before", before), checkPositive("limit", limit)); err != nil {
		return 0, err
	}
	return call[int](ctx, s, tx, "purge_v2",
		s.tenantArg(), s.nowArg(), arg("p_before", before.UnixMicro()), arg("p_limit", int64(limit)))
}
