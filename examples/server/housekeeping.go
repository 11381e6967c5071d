package main

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

type healthReply struct {
	Status string `json:"status"`
}

// health does not ask the database: restarting this process would not cure it.
func health(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, healthReply{"ok"})
}

type verifyReply struct {
	OK bool `json:"ok"`
	booking.Report
}

func (s *service) doubleBookings(w http.ResponseWriter, r *http.Request) error {
	report, err := s.store.Verify(r.Context(), s.db)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, verifyReply{report.OK(), report})
}

type reapReply struct {
	Reaped int `json:"reaped"`
}

func (s *service) reapNow(w http.ResponseWriter, r *http.Request) error {
	n, err := s.reap(r.Context())
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, reapReply{n})
}

func (s *service) reapUntilDone(ctx context.Context) {
	for ticks := time.Tick(s.reapEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if _, err := s.reap(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("reaping failed", "error", err)
		}
	}
}

// reap records the expiry of every expired hold, in short transactions.
func (s *service) reap(ctx context.Context) (total int, err error) {
	for {
		expired, err := transact(ctx, s.db, func(tx pgx.Tx) ([]booking.Reservation, error) {
			return s.store.Reap(ctx, tx, reapBatch)
		})
		if err != nil {
			return total, err
		}
		total += len(expired)
		s.metrics.reaped.Add(int64(len(expired)))
		if len(expired) < reapBatch {
			return total, nil
		}
	}
}
