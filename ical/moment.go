package ical

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/booking/booking/calendar"
)

const (
	day = 24 * time.Hour

	dateLayout = "20060102"
	wallLayout = "20060102T150405"
	utcLayout  = "20060102T150405Z"
)

// A moment is a date or a time as the file has it. Rules work on such readings of a
// wall clock, which are kept as times in UTC, where every day has 24 hours.
type moment struct {
	wall   time.Time
	zone   *time.Location // nil for a date, or a floating time
	isDate bool
}

// parseMoment goes by the form of the value, as many files omit VALUE=DATE.
func parseMoment(value string) (moment, error) {
	text := strings.ToUpper(strings.TrimSpace(value))
	bare, inUTC := strings.CutSuffix(text, "Z")
	m := moment{isDate: len(bare) == len(dateLayout)}
	layout := wallLayout
	if m.isDate {
		layout = dateLayout
	} else if inUTC {
		m.zone = time.UTC
	}
	var err error
	if m.wall, err = time.Parse(layout, bare); err != nil || m.wall.Year() < 1 {
		return m, fmt.Errorf("%.40q is not a date such as 20270607, or a time such as 20270607T100000", value)
	}
	return m, nil
}

// in returns the instant of m. A date or a floating time is read in the given zone.
func (m moment) in(zone *time.Location) time.Time {
	if m.zone != nil {
		zone = m.zone
	}
	return resolve(m.wall, zone)
}

// resolve is calendar.Resolve with seconds.
func resolve(wall time.Time, zone *time.Location) time.Time {
	t, err := calendar.Resolve(calendar.DateOf(wall), calendar.TimeOfDay{Hour: wall.Hour(), Minute: wall.Minute()}, zone)
	if err != nil { // it is past the year 9999, which no Range can hold
		return wall
	}
	return t.Add(time.Duration(wall.Second()) * time.Second)
}

// wallOf returns what the clocks of zone show at t.
func wallOf(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// A length is whole days by the clock, and then elapsed seconds.
type length struct {
	days    int
	seconds int64
}

func (l length) isZero() bool { return l == length{} }

// inSeconds takes each day to have 24 hours.
func (l length) inSeconds() int64 { return int64(l.days)*int64(day/time.Second) + l.seconds }

// after returns the end of something of this length.
func (l length) after(wall time.Time, start time.Time, zone *time.Location) time.Time {
	if l.days > 0 {
		start = resolve(wall.AddDate(0, 0, l.days), zone)
	}
	return time.Unix(start.Unix()+l.seconds, 0)
}

// durationForm also takes weeks and days after the T, as some writers put them.
var durationForm = regexp.MustCompile(`^\+?P(?:(\d{1,6})W)?(?:(\d{1,7})D)?(?:T(?:(\d{1,6})W)?(?:(\d{1,7})D)?(?:(\d{1,8})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?$`)

func parseLength(value string) (length, error) {
	m := durationForm.FindStringSubmatch(strings.ToUpper(value))
	if m == nil || !strings.ContainsAny(value, "0123456789") {
		return length{}, fmt.Errorf("%.40q is not a length such as PT1H30M or P2D", value)
	}
	part := func(i int) int64 {
		n, _ := strconv.ParseInt(m[i], 10, 64) // one that is left out is 0
		return n
	}
	return length{days: int(7*(part(1)+part(3)) + part(2) + part(4)), seconds: 3600*part(5) + 60*part(6) + part(7)}, nil
}
