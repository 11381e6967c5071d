package booking

import (
	"cmp"
	"context"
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

// A Change says where a reservation moves to. A zero field keeps what is there,
// and at least one must be set.
type Change struct {
	During Range
	Rooms  []string // all the rooms that it will have, subject to the link rule

	// From, in place of Rooms, picks again, preferring the rooms that it has. The
	// result is all the rooms that it will have, so a Count of 0 is ErrInvalid if one
	// room and those of With would be fewer than it has now.
	From Choice

	// These three are for a reservation of a stock, which can be given Rooms or From too.
	Quantity int
	Stock    string // another stock, under the same ID
	NoRooms  bool   // gives up its rooms, and keeps the stock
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
	case to.During.IsZero() && to.Quantity == 0 && to.Stock == "":
		err = invalid("Change", "sets none of its fields")
	}
	return w, cmp.Or(m.Version.check(), err, checkQuantity("Quantity", to.Quantity, 0), checkText("Stock", to.Stock, maxNameBytes))
}

// Move gives a live reservation another time, other rooms, another quantity or another stock. The new
// time may overlap the old one. The reservation keeps its ID, its buffers and,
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

// Cancel ends a live reservation. Its time is free in tx at once, and for others
// when tx commits. The reservation stays, with the status Cancelled.
//
// With [AnyVersion], cancelling again succeeds and sets Replayed. A hold that
// has lapsed gives [ErrHoldExpired].
func (s Store) Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wireReservation](ctx, s, tx, "cancel", id, v))
}
