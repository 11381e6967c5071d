package booking

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// digestV1 is all that makes two requests the same one. Digests are stored, so
// its encoding must never change: a new field needs omitzero.
type digestV1 struct {
	Rooms       []string              `json:"rooms,omitempty"`
	Choice      *wireChoice           `json:"choice,omitempty"`
	During      wireRange             `json:"during,omitzero"`
	Series      *wireSeriesRequest    `json:"series,omitempty"`
	Title       string                `json:"title,omitempty"`
	Owner       string                `json:"owner,omitempty"`
	Metadata    any                   `json:"metadata,omitempty"` // decoded, so that spacing and the order of keys do not count
	Buffer      wireBuffer            `json:"buffer,omitzero"`
	RoomBuffers map[string]wireBuffer `json:"room_buffers,omitempty"`

	// Not the hold's length: a retry may well work it out anew from a deadline.
	Held bool `json:"held,omitempty"`
}

// digest identifies a keyed request. It is empty for one without a key.
func (q request) digest() string {
	if q.Key == "" {
		return ""
	}
	d := digestV1{
		Rooms: q.Rooms, Choice: q.Choice, During: wireRange{q.During.start, q.During.end}, Series: q.Series,
		Title: q.Title, Owner: q.Owner, Buffer: q.Buffer, RoomBuffers: q.RoomBuffers, Held: q.Hold > 0,
	}
	metadata := json.NewDecoder(strings.NewReader(q.Metadata))
	metadata.UseNumber()
	_ = metadata.Decode(&d.Metadata) // it has been checked, so this fails only where there is none
	sum := sha256.Sum256([]byte(*jsonParam(d)))
	return "1:" + hex.EncodeToString(sum[:])
}
