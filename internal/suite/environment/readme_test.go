package environment

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/testdb"
)

func TestTheReadmeProgramPrintsWhatTheReadmeSays(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../../README.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```go\n(package main\n.*?)```\\s*```text\n(.*?)```").FindSubmatch(readme)
	require.NotNil(t, blocks)
	program := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(program, blocks[1], 0o600))

	run := exec.CommandContext(t.Context(), "go", "run", program)
	run.Env = append(os.Environ(), "DATABASE_URL="+testdb.EmptyURL(t))
	output, err := run.CombinedOutput()
	require.NoError(t, err, string(output))
	require.Equal(t, string(blocks[2]), string(output))
}
