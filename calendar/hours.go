package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/booking/booking"
)

const (
	maxOpenings   = 100
	maxDated      = 1000
	maxWindowDays = 1000
)

// Hours are weekly opening hours in one zone.
type Hours struct {
	Zone *time.Location

	// Weekly has up to 100 openings, which may touch but not overlap. If it is empty,
	// only the openings in Dated apply.
	Weekly []Opening

	// Closed are dates on which no opening starts. An opening that started the night
	// before still runs to its end.
	Closed []Date

	// Dated has up to 1,000 openings for single dates, to open a Sunday or close early.
	// A date's own openings replace all the weekly openings that start on that date.
	Dated []DatedOpening `json:",omitempty"`
}

// A DatedOpening is an [Opening] on one date.
type DatedOpening struct {
	Date     Date
	From, To TimeOfDay
}

// An Opening starts at From on each of Days. If To is not after From it ends on
// the next day: 22:00 to 06:00 is a night, and 00:00 to 00:00 a whole day.
type Opening struct {
	Days     []time.Weekday
	From, To TimeOfDay
}

// clocks returns the ends of o as readings of the clock from its day's midnight.
func (o Opening) clocks() (from, to time.Duration) {
	from, to = o.From.sinceMidnight(), o.To.sinceMidnight()
	if to <= from {
		to += fullDay
	}
	return from, to
}

// Open returns, in order, the parts of the range within that are open. Openings that touch are joined into one
// range. The range within may be at most 1,000 days long.
func (h Hours) Open(within booking.Range) ([]booking.Range, error) {
	if within.IsZero() {
		return nil, invalid("within", "is the zero Range")
	}
	spells, err := h.spells("within", within)
	if err != nil {
		return nil, err
	}
	return join(spells, within), nil
}

// A spell is an Opening on one day.
type spell struct {
	day        day
	from, to   time.Duration // by the clock
	start, end time.Time
}

// spells returns, by start, the spells that overlap the window.
func (h Hours) spells(field string, window booking.Range) ([]spell, error) {
	week, weekErr := h.week()
	closed, closedErr := newDaySet("Closed", h.Closed)
	if err := cmp.Or(checkZone("Zone", h.Zone), weekErr, closedErr); err != nil {
		return nil, err
	}
	openings, err := h.schedule(week, closed)
	if err != nil {
		return nil, err
	}
	if window.Duration() > maxWindowDays*fullDay {
		return nil, invalid(field, fmt.Sprintf("spans more than %d days", maxWindowDays))
	}

	// Look at dates on both sides of the window. A night's opening can start the day before, which is two dates back
	// if the zone skipped a date. And where the clocks go back over midnight, the next day's opening can fall inside it.
	first, last := DateOf(window.Start().In(h.Zone)).day()-2, DateOf(window.End().In(h.Zone)).day()+1
	var spells []spell
	for d := first; d <= last; d++ {
		if !d.existsIn(h.Zone) {
			continue
		}
		for _, o := range openings.on(d) {
			from, to := o.clocks()
			s := spell{d, from, to, d.at(from, h.Zone), d.at(to, h.Zone)}
			// A start that the clocks skip moves forward, which can put it after the opening's end.
			if s.start.Before(s.end) && s.start.Before(window.End()) && s.end.After(window.Start()) {
				spells = append(spells, s)
			}
		}
	}
	slices.SortFunc(spells, func(a, b spell) int { return a.start.Compare(b.start) })
	return spells, nil
}

// week checks the openings and returns them by weekday.
func (h Hours) week() (week [7][]Opening, err error) {
	if len(h.Weekly) > maxOpenings {
		return week, invalid("Weekly", fmt.Sprintf("has more than %d openings", maxOpenings))
	}
	for i, o := range h.Weekly {
		field := fmt.Sprintf("Weekly[%d]", i)
		days, err := newWeekdaySet(field+".Days", o.Days)
		if len(o.Days) == 0 {
			err = invalid(field+".Days", "is empty")
		}
		if err := cmp.Or(err, o.From.check(field+".From"), o.To.check(field+".To")); err != nil {
			return week, err
		}
		for weekday, open := range days {
			if open {
				week[weekday] = append(week[weekday], o)
			}
		}
	}
	return week, checkDisjoint(week)
}

// checkDisjoint sorts each day's openings and refuses any that overlap, because the
// time that they shared would have two grids of slots.
func checkDisjoint(week [7][]Opening) error {
	var openUntil time.Duration
	for n := range 8 { // Sunday comes twice, to meet Saturday night
		openings, midnight := week[n%7], time.Duration(n)*fullDay
		sortByStart(openings)
		for _, o := range openings {
			from, to := o.clocks()
			if midnight+from < openUntil {
				return invalid("Weekly", fmt.Sprintf("has openings that overlap on %s at %s", time.Weekday(n%7), o.From))
			}
			openUntil = midnight + to
		}
	}
	return nil
}

func sortByStart(openings []Opening) {
	slices.SortFunc(openings, func(a, b Opening) int { return cmp.Compare(a.From.sinceMidnight(), b.From.sinceMidnight()) })
}

// join returns the time that the spells cover, cut to the window.
func join(spells []spell, window booking.Range) []booking.Range {
	var open []booking.Range
	for _, s := range spells {
		start, end := later(s.start, window.Start()), earlier(s.end, window.End())
		if n := len(open) - 1; n >= 0 && !start.After(open[n].End()) {
			start, end, open = open[n].Start(), later(end, open[n].End()), open[:n]
		}
		open = append(open, booking.MustRange(start, end))
	}
	return open
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
