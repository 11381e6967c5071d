package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	t.Parallel()
	db := openPool(t, bookingtest.NewURL(t))
	rounds, undecided := sized(30, 200), 0
	for round := range rounds {
		if err := checkHistory(t.Context(), db, round, inHistories.kinds()); errors.Is(err, errUndecided) {
			undecided++
		} else {
			require.NoError(t, err, "round %d", round)
		}
	}
	t.Log(undecided, "histories were undecided")
	require.LessOrEqual(t, undecided, sized(0, rounds/2-1), "the quick run's histories are small enough to decide each")
}

var errUndecided = errors.New("the search for an order ran out of time")

var errNotLinearizable = errors.New("no order of these calls explains their replies")

// checkHistory lets callers loose on a calendar that has some expired holds. The
// clock stands still meanwhile, as a call reads it before it takes effect.
func checkHistory(ctx context.Context, db *pgxpool.Pool, round int, kinds []kind) error {
	callers, callsEach := sized(4, 6), sized(6, 10)
	m, err := newMachine(ctx, db, inHistories)
	if err != nil {
		return err
	}
	d := seeded(round, callers)
	if err := m.play(ctx, d, 8, filter(kinds, func(k kind) bool { return k.writes })); err != nil {
		return err
	}
	if err := m.play(ctx, d, round%3, filter(kinds, func(k kind) bool { return k.name == "Allot" })); err != nil {
		return err
	}
	m.wait(d)
	m.model.contended, m.model.racing = true, true

	var (
		order atomic.Int64 // a logical clock: it has no ties, and never steps back
		calls = make([][]porcupine.Operation, callers)
	)
	record := func(ctx context.Context, caller int, o op, end ending) error {
		began := order.Add(1)
		got := transact(ctx, db, m.store, o, end)
		// What is rolled back stays out of the history, so any trace of it is inexplicable.
		// MoveAll may deadlock, and the soak checks that nothing else does.
		if errors.Is(got.Err, booking.ErrDeadlock) || end == rolledBack && !got.failed() {
			return nil
		}
		m.world.learn(o, got)
		steps, ended := o.parts(got), order.Add(1)
		if !o.independent {
			steps = func(yield func(op, reply) bool) { yield(o, got) }
		}
		for step, answer := range steps {
			if answer.failed() {
				return fmt.Errorf("%v: %w", step, answer.Err)
			}
			// BookEach counts the rooms that it is about to take beside those taken a moment ago, which is no one instant.
			if o.kind.name != "BookEach" || !errors.Is(answer.Err, booking.ErrSoldOut) || got.Reservations == nil {
				calls[caller] = append(calls[caller],
					porcupine.Operation{ClientId: caller, Input: step, Call: began, Output: answer, Return: ended})
			}
		}
		return nil
	}
	err = together(ctx, callers, func(ctx context.Context, caller int) (err error) {
		// The search for an order doubles with each call that is in flight, so a history has one batch.
		batches := filter(kinds, func(k kind) bool { return k.name == "Batcher" })
		d, kinds := seeded(round, caller), filter(kinds, func(k kind) bool { return k.name != "Batcher" })
		for i := 0; i < callsEach && err == nil; i++ {
			o := m.world.draw(d, kinds...)
			if caller == 0 && i == 1 && len(batches) > 0 {
				o = m.world.draw(d, batches...)
			}
			err = record(ctx, caller, o, o.drawEnding(d))
		}
		return err
	})
	if err = cmp.Or(err, record(ctx, 0, listEverything(), bare)); err != nil {
		return err
	}

	history := slices.Concat(calls...)
	switch porcupine.CheckOperationsTimeout(porcupine.Model{
		Init: func() any { return m.model },
		Step: func(state, input, output any) (bool, any) {
			want, next := state.(model).after(input.(op), output.(reply))
			return output.(reply).matches(want), next
		},
		Equal: reflect.DeepEqual,
	}, history, sized(time.Minute, 5*time.Second)) {
	case porcupine.Unknown:
		return errUndecided
	case porcupine.Illegal:
		return fmt.Errorf("%w:\nat first: %s\n%s", errNotLinearizable, listEverything().expect(view{model: m.model}), show(history))
	}
	return verify(ctx, db, m.store)
}

func show(history []porcupine.Operation) string {
	slices.SortFunc(history, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var lines strings.Builder
	for _, call := range history {
		fmt.Fprintf(&lines, "%3d to %3d %v\n\t%v\n", call.Call, call.Return, call.Input, call.Output)
	}
	return lines.String()
}
