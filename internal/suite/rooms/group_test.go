package rooms

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestRunsGoRowByRowFromTheMiddle(t *testing.T) {
	row := Numbered("A", 5)
	assert.Equal(t, "[[A2 A3 A4] [A1 A2 A3] [A3 A4 A5] [C1 C2 C3]]", fmt.Sprint(booking.Runs(3, row, Numbered("B", 2), Numbered("C", 3))))
	assert.Equal(t, "[[A2 A3] [A3 A4] [A1 A2] [A4 A5]]", fmt.Sprint(booking.Runs(2, row)))
	for _, n := range []int{-1, 0, 6} {
		assert.Empty(t, booking.Runs(n, row))
	}
	booking.Runs(5, row)[0][0] = "changed"
	assert.Equal(t, "A1", row[0])
}

func TestThreeTogetherPassOverASoldSeat(t *testing.T) {
	f := Setup(t)
	f.Book("A2", 10, 11)
	three := f.Picking(Together(3, Numbered("A", 5)...), 10, 11)
	f.Equal(Rooms("A3", "A4", "A5"), f.Must(three(f.DB)).Rooms)
	tx := f.Begin()
	f.ErrorIs(Failure(three(tx)), booking.ErrSoldOut)
	f.LeftNothing(tx)
}

func TestTheSmallestTableThatFitsAndThenTablesThatJoin(t *testing.T) {
	f := Setup(t)
	q := AnyOf(booking.Choice{Groups: [][]string{{"four"}, {"six"}, {"two/2", "two/1"}, {"two/2", "two/3"}}}, 19, 21)
	got := f.BookEach(q, q, q, q)
	f.Equal([][]string{{"four"}, {"six"}, {"two/1", "two/2"}}, RoomsOf([]booking.Reservation{got[0].Reservation, got[1].Reservation, got[2].Reservation}))
	f.ErrorIs(got[3].Err, booking.ErrSoldOut)
}

func TestWithAppliesBesideAGroup(t *testing.T) {
	f := Setup(t)
	from := booking.Choice{Groups: [][]string{{"nurse", "U1"}, {"U2"}}, With: Rooms("nurse")}
	x := f.Must(f.Picking(from, 10, 11)(f.DB))
	f.Equal(Rooms("U1", "nurse"), x.Rooms)
	f.Equal(x.ID, f.Conflict(Failure(f.Picking(from, 10, 11)(f.DB))).With)
	f.Equal(Rooms("nurse"), f.Must(f.Picking(booking.Choice{Groups: [][]string{{"nurse"}}, With: Rooms("nurse")}, 11, 12)(f.DB)).Rooms)
}

func TestADoubleClickOnTheBestThreeTogetherReplays(t *testing.T) {
	f := Setup(t)
	from := Together(3, Numbered("A", 9)...)
	book := func(from booking.Choice) (booking.Reservation, error) {
		return f.S.BookAny(f.Ctx, f.DB, from, Hours(10, 11), Keyed)
	}
	results := f.Race(10, func(int, booking.Querier) (booking.Reservation, error) { return book(from) })
	f.Equal(1, f.Count("booking.reservation"))
	slices.Reverse(from.Groups)
	slices.Reverse(from.Groups[0])
	f.Equal(results[0].ID, f.Must(book(from)).ID, "the order is only a preference")
	f.Equal(results[0].ID, f.BookAll(WithKey("k", AnyOf(from, 10, 11)))[0].ID)
	f.ErrorIs(Failure(book(Together(2, Numbered("A", 9)...))), booking.ErrKeyReused)
	f.ErrorIs(Failure(book(booking.Choice{Among: Numbered("A", 9)})), booking.ErrKeyReused)
}

func TestADoctorWithARoomOnTenDates(t *testing.T) {
	f := Setup(t)
	pairs := booking.Choice{Groups: [][]string{{"D1", "U1"}, {"D1", "U2"}, {"D2", "U1"}, {"D2", "U2"}}}
	dates := Daily(10, 10, 11)
	f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("U1", "U2"), dates[3], None))
	f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("D1", "U1"), dates[4], None))
	var visits []booking.Request
	for _, date := range dates {
		visits = append(visits, booking.Request{From: pairs, During: date, Series: booking.NewSeries})
	}
	got := f.BookEach(visits...)
	f.ErrorIs(got[3].Err, booking.ErrSoldOut)
	f.Equal(Rooms("D2", "U2"), got[4].Reservation.Rooms)
	f.Len(f.List(booking.Filter{Series: got[0].Reservation.Series}), 9)
	f.Empty(f.List(booking.Filter{Room: "D1", Within: dates[3]}))
}

func TestAMoveAndALatePaymentPreferTheGroupThatTheyHave(t *testing.T) {
	ReapedOrNot(t, func(f *Fixture, expire func()) {
		row := Together(2, Numbered("A", 6)...)
		best := f.Must(f.Picking(row, 10, 11)(f.DB))
		order := f.Order(AnyOf(row, 10, 11))
		f.Must(f.S.Cancel(f.Ctx, f.DB, best.ID, 1))
		f.Open("A1", 20, 21) // which marks it for another time
		x := f.Must(f.Moving(f.Get(order[0]), booking.Change{From: row, During: Hours(10, 12)})(f.DB))
		f.Equal(Rooms("A1", "A2"), x.Rooms)
		expire()
		tx := f.Begin()
		f.Equal(x.Rooms, f.Must(f.S.ConfirmLate(f.Ctx, tx, x.ID, booking.AnyVersion)).Rooms)
		f.NoError(tx.Rollback(f.Ctx))
		f.Book("A2", 11, 12)
		f.Equal(Rooms("A3", "A4"), f.Must(f.S.ConfirmLate(f.Ctx, f.DB, x.ID, booking.AnyVersion)).Rooms)
	})
}

func TestBuyersOfGroupsSpreadOutAndWaitOnlyForTheLast(t *testing.T) {
	f := Setup(t)
	pair := f.Picking(booking.Choice{Groups: booking.Runs(2, Numbered("A", 4), Numbered("B", 2))}, 10, 11)
	first := f.Begin()
	f.Equal(Rooms("A2", "A3"), f.Must(pair(first)).Rooms)
	f.Equal(Rooms("B1", "B2"), f.Must(f.WithoutWaiting(pair)).Rooms)
	result := f.Waiting(first, pair)
	f.NoError(first.Rollback(f.Ctx))
	f.Len(f.Must(result()).Rooms, 2)
}

func TestARushForGroupsEndsOnlyWhenNoneIsFree(t *testing.T) {
	f := Setup(t)
	var rows [][]string
	for _, row := range strings.Split("ABCDEFGH", "") {
		rows = append(rows, Numbered(row, 11))
	}
	hall := booking.Choice{Groups: booking.Runs(3, rows...)}
	f.GreaterOrEqual(f.Rush(200, AnyOf(hall, 10, 11)), 2*len(rows))
	f.Race(40, func(_ int, tx booking.Querier) (booking.Reservation, error) { return f.Picking(hall, 11, 12)(tx) }, booking.ErrSoldOut)
	for _, during := range []booking.Range{Hours(10, 11), Hours(11, 12)} {
		free := f.FreeRooms(booking.Search{Rooms: slices.Concat(rows...), Within: during})
		for _, group := range hall.Groups {
			f.True(slices.ContainsFunc(group, func(seat string) bool { return !slices.Contains(free, seat) }), group)
		}
	}
	f.Zero(f.Deadlocks())
}

func TestAGroupIsNotSoldOutFromAStaleSnapshot(t *testing.T) {
	f := Setup(t)
	x, tx := f.Book("A1", 10, 11), f.BeginAt(pgx.RepeatableRead)
	f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, 1))
	f.ErrorIs(Failure(f.Picking(Together(2, "A1", "A2"), 10, 11)(tx)), booking.ErrSerialization)
}

func TestTheLimitsOfGroups(t *testing.T) {
	f := Setup(t)
	one := [][]string{{"A"}}
	for _, from := range []booking.Choice{
		{Groups: [][]string{}}, {Groups: [][]string{{"A"}, {}}}, {Groups: [][]string{{""}}}, {Groups: [][]string{{"A", "B", "A"}}},
		{Groups: one, Pool: "P"}, {Groups: one, Among: Rooms("A")}, {Groups: one, Count: 2},
		{Groups: [][]string{Numbered("A", 101)}}, {Groups: [][]string{Numbered("A", 100)}, With: Rooms("W")},
		{Groups: slices.Repeat(one, 10_001)}, {Groups: slices.Collect(slices.Chunk(Numbered("A", 10_001), 2))},
	} {
		f.Invalid("Groups", Failure(f.Picking(from, 10, 11)(f.DB)))
		f.Invalid("Groups", Failure(f.Cart(AnyOf(from, 10, 11))(f.DB)))
	}
	f.Equal(Rooms("A5000"), f.Must(f.Picking(Together(1, Numbered("A", 10_000)...), 10, 11)(f.DB)).Rooms)
}

func TestAPartyThatNoRowCanSeatIsInvalidAndNotSoldWithoutSeats(t *testing.T) {
	f := Setup(t)
	f.DefineStock(10)
	tooMany := Together(6, Numbered("A", 5)...)
	f.Invalid("Groups", Failure(f.Picking(tooMany, 10, 11)(f.DB)))
	f.Invalid("Groups", Failure(f.Cart(booking.Request{Stock: "S", Quantity: 6, From: tooMany, During: Hours(10, 11)})(f.DB)))
	f.Invalid("Groups", Failure(f.Moving(f.Book("A1", 10, 11), booking.Change{During: Hours(11, 12), From: tooMany})(f.DB)))
}

func TestAMoveToAGroupDropsNoRoomUnlessCountSaysSo(t *testing.T) {
	f := Setup(t)
	visit := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("doctor/1", "room/1", "patient"), Hours(10, 11), None))
	to := booking.Change{From: booking.Choice{Groups: [][]string{{"doctor/2", "room/2"}}}}
	f.Invalid("Count", Failure(f.Moving(visit, to)(f.DB)))
	f.Invalid("Count", Failure(f.S.MoveAll(f.Ctx, f.DB, []booking.Relocation{{ID: visit.ID, Version: 1, To: to}})))
	f.Equal(visit, f.Get(visit.ID))

	to.From.With = Rooms("patient")
	visit = f.Must(f.Moving(visit, to)(f.DB))
	f.Equal(Rooms("doctor/2", "patient", "room/2"), visit.Rooms)
	to.From.With, to.From.Count = nil, 1
	f.Equal(Rooms("doctor/2", "room/2"), f.Must(f.Moving(visit, to)(f.DB)).Rooms)
}

func TestEightBuyersLeaveFewSeatsThatNobodyCanUse(t *testing.T) {
	f := Setup(t)
	var rows [][]string
	for _, row := range Numbered("row ", 20) {
		rows = append(rows, Numbered(row+" seat ", 20))
	}
	fourTogether, errs := f.Picking(booking.Choice{Groups: booking.Runs(4, rows...)}, 10, 11), make(chan error)
	for range 8 {
		go func() {
			var err error
			for err == nil {
				err = pgx.BeginFunc(f.Ctx, f.DB, func(tx pgx.Tx) error { return Failure(fourTogether(tx)) })
			}
			errs <- err
		}()
	}
	for range 8 {
		f.ErrorIs(<-errs, booking.ErrSoldOut)
	}
	t.Log(f.Count("booking.reservation"), "parties")
	f.GreaterOrEqual(f.Count("booking.reservation"), 94, "of the 100 parties that fit")
}
