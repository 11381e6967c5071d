package hotel_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	. "github.com/booking/booking/examples/exampletest"
	"github.com/booking/booking/examples/hotel"
	"github.com/booking/booking/ical"
)

var (
	types     = hotel.Types{"double": {"101", "102", "103"}, "suite": {"201", "202"}}
	typeNames = slices.Sorted(maps.Keys(types))
)

const siteRefs = "rentals/double/"

// A guest is what the hotel has promised to one party, and has told it.
type guest struct {
	sync.Mutex         // a guest does one thing at a time
	ref                string
	arrival, departure int
	gone               bool
	room               string // the guest has its key until keyUntil
	keyUntil           time.Time
}

// A house is a hotel, with the manager's own record of it.
type house struct {
	fixture
	tenant string
	zone   *time.Location

	mu         sync.Mutex
	guests     []*guest
	outOfOrder map[string][]booking.Range

	site    sync.Mutex // held while the site changes its calendar and the hotel takes it in
	sold    []hotel.Stay
	clashes []ical.Clash

	slept map[time.Time][]string // who had which room, in hours that have passed
}

// tonight is the day of March on which the current night began.
func (h *house) tonight() int {
	day := 1
	for !at(day+1, 15, h.zone).After(h.clock.Now()) {
		day++
	}
	return day
}

// someNights returns up to three nights that start tonight, or soon.
func (h *house) someNights(r *rand.Rand) (from, until int) {
	from = h.tonight() + r.IntN(3)
	return from, from + 1 + r.IntN(3)
}

// arrives makes a step that promises a stay to a new guest.
func arrives(seller string, book func(*house, hotel.Stay) error) func(*house, *rand.Rand) error {
	return func(h *house, r *rand.Rand) error {
		g := &guest{ref: fmt.Sprint(seller, r.Uint32())}
		g.arrival, g.departure = h.someNights(r)
		stay := double(g.ref, g.arrival, g.departure)
		stay.Type = Pick(r, typeNames)
		err := book(h, stay)
		if seller == "site" {
			g.ref = siteRefs + g.ref
		}
		if err == nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.guests = append(h.guests, g)
		}
		return err
	}
}

// acts makes a step for a guest whose stay is not over. If the desk says which room the guest has now, the guest gets that key.
func acts(do func(*house, *rand.Rand, *guest) ([]booking.Reservation, error)) func(*house, *rand.Rand) error {
	return func(h *house, r *rand.Rand) error {
		h.mu.Lock()
		guests := slices.Clone(h.guests)
		h.mu.Unlock()
		for _, i := range r.Perm(len(guests)) {
			if g := guests[i]; g.TryLock() {
				if g.gone || g.departure <= h.tonight() {
					g.Unlock()
					continue
				}
				defer g.Unlock()
				rest, err := do(h, r, g)
				if err == nil && len(rest) > 0 && len(rest[0].Rooms) > 0 && !rest[0].During.Start().After(h.clock.Now()) {
					g.room, g.keyUntil = rest[0].Rooms[0], rest[0].During.End()
				}
				return err
			}
		}
		return ErrIdle
	}
}

// sync lets the site change its calendar, and takes that in.
func (h *house) sync(change func() error) error {
	h.site.Lock()
	defer h.site.Unlock()
	if err := change(); err != nil {
		return err
	}
	report, err := h.Sync(ctx, "rentals", "double", feed(h.sold...))
	h.clashes = report.Clashes
	return err
}

// onSite makes a step in which the site changes one of its own stays, the ith.
func onSite(change func(h *house, r *rand.Rand, g *guest, i int)) func(*house, *rand.Rand) error {
	return acts(func(h *house, r *rand.Rand, g *guest) ([]booking.Reservation, error) {
		return nil, h.sync(func() error {
			i := slices.IndexFunc(h.sold, func(s hotel.Stay) bool { return siteRefs+s.Ref == g.ref })
			if i < 0 {
				return ErrIdle
			}
			change(h, r, g, i)
			return nil
		})
	})
}

// checkIn must find a room for anybody whose night is not overbooked. A night may have been moved back just after a refusal, so it asks twice.
func checkIn(h *house, _ *rand.Rand, g *guest) (rest []booking.Reservation, err error) {
	for range 2 {
		if rest, err = h.CheckIn(ctx, g.ref); !errors.Is(err, hotel.ErrNoRoom) {
			break
		} else if slices.ContainsFunc(Must(h.Overbookings(ctx)), func(r booking.Reservation) bool { return r.Ref == g.ref }) {
			return nil, ErrIdle
		}
	}
	return rest, err
}

// A stay's last night may end while a step is under way, and the site's guest may have no night yet.
var late = []error{hotel.ErrNoStay, hotel.ErrNotDue, booking.ErrInvalid}
var refused = append([]error{booking.ErrSoldOut, booking.ErrAlreadyBooked, hotel.ErrNoRoom, hotel.ErrOverbooked}, late...)

var steps = []Step[*house]{
	{Name: "time passes", Do: func(h *house, r *rand.Rand) error {
		h.clock.Advance(time.Duration(1+r.IntN(16)) * time.Hour)
		return nil
	}},
	{Name: "book", Refusals: refused, Do: arrives("hotel", func(h *house, s hotel.Stay) error { return h.Book(ctx, s) })},
	{Name: "record", Refusals: late, Do: arrives("agent", func(h *house, s hotel.Stay) error { return h.Record(ctx, s) })},
	{Name: "season", Refusals: late, Do: func(h *house, r *rand.Rand) error {
		from, until := h.someNights(r)
		return h.Season(ctx, Pick(r, typeNames), march(from), march(until), Pick(r, []int{1, 2, booking.WholeStock}))
	}},
	{Name: "stop or resume", Refusals: late, Do: func(h *house, r *rand.Rand) error {
		from, until := h.someNights(r)
		return h.SetStopped(ctx, Pick(r, typeNames), march(from), march(until), r.IntN(3) == 0)
	}},
	{Name: "out of order", Refusals: refused, Do: func(h *house, r *rand.Rand) error {
		roomType, night := Pick(r, typeNames), h.tonight()+r.IntN(6)
		room, during := Pick(r, types[roomType]), booking.MustRange(at(night, 15, h.zone), at(night+1, 15, h.zone))
		_, err := h.OutOfOrder(ctx, roomType, room, during)
		if err == nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.outOfOrder[room] = append(h.outOfOrder[room], during)
		}
		return err
	}},
	{Name: "check in", Refusals: late, Do: acts(checkIn)},
	{Name: "check in", Refusals: late, Do: acts(checkIn)},
	{Name: "change room", Refusals: refused, Do: acts(func(h *house, r *rand.Rand, g *guest) ([]booking.Reservation, error) {
		roomType := Pick(r, typeNames)
		return h.Move(ctx, g.ref, roomType, Pick(r, types[roomType]))
	})},
	{Name: "change type", Refusals: refused, Do: acts(func(h *house, r *rand.Rand, g *guest) ([]booking.Reservation, error) {
		return h.Move(ctx, g.ref, Pick(r, typeNames), "")
	})},
	{Name: "extend", Refusals: refused, Do: acts(func(h *house, _ *rand.Rand, g *guest) ([]booking.Reservation, error) {
		rest, err := h.Extend(ctx, g.ref, march(g.departure+1))
		if err == nil {
			g.departure++
		}
		return rest, err
	})},
	{Name: "no-show or early departure", Refusals: late, Do: acts(func(h *house, _ *rand.Rand, g *guest) ([]booking.Reservation, error) {
		err := h.End(ctx, g.ref)
		g.gone = err == nil
		return nil, err
	})},
	{Name: "sync", Do: func(h *house, _ *rand.Rand) error { return h.sync(func() error { return nil }) }},
	{Name: "the site sells", Do: arrives("site", func(h *house, s hotel.Stay) error {
		return h.sync(func() error { h.sold = append(h.sold, s); return nil })
	})},
	{Name: "the site extends", Do: onSite(func(h *house, _ *rand.Rand, g *guest, i int) {
		g.departure++
		h.sold[i].Departure = march(g.departure)
	})},
	{Name: "the site cancels", Do: onSite(func(h *house, _ *rand.Rand, g *guest, i int) {
		g.gone, h.sold = true, slices.Delete(h.sold, i, i+1)
	})},
}

// check compares the manager's record with what is booked.
func (h *house) check(t *testing.T) {
	now, tonight := h.clock.Now(), h.tonight()
	booked := Must(h.store.For(h.tenant).List(ctx, h.db, booking.Filter{Statuses: []booking.Status{booking.Confirmed}, Limit: 1000})).Reservations
	partsAt := func(instant time.Time, ref string) []booking.Reservation {
		return slices.DeleteFunc(slices.Clone(booked), func(r booking.Reservation) bool { return r.Ref != ref || !r.During.Contains(instant) })
	}
	usable := func(instant time.Time, room string) bool {
		return !slices.ContainsFunc(h.outOfOrder[room], func(r booking.Range) bool { return r.Contains(instant) })
	}

	// Each guest has one place each night, or is a reported overbooking. No type has more guests than usable rooms.
	overbookings := Must(h.Overbookings(ctx))
	for night := tonight; night < tonight+8; night++ {
		instant, guestsOf := at(night+1, 15, h.zone).Add(-time.Second), map[string]int{}
		for _, g := range h.guests {
			if g.gone || night < g.arrival || night >= g.departure {
				continue
			}
			switch parts := partsAt(instant, g.ref); {
			case len(parts) == 0 && !now.Before(at(night+1, 0, h.zone)) && strings.HasPrefix(g.ref, siteRefs):
				// Sync reports no clash for a stay from the midnight before its departure.
			case len(parts) == 0:
				assert.True(t, slices.ContainsFunc(h.clashes, func(c ical.Clash) bool { return c.Event.Ref == g.ref }), "%s has no place on night %d", g.ref, night)
			case parts[0].Stock == hotel.Overbooked:
				assert.Contains(t, overbookings, parts[0])
			default:
				assert.Len(t, parts, 1, "%s on night %d", g.ref, night)
				assert.Subset(t, types[parts[0].Stock], parts[0].Rooms)
				guestsOf[parts[0].Stock]++
			}
		}
		for roomType, rooms := range types {
			left := slices.DeleteFunc(slices.Clone(rooms), func(room string) bool { return !usable(instant, room) })
			assert.LessOrEqual(t, guestsOf[roomType], len(left), "%s on night %d", roomType, night)
		}
	}

	// Nobody has the key of a room that is occupied, or out of order.
	keys := map[string]string{}
	for _, g := range h.guests {
		if !g.gone && now.Before(g.keyUntil) {
			assert.Empty(t, keys[g.room], "%s is sent to %s", g.ref, g.room)
			assert.True(t, usable(now, g.room), "%s is sent to %s", g.ref, g.room)
			keys[g.room] = g.ref
		}
	}

	// No hour that has passed is rewritten.
	for instant := at(1, 15, h.zone); instant.Before(now); instant = instant.Add(time.Hour) {
		var sleepers []string
		for _, r := range booked {
			if r.During.Contains(instant) && len(r.Rooms) > 0 {
				sleepers = append(sleepers, fmt.Sprint(r.Rooms, r.Stock, r.Ref))
			}
		}
		slices.Sort(sleepers)
		if before, ok := h.slept[instant]; ok && !slices.Equal(before, sleepers) {
			t.Errorf("at %v the rooms had %v, and now have %v", instant, before, sleepers)
		}
		h.slept[instant] = sleepers
	}
}

func TestTheHotelsRulesHoldWhateverTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	f := open(t)
	f.clock.Set(at(13, 12, Berlin))
	var houses []*house
	for _, zone := range []*time.Location{Berlin, NewYork} {
		h := &house{fixture: f, tenant: zone.String(), zone: zone, outOfOrder: map[string][]booking.Range{}, slept: map[time.Time][]string{}}
		h.Hotel = Must(hotel.Open(ctx, f.db, f.store, h.tenant, zone, types))
		houses = append(houses, h)
	}
	Shuffle(t, houses, steps, func(h *house) { h.check(t) })
	bookingtest.AssertInvariants(t, f.db, f.store)
}
