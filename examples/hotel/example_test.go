package hotel_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/calendar"
	. "github.com/booking/booking/examples/exampletest"
	"github.com/booking/booking/examples/hotel"
)

var ctx = context.Background()

// march is a date that is counted from the start of March 2027, and at is a local time on it.
func march(day int) calendar.Date { return calendar.DateOf(at(day, 12, time.UTC)) }

func at(day, hour int, zone *time.Location) time.Time {
	return time.Date(2027, time.March, day, hour, 0, 0, 0, zone)
}

func nights(from, until int) booking.Range {
	return booking.MustRange(at(from, 15, Berlin), at(until, 15, Berlin))
}

func double(guest string, arrival, departure int) hotel.Stay {
	return hotel.Stay{Ref: guest, Guest: guest, Type: "double", Arrival: march(arrival), Departure: march(departure)}
}

// feed is a site's calendar.
func feed(stays ...hotel.Stay) *strings.Reader {
	text := "BEGIN:VCALENDAR\n"
	for _, s := range stays {
		dates := fmt.Sprintf("DTSTART;VALUE=DATE:%v\nDTEND;VALUE=DATE:%v", s.Arrival, s.Departure)
		text += fmt.Sprintf("BEGIN:VEVENT\nUID:%s\nSUMMARY:%s\n%s\nEND:VEVENT\n", s.Ref, s.Guest, strings.ReplaceAll(dates, "-", ""))
	}
	return strings.NewReader(text + "END:VCALENDAR\n")
}

// describe says where a stay's parts are, in Berlin's time.
func describe(parts []booking.Reservation) string {
	var words []string
	for _, p := range parts {
		words = append(words, fmt.Sprint(p.Stock, " ", p.Rooms, " until ", p.During.End().In(Berlin).Format("2 Jan 15:04")))
	}
	return strings.Join(words, ", then ")
}

// A fixture is a hotel in Berlin with two doubles and a suite, at noon on 24 March.
type fixture struct {
	*hotel.Hotel
	db    *pgxpool.Pool
	store booking.Store
	clock *bookingtest.Clock
}

func open(t testing.TB) fixture {
	db, clock := bookingtest.NewPool(t), bookingtest.NewClock(at(24, 12, Berlin))
	store := booking.Store{Now: clock.Now}
	types := hotel.Types{"double": {"101", "102"}, "suite": {"201"}}
	return fixture{Must(hotel.Open(ctx, db, store, "adler", Berlin, types)), db, store, clock}
}

func Example() {
	story := new(Story)
	defer story.End()
	h := open(story)

	Check(h.Book(ctx, double("Ada", 25, 29))) // the clocks go forward on the 28th
	Check(h.Book(ctx, double("Bob", 25, 27)))
	story.Log("Cy asks for the 26th:", h.Book(ctx, double("Cy", 26, 27)))
	report := Must(h.Sync(ctx, "rentals", "double", feed(double("Dee", 26, 27))))
	story.Log("a site has sold it all the same, to", report.Clashes[0].Event.Title)
	Must(h.OutOfOrder(ctx, "double", "101", nights(29, 31)))

	h.clock.Set(at(25, 16, Berlin))
	story.Log("Ada checks in:", describe(Must(h.CheckIn(ctx, "Ada"))))
	story.Log("she stays on:", describe(Must(h.Extend(ctx, "Ada", march(30)))))

	h.clock.Set(at(26, 9, Berlin))
	Check(h.End(ctx, "Bob"))
	report = Must(h.Sync(ctx, "rentals", "double", feed(double("Dee", 26, 27))))
	story.Log("Bob has not come, so Dee gets:", describe(report.Booked))

	h.clock.Set(at(27, 18, Berlin))
	story.Log("Ada would like the suite:", describe(Must(h.Move(ctx, "Ada", "suite", ""))))
	story.Log("guests who slept here on the 25th:", Must(h.Occupancy(ctx, march(25))))
	// Output:
	// Cy asks for the 26th: booking: sold out (stock "double"): the capacity is too small at 2027-03-26T14:00:00Z
	// a site has sold it all the same, to Dee
	// Ada checks in: double [101] until 29 Mar 15:00
	// she stays on: double [101] until 29 Mar 15:00, then double [] until 30 Mar 15:00
	// Bob has not come, so Dee gets: double [] until 27 Mar 15:00
	// Ada would like the suite: suite [201] until 29 Mar 15:00, then suite [201] until 30 Mar 15:00
	// guests who slept here on the 25th: 1
}
