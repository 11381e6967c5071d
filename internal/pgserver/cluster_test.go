package pgserver

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func value(t *testing.T, conn *pgx.Conn, sql string) (s string) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&s))
	return s
}

// needBinaries lets the suite pass on a machine whose server is a URL or Docker.
// With no server at all, the other packages' tests fail.
func needBinaries(t *testing.T) string {
	t.Helper()
	bin, err := binDir()
	if err != nil && os.Getenv(EnvBin) == "" {
		t.Skipf("this tests installed binaries: %v", err)
	}
	require.NoError(t, err)
	return bin
}

func assertNothingLeft(t *testing.T, tmp string) {
	t.Helper()
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestFindFallsThroughToBinaries(t *testing.T) {
	t.Setenv("PATH", needBinaries(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv(EnvBin, "")
	withoutDocker(t)
	tmp := sharedTempDir(t)
	t.Setenv("TMPDIR", tmp)

	s, err := Find(t.Context(), testEnvURL)
	require.NoError(t, err)
	conn := connect(t, s.URL)
	for setting, want := range map[string]string{
		"listen_addresses": "127.0.0.1", "server_encoding": "UTF8", "max_connections": "1100", "fsync": "off",
	} {
		assert.Equal(t, want, value(t, conn, "show "+setting), setting)
	}

	for n := 0; n < 10*32 && !testing.Short(); n++ { // ten tests' full pools
		connect(t, s.URL)
	}

	u, err := url.Parse(s.URL)
	require.NoError(t, err)
	u.User = url.UserPassword(superuser, "wrong")
	_, err = pgx.Connect(t.Context(), u.String())
	var refusal *pgconn.PgError
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, pgerrcode.InvalidPassword, refusal.Code)

	require.NoError(t, s.Close())
	assert.Error(t, conn.Ping(t.Context()))
	assertNothingLeft(t, tmp)
}

func TestClusterRecoversAtTheSameURL(t *testing.T) {
	needBinaries(t)
	c, err := StartCluster(t.Context(), Options{Fsync: true, Settings: []string{"max_connections=17"}})
	require.NoError(t, err)
	defer c.Close()
	url := c.URL()
	conn := connect(t, url)
	_, err = conn.Exec(t.Context(), "create table logged as select 1; create unlogged table unlogged as select 1")
	require.NoError(t, err)

	c.Stop()
	require.Error(t, conn.Ping(t.Context()))
	// Fedora's sample configuration has this, which would hide the line that the start waits for.
	require.NoError(t, c.dir.WriteFile("data/postgresql.auto.conf", "logging_collector = on\nlog_destination = csvlog"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, c.Start(ctx))

	conn = connect(t, url)
	assert.Equal(t, "1", value(t, conn, "select count(*)::text from logged"))
	assert.Equal(t, "0", value(t, conn, "select count(*)::text from unlogged"), "only a crash empties it")
	assert.Equal(t, "on", value(t, conn, "show fsync"))
	assert.Equal(t, "17", value(t, conn, "show max_connections"))
}

func TestFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	needBinaries(t)
	tmp := sharedTempDir(t)
	t.Setenv("TMPDIR", tmp)
	_, err := StartCluster(t.Context(), Options{Settings: []string{"no_such_setting=1"}})
	assert.ErrorContains(t, err, "no_such_setting")
	assertNothingLeft(t, tmp)
}

// The test runs itself as a child that starts a cluster and never closes it.
func TestNothingOutlivesTheProcess(t *testing.T) {
	const envEnding = "PGSERVER_TEST_ENDING"
	if ending := os.Getenv(envEnding); ending != "" {
		c, err := StartCluster(t.Context(), Options{})
		require.NoError(t, err)
		fmt.Println(c.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		if ending == "panic" {
			go panic("on purpose") // as a test timeout does: no cleanup runs
			select {}
		}
		return
	}

	if testing.Short() {
		t.Skip(`it makes four clusters, so "make test-all" runs it`)
	}
	needBinaries(t)
	for _, ending := range []string{"exit", "panic", "kill", "kill during initdb"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			tmp := sharedTempDir(t)
			child := exec.Command(os.Args[0], "-test.run=^TestNothingOutlivesTheProcess$")
			child.Env = append(os.Environ(), envEnding+"="+ending, "TMPDIR="+tmp)
			child.Stderr = new(bytes.Buffer) // Wait reads it to the end, as "go test" does
			stdin, err := child.StdinPipe()
			require.NoError(t, err)
			stdout, err := child.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, child.Start())

			var conn *pgx.Conn
			if ending == "kill during initdb" {
				require.Eventually(t, func() bool {
					begun, _ := filepath.Glob(tmp + "/*/data/PG_VERSION")
					return len(begun) > 0
				}, time.Minute, time.Millisecond)
			} else {
				url, err := bufio.NewReader(stdout).ReadString('\n')
				require.NoError(t, err)
				conn = connect(t, strings.TrimSpace(url))
			}

			if strings.HasPrefix(ending, "kill") {
				require.NoError(t, child.Process.Kill())
			}
			require.NoError(t, stdin.Close())
			assert.Equal(t, ending == "exit", child.Wait() == nil, "standard error: %s", child.Stderr)

			assertNothingLeft(t, tmp)
			if conn != nil {
				assert.Error(t, conn.Ping(t.Context()))
			}
		})
	}
}
