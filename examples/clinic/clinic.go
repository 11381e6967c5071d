// Package clinic gives patients the next free appointment, limits how many each may have, and clears a doctor's sick day.
//
// Each doctor is a room. So is each patient, who therefore cannot be with two doctors at once.
package clinic

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// These are the clinic's rules.
const (
	Length          = 20 * time.Minute // of an appointment
	Notes           = 10 * time.Minute // that the doctor needs after it
	MaxAppointments = 2                // that a patient may have to come
	step            = 10 * time.Minute // between the times at which one can start
)

// The clinic's refusals, besides the library's.
var (
	ErrNoSlot        = errors.New("clinic: no doctor has a free slot")
	ErrTooMany       = errors.New("clinic: the patient has too many appointments to come")
	ErrNoAppointment = errors.New("clinic: the patient has no such appointment to come")
	ErrNoDoctor      = errors.New("clinic: there is no such doctor")
)

// Doctors has each doctor's working hours.
type Doctors map[string][]calendar.Opening

// A Clinic is one tenant.
type Clinic struct {
	db      *pgxpool.Pool
	store   booking.Store
	tenant  string
	zone    *time.Location
	doctors Doctors
}

// New returns a tenant's clinic.
func New(db *pgxpool.Pool, store booking.Store, tenant string, zone *time.Location, doctors Doctors) *Clinic {
	return &Clinic{db: db, store: store.For(tenant), tenant: tenant, zone: zone, doctors: doctors}
}

func (c *Clinic) now() time.Time {
	if c.store.Now != nil {
		return c.store.Now()
	}
	return time.Now()
}

func (c *Clinic) hours(doctor string) calendar.Hours {
	return calendar.Hours{Zone: c.zone, Weekly: c.doctors[doctor]}
}

func (c *Clinic) names() []string { return slices.Sorted(maps.Keys(c.doctors)) }

func roomOf(patient string) string { return "patient/" + patient }

// At this level, a statement sees all that was committed while its transaction waited for a lock.
var readCommitted = booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}}

// forPatient gives fn the patient's appointments to come. One patient's calls take turns, so fn can rely on their number.
func (c *Clinic) forPatient(ctx context.Context, patient string, fn func(pgx.Tx, []booking.ID) (booking.Reservation, error)) (r booking.Reservation, err error) {
	if patient == "" {
		return r, &booking.InvalidError{Field: "patient", Reason: "is empty"}
	}
	err = readCommitted.Do(ctx, c.db, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtext($1), hashtext($2))", c.tenant, roomOf(patient)); err != nil {
			return err
		}
		var toCome []booking.ID
		now := c.now()
		filter := booking.Filter{Owner: patient, Within: booking.MustRange(now, now.AddDate(100, 0, 0)), Statuses: []booking.Status{booking.Confirmed}}
		for appointment, err := range c.store.Reservations(ctx, tx, filter) {
			if err != nil {
				return err
			} else if !appointment.During.Start().Before(now) {
				toCome = append(toCome, appointment.ID)
			}
		}
		r, err = fn(tx, toCome)
		return err
	})
	return r, err
}

// A slot is a time at which a doctor can see a patient.
type slot struct {
	rooms  []string
	during booking.Range
}

// takeNextSlot offers take each free slot from some time until four weeks later, the earliest first.
// The time of the appointment that is being moved, if there is one, counts as free.
func (c *Clinic) takeNextSlot(ctx context.Context, tx pgx.Tx, patient string, from time.Time, moving booking.ID, take func(slot) (booking.Reservation, error)) (booking.Reservation, error) {
	if now := c.now(); from.Before(now) {
		from = now
	}
	within, err := booking.NewRange(from, from.AddDate(0, 0, 28))
	if err != nil {
		return booking.Reservation{}, err
	}
	var slots []slot
	for _, doctor := range c.names() {
		rooms := []string{doctor, roomOf(patient)}
		free, err := c.store.Free(ctx, tx, booking.Search{Rooms: rooms, Within: within, Buffer: booking.Buffer{After: Notes}, Ignore: moving})
		if err != nil {
			return booking.Reservation{}, err
		}
		times, err := c.hours(doctor).Slots(free, Length, step)
		if err != nil {
			return booking.Reservation{}, err
		}
		for _, during := range times {
			slots = append(slots, slot{rooms, during})
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return a.during.Start().Compare(b.during.Start()) })
	for _, s := range slots {
		if r, err := take(s); !errors.Is(err, booking.ErrAlreadyBooked) { // another patient may have been quicker
			return r, err
		}
	}
	return booking.Reservation{}, ErrNoSlot
}

// Book gives a patient the first free appointment from some time on.
func (c *Clinic) Book(ctx context.Context, patient string, from time.Time) (booking.Reservation, error) {
	return c.forPatient(ctx, patient, func(tx pgx.Tx, toCome []booking.ID) (booking.Reservation, error) {
		if len(toCome) >= MaxAppointments {
			return booking.Reservation{}, ErrTooMany
		}
		return c.takeNextSlot(ctx, tx, patient, from, 0, func(s slot) (booking.Reservation, error) {
			return c.store.BookLinked(ctx, tx, s.rooms, s.during, booking.Details{Owner: patient, Buffer: booking.Buffer{After: Notes}})
		})
	})
}

// Reschedule moves an appointment to the first free time from some time on. If a sick day has just cancelled it, it gives booking.ErrCancelled.
func (c *Clinic) Reschedule(ctx context.Context, patient string, id booking.ID, from time.Time) (booking.Reservation, error) {
	return c.forPatient(ctx, patient, func(tx pgx.Tx, toCome []booking.ID) (booking.Reservation, error) {
		if !slices.Contains(toCome, id) {
			return booking.Reservation{}, ErrNoAppointment
		}
		return c.takeNextSlot(ctx, tx, patient, from, id, func(s slot) (booking.Reservation, error) {
			return c.store.Move(ctx, tx, id, booking.AnyVersion, booking.Change{Rooms: s.rooms, During: s.during})
		})
	})
}

// Cancel cancels an appointment that has not begun.
func (c *Clinic) Cancel(ctx context.Context, patient string, id booking.ID) (booking.Reservation, error) {
	return c.forPatient(ctx, patient, func(tx pgx.Tx, toCome []booking.ID) (booking.Reservation, error) {
		if !slices.Contains(toCome, id) {
			return booking.Reservation{}, ErrNoAppointment
		}
		return c.store.Cancel(ctx, tx, id, booking.AnyVersion)
	})
}
