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

-- The IDs of an event's reservations: those that are remembered, and those that it adopts. A reservation is adopted if it has the source's
-- owner and its room or stock, and no source remembers it. Programs before version 4 remembered nothing, and left such reservations.
create function fn.reservations_of_event(p_tenant text, s fn.source, p_ref text, remembered bigint[]) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select id from booking.reservation r
    where tenant = p_tenant and ref = p_ref and (id = any (remembered) or
      owner = s.owner and cancelled_at is null and coalesce(stock, '') = s.stock
      and (s.room = '' or exists (select from booking.reservation_room where tenant = p_tenant and reservation_id = r.id and room = s.room offset 0))
      and not exists (select from booking.sync_event where ref = p_ref and tenant = p_tenant and r.id = any (reservations) offset 0)) is true
    order by starts_at, id);
end $$;

-- What is remembered of an event, and its reservations. Null if it has neither.
create function fn.event_json(p_tenant text, s fn.source, p_ref text, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  e   constant booking.sync_event := fn.remembered(p_tenant, s, p_ref);
  ids constant bigint[] := fn.reservations_of_event(p_tenant, s, p_ref, e.reservations);
begin
  if e.ref is null and ids = '{}' then
    return null;
  end if;
  return json_build_object('ref', p_ref, 'reservations', fn.reservations_json(p_tenant, ids, as_of),
    'record', case when e.ref is not null then json_build_object(
      'during', fn.range_json(e.starts_at, e.ends_at), 'title_digest', e.title_digest, 'reservations', e.reservations,
      'owed', array(select fn.range_json(lower(part), upper(part)) from unnest(e.owed) part), 'placed_until', fn.micros(e.placed_until),
      'missing_since', fn.micros(e.missing_since), 'feed_ref', e.feed_ref) end);
end $$;

create function fn.events_json(p_tenant text, s fn.source, refs text[], as_of timestamptz) returns json
language plpgsql stable as $$
begin
  return to_json(array(select event from unnest(refs) ref, fn.event_json(p_tenant, s, ref, as_of) event where event is not null));
end $$;

-- The refs of the source's events, and of the reservations that it might adopt, that end after some instant.
create function fn.refs_since(p_tenant text, s fn.source, since timestamptz, as_of timestamptz) returns text[]
language plpgsql stable as $$
declare
  f     constant fn.filter := row(p_tenant, nullif(s.room, ''), s.owner, null, nullif(s.stock, ''), null, '{held,confirmed}',
    since, 'infinity', '-infinity', 0, 2000000000, as_of);
  owned constant bigint[] := case when f.room is not null then fn.list_by_room(f) else fn.list_by_stock(f) end;
begin
  return array(
    select ref from booking.sync_event
    where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at and ends_at > since order by ends_at)
  || array(
    select r.ref from unnest(owned) wanted, lateral (select ref from booking.reservation where tenant = p_tenant and id = wanted offset 0) r
    where r.ref is not null);
end $$;

-- Takes the source's turn until the transaction ends, and reads the feed's events and all others that are not over.
-- The row is written and not only locked, so that a Sync with an older snapshot fails with 40001.
create function fn.do_begin_sync(c fn.caller, o fn.begin_sync) returns json
language plpgsql as $$
declare
  s      constant fn.source := o.source;
  as_of  timestamptz := fn.clock(c.frozen_now);
  purged timestamptz;
begin
  insert into booking.sync_source (tenant, name, room, stock, synced_at) values (c.tenant, s.name, s.room, s.stock, as_of)
  on conflict (tenant, name, room, stock) do update set synced_at = excluded.synced_at
  returning purged_until into purged;
  as_of := fn.clock(c.frozen_now);
  return json_build_object('now', fn.micros(as_of), 'purged_until', fn.micros(purged), 'events', fn.events_json(c.tenant, s,
    array(select distinct unnest(o.refs || fn.refs_since(c.tenant, s, fn.instant(o.since), as_of)) collate "C" order by 1) collate "default", as_of));
end $$;

create function fn.reservations_of_events(p_tenant text, s fn.source, refs text[]) returns bigint[]
language plpgsql stable as $$
declare
  ref text;
  id  bigint;
  ids bigint[] := '{}'::bigint[];
begin
  foreach ref in array refs loop
    foreach id in array fn.reservations_of_event(p_tenant, s, ref, (fn.remembered(p_tenant, s, ref)).reservations) loop
      ids := ids || id;
    end loop;
  end loop;
  return ids;
end $$;

-- Locks the reservations of some events, and reads those events again.
create function fn.do_lock_sync(c fn.caller, o fn.lock_sync) returns json
language plpgsql as $$
declare
  ids constant bigint[] := fn.reservations_of_events(c.tenant, o.source, o.refs);
begin
  perform fn.lock_reservations(c.tenant, ids);
  -- Whoever held those locks may have split one.
  if exists (select unnest(fn.reservations_of_events(c.tenant, o.source, o.refs)) except select unnest(ids)) then
    perform fn.try_again(fn.refusal('busy'));
  end if;
  return fn.events_json(c.tenant, o.source, o.refs, fn.clock(c.frozen_now));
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
      select from booking.reservation
      where tenant = s.tenant and ref = e.ref and (id = any (e.reservations) and cancelled_at is null and ends_at >= cutoff) is true);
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
