-- Pools, and which of a list of rooms are free.

create or replace function booking.store_pool(c booking.call, p_name text, p_rooms text[]) returns void
language plpgsql as $$
begin
  insert into booking.pool (tenant, name, rooms) values (c.tenant, p_name, p_rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
end $$;

create or replace function booking.define_pool_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_pool text, p_rooms text[])
returns json language sql as $$
  select booking.run_attempts('define_pool', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_pool => p_pool, p_rooms => p_rooms)
$$;

-- The rooms of a pool, best first, or else the given ones; null for an unknown pool.
create or replace function booking.rooms_named(p_tenant text, p_pool text, p_rooms text[]) returns text[]
language plpgsql stable as $$
begin
  if p_pool is null then
    return p_rooms;
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_pool);
end $$;

create or replace function booking.get_pool_v2(p_tenant text, p_pool text) returns json
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
begin
  return coalesce((select json_build_object('ok', rooms) from booking.pool where tenant = p_tenant and name = p_pool),
    booking.refusal('unknown_pool', json_build_object('pool', p_pool)));
end $$;

-- A cursor over the candidates that r could have, in their order. It reads one
-- snapshot, and only as far as it is fetched. The rows of the reservations in ignore count as free.
--
-- Each room costs a look, as in find_conflicts. One scan first rules out the rooms
-- that were picked from the same pool for this time, at a tenth of that cost each.
-- It need not find them all, and its bounds keep it out of the rest of the calendar.
create or replace function booking.open_free_rooms(r booking.reservation, candidates text[], ignore bigint[], as_of timestamptz)
returns refcursor language plpgsql stable as $$
declare
  horizon        constant timestamptz := r.ends_at + (r.ends_at - r.starts_at);
  rows_each_room constant integer := 4;
  free           refcursor;
begin
  open free no scroll for
    select wanted.room from (
      select room,
        r.starts_at - booking.buffer(r.room_buffers, room, 'before', r.buffer_before) as starts_at,
        r.ends_at + booking.buffer(r.room_buffers, room, 'after', r.buffer_after) as ends_at
      from (select unnest(candidates) collate "C" as room) candidate
      where room not in (
        select room from (
          select room, reservation_id, starts_at, active, held_until from booking.reservation_room
          where pool = r.pool and tenant = r.tenant and ends_at > r.starts_at and ends_at <= horizon
          order by ends_at limit rows_each_room * cardinality(candidates)) picked
        where starts_at < r.ends_at and booking.live(active, held_until, as_of) and reservation_id <> all (ignore))
      offset 0) wanted
    where coalesce((
      select rr.starts_at >= wanted.ends_at and (booking.live(rr.active, rr.held_until, as_of) or not exists (
        select from booking.live_rows(r.tenant, wanted.room collate "default", wanted.starts_at, wanted.ends_at, as_of) behind
        where behind.reservation_id <> all (ignore)))
      from booking.reservation_room rr
      where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at > wanted.starts_at
        and (rr.starts_at >= wanted.ends_at or booking.live(rr.active, rr.held_until, as_of) and rr.reservation_id <> all (ignore))
      order by rr.ends_at limit 1), true);
  return free;
end $$;
