package main

import "time"

const (
	maxBodyBytes   = 1 << 20
	maxHeaderBytes = 16 << 10
	writeGrace     = 5 * time.Second // to send the answer after a request's time has run out
	reapBatch      = 500
)

// The meeting rooms stand in a row, with folding walls between them.
var meetingRooms = []string{"A", "B", "C"}

type config struct {
	schema    string
	hold      time.Duration
	reapEvery time.Duration
	loopback  bool

	// maxWait is well below requestTimeout: running out of the first is a
	// refusal, whereas running out of the second costs a connection.
	maxWait        time.Duration
	requestTimeout time.Duration
	readTimeout    time.Duration
}

var defaults = config{
	schema:         "booking_example_server", // not "booking", which may be an application's own at DATABASE_URL
	hold:           10 * time.Minute,
	reapEvery:      30 * time.Second,
	maxWait:        2 * time.Second,
	requestTimeout: 10 * time.Second,
	readTimeout:    5 * time.Second,
}
