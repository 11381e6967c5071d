// Package exampletest has what the tests of the example businesses share. It is not part of the library's API.
package exampletest

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
	_ "time/tzdata" // for a machine without zone data
)

// A Story stands in for the *testing.T that an Example lacks, so that the Example can use bookingtest.
// A failure panics. Call End when the story is over.
type Story struct {
	testing.TB
	cleanups []func()
}

// Log prints a line of the Example's output. go test only checks that output, so with -v Log shows it too.
func (s *Story) Log(words ...any) {
	fmt.Println(words...)
	if testing.Verbose() {
		fmt.Fprintln(os.Stderr, words...)
	}
}

// End runs the functions that were given to Cleanup.
func (s *Story) End() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *Story) Helper()                           {}
func (s *Story) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }
func (s *Story) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (s *Story) Fatalf(format string, args ...any) { s.Errorf(format, args...) }

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must returns a call's value, and panics on its error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// ErrorOf returns a call's error alone.
func ErrorOf[T any](_ T, err error) error { return err }

// The zones of each business's two tenants. Their clocks go forward on 28 and on 14 March 2027.
var Berlin, NewYork = Must(time.LoadLocation("Europe/Berlin")), Must(time.LoadLocation("America/New_York"))
