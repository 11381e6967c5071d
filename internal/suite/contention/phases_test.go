package contention

import (
	"testing"
	"time"

	. "github.com/booking/booking/internal/suite/fixture"
)

// The rules of waiting are two pure functions, so these tests need no rival and no sleep.

const ms = time.Millisecond

// A waitState is the SQL type wait, for a call that met its rival at hour 0.
type waitState struct {
	phase                       string
	maxWait                     time.Duration // 0 means none
	session                     string
	timeouts, losses, lastTries int
}

const waitRow = `row($1::text, nullif($2::interval, '0'), coalesce(nullif($3::text, ''), '0'),
	case when $1 <> 'start' then $4::timestamptz end, $5::int, $6::int, $7::int)::fn.wait`

func (w waitState) args(more ...any) []any {
	return append([]any{w.phase, w.maxWait, w.session, At(0), w.timeouts, w.losses, w.lastTries}, more...)
}

func TestTheNextSlice(t *testing.T) {
	f := Setup(t)
	for name, c := range map[string]struct {
		waitState
		manner       string
		waited, want time.Duration
	}{
		"a first wait is short":                    {waitState{phase: "start", maxWait: time.Hour}, "named", 0, 100 * ms},
		"and no longer than MaxWait":               {waitState{phase: "start", maxWait: 30 * ms}, "named", 0, 30 * ms},
		"a choice is tried briefly":                {waitState{phase: "start"}, "chosen", 0, 50 * ms},
		"ten times within MaxWait":                 {waitState{phase: "brief", maxWait: 200 * ms}, "chosen", 40 * ms, 20 * ms},
		"a medium slice finds no deadlock":         {waitState{phase: "medium"}, "chosen", time.Second, 500 * ms},
		"a long one does":                          {waitState{phase: "long"}, "chosen", time.Second, 1050 * ms},
		"but not for one who holds rectangles":     {waitState{phase: "long"}, "holding", time.Second, 500 * ms},
		"far from the deadline it is long":         {waitState{phase: "long", maxWait: time.Minute}, "named", time.Second, 1050 * ms},
		"near the deadline it is short":            {waitState{phase: "long", maxWait: 2 * time.Second}, "named", time.Second, 100 * ms},
		"and it ends at the deadline":              {waitState{phase: "medium", maxWait: time.Second}, "named", 980 * ms, 20 * ms},
		"a last try only probes":                   {waitState{phase: "last", maxWait: time.Second}, "chosen", time.Second, ms},
		"a lock that is no rival's gets a second":  {waitState{phase: "blocked", maxWait: ms}, "named", time.Second, time.Second},
		"unless the session allows less than that": {waitState{phase: "blocked", maxWait: ms, session: "20ms"}, "named", time.Second, 20 * ms},
	} {
		got := Scalar[time.Duration](f, f.DB, "select fn.next_slice("+waitRow+", $8, $9, '1 s')", c.args(c.manner, At(0).Add(c.waited))...)
		f.Equal(c.want, got, name)
	}
}

func TestThePhaseAfterASetback(t *testing.T) {
	f := Setup(t)
	for name, c := range map[string]struct {
		waitState
		setback string
		waited  time.Duration
		want    string
	}{
		"a first timeout":                       {waitState{phase: "start", lastTries: 1}, "rival", 50 * ms, "brief"},
		"the ninth":                             {waitState{phase: "brief", timeouts: 8, lastTries: 1}, "rival", time.Second, "brief"},
		"the tenth":                             {waitState{phase: "brief", timeouts: 9, lastTries: 1}, "rival", time.Second, "medium"},
		"long follows medium":                   {waitState{phase: "medium", timeouts: 10, lastTries: 1}, "rival", time.Hour, "long"},
		"and medium long":                       {waitState{phase: "long", timeouts: 11, lastTries: 1}, "other lock", time.Hour, "medium"},
		"a loss keeps the phase":                {waitState{phase: "long", timeouts: 11, lastTries: 1}, "loss", time.Hour, "long"},
		"a set may lose each of its requests":   {waitState{phase: "brief", losses: 1000, lastTries: 1}, "loss", time.Hour, "brief"},
		"but not for ever":                      {waitState{phase: "brief", losses: 1999, lastTries: 1}, "loss", time.Hour, "beaten"},
		"just before the deadline":              {waitState{phase: "brief", maxWait: time.Second, lastTries: 1}, "rival", 999 * ms, "brief"},
		"at the deadline":                       {waitState{phase: "brief", maxWait: time.Second, lastTries: 1}, "rival", time.Second, "last"},
		"a loss counts as waiting does":         {waitState{phase: "brief", maxWait: time.Second, lastTries: 1}, "loss", time.Second, "last"},
		"a first loss only starts the clock":    {waitState{phase: "start", maxWait: ms, lastTries: 1}, "loss", time.Hour, "brief"},
		"work before a wait does not count":     {waitState{phase: "start", maxWait: time.Second, lastTries: 1}, "rival", time.Hour, "brief"},
		"the first wait itself does":            {waitState{phase: "start", maxWait: 20 * ms, lastTries: 1}, "rival", 21 * ms, "last"},
		"the only last try meets a rival":       {waitState{phase: "last", maxWait: ms, lastTries: 1}, "rival", time.Second, "busy"},
		"a call that chooses has more":          {waitState{phase: "last", maxWait: ms, lastTries: 2}, "rival", time.Second, "last"},
		"a last try meets some other lock":      {waitState{phase: "last", maxWait: ms, lastTries: 1}, "other lock", time.Second, "blocked"},
		"which is waited for once, and no more": {waitState{phase: "blocked", maxWait: ms, lastTries: 9}, "other lock", time.Second, "busy"},
	} {
		got := Scalar[string](f, f.DB, "select (fn.after_setback("+waitRow+", $8, $4, $9)).phase", c.args(c.setback, At(0).Add(c.waited))...)
		f.Equal(c.want, got, name)
	}
}
