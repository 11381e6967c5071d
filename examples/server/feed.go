package main

import (
	"bytes"
	"net/http"
	"strconv"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// A feed covers this many days before and after now.
const feedDaysBack, feedDaysAhead = 30, 730

// feedDomain ends each UID. A copy of this service should use a domain of its own.
const feedDomain = "rooms.example"

// feed serves a room's reservations for a calendar to subscribe to.
func (s *service) feed(w http.ResponseWriter, r *http.Request) (err error) {
	shown := ical.Feed{Name: "Room " + r.PathValue("room"), Domain: feedDomain}
	if busy := r.FormValue("busy"); busy != "" {
		if shown.BusyOnly, err = strconv.ParseBool(busy); err != nil {
			return badField("busy", "is not true or false")
		}
	}
	now := time.Now()
	filter := booking.Filter{
		Room: r.PathValue("room"), Within: booking.MustRange(now.AddDate(0, 0, -feedDaysBack), now.AddDate(0, 0, feedDaysAhead)),
		Statuses: []booking.Status{booking.Held, booking.Confirmed}, Limit: 1000,
	}
	var all []booking.Reservation
	for more := true; more; more = filter.After != "" {
		page, err := s.store.List(r.Context(), s.db, filter)
		if err != nil {
			return fieldNames{"Room": "room"}.rename(err)
		}
		all, filter.After = append(all, page.Reservations...), page.Next
	}
	var body bytes.Buffer
	if err := ical.Write(&body, all, shown); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_, _ = body.WriteTo(w) // if the client has gone, there is nobody to tell
	return nil
}
