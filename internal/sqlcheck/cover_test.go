package sqlcheck

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/internal/suite/fixture"
)

var cover = flag.Bool("sqlcover", false, "list the PL/pgSQL statements that no test runs; needs installed binaries with plpgsql_check")

func TestCoverage(t *testing.T) {
	if !*cover {
		t.Skip(`a report, which "make cover-sql" prints`)
	}
	cluster, err := pgserver.StartCluster(t.Context(), pgserver.Options{
		Settings: []string{"shared_preload_libraries=plpgsql,plpgsql_check", "plpgsql_check.profiler=on"},
	})
	require.NoError(t, err)
	defer cluster.Close()
	dir := t.TempDir()
	suite := exec.CommandContext(t.Context(), "go", "test", "-count=1", "../suite/...", "../../examples/hotel", "../../examples/boxoffice")
	suite.Env = append(os.Environ(), pgserver.EnvURL+"="+cluster.URL(), fixture.EnvProfile+"="+dir)
	out, err := suite.CombinedOutput()
	require.NoError(t, err, string(out))

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	ran := map[string]bool{} // by statement
	for _, file := range files {
		profile, err := os.ReadFile(filepath.Join(dir, file.Name()))
		require.NoError(t, err)
		for line := range strings.Lines(string(profile)) {
			flag, statement, _ := strings.Cut(line, " ")
			ran[statement] = ran[statement] || flag == "t"
		}
	}
	missed := slices.DeleteFunc(slices.Sorted(maps.Keys(ran)), func(statement string) bool { return ran[statement] })
	for _, statement := range missed {
		fmt.Print("not run: ", statement)
	}
	fmt.Printf("%d of %d PL/pgSQL statements were run\n", len(ran)-len(missed), len(ran))
}
