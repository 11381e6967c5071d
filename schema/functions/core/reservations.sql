-- Reading reservations. A stable function reads from one snapshot, so a
-- reservation and its rooms agree.

create function fn.rooms_of(r fn.draft) returns text[]
language plpgsql stable as $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;

-- The details that a row of reservation or of outbox has, under the names of the type details.
create function fn.details_json(r anyelement) returns json
language sql stable as $$
  select json_build_object('title', r.title, 'owner', r.owner, 'ref', r.ref, 'metadata', r.metadata::text,
    'buffer_before', fn.micros(r.buffer_before), 'buffer_after', fn.micros(r.buffer_after), 'room_buffers', r.room_buffers)
$$;

-- The reservations as they are stored, in the order of the IDs.
create function fn.reservations_json(
  p_tenant text, p_ids bigint[], p_as_of timestamptz, p_replayed boolean default false)
returns json[] language plpgsql stable as $$
begin
  return array(
    select json_build_object(
      'id', r.id, 'version', r.version, 'status', fn.status(r.held_until, r.cancelled_at, p_as_of),
      'tenant', r.tenant, 'during', fn.range_json(r.starts_at, r.ends_at),
      'rooms', array(
        select distinct rr.room from booking.reservation_room rr
        where rr.tenant = p_tenant and rr.reservation_id = r.id order by rr.room),
      'held_until', fn.micros(fn.nearest_valid(r.held_until)),
      'created_at', fn.micros(fn.nearest_valid(r.created_at)), 'changed_at', fn.micros(fn.nearest_valid(r.changed_at)),
      'details', r.details, 'series', r.series_id, 'stock', r.stock, 'quantity', r.quantity, 'replayed', p_replayed)
    from unnest(p_ids) wanted, lateral (
      select *, fn.details_json(stored) as details from booking.reservation stored where tenant = p_tenant and id = wanted offset 0) r);
end $$;

create function fn.reservation_json(tenant text, id bigint, as_of timestamptz, replayed boolean default false)
returns json language sql stable as $$
  select (fn.reservations_json(tenant, array[id], as_of, replayed))[1]
$$;

create function fn.entry_json(
  event text, happened_at timestamptz, actor text, reason text,
  version integer, rooms text[], starts_at timestamptz, ends_at timestamptz, stock text, quantity integer)
returns json language sql stable as $$
  select json_build_object('event', event, 'at', fn.micros(fn.nearest_valid(happened_at)), 'actor', actor, 'reason', reason,
    'version', version, 'rooms', rooms, 'stock', stock, 'quantity', quantity, 'during', fn.range_json(starts_at, ends_at))
$$;
