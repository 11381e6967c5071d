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
	Within   Range // those whose During overlaps this
	Owner    string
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

// place undoes cursorAt. The empty Cursor has the zero time.
func (c Cursor) place() (start time.Time, id ID, err error) {
	if c == "" {
		return time.Time{}, 0, nil
	}
	var micros wireInstant
	_, err = fmt.Sscanf(string(c), "%d_%d", &micros, &id)
	if start = micros.time(); err != nil || checkInstant("After", start) != nil || cursorAt(start, id) != c {
		return start, id, invalid("After", "is not a cursor from List")
	}
	return start, id, nil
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
	return cmp.Or(checkText("Room", f.Room, maxNameBytes), checkText("Owner", f.Owner, maxNameBytes))
}

// List returns a page of the reservations that match, ordered by start and then
// by ID. Bookings and cancellations between pages make no other reservation
// repeat or go missing; one that is moved across the cursor can.
func (s Store) List(ctx context.Context, tx Querier, f Filter) (Page, error) {
	afterStart, afterID, err := f.After.place()
	if err = cmp.Or(err, f.check()); err != nil {
		return Page{}, err
	}
	var statuses []string
	for _, status := range f.Statuses {
		statuses = append(statuses, string(status))
	}
	limit := cmp.Or(f.Limit, defaultPageSize)

	// One more than the page holds tells whether another follows.
	found, err := many(call[[]wireReservation](ctx, s, tx,
		`list_v1($1::text, $2::timestamptz, $3::text, $4::text, $5::bigint, $6::text[],
			$7::timestamptz, $8::timestamptz, $9::timestamptz, $10::bigint, $11::integer)`,
		s.tenant, s.now(), nullIfZero(f.Room), nullIfZero(f.Owner), nullIfZero(int64(f.Series)), statuses,
		nullIfZero(f.Within.Start()), nullIfZero(f.Within.End()), nullIfZero(afterStart), int64(afterID), limit+1))
	if len(found) <= limit {
		return Page{Reservations: found}, err
	}
	last := found[limit-1]
	return Page{found[:limit], cursorAt(last.During.Start(), last.ID)}, nil
}
