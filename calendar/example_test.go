package calendar_test

import (
	"fmt"
	"log"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// In Berlin 02:30 is missing on the first of these dates, and repeated on the second.
func ExampleResolve() {
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(err)
	for _, date := range []calendar.Date{{Year: 2027, Month: time.March, Day: 28}, {Year: 2027, Month: time.October, Day: 31}} {
		t, err := calendar.Resolve(date, calendar.TimeOfDay{Hour: 2, Minute: 30}, berlin)
		check(err)
		fmt.Println(t)
	}
	// Output:
	// 2027-03-28 03:30:00 +0200 CEST
	// 2027-10-31 02:30:00 +0200 CEST
}

func ExampleRule_lastFridayOfTheMonth() {
	newYork, err := time.LoadLocation("America/New_York")
	check(err)
	dates, err := calendar.Rule{
		Zone: newYork, First: calendar.Date{Year: 2027, Month: time.February, Day: 1},
		At: calendar.TimeOfDay{Hour: 16}, Length: time.Hour,
		Repeat: calendar.Monthly, Weekdays: []time.Weekday{time.Friday}, Nth: -1, Count: 3,
	}.Ranges()
	check(err)
	for _, date := range dates {
		fmt.Println(date)
	}
	// Output:
	// 2027-02-26 21:00/22:00 UTC
	// 2027-03-26 20:00/21:00 UTC
	// 2027-04-30 20:00/21:00 UTC
}

func ExampleHours_Slots() {
	kathmandu, err := time.LoadLocation("Asia/Kathmandu")
	check(err)
	clinic := calendar.Hours{Zone: kathmandu, Weekly: []calendar.Opening{
		{Days: []time.Weekday{time.Monday}, From: calendar.TimeOfDay{Hour: 9}, To: calendar.TimeOfDay{Hour: 13}},
	}}
	// What Store.Free gives for a room that is busy until 10:25.
	from := time.Date(2027, time.June, 7, 10, 25, 0, 0, kathmandu)
	free := []booking.Range{booking.MustRange(from, from.Add(12*time.Hour))}

	slots, err := clinic.Slots(free, 45*time.Minute, time.Hour)
	check(err)
	for _, slot := range slots {
		fmt.Println(slot.Start().In(kathmandu).Format("15:04"), "is", slot)
	}
	// Output:
	// 11:00 is 2027-06-07 05:15/06:00 UTC
	// 12:00 is 2027-06-07 06:15/07:00 UTC
}
