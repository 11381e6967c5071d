package calendar

import (
	"cmp"
	"time"
)

// Resolve returns the instant at which the clocks of zone show that date and time.
//
// A time that the clocks jump over shifts forward by the length of the jump:
// 02:30 becomes 03:30 when they go from 02:00 to 03:00. For a time that the clocks
// show twice, Resolve returns the first occurrence.
func Resolve(date Date, at TimeOfDay, zone *time.Location) (time.Time, error) {
	if err := cmp.Or(date.check("date"), at.check("at"), checkZone("zone", zone)); err != nil {
		return time.Time{}, err
	}
	return date.day().at(at.sinceMidnight(), zone), nil
}

// at resolves a reading of the clock. One of 24 hours or more is on a later day.
//
// No zone is a whole day from UTC, and none has changed its clocks twice within
// two days, so the offsets a day before and a day after are the only candidates.
func (d day) at(clock time.Duration, zone *time.Location) time.Time {
	wall := d.utc().Add(clock)
	before, after := offset(wall.Add(-fullDay), zone), offset(wall.Add(fullDay), zone)
	if offset(wall.Add(-before), zone) != before && offset(wall.Add(-after), zone) == after {
		return wall.Add(-after).In(zone)
	}
	// The offset from before the change suits both hard cases: a repeated time gets its first instant, and a
	// skipped time moves forward.
	return wall.Add(-before).In(zone)
}

// existsIn is false for a day that the zone lost by crossing the date line.
func (d day) existsIn(zone *time.Location) bool { return d.at(0, zone).Before(d.at(fullDay, zone)) }

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func checkZone(field string, zone *time.Location) error {
	if zone == nil {
		return invalid(field, "is nil")
	}
	return nil
}
