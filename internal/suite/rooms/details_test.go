package rooms

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// These tests find the fields of Details by reflection, so they fail for a new field until every path carries it.

// fill sets all that is in v to values that are not zero. Each seed gives other values.
func fill(f *Fixture, v reflect.Value, seed string) {
	switch v.Interface().(type) {
	case json.RawMessage:
		v.SetBytes([]byte(` {"seed":  "` + seed + `"}` + "\n"))
		return
	case time.Duration:
		v.SetInt(int64(len(seed)) * int64(time.Minute))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(Odd + seed)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(int64(len(seed)))
	case reflect.Struct:
		for field, value := range v.Fields() {
			fill(f, value, seed+field.Name)
		}
	case reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(f, key, seed)
		fill(f, element, seed)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	default:
		f.FailNow("teach fill this type", v.Type().String())
	}
}

func fullDetails(f *Fixture, seed string) (d booking.Details) {
	fill(f, reflect.ValueOf(&d).Elem(), seed)
	return d
}

// requireDetails requires r to have each field of d under the same name. The hold shows as the deadline, and the key only in a replay.
func requireDetails(f *Fixture, d booking.Details, r booking.Reservation, where string) {
	f.T.Helper()
	f.Equal(r.CreatedAt.Add(d.Hold), r.HeldUntil, where)
	for field, want := range reflect.ValueOf(d).Fields() {
		if field.Name != "Hold" && field.Name != "IdempotencyKey" {
			got := reflect.ValueOf(r).FieldByName(field.Name)
			f.True(got.IsValid(), "Reservation has no field %s", field.Name)
			f.Equal(want.Interface(), got.Interface(), "%s %s", field.Name, where)
		}
	}
}

func TestEveryDetailComesBackFromEveryWayOfBooking(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	f.SetOutbox(true)
	f.DefineStock(1)
	during, gate := Hours(10, 11), f.Gated()
	request := func(d booking.Details) []booking.Request {
		return []booking.Request{{Rooms: Rooms("A"), During: during, Details: d}}
	}
	named := func(d booking.Details) booking.Reservation { return f.Must(f.S.Book(f.Ctx, f.DB, "A", during, d)) }
	for name, book := range map[string]func(d booking.Details) booking.Reservation{
		"Book": named, "the short path": named,
		"BookLinked": func(d booking.Details) booking.Reservation {
			return f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), during, d))
		},
		"BookAny": func(d booking.Details) booking.Reservation {
			return f.Must(f.S.BookAny(f.Ctx, f.DB, booking.Choice{Among: Rooms("A")}, during, d))
		},
		"BookStock": func(d booking.Details) booking.Reservation {
			return f.Must(f.S.BookStock(f.Ctx, f.DB, "S", 1, during, d))
		},
		"BookSeries": func(d booking.Details) booking.Reservation {
			return Read(f.S.BookSeries(f.Ctx, f.DB, Rooms("A"), []booking.Range{during}, booking.AllOrNothing, d))(f, func() {}).Dates[0]
		},
		"BookAll":  func(d booking.Details) booking.Reservation { return f.BookAll(request(d)...)[0] },
		"BookEach": func(d booking.Details) booking.Reservation { return f.BookEach(request(d)...)[0].Reservation },
		"a batch": func(d booking.Details) booking.Reservation {
			return f.Must(gate.Together(gate.Calls(request(d)[0], Some(2, 10, 11))...)[0].Result())
		},
	} {
		d := fullDetails(f, name)
		if name == "the short path" {
			d.RoomBuffers = nil // with which Book leaves that path
		}
		r := book(d)
		requireDetails(f, d, r, "in the reply of "+name)
		requireDetails(f, d, f.Get(r.ID), "as stored by "+name)
		requireDetails(f, d, f.Drain(f.DB, 9)[0].Reservation, "in the notice of "+name)
		replay := book(d)
		f.True(replay.Replayed, name)
		requireDetails(f, d, replay, "in a replay of "+name)
		f.Must(f.S.Cancel(f.Ctx, f.DB, r.ID, 1))
		requireDetails(f, d, f.Drain(f.DB, 9)[0].Reservation, "in the next version after "+name)
	}
}

func TestBothPartsOfASplitHaveEveryDetail(t *testing.T) {
	f := Setup(t)
	f.Freeze()
	whole := f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 12), fullDetails(f, "")))
	first, second, err := f.S.Split(f.Ctx, f.DB, whole.ID, 1, At(11))
	f.NoError(err)

	// Each part keeps only the buffers on its outer side.
	for part, outer := range map[booking.ID]func(booking.Buffer) booking.Buffer{
		first.ID:  func(b booking.Buffer) booking.Buffer { return booking.Buffer{Before: b.Before} },
		second.ID: func(b booking.Buffer) booking.Buffer { return booking.Buffer{After: b.After} },
	} {
		d := fullDetails(f, "")
		d.Buffer = outer(d.Buffer)
		for room, buffer := range d.RoomBuffers {
			d.RoomBuffers[room] = outer(buffer)
		}
		requireDetails(f, d, f.Get(part), "after Split")
	}
}

func TestEveryDetailButTheLengthOfAHoldTellsRequestsApart(t *testing.T) {
	f := Setup(t)
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), fullDetails(f, "")))
	for field := range reflect.TypeFor[booking.Details]().Fields() {
		d := fullDetails(f, "")
		fill(f, reflect.ValueOf(&d).Elem().FieldByIndex(field.Index), "another")
		switch err := Failure(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), d)); field.Name {
		case "Hold":
			f.NoError(err)
		case "IdempotencyKey":
			f.ErrorIs(err, booking.ErrAlreadyBooked)
		default:
			f.ErrorIs(err, booking.ErrKeyReused, field.Name)
		}
	}
}

// One field is set at a time, as a notice that seems to be blank already is passed over.
func TestErasingLeavesNoDetailInANoticeButItsTimes(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.S = f.S.For("hotel")
	clock := f.Freeze()
	for name, erase := range map[string]func(booking.ID) error{
		"Delete": func(id booking.ID) error { return f.S.Delete(f.Ctx, f.DB, id) },
		"Purge and DeleteTenant": func(id booking.ID) error {
			f.Must(f.S.Cancel(f.Ctx, f.DB, id, 1))
			f.Equal(1, f.Purge(clock.Now().Add(time.Second), 1))
			return Failure(f.S.DeleteTenant(f.Ctx, f.DB, 1))
		},
	} {
		for field := range reflect.TypeFor[booking.Details]().Fields() {
			d := TenMinutes
			fill(f, reflect.ValueOf(&d).Elem().FieldByIndex(field.Index), "seed")
			f.NoError(erase(f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), d)).ID))
			requireDetails(f, booking.Details{Hold: d.Hold, Buffer: d.Buffer, RoomBuffers: d.RoomBuffers}, f.Drain(f.DB, 9)[0].Reservation, "after "+name)
		}
	}
}
