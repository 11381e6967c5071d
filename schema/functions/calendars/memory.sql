-- What package ical remembers of each source. It makes the decisions, and these functions only read, lock and store.
-- See sync_source and sync_event in tables.sql.

create function fn.remembered(p_tenant text, s fn.source, p_ref text) returns booking.sync_event
language plpgsql stable as $$
declare
  e booking.sync_event;
begin
  select * into e from booking.sync_event where ref = p_ref and tenant = p_tenant and name = s.name and room = s.room and stock = s.stock;
  return e;
end $$;

-- Whether the source adopts a live reservation that has its owner and room or stock: it does if no source remembers it.
-- Programs before version 4 remembered nothing, and left such reservations. Only for those does this look at other sources' events.
create function fn.is_stray(p_tenant text, s fn.source, p_id bigint, p_ref text) returns boolean
language plpgsql stable strict as $$
begin
  if p_id = any ((fn.remembered(p_tenant, s, p_ref)).reservations) then
    return false;
  end if;
  return not exists (select from booking.sync_event where ref = p_ref and tenant = p_tenant and p_id = any (reservations));
end $$;

-- Each of the given refs, and each of a stray that ends after some instant, with all its reservations' IDs in order.
create function fn.events_of(p_tenant text, s fn.source, refs text[], since timestamptz, as_of timestamptz)
returns table (event_ref text, ids bigint[]) language plpgsql stable as $$
declare
  f          constant fn.filter := row(p_tenant, nullif(s.room, ''), s.owner, null, nullif(s.stock, ''), null, '{held,confirmed}',
    since, 'infinity', '-infinity', 0, 2000000000, as_of);
  owned      constant bigint[] := case when f.room is not null then fn.list_by_room(f) else fn.list_by_stock(f) end;
  r          record;
  e          booking.sync_event;
  strays     bigint[];
  stray_refs text[];
begin
  for r in
    select id, ref from unnest(owned) wanted, lateral (select id, ref, stock from booking.reservation where tenant = p_tenant and id = wanted offset 0) own
    where coalesce(stock, '') = s.stock
  loop
    if fn.is_stray(p_tenant, s, r.id, r.ref collate "default") then
      strays := strays || r.id;
      stray_refs := stray_refs || r.ref;
    end if;
  end loop;
  for event_ref, ids in
    select ref, array_agg(id) from unnest(stray_refs || refs, strays) wanted (ref, id) group by ref order by ref collate "C"
  loop
    e := fn.remembered(p_tenant, s, event_ref);
    ids := array(
      select id from unnest(ids || e.reservations) wanted, lateral (select id, starts_at from booking.reservation where tenant = p_tenant and id = wanted offset 0) part
      order by starts_at, id);
    continue when e.ref is null and ids = '{}';
    return next;
  end loop;
end $$;

create function fn.events_json(p_tenant text, s fn.source, refs text[], since timestamptz, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  event  record;
  e      booking.sync_event;
  one    json;
  events json[] := '{}'::json[];
begin
  for event in select * from fn.events_of(p_tenant, s, refs, since, as_of) loop
    e := fn.remembered(p_tenant, s, event.event_ref);
    one := json_build_object('ref', event.event_ref, 'reservations', fn.reservations_json(p_tenant, event.ids, as_of),
      'record', case when e.ref is not null then json_build_object(
        'during', fn.range_json(e.starts_at, e.ends_at), 'title_digest', e.title_digest, 'reservations', e.reservations,
        'owed', array(select fn.range_json(lower(part), upper(part)) from unnest(e.owed) part), 'placed_until', fn.micros(e.placed_until),
        'missing_since', fn.micros(e.missing_since), 'feed_ref', e.feed_ref) end);
    events := events || one;  -- with the subquery in this statement, it would copy the whole list each time
  end loop;
  return to_json(events);
end $$;

-- Takes the source's turn until the transaction ends, and reads the feed's events and all others that are not over.
-- The row is written and not only locked, so that a Sync with an older snapshot fails with 40001.
create function fn.do_begin_sync(c fn.caller, o fn.begin_sync) returns json
language plpgsql as $$
declare
  s      constant fn.source := o.source;
  since  constant timestamptz := fn.instant(o.since);
  as_of  timestamptz := fn.clock(c.frozen_now);
  purged timestamptz;
  refs   text[];
begin
  insert into booking.sync_source (tenant, name, room, stock, synced_at) values (c.tenant, s.name, s.room, s.stock, as_of)
  on conflict (tenant, name, room, stock) do update set synced_at = excluded.synced_at
  returning purged_until into purged;
  as_of := fn.clock(c.frozen_now);
  refs := o.refs || array(
    select ref from booking.sync_event
    where tenant = c.tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at and ends_at > since order by ends_at);
  return json_build_object('now', fn.micros(as_of), 'purged_until', fn.micros(purged), 'events', fn.events_json(c.tenant, s, refs, since, as_of));
end $$;

-- Locks the reservations of some events, and reads those events again.
create function fn.do_lock_sync(c fn.caller, o fn.lock_sync) returns json
language plpgsql as $$
declare
  since  constant timestamptz := fn.instant(o.since);
  locked constant bigint[] := array(select unnest(ids) from fn.events_of(c.tenant, o.source, o.refs, since, fn.clock(c.frozen_now)));
begin
  perform fn.lock_reservations(c.tenant, locked);
  -- Whoever held those locks may have split one.
  if exists (select unnest(ids) from fn.events_of(c.tenant, o.source, o.refs, since, fn.clock(c.frozen_now)) except select unnest(locked)) then
    perform fn.try_again(fn.refusal('busy'));
  end if;
  return fn.events_json(c.tenant, o.source, o.refs, since, fn.clock(c.frozen_now));
end $$;

-- Stores the given records, and forgets each event that is given without one. Their reservations are locked.
create function fn.do_save_sync(c fn.caller, o fn.save_sync) returns json
language plpgsql as $$
declare
  s      constant fn.source := o.source;
  e      record;
  r      fn.sync_record;
  during tstzrange;
  since  timestamptz;
  placed timestamptz;
  gaps   tstzmultirange;
begin
  for e in select key as ref, value from json_each(o.records) loop
    delete from booking.sync_event where ref = e.ref and tenant = c.tenant and name = s.name and room = s.room and stock = s.stock;
    continue when json_typeof(e.value) = 'null';
    r := json_populate_record(null::fn.sync_record, e.value);
    select tstzrange(fn.instant(r.during[1]), fn.instant(r.during[2])), fn.instant(r.missing_since), fn.instant(r.placed_until),
      range_agg(tstzrange(fn.instant(r.owed[n][1]), fn.instant(r.owed[n][2])))
    into during, since, placed, gaps from generate_subscripts(r.owed, 1) n;
    insert into booking.sync_event (tenant, name, room, stock, ref, feed_ref, starts_at, ends_at, title_digest, reservations, owed, placed_until, missing_since)
    values (c.tenant, s.name, s.room, s.stock, e.ref, r.feed_ref, lower(during), upper(during), r.title_digest, r.reservations, gaps, placed, since);
  end loop;
  return null;
end $$;

-- Gives an event the new part of one of its reservations, which is locked.
create function fn.remember_split(p_tenant text, p_ref text, whole_id bigint, part_id bigint) returns void
language plpgsql strict as $$
begin
  update booking.sync_event set reservations = reservations || part_id where ref = p_ref and tenant = p_tenant and whole_id = any (reservations);
end $$;

-- Forgets a source's events that ended before the cutoff, unless the host has made one last longer. Returns when the last of them ended.
create function fn.purge_events(s booking.sync_source, cutoff timestamptz) returns timestamptz
language plpgsql as $$
declare
  e      record;
  latest timestamptz;
begin
  for e in
    select ref, ends_at, reservations from booking.sync_event
    where tenant = s.tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at and ends_at < cutoff order by ends_at
  loop
    continue when exists (
      select from unnest(e.reservations) wanted, lateral (
        select from booking.reservation where tenant = s.tenant and id = wanted and (cancelled_at is null and ends_at >= cutoff) is true offset 0) r);
    delete from booking.sync_event where ref = e.ref and tenant = s.tenant and name = s.name and room = s.room and stock = s.stock;
    latest := e.ends_at;
  end loop;
  return latest;
end $$;

-- Purges the events of each source that is not being synced. A source goes too, once it has no events and has not been synced for a month.
create function fn.purge_sources(p_tenant text, cutoff timestamptz, as_of timestamptz) returns void
language plpgsql as $$
declare
  idle_since constant timestamptz := least(cutoff, as_of - interval '720 hours');
  s          booking.sync_source;
  latest     timestamptz;
begin
  for s in
    select * from booking.sync_source source
    where tenant = p_tenant and coalesce((
      select ends_at < cutoff from booking.sync_event
      where tenant = p_tenant and name = source.name and room = source.room and stock = source.stock and starts_at < ends_at
      order by ends_at limit 1), synced_at < idle_since)
  loop
    perform from booking.sync_source where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock for update skip locked;
    continue when not found;
    latest := fn.purge_events(s, cutoff);
    update booking.sync_source set purged_until = greatest(purged_until, latest)
    where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock;
    continue when exists (
      select from booking.sync_event where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at);
    delete from booking.sync_source where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock and synced_at < idle_since;
  end loop;
end $$;

-- Forgets the sources whose reservations get some owner, so that a later Sync starts afresh.
create function fn.delete_sources_of(p_tenant text, p_owner text) returns void
language plpgsql as $$
declare
  source_name constant text := substring(p_owner from '^ical:(.*)$');
begin
  if source_name is not null then
    delete from booking.sync_source where tenant = p_tenant and name = source_name;
    delete from booking.sync_event where tenant = p_tenant and name = source_name and starts_at < ends_at;
  end if;
end $$;
