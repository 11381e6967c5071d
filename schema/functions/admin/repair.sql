-- Repairing drift, by rewriting room rows and rectangles from their reservations. See the view drift in tables.sql.
--
-- A tenant's reservations are rewritten together, as one may want the time that another is about
-- to give up. One that cannot be repaired is stuck: it keeps its old time, which
-- may block a further one, and so on down a chain.

-- The view joins all of a tenant's rows, so the next two functions turn on the sequential scans that their callers turn off.
create function fn.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct reservation_id from booking.drift where tenant = p_tenant);
end $$;

create function fn.drifted_tenants(p_scope text) returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift where fn.in_scope(p_scope, tenant) order by 1);
end $$;

-- Adds all that the stuck reservations block, directly or not. stuck has a blocker by
-- reservation ID, and blocks has, by ID, the conflicts that its stored rows cause.
create function fn.spread_stuck(stuck jsonb, blocks jsonb) returns jsonb
language plpgsql stable as $$
begin
  return (
    with recursive reached (id) as (
      select jsonb_object_keys(stuck)
      union
      select jsonb_array_elements(blocks -> id) ->> 'reservation_id' from reached
    )
    select coalesce(jsonb_object_agg(conflict ->> 'reservation_id', conflict -> 'blocker'), '{}') || stuck
    from reached, jsonb_array_elements(blocks -> id) conflict);
end $$;

create function fn.do_repair_tenant(c fn.caller) returns json
language plpgsql as $$
declare
  locked  constant fn.draft[] := fn.lock_reservations(c.tenant, fn.drifted(c.tenant));
  -- Whoever held those locks may have mended some. "is true" makes the planner hash the list, as NOT IN does below.
  ids     bigint[] := fn.drifted(c.tenant);
  drifted constant fn.draft[] := array(
    select r from unnest(locked) r where (r.id in (select unnest(ids))) is true);
  as_of   constant timestamptz := fn.clock(c.frozen_now);
  claims  fn.claim[] := fn.claims_of_all(drifted, null, as_of);
  blocks  jsonb;
  stuck   jsonb;
  mended  fn.draft[];
  short   jsonb;
begin
  select coalesce(jsonb_object_agg(blocker_id, conflicts), '{}') into blocks from (
    select live.reservation_id as blocker_id, jsonb_agg(jsonb_build_object('reservation_id', claim.reservation_id,
      'blocker', fn.blocker_json(claim.room, live.reservation_id, live.starts_at, live.ends_at))) as conflicts
    from unnest(claims) claim,
      fn.live_rows(c.tenant, claim.room collate "default", claim.starts_at, claim.ends_at, claim.live_from) live
    where claim.active group by live.reservation_id) by_blocker;

  -- Two kinds are stuck from the start, with no blocker: reservations with neither rooms nor a stock, and
  -- blockers that have not drifted and so will not move.
  select coalesce(jsonb_object_agg(id, null), '{}') into stuck
  from (select id from unnest(drifted) where stock is null union select jsonb_object_keys(blocks)::bigint) involved
  where id not in (select reservation_id from unnest(claims));
  stuck := fn.spread_stuck(stuck, blocks);
  -- Of two others that want one time, the earlier gets it.
  stuck := fn.spread_stuck(stuck || (
    select coalesce(jsonb_object_agg(locked[number::integer].id, blocker), '{}') from jsonb_each(fn.blockers_by_number(fn.find_collisions(array(
      select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text)))) collision (number, blocker)), blocks);
  -- One that finds too few places keeps its old ones, which the others then cannot count on.
  loop
    mended := array(select r from unnest(drifted) r where not stuck ? r.id::text);
    begin
      select jsonb_object_agg(mended[ordinality].id, reply) into short
      from unnest(fn.exchange_places(c, mended)) with ordinality where reply is not null;
      exit when short is null;
      raise sqlstate 'BK003';
    exception when sqlstate 'BK003' then
      stuck := fn.spread_stuck(stuck || short, blocks);
    end;
  end loop;

  ids := array(select id from unnest(mended));
  perform fn.save_versions(c, mended, 'repaired', as_of);
  perform fn.exchange_claims(
    c.tenant, ids, array(select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text));
  perform fn.file_notices(c.tenant, ids, as_of);
  return json_build_object('tenant', c.tenant, 'repaired', ids, 'stuck', (
    select jsonb_object_agg(id, stuck -> id::text) from unnest(drifted) where stuck ? id::text));
end $$;
