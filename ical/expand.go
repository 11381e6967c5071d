package ical

import (
	"fmt"
	"iter"
	"slices"
	"time"

	ics "github.com/arran4/golang-ical"
)

// A budget is the steps that a file's rules have left. Expanding stops when it runs out.
type budget int

func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return *b >= 0
}

func (b *budget) err() error {
	if *b < 0 {
		return fmt.Errorf("reading the calendar's dates and rules takes more than %d steps; ask for a shorter window", maxSteps)
	}
	return nil
}

// readings yields, in order, the readings of the wall clock that the rule gives after its start,
// up to last. It may leave out those before first. The start uses up one of COUNT, and UNTIL is
// the caller's to apply, as that takes a zone.
func (r *rule) readings(first, last time.Time, steps *budget) iter.Seq[time.Time] {
	if r.until != nil && r.until.wall.Add(2*day).Before(last) {
		last = r.until.wall.Add(2 * day)
	}
	return func(yield func(time.Time) bool) {
		n, count := 0, 1
		if r.Count == 0 && first.After(r.start) {
			n = r.periodOf(first) / r.Interval * r.Interval
		}
		for ; !r.periodStart(n).After(last) && steps.spend(1); n += r.Interval {
			for wall := range r.inPeriod(n, steps) {
				if wall.After(last) || count == r.Count {
					return
				} else if wall.After(r.start) {
					if count++; !yield(wall) {
						return
					}
				}
			}
		}
	}
}

// periodStart returns the start of the nth year, month, week, day or hour after the one that has the rule's start.
func (r *rule) periodStart(n int) time.Time {
	year, month, date := r.start.Date()
	hour := 0
	switch r.Freq {
	case ics.FrequencyYearly:
		year, month, date = year+n, time.January, 1
	case ics.FrequencyMonthly:
		month, date = month+time.Month(n), 1
	case ics.FrequencyWeekly:
		date += 7*n - r.intoWeek(r.start)
	case ics.FrequencyDaily:
		date += n
	default:
		hour = r.start.Hour() + n
	}
	return time.Date(year, month, date, hour, 0, 0, 0, time.UTC)
}

// periodOf undoes periodStart, for any reading in the period.
func (r *rule) periodOf(wall time.Time) int {
	years, hours := wall.Year()-r.start.Year(), int((wall.Unix()-r.periodStart(0).Unix())/3600)
	switch r.Freq {
	case ics.FrequencyYearly:
		return years
	case ics.FrequencyMonthly:
		return 12*years + int(wall.Month()-r.start.Month())
	case ics.FrequencyWeekly:
		return hours / (7 * 24)
	case ics.FrequencyDaily:
		return hours / 24
	}
	return hours
}

// intoWeek returns how many days of its week come before d.
func (r *rule) intoWeek(d time.Time) int {
	return (int(d.Weekday()) - slices.Index(weekdays, r.Wkst) + 7) % 7
}

// inPeriod yields the nth period's readings, which are every time of the rule on each of its days.
func (r *rule) inPeriod(n int, steps *budget) iter.Seq[time.Time] {
	start, end, hours := r.periodStart(n), r.periodStart(n+1), r.ByHour
	var days []time.Time
	for d := start.Truncate(day); d.Before(end) && steps.spend(1+len(r.ByDay)/8); d = d.Add(day) {
		if year, month, _ := d.Date(); !has(r.ByMonth, int(month), 0) {
			d = time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC)
		} else if r.takes(d) {
			days = append(days, d)
		}
	}
	if r.Freq == ics.FrequencyHourly {
		if hours = []int{start.Hour()}; !has(r.ByHour, start.Hour(), -1) {
			days = nil
		}
	}
	perHour := len(r.ByMinute) * len(r.BySecond)
	perDay := len(hours) * perHour
	return func(yield func(time.Time) bool) {
		for i := range r.positions(len(days)*perDay, steps) {
			seconds := 3600*hours[i%perDay/perHour] + 60*r.ByMinute[i%perHour/len(r.BySecond)] + r.BySecond[i%len(r.BySecond)]
			if !steps.spend(1) || !yield(days[i/perDay].Add(time.Duration(seconds)*time.Second)) {
				return
			}
		}
	}
}

// positions yields the indexes, below size, that BYSETPOS picks.
func (r *rule) positions(size int, steps *budget) iter.Seq[int] {
	if r.BySetPos == nil {
		return func(yield func(int) bool) {
			for i := 0; i < size && yield(i); i++ {
			}
		}
	}
	steps.spend(len(r.BySetPos))
	var picked []int
	for _, n := range r.BySetPos {
		if 0 < n && n <= size {
			picked = append(picked, n-1)
		} else if -size <= n && n < 0 {
			picked = append(picked, size+n)
		}
	}
	slices.Sort(picked)
	return slices.Values(slices.Compact(picked))
}

// takes reports whether a day of one of the rule's months fits its other parts.
func (r *rule) takes(d time.Time) bool {
	inMonth, inYear := placeInMonth(d), placeInYear(d)
	if !has(r.ByMonthDay, inMonth.first, inMonth.last) || !has(r.ByYearDay, inYear.first, inYear.last) {
		return false
	}
	if r.ByWeekNo != nil { // a week belongs to the year of its fourth day
		if week := placeInYear(d.AddDate(0, 0, 3-r.intoWeek(d))).inWeeks(); !has(r.ByWeekNo, week.first, week.last) {
			return false
		}
	}
	nth := inMonth.inWeeks()
	if r.Freq == ics.FrequencyYearly && r.ByMonth == nil {
		nth = inYear.inWeeks()
	}
	weekday := weekdays[d.Weekday()]
	return r.ByDay == nil || slices.ContainsFunc(r.ByDay, func(w ics.WeekdayNum) bool {
		return w.Day == weekday && (w.OrdWeek == 0 || w.OrdWeek == nth.first || w.OrdWeek == nth.last)
	})
}

// has reports whether a sorted list has either number. A part that is left out allows any.
func has(list []int, n, other int) bool {
	_, hasN := slices.BinarySearch(list, n)
	_, hasOther := slices.BinarySearch(list, other)
	return list == nil || hasN || hasOther
}

// A place counts from the first, which is 1, and from the last, which is -1.
type place struct{ first, last int }

func (p place) inWeeks() place { return place{first: (p.first + 6) / 7, last: (p.last - 6) / 7} }

func placeInMonth(d time.Time) place {
	year, month, date := d.Date()
	return place{first: date, last: date - time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() - 1}
}

func placeInYear(d time.Time) place {
	n := d.YearDay()
	return place{first: n, last: n - time.Date(d.Year(), time.December, 31, 0, 0, 0, 0, time.UTC).YearDay() - 1}
}
