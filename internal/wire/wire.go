// Package wire has the forms in which values go to the schema's functions, and come back. schema/types.sql
// has their counterparts. Instants and durations travel as microseconds.
//
// Nothing here checks a value. Package booking does that first.
package wire

import (
	"encoding/json"
	"strings"
	"time"
)

// An Instant is microseconds since 1970.
type Instant int64

// Time returns t in UTC.
func (t Instant) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// A Range is its start and its end.
type Range [2]int64

// Micros rounds d up, so that a short duration does not turn into none.
func Micros(d time.Duration) int64 {
	if d%time.Microsecond > 0 {
		return d.Microseconds() + 1
	}
	return d.Microseconds()
}

// Duration undoes [Micros].
func Duration(micros int64) time.Duration {
	return time.UnixMicro(micros).Sub(time.UnixMicro(0)) // Sub does not overflow
}

// JSON encodes one of the library's own types, which cannot fail.
func JSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A List is a JSON array that is built a member at a time, so that its size can be checked on the way.
type List struct {
	members []string
	Bytes   int
}

// Add appends a member, which is JSON.
func (l *List) Add(member string) {
	l.members, l.Bytes = append(l.members, member), l.Bytes+len(member)
}

func (l List) String() string { return "[" + strings.Join(l.members, ",") + "]" }
