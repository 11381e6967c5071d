package clinic_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/examples/clinic"
	. "github.com/booking/booking/examples/exampletest"
)

func TestAPatientWhoAsksManyTimesAtOnceGetsTwoDifferentTimes(t *testing.T) {
	t.Parallel()
	c := open(t)
	outcomes := make([]string, 8)
	var callers sync.WaitGroup
	for i := range outcomes {
		callers.Go(func() {
			r, err := c.Book(ctx, "Ada", friday(0, 0))
			if outcomes[i] = fmt.Sprint(err); err == nil {
				outcomes[i] = r.During.Start().In(Berlin).Format("15:04")
			}
		})
	}
	callers.Wait()
	assert.ElementsMatch(t, append(slices.Repeat([]string{clinic.ErrTooMany.Error()}, 6), "09:00", "09:30"), outcomes)
}

func TestASickDayLeavesAloneWhatHasEndedOrBegun(t *testing.T) {
	t.Parallel()
	for _, minute := range []int{10, 25} { // during the visit, and during its notes
		c := open(t)
		visit := Must(c.Book(ctx, "Ada", friday(9, 0)))
		c.clock.Set(friday(9, minute))
		for range 2 {
			assert.Empty(t, Must(c.SickDay(ctx, "Dr A", calendar.DateOf(friday(0, 0)))))
		}
		assert.Equal(t, visit, Must(c.store.For("north").Get(ctx, c.db, visit.ID)))
		assert.Equal(t, "Bob is confirmed with Dr A on Monday at 09:00", describe(Must(c.Book(ctx, "Bob", friday(10, 0)))))
	}
}

func TestASickDayGoesRoundOtherBlocksAndKeepsAPatientInOnePlace(t *testing.T) {
	t.Parallel()
	c := open(t)
	Must(c.store.For("north").Book(ctx, c.db, "Dr A", booking.MustRange(friday(11, 30), friday(12, 0)), booking.Details{Owner: "training"}))
	Must(c.Book(ctx, "Ada", friday(9, 0)))
	changed := Must(c.SickDay(ctx, "Dr A", calendar.DateOf(friday(0, 0))))
	assert.Len(t, changed, 1)
	assert.Equal(t, []string{"Dr B", "patient/Ada"}, changed[0].Rooms)
	assert.Equal(t, "Bob is confirmed with Dr A on Monday at 09:00", describe(Must(c.Book(ctx, "Bob", friday(10, 0)))))
}

func TestAnAppointmentMovesIntoItsOwnBuffer(t *testing.T) {
	t.Parallel()
	c := open(t)
	r := Must(c.Book(ctx, "Ada", friday(11, 0)))
	assert.ErrorIs(t, ErrorOf(c.Reschedule(ctx, "Bob", r.ID, friday(11, 20))), clinic.ErrNoAppointment)
	assert.Equal(t, "Ada is confirmed with Dr A on Friday at 11:20", describe(Must(c.Reschedule(ctx, "Ada", r.ID, friday(11, 20)))))
}

// A practice is a clinic, with the receptionist's own record of it.
type practice struct {
	fixture
	zone *time.Location

	mu       sync.Mutex
	told     map[booking.ID]booking.Reservation // the latest that each patient has heard
	absences map[string][]booking.Range
	begun    map[booking.ID]booking.Reservation
}

func (p *practice) tell(r booking.Reservation, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && r.Version > p.told[r.ID].Version {
		p.told[r.ID] = r
	}
	return err
}

// latest returns the appointment that a random patient has been given last.
func (p *practice) latest(r *rand.Rand) (latest booking.Reservation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest.Owner = Pick(r, patients)
	for _, told := range p.told {
		if told.Owner == latest.Owner && told.ID > latest.ID {
			latest = told
		}
	}
	return latest
}

func (p *practice) soon(r *rand.Rand) time.Time {
	return p.clock.Now().Add(time.Duration(r.IntN(180)-60) * time.Minute).In(p.zone)
}

var patients = []string{"Ada", "Bob", "Cy", "Dee", "Eve"}

func book(p *practice, r *rand.Rand) error { return p.tell(p.Book(ctx, Pick(r, patients), p.soon(r))) }

var steps = []Step[*practice]{
	{Name: "time passes", Do: func(p *practice, r *rand.Rand) error {
		p.clock.Advance(Pick(r, []time.Duration{5 * time.Minute, 25 * time.Minute, 7 * time.Hour}))
		return nil
	}},
	{Name: "book", Refusals: []error{clinic.ErrTooMany}, Do: book},
	{Name: "book", Refusals: []error{clinic.ErrTooMany}, Do: book},
	{Name: "reschedule", Refusals: []error{clinic.ErrNoAppointment, booking.ErrCancelled}, Do: func(p *practice, r *rand.Rand) error {
		old := p.latest(r)
		return p.tell(p.Reschedule(ctx, old.Owner, old.ID, p.soon(r)))
	}},
	{Name: "cancel", Refusals: []error{clinic.ErrNoAppointment}, Do: func(p *practice, r *rand.Rand) error {
		old := p.latest(r)
		return p.tell(p.Cancel(ctx, old.Owner, old.ID))
	}},
	{Name: "sick day", Do: func(p *practice, r *rand.Rand) error {
		old := p.latest(r)
		if old.ID == 0 || r.IntN(2) == 0 {
			return ErrIdle
		}
		date := calendar.DateOf(old.During.Start().In(p.zone))
		changed, err := p.SickDay(ctx, old.Rooms[0], date)
		for _, appointment := range changed {
			Check(p.tell(appointment, nil))
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		midnight := Must(calendar.Resolve(date, calendar.TimeOfDay{}, p.zone)).In(p.zone)
		if rest, err := booking.NewRange(slices.MaxFunc([]time.Time{midnight, p.clock.Now()}, time.Time.Compare), midnight.AddDate(0, 0, 1)); err == nil {
			p.absences[old.Rooms[0]] = append(p.absences[old.Rooms[0]], rest)
		}
		return err
	}},
}

func (p *practice) check(t *testing.T) {
	now, toCome, busy := p.clock.Now(), map[string]int{}, map[string][]booking.Range{}
	for r, err := range p.store.For(p.zone.String()).Reservations(ctx, p.db, booking.Filter{Limit: 1000}) {
		if Check(err); r.Owner == "" {
			continue
		}
		assert.Equal(t, p.told[r.ID].Version, r.Version, "the patient has not heard of %+v", r)
		if before, ok := p.begun[r.ID]; ok {
			assert.Equal(t, before, r, "what has begun is left alone")
		} else if r.During.Start().Before(now) {
			p.begun[r.ID] = r
		} else if r.Status == booking.Confirmed {
			toCome[r.Owner]++
			assert.LessOrEqual(t, toCome[r.Owner], clinic.MaxAppointments)
		}
		if r.Status != booking.Confirmed {
			continue
		}
		doctor := r.Rooms[0]
		assert.Contains(t, Must(calendar.Hours{Zone: p.zone, Weekly: doctors[doctor]}.Open(r.During)), r.During, "%s is not at work", doctor)
		assert.False(t, slices.ContainsFunc(p.absences[doctor], func(away booking.Range) bool { return away.Contains(r.During.Start()) }), "%s is sick", doctor)
		for _, person := range []string{doctor, r.Owner} {
			assert.False(t, slices.ContainsFunc(busy[person], r.During.Overlaps), "%s is in two places at %v", person, r.During)
			busy[person] = append(busy[person], booking.MustRange(r.During.Start(), r.During.End().Add(clinic.Notes)))
		}
	}
}

func TestTheClinicsRulesHoldWhateverTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	f := open(t)
	var practices []*practice
	for _, zone := range []*time.Location{Berlin, NewYork} {
		f.Clinic = clinic.New(f.db, f.store, zone.String(), zone, doctors)
		practices = append(practices, &practice{
			fixture: f, zone: zone,
			told: map[booking.ID]booking.Reservation{}, absences: map[string][]booking.Range{}, begun: map[booking.ID]booking.Reservation{},
		})
	}
	Shuffle(t, practices, steps, func(p *practice) { p.check(t) })
	bookingtest.AssertInvariants(t, f.db, f.store)
}
