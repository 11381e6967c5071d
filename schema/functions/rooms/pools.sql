-- Pools, and which of a list of rooms are free.

-- The rooms of a pool, best first, or else the given ones; null for an unknown pool.
create function fn.rooms_named(p_tenant text, p_pool text, p_rooms text[]) returns text[]
language plpgsql stable as $$
begin
  if p_pool is null then
    return p_rooms;
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_pool);
end $$;

-- A cursor over the candidates that r could have, in their order, apart from those to avoid. It reads one
-- snapshot, and only as far as it is fetched. The rows of the reservations to ignore count as free. It reads
-- the clock after taking that snapshot, so that every hold which it counts was live at the snapshot's instant.
--
-- Each room costs an index descent, as in find_conflicts. One scan first rules out the rooms
-- that were picked from the same pool for this time, at a tenth of that cost each.
-- It need not find them all, and its bounds keep it out of the rest of the calendar.
create function fn.open_free_rooms(
  r fn.draft, candidates text[], avoid text[], ignore bigint[], frozen_now timestamptz)
returns refcursor language plpgsql stable as $$
declare
  as_of          constant timestamptz := fn.clock(frozen_now);
  horizon        constant timestamptz := r.ends_at + (r.ends_at - r.starts_at);
  rows_each_room constant integer := 4;
  buffers        constant jsonb := fn.unpacked(r.room_buffers);
  free           refcursor;
begin
  open free no scroll for
    select wanted.room from (
      select room,
        r.starts_at - fn.buffer(buffers, room, 'before', r.buffer_before) as starts_at,
        r.ends_at + fn.buffer(buffers, room, 'after', r.buffer_after) as ends_at
      from (select unnest(candidates) collate "C" as room) candidate
      where (avoid is null or room not in (select unnest(avoid))) and room not in (
        select room from (
          select room, reservation_id, starts_at, active, held_until from booking.reservation_room
          where pool = r.pool and tenant = r.tenant and ends_at > r.starts_at and ends_at <= horizon
          order by ends_at limit rows_each_room * cardinality(candidates)) picked
        where starts_at < r.ends_at and fn.live(active, held_until, as_of) and reservation_id <> all (ignore))
      offset 0) wanted
    where coalesce((
      select rr.starts_at >= wanted.ends_at and (fn.live(rr.active, rr.held_until, as_of) or not exists (
        select from fn.live_rows(r.tenant, wanted.room collate "default", wanted.starts_at, wanted.ends_at, as_of) behind
        where behind.reservation_id <> all (ignore)))
      from booking.reservation_room rr
      where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at > wanted.starts_at
        and (rr.starts_at >= wanted.ends_at or fn.live(rr.active, rr.held_until, as_of) and rr.reservation_id <> all (ignore))
      order by rr.ends_at limit 1), true);
  return free;
end $$;

create function fn.all_free_rooms(
  r fn.draft, candidates text[], avoid text[], ignore bigint[], frozen_now timestamptz)
returns text[] language plpgsql stable as $$
declare
  free  refcursor := fn.open_free_rooms(r, candidates, avoid, ignore, frozen_now);
  room  text;
  rooms text[] := '{}'::text[];
begin
  loop
    fetch free into room;
    exit when not found;
    rooms := rooms || room;
  end loop;
  close free;
  return rooms;
end $$;

create function fn.do_define_pool(c fn.caller, o fn.define_pool) returns json
language plpgsql as $$
begin
  insert into booking.pool (tenant, name, rooms) values (c.tenant, o.name, o.rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
  return null;
end $$;

create function fn.do_delete_pool(c fn.caller, o fn.delete_pool) returns json
language plpgsql as $$
begin
  delete from booking.pool where tenant = c.tenant and name = o.name;
  if not found then
    perform fn.refuse('unknown_pool', json_build_object('pool', o.name));
  end if;
  return null;
end $$;
