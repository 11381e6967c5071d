-- Listing, in (start, ID) order. The narrowest filter picks the index, and every
-- scan is bounded at both ends by the window and the cursor.

-- The earliest start of a range of this span that is still running at the instant.
create or replace function booking.earliest_start(span integer, instant timestamptz) returns timestamptz
language sql stable as $$
  select case when span < 5 then instant - make_interval(secs => 10 ^ (span + 4)) else '-infinity' end
$$;

create or replace function booking.list_v1(
  p_tenant text, p_now timestamptz, p_room text, p_owner text, p_series bigint, p_statuses text[],
  p_from timestamptz, p_to timestamptz, p_after_start timestamptz, p_after_id bigint, p_limit integer)
returns json language plpgsql stable as $$
declare
  as_of timestamptz := booking.clock(p_now);
  path  text := case when p_series is not null then 'series' when p_owner is not null then 'owner'
                     when p_room is not null then 'room' else 'window' end;
  r     booking.reservation;
  page  json[] := '{}';
begin
  p_from := coalesce(p_from, '-infinity');
  p_to := coalesce(p_to, 'infinity');
  p_after_start := coalesce(p_after_start, '-infinity');

  for r in
    with matching as not materialized (
      -- "is true" hides these conditions from the planner: each path has its own index.
      select * from booking.reservation m
      where m.tenant = p_tenant and (m.starts_at < p_to and m.ends_at > p_from
        and (m.starts_at > p_after_start or m.starts_at = p_after_start and m.id > p_after_id)
        and (p_owner is null or m.owner = p_owner)
        and (p_statuses is null or booking.status(m.held_until, m.cancelled_at, as_of) = any (p_statuses))
        and (p_room is null or (
          select true from booking.reservation_room rr
          where rr.tenant = p_tenant and rr.reservation_id = m.id and rr.room = p_room limit 1))) is true
    ), spans as (
      select span, greatest(booking.earliest_start(span, p_from), p_after_start) as earliest,
        booking.earliest_start(span, greatest(p_from, p_after_start)) as room_earliest
      from generate_series(0, 5) span
    ), room_rows as not materialized (
      select * from booking.reservation_room where tenant = p_tenant and room = p_room
    ), unconfirmed as not materialized (
      select reservation_id, starts_at, booking.span(starts_at, ends_at) as span
      from room_rows where not active or held_until is not null
    ), in_room as (
      -- Confirmed rows are disjoint, so they end in the order in which they start,
      -- and none after the first that reaches the window's end can be inside it.
      (select reservation_id from room_rows
       where active and held_until is null and ends_at > greatest(p_from, p_after_start) and ends_at <= coalesce((
         select ends_at from room_rows where active and held_until is null and ends_at >= p_to order by ends_at limit 1
       ), 'infinity') and 'confirmed' = any (coalesce(p_statuses, '{confirmed}'))
       -- The first may lie before the window but for its buffer, or be the cursor's own.
       order by ends_at limit p_limit + 1)
      union
      -- Holds and ended reservations may overlap, and buffers may put their rows out
      -- of order. A page's worth of matches still says how far there is to read.
      select reservation_id from spans, lateral (
        select case when count(*) = p_limit then max(starts_at) else p_to end as latest from (
          select m.starts_at from unconfirmed u, lateral (select starts_at from matching where id = u.reservation_id limit 1) m
          where u.span = spans.span and u.starts_at >= room_earliest and u.starts_at < p_to
          order by u.starts_at limit p_limit) matches
      ) page, lateral (
        select reservation_id from unconfirmed u
        where u.span = spans.span and u.starts_at >= room_earliest and u.starts_at <= latest order by u.starts_at
      ) candidates
      where p_statuses is distinct from '{confirmed}'
    )
    select * from matching where path = 'series' and series_id = p_series
    union all
    select m.* from spans, lateral (
      select * from matching
      where owner = p_owner and owner <> ''
        and booking.span(starts_at, ends_at) = span and starts_at >= earliest and starts_at < p_to
      order by starts_at, id limit p_limit) m
    where path = 'owner'
    union all
    select m.* from in_room, lateral (select * from matching where id = reservation_id limit 1) m
    where path = 'room'
    union all
    select m.* from spans, lateral (
      select * from matching
      where booking.span(starts_at, ends_at) = span and starts_at >= earliest and starts_at < p_to
      order by starts_at, id limit p_limit) m
    where path = 'window'
    order by starts_at, id limit p_limit
  loop
    page := page || booking.show(r, as_of);
  end loop;
  return json_build_object('ok', page);
end $$;
