package ical_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

// pull takes in the site's calendar. Its all-day blocks become stays from 15:00 to 11:00.
func pull(ctx context.Context, db booking.Beginner, from ical.Source, within booking.Range, download io.Reader) (report ical.Report, err error) {
	events, err := ical.Read(download, within, berlin)
	if err != nil {
		return report, err // a bad download cancels nothing
	}
	at := func(t time.Time, hour int) time.Time {
		year, month, day := t.In(berlin).Date()
		return time.Date(year, month, day, hour, 0, 0, 0, berlin)
	}
	for i, e := range events {
		if e.AllDay {
			events[i].During = booking.MustRange(at(e.During.Start(), 15), at(e.During.End(), 11))
		}
	}
	// A block that ended as the window's first day began was not read, though its guest stays until 11:00.
	if checkOut := at(within.Start(), 11); checkOut.After(within.Start()) {
		within = booking.MustRange(checkOut, within.End())
	}
	err = booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
		report, err = ical.Sync(ctx, tx, booking.Store{}, from, within, events)
		return err
	})
	return report, err
}

// push writes the feed for that site to subscribe to, without the site's own stays.
func push(ctx context.Context, db booking.Querier, to ical.Source, within booking.Range, w io.Writer) error {
	var all []booking.Reservation
	filter := booking.Filter{Room: to.Room, Within: within}
	for more := true; more; more = filter.After != "" {
		page, err := booking.Store{}.List(ctx, db, filter)
		if err != nil {
			return err
		}
		all, filter.After = append(all, page.Reservations...), page.Next
	}
	others := slices.DeleteFunc(all, func(r booking.Reservation) bool { return r.Owner == to.Owner() })
	return ical.Write(w, others, ical.Feed{Domain: "flats.example", BusyOnly: true, DatesIn: berlin})
}

// A flat is rented out directly and through a rental site, and each hears of the other's guests.
func Example_twoWaySync() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	rentals := ical.Source{Name: "rentals", Room: "flat"}
	must(booking.Book(ctx, db, "flat", between("2027-06-10 13:00", "2027-06-12 09:00"), booking.Details{Title: "A friend"}))

	for _, download := range []string{
		file(event("UID:s1|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270605|DTEND;VALUE=DATE:20270608")),
		file(event("UID:s1|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270607|DTEND;VALUE=DATE:20270610"),
			event("UID:s2|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270611|DTEND;VALUE=DATE:20270613")),
		"<html>Try again later</html>",
	} {
		report, err := pull(ctx, db, rentals, year2027, strings.NewReader(download))
		for _, r := range slices.Concat(report.Booked, report.Moved) {
			fmt.Println(r.Ref, "is reservation", r.ID, "for", r.During)
		}
		for _, clash := range report.Clashes {
			fmt.Println(clash.Event.Ref, "clashes with reservation", clash.Conflict.With)
		}
		if err != nil {
			fmt.Println(err)
		}
	}

	var feed strings.Builder
	if err := push(ctx, db, rentals, year2027, &feed); err != nil {
		log.Panic(err)
	}
	for _, line := range strings.Fields(feed.String()) {
		if strings.Contains(line, "DATE") || strings.HasPrefix(line, "SUMMARY") {
			fmt.Println(line)
		}
	}
	// Output:
	// s1 is reservation 2 for 2027-06-05 13:00/2027-06-08 09:00 UTC
	// s1 is reservation 2 for 2027-06-07 13:00/2027-06-10 09:00 UTC
	// s2 clashes with reservation 1
	// booking: invalid input: calendar is not iCalendar: it has "<html>Try again later</html>" where BEGIN:VCALENDAR should be
	// DTSTART;VALUE=DATE:20270610
	// DTEND;VALUE=DATE:20270612
	// SUMMARY:Busy
}
