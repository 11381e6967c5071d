package pgserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
)

const (
	defaultImage  = "postgres:18-alpine"
	dockerTimeout = 5 * time.Second
	logLines      = 10

	maxStarts  = 6
	startPause = 500 * time.Millisecond

	dockerAdvice = "Docker contexts are not read: for Colima, Rancher Desktop or Podman set DOCKER_HOST, " +
		"and TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE to the socket's path inside its machine"
)

// findDocker returns nil if a Docker engine answers.
func findDocker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, dockerTimeout)
	defer cancel()
	if !testing.Testing() { // in a test, the logger is the user's
		tclog.SetDefault(log.New(io.Discard, "", 0))
	}

	// testcontainers looks for an engine with no deadline, and may panic.
	found := make(chan error, 1)
	go func() {
		defer func() {
			if r := recover(); r != nil {
				found <- fmt.Errorf("%v", r)
			}
		}()
		found <- pingDocker(ctx)
	}()
	select {
	case err := <-found:
		return err
	case <-ctx.Done():
		return fmt.Errorf("no answer: %w", ctx.Err())
	}
}

func pingDocker(ctx context.Context) error {
	// When the engine in DOCKER_HOST is down, testcontainers would go on to
	// others that the user did not choose.
	if host, err := url.Parse(os.Getenv("DOCKER_HOST")); err == nil && (host.Scheme == "unix" || host.Scheme == "tcp") {
		if err := answers(ctx, host.Scheme, cmp.Or(host.Host, host.Path)); err != nil {
			return err
		}
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	return provider.Health(ctx) // closes the provider
}

// answers takes any reply, as an engine that wants TLS refuses this request.
func answers(ctx context.Context, network, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = io.WriteString(conn, "GET /_ping HTTP/1.0\r\n\r\n"); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return err
}

// pastTheReaper repeats a start that fails on the reaper. The packages of one "go test" share
// that, and one of them may find it made by another, but not yet running.
func pastTheReaper(ctx context.Context, start func(context.Context) (*Server, error)) (*Server, error) {
	for n := 1; ; n++ {
		s, err := start(ctx)
		if err == nil || !strings.Contains(err.Error(), "reaper") {
			return s, err
		}
		if n == maxStarts { // it may be unable to reach the engine's socket
			return nil, fmt.Errorf("%w\n%s", err, dockerAdvice)
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Duration(n) * startPause):
		}
	}
}

// startContainer relies on testcontainers' reaper to remove the container if
// the server is never closed.
func startContainer(ctx context.Context) (*Server, error) {
	image, password := cmp.Or(os.Getenv(EnvImage), defaultImage), rand.Text()
	container, err := postgres.Run(ctx, image,
		postgres.WithUsername(superuser), postgres.WithPassword(password),
		testcontainers.WithCmdArgs("-c", "max_connections="+maxConnections), postgres.BasicWaitStrategies())
	remove := func() error { return testcontainers.TerminateContainer(container) } // accepts nil
	var hostPort string
	if err == nil {
		hostPort, err = container.PortEndpoint(ctx, "5432/tcp", "")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s in Docker: %w%s", image, err, endOfLog(ctx, container)), remove())
	}
	return &Server{URL: superuserURL(hostPort, password), Source: image + " in Docker", close: remove}, nil
}

// endOfLog returns the last lines that a container has logged, to follow an error's text.
func endOfLog(ctx context.Context, container *postgres.PostgresContainer) string {
	if container == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dockerTimeout) // the start may have used up its time
	defer cancel()
	logs, err := container.Logs(ctx)
	if err != nil {
		return ""
	}
	defer logs.Close()
	text, _ := io.ReadAll(logs) // part of a log is better than none
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "\nthe end of its log:\n" + strings.Join(lines[max(0, len(lines)-logLines):], "\n")
}
