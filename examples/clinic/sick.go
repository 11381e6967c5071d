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
	days, err := calendar.Rule{Zone: c.zone, First: date, Repeat: calendar.Daily, Count: 1, WholeDays: 1}.Ranges()
	if err != nil {
		return nil, err
	} else if _, ok := c.doctors[doctor]; !ok {
		return nil, ErrNoDoctor
	}
	err = readCommitted.Do(ctx, c.db, func(tx pgx.Tx) (err error) {
		from := slices.MaxFunc([]time.Time{days[0].Start(), c.now()}, time.Time.Compare)
		changed, err = c.block(ctx, tx, doctor, from, days[0].End())
		return err
	})
	return changed, err
}

// block is refused for as long as anything is in its way, and each refusal names one such thing.
// So unlike a list, it also finds the patient who has only just booked.
func (c *Clinic) block(ctx context.Context, tx pgx.Tx, doctor string, from, until time.Time) (changed []booking.Reservation, err error) {
	for from.Before(until) {
		var conflict *booking.ConflictError
		if _, err := c.store.Book(ctx, tx, doctor, booking.MustRange(from, until), booking.Details{Title: "Sick"}); !errors.As(err, &conflict) {
			return changed, err
		} else if conflict.With == 0 {
			continue // it has gone already
		}
		locked, err := c.store.Lock(ctx, tx, []booking.ID{conflict.With})
		if err != nil {
			return nil, err
		}
		switch r := locked[0]; {
		case r.Status == booking.Cancelled || !slices.Contains(r.Rooms, doctor) || !r.During.Overlaps(conflict.During):
			// Its patient has just cancelled or moved it.
		case r.During.Start().Before(from) || !slices.Contains(r.Rooms, roomOf(r.Owner)): // it has begun, or is no appointment, so it stays
			earlier, err := c.block(ctx, tx, doctor, from, conflict.During.Start())
			if err != nil {
				return nil, err
			}
			changed, from = append(changed, earlier...), conflict.During.End()
		default:
			if r, err = c.handOver(ctx, tx, r); err != nil {
				return nil, err
			}
			changed = append(changed, r)
		}
	}
	return changed, nil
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
