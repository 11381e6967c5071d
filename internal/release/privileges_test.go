package release

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func today(name string) string { return sqlname.Stamp(name, schema.Latest()) }

func TestAnUpgradeKeepsWhatTheOperatorHasSetUp(t *testing.T) {
	for version := 1; version < schema.Latest(); version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			db := restored(t, version)
			role, _ := appRole(t, db, []byte("grant select, insert on booking.reservation, booking.pool to app;"))
			// Each version has these two jobs under names of its own.
			for _, function := range catalog(t, db, `select oid::regprocedure::text from pg_proc
				where pronamespace = 'booking'::regnamespace and proname ~ '^(purge|count_drift|check_drift)_v'`) {
				execute(t, db, fmt.Sprintf("revoke execute on function %[1]s from public; grant execute on function %[1]s to %[2]s with grant option", function, role))
			}
			execute(t, db, policies("(tenant = current_user)", "reservation", "pool"))
			const setUp = `
				select concat_ws(' ', relname, relacl, relrowsecurity) from pg_class where oid in ('booking.reservation'::regclass, 'booking.pool'::regclass)
				union all select row(p.*)::text from pg_policies p where tablename in ('reservation', 'pool')`
			before := catalog(t, db, setUp)

			// An application's own migrations take one version at a time.
			for next := version + 1; next <= schema.Latest(); next++ {
				execute(t, db, must(schema.SQL("", next, next)))
			}
			require.Equal(t, before, catalog(t, db, setUp))
			functions := "select proname::text from pg_proc where pronamespace = 'booking'::regnamespace and proname ~ '" + today("") + "$' and "
			jobs := []string{today("check_drift"), today("purge")}
			require.Equal(t, jobs, catalog(t, db, functions+"not has_function_privilege('public', oid, 'execute')"))
			require.Equal(t, jobs, catalog(t, db, functions+"has_function_privilege('"+role+"', oid, 'execute with grant option')"))
			require.Equal(t, []string{fmt.Sprint(version > 1)}, catalog(t, db, "select booking.outbox_is_on()::text"), "each dump that has an outbox has it on")
		})
	}
}

func TestAFunctionGetsThePrivilegesOfTheOrdinaryCallOfVersion3(t *testing.T) {
	t.Parallel()
	db := restored(t, 3)
	execute(t, db, testdb.Stamped(`create function fn.mine() returns void language sql as '';
		revoke execute on function fn.mine, booking.swap_v2, booking.move_v3, booking.allot_v3 from public`))
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Equal(t, []string{today("allot"), today("mine"), today("swap")}, catalog(t, db,
		"select proname::text from pg_proc where pronamespace = 'booking'::regnamespace and not has_function_privilege('public', oid, 'execute')"))
}

// On a new database, the application's own migration may have run when there were no functions yet but those of the tables.
func TestPrivilegesThatWereSetBeforeTheFunctionsCameApplyToThem(t *testing.T) {
	t.Parallel()
	db := installed(t, 3)
	role, _ := appRole(t, db, nil)
	execute(t, db, "revoke execute on all functions in schema booking from public; grant execute on all functions in schema booking to "+role)
	execute(t, db, must(schema.SQL("", 4, schema.Latest())))
	require.Equal(t, []string{"(f,t)"}, catalog(t, db, `select distinct row(has_function_privilege('public', oid, 'execute'),
		has_function_privilege('`+role+`', oid, 'execute'))::text from pg_proc where pronamespace = 'booking'::regnamespace`))
}

func TestAnUpgradeShowsTitlesToNoMoreRoles(t *testing.T) {
	t.Parallel()
	db := installed(t, 1) // a later version has the outbox already
	role, _ := appRole(t, db, []byte("grant select on booking.reservation_room to app;"))
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	var places, notices bool
	require.NoError(t, db.QueryRow(t.Context(), `select has_table_privilege($1::text, 'booking.reservation_stock', 'select'),
		has_table_privilege($1::text, 'booking.outbox', 'select')`, role).Scan(&places, &notices))
	require.True(t, places)
	require.False(t, notices)
}

func TestWhatAMemberOfTheOwnersRoleMigratesBelongsToTheOwner(t *testing.T) {
	t.Parallel()
	db := connect(t, testdb.EmptyURL(t))
	owner, ownerURL := appRole(t, db, []byte("grant create on database "+db.Config().ConnConfig.Database+" to app;\ngrant create on schema public to app;"))
	member, memberURL := appRole(t, db, nil)
	execute(t, db, "create extension btree_gist; grant "+owner+" to "+member)
	asOwner := connect(t, ownerURL)
	execute(t, asOwner, must(schema.SQL("", 1, 1)))

	require.NoError(t, schema.Migrate(t.Context(), connect(t, memberURL), ""))
	require.Equal(t, []string{owner}, catalog(t, db, `select relowner::regrole::text from pg_class where relnamespace = 'booking'::regnamespace
		union select proowner::regrole::text from pg_proc where pronamespace = 'booking'::regnamespace
		union select typowner::regrole::text from pg_type where typnamespace = 'booking'::regnamespace`))
	require.NoError(t, schema.SetOutbox(t.Context(), asOwner, "", true))
	syncOnce(t, asOwner, booking.Store{}, ical.Source{Name: "site", Room: "A"}, day(1), []ical.Event{{Ref: "a", During: day(1)}})
}

func TestTheSchemasOwnerMigratesThoughTheTablesOwnerMayCreateNothing(t *testing.T) {
	t.Parallel()
	db := installed(t, 3)
	owner, _ := appRole(t, db, nil)
	admin, adminURL := appRole(t, db, []byte("grant create on database "+db.Config().ConnConfig.Database+" to app;"))
	execute(t, db, "alter schema booking owner to "+admin+"; grant "+owner+" to "+admin+"; grant usage on schema booking to "+owner)
	for _, object := range catalog(t, db, `select 'table ' || oid::regclass from pg_class where relnamespace = 'booking'::regnamespace and relkind in ('r', 'v')
		union select 'function ' || oid::regprocedure from pg_proc where pronamespace = 'booking'::regnamespace
		union select 'type ' || reltype::regtype from pg_class where relnamespace = 'booking'::regnamespace and relkind = 'c'
		union select 'type ' || oid::regtype from pg_type where typnamespace = 'booking'::regnamespace and typtype in ('d', 'e')`) {
		execute(t, db, "alter "+object+" owner to "+owner)
	}
	t.Cleanup(func() { must(db.Exec(context.Background(), "drop schema booking cascade")) }) // so that both roles can go
	asAdmin := connect(t, adminURL)
	require.NoError(t, schema.Migrate(t.Context(), asAdmin, ""))
	syncOnce(t, asAdmin, booking.Store{}, ical.Source{Name: "site", Room: "A"}, day(1), []ical.Event{{Ref: "a", During: day(1)}})
}

func TestDefaultPrivilegesGiveANewTableToNobody(t *testing.T) {
	t.Parallel()
	db := installed(t, 1)
	role, _ := appRole(t, db, []byte("grant select on booking.reservation_room to app;"))
	execute(t, db, "alter default privileges in schema booking grant all on tables to "+role)
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Equal(t, []string{"allotment SELECT", "reservation_room SELECT", "reservation_stock SELECT", "sync_source SELECT"}, catalog(t, db, `
		select relname || ' ' || privilege_type from pg_class, aclexplode(relacl)
		where relnamespace = 'booking'::regnamespace and relkind = 'r' and grantee = '`+role+`'::regrole`))
}
