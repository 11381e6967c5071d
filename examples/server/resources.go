package main

import (
	"maps"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// A resource is what the library calls a pool, and its units are rooms.
type resource struct {
	ID    string   `json:"id"`
	Units []string `json:"units"`
}

func (s *service) defineResource(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[resource](r)
	if err != nil {
		return err
	}
	if body.ID == "" {
		return badField("id", "is required")
	}
	ctx := r.Context()
	err = booking.Retry(ctx, s.db, func(tx pgx.Tx) error {
		return s.store.DefinePool(ctx, tx, body.ID, body.Units)
	})
	if err != nil {
		return fieldNames{"pool": "id", "rooms": "units"}.rename(err)
	}
	return respond(w, http.StatusCreated, body)
}

type availability struct {
	ResourceID string        `json:"resource_id"`
	During     booking.Range `json:"during"`
	Units      []unit        `json:"units"`
}

type unit struct {
	ID     string `json:"id"`
	Status string `json:"status"` // "free" for the whole range, or "taken"
}

func (s *service) availability(w http.ResponseWriter, r *http.Request) error {
	during, err := parseRange(r.FormValue("from"), r.FormValue("to"))
	if err != nil {
		return err
	}
	answer := availability{ResourceID: r.PathValue("id"), During: during}
	free, err := s.store.FreeByRoom(r.Context(), s.db, booking.Search{Pool: answer.ResourceID, Within: during})
	if err != nil {
		return fieldNames{"Pool": "id"}.rename(err)
	}
	for _, room := range slices.Sorted(maps.Keys(free)) {
		status := "taken"
		if slices.Contains(free[room], during) {
			status = "free"
		}
		answer.Units = append(answer.Units, unit{room, status})
	}
	return respond(w, http.StatusOK, answer)
}

type holdRequest struct {
	ResourceID string `json:"resource_id"`
	From       string `json:"from"`
	To         string `json:"to"`
}

func (s *service) createHold(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[holdRequest](r)
	if err != nil {
		return err
	}
	if body.ResourceID == "" {
		return badField("resource_id", "is required")
	}
	during, err := parseRange(body.From, body.To)
	if err != nil {
		return err
	}
	// Holds come in a rush, and need no write of the service's own, so they share commits.
	held, err := s.batcher.Book(r.Context(), s.store, booking.Request{
		From: booking.Choice{Pool: body.ResourceID}, During: during,
		Details: booking.Details{Hold: s.hold, IdempotencyKey: r.Header.Get(idempotencyHeader)},
	})
	if err != nil {
		return fieldNames{"Pool": "resource_id", "IdempotencyKey": idempotencyHeader}.rename(err)
	}
	return created(w, held)
}
