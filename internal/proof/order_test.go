package proof

import (
	"context"
	"errors"
	"slices"

	"github.com/booking/booking"
)

// order lists up to four reservations, mostly of one tenant, in any order.
func (d *drawing) order(suits func(booking.Reservation) bool) []booking.ID {
	first, _ := d.target(suits)
	ids, tenant := []booking.ID{first}, d.tenant
	for range d.dice(4) {
		if id, _ := d.target(func(r booking.Reservation) bool { return suits(r) && r.Tenant == tenant }); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	d.tenant = tenant
	return ids
}

type orderCall func(booking.Store, context.Context, booking.Querier, []booking.ID) ([]booking.Reservation, error)

// orderOf is a call that does to each reservation what single does.
func orderOf(ids []booking.ID, call orderCall, single func(view, booking.ID, booking.Version) (booking.Reservation, error)) op {
	o := op{
		args: []any{ids},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return replyOfAll(call(s, ctx, db, ids))
		},
		expect: func(v view) reply {
			var each []reply
			for i, id := range ids {
				r, err := single(v, id, booking.AnyVersion)
				if err != nil {
					return refusedAt(i, err)
				}
				each = append(each, replyOfOne(r, nil))
			}
			return replyOfEach(each)
		},
	}
	for _, id := range ids {
		o.members = append(o.members, op{args: []any{id}})
	}
	return o
}

func drawConfirmAll(d *drawing) op {
	return orderOf(d.order(wasHold), booking.Store.ConfirmAll, view.confirm)
}

func drawCancelAll(d *drawing) op {
	return orderOf(d.order(wasLive), booking.Store.CancelAll, view.cancel)
}

func drawReleaseAll(d *drawing) op {
	return orderOf(d.order(wasHold), booking.Store.ReleaseAll,
		func(v view, id booking.ID, _ booking.Version) (booking.Reservation, error) { return v.release(id) })
}

func drawExtendAll(d *drawing) op {
	ids, hold := d.order(wasHold), d.hold()
	o := orderOf(ids,
		func(s booking.Store, ctx context.Context, db booking.Querier, ids []booking.ID) ([]booking.Reservation, error) {
			return s.ExtendAll(ctx, db, ids, hold)
		},
		func(v view, id booking.ID, version booking.Version) (booking.Reservation, error) {
			return v.extendHold(id, version, hold)
		})
	o.args = append(o.args, hold)
	return o
}

func drawConfirmLateAll(d *drawing) op {
	ids := d.order(wasHold)
	o := orderOf(ids, booking.Store.ConfirmLateAll, view.confirmLate)
	o.expect = func(v view) reply { return v.confirmLateAll(ids) }
	return o
}

// keepable returns the part of an expired hold that it names, or can keep beside v.reserved. A group is kept whole or not at all.
func (v view) keepable(r record) record {
	if r.choice == nil {
		return r
	}
	free := v.freeRooms(r, r.Rooms)
	if r.choice.Groups != nil && len(free) < len(r.Rooms) {
		free = nil
	}
	r.Rooms = slices.Concat(free, r.choice.With)
	return r
}

// confirmLateAll judges every line before it finds rooms for those that have expired.
func (v view) confirmLateAll(ids []booking.ID) reply {
	each, picks := make([]reply, len(ids)), 0
	for i, id := range ids {
		if r, _ := v.find(id); r.Status == booking.Expired {
			if v.reserved = append(v.reserved, v.keepable(r)); r.choice != nil {
				picks++
			}
		} else if each[i] = replyOfOne(v.confirm(id, booking.AnyVersion)); each[i].Err != nil {
			return refusedAt(i, each[i].Err)
		}
	}
	var refusal *booking.RequestError
	refused := errors.As(v.got.Err, &refusal)
	// Beside other callers, a refusal does not show what the lines before it chose, nor when.
	lenient := v.contended && refused
	v.contended = v.contended || picks > 1 && !refused

	for i, id := range ids {
		if each[i].Reservations != nil {
			continue
		}
		line := v.member(i)
		line.reserved = filter(v.reserved, func(other record) bool { return other.ID != id })
		picked := v.records[id].choice != nil
		each[i] = replyOfOne(line.confirmLate(id, booking.AnyVersion))
		switch {
		case lenient && i < refusal.Index && (each[i].Err != nil || picked):
			return v.got
		case each[i].Err != nil:
			return refusedAt(i, each[i].Err)
		}
	}
	return replyOfEach(each)
}
