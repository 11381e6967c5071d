package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/booking/booking"
)

// A suite is one of the tests that draw calls, or a set of them.
type suite int

const (
	inModel suite = 1 << iota
	inHistories
	inSoak
	inFaults
	inExchanges // the rounds of the soak that may deadlock
	inLockOrder // mostly calls that take several rows, so that a wrong order soon shows
	inStocks    // mostly calls for one small stock
	everywhere  = inModel | inHistories | inSoak | inFaults
)

// A kind is an operation of the library.
type kind struct {
	name   string
	weight int
	writes bool
	suites suite
	draw   func(*drawing) op
}

var kinds = []kind{
	{"Book", 5, true, everywhere, drawBook},
	{"BookLinked", 5, true, everywhere | inLockOrder, drawBookLinked},
	{"BookAny", 5, true, everywhere, drawBookAny},
	{"BookStock", 5, true, everywhere | inStocks, drawBookStock},
	{"Move", 5, true, everywhere, drawMove},
	{"Split", 3, true, everywhere | inStocks, drawSplit},
	{"Cancel", 3, true, everywhere | inStocks, drawCancel},
	{"Confirm", 2, true, everywhere, drawConfirm},
	{"ConfirmLate", 3, true, everywhere, drawConfirmLate},
	{"ExtendHold", 1, true, everywhere, drawExtendHold},
	{"Release", 1, true, everywhere, drawRelease},
	{"ConfirmAll", 2, true, everywhere, drawConfirmAll},
	{"ConfirmLateAll", 3, true, everywhere, drawConfirmLateAll},
	{"ExtendAll", 1, true, everywhere, drawExtendAll},
	{"ReleaseAll", 1, true, everywhere, drawReleaseAll},
	{"CancelAll", 1, true, everywhere, drawCancelAll},
	{"Allot", 3, true, everywhere, drawAllot},
	{"StopSelling", 1, true, everywhere, drawStopSelling},
	{"ResumeSelling", 2, true, everywhere, drawResumeSelling},
	{"DeleteOwner", 1, true, everywhere, drawDeleteOwner},
	{"Reap", 1, true, everywhere, drawReap},
	// The faults repeat calls by themselves, and need titles and keys to last.
	{"Repeat", 2, true, everywhere &^ inFaults, drawRepeat},
	{"Edit", 1, true, everywhere &^ inFaults, drawEdit},
	// The next four are not linearizable. Purge passes over locked rows without saying which.
	{"Purge", 1, true, inModel | inSoak, drawPurge},
	// A keyed call that meets its own reservation just before that is deleted names it as a blocker.
	{"Delete", 1, true, inModel | inSoak, drawDelete},
	// A pick does not lock the pool that it has read.
	{"DefinePool", 1, true, inModel | inSoak, drawDefinePool},
	// A booking of the past that races a lowering may go by the old capacity.
	{"DefineStock", 1, true, everywhere &^ inHistories, drawDefineStock},
	// A series looks at its dates one by one, so its list of clashes is not of one moment.
	{"BookSeries", 4, true, everywhere&^inHistories | inLockOrder, drawBookSeries},
	{"CancelSeries", 1, true, everywhere &^ inHistories, drawCancelSeries},
	{"BookAll", 3, true, everywhere | inLockOrder, drawBookAll},
	{"BookEach", 2, true, everywhere | inLockOrder, drawBookEach},
	// The faults have a run of their own for a Batcher.
	{"Batcher", 1, true, everywhere &^ inFaults, drawBatch},
	// These three give rooms up before they take them, and so can deadlock.
	{"MoveAll", 3, true, everywhere&^inSoak | inExchanges, drawMoveAll},
	{"MoveSeries", 3, true, inModel | inExchanges, drawMoveSeries},
	{"Swap", 3, true, inModel | inExchanges, drawSwap},
	{"RepairDrift", 1, false, inModel, drawRepairDrift},
	{"Get", 1, false, everywhere | inLockOrder, drawGet},
	{"Lock", 1, false, everywhere, drawLock},
	{"Available", 3, false, everywhere, drawAvailable},
	{"History", 1, false, everywhere, drawHistory},
	{"List", 3, false, everywhere, drawList},
	{"Free", 1, false, everywhere, drawFree},
	{"FreeByRoom", 1, false, everywhere, drawFreeByRoom},
	{"Left", 2, false, everywhere | inStocks, drawLeft},
	{"Allotments", 1, false, everywhere, drawAllotments},
	{"FreeRooms", 1, false, everywhere, drawFreeRooms},
}

func (s suite) kinds() []kind  { return filter(kinds, func(k kind) bool { return k.suites&s != 0 }) }
func (s suite) writes() []kind { return filter(s.kinds(), func(k kind) bool { return k.writes }) }
func (s suite) reads() []kind  { return filter(s.kinds(), func(k kind) bool { return !k.writes }) }

// An op is one call, which can be made on the library and on the model.
type op struct {
	args   []any // only to show
	call   func(context.Context, booking.Store, booking.Querier) reply
	expect func(view) reply

	key, title  string // of a booking; the key is its idempotency key
	path        path
	width       int // how many rooms it asks for; 0 if it keeps the number, or noRooms
	dates       int // how many a new series asks for
	tradesRooms bool
	deletes     booking.ID

	members     []op // of a set, each as the call that it would be alone
	independent bool // its members are answered each on its own
	needsPool   bool // it cannot be part of a transaction
	needsTx     bool

	kind              *kind // world.draw fills in these three
	tenant            string
	ignoresAllotments bool
}

// A path is a way through the library that has code of its own, so that a run must not miss it.
type path string

const (
	shortPath  path = "short path"
	commonPath path = "named rooms on the common path"
	storedPool path = "stored pool"
	ofGroups   path = "groups"
	otherStock path = "change of stock"
	seriesList path = "list of a series"
)

func pathOfBooking(d booking.Details) path {
	if d.RoomBuffers == nil {
		return shortPath
	}
	return commonPath
}

func pathOfPick(c booking.Choice) path {
	if c.Pool != "" && c.With == nil {
		return storedPool
	} else if c.Groups != nil {
		return ofGroups
	}
	return ""
}

// isUnkeyedBooking reports whether o is a booking that is not safe to repeat.
func (o op) isUnkeyedBooking() bool {
	return o.key == "" && o.title != ""
}

// parts returns the members of a set with their replies, or else the call itself with its own.
func (o op) parts(got reply) iter.Seq2[op, reply] {
	return func(yield func(op, reply) bool) {
		if got.Each == nil {
			yield(o, got)
		}
		for i, reply := range got.Each {
			member := o.members[i]
			if member.kind, member.tenant, member.ignoresAllotments = o.kind, o.tenant, o.ignoresAllotments; !yield(member, reply) {
				return
			}
		}
	}
}

func (o op) run(ctx context.Context, s booking.Store, db booking.Querier) reply {
	s.IgnoreAllotments = o.ignoresAllotments
	return o.call(ctx, scoped(s, o.tenant).By(o.kind.name, o.tenant), db)
}

func (o op) String() string {
	return fmt.Sprintf("Store{IgnoreAllotments: %t}.For(%q).%s%s", o.ignoresAllotments, o.tenant, o.kind.name, asJSON(o.args))
}

// noRooms is the width of a move that gives its rooms up.
const noRooms = -1

// width goes by the first group, as only the model is given groups of several sizes.
func width(c booking.Choice) int {
	if c.Groups != nil {
		return len(c.Groups[0]) + len(c.With)
	}
	return max(c.Count, 1) + len(c.With)
}

func drawBook(d *drawing) op {
	room, during, details := d.room(), d.during(), d.oftenPlain()
	return op{
		args: []any{room, during, details}, key: details.IdempotencyKey, title: details.Title,
		width: 1, path: pathOfBooking(details),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Book(ctx, db, room, during, details))
		},
		expect: func(v view) reply {
			return replyOfOne(v.book(booking.Request{Rooms: []string{room}, During: during, Details: details}))
		},
	}
}

func drawBookLinked(d *drawing) op {
	rooms, during, details := d.linked(), d.during(), d.oftenPlain()
	return op{
		args: []any{rooms, during, details}, key: details.IdempotencyKey, title: details.Title,
		width: len(rooms), path: pathOfBooking(details),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.BookLinked(ctx, db, rooms, during, details))
		},
		expect: func(v view) reply {
			return replyOfOne(v.book(booking.Request{Rooms: rooms, During: during, Details: details}))
		},
	}
}

func drawBookAny(d *drawing) op {
	from, during, details := d.choice(), d.during(), d.details()
	return op{
		args: []any{from, during, details}, key: details.IdempotencyKey, width: width(from), path: pathOfPick(from),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.BookAny(ctx, db, from, during, details))
		},
		expect: func(v view) reply {
			return replyOfOne(v.book(booking.Request{From: from, During: during, Details: details}))
		},
	}
}

// drawRepeat sends a keyed call again, perhaps while the first is still running.
func drawRepeat(d *drawing) op {
	if len(d.keyed) == 0 {
		return drawBook(d)
	}
	return oneOf(d.dice, d.keyed...)
}

func (d *drawing) relocation(suits func(booking.Reservation) bool) (m booking.Relocation) {
	m.ID, m.Version = d.target(suits)
	switch d.dice(4) {
	case 1:
		m.To.Rooms = []string{d.room()}
	case 2:
		m.To.Rooms = d.linked()
	case 3:
		m.To.From = d.choice()
	}
	if widthAfter(m.To) == 0 || d.oneIn(2) {
		m.To.During = d.during()
	}
	ofStock := slices.ContainsFunc(d.recent, func(r booking.Reservation) bool { return r.ID == m.ID && r.Stock != "" })
	if ofStock && d.oneIn(2) || d.oneIn(20) {
		m.To.Quantity = d.quantity()
	}
	if ofStock && d.oneIn(3) || d.oneIn(30) {
		m.To.Stock = oneOf(d.dice, "tents", "chairs")
	}
	if d.oneIn(5) {
		m.To.Buffer = &booking.Buffer{Before: d.cells(3), After: d.cells(3)}
		if widthAfter(m.To) == 0 && d.oneIn(2) {
			m.To.During = booking.Range{}
		}
	}
	m.To.NoRooms = widthAfter(m.To) == 0 && (ofStock && d.oneIn(2) || d.oneIn(30))
	return m
}

// widthAfter is how many rooms a move asks for, or 0 if it keeps those that it has.
func widthAfter(to booking.Change) int {
	if isPick(to.From) {
		return width(to.From)
	} else if to.NoRooms {
		return noRooms
	}
	return len(to.Rooms)
}

func drawMove(d *drawing) op {
	m := d.relocation(wasLive)
	var via path
	if m.To.Stock != "" {
		via = otherStock
	}
	return op{
		args: []any{m}, width: widthAfter(m.To), path: via,
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Move(ctx, db, m.ID, m.Version, m.To))
		},
		expect: func(v view) reply { return replyOfOne(v.move(m)) },
	}
}

func drawCancel(d *drawing) op {
	id, version := d.target(wasLive)
	return op{
		args: []any{id, version},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Cancel(ctx, db, id, version))
		},
		expect: func(v view) reply { return replyOfOne(v.cancel(id, version)) },
	}
}

func drawConfirm(d *drawing) op {
	id, version := d.target(wasHold)
	return op{
		args: []any{id, version},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Confirm(ctx, db, id, version))
		},
		expect: func(v view) reply { return replyOfOne(v.confirm(id, version)) },
	}
}

func drawConfirmLate(d *drawing) op {
	id, version := d.target(func(r booking.Reservation) bool { return wasHold(r) && !r.HeldUntil.After(d.now()) })
	return op{
		args: []any{id, version},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.ConfirmLate(ctx, db, id, version))
		},
		expect: func(v view) reply { return replyOfOne(v.confirmLate(id, version)) },
	}
}

func drawExtendHold(d *drawing) op {
	id, version := d.target(wasHold)
	hold := d.hold()
	return op{
		args: []any{id, version, hold},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.ExtendHold(ctx, db, id, version, hold))
		},
		expect: func(v view) reply { return replyOfOne(v.extendHold(id, version, hold)) },
	}
}

func drawRelease(d *drawing) op {
	id, _ := d.target(wasHold)
	return op{
		args: []any{id},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Release(ctx, db, id))
		},
		expect: func(v view) reply { return replyOfOne(v.release(id)) },
	}
}

func drawEdit(d *drawing) op {
	id, version := d.target(anyStatus)
	title, owner := "dinner", d.owner()
	edits := oneOf(d.dice,
		booking.Edits{Title: &title}, booking.Edits{Owner: &owner},
		booking.Edits{Metadata: json.RawMessage(`[1,  2]`)}, booking.Edits{Metadata: json.RawMessage(`null`)})
	return op{
		args: []any{id, version, edits},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Edit(ctx, db, id, version, edits))
		},
		expect: func(v view) reply { return replyOfOne(v.edit(id, version, edits)) },
	}
}

func drawReap(d *drawing) op {
	limit := oneOf(d.dice, 10, 1, 2)
	return op{
		args: []any{limit},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			reaped, err := s.Reap(ctx, db, limit)
			return reply{Reservations: reaped, Err: err}
		},
		expect: func(v view) reply { return reply{Reservations: v.reap(limit)} },
	}
}

// Purge does not say which reservations a full batch held, so against the model
// it is repeated until none is left.
func drawPurge(d *drawing) op {
	before, limit := d.now().Add(time.Duration(d.dice(7)-3)*d.tick), 1+d.dice(3)
	untilDone := d.suite == inModel
	if !untilDone {
		before, limit = before.Add(-20*d.tick), 5*limit // leave what others are still working on
	}
	return op{
		args: []any{before, limit},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return inBatches(limit, untilDone, func() (int, error) { return s.Purge(ctx, db, before, limit) })
		},
		expect: func(v view) reply { return reply{Count: v.purge(before)} },
	}
}

// inBatches makes a call that deletes up to limit reservations, once or until it deletes none, and counts them.
func inBatches(limit int, untilDone bool, call func() (int, error)) (got reply) {
	for {
		n, err := call()
		if n > limit {
			err = fmt.Errorf("deleted %d, which is past the limit", n)
		} else if invalid := new(booking.InvalidError); errors.As(err, &invalid) && invalid.Field == "tenant" {
			err = nil // only other tenants have any, which for this one is the same as none
		}
		if got = (reply{Count: got.Count + n, Err: err}); err != nil || n == 0 || !untilDone {
			return got
		}
	}
}

func drawDelete(d *drawing) op {
	id, _ := d.target(anyStatus)
	return op{
		args: []any{id}, deletes: id,
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			if err := s.Delete(ctx, db, id); err != nil {
				return reply{Err: err}
			}
			return reply{Count: 1}
		},
		expect: func(v view) reply {
			if _, err := v.find(id); err != nil {
				return reply{Err: err}
			}
			delete(v.records, id)
			return reply{Count: 1}
		},
	}
}

func drawDefinePool(d *drawing) op { return definePool(d.pool(), d.someRooms()) }

func definePool(pool string, rooms []string) op {
	return op{
		args: []any{pool, rooms},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return reply{Count: 1, Err: s.DefinePool(ctx, db, pool, rooms)}
		},
		expect: func(v view) reply {
			v.pools[poolName{tenant: v.tenant, name: pool}] = rooms
			return reply{Count: 1}
		},
	}
}

// openingCalls are the first calls of every run.
func openingCalls() (ops []op) {
	for _, tenant := range tenants {
		for _, o := range []op{definePool("all", rooms), defineStock("chairs", 6)} {
			o.kind, o.tenant = &kind{name: "Define"}, tenant
			ops = append(ops, o)
		}
	}
	return ops
}

// No call causes drift, so there is never any to count or repair.
func drawRepairDrift(*drawing) op {
	return op{
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			if n, err := s.CheckDrift(ctx, db); n != 0 || err != nil {
				return reply{Count: n, Err: err}
			}
			repairs, err := s.RepairDrift(ctx, db)
			return reply{Count: len(repairs), Err: err}
		},
		expect: func(view) reply { return reply{} },
	}
}

func drawGet(d *drawing) op {
	id, _ := d.target(anyStatus)
	return op{
		args: []any{id},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfOne(s.Get(ctx, db, id))
		},
		expect: func(v view) reply {
			r, err := v.find(id)
			return replyOfOne(r.Reservation, err)
		},
	}
}

func drawHistory(d *drawing) op {
	id, _ := d.target(anyStatus)
	return op{
		args: []any{id},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			history, err := s.History(ctx, db, id)
			return reply{History: history, Err: err}
		},
		expect: func(v view) reply {
			r, err := v.find(id)
			return reply{History: r.history, Err: err}
		},
	}
}

// Each page has its own snapshot, so beside other callers only the first is read.
func drawList(d *drawing) op {
	f := booking.Filter{Limit: oneOf(d.dice, 20, 1, 2, 3)}
	if d.oneIn(2) {
		f.Room = d.room()
	}
	if !d.oneIn(3) {
		f.Within = d.window()
	}
	if d.oneIn(3) {
		f.Owner = d.owner()
	}
	if d.oneIn(5) {
		f.Ref = d.ref()
	}
	if d.oneIn(5) {
		f.Stock = d.stock()
	}
	if d.oneIn(2) {
		all := []booking.Status{booking.Confirmed, booking.Held, booking.Expired, booking.Cancelled}
		f.Statuses = []booking.Status{oneOf(d.dice, all...), oneOf(d.dice, all...)}
	}
	var via path
	if dates := filter(d.recent, wasLiveDate); len(dates) > 0 && d.oneIn(2) {
		date := oneOf(d.dice, dates...)
		if f.Series, via = date.Series, seriesList; !d.oneIn(10) {
			d.tenant = date.Tenant
		}
	}
	alone := d.suite == inModel
	return op{
		args: []any{f}, path: via,
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			if alone {
				return allPages(ctx, s, db, f)
			}
			page, err := s.List(ctx, db, f)
			return reply{Reservations: page.Reservations, Err: err}
		},
		expect: func(v view) reply {
			all := v.list(f)
			if alone {
				return reply{Reservations: all, Count: max(1, (len(all)+f.Limit-1)/f.Limit)}
			}
			return reply{Reservations: all[:min(len(all), f.Limit)]}
		},
	}
}

// allPages gives the number of pages as the Count.
func allPages(ctx context.Context, s booking.Store, db booking.Querier, f booking.Filter) (got reply) {
	for {
		page, err := s.List(ctx, db, f)
		got = reply{Reservations: append(got.Reservations, page.Reservations...), Count: got.Count + 1, Err: err}
		if f.After = page.Next; f.After == "" {
			return got
		}
	}
}

func drawFree(d *drawing) op {
	q := d.search()
	return op{
		args: []any{q},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			free, err := s.Free(ctx, db, q)
			return reply{Free: map[string][]booking.Range{"": free}, Err: err}
		},
		expect: func(v view) reply {
			rooms, err := v.candidates(q.Pool, q.Rooms)
			return reply{Free: map[string][]booking.Range{"": v.free(q, rooms...)}, Err: err}
		},
	}
}

func drawFreeByRoom(d *drawing) op {
	q := d.search()
	return op{
		args: []any{q},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			free, err := s.FreeByRoom(ctx, db, q)
			return reply{Free: free, Err: err}
		},
		expect: func(v view) reply {
			rooms, err := v.candidates(q.Pool, q.Rooms)
			free := map[string][]booking.Range{}
			for _, room := range rooms {
				free[room] = v.free(q, room)
			}
			return reply{Free: free, Err: err}
		},
	}
}

func drawFreeRooms(d *drawing) op {
	q := d.search()
	q.Within = d.during()
	return op{
		args: []any{q},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			free, err := s.FreeRooms(ctx, db, q)
			return reply{Rooms: free, Err: err}
		},
		expect: func(v view) reply {
			rooms, err := v.candidates(q.Pool, q.Rooms)
			return reply{Rooms: v.freeRooms(v.sought(q, q.Within), rooms), Err: err}
		},
	}
}

// listEverything reads every tenant, so it is for when nobody else is writing.
func listEverything() op {
	return op{
		kind: &kind{name: "List"},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			all, err := everything(ctx, db, s)
			return reply{Reservations: all, Err: err}
		},
		expect: func(v view) (want reply) {
			for _, v.tenant = range tenants {
				want.Reservations = append(want.Reservations, v.list(booking.Filter{})...)
			}
			return want
		},
	}
}
