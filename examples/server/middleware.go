package main

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Nothing runs or loads but the page's own files, and no string can become markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// serve gives a handler what every route has: limits, guards, JSON errors, a
// line in the log and a place in the metrics.
func (s *service) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(r.Context(), s.requestTimeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")

		reply := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		err := s.admit(r)
		if err == nil {
			err = h(reply, r)
		}
		var code string
		if err != nil {
			code = s.fail(reply, r, err)
		}

		took := time.Since(began)
		s.metrics.observe(outcome{route: r.Pattern, status: reply.status, code: code}, took)
		s.log.Info("request", "method", r.Method, "path", r.URL.Path, "status", reply.status, "took", took)
	})
}

// admit keeps other sites' pages from using a visitor's browser to reach the
// service. A login would go here.
func (s *service) admit(r *http.Request) error {
	// A site that points its own name at 127.0.0.1 (DNS rebinding) is
	// same-origin to the browser. Only the Host header gives it away.
	if s.loopback && !isLoopback(r.Host) {
		return refuse(http.StatusForbidden, "forbidden_host", "the service has no login, so Host must be localhost or a loopback address")
	}
	if s.origins.Check(r) != nil {
		return refuse(http.StatusForbidden, "cross_origin", "the service has no login, so it refuses writes from other origins")
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// fail answers with err, and returns its code.
func (s *service) fail(w http.ResponseWriter, r *http.Request, err error) string {
	p := explain(err)
	if p.status >= http.StatusInternalServerError {
		s.log.Error("request failed", "route", r.Pattern, "code", p.Code, "error", err)
	}
	if p.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	_ = respond(w, p.status, p) // a problem always encodes
	return p.Code
}

func respond[T any](w http.ResponseWriter, status int, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // if this fails, nobody is left to tell
	return nil
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}
