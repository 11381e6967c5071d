-- Availability reads the same rows, by the same rule, as a write does before it
-- refuses. For each room it reads the rows that end inside the window and the
-- first that ends after it, so its cost does not depend on the rest of the calendar.
--
-- Each room's bounds are worked out in a subquery of their own. Under row-level
-- security only a plain comparison of columns can bound an index scan.

-- A search, as the draft that it asks about. It has the ID of the reservation to ignore.
create function fn.search_draft(tenant text, pool text, starts_at bigint, ends_at bigint, details fn.details, ignore bigint)
returns fn.draft language plpgsql stable as $$
declare
  r fn.draft := fn.new_draft(tenant, starts_at, ends_at, details);
begin
  r.id := ignore;
  r.pool := pool;
  return r;
end $$;

-- The free ranges of each room or, under the name "", of all of them together.
create function fn.free_ranges_reply(r fn.draft, p_rooms text[], p_now bigint, p_by_room boolean)
returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  rooms constant text[] := fn.rooms_named(r.tenant, r.pool, p_rooms);
  as_of constant timestamptz := fn.clock(fn.instant(p_now));
begin
  if rooms is null then
    return fn.refusal('unknown_pool', json_build_object('pool', r.pool));
  end if;
  return json_build_object('ok', (
    with busy as (
      -- Widening what is booked by the searcher's buffer leaves the ranges that it can book.
      select case when p_by_room then wanted.room else '' end as name,
        range_agg(tstzrange(booked.starts_at - after, booked.ends_at + before)) filter (where booked.reservation_id <> coalesce(r.id, 0)) as ranges
      from (
        select room, before, after, r.starts_at - before as starts_at, r.ends_at + after as ends_at
        from unnest(rooms) room,
          fn.buffer(r.room_buffers, room, 'before', r.buffer_before) before,
          fn.buffer(r.room_buffers, room, 'after', r.buffer_after) after
        offset 0) wanted
      left join lateral (
        (select rr.reservation_id, rr.starts_at, rr.ends_at from booking.reservation_room rr
         where rr.tenant = r.tenant and rr.room = wanted.room and fn.live(rr.active, rr.held_until, as_of)
           and rr.ends_at > wanted.starts_at and rr.ends_at < wanted.ends_at
         order by rr.ends_at)
        union all
        select last.* from (
          select rr.reservation_id, rr.starts_at, rr.ends_at, fn.live(rr.active, rr.held_until, as_of) as live
          from booking.reservation_room rr
          where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at >= wanted.ends_at
          order by rr.ends_at limit 1) next, lateral (
            select next.reservation_id, next.starts_at, next.ends_at where next.live
            union all
            select * from fn.live_rows(r.tenant, wanted.room, wanted.ends_at - interval '1 microsecond', wanted.ends_at, as_of)
            where not next.live) last
      ) booked on true
      group by 1
    )
    select json_object_agg(name, array(
      select fn.range_json(lower(gap), upper(gap))
      from unnest(multirange(tstzrange(r.starts_at, r.ends_at)) - coalesce(ranges, '{}')) gap))
    from busy));
end $$;

create function fn.free_rooms_reply(r fn.draft, p_rooms text[], p_now bigint)
returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  candidates constant text[] := fn.rooms_named(r.tenant, r.pool, p_rooms);
begin
  if candidates is null then
    return fn.refusal('unknown_pool', json_build_object('pool', r.pool));
  end if;
  return json_build_object('ok', fn.all_free_rooms(r, candidates, null, fn.own_ids(r), fn.instant(p_now)));
end $$;
