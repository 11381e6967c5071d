-- The entry points of jobs that go through many reservations or notices. Reaping, purging
-- and draining pass over what is locked, so they need no attempts. A job that can cover
-- every tenant names its first argument p_scope, which keeps Citus from sending it to one worker.

-- Ends expired holds. It passes over any that is locked, and no
-- booker waits for it, as the constraint already ignores the rows that it changes.
create function fn.reap(p_scope text, p_store fn.store, p_limit bigint) returns fn.reply
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  c      fn.caller := fn.new_caller(null, p_store);
  as_of  constant timestamptz := fn.clock(c.frozen_now);
  expired record;
  r      booking.reservation;
  locked fn.draft[] := '{}'::fn.draft[];
  share  record;
  one    json;
  reaped json[];
begin
  for expired in
    select tenant, id, version from booking.reservation
    where held_until <= as_of and cancelled_at is null and fn.in_scope(p_scope, tenant) order by held_until
  loop
    select * into r from booking.reservation
    where tenant = expired.tenant and id = expired.id and version = expired.version
    for no key update skip locked;
    continue when not found;
    locked := locked || fn.draft_of(r);
    exit when cardinality(locked) = p_limit;
  end loop;

  for share in select tenant, array_agg(hold) as holds, array_agg(id) as ids from unnest(locked) hold group by tenant loop
    c.tenant := share.tenant;
    perform fn.end_all(c, share.holds, 'expired', as_of);
    foreach one in array fn.reservations_json(c.tenant, share.ids, as_of) loop
      reaped := reaped || one;
    end loop;
  end loop;
  return json_build_object('ok', array(
    select hold from unnest(reaped) hold order by (hold ->> 'held_until')::bigint, (hold ->> 'id')::bigint));
end $$;

-- Deletes reservations that ended before p_before, and never one that blocks time yet to come. It starts after the place that
-- an earlier call has returned, if it is given one. Allotments, stops and what Sync remembers go too, and are not counted.
create function fn.purge(p_tenant text, p_store fn.store, p_before bigint, p_limit bigint, p_after json)
returns fn.reply language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  before constant timestamptz := fn.instant(p_before);
  cutoff constant timestamptz := least(before, fn.clock(fn.instant(p_store.frozen_now)));
  batch  fn.purge_batch := fn.purge_after(p_tenant, before, cutoff, p_limit, json_populate_record(fn.first_purge_place(keys_only => false), p_after));
  purged bigint := batch.purged;
begin
  if purged < p_limit and (batch.place).has_left_a_key and not (batch.place).keys_only then
    batch := fn.purge_after(p_tenant, before, cutoff, p_limit - purged, fn.first_purge_place(keys_only => true));
    purged := purged + batch.purged;
  end if;
  perform fn.purge_allotments(p_tenant, cutoff);
  if purged < p_limit then
    perform fn.purge_sources(p_tenant, cutoff, fn.clock(fn.instant(p_store.frozen_now)));
  end if;
  return json_build_object('ok', json_build_object('purged', purged, 'place', batch.place));
end $$;

-- Go calls the next two for a Store without a tenant. They refuse a caller who has forgotten Store.For, and would take 0 to mean
-- that all is deleted. That takes a look at every tenant, which a call that Citus has sent to one worker cannot have.
-- They use "execute" because Citus sends on only a call in FROM that has no variable of a type of ours in its scope.

create function fn.purge_without_tenant(p_scope text, p_store fn.store, p_before bigint, p_limit bigint, p_after json) returns fn.reply
language plpgsql as $$
declare
  reply json;
begin
  if p_after is null and fn.only_tenants_have(null, fn.instant(p_before), fn.clock(fn.instant(p_store.frozen_now))) then
    return fn.tenant_forgotten('that ended by then');
  end if;
  execute format('select * from fn.purge($1, %L, $2, $3, $4)', p_store) into reply using p_scope, p_before, p_limit, p_after;
  return reply;
end $$;

create function fn.delete_owner_without_tenant(p_scope text, p_store fn.store, p_owner text, p_limit bigint) returns fn.reply
language plpgsql as $$
declare
  reply json;
begin
  if fn.only_tenants_have(p_owner, null, null) then
    return fn.tenant_forgotten('with that owner');
  end if;
  execute format('select * from fn.delete_owner($1, %L, $2, $3)', p_store) into reply using p_scope, p_owner, p_limit;
  return reply;
end $$;

create function fn.drain(p_scope text, p_store fn.store, p_limit bigint) returns fn.reply
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  c         constant fn.caller := fn.new_caller(p_scope, p_store);
  page_size constant integer := 1000;
  passed    bigint := 0;
  had       integer := 0;  -- how many notices, when this pass began
  next      record;
  notice    json;
  notices   json[] := '{}'::json[];
begin
  <<pages>>
  loop
    for next in
      select tenant, seq, reservation_id, version from booking.outbox where seq > passed and fn.in_scope(c.tenant, tenant) order by seq limit page_size
    loop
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

create function fn.check_drift(p_scope text) returns fn.reply
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift where fn.in_scope(p_scope, tenant)));
end $$;

-- Repairs each tenant that has drift, or none if one of them is busy.
create function fn.repair_drift(p_scope text, p_store fn.store) returns fn.reply
language plpgsql as $$
declare
  tenant  text;
  reply   json;
  repairs json[] := '{}'::json[];
begin
  foreach tenant in array fn.drifted_tenants(p_scope) loop
    execute format('select * from fn.repair_tenant($1, %L)', p_store) into reply using tenant;  -- for Citus, as above
    if reply -> 'ok' is null then
      raise sqlstate 'BK003';
    end if;
    repairs := repairs || (reply -> 'ok');
  end loop;
  return json_build_object('ok', repairs);
exception when sqlstate 'BK003' then
  return reply;
end $$;

create function fn.verify(p_scope text, p_now bigint, p_limit integer) returns fn.reply
language plpgsql stable
set enable_seqscan = on set enable_indexscan = off set enable_indexonlyscan = off set enable_bitmapscan = off
set enable_nestloop = off set jit = off set quote_all_identifiers = off
as $$
declare
  as_of constant timestamptz := fn.clock(fn.instant(p_now));
begin
  return json_build_object('ok', json_build_object(
    'overlaps', fn.overlaps_json(p_scope, as_of, p_limit),
    'drift', (select json_agg(d) from (
      select tenant, reservation_id as id, room, stock from booking.drift where fn.in_scope(p_scope, tenant) order by 1, 2, 3 limit p_limit) d),
    'faults', fn.constraint_faults() || fn.policy_faults() || fn.sequence_faults()
      || fn.time_faults(p_scope, p_limit) || fn.stock_faults(p_scope, as_of, p_limit),
    'warnings', fn.search_path_warnings(), 'server_version', current_setting('server_version_num')::integer));
end $$;
