package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const defaultPageSize = 100

// A Filter says which reservations to list. A zero field does not filter.
type Filter struct {
	Room     string
	Stock    string
	Within   Range // those whose During overlaps this
	Owner    string
	Ref      string
	Series   SeriesID
	Statuses []Status // any of these; the live ones are Held and Confirmed

	// Limit is the size of a page, at most 1,000. The default is 100.
	Limit int
	// After is the Next of the page before.
	After Cursor
}

// A Page is part of a list.
type Page struct {
	Reservations []Reservation `json:"reservations"`
	Next         Cursor        `json:"next,omitempty"` // empty on the last page
}

// A Cursor is a place in a list. It is opaque, and safe in a URL.
type Cursor string

func cursorAt(start time.Time, id ID) Cursor {
	return Cursor(fmt.Sprintf("%d_%d", start.UnixMicro(), id))
}

// args undoes cursorAt. They are NULL for the empty Cursor.
func (c Cursor) args() ([]argument, error) {
	var start, id *int64
	if c != "" {
		start, id = new(int64), new(int64)
		_, err := fmt.Sscanf(string(c), "%d_%d", start, id)
		if at := time.UnixMicro(*start); err != nil || checkInstant("After", at) != nil || cursorAt(at, ID(*id)) != c {
			return nil, invalid("After", "is not a cursor from List")
		}
	}
	return []argument{arg("p_after_start", start), arg("p_after_id", id)}, nil
}

func (f Filter) check() error {
	if f.Limit < 0 || f.Limit > maxBatch {
		return invalid("Limit", "is not between 0 and "+strconv.Itoa(maxBatch))
	}
	for _, status := range f.Statuses {
		if !slices.Contains([]Status{Held, Confirmed, Cancelled, Expired}, status) {
			return invalid("Statuses", "has one that is not Held, Confirmed, Cancelled or Expired")
		}
	}
	return cmp.Or(checkText("Room", f.Room, maxNameBytes), checkText("Owner", f.Owner, maxNameBytes),
		checkText("Stock", f.Stock, maxNameBytes), checkText("Ref", f.Ref, maxRefBytes))
}

// List returns a page of the reservations that match, ordered by start and then
// by ID. Bookings and cancellations between pages make no other reservation
// repeat or go missing; one that is moved across the cursor can.
func (s Store) List(ctx context.Context, tx Querier, f Filter) (Page, error) {
	after, err := f.After.args()
	if err = cmp.Or(err, f.check()); err != nil {
		return Page{}, err
	}
	var statuses []string
	for _, status := range f.Statuses {
		statuses = append(statuses, string(status))
	}
	limit := cmp.Or(f.Limit, defaultPageSize)

	args := slices.Concat([]argument{
		s.tenantArg(), s.nowArg(), arg("p_room", nullIfZero(f.Room)), arg("p_owner", nullIfZero(f.Owner)),
		arg("p_ref", nullIfZero(f.Ref)), arg("p_stock", nullIfZero(f.Stock)),
		arg("p_series", nullIfZero(int64(f.Series))), arg("p_statuses", statuses),
		arg("p_limit", int32(limit+1)), // one more than the page holds tells whether another follows
	}, f.Within.args(), after)
	found, err := toReservations(call[[]wireReservation](ctx, s, tx, "list", args...))
	if len(found) <= limit {
		return Page{Reservations: found}, err
	}
	last := found[limit-1]
	return Page{Reservations: found[:limit], Next: cursorAt(last.During.Start(), last.ID)}, nil
}
