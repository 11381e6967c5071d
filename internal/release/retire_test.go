package release

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/schema"
)

// leftOver returns the functions and types that belong neither to the tables, nor to the latest version or the one before it.
func leftOver(t *testing.T, db *pgxpool.Pool) (names []string) {
	t.Helper()
	require.NoError(t, db.QueryRow(t.Context(), `select array(
		select name from (
			select proname from pg_proc where pronamespace = 'booking'::regnamespace union
			select relname from pg_class where relnamespace = 'booking'::regnamespace and relkind = 'c') objects (name)
		where name !~ $1 and name not in ('span', 'distributed', 'outbox_is_on') order by name)`,
		fmt.Sprintf("_v(%d|%d)$", schema.Latest()-1, schema.Latest())).Scan(&names))
	return names
}

func TestAnUpgradeDropsTheFunctionsAndTypesOfOlderVersions(t *testing.T) {
	for version := 1; version < schema.Latest()-1; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			db := restored(t, version)
			require.NotEmpty(t, leftOver(t, db))
			require.NoError(t, schema.Migrate(t.Context(), db, ""))
			require.Empty(t, leftOver(t, db))
		})
	}
}

// The previous release has left an older one's functions beside its own.
func testAnUpgradeAfterAnUpgrade(t *testing.T, dir string) {
	db := restored(t, schema.Latest()-2)
	runPrevious(t, dir, db, "migrate")
	require.NotEmpty(t, leftOver(t, db))
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Empty(t, leftOver(t, db))
	runPrevious(t, dir, db, "sync")
}

func TestAnUpgradeLeavesWhatTheApplicationHasOrDependsOn(t *testing.T) {
	t.Parallel()
	db := restored(t, 3)
	execute(t, db, `
		create function booking.status(order_id bigint) returns integer language sql as 'select 7';
		create type booking.request as (guest text);
		create view report as select booking.buffer('{"A": {"after": 60000000}}', 'A', 'after', '0');
		create view stocks as select * from booking.stock;
		create table audit (callers booking.caller[])`)
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Equal(t, []string{"buffer", "caller", "duration", "request", "status", "wait"}, leftOver(t, db))
	require.Equal(t, []string{"00:01:00 7"}, catalog(t, db, "select buffer || ' ' || booking.status(1) from report"))
	require.NotEmpty(t, catalog(t, db, "select places::text from stocks"))
	carryOnVersion2(t, db)
}

// Dropping a column would take these with it, without an error.
func TestAnUpgradeKeepsWhatDependsOnTheUnusedColumn(t *testing.T) {
	t.Parallel()
	for _, mine := range []string{
		"create index mine on booking.stock (capacity) include (places)",
		"alter table booking.stock add constraint mine check (places < capacity)",
		"alter table booking.stock add column mine integer generated always as (capacity - places) stored",
	} {
		db := installed(t, 4)
		execute(t, db, mine)
		require.NoError(t, schema.Migrate(t.Context(), db, ""))
		require.Contains(t, catalog(t, db, "select relname::text from pg_class union select conname from pg_constraint union select attname from pg_attribute"), "mine")
	}
}
