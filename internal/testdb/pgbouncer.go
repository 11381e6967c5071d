package testdb

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking/internal/tether"
)

const pgBouncerConfig = `[databases]
pooled = host=%s port=%d dbname=%s

[pgbouncer]
pool_mode = transaction
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = %s
auth_file = users.txt
default_pool_size = %d
max_client_conn = 300
server_tls_sslmode = prefer
`

// PgBouncer starts a PgBouncer in transaction mode in front of the database at
// databaseURL, and returns the URL to reach it by. It ends with the test.
//
// Before 1.21 PgBouncer does not track prepared statements, so connect with a
// query mode that keeps none, such as pgx.QueryExecModeExec.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // Debian's place for it is on root's PATH only
	}
	NeedTool(t, err)
	dir, err := tether.NewDir("booking-pgbouncer-")
	keep(t, func() error { return dir.Close() }, err)

	ctx, cancel := context.WithTimeout(t.Context(), adminTimeout)
	defer cancel()
	pooledURL, process, err := startPgBouncer(ctx, dir, program, databaseURL)
	// Old versions answer the SIGQUIT from dir.Close with a core dump.
	keep(t, func() error { process.Kill(); return nil }, err)
	return pooledURL
}

func startPgBouncer(ctx context.Context, dir *tether.Dir, program, databaseURL string) (string, *tether.Process, error) {
	db, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		return "", nil, err
	}
	if err := dir.WriteFile("users.txt", enclose(`"`, db.User)+" "+enclose(`"`, db.Password)+"\n"); err != nil {
		return "", nil, err
	}
	auth := "scram-sha-256"
	if db.Password == "" {
		auth = "trust"
	}

	var process *tether.Process
	port, err := tether.OnFreePort(func(port int) error {
		config := fmt.Sprintf(pgBouncerConfig, enclose("'", db.Host), db.Port, enclose("'", db.Database), port, auth, poolSize)
		err := dir.WriteFile("pgbouncer.ini", config)
		if err == nil {
			process, err = dir.Start(ctx, "process up", program, "pgbouncer.ini")
		}
		return err
	})
	pooled := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(db.User, db.Password),
		Host:     net.JoinHostPort("127.0.0.1", strconv.Itoa(port)),
		Path:     "/pooled",
		RawQuery: "sslmode=disable",
	}
	return pooled.String(), process, err
}

// enclose quotes s as PgBouncer's files do, by doubling the mark.
func enclose(mark, s string) string {
	return mark + strings.ReplaceAll(s, mark, mark+mark) + mark
}
