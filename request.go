package booking

import (
	"cmp"
	"context"
	"slices"

	"github.com/booking/booking/internal/wire"
)

// Every booking takes the same steps: its input is checked and becomes a wire.Request, which is sent alone or in a set.

// newRequest checks the range and details of a request for one reservation.
func newRequest(rooms []string, during Range, d Details) (wire.Request, error) {
	details, err := d.checked()
	return wire.Request{Rooms: rooms, StartsAt: during.start, EndsAt: during.end, Details: details}, cmp.Or(checkRange("during", during), err)
}

func (s Store) checkRequest(q Request) (wire.Request, error) {
	checked, err := s.checkQuestion(q)
	return checked, cmp.Or(checkHasGroups(checked.Choice), err)
}

// checkQuestion checks a request that is only asked about, and so may have no group to choose from.
func (s Store) checkQuestion(q Request) (wire.Request, error) {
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
	details, detailsErr := q.Details.checked()
	checked := wire.Request{Rooms: q.Rooms, StartsAt: q.During.start, EndsAt: q.During.end, Details: details, Series: int64(q.Series)}
	if err == nil && !q.From.isZero() {
		err = choose(&checked, q.From)
	}
	if q.Stock != "" {
		checked.Stock, checked.Quantity = q.Stock, cmp.Or(q.Quantity, 1)
		err = cmp.Or(err, checkName("Stock", q.Stock), checkQuantity("Quantity", q.Quantity, 0))
	}
	if !q.CreatedAt.IsZero() {
		checked.CreatedAt, err = new(q.CreatedAt.UnixMicro()), cmp.Or(err, checkInstant("CreatedAt", q.CreatedAt))
	}
	return checked, cmp.Or(err, checkRange("During", q.During), detailsErr)
}

// checked returns d as the schema takes it, sharing no memory with d.
func (d Details) checked() (wire.Details, error) {
	metadata, metadataErr := metadataText(d.Metadata)
	buffer, bufferErr := d.Buffer.checked("Buffer")
	roomBuffers, roomsErr := checkRoomBuffers(d.RoomBuffers)
	w := wire.Details{
		Description:  wire.Description{Title: d.Title, Owner: d.Owner, Ref: d.Ref, Metadata: metadata},
		BufferBefore: buffer.Before, BufferAfter: buffer.After, RoomBuffers: roomBuffers, Hold: wire.Micros(d.Hold), Key: d.IdempotencyKey,
	}
	return w, cmp.Or(metadataErr, bufferErr, roomsErr,
		checkText("Title", d.Title, maxTitleBytes),
		checkText("Owner", d.Owner, maxNameBytes),
		checkText("Ref", d.Ref, maxRefBytes),
		checkText("IdempotencyKey", d.IdempotencyKey, maxKeyBytes),
		checkNotNegative("Hold", d.Hold))
}

// detailsArg is the SQL type details.
func detailsArg(d wire.Details) argument {
	var roomBuffers *string
	if d.RoomBuffers != nil {
		roomBuffers = new(wire.JSON(d.RoomBuffers))
	}
	return argument{name: "p_details", fields: []argument{
		arg("title", d.Title), arg("owner", d.Owner), arg("ref", nullIfZero(d.Ref)), arg("metadata", nullIfZero(d.Metadata)),
		arg("buffer_before", d.BufferBefore), arg("buffer_after", d.BufferAfter), arg("room_buffers", roomBuffers).as("jsonb"),
		arg("hold", nullIfZero(d.Hold)), arg("key", nullIfZero(d.Key)), arg("digest", nullIfZero(d.Digest)), arg("sorted_digest", nullIfZero(d.SortedDigest)),
	}}
}

// choose checks c and adds it to a request that has its details.
func choose(q *wire.Request, c Choice) (err error) {
	if q.Choice, err = c.checked(); err == nil && q.Details.Key != "" && len(c.Groups) > 0 {
		q.Groups = convert(c.Groups, func(group []string) []string { return slices.Sorted(slices.Values(group)) })
	}
	return err
}

// bookAlone books one request, with the quickest SQL function that supports it.
func (s Store) bookAlone(ctx context.Context, tx Querier, q wire.Request) (Reservation, error) {
	switch {
	case q.Series != 0 || q.CreatedAt != nil || q.Stock != "" && (q.Rooms != nil || q.Choice.Picks()):
		var set wire.Set
		set.Add(q.Sealed().Encode())
		results, err := s.bookSet(ctx, tx, "book_each", set)
		if err != nil {
			return Reservation{}, err
		}
		return results[0].Reservation, results[0].Err
	case q.Stock != "":
		return s.book(ctx, tx, "book_stock", q, arg("p_stock", q.Stock), arg("p_quantity", int32(q.Quantity)))
	case q.Rooms == nil:
		w := q.Wish()
		return s.book(ctx, tx, "book_any", q, arg("p_pool", nullIfZero(w.Pool)), arg("p_among", w.Among),
			arg("p_count", nullIfZero(int32(w.Count))), arg("p_with", w.With), arg("p_groups", w.Groups))
	case len(q.Rooms) == 1:
		return s.book(ctx, tx, "book", q, arg("p_room", q.Rooms[0]))
	}
	return s.book(ctx, tx, "book_linked", q, arg("p_rooms", q.Rooms))
}

// book makes the one reservation that q asks for. The arguments in what say which rooms.
func (s Store) book(ctx context.Context, tx Querier, function string, q wire.Request, what ...argument) (Reservation, error) {
	args := append(what, arg("p_starts_at", q.StartsAt), arg("p_ends_at", q.EndsAt), detailsArg(q.Sealed().Details))
	w, err := write[wire.Reservation](ctx, s, tx, function, args...)
	return toReservation(q.Complete(s.tenant, w), err)
}

// addToSet adds q to a set, or gives ErrInvalid if that would make the set too large for one call.
func addToSet(set *wire.Set, q wire.Request) error {
	member := q.Sealed().Encode()
	if err := checkSetBytes("requests", set.BytesWith(member)); err != nil {
		return err
	}
	set.Add(member)
	return nil
}

func setArgs(set wire.Set) []argument {
	return []argument{arg("p_requests", set.Fields.String()).as("json"), arg("p_wishes", set.Wishes.String()).as("json")}
}

func (s Store) bookSet(ctx context.Context, tx Querier, function string, set wire.Set) ([]Result, error) {
	if len(set.Requests) == 0 {
		return nil, nil
	}
	replies, err := write[[]reply[wire.Reservation]](ctx, s, tx, function, setArgs(set)...)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(replies))
	for i, r := range replies {
		results[i] = s.result(set.Requests[i], r)
	}
	return results, nil
}

// result is the answer to one request of a set.
func (s Store) result(q wire.Request, r reply[wire.Reservation]) (result Result) {
	w, err := r.result()
	result.Reservation, result.Err = toReservation(q.Complete(s.tenant, w), err)
	return result
}
