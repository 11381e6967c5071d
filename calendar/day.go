package calendar

import "time"

// A day is a Date as a count from 1970-01-01. Stepping through these, and not
// through instants, is what keeps a change of the clocks from losing or doubling
// a date.
type day int64

const (
	fullDay       = 24 * time.Hour
	secondsPerDay = int64(fullDay / time.Second)
)

var lastDay = Date{9999, time.December, 31}.day()

func (d Date) day() day {
	return day(time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

func (d day) utc() time.Time        { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }
func (d day) date() Date            { return DateOf(d.utc()) }
func (d day) weekday() time.Weekday { return d.utc().Weekday() }

// leftInMonth counts d too, so it is 1 on the last day.
func (d day) leftInMonth() int {
	date := d.date()
	return int(Date{date.Year, date.Month + 1, 1}.day() - d)
}

type daySet map[day]bool

func newDaySet(field string, dates []Date) (daySet, error) {
	set := daySet{}
	for _, d := range dates {
		if err := d.check(field); err != nil {
			return nil, err
		}
		set[d.day()] = true
	}
	return set, nil
}

type weekdaySet [7]bool

func newWeekdaySet(field string, weekdays []time.Weekday) (weekdaySet, error) {
	var set weekdaySet
	for _, w := range weekdays {
		if w < time.Sunday || w > time.Saturday {
			return set, invalid(field, "has a day outside time.Sunday to time.Saturday")
		}
		set[w] = true
	}
	return set, nil
}
