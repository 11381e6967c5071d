package calendar_test

import (
	"archive/zip"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

const (
	day = 24 * time.Hour
	// tick divides every offset, and the time of every change, that the twin meets.
	tick = 15 * time.Minute
)

func everyZone(t *testing.T) (zones []*time.Location) {
	root := strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output())))
	archive := must(zip.OpenReader(filepath.Join(root, "lib", "time", "zoneinfo.zip")))
	defer archive.Close()
	for _, file := range archive.File {
		zones = append(zones, must(time.LoadLocationFromTZData(file.Name, must(fs.ReadFile(archive, file.Name)))))
	}
	require.Greater(t, len(zones), 500)
	return zones
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// changes returns the instants from 1800 to 2040 at which the zone's offset changes.
func changes(zone *time.Location) (found []time.Time) {
	for t := utc("1800-01-01 00:00"); ; {
		_, end := t.In(zone).ZoneBounds()
		if end.IsZero() || end.Year() >= 2040 {
			return found
		}
		if !end.After(t) { // ZoneBounds can stand still on the last day of a leap year
			end = t.Add(day)
		}
		t = end
		if offsetAt(t.Add(-time.Second), zone) != offsetAt(t, zone) {
			found = append(found, t.UTC())
		}
	}
}

func TestResolveAtEveryChangeOfEveryZone(t *testing.T) {
	t.Parallel()
	for _, zone := range everyZone(t) {
		for _, change := range changes(zone) {
			before, after := offsetAt(change.Add(-time.Second), zone), offsetAt(change, zone)
			// The old offset holds until the clock is past both sides of the jump.
			turn := change.Add(max(before, after))
			for _, edge := range []time.Time{change.Add(before), change.Add(after)} {
				for minutes := range time.Duration(3) {
					wall := edge.Truncate(time.Minute).Add((minutes - 1) * time.Minute)
					want := wall.Add(-after)
					if wall.Before(turn) {
						want = wall.Add(-before)
					}
					if got := must(calendar.Resolve(calendar.DateOf(wall), clock(wall.Hour(), wall.Minute()), zone)); !got.Equal(want) {
						t.Fatalf("%s, %s: got %s, want %s", zone, wall.Format(time.DateTime), got.UTC(), want)
					}
				}
			}
		}
	}
}

// A twin knows local time only from watching a clock for some days. Its readings
// are written as times in UTC.
type twin struct {
	instant map[time.Time]time.Time
	seen    map[calendar.Date]bool
}

func watch(zone *time.Location, from, to time.Time) twin {
	w := twin{map[time.Time]time.Time{}, map[calendar.Date]bool{}}
	next := from.Add(offsetAt(from, zone)) // the earliest reading not yet passed
	for t := from; t.Before(to); t = t.Add(tick) {
		shown := t.Add(offsetAt(t, zone))
		w.seen[calendar.DateOf(shown)] = true
		for late := t; next.Before(shown); next, late = next.Add(tick), late.Add(tick) {
			w.instant[next] = late
		}
		if next.Equal(shown) {
			w.instant[next], next = t, next.Add(tick)
		}
	}
	return w
}

func TestEveryZoneAgreesWithANaiveTwin(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for i, zone := range everyZone(t) {
		if testing.Short() && i%10 != 0 {
			continue
		}
		onTicks := slices.DeleteFunc(changes(zone), func(c time.Time) bool {
			return c.Year() < 1970 || !c.Truncate(tick).Equal(c) || offsetAt(c, zone)%tick != 0 || offsetAt(c.Add(-tick), zone)%tick != 0
		})
		moments := []time.Time{utc("2027-06-07 00:00")}
		for _, c := range onTicks {
			usual := (offsetAt(c, zone) - offsetAt(c.Add(-tick), zone)).Abs() == time.Hour
			if !usual || random.IntN(len(onTicks)) < 3 {
				moments = append(moments, c)
			}
		}
		for _, moment := range moments {
			compareAround(t, random, zone, moment)
		}
	}
}

func compareAround(t *testing.T, random *rand.Rand, zone *time.Location, moment time.Time) {
	ticks := func(n int) time.Duration { return time.Duration(random.IntN(n)) * tick }
	timeOfDay := func(wall time.Time) calendar.TimeOfDay { return clock(wall.Hour(), wall.Minute()) }
	w := watch(zone, moment.Add(-5*day), moment.Add(6*day))
	// Five days' starts, the middle one within two hours of the change.
	first := moment.Add(offsetAt(moment.Add(-tick), zone) - 2*day - 2*time.Hour + ticks(16))
	length, step, openFor := tick+ticks(8), tick+ticks(8), min(tick+ticks(120), day)
	closed := calendar.DateOf(first.AddDate(0, 0, random.IntN(10)))

	var dates []booking.Range
	var grid []time.Time
	isOpen := map[time.Time]bool{}
	for n := range 5 {
		wall := first.AddDate(0, 0, n)
		if d := calendar.DateOf(wall); d == closed || !w.seen[d] {
			continue
		}
		start, end := w.instant[wall], w.instant[wall.Add(openFor)]
		dates = append(dates, booking.MustRange(start, start.Add(length)))
		for at := start; at.Before(end); at = at.Add(tick) {
			isOpen[at] = true
		}
		for since := time.Duration(0); since < openFor && start.Before(end); since += step {
			grid = append(grid, w.instant[wall.Add(since)])
		}
	}
	rule := calendar.Rule{
		Zone: zone, First: calendar.DateOf(first), At: timeOfDay(first), Length: length,
		Repeat: calendar.Daily, Last: calendar.DateOf(first.Add(4 * day)), Except: []calendar.Date{closed},
	}
	require.Equal(t, dates, must(rule.Ranges()), "%+v", rule)

	busy := moment.Add(-6*time.Hour + ticks(48))
	free := []booking.Range{booking.MustRange(moment.Add(-12*time.Hour), busy), booking.MustRange(busy.Add(tick), moment.Add(day))}
	var slots []booking.Range
	for start := free[0].Start(); start.Before(free[1].End()); start = start.Add(tick) {
		fits := slices.Contains(grid, start)
		for at := start; at.Before(start.Add(length)); at = at.Add(tick) {
			fits = fits && isOpen[at] && (free[0].Contains(at) || free[1].Contains(at))
		}
		if fits {
			slots = append(slots, booking.MustRange(start, start.Add(length)))
		}
	}
	hours := calendar.Hours{
		Zone: zone, Closed: rule.Except,
		Weekly: []calendar.Opening{{Days: everyDay, From: rule.At, To: timeOfDay(first.Add(openFor))}},
	}
	require.Equal(t, slots, must(hours.Slots(free, length, step)), "%+v, free %v, %s every %s", hours, free, length, step)
}
