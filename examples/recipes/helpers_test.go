package recipes

import (
	"log"
	"time"

	"github.com/booking/booking"
)

// at is an hour of Monday 2027-06-07, in UTC. From 24 on, it runs into the following days.
func at(hour float64) time.Time {
	return time.Date(2027, time.June, 7, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour)))
}

func hours(from, to float64) booking.Range { return booking.MustRange(at(from), at(to)) }

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }
