package booking

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// digestV1 is all that makes two requests the same one. Digests are stored, so
// the encoding of these types must never change: a new field needs omitzero. No
// other code may use them, lest a change made for its sake alter a digest.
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

	// Not the hold's length: a retry may well work it out anew from a deadline.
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

// sortedDigest is digest with the candidates or groups sorted, or empty if they are already.
// Their order is only a preference, which a retry may work out anew. A request is
// the same if either digest matches: keys that were stored before there was a sorted one have only the other.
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
