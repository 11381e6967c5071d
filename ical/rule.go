package ical

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
)

const maxInterval = 100_000

// A rule is an RRULE that has been checked, and completed from its DTSTART.
type rule struct {
	ics.RecurrenceRule
	start time.Time // by the wall clock
	until *moment
}

var (
	weekdays  = []ics.Weekday{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}
	ruleParts = strings.Fields("FREQ UNTIL COUNT INTERVAL BYSECOND BYMINUTE BYHOUR BYDAY BYMONTHDAY BYYEARDAY BYWEEKNO BYMONTH BYSETPOS WKST")
)

func parseRule(value string, start moment) (*rule, error) {
	value = strings.ToUpper(strings.ReplaceAll(value, " ", ""))
	parsed, err := ics.ParseRecurrenceRule(value)
	if err != nil {
		return nil, fmt.Errorf("%.200s", err.Error())
	}
	r := &rule{RecurrenceRule: *parsed, start: start.wall}
	for part := range strings.SplitSeq(value, ";") {
		switch name, text, _ := strings.Cut(part, "="); {
		case name == "UNTIL":
			until, err := parseMoment(text)
			if r.until = &until; err != nil {
				return nil, err
			}
		case name == "COUNT" && r.Count < 1:
			return nil, fmt.Errorf("COUNT is %d", r.Count)
		case name != "" && !slices.Contains(ruleParts, name) && !strings.HasPrefix(name, "X-") && part != "RSCALE=GREGORIAN":
			return nil, fmt.Errorf("%.40s is not supported", part)
		}
	}
	if start.isDate {
		r.ByHour, r.ByMinute, r.BySecond = nil, nil, nil // as RFC 5545 says
	}
	if err := r.check(start.isDate); err != nil {
		return nil, err
	}
	r.complete()
	return r, nil
}

func (r *rule) check(onDates bool) error {
	switch {
	case r.Freq == ics.FrequencyMinutely, r.Freq == ics.FrequencySecondly:
		return fmt.Errorf("FREQ=%s is finer than hourly, which is not supported", r.Freq)
	case r.Freq == ics.FrequencyHourly && onDates:
		return fmt.Errorf("FREQ=%s needs a DTSTART with a time", r.Freq)
	case r.Interval < 1 || r.Interval > maxInterval:
		return fmt.Errorf("INTERVAL is %d, and not from 1 to %d", r.Interval, maxInterval)
	}
	for _, d := range r.ByDay {
		if d.OrdWeek != 0 && r.Freq != ics.FrequencyMonthly && r.Freq != ics.FrequencyYearly {
			return fmt.Errorf("BYDAY=%s needs a monthly or yearly rule", d)
		} else if d.OrdWeek < -53 || d.OrdWeek > 53 {
			return fmt.Errorf("BYDAY cannot be %s", d)
		}
	}
	slices.SortFunc(r.ByDay, func(a, b ics.WeekdayNum) int { return cmp.Or(cmp.Compare(a.Day, b.Day), a.OrdWeek-b.OrdWeek) })
	r.ByDay = slices.Compact(r.ByDay)
	return cmp.Or(
		sortWithin("BYSECOND", &r.BySecond, 0, 59), sortWithin("BYMINUTE", &r.ByMinute, 0, 59), sortWithin("BYHOUR", &r.ByHour, 0, 23),
		sortWithin("BYMONTH", &r.ByMonth, 1, 12), sortWithin("BYMONTHDAY", &r.ByMonthDay, -31, 31),
		sortWithin("BYWEEKNO", &r.ByWeekNo, -53, 53), sortWithin("BYYEARDAY", &r.ByYearDay, -366, 366),
		sortWithin("BYSETPOS", &r.BySetPos, -366, 366))
}

// sortWithin sorts a list and drops its repeats. One that can count from the end has no 0.
func sortWithin(name string, list *[]int, least, most int) error {
	slices.Sort(*list)
	*list = slices.Compact(*list)
	for _, n := range *list {
		if n < least || n > most || n == 0 && least < 0 {
			return fmt.Errorf("%s cannot be %d", name, n)
		}
	}
	return nil
}

// complete takes from the start what the rule leaves open.
func (r *rule) complete() {
	orElse := func(list *[]int, n int) {
		if *list == nil {
			*list = []int{n}
		}
	}
	switch {
	case r.ByDay != nil || r.ByMonthDay != nil || r.ByYearDay != nil:
	case r.Freq == ics.FrequencyWeekly, r.ByWeekNo != nil:
		r.ByDay = []ics.WeekdayNum{{Day: weekdays[r.start.Weekday()]}}
	case r.Freq == ics.FrequencyYearly:
		orElse(&r.ByMonth, int(r.start.Month()))
		fallthrough
	case r.Freq == ics.FrequencyMonthly:
		r.ByMonthDay = []int{r.start.Day()}
	}
	if r.Freq != ics.FrequencyHourly {
		orElse(&r.ByHour, r.start.Hour())
	}
	orElse(&r.ByMinute, r.start.Minute())
	orElse(&r.BySecond, r.start.Second())
	r.Wkst = cmp.Or(r.Wkst, ics.WeekdayMonday)
}

// endsBefore reports whether a reading of the clocks of zone is past UNTIL.
func (r *rule) endsBefore(wall time.Time, zone *time.Location, onDates bool) bool {
	switch {
	case r.until == nil:
		return false
	case r.until.isDate:
		return !wall.Before(r.until.wall.Add(day))
	case onDates && r.until.wall.Second() == 59: // the end of its writer's day, wherever that was
		return !wall.Before(r.until.wall.Add(time.Second).Round(day))
	case r.until.zone == nil, onDates && r.until.wall.Equal(r.until.wall.Truncate(day)):
		return wall.After(r.until.wall)
	}
	return wall.Add(day).After(r.until.wall) && resolve(wall, zone).After(r.until.wall)
}
