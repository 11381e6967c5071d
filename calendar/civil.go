package calendar

import (
	"fmt"
	"time"
)

// A Date is a day of the calendar, in no zone. A valid one lies in the years 1 to
// 9999; 30 February is refused, never read as a day in March. The zero Date is
// not valid.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the date of t in t's own zone.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// String returns d in the form "2027-06-07".
func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }

// MarshalText returns what String does, or nothing for the zero Date.
func (d Date) MarshalText() ([]byte, error) {
	if d == (Date{}) {
		return nil, nil
	}
	if err := d.check("date"); err != nil {
		return nil, err
	}
	return []byte(d.String()), nil
}

// UnmarshalText reads what MarshalText writes.
func (d *Date) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*d = Date{}
		return nil
	}
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil || t.Year() < 1 {
		return invalid("date", "is not a date such as 2027-06-07")
	}
	*d = DateOf(t)
	return nil
}

func (d Date) check(field string) error {
	switch {
	case d == Date{}:
		return invalid(field, "is the zero Date")
	case d.Year < 1 || d.Year > 9999 || d.day().date() != d:
		return invalid(field, "is not a date of the years 1 to 9999: "+d.String())
	}
	return nil
}

// A TimeOfDay is what a wall clock shows, from 00:00 to 23:59. The zero TimeOfDay
// is midnight.
type TimeOfDay struct {
	Hour, Minute int
}

// String returns t in the form "09:30".
func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", t.Hour, t.Minute) }

// MarshalText returns what String does.
func (t TimeOfDay) MarshalText() ([]byte, error) {
	if err := t.check("time"); err != nil {
		return nil, err
	}
	return []byte(t.String()), nil
}

// UnmarshalText reads what MarshalText writes.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	parsed, err := time.Parse("15:04", string(text))
	if err != nil {
		return invalid("time", "is not a time of day such as 09:30")
	}
	*t = TimeOfDay{parsed.Hour(), parsed.Minute()}
	return nil
}

func (t TimeOfDay) check(field string) error {
	if t.Hour < 0 || t.Hour > 23 || t.Minute < 0 || t.Minute > 59 {
		return invalid(field, "is not from 00:00 to 23:59: "+t.String())
	}
	return nil
}

func (t TimeOfDay) sinceMidnight() time.Duration {
	return time.Duration(t.Hour)*time.Hour + time.Duration(t.Minute)*time.Minute
}
