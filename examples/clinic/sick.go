package clinic

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// SickDay blocks what is left of a doctor's day. Each appointment that has not begun goes to a colleague
// at the same time, or else is cancelled. It returns those appointments, so that their patients can be told.
func (c *Clinic) SickDay(ctx context.Context, doctor string, date calendar.Date) (changed []booking.Reservation, err error) {
	midnight, err := calendar.Resolve(date, calendar.TimeOfDay{}, c.zone)
	if err != nil {
		return nil, err
	} else if _, ok := c.doctors[doctor]; !ok {
		return nil, ErrNoDoctor
	}
	end := midnight.In(c.zone).AddDate(0, 0, 1)
	err = readCommitted.Do(ctx, c.db, func(tx pgx.Tx) error {
		changed = nil
		// The block is refused for as long as anything is in its way, and each refusal names one such thing.
		// So unlike a list, this also finds the patient who has only just booked.
		for from := slices.MaxFunc([]time.Time{midnight, c.now()}, time.Time.Compare); from.Before(end); {
			var conflict *booking.ConflictError
			if _, err := c.store.Book(ctx, tx, doctor, booking.MustRange(from, end), booking.Details{Title: "Sick"}); !errors.As(err, &conflict) {
				return err
			} else if conflict.With == 0 {
				continue // it has gone already
			}
			locked, err := c.store.Lock(ctx, tx, []booking.ID{conflict.With})
			if err != nil {
				return err
			}
			switch r := locked[0]; {
			case r.Status != booking.Confirmed || !slices.Contains(r.Rooms, doctor) || !r.During.Overlaps(conflict.During):
				// Its patient has just cancelled or moved it.
			case r.Owner == "" || r.During.Start().Before(from):
				from = r.During.End().Add(r.Buffer.After) // it has begun, or is an earlier block
			default:
				if r, err = c.handOver(ctx, tx, r); err != nil {
					return err
				}
				changed = append(changed, r)
			}
		}
		return nil
	})
	return changed, err
}

// handOver moves an appointment to a colleague who is at work and free for all of it, or else cancels it.
func (c *Clinic) handOver(ctx context.Context, tx pgx.Tx, r booking.Reservation) (booking.Reservation, error) {
	to := booking.Choice{With: []string{roomOf(r.Owner)}}
	for _, doctor := range c.names() {
		if open, err := c.hours(doctor).Open(r.During); err != nil {
			return r, err
		} else if slices.Contains(open, r.During) && !slices.Contains(r.Rooms, doctor) {
			to.Among = append(to.Among, doctor)
		}
	}
	if to.Among != nil {
		if moved, err := c.store.Move(ctx, tx, r.ID, r.Version, booking.Change{From: to}); !errors.Is(err, booking.ErrSoldOut) {
			return moved, err
		}
	}
	return c.store.Cancel(ctx, tx, r.ID, r.Version)
}
