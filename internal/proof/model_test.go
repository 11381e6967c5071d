package proof

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/booking/booking"
)

// A model is the manual as the simplest program that obeys it. It has no index
// and no lock: each question reads every reservation.
type model struct {
	now      time.Time
	records  map[booking.ID]record
	pools    map[poolName][]string
	stocks   map[poolName]stock
	allotted map[poolName][]booking.Allotment
	stops    map[poolName][]booking.Allotment

	actor, reason string // of the latest call

	// contended allows what the manual allows only beside other callers: a pick
	// may take any free rooms, and Reap may pass over a hold.
	contended bool
	// racing allows concurrent bookings to exceed a lowered capacity together, for the time before the lowering.
	racing bool
}

type poolName struct{ tenant, name string }

// A record's slices and maps are replaced, never changed, so copies can share them.
type record struct {
	booking.Reservation
	endedAt      time.Time       // when it was cancelled, or its deadline once reaped
	choice       *booking.Choice // what a hold's rooms were picked from
	key, request string
	wholeSeries  bool            // the key is BookSeries'
	skipped      []booking.Clash // what the request of a series left out
	history      []booking.Entry

	samePlaces bool // during a move that changes none of its time, buffer, stock and quantity
}

func newModel(now time.Time) model {
	return model{
		now: now, records: map[booking.ID]record{}, pools: map[poolName][]string{}, stocks: map[poolName]stock{},
		allotted: map[poolName][]booking.Allotment{}, stops: map[poolName][]booking.Allotment{},
	}
}

// at returns a copy of the model at the given time.
func (m model) at(now time.Time) model {
	m.now, m.records, m.pools, m.stocks = now, maps.Clone(m.records), maps.Clone(m.pools), maps.Clone(m.stocks)
	m.allotted, m.stops = maps.Clone(m.allotted), maps.Clone(m.stops)
	for id, r := range m.records {
		if r.Status == booking.Held && !now.Before(r.HeldUntil) {
			r.Status = booking.Expired
			m.records[id] = r
		}
	}
	return m
}

// after returns the reply that o should get, and the model that it leaves.
func (m model) after(o op, got reply) (want reply, next model) {
	next = m.at(m.now)
	next.actor, next.reason = o.kind.name, o.tenant
	if want = o.expect(view{model: next, before: m, tenant: o.tenant, ignoresAllotments: o.ignoresAllotments, got: got}); want.Err != nil {
		return want, m
	}
	return want, next
}

// A view is the model as one call sees it. The library's reply settles only what
// the manual leaves open: a new ID, and which of several right answers is given.
type view struct {
	model
	before            model // as the call found it
	tenant            string
	ignoresAllotments bool
	got               reply

	reserved []record // what the other requests of a cart name, which a pick leaves alone
}

func (m model) all(keep func(record) bool) []record {
	return slices.SortedFunc(slices.Values(filter(slices.Collect(maps.Values(m.records)), keep)), func(a, b record) int {
		return cmp.Or(a.During.Start().Compare(b.During.Start()), cmp.Compare(a.ID, b.ID))
	})
}

func (m model) save(r record, event booking.Event, at time.Time) booking.Reservation {
	r.Version, r.ChangedAt = r.Version+1, at
	r.history = append(slices.Clip(r.history), booking.Entry{
		Event: event, At: at, Version: r.Version, Rooms: r.Rooms, Stock: r.Stock, Quantity: r.Quantity, During: r.During, Actor: m.actor, Reason: m.reason,
	})
	m.records[r.ID] = r
	return r.Reservation
}

func (r record) replayed() booking.Reservation {
	r.Replayed = true
	return r.Reservation
}

// blocks returns the time that r takes in a room.
func (r record) blocks(room string) booking.Range {
	buffer, ok := r.RoomBuffers[room]
	if !ok {
		buffer = r.Buffer
	}
	return booking.MustRange(r.During.Start().Add(-buffer.Before), r.During.End().Add(buffer.After))
}

func (r record) requireVersion(version booking.Version) error {
	if version != booking.AnyVersion && version != r.Version {
		return &booking.StaleError{Current: r.Version}
	}
	return nil
}

func (r record) requireNotEnded() error {
	return map[booking.Status]error{booking.Expired: booking.ErrHoldExpired, booking.Cancelled: booking.ErrCancelled}[r.Status]
}

func (r record) requireLive(version booking.Version) error {
	if r.Status == booking.Expired {
		return booking.ErrHoldExpired
	}
	return cmp.Or(r.requireVersion(version), r.requireNotEnded())
}

func (r record) requireHold() error {
	if r.HeldUntil.IsZero() {
		return booking.ErrNotHeld
	}
	return nil
}

func requireLinkable(linked []string) error {
	if !strings.Contains(strings.Join(rooms, "+"), strings.Join(sorted(linked), "+")) {
		return booking.ErrNotLinkable
	}
	return nil
}

func sorted(rooms []string) []string {
	return append([]string{}, slices.Sorted(slices.Values(rooms))...)
}

func (v view) find(id booking.ID) (record, error) {
	if r, ok := v.records[id]; ok && r.Tenant == v.tenant {
		return r, nil
	}
	return record{}, booking.ErrNotFound
}

func (v view) conflicts(r record, rooms ...string) (all []booking.ConflictError) {
	for _, other := range v.records {
		for _, room := range rooms {
			if other.Tenant == v.tenant && other.ID != r.ID && wasLive(other.Reservation) &&
				slices.Contains(other.Rooms, room) && other.blocks(room).Overlaps(r.blocks(room)) {
				all = append(all, booking.ConflictError{Room: room, During: other.blocks(room), With: max(other.ID, 0)})
			}
		}
	}
	return all
}

// blocker lets the library name any true one.
func blocker(all []booking.ConflictError, named booking.ConflictError) booking.ConflictError {
	if slices.Contains(all, named) {
		return named
	}
	return slices.MinFunc(all, func(a, b booking.ConflictError) int {
		return cmp.Or(cmp.Compare(a.Room, b.Room), cmp.Compare(a.With, b.With))
	})
}

func (v view) requireNone(conflicts []booking.ConflictError) error {
	if len(conflicts) == 0 {
		return nil
	}
	named := &booking.ConflictError{}
	errors.As(v.got.Err, &named)
	conflict := blocker(conflicts, *named)
	return &conflict
}

func (v view) requireFree(r record, rooms []string) error {
	return v.requireNone(v.conflicts(r, rooms...))
}

func (v view) candidates(pool string, rooms []string) ([]string, error) {
	if pool == "" {
		return rooms, nil
	}
	if rooms, ok := v.pools[poolName{tenant: v.tenant, name: pool}]; ok {
		return rooms, nil
	}
	return nil, booking.ErrUnknownPool
}

func (v view) freeRooms(r record, rooms []string) []string {
	return filter(rooms, func(room string) bool {
		return v.conflicts(r, room) == nil && !slices.ContainsFunc(v.reserved, func(other record) bool {
			return slices.Contains(other.Rooms, room) && other.blocks(room).Overlaps(r.blocks(room))
		})
	})
}

// pick lets the library give either refusal, if both the choice and a room of With would be refused.
func (v view) pick(r record, c booking.Choice) ([]string, error) {
	rooms, err := v.pickBeside(r, c)
	if taken := v.requireFree(r, c.With); taken != nil && (err == nil || errors.Is(v.got.Err, booking.ErrAlreadyBooked)) {
		return nil, taken
	}
	return rooms, err
}

// pickBeside is pick without a look at the rooms of With.
func (v view) pickBeside(r record, c booking.Choice) ([]string, error) {
	preferred := r.Rooms
	if v.contended && len(v.got.Reservations) > 0 {
		preferred = v.got.Reservations[0].Rooms
	}
	if c.Groups != nil {
		return v.pickGroup(r, c, preferred)
	}
	rooms, err := v.candidates(c.Pool, c.Among)
	if err != nil {
		return nil, err
	}
	free := filter(v.freeRooms(r, rooms), func(room string) bool { return !slices.Contains(c.With, room) })
	count := max(c.Count, 1)
	if len(free) < count {
		return nil, booking.ErrSoldOut
	}
	isPreferred := func(room string) bool { return slices.Contains(preferred, room) }
	free = append(filter(free, isPreferred), slices.DeleteFunc(free, isPreferred)...)
	return sorted(append(free[:count], c.With...)), nil
}

func without(rooms, others []string) []string {
	return filter(rooms, func(room string) bool { return !slices.Contains(others, room) })
}

// pickGroup takes the first free group, unless the preferred rooms are one.
func (v view) pickGroup(r record, c booking.Choice, preferred []string) ([]string, error) {
	var free [][]string
	for _, group := range c.Groups {
		if group = without(group, c.With); len(v.freeRooms(r, group)) == len(group) {
			free = append(free, sorted(slices.Concat(group, c.With)))
		}
	}
	if free == nil {
		return nil, booking.ErrSoldOut
	}
	outside := without(preferred, slices.Concat(c.Groups...))
	own := sorted(slices.Concat(without(preferred, slices.Concat(outside, c.With)), c.With))
	if (r.Version > 0 || v.contended) && slices.ContainsFunc(free, func(group []string) bool { return slices.Equal(group, own) }) {
		return own, nil
	}
	return free[0], nil
}

// take saves r in its rooms or, given a choice, in rooms picked from that.
func (v view) take(r record, from *booking.Choice, event booking.Event, at time.Time) (_ booking.Reservation, err error) {
	if from != nil {
		r.Rooms, err = v.pick(r, *from)
	} else {
		err = v.requireFree(r, r.Rooms)
	}
	// If both a room and the stock would refuse it, the library may give either refusal.
	if short := v.requireStock(r); short != nil && !r.samePlaces && (err == nil || errors.Is(v.got.Err, short)) {
		err = short
	}
	r.samePlaces = false
	if err != nil {
		return booking.Reservation{}, err
	}
	return v.save(r, event, at), nil
}

// newID returns the ID of the reply's i-th reservation, or 0 if that is not new.
func (v view) newID(i int) booking.ID {
	if i >= len(v.got.Reservations) || v.records[v.got.Reservations[i].ID].Version > 0 {
		return 0
	}
	return v.got.Reservations[i].ID
}

// draft returns a new reservation that has no ID yet.
func (v view) draft(rooms []string, during booking.Range, d booking.Details) record {
	r := record{Reservation: booking.Reservation{
		Status: booking.Confirmed, Tenant: v.tenant, Rooms: sorted(rooms), During: during, CreatedAt: v.now,
		Title: d.Title, Owner: d.Owner, Ref: d.Ref, Metadata: d.Metadata, Buffer: d.Buffer, RoomBuffers: d.RoomBuffers,
	}}
	if d.Hold > 0 {
		r.Status, r.HeldUntil = booking.Held, v.now.Add(d.Hold)
	}
	return r
}

func (r record) firstEvent() booking.Event {
	if r.Status == booking.Held {
		return booking.EventHeld
	}
	return booking.EventBooked
}

// fingerprint is what a repeated key must ask for again. The length of a hold is no part of it.
func fingerprint(d booking.Details, args ...any) string {
	d.Hold = min(d.Hold, 1)
	return asJSON(append(args, d))
}

func fingerprintOf(q booking.Request) string {
	var choice booking.Choice
	if from := q.From; isPick(from) {
		choice = booking.Choice{Pool: from.Pool, Among: sorted(from.Among), Count: max(from.Count, 1), With: sorted(from.With)}
		for _, group := range from.Groups {
			choice.Groups = append(choice.Groups, sorted(group))
		}
		slices.SortFunc(choice.Groups, slices.Compare)
	}
	return fingerprint(q.Details, sorted(q.Rooms), choice, q.Stock, max(q.Quantity, 1), q.During, q.Series, q.CreatedAt)
}

func (v view) findKey(key string) (record, bool) {
	for _, r := range v.records {
		if key != "" && r.Tenant == v.tenant && r.key == key {
			return r, true
		}
	}
	return record{}, false
}

func isPick(c booking.Choice) bool { return c.Pool != "" || c.Among != nil || c.Groups != nil }

func (v view) book(q booking.Request) (booking.Reservation, error) {
	if err := requireLinkable(q.Rooms); err != nil {
		return booking.Reservation{}, err
	}
	var from *booking.Choice
	if isPick(q.From) {
		from = &q.From
	}
	d := q.Details
	r := v.draft(q.Rooms, q.During, d)
	r.ID, r.Series, r.CreatedAt = v.newID(0), q.Series, cmp.Or(q.CreatedAt, v.now)
	if q.Stock != "" {
		r.Stock, r.Quantity = q.Stock, max(q.Quantity, 1)
	}
	r.key, r.request = d.IdempotencyKey, fingerprintOf(q)
	if first, ok := v.findKey(r.key); ok {
		if first.request != r.request {
			return booking.Reservation{}, booking.ErrKeyReused
		}
		return first.replayed(), first.requireNotEnded()
	}
	if q.Series != 0 && v.list(booking.Filter{Series: q.Series}) == nil {
		return booking.Reservation{}, booking.ErrNotFound
	}
	if d.Hold > 0 {
		r.choice = from
	}
	return v.take(r, from, r.firstEvent(), r.CreatedAt)
}

// moved returns a reservation as a move would leave it, and what its rooms are yet to be picked from.
func (v view) moved(m booking.Relocation) (r record, from *booking.Choice, err error) {
	r, err = v.find(m.ID)
	if err = cmp.Or(requireLinkable(m.To.Rooms), err, r.requireLive(m.Version)); err != nil {
		return r, nil, err
	}
	if m.To.Rooms != nil || m.To.NoRooms {
		r.Rooms, r.choice = sorted(m.To.Rooms), nil
	} else if isPick(m.To.From) {
		from, r.choice = &m.To.From, &m.To.From
	}
	if r.Stock == "" && (m.To.Quantity != 0 || m.To.Stock != "" || m.To.NoRooms) {
		return r, nil, errMakesNoSense
	}
	r.During, r.Stock, r.Quantity = cmp.Or(m.To.During, r.During), cmp.Or(m.To.Stock, r.Stock), cmp.Or(m.To.Quantity, r.Quantity)
	r.Buffer = *cmp.Or(m.To.Buffer, &r.Buffer)
	return r, from, nil
}

func (v view) move(m booking.Relocation) (booking.Reservation, error) {
	r, from, err := v.moved(m)
	if err != nil {
		return booking.Reservation{}, err
	}
	r.samePlaces = m.To.During.IsZero() && m.To.Quantity == 0 && m.To.Stock == "" && m.To.Buffer == nil
	if from != nil {
		if rooms, err := v.pick(r, *from); err == nil && dropsRooms(r, *from, rooms) {
			return booking.Reservation{}, errDropsRooms
		}
	}
	return v.take(r, from, booking.EventMoved, v.now)
}

func dropsRooms(r record, from booking.Choice, picked []string) bool {
	return from.Count == 0 && len(picked) < len(r.Rooms)
}

// requireLateVersion accepts the version from before Reap too.
func (r record) requireLateVersion(version booking.Version) error {
	if n := len(r.history); n > 0 && r.history[n-1].Event == booking.EventExpired && version == r.Version-1 {
		return nil
	}
	return r.requireVersion(version)
}

// end cancels or releases r. A hold that has expired counts as having ended just before its deadline.
func (v view) end(r record, event booking.Event) booking.Reservation {
	if r.endedAt = v.now; r.Status == booking.Expired {
		r.endedAt = r.HeldUntil.Add(-time.Microsecond)
	}
	r.Status = booking.Cancelled
	return v.save(r, event, v.now)
}

func (v view) cancel(id booking.ID, version booking.Version) (booking.Reservation, error) {
	r, err := v.find(id)
	if r.Status == booking.Cancelled && version == booking.AnyVersion {
		return r.replayed(), nil
	}
	if err = cmp.Or(err, r.requireLateVersion(version)); err != nil {
		return booking.Reservation{}, err
	} else if r.Status == booking.Cancelled {
		return booking.Reservation{}, booking.ErrCancelled
	}
	return v.end(r, booking.EventCancelled), nil
}

func (v view) confirm(id booking.ID, version booking.Version) (booking.Reservation, error) {
	r, err := v.find(id)
	if r.Status == booking.Confirmed && version == booking.AnyVersion {
		return r.replayed(), nil
	}
	if err = cmp.Or(err, r.requireLive(version), r.requireHold()); err != nil {
		return booking.Reservation{}, err
	}
	r.Status, r.HeldUntil = booking.Confirmed, time.Time{}
	return v.save(r, booking.EventConfirmed, v.now), nil
}

func (v view) confirmLate(id booking.ID, version booking.Version) (booking.Reservation, error) {
	r, _ := v.find(id)
	if r.Status != booking.Expired {
		return v.confirm(id, version)
	}
	if err := r.requireLateVersion(version); err != nil {
		return booking.Reservation{}, err
	}
	from := r.choice
	if from != nil && from.Groups == nil { // its own rooms will do, even if the pool has dropped them
		rooms, _ := v.candidates(from.Pool, from.Among)
		from = &booking.Choice{Among: slices.Concat(rooms, without(r.Rooms, rooms)), Count: from.Count, With: from.With}
	}
	r.Status, r.HeldUntil, r.endedAt = booking.Confirmed, time.Time{}, time.Time{}
	return v.take(r, from, booking.EventConfirmed, v.now)
}

func (v view) extendHold(id booking.ID, version booking.Version, hold time.Duration) (booking.Reservation, error) {
	r, err := v.find(id)
	if err = cmp.Or(err, r.requireLive(version), r.requireHold()); err != nil {
		return booking.Reservation{}, err
	}
	if deadline := v.now.Add(hold); deadline.After(r.HeldUntil) {
		r.HeldUntil = deadline
	}
	return v.save(r, booking.EventExtended, v.now), nil
}

func (v view) release(id booking.ID) (booking.Reservation, error) {
	r, err := v.find(id)
	if err = cmp.Or(err, r.requireHold()); err != nil || r.Status == booking.Cancelled {
		return r.replayed(), err
	}
	return v.end(r, booking.EventReleased), nil
}

func (v view) edit(id booking.ID, version booking.Version, e booking.Edits) (booking.Reservation, error) {
	r, err := v.find(id)
	if err = cmp.Or(err, r.requireVersion(version)); err != nil {
		return booking.Reservation{}, err
	}
	r.Title, r.Owner = *cmp.Or(e.Title, &r.Title), *cmp.Or(e.Owner, &r.Owner)
	if string(e.Metadata) == "null" {
		r.Metadata = nil
	} else if e.Metadata != nil {
		r.Metadata = e.Metadata
	}
	return v.save(r, booking.EventEdited, v.now), nil
}

func (v view) reap(limit int) (reaped []booking.Reservation) {
	// Holds with one deadline may come in any order.
	place := func(r record) uint {
		return uint(slices.IndexFunc(v.got.Reservations, func(got booking.Reservation) bool { return got.ID == r.ID }))
	}
	expired := v.all(func(r record) bool {
		passedOver := v.contended && place(r) >= uint(limit)
		return r.Status == booking.Expired && r.endedAt.IsZero() && !passedOver && (v.tenant == "" || r.Tenant == v.tenant)
	})
	slices.SortStableFunc(expired, func(a, b record) int {
		return cmp.Or(a.HeldUntil.Compare(b.HeldUntil), cmp.Compare(place(a), place(b)))
	})
	for _, r := range expired[:min(limit, len(expired))] {
		r.endedAt = r.HeldUntil
		reaped = append(reaped, v.save(r, booking.EventExpired, r.HeldUntil))
	}
	return reaped
}

func (v view) purge(before time.Time) int {
	hasEnded := func(r record) bool {
		return r.Status == booking.Confirmed && r.During.End().Before(before) && r.During.End().Before(v.now) || !r.endedAt.IsZero() && r.endedAt.Before(before)
	}
	if v.tenant == "" && len(v.list(booking.Filter{})) == 0 && len(v.all(hasEnded)) > 0 {
		return 0 // it is refused, so it purges no allotment either
	}
	ended := v.all(func(r record) bool {
		over := r.Status == booking.Confirmed
		for _, room := range r.roomsAndStock() {
			end := r.blocks(room).End()
			over = over && end.Before(before) && end.Before(v.now)
		}
		return r.Tenant == v.tenant && (over || !r.endedAt.IsZero() && r.endedAt.Before(before))
	})
	v.purgeAllotments(before)
	had := len(v.records)
	for _, r := range ended {
		if !r.wholeSeries {
			delete(v.records, r.ID)
		}
	}
	for _, r := range ended { // a series keeps its key while it has other dates
		if r.wholeSeries && len(v.list(booking.Filter{Series: r.Series})) == 1 {
			delete(v.records, r.ID)
		}
	}
	return had - len(v.records)
}

func (v view) list(f booking.Filter) (found []booking.Reservation) {
	for _, r := range v.all(func(r record) bool { return r.Tenant == v.tenant }) {
		if (f.Room == "" || slices.Contains(r.Rooms, f.Room)) && (f.Within.IsZero() || f.Within.Overlaps(r.During)) &&
			(f.Owner == "" || f.Owner == r.Owner) && (f.Ref == "" || f.Ref == r.Ref) &&
			(f.Stock == "" || f.Stock == r.Stock) && (f.Series == 0 || f.Series == r.Series) &&
			(f.Statuses == nil || slices.Contains(f.Statuses, r.Status)) {
			found = append(found, r.Reservation)
		}
	}
	return found
}

// sought is the reservation that a search asks about.
func (v view) sought(q booking.Search, during booking.Range) record {
	return record{Reservation: booking.Reservation{
		ID: q.Ignore, Version: booking.Version(min(q.Ignore, 1)), During: during, Buffer: q.Buffer, RoomBuffers: q.RoomBuffers,
	}}
}

// free asks of each cell in turn whether it could be booked.
func (v view) free(q booking.Search, rooms ...string) (free []booking.Range) {
	for at := q.Within.Start(); q.Within.Contains(at); at = at.Add(cell) {
		if v.conflicts(v.sought(q, booking.MustRange(at, at.Add(cell))), rooms...) != nil {
			continue
		}
		start := at
		if n := len(free); n > 0 && free[n-1].End().Equal(at) {
			start, free = free[n-1].Start(), free[:n-1]
		}
		free = append(free, booking.MustRange(start, at.Add(cell)))
	}
	return free
}
