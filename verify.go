package booking

import (
	"context"
	"fmt"
	"strings"
)

// A Report is what [Store.Verify] found. Each list stops at 1,000 entries.
type Report struct {
	Overlaps []Overlap `json:"overlaps"`
	Drift    []Drift   `json:"drift"`
	Faults   []string  `json:"faults"`   // oversold stocks, missing or altered constraints, and times outside the years 1 to 9999
	Warnings []string  `json:"warnings"` // worth knowing, but no breach of the guarantee
}

// An Overlap is a double booking: two live reservations in one room at one time.
type Overlap struct {
	Tenant string `json:"tenant,omitempty"`
	Room   string `json:"room"`
	First  ID     `json:"first"`
	Second ID     `json:"second"`
	During Range  `json:"during"` // the time that they share
}

// A Drift is a room row, or the rows for a stock, disagreeing with their reservation.
type Drift struct {
	Tenant string `json:"tenant,omitempty"`
	ID     ID     `json:"id"`
	Room   string `json:"room"` // empty for a stock, and for a reservation without rooms
	Stock  string `json:"stock,omitempty"`
}

// OK reports whether there is no overlap, drift or fault. Warnings do not count.
func (r Report) OK() bool { return len(r.Overlaps)+len(r.Drift)+len(r.Faults) == 0 }

// String returns the findings, one a line, after "ok" if only warnings follow.
func (r Report) String() string {
	var lines []string
	if r.OK() {
		lines = append(lines, "ok")
	}
	for _, o := range r.Overlaps {
		lines = append(lines, fmt.Sprintf("overlap: reservations %d and %d both have room %q %s", o.First, o.Second, o.Room, o.During))
	}
	for _, d := range r.Drift {
		switch {
		case d.Stock != "":
			lines = append(lines, fmt.Sprintf("drift: reservation %d disagrees with its rows for stock %q", d.ID, d.Stock))
		case d.Room == "":
			lines = append(lines, fmt.Sprintf("drift: reservation %d has no rooms", d.ID))
		default:
			lines = append(lines, fmt.Sprintf("drift: reservation %d disagrees with its row for room %q", d.ID, d.Room))
		}
	}
	for _, fault := range r.Faults {
		lines = append(lines, "fault: "+fault)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	return strings.Join(lines, "\n")
}

type wireOverlap struct {
	Overlap
	During wireRange `json:"during"`
}

type wireReport struct {
	Overlaps      []wireOverlap `json:"overlaps"`
	Drift         []Drift       `json:"drift"`
	Faults        []string      `json:"faults"`
	ServerVersion int           `json:"server_version"`
}

// Verify checks the guarantee for every tenant, trusting neither the constraint
// nor any index. It reads and sorts the whole of the tables from one snapshot,
// and blocks no booking.
func (s Store) Verify(ctx context.Context, tx Querier) (Report, error) {
	w, err := call[wireReport](ctx, s, tx, "verify", s.nowArg(), arg("p_limit", int32(maxBatch)))
	if err != nil {
		return Report{}, err
	}
	overlaps := convert(w.Overlaps, func(o wireOverlap) Overlap {
		o.Overlap.During = o.During.toRange()
		return o.Overlap
	})
	return Report{Overlaps: overlaps, Drift: append([]Drift{}, w.Drift...), Faults: w.Faults, Warnings: serverWarnings(w.ServerVersion)}, nil
}

// testedMajors has each major version of PostgreSQL that the library is tested on, with its first minor
// release that is taken to be free of the GiST rescan fault. docs/correctness.md says which were tried.
var testedMajors = map[int]int{15: 20, 16: 16, 17: 12, 18: 7, 19: 0}

func serverWarnings(version int) []string {
	major, minor := version/10000, version%10000
	switch fixed, tested := testedMajors[major]; {
	case !tested:
		return []string{fmt.Sprintf("this release has not been tested on PostgreSQL %d; the constraints hold on any server, "+
			"but calls may be slower, or give up waiting at the wrong time: look for a newer release", major)}
	case minor < fixed:
		return []string{fmt.Sprintf("on PostgreSQL %d.%d a read of a GiST index can make its exclusion constraint admit overlaps; "+
			"this schema is guarded against that, but constraints of your own may not be: install the latest minor release", major, minor)}
	}
	return []string{}
}
