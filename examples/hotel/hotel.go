// Package hotel sells nights by type of room, and gives out the rooms as the guests arrive.
//
// Each type is a stock whose capacity is the rooms that exist, and whatever takes a room takes one of its type too.
// So a type is never sold more often than it has usable rooms. A stay is one or more reservations with the same Ref, called its parts.
package hotel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// A night runs from check-in to the next day's check-in, so it includes the cleaning after a guest has left.
var checkIn = calendar.TimeOfDay{Hour: 15}

// Types has the rooms of each type.
type Types map[string][]string

// A Hotel is one tenant.
type Hotel struct {
	db     *pgxpool.Pool
	store  booking.Store
	tenant string
	zone   *time.Location
	types  Types
}

// Open defines a hotel's stocks, or brings them up to date.
func Open(ctx context.Context, db *pgxpool.Pool, store booking.Store, tenant string, zone *time.Location, types Types) (*Hotel, error) {
	h := &Hotel{db: db, store: store.For(tenant), tenant: tenant, zone: zone, types: types}
	if err := h.store.DefineStock(ctx, db, Overbooked, 1000); err != nil {
		return nil, err
	}
	return h, h.atDesk(ctx, func(tx pgx.Tx) error { // so that a new room goes to an overbooked guest first
		for roomType, rooms := range types {
			if err := h.store.DefineStock(ctx, tx, roomType, len(rooms)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Hotel) now() time.Time {
	if h.store.Now != nil {
		return h.store.Now().Truncate(time.Second)
	}
	return time.Now().Truncate(time.Second)
}

// staff is the Store for what is not a new sale, and so is not bound by seasons and stops.
func (h *Hotel) staff() booking.Store {
	store := h.store
	store.IgnoreAllotments = true
	return store
}

// nights returns the time from one date's check-in to another's, without any of it that has passed.
func (h *Hotel) nights(arrival, departure calendar.Date) (booking.Range, error) {
	start, startErr := calendar.Resolve(arrival, checkIn, h.zone)
	end, endErr := calendar.Resolve(departure, checkIn, h.zone)
	if err := errors.Join(startErr, endErr); err != nil {
		return booking.Range{}, err
	}
	return h.toCome(start, end)
}

func (h *Hotel) toCome(start, end time.Time) (booking.Range, error) {
	return booking.NewRange(slices.MaxFunc([]time.Time{start, h.now()}, time.Time.Compare), end)
}

// nightOf returns the night that an instant belongs to. Before check-in, that is the previous date's.
func (h *Hotel) nightOf(t time.Time) booking.Range {
	year, month, day := t.In(h.zone).Date()
	start := time.Date(year, month, day, checkIn.Hour, checkIn.Minute, 0, 0, h.zone)
	if start.After(t) {
		start = start.AddDate(0, 0, -1)
	}
	return booking.MustRange(start, start.AddDate(0, 0, 1))
}

// Season puts so many rooms of a type on sale each night, or all of them with booking.WholeStock.
// Each night has an allotment of its own, so that guests for different nights do not queue.
func (h *Hotel) Season(ctx context.Context, roomType string, from, until calendar.Date, quantity int) error {
	season, err := h.nights(from, until)
	if err != nil {
		return err
	}
	var nights []booking.Allotment
	for night := h.nightOf(season.Start()); night.Overlaps(season); night = h.nightOf(night.End()) {
		nights = append(nights, booking.Allotment{During: night, Quantity: quantity})
	}
	return h.store.Allot(ctx, h.db, roomType, nights)
}

// SetStopped stops selling some nights, or resumes it. The season stays as it is.
func (h *Hotel) SetStopped(ctx context.Context, roomType string, from, until calendar.Date, stopped bool) error {
	nights, err := h.nights(from, until)
	if err != nil {
		return err
	} else if stopped {
		return h.store.StopSelling(ctx, h.db, roomType, nights)
	}
	return h.store.ResumeSelling(ctx, h.db, roomType, nights)
}

// A Stay is one room for some nights. Its Ref, such as a confirmation number, has no slash. A repeat with the same Ref books nothing more.
type Stay struct {
	Ref, Guest, Type   string
	Arrival, Departure calendar.Date
}

// Book sells a stay, or gives booking.ErrSoldOut.
func (h *Hotel) Book(ctx context.Context, s Stay) error { return h.book(ctx, h.db, h.store, s.Type, s) }

func (h *Hotel) book(ctx context.Context, db booking.Querier, store booking.Store, stock string, s Stay) error {
	nights, err := h.nights(s.Arrival, s.Departure)
	if err != nil {
		return err
	} else if s.Ref == "" || strings.Contains(s.Ref, "/") || s.Guest == "" || h.types[s.Type] == nil {
		return &booking.InvalidError{Field: "Stay", Reason: "needs a Ref without a slash, a Guest, and a Type that the hotel has"}
	}
	_, err = store.BookStock(ctx, db, stock, 1, nights, booking.Details{Ref: s.Ref, Owner: s.Guest, Title: s.Type, IdempotencyKey: s.Ref})
	if !errors.Is(err, booking.ErrKeyReused) {
		return err
	}
	// It may still be a repeat, as tonight is shorter by now, or the stay was overbooked.
	parts, listErr := h.list(ctx, db, booking.Filter{Ref: s.Ref, Owner: s.Guest, Within: h.fromNow()})
	if listErr != nil || len(parts) == 0 || parts[0].Title != s.Type {
		return cmp.Or(listErr, err)
	} else if rest, _ := h.toCome(parts[0].During.Start(), parts[len(parts)-1].During.End()); !h.sameNights(rest, nights) {
		return err
	}
	return nil
}

func (h *Hotel) sameNights(a, b booking.Range) bool {
	return h.nightOf(a.Start()) == h.nightOf(b.Start()) && a.End().Equal(b.End())
}

// Occupancy counts the stays that have a room at some time of a date's night.
func (h *Hotel) Occupancy(ctx context.Context, date calendar.Date) (int, error) {
	start, err := calendar.Resolve(date, checkIn, h.zone)
	if err != nil {
		return 0, err
	}
	parts, err := h.list(ctx, h.db, booking.Filter{Within: h.nightOf(start)})
	staying := map[string]bool{}
	for _, part := range parts {
		if part.Owner != "" && len(part.Rooms) > 0 { // a room that is out of order has no Owner
			staying[part.Ref] = true
		}
	}
	return len(staying), err
}

func (h *Hotel) fromNow() booking.Range {
	return booking.MustRange(h.now(), h.now().AddDate(100, 0, 0))
}

func (h *Hotel) list(ctx context.Context, db booking.Querier, f booking.Filter) (all []booking.Reservation, err error) {
	f.Statuses = []booking.Status{booking.Confirmed}
	for r, err := range h.store.Reservations(ctx, db, f) {
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}
