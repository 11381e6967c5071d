package classes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/examples/classes"
	. "github.com/booking/booking/examples/exampletest"
)

func TestEachClassOfAStudioHasItsOwnList(t *testing.T) {
	t.Parallel()
	club := open(t)
	Must(club.Join(ctx, "Ada", club.monday, 5))
	assert.False(t, Must(club.Join(ctx, "Bob", club.monday, 1)))
	assert.True(t, Must(club.Join(ctx, "Cy", club.tuesday, 1)))
	assert.Equal(t, []string{"Cy"}, club.attending(club.tuesday))
	Check(club.Leave(ctx, "Ada", club.monday))
	assert.Equal(t, []string{"Bob"}, club.attending(club.monday))
}

func TestASwitchThatIsRefusedChangesNothing(t *testing.T) {
	t.Parallel()
	club := open(t)
	Must(club.Join(ctx, "Ada", club.monday, 5))
	Must(club.Join(ctx, "Bob", club.monday, 1))
	Must(club.Join(ctx, "Cy", club.tuesday, 1))
	assert.ErrorIs(t, club.Switch(ctx, "Ada", club.monday, club.tuesday), classes.ErrFull)
	assert.Equal(t, []string{"Ada"}, club.attending(club.monday))
	assert.ErrorIs(t, club.Leave(ctx, "Ada", club.tuesday), classes.ErrNoPlace)
}

func TestAPartyThatCanNeverFitHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	club := open(t)
	assert.ErrorIs(t, ErrorOf(club.Join(ctx, "Ada", club.monday, 6)), classes.ErrTooLarge)
	assert.True(t, Must(club.Join(ctx, "Bob", club.monday, 1)))
	assert.False(t, Must(club.Join(ctx, "Ada", club.monday, 5)))
	Check(club.DefineStudio(ctx, "studio", 4))
	assert.True(t, Must(club.Join(ctx, "Cy", club.monday, 1)))
	Check(club.DefineStudio(ctx, "studio", 10))
	assert.Contains(t, club.attending(club.monday), "Ada")
}

func TestAGameThatEndsEarlyStillCountsAndOneThatMovesBlocksOnlyItsHour(t *testing.T) {
	t.Parallel()
	club := open(t)
	for start := 9; start < 9+classes.Quota; start++ {
		game := Must(club.Play(ctx, "Ada", 1, hour(22, start)))
		Check(club.MoveGame(ctx, "Ada", game, 3, hour(22, start)))
		club.clock.Set(hour(22, start).Start().Add(10 * time.Minute))
		Check(club.EndGame(ctx, "Ada", game))
	}
	assert.ErrorIs(t, ErrorOf(club.Play(ctx, "Ada", 1, hour(26, 9))), classes.ErrQuota)
	assert.NoError(t, ErrorOf(club.Play(ctx, "Bob", 3, booking.MustRange(club.clock.Now(), hour(22, 13).End()))))
}

func TestAMemberWhoBooksOrMovesManyTimesAtOnceGetsTheQuota(t *testing.T) {
	t.Parallel()
	club := open(t)
	var callers sync.WaitGroup
	var later []booking.ID
	for i := range classes.Quota {
		later = append(later, Must(club.Play(ctx, "Ada", 1, hour(30, i))))
	}
	errs := make([]error, 2*classes.Quota)
	for i, game := range later {
		callers.Go(func() { errs[2*i] = club.MoveGame(ctx, "Ada", game, 1, hour(24, i)) })
		callers.Go(func() { errs[2*i+1] = ErrorOf(club.Play(ctx, "Ada", 2, hour(25, i))) })
	}
	callers.Wait()
	assert.ElementsMatch(t, append(make([]error, classes.Quota), slices.Repeat([]error{classes.ErrQuota}, classes.Quota)...), errs)
}

// A branch is a club, with what its members believe.
type branch struct {
	fixture
	zone *time.Location

	mu      sync.Mutex
	classes []booking.ID
	games   []booking.Reservation
	joined  map[entry]int // joins less leaves
	lists   map[booking.ID][]waiter
}

type entry struct {
	member string
	class  booking.ID
}

type waiter struct {
	Turn, Party int
	Member      string
}

var members = []string{"Ada", "Bob", "Cy", "Dee", "Eve", "Fay", "Gus", "Hal"}

func (b *branch) soon(r *rand.Rand, hours int) booking.Range {
	start := b.clock.Now().Truncate(time.Hour).Add(time.Duration(1+r.IntN(hours)) * time.Hour)
	return booking.MustRange(start, start.Add(time.Hour))
}

// someEntry returns a member, and one of the latest classes.
func (b *branch) someEntry(r *rand.Rand) entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return entry{Pick(r, members), Pick(r, b.classes[len(b.classes)-2:])}
}

// someJoined is someEntry for a member who has most likely joined that class.
func (b *branch) someJoined(r *rand.Rand) (e entry) {
	for tries, joined := 0, false; tries < 20 && !joined; tries++ {
		e = b.someEntry(r)
		Check(b.note(nil, func() { joined = b.joined[e] > 0 }))
	}
	return e
}

func (b *branch) note(err error, record func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		record()
	}
	return err
}

func withGame(do func(*branch, *rand.Rand, booking.Reservation) error) func(*branch, *rand.Rand) error {
	return func(b *branch, r *rand.Rand) error {
		b.mu.Lock()
		games := b.games
		b.mu.Unlock()
		if len(games) == 0 {
			return ErrIdle
		}
		return do(b, r, games[len(games)-1])
	}
}

func join(b *branch, r *rand.Rand) error {
	e := b.someEntry(r)
	return b.note(ErrorOf(b.Join(ctx, e.member, e.class, Pick(r, []int{1, 1, 2, 2, 3, 6}))), func() { b.joined[e]++ })
}

var refused = []error{
	classes.ErrQuota, classes.ErrBegun, classes.ErrNoGame, classes.ErrJoined, classes.ErrNoPlace, classes.ErrFull, classes.ErrTooLarge, booking.ErrAlreadyBooked,
}

var steps = []Step[*branch]{
	{Name: "time passes", Do: func(b *branch, r *rand.Rand) error {
		b.clock.Advance(Pick(r, []time.Duration{20 * time.Minute, 70 * time.Minute, 5 * time.Hour}))
		return nil
	}},
	{Name: "schedule", Refusals: refused, Do: func(b *branch, r *rand.Rand) error {
		if r.IntN(4) > 0 {
			return ErrIdle
		}
		class, err := b.Schedule(ctx, "Yoga", "studio", b.soon(r, 100))
		return b.note(err, func() { b.classes = append(b.classes, class) })
	}},
	{Name: "join", Refusals: refused, Do: join},
	{Name: "join", Refusals: refused, Do: join},
	{Name: "join", Refusals: refused, Do: join},
	{Name: "leave", Refusals: refused, Do: func(b *branch, r *rand.Rand) error {
		e := b.someJoined(r)
		return b.note(b.Leave(ctx, e.member, e.class), func() { b.joined[e]-- })
	}},
	{Name: "switch", Refusals: refused, Do: func(b *branch, r *rand.Rand) error {
		from, to := b.someJoined(r), b.someEntry(r)
		if to.member = from.member; to == from {
			return ErrIdle
		}
		return b.note(b.Switch(ctx, from.member, from.class, to.class), func() { b.joined[from]--; b.joined[to]++ })
	}},
	{Name: "play", Refusals: refused, Do: func(b *branch, r *rand.Rand) error {
		game := booking.Reservation{Owner: Pick(r, members[:3])}
		var err error
		game.ID, err = b.Play(ctx, game.Owner, 1, b.soon(r, 2))
		return b.note(err, func() { b.games = append(b.games, game) })
	}},
	{Name: "move a game", Refusals: refused, Do: withGame(func(b *branch, r *rand.Rand, game booking.Reservation) error {
		return b.MoveGame(ctx, game.Owner, game.ID, 2, b.soon(r, 200))
	})},
	{Name: "end a game", Refusals: append(refused, booking.ErrInvalid), Do: withGame(func(b *branch, _ *rand.Rand, game booking.Reservation) error {
		return b.EndGame(ctx, game.Owner, game.ID)
	})},
}

func (b *branch) check(t *testing.T) {
	tenant := b.zone.String()
	found, taken, used, starts := map[entry]int{}, map[booking.ID]int{}, map[string]int{}, map[booking.ID]time.Time{}
	use := func(member string, start time.Time) {
		_, week := start.In(b.zone).ISOWeek()
		used[fmt.Sprint(member, week)]++
		assert.LessOrEqual(t, used[fmt.Sprint(member, week)], classes.Quota, "%s in week %d", member, week)
	}
	all := Must(b.store.For(tenant).List(ctx, b.db, booking.Filter{Statuses: []booking.Status{booking.Confirmed}, Limit: 1000})).Reservations
	for _, r := range all {
		if r.Owner == "" {
			starts[r.ID] = r.During.Start()
			continue
		}
		use(r.Owner, r.During.Start())
		if r.Stock != "" { // it is in the class that has the studio then
			class := all[slices.IndexFunc(all, func(c booking.Reservation) bool { return c.Owner == "" && c.During == r.During })].ID
			found[entry{r.Owner, class}]++
			taken[class] += r.Quantity
		}
	}
	for _, class := range b.classes[max(0, len(b.classes)-4):] {
		rows, _ := b.db.Query(ctx, "select turn, party, member from waiting where tenant = $1 and class = $2 order by turn", tenant, class)
		list := Must(pgx.CollectRows(rows, pgx.RowToStructByPos[waiter]))
		for _, w := range list {
			if found[entry{w.Member, class}]++; starts[class].After(b.clock.Now()) {
				use(w.Member, starts[class])
			}
		}
		if len(list) > 0 {
			assert.Greater(t, taken[class]+list[0].Party, 5, "the first on the list would fit")
			for _, w := range b.lists[class] { // whoever was behind the first has not got in
				assert.False(t, w.Turn > list[0].Turn && !slices.Contains(list, w) && found[entry{w.Member, class}] > 0 &&
					!slices.ContainsFunc(list, func(again waiter) bool { return again.Member == w.Member }), "%v has got ahead of %v", w, list[0])
			}
		}
		b.lists[class] = list
		for _, member := range members {
			assert.Equal(t, b.joined[entry{member, class}], found[entry{member, class}], "%s in class %d", member, class)
		}
	}
}

func TestTheClubsRulesHoldWhateverTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	f := open(t)
	var branches []*branch
	for _, zone := range []*time.Location{Berlin, NewYork} {
		f.Club = classes.New(f.db, f.store, zone.String(), zone)
		Check(f.DefineStudio(ctx, "studio", 5))
		branches = append(branches, &branch{
			fixture: f, zone: zone, joined: map[entry]int{}, lists: map[booking.ID][]waiter{},
			classes: []booking.ID{Must(f.Schedule(ctx, "Yoga", "studio", hour(28, 23))), Must(f.Schedule(ctx, "Yoga", "studio", hour(29, 1)))},
		})
	}
	Shuffle(t, branches, steps, func(b *branch) { b.check(t) })
	bookingtest.AssertInvariants(t, f.db, f.store)
}
