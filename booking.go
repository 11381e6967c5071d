package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/booking/booking/internal/wire"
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

// Book reserves a room, or gives [ErrAlreadyBooked]. A room is any name, compared byte for byte, and you need not
// define it first.
//
// The room is the caller's once tx commits, and is free again if tx rolls back. Until then, a call that wants the
// room for an overlapping time waits for tx to end. Calls for other times do not wait.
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

	// Hold, if it is above 0, makes the reservation a hold: unless it is confirmed within this time it expires,
	// and its rooms are free again. If a call spends half of this time waiting for another transaction, it starts
	// again with a new deadline, so that the hold is live when the call returns.
	Hold time.Duration

	// Buffer is extra time to block before and after the range. It applies to every room, and to a stock.
	Buffer Buffer

	// RoomBuffers gives the rooms that it names their own buffers, in place of Buffer. An entry also applies to a
	// room that the reservation gets later, by a move.
	RoomBuffers map[string]Buffer

	// IdempotencyKey makes the call safe to repeat. The same request with the same key returns the first call's
	// reservation as it now stands, with Replayed set. If that reservation has been cancelled or has expired, the
	// repeat gives ErrCancelled or ErrHoldExpired. A different request with the same key gives ErrKeyReused. A
	// call that is refused does not use up its key.
	IdempotencyKey string
}

// A Buffer is time that a reservation blocks before and after its range, to set up or to clean. Buffers may not
// overlap each other, so the gap between two reservations is at least the first one's After plus the second one's
// Before.
type Buffer struct {
	Before time.Duration `json:"before"`
	After  time.Duration `json:"after"`
}

func (b Buffer) checked(field string) (wire.Buffer, error) {
	return wire.Buffer{Before: wire.Micros(b.Before), After: wire.Micros(b.After)}, checkNotNegative(field, min(b.Before, b.After))
}

func toBuffer(w wire.Buffer) Buffer {
	return Buffer{Before: wire.Duration(w.Before), After: wire.Duration(w.After)}
}

// A Change says where a reservation moves to. A field that is left zero keeps what the reservation has. At least
// one field must be set.
type Change struct {
	During Range
	Rooms  []string // all the rooms that the reservation will have; Store.Links must allow them together

	// From, in place of Rooms, chooses free rooms, and prefers those that the reservation has now. The chosen
	// rooms replace all of its rooms. If that would leave it with fewer rooms, set From.Count to say so; otherwise
	// the move gives ErrInvalid.
	From Choice

	// Quantity, Stock and NoRooms are for a reservation of a stock. Such a reservation can also be given rooms,
	// with Rooms or From.
	Quantity int
	Stock    string // moves the reservation to this stock; it keeps its ID
	NoRooms  bool   // gives up the reservation's rooms, and keeps its stock

	// Buffer replaces the reservation's buffer. Its RoomBuffers stay, and still apply in the rooms that they name.
	Buffer *Buffer
}

// checkMove returns a move as the schema takes it.
func (s Store) checkMove(m Relocation) (w wire.Move, err error) {
	to := m.To
	w = wire.Move{ID: int64(m.ID), Version: max(int32(m.Version), 0), Stock: to.Stock, Quantity: to.Quantity}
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
		w.Buffer = new(wire.Buffer)
		*w.Buffer, err = to.Buffer.checked("Buffer")
	}
	return w, cmp.Or(m.Version.check(), err, checkHasGroups(w.Choice), checkQuantity("Quantity", to.Quantity, 0), checkText("Stock", to.Stock, maxNameBytes))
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
	return toReservation(write[wire.Reservation](ctx, s, tx, "move", arg("p_move", wire.JSON(w)).as("json")))
}

// Split divides a live reservation in two at an instant inside it, so that each part can be moved or cancelled
// alone. Use it for a guest who changes room in mid-stay, or a seated party that grows.
//
// The earlier part keeps the ID, the idempotency key and the buffer before the range. The later part is a new
// reservation, which gets the buffer after the range and a copy of everything else, including Ref, Series and
// CreatedAt. Store its ID too, because calls on the old ID no longer affect it. The parts of a hold are both
// holds, with the same deadline. Both parts get the event [EventSplit].
//
// No time is freed or newly taken, so no other booking and no allotment can cause a split to be refused.
func (s Store) Split(ctx context.Context, tx Querier, id ID, v Version, at time.Time) (before, after Reservation, err error) {
	if err := checkInstant("at", at); err != nil {
		return Reservation{}, Reservation{}, err
	}
	return toPair(change[[2]wire.Reservation](ctx, s, tx, "split", id, v, arg("p_at", at.UnixMicro())))
}

// Cancel ends a reservation. Its time is free in tx at once, and for others when tx commits. The reservation stays
// stored, with the status Cancelled.
//
// With [AnyVersion], cancelling again succeeds and sets Replayed. An expired hold can be cancelled too, which
// keeps [Store.ConfirmLate] from bringing it back. If [Store.Reap] has raised that hold's version, v may also be
// the version that it had before.
func (s Store) Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wire.Reservation](ctx, s, tx, "cancel", id, v))
}

// Edits are the changes that [Store.Edit] makes. A nil field keeps what the reservation has. At least one field
// must be set.
type Edits struct {
	Title    *string
	Owner    *string
	Metadata json.RawMessage // replaces all of the metadata; JSON null removes it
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

// Edit changes a reservation's title, owner or metadata, and leaves its rooms and time alone. It works on a
// reservation of any status, so that personal data can be erased. The history does not keep the old values.
func (s Store) Edit(ctx context.Context, tx Querier, id ID, v Version, e Edits) (Reservation, error) {
	args, err := e.args()
	if err != nil {
		return Reservation{}, err
	}
	return toReservation(change[wire.Reservation](ctx, s, tx, "edit", id, v, args...))
}
