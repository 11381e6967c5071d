package proof

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/booking/booking"
)

// The world is small, so that calls collide.
var (
	rooms   = []string{"A", "B", "C", "D"}
	tenants = []string{"", "north"}
	opening = time.Date(2100, time.June, 7, 8, 0, 0, 0, time.UTC)
)

// cell divides every range and buffer, so the model can find free time by trying each one.
const cell = 15 * time.Minute

func scoped(s booking.Store, tenant string) booking.Store {
	s.Links = booking.Adjacent(rooms...)
	if tenant == "" {
		return s
	}
	return s.For(tenant)
}

// A world remembers enough of a run to draw calls that are likely to matter.
type world struct {
	suite suite
	now   func() time.Time
	tick  time.Duration // most holds last a few of these

	// callsADay moves the calls on to the next day, before the calendar fills. 0 means never.
	callsADay int

	mu       sync.Mutex
	calls    int
	recent   []booking.Reservation // as last seen, so perhaps out of date
	keyed    []op
	requests []booking.Request
	titles   int
	leavers  int
}

// draw returns a call of one of the given kinds, by their weights.
func (w *world) draw(d dice, from ...kind) op {
	var weighted []*kind
	for i := range from {
		weighted = append(weighted, slices.Repeat([]*kind{&from[i]}, from[i].weight)...)
	}
	k := oneOf(d, weighted...)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	in := &drawing{world: w, dice: d, tenant: tenants[d(4)/3]}
	o := k.draw(in)
	if o.kind == nil {
		o.kind, o.tenant, o.ignoresAllotments = k, in.tenant, d.oneIn(8)
	}
	if o.key != "" {
		w.keyed = last(4, append(w.keyed, o))
	}
	return o
}

// learn takes note of a reply that was not rolled back.
func (w *world) learn(o op, got reply) {
	if !o.kind.writes {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range got.Reservations {
		others := slices.DeleteFunc(w.recent, func(old booking.Reservation) bool { return old.ID == r.ID })
		w.recent = last(12, append(others, r))
	}
}

func last[T any](n int, s []T) []T { return s[max(0, len(s)-n):] }

func filter[T any](s []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(s), func(v T) bool { return !keep(v) })
}

// A drawing makes up the arguments of one call.
type drawing struct {
	*world
	dice
	tenant string
}

func (d *drawing) day() int {
	if d.callsADay == 0 {
		return 0
	}
	return d.calls / d.callsADay
}

func (d *drawing) cells(n int) time.Duration { return time.Duration(d.dice(n)) * cell }

func (d *drawing) during() booking.Range {
	start, length := opening.AddDate(0, 0, d.day()).Add(d.cells(24)), cell+d.cells(6)
	if d.oneIn(12) {
		length += 3 * time.Hour // List indexes long ranges apart
	}
	return booking.MustRange(start, start.Add(length))
}

func (d *drawing) window() booking.Range {
	r := d.during()
	return booking.MustRange(r.Start(), r.End().Add(d.cells(16)))
}

// dates come in any order. They may touch, so that buffers can make them overlap.
func (d *drawing) dates() (dates []booking.Range) {
	start, length := d.during().Start().Add(-4*cell), cell+d.cells(2)
	for range 1 + d.dice(4) {
		dates = append(dates, booking.MustRange(start, start.Add(length)))
		start = start.Add(length + oneOf[time.Duration](d.dice, 4, 2, 1, 0, 6)*cell)
	}
	return shuffled(d.dice, dates)
}

func (d *drawing) room() string { return oneOf(d.dice, rooms...) }

func shuffled[T any](d dice, s []T) []T {
	s = slices.Clone(s)
	for i := range s {
		j := i + d(len(s)-i)
		s[i], s[j] = s[j], s[i]
	}
	return s
}

func (d *drawing) someRooms() []string { return shuffled(d.dice, rooms)[:1+d.dice(len(rooms))] }

// linked returns rooms in any order, which mostly obey the link rule.
func (d *drawing) linked() []string {
	if d.oneIn(5) {
		return d.someRooms()
	}
	n := 2 + d.dice(2)
	return shuffled(d.dice, rooms[d.dice(len(rooms)-n+1):][:n])
}

func (d *drawing) oneOrLinked() []string {
	if d.oneIn(3) {
		return d.linked()
	}
	return []string{d.room()}
}

// pool is mostly one that openingCalls has made.
func (d *drawing) pool() string { return oneOf(d.dice, "all", "all", "all", "other") }

func (d *drawing) choice() booking.Choice {
	c := booking.Choice{Count: oneOf(d.dice, 0, 0, 1, 2)}
	if d.oneIn(3) {
		c.Among = d.someRooms()
	} else {
		c.Pool = d.pool()
	}
	if d.oneIn(4) {
		c.With = []string{d.room()}
	}
	if d.oneIn(4) {
		return booking.Choice{Groups: d.groups(c.With), With: c.With, Count: min(c.Count, 1)}
	}
	return c
}

// groups overlap each other. The ledger counts a reservation's rooms, so only the model gets groups of several sizes.
func (d *drawing) groups(with []string) [][]string {
	if d.suite == inModel && d.oneIn(2) {
		return [][]string{d.someRooms(), d.someRooms(), d.someRooms()}
	}
	return booking.Runs(oneOf(d.dice, 2, 2, 1, 3), shuffled(d.dice, without(rooms, with)))
}

func (d *drawing) hold() time.Duration { return oneOf[time.Duration](d.dice, 1, 2, 3, 1000) * d.tick }

func (d *drawing) owner() string { return oneOf(d.dice, "", "user/1", "user/2") }

func (d *drawing) ref() string { return oneOf(d.dice, "", "", "old/1", "old/2") }

func (d *drawing) buffers() (all booking.Buffer, byRoom map[string]booking.Buffer) {
	if d.oneIn(3) {
		all = booking.Buffer{Before: d.cells(3), After: d.cells(3)}
	}
	if d.oneIn(4) {
		byRoom = map[string]booking.Buffer{d.room(): {Before: d.cells(3), After: d.cells(3)}}
	}
	return all, byRoom
}

func (d *drawing) details() booking.Details {
	details := booking.Details{Owner: d.owner(), Ref: d.ref()}
	details.Buffer, details.RoomBuffers = d.buffers()
	if d.oneIn(2) {
		details.Hold = d.hold()
	}
	if d.oneIn(4) {
		details.Title, details.Metadata = "lunch", json.RawMessage(`{"z": 1,  "a": []}`)
	}
	switch {
	case d.suite == inFaults:
		// The title lets a test count a request's reservations without trusting the key.
		d.titles++
		details.IdempotencyKey = fmt.Sprint("request ", d.titles)
		details.Title = details.IdempotencyKey
	case d.oneIn(3):
		details.IdempotencyKey = fmt.Sprint("key ", d.day(), "/", d.dice(4))
	}
	return details
}

// oftenPlain favours a booking with no hold, key or buffer, which is the commonest.
func (d *drawing) oftenPlain() booking.Details {
	details := d.details()
	if d.oneIn(3) {
		if d.oneIn(3) {
			details.Owner = d.newLeaver()
		}
		return booking.Details{Title: details.Title, Owner: details.Owner, Metadata: details.Metadata}
	}
	return details
}

func (d *drawing) search() booking.Search {
	q := booking.Search{Within: d.window()}
	if d.oneIn(3) {
		q.Ignore, _ = d.target(anyStatus)
	}
	q.Buffer, q.RoomBuffers = d.buffers()
	if d.oneIn(3) {
		q.Pool = d.pool()
	} else {
		q.Rooms = d.someRooms()
	}
	return q
}

func anyStatus(booking.Reservation) bool { return true }
func wasLive(r booking.Reservation) bool {
	return r.Status == booking.Held || r.Status == booking.Confirmed
}
func wasLiveDate(r booking.Reservation) bool { return wasLive(r) && r.Series != 0 }
func wasHold(r booking.Reservation) bool     { return !r.HeldUntil.IsZero() }

// target mostly names a reservation that suits the call, as its own tenant and
// with a good version. Now and then it gets each of those wrong.
func (d *drawing) target(suits func(booking.Reservation) bool) (booking.ID, booking.Version) {
	from := filter(d.recent, suits)
	if len(from) == 0 || d.oneIn(5) {
		from = d.recent
	}
	if len(from) == 0 {
		return 1 << 40, 1
	}
	r := oneOf(d.dice, from...)
	if !d.oneIn(10) {
		d.tenant = r.Tenant
	}
	return r.ID, oneOf(d.dice, r.Version, r.Version, booking.AnyVersion, booking.AnyVersion, max(1, r.Version-1))
}
