package booking

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/booking/booking/internal/sqlname"
)

// Each operation is one call to a function of the schema, whose name ends in the schema's
// version. A schema of another version lacks the function, which is ErrNotMigrated.

// An argument is a named and typed argument of such a function.
type argument struct {
	name, sqlType string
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

// as gives a text argument another type. JSON goes as text, for pgx's modes that do not prepare.
func (a argument) as(sqlType string) argument {
	a.sqlType = sqlType
	return a
}

func (s Store) tenantArg() argument { return arg("p_tenant", s.tenant) }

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

// call runs one of the schema's functions.
func call[T any](ctx context.Context, s Store, tx Querier, function string, args ...argument) (T, error) {
	r, err := send[T](ctx, s, tx, function, args...)
	if err != nil {
		return r.OK, err
	}
	return r.result()
}

// send is call for those who must tell a refusal from a failure.
func send[T any](ctx context.Context, s Store, tx Querier, function string, args ...argument) (r reply[T], err error) {
	if err := s.check(); err != nil {
		return r, err
	}
	sql, values := s.statement(function, args)
	var data []byte
	if err := tx.QueryRow(ctx, sql, values...).Scan(&data); err != nil {
		return r, classifyOwn(err)
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, unreadable(err)
	}
	return r, nil
}

// write is call for a function that runs the attempt loop.
func write[T any](ctx context.Context, s Store, tx Querier, function string, args ...argument) (T, error) {
	return call[T](ctx, s, tx, function, append([]argument{s.tenantArg(), s.storeArg()}, args...)...)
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
