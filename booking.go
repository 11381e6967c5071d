package booking

import (
	"cmp"
	"context"
	"slices"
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
	q, err := newRequest([]string{room}, Choice{}, during, d)
	if err = cmp.Or(checkName("room", room), err); err != nil {
		return Reservation{}, err
	}
	return s.book(ctx, tx, "book_v2", q, arg("p_room", room))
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

	// Quantity is for a reservation of a stock. Such a one can be given Rooms too, but not From.
	Quantity int
}

// checkChange returns to with its lists sorted.
func (s Store) checkChange(to Change) (_ Change, err error) {
	switch {
	case to.Rooms != nil && !to.From.isZero():
		err = invalid("From", "is set together with Rooms")
	case to.Rooms != nil:
		to.Rooms, err = s.linked("Rooms", to.Rooms)
	case !to.From.isZero():
		to.From, err = to.From.checked()
	case to.During.IsZero() && to.Quantity == 0:
		err = invalid("Change", "sets none of During, Rooms, From and Quantity")
	}
	return to, cmp.Or(err, checkQuantity("Quantity", to.Quantity, 0))
}

// Move gives a live reservation another time, other rooms or another quantity. The new
// time may overlap the old one. The reservation keeps its ID, its buffers and,
// if it is a hold, its deadline. A move that is refused changes nothing.
//
// Others can have the old time once tx commits.
func (s Store) Move(ctx context.Context, tx Querier, id ID, v Version, to Change) (Reservation, error) {
	to, err := s.checkChange(to)
	if err != nil {
		return Reservation{}, err
	}
	args := slices.Concat(to.During.args(), []argument{arg("p_rooms", to.Rooms), arg("p_quantity", nullIfZero(int32(to.Quantity)))}, to.From.args())
	return toReservation(change[wireReservation](ctx, s, tx, "move_v2", id, v, args...))
}

// Cancel ends a live reservation. Its time is free in tx at once, and for others
// when tx commits. The reservation stays, with the status Cancelled.
//
// With [AnyVersion], cancelling again succeeds and sets Replayed. A hold that
// has lapsed gives [ErrHoldExpired].
func (s Store) Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return toReservation(change[wireReservation](ctx, s, tx, "cancel_v2", id, v))
}
