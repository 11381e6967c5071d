package release

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// tables describes the columns, indexes and constraints of every table, and the columns of every view.
const tables = `
	with relation as (select * from pg_class where relnamespace = 'booking'::regnamespace)
	select pg_get_indexdef(oid) from relation where relkind = 'i'
	union all select conname || ' ' || pg_get_constraintdef(oid) from pg_constraint where connamespace = 'booking'::regnamespace
	union all select concat_ws(' ', relname, reloptions, rank() over (partition by relname order by attnum), attname, format_type(atttypid, atttypmod), attcollation::regcollation,
			attnotnull, attidentity, pg_get_expr(adbin, adrelid))
		from relation join pg_attribute on attrelid = relation.oid left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
		where relkind in ('r', 'v') and attnum > 0 and not attisdropped`

// everything adds the views' queries, and today's functions with their privileges.
var everything = tables + `
	union all select pg_get_viewdef(oid, true) from relation where relkind = 'v'
	union all select pg_get_functiondef(oid) || coalesce(proacl::text, '') from pg_proc
		where pronamespace = 'booking'::regnamespace and proname ~ '` + sqlname.Stamp("", schema.Latest()) + `$'`

func catalog(t *testing.T, db *pgxpool.Pool, query string) (lines []string) {
	t.Helper()
	require.NoError(t, db.QueryRow(t.Context(), "select array("+query+" order by 1)").Scan(&lines))
	require.NotEmpty(t, lines)
	return lines
}

func execute(t *testing.T, db *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql)
	require.NoError(t, err)
}

// installed has a version as today's migrations make it.
func installed(t *testing.T, version int) *pgxpool.Pool {
	t.Helper()
	db := connect(t, testdb.EmptyURL(t))
	execute(t, db, must(schema.SQL("", 1, version)))
	return db
}

// fromSource has what the files for reading define, and nothing of a migration.
func fromSource(t *testing.T) *pgxpool.Pool {
	db := connect(t, testdb.EmptyURL(t))
	sql := "set local check_function_bodies = off; create extension btree_gist; create schema booking;"
	for _, pattern := range []string{"tables.sql", "types.sql", "functions/*/*.sql"} {
		for _, path := range must(filepath.Glob("../../schema/" + pattern)) {
			sql += string(must(os.ReadFile(path)))
		}
	}
	execute(t, db, testdb.Stamped(sql))
	return db
}

func TestTheMigrationsGiveTheTablesOfEachRelease(t *testing.T) {
	t.Parallel()
	for version := 1; version <= recorded(); version++ {
		require.Equal(t, catalog(t, restored(t, version), tables), catalog(t, installed(t, version), tables), version)
	}
}

func TestEveryWayToTheLatestVersionGivesWhatTheSourceDefines(t *testing.T) {
	t.Parallel()
	want := catalog(t, fromSource(t), everything)
	require.Equal(t, want, catalog(t, connect(t, bookingtest.NewURL(t)), everything), "a new installation")
	if recorded() == schema.Latest() {
		dumped := catalog(t, restored(t, schema.Latest()), everything)
		require.Len(t, dumped, len(want))
		for i := range want { // comments and spacing may change after a release
			require.Equal(t, digest(want[i]), digest(dumped[i]), "its own dump has %s", dumped[i])
		}
	}
	for version := 1; version < schema.Latest(); version++ {
		for name, start := range map[string]func(*testing.T, int) *pgxpool.Pool{"today's text": installed, "the release's dump": restored} {
			t.Run(fmt.Sprintf("from version %d of %s", version, name), func(t *testing.T) {
				if version < schema.Latest()-1 {
					testdb.Large(t)
				}
				db := start(t, version)
				execute(t, db, must(schema.SQL("", version+1, schema.Latest())))
				require.Equal(t, want, catalog(t, db, everything))
			})
		}
	}
}

func TestAnUpgradeRewritesNoTableAndLeavesTheConstraintAlone(t *testing.T) {
	t.Parallel()
	db := installed(t, 1)
	files := func() (nodes []string) {
		require.NoError(t, db.QueryRow(t.Context(), `select array_agg(relname || ' ' || relfilenode) from pg_class
			where relnamespace = 'booking'::regnamespace and relfilenode <> 0`).Scan(&nodes))
		return nodes
	}
	before := files()
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Subset(t, files(), before)
}

func TestTheListOfTablesHasEveryTableWithATenant(t *testing.T) {
	t.Parallel()
	db := testdb.Pool(t)
	require.Equal(t, catalog(t, db, "select tablename::text from pg_tables where schemaname = 'booking' and tablename <> 'booking_version'"),
		catalog(t, db, testdb.Stamped(`select unnest(fn.tables()) collate "C"`)))
}
