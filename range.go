package booking

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/booking/booking/internal/wire"
)

// A Range is a span of time that includes its start and excludes its end, so
// 11:00 to 12:00 does not overlap 10:00 to 11:00.
//
// A Range is immutable and comparable: two are == if they cover the same
// instants, whatever zones they were made in. It has PostgreSQL's precision of
// one microsecond. The zero Range is not a valid range.
//
// In your own SQL, you can scan a tstzrange into a Range, and pass a Range to pgx as a tstzrange.
type Range struct {
	start, end int64 // microseconds since the Unix epoch
}

// NewRange returns the range from start up to end, each rounded down to the
// microsecond. The error is an [*InvalidError] if either is the zero time or
// lies outside the years 1 to 9999, or if end is not after start.
func NewRange(start, end time.Time) (Range, error) {
	if err := cmp.Or(checkInstant("start", start), checkInstant("end", end)); err != nil {
		return Range{}, err
	}
	r := Range{start.UnixMicro(), end.UnixMicro()}
	if r.end <= r.start {
		return Range{}, invalid("end", "is not after start")
	}
	return r, nil
}

// MustRange is like [NewRange] but panics on an error. Use it for times that are
// known to be valid, such as constants.
func MustRange(start, end time.Time) Range {
	r, err := NewRange(start, end)
	if err != nil {
		panic(err)
	}
	return r
}

// Start returns the first instant of r, in UTC, or the zero time for the zero Range.
func (r Range) Start() time.Time { return r.instant(r.start) }

// End returns the first instant after r, in UTC, or the zero time for the zero Range.
func (r Range) End() time.Time { return r.instant(r.end) }

func (r Range) instant(micros int64) time.Time {
	if r.IsZero() {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// Duration returns the length of r. Like [time.Time.Sub], it returns at most about 292 years.
func (r Range) Duration() time.Duration { return r.End().Sub(r.Start()) }

// IsZero reports whether r is the zero Range.
func (r Range) IsZero() bool { return r == Range{} }

// Overlaps reports whether r and o share an instant. The zero Range overlaps nothing.
func (r Range) Overlaps(o Range) bool { return max(r.start, o.start) < min(r.end, o.end) }

// Contains reports whether t lies in r. The zero Range contains nothing.
func (r Range) Contains(t time.Time) bool { return !t.Before(r.Start()) && t.Before(r.End()) }

// String returns r in UTC, such as "2027-06-07 10:00/11:00 UTC". Seconds and
// the end's date appear only where they are needed.
func (r Range) String() string {
	if r.IsZero() {
		return "zero Range"
	}
	const date, minute = time.DateOnly + " ", int64(time.Minute / time.Microsecond)
	clock := "15:04"
	if r.start%minute != 0 || r.end%minute != 0 {
		clock = "15:04:05.999999"
	}
	start, end := r.Start(), r.End()
	if start.Format(date) == end.Format(date) {
		return start.Format(date+clock) + "/" + end.Format(clock) + " UTC"
	}
	return start.Format(date+clock) + "/" + end.Format(date+clock) + " UTC"
}

type rangeJSON struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// MarshalJSON returns {"start": …, "end": …} in RFC 3339, or null for the zero Range.
func (r Range) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(rangeJSON{r.Start(), r.End()})
}

// UnmarshalJSON reads what MarshalJSON writes, and refuses what [NewRange] refuses.
func (r *Range) UnmarshalJSON(data []byte) error {
	var ends *rangeJSON
	if err := json.Unmarshal(data, &ends); err != nil || ends == nil {
		return err
	}
	parsed, err := NewRange(ends.Start, ends.End)
	if err != nil {
		return err
	}
	*r = parsed
	return nil
}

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

// ends returns the ends of r, which are nil for the zero Range.
func (r Range) ends() (start, end *int64) {
	if r.IsZero() {
		return nil, nil
	}
	return &r.start, &r.end
}

func (r Range) wire() wire.Range { return wire.Range{r.start, r.end} }

// toRange clips w, as a buffer can reach past the years that a Range can hold.
func toRange(w wire.Range) Range {
	return Range{start: max(w[0], firstInstant.UnixMicro()), end: min(w[1], lastInstant.UnixMicro())}
}
