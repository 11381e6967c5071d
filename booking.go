package booking

import "context"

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
	if err := checkName("room", room); err != nil {
		return Reservation{}, err
	}
	return s.book(ctx, tx, request{Rooms: []string{room}}, during, d)
}

// A Change says where a reservation moves to. A zero field keeps what is there,
// and at least one must be set.
type Change struct {
	During Range
	Rooms  []string // all the rooms that it will have, subject to the link rule
	From   Choice   // in place of Rooms: pick again, preferring the rooms that it has
}

type moveArgs struct {
	During Range       `json:"during,omitzero"`
	Rooms  []string    `json:"rooms,omitempty"`
	Choice *wireChoice `json:"choice,omitempty"`
}

// Move gives a live reservation another time, other rooms, or both. The new
// time may overlap the old one. The reservation keeps its ID, its buffers and,
// if it is a hold, its deadline. A move that is refused changes nothing.
//
// Others can have the old time once tx commits.
func (s Store) Move(ctx context.Context, tx Querier, id ID, v Version, to Change) (Reservation, error) {
	args := moveArgs{During: to.During}
	var err error
	switch {
	case to.Rooms != nil && !to.From.isZero():
		err = invalid("From", "is set together with Rooms")
	case to.Rooms != nil:
		args.Rooms, err = s.linked("Rooms", to.Rooms)
	case !to.From.isZero():
		args.Choice, err = to.From.wire()
	case to.During.IsZero():
		err = invalid("Change", "sets none of During, Rooms and From")
	}
	if err != nil {
		return Reservation{}, err
	}
	return one(change[wireReservation](ctx, s, tx, "move", id, v, args))
}

// Cancel ends a live reservation. Its time is free in tx at once, and for others
// when tx commits. The reservation stays, with the status Cancelled.
//
// With [AnyVersion], cancelling again succeeds and sets Replayed. A hold that
// has lapsed gives [ErrHoldExpired].
func (s Store) Cancel(ctx context.Context, tx Querier, id ID, v Version) (Reservation, error) {
	return one(change[wireReservation](ctx, s, tx, "cancel", id, v, noArgs{}))
}
