package booking

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking/internal/sqlname"
)

// Reap records the expiry of up to limit lapsed holds, oldest first, and returns them. It is
// housekeeping: their rooms are free without it. The unscoped Store reaps every tenant's holds.
//
// Each hold is returned by exactly one call that commits, so the application can
// act on it in tx. Any number of processes may reap at once, and no booking
// waits for them.
func (s Store) Reap(ctx context.Context, tx Querier, limit int) ([]Reservation, error) {
	if err := checkPositive("limit", limit); err != nil {
		return nil, err
	}
	return toReservations(write[[]wireReservation](ctx, s, tx, "reap", arg("p_limit", int64(limit))))
}

// Purge deletes up to limit of the tenant's reservations that ended before the
// given time, with their history and idempotency keys, and returns how many.
// Call it again until that is 0.
//
// A reservation has ended when it was cancelled, when it expired and has been
// reaped, or when it is confirmed and its time, with its buffers, is over. One
// whose time is not over yet is never deleted while it is live. Nor is one that a plain
// foreign key of the application's refers to. The unscoped Store purges only reservations that have no tenant.
//
// Each call also deletes all the allotments and stops that are over, and had ended by then. They are not counted.
func (s Store) Purge(ctx context.Context, tx Querier, before time.Time, limit int) (int, error) {
	if err := cmp.Or(checkInstant("before", before), checkPositive("limit", limit)); err != nil {
		return 0, err
	}
	return write[int](ctx, s, tx, "purge", arg("p_before", before.UnixMicro()), arg("p_limit", int64(limit)))
}

// Delete erases a reservation of any status, with its history and idempotency key, or gives
// [ErrNotFound]. Its time is free in tx at once, and for others when tx commits. With the
// outbox on, one that has not been cancelled or reaped gives a last notice, [EventDeleted].
// The title, owner, ref and metadata are blank in that, and in its notices that have not been drained.
func (s Store) Delete(ctx context.Context, tx Querier, id ID) error {
	_, err := write[struct{}](ctx, s, tx, "delete", id.arg("p_id"))
	return err
}

// DeleteOwner erases up to limit of the reservations that have the given Owner, as [Store.Delete] does, and returns
// how many. Call it again until that is 0. An empty owner gives [ErrInvalid]. The unscoped Store erases only reservations that have no tenant.
func (s Store) DeleteOwner(ctx context.Context, tx Querier, owner string, limit int) (int, error) {
	if owner == "" {
		return 0, invalid("owner", "is empty, which is no owner")
	} else if err := cmp.Or(checkName("owner", owner), checkPositive("limit", limit)); err != nil {
		return 0, err
	}
	return write[int](ctx, s, tx, "delete_owner", arg("p_owner", owner), arg("p_limit", int64(limit)))
}

// DeleteTenant erases up to limit of the tenant's reservations, stocks and pools, and returns
// how many. A stock takes its allotments with it.
//
// Stop the tenant's bookings, and call it until that is 0. Nothing of the tenant is
// then left, but for notices that have not been drained, which are blanked as [Store.Delete] does.
//
// On a Store that did not come from [Store.For] it gives [ErrInvalid].
func (s Store) DeleteTenant(ctx context.Context, tx Querier, limit int) (int, error) {
	if !s.scoped {
		return 0, invalid("tenant", "is not set; use Store.For")
	} else if err := checkPositive("limit", limit); err != nil {
		return 0, err
	}
	return write[int](ctx, s, tx, "delete_tenant", arg("p_limit", int64(limit)))
}

// A Report is what [Store.Verify] found. Each list stops at 1,000 entries.
type Report struct {
	Overlaps []Overlap `json:"overlaps"`
	Drift    []Drift   `json:"drift"`
	Faults   []string  `json:"faults"`   // oversold stocks, and damage to the schema, such as a missing constraint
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
	Warnings      []string      `json:"warnings"`
	ServerVersion int           `json:"server_version"`
}

// Verify checks the guarantee, trusting neither the constraint nor any index. It reads and sorts the
// whole of the tables from one snapshot, and blocks no booking. The unscoped Store checks every tenant.
func (s Store) Verify(ctx context.Context, tx Querier) (Report, error) {
	w, err := read[wireReport](ctx, s, tx, "verify", s.nowArg(), arg("p_limit", int32(maxBatch)))
	if err != nil {
		return Report{}, err
	}
	overlaps := convert(w.Overlaps, func(o wireOverlap) Overlap {
		o.Overlap.During = o.During.toRange()
		return o.Overlap
	})
	return Report{Overlaps: overlaps, Drift: append([]Drift{}, w.Drift...), Faults: w.Faults, Warnings: append(serverWarnings(w.ServerVersion), w.Warnings...)}, nil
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

// DriftQuery counts drift in the default schema, for a monitor that speaks only
// SQL. Drift is a row for a room or a stock that disagrees with its reservation, or a
// reservation that has neither. Only an edit by hand causes it, so the count should be 0.
const DriftQuery = "select count(*) from booking.drift"

// DriftQuery returns [DriftQuery] for the Store's schema and, if it has one, its tenant.
func (s Store) DriftQuery() string {
	query := "select count(*) from " + sqlname.Identifier(s.Schema) + ".drift"
	if err := s.check(); err != nil {
		return "select " + sqlname.Literal(err.Error()) + "::bigint" // which fails, and quotes the error
	} else if s.scoped {
		query += " where tenant = " + sqlname.Literal(s.tenant)
	}
	return query
}

// CheckDrift returns the count of [Store.DriftQuery]. It reads the whole of the tables.
func (s Store) CheckDrift(ctx context.Context, tx Querier) (int, error) {
	return read[int](ctx, s, tx, "count_drift")
}

// A Repair is the outcome of [Store.RepairDrift] for one reservation.
type Repair struct {
	Tenant string
	ID     ID

	// Err is nil if the reservation was repaired. It is a *ConflictError if the
	// time has been taken, ErrSoldOut if its stock has too little, and ErrInvalid
	// if no row says which rooms it had.
	Err error
}

type wireRepair struct {
	Tenant   string            `json:"tenant"`
	Repaired []ID              `json:"repaired"`
	Stuck    map[ID]*wireStuck `json:"stuck"`
}

// wireStuck is a blocker in a room, or else a refusal from a stock.
type wireStuck struct {
	wireConflict
	reply[struct{}]
}

func (w *wireStuck) cause() error {
	switch {
	case w == nil:
		return invalid("reservation", "has no rooms")
	case w.Refused != "":
		return refusal(w.Refused, w.Facts)
	}
	return w.conflict()
}

// RepairDrift rewrites drifted rows from their reservations, and returns an entry for each
// reservation that had drifted. The unscoped Store repairs every tenant. A repair
// is a change like any other, with a new version. A reservation that cannot be
// repaired is left as it is, for the caller to move or cancel.
func (s Store) RepairDrift(ctx context.Context, tx Querier) ([]Repair, error) {
	tenants, err := write[[]wireRepair](ctx, s, tx, "repair_drift")
	var repairs []Repair
	for _, t := range tenants {
		for _, id := range t.Repaired {
			repairs = append(repairs, Repair{Tenant: t.Tenant, ID: id})
		}
		for _, id := range slices.Sorted(maps.Keys(t.Stuck)) {
			repairs = append(repairs, Repair{Tenant: t.Tenant, ID: id, Err: t.Stuck[id].cause()})
		}
	}
	return repairs, err
}
