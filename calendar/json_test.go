package calendar_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

func throughJSON[T any](t *testing.T, value T) (back T) {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &back))
	return back
}

func TestAZoneSurvivesJSON(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "Australia/Lord_Howe", "UTC"} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		rule := calendar.Rule{
			Zone: zone, First: calendar.Date{Year: 2027, Month: time.March, Day: 22}, At: calendar.TimeOfDay{Hour: 9},
			Length: time.Hour, Repeat: calendar.Weekly, Count: 4, Except: []calendar.Date{{Year: 2027, Month: time.March, Day: 29}},
		}
		want, err := rule.Ranges()
		require.NoError(t, err)
		got, err := throughJSON(t, rule).Ranges()
		require.NoError(t, err)
		require.Equal(t, want, got, name)

		hours := calendar.Hours{Zone: zone, Weekly: []calendar.Opening{{Days: []time.Weekday{time.Monday}, To: rule.At}}}
		within := booking.MustRange(want[0].Start(), want[2].End())
		want, err = hours.Open(within)
		require.NoError(t, err)
		got, err = throughJSON(t, &hours).Open(within)
		require.NoError(t, err)
		require.Equal(t, want, got, name)
	}
	require.Equal(t, calendar.Rule{}, throughJSON(t, calendar.Rule{}))
}

func TestAZoneThatWouldNotSurviveJSONIsAnError(t *testing.T) {
	for _, zone := range []string{`{}`, `""`, `"Local"`, `"Mars/Olympus"`, `1`} {
		data := []byte(`{"Zone": ` + zone + `}`)
		require.ErrorIs(t, json.Unmarshal(data, new(calendar.Rule)), booking.ErrInvalid, zone)
		require.ErrorContains(t, json.Unmarshal(data, new(calendar.Hours)), "Zone", zone)
	}
	for _, zone := range []*time.Location{time.Local, time.FixedZone("", 3600), time.FixedZone("CET", 3600), time.FixedZone("UTC", 60)} {
		_, err := json.Marshal(calendar.Hours{Zone: zone})
		require.ErrorIs(t, err, booking.ErrInvalid, zone)
	}
}

func TestAMisspeltFieldIsAnErrorThatNamesIt(t *testing.T) {
	for field, err := range map[string]error{
		"Until":    json.Unmarshal([]byte(`{"Zone": "UTC", "Weekly": [{"Days": [1], "Until": "17:00"}]}`), new(calendar.Hours)),
		"Holidays": json.Unmarshal([]byte(`{"Zone": "UTC", "Holidays": ["2027-12-24"]}`), new(calendar.Hours)),
		"Start":    json.Unmarshal([]byte(`{"Zone": "UTC", "Start": "09:00"}`), new(calendar.Rule)),
	} {
		require.ErrorContains(t, err, "invalid input: "+field+" is not a known field")
	}
}
