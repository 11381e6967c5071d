package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var bucketSeconds = [...]float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// An outcome is a set of labels. None holds a client's text, so their number is bounded.
type outcome struct {
	route  string // the ServeMux pattern
	status int
	code   string // the problem's; empty on success
}

type histogram struct {
	atMost  [len(bucketSeconds)]int64
	count   int64
	seconds float64
}

// metrics are served in Prometheus' text format.
type metrics struct {
	reaped atomic.Int64

	mu       sync.Mutex
	requests map[outcome]int64
	latency  map[string]histogram // by route
}

func newMetrics() *metrics {
	return &metrics{requests: map[outcome]int64{}, latency: map[string]histogram{}}
}

func (m *metrics) observe(o outcome, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[o]++
	h := m.latency[o.route]
	h.count++
	h.seconds += took.Seconds()
	for i, bound := range bucketSeconds {
		if took.Seconds() <= bound {
			h.atMost[i]++
		}
	}
	m.latency[o.route] = h
}

func (m *metrics) serve(w http.ResponseWriter, _ *http.Request) error {
	// Copy first, so that a slow reader holds up no request.
	m.mu.Lock()
	requests, latency := maps.Clone(m.requests), maps.Clone(m.latency)
	m.mu.Unlock()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")

	name := declare(w, "booking_http_requests_total", "counter", "Requests, by route, status and error code.")
	for _, o := range slices.SortedFunc(maps.Keys(requests), compareOutcomes) {
		fmt.Fprintf(w, "%s{route=%q,status=\"%d\",error=%q} %d\n", name, o.route, o.status, o.code, requests[o])
	}

	name = declare(w, "booking_http_request_duration_seconds", "histogram", "Time to answer, by route.")
	for _, route := range slices.Sorted(maps.Keys(latency)) {
		h := latency[route]
		for i, bound := range bucketSeconds {
			fmt.Fprintf(w, "%s_bucket{route=%q,le=\"%g\"} %d\n", name, route, bound, h.atMost[i])
		}
		fmt.Fprintf(w, "%s_bucket{route=%q,le=\"+Inf\"} %d\n", name, route, h.count)
		fmt.Fprintf(w, "%s_sum{route=%q} %g\n", name, route, h.seconds)
		fmt.Fprintf(w, "%s_count{route=%q} %d\n", name, route, h.count)
	}

	name = declare(w, "booking_holds_reaped_total", "counter", "Expired holds that this process recorded.")
	fmt.Fprintf(w, "%s %d\n", name, m.reaped.Load())
	return nil
}

func declare(w io.Writer, name, kind, help string) string {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	return name
}

func compareOutcomes(a, b outcome) int {
	return cmp.Or(strings.Compare(a.route, b.route), cmp.Compare(a.status, b.status), strings.Compare(a.code, b.code))
}
