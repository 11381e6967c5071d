// Package ical reads and writes iCalendar (RFC 5545), the format of Outlook's, Google's,
// Airbnb's and Vrbo's calendar feeds.
//
//   - [Read] gives each occurrence of a calendar's events in a window.
//   - [Sync] books them in a room or a stock, and follows their changes without undoing the host's.
//   - [Publish] writes the feed that tells a site what it must not sell.
//   - [Write] writes a feed of some reservations, and [WriteBusy] one of plain ranges.
//
// Fetching is the caller's. Nothing here reads the process's zone, and the package brings its own
// zone data. Local times are resolved as in package calendar.
//
// # Promises
//
// The host is whoever changes reservations by other calls, such as a front desk.
//
//   - Sync applies what the feed has changed, and nothing else. What the host has changed stays, and no busy
//     time goes on sale unless the host has put it there.
//   - A guest in the house keeps the reservation if the feed leaves out the nights that have passed, or gives the stay a new
//     UID with the same title and the same end.
//   - A new guest gets nothing of an earlier one's, unless one of the rules in docs/ical.md takes the new event for the old one.
//     Each needs the same title, and a download that lacks the old UID.
//   - With the default Grace, a stay that a download lacks keeps its nights, unless that download gives some of them to a new or
//     moved event. In a stock it keeps them even then, unless those rules find that the event is the same guest.
//   - A site that follows the feed of Publish sells only what can be booked: any stay made of nights that it leaves free.
//
// # Errors and limits
//
// A file that cannot be read exactly gives an error that matches [booking.ErrInvalid], and
// names the event and the cause, unless that event cannot touch the window. So does a file
// past a limit:
//
//	size of a file               16 MiB
//	events in a file             100,000
//	zones in a file              200
//	occurrences in the window    100,000
//	steps to expand all rules    10 million; a step is a date or time that a rule looks at
package ical

import (
	_ "time/tzdata" // a VTIMEZONE may cover only some of the years that its events reach

	"github.com/booking/booking"
)

const (
	maxBytes       = 16 << 20
	maxEvents      = 100_000
	maxOccurrences = 100_000
	maxSteps       = 10_000_000
)

func invalid(field, reason string) error { return &booking.InvalidError{Field: field, Reason: reason} }

func checkWindow(within booking.Range) error {
	if within.IsZero() {
		return invalid("within", "is the zero Range")
	}
	return nil
}
