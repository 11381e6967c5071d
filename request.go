package booking

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Every booking takes the same steps. This file checks the input, makes a request of it, and turns the request into
// arguments. wire.go sends those and reads the reply. Then complete fills in what the reply leaves out.

// A request is a booking whose input has been checked. The fields rooms, choice and stock say what to take, and
// during or dates says when.
type request struct {
	rooms       []string
	choice      wish
	groups      [][]string // only with an idempotency key, for the digest; each group is sorted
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

// newRequest checks the range and details of a request for one reservation.
func newRequest(rooms []string, during Range, d Details) (request, error) {
	q := request{rooms: rooms, during: during}
	err := cmp.Or(checkRange("during", during), q.describe(d))
	return q, err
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

// A wish is a checked Choice, as the SQL type of that name has it. It shares no memory with its Choice.
type wish struct {
	Pool   string   `json:"pool,omitzero"`
	Among  []string `json:"among,omitzero"`
	Count  int      `json:"count,omitzero"`
	With   []string `json:"with,omitzero"`       // sorted
	Groups []string `json:"group_list,omitzero"` // see numberGroups
}

func (w wish) picks() bool { return w.Pool != "" || w.Among != nil }

func (c Choice) checked() (w wish, err error) {
	w = wish{Pool: c.Pool, Count: c.Count}
	switch {
	case len(c.Groups) == 0 && c.Groups != nil && c.Pool == "" && len(c.Among) == 0:
		err = invalid("Groups", "has no groups")
	case len(c.Groups) == 0:
		if err = checkPoolOrRooms(c.Pool, "Among", c.Among); err == nil && c.Pool == "" {
			w.Among = slices.Clone(c.Among)
		}
	case c.Pool != "" || len(c.Among) > 0 || c.Count > 1:
		err = invalid("Groups", "is set together with Pool, Among or a Count above 1")
	}
	switch {
	case err != nil:
	case c.Count < 0:
		err = invalid("Count", "is negative")
	case len(c.Groups) == 0 && max(c.Count, 1) > maxRooms-len(c.With):
		err = invalid("Count", "and With come to more than "+strconv.Itoa(maxRooms)+" rooms")
	case len(c.With) > 0:
		w.With, err = sortedRooms("With", c.With, maxRooms)
	}
	if err == nil && len(c.Groups) > 0 {
		w.Among, w.Groups, err = numberGroups(c.Groups, w.With)
	}
	return w, err
}

// numberGroups checks groups, and writes them as the schema takes them: a list of their different rooms, and for each group
// the text of an array of its positions in that list. The rooms of with, which are taken anyway, are left out.
func numberGroups(groups [][]string, with []string) (rooms, numbered []string, err error) {
	if len(groups) > maxGroups {
		return nil, nil, invalid("Groups", "has more than "+strconv.Itoa(maxGroups)+" groups")
	}
	rooms, numbered = []string{}, make([]string, len(groups))
	positionOf := make(map[string]int, len(groups))
	var positions []int
	for i, group := range groups {
		if len(group) == 0 {
			return nil, nil, invalid("Groups", "has a group with no rooms")
		}
		positions = positions[:0]
		for _, room := range group[:min(len(group), maxRooms+1)] {
			if slices.Contains(with, room) {
				continue
			}
			position, known := positionOf[room]
			if !known {
				if err := checkName("Groups", room); err != nil {
					return nil, nil, err
				}
				rooms = append(rooms, room)
				position = len(rooms)
				positionOf[room] = position
			}
			if slices.Contains(positions, position) {
				return nil, nil, invalid("Groups", "has a group that names "+strconv.Quote(room)+" twice")
			}
			positions = append(positions, position)
		}
		switch {
		case len(group) > maxRooms || len(positions)+len(with) > maxRooms:
			return nil, nil, invalid("Groups", "has a group that comes to more than "+strconv.Itoa(maxRooms)+" rooms, counting With")
		case len(rooms) > maxPoolRooms:
			return nil, nil, invalid("Groups", "has more than "+strconv.Itoa(maxPoolRooms)+" different rooms")
		}
		numbered[i] = arrayText(positions)
	}
	return rooms, numbered, nil
}

// arrayText sorts numbers, and writes them as PostgreSQL writes an integer[].
func arrayText(numbers []int) string {
	slices.Sort(numbers)
	text := append(make([]byte, 0, 32), '{')
	for i, n := range numbers {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(n), 10)
	}
	return string(append(text, '}'))
}

// bookAlone books one request, with the quickest SQL function that supports it.
func (s Store) bookAlone(ctx context.Context, tx Querier, q request) (Reservation, error) {
	switch {
	case q.joins != 0 || q.createdAt != nil || q.stock != "" && (q.rooms != nil || q.choice.picks()):
		var set requestSet
		set.add(q, q.encode(q.wire()))
		results, err := s.bookSet(ctx, tx, "book_each", set)
		if err != nil {
			return Reservation{}, err
		}
		return results[0].Reservation, results[0].Err
	case q.stock != "":
		return s.book(ctx, tx, "book_stock", q, arg("p_stock", q.stock), arg("p_quantity", int32(q.quantity)))
	case q.rooms == nil:
		return s.pick(ctx, tx, q)
	case len(q.rooms) == 1:
		return s.book(ctx, tx, "book", q, arg("p_room", q.rooms[0]))
	}
	return s.book(ctx, tx, "book_linked", q, arg("p_rooms", q.rooms))
}

func (s Store) pick(ctx context.Context, tx Querier, q request) (Reservation, error) {
	w := q.wish()
	return s.book(ctx, tx, "book_any", q, arg("p_pool", nullIfZero(w.Pool)), arg("p_among", w.Among), arg("p_count", nullIfZero(int32(w.Count))),
		arg("p_with", w.With), arg("p_groups", w.Groups), arg("p_sorted_digest", nullIfZero(q.sortedDigest())))
}

// book makes the one reservation that q asks for. The arguments in what say which rooms.
func (s Store) book(ctx context.Context, tx Querier, function string, q request, what ...argument) (Reservation, error) {
	w, err := write[wireReservation](ctx, s, tx, function, slices.Concat(what, q.during.args(), q.detailArgs())...)
	if err != nil {
		return Reservation{}, err
	}
	return q.complete(s.tenant, w), nil
}

// detailArgs are the arguments that every booking function takes.
func (q request) detailArgs() []argument {
	return append(q.buffers.args(),
		arg("p_title", q.title), arg("p_owner", q.owner), arg("p_metadata", nullIfZero(q.metadata)).as("json"),
		arg("p_ref", nullIfZero(q.ref)), arg("p_hold", nullIfZero(q.hold)), arg("p_key", nullIfZero(q.key)), arg("p_digest", nullIfZero(q.digest())))
}

// wish returns what q wants of rooms, as the schema takes it for a new reservation.
func (q request) wish() wish {
	w := q.choice
	switch {
	case q.rooms != nil:
		w.With = q.rooms
	case w.Groups != nil:
		w.Count = 0
	case w.picks():
		w.Count = max(w.Count, 1)
	}
	return w
}

// An encodedRequest is a member of a set as JSON. Its wish is encoded separately, so that a large wish that many
// requests share is sent only once.
type encodedRequest struct{ fields, wish string }

func (q request) encode(w wireRequest) encodedRequest {
	return encodedRequest{fields: toJSON(w), wish: toJSON(q.wish())}
}

// A requestSet is checked requests, ready to be sent.
type requestSet struct {
	requests       []request
	fields, wishes jsonList
	wishNumbers    map[string]int
}

// bytesWith returns the size that the set would have with one more request.
func (set *requestSet) bytesWith(e encodedRequest) int {
	bytes := set.fields.bytes + set.wishes.bytes + len(e.fields)
	if set.wishNumbers[e.wish] == 0 {
		bytes += len(e.wish)
	}
	return bytes
}

func (set *requestSet) add(q request, e encodedRequest) {
	if set.wishNumbers == nil {
		set.wishNumbers = make(map[string]int)
	}
	if set.wishNumbers[e.wish] == 0 {
		set.wishes.add(e.wish)
		set.wishNumbers[e.wish] = len(set.wishes.members)
	}
	set.requests = append(set.requests, q)
	set.fields.add(`{"wish_number":` + strconv.Itoa(set.wishNumbers[e.wish]) + "," + e.fields[len("{"):])
}

// addWithinLimit adds q to the set, or gives ErrInvalid if that would make the set too large for one call.
func (set *requestSet) addWithinLimit(q request) error {
	e := q.encode(q.wire())
	if err := checkSetBytes("requests", set.bytesWith(e)); err != nil {
		return err
	}
	set.add(q, e)
	return nil
}

func (set *requestSet) args() []argument {
	return []argument{set.fields.arg("p_requests"), set.wishes.arg("p_wishes")}
}

func (s Store) bookSet(ctx context.Context, tx Querier, function string, set requestSet) ([]Result, error) {
	if len(set.requests) == 0 {
		return nil, nil
	}
	replies, err := write[[]reply[wireReservation]](ctx, s, tx, function, set.args()...)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(replies))
	for i, r := range replies {
		results[i] = set.requests[i].result(s.tenant, r)
	}
	return results, nil
}

func (q request) wire() wireRequest {
	return wireRequest{
		Stock: q.stock, Quantity: q.quantity,
		StartsAt: q.during.start, EndsAt: q.during.end,
		BufferBefore: q.buffers.Buffer.Before, BufferAfter: q.buffers.Buffer.After, RoomBuffers: q.buffers.RoomBuffers,
		Title: q.title, Owner: q.owner, Metadata: q.metadata, Ref: q.ref, Hold: q.hold,
		Key: q.key, Digest: q.digest(), SortedDigest: q.sortedDigest(), Series: q.joins, CreatedAt: q.createdAt,
	}
}

func (q request) result(tenant string, r reply[wireReservation]) Result {
	w, err := r.result()
	if err != nil {
		return Result{Err: err}
	}
	return Result{Reservation: q.complete(tenant, w)}
}

// complete fills in the fields that the server leaves out of its reply because the request has them. The reply to
// a replay has every field, as the reservation may have been edited since it was booked.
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

// digestV1 has every field that decides whether two requests are the same. Digests are stored, so the encoding of
// these types must never change: a new field needs omitzero. No other code may use these types, because a change
// made for that code could alter the digests.
type digestV1 struct {
	Rooms       []string                  `json:"rooms,omitempty"`
	Choice      digestChoiceV1            `json:"choice,omitzero"`
	During      [2]int64                  `json:"during,omitzero"`
	Series      digestSeriesV1            `json:"series,omitzero"`
	Title       string                    `json:"title,omitempty"`
	Owner       string                    `json:"owner,omitempty"`
	Metadata    any                       `json:"metadata,omitempty"` // decoded, so that spacing and the order of keys do not count
	Buffer      digestBufferV1            `json:"buffer,omitzero"`
	RoomBuffers map[string]digestBufferV1 `json:"room_buffers,omitempty"`

	Stock     string `json:"stock,omitzero"`
	Quantity  int    `json:"quantity,omitzero"`
	Ref       string `json:"ref,omitzero"`
	Joins     int64  `json:"joins,omitzero"`
	CreatedAt *int64 `json:"created_at,omitzero"`

	// The hold's length is left out, because a retry may compute it again from a deadline, and get a different one.
	Held bool `json:"held,omitempty"`
}

type digestChoiceV1 struct {
	Pool  string   `json:"pool,omitempty"`
	Among []string `json:"among,omitempty"`
	Count int      `json:"count"`
	With  []string `json:"with,omitempty"`

	Groups [][]string `json:"groups,omitzero"`
}

type digestSeriesV1 struct {
	Dates []digestDateV1 `json:"dates"`
	Skip  bool           `json:"skip"`
}

type digestDateV1 struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

type digestBufferV1 struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

// digest identifies a keyed request. It is empty for one without a key.
func (q request) digest() string {
	if q.key == "" {
		return ""
	}
	buffer := func(w wireBuffer) digestBufferV1 { return digestBufferV1(w) }
	d := digestV1{
		Rooms: q.rooms, During: [2]int64{q.during.start, q.during.end}, Series: digestSeriesV1{Skip: q.skipClashes},
		Title: q.title, Owner: q.owner, Held: q.hold > 0,
		Stock: q.stock, Quantity: q.quantity, Ref: q.ref, Joins: int64(q.joins), CreatedAt: q.createdAt,
		Buffer: buffer(q.buffers.Buffer), RoomBuffers: make(map[string]digestBufferV1),
	}
	if c := q.choice; q.groups != nil {
		d.Choice = digestChoiceV1{Count: 1, With: c.With, Groups: q.groups}
	} else if c.picks() {
		d.Choice = digestChoiceV1{Pool: c.Pool, Among: c.Among, Count: cmp.Or(c.Count, 1), With: c.With}
	}
	for _, date := range q.dates {
		d.Series.Dates = append(d.Series.Dates, digestDateV1{Start: date.Start(), End: date.End()})
	}
	for room, w := range q.buffers.RoomBuffers {
		d.RoomBuffers[room] = buffer(w)
	}
	metadata := json.NewDecoder(strings.NewReader(q.metadata))
	metadata.UseNumber()
	_ = metadata.Decode(&d.Metadata) // it has been checked, so this fails only where there is none
	sum := sha256.Sum256([]byte(toJSON(d)))
	return "1:" + hex.EncodeToString(sum[:])
}

// sortedDigest is digest with the candidates or groups sorted. It is empty if they are sorted already. Their order
// is only a preference, and a retry may list them in another. Two requests are the same if either digest matches,
// because keys that older releases stored have only the unsorted digest.
func (q request) sortedDigest() string {
	switch {
	case q.key == "":
	case q.groups != nil && !slices.IsSortedFunc(q.groups, slices.Compare):
		q.groups = slices.SortedFunc(slices.Values(q.groups), slices.Compare)
		return q.digest()
	case q.groups == nil && !slices.IsSorted(q.choice.Among):
		q.choice.Among = slices.Sorted(slices.Values(q.choice.Among))
		return q.digest()
	}
	return ""
}

// isRepeatedBy reports whether two requests with one key ask for the same.
func (q request) isRepeatedBy(other request) bool {
	return cmp.Or(q.sortedDigest(), q.digest()) == cmp.Or(other.sortedDigest(), other.digest())
}
