package ical

import (
	"slices"
	"time"
)

// A revision is an event with RANGE=THISANDFUTURE. Each date of its series from the one that it names is
// shifted as that one is, and gets its length, title and marks. A date with a replacement of its own keeps that.
type revision struct {
	from  time.Time // the start that the series gave that date
	shift int64     // in seconds, by the clock of event.zone
	event *vevent
}

func newRevision(series, e *vevent) revision {
	wall, instant := series.dateReplacedBy(e)
	revised, start := *e, e.start.wall
	if e.cancelled {
		return revision{from: instant, event: e}
	} else if !series.start.isDate && !e.start.isDate { // the series keeps to its own clocks, whichever this is written in
		revised.zone, start = series.zone, wallOf(e.start.in(e.zone), series.zone)
	}
	return revision{from: instant, shift: start.Unix() - wall.Unix(), event: &revised}
}

// revisions are a series', in the order of their dates.
type revisions []revision

// revisionsOf takes replacements with the latest edition first, and keeps that for each date.
func revisionsOf(series *vevent, replacements []*vevent) (all revisions) {
	for _, e := range replacements {
		if e.revisesFuture {
			all = append(all, newRevision(series, e))
		}
	}
	slices.SortStableFunc(all, func(a, b revision) int { return a.from.Compare(b.from) })
	return slices.CompactFunc(all, func(a, b revision) bool { return a.from.Equal(b.from) })
}

// standIns is for someone who was invited from some date on, and so has no series, but only revisions
// that list their own dates. It takes replacements with the latest edition first, and returns those revisions and the others.
func standIns(replacements []*vevent) (series, others []*vevent) {
	seen := map[moment]bool{}
	for _, e := range replacements {
		switch {
		case !e.revisesFuture || !e.recurs():
			others = append(others, e)
		case !seen[*e.replaces]:
			seen[*e.replaces], series = true, append(series, e)
		}
	}
	return series, others
}

// at returns the revision that governs a date of the series, if there is one.
func (all revisions) at(instant time.Time) (revision, bool) {
	n, exact := slices.BinarySearchFunc(all, instant, func(r revision, t time.Time) int { return r.from.Compare(t) })
	if !exact {
		n--
	}
	if n < 0 {
		return revision{}, false
	}
	return all[n], true
}

// reach returns the readings of the series' clock between which a date has to start, to touch the window once it is revised.
func (all revisions) reach(start, end time.Time, l length) (first, last time.Time) {
	before, after := l.inSeconds(), int64(0)
	for _, r := range all {
		before, after = max(before, r.shift+r.event.length.inSeconds()), max(after, -r.shift)
	}
	return time.Unix(start.Unix()-before, 0).UTC().Add(-anyZone), time.Unix(end.Unix()+after, 0).UTC().Add(anyZone)
}
