package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Details describe a new reservation. Every field is optional.
type Details struct {
	Title string

	// Owner is the application's own reference, such as a user's ID. List filters by it.
	Owner string

	// Ref is the reservation's ID in another system, such as the one that it was
	// imported from. It need not be unique. List filters by it.
	Ref string

	// Metadata is any JSON, and comes back byte for byte. JSON null counts as none.
	Metadata json.RawMessage

	// Hold, above 0, makes the reservation a hold: unless it is confirmed within
	// this time it expires, and its rooms are free again. The time that the call
	// spends waiting for a rival may count towards it.
	Hold time.Duration

	// Buffer is blocked around the range, in every room and in a stock.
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

// A request is a checked booking. It says what to take with rooms, choice or stock, and
// when with during or dates.
type request struct {
	rooms       []string
	choice      wish
	groups      [][]string // of a keyed request, each sorted, for its digest
	stock       string
	quantity    int
	during      Range
	dates       []Range
	skipClashes bool

	joins     SeriesID
	createdAt *int64

	title, owner, ref, metadata, key string
	hold                             int64
	buffers                          wireBuffers
}

// describe checks d and adds it to the request.
func (q *request) describe(d Details) (err error) {
	q.title, q.owner, q.ref, q.hold, q.key = d.Title, d.Owner, d.Ref, micros(d.Hold), d.IdempotencyKey
	if q.metadata, err = metadataText(d.Metadata); err != nil {
		return err
	}
	if q.buffers, err = checkBuffers(d.Buffer, d.RoomBuffers); err != nil {
		return err
	}
	return cmp.Or(
		checkText("Title", d.Title, maxTitleBytes),
		checkText("Owner", d.Owner, maxNameBytes),
		checkText("Ref", d.Ref, maxRefBytes),
		checkText("IdempotencyKey", d.IdempotencyKey, maxKeyBytes),
		checkNotNegative("Hold", d.Hold))
}

// choose checks c and adds it to a request that has been described.
func (q *request) choose(c Choice) (err error) {
	if q.choice, err = c.checked(); err == nil && q.key != "" && len(c.Groups) > 0 {
		q.groups = convert(c.Groups, func(group []string) []string { return slices.Sorted(slices.Values(group)) })
	}
	return err
}

// detailArgs are the arguments that every booking function takes.
func (q request) detailArgs() []argument {
	return append(q.buffers.args(),
		arg("p_title", q.title), arg("p_owner", q.owner), arg("p_metadata", nullIfZero(q.metadata)).as("json"),
		arg("p_ref", nullIfZero(q.ref)), arg("p_hold", nullIfZero(q.hold)), arg("p_key", nullIfZero(q.key)), arg("p_digest", nullIfZero(q.digest())))
}

// newRequest checks the range and details of a request for one reservation.
func newRequest(rooms []string, during Range, d Details) (request, error) {
	q := request{rooms: rooms, during: during}
	err := cmp.Or(checkRange("during", during), q.describe(d))
	return q, err
}

// book makes the one reservation that q asks for. The arguments in what say which rooms.
func (s Store) book(ctx context.Context, tx Querier, function string, q request, what ...argument) (Reservation, error) {
	w, err := write[wireReservation](ctx, s, tx, function, slices.Concat(what, q.during.args(), q.detailArgs())...)
	if err != nil {
		return Reservation{}, err
	}
	return q.complete(s.tenant, w), nil
}

// complete adds the caller's own words to what the server decided. A replay comes
// whole, as it may have been edited since.
func (q request) complete(tenant string, w wireReservation) Reservation {
	if w.Replayed {
		return w.reservation()
	}
	w.Tenant, w.Title, w.Owner, w.Ref, w.Metadata, w.wireBuffers = tenant, q.title, q.owner, q.ref, q.metadata, q.buffers
	w.Stock, w.Quantity = q.stock, q.quantity
	if q.rooms != nil {
		w.Rooms = slices.Clone(q.rooms)
	}
	if !q.during.IsZero() {
		w.During = wireRange{q.during.start, q.during.end}
	}
	return w.reservation()
}
