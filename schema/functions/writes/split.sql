-- Dividing a reservation in two at an instant.
--
-- The two parts take exactly what the whole had, so nothing is searched for or counted. The old rows are
-- deleted and the new ones stored in one transaction, and a deleted row keeps rivals out until the commit.

-- Room buffers with one side, 'before' or 'after', set to none.
create function fn.without_side(room_buffers jsonb, side text) returns jsonb
language plpgsql stable as $$
begin
  return (select jsonb_object_agg(room, buffer || jsonb_build_object(side, 0)) from jsonb_each(room_buffers) each_room (room, buffer));
end $$;

-- Stores a copy of a locked reservation, without its key, that has the start and the buffers of a draft. Returns its ID.
create function fn.insert_second_part(c fn.caller, r fn.draft, as_of timestamptz) returns bigint
language plpgsql as $$
declare
  whole  booking.reservation;
  new_id bigint;
begin
  select * into whole from booking.reservation where tenant = c.tenant and id = r.id;
  r.details := json_populate_record(null::fn.details, fn.details_json(whole));
  r.created_at := whole.created_at;
  r.series_id := whole.series_id;
  r.wish_number := 1;
  r.last_event := 'split';
  r.changed_at := as_of;
  r.actor := c.actor;
  r.reason := c.reason;
  new_id := (fn.insert_drafts(c.tenant, array[r], array[whole.choice]))[1];
  perform fn.remember_split(c.tenant, whole.ref collate "default", r.id, new_id);
  return new_id;
end $$;

-- The pieces of some rectangles that lie within a need, as that need's.
create function fn.rectangles_within(need fn.need, rectangles fn.rectangle[]) returns fn.rectangle[]
language plpgsql immutable as $$
begin
  return (
    select array_agg(fn.rectangle_for(
      fn.need_within(need, tstzrange(starts_at, ends_at)), first_place, end_place, least(ends_at, need.ends_at)))
    from unnest(rectangles) where starts_at < need.ends_at and ends_at > need.starts_at);
end $$;

create function fn.do_split(c fn.caller, o fn.split) returns json
language plpgsql as $$
declare
  first      fn.draft := fn.lock_reservation(c.tenant, o.id);
  second     fn.draft := first;
  as_of      constant timestamptz := fn.clock(c.frozen_now);
  rooms      text[];
  rectangles fn.rectangle[];
begin
  perform fn.require_live(first, o.version, as_of);
  if o.at <= first.starts_at or o.at >= first.ends_at then
    perform fn.refuse_invalid(o.id, 'at', 'is not after the start of the reservation and before its end');
  end if;
  rooms := fn.require_rooms(first);
  perform fn.require_rooms_free(first, rooms, as_of);  -- they are, unless its rows have been edited by hand

  first.ends_at := o.at;
  first.buffer_after := '0';
  first.room_buffers := fn.without_side(first.room_buffers, 'after');
  second.starts_at := o.at;
  second.buffer_before := '0';
  second.room_buffers := fn.without_side(second.room_buffers, 'before');
  second.id := fn.insert_second_part(c, second, as_of);
  second.version := 0;

  rectangles := fn.lift_rectangles(c.tenant, first);
  if rectangles is not null then
    perform fn.insert_rectangles(c,
      fn.rectangles_within(fn.need_of(first), rectangles) || fn.rectangles_within(fn.need_of(second), rectangles), null);
  end if;
  perform fn.save_versions(c, array[first], 'split', as_of);
  perform fn.exchange_claims(c.tenant, array[first.id], fn.claims_of_all(array[first, second], rooms, as_of));
  perform fn.require_still_live(c, first.held_until);
  perform fn.file_notices(c.tenant, array[first.id, second.id], as_of);
  return to_json(fn.reservations_json(c.tenant, array[first.id, second.id], as_of));
end $$;
