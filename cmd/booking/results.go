package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/booking/booking"
)

type migrated struct {
	Schema  string `json:"schema"`
	Version int    `json:"version"`
	Outbox  *bool  `json:"outbox,omitempty"` // if it was asked for
}

func (m migrated) String() string {
	text := fmt.Sprintf("schema %q is at version %d", m.Schema, m.Version)
	switch {
	case m.Outbox == nil:
		return text
	case *m.Outbox:
		return text + ", with the outbox on"
	}
	return text + ", with the outbox off"
}

type script struct {
	SQL string `json:"sql"`
}

func (s script) String() string { return strings.TrimSuffix(s.SQL, "\n") }

type verified struct {
	OK bool `json:"ok"`
	booking.Report
}

func (v verified) faulty() bool { return !v.OK }

type repaired struct {
	Repaired []reservation `json:"repaired"`
	Stuck    []reservation `json:"stuck"`
	Busy     bool          `json:"busy,omitempty"`
}

type reservation struct {
	Tenant string     `json:"tenant,omitempty"`
	ID     booking.ID `json:"id"`
	Error  string     `json:"error,omitempty"`
	Code   string     `json:"code,omitempty"`
}

func newRepaired(repairs []booking.Repair) repaired {
	r := repaired{Repaired: []reservation{}, Stuck: []reservation{}}
	for _, one := range repairs {
		if one.Err == nil {
			r.Repaired = append(r.Repaired, reservation{Tenant: one.Tenant, ID: one.ID})
		} else {
			r.Stuck = append(r.Stuck, reservation{Tenant: one.Tenant, ID: one.ID, Error: one.Err.Error(), Code: booking.Code(one.Err)})
		}
	}
	return r
}

func (r repaired) faulty() bool { return len(r.Stuck) > 0 || r.Busy }

func (r repaired) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "repaired: %d", len(r.Repaired))
	for _, stuck := range r.Stuck {
		fmt.Fprintf(&text, "\nnot repaired: reservation %d of tenant %q: %s", stuck.ID, stuck.Tenant, stuck.Error)
	}
	if r.Busy {
		text.WriteString("\nnot finished: an open transaction was in the way, so nothing was repaired; run it again")
	}
	return text.String()
}

type reaped struct {
	Reaped int64 `json:"reaped"`
}

func (r reaped) String() string { return fmt.Sprintf("reaped: %d", r.Reaped) }

type purged struct {
	Purged int64     `json:"purged"`
	Before time.Time `json:"before"`
}

func (p purged) String() string {
	return fmt.Sprintf("purged: %d that ended before %s", p.Purged, p.Before.Format(time.RFC3339))
}
