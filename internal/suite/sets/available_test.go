package sets

import (
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func available(f *Fixture, requests ...booking.Request) []bool {
	f.T.Helper()
	return Read(f.S.Available(f.Ctx, f.DB, requests))(f, func() {})
}

func TestOneCallSaysWhichTypesHaveTwoLeft(t *testing.T) {
	f := Setup(t)
	var requests []booking.Request
	var want []bool
	for n, stock := range Numbered("type", 20) {
		f.NoError(f.S.DefineStock(f.Ctx, f.DB, stock, 1+n%4))
		f.Must(f.S.BookStock(f.Ctx, f.DB, stock, 1, Hours(24, 48), None))
		requests, want = append(requests, booking.Request{Stock: stock, Quantity: 2, During: Hours(0, 72)}), append(want, n%4 >= 2)
	}
	f.Equal(want, available(f, requests...))

	f.NoError(f.S.StopSelling(f.Ctx, f.DB, requests[3].Stock, Hours(0, 1)))
	f.Equal([]bool{false}, available(f, requests[3]))
	f.S.IgnoreAllotments = true
	f.Equal([]bool{true}, available(f, requests[3]))
}

func TestOneCallSaysWhichShowingsHaveFourTogether(t *testing.T) {
	f := Setup(t)
	four := Together(4, Numbered("A", 7)...)
	f.Book("A4", 14, 16)
	f.Must(f.Linking(17, 19, "A1", "A2", "A7")(f.DB))
	f.Equal([]bool{false, true, true}, available(f, AnyOf(four, 14, 16), AnyOf(four, 17, 19), AnyOf(four, 20, 22)))
}

func TestAvailableAsksAboutEachRequestAlone(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.DefinePool("P", "A", "B")
	f.Must(f.KeyedBooking(f.DB))
	f.Hold(10, 11, "B")
	f.Open("C", 10, 11)
	buffered := Asking("A", 11, 12)
	buffered.Details.Buffer.Before = time.Minute
	requests := []booking.Request{
		Asking("A", 11, 12), Asking("A", 11, 12), buffered, WithKey("k", Asking("A", 10, 11)), WithKey("k", Asking("C", 10, 11)),
		AnyOf(PoolP, 10, 11), AnyOf(booking.Choice{Among: Rooms("C"), With: Rooms("B")}, 10, 11), AnyOf(booking.Choice{Pool: "P", With: Rooms("B")}, 10, 11),
	}
	f.Equal([]bool{true, true, false, false, true, false, false, false}, available(f, requests...))
	clock.Advance(time.Hour)
	f.Equal([]bool{true, true, false, false, true, true, true, false}, available(f, requests...))
}

func TestAvailableSaysWhichRequestIsBad(t *testing.T) {
	f := Setup(t)
	f.S.Links = booking.Adjacent("A", "B", "C")
	tx, good := f.Begin(), Asking("A", 10, 11)
	f.Book("A", 10, 11)
	for want, bad := range map[error]booking.Request{
		booking.ErrInvalid:      {Rooms: Rooms("A")},
		booking.ErrNotLinkable:  {Rooms: Rooms("A", "C"), During: good.During},
		booking.ErrUnknownPool:  AnyOf(PoolP, 10, 11),
		booking.ErrUnknownStock: {Rooms: Rooms("A"), Stock: "S", During: good.During},
		booking.ErrNotFound:     {Rooms: Rooms("A"), During: good.During, Series: 99},
	} {
		f.Error(f.RefusedAt(1, want, Failure(f.S.Available(f.Ctx, tx, []booking.Request{good, bad, good}))))
	}
	f.Invalid("requests", Failure(f.S.Available(f.Ctx, tx, make([]booking.Request, 1001))))
	f.Empty(available(f))
	f.LeftNothing(tx)
}

func TestSeatsTogetherAreNotAvailableWhereNoRowIsLongEnough(t *testing.T) {
	f := Setup(t)
	halls := []booking.Request{AnyOf(Together(4, "A1", "A2", "A3", "A4"), 10, 11), AnyOf(Together(4, "B1", "B2", "B3"), 10, 11)}
	f.Equal([]bool{true, false}, Read(f.S.Available(f.Ctx, f.DB, halls))(f, func() {}))
	f.Invalid("Groups", f.RefusedAt(1, booking.ErrInvalid, Failure(f.S.BookAll(f.Ctx, f.DB, halls))))

	halls[1].Stock = "unknown"
	f.Error(f.RefusedAt(1, booking.ErrUnknownStock, Failure(f.S.Available(f.Ctx, f.DB, halls))))
}
