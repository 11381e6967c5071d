// Package hotel sells nights by type of room, and gives out the rooms as the guests arrive.
//
// Each type is a stock whose capacity is the rooms that exist, and whatever takes a room takes one of its type too.
// So a type is never sold more often than it has usable rooms. A stay is one or more reservations with the same Ref, called its parts.
package hotel

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// Overbooked is the stock for stays that have been promised and do not fit. ChangeType moves a stay into it, and back.
const Overbooked = "overbooked"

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
	err := h.store.DefineStock(ctx, db, Overbooked, 1000)
	for roomType, rooms := range types {
		err = errors.Join(err, h.store.DefineStock(ctx, db, roomType, len(rooms)))
	}
	return h, err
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
	} else if now := h.now(); start.Before(now) {
		start = now
	}
	return booking.NewRange(start, end)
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

// A Stay is one room for some nights. Its Ref, such as a confirmation number, can be booked only once.
type Stay struct {
	Ref, Guest, Type   string
	Arrival, Departure calendar.Date
}

// Book sells a stay, or gives booking.ErrSoldOut.
func (h *Hotel) Book(ctx context.Context, s Stay) (booking.Reservation, error) {
	return h.book(ctx, h.store, s.Type, s)
}

// Record takes in a stay that an agent has sold already. If it does not fit, its Stock is Overbooked.
func (h *Hotel) Record(ctx context.Context, s Stay) (booking.Reservation, error) {
	r, err := h.book(ctx, h.staff(), s.Type, s)
	if errors.Is(err, booking.ErrSoldOut) {
		return h.book(ctx, h.staff(), Overbooked, s)
	}
	return r, err
}

func (h *Hotel) book(ctx context.Context, store booking.Store, stock string, s Stay) (booking.Reservation, error) {
	nights, err := h.nights(s.Arrival, s.Departure)
	if err != nil {
		return booking.Reservation{}, err
	} else if s.Ref == "" {
		return booking.Reservation{}, errNoRef
	}
	return store.BookStock(ctx, h.db, stock, 1, nights, booking.Details{Ref: s.Ref, Owner: s.Guest, Title: s.Type, IdempotencyKey: s.Ref})
}

// Overbookings returns the stays that are not over and have no place. The Title of each that Book or Record made is the type that was sold.
func (h *Hotel) Overbookings(ctx context.Context) ([]booking.Reservation, error) {
	return h.list(ctx, h.db, booking.Filter{Stock: Overbooked, Within: h.fromNow()})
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
		if part.Ref != "" && len(part.Rooms) > 0 { // a room that is out of order has no Ref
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
