package release

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func syncOnce(t *testing.T, db *pgxpool.Pool, s booking.Store, from ical.Source, within booking.Range, events []ical.Event) (report ical.Report) {
	t.Helper()
	require.NoError(t, booking.Retry(t.Context(), db, func(tx pgx.Tx) (err error) {
		report, err = ical.Sync(t.Context(), tx, s, from, within, events)
		return err
	}))
	return report
}

// Both releases sync the same two sources in turn, as during a deploy. Neither changes what the other has done.
func testSyncingThroughAnUpgrade(t *testing.T, dir string) {
	ctx, db := t.Context(), connect(t, testdb.EmptyURL(t))
	days := func(from, to int) booking.Range {
		return booking.MustRange(time.Date(2100, 1, 1+from, 0, 0, 0, 0, time.UTC), time.Date(2100, 1, 1+to, 0, 0, 0, 0, time.UTC))
	}
	previous := func(command string, events ...ical.Event) { runPrevious(t, dir, db, command, events...) }
	today := func(events ...ical.Event) (changes int) {
		for _, from := range []ical.Source{{Name: "site", Room: "flat"}, {Name: "site", Stock: "double"}} {
			report := syncOnce(t, db, booking.Store{}, from, days(0, 99), events)
			changes += len(slices.Concat(report.Booked, report.Moved, report.Retitled, report.Cancelled, report.Missing, report.Overridden))
		}
		return changes
	}
	const versions = "select id || '/' || version from booking.reservation"

	previous("migrate")
	stay, closure := ical.Event{Ref: "stay", Title: "Reserved", During: days(3, 5)}, ical.Event{Ref: "closure", During: days(0, 9)}
	previous("sync", stay, closure)
	previous("sync")
	require.NoError(t, schema.Migrate(ctx, db, ""))
	require.Zero(t, today(stay, closure))

	stay.During, stay.Title = days(20, 23), "Moved"
	feed := []ical.Event{stay, closure, {Ref: "new", During: days(30, 31)}}
	previous("sync", feed...)
	previous("sync")
	require.Zero(t, today(feed...))

	feed[2].During = days(30, 32)
	require.Equal(t, 4, today(feed[1:]...), "in each place, one is missing and one moved")
	before := catalog(t, db, versions)
	previous("sync", feed[1:]...)
	require.Equal(t, before, catalog(t, db, versions))
}
