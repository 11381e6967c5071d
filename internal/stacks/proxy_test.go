package stacks

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// A cut is where the proxy breaks the connection in a reply.
type cut string

const (
	atItsStart   cut = "at its start"
	beforeItsRow cut = "before its row"
	beforeItsEnd cut = "before its end"
)

var cuts = []cut{atItsStart, beforeItsRow, beforeItsEnd}

// request is the text by which a statement asks for the cut.
func (c cut) request() string { return "lose the reply " + string(c) }

// The types of two of the server's messages.
const dataRow, readyForQuery = 'D', 'Z'

// throughProxy returns a URL for the same database, by way of a proxy that loses a reply whenever a statement asks for that.
func throughProxy(t *testing.T, databaseURL string) string {
	u, listener := must(url.Parse(databaseURL)), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func(address string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, asked := must(net.Dial("tcp", address)), new(atomic.Pointer[cut])
			go forwardRequests(client, server, asked)
			go forwardReplies(client, server, asked)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	query := u.Query()
	query.Set("sslmode", "disable") // the proxy has to read what it forwards
	u.RawQuery = query.Encode()
	return u.String()
}

func forwardRequests(client, server net.Conn, asked *atomic.Pointer[cut]) {
	defer server.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		for _, cut := range cuts {
			if bytes.Contains(buffer[:n], []byte(cut.request())) {
				asked.Store(&cut)
			}
		}
		if _, writeErr := server.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

// forwardReplies reads a reply to its end even when it cuts it, so that the server has finished when the client notices.
func forwardReplies(client, server net.Conn, asked *atomic.Pointer[cut]) {
	defer client.Close()
	for losing := false; ; {
		var message bytes.Buffer // a byte for its type, and then its length
		if _, err := io.CopyN(&message, server, 5); err != nil {
			return
		} else if _, err := io.CopyN(&message, server, int64(binary.BigEndian.Uint32(message.Bytes()[1:]))-4); err != nil {
			return
		}
		kind := message.Bytes()[0]
		if cut := asked.Load(); cut != nil {
			if kind == readyForQuery {
				return
			}
			losing = losing || *cut == atItsStart || *cut == beforeItsRow && kind == dataRow
		}
		if !losing {
			_, _ = message.WriteTo(client) // if the client has gone, forwardRequests closes the server's side
		}
	}
}
