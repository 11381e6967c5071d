package booking

import (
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
	EventDeleted   Event = "deleted" // only in a Notice, as the history goes with the reservation
)

// An Entry is one version of a reservation, with the rooms, quantity and range that it had
// after the event.
type Entry struct {
	Event    Event     `json:"event"`
	At       time.Time `json:"at"`
	Version  Version   `json:"version"`
	Rooms    []string  `json:"rooms"`
	Stock    string    `json:"stock,omitempty"`
	Quantity int       `json:"quantity,omitempty"`
	During   Range     `json:"during"`
	Actor    string    `json:"actor,omitempty"` // as given to Store.By
	Reason   string    `json:"reason,omitempty"`
}

type wireEntry struct {
	Entry
	At     wireInstant `json:"at"`
	During wireRange   `json:"during"`
}

func (w wireEntry) entry() Entry {
	w.Entry.At, w.Entry.During = w.At.time(), w.During.toRange()
	return w.Entry
}

// History returns an entry for each version of a reservation, in order. The
// statement that makes a change records it, so the two commit together.
func (s Store) History(ctx context.Context, tx Querier, id ID) ([]Entry, error) {
	wires, err := call[[]wireEntry](ctx, s, tx, "history", s.tenantArg(), id.arg("p_id"))
	if err != nil {
		return nil, err
	}
	return convert(wires, wireEntry.entry), nil
}
