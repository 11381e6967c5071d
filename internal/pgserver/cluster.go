package pgserver

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net"
	"path/filepath"
	"strconv"

	"github.com/booking/booking/internal/tether"
)

// Options configure a Cluster. The zero value is fast rather than durable.
type Options struct {
	Fsync    bool     // flush commits to disk, as a production server does
	Settings []string // each "name=value"; they override the defaults
}

// A Cluster is a throwaway server on loopback, run from installed binaries.
// Stop, Start and Close must not be called concurrently.
type Cluster struct {
	bin      string
	options  Options
	password string
	port     int
	dir      *tether.Dir
	server   *tether.Process
}

// StartCluster creates and starts a cluster. The context bounds only the start.
func StartCluster(ctx context.Context, options Options) (*Cluster, error) {
	bin, err := binDir()
	if err != nil {
		return nil, errors.Join(errors.New("no PostgreSQL binaries"), err)
	}
	dir, err := tether.NewDir("booking-postgres-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{bin: bin, options: options, password: rand.Text(), dir: dir}
	if err = c.initdb(ctx); err == nil {
		c.port, err = tether.OnFreePort(func(port int) error { return c.start(ctx, port) })
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return c, nil
}

// URL is the superuser's URL for the database postgres. It holds a password.
func (c *Cluster) URL() string {
	return superuserURL(net.JoinHostPort("127.0.0.1", strconv.Itoa(c.port)), c.password)
}

// Stop ends the server at once and without a checkpoint, as a crash would.
func (c *Cluster) Stop() { c.server.Quit() }

// Start follows Stop. It returns when the server has recovered, at the same URL.
func (c *Cluster) Start(ctx context.Context) error { return c.start(ctx, c.port) }

// Close ends the server and removes its files.
func (c *Cluster) Close() error { return c.dir.Close() }

// quickVerifier returns a password as the server stores it for SCRAM, but hashed once and not 4,096 times. The server repeats
// that work for every connection, and a random password does not need it.
func quickVerifier(password string) string {
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	salt, encode := rand.Text(), base64.StdEncoding.EncodeToString
	salted := mac([]byte(password), salt+"\x00\x00\x00\x01")
	stored := sha256.Sum256(mac(salted, "Client Key"))
	return "SCRAM-SHA-256$1:" + encode([]byte(salt)) + "$" + encode(stored[:]) + ":" + encode(mac(salted, "Server Key"))
}

func (c *Cluster) initdb(ctx context.Context) error {
	if err := c.dir.WriteFile("password", quickVerifier(c.password)); err != nil {
		return err
	}
	args := []string{
		"--pgdata=data", "--encoding=UTF8", "--locale=C",
		"--username=" + superuser, "--pwfile=password", "--auth=password", // SCRAM would cost a client under the race detector more than most tests do
	}
	if !c.options.Fsync {
		args = append(args, "--no-sync")
	}
	return c.dir.Run(ctx, filepath.Join(c.bin, "initdb"), args...)
}

func (c *Cluster) start(ctx context.Context, port int) error {
	args := []string{"-D", "data", "-p", strconv.Itoa(port)}
	defaults := []string{
		"listen_addresses=127.0.0.1",
		"unix_socket_directories=",
		"logging_collector=off", // some distributions switch it on, and the server's log is how we know that it is ready
		"log_destination=stderr",
		"max_connections=" + maxConnections,
		"fsync=" + strconv.FormatBool(c.options.Fsync),
	}
	if !c.options.Fsync { // it need not survive a crash of the machine, or feed a standby
		defaults = append(defaults, "wal_level=minimal", "max_wal_senders=0", "full_page_writes=off")
	}
	for _, setting := range append(defaults, c.options.Settings...) {
		args = append(args, "-c", setting)
	}
	server, err := c.dir.Start(ctx, readyMessage, filepath.Join(c.bin, "postgres"), args...)
	if err != nil {
		return err
	}
	c.server = server
	return nil
}
