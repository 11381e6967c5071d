package booking_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/booking/booking"
)

func TestTheViewAgreesWithList(t *testing.T) {
	f := setup(t)
	f.s = f.s.For(tourTenant)
	f.tour(f.db)
	f.hold(300, 301, "held")
	f.must(f.s.Book(f.ctx, f.db, "lapsed", hours(1, 2), booking.Details{Hold: time.Microsecond}))
	statuses := map[booking.Status]bool{}
	for _, want := range f.list(booking.Filter{}) {
		var live bool
		got := booking.Reservation{Buffer: want.Buffer, RoomBuffers: want.RoomBuffers, HeldUntil: want.HeldUntil, CreatedAt: want.CreatedAt}
		f.NoError(f.db.QueryRow(f.ctx, `
			select tenant, id, version, status, live, rooms, coalesce(stock, ''), coalesce(quantity, 0), during,
				title, owner, coalesce(ref, ''), metadata, coalesce(series_id, 0)
			from booking.reservation_view
			where tenant = $1 and id = $2 and during = $3 and starts_at = lower(during) and ends_at = upper(during) and created_at = $4
				and coalesce(held_until, '0001-01-01Z') = $5`, want.Tenant, want.ID, want.During, want.CreatedAt, want.HeldUntil,
		).Scan(&got.Tenant, &got.ID, &got.Version, &got.Status, &live, &got.Rooms, &got.Stock, &got.Quantity, &got.During,
			&got.Title, &got.Owner, &got.Ref, (*[]byte)(&got.Metadata), &got.Series))
		f.Equal(want, got)
		f.Equal(want.Status == booking.Held || want.Status == booking.Confirmed, live)
		statuses[want.Status] = true
	}
	f.Len(statuses, 4)
}

func TestARangeIsATstzrange(t *testing.T) {
	f := setup(t)
	db := stdlib.OpenDBFromPool(f.db)
	defer db.Close()
	for _, want := range []booking.Range{{}, booking.MustRange(at(10).Add(time.Microsecond), at(11))} {
		for _, sqlType := range []string{"tstzrange", "jsonb"} {
			f.Equal(want, scalar[booking.Range](f, f.db, "select $1::"+sqlType, want))
			got := hours(1, 2)
			f.NoError(db.QueryRowContext(f.ctx, "select $1::"+sqlType, want).Scan(&got))
			f.Equal(want, got)
		}
	}
	f.True(scalar[bool](f, f.db, "select $1 = tstzrange($2, $3)", hours(10, 11), at(10), at(11)))
	both := []booking.Range{hours(1, 2), hours(3, 4)}
	f.Equal(both, scalar[[]booking.Range](f, f.db, "select $1::tstzrange[]", both))

	conn, err := pgx.ConnectConfig(f.ctx, f.db.Config().ConnConfig)
	f.NoError(err)
	defer conn.Close(f.ctx)
	conn.TypeMap().RegisterDefaultPgType(booking.Range{}, "tstzrange")
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		f.Equal(hours(10, 11), scalar[booking.Range](f, conn, "select $1::tstzrange", mode, hours(10, 11)))
	}

	var r sql.Scanner = new(booking.Range)
	for _, bad := range []string{"'empty'", "'[2027-01-01,)'", "'[2027-01-01,infinity)'", "'[2027-01-01,2027-01-02]'", "'(2027-01-01,2027-01-02)'"} {
		f.invalid("range", f.db.QueryRow(f.ctx, "select tstzrange "+bad).Scan(r))
	}
	f.invalid("range", f.db.QueryRow(f.ctx, "select 1").Scan(r))
}
