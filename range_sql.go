package booking

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"
)

// Range is a pgtype.RangeValuer and not a driver.Valuer, which pgx would also use for a
// json parameter, in place of MarshalJSON.

// IsNull, with [Range.BoundTypes] and [Range.Bounds], lets pgx pass r as a tstzrange. The zero Range is NULL.
func (r Range) IsNull() bool { return r.IsZero() }

// BoundTypes tells pgx that r includes its start and excludes its end.
func (r Range) BoundTypes() (lower, upper pgtype.BoundType) {
	return pgtype.Inclusive, pgtype.Exclusive
}

// Bounds gives pgx r's start and end.
func (r Range) Bounds() (lower, upper any) { return r.Start(), r.End() }

// Scan reads a tstzrange, or what [Range.MarshalJSON] writes, for pgx and database/sql. NULL
// is the zero Range. A range that is empty, unbounded or not of the form [start, end) is [ErrInvalid].
func (r *Range) Scan(src any) error {
	var data []byte
	switch src := src.(type) {
	case nil:
	case []byte:
		data = src
	case string:
		data = []byte(src)
	default:
		return invalid("range", fmt.Sprintf("is a %T, and not a tstzrange", src))
	}
	format := int16(pgtype.TextFormatCode)
	switch {
	case len(data) == 0 || string(data) == "null":
		*r = Range{}
		return nil
	case data[0] == '{':
		return r.UnmarshalJSON(data)
	case data[0] < ' ': // the binary form starts with a byte of flags
		format = pgtype.BinaryFormatCode
	}
	var read pgtype.Range[pgtype.Timestamptz]
	if err := pgtype.NewMap().Scan(pgtype.TstzrangeOID, format, data, &read); err != nil {
		return invalid("range", "is not a tstzrange in the ISO date style: "+err.Error())
	}
	if read.LowerType != pgtype.Inclusive || read.UpperType != pgtype.Exclusive ||
		read.Lower.InfinityModifier != pgtype.Finite || read.Upper.InfinityModifier != pgtype.Finite {
		return invalid("range", "is not of the form [start, end), with both finite")
	}
	scanned, err := NewRange(read.Lower.Time, read.Upper.Time)
	if err == nil {
		*r = scanned
	}
	return err
}
