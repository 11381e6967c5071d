package booking

import (
	"encoding/json"
	"time"
)

// The forms in which values go to the schema's functions and come back.
// Instants and durations travel as microseconds.

func nullIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// micros rounds d up, so that a short duration does not turn into none.
func micros(d time.Duration) int64 {
	if d%time.Microsecond > 0 {
		return d.Microseconds() + 1
	}
	return d.Microseconds()
}

// duration undoes micros.
func duration(micros int64) time.Duration {
	return time.UnixMicro(micros).Sub(time.UnixMicro(0)) // Sub does not overflow
}

func toJSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // only this package's own types, with checked values, come here
	}
	return string(data)
}

// ends returns the ends of r, which are nil for the zero Range.
func (r Range) ends() (start, end *int64) {
	if r.IsZero() {
		return nil, nil
	}
	return &r.start, &r.end
}

func (r Range) args() []argument {
	start, end := r.ends()
	return []argument{arg("p_starts_at", start), arg("p_ends_at", end)}
}

func rangesArgs(ranges []Range) []argument {
	return []argument{
		arg("p_starts", convert(ranges, func(r Range) int64 { return r.start })),
		arg("p_ends", convert(ranges, func(r Range) int64 { return r.end })),
	}
}

type wireInstant int64

func (t wireInstant) time() time.Time { return time.UnixMicro(int64(t)).UTC() }

type wireRange [2]int64

// toRange clips w, as a buffer can reach past the years that a Range can hold.
func (w wireRange) toRange() Range {
	return Range{start: max(w[0], firstInstant.UnixMicro()), end: min(w[1], lastInstant.UnixMicro())}
}

type wireConflict struct {
	Room   string    `json:"room"`
	During wireRange `json:"during"`
	With   ID        `json:"with"`
}

func (w wireConflict) conflict() *ConflictError {
	return &ConflictError{Room: w.Room, During: w.During.toRange(), With: w.With}
}

// wireReservation is what the SQL function reservations_json returns.
type wireReservation struct {
	ID        ID           `json:"id"`
	Version   Version      `json:"version"`
	Status    Status       `json:"status"`
	Tenant    string       `json:"tenant"`
	Rooms     []string     `json:"rooms"`
	Stock     string       `json:"stock"`
	Quantity  int          `json:"quantity"`
	During    wireRange    `json:"during"`
	HeldUntil *wireInstant `json:"held_until"`
	CreatedAt wireInstant  `json:"created_at"`
	Title     string       `json:"title"`
	Owner     string       `json:"owner"`
	Ref       string       `json:"ref"`
	Metadata  string       `json:"metadata"`
	Series    SeriesID     `json:"series"`
	Replayed  bool         `json:"replayed"`
	wireBuffers
}

func (w wireReservation) reservation() Reservation {
	r := Reservation{
		ID: w.ID, Version: w.Version, Status: w.Status, Tenant: w.Tenant,
		Rooms: w.Rooms, Stock: w.Stock, Quantity: w.Quantity, During: w.During.toRange(), CreatedAt: w.CreatedAt.time(),
		Title: w.Title, Owner: w.Owner, Ref: w.Ref, Buffer: w.Buffer.toBuffer(), Series: w.Series, Replayed: w.Replayed,
	}
	if w.Rooms == nil {
		r.Rooms = []string{}
	}
	if w.HeldUntil != nil {
		r.HeldUntil = w.HeldUntil.time()
	}
	if w.Metadata != "" {
		r.Metadata = json.RawMessage(w.Metadata)
	}
	if len(w.RoomBuffers) > 0 {
		r.RoomBuffers = make(map[string]Buffer, len(w.RoomBuffers))
		for room, b := range w.RoomBuffers {
			r.RoomBuffers[room] = b.toBuffer()
		}
	}
	return r
}

// toReservation and toReservations convert the result of a call.
func toReservation(w wireReservation, err error) (Reservation, error) {
	if err != nil {
		return Reservation{}, err
	}
	return w.reservation(), nil
}

func toReservations(ws []wireReservation, err error) ([]Reservation, error) {
	if err != nil {
		return nil, err
	}
	return convert(ws, wireReservation.reservation), nil
}

func convert[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
