package stacks

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golang-migrate/migrate/v4"
	_ "github.com/golang-migrate/migrate/v4/database/postgres"
	_ "github.com/golang-migrate/migrate/v4/source/file"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func bookingMigration(number int64, from, to int) *goose.Migration {
	return goose.NewGoMigration(number, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		text, err := schema.SQL("", from, to)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, text)
		return err
	}}, nil)
}

// shell runs a script of the manual in a directory, with the clients of the database's server and with more settings.
func shell(t *testing.T, dir, url, script string, settings ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	path := strings.Join([]string{filepath.Join(dir, "bin"), filepath.Dir(testdb.PgDump(t, url)), os.Getenv("PATH")}, string(os.PathListSeparator))
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "PATH="+path, "DATABASE_URL="+url), settings...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// inDirectory returns a new directory with one file.
func inDirectory(t *testing.T, name, text string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return dir
}

func connectTo(t *testing.T, url string) *Fixture {
	return SetupOn(t, Connect(t, url, func(*pgxpool.Config) {}), booking.Store{})
}

func TestEachMigrationToolInstallsAndUpgrades(t *testing.T) {
	files := map[string][]string{} // the code in each row of the manual's table
	for _, row := range rows(t, section(t, "stacks.md", "Migration tools")) {
		files[row[0]] = spans(row[1])
	}
	require.Len(t, files, 3)
	text := func(from int) string { return must(schema.SQL("", from, schema.Latest())) }
	for name, tool := range map[string]func(t *testing.T, url string, from int){
		"goose in Go": func(t *testing.T, url string, from int) {
			must(must(goose.NewProvider(goose.DialectPostgres, openSQL(t, "pgx's stdlib", url), nil,
				goose.WithGoMigrations(bookingMigration(1, from, schema.Latest())))).Up(t.Context()))
		},
		"goose from a file": func(t *testing.T, url string, from int) {
			lines := files["goose"]
			dir := inDirectory(t, "1_booking.sql", strings.Join([]string{lines[0], lines[1], text(from), lines[2]}, "\n"))
			must(must(goose.NewProvider(goose.DialectPostgres, openSQL(t, "lib/pq", url), os.DirFS(dir))).Up(t.Context()))
		},
		"golang-migrate": func(t *testing.T, url string, from int) {
			m := must(migrate.New("file://"+inDirectory(t, files["golang-migrate"][0], text(from)), url))
			defer m.Close()
			require.NoError(t, m.Up())
		},
		"psql": func(t *testing.T, url string, from int) {
			shell(t, inDirectory(t, "booking.sql", text(from)), url, files["psql"][0]+` "$DATABASE_URL"`)
		},
	} {
		for _, from := range []int{1, schema.Latest()} {
			t.Run(fmt.Sprint(name, " from ", from-1), func(t *testing.T) {
				t.Parallel()
				url := testdb.EmptyURL(t)
				f, had := connectTo(t, url), 0
				if from > 1 {
					must(f.DB.Exec(f.Ctx, read(fmt.Sprintf("../release/testdata/schema-%d.sql", from-1))))
					f.DB.Reset() // the dump has changed its session's settings
					had = f.Count("booking.reservation")
				}
				tool(t, url, from)
				f.Equal(had, f.Count("booking.reservation"))
				f.Equal(schema.Latest(), Scalar[int](f, f.DB, "select max(version) from booking.booking_version"))
				f.BlockedBy(f.Book("new", 10, 11).ID, "new", 10, 11)
			})
		}
	}
}

func TestTheManualsDumpRestoresWhereverTheExtensionIs(t *testing.T) {
	recipe := block(t, section(t, "operating.md", "Copying a database"), "sh")
	const elsewhere = "create schema extensions; create extension btree_gist schema extensions"
	for name, prepare := range map[string]struct{ old, new string }{
		"in public": {}, "elsewhere": {old: elsewhere}, "elsewhere in the new database": {new: elsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			oldURL, newURL := testdb.EmptyURL(t), testdb.EmptyURL(t)
			old, restored := connectTo(t, oldURL), connectTo(t, newURL)
			old.Exec(prepare.old)
			restored.Exec(prepare.new)
			old.NoError(schema.Migrate(old.Ctx, old.DB, ""))
			x := old.Book("A", 10, 11)

			shell(t, t.TempDir(), oldURL, recipe, "OLD="+oldURL, "NEW="+newURL)
			restored.Equal(x, restored.Get(x.ID))
			restored.ErrorIs(booking.Classify(Failure(restored.DB.Exec(restored.Ctx, RawBooking, "A", At(10), At(11)))), booking.ErrAlreadyBooked)
		})
	}
}

func TestTheManualsSqlcRecipeGeneratesCodeThatRuns(t *testing.T) {
	t.Parallel()
	recipe, url := section(t, "stacks.md", "sqlc"), testdb.EmptyURL(t)
	dir := inDirectory(t, "sqlc.yaml", block(t, recipe, "yaml"))
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/sqlc")))
	out := shell(t, dir, url, `
		CGO_ENABLED=0 GOBIN=$PWD/bin go install github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
		go build -C "$LIBRARY" -o "$PWD/bin" ./cmd/booking
		`+block(t, recipe, "sh")+`
		sqlc generate
		cat migrations/*.sql | psql --single-transaction -v ON_ERROR_STOP=1 -f - "$DATABASE_URL"
		go mod init example.test/app
		go mod edit -replace github.com/booking/booking="$LIBRARY"
		go mod tidy
		go run .`, "LIBRARY="+must(filepath.Abs("../..")))
	require.True(t, strings.HasSuffix(out, "\norder 1 has [A] 2027-06-07 10:00/11:00 UTC\n"), out)
}
