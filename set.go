package booking

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"
)

// A Request is one booking, for [Store.BookAll], [Store.BookEach] or a [Batcher].
// It names Rooms, or From, or Stock; Stock may also stand beside Rooms or From.
type Request struct {
	Rooms    []string // one, or several under the link rule
	From     Choice
	Stock    string
	Quantity int // of Stock; 0 means 1
	During   Range
	Details  Details

	// Series makes the reservation one more date of a series, or of a NewSeries. If no
	// reservation has that SeriesID, the answer is ErrNotFound.
	Series SeriesID

	// CreatedAt is for imports, and dates the first entry of the history too. The
	// default is now. A hold's time runs from now in either case.
	CreatedAt time.Time
}

// A Result is the answer to one request of [Store.BookEach].
type Result struct {
	Reservation Reservation
	Err         error
}

// BookAll books a cart of up to 1,000 requests, all or none, and returns the
// reservations in the same order. A refusal is a [*RequestError] for the first
// request that is refused. Requests that overlap each other give [ErrAlreadyBooked].
//
// Picks leave alone the rooms that other requests name, and are tried in a few
// orders before one is [ErrSoldOut]. Each request has its own idempotency key: a
// request whose key is stored replays, and the others are booked.
//
// It is one call, so carts do not deadlock, in whatever order they list their requests.
func (s Store) BookAll(ctx context.Context, tx Querier, requests []Request) ([]Reservation, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set requestSet
	for i, q := range requests {
		checked, err := s.checkRequest(q)
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		if err := set.add(checked); err != nil {
			return nil, err
		}
	}
	results, err := s.bookSet(ctx, tx, "book_all", set)
	if err != nil {
		return nil, err
	}
	return convert(results, func(r Result) Reservation { return r.Reservation }), nil
}

// BookEach answers each of up to 1,000 requests on its own, as if they were made
// in order: one that overlaps an earlier one names it as its blocker, and one that
// repeats a key replays. A request that is invalid or refused has its error in its
// Result, and the others are booked. The call's own error means that none is.
//
// Store.MaxWait limits the wait of the whole call. Past it, the requests that still
// have a rival get [ErrBusy]. Like [Store.BookAll], it does not deadlock.
func (s Store) BookEach(ctx context.Context, tx Querier, requests []Request) ([]Result, error) {
	if err := s.checkSet("requests", len(requests)); err != nil {
		return nil, err
	}
	var set requestSet
	results := make([]Result, len(requests))
	for i, q := range requests {
		var checked request
		if checked, results[i].Err = s.checkRequest(q); results[i].Err != nil {
			continue
		}
		if err := set.add(checked); err != nil {
			return nil, err
		}
	}
	answers, err := s.bookSet(ctx, tx, "book_each", set)
	if err != nil {
		return nil, err
	}
	for i := range results {
		if results[i].Err == nil {
			results[i], answers = answers[0], answers[1:]
		}
	}
	return results, nil
}

func (s Store) checkSet(field string, size int) error {
	if size > maxBatch {
		return invalid(field, "has more than "+strconv.Itoa(maxBatch))
	}
	return s.check()
}

func (s Store) checkRequest(q Request) (request, error) {
	var err error
	switch {
	case len(q.Rooms) > 0 && !q.From.isZero():
		err = invalid("From", "is set together with Rooms")
	case q.Series < NewSeries:
		err = invalid("Series", "is neither a series' ID nor NewSeries")
	case q.Stock == "" && q.Quantity != 0:
		err = invalid("Quantity", "is set without Stock")
	case q.Stock != "" && len(q.Rooms) == 0, !q.From.isZero():
		q.Rooms = nil
	default:
		q.Rooms, err = s.linked("Rooms", q.Rooms)
	}
	checked := request{rooms: q.Rooms, during: q.During, joins: q.Series}
	described := checked.describe(q.Details)
	if err == nil && !q.From.isZero() {
		err = checked.choose(q.From)
	}
	if q.Stock != "" {
		checked.stock, checked.quantity = q.Stock, cmp.Or(q.Quantity, 1)
		err = cmp.Or(err, checkName("Stock", q.Stock), checkQuantity("Quantity", q.Quantity, 0))
	}
	if !q.CreatedAt.IsZero() {
		micros := q.CreatedAt.UnixMicro()
		checked.createdAt, err = &micros, cmp.Or(err, checkInstant("CreatedAt", q.CreatedAt))
	}
	return checked, cmp.Or(err, checkRange("During", q.During), described)
}

// wireRequest is the SQL type set_request.
type wireRequest struct {
	Tenant       *string               `json:"tenant,omitzero"`
	Actor        string                `json:"actor,omitzero"`
	Reason       string                `json:"reason,omitzero"`
	Rooms        []string              `json:"rooms,omitzero"`
	Choice       wish                  `json:"choice,omitzero"`
	Stock        string                `json:"stock,omitzero"`
	Quantity     int                   `json:"quantity,omitzero"`
	StartsAt     int64                 `json:"starts_at"`
	EndsAt       int64                 `json:"ends_at"`
	BufferBefore int64                 `json:"buffer_before,omitzero"`
	BufferAfter  int64                 `json:"buffer_after,omitzero"`
	RoomBuffers  map[string]wireBuffer `json:"room_buffers,omitzero"`
	Title        string                `json:"title,omitzero"`
	Owner        string                `json:"owner,omitzero"`
	Metadata     string                `json:"metadata,omitzero"`
	Ref          string                `json:"ref,omitzero"`
	Hold         int64                 `json:"hold,omitzero"`
	Key          string                `json:"key,omitzero"`
	Digest       string                `json:"digest,omitzero"`
	SortedDigest string                `json:"sorted_digest,omitzero"`
	Series       SeriesID              `json:"series_id,omitzero"`
	CreatedAt    *int64                `json:"created_at,omitzero"`
}

func (q request) wire() wireRequest {
	w := wireRequest{
		Rooms: q.rooms, Choice: q.choice, Stock: q.stock, Quantity: q.quantity,
		StartsAt: q.during.start, EndsAt: q.during.end,
		BufferBefore: q.buffers.Buffer.Before, BufferAfter: q.buffers.Buffer.After, RoomBuffers: q.buffers.RoomBuffers,
		Title: q.title, Owner: q.owner, Metadata: q.metadata, Ref: q.ref, Hold: q.hold,
		Key: q.key, Digest: q.digest(), SortedDigest: q.sortedDigest(), Series: q.joins, CreatedAt: q.createdAt,
	}
	if q.choice.picks() {
		w.Choice.Count = max(w.Choice.Count, 1)
	}
	return w
}

// A jsonList is the members of a set, each as JSON.
type jsonList struct {
	members []string
	bytes   int
}

func (l *jsonList) add(field, member string) error {
	if l.members, l.bytes = append(l.members, member), l.bytes+len(member); l.bytes > maxSetBytes {
		return invalid(field, "come to more than "+strconv.Itoa(maxSetBytes>>20)+" MiB; send them in smaller sets")
	}
	return nil
}

func (l jsonList) arg(name string) argument {
	return arg(name, "["+strings.Join(l.members, ",")+"]").as("json")
}

// A requestSet is checked requests, ready to be sent.
type requestSet struct {
	requests []request
	list     jsonList
}

func (set *requestSet) add(q request) error {
	set.requests = append(set.requests, q)
	return set.list.add("requests", toJSON(q.wire()))
}

func (s Store) bookSet(ctx context.Context, tx Querier, function string, set requestSet) ([]Result, error) {
	if len(set.requests) == 0 {
		return nil, nil
	}
	replies, err := write[[]reply[wireReservation]](ctx, s, tx, function, set.list.arg("p_requests"))
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(replies))
	for i, r := range replies {
		results[i] = set.requests[i].result(s.tenant, r)
	}
	return results, nil
}

func (q request) result(tenant string, r reply[wireReservation]) Result {
	w, err := r.result()
	if err != nil {
		return Result{Err: err}
	}
	return Result{Reservation: q.complete(tenant, w)}
}
