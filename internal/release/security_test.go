package release

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// byTenant is the policy of the manuals of versions 1 to 3.
const byTenant = "(tenant = current_setting('app.tenant'))"

func policies(rule string, tables ...string) (sql string) {
	for _, table := range tables {
		sql += fmt.Sprintf("alter table booking.%[1]s enable row level security; create policy by_tenant on booking.%[1]s using %[2]s;",
			table, strings.ReplaceAll(rule, "TABLE", table))
	}
	return sql
}

// upgradedWithTwoTenants migrates db, and gives the tenants "ours" and "theirs" a row in every table and some drift.
// It returns a connection of a role that has a grant on all tables.
func upgradedWithTwoTenants(t *testing.T, db *pgxpool.Pool) *pgx.Conn {
	ctx := t.Context()
	_, roleURL := appRole(t, db, []byte("grant usage on schema booking to app;\ngrant select, update, delete on all tables in schema booking to app;"))
	require.NoError(t, schema.Migrate(ctx, db, ""))
	require.NoError(t, schema.SetOutbox(ctx, db, "", true))
	for _, tenant := range []string{"ours", "theirs"} {
		s := booking.Store{}.For(tenant)
		require.NoError(t, s.DefinePool(ctx, db, "P", []string{"A"}))
		require.NoError(t, s.DefineStock(ctx, db, "S", 9))
		require.NoError(t, s.Allot(ctx, db, "S", []booking.Allotment{{During: day(1), Quantity: 1}}))
		r := must(s.BookAll(ctx, db, []booking.Request{{Rooms: []string{"A"}, Stock: "S", During: day(1)}}))[0]
		must(s.Edit(ctx, db, r.ID, r.Version, booking.Edits{Title: &tenant}))
		syncOnce(t, db, s, ical.Source{Name: "site", Room: "B"}, day(1), []ical.Event{{Ref: "a", During: day(1)}})
	}
	execute(t, db, "update booking.reservation set ends_at = ends_at + interval '1 minute'")
	conn := must(connect(t, roleURL).Acquire(ctx))
	t.Cleanup(conn.Release)
	return conn.Conn()
}

func TestAfterAnUpgradeATenantsRoleSeesOnlyItsOwnRows(t *testing.T) {
	testdb.Large(t)
	for name, c := range map[string]struct {
		version  int
		policies string
		sees     string
	}{
		"as the manual said":     {2, policies(byTenant, "reservation", "reservation_room", "reservation_stock", "stock"), "{ours}"},
		"on version 1's tables":  {1, policies(byTenant, "reservation", "reservation_room", "past_version", "pool"), "{ours}"},
		"version 1's, on 3":      {3, policies(byTenant, "reservation", "reservation_room", "past_version", "pool", "allotment"), "{ours}"},
		"with a subquery":        {2, policies("(exists (select where TABLE.tenant = current_setting('app.tenant')))", "stock"), "{ours}"},
		"the first does not fit": {2, policies("(tenant = current_setting('app.tenant') and created_at is not null)", "reservation") + policies(byTenant, "stock"), "{ours}"},
		"an open table":          {2, policies(byTenant, "reservation") + policies("(true)", "pool"), "{ours}"},
		"one for each command":   {1, strings.Replace(policies(byTenant, "reservation"), " using", " for select using", 1), "{ours}"},
		"without policies":       {2, "", "{ours,theirs}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, db := t.Context(), installed(t, c.version)
			execute(t, db, c.policies)
			app := upgradedWithTwoTenants(t, db)
			must(app.Exec(ctx, "set app.tenant = 'ours'"))
			for _, table := range catalog(t, db, "select table_name::text from information_schema.columns where table_schema = 'booking' and column_name = 'tenant'") {
				if strings.Contains(c.policies, table+" using (true)") {
					continue
				}
				var seen string
				require.NoError(t, app.QueryRow(ctx, "select array_agg(distinct tenant)::text from booking."+table).Scan(&seen), table)
				require.Equal(t, c.sees, seen, table)
			}
			// A sale has to lock what it reads.
			require.NotZero(t, must(app.Exec(ctx, "select from booking.allotment for no key update")).RowsAffected())
			require.Empty(t, must(booking.Store{}.Verify(ctx, db)).Faults)
		})
	}
}

func TestAnUpgradeIsRefusedIfNoPolicyCanBeCopied(t *testing.T) {
	t.Parallel()
	db := installed(t, 2)
	execute(t, db, policies("(owner = current_user)", "reservation"))
	execute(t, db, "alter table booking.outbox enable row level security") // with no policy, which is nothing to copy
	require.ErrorContains(t, schema.Migrate(t.Context(), db, ""), "give one of the tables a policy that names no column but tenant")
	execute(t, db, policies(byTenant, "stock"))
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
}

func TestAfterAnUpgradeAForgottenTenantIsAnError(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), installed(t, 1)
	execute(t, db, policies(byTenant, "reservation", "reservation_room"))
	app := upgradedWithTwoTenants(t, db)
	must(app.Exec(ctx, "begin; set local app.tenant = 'ours'; commit"))
	_, err := booking.Store{}.For("ours").FreeRooms(ctx, app, booking.Search{Rooms: []string{"A"}, Within: day(1)})
	require.ErrorContains(t, err, "app.tenant is not set")
}

// The callers take the two tables in the opposite order to the migration's first try. While it waits for the slowest
// to leave reservation, a faster one comes round again, takes reservation_room and queues behind it.
func TestAnUpgradeRewritesPoliciesUnderSteadyLoad(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), installed(t, 3)
	execute(t, db, policies(byTenant, "reservation", "reservation_room"))
	var callers, started sync.WaitGroup
	var stop atomic.Bool
	for i := range 4 {
		conn := must(pgx.Connect(ctx, db.Config().ConnString()))
		started.Add(1)
		callers.Go(func() {
			defer conn.Close(ctx)
			for begun := sync.OnceFunc(started.Done); !stop.Load(); begun() {
				_, err := conn.Exec(ctx, fmt.Sprintf("select from booking.reservation_room; select from booking.reservation; select pg_sleep(%d * 0.01)", i))
				assert.NoError(t, err)
			}
		})
	}
	started.Wait()
	assert.NoError(t, schema.Migrate(ctx, db, ""))
	stop.Store(true)
	callers.Wait()
}

func TestAnUpgradeDoesNotWaitForATableWhosePolicyStays(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), installed(t, 3)
	execute(t, db, policies("(tenant = current_user)", "reservation", "reservation_room"))
	reader := must(db.Begin(ctx))
	must(reader.Exec(ctx, "select from booking.reservation, booking.reservation_room"))
	assert.NoError(t, schema.Migrate(ctx, db, ""))
	require.NoError(t, reader.Rollback(ctx))
}
