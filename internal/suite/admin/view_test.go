package admin

import (
	"database/sql"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

func TestTheViewAgreesWithList(t *testing.T) {
	f := Setup(t)
	f.S = f.S.For(TourTenant)
	f.Tour(f.DB)
	f.Hold(300, 301, "held")
	f.Must(f.S.Book(f.Ctx, f.DB, "expired", Hours(1, 2), booking.Details{Hold: time.Microsecond}))
	statuses := map[booking.Status]bool{}
	for _, want := range f.List(booking.Filter{}) {
		var live bool
		got := booking.Reservation{Buffer: want.Buffer, RoomBuffers: want.RoomBuffers, HeldUntil: want.HeldUntil, CreatedAt: want.CreatedAt, ChangedAt: want.ChangedAt}
		f.NoError(f.DB.QueryRow(f.Ctx, `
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
	f := Setup(t)
	db := stdlib.OpenDBFromPool(f.DB)
	defer db.Close()
	for _, want := range []booking.Range{{}, booking.MustRange(At(10).Add(time.Microsecond), At(11))} {
		for _, sqlType := range []string{"tstzrange", "jsonb"} {
			f.Equal(want, Scalar[booking.Range](f, f.DB, "select $1::"+sqlType, want))
			got := Hours(1, 2)
			f.NoError(db.QueryRowContext(f.Ctx, "select $1::"+sqlType, want).Scan(&got))
			f.Equal(want, got)
		}
	}
	f.True(Scalar[bool](f, f.DB, "select $1 = tstzrange($2, $3)", Hours(10, 11), At(10), At(11)))
	both := []booking.Range{Hours(1, 2), Hours(3, 4)}
	f.Equal(both, Scalar[[]booking.Range](f, f.DB, "select $1::tstzrange[]", both))

	conn, err := pgx.ConnectConfig(f.Ctx, f.DB.Config().ConnConfig)
	f.NoError(err)
	defer conn.Close(f.Ctx)
	conn.TypeMap().RegisterDefaultPgType(booking.Range{}, "tstzrange")
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		f.Equal(Hours(10, 11), Scalar[booking.Range](f, conn, "select $1::tstzrange", mode, Hours(10, 11)))
	}

	var r sql.Scanner = new(booking.Range)
	for _, bad := range []string{"'empty'", "'[2027-01-01,)'", "'[2027-01-01,infinity)'", "'[2027-01-01,2027-01-02]'", "'(2027-01-01,2027-01-02)'"} {
		f.Invalid("range", f.DB.QueryRow(f.Ctx, "select tstzrange "+bad).Scan(r))
	}
	f.Invalid("range", f.DB.QueryRow(f.Ctx, "select 1").Scan(r))
}

func TestTheManualsJoinReadsOneTenantsReservationsByIndex(t *testing.T) {
	f := Setup(t)
	join := regexp.MustCompile("(?s)```sql\n(select o.id.*?)```").FindSubmatch(Read(os.ReadFile("../../../docs/schema.md"))(f, func() {}))
	f.NotNil(join)
	var requests []booking.Request
	for hour := range 500 {
		requests = append(requests, Asking("A", float64(hour), float64(hour+1)))
	}
	mine, others := f.All(f.S.For("mine").BookAll(f.Ctx, f.DB, requests)), f.All(f.S.For("other").BookAll(f.Ctx, f.DB, requests))
	f.Exec("create table orders as select -id as id, tenant, id as reservation_id from booking.reservation; create index on orders (reservation_id); analyze")
	ids := []booking.ID{mine[7].ID, others[7].ID}

	var order booking.ID
	var during booking.Range
	rows, _ := f.DB.Query(f.Ctx, string(join[1]), "mine", ids)
	f.Equal("SELECT 1", Read(pgx.ForEachRow(rows, []any{&order, new([]string), &during}, func() error { return nil }))(f, func() {}).String())
	f.Equal([]any{-mine[7].ID, mine[7].During}, []any{order, during})
	if !testdb.OnCitus() {
		f.NotContains(Scalar[string](f, f.DB, "explain (format json) "+string(join[1]), "mine", ids), "Seq Scan")
	}
}
