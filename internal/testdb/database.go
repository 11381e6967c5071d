package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/internal/sqlname"
)

// emptyTemplate accepts no connections, so unlike template1 it is never busy
// and holds nothing that an administrator added.
const emptyTemplate = "template0"

// A server is where databases are made.
type server struct{ admin url.URL }

// parseServer drops the parsers' errors, which can quote the password.
func parseServer(rawURL string) (server, error) {
	invalid := fmt.Errorf("%s is not a valid URL of the form postgres://user:password@host:port/database", pgserver.EnvURL)
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return server{}, invalid
	}
	if _, err := pgx.ParseConfig(rawURL); err != nil {
		return server{}, invalid
	}
	return server{admin: *u}, nil
}

// with lends fn a connection to the database at rawURL. It does not take the
// test's context, which is cancelled before cleanups run.
func with(rawURL string, fn func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), adminTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, rawURL)
	if err != nil {
		return err
	}
	return errors.Join(fn(ctx, conn), conn.Close(ctx))
}

func (s server) exec(sql string) error {
	return with(s.admin.String(), func(ctx context.Context, conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
		return nil
	})
}

func (s server) clone(template string) (database, error) {
	db := database{server: s, name: "booking_test_" + strings.ToLower(rand.Text())}
	return db, with(s.admin.String(), func(ctx context.Context, conn *pgx.Conn) error {
		// Copying the files is the cheaper way, unless each of them then has to be flushed to disk.
		var strategy string
		err := conn.QueryRow(ctx, "select case current_setting('fsync') when 'off' then 'file_copy' else 'wal_log' end", pgx.QueryExecModeExec).Scan(&strategy)
		if err == nil {
			_, err = conn.Exec(ctx, "create database "+quote(db.name)+" template "+quote(template)+" strategy "+strategy)
		}
		if err != nil {
			return fmt.Errorf("create database from %s: %w", template, err)
		}
		return nil
	})
}

type database struct {
	server server
	name   string
}

func (db database) url() string {
	u := db.server.admin
	u.Path, u.RawPath = "/"+db.name, ""
	// These would override the path. The rest is kept as it was written, since
	// Go and libpq differ on how a space is encoded.
	var query []string
	for param := range strings.SplitSeq(u.RawQuery, "&") {
		if key, _, _ := strings.Cut(param, "="); key != "dbname" && key != "database" {
			query = append(query, param)
		}
	}
	u.RawQuery = strings.Join(query, "&")
	return u.String()
}

func (db database) drop() error {
	return db.server.exec("drop database if exists " + quote(db.name) + " with (force)")
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// Stamped names today's functions and types in a test's own SQL, which writes them as the source does: fn.move.
func Stamped(sql string) string { return sqlname.Render(sql, "", sqlname.Version) }
