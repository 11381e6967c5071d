// Bench measures the library against the hand-written recipes, in one run on
// one server. It prints Markdown, and fails if the library double-books,
// undersells or gives an unexplained error. A missed speed target is reported
// and does not fail it.
//
//	make bench ARGS='-scenario full-house -repeats 5'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatalf("bench: %v", err)
	}
}

type options struct {
	url                    string
	scenarios, strategies  []string
	size                   size // a zero field leaves the scenario's own
	earlier, repeats       int
	cap                    time.Duration
	cpuProfile, chart, row string
}

func parseOptions(args []string, stderr io.Writer) (options, error) {
	o := options{scenarios: scenarioNames(), strategies: strategyNames()}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.url, "url", "", "a superuser's `URL` for a server on loopback (default DATABASE_URL, or else a throwaway cluster)")
	flags.Func("scenario", "a `list` with commas, of: "+strings.Join(o.scenarios, ", "), narrow(&o.scenarios))
	flags.Func("strategy", "a `list` with commas, of: "+strings.Join(o.strategies, ", "), narrow(&o.strategies))
	flags.IntVar(&o.size.attempts, "attempts", 0, "attempts in each repeat (default the scenario's own)")
	flags.IntVar(&o.size.units, "units", 0, "rooms, in the scenarios that have many (default the scenario's own)")
	flags.IntVar(&o.size.connections, "connections", 0, "concurrent callers (default the scenario's own)")
	flags.IntVar(&o.earlier, "earlier", 200_000, "earlier bookings in everyday, outbox and growth")
	flags.IntVar(&o.repeats, "repeats", 1, "how often each strategy runs each scenario")
	flags.DurationVar(&o.cap, "cap", 3*time.Second, "the longest that a baseline may take over one repeat")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "write the Go side's CPU profile to `file`, with the labels scenario and strategy")
	flags.StringVar(&o.row, "row", "", "in growth, only the sizes whose names have this `text`")
	flags.StringVar(&o.chart, "chart", "", "write an SVG chart to `file`")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag", flags.Arg(0))
	case min(o.size.attempts, o.size.units, o.size.connections) < 0:
		return o, errors.New("-attempts, -units and -connections cannot be negative")
	case o.earlier < growthFactor:
		return o, fmt.Errorf("-earlier must be at least %d", growthFactor)
	case o.repeats < 1 || o.cap <= 0:
		return o, errors.New("-repeats and -cap must be above 0")
	case len(o.plan()) == 0 && !slices.ContainsFunc(o.studies(), func(s study) bool { return s.wanted }):
		return o, errors.New("none of these strategies takes part in these scenarios")
	}
	return o, nil
}

// narrow returns a flag's parser, which replaces all the names by those given.
func narrow(names *[]string) func(string) error {
	all := *names
	return func(list string) error {
		*names = strings.Split(list, ",")
		for _, name := range *names {
			if !slices.Contains(all, name) {
				return fmt.Errorf("%q is not one of %s", name, strings.Join(all, ", "))
			}
		}
		return nil
	}
}

// A study is a measurement of one caller's times, with a table of its own.
type study struct {
	name    string
	wanted  bool
	measure func(*bench, context.Context) (findings, error)
}

type findings interface {
	print(io.Writer)
	goals() []goal
}

func (o options) studies() []study {
	return []study{
		{name: importName, wanted: o.wantsImport(), measure: (*bench).measureImport},
		{name: stocksName, wanted: o.wantsStocks(), measure: (*bench).measureStocks},
		{name: seatsName, wanted: slices.Contains(o.scenarios, seatsName), measure: (*bench).measureSeatRush},
		{name: largeName, wanted: slices.Contains(o.scenarios, largeName), measure: (*bench).measureLarge},
		{name: ordersName, wanted: slices.Contains(o.scenarios, ordersName), measure: (*bench).measureOrders},
		{name: allotmentsName, wanted: slices.Contains(o.scenarios, allotmentsName), measure: (*bench).measureAllotments},
		{name: availableName, wanted: slices.Contains(o.scenarios, availableName), measure: (*bench).measureAvailable},
		{name: outboxName, wanted: slices.Contains(o.scenarios, outboxName), measure: (*bench).measureOutbox},
		{name: growthName, wanted: slices.Contains(o.scenarios, growthName), measure: (*bench).measureGrowth},
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	o, err := parseOptions(args, stderr)
	if err != nil {
		return err
	}
	if o.cpuProfile != "" {
		file, err := os.Create(o.cpuProfile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	b, err := open(ctx, o, stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.describe(ctx, stdout); err != nil {
		return err
	}

	var results []result
	var goals []goal
	for _, sc := range o.plan() {
		r, err := b.measure(ctx, sc)
		if err != nil {
			return fmt.Errorf("%s: %w", sc.name, err)
		}
		r.print(stdout)
		results, goals = append(results, r), append(goals, r.goals()...)
	}
	for _, s := range o.studies() {
		if !s.wanted {
			continue
		}
		found, err := s.measure(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		found.print(stdout)
		goals = append(goals, found.goals()...)
	}
	printGoals(stdout, goals)
	if o.chart != "" {
		err = os.WriteFile(o.chart, chart(results), 0o644)
	}
	return errors.Join(err, verdict(results))
}
