package stocks

import (
	"testing"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func stopped(a booking.Allotment) booking.Allotment {
	a.Stopped = true
	return a
}

func TestAStopLiesOverTheSeasons(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	night, allotments := Hours(24, 48), func() []booking.Allotment {
		return Read(f.S.Allotments(f.Ctx, f.DB, "S", Hours(0, 999)))(f, func() {})
	}
	allot(f, AtMost(1, 0, 72))
	f.NoError(f.S.StopSelling(f.Ctx, f.DB, "S", night))
	f.Equal([]booking.Allotment{AtMost(1, 0, 24), stopped(AtMost(1, 24, 48)), AtMost(1, 48, 72)}, allotments())
	var soldOut *booking.SoldOutError
	f.ErrorAs(Failure(f.Buying(1, 0, 72)(f.DB)), &soldOut)
	f.Equal(booking.SoldOutError{Stock: "S", At: At(24), Allotment: true}, *soldOut)
	f.NoError(f.S.ResumeSelling(f.Ctx, f.DB, "S", night))
	f.Equal([]int{1}, f.Left(night), "the season is back, and not the capacity")
	f.Equal([]booking.Allotment{AtMost(1, 0, 72)}, allotments())

	f.NoError(f.S.StopSelling(f.Ctx, f.DB, "S", Hours(24, 96)))
	allot(f, AtMost(2, 0, 48))
	f.Equal([]int{2, 0}, f.Left(Hours(0, 24), night), "editing the season reopens nothing")
	f.Equal([]booking.Allotment{
		AtMost(2, 0, 24), stopped(AtMost(2, 24, 48)), stopped(AtMost(1, 48, 72)), stopped(AtMost(booking.WholeStock, 72, 96)),
	}, allotments())
	allot(f, AtMost(booking.WholeStock, 48, 60))
	f.Equal([]int{0}, f.Left(Hours(48, 60)), "nor does lifting it")
	f.NoError(f.S.ResumeSelling(f.Ctx, f.DB, "S", Hours(0, 999)))
	f.Equal([]booking.Allotment{AtMost(2, 0, 48), AtMost(1, 60, 72)}, allotments())
}

func TestAStopWaitsForAnOpenSaleAndRefusesTheNext(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	buyer, manager := f.Begin(), f.Begin()
	f.Must(f.Buying(1, 0, 24)(buyer))
	stopping := f.WaitingIn(manager, buyer, func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, f.S.StopSelling(f.Ctx, tx, "S", Hours(0, 24))
	})
	f.NoError(buyer.Commit(f.Ctx))
	f.Must(stopping())
	next := f.Waiting(manager, f.Buying(1, 0, 24))
	f.NoError(manager.Commit(f.Ctx))
	f.ErrorIs(Failure(next()), booking.ErrSoldOut)
}

func TestABadStopIsRefused(t *testing.T) {
	f := Setup(t)
	f.DefineStock(3)
	f.Invalid("stock", f.S.StopSelling(f.Ctx, f.DB, "", Hours(0, 24)))
	f.Invalid("during", f.S.ResumeSelling(f.Ctx, f.DB, "S", booking.Range{}))
	f.ErrorIs(f.S.StopSelling(f.Ctx, f.DB, "other", Hours(0, 24)), booking.ErrUnknownStock)
	f.ErrorIs(f.S.ResumeSelling(f.Ctx, f.DB, "other", Hours(0, 24)), booking.ErrUnknownStock)
	f.Invalid("Stopped", f.RefusedAt(1, booking.ErrInvalid, f.S.Allot(f.Ctx, f.DB, "S", []booking.Allotment{AtMost(1, 0, 24), stopped(AtMost(1, 24, 48))})))
	f.Equal([]int{3}, f.Left(Hours(0, 48)))
}
