package pgserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindGivesUpOnASilentDocker(t *testing.T) {
	silent, err := net.Listen("unix", withoutDocker(t))
	require.NoError(t, err)
	defer silent.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, findDocker(ctx), context.DeadlineExceeded)
}

func TestAStartIsRepeatedOnlyForTheReaper(t *testing.T) {
	for failure, wantStarts := range map[string]int{
		`create container: reaper: from container "1": wait for reaper 1: unexpected container status "created"`: 2,
		"create container: pull access denied": 1,
	} {
		starts := 0
		_, err := pastTheReaper(t.Context(), func(context.Context) (*Server, error) {
			if starts++; starts == 1 {
				return nil, errors.New(failure)
			}
			return &Server{}, nil
		})
		assert.Equal(t, wantStarts, starts)
		assert.Equal(t, wantStarts == 2, err == nil)
	}
}

// rateLimitedEngine stands in for a Docker engine that has no images, and can pull none.
func rateLimitedEngine(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/images/create"):
		http.Error(w, `{"message": "toomanyrequests"}`, http.StatusForbidden)
	case strings.Contains(r.URL.Path, "/images/"):
		http.Error(w, `{"message": "no such image"}`, http.StatusNotFound)
	case strings.HasSuffix(r.URL.Path, "/networks"):
		fmt.Fprint(w, `[{"Name": "bridge"}]`)
	default:
		fmt.Fprint(w, `{}`)
	}
}

// testcontainers reads its settings once, so the start runs in a process of its own.
func TestAFailedPullNamesItsCauseAndPrintsNoPassword(t *testing.T) {
	const envChild, password = "PGSERVER_TEST_PULL", "registry-password"
	if os.Getenv(envChild) != "" {
		_, err := Find(t.Context(), testEnvURL)
		fmt.Println(err)
		return
	}
	engine := httptest.NewServer(http.HandlerFunc(rateLimitedEngine))
	defer engine.Close()

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = []string{
		envChild + "=1", "HOME=" + t.TempDir(), "DOCKER_HOST=tcp://" + engine.Listener.Addr().String(),
		`DOCKER_AUTH_CONFIG={"auths": {"registry.invalid": {"username": "me", "password": "` + password + `"}}}`,
	}
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "toomanyrequests")
	assert.NotContains(t, string(output), password)
	assert.NotContains(t, string(output), "Colima")
}
