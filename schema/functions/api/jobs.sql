-- The entry points of jobs that go through many reservations or notices. Reaping, purging
-- and draining pass over what is locked, so they need no attempts.

-- Ends lapsed holds, of every tenant. It passes over any that is locked, and no
-- booker waits for it, as the constraint already ignores the rows that it changes.
create function fn.reap(p_store fn.store, p_limit bigint) returns fn.reply
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  c      fn.caller := fn.new_caller(null, p_store);
  as_of  constant timestamptz := fn.clock(c.frozen_now);
  lapsed record;
  r      booking.reservation;
  locked booking.reservation[] := '{}'::booking.reservation[];
  share  record;
  reaped json[];
begin
  for lapsed in
    select tenant, id, version from booking.reservation
    where held_until <= as_of and cancelled_at is null order by held_until
  loop
    select * into r from booking.reservation
    where tenant = lapsed.tenant and id = lapsed.id and version = lapsed.version
    for no key update skip locked;
    continue when not found;
    locked := locked || r;
    exit when cardinality(locked) = p_limit;
  end loop;

  for share in select tenant, array_agg(hold) as holds, array_agg(id) as ids from unnest(locked) hold group by tenant loop
    c.tenant := share.tenant;
    perform fn.end_all(c, share.holds, 'expired', as_of);
    reaped := reaped || fn.reservations_json(c.tenant, share.ids, as_of);
  end loop;
  return json_build_object('ok', array(
    select hold from unnest(reaped) hold order by (hold ->> 'held_until')::bigint, (hold ->> 'id')::bigint));
end $$;

-- Deletes reservations that ended before p_before, and never one that blocks
-- time yet to come. A lapsed hold is left until Reap has returned it to the application. Allotments
-- that have passed go too, and are not counted.
create function fn.purge(p_tenant text, p_now bigint, p_before bigint, p_limit bigint)
returns fn.reply language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  before       constant timestamptz := fn.instant(p_before);
  cutoff       constant timestamptz := least(before, fn.clock(fn.instant(p_now)));
  ended        record;
  keyed_series bigint;
  purged       bigint := 0;
begin
  for ended in
    (select id, version from booking.reservation where tenant = p_tenant and cancelled_at < before order by cancelled_at)
    union all
    select r.* from fn.spans() span, lateral (
      select id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = span and starts_at < cutoff and ends_at < cutoff
        and (stock is null or ends_at + buffer_after < cutoff)
        and cancelled_at is null and held_until is null
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at) r
  loop
    select case when series_skipped is not null then series_id end into keyed_series from booking.reservation
    where tenant = p_tenant and id = ended.id and version = ended.version for update skip locked;
    continue when not found;
    -- A series keeps its key for as long as it has other dates.
    continue when keyed_series is not null and exists (
      select from booking.reservation where tenant = p_tenant and series_id = keyed_series and id <> ended.id);
    delete from booking.reservation where tenant = p_tenant and id = ended.id;
    purged := purged + 1;
    exit when purged = p_limit;
  end loop;
  perform fn.purge_allotments(p_tenant, cutoff);
  return json_build_object('ok', purged);
end $$;

create function fn.drain(p_limit bigint) returns fn.reply
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  page_size constant integer := 1000;
  passed    bigint := 0;
  had       integer := 0;  -- how many notices, when this pass began
  next      record;
  notice    json;
  notices   json[] := '{}'::json[];
begin
  <<pages>>
  loop
    for next in select tenant, seq, reservation_id, version from booking.outbox where seq > passed order by seq limit page_size loop
      passed := next.seq;
      notice := fn.take_notice(next.tenant collate "default", next.seq, next.reservation_id, next.version);
      continue when notice is null;
      notices := notices || notice;
      exit pages when cardinality(notices) = p_limit;
    end loop;
    continue when found;
    -- Each node of a Citus cluster has its own numbers, so a notice that was passed over may be free now.
    exit when not booking.distributed() or cardinality(notices) = had;
    passed := 0;
    had := cardinality(notices);
  end loop;
  return json_build_object('ok', notices);
end $$;

create function fn.count_drift() returns fn.reply
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;

-- The reply is repair_tenant's for each tenant that has drift. Once one has
-- used up max_wait, the others do not wait.
create function fn.repair_drift(p_store fn.store) returns fn.reply
language plpgsql as $$
declare
  tenant  text;
  reply   json;
  replies json[] := '{}'::json[];
begin
  foreach tenant in array fn.drifted_tenants() loop
    execute format('select * from fn.repair_tenant($1, %L)', p_store) into reply using tenant;  -- for Citus, as in book_batch
    replies := replies || json_build_object('tenant', tenant, 'reply', reply);
    if reply ->> 'refused' = 'busy' and p_store.max_wait is not null then
      p_store.max_wait := 0;
    end if;
  end loop;
  return json_build_object('ok', replies);
end $$;

create function fn.verify(p_now bigint, p_limit integer) returns fn.reply
language plpgsql stable
set enable_seqscan = on set enable_indexscan = off set enable_indexonlyscan = off set enable_bitmapscan = off
set enable_nestloop = off set jit = off set quote_all_identifiers = off
as $$
declare
  as_of    timestamptz := fn.clock(fn.instant(p_now));
  overlap  json;
  drift    json;
  faults   text[];
begin
  with active as (
    -- A hold that lapsed before the room's latest write is over, whatever this clock says.
    select *, greatest(as_of, max(live_from) over (partition by tenant, room)) as room_now
    -- The cast keeps this off the index on a Citus worker, which the settings above do not reach.
    from booking.reservation_room where active::integer = 1
  ), swept as (
    -- Of the rows that start earlier, the one that ends last.
    select tenant, room, reservation_id, fn.micros(starts_at) as starts, fn.micros(ends_at) as ends,
      max(array[fn.micros(ends_at), reservation_id]) over (
        partition by tenant, room order by starts_at, reservation_id
        rows between unbounded preceding and 1 preceding) as longest
    from active where fn.live(active, held_until, room_now)
  )
  select json_agg(o) into overlap from (
    select tenant, room, longest[2] as first, reservation_id as second,
      array[starts, least(ends, longest[1])] as during
    from swept where longest[1] > starts and longest[2] <> reservation_id
    order by tenant, room, starts limit p_limit
  ) o;

  select json_agg(d) into drift from (
    select tenant, reservation_id as id, room, stock from booking.drift order by 1, 2, 3 limit p_limit
  ) d;

  faults := array(
    select format('constraint %s %s', name, case when c.oid is null then 'is missing' else 'has been altered' end)
    from (values
      ('no_overlap',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || room)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, room WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, reservation_id WITH <>) WHERE ((active AND guard))'),
      ('reservation_room_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard))'),
      ('reservation_room_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('no_oversale',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || stock)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, int4range(first_place, end_place) WITH &&, stock WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, COALESCE(reservation_id, (0)::bigint) WITH <>) WHERE (guard)'),
      ('reservation_stock_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard '
        'AND (0 <= first_place) AND (first_place < end_place) '
        'AND ((reservation_id IS NULL) OR ((first_place / 256) = ((end_place - 1) / 256)))))'),
      ('reservation_stock_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('reservation_has_start', 'CHECK ((starts_at IS NOT NULL)) NOT VALID'),
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);

  faults := faults || array(
    select format('reservation %s has a %s outside the years 1 to 9999', id, case
      when starts_at <> fn.nearest_valid(starts_at) then 'starts_at'
      when ends_at <> fn.nearest_valid(ends_at) then 'ends_at'
      when held_until <> fn.nearest_valid(held_until) then 'held_until'
      when created_at <> fn.nearest_valid(created_at) then 'created_at'
      when changed_at <> fn.nearest_valid(changed_at) then 'changed_at'
      else 'cancelled_at' end)
    from booking.reservation
    where least(starts_at, held_until, created_at, changed_at, cancelled_at) < fn.nearest_valid('-infinity')
      or greatest(ends_at, held_until, created_at, changed_at, cancelled_at) > fn.nearest_valid('infinity')
    order by id limit p_limit);

  faults := faults || fn.stock_faults(as_of, p_limit);
  return json_build_object('ok', json_build_object(
    'overlaps', overlap, 'drift', drift, 'faults', faults, 'server_version', current_setting('server_version_num')::integer));
end $$;
