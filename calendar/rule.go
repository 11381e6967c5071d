package calendar

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/booking/booking"
)

const (
	maxDates    = 1000 // what BookSeries takes
	maxInterval = 1000
)

// A Frequency is the period by which a [Rule] repeats.
type Frequency int

// The frequencies. A week runs from Monday to Sunday.
const (
	Daily Frequency = iota + 1
	Weekly
	Monthly
)

// A Rule describes a finite series of dates at one local time. Set Zone, First and
// Repeat. Also set either Length or WholeDays, and either Count or Last.
type Rule struct {
	Zone   *time.Location
	First  Date          // the earliest date; it is one of the dates only if it fits the rule
	At     TimeOfDay     // when each date starts
	Length time.Duration // elapsed time

	Repeat Frequency

	// Interval repeats the rule every so many days, weeks or months, counted from the one that contains First. It
	// is at most 1,000, and the default is 1.
	Interval int

	// Weekdays are the days to take in each period. By default a weekly rule takes
	// the weekday of First, and a monthly one its day of the month, passing over
	// months that are too short.
	Weekdays []time.Weekday

	// Nth, in a monthly rule, takes only the nth of each of Weekdays, such as the second Tuesday. It counts from
	// the start of the month (1 to 5) or from the end (-1 to -5). A month that has no such day is skipped. The
	// default takes every one.
	Nth int

	Count int  // how many dates, up to 1,000, before Except is applied
	Last  Date // in place of Count: the latest date, inclusive

	// Except are dates to leave out. As in iCalendar, they still count towards Count, so adding one never makes a
	// series end later. A date that the rule would not give anyway is ignored.
	Except []Date

	// MonthDay, in a monthly rule without Weekdays, is the day of the month to take, in place of First's. It
	// counts from the start of the month (1 to 31) or from the end (-1 to -31). A month that has no such day is
	// skipped.
	MonthDay int `json:",omitempty"`

	// WholeDays, up to 1,000, takes the place of At and Length. Each date then runs from local
	// midnight to the midnight so many days later, however many hours that is.
	WholeDays int `json:",omitempty"`
}

// Ranges returns the dates of r in order, ready for [booking.Store.BookSeries].
// A rule is [booking.ErrInvalid] if it gives no date, more than 1,000, or dates
// that overlap each other.
func (r Rule) Ranges() ([]booking.Range, error) {
	weekdays, weekdaysErr := newWeekdaySet("Weekdays", r.Weekdays)
	except, exceptErr := newDaySet("Except", r.Except)
	if err := cmp.Or(r.checkStart(), weekdaysErr, r.checkRepeat(), r.checkEnd(), exceptErr); err != nil {
		return nil, err
	}

	var ranges []booking.Range
	count := 0
	for d := range r.candidates() {
		if !r.takes(d, weekdays) || !d.existsIn(r.Zone) {
			continue
		}
		if !except[d] {
			start := d.at(r.At.sinceMidnight(), r.Zone)
			end, length := start.Add(r.Length), "Length"
			if r.WholeDays > 0 {
				end, length = (d+day(r.WholeDays)).at(0, r.Zone), "WholeDays"
			}
			next, err := booking.NewRange(start, end)
			switch n := len(ranges); {
			case err != nil:
				return nil, invalid("Rule", "has a date that reaches outside the years 1 to 9999")
			case n == maxDates:
				return nil, invalid("Last", fmt.Sprintf("gives more than %d dates", maxDates))
			case n > 0 && ranges[n-1].Overlaps(next):
				return nil, invalid(length, "makes "+d.date().String()+" overlap the date before")
			}
			ranges = append(ranges, next)
		}
		if count++; count == r.Count {
			break
		}
	}

	switch {
	case count == 0 && len(r.Weekdays) > 0:
		return nil, invalid("Weekdays", "matches no date of the rule")
	case count == 0 && r.MonthDay != 0:
		return nil, invalid("MonthDay", "matches no date of the rule")
	case count == 0:
		return nil, invalid("First", "does not exist in Zone, and no other date follows")
	case count < r.Count:
		return nil, invalid("Count", "is not reached by the year 9999")
	case len(ranges) == 0:
		return nil, invalid("Except", "leaves no date")
	}
	return ranges, nil
}

// candidates yields, from First on, the days of the periods that Interval picks.
// It ends with the year 9999 at the latest, so a rule that never matches ends too.
func (r Rule) candidates() iter.Seq[day] {
	first, last := r.First.day(), lastDay
	if r.Count == 0 {
		last = r.Last.day()
	}
	return func(yield func(day) bool) {
		for n := 0; r.periodStart(first, n) <= last; n += max(r.Interval, 1) {
			end := min(r.periodStart(first, n+1), last+1)
			for d := max(r.periodStart(first, n), first); d < end; d++ {
				if !yield(d) {
					return
				}
			}
		}
	}
}

// periodStart returns the start of the nth period after the one that has first.
func (r Rule) periodStart(first day, n int) day {
	switch r.Repeat {
	case Weekly:
		sinceMonday := (first.weekday() + 6) % 7
		return first - day(sinceMonday) + day(7*n)
	case Monthly:
		return Date{r.First.Year, r.First.Month + time.Month(n), 1}.day()
	}
	return first + day(n)
}

func (r Rule) takes(d day, weekdays weekdaySet) bool {
	switch {
	case len(r.Weekdays) > 0:
		return weekdays[d.weekday()] && (r.Nth == 0 || isNth(d, r.Nth))
	case r.Repeat == Weekly:
		return d.weekday() == r.First.day().weekday()
	case r.MonthDay < 0:
		return d.leftInMonth() == -r.MonthDay
	case r.Repeat == Monthly:
		return d.date().Day == cmp.Or(r.MonthDay, r.First.Day)
	}
	return true
}

// isNth reports whether d is the nth of its weekday in its month.
func isNth(d day, n int) bool {
	if n > 0 {
		return (d.date().Day+6)/7 == n
	}
	return (d.leftInMonth()+6)/7 == -n
}

func (r Rule) checkStart() error {
	var lengthErr error
	switch {
	case r.WholeDays == 0:
		lengthErr = checkLength("Length", r.Length)
	case r.WholeDays < 0 || r.WholeDays > maxWindowDays:
		lengthErr = invalid("WholeDays", fmt.Sprintf("is not from 1 to %d", maxWindowDays))
	case r.Length != 0 || r.At != TimeOfDay{}:
		lengthErr = invalid("WholeDays", "is set together with At or Length")
	}
	return cmp.Or(checkZone("Zone", r.Zone), r.First.check("First"), r.At.check("At"), lengthErr)
}

func (r Rule) checkRepeat() error {
	switch {
	case r.Repeat < Daily || r.Repeat > Monthly:
		return invalid("Repeat", "is not Daily, Weekly or Monthly")
	case r.Interval < 0 || r.Interval > maxInterval:
		return invalid("Interval", fmt.Sprintf("is not from 1 to %d", maxInterval))
	case r.Nth < -5 || r.Nth > 5:
		return invalid("Nth", "is not from -5 to 5")
	case r.Nth != 0 && (r.Repeat != Monthly || len(r.Weekdays) == 0):
		return invalid("Nth", "needs a monthly rule with Weekdays")
	case r.MonthDay < -31 || r.MonthDay > 31:
		return invalid("MonthDay", "is not from -31 to 31")
	case r.MonthDay != 0 && (r.Repeat != Monthly || len(r.Weekdays) > 0):
		return invalid("MonthDay", "needs a monthly rule without Weekdays")
	}
	return nil
}

func (r Rule) checkEnd() error {
	switch {
	case r.Count < 0 || r.Count > maxDates:
		return invalid("Count", fmt.Sprintf("is not from 1 to %d", maxDates))
	case (r.Count == 0) == (r.Last == Date{}):
		return invalid("Count", "or Last must be set, and not both")
	case r.Count > 0:
		return nil
	}
	if err := r.Last.check("Last"); err != nil {
		return err
	}
	if r.Last.day() < r.First.day() {
		return invalid("Last", "is before First")
	}
	return nil
}

func checkLength(field string, length time.Duration) error {
	if length < time.Microsecond {
		return invalid(field, "must be at least a microsecond")
	}
	return nil
}
