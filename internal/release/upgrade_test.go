package release

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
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
const previous = "04e2176"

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

// runPrevious runs one command of the previous release's program.
func runPrevious(t *testing.T, dir string, db *pgxpool.Pool, command string, events ...ical.Event) {
	t.Helper()
	run := exec.CommandContext(t.Context(), filepath.Join(dir, "run"), db.Config().ConnString(), command)
	run.Stdin = bytes.NewReader(must(json.Marshal(events)))
	out, err := run.CombinedOutput()
	require.NoError(t, err, string(out))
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
	testdb.Large(t)
	t.Parallel()
	dir := checkOut(t)
	t.Run("under load", func(t *testing.T) { testLoadThroughAnUpgrade(t, dir) })
	t.Run("syncing", func(t *testing.T) { testSyncingThroughAnUpgrade(t, dir) })
	t.Run("after its own upgrade", func(t *testing.T) { testAnUpgradeAfterAnUpgrade(t, dir) })
}

// The program has no more privileges than its manual gives it, and only its role may execute the functions.
func testLoadThroughAnUpgrade(t *testing.T, dir string) {
	ctx, db := t.Context(), connect(t, testdb.EmptyURL(t))
	runPrevious(t, dir, db, "migrate")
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
	runPrevious(t, dir, db, "migrate") // as after a rollback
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
