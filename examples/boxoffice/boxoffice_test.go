package boxoffice_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/examples/boxoffice"
	. "github.com/booking/booking/examples/exampletest"
)

func (f fixture) column(sql string, tenant string) []string {
	rows, _ := f.db.Query(ctx, sql, tenant)
	return Must(pgx.CollectRows(rows, pgx.RowTo[string]))
}

func TestAPaymentThatComesAfterTheShowIsRefunded(t *testing.T) {
	t.Parallel()
	office := open(t)
	Must(office.Hold(ctx, "Ada", show, 2))
	office.clock.Advance(56 * time.Hour)
	outcome, _, err := office.Paid(ctx, "Ada", "payment")
	assert.NoError(t, err)
	assert.Equal(t, boxoffice.RefundLate, outcome)
	assert.ErrorIs(t, ErrorOf(office.Hold(ctx, "Bob", show, 2)), boxoffice.ErrBegun)
}

func TestAHoldCanBeExtendedOrReleasedByItsOwnOfficeAndAPurgedOneIsRefunded(t *testing.T) {
	t.Parallel()
	office := open(t)
	seats := Must(office.Hold(ctx, "Ada", show, 5)).Rooms
	office.clock.Advance(boxoffice.HoldFor - time.Minute)
	Check(office.Extend(ctx, "Ada"))
	office.clock.Advance(boxoffice.HoldFor - time.Minute)
	assert.NotEqual(t, seats, Must(office.Hold(ctx, "Bob", show, 5)).Rooms)
	assert.ErrorIs(t, Must(boxoffice.Open(ctx, office.db, office.store, "other", venue)).Failed(ctx, "Ada"), boxoffice.ErrNoSale)
	Check(office.Failed(ctx, "Ada"))
	assert.Equal(t, seats, Must(office.Hold(ctx, "Cy", show, 5)).Rooms)

	assert.Equal(t, 2, Must(office.store.For("globe").Purge(ctx, office.db, office.clock.Now().Add(time.Second), 9)))
	Check(office.Failed(ctx, "Bob"))
	assert.ErrorIs(t, ErrorOf(office.Hold(ctx, "Ada", show, 1)), booking.ErrCancelled)
	outcome, _, err := office.Paid(ctx, "Ada", "payment")
	assert.NoError(t, err)
	assert.Equal(t, boxoffice.RefundLate, outcome)
}

func TestASaleThatHasLostALineIsRefunded(t *testing.T) {
	t.Parallel()
	office := open(t)
	Must(office.Hold(ctx, "Ada", show, 2))
	parking := Must(office.store.For("globe").List(ctx, office.db, booking.Filter{Stock: "parking"})).Reservations[0]
	Must(office.store.For("globe").Cancel(ctx, office.db, parking.ID, parking.Version))
	outcome, _, err := office.Paid(ctx, "Ada", "payment")
	assert.NoError(t, err)
	assert.Equal(t, boxoffice.RefundLate, outcome)
}

func TestASeatIsRefundedOnce(t *testing.T) {
	t.Parallel()
	office := open(t)
	seats := Must(office.Hold(ctx, "Ada", show, 2)).Rooms
	assert.ErrorIs(t, office.RefundSeat(ctx, "Ada", seats[0]), boxoffice.ErrNotSold)
	_, _, err := office.Paid(ctx, "Ada", "payment")
	Check(err)
	errs := make([]error, 6)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = office.RefundSeat(ctx, "Ada", seats[i%2]) })
	}
	callers.Wait()
	assert.ElementsMatch(t, append(slices.Repeat([]error{boxoffice.ErrNotSold}, 4), nil, nil), errs)
	assert.ElementsMatch(t, seats, office.column("select seat from seat_refund where tenant = $1", "globe"))
	assert.Empty(t, Must(office.store.For("globe").List(ctx, office.db, booking.Filter{Statuses: []booking.Status{booking.Confirmed}})).Reservations)
}

// A sale is what one buyer has been sent, and has been paid back.
type sale struct {
	id             string
	show           time.Time
	sent, refunded []string
	timesSent      int
}

// A theatre is a box office, with the accountant's own record of it.
type theatre struct {
	fixture
	zone *time.Location

	mu       sync.Mutex
	sales    []*sale
	outcomes []string // of each payment
}

func (th *theatre) record(change func()) {
	th.mu.Lock()
	defer th.mu.Unlock()
	change()
}

// withSale makes a step for one of the latest sales.
func withSale(do func(*theatre, *rand.Rand, *sale) error) func(*theatre, *rand.Rand) error {
	return func(th *theatre, r *rand.Rand) error {
		var latest []*sale
		if th.record(func() { latest = th.sales[max(0, len(th.sales)-5):] }); len(latest) == 0 {
			return ErrIdle
		}
		return do(th, r, Pick(r, latest))
	}
}

// hold is for a show on one of the next two full hours.
func hold(th *theatre, r *rand.Rand) error {
	start := th.clock.Now().Truncate(time.Hour).Add(time.Duration(1+r.IntN(2)) * time.Hour).In(th.zone)
	s := &sale{id: fmt.Sprint("sale ", r.Uint32()), show: start}
	_, err := th.Hold(ctx, s.id, boxoffice.Show{Date: calendar.DateOf(start), At: calendar.TimeOfDay{Hour: start.Hour()}, Length: time.Hour}, 1+r.IntN(4))
	if err == nil {
		th.record(func() { th.sales = append(th.sales, s) })
	}
	return err
}

func pay(th *theatre, r *rand.Rand, s *sale) error {
	payment, begun := fmt.Sprint(s.id, "/", r.IntN(2)), !th.clock.Now().Before(s.show)
	outcome, tickets, err := th.Paid(ctx, s.id, payment)
	if err != nil || outcome == boxoffice.SeenBefore {
		return err
	} else if outcome == boxoffice.SendTickets && begun {
		return errors.New("tickets were sent after the show began")
	}
	th.record(func() {
		if th.outcomes = append(th.outcomes, payment+string(outcome)); outcome == boxoffice.SendTickets {
			s.sent, s.timesSent = tickets, s.timesSent+1
		}
	})
	return nil
}

var steps = []Step[*theatre]{
	{Name: "time passes", Do: func(th *theatre, r *rand.Rand) error {
		th.clock.Advance(time.Duration(r.IntN(25)) * time.Minute)
		return nil
	}},
	{Name: "hold", Refusals: []error{booking.ErrSoldOut, boxoffice.ErrBegun}, Do: hold},
	{Name: "hold", Refusals: []error{booking.ErrSoldOut, boxoffice.ErrBegun}, Do: hold},
	{Name: "pay", Do: withSale(pay)},
	{Name: "pay", Do: withSale(pay)},
	{Name: "extend", Refusals: []error{booking.ErrHoldExpired, booking.ErrNotHeld, booking.ErrCancelled, booking.ErrNotFound}, Do: withSale(func(th *theatre, _ *rand.Rand, s *sale) error {
		return th.Extend(ctx, s.id)
	})},
	{Name: "fail", Do: withSale(func(th *theatre, _ *rand.Rand, s *sale) error { return th.Failed(ctx, s.id) })},
	{Name: "refund a seat", Refusals: []error{boxoffice.ErrNotSold, boxoffice.ErrBegun}, Do: withSale(func(th *theatre, r *rand.Rand, s *sale) error {
		var seat string
		th.record(func() { seat = Pick(r, append(slices.Clone(s.sent), "A3")) })
		err := th.RefundSeat(ctx, s.id, seat)
		if err == nil {
			th.record(func() { s.refunded = append(s.refunded, seat) })
		}
		return err
	})},
	{Name: "reap and purge", Do: func(th *theatre, _ *rand.Rand) error {
		store := th.store.For(th.zone.String())
		return errors.Join(ErrorOf(store.Reap(ctx, th.db, 100)), ErrorOf(store.Purge(ctx, th.db, th.clock.Now(), 100)))
	}},
}

func (th *theatre) check(t *testing.T) {
	var valid, refunded, booked []string
	cars := map[time.Time]int{}
	toCome := booking.MustRange(th.clock.Now(), th.clock.Now().Add(24*time.Hour)) // what is over may have been purged
	for _, s := range th.sales {
		assert.LessOrEqual(t, s.timesSent, 1, s.id)
		assert.Subset(t, s.sent, s.refunded, s.id)
		for _, seat := range s.refunded {
			refunded = append(refunded, s.id+seat)
		}
		if !s.show.Add(time.Hour).After(toCome.Start()) {
			continue
		}
		for _, seat := range s.sent {
			if !slices.Contains(s.refunded, seat) {
				valid = append(valid, fmt.Sprint(s.show.UTC(), seat))
			}
		}
		if len(s.sent) > len(s.refunded) {
			cars[s.show.UTC()]++
			assert.LessOrEqual(t, cars[s.show.UTC()], venue.Parking)
		}
	}
	tenant, parked := th.zone.String(), map[time.Time]int{}
	for r, err := range th.store.For(tenant).Reservations(ctx, th.db, booking.Filter{Within: toCome, Statuses: []booking.Status{booking.Confirmed}}) {
		Check(err)
		for _, seat := range r.Rooms {
			booked = append(booked, fmt.Sprint(r.During.Start(), seat))
		}
		if r.Stock != "" {
			parked[r.During.Start()]++
		}
	}
	same := func(a, b []string, what string) {
		assert.Equal(t, slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)), what)
	}
	same(valid, booked, "each valid ticket has a seat of its own, and no other seat is sold")
	assert.Equal(t, cars, parked)
	same(th.outcomes, th.column("select id || outcome from payment where tenant = $1", tenant), "each payment is acted on once")
	same(refunded, th.column("select sale || seat from seat_refund where tenant = $1", tenant), "each seat is refunded once")
}

func TestTheBoxOfficesRulesHoldWhateverTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	f := open(t)
	var theatres []*theatre
	for _, zone := range []*time.Location{Berlin, NewYork} {
		f.Office = Must(boxoffice.Open(ctx, f.db, f.store, zone.String(), boxoffice.Venue{Zone: zone, Rows: venue.Rows, Parking: venue.Parking}))
		theatres = append(theatres, &theatre{fixture: f, zone: zone})
	}
	Shuffle(t, theatres, steps, func(th *theatre) { th.check(t) })
	bookingtest.AssertInvariants(t, f.db, f.store)
}
