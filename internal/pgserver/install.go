package pgserver

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// layouts are where package managers put a server that is not on PATH.
var layouts = []string{
	"/usr/lib/postgresql/*/bin",                      // Debian, Ubuntu
	"/opt/homebrew/opt/postgresql*/bin",              // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                 // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin", // Homebrew on Linux
}

// Program returns the path of a client such as psql or pg_dump: that of the
// installation which StartCluster uses, or else the one on PATH.
func Program(name string) (string, error) {
	if dir, err := binDir(); err == nil {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(name)
}

// binDir returns the directory in EnvBin, or else that of the initdb on PATH,
// or else that of the newest version in a known layout.
func binDir() (string, error) {
	if dir := os.Getenv(EnvBin); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil || !hasServer(dir) {
			return "", fmt.Errorf("%s is %q, which does not hold initdb and postgres", EnvBin, os.Getenv(EnvBin))
		}
		return dir, nil
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if initdb, err := filepath.EvalSymlinks(initdb); err == nil && hasServer(filepath.Dir(initdb)) {
			return filepath.Dir(initdb), nil
		}
	}
	var dirs []string
	for _, layout := range layouts {
		matches, _ := filepath.Glob(layout) // fails only on a malformed pattern
		dirs = append(dirs, matches...)
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !hasServer(dir) })
	if len(dirs) == 0 {
		return "", fmt.Errorf("none on PATH or where apt and Homebrew put them; %s can name their directory", EnvBin)
	}
	return slices.MaxFunc(dirs, func(a, b string) int { return cmp.Compare(major(a), major(b)) }), nil
}

// hasServer asks for both programs because Homebrew's libpq has initdb alone.
func hasServer(dir string) bool {
	_, noInitdb := exec.LookPath(filepath.Join(dir, "initdb"))
	_, noPostgres := exec.LookPath(filepath.Join(dir, "postgres"))
	return noInitdb == nil && noPostgres == nil
}

var number = regexp.MustCompile(`\d+`)

// major reads the version in ".../15/bin" or ".../postgresql@15/bin", or gives 0.
func major(bin string) int {
	n, _ := strconv.Atoi(number.FindString(filepath.Base(filepath.Dir(bin))))
	return n
}
