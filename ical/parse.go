package ical

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth      = 20
	maxHeadBytes  = 1000 // a property's name and parameters
	maxParameters = 10
	maxLines      = 11 * maxEvents // of those that are needed
)

// A component is what lies between a BEGIN and its END.
type component struct {
	name       string
	properties []property
	children   []*component
}

// A property has only the parameters that matter here.
type property struct {
	name, value         string
	tzid, reach, fbType string // TZID, RANGE and FBTYPE
	err                 error  // if the line is malformed; it counts only if the property is used
}

// needed are the properties that are kept. A fault in any other does no harm.
var needed = strings.Fields(`BEGIN END UID SUMMARY LOCATION CLASS ATTENDEE STATUS TRANSP SEQUENCE DTSTART DTEND DURATION
	RRULE RDATE EXRULE EXDATE RECURRENCE-ID FREEBUSY X-MICROSOFT-RRULE TZID TZOFFSETFROM TZOFFSETTO`)

func (c *component) all(name string) (found []property) {
	for _, p := range c.properties {
		if p.name == name && (p.value != "" || p.err != nil) {
			found = append(found, p)
		}
	}
	return found
}

func (c *component) first(name string) (p property, ok bool) {
	if found := c.all(name); found != nil {
		return found[0], true
	}
	return property{}, false
}

func (c *component) value(name string) string {
	p, _ := c.first(name)
	return p.value
}

func (c *component) text(name string) string { return ics.FromText(c.value(name)) }

// check reports a malformed line, or a second value where only one can be meant.
func (c *component) check() error {
	for _, p := range c.properties {
		if p.err != nil && p.name != "LOCATION" {
			return fmt.Errorf("its %s line is malformed: %w", p.name, p.err)
		}
	}
	for _, name := range []string{"DTSTART", "DTEND", "DURATION", "RECURRENCE-ID"} {
		if len(slices.Compact(c.all(name))) > 1 {
			return fmt.Errorf("it has more than one %s", name)
		}
	}
	return nil
}

// parse returns the components of a file's calendars.
func parse(r io.Reader) ([]*component, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("ical: %w", err)
	case len(data) > maxBytes:
		return nil, invalid("calendar", fmt.Sprintf("is larger than %d MiB", maxBytes>>20))
	}
	components, err := nest(ics.NewCalendarStream(bytes.NewReader(withoutBlankLines(data))))
	if err != nil {
		return nil, invalid("calendar", err.Error())
	}
	return components, nil
}

// withoutBlankLines also makes every line end in LF, so that a fold is found however the file was saved.
func withoutBlankLines(data []byte) []byte {
	lines := make([]byte, 0, len(data)+1)
	for line := range bytes.FieldsFuncSeq(bytes.TrimSpace(data), func(r rune) bool { return r == '\r' || r == '\n' }) {
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

func nest(lines *ics.CalendarStream) (components []*component, _ error) {
	var open []*component
	calendars, events, kept := 0, 0, 0
	for {
		line, _, _ := lines.ReadLine() // reading from memory fails only at the end
		if line == nil {
			break
		}
		p, ok := parseLine(string(*line))
		name := strings.ToUpper(p.value)
		switch top := len(open) - 1; {
		case top < 0 && calendars > 0 && p.name != "BEGIN" && p.name != "DTSTART": // such as a comment from a cache
		case top < 0 && (p.name != "BEGIN" || name != "VCALENDAR"):
			return nil, fmt.Errorf("is not iCalendar: it has %.40q where BEGIN:VCALENDAR should be", *line)
		case !ok:
		case p.name == "BEGIN":
			if name == "VEVENT" {
				events++
			}
			switch {
			case events > maxEvents:
				return nil, fmt.Errorf("has more than %d events", maxEvents)
			case len(open) == maxDepth, name == "VEVENT" && top != 0:
				return nil, fmt.Errorf("has BEGIN:%.40s before the end of %s", name, open[top].describe())
			}
			open = append(open, &component{name: name})
		case p.name != "END":
			if top == 0 && p.name == "DTSTART" {
				return nil, errors.New("has a DTSTART outside any event")
			} else if kept++; kept > maxLines {
				return nil, fmt.Errorf("has more than %d lines that say what and when", maxLines)
			}
			open[top].properties = append(open[top].properties, p)
		case name != open[top].name:
			return nil, fmt.Errorf("has END:%.40s before the end of %s", name, open[top].describe())
		case top == 0:
			components, open, calendars = append(components, open[0].children...), nil, calendars+1
		default:
			if slices.Contains([]string{"VEVENT", "VFREEBUSY", "VTIMEZONE", "STANDARD", "DAYLIGHT"}, name) {
				open[top-1].children = append(open[top-1].children, open[top])
			}
			open = open[:top]
		}
	}
	switch {
	case len(open) > 0:
		return nil, fmt.Errorf("is cut short: it ends inside %s", open[len(open)-1].describe())
	case calendars == 0:
		return nil, errors.New("is empty")
	}
	return components, nil
}

// describe names a component in an error.
func (c *component) describe() string {
	if c.name != "VEVENT" {
		return fmt.Sprintf("a %.40s", c.name)
	} else if uid := c.text("UID"); uid != "" {
		return fmt.Sprintf("the event %.60q (UID %.200q)", c.text("SUMMARY"), uid)
	}
	return fmt.Sprintf("the event %.60q (DTSTART %.20q)", c.text("SUMMARY"), c.value("DTSTART"))
}

var errNoColon = fmt.Errorf("it has no colon in its first %d bytes", maxHeadBytes)

// declinedAttendee reports false unless an ATTENDEE line says that its person has declined. The value is the address.
func declinedAttendee(line string, colon int) (p property, ok bool) {
	if colon < 0 || !strings.Contains(strings.ToUpper(line[:colon]), "DECLINED") {
		return p, false
	}
	head, err := ics.ParseProperty(ics.ContentLine(line[:colon+1]))
	if err != nil || head == nil {
		return p, false
	}
	p = property{name: "ATTENDEE", value: strings.TrimSpace(line[colon+1:])}
	for name, values := range head.ICalParameters {
		switch value := strings.Join(values, ","); {
		case strings.EqualFold(name, "PARTSTAT"):
			ok = strings.EqualFold(value, "DECLINED")
		case strings.EqualFold(name, "EMAIL") && !strings.Contains(p.value, "@"): // Apple names its own users by a path
			p.value = value
		}
	}
	return p, ok
}

// parseLine reports false for a property that is not needed.
func parseLine(line string) (p property, ok bool) {
	end := strings.IndexAny(line+":", ":; ")
	if p.name = strings.ToUpper(line[:end]); !slices.Contains(needed, p.name) {
		return p, false
	}
	quoted := false
	colon := strings.IndexFunc(line[:min(len(line), maxHeadBytes)], func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ':' && !quoted
	})
	if p.name == "ATTENDEE" {
		return declinedAttendee(line, colon)
	} else if colon < 0 {
		p.err = errNoColon
		return p, p.name != "BEGIN" && p.name != "END" // or else it is a stray line of some text
	}
	// Some writers pad a zone's name with NULs.
	p.value = strings.TrimSpace(strings.TrimRight(line[colon+1:], "\x00 "))
	upper := strings.ToUpper(line[:colon])
	if p.name == "TZID" || !slices.ContainsFunc([]string{"TZID", "RANGE", "FBTYPE"}, func(name string) bool { return strings.Contains(upper, name) }) {
		return p, true
	} else if strings.Count(upper, ";")+strings.Count(upper, ",") > maxParameters {
		p.err = errors.New("it has too many parameters")
		return p, true
	}
	head, err := ics.ParseProperty(ics.ContentLine(strings.ReplaceAll(line[:colon+1], "\x00", "")))
	if err != nil || head == nil {
		p.err = cmp.Or(err, errors.New("its parameters cannot be read"))
		return p, true
	}
	for name, values := range head.ICalParameters {
		switch strings.ToUpper(name) {
		case "TZID":
			p.tzid = strings.TrimSpace(strings.Join(values, ",")) // Exchange leaves a name with commas unquoted
		case "RANGE":
			p.reach = strings.Join(values, ",")
		case "FBTYPE":
			p.fbType = strings.Join(values, ",")
		}
	}
	return p, true
}
