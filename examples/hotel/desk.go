package hotel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// The front desk's refusals, besides the library's.
var (
	ErrNoStay = errors.New("hotel: there is no such stay, or it is over")
	ErrNotDue = errors.New("hotel: the stay has not begun")
	ErrNoRoom = errors.New("hotel: no such room is free now")
	errNoRef  = &booking.InvalidError{Field: "Ref", Reason: "is empty"}
)

// atDesk runs fn in a transaction, which an error takes back whole. A hotel's changes take turns, and its sales go on beside them.
func (h *Hotel) atDesk(ctx context.Context, fn func(pgx.Tx) error) error {
	return booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}}.Do(ctx, h.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtextextended($1, 0))", "desk/"+h.tenant); err != nil {
			return err
		}
		return fn(tx)
	})
}

// change gives fn the parts of a stay from now on, and returns them as fn has left them.
// It first splits off what has passed, so fn cannot rewrite who slept where.
func (h *Hotel) change(ctx context.Context, ref string, fn func(tx pgx.Tx, rest []booking.Reservation, begun bool) error) (rest []booking.Reservation, err error) {
	if ref == "" {
		return nil, errNoRef // a Filter without a Ref would match every stay
	}
	err = h.atDesk(ctx, func(tx pgx.Tx) (err error) {
		toCome := booking.Filter{Ref: ref, Within: h.fromNow()}
		if rest, err = h.list(ctx, tx, toCome); err != nil {
			return err
		} else if len(rest) == 0 {
			return ErrNoStay
		}
		now := toCome.Within.Start()
		if _, rest[0], err = h.cut(ctx, tx, rest[0], now); err != nil {
			return err
		} else if err = fn(tx, rest, rest[0].During.Contains(now)); err != nil {
			return err
		}
		rest, err = h.list(ctx, tx, toCome)
		return err
	})
	return rest, err
}

// cut splits a part at an instant. If that is not inside it, both results are the whole part.
func (h *Hotel) cut(ctx context.Context, tx pgx.Tx, part booking.Reservation, at time.Time) (before, after booking.Reservation, err error) {
	if !at.After(part.During.Start()) || !at.Before(part.During.End()) {
		return part, part, nil
	}
	return h.store.Split(ctx, tx, part.ID, part.Version, at)
}

// give gives a part whichever of some rooms stays free the longest. If that room is needed before the part ends, the remainder
// becomes a part without a room, and the guest checks in again when it begins.
func (h *Hotel) give(ctx context.Context, tx pgx.Tx, part booking.Reservation, rooms []string) error {
	best, until := "", part.During.Start()
	for _, room := range rooms {
		free, err := h.store.Free(ctx, tx, booking.Search{Rooms: []string{room}, Within: part.During})
		if err != nil {
			return err
		} else if len(free) > 0 && free[0].Contains(part.During.Start()) && free[0].End().After(until) {
			best, until = room, free[0].End()
		}
	}
	if best == "" {
		return ErrNoRoom
	}
	part, _, err := h.cut(ctx, tx, part, until)
	if err == nil {
		_, err = h.staff().Move(ctx, tx, part.ID, part.Version, booking.Change{Rooms: []string{best}})
	}
	return err
}

// CheckIn gives a guest a room of the stay's type. Unless the stay is overbooked, one is always free.
func (h *Hotel) CheckIn(ctx context.Context, ref string) ([]booking.Reservation, error) {
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, begun bool) error {
		if !begun {
			return ErrNotDue
		} else if len(rest[0].Rooms) > 0 {
			return nil
		}
		return h.give(ctx, tx, rest[0], h.types[rest[0].Stock])
	})
}

// ChangeRoom moves a guest to a room, and the rest of the stay to that room's type.
func (h *Hotel) ChangeRoom(ctx context.Context, ref, room string) ([]booking.Reservation, error) {
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, begun bool) error {
		if !begun {
			return ErrNotDue
		} else if err := h.retype(ctx, tx, rest, h.typeOf(room)); err != nil {
			return err
		}
		return h.give(ctx, tx, rest[0], []string{room})
	})
}

// ChangeType moves the rest of a stay to another type, or to Overbooked. A guest who has a room gets one of the new type.
func (h *Hotel) ChangeType(ctx context.Context, ref, roomType string) ([]booking.Reservation, error) {
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, _ bool) error {
		hadRoom := len(rest[0].Rooms) > 0
		if err := h.retype(ctx, tx, rest, roomType); err != nil || !hadRoom {
			return err
		}
		return h.give(ctx, tx, rest[0], h.types[roomType])
	})
}

// retype moves parts to a stock, in place, and takes their rooms back.
func (h *Hotel) retype(ctx context.Context, tx pgx.Tx, parts []booking.Reservation, stock string) (err error) {
	if stock == "" {
		return ErrNoRoom
	}
	for i, part := range parts {
		if parts[i], err = h.staff().Move(ctx, tx, part.ID, part.Version, booking.Change{Stock: stock, NoRooms: true}); err != nil {
			return err
		}
	}
	return nil
}

// typeOf returns "" for a room that the hotel does not have.
func (h *Hotel) typeOf(room string) string {
	for roomType, rooms := range h.types {
		if slices.Contains(rooms, room) {
			return roomType
		}
	}
	return ""
}

// Extend sells further nights. The last part grows, and keeps its room for as long as that is free.
func (h *Hotel) Extend(ctx context.Context, ref string, departure calendar.Date) ([]booking.Reservation, error) {
	end, err := calendar.Resolve(departure, checkIn, h.zone)
	if err != nil {
		return nil, err
	}
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, _ bool) error {
		last := rest[len(rest)-1]
		if !end.After(last.During.End()) {
			return &booking.InvalidError{Field: "departure", Reason: "is not after the stay's end"}
		}
		longer, err := h.store.Move(ctx, tx, last.ID, last.Version, booking.Change{During: booking.MustRange(last.During.Start(), end), NoRooms: true})
		if err != nil || len(last.Rooms) == 0 {
			return err
		}
		return h.give(ctx, tx, longer, last.Rooms)
	})
}

// End puts what is left of a stay back on sale, after a cancellation, a no-show or an early departure.
func (h *Hotel) End(ctx context.Context, ref string) error {
	_, err := h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, _ bool) error {
		for _, part := range rest {
			if _, err := h.store.Cancel(ctx, tx, part.ID, part.Version); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// OutOfOrder takes a room, and one of its type. If a guest has the room, it gives booking.ErrAlreadyBooked.
// If the type is full, it gives booking.ErrSoldOut, until a stay has been moved to another type or to Overbooked.
func (h *Hotel) OutOfOrder(ctx context.Context, room string, from, until calendar.Date) error {
	return h.atDesk(ctx, func(tx pgx.Tx) error {
		nights, err := h.nights(from, until)
		if err != nil {
			return err
		} else if h.typeOf(room) == "" {
			return ErrNoRoom
		}
		_, err = h.staff().BookAll(ctx, tx, []booking.Request{
			{Rooms: []string{room}, Stock: h.typeOf(room), During: nights, Details: booking.Details{Title: "Out of order"}},
		})
		return err
	})
}
