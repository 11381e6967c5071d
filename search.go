package booking

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/booking/booking/internal/wire"
)

// A Search says which rooms or stock to look at for free time. Set one of Rooms, Pool and Stock.
//
// The answer is what a booking could get at that moment, except that Store.Links is not checked. A search reserves
// nothing, and does not see other transactions' uncommitted bookings.
type Search struct {
	Rooms  []string
	Pool   string // in place of Rooms: the rooms of this pool
	Stock  string // only Store.Left takes a stock
	Within Range  // the time to search; Store.Left ignores it, and takes its own ranges

	// Buffer and RoomBuffers are those that the new reservation would have. They
	// may reach outside Within.
	Buffer      Buffer
	RoomBuffers map[string]Buffer

	// Ignore is a reservation whose time counts as free, such as one that you are about to move.
	Ignore ID
}

// args checks all of q but Within.
func (q Search) args() ([]argument, error) {
	details, err := Details{Buffer: q.Buffer, RoomBuffers: q.RoomBuffers}.checked()
	switch {
	case q.Stock == "":
		err = cmp.Or(checkPoolOrRooms(q.Pool, "Rooms", q.Rooms), err)
	case q.Pool != "" || len(q.Rooms) > 0:
		err = invalid("Stock", "is set together with Rooms or Pool")
	default:
		err = cmp.Or(checkName("Stock", q.Stock), err)
	}
	return []argument{detailsArg(details), arg("p_pool", nullIfZero(q.Pool)), arg("p_rooms", q.Rooms), arg("p_ignore", nullIfZero(int64(q.Ignore)))}, err
}

// search checks q, and runs a function that answers it for rooms.
func search[T any](ctx context.Context, s Store, tx Querier, function string, q Search) (T, error) {
	args, err := q.args()
	if q.Stock != "" {
		err = invalid("Stock", "is set, but this call searches only rooms; use Left for a stock")
	}
	if err = cmp.Or(err, checkRange("Within", q.Within)); err != nil {
		var none T
		return none, err
	}
	return read[T](ctx, s, tx, function, slices.Concat([]argument{s.nowArg()}, args, q.Within.args())...)
}

// Left returns how much is left in each of up to 1,000 ranges: the quantity of q.Stock, or the number of rooms of
// q.Pool or q.Rooms, that one reservation could have for the whole of that range. It respects allotments, unless
// s.IgnoreAllotments is set.
//
// Each range is answered separately, so the ranges may overlap. All the answers come from one snapshot.
func (s Store) Left(ctx context.Context, tx Querier, q Search, ranges []Range) ([]int, error) {
	args, err := q.args()
	if slices.Contains(ranges, Range{}) {
		err = invalid("ranges", "has the zero Range")
	}
	if err = cmp.Or(err, s.checkSet("ranges", len(ranges))); err != nil {
		return nil, err
	}
	return read[[]int](ctx, s, tx, "left", slices.Concat([]argument{
		s.nowArg(), arg("p_stock", nullIfZero(q.Stock)), arg("p_ignore_allotments", s.IgnoreAllotments),
	}, args, rangesArgs(convert(ranges, Range.wire)))...)
}

// Available reports, for each of up to 1,000 requests, whether it could be booked now if it were the only one. It
// checks what [Store.BookAll] would: named rooms, choices and their groups, stocks, allotments and buffers. It
// ignores idempotency keys. A choice with an empty list of Groups, as [Runs] gives when no row is long enough, is not available.
//
// All the answers come from one snapshot, which does not include other transactions' uncommitted bookings.
// Available writes nothing, so it works on a standby. A request that is invalid, or whose pool, stock or series
// does not exist, gives a [*RequestError].
func (s Store) Available(ctx context.Context, tx Querier, requests []Request) ([]bool, error) {
	if err := s.checkSet("requests", len(requests)); err != nil || len(requests) == 0 {
		return nil, err
	}
	var set wire.Set
	for i, q := range requests {
		q.Details.IdempotencyKey = ""
		checked, err := s.checkQuestion(q)
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		if err := addToSet(&set, checked); err != nil {
			return nil, err
		}
	}
	return read[[]bool](ctx, s, tx, "available", append(setArgs(set), s.storeArg())...)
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
	wires, err := search[map[string][]wire.Range](ctx, s, tx, function, q)
	if err != nil {
		return nil, err
	}
	free := make(map[string][]Range, len(wires))
	for room, ranges := range wires {
		free[room] = convert(ranges, toRange)
	}
	return free, nil
}

// FreeRooms returns the rooms that are free for the whole of Within, in the
// order of Rooms or of the pool. They are the ones that BookAny could take.
func (s Store) FreeRooms(ctx context.Context, tx Querier, q Search) ([]string, error) {
	return search[[]string](ctx, s, tx, "free_rooms", q)
}

const defaultPageSize = 100

// A Filter says which reservations to list. A zero field does not filter.
type Filter struct {
	Room     string
	Stock    string
	Within   Range // reservations whose During overlaps this range
	Owner    string
	Ref      string
	Series   SeriesID
	Statuses []Status // any of these; the live ones are Held and Confirmed

	// Limit is the size of a page, at most 1,000. The default is 100.
	Limit int
	// After continues a list. Set it to the Next of the previous page.
	After Cursor
}

// A Page is part of a list.
type Page struct {
	Reservations []Reservation `json:"reservations"`
	Next         Cursor        `json:"next,omitempty"` // empty on the last page
}

// A Cursor is a place in a list. It is opaque, and safe in a URL.
type Cursor string

func cursorAt(start time.Time, id ID) Cursor {
	return Cursor(fmt.Sprintf("%d_%d", start.UnixMicro(), id))
}

// args undoes cursorAt. They are NULL for the empty Cursor.
func (c Cursor) args() ([]argument, error) {
	var start, id *int64
	if c != "" {
		start, id = new(int64), new(int64)
		_, err := fmt.Sscanf(string(c), "%d_%d", start, id)
		if at := time.UnixMicro(*start); err != nil || checkInstant("After", at) != nil || cursorAt(at, ID(*id)) != c {
			return nil, invalid("After", "is not a cursor from List")
		}
	}
	return []argument{arg("p_after_start", start), arg("p_after_id", id)}, nil
}

func (f Filter) check() error {
	if f.Limit < 0 || f.Limit > maxBatch {
		return invalid("Limit", "is not between 0 and "+strconv.Itoa(maxBatch))
	}
	for _, status := range f.Statuses {
		if !slices.Contains([]Status{Held, Confirmed, Cancelled, Expired}, status) {
			return invalid("Statuses", "has a status that is not Held, Confirmed, Cancelled or Expired")
		}
	}
	return cmp.Or(checkText("Room", f.Room, maxNameBytes), checkText("Owner", f.Owner, maxNameBytes),
		checkText("Stock", f.Stock, maxNameBytes), checkText("Ref", f.Ref, maxRefBytes))
}

// List returns a page of the reservations that match f, ordered by start and then by ID. Bookings and
// cancellations made between two pages do not cause any other reservation to be repeated or skipped. A reservation
// that is moved from one side of the cursor to the other can be. [Store.Reservations] reads all the pages.
func (s Store) List(ctx context.Context, tx Querier, f Filter) (Page, error) {
	after, err := f.After.args()
	if err = cmp.Or(err, f.check()); err != nil {
		return Page{}, err
	}
	var statuses []string
	for _, status := range f.Statuses {
		statuses = append(statuses, string(status))
	}
	limit := cmp.Or(f.Limit, defaultPageSize)

	args := slices.Concat([]argument{
		s.nowArg(), arg("p_room", nullIfZero(f.Room)), arg("p_owner", nullIfZero(f.Owner)),
		arg("p_ref", nullIfZero(f.Ref)), arg("p_stock", nullIfZero(f.Stock)),
		arg("p_series", nullIfZero(int64(f.Series))), arg("p_statuses", statuses),
		arg("p_limit", int32(limit+1)), // one more than the page holds tells whether another follows
	}, f.Within.args(), after)
	found, err := toReservations(read[[]wire.Reservation](ctx, s, tx, "list", args...))
	if len(found) <= limit {
		return Page{Reservations: found}, err
	}
	last := found[limit-1]
	return Page{Reservations: found[:limit], Next: cursorAt(last.During.Start(), last.ID)}, nil
}

// Reservations yields every reservation that matches f, in List's order, reading a page at a time. f.Limit is the size of a
// page, and f.After where to start. An error is yielded once, and ends the sequence.
//
// No query is open between pages, so the body of the loop can make other calls on tx. A reservation that the loop moves to
// a later start can be yielded again, so collect them all before you move any.
func (s Store) Reservations(ctx context.Context, tx Querier, f Filter) iter.Seq2[Reservation, error] {
	return func(yield func(Reservation, error) bool) {
		for f := f; ; { // a copy, so that the sequence can be read again
			page, err := s.List(ctx, tx, f)
			if err != nil {
				yield(Reservation{}, err)
				return
			}
			for _, r := range page.Reservations {
				if !yield(r, nil) {
					return
				}
			}
			if f.After = page.Next; f.After == "" {
				return
			}
		}
	}
}
