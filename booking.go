package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// Book is [Store.Book] on the zero Store.
func Book(ctx context.Context, tx Querier, room string, during Range, d Details) (Reservation, error) {
	return Store{}.Book(ctx, tx, room, during, d)
}

// Move is [Store.Move] on the zero Store.
func Move(ctx context.Context, tx Querier, id ID, v Version, to Change) (Reservation, error) {
	return Store{}.Move(ctx, tx, id, v, to)
}

// Cancel is [Store.Cancel] on the zero Store.
func Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return Store{}.Cancel(ctx, tx, id, v)
}

// Book reserves a room, or gives [ErrAlreadyBooked]. A room is any name,
// compared byte for byte, and needs no registration.
//
// The room is the caller's once tx commits, and free again if it rolls back.
// Until then a call for an overlapping time waits to see which; no other does.
func (s Store) Book(ctx context.Context, tx Querier, room string, during Range, d Details) (Reservation, error) {
	q, err := newRequest([]string{room}, during, d)
	if err = cmp.Or(checkName("room", room), err); err != nil {
		return Reservation{}, err
	}
	return s.book(ctx, tx, "book", q, arg("p_room", room))
}

// Details describe a new reservation. Every field is optional.
type Details struct {
	Title string

	// Owner is the application's own reference, such as a user's ID. List filters by it.
	Owner string

	// Ref is the reservation's ID in another system, such as the one that it was
	// imported from. It need not be unique. List filters by it.
	Ref string

	// Metadata is any JSON, and comes back byte for byte. JSON null counts as none.
	Metadata json.RawMessage

	// Hold, above 0, makes the reservation a hold: unless it is confirmed within
	// this time it expires, and its rooms are free again. A call that has spent
	// half of this time waiting for a rival starts again, so that the hold is live when it returns.
	Hold time.Duration

	// Buffer is blocked around the range, in every room and in a stock.
	Buffer Buffer

	// RoomBuffers take the place of Buffer in the rooms that they name, also if
	// the reservation gets such a room only later, by a move.
	RoomBuffers map[string]Buffer

	// IdempotencyKey makes the call safe to repeat. The same request with the
	// same key returns the first call's reservation as it now stands, with
	// Replayed set; if that has ended, it gives ErrCancelled or ErrHoldExpired.
	// A different request gives ErrKeyReused. A refusal spends no key.
	IdempotencyKey string
}

// A Buffer is time that a reservation blocks before and after its range, to set
// up or to clean. Neighbours' buffers add up: one's After and the next one's
// Before do not overlap.
type Buffer struct {
	Before time.Duration `json:"before"`
	After  time.Duration `json:"after"`
}

// A Change says where a reservation moves to. A zero field keeps what is there,
// and at least one must be set.
type Change struct {
	During Range
	Rooms  []string // all the rooms that it will have, subject to the link rule

	// From, in place of Rooms, picks again, preferring the rooms that it has. The result is all the rooms
	// that it will have. If the move would leave it with fewer rooms, set Count to say so; otherwise it is ErrInvalid.
	From Choice

	// These three are for a reservation of a stock, which can be given Rooms or From too.
	Quantity int
	Stock    string // another stock, under the same ID
	NoRooms  bool   // gives up its rooms, and keeps the stock

	// Buffer replaces the reservation's buffer. Its RoomBuffers stay, and still apply in the rooms that they name.
	Buffer *Buffer
}

// checkMove returns a move as the schema takes it.
func (s Store) checkMove(m Relocation) (w wireChange, err error) {
	to := m.To
	w = wireChange{ID: m.ID, Version: max(m.Version, 0), Stock: to.Stock, Quantity: to.Quantity}
	w.StartsAt, w.EndsAt = to.During.ends()
	switch {
	case to.NoRooms && (to.Rooms != nil || !to.From.isZero()):
		err = invalid("NoRooms", "is set together with Rooms or From")
	case to.NoRooms:
		w.Rooms = []string{}
	case to.Rooms != nil && !to.From.isZero():
		err = invalid("From", "is set together with Rooms")
	case to.Rooms != nil:
		w.Rooms, err = s.linked("Rooms", to.Rooms)
	case !to.From.isZero():
		w.Choice, err = to.From.checked()
	case to.During.IsZero() && to.Quantity == 0 && to.Stock == "" && to.Buffer == nil:
		err = invalid("Change", "sets none of its fields")
	}
	if err == nil && to.Buffer != nil {
		w.Buffer = new(wireBuffer)
		*w.Buffer, err = to.Buffer.wire("Buffer")
	}
	return w, cmp.Or(m.Version.check(), err, checkQuantity("Quantity", to.Quantity, 0), checkText("Stock", to.Stock, maxNameBytes))
}

// Move gives a live reservation another time, other rooms, another quantity, another stock or another buffer.
// The new time may overlap the old one. The reservation keeps its ID and,
// if it is a hold, its deadline. A move that is refused changes nothing.
//
// Others can have the old time once tx commits.
func (s Store) Move(ctx context.Context, tx Querier, id ID, v Version, to Change) (Reservation, error) {
	w, err := s.checkMove(Relocation{ID: id, Version: v, To: to})
	if err != nil {
		return Reservation{}, err
	}
	return toReservation(write[wireReservation](ctx, s, tx, "move", arg("p_move", toJSON(w)).as("json")))
}

// Split divides a live reservation in two at an instant inside it, so that each part can be moved or cancelled alone.
// Use it for a guest who changes room in mid-stay, or a seated party that grows.
//
// The part before keeps the ID, the idempotency key and the buffer before. The part after is a new reservation with the
// buffer after, and is otherwise the same, down to its Ref, Series and CreatedAt. The parts of a hold are
// both holds, with the same deadline. Both get the event [EventSplit]. Store the new ID too, as calls on the old one no longer reach the later part.
//
// No time is freed or newly taken, so no other booking and no allotment can refuse a split.
func (s Store) Split(ctx context.Context, tx Querier, id ID, v Version, at time.Time) (before, after Reservation, err error) {
	if err := checkInstant("at", at); err != nil {
		return Reservation{}, Reservation{}, err
	}
	return toPair(change[[2]wireReservation](ctx, s, tx, "split", id, v, arg("p_at", at.UnixMicro())))
}

// Cancel ends a reservation. Its time is free in tx at once, and for others
// when tx commits. The reservation stays, with the status Cancelled.
//
// With [AnyVersion], cancelling again succeeds and sets Replayed. A hold that has lapsed is cancelled
// too, so that [Store.ConfirmLate] cannot bring it back; v may be its version from before Reap.
func (s Store) Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wireReservation](ctx, s, tx, "cancel", id, v))
}

// Edits are new descriptions for a reservation. A nil field keeps what is there,
// and at least one must be set.
type Edits struct {
	Title    *string
	Owner    *string
	Metadata json.RawMessage // replaces the whole; JSON null removes it
}

// args checks e.
func (e Edits) args() ([]argument, error) {
	if e.Title == nil && e.Owner == nil && e.Metadata == nil {
		return nil, invalid("Edits", "sets none of Title, Owner and Metadata")
	}
	var metadata *string
	var titleErr, ownerErr, metadataErr error
	if e.Title != nil {
		titleErr = checkText("Title", *e.Title, maxTitleBytes)
	}
	if e.Owner != nil {
		ownerErr = checkText("Owner", *e.Owner, maxNameBytes)
	}
	if e.Metadata != nil {
		metadata = new(string)
		*metadata, metadataErr = metadataText(e.Metadata)
	}
	args := []argument{arg("p_title", e.Title), arg("p_owner", e.Owner), arg("p_metadata", metadata)}
	return args, cmp.Or(titleErr, ownerErr, metadataErr)
}

// Edit changes a reservation's title, owner or metadata, and leaves its rooms
// and time alone. It works in any status, so that personal data can be erased;
// history keeps none of the three.
func (s Store) Edit(ctx context.Context, tx Querier, id ID, v Version, e Edits) (Reservation, error) {
	args, err := e.args()
	if err != nil {
		return Reservation{}, err
	}
	return toReservation(change[wireReservation](ctx, s, tx, "edit", id, v, args...))
}
