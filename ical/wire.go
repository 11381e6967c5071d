package ical

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/inside"
	"github.com/booking/booking/internal/wire"
)

// The forms in which values go to the functions of schema/functions/api/calendars.sql, and come back.

var access = inside.Get[booking.Store, booking.Reservation]()

// A link is the way to one source's rows.
type link struct {
	tx     booking.Querier
	store  booking.Store
	source Source
}

// An input has the fields of every function's argument. Each function reads those that it needs.
type input struct {
	Source  wireSource         `json:"source"`
	Since   int64              `json:"since"`
	During  span               `json:"during,omitzero"`
	Refs    []string           `json:"refs,omitzero"`
	Records map[string]*record `json:"records,omitzero"` // nil forgets an event
}

type wireSource struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
	Room  string `json:"room"`
	Stock string `json:"stock"`
}

func call[T any](ctx context.Context, l link, function string, in input) (out T, err error) {
	in.Source = wireSource{Name: l.source.Name, Owner: l.source.Owner(), Room: l.source.Room, Stock: l.source.Stock}
	data, err := json.Marshal(in)
	if err == nil {
		data, err = access.Call(ctx, l.store, l.tx, function, data)
	}
	if err != nil {
		return out, err
	} else if err := json.Unmarshal(data, &out); err != nil {
		return out, fmt.Errorf("ical: unreadable reply: %w", err)
	}
	return out, nil
}

// A record is what Sync remembers of an event. The table sync_event explains the fields.
type record struct {
	FeedRef      string       `json:"feed_ref,omitzero"`
	During       span         `json:"during"`
	TitleDigest  string       `json:"title_digest"`
	Reservations []booking.ID `json:"reservations"`
	Owed         spans        `json:"owed,omitempty"`
	PlacedUntil  int64        `json:"placed_until,omitzero"`
	MissingSince int64        `json:"missing_since,omitzero"`
}

type wireReservation struct{ booking.Reservation }

func (w *wireReservation) UnmarshalJSON(data []byte) error {
	var r wire.Reservation
	err := json.Unmarshal(data, &r)
	w.Reservation = access.Reservation(r)
	return err
}

// A storedEvent is what the database has under one Ref. It has no record if its reservations are yet to be adopted.
type storedEvent struct {
	Ref          string            `json:"ref"`
	Record       *record           `json:"record"`
	Reservations []wireReservation `json:"reservations"`
}

type syncStart struct {
	Now         int64         `json:"now"`
	PurgedUntil *int64        `json:"purged_until"`
	Events      []storedEvent `json:"events"`
}

// An occupancy is what takes a room or a stock within some range.
type occupancy struct {
	Tenant   string  `json:"tenant"`
	Capacity int     `json:"capacity"`
	Taken    []usage `json:"taken"` // in a room, in order
}

type usage struct {
	During   span       `json:"during"`
	Quantity int        `json:"quantity"`
	ID       booking.ID `json:"id"` // only in a room
}

// A debt is time that an event could not get, and takes when that comes free.
type debt struct {
	Source string `json:"source"`
	During span   `json:"during"`
}

// A roomUsage is a reservation that has a room.
type roomUsage struct {
	During      span            `json:"during"`  // with its buffer
	InFeed      span            `json:"in_feed"` // the time of its event in the source's feed; empty if it has none
	Reservation wireReservation `json:"reservation"`
}
