package wire

import "slices"

// A Request is a booking whose input has been checked. As JSON it is the SQL type set_request.
type Request struct {
	Tenant    *string `json:"tenant,omitzero"` // these three only in a batch
	Actor     string  `json:"actor,omitzero"`
	Reason    string  `json:"reason,omitzero"`
	Stock     string  `json:"stock,omitzero"`
	Quantity  int     `json:"quantity,omitzero"`
	StartsAt  int64   `json:"starts_at"`
	EndsAt    int64   `json:"ends_at"`
	Details   Details `json:"details,omitzero"`
	Series    int64   `json:"series_id,omitzero"`
	CreatedAt *int64  `json:"created_at,omitzero"`

	// These go to the server as the request's [Request.Wish].
	Rooms  []string   `json:"-"`
	Choice Wish       `json:"-"`
	Groups [][]string `json:"-"` // only with an idempotency key, for the digest; each group is sorted

	// These are for a series, in place of StartsAt and EndsAt.
	Dates       []Range `json:"-"`
	SkipClashes bool    `json:"-"`
}

// A Wish is the SQL type of that name.
type Wish struct {
	Pool   string   `json:"pool,omitzero"`
	Among  []string `json:"among,omitzero"`
	Count  int      `json:"count,omitzero"`
	With   []string `json:"with,omitzero"`       // sorted
	Groups []string `json:"group_list,omitzero"` // each the text of an array of positions in Among
}

// Picks reports whether the server is to choose rooms.
func (w Wish) Picks() bool { return w.Pool != "" || w.Among != nil }

// Wish returns what q wants of rooms, as the schema takes it for a new reservation.
func (q Request) Wish() Wish {
	w := q.Choice
	switch {
	case q.Rooms != nil:
		w.With = q.Rooms
	case w.Groups != nil:
		w.Count = 0
	case w.Picks():
		w.Count = max(w.Count, 1)
	}
	return w
}

// Complete fills in the fields that the server leaves out of its reply to q, because q has them. The reply to
// a replay has every field, as the reservation may have been edited since it was booked.
func (q Request) Complete(tenant string, r Reservation) Reservation {
	if r.Replayed {
		return r
	}
	r.Tenant, r.Details, r.Stock, r.Quantity = tenant, q.Details, q.Stock, q.Quantity
	if q.Rooms != nil {
		r.Rooms = slices.Clone(q.Rooms)
	}
	if q.Dates == nil {
		r.During = Range{q.StartsAt, q.EndsAt}
	}
	return r
}

// A Move is the SQL type of that name.
type Move struct {
	ID       int64    `json:"id"`
	Version  int32    `json:"version,omitzero"`
	StartsAt *int64   `json:"starts_at,omitzero"`
	EndsAt   *int64   `json:"ends_at,omitzero"`
	Rooms    []string `json:"rooms,omitzero"` // empty, and not nil, to give up all rooms
	Choice   Wish     `json:"choice,omitzero"`
	Stock    string   `json:"stock,omitzero"`
	Quantity int      `json:"quantity,omitzero"`
	Buffer   *Buffer  `json:"buffer,omitzero"`
}
