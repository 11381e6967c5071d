package main

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/testdb"
)

// tiny returns flags for a small run on the tests' server, followed by more.
func tiny(t *testing.T, more string) []string {
	return append([]string{"-url", testdb.EmptyURL(t)},
		strings.Fields("-attempts 8 -units 5 -connections 2 -earlier 50 -repeats 1 -cap 1m "+more)...)
}

func tinyBench(t *testing.T, more string) *bench {
	o, err := parseOptions(tiny(t, more), io.Discard)
	require.NoError(t, err)
	b, err := open(t.Context(), o, io.Discard)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.close()) })
	return b
}

func TestSafeStrategiesSellWhatThereIs(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	winners := map[string]int{
		"burst": 4, "last-room": 1, "full-house": 5, "sliding-windows": 5, "linked-year": 8, "slow-callers": 8, "everyday": 8, "checkout": 8,
		"full-house-256": 5, "sliding-windows-256": 5, "everyday-far": 8, "everyday-1": 8, "everyday-64": 8,
	}
	b := tinyBench(t, "-strategy booking,booking-pool,booking-keyed,batcher,batcher-keyed,"+
		"textbook,textbook-cte,on-conflict,multi-row,optimistic,pessimistic,serializable,slots")
	require.Len(t, b.plan(), len(winners))
	for _, sc := range b.plan() {
		r, err := b.measure(t.Context(), sc)
		require.NoError(t, err)
		for _, e := range r.entries {
			got, where := e.trials[0], sc.name+": "+e.name
			assert.NoError(t, got.fault(), where)
			assert.Equal(t, sc.attempts, got.winners+got.refusals, where)
			if strings.HasPrefix(sc.name, "sliding-windows") { // how many more fit depends on the units that were picked
				assert.GreaterOrEqual(t, got.winners, winners[sc.name], where)
			} else {
				assert.Equal(t, winners[sc.name], got.winners, where)
			}
		}
	}
}

// burstOf runs one strategy through a single round of two callers.
func burstOf(t *testing.T, b *bench, s *strategy, linger func()) result {
	sc := b.plan()[0]
	sc.strategies, sc.attempts = []*strategy{s}, 2
	sc.request = func(d draw) request { return request{rooms: d.rooms, during: hour(0), linger: linger} }
	r, err := b.measure(t.Context(), sc)
	require.NoError(t, err)
	return r
}

func TestNaiveControl(t *testing.T) {
	t.Run("double-books", func(t *testing.T) {
		var bothBooked sync.WaitGroup
		bothBooked.Add(2)
		r := burstOf(t, tinyBench(t, ""), naive, func() { bothBooked.Done(); bothBooked.Wait() })
		assert.Equal(t, 1, r.entries[0].trials[0].doubleBooked)
		assert.NoError(t, verdict([]result{r}))
	})
	t.Run("fails a run without a race", func(t *testing.T) {
		err := run(t.Context(), tiny(t, "-scenario burst -strategy naive -connections 1"), io.Discard, io.Discard)
		assert.ErrorContains(t, err, "the naive control did not double-book")
	})
}

func TestVerdictFailsAFaultyLibrary(t *testing.T) {
	faults := map[string]func(context.Context, caller, request) error{
		"1 double bookings": func(ctx context.Context, c caller, q request) error {
			// Rows whose lifetimes do not meet get past the constraint.
			return c.db.QueryRow(ctx, `
				with r as (insert into reservation (starts_at, ends_at) values ($2, $3) returning id)
				insert into reservation_room (reservation_id, room, starts_at, ends_at, live_from, held_until)
				select id, $1, $2, $3, to_timestamp(id), to_timestamp(id + 1) from r returning room`,
				q.rooms[0], q.during.Start(), q.during.End()).Scan(nil)
		},
		"undersold: 2 refusals":                      func(context.Context, caller, request) error { return errRefused },
		"2 unexplained errors, the first: no reason": func(context.Context, caller, request) error { return errors.New("no reason") },
		"the table has -2 rows":                      func(context.Context, caller, request) error { return nil },
	}
	b := tinyBench(t, "")
	for want, fault := range faults {
		faulty := &strategy{name: "faulty", layout: libraryTables, book: timedOnly(fault)}
		assert.ErrorContains(t, verdict([]result{burstOf(t, b, faulty, func() {})}), "burst: faulty: "+want)
	}
}

// timedOnly lets the warm-up through, whose requests never linger.
func timedOnly(book func(context.Context, caller, request) error) func(context.Context, caller, request) error {
	return func(ctx context.Context, c caller, q request) error {
		if q.linger == nil {
			return nil
		}
		return book(ctx, c, q)
	}
}

func TestCapStopsABaseline(t *testing.T) {
	stalled := &strategy{name: "stalled", layout: exclusionTables, book: timedOnly(func(ctx context.Context, c caller, _ request) error {
		return c.db.QueryRow(ctx, "select pg_sleep(600)").Scan(nil)
	})}
	got := burstOf(t, tinyBench(t, "-cap 50ms"), stalled, func() {}).entries[0].trials[0]
	assert.True(t, got.capped)
	assert.Zero(t, got.winners+got.refusals+got.errors)
}

func TestRunReports(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	var out strings.Builder
	file := filepath.Join(t.TempDir(), "chart.svg")
	require.NoError(t, run(t.Context(), tiny(t, "-scenario everyday,import,stocks,ticket-rush,seat-rush,large,orders,allotments,available,outbox -repeats 2 -chart "+file), &out, io.Discard))
	assert.Regexp(t, `\| textbook +\| +\d+ \(\d+-\d+\) \| +8 \| +0 \|`, out.String())
	assert.Regexp(t, `booking against textbook: 0.9x +\| [\d.]+x \(.*\) +\| (met|short)`, out.String())
	assert.Regexp(t, `beside small sales, against alone: at most 5x +\| [\d.]+x \(.*\) +\| (met|short)`, out.String())
	assert.Regexp(t, `four Confirms in a transaction: at most 0.667x +\| [\d.]+x \(.*\) +\| (met|short)`, out.String())
	assert.Regexp(t, `BookEach against textbook +\| [\d.]+x +\| no target`, out.String())
	assert.Regexp(t, `Book with the outbox on: time +\| [\d.]+x \(.*\) +\| no target`, out.String())
	assert.Regexp(t, `ticket-rush +\| stock-batcher-keyed +\| +\d+ \(.*\) \| +5 \|`, out.String())

	assert.Regexp(t, `ticket-rush +\| counter-batched +\| +\d+ \(.*\) \| +5 \|`, out.String())

	data, err := os.ReadFile(file)
	require.NoError(t, err)
	var svg struct {
		Labels []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(data, &svg))
	assert.Subset(t, svg.Labels, []string{"booking", "booking-pool", "textbook", "textbook-cte"})
}

func TestEveryRowOfGrowthRuns(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	var out strings.Builder
	require.NoError(t, run(t.Context(), tiny(t, "-scenario growth"), &out, io.Discard))
	assert.Regexp(t, `80 dates in a series +\| MoveSeries +\| +15x \| +[\d.]+x \| +(\d\d|[5-9])\.\dx \|`, out.String(), "it reads more pages for more dates")
}

func TestEveryCallThatReachesTheServerHasARowOfGrowth(t *testing.T) {
	source := func(pattern string) (all string) {
		for _, file := range must(filepath.Glob(pattern)) {
			all += string(must(os.ReadFile(file)))
		}
		return all
	}
	rows := source("growth_*.go")
	calls := regexp.MustCompile(`(?m)^func (?:\(s Store\) )?([A-Z]\w*)\(ctx context.Context, \w+ (?:booking\.)?Querier`).
		FindAllStringSubmatch(source("../../*.go")+source("../../ical/*.go"), -1)
	require.Greater(t, len(calls), 50)
	for _, call := range calls {
		assert.True(t, strings.Contains(rows, "."+call[1]+"(g.ctx, tx") || strings.Contains(rows, "."+call[1]+"(g.ctx, db"), "%s has no row", call[1])
	}
}

func TestRatioAgainstItsTarget(t *testing.T) {
	ran := func(s *strategy, winners ...int) entry {
		e := entry{strategy: s}
		for _, n := range winners {
			e.trials = append(e.trials, trial{winners: n, wall: 1e9})
		}
		return e
	}
	ours, theirs := ran(inTransaction, 300, 100, 400), ran(textbook, 100, 100, 200)
	assert.Equal(t, goal{"", "booking against textbook: 2x", "2.00x (1.00x-3.00x)", "met"}, result{}.compare(ours, theirs, 2))
	assert.Equal(t, "short", result{}.compare(ours, theirs, 2.1).outcome)
	for _, stall := range []trial{{capped: true, winners: 1, wall: 1e9}, {deadlocks: 1, winners: 1, wall: 1e9}} {
		theirs.trials[0] = stall
		assert.Equal(t, "baseline stalled", result{}.compare(ours, theirs, 2).outcome)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-scenario rush":                     `"rush" is not one of burst,`,
		"-attempts -1":                       "cannot be negative",
		"-repeats 0":                         "must be above 0",
		"-earlier 9":                         "at least 10",
		"burst":                              `"burst" is not a flag`,
		"-scenario everyday -strategy slots": "none of these strategies",
	} {
		_, err := parseOptions(strings.Fields(args), io.Discard)
		assert.ErrorContains(t, err, want, args)
	}
	_, err := loopbackConfig("postgres://db.invalid/app") // only parses
	assert.ErrorContains(t, err, "must be on loopback")
}
