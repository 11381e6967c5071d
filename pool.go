package booking

import (
	"cmp"
	"context"
	"slices"
)

// A Choice asks for any free rooms among several. Set one of Pool, Among and Groups.
type Choice struct {
	Pool  string   // a pool stored by DefinePool
	Among []string // candidates, best first
	Count int      // how many of them to take; 0 means 1, and with Groups it is at most 1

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

// Runs returns the groups of a seat map, for Choice.Groups: each n neighbours in a row.
// The rows come in the order given, and in each the groups nearest its middle come first.
// Give the two sides of an aisle as two rows. If no row has n seats there is no group, which a booking call finds [ErrInvalid].
func Runs(n int, rows ...[]string) [][]string {
	groups := [][]string{} // nil would be no choice at all
	for _, row := range rows {
		if n < 1 || n > len(row) {
			continue
		}
		spare := len(row) - n
		firsts := make([]int, spare+1)
		for i := range firsts {
			firsts[i] = i
		}
		offCentre := func(first int) int { return max(2*first-spare, spare-2*first) }
		slices.SortStableFunc(firsts, func(a, b int) int { return cmp.Compare(offCentre(a), offCentre(b)) })
		for _, first := range firsts {
			groups = append(groups, slices.Clone(row[first:first+n]))
		}
	}
	return groups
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
	return read[[]string](ctx, s, tx, "get_pool", arg("p_pool", pool))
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
