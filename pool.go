package booking

import (
	"cmp"
	"context"
	"strconv"
)

// A Choice asks for any free rooms among several. Set one of Pool and Among.
type Choice struct {
	Pool  string   // a pool stored by DefinePool
	Among []string // candidates, best first
	Count int      // how many of them to take; 0 means 1

	// With are always taken too, on top of Count: this doctor, and any room.
	// The link rule does not apply to a Choice.
	With []string
}

func (c Choice) isZero() bool { return c.Pool == "" && c.Among == nil && c.Count == 0 && c.With == nil }

type wireChoice struct {
	Pool  string   `json:"pool,omitempty"`
	Among []string `json:"among,omitempty"`
	Count int      `json:"count"`
	With  []string `json:"with,omitempty"`
}

func (c Choice) wire() (*wireChoice, error) {
	w := &wireChoice{Pool: c.Pool, Among: c.Among, Count: max(c.Count, 1)}
	err := checkPoolOrRooms(c.Pool, "Among", c.Among)
	switch {
	case err != nil:
	case c.Count < 0:
		err = invalid("Count", "is negative")
	case w.Count > maxRooms-len(c.With):
		err = invalid("Count", "and With come to more than "+strconv.Itoa(maxRooms)+" rooms")
	case len(c.With) > 0:
		w.With, err = sortedRooms("With", c.With, maxRooms)
	}
	return w, err
}

// checkPoolOrRooms checks rooms that are named either by a pool or by a list.
func checkPoolOrRooms(pool, field string, rooms []string) error {
	switch {
	case pool != "" && len(rooms) > 0:
		return invalid("Pool", "is set together with "+field)
	case pool != "":
		return checkName("Pool", pool)
	case len(rooms) == 0:
		return invalid(field, "has no rooms, and Pool is empty")
	}
	_, err := sortedRooms(field, rooms, maxPoolRooms)
	return err
}

type poolArgs struct {
	Name  string   `json:"name"`
	Rooms []string `json:"rooms"`
}

// DefinePool stores a pool's rooms, best first, in place of any that it had.
// Reservations keep the rooms that they have. A room may be in several pools,
// and can still be booked by name.
func (s Store) DefinePool(ctx context.Context, tx Querier, pool string, rooms []string) error {
	_, err := sortedRooms("rooms", rooms, maxPoolRooms)
	if err = cmp.Or(checkName("pool", pool), err); err != nil {
		return err
	}
	_, err = change[struct{}](ctx, s, tx, "define_pool", 0, AnyVersion, poolArgs{pool, rooms})
	return err
}

// BookAny is [Store.Book] for the best free rooms of a choice, each free for the
// whole range. It gives [ErrSoldOut] if too few are, and [ErrAlreadyBooked] if a
// room of With is taken.
//
// It passes over rooms that an open transaction is taking, so concurrent callers
// spread out. It waits for such a transaction only when no other room is left.
func (s Store) BookAny(ctx context.Context, tx Querier, from Choice, during Range, d Details) (Reservation, error) {
	choice, err := from.wire()
	if err != nil {
		return Reservation{}, err
	}
	return s.book(ctx, tx, request{Choice: choice}, during, d)
}
