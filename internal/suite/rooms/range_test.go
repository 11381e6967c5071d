package rooms

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestNewRangeRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		start, end time.Time
		field      string
	}{
		"empty":                  {At(10), At(10), "end"},
		"reversed":               {At(11), At(10), "end"},
		"empty once truncated":   {At(10).Add(1), At(10).Add(999), "end"},
		"zero start":             {time.Time{}, At(10), "start"},
		"zero once truncated":    {time.Time{}.Add(1), At(10), "start"},
		"zero end":               {At(10), time.Time{}, "end"},
		"year 0":                 {time.Date(0, 6, 1, 0, 0, 0, 0, time.UTC), At(10), "start"},
		"year 10000":             {At(10), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "end"},
		"year 10000 only in UTC": {At(10), time.Date(9999, 12, 31, 23, 0, 0, 0, time.FixedZone("", -7200)), "end"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := booking.NewRange(c.start, c.end)
			var invalid *booking.InvalidError
			require.ErrorAs(t, err, &invalid)
			assert.Equal(t, c.field, invalid.Field)
			assert.True(t, r.IsZero())
			assert.Panics(t, func() { booking.MustRange(c.start, c.end) })
		})
	}
}

func TestRangeIsComparableAcrossZonesAndNanoseconds(t *testing.T) {
	zone := time.FixedZone("", 5*3600+45*60)
	r := booking.MustRange(At(10).Add(999).In(zone), At(11).In(zone))
	assert.Equal(t, Hours(10, 11), r)
	assert.Equal(t, At(10), r.Start())
	assert.Equal(t, At(11), r.End())
	assert.Equal(t, time.Hour, r.Duration())
}

// The twin is a set of instants, on both sides of the Unix epoch, where the zero Range sits.
func TestRangeAgreesWithASetOfInstants(t *testing.T) {
	instant := func(i int) time.Time { return time.UnixMicro(int64(i - 3)) }
	sets := map[booking.Range]uint{{}: 0}
	for start := range 6 {
		for end := start + 1; end <= 6; end++ {
			sets[booking.MustRange(instant(start), instant(end))] = 1<<end - 1<<start
		}
	}
	for r, set := range sets {
		for i := range 7 {
			assert.Equal(t, set>>i&1 == 1, r.Contains(instant(i).Add(500)), "%v contains %d", r, i)
		}
		for o, other := range sets {
			assert.Equal(t, set&other != 0, r.Overlaps(o), "%v overlaps %v", r, o)
		}
	}
}

func TestRangeString(t *testing.T) {
	assert.Equal(t, "2027-06-07 10:00/11:00 UTC", Hours(10, 11).String())
	assert.Equal(t, "2027-06-07 22:00/2027-06-08 02:00 UTC", Hours(22, 26).String())
	assert.Equal(t, "2027-06-07 10:00:00/10:00:00.0015 UTC", booking.MustRange(At(10), At(10).Add(1500*time.Microsecond)).String())
	assert.Equal(t, "zero Range", booking.Range{}.String())
}

func TestRangeJSON(t *testing.T) {
	for text, want := range map[string]booking.Range{
		`{"start":"2027-06-07T10:00:00Z","end":"2027-06-07T11:00:00Z"}`: Hours(10, 11),
		`null`: {},
	} {
		data, err := json.Marshal(want)
		require.NoError(t, err)
		assert.Equal(t, text, string(data))
		var got booking.Range
		require.NoError(t, json.Unmarshal(data, &got))
		assert.Equal(t, want, got)
	}
	for _, text := range []string{`{}`, `{"start":"2027-06-07T11:00:00Z","end":"2027-06-07T12:00:00+01:00"}`} {
		require.ErrorIs(t, json.Unmarshal([]byte(text), new(booking.Range)), booking.ErrInvalid)
	}
}
