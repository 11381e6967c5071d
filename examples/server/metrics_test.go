package main

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLatencyBucketsAreCumulative(t *testing.T) {
	m := newMetrics()
	for _, took := range []time.Duration{250 * time.Millisecond, time.Second, time.Minute} {
		m.observe(outcome{route: "/"}, took)
	}
	w := httptest.NewRecorder()
	require.NoError(t, m.serve(w, nil))
	for _, line := range []string{
		`bucket{route="/",le="0.1"} 0`,
		`bucket{route="/",le="0.25"} 1`,
		`bucket{route="/",le="10"} 2`,
		`bucket{route="/",le="+Inf"} 3`,
		`sum{route="/"} 61.25`,
	} {
		assert.Contains(t, w.Body.String(), "\nbooking_http_request_duration_seconds_"+line+"\n")
	}
}
