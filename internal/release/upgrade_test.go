package release

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// previous is the commit of the release that has the schema version before the latest.
const previous = "81b6d68"

// checkOut returns a directory with the previous release's files, and testdata/program built against them as "run".
func checkOut(t *testing.T) (dir string) {
	dir = t.TempDir()
	run := func(in string, command ...string) error {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = in
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", command, err, out)
		}
		return nil
	}
	// A copy of the module without its history has no release to check out.
	testdb.NeedTool(t, run("../..", "git", "archive", "--output", filepath.Join(dir, "release.tar"), previous))
	require.NoError(t, run(dir, "tar", "-xf", "release.tar"))
	require.NoError(t, os.CopyFS(filepath.Join(dir, "program"), os.DirFS("testdata/program")))
	require.NoError(t, run(dir, "go", "build", "-buildvcs=false", "-o", "run", "./program"))
	return dir
}

// appRole makes a role with the grants of a manual, and returns its name and URL.
func appRole(t *testing.T, db *pgxpool.Pool, manual []byte) (role, roleURL string) {
	role, password := "app_"+strings.ToLower(rand.Text()), rand.Text()
	execute(t, db, "create role "+role+" login password '"+password+"'; grant "+role+" to current_user")
	t.Cleanup(func() { must(db.Exec(context.Background(), "drop owned by "+role+"; drop role "+role)) })
	for _, grant := range regexp.MustCompile(`(?m)^(grant .*) to app;`).FindAllSubmatch(manual, -1) {
		execute(t, db, string(grant[1])+" to "+role)
	}
	u := must(url.Parse(db.Config().ConnString()))
	u.User = url.UserPassword(role, password)
	return role, u.String()
}

func TestThePreviousReleaseRunsThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	dir := checkOut(t)
	t.Run("under load", func(t *testing.T) { testLoadThroughAnUpgrade(t, dir) })
	t.Run("syncing", func(t *testing.T) { testSyncingThroughAnUpgrade(t, dir) })
}

// The program has no more privileges than its manual gives it, and only its role may execute the functions.
func testLoadThroughAnUpgrade(t *testing.T, dir string) {
	ctx, db := t.Context(), connect(t, testdb.EmptyURL(t))
	itsMigrate := func() {
		out, err := exec.CommandContext(ctx, filepath.Join(dir, "run"), db.Config().ConnString(), "migrate").CombinedOutput()
		require.NoError(t, err, string(out))
	}
	itsMigrate()
	role, roleURL := appRole(t, db, must(os.ReadFile(filepath.Join(dir, "docs/schema.md"))))
	execute(t, db, "revoke execute on all functions in schema booking from public; grant execute on all functions in schema booking to "+role)

	var complaints strings.Builder
	program := exec.CommandContext(ctx, filepath.Join(dir, "run"), roleURL)
	program.Stderr = &complaints
	input, output := must(program.StdinPipe()), bufio.NewScanner(must(program.StdoutPipe()))
	require.NoError(t, program.Start())
	anotherRound := func() {
		fmt.Fprintln(input)
		if !output.Scan() {
			t.Fatal(program.Wait(), complaints.String())
		}
	}
	for range 3 { // a connection settles on its plans at their sixth use
		anotherRound()
	}
	require.NoError(t, schema.Migrate(ctx, db, ""))
	anotherRound()
	itsMigrate() // as after a rollback
	require.NoError(t, schema.SetOutbox(ctx, db, "", true))
	anotherRound()
	require.NoError(t, input.Close())
	require.NoError(t, program.Wait(), complaints.String())

	require.Equal(t, []string{"false"}, catalog(t, db,
		"select distinct has_function_privilege('public', oid, 'execute')::text from pg_proc where pronamespace = 'booking'::regnamespace"))
	// Today's program needs no more privileges than the release's.
	app := connect(t, roleURL)
	must(booking.Book(ctx, app, "A", day(1), full))
	syncOnce(t, app, booking.Store{}, ical.Source{Name: "site", Room: "Z"}, day(1), []ical.Event{{Ref: "a", During: day(1)}})
	require.Len(t, drain(t, app, 50), 50, "the release's writes file notices")
	bookingtest.AssertInvariants(t, app, booking.Store{})
}

func TestAFunctionKeepsItsPrivileges(t *testing.T) {
	t.Parallel()
	db := restored(t, 3)
	execute(t, db, "revoke execute on function booking.purge_v2, booking.swap_v2, booking.allot_v3 from public; create function booking.mine_v4() returns void language sql as ''")
	role, _ := appRole(t, db, nil)
	execute(t, db, "revoke execute on function booking.mine_v4 from public; grant execute on function booking.purge_v2 to "+role+" with grant option")
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	require.Equal(t, []string{"purge_v2", "purge_v4"}, catalog(t, db, `select proname::text from pg_proc
		where pronamespace = 'booking'::regnamespace and has_function_privilege('`+role+`', oid, 'execute with grant option')`))
	require.Equal(t, []string{"allot_v3", "allot_v4", "mine_v4", "purge_v2", "purge_v4", "swap_v2", "swap_v4"}, catalog(t, db,
		"select proname::text from pg_proc where pronamespace = 'booking'::regnamespace and not has_function_privilege('public', oid, 'execute')"))
}

// On a new database, the application's own migration may have run when there were no functions yet but those of the tables.
func TestPrivilegesThatWereSetBeforeTheFunctionsCameApplyToThem(t *testing.T) {
	t.Parallel()
	db := installed(t, 3)
	role, _ := appRole(t, db, nil)
	execute(t, db, "revoke execute on all functions in schema booking from public; grant execute on all functions in schema booking to "+role)
	execute(t, db, must(schema.SQL("", 4, 4)))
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
