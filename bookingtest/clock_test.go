package bookingtest_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/booking/booking/bookingtest"
)

func ExampleClock() {
	clock := bookingtest.NewClock(time.Date(2027, time.June, 7, 9, 0, 0, 0, time.UTC))
	clock.Advance(90 * time.Minute)
	fmt.Println(clock.Now())
	clock.Set(time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC))
	fmt.Println(clock.Now())
	// Output:
	// 2027-06-07 10:30:00 +0000 UTC
	// 2027-01-01 00:00:00 +0000 UTC
}

func TestClockLosesNoConcurrentAdvance(t *testing.T) {
	clock := bookingtest.NewClock(ten)
	var wg sync.WaitGroup
	for range 60 {
		wg.Go(func() {
			clock.Advance(time.Minute)
			assert.True(t, clock.Now().After(ten))
		})
	}
	wg.Wait()
	assert.Equal(t, ten.Add(time.Hour), clock.Now())
}
