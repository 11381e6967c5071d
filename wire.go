package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/booking/booking/internal/inside"
	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/sqlname"
)

// Each operation is one call to a function of the schema, whose name ends in the schema's
// version. A schema of another version lacks the function, which is ErrNotMigrated.

// An argument is a named and typed argument of such a function.
type argument struct {
	name, sqlType string     // without a name, it goes by its position
	value         any        // as pgx takes it
	fields        []argument // in place of a value and a type, for a row
}

// arg makes an argument. A nil pointer or slice is NULL.
func arg[T string | *string | int64 | *int64 | int32 | *int32 | bool | []string | []int64](name string, value T) argument {
	a := argument{name: name, value: value}
	switch a.value.(type) {
	case string, *string:
		a.sqlType = "text"
	case int64, *int64:
		a.sqlType = "bigint"
	case int32, *int32:
		a.sqlType = "integer"
	case bool:
		a.sqlType = "boolean"
	case []string:
		a.sqlType = "text[]"
	case []int64:
		a.sqlType = "bigint[]"
	}
	return a
}

// as gives a text argument another type. JSON is sent as text, so that it works in pgx's unprepared query modes.
func (a argument) as(sqlType string) argument {
	a.sqlType = sqlType
	return a
}

// nowArg is the frozen clock's reading, or NULL for the database's.
func (s Store) nowArg() argument {
	var now *int64
	if s.Now != nil {
		now = new(int64)
		*now = s.Now().UnixMicro()
	}
	return arg("p_now", now)
}

// storeArg is the SQL type store.
func (s Store) storeArg() argument {
	return argument{name: "p_store", fields: []argument{
		s.nowArg(), arg("max_wait", nullIfZero(micros(s.MaxWait))),
		arg("actor", nullIfZero(s.actor)), arg("reason", nullIfZero(s.reason)), arg("ignore_allotments", s.IgnoreAllotments),
	}}
}

// statement returns the SQL that calls a function, and the values of its parameters.
func (s Store) statement(function string, args []argument) (sql string, values []any) {
	parameter := func(a argument) string {
		values = append(values, a.value)
		return "$" + strconv.Itoa(len(values)) + "::" + a.sqlType
	}
	named := convert(args, func(a argument) string {
		if a.fields != nil {
			return a.name + " => row(" + strings.Join(convert(a.fields, parameter), ", ") + ")"
		}
		if a.name == "" {
			return parameter(a)
		}
		return a.name + " => " + parameter(a)
	})
	return "select " + sqlname.Identifier(s.Schema) + "." + sqlname.Stamp(function, sqlname.Version) + "(" + strings.Join(named, ", ") + ")", values
}

// reply is what every function returns: a value or a refusal.
type reply[T any] struct {
	OK      T               `json:"ok"`
	Refused string          `json:"refused"`
	Facts   json.RawMessage `json:"facts"`
}

func (r reply[T]) result() (T, error) {
	if r.Refused != "" {
		return r.OK, refusal(r.Refused, r.Facts)
	}
	return r.OK, nil
}

// read and write are how a Store calls a function. Each passes the tenant as the first argument, so that no call
// can leave it out.

func read[T any](ctx context.Context, s Store, tx Querier, function string, args ...argument) (value T, err error) {
	r, err := send[T](ctx, s, tx, false, function, slices.Insert(args, 0, arg("", s.tenant))...)
	if err != nil {
		return value, err
	}
	return r.result()
}

func write[T any](ctx context.Context, s Store, tx Querier, function string, args ...argument) (value T, err error) {
	r, err := send[T](ctx, s, tx, true, function, slices.Insert(args, 0, arg("", s.tenant), s.storeArg())...)
	if err != nil {
		return value, err
	}
	return r.result()
}

// send runs a function. It returns a failure as its error, and leaves a refusal in the reply.
func send[T any](ctx context.Context, s Store, tx Querier, writes bool, function string, args ...argument) (r reply[T], err error) {
	if err := s.check(); err != nil {
		return r, err
	}
	mayCommit := writes && querier.KindOf(tx) != querier.Transaction
	sql, values := s.statement(function, args)
	data, err := querier.Scan[[]byte](ctx, tx, sql, values...)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case err == nil:
		return r, nil
	case mayCommit && querier.MayHaveCommitted(err):
		return r, fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return r, classifyOwn(err)
}

func init() {
	inside.Register(inside.Access[Store, Reservation]{
		Call: func(ctx context.Context, s Store, tx querier.Querier, function string, input json.RawMessage) (json.RawMessage, error) {
			return read[json.RawMessage](ctx, s, tx, function, s.storeArg(), arg("p_input", string(input)).as("json"))
		},
		Reservation: func(data json.RawMessage) (Reservation, error) {
			var w wireReservation
			err := json.Unmarshal(data, &w)
			return toReservation(w, err)
		},
	})
}

// change is write for version v of a reservation.
func change[T any](ctx context.Context, s Store, tx Querier, function string, id ID, v Version, args ...argument) (T, error) {
	version, err := v.arg("p_version")
	if err != nil {
		var none T
		return none, err
	}
	return write[T](ctx, s, tx, function, append([]argument{id.arg("p_id"), version}, args...)...)
}

func (id ID) arg(name string) argument { return arg(name, int64(id)) }

// arg returns v as the schema's functions take it: NULL for AnyVersion.
func (v Version) arg(name string) (argument, error) {
	return arg(name, nullIfZero(max(int32(v), 0))), v.check()
}

// wireRequest is the SQL type set_request.
type wireRequest struct {
	Tenant       *string               `json:"tenant,omitzero"`
	Actor        string                `json:"actor,omitzero"`
	Reason       string                `json:"reason,omitzero"`
	Stock        string                `json:"stock,omitzero"`
	Quantity     int                   `json:"quantity,omitzero"`
	StartsAt     int64                 `json:"starts_at"`
	EndsAt       int64                 `json:"ends_at"`
	BufferBefore int64                 `json:"buffer_before,omitzero"`
	BufferAfter  int64                 `json:"buffer_after,omitzero"`
	RoomBuffers  map[string]wireBuffer `json:"room_buffers,omitzero"`
	Title        string                `json:"title,omitzero"`
	Owner        string                `json:"owner,omitzero"`
	Metadata     string                `json:"metadata,omitzero"`
	Ref          string                `json:"ref,omitzero"`
	Hold         int64                 `json:"hold,omitzero"`
	Key          string                `json:"key,omitzero"`
	Digest       string                `json:"digest,omitzero"`
	SortedDigest string                `json:"sorted_digest,omitzero"`
	Series       SeriesID              `json:"series_id,omitzero"`
	CreatedAt    *int64                `json:"created_at,omitzero"`
}

// A jsonList is the members of a set, each as JSON.
type jsonList struct {
	members []string
	bytes   int
}

func (l *jsonList) add(member string) {
	l.members, l.bytes = append(l.members, member), l.bytes+len(member)
}

func (l jsonList) arg(name string) argument {
	return arg(name, "["+strings.Join(l.members, ",")+"]").as("json")
}

type wireBuffer struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

func (w wireBuffer) toBuffer() Buffer {
	return Buffer{Before: duration(w.Before), After: duration(w.After)}
}

func (b Buffer) wire(field string) (wireBuffer, error) {
	return wireBuffer{Before: micros(b.Before), After: micros(b.After)}, checkNotNegative(field, min(b.Before, b.After))
}

// wireBuffers are the checked buffers of a request or a search.
type wireBuffers struct {
	Buffer      wireBuffer            `json:"buffer"`
	RoomBuffers map[string]wireBuffer `json:"room_buffers"`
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
	ChangedAt *wireInstant `json:"changed_at"` // nil in a first version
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
		ChangedAt: cmp.Or(w.ChangedAt, &w.CreatedAt).time(),
		Title:     w.Title, Owner: w.Owner, Ref: w.Ref, Buffer: w.Buffer.toBuffer(), Series: w.Series, Replayed: w.Replayed,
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

// toReservation, toPair and toReservations convert the result of a call.
func toReservation(w wireReservation, err error) (Reservation, error) {
	if err != nil {
		return Reservation{}, err
	}
	return w.reservation(), nil
}

func toPair(ws [2]wireReservation, err error) (first, second Reservation, _ error) {
	if err != nil {
		return Reservation{}, Reservation{}, err
	}
	return ws[0].reservation(), ws[1].reservation(), nil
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

type wireClash struct {
	Date     wireRange    `json:"date"`
	Conflict wireConflict `json:"conflict"`
}

func (w wireClash) clash() Clash {
	return Clash{Date: w.Date.toRange(), Conflict: *w.Conflict.conflict()}
}

// refusal turns a reason and facts from the SQL function refusal into an error.
func refusal(reason string, facts json.RawMessage) error {
	switch reason {
	case "already_booked":
		return decodeRefusal(facts, func(c wireConflict) error { return c.conflict() })
	case "clashes":
		return decodeRefusal(facts, func(cs []wireClash) error { return &SeriesError{Clashes: convert(cs, wireClash.clash)} })
	case "member":
		return decodeRefusal(facts, func(m wireMember) error {
			return &RequestError{Index: m.Index, Err: refusal(m.Reply.Refused, m.Reply.Facts)}
		})
	}
	return decodeRefusal(facts, func(f wireFacts) error {
		err := f.toError(reason)
		if f.At != nil {
			f.Stock = "" // a SoldOutError names it
		}
		return f.name(err)
	})
}

// wireMember is the request or move that caused a whole set to be refused.
type wireMember struct {
	Index int             `json:"index"`
	Reply reply[struct{}] `json:"reply"`
}

// soldOutBySet is the reason when earlier requests of the same set have taken what was free.
const soldOutBySet = "sold_out_by_set"

// wireFacts are the facts of every refusal that is not about a blocker.
type wireFacts struct {
	subject
	Current   Version      `json:"current"`
	Field     string       `json:"field"`
	Reason    string       `json:"reason"`
	Booked    int          `json:"booked"`
	At        *wireInstant `json:"at"`
	Allotment bool         `json:"allotment"`
}

func (f wireFacts) toError(reason string) error {
	switch reason {
	case "stale_version":
		return &StaleError{Current: f.Current}
	case "invalid":
		return invalid(f.Field, f.Reason)
	case "sold_out", soldOutBySet:
		return f.soldOut()
	case "below_booked":
		return belowBookedError{SoldOutError{Stock: f.Stock, At: f.At.time()}, f.Booked}
	case "unknown_stock":
		return ErrUnknownStock
	case "busy":
		return ErrBusy
	case "not_found":
		return ErrNotFound
	case "unknown_pool":
		return ErrUnknownPool
	case "hold_expired":
		return ErrHoldExpired
	case "not_held":
		return ErrNotHeld
	case "cancelled":
		return ErrCancelled
	case "key_reused":
		return ErrKeyReused
	}
	return fmt.Errorf("booking: refused: %s", reason)
}

// soldOut returns a SoldOutError for a stock, and plain ErrSoldOut for a choice, whose refusal names no instant.
func (f wireFacts) soldOut() error {
	if f.At == nil {
		return ErrSoldOut
	}
	return &SoldOutError{Stock: f.Stock, At: f.At.time(), Allotment: f.Allotment}
}

// A belowBookedError is a SoldOutError with a message that suits DefineStock.
type belowBookedError struct {
	full   SoldOutError
	booked int
}

func (e belowBookedError) Error() string {
	return fmt.Sprintf("%v: the capacity cannot go below the %d booked at %s (stock %q)", ErrSoldOut, e.booked, e.full.At.Format(time.RFC3339Nano), e.full.Stock)
}

func (e belowBookedError) Unwrap() error { return &e.full }

// A subject is the reservation, series, pool or stock that a refusal is about.
type subject struct {
	ID     *ID      `json:"id"`
	Series SeriesID `json:"series"`
	Pool   string   `json:"pool"`
	Stock  string   `json:"stock"`
}

func (s subject) name(err error) error {
	if s.ID != nil {
		err = fmt.Errorf("%w (reservation %d)", err, *s.ID)
	}
	if s.Series != 0 {
		err = fmt.Errorf("%w (series %d)", err, s.Series)
	}
	if s.Pool != "" {
		err = fmt.Errorf("%w (pool %q)", err, s.Pool)
	}
	if s.Stock != "" {
		err = fmt.Errorf("%w (stock %q)", err, s.Stock)
	}
	return err
}

func decodeRefusal[Facts any](data json.RawMessage, toError func(Facts) error) error {
	var facts Facts
	if err := json.Unmarshal(data, &facts); err != nil {
		return unreadable(err)
	}
	return toError(facts)
}

func unreadable(err error) error { return fmt.Errorf("booking: unreadable reply: %w", err) }
