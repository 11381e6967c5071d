package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// What only the other tenant has.
const (
	theirTenant = "their tenant"
	theirTitle  = "their title"
)

// theirs is another tenant with something of every kind, all under the names that the probes use.
type theirs struct{ date, held, expired booking.Reservation }

func newTheirs(f *Fixture) (them theirs) {
	clock, s, ok := f.Freeze(), f.S.For(theirTenant), func() {}
	f.SetOutbox(true)
	f.NoError(s.DefinePool(f.Ctx, f.DB, "P", Rooms("A")))
	f.NoError(s.DefineStock(f.Ctx, f.DB, "S", 5))
	f.NoError(s.Allot(f.Ctx, f.DB, "S", []booking.Allotment{AtMost(3, 10, 11)}))
	d := booking.Details{Title: theirTitle, Owner: "owner", IdempotencyKey: "k"}
	them.date = Read(s.BookSeries(f.Ctx, f.DB, Rooms("A"), []booking.Range{Hours(10, 11)}, booking.AllOrNothing, d))(f, ok).Dates[0]
	them.held = f.Must(s.BookStock(f.Ctx, f.DB, "S", 1, Hours(10, 11), booking.Details{Title: theirTitle, Hold: time.Hour}))
	them.expired = f.Must(s.Book(f.Ctx, f.DB, "B", Hours(10, 11), booking.Details{Title: theirTitle, Hold: time.Second}))
	f.Must(s.Cancel(f.Ctx, f.DB, f.Must(s.Book(f.Ctx, f.DB, "C", Hours(10, 11), None)).ID, 1))
	f.ShiftByHand(f.Must(s.Book(f.Ctx, f.DB, "D", Hours(10, 11), None)), time.Hour)
	clock.Advance(time.Minute)
	f.Torn = true
	return them
}

// A probe makes a call that would find, be stopped by, or change something of theirs.
type probe func(s booking.Store, tx pgx.Tx) outcome

type outcome struct {
	value string // as JSON
	err   error
}

func of[T any](value T, err error) outcome {
	data, _ := json.Marshal(value)
	return outcome{string(data), err}
}

// stored leaves out what differs between two runs of a booking call: the new IDs.
func stored[T any](_ T, err error) outcome { return outcome{err: err} }

func (them theirs) probes(ctx context.Context) map[string]probe {
	type (
		S  = booking.Store
		Tx = pgx.Tx
	)
	const v = booking.AnyVersion
	id, hold, order, during := them.date.ID, them.held.ID, []booking.ID{them.held.ID}, Hours(10, 11)
	keyed, later := booking.Details{IdempotencyKey: "k"}, booking.Change{During: Hours(20, 21)}
	search, requests := booking.Search{Rooms: Rooms("A"), Within: during}, []booking.Request{Asking("A", 10, 11)}
	return map[string]probe{
		"Book":       func(s S, tx Tx) outcome { return stored(s.Book(ctx, tx, "A", during, keyed)) },
		"BookLinked": func(s S, tx Tx) outcome { return stored(s.BookLinked(ctx, tx, Rooms("A", "B"), during, None)) },
		"BookAny":    func(s S, tx Tx) outcome { return stored(s.BookAny(ctx, tx, PoolP, during, None)) },
		"BookStock":  func(s S, tx Tx) outcome { return stored(s.BookStock(ctx, tx, "S", 1, during, None)) },
		"BookAll":    func(s S, tx Tx) outcome { return stored(s.BookAll(ctx, tx, requests)) },
		"BookEach": func(s S, tx Tx) outcome {
			results, err := s.BookEach(ctx, tx, requests)
			return stored(0, errors.Join(err, results[0].Err))
		},
		"BookSeries": func(s S, tx Tx) outcome {
			return stored(s.BookSeries(ctx, tx, Rooms("A"), []booking.Range{during}, booking.AllOrNothing, keyed))
		},
		"Move": func(s S, tx Tx) outcome { return of(s.Move(ctx, tx, id, v, later)) },
		"MoveAll": func(s S, tx Tx) outcome {
			return of(s.MoveAll(ctx, tx, []booking.Relocation{{ID: id, Version: v, To: later}}))
		},
		"MoveSeries": func(s S, tx Tx) outcome {
			return of(s.MoveSeries(ctx, tx, id, v, booking.SeriesChange{Shift: time.Hour}))
		},
		"Swap": func(s S, tx Tx) outcome {
			x, _, err := s.Swap(ctx, tx, booking.TradeTimes, id, v, hold, v)
			return of(x, err)
		},
		"Split": func(s S, tx Tx) outcome {
			before, _, err := s.Split(ctx, tx, id, v, At(10.5))
			return of(before, err)
		},
		"Lock":           func(s S, tx Tx) outcome { return of(s.Lock(ctx, tx, order)) },
		"Edit":           func(s S, tx Tx) outcome { return of(s.Edit(ctx, tx, id, v, booking.Edits{Owner: new(string)})) },
		"Cancel":         func(s S, tx Tx) outcome { return of(s.Cancel(ctx, tx, id, v)) },
		"CancelAll":      func(s S, tx Tx) outcome { return of(s.CancelAll(ctx, tx, order)) },
		"CancelSeries":   func(s S, tx Tx) outcome { return of(s.CancelSeries(ctx, tx, id, v)) },
		"Confirm":        func(s S, tx Tx) outcome { return of(s.Confirm(ctx, tx, hold, v)) },
		"ConfirmAll":     func(s S, tx Tx) outcome { return of(s.ConfirmAll(ctx, tx, order)) },
		"ConfirmLate":    func(s S, tx Tx) outcome { return of(s.ConfirmLate(ctx, tx, them.expired.ID, v)) },
		"ConfirmLateAll": func(s S, tx Tx) outcome { return of(s.ConfirmLateAll(ctx, tx, order)) },
		"ExtendHold":     func(s S, tx Tx) outcome { return of(s.ExtendHold(ctx, tx, hold, v, time.Hour)) },
		"ExtendAll":      func(s S, tx Tx) outcome { return of(s.ExtendAll(ctx, tx, order, time.Hour)) },
		"Release":        func(s S, tx Tx) outcome { return of(s.Release(ctx, tx, hold)) },
		"ReleaseAll":     func(s S, tx Tx) outcome { return of(s.ReleaseAll(ctx, tx, order)) },

		"DefinePool":    func(s S, tx Tx) outcome { return of(0, s.DefinePool(ctx, tx, "P", Rooms("Z"))) },
		"GetPool":       func(s S, tx Tx) outcome { return of(s.GetPool(ctx, tx, "P")) },
		"DeletePool":    func(s S, tx Tx) outcome { return of(0, s.DeletePool(ctx, tx, "P")) },
		"DefineStock":   func(s S, tx Tx) outcome { return of(0, s.DefineStock(ctx, tx, "S", 0)) },
		"GetStock":      func(s S, tx Tx) outcome { return of(s.GetStock(ctx, tx, "S")) },
		"DeleteStock":   func(s S, tx Tx) outcome { return of(0, s.DeleteStock(ctx, tx, "S")) },
		"Allot":         func(s S, tx Tx) outcome { return of(0, s.Allot(ctx, tx, "S", []booking.Allotment{{During: during}})) },
		"StopSelling":   func(s S, tx Tx) outcome { return of(0, s.StopSelling(ctx, tx, "S", during)) },
		"ResumeSelling": func(s S, tx Tx) outcome { return of(0, s.ResumeSelling(ctx, tx, "S", Hours(0, 99))) },
		"Allotments":    func(s S, tx Tx) outcome { return of(s.Allotments(ctx, tx, "S", during)) },

		"Get":          func(s S, tx Tx) outcome { return of(s.Get(ctx, tx, id)) },
		"History":      func(s S, tx Tx) outcome { return of(s.History(ctx, tx, id)) },
		"List":         func(s S, tx Tx) outcome { return of(s.List(ctx, tx, booking.Filter{})) },
		"Reservations": func(s S, tx Tx) outcome { return of(Collect(s.Reservations(ctx, tx, booking.Filter{}))) },
		"Available":    func(s S, tx Tx) outcome { return of(s.Available(ctx, tx, requests)) },
		"Free":         func(s S, tx Tx) outcome { return of(s.Free(ctx, tx, search)) },
		"FreeByRoom":   func(s S, tx Tx) outcome { return of(s.FreeByRoom(ctx, tx, search)) },
		"FreeRooms":    func(s S, tx Tx) outcome { return of(s.FreeRooms(ctx, tx, search)) },
		"Left": func(s S, tx Tx) outcome {
			return of(s.Left(ctx, tx, booking.Search{Stock: "S"}, []booking.Range{during}))
		},

		"Reap":           func(s S, tx Tx) outcome { return of(s.Reap(ctx, tx, 9)) },
		"Drain":          func(s S, tx Tx) outcome { return of(s.Drain(ctx, tx, 9)) },
		"Purge":          func(s S, tx Tx) outcome { return of(s.Purge(ctx, tx, At(99), 9)) },
		"PurgeInBatches": func(s S, tx Tx) outcome { return of(s.PurgeInBatches(ctx, tx, At(99), nil)) },
		"Delete":         func(s S, tx Tx) outcome { return of(0, s.Delete(ctx, tx, id)) },
		"DeleteOwner":    func(s S, tx Tx) outcome { return of(s.DeleteOwner(ctx, tx, "owner", 9)) },
		"DeleteTenant":   func(s S, tx Tx) outcome { return of(s.DeleteTenant(ctx, tx, 9)) },
		"Verify":         func(s S, tx Tx) outcome { return of(s.Verify(ctx, tx)) },
		"CheckDrift":     func(s S, tx Tx) outcome { return of(s.CheckDrift(ctx, tx)) },
		"RepairDrift":    func(s S, tx Tx) outcome { return of(s.RepairDrift(ctx, tx)) },
		"DriftQuery": func(s S, tx Tx) outcome {
			var n int
			err := tx.QueryRow(ctx, s.DriftQuery()).Scan(&n)
			return of(n, err)
		},
	}
}

// Each method must do the same for a tenant whether or not the other tenant exists, and leave the other's rows alone.
// To show that a probe could tell, it must do something else when it is made as that other tenant.
func TestEveryMethodOfAStoreIsBlindToOtherTenants(t *testing.T) {
	f := Setup(t)
	probes := newTheirs(f).probes(f.Ctx)
	tables := Scalar[[]string](f, f.DB, `select array_agg(table_name::text) from information_schema.columns
		where table_schema = 'booking' and column_name = 'tenant' and table_name in (select tablename from pg_tables)`)
	theirRows := func(db booking.Querier) (rows []string) {
		for _, table := range tables {
			rows = append(rows, Scalar[[]string](f, db, "select array_agg(t::text order by t::text) from booking."+table+" t where tenant = $1", theirTenant)...)
		}
		return rows
	}
	run := func(p probe, tenant string) (answer string, rows []string) {
		tx := f.Begin()
		defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
		o := p(f.S.For(tenant), tx)
		return fmt.Sprint(o.value, o.err), theirRows(tx)
	}

	before, answers := theirRows(f.DB), map[string]string{}
	for method := range reflect.TypeFor[booking.Store]().Methods() {
		if method.Type.NumOut() == 1 && method.Type.Out(0) == reflect.TypeFor[booking.Store]() {
			continue // it only makes another Store
		}
		f.Contains(probes, method.Name, "a new method needs a probe")
		answer, rows := run(probes[method.Name], "ours")
		f.Equal(before, rows, "%s has changed another tenant's rows", method.Name)
		theirAnswer, theirRows := run(probes[method.Name], theirTenant)
		f.True(theirAnswer != answer || !slices.Equal(theirRows, before), "the probe of %s touches nothing of theirs", method.Name)
		answers[method.Name] = answer
	}

	for _, table := range tables {
		f.Exec("delete from booking."+table+" where tenant = $1", theirTenant)
	}
	for name, beside := range answers {
		alone, _ := run(probes[name], "ours")
		f.Equal(alone, beside, "%s has seen another tenant's rows", name)
	}
}

func TestVerifyShowsATenantOnlyItsOwnFaults(t *testing.T) {
	f := Setup(t)
	newTheirs(f)
	f.Exec("update booking.reservation set quantity = 9, created_at = 'infinity' where tenant = $1 and stock = 'S'", theirTenant)
	f.Exec("delete from booking.reservation_stock where tenant = $1 and reservation_id is null", theirTenant)
	f.Exec("alter table booking.reservation_room drop constraint no_overlap")
	f.Exec("update booking.reservation_room set room = 'A' where tenant = $1", theirTenant)
	all := f.Verify()
	f.Len(all.Faults, 4)
	f.NotEmpty(all.Overlaps)

	f.S = f.S.For("ours")
	ours := f.Verify()
	f.Equal([]string{"constraint no_overlap is missing"}, ours.Faults)
	f.Empty(ours.Overlaps)
	f.Empty(ours.Drift)
	f.ErrorContains(Failure(f.DB.Exec(f.Ctx, f.S.For("").DriftQuery())), "tenant has an empty name")
}
