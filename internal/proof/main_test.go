package proof

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/booking/booking/internal/testdb"
)

var (
	long = os.Getenv("BOOKING_SOAK") != ""
	seed = flag.Uint64("seed", sized(1, rand.Uint64()|1), "the seed of every random choice")
)

// sized picks a test's size for this run.
func sized[T any](quick, soak T) T {
	if long {
		return soak
	}
	return quick
}

// amount is sized for how much a test does. A short run, as that of "make test" is, does a quarter of the quick amount.
func amount(quick, soak int) int { return sized(testdb.Sized((quick+3)/4, quick), soak) }

func TestMain(m *testing.M) {
	flag.Parse()
	rapidFlags := map[string]string{
		"rapid.seed":       strconv.FormatUint(*seed, 10),
		"rapid.checks":     strconv.Itoa(amount(30, 400)),
		"rapid.steps":      "60",
		"rapid.nofailfile": "true",
	}
	flag.Visit(func(given *flag.Flag) { delete(rapidFlags, given.Name) })
	for name, value := range rapidFlags {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	if m.Run() != 0 {
		fmt.Printf("to draw the same calls again, pass -seed=%d\n", *seed)
	}
}

// dice give a number from 0 up to n. Rapid supplies them to the state machine,
// so that it can shrink a failure.
type dice func(n int) int

func seeded(round, worker int) dice {
	return rand.New(rand.NewPCG(*seed, uint64(round)<<32|uint64(worker))).IntN
}

func (d dice) oneIn(n int) bool { return d(n) == n-1 }

func oneOf[T any](d dice, values ...T) T { return values[d(len(values))] }

// patience bounds a run that goes on until something has happened. Only a
// failing test reaches it.
func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), sized(3*time.Minute, time.Hour))
	t.Cleanup(cancel)
	return ctx
}

// together runs n workers. The first error stops the others, and is the result.
func together(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var workers sync.WaitGroup
	for worker := range n {
		workers.Go(func() {
			if err := work(ctx, worker); err != nil {
				stop(err)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}
