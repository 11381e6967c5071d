package ical

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// maxUIDBytes leaves a Ref short enough for booking.Details.Ref.
const maxUIDBytes = 900

// A vevent is one VEVENT, read but not expanded.
type vevent struct {
	*component
	uid, title, location     string
	sequence                 int
	declined                 []string
	cancelled, free, private bool
	fault                    error // why its dates cannot be read

	start  moment
	zone   *time.Location // of start, or else the reader's
	length length

	replaces      *moment // RECURRENCE-ID
	revisesFuture bool    // with RANGE=THISANDFUTURE
	rules         []*rule
	added         []addition // RDATE
	excluded      []moment   // EXDATE
}

type addition struct {
	start  moment
	length length
}

func (e *vevent) recurs() bool { return e.rules != nil || e.added != nil }

func (rd *reader) newEvent(c *component) *vevent {
	e := &vevent{
		component: c, uid: c.text("UID"), title: asText(c.text("SUMMARY")), location: asText(c.text("LOCATION")),
		cancelled: strings.EqualFold(c.value("STATUS"), "CANCELLED"), free: strings.EqualFold(c.value("TRANSP"), "TRANSPARENT"),
	}
	e.private = !strings.EqualFold(cmp.Or(c.value("CLASS"), "PUBLIC"), "PUBLIC") // as RFC 5545 says of an unknown class
	for _, p := range c.all("ATTENDEE") {
		e.declined = append(e.declined, strings.TrimPrefix(strings.ToLower(asText(p.value)), "mailto:"))
	}
	e.declined = slices.Clip(e.declined)              // its dates share it
	e.sequence, _ = strconv.Atoi(c.value("SEQUENCE")) // 0 without one
	if e.uid == "" {
		e.uid = digest(strings.TrimSuffix(c.value("DTSTART")+" "+e.title+"\x00"+e.location, "\x00"))
	} else if len(e.uid) > maxUIDBytes || !isText(e.uid) {
		e.uid = digest(e.uid)
	}
	e.fault = rd.readDates(e)
	return e
}

func (rd *reader) readDates(e *vevent) error {
	if err := e.check(); err != nil {
		return err
	}
	if p, ok := e.first("RECURRENCE-ID"); ok {
		replaces, err := rd.zones.moment(p, p.value)
		if e.replaces = &replaces; err != nil {
			return err
		} else if e.revisesFuture = strings.EqualFold(p.reach, "THISANDFUTURE"); p.reach != "" && !e.revisesFuture {
			return fmt.Errorf("RECURRENCE-ID with RANGE=%.20s is not supported", p.reach)
		}
	}
	if e.cancelled { // it may well have no times
		return nil
	}
	if err := rd.readTimes(e); err != nil || e.replaces != nil && !e.revisesFuture {
		return err
	}
	return rd.readRecurrence(e)
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// asText puts U+FFFD for what a title or a name cannot have.
func asText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\xff"), string(utf8.RuneError))
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func (rd *reader) readTimes(e *vevent) (err error) {
	p, ok := e.first("DTSTART")
	if !ok {
		return errors.New("it has no DTSTART")
	} else if e.start, err = rd.zones.moment(p, p.value); err != nil {
		return err
	}
	e.zone = cmp.Or(e.start.zone, rd.zone)

	if p, ok := e.first("DTEND"); ok {
		end, err := rd.zones.moment(p, p.value)
		if err != nil {
			return err
		} else if e.length, err = e.between(e.start, end); err != nil {
			return errors.New("its DTEND is before its DTSTART")
		}
	} else if p, ok := e.first("DURATION"); ok {
		if e.length, err = parseLength(p.value); err != nil {
			return fmt.Errorf("DURATION: %w", err)
		}
	}
	if e.start.isDate && e.length.isZero() {
		e.length.days = 1
	}
	return nil
}

// between is days from one date or local midnight to another, and otherwise elapsed time.
func (e *vevent) between(start, end moment) (length, error) {
	const secondsPerDay = int64(day / time.Second)
	byClock := end.wall.Unix() - start.wall.Unix()
	l := length{seconds: end.in(e.zone).Unix() - start.in(e.zone).Unix()}
	switch {
	case start.zone == end.zone && start.wall.Equal(start.wall.Truncate(day)) && byClock%secondsPerDay == 0:
		l = length{days: int(byClock / secondsPerDay)}
	case l.seconds <= 0 && start.zone == end.zone: // its start has shifted over a gap
		l.seconds = byClock
	}
	if l.days < 0 || l.seconds < 0 {
		return l, errors.New("it ends before it starts")
	}
	return l, nil
}

func (rd *reader) readRecurrence(e *vevent) error {
	if _, ok := e.first("EXRULE"); ok {
		return errors.New("EXRULE is not supported")
	}
	if e.all("X-MICROSOFT-RRULE") != nil && e.all("RRULE") == nil {
		return errors.New("X-MICROSOFT-RRULE, a series by another calendar than the Gregorian, is not supported")
	}
	for _, p := range e.all("RRULE") {
		if !rd.steps.spend(stepsForARule) {
			return rd.steps.err()
		}
		r, err := parseRule(p.value, e.start)
		if err != nil {
			return fmt.Errorf("RRULE: %w", err)
		}
		e.rules = append(e.rules, r)
	}
	for _, p := range e.all("EXDATE") {
		for value := range strings.SplitSeq(strings.TrimSuffix(p.value, ","), ",") {
			m, err := rd.zones.moment(p, value)
			if err != nil {
				return err
			}
			e.excluded = append(e.excluded, m)
		}
	}
	for _, p := range e.all("RDATE") {
		for value := range strings.SplitSeq(strings.TrimSuffix(p.value, ","), ",") {
			a, err := rd.readAddition(e, p, value)
			if err != nil {
				return err
			}
			e.added = append(e.added, a)
		}
	}
	return nil
}

// readAddition reads a date, a time, or a period: a start with an end or a length of its own.
func (rd *reader) readAddition(e *vevent, p property, value string) (a addition, err error) {
	first, second, isPeriod := strings.Cut(value, "/")
	a.length = e.length
	if a.start, err = rd.zones.moment(p, first); err != nil || !isPeriod {
		return a, err
	} else if strings.ContainsAny(second, "Pp") {
		a.length, err = parseLength(second)
	} else if end, endErr := rd.zones.moment(p, second); endErr != nil {
		return a, endErr
	} else {
		a.length, err = e.between(a.start, end)
	}
	if err != nil {
		return a, fmt.Errorf("RDATE %.40q: %w", value, err)
	}
	return a, nil
}

// align returns the reading of e's clock, and the instant, of the date of e that m names.
func (e *vevent) align(m moment) (wall, instant time.Time) {
	switch {
	case e.start.isDate && m.zone == time.UTC: // midnight, here or else for its writer
		if wall = wallOf(m.wall, e.zone); !wall.Equal(wall.Truncate(day)) {
			wall = m.wall.Round(day)
		}
	case e.start.isDate:
		wall = m.wall.Truncate(day)
	case m.isDate:
		wall = m.wall.Add(e.start.wall.Sub(e.start.wall.Truncate(day)))
	default:
		instant = m.in(e.zone)
		return wallOf(instant, e.zone), instant
	}
	return wall, resolve(wall, e.zone)
}

// dateReplacedBy is align for a replacement's RECURRENCE-ID. Exchange writes that as the local midnight
// of the date, also for a series at another time. That is plain if the series can have no date at midnight.
func (e *vevent) dateReplacedBy(replacement *vevent) (wall, instant time.Time) {
	wall, instant = e.align(*replacement.replaces)
	atOneTimeOfDay := e.added == nil && e.rules != nil && !slices.ContainsFunc(e.rules, func(r *rule) bool {
		return !slices.Equal(r.ByHour, []int{e.start.wall.Hour()}) || len(r.ByMinute) > 1
	})
	if atOneTimeOfDay && wall.Equal(wall.Truncate(day)) {
		return e.align(moment{wall: wall, isDate: true})
	}
	return wall, instant
}

// isEmptySeries reports whether the rule ends with the last second before the first date, which is how Google
// ends a series that it has replaced. An earlier end is taken for a slip, as timetables have those, and the first date stays.
func (e *vevent) isEmptySeries() bool {
	if len(e.rules) != 1 || e.rules[0].until == nil {
		return false
	}
	until := *e.rules[0].until
	if until.isDate {
		return e.start.isDate && until.wall.Add(day).Equal(e.start.wall)
	}
	return until.in(e.zone).Add(time.Second).Equal(e.start.in(e.zone))
}

// stamp names the date of e that would start then, in terms that do not depend on the reader's zone.
func (e *vevent) stamp(wall, instant time.Time) string {
	switch {
	case e.start.isDate:
		return wall.Format(dateLayout)
	case e.start.zone == nil:
		return wallOf(instant, e.zone).Format(wallLayout)
	}
	return instant.UTC().Format(utcLayout)
}
