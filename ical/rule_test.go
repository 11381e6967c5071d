package ical_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/teambition/rrule-go"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// randomRule draws rules that soon match, as the other implementation does not end on one that never does.
func randomRule(r *rand.Rand) string {
	oneOf := func(choices string) string { list := strings.Fields(choices); return list[r.IntN(len(list))] }
	sometimes := func(name, choices string) string {
		if r.IntN(3) > 0 {
			return ""
		}
		return ";" + name + "=" + oneOf(choices)
	}
	const days, monthDays = "MO TU,SU WE,TH,FR,SA", "1 15,-1 31 -30,2 13"
	times := sometimes("BYMINUTE", "0 10,40") + sometimes("BYSECOND", "0,30")
	hours := sometimes("BYHOUR", "0 9,17,23") + times
	first := sometimes("BYSETPOS", "1 -1 1,2,-1")
	return oneOf(strings.Join([]string{
		"FREQ=HOURLY" + sometimes("INTERVAL", "5 11 25") + sometimes("BYDAY", days) + sometimes("BYMONTH", "2,7") + hours,
		"FREQ=DAILY" + sometimes("INTERVAL", "2 3 10") + sometimes("BYDAY", days) + sometimes("BYMONTHDAY", monthDays) + hours + first,
		"FREQ=WEEKLY" + sometimes("INTERVAL", "2 3") + sometimes("BYDAY", days) + sometimes("BYMONTH", "1,12 6") + hours,
		"FREQ=MONTHLY" + sometimes("INTERVAL", "2 5 18") + sometimes("BYDAY", days+" 1FR,-1SU -2MO 5WE") + hours + first,
		"FREQ=MONTHLY" + sometimes("BYMONTHDAY", monthDays) + sometimes("BYDAY", days) + first,
		"FREQ=YEARLY" + sometimes("INTERVAL", "2 3") + sometimes("BYMONTH", "3 1,10") + sometimes("BYDAY", days+" 2TU -1TH") + hours + first,
		"FREQ=YEARLY" + sometimes("BYYEARDAY", "1,100,-1 366 -306") + sometimes("BYDAY", days),
		"FREQ=YEARLY;BYDAY=" + oneOf("20MO -10FR 53SU"),
		"FREQ=YEARLY;BYWEEKNO=" + oneOf("1 20,-2 2,51") + ";BYDAY=" + oneOf(days),
	}, " ")) + sometimes("WKST", "SU TH") + oneOf(sometimes("COUNT", "1 7 300")+";X=1 ;UNTIL=20290228T120000Z")
}

func TestRulesAgreeWithAnotherImplementation(t *testing.T) {
	t.Parallel()
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 600 {
		text := strings.TrimSuffix(randomRule(random), ";X=1")
		option := must(rrule.StrToROption(text))
		option.Dtstart = utc("2027-01-01 00:00").Add(time.Duration(random.IntN(365*24*60)) * time.Minute)
		// A start that does not fit its rule is a date to one and not to the other.
		if option.Dtstart = must(rrule.NewRRule(*option)).After(option.Dtstart, true); option.Dtstart.IsZero() {
			continue
		}
		from := option.Dtstart.AddDate(0, 0, random.IntN(2)*random.IntN(500))
		within := booking.MustRange(from, from.AddDate(0, 0, map[bool]int{true: 9, false: 400}[option.Freq >= rrule.DAILY]))
		want := must(rrule.NewRRule(*option)).Between(within.Start(), within.End().Add(-time.Second), true)

		source := file(event(fmt.Sprintf("DTSTART:%s|DURATION:PT1S|RRULE:%s", option.Dtstart.Format("20060102T150405Z"), text)))
		events, err := ical.Read(strings.NewReader(source), within, berlin)
		require.NoError(t, err)
		require.Len(t, events, len(want), "%s in %v", source, within)
		for i, e := range events {
			require.Equal(t, want[i], e.During.Start(), source)
		}
		compared += len(want)
	}
	require.Greater(t, compared, 5000)
}
