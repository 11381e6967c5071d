package booking

import (
	"cmp"
	"context"
	"slices"
)

// A Search asks what a new reservation could have. Set one of Rooms, Pool and Stock.
//
// The answer is what a write would accept at that moment, apart from the link
// rule. It reserves nothing, and does not see others' open transactions.
type Search struct {
	Rooms  []string
	Pool   string // in place of Rooms: the rooms of this pool
	Stock  string // only for Left
	Within Range  // for all but Left

	// Buffer and RoomBuffers are those that the new reservation would have. They
	// may reach outside Within.
	Buffer      Buffer
	RoomBuffers map[string]Buffer

	// Ignore is a reservation whose time counts as free: the one being moved.
	Ignore ID
}

// args checks all of q but Within.
func (q Search) args() ([]argument, error) {
	buffers, err := checkBuffers(q.Buffer, q.RoomBuffers)
	switch {
	case q.Stock == "":
		err = cmp.Or(checkPoolOrRooms(q.Pool, "Rooms", q.Rooms), err)
	case q.Pool != "" || len(q.Rooms) > 0:
		err = invalid("Stock", "is set together with Rooms or Pool")
	default:
		err = cmp.Or(checkName("Stock", q.Stock), err)
	}
	return append(buffers.args(),
		arg("p_pool", nullIfZero(q.Pool)), arg("p_rooms", q.Rooms), arg("p_ignore", nullIfZero(int64(q.Ignore)))), err
}

// search checks q, and runs a function that answers it for rooms.
func search[T any](ctx context.Context, s Store, tx Querier, function string, q Search) (T, error) {
	args, err := q.args()
	if q.Stock != "" {
		err = invalid("Stock", "is only for Left")
	}
	if err = cmp.Or(err, checkRange("Within", q.Within)); err != nil {
		var none T
		return none, err
	}
	return call[T](ctx, s, tx, function, slices.Concat([]argument{s.tenantArg(), s.nowArg()}, args, q.Within.args())...)
}

// Left returns, for each of up to 1,000 ranges, how many of q's Stock, Pool or Rooms a
// reservation for the whole of that range could have. Each range is asked about by
// itself, so they may overlap. All are answered from one snapshot. Allotments count, unless s ignores them.
func (s Store) Left(ctx context.Context, tx Querier, q Search, ranges []Range) ([]int, error) {
	args, err := q.args()
	if slices.Contains(ranges, Range{}) {
		err = invalid("ranges", "has the zero Range")
	}
	if err = cmp.Or(err, s.checkSet("ranges", len(ranges))); err != nil {
		return nil, err
	}
	return call[[]int](ctx, s, tx, "left", slices.Concat([]argument{
		s.tenantArg(), s.nowArg(), arg("p_stock", nullIfZero(q.Stock)), arg("p_ignore_allotments", s.IgnoreAllotments),
	}, args, rangesArgs(ranges))...)
}

// Free returns, in order, the longest ranges in which all the rooms are free
// together. To ask about any one room of a pool, use [Store.FreeRooms] or
// [Store.FreeByRoom].
func (s Store) Free(ctx context.Context, tx Querier, q Search) ([]Range, error) {
	free, err := s.freeRanges(ctx, tx, "free", q)
	return free[""], err
}

// FreeByRoom returns each room's free ranges, in order. A room with none has an
// empty list.
func (s Store) FreeByRoom(ctx context.Context, tx Querier, q Search) (map[string][]Range, error) {
	return s.freeRanges(ctx, tx, "free_by_room", q)
}

func (s Store) freeRanges(ctx context.Context, tx Querier, function string, q Search) (map[string][]Range, error) {
	wires, err := search[map[string][]wireRange](ctx, s, tx, function, q)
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
	return search[[]string](ctx, s, tx, "free_rooms", q)
}
