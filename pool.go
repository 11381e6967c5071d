package booking

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/booking/booking/internal/wire"
)

// A Choice asks for any free rooms among several. Set one of Pool, Among and Groups.
type Choice struct {
	Pool  string   // a pool stored by DefinePool
	Among []string // candidates, best first
	Count int      // how many of them to take; 0 means 1, and with Groups it is at most 1

	// Groups lists combinations of rooms, best first, and asks for the first one whose rooms are all free: seats
	// together, tables that join, or a doctor with a room. Groups may share rooms and differ in size. [Runs] makes
	// the groups for a seat map.
	Groups [][]string

	// With names rooms that are always taken, in addition to the chosen ones. Use it to book one particular doctor
	// and any room. Store.Links is not checked for any of a Choice's rooms.
	With []string
}

func (c Choice) isZero() bool {
	return c.Pool == "" && c.Among == nil && c.Count == 0 && c.With == nil && c.Groups == nil
}

// checked returns c as the schema takes it, sharing no memory with c.
func (c Choice) checked() (w wire.Wish, err error) {
	w = wire.Wish{Pool: c.Pool, Count: c.Count}
	grouped := len(c.Groups) > 0 || c.Groups != nil && c.Pool == "" && len(c.Among) == 0
	switch {
	case !grouped:
		if err = checkPoolOrRooms(c.Pool, "Among", c.Among); err == nil && c.Pool == "" {
			w.Among = slices.Clone(c.Among)
		}
	case c.Pool != "" || len(c.Among) > 0 || c.Count > 1:
		err = invalid("Groups", "is set together with Pool, Among or a Count above 1")
	}
	switch {
	case err != nil:
	case c.Count < 0:
		err = invalid("Count", "is negative")
	case !grouped && max(c.Count, 1) > maxRooms-len(c.With):
		err = invalid("Count", "and With come to more than "+strconv.Itoa(maxRooms)+" rooms")
	case len(c.With) > 0:
		w.With, err = sortedRooms("With", c.With, maxRooms)
	}
	if err == nil && grouped {
		w.Among, w.Groups, err = numberGroups(c.Groups, w.With)
	}
	return w, err
}

// checkHasGroups is for a call that is to take rooms.
func checkHasGroups(w wire.Wish) error {
	if w.Groups != nil && len(w.Groups) == 0 {
		return invalid("Groups", "has no groups")
	}
	return nil
}

// numberGroups checks groups, and writes them as the schema takes them: a list of their different rooms, and for each group
// the text of an array of its positions in that list. The rooms of with, which are taken anyway, are left out.
func numberGroups(groups [][]string, with []string) (rooms, numbered []string, err error) {
	if len(groups) > maxGroups {
		return nil, nil, invalid("Groups", "has more than "+strconv.Itoa(maxGroups)+" groups")
	}
	rooms, numbered = []string{}, make([]string, len(groups))
	positionOf := make(map[string]int, len(groups))
	var positions []int
	for i, group := range groups {
		if len(group) == 0 {
			return nil, nil, invalid("Groups", "has a group with no rooms")
		}
		positions = positions[:0]
		for _, room := range group[:min(len(group), maxRooms+1)] {
			if slices.Contains(with, room) {
				continue
			}
			position, known := positionOf[room]
			if !known {
				if err := checkName("Groups", room); err != nil {
					return nil, nil, err
				}
				rooms = append(rooms, room)
				position = len(rooms)
				positionOf[room] = position
			}
			if slices.Contains(positions, position) {
				return nil, nil, invalid("Groups", "has a group that names "+strconv.Quote(room)+" twice")
			}
			positions = append(positions, position)
		}
		switch {
		case len(group) > maxRooms || len(positions)+len(with) > maxRooms:
			return nil, nil, invalid("Groups", "has a group that comes to more than "+strconv.Itoa(maxRooms)+" rooms, counting With")
		case len(rooms) > maxPoolRooms:
			return nil, nil, invalid("Groups", "has more than "+strconv.Itoa(maxPoolRooms)+" different rooms")
		}
		numbered[i] = arrayText(positions)
	}
	return rooms, numbered, nil
}

// arrayText sorts numbers, and writes them as PostgreSQL writes an integer[].
func arrayText(numbers []int) string {
	slices.Sort(numbers)
	text := append(make([]byte, 0, 32), '{')
	for i, n := range numbers {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(n), 10)
	}
	return string(append(text, '}'))
}

// Runs returns every run of n neighbouring seats in the given rows, for Choice.Groups. The rows keep their order,
// and within a row the runs nearest its middle come first. Give the two sides of an aisle as two rows.
//
// If no row has n seats, the result is empty, and a booking call that is given it gives [ErrInvalid]. [Store.Available] answers false.
func Runs(n int, rows ...[]string) [][]string {
	groups := [][]string{} // not nil, which would mean that Choice.Groups is not set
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

// DeletePool removes a pool, or gives [ErrUnknownPool]. Reservations keep the rooms that they have, but
// [Store.ConfirmLate] gives ErrUnknownPool for an expired hold that was booked from the pool.
func (s Store) DeletePool(ctx context.Context, tx Querier, pool string) error {
	if err := checkName("pool", pool); err != nil {
		return err
	}
	_, err := write[struct{}](ctx, s, tx, "delete_pool", arg("p_pool", pool))
	return err
}

// BookAny is [Store.Book] for the best free rooms of a choice. Each room that it takes is free for the whole
// range. It gives [ErrSoldOut] if too few rooms are free, or if no group is wholly free. It gives
// [ErrAlreadyBooked] if a room of Choice.With is taken.
//
// It skips rooms that an open transaction is taking, so concurrent callers get different rooms and do not queue.
// It waits for such a transaction only when no other room is left.
func (s Store) BookAny(ctx context.Context, tx Querier, from Choice, during Range, d Details) (Reservation, error) {
	q, err := newRequest(nil, during, d)
	if err = cmp.Or(choose(&q, from), checkHasGroups(q.Choice), err); err != nil {
		return Reservation{}, err
	}
	return s.bookAlone(ctx, tx, q)
}
