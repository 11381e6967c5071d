package adoption_test

import (
	"errors"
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
	"github.com/booking/booking/examples/adoption"
	. "github.com/booking/booking/examples/exampletest"
)

func TestALongMeetingThatOverlapsByFiveMinutesKeepsItsTimeAndItsPlaceOnTheAgenda(t *testing.T) {
	t.Parallel()
	office := open(t)
	first := office.addOld("acme", "Ada", "A", at(12, 0), at(12, 5))
	office.addOld("acme", "Bob", "A", at(10, 0), at(17, 0))
	Check(office.Import(ctx))
	assert.Contains(t, office.agenda(), "Bob has A from 10:00 to 17:00 (overlaps another meeting)")
	for _, during := range []booking.Range{hours(10, 11), hours(16, 17)} {
		assert.ErrorIs(t, ErrorOf(office.Book(ctx, "Cy", "A", during)), booking.ErrAlreadyBooked)
	}

	Check(office.Cancel(ctx, first))
	assert.Equal(t, []string{"Bob has A from 10:00 to 17:00 ()"}, office.agenda())
	assert.ErrorIs(t, ErrorOf(office.Book(ctx, "Cy", "A", booking.MustRange(at(12, 0), at(12, 5)))), booking.ErrAlreadyBooked)
	assert.ErrorIs(t, office.EraseUser(ctx, ""), booking.ErrInvalid)
}

func TestTheOlderMeetingWinsAndABadRowStopsNothing(t *testing.T) {
	t.Parallel()
	office := open(t)
	office.addOld("acme", "Ada", "A", at(9, 0), at(10, 5))
	bob := office.addOld("acme", "Bob", "A", at(10, 0), at(17, 0))
	office.addOld("acme", "Cy", "A", at(11, 0), at(16, 0))
	endless := office.addOld("acme", "Dee", "B", at(18, 0), at(19, 0))
	Must(office.db.Exec(ctx, "update meeting set ends_at = 'infinity' where id = $1", endless))
	Check(office.Import(ctx))
	assert.Contains(t, office.agenda(), "Cy has A from 11:00 to 16:00 (overlaps another meeting)")
	assert.Contains(t, office.agenda()[3], "invalid input")
	Check(office.Cancel(ctx, endless))

	other := adoption.New(office.db, office.store, "other", Berlin)
	assert.ErrorIs(t, other.Cancel(ctx, bob), adoption.ErrNoMeeting)
	assert.Len(t, office.agenda(), 3)
}

func TestEachMeetingIsOnOneDaysAgendaWhereTheClocksSkipMidnight(t *testing.T) {
	t.Parallel()
	f, santiago := open(t), Must(time.LoadLocation("America/Santiago"))
	for _, start := range []time.Time{time.Date(2027, time.September, 4, 23, 10, 0, 0, santiago), time.Date(2027, time.September, 6, 0, 10, 0, 0, santiago)} {
		f.addOld("acme", "Ada", "A", start, start.Add(time.Minute))
	}
	for day, want := range map[int]int{4: 1, 5: 0, 6: 1} {
		assert.Len(t, Must(adoption.New(f.db, f.store, "acme", santiago).Agenda(ctx, calendar.Date{Year: 2027, Month: time.September, Day: day})), want)
	}
}

// Every hundredth meeting is at the time of the one before it.
func TestThreeImportsAtOnceBookEachMeetingOnce(t *testing.T) {
	t.Parallel()
	office := open(t)
	Must(office.db.Exec(ctx, `insert into meeting (tenant, user_id, room, starts_at, ends_at) select 'acme', 'Ada', 'A', start, start + interval '1 hour'
		from generate_series(1, 1200) n, lateral (select $1::timestamptz + (n - (n % 100 = 0)::int) * interval '1 hour' as start) s`, at(0, 0)))
	var imports sync.WaitGroup
	for range 3 {
		imports.Go(func() { assert.NoError(t, office.Import(ctx)) })
	}
	imports.Wait()
	var booked, flagged int
	Check(office.db.QueryRow(ctx, "select (select count(*) from booking.reservation_view), count(*) from meeting where problem <> '' and id % 100 = 0").Scan(&booked, &flagged))
	assert.Equal(t, []int{1188, 12}, []int{booked, flagged})
}

// A site is an office, with what its users believe.
type site struct {
	fixture
	zone *time.Location

	mu    sync.Mutex
	ids   []int64
	gone  map[int64]bool
	fresh map[int64]bool // booked or moved since the import
}

var users, rooms = []string{"Ada", "Bob", "Cy", "Dee", "Eve", "Fay", "Gus", "Hal", "Ida", "Jo"}, []string{"A", "B"}

// someTime is in the afternoon, when it is the same day in both zones.
func someTime(r *rand.Rand) booking.Range {
	start := at(12, 15*r.IntN(32))
	return booking.MustRange(start, start.Add(time.Duration(1+r.IntN(8))*15*time.Minute))
}

func (s *site) note(err error, record func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		record()
	}
	return err
}

func (s *site) someID(r *rand.Rand) (id int64) {
	Check(s.note(nil, func() { id = Pick(r, s.ids) }))
	return id
}

var refused = []error{adoption.ErrImporting, adoption.ErrNoMeeting, booking.ErrAlreadyBooked}

var steps = []Step[*site]{
	{Name: "time passes, and the past is purged", Do: func(s *site, _ *rand.Rand) error {
		s.clock.Advance(10 * time.Minute)
		return ErrorOf(s.store.For(s.zone.String()).PurgeInBatches(ctx, s.db, at(13, 0), nil))
	}},
	{Name: "import", Do: func(s *site, _ *rand.Rand) error { return s.Import(ctx) }},
	{Name: "book", Refusals: refused, Do: func(s *site, r *rand.Rand) error {
		id, err := s.Book(ctx, Pick(r, users), Pick(r, rooms), someTime(r))
		return s.note(err, func() { s.ids, s.fresh[id] = append(s.ids, id), true })
	}},
	{Name: "move", Refusals: refused, Do: func(s *site, r *rand.Rand) error {
		id := s.someID(r)
		return s.note(s.Move(ctx, id, Pick(r, rooms), someTime(r)), func() { s.fresh[id] = true })
	}},
	{Name: "cancel", Refusals: refused, Do: func(s *site, r *rand.Rand) error {
		id := s.someID(r)
		return s.note(s.Cancel(ctx, id), func() { s.gone[id] = true })
	}},
	{Name: "erase", Do: func(s *site, r *rand.Rand) error {
		if r.IntN(5) > 0 {
			return ErrIdle
		}
		return s.EraseUser(ctx, Pick(r, users[:3]))
	}},
}

func (s *site) check(t *testing.T) {
	agenda := Must(s.Agenda(ctx, calendar.DateOf(at(12, 0))))
	imported := !errors.Is(ErrorOf(s.Book(ctx, "nobody", "", hours(1, 2))), adoption.ErrImporting)
	booked := Must(s.store.For(s.zone.String()).List(ctx, s.db, booking.Filter{Statuses: []booking.Status{booking.Confirmed}, Limit: 1000})).Reservations
	during := func(m adoption.Meeting) booking.Range { return booking.MustRange(m.Start, m.End) }
	purged := func(m adoption.Meeting) bool { return m.Start.Before(at(13, 0)) }

	for _, r := range booked {
		assert.True(t, slices.ContainsFunc(agenda, func(m adoption.Meeting) bool {
			return fmt.Sprint(m.ID) == r.Ref && m.Room == r.Rooms[0] && during(m).Overlaps(r.During)
		}), "no meeting has %+v", r)
	}
	for _, m := range agenda {
		assert.False(t, s.gone[m.ID])
		if !imported || purged(m) {
			continue
		}
		for instant := m.Start; instant.Before(m.End); instant = instant.Add(15 * time.Minute) {
			i := slices.IndexFunc(booked, func(r booking.Reservation) bool { return r.Rooms[0] == m.Room && r.During.Contains(instant) })
			assert.True(t, i >= 0 && (m.Problem != "" || booked[i].Ref == fmt.Sprint(m.ID)), "the time of %+v is on sale, or is another's", m)
		}
		rivals := slices.DeleteFunc(slices.Clone(agenda), func(o adoption.Meeting) bool {
			return o.ID == m.ID || o.Room != m.Room || !during(o).Overlaps(during(m))
		})
		assert.False(t, m.Problem != "" && len(rivals) == 0, "%+v overlaps nothing", m)
		assert.False(t, s.fresh[m.ID] && len(rivals) > 0, "%+v was sold the time of %+v", m, rivals)
	}
}

func TestTheOfficesRulesHoldWhateverTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	f, r := open(t), rand.New(rand.NewPCG(1, 1))
	var sites []*site
	for _, zone := range []*time.Location{Berlin, NewYork} {
		f.Office = adoption.New(f.db, f.store, zone.String(), zone)
		s := &site{fixture: f, zone: zone, gone: map[int64]bool{}, fresh: map[int64]bool{}}
		for range 24 {
			during := someTime(r)
			s.ids = append(s.ids, f.addOld(zone.String(), Pick(r, users), Pick(r, rooms), during.Start(), during.End()))
		}
		sites = append(sites, s)
	}
	Shuffle(t, sites, steps, func(s *site) { s.check(t) })
	bookingtest.AssertInvariants(t, f.db, f.store)
}
