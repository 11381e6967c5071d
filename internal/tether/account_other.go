//go:build !unix

package tether

import (
	"errors"
	"os"
	"syscall"
)

// This file lets bookingtest compile on Windows, where it needs a URL or Docker.

var quit = os.Kill

type account struct{ name string }

func unprivileged() (account, error) {
	return account{}, errors.New("a throwaway server needs a Unix system")
}

func (account) own(string) error                 { return errors.ErrUnsupported }
func (account) inGroup(int) *syscall.SysProcAttr { return nil }
