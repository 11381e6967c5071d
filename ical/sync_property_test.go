package ical_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

var seed = flag.Uint64("seed", 1, "the seed of the property tests")

// The model counts whole days, of which there are few, so that events collide.
const modelDays = 24

// A daySet has a bit for each day.
type daySet uint64

func dayNumber(t time.Time) int { return int(t.Sub(year2027.Start()) / (24 * time.Hour)) }

func daysOf(r booking.Range) daySet { return 1<<dayNumber(r.End()) - 1<<dayNumber(r.Start()) }

// A modelEvent is one event as the manual describes it.
type modelEvent struct {
	last         ical.Event // its Ref is the one that the feed last used
	ids          []booking.ID
	owed         daySet
	placed       bool // it had some of its time after the last Sync
	missingSince time.Time
}

// wanted is the table in docs/ical.md. The event has some days now, as the host has left it.
func (m *modelEvent) wanted(has daySet, e ical.Event) daySet {
	was, now, want := daysOf(m.last.During), daysOf(e.During), has
	if !m.placed || has&was != 0 {
		want |= m.owed
	}
	if e.Ref != m.last.Ref {
		want |= now
	}
	first, past := bits.TrailingZeros64(uint64(want)), bits.Len64(uint64(want))
	movesStart, movesEnd, limit := !e.During.Start().Equal(m.last.During.Start()), !e.During.End().Equal(m.last.During.End()), ^daySet(0)
	if movesStart {
		first = dayNumber(e.During.Start())
		limit &^= 1<<first - 1
	}
	if movesEnd {
		past = dayNumber(e.During.End())
		limit &= 1<<past - 1
	}
	if kept := want & limit; kept != 0 {
		want = kept
		near := kept&(was|now) != 0
		for day := first; near && movesStart && kept>>day&1 == 0; day++ {
			want |= 1 << day
		}
		for day := past - 1; near && movesEnd && kept>>day&1 == 0; day-- {
			want |= 1 << day
		}
	} else if want != 0 && movesStart && movesEnd {
		want = now
	}
	return want | now&^was
}

// A modelSource is a source, its feed, and what it has been told.
type modelSource struct {
	ical.Source
	feed   []ical.Event
	events map[string]*modelEvent
}

// A world has two rooms and two stocks, each with a source of the same name. One stock has a second source.
type world struct {
	flat
	random  *rand.Rand
	sources []*modelSource
	seen    map[string]int
}

// Feeds change, vanish and come back, while the host changes their reservations and sells directly, between Syncs and during them.
func TestSyncAgreesWithAModel(t *testing.T) {
	for round := range uint64(testdb.Sized(1, 2)) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			w := world{flat: newHotel(t, 3), random: rand.New(rand.NewPCG(*seed, round)), seen: map[string]int{}}
			require.NoError(t, w.store.DefineStock(t.Context(), w.db, "suite", 2))
			for _, from := range []ical.Source{{Room: "flat"}, {Room: "annex"}, {Stock: "double"}, {Stock: "suite"}, {Name: "other", Stock: "double"}} {
				from.Name = cmp.Or(from.Name, "site")
				w.sources = append(w.sources, &modelSource{Source: from, events: map[string]*modelEvent{}})
			}
			outcomes := []string{"clash", "missing", "back", "cancelled after grace", "cancelled at once", "overridden", "moved after the host", "renamed", "waited"}
			for step := 0; step < 120 || slices.ContainsFunc(outcomes, func(o string) bool { return w.seen[o] == 0 }); step++ {
				require.Less(t, step, 700, "some outcome never comes: %v", w.seen)
				w.clock.Advance(time.Duration(w.random.IntN(60)) * time.Minute)
				w.sellDirectly()
				w.step(w.sources[w.random.IntN(len(w.sources))])
			}
			t.Log(w.seen)
		})
	}
}

func (w world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w world) someDays(longest int) booking.Range {
	from := w.random.IntN(modelDays - longest)
	return nights(from, from+1+w.random.IntN(longest))
}

// withAnEndMoved keeps at least one day.
func (w world) withAnEndMoved(r booking.Range) booking.Range {
	from, to := dayNumber(r.Start()), dayNumber(r.End())
	if shift := w.random.IntN(5) - 2; w.oneIn(2) {
		return nights(min(max(from+shift, 0), to-1), to)
	} else {
		return nights(from, max(min(to+shift, modelDays), from+1))
	}
}

func (w world) sellDirectly() {
	direct := slices.DeleteFunc(w.live(), func(r booking.Reservation) bool { return r.Ref != "" })
	place := w.sources[w.random.IntN(len(w.sources))]
	q := booking.Request{Stock: place.Stock, Rooms: roomsOf(place.Source), During: w.someDays(3)}
	if w.oneIn(3) {
		q.Details.Buffer.After = 24 * time.Hour
	}
	switch n := w.random.IntN(5); {
	case n < 2 && len(direct) > 0:
		must(w.store.Cancel(w.Context(), w.db, direct[w.random.IntN(len(direct))].ID, booking.AnyVersion))
	case n == 2:
		require.NoError(w, w.store.Allot(w.Context(), w.db, "double", []booking.Allotment{{During: w.someDays(6), Quantity: w.random.IntN(4) - 1}}))
	default:
		must(w.store.BookEach(w.Context(), w.db, []booking.Request{q}))
	}
}

func roomsOf(s ical.Source) []string {
	return slices.DeleteFunc([]string{s.Room}, func(room string) bool { return room == "" })
}

// download changes the feed, and returns all of it, or now and then only some.
func (w world) download(s *modelSource) []ical.Event {
	s.feed = slices.DeleteFunc(s.feed, func(ical.Event) bool { return w.oneIn(8) })
	newRef, renamesAll := func() string { return fmt.Sprint(w.random.Uint64()) }, w.oneIn(8)
	for i, e := range s.feed {
		if renamesAll || w.oneIn(12) {
			s.feed[i].Ref = newRef()
		}
		switch w.random.IntN(12) {
		case 0, 1:
			s.feed[i].During = w.withAnEndMoved(e.During)
		case 2:
			s.feed[i].During = w.someDays(4)
		case 3:
			s.feed[i].Title = fmt.Sprint("title ", w.random.IntN(9))
		}
	}
	for range 2 {
		if w.random.IntN(5) >= len(s.feed) {
			s.feed = append(s.feed, ical.Event{Ref: newRef(), During: w.someDays([]int{2, 3, 8}[w.random.IntN(3)])})
		}
	}
	if w.oneIn(5) {
		return s.feed[:w.random.IntN(2)]
	}
	return s.feed
}

// meddle has the host change one of a source's reservations. The change may be refused.
func (w world) meddle(tx booking.Querier, s *modelSource) {
	refs := append(slices.Sorted(maps.Keys(s.events)), "none")
	m, ctx := s.events[refs[w.random.IntN(len(refs))]], w.Context()
	parts := m.partsIn(w.liveIn(tx))
	if parts == nil {
		return
	}
	r, host := parts[w.random.IntN(len(parts))], w.store
	host.IgnoreAllotments = true
	var to booking.Change
	switch w.random.IntN(10) {
	case 0:
		must(host.Cancel(ctx, tx, r.ID, r.Version))
	case 1:
		require.NoError(w, host.Delete(ctx, tx, r.ID))
	case 2:
		must(host.Edit(ctx, tx, r.ID, r.Version, []booking.Edits{{Title: new("the host's")}, {Owner: new("the host")}}[w.random.IntN(2)]))
	case 3, 4:
		if _, after, err := host.Split(ctx, tx, r.ID, r.Version, r.During.Start().Add(24*time.Hour)); err == nil {
			m.ids = append(m.ids, after.ID)
		}
	case 5:
		to.Rooms = []string{[]string{"flat", "annex", "101"}[w.random.IntN(3)]}
	case 6:
		to.Stock = []string{"double", "suite"}[w.random.IntN(2)]
	case 7:
		to.During = w.someDays(4)
	default:
		to.During = w.withAnEndMoved(r.During)
	}
	_, err := host.Move(ctx, tx, r.ID, booking.AnyVersion, to)
	require.Contains(w, []string{"", "invalid", "already_booked", "sold_out"}, booking.Code(err))
}

func (m *modelEvent) partsIn(all []booking.Reservation) (parts []booking.Reservation) {
	for _, r := range all {
		if m != nil && slices.Contains(m.ids, r.ID) {
			parts = append(parts, r)
		}
	}
	return parts
}

func daysHeld(parts []booking.Reservation) (held daySet) {
	for _, r := range parts {
		held |= daysOf(r.During)
	}
	return held
}

// step syncs a source, and checks the outcome.
func (w world) step(s *modelSource) {
	feed := w.download(s)
	w.meddle(w.db, s)
	w.meddle(w.db, s)
	var before []booking.Reservation
	var report ical.Report
	alone := !w.oneIn(3)
	if alone {
		before, report = w.live(), w.syncTwice(s.Source, feed...)
	} else {
		tx := must(w.db.Begin(w.Context()))
		w.meddle(tx, s)
		before = w.liveIn(tx)
		var waited bool
		if report, waited = w.during(tx, func() ical.Report { return w.syncOnce(s.Source, feed) }); waited {
			w.seen["waited"]++
		}
	}
	after, accounted := w.live(), map[booking.ID]bool{}
	account := func(m *modelEvent) {
		for _, id := range m.ids {
			accounted[id] = true
		}
	}

	events := s.byFirstRef(feed)
	missing := w.checkGone(s, events, after, account)
	var kept []booking.ID
	for _, ref := range slices.Sorted(maps.Keys(events)) {
		e, m := events[ref], s.events[ref]
		if m == nil {
			m = &modelEvent{last: e, owed: daysOf(e.During)}
			s.events[ref] = m
		}
		had, missingSince := m.partsIn(before), m.missingSince
		m.ids = append(m.ids, idsOf(slices.DeleteFunc(slices.Clone(report.Booked), func(r booking.Reservation) bool { return r.Ref != ref }))...)
		account(m)
		w.checkBusy(s, m, e, had, m.partsIn(after), report, alone, slices.Contains(missing, ref))
		if slices.Contains(missing, ref) {
			kept, m.missingSince = append(kept, idsOf(m.partsIn(after))...), missingSince
		} else if !missingSince.IsZero() {
			w.seen["back"]++
		}
	}
	if alone {
		require.ElementsMatch(w, kept, idsOf(report.Missing), "missing")
	}
	isAccounted := func(r booking.Reservation) bool { return accounted[r.ID] }
	require.Equal(w, slices.DeleteFunc(before, isAccounted), slices.DeleteFunc(after, isAccounted), "others' reservations")
}

func idsOf(all []booking.Reservation) (ids []booking.ID) {
	for _, r := range all {
		ids = append(ids, r.ID)
	}
	return ids
}

// byFirstRef returns the events of a download under the Refs that their reservations have. No stay has begun in this model.
func (s *modelSource) byFirstRef(feed []ical.Event) map[string]ical.Event {
	var current, missing []string
	for _, ref := range slices.Sorted(maps.Keys(s.events)) {
		if s.events[ref].missingSince.IsZero() {
			current = append(current, ref)
		} else {
			missing = append(missing, ref)
		}
	}
	paired := func(refs []string, isSame func(last, e ical.Event) bool) (events map[string]ical.Event, pairs int) {
		events, left := map[string]ical.Event{}, slices.Clone(feed)
		for _, ref := range refs {
			if i := slices.IndexFunc(left, func(e ical.Event) bool { return isSame(s.events[ref].last, e) }); i >= 0 {
				events[ref] = left[i]
				left = slices.Delete(left, i, i+1)
			}
		}
		for _, e := range left {
			events[e.Ref] = e
		}
		return events, len(feed) - len(left)
	}
	all, voters := slices.Concat(current, missing), current
	if current == nil {
		voters = missing
	}
	events, kept := paired(all, func(last, e ical.Event) bool { return last.Ref == e.Ref })
	isAlike := func(last, e ical.Event) bool { return last.During == e.During && last.Title == e.Title }
	if _, back := paired(voters, isAlike); kept == 0 && 2*back >= len(voters) {
		events, _ = paired(all, isAlike)
	}
	return events
}

// checkGone checks the events that the download lacks. It returns those that wait for Grace, and adds them to the events as they last were.
func (w world) checkGone(s *modelSource, events map[string]ical.Event, after []booking.Reservation, account func(*modelEvent)) (missing []string) {
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(s.events)), func(ref string) bool { return events[ref].Ref != "" })
	var soldAgain daySet
	for ref, e := range events {
		if m := s.events[ref]; m == nil {
			soldAgain |= daysOf(e.During)
		} else {
			soldAgain |= daysOf(e.During) &^ daysOf(m.last.During)
		}
	}
	for _, ref := range lost {
		m, now := s.events[ref], w.clock.Now()
		atOnce := s.Room != "" && soldAgain&daysOf(m.last.During) != 0
		account(m)
		if m.missingSince = cmp.Or(m.missingSince, now); !atOnce && now.Sub(m.missingSince) < 6*time.Hour {
			if m.owed != 0 && !w.hasTitle(m) {
				m.last.Title = ""
			}
			events[ref], missing = m.last, append(missing, ref)
			w.seen["missing"]++
			continue
		}
		require.Empty(w, m.partsIn(after), "%v has gone", m.last)
		w.seen[map[bool]string{true: "cancelled at once", false: "cancelled after grace"}[atOnce]]++
		delete(s.events, ref)
	}
	return missing
}

// hasTitle reports whether a reservation of any status still has an event's title, as Sync stores only its digest.
func (w world) hasTitle(m *modelEvent) bool {
	return slices.ContainsFunc(m.ids, func(id booking.ID) bool {
		r, err := w.store.Get(w.Context(), w.db, id)
		return err == nil && r.Title == m.last.Title
	})
}

// checkBusy checks an event of the download, and brings the model up to date. Beside an open transaction, Sync cannot see what that frees or changes.
func (w world) checkBusy(s *modelSource, m *modelEvent, e ical.Event, had, has []booking.Reservation, report ical.Report, alone, missing bool) {
	want, held := m.wanted(daysHeld(had), e), daysHeld(has)
	require.Zero(w, held&^want, "%v has time that it should not: %v, before %v, as %+v", e, has, had, m)
	require.Zero(w, held&^(daysHeld(had)|m.owed|daysOf(e.During)), "%v has taken time that neither the feed nor the host gave it: %v", e, has)
	require.Zero(w, daysHeld(had)&want&^held, "%v has lost time: %v, before %v", e, has, had)
	if m.last.During == e.During && m.last.Title == e.Title && want == daysHeld(had) {
		require.Equal(w, had, has, "%v is unchanged", e)
	}
	for _, r := range has {
		if i := slices.Index(idsOf(had), r.ID); i >= 0 {
			title := map[bool]string{true: e.Title, false: had[i].Title}[had[i].Title == m.last.Title]
			require.Equal(w, []string{title, had[i].Owner}, []string{r.Title, r.Owner}, "%v was %v, as %+v", r, had[i], m)
			require.True(w, !r.During.Overlaps(had[i].During) || r.Stock == had[i].Stock && slices.Equal(r.Rooms, had[i].Rooms), "%v was %v", r, had[i])
		}
	}

	var lacking []booking.Range
	for day := range modelDays {
		if (want&^held)>>day&1 == 1 {
			lacking = append(lacking, nights(day, day+1))
		}
	}
	clash := slices.IndexFunc(report.Clashes, func(c ical.Clash) bool { return c.Event.Ref == e.Ref })
	require.Equal(w, lacking != nil, clash >= 0, "%v lacks %v", e, lacking)
	if clash >= 0 && alone {
		require.True(w, report.Clashes[clash].Conflict.During.Overlaps(lacking[0]))
		recorder := w.store
		recorder.IgnoreAllotments = true
		left := must(recorder.Left(w.Context(), w.db, booking.Search{Stock: s.Stock, Rooms: roomsOf(s.Source)}, lacking))
		require.Equal(w, make([]int, len(lacking)), left, "some of %v is on sale", e)
		w.seen["clash"]++
	}
	if alone && !missing && want != daysOf(e.During) {
		require.Subset(w, idsOf(report.Overridden), idsOf(has))
		w.seen[map[bool]string{true: "overridden", false: "moved after the host"}[m.last.During == e.During]]++
	}
	if e.Ref != m.last.Ref {
		w.seen["renamed"]++
	}
	// Sync forgets a part that it has cancelled itself.
	ids := slices.DeleteFunc(m.ids, func(id booking.ID) bool { return slices.Contains(idsOf(report.Cancelled), id) })
	*m = modelEvent{last: e, ids: ids, owed: want &^ held, placed: held&daysOf(e.During) != 0}
}
