package release

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

var record = flag.Bool("record", false, "write the files of the latest schema version, which must be unreleased")

// A snapshot is what a release read from the database that it dumped.
type snapshot struct {
	SQLDigest    string                         `json:"sql_digest"` // of the version's migration, with its functions
	Reservations []booking.Reservation          `json:"reservations"`
	History      map[booking.ID][]booking.Entry `json:"history"`
	Notices      []booking.Notice               `json:"notices,omitempty"`
}

// addStocks fills in Entry.Stock, which releases before version 3 lacked. Until then a reservation kept its stock.
func (s snapshot) addStocks() {
	for _, r := range s.Reservations {
		for i := range s.History[r.ID] {
			s.History[r.ID][i].Stock = r.Stock
		}
	}
	for i, n := range s.Notices {
		s.Notices[i].Entry.Stock = n.Reservation.Stock
	}
}

// addChangedAt fills in Reservation.ChangedAt, which releases before version 4 lacked.
func (s snapshot) addChangedAt() {
	for i, r := range s.Reservations {
		s.Reservations[i].ChangedAt = s.History[r.ID][r.Version-1].At
	}
	for i, n := range s.Notices {
		s.Notices[i].Reservation.ChangedAt = n.Entry.At
	}
}

func path(version int, extension string) string {
	return fmt.Sprintf("testdata/schema-%d.%s", version, extension)
}

func connect(t *testing.T, url string) *pgxpool.Pool {
	t.Helper()
	db, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// recorded is the last version that has a dump. The latest has none until it is released.
func recorded() int { return len(must(filepath.Glob("testdata/schema-*.sql"))) }

// restored has a release's dump: its tables, functions and data.
func restored(t *testing.T, version int) *pgxpool.Pool {
	t.Helper()
	db := connect(t, testdb.EmptyURL(t))
	execute(t, db, string(must(os.ReadFile(path(version, "sql")))))
	db.Reset() // the dump changed its session's settings
	return db
}

func drain(t *testing.T, db *pgxpool.Pool, limit int) (notices []booking.Notice) {
	t.Helper()
	require.NoError(t, booking.Retry(t.Context(), db, func(tx pgx.Tx) (err error) {
		notices, err = booking.Store{}.Drain(t.Context(), tx, limit)
		return err
	}))
	return notices
}

// A token is a string, a quoted name, a comment, a word, or any other character but a space.
var token = regexp.MustCompile(`'(?:[^']|'')*'|"[^"]*"|--.*|\w+|\S`)

// digest identifies SQL whatever its comments and spacing are, in the bodies of functions too.
func digest(sql string) string {
	code := slices.DeleteFunc(token.FindAllString(sql, -1), func(token string) bool { return strings.HasPrefix(token, "--") })
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(code, " "))))
}

func latestDigest() string { return digest(must(schema.SQL("", schema.Latest(), schema.Latest()))) }

func TestOnlyAChangeOfCodeNeedsANewVersion(t *testing.T) {
	const sql = "as $$ begin -- the guest's\n  return f(a, 'b -- c'); end $$"
	require.Equal(t, digest(sql), digest("-- It's new.\nas $$\nbegin\n\treturn f( a,'b -- c' );\nend $$"))
	for old, changed := range map[string]string{"f(a": "f(b", "-- c": "-- d", "b --": "b  --", "return f": "returnf", "'s\n": "'s"} {
		require.NotEqual(t, digest(sql), digest(strings.Replace(sql, old, changed, 1)), changed)
	}
}

func take(t *testing.T, db *pgxpool.Pool) snapshot {
	t.Helper()
	shot := snapshot{History: map[booking.ID][]booking.Entry{}}
	for _, s := range stores(dumpedAt) {
		page, err := s.List(t.Context(), db, booking.Filter{})
		require.NoError(t, err)
		for _, r := range page.Reservations {
			shot.Reservations = append(shot.Reservations, r)
			shot.History[r.ID], err = s.History(t.Context(), db, r.ID)
			require.NoError(t, err)
		}
	}
	shot.Notices = drain(t, db, 1000)
	return shot
}

func write(t *testing.T) {
	require.NoFileExists(t, path(schema.Latest(), "sql"), "this version is recorded; if it is not released yet, delete its files first")
	url := bookingtest.NewURL(t)
	db := connect(t, url)
	fill(t, db)
	fillVersion2(t, db)
	fillVersion3(t, db)
	fillVersion4(t, db)
	dump, err := exec.CommandContext(t.Context(), testdb.PgDump(t, url), "--inserts", "--no-owner", url).Output()
	require.NoError(t, err)
	dump = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|--( (Name|Data for Name): .*)?|)\n`).ReplaceAll(dump, nil) // psql's commands, and padding
	taken := take(t, db)
	taken.SQLDigest = latestDigest()
	shot, err := json.MarshalIndent(taken, "", "\t")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path(schema.Latest(), "sql"), dump, 0o644))
	require.NoError(t, os.WriteFile(path(schema.Latest(), "json"), append(shot, '\n'), 0o644))
}

func TestEveryReleasedSchemaOpens(t *testing.T) {
	if *record {
		write(t)
	}
	require.GreaterOrEqual(t, recorded(), schema.Latest()-1)
	for version := 1; version <= recorded(); version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			db := restored(t, version)
			require.NoError(t, schema.Migrate(t.Context(), db, ""))

			var want, got snapshot
			require.NoError(t, json.Unmarshal(must(os.ReadFile(path(version, "json"))), &want))
			read, err := json.MarshalIndent(take(t, db), "", "\t") // as when recorded, which respaces metadata
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(read, &got))
			if version == schema.Latest() {
				require.Equal(t, want.SQLDigest, latestDigest(), "this version is released, so a change to the SQL must start a new one: see CONTRIBUTING.md")
			}
			want.SQLDigest = ""
			if version < 3 {
				want.addStocks()
			}
			if version < 4 {
				want.addChangedAt()
			}
			require.Equal(t, want, got)

			if version >= 2 {
				carryOnVersion2(t, db)
			}
			if version >= 3 {
				carryOnVersion3(t, db)
			}
			if version >= 4 {
				carryOnVersion4(t, db)
			}
			carryOn(t, db)
			bookingtest.AssertInvariants(t, db, booking.Store{Now: func() time.Time { return dumpedAt }})
		})
	}
}
