package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

func (s *service) get(w http.ResponseWriter, r *http.Request) error {
	id, err := reservationID(r)
	if err != nil {
		return err
	}
	found, err := s.store.Get(r.Context(), s.db, id)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, found)
}

func (s *service) list(w http.ResponseWriter, r *http.Request) error {
	within, err := parseRange(r.FormValue("from"), r.FormValue("to"))
	if err != nil {
		return err
	}
	filter := booking.Filter{
		Within:   within,
		Room:     r.FormValue("room"),
		After:    booking.Cursor(r.FormValue("after")),
		Statuses: []booking.Status{booking.Held, booking.Confirmed},
	}
	if limit := r.FormValue("limit"); limit != "" {
		if filter.Limit, err = strconv.Atoi(limit); err != nil {
			return badField("limit", "is not a whole number")
		}
	}
	page, err := s.store.List(r.Context(), s.db, filter)
	if err != nil {
		return fieldNames{"Room": "room", "After": "after", "Limit": "limit"}.rename(err)
	}
	return respond(w, http.StatusOK, page)
}

type bookRequest struct {
	Rooms []string `json:"rooms"`
	From  string   `json:"from"`
	To    string   `json:"to"`
	Title string   `json:"title"`
}

func (s *service) book(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[bookRequest](r)
	if err != nil {
		return err
	}
	during, err := parseRange(body.From, body.To)
	if err != nil {
		return err
	}
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	ctx := r.Context()
	details := booking.Details{Title: body.Title, IdempotencyKey: key}
	booked, err := transact(ctx, s.db, func(tx pgx.Tx) (booking.Reservation, error) {
		return s.store.BookLinked(ctx, tx, body.Rooms, during, details)
	})
	if err != nil {
		return fieldNames{"Title": "title", "IdempotencyKey": idempotencyHeader}.rename(err)
	}
	return created(w, booked)
}

func created(w http.ResponseWriter, r booking.Reservation) error {
	w.Header().Set("Location", fmt.Sprintf("/v1/reservations/%d", r.ID))
	return respond(w, http.StatusCreated, r)
}

type moveRequest struct {
	Version booking.Version `json:"version"`
	Rooms   []string        `json:"rooms"`
	From    string          `json:"from"`
	To      string          `json:"to"`
}

func (s *service) move(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[moveRequest](r)
	if err != nil {
		return err
	}
	to := booking.Change{Rooms: body.Rooms}
	switch {
	case body.From != "" || body.To != "":
		if to.During, err = parseRange(body.From, body.To); err != nil {
			return err
		}
	case body.Rooms == nil:
		return badField("rooms", "is required, unless from and to are given")
	}
	err = s.change(w, r, body.Version, func(ctx context.Context, tx booking.Querier, id booking.ID, v booking.Version) (booking.Reservation, error) {
		return s.store.Move(ctx, tx, id, v, to)
	})
	return fieldNames{"Rooms": "rooms"}.rename(err)
}

// An operation has the shape of Store.Confirm and Store.Cancel.
type operation func(context.Context, booking.Querier, booking.ID, booking.Version) (booking.Reservation, error)

type versionRequest struct {
	Version booking.Version `json:"version"`
}

// transition is the handler of an operation whose only input is a version.
func (s *service) transition(op operation) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := decode[versionRequest](r)
		if err != nil {
			return err
		}
		return s.change(w, r, body.Version, op)
	}
}

// change applies op to the reservation that the path names, and answers with the result.
func (s *service) change(w http.ResponseWriter, r *http.Request, v booking.Version, op operation) error {
	if err := checkVersion(v); err != nil {
		return err
	}
	id, err := reservationID(r)
	if err != nil {
		return err
	}
	ctx := r.Context()
	changed, err := transact(ctx, s.db, func(tx pgx.Tx) (booking.Reservation, error) { return op(ctx, tx, id, v) })
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, changed)
}
