package hotel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// Overbooked is the stock for nights that an agent has promised and that do not fit. Each moves back in the change that gives its type a place.
const Overbooked = "overbooked"

// Record takes in a stay that an agent has sold already. Those of its nights that do not fit are Overbooked.
func (h *Hotel) Record(ctx context.Context, s Stay) error {
	return h.atDesk(ctx, func(tx pgx.Tx) error {
		if err := h.book(ctx, tx, h.staff(), s.Type, s); !errors.Is(err, booking.ErrSoldOut) {
			return err
		}
		return h.book(ctx, tx, h.staff(), Overbooked, s)
	})
}

// Overbookings returns the nights to come that have no place. The Title of each is the type that was sold. Sync reports those of a site.
func (h *Hotel) Overbookings(ctx context.Context) ([]booking.Reservation, error) {
	return h.list(ctx, h.db, booking.Filter{Stock: Overbooked, Within: h.fromNow()})
}

// moveBack gives each overbooked night a place of its type, if there is one. So what a change has freed goes to those guests, and not on sale.
func (h *Hotel) moveBack(ctx context.Context, tx pgx.Tx) error {
	toCome := h.fromNow()
	parts, err := h.list(ctx, tx, booking.Filter{Stock: Overbooked, Within: toCome})
	for i := 0; i < len(parts) && err == nil; i++ {
		err = h.moveNightsBack(ctx, tx, parts[i], toCome.Start())
	}
	return err
}

func (h *Hotel) moveNightsBack(ctx context.Context, tx pgx.Tx, rest booking.Reservation, now time.Time) (err error) {
	for more := true; more; {
		from := slices.MaxFunc([]time.Time{rest.During.Start(), now}, time.Time.Compare)
		var night booking.Reservation
		if night, rest, err = h.cut(ctx, tx, rest, h.nightOf(from).End()); err != nil {
			return err
		}
		more = night.ID != rest.ID
		if free, err := h.freeTail(ctx, tx, night.Title, booking.MustRange(from, night.During.End())); err != nil {
			return err
		} else if free.IsZero() {
			continue
		} else if _, night, err = h.cut(ctx, tx, night, free.Start()); err != nil {
			return err
		} else if _, err = h.staff().Move(ctx, tx, night.ID, night.Version, booking.Change{Stock: night.Title}); err != nil && !errors.Is(err, booking.ErrSoldOut) {
			return err
		}
	}
	return nil
}

// freeTail returns the longest last part of a night for which a type has a place, if there is one. A repair may end during the night.
func (h *Hotel) freeTail(ctx context.Context, tx pgx.Tx, roomType string, night booking.Range) (booking.Range, error) {
	others, err := h.list(ctx, tx, booking.Filter{Stock: roomType, Within: night})
	if err != nil {
		return booking.Range{}, err
	}
	tails := []booking.Range{night}
	for _, other := range others {
		if night.Contains(other.During.End()) {
			tails = append(tails, booking.MustRange(other.During.End(), night.End()))
		}
	}
	slices.SortFunc(tails, func(a, b booking.Range) int { return a.Start().Compare(b.Start()) })
	left, err := h.staff().Left(ctx, tx, booking.Search{Stock: roomType}, tails)
	if i := slices.IndexFunc(left, func(n int) bool { return n > 0 }); i >= 0 {
		return tails[i], nil
	}
	return booking.Range{}, err
}
