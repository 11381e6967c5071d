package main

import (
	"bytes"
	"net/http"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// A feed covers this many days before and after now.
const feedDaysBack, feedDaysAhead = 30, 730

// feedDomain ends each UID. A copy of this service should use a domain of its own.
const feedDomain = "rooms.example"

// feed serves the times at which a room is busy, for a calendar to subscribe to. It shows no titles, as whoever has its address can read it.
func (s *service) feed(w http.ResponseWriter, r *http.Request) error {
	room, now := r.PathValue("room"), time.Now()
	within := booking.MustRange(now.AddDate(0, 0, -feedDaysBack), now.AddDate(0, 0, feedDaysAhead))
	var body bytes.Buffer
	err := ical.Publish(r.Context(), s.db, s.store, ical.Source{Name: "subscribers", Room: room}, within, &body, ical.Feed{Name: "Room " + room, Domain: feedDomain})
	if err != nil {
		return fieldNames{"Room": "room"}.rename(err)
	}
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_, _ = body.WriteTo(w) // if the client has gone, there is nobody to tell
	return nil
}
