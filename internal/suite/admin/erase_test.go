package admin

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	. "github.com/booking/booking/internal/suite/fixture"
)

// rowsOf counts a tenant's rows in every table that has tenants.
func rowsOf(f *Fixture, tenant string) (n int) {
	f.T.Helper()
	for _, table := range Scalar[[]string](f, f.DB, `select array_agg(oid::regclass::text) from pg_class
		where relnamespace = 'booking'::regnamespace and relkind = 'r' and relname <> 'booking_version'`) {
		n += Scalar[int](f, f.DB, "select count(*) from "+table+" where tenant = $1", tenant)
	}
	return n
}

func TestDeleteErasesAReservationOfAnyStatus(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	keyed := booking.Details{IdempotencyKey: "k"}
	live, expired, cancelled := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), keyed)), f.Hold(10, 11, "B"), f.Book("C", 10, 11)
	f.Must(f.S.Cancel(f.Ctx, f.DB, cancelled.ID, 1))
	clock.Advance(time.Hour)
	f.SetOutbox(true)
	f.ErrorIs(f.S.For("other").Delete(f.Ctx, f.DB, live.ID), booking.ErrNotFound)
	for _, r := range []booking.Reservation{live, expired, cancelled} {
		f.NoError(f.S.By("desk", "asked").Delete(f.Ctx, f.DB, r.ID))
		f.ErrorIs(f.S.Delete(f.Ctx, f.DB, r.ID), booking.ErrNotFound)
	}

	notices := f.Drain(f.DB, 10)
	live.Version, live.Status, expired.Version, expired.Status = 2, booking.Cancelled, 2, booking.Expired
	live.ChangedAt, expired.ChangedAt = At(1), At(1)
	f.Equal([]booking.Reservation{live, expired}, noticed(notices))
	f.Equal(booking.Entry{
		Event: booking.EventDeleted, At: At(1), Version: 2, Rooms: live.Rooms, During: live.During, Actor: "desk", Reason: "asked",
	}, notices[0].Entry)
	f.Zero(rowsOf(f, ""))
	f.False(f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 12), keyed)).Replayed)
}

func TestDeleteTenantLeavesNothingAndTouchesNoOther(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.Tour(f.DB)
	f.DefineStock(2)
	f.DefinePool("P", "A")
	f.Buy(1, 10, 11)
	f.Drain(f.DB, 1000)
	s, others, deleted := f.S.For(TourTenant), rowsOf(f, ""), 0
	live := f.Count("booking.reservation where cancelled_at is null and tenant <> ''")
	want := f.Count("booking.reservation where tenant <> ''") + 2 // the tour's pool and stock
	for n := 1; n > 0; deleted += n {
		n = Read(s.DeleteTenant(f.Ctx, f.DB, 3))(f, func() {})
		f.LessOrEqual(n, 3)
	}
	f.Equal(want, deleted)
	f.Len(f.Drain(f.DB, 1000), live)
	f.Zero(rowsOf(f, TourTenant))
	f.Equal(others, rowsOf(f, ""))

	f.Invalid("tenant", Failure(f.S.DeleteTenant(f.Ctx, f.DB, 1)))
	f.Invalid("tenant", Failure(f.S.For("").DeleteTenant(f.Ctx, f.DB, 1)))
	f.Invalid("limit", Failure(s.DeleteTenant(f.Ctx, f.DB, 0)))
}

func TestDeleteTenantSaysZeroOnlyWhenNothingIsLeft(t *testing.T) {
	f := Setup(t)
	f.S = f.S.For("t")
	f.Book("A", 1, 2)
	f.Book("A", 2, 3)
	var n int
	deleting := func(tx booking.Querier) (_ booking.Reservation, err error) {
		n, err = f.S.DeleteTenant(f.Ctx, tx, 1)
		return booking.Reservation{}, err
	}
	rival := f.Begin()
	f.Must(deleting(rival))
	result := f.Waiting(rival, deleting)
	f.NoError(rival.Commit(f.Ctx))
	f.Must(result())
	f.Equal(1, n)
	f.Zero(rowsOf(f, "t"))
}

func TestAPoolIsReadBackAndRemoved(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "U2", "U1")
	r := f.Must(f.Picking(PoolP, 10, 11)(f.DB))
	f.Equal(Rooms("U2", "U1"), Read(f.S.GetPool(f.Ctx, f.DB, "P"))(f, func() {}))
	f.ErrorIs(f.S.For("other").DeletePool(f.Ctx, f.DB, "P"), booking.ErrUnknownPool)
	f.NoError(f.S.DeletePool(f.Ctx, f.DB, "P"))
	f.ErrorIs(Failure(f.S.GetPool(f.Ctx, f.DB, "P")), booking.ErrUnknownPool)
	f.Equal(r, f.Get(r.ID))
}

func TestAStockIsReadBackAndRemovedOnceNothingUsesIt(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.DefineStock(9)
	r := f.Buy(2, 10, 11)
	f.DefineStock(3)
	buyer := f.Begin()
	f.Must(f.Buying(1, 1, 2)(buyer))
	f.Invalid("stock", f.S.DeleteStock(f.Ctx, f.DB, "S")) // without waiting for the buyer
	f.NoError(buyer.Rollback(f.Ctx))
	f.Equal(3, Read(f.S.GetStock(f.Ctx, f.DB, "S"))(f, func() {}))
	f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, 1))
	f.NoError(f.S.DeleteStock(f.Ctx, f.DB, "S"))
	f.ErrorIs(f.S.DeleteStock(f.Ctx, f.DB, "S"), booking.ErrUnknownStock)
	f.ErrorIs(Failure(f.S.GetStock(f.Ctx, f.DB, "S")), booking.ErrUnknownStock)
	f.Zero(f.Count("booking.reservation_stock"))
	f.DefineStock(1)
	f.SoldOut(2, 10, 11)
}

func TestNoBookingOutlivesItsStock(t *testing.T) {
	f := Setup(t)
	f.DefineStock(5)
	removing := func(tx booking.Querier) (booking.Reservation, error) {
		return booking.Reservation{}, f.S.DeleteStock(f.Ctx, tx, "S")
	}
	stale, buyer := f.BeginAt(pgx.RepeatableRead), f.Begin()
	r := f.Must(f.Buying(1, 10, 11)(buyer))
	result := f.Waiting(buyer, removing)
	f.NoError(buyer.Commit(f.Ctx))
	f.Invalid("stock", Failure(result()))
	f.Error(Failure(removing(stale)), "its snapshot does not show the booking")
	f.NoError(stale.Rollback(f.Ctx))
	f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, 1))

	stale, remover := f.BeginAt(pgx.RepeatableRead), f.Begin()
	f.Must(removing(remover))
	result = f.Waiting(remover, f.Buying(1, 10, 11))
	f.NoError(remover.Commit(f.Ctx))
	f.ErrorIs(Failure(result()), booking.ErrUnknownStock)
	f.ErrorIs(Failure(f.Buying(1, 10, 11)(stale)), booking.ErrSerialization)
}

func TestDeleteTenantWaitsForAStockBeforeItTouchesItsRectangles(t *testing.T) {
	f := Setup(t)
	f.S = f.S.For("t")
	f.DefineStock(2)
	r := f.Buy(1, 10, 11)
	definer := f.Begin()
	f.NoError(f.S.DefineStock(f.Ctx, definer, "S", 3))
	result := f.Waiting(definer, func(tx booking.Querier) (booking.Reservation, error) {
		return r, Failure(f.S.DeleteTenant(f.Ctx, tx, 10))
	})
	f.Must(f.S.Cancel(f.Ctx, definer, r.ID, 1))
	f.NoError(definer.Commit(f.Ctx))
	f.Must(result())
	f.Zero(rowsOf(f, "t"))
}

func TestErasingBlanksTheNoticesThatAreLeft(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.S = f.S.For("t")
	personal := booking.Details{Title: "Scan", Owner: "user/1", Ref: "old/1", Metadata: json.RawMessage(`{"phone": 1}`)}
	book := func(room string) booking.Reservation {
		return f.Must(f.S.Book(f.Ctx, f.DB, room, Hours(10, 11), personal))
	}
	const notBlank = "booking.outbox where (title, owner) <> ('', '') or ref is not null or metadata is not null"
	deleted, purged := book("A"), book("B")
	book("C")

	// A drain that has one of the notices may roll back.
	drainer := f.Begin()
	f.Len(f.Drain(drainer, 1), 1)
	result := f.Waiting(drainer, func(tx booking.Querier) (booking.Reservation, error) {
		return deleted, f.S.Delete(f.Ctx, tx, deleted.ID)
	})
	f.NoError(drainer.Rollback(f.Ctx))
	f.Must(result())
	f.Equal(2, f.Count(notBlank), "those of the other two")

	f.Must(f.S.Cancel(f.Ctx, f.DB, purged.ID, 1))
	f.Equal(1, f.Purge(time.Now().Add(time.Hour), 1))
	f.Equal(1, Read(f.S.DeleteTenant(f.Ctx, f.DB, 5))(f, func() {}))
	f.Zero(f.Count(notBlank))
	f.Len(f.Drain(f.DB, 10), 6, "no notice is lost")
}

func TestPurgePassesOverWhatTheApplicationRefersTo(t *testing.T) {
	for _, key := range []string{"", "on delete restrict", "deferrable initially deferred", "on delete set null"} {
		t.Run(key, func(t *testing.T) {
			f := Setup(t)
			clock := f.Freeze()
			f.Exec("create table invoice (reservation bigint not null references booking.reservation (id) " + key + ")")
			kept := f.Book("A", 1, 2)
			f.Book("A", 2, 3)
			f.Book("A", 3, 4)
			f.Exec("insert into invoice values ($1)", kept.ID)
			clock.Set(At(9))
			for _, want := range []int{1, 1, 0} {
				f.Equal(want, f.Purge(At(9), 1))
			}
			f.Equal(kept, f.Get(kept.ID))
			f.Equal(1, f.Count("invoice"))
		})
	}
}

func TestPurgeKeepsTheLastReservationThatARowOfTheApplicationsNeeds(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	f.Exec(`create table trip (outward bigint references booking.reservation (id) on delete set null,
		back bigint references booking.reservation (id) on delete set null, check (num_nonnulls(outward, back) > 0))`)
	f.Exec("insert into trip values ($1, $2)", f.Book("A", 1, 2).ID, f.Book("A", 2, 3).ID)
	f.Book("A", 3, 4)
	clock.Set(At(9))
	f.Equal(2, f.Purge(At(9), 9))
}

func TestDeleteOwnerErasesOneOwnerAndRefusesNobody(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	ada := booking.Details{Title: "Ada's", Owner: "ada"}
	f.Must(f.S.Cancel(f.Ctx, f.DB, f.Must(f.S.Book(f.Ctx, f.DB, "purged", Hours(1, 2), ada)).ID, 1))
	f.Equal(1, f.Purge(time.Now().Add(time.Hour), 9))
	for _, during := range []booking.Range{Hours(1, 2), Hours(2, 200), Hours(200, 201)} {
		f.Must(f.S.Book(f.Ctx, f.DB, "A", during, ada))
	}
	others := []booking.Reservation{f.Book("B", 1, 2), f.Must(f.S.Book(f.Ctx, f.DB, "B", Hours(2, 3), booking.Details{Title: "Adam's", Owner: "adam"}))}

	f.Invalid("owner", Failure(f.S.DeleteOwner(f.Ctx, f.DB, "", 9)))
	f.Invalid("limit", Failure(f.S.DeleteOwner(f.Ctx, f.DB, "ada", 0)))
	for _, want := range []int{2, 1, 0} {
		f.Equal(want, Read(f.S.DeleteOwner(f.Ctx, f.DB, "ada", 2))(f, func() {}))
	}
	f.Equal(others, f.List(booking.Filter{}))
	f.Equal([]string{"Adam's adam"}, Scalar[[]string](f, f.DB, "select array_agg(title || ' ' || owner) from booking.outbox where title <> '' or owner <> ''"))
}

func TestDeleteOwnerSparesWhatIsGivenAwayWhileItWaits(t *testing.T) {
	f := Setup(t)
	given := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(1, 2), booking.Details{Owner: "ada"}))
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(2, 3), booking.Details{Owner: "ada"}))
	tx, deleted := f.Begin(), 0
	given = f.Must(f.S.Edit(f.Ctx, tx, given.ID, 1, booking.Edits{Owner: new("adam")}))
	erasing := f.Waiting(tx, func(tx booking.Querier) (_ booking.Reservation, err error) {
		deleted, err = f.S.DeleteOwner(f.Ctx, tx, "ada", 1)
		return booking.Reservation{}, err
	})
	f.NoError(tx.Commit(f.Ctx))
	f.Must(erasing())
	f.Equal(1, deleted, "0 would say that none is left")
	f.Equal([]booking.Reservation{given}, f.List(booking.Filter{}))
}

// Each has notices under the other's name, from before they traded reservations.
func TestTwoOwnersWhoHaveTradedAreErasedAtOnceWithoutADeadlock(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	owners := []string{"ada", "adam"}
	for n, during := range Every(1, 40, 0, 1) {
		r := f.Must(f.S.Book(f.Ctx, f.DB, "A", during, booking.Details{Owner: owners[n%2]}))
		f.Must(f.S.Edit(f.Ctx, f.DB, r.ID, 1, booking.Edits{Owner: &owners[1-n%2]}))
	}
	for range 2 {
		f.Race(2, func(i int, tx booking.Querier) (booking.Reservation, error) {
			return booking.Reservation{}, Failure(f.S.DeleteOwner(f.Ctx, tx, owners[i], 100))
		})
	}
	f.Zero(f.Count("booking.outbox where owner <> ''"))
}

func TestAStoreWithoutATenantDoesNotSayThatATenantsDataHasGone(t *testing.T) {
	f := Setup(t)
	clock, tenant := f.Freeze(), f.S.For("hotel")
	f.Must(tenant.Book(f.Ctx, f.DB, "A", Hours(1, 2), booking.Details{Owner: "ada"}))
	erase := func(owner string) (int, error) { return f.S.DeleteOwner(f.Ctx, f.DB, owner, 9) }
	f.Zero(Read(erase("bob"))(f, func() {}))
	f.Zero(f.Purge(At(9), 9), "it has not ended")

	clock.Set(At(9))
	f.Zero(f.Purge(At(2), 9))
	for _, err := range []error{Failure(erase("ada")), Failure(f.S.Purge(f.Ctx, f.DB, At(9), 9))} {
		f.Invalid("tenant", err)
		f.ErrorContains(err, "Store.For")
	}

	f.Book("A", 20, 21) // so this application does book without a tenant
	f.Zero(Read(erase("ada"))(f, func() {}))
	f.Zero(f.Purge(At(9), 9))
	f.Equal(2, f.Count("booking.reservation"))
}

func TestWhatATenantHasDoesNotKeepTheRestFromBeingErased(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	clock, ada := f.Freeze(), booking.Details{Owner: "ada", Title: "Ada's"}
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(1, 2), ada))
	f.Must(f.S.For("hotel").Book(f.Ctx, f.DB, "A", Hours(1, 2), ada))
	clock.Set(At(9))
	f.Equal(1, f.Purge(At(9), 9))
	f.Zero(Read(f.S.DeleteOwner(f.Ctx, f.DB, "ada", 9))(f, func() {}))
	f.Zero(f.Count("booking.outbox where tenant = '' and title <> ''"))
	f.Equal(1, f.Count("booking.outbox where title <> ''"))

	f.Exec("delete from booking.outbox")
	f.NoError(booking.Retry(f.Ctx, f.DB, func(tx pgx.Tx) error {
		return Failure(ical.Sync(f.Ctx, tx, f.S, ical.Source{Name: "site", Room: "A"}, Hours(0, 99), []ical.Event{{Ref: "a", During: Hours(10, 11)}}))
	}))
	f.NoError(f.S.Delete(f.Ctx, f.DB, f.List(booking.Filter{})[0].ID))
	f.Exec("delete from booking.outbox")
	clock.Set(At(9000))
	f.Zero(f.Purge(At(9000), 9))
	f.Zero(f.Count("booking.sync_event"))
}

// Each call is stopped at a notice that a drain has, with whatever it has locked before that.
func TestDeleteTenantAndDeleteOwnerTakeTheirLocksInOneOrder(t *testing.T) {
	for _, ownerFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("owner first=", ownerFirst), func(t *testing.T) {
			f := Setup(t)
			f.S = f.S.For("hotel")
			f.SetOutbox(true)
			clock, site := f.Freeze(), ical.Source{Name: "site", Room: "A"}
			f.NoError(booking.Retry(f.Ctx, f.DB, func(tx pgx.Tx) error {
				return Failure(ical.Sync(f.Ctx, tx, f.S, site, Hours(0, 99), []ical.Event{
					{Ref: "purged/1", During: Hours(1, 2)}, {Ref: "purged/2", During: Hours(2, 3)}, {Ref: "given away", During: Hours(50, 51)}}))
			}))
			clock.Set(At(9))
			f.Equal(2, f.Purge(At(9), 9))
			f.Must(f.S.Edit(f.Ctx, f.DB, f.List(booking.Filter{})[0].ID, 1, booking.Edits{Owner: new("ada")}))

			calls := []Op{
				func(tx booking.Querier) (booking.Reservation, error) {
					return booking.Reservation{}, Failure(f.S.DeleteTenant(f.Ctx, tx, 9))
				},
				func(tx booking.Querier) (booking.Reservation, error) {
					return booking.Reservation{}, Failure(f.S.DeleteOwner(f.Ctx, tx, site.Owner(), 9))
				},
			}
			if ownerFirst {
				slices.Reverse(calls)
			}
			drain := f.Begin()
			f.Len(f.Drain(drain, 1), 1)
			first, second := f.Waiting(drain, calls[0]), f.Waiting(nil, calls[1])
			f.NoError(drain.Rollback(f.Ctx))
			f.Must(first())
			f.Must(second())
			f.Zero(f.Count("booking.sync_source") + f.Count("booking.sync_event") + f.Count("booking.outbox where owner <> ''"))
		})
	}
}
