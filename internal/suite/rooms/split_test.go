package rooms

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func split(f *Fixture, db booking.Querier, r booking.Reservation, hour float64) (before, after booking.Reservation) {
	f.T.Helper()
	before, after, err := f.S.Split(f.Ctx, db, r.ID, r.Version, At(hour))
	f.NoError(err)
	return before, after
}

func TestASplitSharesOutTheBuffersAndCopiesTheRest(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.SetOutbox(true)
	d := booking.Details{
		Title: "Stay", Owner: "guest", Ref: "old/1", Metadata: json.RawMessage(`{"a":  1}`), IdempotencyKey: "k",
		Buffer: booking.Buffer{Before: time.Hour, After: 2 * time.Hour}, RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Minute, After: time.Second}},
	}
	whole := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), Hours(10, 20), d))
	f.Equal(whole.CreatedAt, whole.ChangedAt)
	free := f.Free(booking.Search{Rooms: Rooms("A"), Within: Hours(0, 48)})
	clock.Advance(time.Hour)
	f.S = f.S.By("desk", "noise")
	before, after := split(f, f.DB, whole, 15)

	want := whole
	want.Version, want.ChangedAt, want.During = 2, At(1), Hours(10, 15)
	want.Buffer, want.RoomBuffers = booking.Buffer{Before: time.Hour}, map[string]booking.Buffer{"B": {Before: time.Minute}}
	f.Equal(want, before)
	want.ID, want.Version, want.During = after.ID, 1, Hours(15, 20)
	want.Buffer, want.RoomBuffers = booking.Buffer{After: 2 * time.Hour}, map[string]booking.Buffer{"B": {After: time.Second}}
	f.Equal(want, after)
	f.Equal(free, f.Free(booking.Search{Rooms: Rooms("A"), Within: Hours(0, 48)}))

	f.Equal([]booking.Event{booking.EventBooked, booking.EventSplit}, f.Events(before.ID))
	f.Equal([]booking.Entry{{Event: booking.EventSplit, At: At(1), Version: 1, Rooms: after.Rooms, During: after.During, Actor: "desk", Reason: "noise"}}, f.History(after.ID))
	notices := f.Drain(f.DB, 9)
	f.Len(notices, 3)
	f.ElementsMatch([]booking.Reservation{before, after}, []booking.Reservation{notices[1].Reservation, notices[2].Reservation})
	f.Equal(before.ID, f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), Hours(10, 20), d)).ID, "the key stays with the first part")
}

func TestAGuestChangesRoomInMidStayDuringAStopOfSales(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.BookAll(booking.Request{Rooms: Rooms("102"), Stock: "S", During: Hours(0, 48)})
	stay := f.BookAll(booking.Request{Rooms: Rooms("101"), Stock: "S", During: Hours(0, 120)})[0]
	f.NoError(f.S.StopSelling(f.Ctx, f.DB, "S", Hours(0, 240)))
	to102 := booking.Change{Rooms: Rooms("102")}
	f.ErrorIs(Failure(f.Moving(stay, to102)(f.DB)), booking.ErrAlreadyBooked)

	before, after := split(f, f.DB, stay, 72)
	after = f.Must(f.Moving(after, to102)(f.DB))
	f.Equal([]booking.Reservation{before}, f.List(booking.Filter{Room: "101"}))
	f.Equal(Hours(72, 120), after.During)
}

func TestThePartsOfAPickedHoldAreHoldsThatCanPickAgain(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefinePool("P", "A", "B")
	whole := f.Must(f.S.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 20), TenMinutes))
	before, after := split(f, f.DB, whole, 15)
	f.Equal([]booking.Status{booking.Held, booking.Held}, []booking.Status{before.Status, after.Status})
	f.Equal(whole.HeldUntil, after.HeldUntil)

	clock.Advance(time.Hour)
	_, _, err := f.S.Split(f.Ctx, f.DB, after.ID, after.Version, At(17))
	f.ErrorIs(err, booking.ErrHoldExpired)
	f.Book("A", 16, 17)
	f.Equal([][]string{{"A"}, {"B"}}, RoomsOf(f.All(f.S.ConfirmLateAll(f.Ctx, f.DB, []booking.ID{before.ID, after.ID}))))
}

func TestAStayThatIsStitchedAcrossPlacesSplitsInAFullStock(t *testing.T) {
	f := Setup(t)
	f.DefineStock(2)
	f.InPlace(0, 0, 10)
	f.InPlace(1, 10, 20)
	stay := f.Buy(1, 0, 20)
	for _, hour := range []float64{5, 10, 15} {
		_, stay = split(f, f.DB, stay, hour)
	}
	f.Equal([]int{0}, f.Left(Hours(0, 20)))
	f.Must(f.S.Cancel(f.Ctx, f.DB, stay.ID, 1))
	f.Equal([]int{0, 1}, f.Left(Hours(14, 15), Hours(15, 20)))
}

func TestBothPartsOfADateStayInItsSeries(t *testing.T) {
	f := Setup(t)
	dates := f.Series(Daily(3, 10, 12), "A")
	_, after := split(f, f.DB, dates[1], 35)
	f.Equal([]booking.ID{after.ID, dates[2].ID}, IDs(f.All(f.S.CancelSeries(f.Ctx, f.DB, after.ID, 1))))
}

func TestASplitThatIsRefusedChangesNothing(t *testing.T) {
	f := Setup(t)
	x, gone := f.Book("A", 10, 12), f.Book("B", 10, 12)
	f.Must(f.S.Cancel(f.Ctx, f.DB, gone.ID, 1))
	tx := f.Begin()
	try := func(id booking.ID, v booking.Version, at time.Time) error {
		_, _, err := f.S.Split(f.Ctx, tx, id, v, at)
		return err
	}
	for _, at := range []time.Time{{}, At(9), At(10), At(10).Add(time.Nanosecond), At(12), At(13), At(0).AddDate(9000, 0, 0)} {
		f.Invalid("at", try(x.ID, 1, at))
	}
	f.Invalid("version", try(x.ID, 0, At(11)))
	f.ErrorIs(try(x.ID, 2, At(11)), booking.ErrStaleVersion)
	f.ErrorIs(try(gone.ID, 2, At(11)), booking.ErrCancelled)
	f.ErrorIs(try(-1, 1, At(11)), booking.ErrNotFound)
	f.LeftNothing(tx)
	f.Equal(x, f.Get(x.ID))
}

func TestARivalWhoWaitsThroughASplitIsRefused(t *testing.T) {
	f := Setup(t)
	x, tx := f.Book("A", 10, 20), f.Begin()
	_, after := split(f, tx, x, 15)
	plainSQL := f.Waiting(tx, func(rival booking.Querier) (r booking.Reservation, err error) {
		return r, pgx.BeginFunc(f.Ctx, rival.(pgx.Tx), func(tx pgx.Tx) error { return Failure(tx.Exec(f.Ctx, RawBooking, "A", At(15), At(16))) })
	})
	f.NoError(tx.Commit(f.Ctx))
	f.ErrorIs(booking.Classify(Failure(plainSQL())), booking.ErrAlreadyBooked)
	f.BlockedBy(after.ID, "A", 15, 16)
}

// A stay has the only room and the only place. It is split again and again, at random, while rivals ask for the instants around each cut.
func TestNoRivalGetsInAtTheInstantOfASplit(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	parts := f.BookAll(booking.Request{Rooms: Rooms("A"), Stock: "S", During: Hours(0, 1000)})
	var cut, refusals atomic.Int64
	var done atomic.Bool
	cut.Store(At(1).UnixMicro())
	errs := make([]error, 6)
	var rivals sync.WaitGroup
	for i := range errs {
		rivals.Go(func() {
			for !done.Load() && errs[i] == nil {
				start := time.UnixMicro(cut.Load() - int64(i%2))
				q := []booking.Request{{Rooms: Rooms("A")}, {Stock: "S"}, {From: booking.Choice{Among: Rooms("A")}}}[i/2]
				q.During = booking.MustRange(start, start.Add(time.Microsecond))
				if _, err := f.S.BookAll(f.Ctx, f.DB, []booking.Request{q}); !errors.Is(err, booking.ErrAlreadyBooked) && !errors.Is(err, booking.ErrSoldOut) {
					errs[i] = errors.Join(errors.New("a rival was not refused"), err)
				}
				refusals.Add(1)
			}
		})
	}
	defer rivals.Wait()
	defer done.Store(true)
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		n := random.IntN(len(parts))
		at := parts[n].During.Start().Add(time.Duration((0.2 + 0.6*random.Float64()) * float64(parts[n].During.Duration())))
		cut.Store(at.UnixMicro())
		before, after, err := f.S.Split(f.Ctx, f.DB, parts[n].ID, parts[n].Version, at)
		f.NoError(err)
		parts = append(parts, after)
		parts[n] = before
	}
	done.Store(true)
	rivals.Wait()
	f.NoError(errors.Join(errs...))
	f.Positive(refusals.Load())
	f.ElementsMatch(parts, f.List(booking.Filter{}))
}

func TestAMoveGivesAnotherBufferUnderTheSameID(t *testing.T) {
	f := Setup(t)
	f.DefineStock(1)
	x := f.BookAll(booking.Request{Rooms: Rooms("A"), Stock: "S", During: Hours(10, 11), Details: booking.Details{Buffer: booking.Buffer{After: 15 * time.Minute}}})[0]
	next, after := f.Book("A", 12, 13), func(d time.Duration) booking.Change { return booking.Change{Buffer: &booking.Buffer{After: d}} }
	f.Invalid("Buffer", Failure(f.Moving(x, after(-1))(f.DB)))
	f.Equal(next.ID, f.Conflict(Failure(f.Moving(x, after(61*time.Minute))(f.DB))).With)
	f.NoError(f.S.StopSelling(f.Ctx, f.DB, "S", Hours(11.5, 12)))
	f.ErrorIs(Failure(f.Moving(x, after(time.Hour))(f.DB)), booking.ErrSoldOut)
	f.NoError(f.S.ResumeSelling(f.Ctx, f.DB, "S", Hours(11.5, 12)))

	x = f.Must(f.Moving(x, after(time.Hour))(f.DB))
	f.Equal(booking.Buffer{After: time.Hour}, x.Buffer)
	f.BlockedBy(x.ID, "A", 11.75, 12)
	f.SoldOut(1, 11.75, 12)
	f.Zero(f.MoveAll(booking.Relocation{ID: x.ID, Version: x.Version, To: after(0)})[0].Buffer)
	f.BookAll(booking.Request{Rooms: Rooms("A"), Stock: "S", During: Hours(11, 12)})
}
