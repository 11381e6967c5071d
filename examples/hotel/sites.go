package hotel

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// source is a site that sells one type. Its stays are whole nights, as the hotel's own are.
func (h *Hotel) source(site, roomType string) ical.Source {
	return ical.Source{Name: site, Stock: roomType, Zone: h.zone, CheckIn: checkIn, CheckOut: checkIn}
}

func (h *Hotel) window() booking.Range { return booking.MustRange(h.now(), h.now().AddDate(2, 0, 0)) }

// Sync takes in a site's calendar. A stay's Ref is its event's UID. The report's Clashes are the site's overbookings:
// each is reported by every Sync, until one finds its nights free and books them.
func (h *Hotel) Sync(ctx context.Context, site, roomType string, download io.Reader) (report ical.Report, err error) {
	source, window := h.source(site, roomType), h.window()
	events, err := ical.Read(download, window, h.zone)
	if err != nil {
		return report, err
	}
	err = h.atDesk(ctx, func(tx pgx.Tx) error {
		// Sync never cancels what has ended, so the nights that have passed become parts of their own.
		tonight := h.nightOf(h.now())
		running, err := h.list(ctx, tx, booking.Filter{Owner: source.Owner(), Within: tonight})
		if err != nil {
			return err
		}
		for _, part := range running {
			if _, _, err := h.cut(ctx, tx, part, tonight.Start()); err != nil {
				return err
			}
		}
		report, err = ical.Sync(ctx, tx, h.store, source, window, events)
		return err
	})
	return report, err
}

// Publish writes the calendar of the nights that a site must not sell.
func (h *Hotel) Publish(ctx context.Context, site, roomType string, w io.Writer) error {
	return ical.Publish(ctx, h.db, h.store, h.source(site, roomType), h.window(), w, ical.Feed{})
}
