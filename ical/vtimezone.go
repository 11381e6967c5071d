package ical

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A transition is a change of a zone's clocks. Offsets are seconds east of UTC.
type transition struct {
	at       int64
	from, to int
}

// build makes a zone of a VTIMEZONE.
func (z *zones) build(name string, definition *component) (*time.Location, error) {
	var transitions []transition
	for _, observance := range definition.children {
		more, err := z.transitions(observance)
		if err != nil {
			return nil, err
		}
		transitions = append(transitions, more...)
	}
	if transitions == nil {
		return nil, errors.New("it has no STANDARD or DAYLIGHT")
	}
	slices.SortStableFunc(transitions, func(a, b transition) int { return cmp.Compare(a.at, b.at) })
	return newLocation(name, transitions)
}

// transitions returns the instants at which a STANDARD or DAYLIGHT begins.
func (z *zones) transitions(observance *component) (all []transition, err error) {
	from, fromErr := parseOffset(observance.value("TZOFFSETFROM"))
	to, toErr := parseOffset(observance.value("TZOFFSETTO"))
	start, startErr := parseMoment(observance.value("DTSTART"))
	if err := cmp.Or(observance.check(), fromErr, toErr, startErr); err != nil {
		return nil, err
	}
	before := time.FixedZone("", from)
	add := func(m moment) { all = append(all, transition{at: m.in(before).Unix(), from: from, to: to}) }
	add(start)
	for _, p := range observance.all("RDATE") {
		for value := range strings.SplitSeq(p.value, ",") {
			m, err := parseMoment(value)
			if err != nil || !z.steps.spend(stepsToParse) {
				return nil, cmp.Or(err, z.steps.err())
			}
			add(m)
		}
	}
	for _, p := range observance.all("RRULE") {
		r, err := parseRule(p.value, start)
		if err != nil || !z.steps.spend(stepsForARule) {
			return nil, cmp.Or(err, z.steps.err())
		}
		for wall := range r.readings(start.wall, z.until, z.steps) {
			if r.endsBefore(wall, before, false) || !z.steps.spend(stepsToResolve) {
				break
			}
			add(moment{wall: wall})
		}
	}
	return all, z.steps.err()
}

func parseOffset(value string) (seconds int, err error) {
	for _, layout := range []string{"-0700", "-070000"} {
		if t, err := time.Parse(layout, value); err == nil {
			_, seconds = t.Zone()
			return seconds, nil
		}
	}
	return 0, fmt.Errorf("%.20q is not an offset such as +0100", value)
}

// newLocation goes through the binary form of RFC 8536, the only way to give a time.Location transitions.
func newLocation(name string, transitions []transition) (*time.Location, error) {
	offsets := []int{transitions[0].from} // the first holds before any transition
	var instants, indexes, types []byte
	for _, t := range transitions {
		if !slices.Contains(offsets[1:], t.to) {
			offsets = append(offsets, t.to)
		}
		if len(offsets) > math.MaxUint8 {
			return nil, errors.New("it has too many different offsets")
		}
		instants, indexes = binary.BigEndian.AppendUint64(instants, uint64(t.at)), append(indexes, byte(1+slices.Index(offsets[1:], t.to)))
	}
	for _, offset := range offsets {
		types = append(binary.BigEndian.AppendUint32(types, uint32(offset)), 0, 0) // no summer time flag, and an empty name
	}
	header := func(transitions, types, nameBytes int) []byte {
		h := append([]byte("TZif2"), make([]byte, 15+3*4)...) // padding, and the counts of what is not used
		for _, n := range []int{transitions, types, nameBytes} {
			h = binary.BigEndian.AppendUint32(h, uint32(n))
		}
		return h
	}
	return time.LoadLocationFromTZData(name, slices.Concat(
		header(0, 0, 0), header(len(transitions), len(offsets), 1), instants, indexes, types, []byte{0}))
}
