package ical_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

// In this model the days of June pass, and it is known who each guest really is.

// A habit is how a site turns its guests into a feed.
type habit struct {
	reissues bool // it leaves out the nights that are over, and makes a UID from the dates
	joins    bool // it makes one event of neighbouring nights
	renames  bool // it makes new UIDs for each download
	drops    bool // it leaves out a few guests for an hour
	names    bool // a title is the guest's name, and not the same for all
}

type guest struct {
	number, arrival, departure int
	extended                   bool                  // the host has added a night, which the site does not sell
	checkedIn                  []booking.Reservation // what the host has given the guest
}

// A listing is one event of a download, and who it stands for.
type listing struct {
	ical.Event
	guests []*guest
}

type letting struct {
	flat
	habit
	source    ical.Source
	random    *rand.Rand
	allowance int // how many guests the site takes for a night
	today     int
	guests    []*guest
	made      int               // counts guests and downloads
	firstOf   map[string]*guest // by UID
	seen      map[string]int
}

const hotelDoubles = 9 // more than the site sells, as a cancelled guest keeps a double for a while

func TestGuestsKeepWhatIsTheirsWhateverTheSiteDoes(t *testing.T) {
	for name, h := range map[string]habit{"plain": {}, "reissuing": {reissues: true}, "joining": {reissues: true, joins: true}, "renaming": {renames: true, names: true}, "dropping": {drops: true}} {
		for _, from := range []ical.Source{rental, hotel} {
			if h.joins && from.Stock != "" {
				continue // an event takes one, so joined nights would lose count
			}
			t.Run(name+"/"+from.Room+from.Stock, func(t *testing.T) {
				l := letting{flat: newHotel(t, hotelDoubles), habit: h, source: from, allowance: 1, firstOf: map[string]*guest{}, seen: map[string]int{}}
				if l.random = rand.New(rand.NewPCG(*seed, 35)); from.Stock != "" {
					// Without names, an arrival cannot be told from a guest in the house who leaves on the same day and has lost the UID.
					l.allowance, l.names = 3, h != habit{}
				}
				outcomes := []string{"checked in", "extended by the site", "extended by the host", "split", "replaced"}
				for l.today = 1; l.today <= testdb.Sized(10, 40) || slices.ContainsFunc(outcomes, func(o string) bool { return l.seen[o] == 0 }); l.today++ {
					require.Less(t, l.today, 150, "some outcome never comes: %v", l.seen)
					for _, hour := range []int{0, 9, 10, 16} {
						l.step(hour)
					}
				}
				t.Log(l.seen)
			})
		}
	}
}

func (l *letting) step(hour int) {
	l.clock.Set(inJune(l.today, hour, 15))
	l.guests = slices.DeleteFunc(l.guests, func(g *guest) bool { return !nightsInJune(g.arrival, g.lastDay()).End().After(l.clock.Now()) })
	if hour > 0 {
		l.sell()
	}
	listings := l.download(l.drops && hour == 9)
	events := []ical.Event{june(l.uid("closed"), 190, 200)}
	for _, listed := range listings {
		events = append(events, listed.Event)
	}
	require.Empty(l, l.syncOnce(l.source, events).Clashes)
	live := l.live()
	l.checkGuestsInTheHouse(live)
	for _, listed := range listings {
		l.checkNights(listed, live)
	}
	l.checkNothingSoldIsOnSale(listings)
	for _, listed := range listings {
		l.attend(listed, hour)
	}
}

func (g *guest) lastDay() int {
	if g.extended {
		return g.departure + 1
	}
	return g.departure
}

func (l *letting) hasRoom(arrival, departure int) bool {
	for night := arrival; night < departure; night++ {
		if len(slices.DeleteFunc(slices.Clone(l.guests), func(g *guest) bool { return night < g.arrival || night >= g.lastDay() })) >= l.allowance {
			return false
		}
	}
	return true
}

// sell is what guests do on the site between two downloads.
func (l *letting) sell() {
	l.made++
	arrival := l.today + l.random.IntN(7)
	next := &guest{number: l.made, arrival: arrival, departure: arrival + 1 + l.random.IntN(4)}
	if i := l.random.IntN(len(l.guests) + 1); i < len(l.guests) {
		switch g := l.guests[i]; {
		case l.random.IntN(2) == 0:
			if g.departure > l.today && !g.extended && l.hasRoom(g.departure, g.departure+1) {
				g.departure++
				l.seen["extended by the site"] += min(len(g.checkedIn), 1)
			}
		case l.joins && g.arrival <= l.today: // the event would go, and with it the last morning of the guest before
		case l.clock.Now().Before(inJune(g.arrival, 15, 0)):
			if l.guests = slices.Delete(l.guests, i, i+1); l.random.IntN(2) == 0 {
				next.arrival, next.departure = g.arrival, g.departure
				l.seen["replaced"]++
			}
		}
	}
	if l.hasRoom(next.arrival, next.departure) {
		l.guests = append(l.guests, next)
	}
	slices.SortStableFunc(l.guests, func(a, b *guest) int { return a.arrival - b.arrival })
}

func (l *letting) uid(stem string) string {
	if l.made++; l.renames {
		return fmt.Sprint(stem, "#", l.made)
	}
	return stem
}

func (l *letting) download(dropping bool) (listings []listing) {
	var parties [][]*guest
	for _, g := range l.guests {
		last := len(parties) - 1
		switch {
		case g.departure <= l.today || dropping && l.random.IntN(3) == 0:
		case l.joins && last >= 0 && parties[last][len(parties[last])-1].departure == g.arrival:
			parties[last] = append(parties[last], g)
		default:
			parties = append(parties, []*guest{g})
		}
	}
	for _, party := range parties {
		arrival, departure, stem, title := party[0].arrival, party[len(party)-1].departure, "", "Reserved"
		for _, g := range party {
			stem += fmt.Sprint(g.number, "+")
		}
		if l.reissues {
			arrival = max(arrival, l.today)
			stem += fmt.Sprint(arrival, "-", departure)
		}
		if l.names {
			title = fmt.Sprint("Guest ", party[0].number)
		}
		e := titled(title, june(l.uid(stem), arrival, departure))
		l.firstOf[e.Ref], listings = party[0], append(listings, listing{e, party})
	}
	return listings
}

// reservationsOf returns those that were booked for a listing's guests. The feed does not say where one of two joined guests leaves.
func (l *letting) reservationsOf(listed listing, live []booking.Reservation) []booking.Reservation {
	return slices.DeleteFunc(slices.Clone(live), func(r booking.Reservation) bool {
		joined := l.joins && l.firstOf[r.Ref] != nil && inJune(l.firstOf[r.Ref].arrival, 15, 0).Before(l.clock.Now())
		return !joined && !slices.Contains(listed.guests, l.firstOf[r.Ref])
	})
}

func covering(all []booking.Reservation, night int) int {
	return slices.IndexFunc(all, func(r booking.Reservation) bool { return r.During.Contains(inJune(night, 23, 0)) })
}

// checkNights requires that each night is in a reservation that was made for this guest, so that nobody inherits another's.
func (l *letting) checkNights(listed listing, live []booking.Reservation) {
	own := l.reservationsOf(listed, live)
	for _, g := range listed.guests {
		for night := max(g.arrival, l.today); night < g.departure; night++ {
			require.GreaterOrEqual(l, covering(own, night), 0, "night %d of %v, on day %d, is not in %v", night, listed.Ref, l.today, own)
		}
	}
}

func (l *letting) checkGuestsInTheHouse(live []booking.Reservation) {
	for _, g := range l.guests {
		var kept []booking.Reservation
		for _, given := range g.checkedIn {
			i := slices.Index(idsOf(live), given.ID)
			require.GreaterOrEqual(l, i, 0, "%v is cancelled on day %d", given, l.today)
			require.Equal(l, given.Rooms, live[i].Rooms)
			require.Equal(l, given.Metadata, live[i].Metadata)
			require.Equal(l, given.During.Start(), live[i].During.Start())
			kept = append(kept, live[i])
		}
		for night := g.arrival; kept != nil && night < g.lastDay() && !l.mayBeDropped(g, night); night++ {
			require.GreaterOrEqual(l, covering(kept, night), 0, "night %d, on day %d, is not in %v", night, l.today, kept)
		}
	}
}

// mayBeDropped reports whether a night may have been sold in the hour for which the guest is left out.
func (l *letting) mayBeDropped(g *guest, night int) bool {
	return l.drops && l.clock.Now().In(berlin).Hour() == 9 && !g.extended && night == g.departure-1
}

func (l *letting) checkNothingSoldIsOnSale(listings []listing) {
	var nights []booking.Range
	var most []int
	for night := l.today; night < l.today+12; night++ {
		left := map[bool]int{true: 1, false: hotelDoubles}[l.source.Room != ""]
		for _, g := range l.guests {
			known := l.firstOf[fmt.Sprint(g.number, "+")] != nil || slices.ContainsFunc(listings, func(listed listing) bool { return slices.Contains(listed.guests, g) })
			if known && g.arrival <= night && night < g.lastDay() && !l.mayBeDropped(g, night) {
				left--
			}
		}
		nights, most = append(nights, nightsInJune(night, night+1)), append(most, left)
	}
	for i, left := range must(l.store.Left(l.Context(), l.db, booking.Search{Stock: l.source.Stock, Rooms: roomsOf(l.source)}, nights)) {
		require.LessOrEqual(l, left, most[i], "%v is on sale on day %d", nights[i], l.today)
	}
}

// attend is what the host does for a listing's first guest.
func (l *letting) attend(listed listing, hour int) {
	g := listed.guests[0]
	if g.checkedIn == nil {
		if hour != 16 && l.random.IntN(9) > 0 || hour == 16 && g.arrival != l.today {
			return
		}
		own := l.reservationsOf(listed, l.live())
		r := own[covering(own, max(g.arrival, l.today))]
		if r.Metadata == nil {
			r = must(l.store.Edit(l.Context(), l.db, r.ID, r.Version, booking.Edits{Metadata: fmt.Appendf(nil, `{"door": %d}`, g.number)}))
		}
		if hour == 16 {
			if l.source.Stock != "" {
				r = l.move(r, booking.Change{Rooms: []string{fmt.Sprint("room ", g.number)}})
			}
			g.checkedIn = []booking.Reservation{r}
			l.seen["checked in"]++
		}
		return
	}
	last := must(l.store.Get(l.Context(), l.db, g.checkedIn[len(g.checkedIn)-1].ID))
	switch action := l.random.IntN(8); {
	case action == 0 && !g.extended && l.hasRoom(g.departure, g.departure+1):
		longer := booking.Change{During: booking.MustRange(last.During.Start(), inJune(g.departure+1, 11, 0))}
		_, err := l.store.Move(l.Context(), l.db, last.ID, last.Version, longer)
		if g.extended = err == nil; g.extended {
			l.seen["extended by the host"]++
		} else {
			require.ErrorIs(l, err, booking.ErrAlreadyBooked, "by a cancelled stay that waits for Grace")
		}
	case action == 1 && hour == 16 && g.departure > l.today+1:
		_, after, err := l.store.Split(l.Context(), l.db, last.ID, last.Version, inJune(l.today+1, 12, 0))
		require.NoError(l, err)
		g.checkedIn = append(g.checkedIn, after)
		l.seen["split"]++
	}
}
