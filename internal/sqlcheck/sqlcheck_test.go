package sqlcheck

import (
	"flag"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/testdb"
)

var withExtension = flag.Bool("plpgsql_check", false, "run plpgsql_check, which the server must have")

// A polymorphic function is checked for each operation.
const complaints = `
	select format('%s, line %s: %s: %s', f.oid::regprocedure, c.lineno, c.level, concat_ws(': ', c.message, c.detail))
	from pg_proc f join pg_language l on l.oid = f.prolang and l.lanname = 'plpgsql'
	left join pg_proc operation on 'anyelement'::regtype = any (f.proargtypes) and operation.proname ~ '^operate_v',
		plpgsql_check_function_tb(f.oid, fatal_errors => false, other_warnings => true, extra_warnings => true,
			anyelememttype => coalesce(operation.proargtypes[1]::regtype, 'integer')) c
	where f.pronamespace = 'booking'::regnamespace`

// A function is in use if an entry point, a view or an index calls it, or one that is in use does.
const unused = `
	with recursive function as (
		select oid, proname, prorettype, regexp_replace(prosrc, '--.*', '', 'gn') as code from pg_proc where pronamespace = 'booking'::regnamespace
	), used as (
		select * from function where prorettype = pg_typeof(null::fn.reply) or oid in (select refobjid from pg_depend where refclassid = 'pg_proc'::regclass)
		union
		select called.* from used join function called on strpos(used.code, 'booking.' || called.proname || '(') > 0
	)
	select oid::regprocedure::text from function where oid not in (select oid from used) order by 1`

func findings(t *testing.T, db *pgxpool.Pool, query string) []string {
	t.Helper()
	rows, _ := db.Query(t.Context(), testdb.Stamped(query))
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return found
}

func execute(t *testing.T, db *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), testdb.Stamped(sql))
	require.NoError(t, err)
}

func TestPlpgsqlCheckHasNoComplaint(t *testing.T) {
	if !*withExtension {
		t.Skip(`a lint, which "make check-sql" runs`)
	}
	db := testdb.Pool(t)
	execute(t, db, "create extension plpgsql_check")
	for _, complaint := range findings(t, db, complaints) {
		t.Error(complaint)
	}

	execute(t, db, `
		create function booking.faulty() returns void language plpgsql as 'begin perform no_column from booking.pool; end';
		create function booking.untidy() returns void language plpgsql as 'declare spare integer; begin end'`)
	assert.Subset(t, findings(t, db, complaints), []string{
		`booking.faulty(), line 1: error: column "no_column" does not exist`, `booking.untidy(), line 1: warning: unused variable "spare"`,
	}, "the check can fail")
}

// A migration leaves the bodies unchecked, and plpgsql_check reads only PL/pgSQL.
func TestTheServerAcceptsEveryFunctionInSQL(t *testing.T) {
	const validate = `select fmgr_sql_validator(f.oid) from pg_proc f join pg_language l on l.oid = prolang
		where lanname = 'sql' and pronamespace = 'booking'::regnamespace`
	db := testdb.Pool(t)
	execute(t, db, validate)

	execute(t, db, "set local check_function_bodies = off; create function booking.faulty() returns void language sql as 'select no_column'")
	_, err := db.Exec(t.Context(), validate)
	assert.ErrorContains(t, err, `column "no_column" does not exist`, "the check can fail")
}

func TestEveryFunctionIsCalled(t *testing.T) {
	db := testdb.Pool(t)
	require.Empty(t, findings(t, db, unused))

	execute(t, db, `
		create function booking.ping() returns void language plpgsql as 'begin perform booking.pong(); end';
		create function booking.pong() returns void language plpgsql as 'begin perform booking.ping(); end';
		create function booking.mention() returns fn.reply language sql as 'select null::json -- booking.ping()'`)
	assert.Equal(t, []string{"booking.ping()", "booking.pong()"}, findings(t, db, unused), "the check can fail")
}

// With the caller's rights, no search_path can give a caller more than it has. The manual says so.
func TestNoFunctionRunsWithItsOwnersRights(t *testing.T) {
	assert.Empty(t, findings(t, testdb.Pool(t), "select proname::text from pg_proc where pronamespace = 'booking'::regnamespace and prosecdef"))
}

// sqlc takes a type and an array of it for the same, and refuses the schema.
func TestNoTwoOverloadsDifferOnlyByAnArray(t *testing.T) {
	const twins = `select proname::text from pg_proc where pronamespace = 'booking'::regnamespace
		group by proname, replace(oidvectortypes(proargtypes), '[]', '') having count(*) > 1`
	db := testdb.Pool(t)
	require.Empty(t, findings(t, db, twins))

	execute(t, db, `create function booking.twin(text) returns void language sql as ''; create function booking.twin(text[]) returns void language sql as ''`)
	assert.Equal(t, []string{"twin"}, findings(t, db, twins), "the check can fail")
}
