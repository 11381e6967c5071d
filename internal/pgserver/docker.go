package pgserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
)

const (
	defaultImage  = "postgres:18-alpine"
	dockerTimeout = 5 * time.Second
)

// findDocker returns nil if a Docker engine answers.
func findDocker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, dockerTimeout)
	defer cancel()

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
	if os.Getenv(client.EnvOverrideHost) != "" {
		c, err := client.New(client.FromEnv)
		if err != nil {
			return err
		}
		defer c.Close()
		_, err = c.Info(ctx, client.InfoOptions{})
		return err
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	return provider.Health(ctx) // closes the provider
}

// startContainer relies on testcontainers' reaper to remove the container if
// the server is never closed.
func startContainer(ctx context.Context) (*Server, error) {
	image := cmp.Or(os.Getenv(EnvImage), defaultImage)
	password := rand.Text()
	container, err := postgres.Run(ctx, image,
		postgres.WithUsername(superuser),
		postgres.WithPassword(password),
		testcontainers.WithCmdArgs("-c", "max_connections="+maxConnections), // the module sets fsync=off
		postgres.BasicWaitStrategies(),
	)
	remove := func() error { return testcontainers.TerminateContainer(container) } // accepts nil
	var hostPort string
	if err == nil {
		hostPort, err = container.PortEndpoint(ctx, "5432/tcp", "")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s in Docker: %w", image, err), remove())
	}
	return &Server{URL: superuserURL(hostPort, password), Source: image + " in Docker", close: remove}, nil
}
