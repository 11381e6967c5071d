package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/booking/booking/internal/wire"
)

// An ID names a reservation. It is the primary key of the reservation table, so
// an application's own tables can refer to it.
type ID int64

// A SeriesID names a series: reservations on several dates that belong together, such as those that one call to
// [Store.BookSeries] makes.
type SeriesID int64

// NewSeries, as Request.Series, starts a series from any kind of request, such as a weekly place in a class. All
// the requests of one call that have NewSeries become the dates of one series. If some of them repeat earlier
// requests, by their idempotency keys, the others join the series that those are already in.
const NewSeries SeriesID = -1

// ownSeries stands for NewSeries in a batch. Each request there has a different caller, so each starts its own
// series.
const ownSeries SeriesID = -2

// A Version is 1 when a reservation is made, and rises by one with each change.
// A call that takes a Version gives [ErrStaleVersion] unless it is the current one.
type Version int32

// AnyVersion switches the version check off. A Version of 0 gives [ErrInvalid], so that a field that you forgot to
// set cannot switch the check off by accident.
const AnyVersion Version = -1

func (v Version) check() error {
	if v < 1 && v != AnyVersion {
		return invalid("version", "is neither a reservation's version nor AnyVersion")
	}
	return nil
}

// A Status says whether a reservation has its rooms. Held and Confirmed ones
// do, and are called live.
type Status string

// The statuses of a reservation.
const (
	Held      Status = "held"      // until HeldUntil, unless it is confirmed first
	Confirmed Status = "confirmed" // until it is cancelled
	Cancelled Status = "cancelled" // by Cancel or Release
	Expired   Status = "expired"   // a hold that is past its deadline
)

// A Reservation is rooms, a quantity of a stock, or both, for one range of time. Its times are in UTC.
type Reservation struct {
	ID      ID      `json:"id"`
	Version Version `json:"version"`
	Status  Status  `json:"status"`
	Tenant  string  `json:"tenant,omitempty"`

	Rooms     []string  `json:"rooms"` // sorted
	Stock     string    `json:"stock,omitempty"`
	Quantity  int       `json:"quantity,omitempty"`  // of Stock
	During    Range     `json:"during"`              // without buffers
	HeldUntil time.Time `json:"held_until,omitzero"` // a hold's deadline; zero once confirmed
	CreatedAt time.Time `json:"created_at"`
	ChangedAt time.Time `json:"changed_at"` // when this version was made, as in its Entry of the history

	Title       string            `json:"title"`
	Owner       string            `json:"owner,omitempty"`
	Ref         string            `json:"ref,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	Buffer      Buffer            `json:"buffer,omitzero"`
	RoomBuffers map[string]Buffer `json:"room_buffers,omitempty"`
	Series      SeriesID          `json:"series,omitempty"` // 0 outside a series

	// Replayed is true if the call repeated an earlier one, and so changed nothing.
	Replayed bool `json:"replayed,omitempty"`
}

func fromWire(w wire.Reservation) Reservation {
	d := w.Details
	r := Reservation{
		ID: ID(w.ID), Version: Version(w.Version), Status: Status(w.Status), Tenant: w.Tenant, Series: SeriesID(w.Series), Replayed: w.Replayed,
		Rooms: w.Rooms, Stock: w.Stock, Quantity: w.Quantity, During: toRange(w.During),
		CreatedAt: w.CreatedAt.Time(), ChangedAt: cmp.Or(w.ChangedAt, &w.CreatedAt).Time(),
		Title: d.Title, Owner: d.Owner, Ref: d.Ref, Buffer: toBuffer(wire.Buffer{Before: d.BufferBefore, After: d.BufferAfter}),
	}
	if w.Rooms == nil {
		r.Rooms = []string{}
	}
	if w.HeldUntil != nil {
		r.HeldUntil = w.HeldUntil.Time()
	}
	if d.Metadata != "" {
		r.Metadata = json.RawMessage(d.Metadata)
	}
	if len(d.RoomBuffers) > 0 {
		r.RoomBuffers = make(map[string]Buffer, len(d.RoomBuffers))
		for room, b := range d.RoomBuffers {
			r.RoomBuffers[room] = toBuffer(b)
		}
	}
	return r
}

// toReservation, toPair and toReservations convert the result of a call.
func toReservation(w wire.Reservation, err error) (Reservation, error) {
	if err != nil {
		return Reservation{}, err
	}
	return fromWire(w), nil
}

func toPair(ws [2]wire.Reservation, err error) (first, second Reservation, _ error) {
	if err != nil {
		return Reservation{}, Reservation{}, err
	}
	return fromWire(ws[0]), fromWire(ws[1]), nil
}

func toReservations(ws []wire.Reservation, err error) ([]Reservation, error) {
	if err != nil {
		return nil, err
	}
	return convert(ws, fromWire), nil
}

// Get returns a reservation of any status, or [ErrNotFound]. It takes no lock.
func (s Store) Get(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(read[wire.Reservation](ctx, s, tx, "get", s.nowArg(), id.arg("p_id")))
}

// Lock locks up to 1,000 different reservations, of any status, and returns them in the order of ids. Nobody else
// can change or delete them until tx ends, though a hold can still expire. Use it to check reservations before you
// pass them to [Store.CancelAll], or to another call that takes no versions.
//
// Lock waits for open transactions that have changed the reservations, and takes its locks in the same order as
// every other call. If a reservation does not exist, it locks none, and gives [ErrNotFound] in a [*RequestError].
// It needs a transaction, and gives [ErrInvalid] on any other [Querier].
func (s Store) Lock(ctx context.Context, tx Querier, ids []ID) ([]Reservation, error) {
	if err := checkTransaction(tx, "the locks would end with the call"); err != nil {
		return nil, err
	}
	return s.order(ctx, tx, "lock", ids)
}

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
	EventSplit     Event = "split" // recorded for both parts; it is the later part's first event
	EventEdited    Event = "edited"
	EventCancelled Event = "cancelled"
	EventRepaired  Event = "repaired"
	EventDeleted   Event = "deleted" // only in a Notice, because the history is deleted with the reservation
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
	At     wire.Instant `json:"at"`
	During wire.Range   `json:"during"`
}

func (w wireEntry) entry() Entry {
	w.Entry.At, w.Entry.During = w.At.Time(), toRange(w.During)
	return w.Entry
}

// History returns an entry for each version of a reservation, in order. The
// statement that makes a change records it, so the two commit together.
func (s Store) History(ctx context.Context, tx Querier, id ID) ([]Entry, error) {
	wires, err := read[[]wireEntry](ctx, s, tx, "history", id.arg("p_id"))
	if err != nil {
		return nil, err
	}
	return convert(wires, wireEntry.entry), nil
}

// A Notice reports one change to a reservation. Once schema.SetOutbox has switched the outbox on, the statement
// that makes a change also stores its notice, so the two commit or roll back together.
type Notice struct {
	// Seq identifies the notice, and stays the same if the notice is drained again after a rollback. Do not use it
	// as a position to resume from: the numbers have gaps, and a transaction that commits late can add a notice
	// with a lower Seq than one that you have already seen.
	Seq         int64       `json:"seq"`
	Entry       Entry       `json:"entry"`
	Reservation Reservation `json:"reservation"` // as it stood after that change
}

type wireNotice struct {
	wireEntry
	Seq         int64            `json:"seq"`
	Reservation wire.Reservation `json:"reservation"`
}

func (w wireNotice) notice() Notice {
	r, e := fromWire(w.Reservation), w.entry()
	r.ChangedAt = e.At
	e.Version, e.Rooms, e.Stock, e.Quantity, e.During = r.Version, slices.Clone(r.Rooms), r.Stock, r.Quantity, r.During
	return Notice{Seq: w.Seq, Entry: e, Reservation: r}
}

// Drain removes up to limit of the oldest notices from the outbox, and returns them. If tx rolls back, a later
// call returns them again, so whatever the application writes for them in tx happens exactly once. A Store without
// a tenant drains every tenant's notices.
//
// Drain needs a transaction, and gives [ErrInvalid] on any other [Querier].
//
// Any number of processes may drain at once, and none waits for another. A reservation's notices come in the order
// of its versions. While one transaction has drained a notice and is still open, the others skip that
// reservation's later notices.
func (s Store) Drain(ctx context.Context, tx Querier, limit int) ([]Notice, error) {
	if err := cmp.Or(checkPositive("limit", limit), checkTransaction(tx, "the notices would be lost if the worker failed")); err != nil {
		return nil, err
	}
	wires, err := write[[]wireNotice](ctx, s, tx, "drain", arg("p_limit", int64(limit)))
	if err != nil {
		return nil, err
	}
	return convert(wires, wireNotice.notice), nil
}
