package ical

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/booking/booking"
)

const maxPublishedDays = 10_000

// Publish writes the feed for a source's site to subscribe to: what the site must not sell within a window of up to 10,000 days.
// A site that follows it sells only what could be booked when the feed was written. Buffers and live holds count. So does
// time that another site has sold and [Sync] could not book, from the moment at which it comes free.
//
// For a room, the feed has an event for each reservation, and leaves out the stays that the site has itself. For a stock, it has
// an event for each day on which none can be sold, by the capacity, an allotment or a stop, whatever s.IgnoreAllotments says.
//
// If the source has a Zone, the events are all-day and close whole nights, so that any stay made of the other nights fits.
// UIDs stay the same from one download to the next. Nothing is written to w unless the whole feed could be read.
func Publish(ctx context.Context, tx booking.Querier, s booking.Store, to Source, within booking.Range, w io.Writer, f Feed) error {
	if err := cmp.Or(to.check(), checkWindow(within)); err != nil {
		return err
	} else if within.Duration() > maxPublishedDays*day {
		return invalid("within", fmt.Sprintf("is longer than %d days", maxPublishedDays))
	}
	// Without check-in times, a night is taken to be its whole day.
	to.Zone = cmp.Or(to.Zone, f.DatesIn)
	p := publisher{link: link{tx: tx, store: s, source: to}, window: spanOf(within)}
	// This is read first, so that what a Sync takes meanwhile is in one of the two answers.
	owed, err := call[[]debt](ctx, p.link, "owed_time", input{During: p.reach()})
	if err != nil {
		return err
	}
	closed := p.stockEvents
	if to.Room != "" {
		closed = p.roomEvents
	}
	events, err := closed(ctx, owed)
	if err != nil {
		return err
	}
	return f.write(w, events)
}

type publisher struct {
	link
	window span
}

// reach is the window with a margin, which has the whole of each night and day that overlaps it.
func (p publisher) reach() span {
	margin := (3 * day).Microseconds()
	return spanOf(span{p.window.start() - margin, p.window.end() + margin}.toRange())
}

func (p publisher) roomEvents(ctx context.Context, owed []debt) (events []outgoing, err error) {
	usages, err := call[[]roomUsage](ctx, p.link, "room_for_feed", input{During: p.reach()})
	if err != nil {
		return nil, err
	}
	var busy, own []span
	for _, u := range usages {
		// The site knows its own stay, but not the nights or the buffer that the host has added to it.
		for _, during := range (spans{u.During}).minus(union(u.InFeed)) {
			e := eventOf(u.Reservation.Reservation)
			if e.during = during; during.start() > u.During.start() {
				e.id += "-after"
			}
			events, busy = append(events, e), append(busy, during)
		}
		own = append(own, spans{u.During}.within(union(u.InFeed))...)
	}
	owed = only(owed, func(d debt) bool { return d.Source != p.source.Name })
	for _, during := range union(each(owed, func(d debt) span { return d.During })...).minus(union(busy...)) {
		events, busy = append(events, outgoing{id: during.uid() + "-" + digest(p.source.Room), during: during}), append(busy, during)
	}
	if p.source.Zone == nil {
		return slices.DeleteFunc(events, func(e outgoing) bool { return !e.during.overlaps(p.window) }), nil
	}
	var nights []outgoing
	for i, dates := range p.source.nightsClosedBy(append(busy, own...))[:len(busy)] {
		if e := events[i]; p.overlapsWindow(dates) {
			e.during, e.allDay = dates, true
			nights = append(nights, e)
		}
	}
	return nights, nil
}

// overlapsWindow reports whether any of some nights, given by their dates, does.
func (p publisher) overlapsWindow(dates span) bool {
	return dates.start() < dates.end() && p.window.overlaps(span{
		p.source.on(time.UnixMicro(dates.start()).UTC(), p.source.CheckIn), p.source.on(time.UnixMicro(dates.end()).UTC(), p.source.CheckOut)})
}

func (p publisher) stockEvents(ctx context.Context, owed []debt) (events []outgoing, err error) {
	o, err := call[occupancy](ctx, p.link, "occupancy", input{During: p.reach()})
	if err != nil {
		return nil, err
	}
	allotments, err := p.store.Allotments(ctx, p.tx, p.source.Stock, p.reach().toRange())
	if err != nil {
		return nil, err
	}
	// What is owed, and what an allotment keeps off sale, count as taken.
	taken := append(o.Taken, usage{During: p.reach()})
	for _, d := range owed {
		taken = append(taken, usage{During: d.During, Quantity: 1})
	}
	for _, a := range allotments {
		if a.Stopped {
			a.Quantity = 0
		}
		taken = append(taken, usage{During: spanOf(a.During), Quantity: max(o.Capacity-a.Quantity, 0)})
	}
	closed := spans{p.reach()}.minus(newSupply(o.Capacity, taken).take(p.reach()))
	allDay := p.source.Zone != nil
	if allDay {
		closed = union(p.source.nightsClosedBy(closed)...)
	}

	// An event for each day keeps its UID, whatever becomes of its neighbours and of the window. It has no SEQUENCE
	// to go up, so one that can get another end has that in its UID.
	stock := digest(o.Tenant + "\x00" + p.source.Stock)
	for _, during := range closed {
		for start := during.start(); start < during.end(); {
			piece := span{start, min(during.end(), dateOf(start, time.UTC).Add(day).UnixMicro())}
			if start = piece.end(); allDay && p.overlapsWindow(piece) {
				events = append(events, outgoing{id: piece.toRange().Start().Format(uidLayout) + "-" + stock, during: piece, allDay: true})
			} else if !allDay && piece.overlaps(p.window) {
				events = append(events, outgoing{id: piece.uid() + "-" + stock, during: piece})
			}
		}
	}
	return events, nil
}

// nightsClosedBy returns, for each busy time, the dates of the nights that it closes: from the midnight in UTC of the first to that after the last.
//
// Time between CheckOut and CheckIn is in no night, but is in the way of a stay that goes on through that day. So it closes
// the night that follows, unless a night next to it is closed anyway. Its span is empty then.
func (s Source) nightsClosedBy(busy []span) []span {
	nights := each(busy, func(during span) span {
		first, past := dateOf(during.start(), s.Zone).Add(-day), dateOf(during.end(), s.Zone).Add(day)
		for s.on(first.Add(day), s.CheckOut) <= during.start() {
			first = first.Add(day)
		}
		for past.After(first) && s.on(past.Add(-day), s.CheckIn) >= during.end() {
			past = past.Add(-day)
		}
		return span{first.UnixMicro(), past.UnixMicro()}
	})
	closed := union(slices.DeleteFunc(slices.Clone(nights), func(dates span) bool { return dates.start() == dates.end() })...)
	for i, dates := range nights {
		before, after := dates.start()-day.Microseconds(), dates.start()+day.Microseconds()
		if dates.start() == dates.end() && !closed.overlaps(span{before, after}) {
			nights[i][1] = after
		}
	}
	return nights
}
