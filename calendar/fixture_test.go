package calendar_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

var everyDay = on(0, 1, 2, 3, 4, 5, 6)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zone(name string) *time.Location { return must(time.LoadLocation(name)) }
func date(text string) calendar.Date  { return calendar.DateOf(must(time.Parse(time.DateOnly, text))) }
func clock(hour, minute int) calendar.TimeOfDay {
	return calendar.TimeOfDay{Hour: hour, Minute: minute}
}
func on(days ...time.Weekday) []time.Weekday { return days }
func utc(text string) time.Time              { return must(time.Parse("2006-01-02 15:04", text)) }
func between(from, to string) booking.Range  { return booking.MustRange(utc(from), utc(to)) }

func open(zoneName string, days []time.Weekday, from, to calendar.TimeOfDay) calendar.Hours {
	return calendar.Hours{Zone: zone(zoneName), Weekly: []calendar.Opening{{Days: days, From: from, To: to}}}
}

func starts(ranges []booking.Range, in *time.Location, layout string) (texts []string) {
	for _, r := range ranges {
		texts = append(texts, r.Start().In(in).Format(layout))
	}
	return texts
}

func requireInvalid(t *testing.T, field string, err error) {
	t.Helper()
	var invalid *booking.InvalidError
	require.ErrorAs(t, err, &invalid, field)
	require.Equal(t, field, invalid.Field, err)
}

func TestTheProcessZoneChangesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Pacific/Kiritimati", "America/Santiago"} {
		run := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^(TestRule|TestOpen|TestSlots|Example)")
		run.Env = append(os.Environ(), "TZ="+name)
		output, err := run.CombinedOutput()
		require.NoError(t, err, string(output))
		require.Contains(t, string(output), "--- PASS: TestRuleDates")
	}
}
