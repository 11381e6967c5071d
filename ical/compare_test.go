package ical

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
)

// These tables write time in days, as "0-3 5-8". It is now day -10, unless a row says otherwise.

const microsADay = 24 * 3600 * 1_000_000

func days(text string) (all spans) {
	for field := range strings.FieldsSeq(text) {
		var from, to int64
		if _, err := fmt.Sscanf(field, "%d-%d", &from, &to); err != nil {
			panic(err)
		}
		all = append(all, span{from * microsADay, to * microsADay})
	}
	return all
}

func inDays(all ...span) string {
	return strings.Join(each(all, func(s span) string { return fmt.Sprint(s.start()/microsADay, "-", s.end()/microsADay) }), " ")
}

var flatSource = Source{Name: "site", Room: "flat"}

func onDay(n int64) comparison {
	return comparison{source: flatSource, window: days("0-100")[0], now: n * microsADay, purgedUntil: allTime.start()}
}

// entryOf has the feed's time now and last time, either of which may be empty, and reservations whose IDs count from 1.
func entryOf(ref, now, was, reservations string) *entry {
	e := &entry{ref: ref}
	if now != "" {
		e.event = &Event{Ref: ref, During: days(now)[0].toRange()}
	}
	if was != "" {
		e.last = &record{During: days(was)[0], TitleDigest: digest("")}
	}
	for i, during := range days(reservations) {
		e.parts = append(e.parts, &part{Reservation: booking.Reservation{
			ID: booking.ID(i + 1), Status: booking.Confirmed, Rooms: flatSource.rooms(), Owner: flatSource.Owner(), During: during.toRange(),
		}})
	}
	return e
}

func TestTheTimeThatAnEventIsToHave(t *testing.T) {
	for name, c := range map[string]struct {
		was, now, has, owed string
		placed              bool
		today               int64
		want                string
	}{
		"new":                                {now: "0-5", want: "0-5"},
		"unchanged":                          {was: "0-5", now: "0-5", has: "0-5", want: "0-5"},
		"extended by the host":               {was: "0-5", now: "0-5", has: "0-7", want: "0-7"},
		"cancelled by the host":              {was: "0-5", now: "0-5"},
		"its end moves":                      {was: "0-5", now: "0-3", has: "0-5", want: "0-3"},
		"its start moves, the host's stays":  {was: "0-5", now: "1-5", has: "0-7", want: "1-7"},
		"the end that the host moved moves":  {was: "0-5", now: "0-6", has: "0-7", want: "0-6"},
		"a night that the host freed stays":  {was: "0-5", now: "0-6", has: "0-2 3-5", want: "0-2 3-6"},
		"it moves wholly":                    {was: "0-5", now: "10-12", has: "0-2 3-7", want: "10-12"},
		"cancelled, and then extended":       {was: "0-5", now: "0-6", want: "5-6"},
		"cancelled, and then rebooked":       {was: "0-5", now: "10-12", want: "10-12"},
		"its end would pass the start":       {was: "0-5", now: "0-7", has: "10-15", want: "5-7 10-15"},
		"it clashes":                         {was: "0-5", now: "0-5", has: "0-2", owed: "2-5", placed: true, want: "0-5"},
		"it is shut out":                     {was: "0-5", now: "0-5", owed: "0-5", want: "0-5"},
		"it clashed, and is cancelled":       {was: "0-5", now: "0-5", owed: "2-5", placed: true},
		"it clashed, and has other dates":    {was: "0-5", now: "0-5", has: "10-15", owed: "2-5", placed: true, want: "10-15"},
		"it clashed, and its part is purged": {was: "0-5", now: "0-5", owed: "2-5", placed: true, today: 13, want: "2-5"},
		"other dates are not stretched back": {was: "1-4", now: "2-4", has: "25-28", want: "25-28"},
		"an ended part is left behind":       {was: "20-25", now: "20-26", has: "0-5", today: 20, want: "25-26"},
	} {
		e := entryOf("a", c.now, c.was, c.has)
		if e.last != nil {
			e.last.Owed = days(c.owed)
		}
		if c.placed {
			e.last.PlacedUntil = 2 * microsADay
		}
		assert.Equal(t, c.want, inDays(onDay(c.today-10).wanted(e)...), name)
	}
}

func TestWhenAnEventThatHasGoneWaits(t *testing.T) {
	kept := func(during string) *entry { return entryOf("kept", during, during, during) }
	lost := func(during string) *entry { return entryOf("lost", "", during, during) }
	arrived := func(during string) *entry { return entryOf("new", during, "", "") }
	lasting := func(length time.Duration) *entry {
		e := lost("20-21")
		e.last.During[1] = e.last.During.start() + length.Microseconds()
		return e
	}
	meeting := func() *entry { return lasting(12*time.Hour - time.Second) }
	since := func(ago time.Duration, e *entry) *entry {
		e.last.MissingSince = 10*microsADay - ago.Microseconds()
		return e
	}
	freed := kept("20-21")
	freed.event.Free = true
	for name, c := range map[string]struct {
		entries []*entry
		grace   time.Duration
		stock   bool
		want    []fate
	}{
		"a stay":                        {entries: []*entry{lasting(12 * time.Hour), kept("21-22"), kept("22-23")}, want: []fate{missing, busy, busy}},
		"a meeting":                     {entries: []*entry{meeting(), kept("21-22"), kept("22-23")}, want: []fate{gone, busy, busy}},
		"half has gone":                 {entries: []*entry{meeting(), kept("21-22")}, want: []fate{missing, busy}},
		"without grace":                 {entries: []*entry{lost("20-21")}, grace: NoGrace, want: []fate{gone}},
		"new events do not outvote":     {entries: []*entry{meeting(), arrived("30-31"), arrived("31-32")}, want: []fate{missing, busy, busy}},
		"nor do ended or distant ones":  {entries: []*entry{meeting(), kept("1-2"), kept("200-201")}, want: []fate{missing, busy, ignored}},
		"it is marked free":             {entries: []*entry{freed}, want: []fate{gone}},
		"it has ended, or is distant":   {entries: []*entry{lost("1-10"), lost("200-201")}, grace: NoGrace, want: []fate{ignored, ignored}},
		"the others are back":           {entries: []*entry{since(time.Hour, meeting()), kept("21-22"), kept("22-23")}, want: []fate{missing, busy, busy}},
		"each waits for its own time":   {entries: []*entry{since(6*time.Hour, lost("20-21")), since(6*time.Hour-1000, lost("20-21"))}, want: []fate{gone, missing}},
		"the source has a longer grace": {entries: []*entry{since(6*time.Hour, lost("20-21"))}, grace: 7 * time.Hour, want: []fate{missing}},
		"a night is sold again":         {entries: []*entry{lost("20-23"), lost("23-24"), arrived("22-23")}, want: []fate{gone, missing, busy}},
		"another stay grows into it":    {entries: []*entry{lost("20-23"), entryOf("b", "22-25", "23-25", "")}, want: []fate{gone, busy}},
		"a closure was around it":       {entries: []*entry{lost("20-23"), entryOf("b", "15-31", "15-30", "")}, want: []fate{missing, busy}},
		"a stock has room for both":     {entries: []*entry{lost("20-23"), arrived("22-23")}, stock: true, want: []fate{missing, busy}},
	} {
		compared := onDay(10)
		if compared.source.Grace = c.grace; c.stock {
			compared.source.Room, compared.source.Stock = "", "double"
		}
		compared.decide(c.entries)
		assert.Equal(t, c.want, each(c.entries, func(e *entry) fate { return e.fate }), name)
	}
}

func TestAPlan(t *testing.T) {
	// inRoom is an event whose first reservation the host has moved to another room, and that has been refused so often.
	inRoom := func(e *entry, refusals int) *entry {
		e.parts[0].Rooms, e.parts[0].refusals = []string{"annex"}, refusals
		return e
	}
	owing := func(e *entry, owed string) *entry {
		e.last.Owed = days(owed)
		return e
	}
	for name, c := range map[string]struct {
		entries []*entry
		others  string
		today   int64
		want    string
	}{
		"neighbours trade places":          {entries: []*entry{entryOf("a", "3-6", "0-3", "0-3"), entryOf("b", "0-3", "3-6", "3-6")}, want: "move a1 3-6, move b1 0-3"},
		"a clash leaves parts":             {entries: []*entry{entryOf("a", "0-9", "", "")}, others: "3-5", want: "book a 0-3, book a 5-9"},
		"the first event wins":             {entries: []*entry{entryOf("a", "0-4", "", ""), entryOf("b", "2-6", "", "")}, want: "book a 0-4, book b 4-6"},
		"but takes nothing from another":   {entries: []*entry{entryOf("a", "0-4", "", ""), entryOf("b", "2-7", "2-6", "2-6")}, want: "move b1 2-7, book a 0-2"},
		"parts join when the blocker goes": {entries: []*entry{owing(entryOf("a", "0-9", "0-9", "0-3 5-9"), "3-5")}, want: "cancel 2, move a1 0-9"},
		"but not with what the host moved": {entries: []*entry{inRoom(owing(entryOf("a", "0-9", "0-9", "0-3 5-9"), "3-5"), 0)}, want: "move a2 3-9"},
		"a split stays":                    {entries: []*entry{entryOf("a", "0-9", "0-6", "0-3 3-6")}, want: "move a2 3-9"},
		"a part that is left goes":         {entries: []*entry{entryOf("a", "0-2", "0-6", "0-3 3-6")}, want: "cancel 2, move a1 0-2"},
		"wholly into a clash":              {entries: []*entry{entryOf("a", "5-6", "0-3", "0-3")}, others: "4-8", want: "cancel 1"},
		"it grows in the host's room":      {entries: []*entry{inRoom(entryOf("a", "0-5", "0-3", "0-3"), 0)}, others: "0-9", want: "move a1 0-5"},
		"or else beside that":              {entries: []*entry{inRoom(entryOf("a", "0-5", "0-3", "0-3"), obstructed)}, want: "book a 3-5"},
		"it moves back to its own room":    {entries: []*entry{inRoom(entryOf("a", "5-9", "0-3", "0-3"), obstructed)}, others: "8-9", want: "move a1 5-8"},
		"or else is booked anew":           {entries: []*entry{inRoom(entryOf("a", "5-9", "0-3", "0-3"), stuck)}, want: "cancel 1, book a 5-9"},
		"what has ended is not cut":        {entries: []*entry{entryOf("a", "1-2", "0-3", "0-3")}, today: 14},
		"or moved":                         {entries: []*entry{entryOf("a", "5-9", "0-3", "0-3")}, today: 14, want: "book a 5-9"},
		"but can go on":                    {entries: []*entry{entryOf("a", "0-9", "0-3", "0-3")}, today: 14, want: "move a1 0-9"},
	} {
		compared, o := onDay(c.today-10), occupancy{Capacity: 1}
		for _, during := range days(c.others) {
			o.Taken = append(o.Taken, usage{During: during, Quantity: 1})
		}
		for _, e := range c.entries {
			e.want = compared.wanted(e)
			e.had = e.want.within(e.has())
			for _, p := range e.parts {
				if flatSource.takes(p.Reservation) {
					o.Taken = append(o.Taken, usage{During: p.during(), Quantity: 1})
				}
			}
		}
		p := compared.plan(c.entries, o)
		steps := each(p.cancel, func(p *part) string { return fmt.Sprint("cancel ", p.ID) })
		steps = append(steps, each(p.move, func(m *piece) string { return fmt.Sprintf("move %s%d %s", m.of.ref, m.part.ID, inDays(m.during)) })...)
		steps = append(steps, each(p.book, func(b *piece) string { return fmt.Sprintf("book %s %s", b.of.ref, inDays(b.during)) })...)
		assert.Equal(t, c.want, strings.Join(steps, ", "), name)
	}
}
