// Package tether runs servers in a temporary directory so that neither they
// nor the directory outlive this process, however it ends.
//
// Deferred calls do not run after a test timeout or SIGKILL, so the cleaning is
// left to a shell that waits on a pipe from this process. The kernel closes the
// pipe when we go.
package tether

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// The janitor leads the process group of the directory's programs. SIGQUIT is
// PostgreSQL's immediate shutdown, which unlike SIGKILL frees shared memory.
// Every program and descendant holds the other end of descriptor 3, so the
// second read returns when the last of them has gone.
const janitorScript = `
trap '' HUP INT QUIT TERM PIPE
echo
read -r _
kill -s QUIT 0
read -r _ <&3
rm -rf -- "$1"`

// The janitor holds our standard error open, which makes "go test" wait until
// it has finished. This is the real one, before any test redirects it.
var stderr = os.Stderr

// A Dir is a temporary directory and the programs that run in it. When this
// process is root they belong to the user nobody, as servers refuse to be root.
type Dir struct {
	path    string
	account account
	group   int
	running *os.File // inherited by every program
	close   func() error
}

// NewDir makes a directory whose name starts with prefix.
func NewDir(prefix string) (*Dir, error) {
	account, err := unprivileged()
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(os.TempDir(), prefix+rand.Text()))
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, account: account}
	if err := d.startJanitor(); err != nil {
		return nil, fmt.Errorf("start the shell that cleans up: %w", err)
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := account.own(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Dir) startJanitor() error {
	allGone, running, err := os.Pipe()
	if err != nil {
		return err
	}
	defer allGone.Close()

	cmd := exec.Command("/bin/sh", "-c", janitorScript, "tether", d.path)
	cmd.SysProcAttr = account{}.inGroup(0)
	cmd.ExtraFiles = []*os.File{allGone}
	cmd.Stderr = stderr
	lifeline, inErr := cmd.StdinPipe()
	ready, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return errors.Join(err, running.Close())
	}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, running.Close())
	}
	d.group, d.running = cmd.Process.Pid, running
	d.close = sync.OnceValue(func() error {
		return errors.Join(running.Close(), lifeline.Close(), cmd.Wait())
	})
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return errors.Join(err, d.Close())
	}
	return nil
}

// Close ends the programs and removes the directory. It may be called again.
func (d *Dir) Close() error { return d.close() }

// WriteFile writes a file in the directory that only its programs can read.
func (d *Dir) WriteFile(name, content string) error {
	path := filepath.Join(d.path, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return d.account.own(path)
}

// Run runs a program in the directory to its end.
func (d *Dir) Run(ctx context.Context, program string, args ...string) error {
	if out, err := d.command(ctx, program, args).CombinedOutput(); err != nil {
		return d.failure(program, err, out)
	}
	return nil
}

// A Process is a running server.
type Process struct {
	process *os.Process
	exited  chan struct{}
}

// Start starts a server in the directory and waits until its output contains
// ready. The context bounds only that wait.
func (d *Dir) Start(ctx context.Context, ready, program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(d.path, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := d.command(context.WithoutCancel(ctx), program, args)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, d.failure(program, err, nil)
	}
	p := &Process{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()       // the outcome is in cmd.ProcessState
		runtime.KeepAlive(d) // collecting d would close the janitor's pipe
		close(p.exited)
	}()

	for {
		var failed error
		select {
		case <-p.exited:
			failed = errors.New(cmd.ProcessState.String())
		case <-ctx.Done():
			failed = ctx.Err()
			p.Quit()
		case <-time.After(10 * time.Millisecond):
		}
		out, err := os.ReadFile(log.Name())
		if err := errors.Join(failed, err); err != nil {
			return nil, d.failure(program, err, out)
		}
		if bytes.Contains(out, []byte(ready)) {
			return p, nil
		}
	}
}

// Quit sends SIGQUIT and waits for the server to exit.
func (p *Process) Quit() { p.end(quit) }

// Kill sends SIGKILL and waits for the server to exit.
func (p *Process) Kill() { p.end(os.Kill) }

func (p *Process) end(signal os.Signal) {
	_ = p.process.Signal(signal) // fails only when it has exited already
	<-p.exited
}

func (d *Dir) command(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = d.path
	cmd.SysProcAttr = d.account.inGroup(d.group)
	cmd.ExtraFiles = []*os.File{d.running}
	// PGTZ and the like would become the server's defaults, and we read its messages.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	return cmd
}

func (d *Dir) failure(program string, err error, output []byte) error {
	if d.account.name != "" {
		program += " as user " + d.account.name
	}
	return fmt.Errorf("run %s in %s: %w\n%s", program, d.path, err, bytes.TrimSpace(output))
}
