package hotel

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// source is a site that sells one type. Its stays are whole nights, as the hotel's own are.
func (h *Hotel) source(site, roomType string) ical.Source {
	return ical.Source{Name: site, Stock: roomType, Zone: h.zone, CheckIn: checkIn, CheckOut: checkIn}
}

func (h *Hotel) window() booking.Range { return booking.MustRange(h.now(), h.now().AddDate(2, 0, 0)) }

// Sync takes in a site's calendar for one type. A stay's Ref is the site, the type and its event's first UID, with slashes between them.
// The report's Clashes are the site's overbookings. They have no reservation, so move another guest to another type, and call Sync again.
func (h *Hotel) Sync(ctx context.Context, site, roomType string, download io.Reader) (report ical.Report, err error) {
	source, window := h.source(site, roomType), h.window()
	events, err := ical.Read(download, window, h.zone)
	if err != nil {
		return report, err
	}
	for i := range events {
		events[i].Ref = site + "/" + roomType + "/" + events[i].Ref
	}
	err = h.atDesk(ctx, func(tx pgx.Tx) error {
		// Sync would cancel a part that is under way whole. So a trial shows which parts it will change, and their past is split off first.
		trial, err := tx.Begin(ctx)
		if err != nil {
			return err
		}
		report, err = ical.Sync(ctx, trial, h.store, source, window, events)
		if err := errors.Join(err, trial.Rollback(ctx)); err != nil {
			return err
		}
		past := h.now().Add(-time.Minute) // by the database's clock too
		running, err := h.list(ctx, tx, booking.Filter{Owner: source.Owner(), Within: booking.MustRange(past, h.now())})
		for _, part := range running {
			if err == nil && slices.ContainsFunc(slices.Concat(report.Cancelled, report.Moved), func(r booking.Reservation) bool { return r.ID == part.ID }) {
				_, _, err = h.cut(ctx, tx, part, past)
			}
		}
		if err == nil {
			report, err = ical.Sync(ctx, tx, h.store, source, window, events)
		}
		return err
	})
	return report, err
}

// Publish writes the calendar of the nights that a site must not sell.
func (h *Hotel) Publish(ctx context.Context, site, roomType string, w io.Writer) error {
	return ical.Publish(ctx, h.db, h.store, h.source(site, roomType), h.window(), w, ical.Feed{})
}
