package hotel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// The front desk's refusals, besides the library's.
var (
	ErrNoStay     = errors.New("hotel: there is no such stay, or it is over")
	ErrNotDue     = errors.New("hotel: the stay has not begun")
	ErrNoRoom     = errors.New("hotel: no such room is free now")
	ErrOverbooked = errors.New("hotel: the stay's last night is overbooked")
)

// atDesk runs fn in a transaction, which an error takes back whole. A hotel's changes take turns, and its sales go on beside them.
func (h *Hotel) atDesk(ctx context.Context, fn func(pgx.Tx) error) error {
	return booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}}.Do(ctx, h.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtext('desk'), hashtext($1))", h.tenant); err != nil {
			return err
		} else if err := fn(tx); err != nil {
			return err
		}
		return h.moveBack(ctx, tx)
	})
}

// change gives fn the parts of a stay from now on, and returns them as fn has left them.
// It first splits off what has passed, so fn cannot rewrite who slept where.
func (h *Hotel) change(ctx context.Context, ref string, fn func(tx pgx.Tx, rest []booking.Reservation, begun bool) error) (rest []booking.Reservation, err error) {
	if ref == "" {
		return nil, ErrNoStay // a Filter without a Ref would match every stay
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
	if err != nil {
		return nil, err
	}
	return rest, nil
}

// cut splits a part at an instant. If that is not inside it, both results are the whole part.
func (h *Hotel) cut(ctx context.Context, tx pgx.Tx, part booking.Reservation, at time.Time) (before, after booking.Reservation, err error) {
	if !at.After(part.During.Start()) || !at.Before(part.During.End()) {
		return part, part, nil
	}
	return h.store.Split(ctx, tx, part.ID, part.Version, at)
}

// give gives the first of some parts whichever of some rooms stays free the longest, and lets the next parts keep it.
// Once that room is needed for something else, the rest of the stay has no room, and the guest checks in again when it begins.
func (h *Hotel) give(ctx context.Context, tx pgx.Tx, parts []booking.Reservation, rooms []string) error {
	if len(rooms) == 0 {
		return ErrNoRoom
	}
	best, until := "", parts[0].During.Start()
	free, err := h.store.FreeByRoom(ctx, tx, booking.Search{Rooms: rooms, Within: booking.MustRange(until, parts[len(parts)-1].During.End())})
	for _, room := range rooms {
		if len(free[room]) > 0 && free[room][0].Contains(parts[0].During.Start()) && free[room][0].End().After(until) {
			best, until = room, free[room][0].End()
		}
	}
	if best == "" {
		return cmp.Or(err, ErrNoRoom)
	}
	for _, part := range parts {
		if part.Stock != parts[0].Stock || len(part.Rooms) > 0 || !part.During.Start().Before(until) {
			break
		} else if part, _, err = h.cut(ctx, tx, part, until); err != nil {
			return err
		} else if _, err = h.staff().Move(ctx, tx, part.ID, part.Version, booking.Change{Rooms: []string{best}}); err != nil {
			return err
		}
	}
	return nil
}

// CheckIn gives a guest a room of the stay's type, from check-in time on. Unless tonight is overbooked, one is always free.
func (h *Hotel) CheckIn(ctx context.Context, ref string) ([]booking.Reservation, error) {
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, begun bool) error {
		if !begun {
			return ErrNotDue
		} else if len(rest[0].Rooms) > 0 {
			return nil
		}
		return h.give(ctx, tx, rest, h.types[rest[0].Stock])
	})
}

// Move changes the rest of a stay to a type. The guest gets the room that is named. If that is "", a guest who has a room gets any of the type.
func (h *Hotel) Move(ctx context.Context, ref, roomType, room string) ([]booking.Reservation, error) {
	rooms := slices.DeleteFunc(slices.Clone(h.types[roomType]), func(r string) bool { return room != "" && r != room })
	if len(rooms) == 0 {
		return nil, ErrNoRoom
	}
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, begun bool) (err error) {
		needsRoom := room != "" || len(rest[0].Rooms) > 0
		if needsRoom && !begun {
			return ErrNotDue
		}
		for i, part := range rest {
			if i > 0 && part.Stock == Overbooked && part.Title == roomType {
				continue // that night still waits for a place
			} else if rest[i], err = h.staff().Move(ctx, tx, part.ID, part.Version, booking.Change{Stock: roomType, NoRooms: true}); err != nil {
				return err
			}
		}
		if !needsRoom {
			return nil
		}
		return h.give(ctx, tx, rest, rooms)
	})
}

// Extend sells further nights. The last part grows, and keeps its room for as long as that is free.
func (h *Hotel) Extend(ctx context.Context, ref string, departure calendar.Date) ([]booking.Reservation, error) {
	end, err := calendar.Resolve(departure, checkIn, h.zone)
	if err != nil {
		return nil, err
	}
	return h.change(ctx, ref, func(tx pgx.Tx, rest []booking.Reservation, _ bool) error {
		last := rest[len(rest)-1]
		lastNight := h.nightOf(last.During.End().Add(-time.Second))
		if !end.After(last.During.End()) {
			return &booking.InvalidError{Field: "departure", Reason: "is not after the stay's end"}
		} else if slices.ContainsFunc(rest, func(p booking.Reservation) bool { return p.Stock == Overbooked && p.During.Overlaps(lastNight) }) {
			return ErrOverbooked
		}
		longer, err := h.store.Move(ctx, tx, last.ID, last.Version, booking.Change{During: booking.MustRange(last.During.Start(), end), NoRooms: true})
		if err != nil || len(last.Rooms) == 0 {
			return err
		}
		return h.give(ctx, tx, []booking.Reservation{longer}, last.Rooms)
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

// OutOfOrder takes a room, and one of its type's stock, until it is over or End is called with its Ref. It counts against a season as a guest does.
// If a guest has the room, it gives booking.ErrAlreadyBooked. If the type is full, it gives booking.ErrSoldOut.
func (h *Hotel) OutOfOrder(ctx context.Context, roomType, room string, during booking.Range) (ref string, err error) {
	if !slices.Contains(h.types[roomType], room) {
		return "", ErrNoRoom
	}
	ref = "repair/" + rand.Text()
	return ref, h.atDesk(ctx, func(tx pgx.Tx) error {
		toCome, err := h.toCome(during.Start(), during.End())
		if err == nil {
			_, err = h.staff().BookAll(ctx, tx, []booking.Request{{Rooms: []string{room}, Stock: roomType, During: toCome, Details: booking.Details{Ref: ref}}})
		}
		return err
	})
}
