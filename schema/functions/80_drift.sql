-- Drift: room rows that disagree with their reservation. The functions never
-- cause it; an edit by hand to one table and not the other does.

-- A row for each such room row, and one with a null room for a reservation that has none.
create or replace view booking.drift as
select coalesce(r.tenant, rr.tenant) collate "C" as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
from booking.reservation r
full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
  r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
  r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
  r.held_until,
  r.cancelled_at is null);

create or replace function booking.count_drift_v1() returns json
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;

-- Rewrites one tenant's drifted room rows from their reservations.
--
-- They are rewritten together, as one may want the time that another is about
-- to give up. One that has to stay as it is keeps its old time, which may block
-- a further one, so the set shrinks until all that are left fit.
create or replace function booking.repair(a booking.attempt) returns json
language plpgsql as $$
declare
  ids    bigint[] := booking.drifted(a.tenant);
  stuck  jsonb := '{}';  -- by ID: the conflict, or null for a reservation without rooms
  before jsonb;
  as_of  timestamptz;
  r      booking.reservation;
  own    booking.reservation_room[];
  claims booking.reservation_room[];
  conflict json;
begin
  perform from booking.reservation where tenant = a.tenant and id = any (ids) order by id for no key update;
  -- Whoever held those locks may have mended some.
  ids := array(select unnest(ids) intersect select unnest(booking.drifted(a.tenant)) order by 1);
  as_of := booking.clock(a.frozen_now);

  loop
    before := stuck;
    claims := '{}';
    for r in select * from booking.reservation where tenant = a.tenant and id = any (ids) order by id loop
      r.version := r.version + 1;
      own := booking.claims(r, booking.rooms_of(r), as_of);
      conflict := booking.first_conflict(own, ids);
      if conflict is not null or cardinality(own) = 0 then
        stuck := stuck || jsonb_build_object(r.id, conflict);
        ids := array_remove(ids, r.id);
      else
        claims := claims || own;
      end if;
    end loop;
    if stuck = before then
      select stuck || coalesce(jsonb_object_agg(c.reservation_id, c.conflict), '{}') into stuck
      from booking.collisions(claims) c;
      exit when stuck = before;
      ids := array(select id from unnest(ids) id where not stuck ? id::text);
    end if;
  end loop;

  for r in select * from booking.reservation where tenant = a.tenant and id = any (ids) loop
    perform booking.save(r, r, 'repaired', as_of);
  end loop;
  perform booking.exchange(a, ids, claims);
  return json_build_object('repaired', ids, 'stuck', stuck);
end $$;

-- The next two join whole tables, which the settings of their callers would slow.
create or replace function booking.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  -- The view, for one tenant. A filter would not reach through its full join to the tables.
  return array(
    select distinct coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null));
end $$;

create or replace function booking.drifted_tenants() returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift order by 1);
end $$;

-- The reply is change_v1's reply for each tenant that has drift.
create or replace function booking.repair_drift_v1(p_now timestamptz, p_max_wait bigint) returns json
language plpgsql as $$
declare
  deadline timestamptz := clock_timestamp() + booking.duration(p_max_wait);
  tenant   text;
  wait     bigint;
  reply    json;
  replies  json[] := '{}';
begin
  foreach tenant in array booking.drifted_tenants() loop
    wait := booking.micros(deadline - clock_timestamp());
    -- Citus delegates a call in FROM, but not one in an expression.
    select c into reply from booking.change_v1(tenant, p_now, wait, 'repair', null, null, null) c;
    replies := replies || json_build_object('tenant', tenant, 'reply', reply);
  end loop;
  return json_build_object('ok', replies);
end $$;
