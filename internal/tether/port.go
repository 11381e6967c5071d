package tether

import (
	"net"
	"strings"
)

// OnFreePort calls start with a free loopback port, and returns that port.
// Another process may take a free port first, so it tries a few.
func OnFreePort(start func(port int) error) (port int, err error) {
	for range 5 {
		if port, err = freePort(); err != nil {
			break
		}
		if err = start(port); err == nil || !strings.Contains(err.Error(), "already in use") {
			break
		}
	}
	return port, err
}

func freePort() (int, error) {
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}
