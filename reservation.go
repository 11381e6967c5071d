package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// An ID names a reservation. It is the primary key of the reservation table, so
// an application's own tables can refer to it.
type ID int64

// A SeriesID names the dates of a series, such as one call to [Store.BookSeries] makes.
type SeriesID int64

// NewSeries, as Request.Series, starts a series of any kind of request, such as a weekly
// place in a class. The requests with it that one call books are the dates of one series.
// If some of them replay, the others join the series of those.
const NewSeries SeriesID = -1

// ownSeries is NewSeries in a batch, where each request is a call of its own.
const ownSeries SeriesID = -2

// A Version is 1 when a reservation is made, and rises by one with each change.
// A call that takes a Version gives [ErrStaleVersion] unless it is the current one.
type Version int32

// AnyVersion switches the version check off. Zero does not: it is [ErrInvalid],
// so that a forgotten field cannot.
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

	// Replayed says that the call changed nothing, as it repeated an earlier one.
	Replayed bool `json:"replayed,omitempty"`
}

// Get returns a reservation of any status, or [ErrNotFound]. It takes no lock.
func (s Store) Get(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(read[wireReservation](ctx, s, tx, "get", s.nowArg(), id.arg("p_id")))
}

// Lock returns up to 1,000 different reservations, of any status, in the order of ids. Nobody else can change or delete
// them until tx ends, though a hold can still lapse. With it you can read, check, and then call [Store.CancelAll] or another
// call that takes no versions.
//
// It waits for open transactions that have changed them, and takes its locks in the order that all calls use. If one does
// not exist, it locks none, and gives [ErrNotFound] in a [*RequestError]. On a pool, or on a pgx connection outside a transaction, it gives [ErrInvalid].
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
	EventSplit     Event = "split" // of both parts, so also the first of the later one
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
	wires, err := read[[]wireEntry](ctx, s, tx, "history", id.arg("p_id"))
	if err != nil {
		return nil, err
	}
	return convert(wires, wireEntry.entry), nil
}

// A Notice tells of one version of a reservation. With schema.SetOutbox on, the statement
// that makes a version files its notice, so the two commit or roll back together.
type Notice struct {
	// Seq is unique, and the same if the notice comes again after a rollback. It has gaps,
	// and a late commit's notice can follow a higher one, so it is no place to resume from.
	Seq         int64       `json:"seq"`
	Entry       Entry       `json:"entry"`
	Reservation Reservation `json:"reservation"` // as it stood after that change
}

type wireNotice struct {
	wireEntry
	Seq         int64           `json:"seq"`
	Reservation wireReservation `json:"reservation"`
}

func (w wireNotice) notice() Notice {
	r, e := w.Reservation.reservation(), w.entry()
	r.ChangedAt = e.At
	e.Version, e.Rooms, e.Stock, e.Quantity, e.During = r.Version, slices.Clone(r.Rooms), r.Stock, r.Quantity, r.During
	return Notice{Seq: w.Seq, Entry: e, Reservation: r}
}

// Drain removes and returns up to limit of the oldest notices. If tx rolls back they come again, so what
// the application writes for them in tx happens exactly once. On a pool, or on a pgx connection outside a transaction, it gives [ErrInvalid].
// The unscoped Store drains every tenant's notices.
//
// Any number of processes may drain at once, and none waits for another. A reservation's notices
// come in the order of its versions: while one is in another's open transaction, the later ones stay.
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
