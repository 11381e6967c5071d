-- The outbox: a notice of each new version, filed by the statement that makes it.
--
-- A notice is a row, and draining deletes it, so one that commits late is simply found
-- later. A version is made under its reservation's lock, after the one before has committed,
-- so whoever sees a notice sees the earlier ones too. A drainer takes a notice only if
-- no earlier one of that reservation remains. A notice that another drainer has taken remains until that drainer commits.

-- Call this once the reservations and their room rows are stored.
create function fn.file_notices(p_tenant text, p_ids bigint[], p_as_of timestamptz) returns void
language plpgsql as $$
begin
  if booking.outbox_is_on() then
    -- Citus cannot route a query that also draws a sequence's next value, so the query stands apart.
    with versions as materialized (
      select p_tenant, id, version, fn.latest_event(last_event, held_until), coalesce(changed_at, created_at), actor, reason,
        fn.status(held_until, cancelled_at, p_as_of),
        array(select room from booking.reservation_room where tenant = p_tenant and reservation_id = r.id), stock, quantity,
        starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id
      from unnest(p_ids) changed, lateral (select * from booking.reservation where tenant = p_tenant and id = changed offset 0) r)
    insert into booking.outbox (
      tenant, reservation_id, version, event, happened_at, actor, reason, status, rooms, stock, quantity,
      starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id)
    select * from versions;
  end if;
end $$;

-- Files a notice for each draft that was stored, and so has an ID. It goes tenant by tenant, as a batch can have several.
create function fn.file_notices_of_set(drafts fn.draft[], ids bigint[], as_of timestamptz)
returns void language plpgsql as $$
declare
  share record;
begin
  for share in
    select tenant, array_agg(ids[number] order by number) as stored from unnest(drafts) where ids[number] is not null group by tenant
  loop
    perform fn.file_notices(share.tenant, share.stored, as_of);
  end loop;
end $$;

-- A notice as JSON. The reservation in it has the form that reservations_json gives.
create function fn.notice_json(n booking.outbox) returns json
language plpgsql stable as $$
begin
  return json_build_object(
    'seq', n.seq, 'event', n.event, 'at', fn.micros(fn.nearest_valid(n.happened_at)), 'actor', n.actor, 'reason', n.reason,
    'reservation', json_build_object(
      'id', n.reservation_id, 'version', n.version, 'status', n.status, 'tenant', n.tenant,
      'during', fn.range_json(n.starts_at, n.ends_at),
      'rooms', case when cardinality(n.rooms) > 1 then fn.in_room_order(n.rooms) else n.rooms end,
      'held_until', fn.micros(fn.nearest_valid(n.held_until)),
      'created_at', fn.micros(fn.nearest_valid(n.created_at)),
      'details', fn.details_json(n), 'series', n.series_id, 'stock', n.stock, 'quantity', n.quantity));
end $$;

-- Deletes and returns a notice, unless another drainer has it or it must wait for an earlier one.
create function fn.take_notice(p_tenant text, p_seq bigint, p_id bigint, p_version integer) returns json
language plpgsql as $$
declare
  notice booking.outbox;
begin
  select * into notice from booking.outbox
  where tenant = p_tenant and seq = p_seq and not exists (
    select from booking.outbox where tenant = p_tenant and reservation_id = p_id and version < p_version and version > 0)
  for update skip locked;
  if not found then
    return null;
  end if;
  delete from booking.outbox where tenant = p_tenant and seq = p_seq;
  return fn.notice_json(notice);
end $$;
