package ical

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

const (
	ownerPrefix  = "ical:"
	defaultGrace = 6 * time.Hour
)

// NoGrace, as Source.Grace, makes [Sync] believe every download.
const NoGrace time.Duration = -1

// A Source is an outside calendar that books one room, or one stock. Sync tells sources apart by Name, Room and Stock.
type Source struct {
	Name  string // such as "airbnb"
	Room  string
	Stock string // in place of Room: each event takes one

	// With a Zone, an all-day event runs from CheckIn on its first day to CheckOut on the
	// day of departure, by that zone's clocks. Give [Read] the same zone. With either time set,
	// an all-day event blocks its nights even if it is marked Free, as Google and Outlook do by default.
	Zone              *time.Location
	CheckIn, CheckOut calendar.TimeOfDay

	// Grace is how long [Sync] waits before it believes that a stay has gone, or that half or more of the source's events
	// have. Until then it keeps their reservations. The default is six hours, and NoGrace believes it at once.
	Grace time.Duration
}

// Owner is the Owner that [Sync] gives the source's reservations: "ical:" and its name.
func (s Source) Owner() string { return ownerPrefix + s.Name }

func (s Source) check() error {
	switch {
	case s.Name == "" || len(s.Owner()) > maxNameBytes || !isText(s.Name):
		return invalid("Name", fmt.Sprintf("is not text of 1 to %d bytes", maxNameBytes-len(ownerPrefix)))
	case s.Room == "" && s.Stock == "":
		return invalid("Room", "has an empty name, and so has Stock")
	case s.Room != "" && s.Stock != "":
		return invalid("Stock", "is set together with Room")
	case len(s.Room) > maxNameBytes || !isText(s.Room):
		return invalid("Room", fmt.Sprintf("is not text of up to %d bytes", maxNameBytes))
	case len(s.Stock) > maxNameBytes || !isText(s.Stock):
		return invalid("Stock", fmt.Sprintf("is not text of up to %d bytes", maxNameBytes))
	case s.Zone == nil && s.hasCheckInTimes():
		return invalid("Zone", "is nil, though CheckIn or CheckOut is set")
	case s.Grace < 0 && s.Grace != NoGrace:
		return invalid("Grace", "is negative, and not NoGrace")
	}
	return cmp.Or(checkTime("CheckIn", s.CheckIn), checkTime("CheckOut", s.CheckOut))
}

func checkTime(field string, t calendar.TimeOfDay) error {
	if _, err := t.MarshalText(); err != nil {
		return invalid(field, "is not from 00:00 to 23:59")
	}
	return nil
}

func (s Source) hasCheckInTimes() bool { return cmp.Or(s.CheckIn, s.CheckOut) != calendar.TimeOfDay{} }

// dateOf returns the date that the clocks of zone show at an instant, as a midnight in UTC.
func dateOf(micros int64, zone *time.Location) time.Time {
	return wallOf(time.UnixMicro(micros), zone).Truncate(day)
}

// on returns the instant, in microseconds, of a time of day on a date.
func (s Source) on(date time.Time, t calendar.TimeOfDay) int64 {
	return resolve(date.Add(time.Duration(t.Hour)*time.Hour+time.Duration(t.Minute)*time.Minute), s.Zone).UnixMicro()
}

// stay returns an event with the time that it takes.
func (s Source) stay(e Event) (_ Event, err error) {
	if s.Zone == nil || !e.AllDay {
		return e, nil
	}
	// The nearest midnight, as some days have none.
	arrival, departure := wallOf(e.During.Start(), s.Zone).Round(day), wallOf(e.During.End(), s.Zone).Round(day)
	e.Free = e.Free && !s.hasCheckInTimes()
	if e.During, err = booking.NewRange(time.UnixMicro(s.on(arrival, s.CheckIn)), time.UnixMicro(s.on(departure, s.CheckOut))); err != nil {
		return e, invalid("events", fmt.Sprintf("has one, %q, that is all-day and has no time between CheckIn and CheckOut", e.Ref))
	}
	return e, nil
}

// rooms returns those that Sync gives a new reservation.
func (s Source) rooms() []string {
	if s.Room == "" {
		return nil
	}
	return []string{s.Room}
}

// takes reports whether a reservation is in the source's room or stock.
func (s Source) takes(r booking.Reservation) bool {
	return slices.Contains(r.Rooms, s.Room) || s.Stock != "" && r.Stock == s.Stock
}

func isLive(r booking.Reservation) bool {
	return r.Status == booking.Held || r.Status == booking.Confirmed
}
