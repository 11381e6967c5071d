-- Availability reads the same rows, by the same rule, as a write does before it
-- refuses. For each room it reads the rows that end inside the window and the
-- first that ends after it, so its cost does not depend on the rest of the calendar.

-- A search as the reservation that it asks about. Its ID is the one to ignore.
create or replace function booking.sought(tenant text, search jsonb) returns booking.reservation
language plpgsql stable as $$
declare
  r booking.reservation := booking.draft(
    tenant, (search #>> '{within,start}')::timestamptz, (search #>> '{within,end}')::timestamptz, search);
begin
  r.id := search ->> 'ignore';
  return r;
end $$;

-- The free ranges of each room or, under the name "", of all of them together.
create or replace function booking.free_v1(p_tenant text, p_now timestamptz, p_search jsonb, p_by_room boolean)
returns json language plpgsql stable as $$
declare
  r     booking.reservation := booking.sought(p_tenant, p_search);
  rooms text[] := booking.candidates(p_tenant, p_search);
  as_of timestamptz := booking.clock(p_now);
begin
  if rooms is null then
    return json_build_object('refused', 'unknown_pool');
  end if;
  return json_build_object('ok', (
    with live as not materialized (
      select room, starts_at, ends_at from booking.reservation_room
      where tenant = p_tenant and booking.live(active, held_until, as_of) and reservation_id is distinct from r.id
    ), busy as (
      -- Widening what is booked by the searcher's buffer leaves the ranges that it can book.
      select case when p_by_room then c.room else '' end as name,
        range_agg(tstzrange(b.starts_at - after, b.ends_at + before)) filter (where b.room is not null) as ranges
      from unnest(rooms) c (room)
      cross join lateral (select
        booking.buffer(r.room_buffers, c.room, 'before', r.buffer_before) as before,
        booking.buffer(r.room_buffers, c.room, 'after', r.buffer_after) as after) buffer
      left join lateral (
        (select * from live where room = c.room and ends_at > r.starts_at - before and ends_at < r.ends_at + after order by ends_at)
        union all
        (select * from live where room = c.room and ends_at >= r.ends_at + after order by ends_at limit 1)
      ) b on true
      group by 1
    )
    select json_object_agg(name, array(
      select booking.range_json(lower(gap), upper(gap))
      from unnest(multirange(tstzrange(r.starts_at, r.ends_at)) - coalesce(ranges, '{}')) gap))
    from busy));
end $$;

create or replace function booking.free_rooms_v1(p_tenant text, p_now timestamptz, p_search jsonb)
returns json language plpgsql stable as $$
declare
  rooms text[] := booking.candidates(p_tenant, p_search);
  free  refcursor;
  room  text;
begin
  if rooms is null then
    return json_build_object('refused', 'unknown_pool');
  end if;
  free := booking.free_rooms(booking.sought(p_tenant, p_search), rooms, booking.clock(p_now));
  rooms := '{}';
  loop
    fetch free into room;
    exit when not found;
    rooms := rooms || room;
  end loop;
  close free;
  return json_build_object('ok', rooms);
end $$;
