package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// A resource has units, and is then what the library calls a pool of rooms, or a capacity, and is then a stock.
type resource struct {
	ID       string   `json:"id"`
	Units    []string `json:"units,omitempty"`
	Capacity *int     `json:"capacity,omitempty"`
}

func (s *service) defineResource(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[resource](r)
	switch {
	case err != nil:
		return err
	case body.ID == "":
		return badField("id", "is required")
	case body.Capacity != nil && body.Units != nil:
		return badField("capacity", "is given together with units")
	}
	ctx := r.Context()
	err = booking.Retry(ctx, s.db, func(tx pgx.Tx) error {
		is, err := s.kindOf(ctx, tx, body.ID)
		switch {
		case err != nil:
			return err
		case body.Capacity != nil && is != pool:
			return s.store.DefineStock(ctx, tx, body.ID, *body.Capacity)
		case body.Capacity == nil && is != stock:
			return s.store.DefinePool(ctx, tx, body.ID, body.Units)
		}
		return refuse(http.StatusConflict, "other_kind", "a resource cannot change between having units and having a capacity")
	})
	if errors.Is(err, booking.ErrSoldOut) {
		return refuse(http.StatusConflict, "capacity_in_use", strings.TrimPrefix(err.Error(), booking.ErrSoldOut.Error()+": "))
	} else if err != nil {
		return fieldNames{"pool": "id", "rooms": "units"}.rename(err)
	}
	return respond(w, http.StatusCreated, body)
}

// A kind is what a resource is to the library. The service removes no resource, so it never changes.
type kind int

const (
	undefined kind = iota
	pool
	stock
)

// kindOf remembers each defined resource's kind, so that a hold is one statement.
func (s *service) kindOf(ctx context.Context, db booking.Querier, id string) (kind, error) {
	if known, ok := s.kinds.Load(id); ok {
		return known.(kind), nil
	}
	found := pool
	_, err := s.store.GetPool(ctx, db, id)
	if errors.Is(err, booking.ErrUnknownPool) {
		found = stock
		_, err = s.store.GetStock(ctx, db, id)
	}
	if errors.Is(err, booking.ErrUnknownStock) {
		return undefined, nil
	} else if err != nil {
		return undefined, err
	}
	s.kinds.Store(id, found)
	return found, nil
}

type availability struct {
	ResourceID string        `json:"resource_id"`
	During     booking.Range `json:"during"`
	Left       int           `json:"left"`
	Units      []unit        `json:"units,omitempty"`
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
	if errors.Is(err, booking.ErrUnknownPool) {
		var left []int
		if left, err = s.store.Left(r.Context(), s.db, booking.Search{Stock: answer.ResourceID}, []booking.Range{during}); err == nil {
			answer.Left = left[0]
		}
	}
	if err != nil {
		return fieldNames{"Pool": "id"}.rename(err)
	}
	for _, room := range slices.Sorted(maps.Keys(free)) {
		status := "taken"
		if slices.Contains(free[room], during) {
			status = "free"
			answer.Left++
		}
		answer.Units = append(answer.Units, unit{room, status})
	}
	return respond(w, http.StatusOK, answer)
}

type holdRequest struct {
	ResourceID string `json:"resource_id"`
	From       string `json:"from"`
	To         string `json:"to"`
	Quantity   int    `json:"quantity"` // 0 means 1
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
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	// Holds come in a rush, and need no write of the service's own, so they share commits.
	details := booking.Details{Hold: s.hold, IdempotencyKey: key}
	q := booking.Request{During: during, Details: details}
	is, err := s.kindOf(r.Context(), s.db, body.ResourceID)
	if err != nil {
		return fieldNames{"pool": "resource_id"}.rename(err)
	} else if is == stock {
		q.Stock, q.Quantity = body.ResourceID, body.Quantity
	} else {
		q.From = booking.Choice{Pool: body.ResourceID, Count: body.Quantity}
	}
	held, err := s.batcher.Book(r.Context(), s.store, q)
	if err != nil {
		return fieldNames{"Quantity": "quantity", "Count": "quantity", "IdempotencyKey": idempotencyHeader}.rename(err)
	}
	return created(w, held)
}
