package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
)

// The other tests ask whether an answer was safe. This one asks whether it was fair, on the real clock: holds
// expire in the middle of calls, stocks have been lowered, tenants share a Batcher, and large requests come among small ones.

const (
	maxAttempts   = 40 // ten brief tries, a few seconds of slices, and losses to spare
	stressPlaces  = 40 // of a stock that has had twice as many
	stressRooms   = 3
	stressHours   = 12
	stressCallers = 10
	longestHold   = 300 * time.Millisecond
)

var (
	errBusyWithoutLimit = errors.New("ErrBusy without MaxWait")
	errTooManyAttempts  = errors.New("too many attempts")
	errNotTheBestRoom   = errors.New("a pick passed over the best room, which nobody wanted at its time")
	errFalseSoldOut     = errors.New("sold out, though it fitted at every instant of the call")
)

func TestSoakForFairness(t *testing.T) {
	t.Parallel()
	s := newStress(t, bookingtest.NewURL(t))
	require.NoError(t, s.run(patience(t), amount(600, 30_000)))
	bookingtest.AssertInvariants(t, s.db, booking.Store{})
	require.Zero(t, deadlocks(t, s.db), "deadlocks, by the server's count")
	t.Logf("%d bookings, %d of them large; %d sold out; at most %d attempts", len(s.sales), s.large.Load(), len(s.refusals), s.most)
}

func TestTheSoakForFairnessCanFail(t *testing.T) {
	// These widen the moment between the start of an attempt and its count, and between its choice of places and their storing.
	const (
		slowToCount = `create or replace function fn.glance_at_places(need fn.need, as_of timestamptz)
			returns fn.rectangle[] language plpgsql as 'begin perform pg_sleep(0.02); return null; end';`
		slowToStore = `create function pause() returns trigger language plpgsql as 'begin perform pg_sleep(0.1); return new; end';
			create trigger pause before insert on booking.reservation for each row
			when (new.stock = 'S' and new.ends_at - new.starts_at > interval '1 hour') execute function pause();`
	)
	replaceBy := func(call string) string { // with no marks to keep the small ones away
		return `create or replace function fn.try_mark(mark integer) returns boolean language sql as 'select true';
			create or replace function fn.replace_rectangles(c fn.caller, lost fn.rectangle[], new_ids bigint[])
			returns fn.rectangle[] language plpgsql as $$ begin perform fn.` + call + `; end $$`
	}
	for name, c := range map[string]struct {
		damage string
		want   error
	}{
		"a loss is busy":      {slowToStore + replaceBy("refuse('busy')"), errBusyWithoutLimit},
		"a loss starts again": {slowToStore + replaceBy("try_again('{}')"), errTooManyAttempts},
		"holds are judged by an old clock": {slowToCount + `
			create or replace function fn.clock(frozen_now timestamptz) returns timestamptz language sql as 'select statement_timestamp()'`,
			errFalseSoldOut},
		"marks are trusted": {`create or replace function fn.has_rival(c fn.caller, r fn.draft, p_room text) returns boolean language sql as 'select true'`,
			errNotTheBestRoom},
		"the pauses alone do no harm": {slowToCount + slowToStore, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := newStress(t, sabotaged(t, c.damage).Config().ConnString()), patience(t)
			err := s.run(ctx, 300)
			for err == nil && c.want != nil {
				err = s.run(ctx, 300)
			}
			require.ErrorIs(t, err, c.want)
		})
	}
}

// A stress is that load, and what its callers were told.
type stress struct {
	db      *pgxpool.Pool
	batcher *booking.Batcher
	start   time.Time // of the hours on sale, some of which lie before the lowering
	large   atomic.Int64

	mu       sync.Mutex
	rounds   int
	attempts map[*pgconn.PgConn]int // in the connection's current call
	most     int
	overdue  context.CancelCauseFunc
	sales    []booking.Reservation
	refusals []soldOut
}

// A soldOut is a refusal, and the server's clock before and after the call.
type soldOut struct {
	booking.Request
	tenant       string
	began, ended time.Time
	beside       []booking.Reservation // the earlier requests of its set, which count whether or not they have expired
}

var stressTenants = []string{"a", "a", "a", "b", "c"}

func newStress(t *testing.T, url string) *stress {
	s := &stress{start: time.Now().Truncate(time.Hour).Add(-2 * time.Hour), attempts: map[*pgconn.PgConn]int{}}
	s.db = openPool(t, url, func(c *pgx.ConnConfig) {
		c.RuntimeParams["client_min_messages"], c.OnNotice = "debug1", s.hear
	})
	s.batcher = booking.NewBatcher(openPool(t, url, func(c *pgx.ConnConfig) { c.RuntimeParams["application_name"] = "batcher" }))
	for _, tenant := range slices.Compact(slices.Clone(stressTenants)) {
		store := booking.Store{}.For(tenant)
		require.NoError(t, errors.Join(store.DefinePool(t.Context(), s.db, "P", rooms[:stressRooms]),
			store.DefineStock(t.Context(), s.db, "S", 2*stressPlaces), store.DefineStock(t.Context(), s.db, "S", stressPlaces)))
	}
	return s
}

// hear counts the setbacks that the attempt loop reports.
func (s *stress) hear(conn *pgconn.PgConn, n *pgconn.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.HasPrefix(n.Message, "booking: setback") {
		s.attempts[conn]++
		if s.most = max(s.most, s.attempts[conn]); s.most > maxAttempts {
			s.overdue(errTooManyAttempts)
		}
	}
}

// run makes n calls, and more until a large one has been booked and something was sold out.
func (s *stress) run(ctx context.Context, n int) error {
	ctx, s.overdue = context.WithCancelCause(ctx)
	defer s.overdue(nil)
	s.rounds++
	var calls atomic.Int64
	var done atomic.Bool
	err := together(ctx, stressCallers, func(ctx context.Context, caller int) (err error) {
		for d := seeded(s.rounds, caller); err == nil && !done.Load(); calls.Add(1) {
			if caller > 0 && d.oneIn(8) {
				err = s.pickAlone(ctx, d, caller)
			} else if err = s.call(ctx, d, caller == 0); caller == 0 { // so the small ones never stop under a large one
				s.mu.Lock()
				done.Store(calls.Load() > int64(n) && s.large.Load() > 0 && len(s.refusals) > 0)
				s.mu.Unlock()
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(s.sales, func(a, b booking.Reservation) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, refusal := range s.refusals {
		if !s.justified(refusal) {
			return fmt.Errorf("%w: %+v", errFalseSoldOut, refusal)
		}
	}
	return nil
}

func (s *stress) hours(from, to int) booking.Range {
	return booking.MustRange(s.start.Add(time.Duration(from)*time.Hour), s.start.Add(time.Duration(to)*time.Hour))
}

// draw leaves tenant a room for a large request, and keeps the others close to sold out.
func (s *stress) draw(d dice, tenant string, large bool) []booking.Request {
	small := func() booking.Request {
		hour, held := d(stressHours), booking.Details{Hold: time.Duration(20+d(60)) * time.Millisecond}
		if d.oneIn(5) {
			return booking.Request{From: booking.Choice{Pool: "P"}, During: s.hours(hour/4*4, hour/4*4+4), Details: held}
		}
		if tenant != "a" {
			return booking.Request{Stock: "S", Quantity: stressPlaces/3 + d(3), During: s.hours(hour/4, hour/4+1), Details: held}
		}
		held.Hold *= 3
		return booking.Request{Stock: "S", Quantity: 1, During: s.hours(hour, hour+1), Details: held}
	}
	switch {
	case !large:
		return []booking.Request{small()}
	case d.oneIn(3):
		var lines []booking.Request
		for range 30 {
			lines = append(lines, small())
		}
		return lines
	}
	return []booking.Request{{Stock: "S", Quantity: stressPlaces / 2, During: s.hours(0, stressHours), Details: booking.Details{Hold: longestHold}}}
}

// pickAlone picks at a time that is the caller's own, while the others book the same rooms at theirs.
func (s *stress) pickAlone(ctx context.Context, d dice, caller int) error {
	tx, err := s.db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // the time must be free for the caller's next pick, which fails if it is not
	hour := stressHours + caller + stressCallers*d(1000)
	r, err := booking.Store{}.For(oneOf(d, stressTenants...)).BookAny(ctx, tx, booking.Choice{Pool: "P"}, s.hours(hour, hour+1), booking.Details{})
	if err == nil && r.Rooms[0] != rooms[0] {
		return errNotTheBestRoom
	}
	time.Sleep(time.Duration(d(3)) * time.Millisecond)
	return err
}

// call makes one call, between two readings of the server's clock.
func (s *stress) call(ctx context.Context, d dice, large bool) error {
	conn, err := s.db.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	tenant := oneOf(d, stressTenants...)
	requests := s.draw(d, tenant, large)
	store, refusal := booking.Store{}.For(tenant), soldOut{tenant: tenant}
	if d.oneIn(20) {
		if _, err := store.Reap(ctx, conn, 100); err != nil {
			return err
		}
	}
	s.mu.Lock()
	s.attempts[conn.Conn().PgConn()] = 1
	s.mu.Unlock()

	const now = "select clock_timestamp()"
	if err := conn.QueryRow(ctx, now).Scan(&refusal.began); err != nil {
		return err
	}
	results, err := s.send(ctx, d, store, conn, requests)
	if err == nil {
		err = conn.QueryRow(ctx, now).Scan(&refusal.ended)
	}
	if err != nil {
		results = []booking.Result{{Err: err}}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for i, r := range results {
		switch refusal.Request = requests[i]; {
		case r.Err == nil:
			refusal.beside = append(slices.Clip(refusal.beside), r.Reservation)
			if s.sales = append(s.sales, r.Reservation); r.Reservation.Quantity == stressPlaces/2 {
				s.large.Add(1)
			}
		case errors.Is(r.Err, booking.ErrSoldOut):
			s.refusals = append(s.refusals, refusal)
		case errors.Is(r.Err, booking.ErrBusy):
			return errBusyWithoutLimit
		case !hasState(r.Err, pgerrcode.QueryCanceled): // which the end of a slice can pass for
			return r.Err
		}
	}
	return nil
}

// send goes through a set, the Batcher, or a single call in a transaction that stays open for a moment.
func (s *stress) send(ctx context.Context, d dice, store booking.Store, conn *pgxpool.Conn, requests []booking.Request) ([]booking.Result, error) {
	var r booking.Result
	switch q := requests[0]; {
	case len(requests) > 1:
		return store.BookEach(ctx, conn, requests)
	case d.oneIn(4):
		// A Batcher's statements are shared, so one request's attempts cannot be counted.
		starved := time.AfterFunc(maxAttempts*time.Second/2, func() { s.overdue(errTooManyAttempts) })
		defer starved.Stop()
		r.Reservation, r.Err = s.batcher.Book(ctx, store, q)
	default:
		r.Err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
			if q.Stock == "" {
				r.Reservation, err = store.BookAny(ctx, tx, q.From, q.During, q.Details)
			} else {
				r.Reservation, err = store.BookStock(ctx, tx, q.Stock, q.Quantity, q.During, q.Details)
			}
			time.Sleep(time.Duration(d(3)) * time.Millisecond)
			return err
		})
	}
	return []booking.Result{r}, nil
}

// justified reports whether there may have been an instant of the call with too little left. A hold counts from when
// its attempt began, which is before its commit, so the most is live at the call's start or at one of those moments.
func (s *stress) justified(q soldOut) bool {
	from := func(t time.Time) int {
		return sort.Search(len(s.sales), func(i int) bool { return s.sales[i].CreatedAt.After(t) })
	}
	near := filter(s.sales[from(q.began.Add(-longestHold)):from(q.ended)], func(r booking.Reservation) bool {
		return r.Tenant == q.tenant && r.Stock == q.Stock
	})
	for _, r := range filter(q.beside, func(r booking.Reservation) bool { return r.Stock == q.Stock }) {
		r.HeldUntil = q.ended
		near = append(filter(near, func(other booking.Reservation) bool { return other.ID != r.ID }), r)
	}
	return slices.ContainsFunc(near, func(latest booking.Reservation) bool {
		instant := slices.MaxFunc([]time.Time{latest.CreatedAt, q.began}, time.Time.Compare)
		for hour := range stressHours {
			during, taken := s.hours(hour, hour+1), 0
			for _, r := range near {
				if r.During.Overlaps(during) && !r.CreatedAt.After(instant) && r.HeldUntil.After(instant) {
					taken += r.Quantity + len(r.Rooms)
				}
			}
			if q.During.Overlaps(during) && (q.Stock == "" && taken >= stressRooms || q.Stock != "" && taken+q.Quantity > stressPlaces) {
				return true
			}
		}
		return false
	})
}
