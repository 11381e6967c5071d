package main

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
)

type service struct {
	config
	log     *slog.Logger
	db      *pgxpool.Pool
	store   booking.Store
	batcher *booking.Batcher
	kinds   sync.Map // a kind by resource ID
	origins http.CrossOriginProtection
	metrics *metrics
}

func newService(log *slog.Logger, cfg config, db *pgxpool.Pool) *service {
	store := booking.Store{Schema: cfg.schema, Links: booking.Adjacent(meetingRooms...), MaxWait: cfg.maxWait}
	return &service{config: cfg, log: log, db: db, store: store, batcher: booking.NewBatcher(db), metrics: newMetrics()}
}

// A handler writes a success, or returns an error for explain to put in words.
type handler func(http.ResponseWriter, *http.Request) error

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	route := func(method, path string, h handler) {
		mux.Handle(method+" "+path, s.serve(h))
		methods[path] = append(methods[path], method)
		if method == http.MethodGet {
			methods[path] = append(methods[path], http.MethodHead)
		}
	}

	route("POST", "/v1/resources", s.defineResource)
	route("GET", "/v1/resources/{id}/availability", s.availability)
	route("POST", "/v1/holds", s.createHold)
	route("POST", "/v1/holds/{id}/confirm", s.transition(s.store.Confirm))
	route("GET", "/v1/reservations", s.list)
	route("POST", "/v1/reservations", s.book)
	route("GET", "/v1/reservations/{id}", s.get)
	route("POST", "/v1/reservations/{id}/move", s.move)
	route("POST", "/v1/reservations/{id}/cancel", s.transition(s.store.Cancel))
	route("GET", "/v1/rooms/{room}/calendar.ics", s.feed)
	route("GET", "/internal/double-bookings", s.doubleBookings)
	route("POST", "/internal/reap", s.reapNow)
	route("GET", "/metrics", s.metrics.serve)
	route("GET", "/health", health)
	route("GET", "/{$}", servePage)
	route("GET", "/page/{file}", servePage)

	// ServeMux's own 404 and 405 are plain text.
	for path, allowed := range methods {
		mux.Handle(path, s.serve(wrongMethod(strings.Join(allowed, ", "))))
	}
	mux.Handle("/", s.serve(func(http.ResponseWriter, *http.Request) error { return errNoRoute }))
	return mux
}

func wrongMethod(allowed string) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Allow", allowed)
		return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this route allows "+allowed)
	}
}

// transact runs fn in a transaction, again if it deadlocks. An application's
// own writes, such as an order or an outbox row, belong in the same fn.
func transact[T any](ctx context.Context, db booking.Beginner, fn func(pgx.Tx) (T, error)) (result T, err error) {
	err = booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}
