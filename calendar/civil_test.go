package calendar_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking/calendar"
)

var february30 = calendar.Date{Year: 2027, Month: time.February, Day: 30}

func TestDatesAndTimesAreTextInJSON(t *testing.T) {
	type form struct {
		On, Unset calendar.Date
		At        calendar.TimeOfDay
	}
	const text = `{"On":"2028-02-29","Unset":"","At":"09:05"}`
	var read form
	require.NoError(t, json.Unmarshal([]byte(text), &read))
	require.Equal(t, form{On: date("2028-02-29"), At: clock(9, 5)}, read)
	require.Equal(t, text, string(must(json.Marshal(read))))

	for _, bad := range []string{"2027-02-30", "0000-01-01", "7 June"} {
		requireInvalid(t, "date", read.On.UnmarshalText([]byte(bad)))
	}
	requireInvalid(t, "time", read.At.UnmarshalText([]byte("24:00")))
	_, err := json.Marshal(february30)
	requireInvalid(t, "date", err)
	_, err = json.Marshal(clock(9, 60))
	requireInvalid(t, "time", err)
}

func TestResolveRefusesBadInput(t *testing.T) {
	_, err := calendar.Resolve(february30, clock(9, 0), time.UTC)
	requireInvalid(t, "date", err)
	_, err = calendar.Resolve(date("2027-06-07"), clock(-1, 0), time.UTC)
	requireInvalid(t, "at", err)
	_, err = calendar.Resolve(date("2027-06-07"), clock(9, 0), nil)
	requireInvalid(t, "zone", err)
}
