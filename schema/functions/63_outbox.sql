-- The outbox: a notice of each new version, filed by the statement that makes it.
--
-- A notice is a row, and draining deletes it, so one that commits late is simply found
-- later. A version is made under its reservation's lock, after the one before has committed,
-- so whoever sees a notice sees the earlier ones too. A drainer takes a notice only if
-- none of those is left, and one that another drainer has taken is left until that commits.

-- schema.SetOutbox replaces this body, and the planner folds it away. A migration that
-- changed this definition would switch the outbox off.
create or replace function booking.outbox_is_on() returns boolean
language sql immutable as $$
  select false
$$;

-- Call this once the reservations and their room rows are stored.
create or replace function booking.file_notices(p_tenant text, p_ids bigint[], p_as_of timestamptz) returns void
language plpgsql as $$
declare
  shown json[];
begin
  if booking.outbox_is_on() then
    shown := booking.reservations_json(p_tenant, p_ids, p_as_of);
    insert into booking.outbox (tenant, reservation_id, version, event, happened_at, actor, reason, reservation)
    select p_tenant, r.id, r.version, booking.latest_event(r.last_event, r.held_until), coalesce(r.changed_at, r.created_at),
      r.actor, r.reason, changed.reservation
    from unnest(p_ids, shown) changed (id, reservation),
      lateral (select * from booking.reservation where tenant = p_tenant and id = changed.id offset 0) r;
  end if;
end $$;

-- The drafts that have an ID are stored. Those of a batch can be of several tenants.
create or replace function booking.file_notices_of_set(drafts booking.reservation[], ids bigint[], as_of timestamptz)
returns void language plpgsql as $$
declare
  share record;
begin
  for share in
    select tenant, array_agg(ids[-id] order by -id) as stored from unnest(drafts) where ids[-id] is not null group by tenant
  loop
    perform booking.file_notices(share.tenant collate "default", share.stored, as_of);
  end loop;
end $$;

-- Deletes and returns a notice, unless another drainer has it or it must wait for an earlier one.
create or replace function booking.take_notice(p_tenant text, p_seq bigint, p_id bigint, p_version integer) returns json
language plpgsql as $$
declare
  notice json;
begin
  perform from booking.outbox
  where tenant = p_tenant and seq = p_seq and not exists (
    select from booking.outbox where tenant = p_tenant and reservation_id = p_id and version < p_version and version > 0)
  for update skip locked;
  if found then
    delete from booking.outbox where tenant = p_tenant and seq = p_seq
    returning json_build_object('seq', seq, 'event', event, 'at', booking.micros(booking.nearest_valid(happened_at)),
      'actor', actor, 'reason', reason, 'reservation', reservation) into notice;
  end if;
  return notice;
end $$;

create or replace function booking.drain_v2(p_limit bigint) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  page_size constant integer := 1000;
  passed    bigint := 0;
  next      record;
  notice    json;
  notices   json[] := '{}';
begin
  <<pages>>
  loop
    for next in select tenant, seq, reservation_id, version from booking.outbox where seq > passed order by seq limit page_size loop
      passed := next.seq;
      notice := booking.take_notice(next.tenant collate "default", next.seq, next.reservation_id, next.version);
      continue when notice is null;
      notices := notices || notice;
      exit pages when cardinality(notices) = p_limit;
    end loop;
    exit when not found;
  end loop;
  return json_build_object('ok', notices);
end $$;
