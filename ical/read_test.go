package ical_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/build"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

const (
	atTen    = "UID:u|DTSTART;TZID=Europe/Berlin:20270607T100000|DURATION:PT1H|"
	threeDay = atTen + "RRULE:FREQ=DAILY;COUNT=3|"
)

func TestTheTimesOfOneEvent(t *testing.T) {
	for lines, want := range map[string]string{
		"DTSTART:20270607T100000Z|DTEND:20270607T113000Z":                                        "06-07 10:00 1h30m",
		"DTSTART:20270607T100000|DTEND:20270607T110000":                                          "06-07 08:00 1h",
		"DTSTART;TZID=Europe/London:20270607T100000|DTEND;TZID=America/New_York:20270607T130000": "06-07 09:00 8h",
		"DTSTART;VALUE=DATE:20270607|DTEND;VALUE=DATE:20270609":                                  "06-06 22:00 48h",
		"DTSTART:20270607":                                                       "06-06 22:00 24h",
		"DTSTART:20270607|DTEND:20270607":                                        "06-06 22:00 24h",
		"DTSTART:20270607|DURATION:P1W":                                          "06-06 22:00 168h",
		"DTSTART:20270607T100000Z|DURATION:PT1W":                                 "06-07 10:00 168h",
		"DTSTART:20270607T100000Z|DURATION:PT1D2H":                               "06-07 10:00 26h",
		"DTSTART:20270327T120000|DURATION:P1D":                                   "03-27 11:00 23h",
		"DTSTART:20270327T120000|DURATION:PT24H":                                 "03-27 11:00 24h",
		"DTSTART:20270328T023000|DURATION:PT1H":                                  "03-28 01:30 1h",
		"DTSTART:20270328T023000|DTEND:20270328T030000":                          "03-28 01:30 30m",
		"DTSTART:20271031T023000|DURATION:PT1H":                                  "10-31 00:30 1h",
		"DTSTART:20261231T230000Z|DURATION:PT2H":                                 "12-31 23:00 2h",
		"DTSTART:20261231T230000Z|DURATION:PT1H":                                 "",
		"DTSTART:20120607T100000Z|DTEND:20120607T090000Z":                        "",
		"DTSTART:20270607|RRULE:FREQ=DAILY;UNTIL=20270608T035959Z":               "06-06 22:00 24h",
		"DTSTART:20270327T000000|DTEND:20270328T000000|RRULE:FREQ=DAILY;COUNT=2": "03-26 23:00 24h, 03-27 23:00 23h",
		"DTSTART;TZID=Central Asia Standard Time:20270607T100000|DURATION:PT1H":  "06-07 04:00 1h",
		"DTSTART;TZID=\"tzone://Microsoft/Utc\":20270607T100000|DURATION:PT1H":   "06-07 10:00 1h",
		"DTSTART:20270607T100000Z":                                               "",
		atTen + "STATUS:CANCELLED":                                               "",
		atTen + "BEGIN:VALARM|DURATION:PT5M|END:VALARM|ATTENDEE;CN=\"odd:x":      "06-07 08:00 1h",

		"DTSTART:20270327|RRULE:FREQ=DAILY;COUNT=3":                                      "03-26 23:00 24h, 03-27 23:00 23h, 03-28 22:00 24h",
		"DTSTART:20271030|RRULE:FREQ=DAILY;UNTIL=20271101":                               "10-29 22:00 24h, 10-30 22:00 25h, 10-31 23:00 24h",
		"DTSTART:20270607|RRULE:FREQ=DAILY;UNTIL=20270607T235959Z":                       "06-06 22:00 24h",
		"DTSTART:20270607|RRULE:FREQ=DAILY;UNTIL=20270607T220000Z":                       "06-06 22:00 24h, 06-07 22:00 24h",
		"DTSTART:20270328T010000|DURATION:PT1M|RRULE:FREQ=HOURLY;COUNT=4":                "03-28 00:00 1m, 03-28 01:00 1m, 03-28 02:00 1m",
		"DTSTART:19000607T100000Z|DURATION:PT1H|RRULE:FREQ=YEARLY":                       "06-07 10:00 1h",
		"DTSTART:20251220|DURATION:P30D|RRULE:FREQ=YEARLY;UNTIL=20270101":                "12-19 23:00 720h",
		atTen + "RRULE:FREQ=DAILY;UNTIL=20270608T080000Z":                                "06-07 08:00 1h, 06-08 08:00 1h",
		atTen + "RRULE:FREQ=DAILY;UNTIL=20270608T090000":                                 "06-07 08:00 1h",
		atTen + "RRULE:FREQ=WEEKLY;BYDAY=TU, TH;COUNT=3":                                 "06-07 08:00 1h, 06-08 08:00 1h, 06-10 08:00 1h",
		atTen + "RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30":                              "06-07 08:00 1h",
		atTen + "RRULE:FREQ=WEEKLY;UNTIL=20270607T075959Z":                               "",
		atTen + "RRULE:FREQ=WEEKLY;UNTIL=20270607T075958Z":                               "06-07 08:00 1h",
		atTen + "RRULE:FREQ=WEEKLY;UNTIL=20270606":                                       "06-07 08:00 1h",
		"DTSTART:20270607|RRULE:FREQ=WEEKLY;UNTIL=20270606":                              "",
		atTen + "RRULE:FREQ=YEARLY;BYWEEKNO=-1":                                          "06-07 08:00 1h, 12-27 09:00 1h",
		atTen + "RDATE:20270701T120000Z,20270702T120000Z/PT2H|RDATE;VALUE=DATE:20271201": "06-07 08:00 1h, 07-01 12:00 1h, 07-02 12:00 2h, 12-01 09:00 1h",
		atTen + "RDATE;VALUE=PERIOD:20270701T120000/20270701T150000":                     "06-07 08:00 1h, 07-01 10:00 3h",
		threeDay + "EXDATE:20270607T080000Z,20270609T080000Z":                            "06-08 08:00 1h",
		threeDay + "EXDATE;VALUE=DATE:20270608|EXDATE:20270609T100000":                   "06-07 08:00 1h",
	} {
		assert.Equal(t, want, times(read(t, file(event(lines)))), lines)
	}
}

func TestAnEventHasItsTitleAndMarks(t *testing.T) {
	assert.Equal(t, []ical.Event{
		{Ref: "a,b", Title: "Tea; cake,\n\\n", During: between("2027-06-06 22:00", "2027-06-07 22:00"), AllDay: true, Free: true},
		{Ref: "u", During: between("2027-06-07 08:00", "2027-06-07 09:00")},
	}, read(t, file(event(atTen), event(`UID:a\,b|SUMMARY;LANGUAGE=en:Tea\; cake\,\n\\n|DTSTART:20270607|TRANSP:TRANSPARENT`))))
}

func TestADateKeepsItsRefWhenItIsMoved(t *testing.T) {
	const second = "UID:u|RECURRENCE-ID;TZID=Europe/Berlin:20270608T100000|"
	before := read(t, file(event(threeDay+"SEQUENCE:5")))
	require.Equal(t, []string{"u/20270607T080000Z", "u/20270608T080000Z", "u/20270609T080000Z"}, refs(before))
	moved := event(second + "SEQUENCE:2|DTSTART:20270608T150000Z|DURATION:PT2H")
	for _, c := range []struct {
		want   string
		events []string
	}{
		{"06-07 08:00 1h, 06-08 15:00 2h, 06-09 08:00 1h", []string{moved, event(threeDay + "SEQUENCE:5")}},
		{"06-07 08:00 1h, 06-08 15:00 2h, 06-09 08:00 1h", []string{event(threeDay), event(second + "SEQUENCE:1|STATUS:CANCELLED"), moved}},
		{"06-07 08:00 1h, 06-09 08:00 1h", []string{event(threeDay), event(second + "STATUS:CANCELLED")}},
		{"06-07 08:00 1h, 06-09 08:00 1h", []string{event(threeDay), event(second + "DTSTART:20290101")}},
		{"06-08 15:00 2h", []string{moved}},
		{"", []string{event(threeDay + "STATUS:CANCELLED"), moved}},
	} {
		got := read(t, file(c.events...))
		assert.Equal(t, c.want, times(got))
		assert.Subset(t, refs(before), refs(got))
	}

	for _, id := range []string{";VALUE=DATE:20261215", ";TZID=Tokyo Standard Time:20261215T000000", ":20261214T230000Z"} {
		got := read(t, file(event("UID:d|DTSTART:20261208|RRULE:FREQ=WEEKLY;COUNT=2"), event("UID:d|RECURRENCE-ID"+id+"|DTSTART:20270105")))
		assert.Equal(t, []string{"d/20261215"}, refs(got), "a date that has moved into the window")
	}
}

func TestAReplacementCanNameItsDateByTheLocalMidnight(t *testing.T) {
	for _, id := range []string{";TZID=Europe/Berlin:20270608T000000", ";TZID=W. Europe Standard Time:20270608T000000", ":20270607T220000Z"} {
		moved := event("UID:u|RECURRENCE-ID" + id + "|DTSTART:20270608T150000Z|DURATION:PT2H")
		got := read(t, file(event(threeDay), moved))
		assert.Equal(t, "06-07 08:00 1h, 06-08 15:00 2h, 06-09 08:00 1h", times(got))
		assert.Equal(t, refs(read(t, file(event(threeDay)))), refs(got))
		assert.Equal(t, "06-07 08:00 1h, 06-08 08:00 1h, 06-08 15:00 2h", times(read(t, file(event(atTen+"RRULE:FREQ=DAILY;BYHOUR=0,10;COUNT=3"), moved))),
			"this series has a date at midnight")
	}
}

func TestTitlesThatArePrivateOrNotUTF8(t *testing.T) {
	for lines, want := range map[string]string{
		"SUMMARY:M\xfcller|CLASS:public": "M\ufffdller", "SUMMARY:a\x00b": "a\ufffdb",
		"SUMMARY:Doctor|LOCATION:Clinic|CLASS:PRIVATE": "", "SUMMARY:Doctor|CLASS:CONFIDENTIAL": "",
	} {
		e := read(t, file(event(atTen+lines)))[0]
		assert.Equal(t, want, e.Title+e.Location)
	}
	for _, e := range read(t, file(event(threeDay+"CLASS:PRIVATE"), event("UID:u|RECURRENCE-ID:20270608T080000Z|SUMMARY:Doctor|DTSTART:20270620"))) {
		assert.Empty(t, e.Title, "a moved date of a private series")
	}
}

func TestAnEventSaysWhoHasDeclined(t *testing.T) {
	events := read(t, file(event(atTen+`ATTENDEE;CN="Declined: no";PARTSTAT=ACCEPTED:mailto:a@example.org|attendee;CN=B;partstat=declined:MAILTO:B@Example.org`+
		`|ATTENDEE;EMAIL=c@example.org;PARTSTAT=DECLINED:/principal/7|BEGIN:VALARM|ATTENDEE;PARTSTAT=DECLINED:mailto:d@example.org|END:VALARM`)))
	assert.Equal(t, []string{"b@example.org", "c@example.org"}, events[0].Declined)
}

// Go looks for zone data in several places of the machine before its own, so no test can take them all away.
func TestThePackageBringsItsZoneData(t *testing.T) {
	assert.Contains(t, must(build.ImportDir(".", 0)).Imports, "time/tzdata")
}

func TestAnExclusionInUTCIsTheReadersMidnightFirst(t *testing.T) {
	text := file(event("UID:u|DTSTART:20270112|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270112T110000Z"))
	assert.Equal(t, []string{"u/20270112"}, refs(must(ical.Read(strings.NewReader(text), year2027, must(time.LoadLocation("Pacific/Auckland"))))))
}

func TestEventsThatShareAUIDOrHaveNone(t *testing.T) {
	assert.Equal(t, "06-08 22:00 24h", times(read(t, file(event("UID:u|DTSTART:20270607"), event("UID:u|SEQUENCE:1|DTSTART:20270609")))))
	assert.Equal(t, []string{"u"}, refs(read(t, file(event(atTen), event(atTen)))))
	assert.Equal(t, []string{"u/20270607", "u/20270609"}, refs(read(t, file(event("UID:u|DTSTART:20270607"), event("UID:u|DTSTART:20270609")))))
	assert.False(t, read(t, file(event("UID:u|DTSTART:20270607|DURATION:P2D|TRANSP:TRANSPARENT"), event("UID:u|DTSTART:20270607")))[0].Free)
	x, y := event("DTSTART:20270607"), event("UID:"+strings.Repeat("u", 2000)+"|DTSTART:20270609")
	both := refs(read(t, file(x, y)))
	assert.Equal(t, both, refs(read(t, file(y)+file(x))))
	assert.Len(t, both[1], 32)
}

func TestDifferentEventsThatStartTogetherAreAllKept(t *testing.T) {
	for _, pair := range [][2]string{
		{event("SUMMARY:Reserved|DTSTART:20270607|DTEND:20270610"), event("SUMMARY:Reserved|DTSTART:20270607|DTEND:20270609")},
		{event("UID:u|SUMMARY:Ann|DTSTART:20270607"), event("UID:u|SUMMARY:Bob|DTSTART:20270607")},
		{"BEGIN:VFREEBUSY|FREEBUSY:20270607T100000Z/PT2H|END:VFREEBUSY", "BEGIN:VFREEBUSY|FREEBUSY:20270607T100000Z/PT1H|END:VFREEBUSY"},
	} {
		both := read(t, file(pair[0], pair[1], pair[1]))
		require.Len(t, both, 2)
		assert.Equal(t, read(t, file(pair[0]))[0], both[0], "the longer keeps its Ref")
		assert.NotEqual(t, both[0].Ref, both[1].Ref)
		assert.Equal(t, both, read(t, file(pair[1], pair[0])))
	}
}

func TestAFaultySeriesIsJudgedWithTheOtherEventsOfItsUID(t *testing.T) {
	assert.Empty(t, read(t, file(event("UID:u|DTSTART:20270607"), event("UID:u|SEQUENCE:1|DTSTART:20290231"))), "it supersedes an earlier edition")

	december := event("UID:u|DTSTART:20261201T100000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=4|EXDATE:20261131T100000Z")
	const toJanuary = ":20261208T100000Z|DTSTART:20270112T100000Z|DURATION:PT1H"
	assert.Equal(t, "01-12 10:00 1h", times(read(t, file(december, event("UID:u|RECURRENCE-ID"+toJanuary)))))
	_, err := ical.Read(strings.NewReader(file(december, event("UID:u|RECURRENCE-ID;RANGE=THISANDFUTURE"+toJanuary))), year2027, berlin)
	assert.ErrorContains(t, err, "20261131", "its later dates are shifted too")
}

func TestALocationTellsApartEventsThatHaveNoUID(t *testing.T) {
	const cleaning = "SUMMARY:Cleaning|DTSTART:20270607"
	events := read(t, file(event(cleaning+`|LOCATION:Hall\, east`), event(cleaning+"|LOCATION:Caf\xe9"), event(cleaning)))
	byLocation := map[string]string{}
	for _, e := range events {
		byLocation[e.Location] = e.Ref
	}
	assert.ElementsMatch(t, []string{"Hall, east", "Caf\ufffd", ""}, slices.Collect(maps.Keys(byLocation)))
	assert.Equal(t, fmt.Sprintf("%.16x", sha256.Sum256([]byte("20270607 Cleaning"))), byLocation[""], "as stored by earlier releases")
	assert.Len(t, read(t, file(event(cleaning+`|LOCATION;ALTREP="unclosed:x`))), 1)
}

func TestFreeAndBusyPeriodsAreEvents(t *testing.T) {
	feed := func(uid string) []ical.Event {
		return read(t, file("BEGIN:VFREEBUSY|UID:"+uid+"|DTSTART:20270101T000000Z|DTEND:20280101T000000Z"+
			"|FREEBUSY:20270607T100000Z/20270607T113000Z,20270608T100000Z/PT2H,20190607T100000Z/PT1H"+
			"|FREEBUSY;FBTYPE=BUSY-TENTATIVE:20270609T100000Z/PT1H|FREEBUSY;fbtype=free:20270610T100000Z/PT1H|END:VFREEBUSY"))
	}
	events := feed("one")
	assert.Equal(t, "06-07 10:00 1h30m, 06-08 10:00 2h, 06-09 10:00 1h, 06-10 10:00 1h", times(events))
	assert.Equal(t, 3, slices.IndexFunc(events, func(e ical.Event) bool { return e.Free }))
	assert.Equal(t, events, feed("another"))
}

func TestAnEventThatCannotBeReadIsPassedOverOnlyIfItCannotTouchTheWindow(t *testing.T) {
	const old, unknown = "DTSTART:20190607T100000Z|DURATION:PT1H|", "DTSTART;TZID=Mars/Olympus:20190607T100000|"
	for lines, passedOver := range map[string]bool{
		"DTSTART:20190231":                                        true,
		"DTSTART:2019-06-07|DTEND:2019-06-08":                     true,
		"DTSTART:20290231|DTEND:soon":                             true,
		"DTSTART:20190607|DTSTART:20190608":                       true,
		"DTSTART:20190607|DURATION:-P1D":                          true,
		"DTEND:20190607":                                          true,
		unknown + "DURATION:PT1H":                                 true,
		unknown + "RRULE:FREQ=WEEKLY;COUNT=20":                    true,
		unknown + "RDATE:20200101T100000":                         true,
		unknown + "RECURRENCE-ID:20190601":                        true,
		old + "RRULE:FREQ=MINUTELY;UNTIL=20200231":                true,
		"DTSTART:20290607|RRULE:FREQ=MINUTELY":                    true,
		"DTSTART:20062027":                                        false,
		"DTSTART:270607T100000Z":                                  false,
		"DTSTART:1812362400":                                      false,
		"DTSTART:20261220|DTEND:15012027":                         false,
		old + "RRULE:FREQ=WEEKLY;UNTIL=15062027":                  false,
		"DTSTART:soon":                                            false,
		"DTSTART:20261232":                                        false,
		"DTSTART:20190607|DTEND:soon":                             false,
		"DTSTART:20190607|DURATION:long":                          false,
		"DTSTART:20190231|DTEND:20290101":                         false,
		"DTSTART:20290101|DTEND:20190101":                         false,
		"DTEND:20290607":                                          false,
		`DTSTART;TZID="x:20190607T100000`:                         false,
		unknown + "DURATION:P500W":                                false,
		unknown + "RRULE:FREQ=WEEKLY;COUNT=500":                   false,
		unknown + "RRULE:FREQ=YEARLY":                             false,
		unknown + "RDATE:20270101T100000":                         false,
		unknown + "RDATE:20200101T100000/P500W":                   false,
		unknown + "RECURRENCE-ID:20270601":                        false,
		old + "RRULE:FREQ=MINUTELY":                               false,
		old + "RRULE:FREQ=DAILY|EXDATE:tomorrow":                  false,
		old + "X-MICROSOFT-RRULE:FREQ=YEARLY":                     false,
		unknown + "RECURRENCE-ID;RANGE=THISANDFUTURE:20190601":    false,
		"DTSTART;TZID=Mars/Olympus:20261231T100000|DURATION:PT1H": false,
	} {
		events, err := ical.Read(strings.NewReader(file(event("UID:odd|"+lines), event(atTen))), year2027, berlin)
		if passedOver {
			assert.NoError(t, err, lines)
			assert.Equal(t, []string{"u"}, refs(events), lines)
		} else {
			assert.ErrorContains(t, err, `(UID "odd")`, lines)
		}
	}
}

func TestThisAndFutureRevisesTheRestOfASeries(t *testing.T) {
	const series = "UID:u|SUMMARY:Old|DTSTART;TZID=Europe/Berlin:20271018T100000|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=4"
	from := func(date, lines string) string {
		return event("UID:u|SUMMARY:New|RECURRENCE-ID;RANGE=THISANDFUTURE;TZID=Europe/Berlin:" + date + "T100000|" + lines)
	}
	later := from("20271025", "DTSTART:20271026T120000Z|DURATION:PT2H")
	original := refs(read(t, file(event(series))))
	for want, changes := range map[string][]string{
		"10-18 08:00 1h, 10-26 12:00 2h, 11-02 13:00 2h, 11-09 13:00 2h":   {later}, // the clocks change
		"10-18 08:00 1h, 10-26 12:00 2h, 11-01 06:00 1h, 11-09 13:00 2h":   {later, event("UID:u|RECURRENCE-ID:20271101T090000Z|DTSTART:20271101T060000Z|DURATION:PT1H")},
		"10-18 08:00 1h, 10-26 12:00 2h, 11-01 06:00 3h, 11-08 06:00 3h":   {from("20271101", "DTSTART:20271101T060000Z|DURATION:PT3H"), later},
		"10-18 08:00 1h, 10-25 08:00 1h":                                   {from("20271101", "STATUS:CANCELLED")},
		"10-18 08:00 1h, 10-25 08:00 1h, 11-01 23:00 24h, 11-08 23:00 24h": {from("20271101", "DTSTART:20271102")},
	} {
		got := read(t, file(append(changes, event(series))...))
		assert.Equal(t, want, times(got))
		assert.Equal(t, original[:len(got)], refs(got))
	}
	assert.Equal(t, "New", read(t, file(event(series), later))[3].Title)

	early := strings.Replace(series, "2027", "2025", 1)
	assert.Equal(t, "01-04 09:00 1h, 01-11 09:00 1h", times(read(t, file(event(early), from("20251101", "DTSTART:20270104T090000Z|DURATION:PT1H")))), "into the window")
	assert.Equal(t, "10-25 12:00 1h, 11-01 13:00 1h", times(read(t, file(from("20271025",
		"DTSTART:20271025T120000Z|DTEND:20271025T130000Z|RDATE;VALUE=PERIOD:20271025T120000Z/20271025T130000Z,20271101T130000Z/20271101T140000Z")))),
		"without its series, it lists its own dates")
	first := from("20271018", "DTSTART:20271018T120000Z|DURATION:PT1H|RDATE:20271019T120000Z")
	assert.Equal(t, "10-18 12:00 1h, 10-19 12:00 1h, 10-25 12:00 1h, 10-26 12:00 1h",
		times(read(t, file(first, from("20271025", "DTSTART:20271025T120000Z|DURATION:PT1H|RDATE:20271026T120000Z")))), "and so does each of several")
	assert.Equal(t, "10-18 14:00 1h, 10-19 14:00 1h",
		times(read(t, file(first, from("20271018", "SEQUENCE:1|DTSTART:20271018T140000Z|DURATION:PT1H|RDATE:20271019T140000Z")))), "in its latest edition")
}

func vtimezone(name string) string {
	return "BEGIN:VTIMEZONE|TZID:" + name +
		"|BEGIN:STANDARD|DTSTART:16010101T020000|TZOFFSETFROM:-0400|TZOFFSETTO:-0500|RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|END:STANDARD" +
		"|BEGIN:DAYLIGHT|DTSTART:19870405T020000|TZOFFSETFROM:-0500|TZOFFSETTO:-0400" +
		"|RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=4;UNTIL=20060402T070000Z|END:DAYLIGHT" +
		"|BEGIN:DAYLIGHT|DTSTART:20070311T020000|TZOFFSETFROM:-0500|TZOFFSETTO:-0400|RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3|END:DAYLIGHT" +
		"|END:VTIMEZONE"
}

func TestEveryWayToNameAZone(t *testing.T) {
	nightly := func(tzid string) string {
		return event("UID:u|DTSTART;TZID=" + tzid + ":20270101T013000|DURATION:PT1M|RRULE:FREQ=DAILY;BYHOUR=1,2")
	}
	want := read(t, file(nightly("America/New_York")))
	require.Contains(t, times(want), "03-14 06:30 1m, 03-14 07:30 1m, 03-15 05:30 1m")
	require.Contains(t, times(want), "11-07 05:30 1m, 11-07 07:30 1m")
	for _, components := range [][]string{
		{nightly("Eastern Standard Time")},
		{nightly("/example.org/20050126_1/America/New_York")},
		{nightly("/vendor.example/Olson_20011030_5/America/New_York")},
		{nightly("America/New_York\x00\x00")},
		{vtimezone("Office\x00\x00"), nightly("Office")},
		{nightly(`"(UTC-05:00) Eastern Time (US & Canada)"`)},
		{nightly(`"(GMT-05:00) Nowhere, Toronto"`)},
		{nightly("Tokyo Standard Time"), vtimezone("Tokyo Standard Time")},
		{nightly("EST"), vtimezone("EST")},
		{vtimezone(`Head office\, east`), nightly(`"Head office, east"`)},
		{vtimezone(`Head office\, east`), nightly(`Head office, east`)},
	} {
		assert.Equal(t, want, read(t, file(components...)), components)
	}
	listed := "BEGIN:VTIMEZONE|TZID:Ship|BEGIN:STANDARD|DTSTART:20270201T000000|RDATE:20270401T000000|TZOFFSETFROM:+0100|TZOFFSETTO:+0530|END:STANDARD" +
		"|BEGIN:DAYLIGHT|DTSTART:20270301T000000|TZOFFSETFROM:+0530|TZOFFSETTO:+0100|END:DAYLIGHT|END:VTIMEZONE"
	assert.Equal(t, "01-15 11:00 1h, 02-15 06:30 1h, 03-15 11:00 1h, 04-15 06:30 1h",
		times(read(t, file(listed, event("DTSTART;TZID=Ship:20270115T120000|DURATION:PT1H|RRULE:FREQ=MONTHLY;COUNT=4")))))
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	clean := file(vtimezone("x"), event("UID:u|SUMMARY:café|DTSTART;TZID=x:20270607T100000|DURATION:PT1H|RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2|TRANSP:TRANSPARENT"))
	var folded strings.Builder
	for line := range strings.Lines(clean) {
		folded.WriteString(line[:len(line)-3] + "\r\n\t" + line[len(line)-3:]) // which splits the é
	}
	want := read(t, clean)
	require.Len(t, want, 2)
	for name, text := range map[string]string{
		"LF":              strings.ReplaceAll(clean, "\r", ""),
		"CR":              strings.ReplaceAll(clean, "\n", ""),
		"no last newline": strings.TrimSpace(clean),
		"BOM":             "\ufeff" + clean,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"folded":          folded.String(),
		"blank lines":     "\r\n" + strings.ReplaceAll(folded.String(), "\r\n", "\r\n\r\n"),
		"trailing spaces": strings.ReplaceAll(clean, "\r\n", " \r\n"),
		"lower case":      strings.ToLower(clean),
		"a last line":     clean + "<!-- served from a cache -->\r\n\x00",
		"unfolded text":   strings.Replace(clean, "UID", "DESCRIPTION:Two lines\r\nend of the text\r\nUID", 1),
	} {
		assert.Equal(t, want, read(t, text), name)
	}
}

func TestAnErrorNamesTheEventAndTheCause(t *testing.T) {
	for lines, cause := range map[string]string{
		"DTSTART;TZID=Mars/Olympus:20270607T100000":         `the zone "Mars/Olympus" is unknown`,
		"DTSTART;TZID=Local:20270607T100000":                `the zone "Local" is unknown`,
		"DTSTART;TZID=localtime:20270607T100000":            `the zone "localtime" is unknown`,
		`DTSTART;TZID="(UTC+05:00) Berlin":20270607T100000`: "is unknown",
		`DTSTART;TZID="Europe/Berlin:20270607T100000`:       "DTSTART line is malformed",
		"DTSTART:20270431":                                  `DTSTART: "20270431" is not a date`,
		"DTEND:20270607":                                    "no DTSTART",
		"DTSTART:20270607|DTSTART:20270608":                 "more than one DTSTART",
		"DTSTART:20270607|DTEND:20270606":                   "DTEND is before",
		"DTSTART:20270607|DURATION:-P1D":                    "is not a length",
		"DTSTART:20270607|DURATION:P9999999D":               "outside the years",
		"DTSTART:20270607|RRULE:FREQ=HOURLY":                "needs a DTSTART with a time",
		atTen + "RRULE:FREQ=MINUTELY":                       "FREQ=MINUTELY is finer than hourly",
		atTen + "RRULE:FREQ=SECONDLY":                       "FREQ=SECONDLY is finer than hourly",
		atTen + "RRULE:FREQ=DAILY;INTERVAL=0":               "INTERVAL is 0",
		atTen + "RRULE:FREQ=DAILY;COUNT=0":                  "COUNT is 0",
		atTen + "RRULE:FREQ=MONTHLY;BYMONTHDAY=0":           "BYMONTHDAY cannot be 0",
		atTen + "RRULE:FREQ=WEEKLY;BYDAY=2MO":               "needs a monthly or yearly rule",
		atTen + "RRULE:FREQ=YEARLY;RSCALE=HEBREW":           "RSCALE=HEBREW is not supported",
		atTen + "EXRULE:FREQ=DAILY":                         "EXRULE is not supported",
		atTen + "X-MICROSOFT-RRULE:FREQ=YEARLY":             "X-MICROSOFT-RRULE",
		atTen + "EXDATE:tomorrow":                           "EXDATE:",
		atTen + "RECURRENCE-ID;RANGE=THISANDPRIOR:20270607": "RANGE=THISANDPRIOR is not supported",
		atTen + "BEGIN:VEVENT":                              "before the end of",
	} {
		_, err := ical.Read(strings.NewReader(file(event("SUMMARY:Tea|UID:7|"+lines))), year2027, berlin)
		assert.ErrorIs(t, err, booking.ErrInvalid, lines)
		assert.ErrorContains(t, err, `the event "Tea" (UID "7")`, lines)
		assert.ErrorContains(t, err, cause)
	}
}

func TestABadDownloadIsNeverAShorterCalendar(t *testing.T) {
	whole := strings.TrimSpace(file(event(atTen), event("UID:v|DTSTART:20270607")))
	for n := range len(whole) {
		events, err := ical.Read(strings.NewReader(whole[:n]), year2027, berlin)
		require.ErrorIs(t, err, booking.ErrInvalid, whole[:n])
		require.Nil(t, events)
	}
	for text, cause := range map[string]string{
		" \r\n":                                  "is empty",
		"<!DOCTYPE html><title>502</title>":      "is not iCalendar",
		whole + "\r\nBEGIN:VEVENT\r\nEND:VEVENT": "where BEGIN:VCALENDAR should be",
		file("BEGIN:VFREEBUSY|FREEBUSY:20270607T100000Z|END:VFREEBUSY"):                       "a FREEBUSY period has no end",
		strings.TrimSuffix(whole, "END:VCALENDAR"):                                            "is cut short",
		file("BEGIN:VTIMEZONE|TZID:x|END:VTIMEZONE", event("DTSTART;TZID=x:20270607T100000")): "no STANDARD or DAYLIGHT",
	} {
		_, err := ical.Read(strings.NewReader(text), year2027, berlin)
		assert.ErrorContains(t, err, cause)
	}
	broken := errors.New("the connection broke")
	_, err := ical.Read(io.MultiReader(strings.NewReader(whole), iotest.ErrReader(broken)), year2027, berlin)
	assert.ErrorIs(t, err, broken)
	assert.Empty(t, read(t, file()), "a calendar without events is a calendar")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputPastALimitIsRefused(t *testing.T) {
	testdb.Large(t)
	t.Parallel()
	forEver := booking.MustRange(year2027.Start(), utc("9999-12-31 00:00"))
	for cause, r := range map[string]io.Reader{
		"larger than 16 MiB":             endless{},
		"more than 100000 events":        strings.NewReader(file(strings.Repeat("BEGIN:VEVENT|END:VEVENT|", 100_001))),
		"more than 100000 occurrences":   strings.NewReader(file(event(atTen + "RRULE:FREQ=HOURLY"))),
		"takes more than 10000000 steps": strings.NewReader(file(event(atTen + "RRULE:FREQ=HOURLY;BYMINUTE=1;BYSETPOS=" + numbers(2, 366)))),
	} {
		_, err := ical.Read(r, forEver, berlin)
		assert.ErrorContains(t, err, cause)
	}
	_, err := ical.Read(strings.NewReader(file()), booking.Range{}, time.UTC)
	assert.ErrorContains(t, err, "within")
	_, err = ical.Read(strings.NewReader(file()), year2027, nil)
	assert.ErrorContains(t, err, "zone")
}

func numbers(from, to int) string {
	var list []string
	for n := from; n <= to; n++ {
		list = append(list, fmt.Sprint(n))
	}
	return strings.Join(list, ",")
}

func TestASpaceBeforeAZonesNameIsNoPartOfIt(t *testing.T) {
	zone := "BEGIN:VTIMEZONE|TZID: 1|BEGIN:STANDARD|DTSTART:19700101T000000|TZOFFSETFROM:+0530|TZOFFSETTO:+0530|END:STANDARD|END:VTIMEZONE"
	assert.Equal(t, "06-07 04:30 1h", times(read(t, file(zone, event("UID:a|DTSTART;TZID= 1:20270607T100000|DURATION:PT1H")))))
}
