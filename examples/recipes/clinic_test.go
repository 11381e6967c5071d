package recipes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/internal/testdb"
)

// In a clinic each doctor is a room, and an appointment's Owner is the patient, who has a row in the table patient.
// Run each method that writes in booking.Retry.
type clinic struct {
	booking.Store
	doctors []doctor
	now     func() time.Time
}

type doctor struct {
	name  string
	hours calendar.Hours
}

const patientTable = "create table patient (id text primary key)"

const (
	staff             = "staff" // the Owner of an absence
	appointmentLength = 30 * time.Minute
	maxAppointments   = 2 // that a patient may have to come
)

var (
	live = []booking.Status{booking.Held, booking.Confirmed}

	errNoSlot  = errors.New("no doctor has a free slot")
	errTooMany = errors.New("the patient has too many appointments to come")
)

// fromNow cuts off the part of a range that has passed. It gives ErrInvalid if all of it has.
func (c clinic) fromNow(r booking.Range) (booking.Range, error) {
	return booking.NewRange(slices.MaxFunc([]time.Time{r.Start(), c.now()}, time.Time.Compare), r.End())
}

// slots returns a request for each slot in which a doctor is at work, the earliest first.
func (c clinic) slots(within booking.Range) (all []booking.Request, err error) {
	if within, err = c.fromNow(within); err != nil {
		return nil, err
	}
	for _, d := range c.doctors {
		slots, err := d.hours.Slots([]booking.Range{within}, appointmentLength, appointmentLength)
		if err != nil {
			return nil, err
		}
		for _, slot := range slots {
			all = append(all, booking.Request{Rooms: []string{d.name}, During: slot})
		}
	}
	slices.SortStableFunc(all, func(a, b booking.Request) int { return a.During.Start().Compare(b.During.Start()) })
	return all, nil
}

// takeNextSlot offers take each free slot in turn, until it gets one. Somebody else may be quicker to a slot that was free.
func (c clinic) takeNextSlot(ctx context.Context, tx pgx.Tx, within booking.Range, take func(booking.Request) (booking.Reservation, error)) (booking.Reservation, error) {
	slots, err := c.slots(within)
	if err != nil {
		return booking.Reservation{}, err
	}
	for some := range slices.Chunk(slots, 100) {
		available, err := c.Available(ctx, tx, some)
		if err != nil {
			return booking.Reservation{}, err
		}
		for i, slot := range some {
			if !available[i] {
				continue
			} else if r, err := take(slot); !errors.Is(err, booking.ErrAlreadyBooked) {
				return r, err
			}
		}
	}
	return booking.Reservation{}, errNoSlot
}

// withinLimit makes a write, and fails if that leaves the patient with too many appointments to come. The error makes Retry
// roll the write back. Updating the patient's row makes two writes for one patient take turns, at any isolation level.
func (c clinic) withinLimit(ctx context.Context, tx pgx.Tx, patient string, write func() (booking.Reservation, error)) (booking.Reservation, error) {
	if err := tx.QueryRow(ctx, "update patient set id = id where id = $1 returning id", patient).Scan(&patient); err != nil {
		return booking.Reservation{}, fmt.Errorf("finding %s: %w", patient, err)
	}
	r, err := write()
	if err != nil {
		return r, err
	}
	toCome, err := c.List(ctx, tx, booking.Filter{
		Owner: patient, Within: booking.MustRange(c.now(), c.now().AddDate(100, 0, 0)), Statuses: live,
	})
	if len(toCome.Reservations) > maxAppointments {
		return booking.Reservation{}, errTooMany
	}
	return r, err
}

func (c clinic) book(ctx context.Context, tx pgx.Tx, patient string, within booking.Range) (booking.Reservation, error) {
	return c.withinLimit(ctx, tx, patient, func() (booking.Reservation, error) {
		return c.takeNextSlot(ctx, tx, within, func(slot booking.Request) (booking.Reservation, error) {
			return c.Book(ctx, tx, slot.Rooms[0], slot.During, booking.Details{Owner: patient})
		})
	})
}

// reschedule is for an appointment that book has made. It checks the limit too, as it can bring back an appointment that was missed.
func (c clinic) reschedule(ctx context.Context, tx pgx.Tx, r booking.Reservation, within booking.Range) (booking.Reservation, error) {
	return c.withinLimit(ctx, tx, r.Owner, func() (booking.Reservation, error) {
		return c.takeNextSlot(ctx, tx, within, func(slot booking.Request) (booking.Reservation, error) {
			return c.Move(ctx, tx, r.ID, r.Version, booking.Change{Rooms: slot.Rooms, During: slot.During})
		})
	})
}

// sickDay gives each of a doctor's patients a colleague at the same time, or else cancels, and then blocks
// the doctor for what is left of the day. It returns the appointments that it has changed.
func (c clinic) sickDay(ctx context.Context, tx pgx.Tx, sick string, day booking.Range) (changed []booking.Reservation, err error) {
	if day, err = c.fromNow(day); err != nil {
		return nil, err
	}
	var ids []booking.ID
	for r, err := range c.Reservations(ctx, tx, booking.Filter{Room: sick, Within: day, Statuses: live}) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, r.ID)
	}
	for {
		locked, err := c.Lock(ctx, tx, ids)
		if err != nil {
			return nil, err
		}
		// Since the list was read, a patient may have cancelled, or moved to another day or doctor.
		for _, r := range slices.DeleteFunc(locked, func(r booking.Reservation) bool { return !takes(r, sick, day) }) {
			if r, err = c.handOver(ctx, tx, r, sick); err != nil {
				return nil, err
			}
			changed = append(changed, r)
		}
		// The block is refused if the list has missed one, as when a patient has just booked. That one is dealt with next.
		var conflict *booking.ConflictError
		if _, err = c.Book(ctx, tx, sick, day, booking.Details{Title: "Sick", Owner: staff}); !errors.As(err, &conflict) {
			return changed, err
		}
		ids = []booking.ID{conflict.With}
	}
}

// takes reports whether a reservation has a doctor at some time of a range, counting its buffer.
func takes(r booking.Reservation, doctor string, during booking.Range) bool {
	buffer, ok := r.RoomBuffers[doctor]
	if !ok {
		buffer = r.Buffer
	}
	return slices.Contains(live, r.Status) && slices.Contains(r.Rooms, doctor) &&
		during.Overlaps(booking.MustRange(r.During.Start().Add(-buffer.Before), r.During.End().Add(buffer.After)))
}

// handOver moves a locked appointment to a colleague who is at work and free for all of it, or else cancels it. It keeps any other rooms.
func (c clinic) handOver(ctx context.Context, tx pgx.Tx, r booking.Reservation, sick string) (booking.Reservation, error) {
	if r.Owner == staff {
		return r, fmt.Errorf("%s is already away %v", sick, r.During)
	}
	to := booking.Choice{With: slices.DeleteFunc(slices.Clone(r.Rooms), func(room string) bool { return room == sick })}
	for _, d := range c.doctors {
		if open, err := d.hours.Open(r.During); err != nil {
			return r, err
		} else if d.name != sick && slices.Contains(open, r.During) {
			to.Among = append(to.Among, d.name)
		}
	}
	if to.Among != nil {
		if moved, err := c.Move(ctx, tx, r.ID, r.Version, booking.Change{From: to}); !errors.Is(err, booking.ErrSoldOut) {
			return moved, err
		}
	}
	return c.Cancel(ctx, tx, r.ID, r.Version)
}

// works gives a doctor some hours on some days, in UTC.
func works(name string, from, to int, days ...time.Weekday) doctor {
	return doctor{name: name, hours: calendar.Hours{
		Zone: time.UTC, Weekly: []calendar.Opening{{Days: days, From: calendar.TimeOfDay{Hour: from}, To: calendar.TimeOfDay{Hour: to}}},
	}}
}

func Example_clinic() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	c := clinic{
		doctors: []doctor{works("doctor/1", 9, 11, time.Monday), works("doctor/2", 10, 12, time.Monday, time.Friday)},
		now:     func() time.Time { return at(0) },
	}
	check(errorOf(db.Exec(ctx, patientTable+"; insert into patient values ('patient/1'), ('patient/2')")))
	monday, week := hours(0, 24), hours(0, 7*24)
	show := func(r booking.Reservation) {
		fmt.Println(r.Owner, r.Status, r.Rooms, r.During.Start().Format("Mon 15:04"))
	}

	var booked []booking.Reservation
	for _, patient := range []string{"patient/1", "patient/1", "patient/1", "patient/2"} {
		err := booking.Retry(ctx, db, func(tx pgx.Tx) error {
			r, err := c.book(ctx, tx, patient, week)
			booked = append(booked, r)
			return err
		})
		if err != nil {
			fmt.Println(patient, err)
		} else {
			show(booked[len(booked)-1])
		}
	}

	var changed []booking.Reservation
	check(booking.Retry(ctx, db, func(tx pgx.Tx) error { return errorOf(c.reschedule(ctx, tx, booked[0], hours(24, 7*24))) }))
	check(booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
		changed, err = c.sickDay(ctx, tx, "doctor/1", monday)
		return err
	}))
	fmt.Println("doctor/1 is sick:")
	for _, r := range changed {
		show(r)
	}
	// Output:
	// patient/1 confirmed [doctor/1] Mon 09:00
	// patient/1 confirmed [doctor/1] Mon 09:30
	// patient/1 the patient has too many appointments to come
	// patient/2 confirmed [doctor/1] Mon 10:00
	// doctor/1 is sick:
	// patient/1 cancelled [doctor/1] Mon 09:30
	// patient/2 confirmed [doctor/2] Mon 10:00
}
