package booking

import (
	"context"
	"encoding/json"
	"time"
)

// An ID names a reservation. It is the primary key of the reservation table, so
// an application's own tables can refer to it.
type ID int64

func (id ID) arg(name string) argument { return arg(name, int64(id)) }

// A SeriesID names the dates of a series, such as one call to [Store.BookSeries] makes.
type SeriesID int64

// NewSeries, as Request.Series, starts a series of any kind of request, such as a weekly
// place in a class. The requests with it that one call books are the dates of one series.
// If some of them replay, the others join the series of those.
const NewSeries SeriesID = -1

// ownSeries is NewSeries in a batch, where each request is a call of its own.
const ownSeries SeriesID = -2

// A Version is 1 when a reservation is made, and rises by one with each change.
// A call that takes a Version gives [ErrStaleVersion] unless it is the current one.
type Version int32

// AnyVersion switches the version check off. Zero does not: it is [ErrInvalid],
// so that a forgotten field cannot.
const AnyVersion Version = -1

func (v Version) check() error {
	if v < 1 && v != AnyVersion {
		return invalid("version", "is neither a reservation's version nor AnyVersion")
	}
	return nil
}

// arg returns v as the schema's functions take it: NULL for any.
func (v Version) arg(name string) (argument, error) {
	return arg(name, nullIfZero(max(int32(v), 0))), v.check()
}

// A Status says whether a reservation has its rooms. Held and Confirmed ones
// do, and are called live.
type Status string

// The statuses of a reservation.
const (
	Held      Status = "held"      // until HeldUntil, unless it is confirmed first
	Confirmed Status = "confirmed" // until it is cancelled
	Cancelled Status = "cancelled" // by Cancel or Release
	Expired   Status = "expired"   // a hold that is past its deadline
)

// A Reservation is rooms, a quantity of a stock, or both, for one range of time. Its times are in UTC.
type Reservation struct {
	ID      ID      `json:"id"`
	Version Version `json:"version"`
	Status  Status  `json:"status"`
	Tenant  string  `json:"tenant,omitempty"`

	Rooms     []string  `json:"rooms"` // sorted
	Stock     string    `json:"stock,omitempty"`
	Quantity  int       `json:"quantity,omitempty"`  // of Stock
	During    Range     `json:"during"`              // without buffers
	HeldUntil time.Time `json:"held_until,omitzero"` // a hold's deadline; zero once confirmed
	CreatedAt time.Time `json:"created_at"`

	Title       string            `json:"title"`
	Owner       string            `json:"owner,omitempty"`
	Ref         string            `json:"ref,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	Buffer      Buffer            `json:"buffer,omitzero"`
	RoomBuffers map[string]Buffer `json:"room_buffers,omitempty"`
	Series      SeriesID          `json:"series,omitempty"` // 0 outside a series

	// Replayed says that the call changed nothing, as it repeated an earlier one.
	Replayed bool `json:"replayed,omitempty"`
}

// Get returns a reservation of any status, or [ErrNotFound]. It takes no lock.
func (s Store) Get(ctx context.Context, tx Querier, id ID) (Reservation, error) {
	return toReservation(call[wireReservation](ctx, s, tx, "get", s.tenantArg(), s.nowArg(), id.arg("p_id")))
}
