package exampletest

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var seed = flag.Uint64("seed", 1, "the seed of the random steps")

const (
	callers                 = 4
	shortRounds, fullRounds = 40, 200
	maxRounds               = 1000
)

// ErrIdle is for a step that has found nothing to act on.
var ErrIdle = errors.New("nothing to do")

// A Step is one thing that can happen to a tenant, of type T. It may be refused with any of Refusals.
type Step[T any] struct {
	Name     string
	Do       func(T, *rand.Rand) error
	Refusals []error
}

// Shuffle makes random steps in rounds. In each round several callers make one step each, all at once, and then check looks
// at every tenant. It goes on until every step has succeeded, and fails if one gives an error that is not among its refusals.
// The flag -seed changes the steps, though it cannot repeat the order in which the callers of a round get through.
func Shuffle[T any](t *testing.T, tenants []T, steps []Step[T], check func(T)) {
	random, succeeded, rounds := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}, fullRounds
	if testing.Short() {
		rounds = shortRounds
	}
	untried := func(step Step[T]) bool { return succeeded[step.Name] == 0 }
	for round := 0; round < rounds || slices.ContainsFunc(steps, untried); round++ {
		require.Less(t, round, maxRounds, "only these have succeeded with -seed %d: %v", *seed, succeeded)
		var made [callers]Step[T]
		var errs [callers]error
		var running sync.WaitGroup
		for i := range callers {
			made[i] = Pick(random, steps)
			own := rand.New(rand.NewPCG(random.Uint64(), 0))
			running.Go(func() { errs[i] = made[i].Do(Pick(own, tenants), own) })
		}
		running.Wait()
		for i, err := range errs {
			if err == nil {
				succeeded[made[i].Name]++
			} else if !errors.Is(err, ErrIdle) && !slices.ContainsFunc(made[i].Refusals, func(e error) bool { return errors.Is(err, e) }) {
				t.Errorf("%s: %v", made[i].Name, err)
			}
		}
		for _, tenant := range tenants {
			check(tenant)
		}
		require.False(t, t.Failed(), "in round %d of -seed %d", round, *seed)
	}
	t.Log("steps that succeeded:", succeeded)
}

// Pick returns a random one of some values.
func Pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }
