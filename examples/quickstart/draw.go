package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking"
)

const rowLength = 30 * time.Minute

// draw prints the day with a column for each room and time running down.
func draw(out io.Writer, day booking.Range, reservations []booking.Reservation) {
	row := func(label string, cell func(room string) string) {
		fmt.Fprintf(out, "%-5s │", label)
		for _, room := range rooms {
			fmt.Fprintf(out, " %-13s │", cell(room))
		}
		fmt.Fprintln(out)
	}
	row("UTC", func(room string) string { return room })
	fmt.Fprintln(out, "──────"+strings.Repeat("┼───────────────", len(rooms))+"┤")
	for t := day.Start(); t.Before(day.End()); t = t.Add(rowLength) {
		slot := booking.MustRange(t, t.Add(rowLength))
		row(t.Format("15:04"), func(room string) string { return occupant(reservations, room, slot) })
	}
}

// occupant gives a reservation's title in its first slot, and a bar in the rest.
func occupant(reservations []booking.Reservation, room string, slot booking.Range) string {
	for _, r := range reservations {
		if r.Status != booking.Confirmed || !slices.Contains(r.Rooms, room) || !r.During.Overlaps(slot) {
			continue
		}
		if r.During.Start().Before(slot.Start()) {
			return "█"
		}
		return "█ " + r.Title
	}
	return ""
}
