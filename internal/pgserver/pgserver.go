// Package pgserver finds or starts a PostgreSQL server for tests, examples and
// benchmarks. What it starts goes away with this process.
package pgserver

import (
	"context"
	"fmt"
	"net/url"
	"os"
)

// The environment variables that choose a server.
const (
	EnvURL   = "BOOKING_TEST_DATABASE_URL" // a running server, for tests
	EnvImage = "BOOKING_TEST_IMAGE"        // the image that Docker runs
	EnvBin   = "BOOKING_TEST_PG_BIN"       // the directory of initdb and postgres
)

const (
	superuser      = "postgres"
	maxConnections = "1100" // for 32 parallel tests, each with a full pool
	minMajor       = 15
	readyMessage   = "database system is ready to accept connections"
)

// A Server is a running PostgreSQL server.
type Server struct {
	URL    string // holds a password: never print it
	Source string // where the server came from, fit to print
	close  func() error
}

// Close removes the server if Find started it.
func (s *Server) Close() error { return s.close() }

// Find returns the server named by the environment variable urlEnv, or else
// starts one in Docker, or else from installed binaries. Setting EnvBin asks
// for those binaries, so Docker is then not tried.
//
// A source that is there but fails is an error: moving on to the next would
// quietly run another version than the one asked for.
func Find(ctx context.Context, urlEnv string) (*Server, error) {
	if u := os.Getenv(urlEnv); u != "" {
		return &Server{URL: u, Source: urlEnv, close: func() error { return nil }}, nil
	}
	noDocker := fmt.Errorf("not tried, as %s is set", EnvBin)
	if os.Getenv(EnvBin) == "" {
		if noDocker = findDocker(ctx); noDocker == nil {
			return pastTheReaper(ctx, startContainer)
		}
	}
	bin, noBinaries := binDir()
	if noBinaries != nil {
		return nil, fmt.Errorf(`no PostgreSQL server; provide one of these:
  1. a server's URL in %s (not set)
  2. a running Docker engine (%w)
     %s
  3. installed PostgreSQL binaries (%w)`, urlEnv, noDocker, dockerAdvice, noBinaries)
	}
	c, err := StartCluster(ctx, Options{})
	if err != nil {
		return nil, err
	}
	return &Server{URL: c.URL(), Source: "a throwaway cluster from " + bin, close: c.Close}, nil
}

func superuserURL(hostPort, password string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, password),
		Host:     hostPort,
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}
