package ical_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

// pull takes in a site's calendar. Start the window a few days back, so that it has the guests who are about to leave.
func pull(ctx context.Context, db booking.Beginner, s booking.Store, from ical.Source, within booking.Range, download io.Reader) (report ical.Report, err error) {
	events, err := ical.Read(download, within, from.Zone)
	if err != nil {
		return report, err // a bad download cancels nothing
	}
	err = booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
		report, err = ical.Sync(ctx, tx, s, from, within, events)
		return err
	})
	return report, err
}

func printDates(feed string, err error) {
	if err != nil {
		log.Panic(err)
	}
	for _, line := range strings.Fields(feed) {
		if strings.Contains(line, "DATE") {
			fmt.Println(line)
		}
	}
}

// A flat is rented out directly and through a rental site, and each hears of the other's guests.
func Example_twoWaySync() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	rentals := ical.Source{
		Name: "rentals", Room: "flat",
		Zone: berlin, CheckIn: calendar.TimeOfDay{Hour: 15}, CheckOut: calendar.TimeOfDay{Hour: 11},
	}
	store := booking.Store{Now: year2027.Start} // a stopped clock, for the sake of the output
	must(store.Book(ctx, db, "flat", between("2027-06-10 13:00", "2027-06-12 09:00"), booking.Details{Title: "A friend"}))

	for _, download := range []string{
		file(event("UID:s1|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270605|DTEND;VALUE=DATE:20270608")),
		file(), // empty by mistake
		"<html>Try again later</html>",
		file(event("UID:s1|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270607|DTEND;VALUE=DATE:20270610"),
			event("UID:s2|SUMMARY:Reserved|DTSTART;VALUE=DATE:20270611|DTEND;VALUE=DATE:20270613")),
	} {
		report, err := pull(ctx, db, store, rentals, year2027, strings.NewReader(download))
		for _, r := range slices.Concat(report.Booked, report.Moved, report.Cancelled) {
			fmt.Println(r.Ref, "is reservation", r.ID, "for", r.During)
		}
		for _, clash := range report.Clashes {
			fmt.Println(clash.Event.Ref, "clashes with reservation", clash.Conflict.With)
		}
		for _, r := range report.Missing {
			fmt.Println(r.Ref, "is missing, and is kept for now")
		}
		if err != nil {
			fmt.Println(err)
		}
	}

	var feed strings.Builder
	err := ical.Publish(ctx, db, store, rentals, year2027, &feed, ical.Feed{Domain: "flats.example"})
	printDates(feed.String(), err)
	// Output:
	// s1 is reservation 2 for 2027-06-05 13:00/2027-06-08 09:00 UTC
	// s1 is missing, and is kept for now
	// booking: invalid input: calendar is not iCalendar: it has "<html>Try again later</html>" where BEGIN:VCALENDAR should be
	// s2 is reservation 3 for 2027-06-12 09:00/2027-06-13 09:00 UTC
	// s1 is reservation 2 for 2027-06-07 13:00/2027-06-10 09:00 UTC
	// s2 clashes with reservation 1
	// DTSTART;VALUE=DATE:20270610
	// DTEND;VALUE=DATE:20270612
}

// A site sells a hotel's doubles. Its stays are confirmed already, so they are recorded even past an allotment.
func ExamplePublish() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	hotel := booking.Store{Now: year2027.Start}
	channel := ical.Source{Name: "channel", Stock: "double", Zone: berlin, CheckIn: calendar.TimeOfDay{Hour: 15}, CheckOut: calendar.TimeOfDay{Hour: 11}}
	must(0, hotel.DefineStock(ctx, db, "double", 3))
	must(0, hotel.Allot(ctx, db, "double", []booking.Allotment{{During: between("2027-06-01 13:00", "2027-09-01 09:00"), Quantity: 2}}))
	must(hotel.BookStock(ctx, db, "double", 2, between("2027-06-08 13:00", "2027-06-09 09:00"), booking.Details{}))
	report := must(pull(ctx, db, hotel, channel, year2027, strings.NewReader(file(event("UID:s1|DTSTART:20270607|DTEND:20270610")))))
	fmt.Println(len(report.Booked), "booked,", len(report.Clashes), "clashes")

	var feed strings.Builder
	err := ical.Publish(ctx, db, hotel, channel, year2027, &feed, ical.Feed{Domain: "hotel.example"})
	printDates(feed.String(), err)
	// Output:
	// 1 booked, 0 clashes
	// DTSTART;VALUE=DATE:20270608
	// DTEND;VALUE=DATE:20270609
}
