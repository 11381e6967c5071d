package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"time"
)

// Details describe a new reservation. Every field is optional.
type Details struct {
	Title string

	// Owner is the application's own reference, such as a user's ID. List filters by it.
	Owner string

	// Metadata is any JSON, and comes back byte for byte. JSON null counts as none.
	Metadata json.RawMessage

	// Hold, above 0, makes the reservation a hold: unless it is confirmed within
	// this time it expires, and its rooms are free again. The time that the call
	// spends waiting for a rival may count towards it.
	Hold time.Duration

	// Buffer is blocked around the range, in every room.
	Buffer Buffer

	// RoomBuffers take the place of Buffer in the rooms that they name, also if
	// the reservation gets such a room only later, by a move.
	RoomBuffers map[string]Buffer

	// IdempotencyKey makes the call safe to repeat. The same request with the
	// same key returns the first call's reservation as it now stands, with
	// Replayed set; if that has ended, it gives ErrCancelled or ErrHoldExpired.
	// A different request gives ErrKeyReused. A refusal spends no key.
	IdempotencyKey string
}

// A request is a checked call to book_v1. It says what to take with Rooms or
// Choice, and when with During or Series.
type request struct {
	Rooms  []string
	Choice *wireChoice
	During Range
	Series *wireSeriesRequest

	Title, Owner, Metadata string
	Hold                   int64
	Buffer                 wireBuffer
	RoomBuffers            map[string]wireBuffer
	Key                    string
}

// describe checks d and adds it to the request.
func (q *request) describe(d Details) (err error) {
	q.Title, q.Owner, q.Hold, q.Key = d.Title, d.Owner, micros(d.Hold), d.IdempotencyKey
	if q.Metadata, err = metadataText(d.Metadata); err != nil {
		return err
	}
	if q.Buffer, err = d.Buffer.wire("Buffer"); err != nil {
		return err
	}
	if q.RoomBuffers, err = wireRoomBuffers(d.RoomBuffers); err != nil {
		return err
	}
	return cmp.Or(
		checkText("Title", d.Title, maxTitleBytes),
		checkText("Owner", d.Owner, maxNameBytes),
		checkText("IdempotencyKey", d.IdempotencyKey, maxKeyBytes),
		checkNotNegative("Hold", d.Hold))
}

func wireRoomBuffers(buffers map[string]Buffer) (map[string]wireBuffer, error) {
	const field = "RoomBuffers"
	if len(buffers) > maxPoolRooms {
		return nil, invalid(field, "has more than "+strconv.Itoa(maxPoolRooms)+" rooms")
	}
	var wires map[string]wireBuffer
	for room, b := range buffers {
		w, err := b.wire(field)
		if err = cmp.Or(err, checkName(field, room)); err != nil {
			return nil, err
		}
		if wires == nil {
			wires = make(map[string]wireBuffer, len(buffers))
		}
		wires[room] = w
	}
	return wires, nil
}

// book makes the one reservation that q asks for.
func (s Store) book(ctx context.Context, tx Querier, q request, during Range, d Details) (Reservation, error) {
	q.During = during
	if err := cmp.Or(checkRange("during", during), q.describe(d)); err != nil {
		return Reservation{}, err
	}
	w, err := send[wireReservation](ctx, s, tx, q)
	if err != nil {
		return Reservation{}, err
	}
	return q.complete(s.tenant, w, during), nil
}

// wireExtras is all of a request that a plain booking leaves out.
type wireExtras struct {
	MaxWait     int64                 `json:"max_wait,omitempty"`
	Hold        int64                 `json:"hold,omitempty"`
	Buffer      wireBuffer            `json:"buffer,omitzero"`
	RoomBuffers map[string]wireBuffer `json:"room_buffers,omitempty"`
	Key         string                `json:"key,omitempty"`
	Digest      string                `json:"digest,omitempty"`
	Choice      *wireChoice           `json:"choice,omitempty"`
	Series      *wireSeriesRequest    `json:"series,omitempty"`
}

func send[T any](ctx context.Context, s Store, tx Querier, q request) (T, error) {
	extras := jsonParam(wireExtras{micros(s.MaxWait), q.Hold, q.Buffer, q.RoomBuffers, q.Key, q.digest(), q.Choice, q.Series})
	return call[T](ctx, s, tx,
		"book_v1($1::text, $2::timestamptz, $3::text[], $4::timestamptz, $5::timestamptz, $6::text, $7::text, $8::json, $9::jsonb)",
		s.tenant, s.now(), q.Rooms, nullIfZero(q.During.Start()), nullIfZero(q.During.End()),
		q.Title, q.Owner, nullIfZero(q.Metadata), extras)
}

// complete fills in a new reservation from the request, as the reply holds only
// what the server chose. A replay comes whole: it may have changed since.
func (q request) complete(tenant string, w wireReservation, during Range) Reservation {
	if w.Replayed {
		return w.reservation()
	}
	w.Version, w.Status, w.Tenant, w.During = 1, Confirmed, tenant, wireRange{during.start, during.end}
	w.Title, w.Owner, w.Metadata, w.Buffer, w.RoomBuffers = q.Title, q.Owner, q.Metadata, q.Buffer, q.RoomBuffers
	if w.Rooms == nil {
		w.Rooms = append(w.Rooms, q.Rooms...)
	}
	if q.Hold > 0 {
		deadline := w.CreatedAt + wireInstant(q.Hold)
		w.Status, w.HeldUntil = Held, &deadline
	}
	return w.reservation()
}
