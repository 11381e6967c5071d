package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Sealed returns q with the digests by which the server knows a repeat of it. A request without a key gets none.
//
// The order of candidates or groups is only a preference, and a retry may list them in another. So if they are not
// sorted, a second digest is made with them sorted. Two requests are the same if any of their digests match, because
// keys that older releases stored have only the unsorted digest.
func (q Request) Sealed() Request {
	if q.Details.Key == "" {
		return q
	}
	q.Details.Digest = q.digest()
	sorted := q
	switch {
	case q.Groups != nil && !slices.IsSortedFunc(q.Groups, slices.Compare):
		sorted.Groups = slices.SortedFunc(slices.Values(q.Groups), slices.Compare)
	case q.Groups == nil && !slices.IsSorted(q.Choice.Among):
		sorted.Choice.Among = slices.Sorted(slices.Values(q.Choice.Among))
	default:
		return q
	}
	q.Details.SortedDigest = sorted.digest()
	return q
}

// IsRepeatedBy reports whether two requests with one key ask for the same.
func (q Request) IsRepeatedBy(other Request) bool {
	x, y := q.Sealed().Details, other.Sealed().Details
	return cmp.Or(x.SortedDigest, x.Digest) == cmp.Or(y.SortedDigest, y.Digest)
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

	Stock    string `json:"stock,omitzero"`
	Quantity int    `json:"quantity,omitzero"`

	// This adds Ref, and any field that a Description gains. The fields above hide its others.
	Description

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

func (q Request) digest() string {
	details := q.Details
	d := digestV1{
		Rooms: q.Rooms, During: [2]int64{q.StartsAt, q.EndsAt}, Series: digestSeriesV1{Skip: q.SkipClashes},
		Title: details.Title, Owner: details.Owner, Description: details.Description, Held: details.Hold > 0,
		Stock: q.Stock, Quantity: q.Quantity, Joins: q.Series, CreatedAt: q.CreatedAt,
		Buffer: digestBufferV1{details.BufferBefore, details.BufferAfter}, RoomBuffers: make(map[string]digestBufferV1),
	}
	if c := q.Choice; q.Groups != nil {
		d.Choice = digestChoiceV1{Count: 1, With: c.With, Groups: q.Groups}
	} else if c.Picks() {
		d.Choice = digestChoiceV1{Pool: c.Pool, Among: c.Among, Count: cmp.Or(c.Count, 1), With: c.With}
	}
	for _, date := range q.Dates {
		d.Series.Dates = append(d.Series.Dates, digestDateV1{Start: Instant(date[0]).Time(), End: Instant(date[1]).Time()})
	}
	for room, buffer := range details.RoomBuffers {
		d.RoomBuffers[room] = digestBufferV1(buffer)
	}
	metadata := json.NewDecoder(strings.NewReader(details.Metadata))
	metadata.UseNumber()
	_ = metadata.Decode(&d.Metadata) // it has been checked, so this fails only where there is none
	sum := sha256.Sum256([]byte(JSON(d)))
	return "1:" + hex.EncodeToString(sum[:])
}
