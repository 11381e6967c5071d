package booking

import (
	"cmp"
	"strconv"
	"time"
)

// A Buffer is time that a reservation blocks before and after its range, to set
// up or to clean. Neighbours' buffers add up: one's After and the next one's
// Before do not overlap.
type Buffer struct {
	Before time.Duration `json:"before"`
	After  time.Duration `json:"after"`
}

type wireBuffer struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

func (b Buffer) wire(field string) (wireBuffer, error) {
	return wireBuffer{Before: micros(b.Before), After: micros(b.After)}, checkNotNegative(field, min(b.Before, b.After))
}

func (w wireBuffer) toBuffer() Buffer {
	return Buffer{Before: duration(w.Before), After: duration(w.After)}
}

// wireBuffers are the checked buffers of a request or a search.
type wireBuffers struct {
	Buffer      wireBuffer            `json:"buffer"`
	RoomBuffers map[string]wireBuffer `json:"room_buffers"`
}

func checkBuffers(all Buffer, byRoom map[string]Buffer) (w wireBuffers, err error) {
	const field = "RoomBuffers"
	if w.Buffer, err = all.wire("Buffer"); err != nil || len(byRoom) == 0 {
		return w, err
	}
	if len(byRoom) > maxPoolRooms {
		return w, invalid(field, "has more than "+strconv.Itoa(maxPoolRooms)+" rooms")
	}
	w.RoomBuffers = make(map[string]wireBuffer, len(byRoom))
	for room, b := range byRoom {
		w.RoomBuffers[room], err = b.wire(field)
		if err = cmp.Or(err, checkName(field, room)); err != nil {
			return w, err
		}
	}
	return w, nil
}

func (w wireBuffers) args() []argument {
	var byRoom string
	if w.RoomBuffers != nil {
		byRoom = toJSON(w.RoomBuffers)
	}
	return []argument{
		arg("p_buffer_before", w.Buffer.Before), arg("p_buffer_after", w.Buffer.After),
		arg("p_room_buffers", nullIfZero(byRoom)).as("jsonb"),
	}
}
