package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/booking/booking/internal/inside"
	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/wire"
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
		now = new(s.Now().UnixMicro())
	}
	return arg("p_now", now)
}

// storeArg is the SQL type store.
func (s Store) storeArg() argument {
	return argument{name: "p_store", fields: []argument{
		s.nowArg(), arg("max_wait", nullIfZero(wire.Micros(s.MaxWait))),
		arg("actor", nullIfZero(s.actor)), arg("reason", nullIfZero(s.reason)), arg("ignore_allotments", s.IgnoreAllotments),
	}}
}

// statement returns the SQL that calls a function, and the values of its parameters.
//
// Some drivers prepare a statement in one round trip and run it in the next. Behind a pooler, the parameters can then reach
// another call's statement. So the last parameter names the function and its schema, and a statement that gets another name
// runs nothing and returns no row. A WHERE clause would do that too, but would keep Citus from sending the call to a worker.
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
	function = sqlname.Stamp(function, sqlname.Version)
	own := function + "_" + cmp.Or(s.Schema, sqlname.Default)
	sql = "select " + sqlname.Identifier(s.Schema) + "." + function + "(" + strings.Join(named, ", ") + ")" +
		" limit (" + parameter(arg("", own)) + " = " + sqlname.Literal(own) + ")::integer"
	return sql, values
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
	mayCommit := writes && !querier.InTransaction(tx)
	if writes {
		ctx = querier.Writing(ctx)
	}
	sql, values := s.statement(function, args)
	data, err := querier.Scan[[]byte](ctx, tx, sql, values...)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case err == nil:
		return r, nil
	case errors.Is(err, querier.ErrMayRepeat):
		return r, invalid("tx", err.Error())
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
		Reservation: fromWire,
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

func (r Range) args() []argument {
	start, end := r.ends()
	return []argument{arg("p_starts_at", start), arg("p_ends_at", end)}
}

func rangesArgs(ranges []wire.Range) []argument {
	return []argument{
		arg("p_starts", convert(ranges, func(r wire.Range) int64 { return r[0] })),
		arg("p_ends", convert(ranges, func(r wire.Range) int64 { return r[1] })),
	}
}

func nullIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func convert[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
