package booking

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/wire"
)

// Reap records that up to limit holds have expired, oldest first, and returns them. It is only housekeeping: an
// expired hold's rooms are free whether or not Reap has run. A Store without a tenant reaps every tenant's holds.
//
// Each hold is returned by exactly one call that commits, so the application can act on it in tx. Any number of
// processes may reap at once, and no booking waits for them.
func (s Store) Reap(ctx context.Context, tx Querier, limit int) ([]Reservation, error) {
	if err := checkPositive("limit", limit); err != nil {
		return nil, err
	}
	return toReservations(write[[]wire.Reservation](ctx, s, tx, "reap", arg("p_limit", int64(limit))))
}

// Purge deletes up to limit of the tenant's reservations that ended before the given time, with their history and
// idempotency keys, and returns how many. Call it again until it returns 0, or use [Store.PurgeInBatches]. A Store without a tenant purges only
// reservations that have no tenant. If all that is stored belongs to tenants, and some of their
// reservations have ended, you have probably forgotten [Store.For], and it gives [ErrInvalid].
//
// A reservation has ended if it was cancelled, if it expired and [Store.Reap] has recorded that, or if it is
// confirmed and its time, with its buffers, is over. Purge never deletes a live reservation whose time is not
// over, even if the given time is in the future. It also keeps any reservation that a plain foreign key of yours
// refers to.
//
// Each call also deletes all the allotments and stops that are over and ended by the given time. They do not count
// towards the limit or the result.
func (s Store) Purge(ctx context.Context, tx Querier, before time.Time, limit int) (int, error) {
	batch, err := s.purgeAfter(ctx, tx, before, limit, nil)
	return batch.Purged, err
}

// PurgeInBatches does what repeating [Store.Purge] would, a statement for each thousand, and looks at each reservation once.
// The exception is the date that has a series' key, to which it comes back when the other dates have gone. It returns
// how many it has deleted, also with an error, and gives that total to progress, which may be nil, after each batch.
//
// On a connection pool each batch commits at once. After [ErrCommitUnknown], the total may lack the last batch.
func (s Store) PurgeInBatches(ctx context.Context, db Querier, before time.Time, progress func(purged int)) (int, error) {
	const size = 1000
	var after *string
	for total := 0; ; {
		batch, err := s.purgeAfter(ctx, db, before, size, after)
		if err != nil {
			return total, err
		}
		if total += batch.Purged; progress != nil {
			progress(total)
		}
		if batch.Purged < size {
			return total, nil
		}
		after = new(string(batch.Place))
	}
}

// A purgedBatch is how many reservations a statement has deleted, and how far it has come.
type purgedBatch struct {
	Purged int             `json:"purged"`
	Place  json.RawMessage `json:"place"`
}

func (s Store) purgeAfter(ctx context.Context, tx Querier, before time.Time, limit int, place *string) (purgedBatch, error) {
	if err := cmp.Or(checkInstant("before", before), checkPositive("limit", limit)); err != nil {
		return purgedBatch{}, err
	}
	return write[purgedBatch](ctx, s, tx, s.withTenantCheck("purge"),
		arg("p_before", before.UnixMicro()), arg("p_limit", int64(limit)), arg("p_after", place).as("json"))
}

// withTenantCheck names the entry point of a job for one tenant. A Store without a tenant has its own, which first looks at the other tenants.
func (s Store) withTenantCheck(function string) string {
	if s.scoped {
		return function
	}
	return function + "_without_tenant"
}

// Delete erases a reservation of any status, with its history and idempotency key, or gives [ErrNotFound]. Its
// time is free in tx at once, and for others when tx commits.
//
// If the outbox is on, Delete stores a last notice, [EventDeleted], unless the reservation was already cancelled
// or reaped. It blanks the title, owner, ref and metadata in that notice, and in the reservation's earlier notices
// that have not been drained.
func (s Store) Delete(ctx context.Context, tx Querier, id ID) error {
	_, err := write[struct{}](ctx, s, tx, "delete", id.arg("p_id"))
	return err
}

// DeleteOwner erases up to limit of the reservations that have the given Owner, as [Store.Delete] does, and
// returns how many. Call it again until it returns 0. An empty owner gives [ErrInvalid]. A Store without a tenant
// erases only reservations that have no tenant. If all that is stored belongs to tenants, and one of
// them has reservations with that owner, it gives ErrInvalid, as 0 would mean that the owner has been erased.
func (s Store) DeleteOwner(ctx context.Context, tx Querier, owner string, limit int) (int, error) {
	if owner == "" {
		return 0, invalid("owner", "is empty; name the owner whose reservations are to be erased")
	} else if err := cmp.Or(checkName("owner", owner), checkPositive("limit", limit)); err != nil {
		return 0, err
	}
	return write[int](ctx, s, tx, s.withTenantCheck("delete_owner"), arg("p_owner", owner), arg("p_limit", int64(limit)))
}

// DeleteTenant erases up to limit of the tenant's reservations, stocks and pools, and returns how many. A stock's
// allotments are erased with it.
//
// First stop booking for the tenant, and then call DeleteTenant until it returns 0. All that is then left of the
// tenant is its notices that have not been drained, which are blanked as [Store.Delete] describes.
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
	Warnings []string  `json:"warnings"` // things worth knowing that break none of the package's promises
}

// An Overlap is a double booking: two live reservations in one room at one time.
type Overlap struct {
	Tenant string `json:"tenant,omitempty"`
	Room   string `json:"room"`
	First  ID     `json:"first"`
	Second ID     `json:"second"`
	During Range  `json:"during"` // the time that they share
}

// A Drift names a reservation that disagrees with the rows that record its use of a room or a stock. Only an edit
// by hand causes that, and [Store.RepairDrift] repairs it.
type Drift struct {
	Tenant string `json:"tenant,omitempty"`
	ID     ID     `json:"id"`
	Room   string `json:"room"` // empty for a stock, and for a reservation without rooms
	Stock  string `json:"stock,omitempty"`
}

// OK reports whether there is no overlap, drift or fault. Warnings do not count.
func (r Report) OK() bool { return len(r.Overlaps)+len(r.Drift)+len(r.Faults) == 0 }

// String returns the findings, one on each line. If r is [Report.OK], the first line is "ok", and any warnings
// follow it.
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
	During wire.Range `json:"during"`
}

type wireReport struct {
	Overlaps      []wireOverlap `json:"overlaps"`
	Drift         []Drift       `json:"drift"`
	Faults        []string      `json:"faults"`
	Warnings      []string      `json:"warnings"`
	ServerVersion int           `json:"server_version"`
}

// Verify checks the tables for double bookings, oversold stocks, edits by hand and damage to the schema. It does
// not trust the constraints or the indexes, so it reads and sorts the whole of the tables, from one snapshot. It
// blocks no booking. A Store without a tenant checks every tenant.
func (s Store) Verify(ctx context.Context, tx Querier) (Report, error) {
	w, err := read[wireReport](ctx, s, tx, "verify", s.nowArg(), arg("p_limit", int32(maxBatch)))
	if err != nil {
		return Report{}, err
	}
	overlaps := convert(w.Overlaps, func(o wireOverlap) Overlap {
		o.Overlap.During = toRange(o.During)
		return o.Overlap
	})
	return Report{Overlaps: overlaps, Drift: append([]Drift{}, w.Drift...), Faults: w.Faults, Warnings: append(serverWarnings(w.ServerVersion), w.Warnings...)}, nil
}

// testedMajors maps each major version of PostgreSQL that the library is tested on to its first minor release that
// is believed to be free of the GiST rescan bug. docs/correctness.md says which releases were tried.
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

// DriftQuery counts drift in the default schema, for a monitor that can only run SQL. Drift is a row for a room or
// a stock that disagrees with its reservation, or a reservation that has no such rows. Only an edit by hand causes
// it, so the count should be 0.
const DriftQuery = "select count(*) from booking.drift"

// DriftQuery returns [DriftQuery] for the Store's schema and, if it has one, its tenant.
func (s Store) DriftQuery() string {
	query := "select count(*) from " + sqlname.Identifier(s.Schema) + ".drift"
	if err := s.check(); err != nil {
		return "select " + sqlname.Literal(err.Error()) + "::bigint" // the cast fails, and the server's message quotes err
	} else if s.scoped {
		query += " where tenant = " + sqlname.Literal(s.tenant)
	}
	return query
}

// CheckDrift runs the count that [Store.DriftQuery] describes, and returns it. It reads the whole of the tables.
func (s Store) CheckDrift(ctx context.Context, tx Querier) (int, error) {
	return read[int](ctx, s, tx, "check_drift")
}

// A Repair is the outcome of [Store.RepairDrift] for one reservation.
type Repair struct {
	Tenant string
	ID     ID

	// Err is nil if the reservation was repaired. It is a *ConflictError if another reservation has taken the
	// time, ErrSoldOut if too little of its stock is left, and ErrInvalid if no row says which rooms it had.
	Err error
}

type wireRepair struct {
	Tenant   string            `json:"tenant"`
	Repaired []ID              `json:"repaired"`
	Stuck    map[ID]*wireStuck `json:"stuck"`
}

// wireStuck says why a reservation could not be repaired: a conflict in a room, or a refusal from its stock.
type wireStuck struct {
	wire.Conflict
	reply[struct{}]
}

func (w *wireStuck) cause() error {
	switch {
	case w == nil:
		return invalid("reservation", "has no rooms")
	case w.Refused != "":
		return refusal(w.Refused, w.Facts)
	}
	return toConflict(w.Conflict)
}

// RepairDrift finds each reservation that has a [Drift], rewrites its rows for rooms and stocks to agree with it,
// and returns an entry for it. A repair gives the reservation a new version, as any change does. A reservation
// that cannot be repaired is left as it is, for the caller to move or cancel. A Store without a tenant repairs
// every tenant's reservations.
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
