// Booking runs the housekeeping of a booking schema, on the database at DATABASE_URL.
//
//	booking migrate
//	booking verify -json
//	booking purge -before 365d -all-tenants
//
// Run "booking -h" for the commands, and "booking purge -h" for a command's flags.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// The exit statuses.
const (
	succeeded  = 0
	foundFault = 1
	failed     = 2
)

const help = `
Every command takes -schema and -json, and all but sql connect to DATABASE_URL.
The result goes to standard output, and progress to standard error. The exit status
is 1 if verify finds a fault or repair leaves one, and 2 if a command cannot be run.
Run "booking COMMAND -h" for a command's flags.
`

// A job is one run of a command.
type job struct {
	store booking.Store
	db    *pgx.Conn
	done  atomic.Int64 // how many reservations it has dealt with so far
}

// A result is printed as text or as JSON.
type result interface {
	fmt.Stringer
}

// A finding is a result that may report a fault, which sets the exit status.
type finding interface {
	faulty() bool
}

// A terminal is where a run reads its setting and writes its output.
type terminal struct {
	databaseURL    string
	stdout, stderr io.Writer
	progressEvery  time.Duration
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t := terminal{databaseURL: os.Getenv("DATABASE_URL"), stdout: os.Stdout, stderr: os.Stderr, progressEvery: 2 * time.Second}
	status := t.run(ctx, os.Args[1:])
	stop()
	os.Exit(status)
}

// run never repeats an argument that it does not know, which could be a URL with a password.
func (t terminal) run(ctx context.Context, args []string) int {
	if len(args) == 2 && args[0] == "help" {
		args = []string{args[1], "-h"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && c.name == args[0] })
	if i < 0 {
		if len(args) == 1 && slices.Contains([]string{"-h", "-help", "--help", "help"}, args[0]) {
			usage(t.stdout)
			return succeeded
		}
		fmt.Fprint(t.stderr, "booking: the first argument must be a command\n\n")
		usage(t.stderr)
		return failed
	}
	c, j := commands[i], new(job)
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&j.store.Schema, "schema", "booking", "the schema's `name`")
	asJSON := flags.Bool("json", false, "print the result, or the error, as JSON")
	work := c.prepare(flags, j)

	var r result
	err := flags.Parse(args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(t.stdout, "Usage: booking %s [flags]\n\n%s\n%s\n\n", c.name, c.summary, c.more)
		flags.SetOutput(t.stdout)
		flags.PrintDefaults()
		return succeeded
	case err != nil:
	case flags.NArg() > 0:
		err = errors.New("it takes only flags; the database's URL goes in DATABASE_URL")
	default:
		r, err = t.do(ctx, c, j, work)
	}
	if err != nil {
		return t.fail(c, j, err, *asJSON || slices.Contains(args, "-json")) // parsing may have stopped before it
	}

	if *asJSON {
		err = json.NewEncoder(t.stdout).Encode(r)
	} else {
		_, err = fmt.Fprintln(t.stdout, r)
	}
	if err != nil {
		return t.fail(c, j, err, false)
	} else if f, ok := r.(finding); ok && f.faulty() {
		return foundFault
	}
	return succeeded
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: booking COMMAND [flags]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-8s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, help)
}

// do connects, and runs the work with a line of progress now and then.
func (t terminal) do(ctx context.Context, c command, j *job, work action) (r result, err error) {
	if c.offline {
		return work(ctx)
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		if j.db, err = connect(ctx, t.databaseURL); err == nil {
			defer j.db.Close(context.WithoutCancel(ctx))
			r, err = work(ctx)
		}
	}()
	for start, ticks := time.Now(), time.Tick(t.progressEvery); ; {
		select {
		case <-finished:
			return r, err
		case <-ticks:
			fmt.Fprintf(t.stderr, "booking %s: working for %v%s\n", c.name, time.Since(start).Round(time.Second), j.soFar())
		}
	}
}

func (j *job) soFar() string {
	if n := j.done.Load(); n > 0 {
		return fmt.Sprintf("; %d done", n)
	}
	return ""
}

// A failure is what -json prints in place of a result.
type failure struct {
	Error string `json:"error"`
	Code  string `json:"code,omitempty"`
}

func (t terminal) fail(c command, j *job, err error, asJSON bool) int {
	text := withoutURLs(err.Error()) + j.soFar()
	if errors.Is(err, booking.ErrNotMigrated) {
		text = fmt.Sprintf(`the schema %q is missing or of another version; run "booking migrate", or check -schema`, withoutURLs(j.store.Schema))
	}
	fmt.Fprintf(t.stderr, "booking %s: %s\n", c.name, text)
	if asJSON {
		_ = json.NewEncoder(t.stdout).Encode(failure{Error: text, Code: booking.Code(err)}) // the status says that it failed
	}
	return failed
}
