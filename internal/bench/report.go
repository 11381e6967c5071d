package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// each measures every one of an entry's trials.
func each[N int | float64](e entry, measure func(trial) N) (s sample) {
	for _, t := range e.trials {
		s = append(s, float64(measure(t)))
	}
	return s
}

func (e entry) rates() sample { return each(e, trial.rate) }

func (e entry) medianRounds() sample {
	return each(e, func(t trial) float64 { return inMilliseconds(t.rounds).median() })
}

func (e entry) timesCapped() (n int) {
	for _, t := range e.trials {
		if t.capped {
			n++
		}
	}
	return n
}

type column struct {
	heading string
	cell    func(entry) string
}

func medianOf[N int | float64](heading, format string, measure func(trial) N) column {
	return column{heading, func(e entry) string { return fmt.Sprintf(format, each(e, measure).median()) }}
}

func totalOf(heading string, count func(trial) int) column {
	return column{heading, func(e entry) string { return fmt.Sprintf("%.0f", each(e, count).sum()) }}
}

func worstOf(heading string, times func(trial) []time.Duration) column {
	return column{heading, func(e entry) string {
		return fmt.Sprintf("%.1f", slices.Max(each(e, func(t trial) float64 { return inMilliseconds(times(t)).percentile(100) })))
	}}
}

func (r result) columns() []column {
	columns := []column{
		{"strategy", func(e entry) string { return e.name }},
		{"attempts/s", func(e entry) string { return e.rates().spread("%.0f") }},
	}
	if r.inRounds {
		columns = append(columns,
			column{"median round ms", func(e entry) string { return e.medianRounds().spread("%.1f") }},
			worstOf("worst round ms", func(t trial) []time.Duration { return t.rounds }))
	}
	return append(columns,
		medianOf("winners", "%.0f", func(t trial) int { return t.winners }),
		medianOf("refusals", "%.0f", func(t trial) int { return t.refusals }),
		medianOf("retries", "%.0f", func(t trial) int { return t.retries }),
		totalOf("errors", func(t trial) int { return t.errors }),
		totalOf("deadlocks", func(t trial) int { return t.deadlocks }),
		totalOf("double", func(t trial) int { return t.doubleBooked }),
		totalOf("undersold", func(t trial) int { return t.undersold }),
		medianOf("p50 ms", "%.2f", func(t trial) float64 { return inMilliseconds(t.latencies).median() }),
		medianOf("p99 ms", "%.1f", func(t trial) float64 { return inMilliseconds(t.latencies).percentile(99) }),
		worstOf("max ms", func(t trial) []time.Duration { return t.latencies }),
		medianOf("wall s", "%.2f", func(t trial) float64 { return t.wall.Seconds() }),
		medianOf("WAL B/booking", "%.0f", func(t trial) float64 { return float64(t.walBytes) / float64(max(t.winners, 1)) }),
		column{"capped", func(e entry) string { return fmt.Sprintf("%d/%d", e.timesCapped(), len(e.trials)) }})
}

func (r result) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\n%s\nAttempts: %d. Rooms: %d. Connections: %d. Earlier bookings: %d.\n\n",
		r.name, r.about, r.attempts, r.units, r.connections, r.earlier)
	t := make(table, 1+len(r.entries))
	for _, c := range r.columns() {
		t[0] = append(t[0], c.heading)
		for i, e := range r.entries {
			t[i+1] = append(t[i+1], c.cell(e))
		}
	}
	t.print(w, 1)
}

// A goal is a line of the closing table.
type goal struct{ scenario, target, measured, outcome string }

func metIf(met bool) string {
	if met {
		return "met"
	}
	return "short"
}

func (r result) entry(s *strategy) (entry, bool) {
	i := slices.IndexFunc(r.entries, func(e entry) bool { return e.strategy == s })
	if i < 0 {
		return entry{}, false
	}
	return r.entries[i], true
}

func (r result) goals() (goals []goal) {
	var library entry
	for _, e := range r.entries {
		if e.isLibrary() {
			library.trials = append(library.trials, e.trials...)
		}
	}
	never := func(target string, count func(trial) int) {
		if counts := each(library, count); len(counts) > 0 {
			goals = append(goals, goal{scenario: r.name, target: target, measured: fmt.Sprintf("%.0f", counts.sum()), outcome: metIf(counts.sum() == 0)})
		}
	}
	if r.inRounds {
		never("no deadlock", func(t trial) int { return t.deadlocks })
	}
	if r.pooled {
		never("never undersold", func(t trial) int { return t.undersold })
	}
	if e, ran := r.entry(batcher); ran && r.tail > 0 {
		goals = append(goals, atMost(r.name, "batcher's p99 against its p50", r.tail, each(e, func(t trial) float64 {
			latencies := inMilliseconds(t.latencies)
			return latencies.percentile(99) / latencies.percentile(50)
		})))
	}
	for _, t := range r.targets {
		ours, weRan := r.entry(t.library)
		theirs, theyRan := r.entry(t.baseline)
		if weRan && theyRan {
			goals = append(goals, r.compare(ours, theirs, t.factor))
		}
	}
	return goals
}

func (r result) compare(ours, theirs entry, factor float64) goal {
	ratio := ours.rates().over(theirs.rates())
	g := goal{scenario: r.name, target: ours.name + " against " + theirs.name, outcome: "no target"}
	if r.inRounds {
		ratio = theirs.medianRounds().over(ours.medianRounds())
		g.target += ", by median round"
	}
	if factor > 0 {
		g.target += fmt.Sprintf(": %gx", factor)
		g.outcome = metIf(ratio.median() >= factor)
	}
	g.measured = ratio.spread("%.2fx")
	if theirs.stalled() {
		g.outcome = "baseline stalled"
	}
	return g
}

// stalled reports whether a repeat was stopped, or lost a deadlock_timeout to a deadlock. Its rate then measures that.
func (e entry) stalled() bool {
	return slices.ContainsFunc(e.trials, func(t trial) bool { return t.capped || t.deadlocks > 0 })
}

// shown is a line of the closing table that has no target.
func shown(scenario, what, measured string) goal {
	return goal{scenario: scenario, target: what, measured: measured, outcome: "no target"}
}

func atMost(scenario, what string, factor float64, ratios sample) goal {
	if factor == 0 {
		return shown(scenario, what, ratios.spread("%.2fx"))
	}
	return goal{scenario, fmt.Sprintf("%s: at most %.3gx", what, factor), ratios.spread("%.2fx"), metIf(ratios.median() <= factor)}
}

func printGoals(w io.Writer, goals []goal) {
	fmt.Fprint(w, "\n### Targets\n\n")
	t := table{{"scenario", "target", "measured", "outcome"}}
	for _, g := range goals {
		t = append(t, []string{g.scenario, g.target, g.measured, g.outcome})
	}
	t.print(w, len(t[0]))
}

// A table is a row of headings and rows of cells.
type table [][]string

// print writes Markdown that is aligned as plain text too. The first
// textColumns are flush left, and the rest flush right.
func (t table) print(w io.Writer, textColumns int) {
	lines := make([]string, 1+len(t))
	for c := range t[0] {
		width := 0
		for _, row := range t {
			width = max(width, len(row[c]))
		}
		format, rule := " %*s |", strings.Repeat("-", width+1)+":|"
		if c < textColumns {
			format, rule = " %-*s |", strings.Repeat("-", width+2)+"|"
		}
		lines[0] += fmt.Sprintf(format, width, t[0][c])
		lines[1] += rule
		for i, row := range t[1:] {
			lines[i+2] += fmt.Sprintf(format, width, row[c])
		}
	}
	for _, line := range lines {
		fmt.Fprintln(w, "|"+line)
	}
}
