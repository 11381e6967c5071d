package booking

import (
	"cmp"
	"context"
)

// A Search asks what a new reservation could have. Set one of Rooms and Pool.
//
// The answer is what a write would accept at that moment, apart from the link
// rule. It reserves nothing, and does not see others' open transactions.
type Search struct {
	Rooms  []string
	Pool   string // in place of Rooms: the rooms of this pool
	Within Range

	// Buffer and RoomBuffers are those that the new reservation would have. They
	// may reach outside Within.
	Buffer      Buffer
	RoomBuffers map[string]Buffer

	// Ignore is a reservation whose time counts as free: the one being moved.
	Ignore ID
}

type wireSearch struct {
	Among       []string              `json:"among,omitempty"`
	Pool        string                `json:"pool,omitempty"`
	Within      Range                 `json:"within"`
	Buffer      wireBuffer            `json:"buffer"`
	RoomBuffers map[string]wireBuffer `json:"room_buffers,omitempty"`
	Ignore      ID                    `json:"ignore,omitempty"`
}

// param checks q and returns it as a JSON parameter.
func (q Search) param() (*string, error) {
	buffer, bufferErr := q.Buffer.wire("Buffer")
	roomBuffers, roomBuffersErr := wireRoomBuffers(q.RoomBuffers)
	err := cmp.Or(checkPoolOrRooms(q.Pool, "Rooms", q.Rooms), checkRange("Within", q.Within), bufferErr, roomBuffersErr)
	if err != nil {
		return nil, err
	}
	return jsonParam(wireSearch{q.Rooms, q.Pool, q.Within, buffer, roomBuffers, q.Ignore}), nil
}

// Free returns, in order, the longest ranges in which all the rooms are free
// together. To ask about any one room of a pool, use [Store.FreeRooms] or
// [Store.FreeByRoom].
func (s Store) Free(ctx context.Context, tx Querier, q Search) ([]Range, error) {
	free, err := s.free(ctx, tx, q, false)
	return free[""], err
}

// FreeByRoom returns each room's free ranges, in order. A room with none has an
// empty list.
func (s Store) FreeByRoom(ctx context.Context, tx Querier, q Search) (map[string][]Range, error) {
	return s.free(ctx, tx, q, true)
}

func (s Store) free(ctx context.Context, tx Querier, q Search, byRoom bool) (map[string][]Range, error) {
	search, err := q.param()
	if err != nil {
		return nil, err
	}
	wires, err := call[map[string][]wireRange](ctx, s, tx,
		"free_v1($1::text, $2::timestamptz, $3::jsonb, $4::boolean)", s.tenant, s.now(), search, byRoom)
	if err != nil {
		return nil, err
	}
	free := make(map[string][]Range, len(wires))
	for room, ranges := range wires {
		free[room] = convert(ranges, wireRange.toRange)
	}
	return free, nil
}

// FreeRooms returns the rooms that are free for the whole of Within, in the
// order of Rooms or of the pool. They are the ones that BookAny could take.
func (s Store) FreeRooms(ctx context.Context, tx Querier, q Search) ([]string, error) {
	search, err := q.param()
	if err != nil {
		return nil, err
	}
	return call[[]string](ctx, s, tx, "free_rooms_v1($1::text, $2::timestamptz, $3::jsonb)", s.tenant, s.now(), search)
}
