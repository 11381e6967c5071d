package booking

import (
	"cmp"
	"context"
	"slices"
	"strconv"
)

// A Choice asks for any free rooms among several. Set one of Pool, Among and Groups.
type Choice struct {
	Pool  string   // a pool stored by DefinePool
	Among []string // candidates, best first
	Count int      // how many of them to take; 0 means 1

	// Groups, best first, asks for the first whose rooms are all free: seats together, tables
	// that join, or a doctor with a room. Groups may share rooms and differ in size. [Runs] makes those of a seat map.
	Groups [][]string

	// With are always taken too, on top of Count or a group: this doctor, and any room.
	// The link rule does not apply to a Choice.
	With []string
}

func (c Choice) isZero() bool {
	return c.Pool == "" && c.Among == nil && c.Count == 0 && c.With == nil && c.Groups == nil
}

// A wish is a checked Choice, as the SQL type of that name has it. It shares no memory with its Choice.
type wish struct {
	Pool   string   `json:"pool,omitzero"`
	Among  []string `json:"among,omitzero"`
	Count  int      `json:"count,omitzero"`
	With   []string `json:"with,omitzero"`   // sorted
	Groups []string `json:"groups,omitzero"` // see numberGroups
}

func (w wish) picks() bool { return w.Pool != "" || w.Among != nil }

func (c Choice) checked() (w wish, err error) {
	w = wish{Pool: c.Pool, Count: c.Count}
	switch {
	case len(c.Groups) == 0 && c.Groups != nil && c.Pool == "" && len(c.Among) == 0:
		err = invalid("Groups", "has no groups")
	case len(c.Groups) == 0:
		if err = checkPoolOrRooms(c.Pool, "Among", c.Among); err == nil && c.Pool == "" {
			w.Among = slices.Clone(c.Among)
		}
	case c.Pool != "" || len(c.Among) > 0 || c.Count != 0:
		err = invalid("Groups", "is set together with Pool, Among or Count")
	}
	switch {
	case err != nil:
	case c.Count < 0:
		err = invalid("Count", "is negative")
	case len(c.Groups) == 0 && max(c.Count, 1) > maxRooms-len(c.With):
		err = invalid("Count", "and With come to more than "+strconv.Itoa(maxRooms)+" rooms")
	case len(c.With) > 0:
		w.With, err = sortedRooms("With", c.With, maxRooms)
	}
	if err == nil && len(c.Groups) > 0 {
		w.Among, w.Groups, err = numberGroups(c.Groups, w.With)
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

// DefinePool stores a pool's rooms, best first, in place of any that it had.
// Reservations keep the rooms that they have. A room may be in several pools,
// and can still be booked by name.
func (s Store) DefinePool(ctx context.Context, tx Querier, pool string, rooms []string) error {
	_, err := sortedRooms("rooms", rooms, maxPoolRooms)
	if err = cmp.Or(checkName("pool", pool), err); err != nil {
		return err
	}
	_, err = write[struct{}](ctx, s, tx, "define_pool", arg("p_pool", pool), arg("p_rooms", rooms))
	return err
}

// GetPool returns a pool's rooms, best first, or [ErrUnknownPool].
func (s Store) GetPool(ctx context.Context, tx Querier, pool string) ([]string, error) {
	if err := checkName("pool", pool); err != nil {
		return nil, err
	}
	return call[[]string](ctx, s, tx, "get_pool", s.tenantArg(), arg("p_pool", pool))
}

// DeletePool removes a pool, or gives [ErrUnknownPool]. Reservations keep the rooms that they
// have, but [Store.ConfirmLate] gives ErrUnknownPool for an expired hold that was picked from it.
func (s Store) DeletePool(ctx context.Context, tx Querier, pool string) error {
	if err := checkName("pool", pool); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, "delete_pool", arg("p_pool", pool))
	return err
}

// BookAny is [Store.Book] for the best free rooms of a choice, each free for the
// whole range. It gives [ErrSoldOut] if too few are, or no group is, and [ErrAlreadyBooked] if a
// room of With is taken.
//
// It passes over rooms that an open transaction is taking, so concurrent callers
// spread out. It waits for such a transaction only when no other room is left.
func (s Store) BookAny(ctx context.Context, tx Querier, from Choice, during Range, d Details) (Reservation, error) {
	q, err := newRequest(nil, during, d)
	if err = cmp.Or(q.choose(from), err); err != nil {
		return Reservation{}, err
	}
	return s.pick(ctx, tx, q)
}

func (s Store) pick(ctx context.Context, tx Querier, q request) (Reservation, error) {
	w := q.choice
	return s.book(ctx, tx, "book_any", q, arg("p_pool", nullIfZero(w.Pool)), arg("p_among", w.Among), arg("p_count", nullIfZero(int32(w.Count))),
		arg("p_with", w.With), arg("p_groups", w.Groups), arg("p_sorted_digest", nullIfZero(q.sortedDigest())))
}
