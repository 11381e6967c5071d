-- Listing, in (start, ID) order. The narrowest filter picks one of six paths, each
-- with its own index, and every scan is bounded at both ends by the window and the
-- cursor. The comments on the indexes in tables.sql explain spans. Four paths repeat the test for a room,
-- as Citus does not let a query on one table call a function that reads another.

-- Where the scan of each span starts: at the cursor, or where the window could first be reached.
create function fn.span_starts(f fn.filter)
returns table (span integer, after_start timestamptz, after_id bigint) language sql stable as $$
  select span, greatest(earliest, f.after_start), case when f.after_start >= earliest then f.after_id else 0 end
  from fn.spans() span, fn.earliest_start(span, f.starts_at) earliest
  offset 0
$$;

-- Whether a reservation matches all of the filter but its room, ref and series. "is true"
-- hides these conditions from the planner, so that each path keeps to its own index.
create function fn.matches_filter(
  f fn.filter, id bigint, starts_at timestamptz, ends_at timestamptz, owner text, stock text,
  held_until timestamptz, cancelled_at timestamptz)
returns boolean language sql stable as $$
  select (starts_at < f.ends_at and ends_at > f.starts_at and (starts_at, id) > (f.after_start, f.after_id)
    and (f.owner is null or owner = f.owner) and (f.stock is null or stock = f.stock)
    and (f.statuses is null or fn.status(held_until, cancelled_at, f.as_of) = any (f.statuses))) is true
$$;

create function fn.list_by_window(f fn.filter) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select page.id from fn.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;

create function fn.list_by_owner(f fn.filter) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select page.id from fn.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and owner = f.owner and owner <> '' and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;

create function fn.list_by_stock(f fn.filter) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select page.id from fn.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and stock = f.stock and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;

create function fn.list_by_series(f fn.filter) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and series_id = f.series_id
      and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;

create function fn.list_by_ref(f fn.filter) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and ref = f.ref and (starts_at, id) > (f.after_start, f.after_id)
      and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.series_id is null or series_id = f.series_id)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;

create function fn.list_by_room(f fn.filter) returns bigint[]
language plpgsql stable as $$
declare
  first_instant constant timestamptz := greatest(f.starts_at, f.after_start);
  horizon       constant timestamptz := f.ends_at + interval '3 hours';
begin
  return array(
    with matching as not materialized (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and fn.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
    ), in_room as not materialized (
      select * from booking.reservation_room where tenant = f.tenant and room = f.room
    ), confirmed as not materialized (
      select * from in_room where active and held_until is null
    ), unconfirmed as not materialized (
      select reservation_id, starts_at, booking.span(starts_at, ends_at) as span
      from in_room where not active or held_until is not null
    ), candidates as (
      -- Confirmed rows are disjoint, so they end in the order in which they start. As in live_rows,
      -- one that ends beyond the horizon can be in the window only if it is the first long one.
      (select reservation_id from confirmed
       where ends_at > first_instant and ends_at <= horizon and 'confirmed' = any (coalesce(f.statuses, '{confirmed}'))
       -- Read one extra row: the first may reach the window only with its buffer, or be the row at the cursor.
       order by ends_at limit f.page_size + 1)
      union
      (select reservation_id from confirmed where ends_at - starts_at > interval '3 hours' and ends_at > horizon order by held_until, ends_at limit 1)
      union
      -- Holds and ended reservations may overlap, and buffers may put their rows out
      -- of order. A page's worth of matches still says how far there is to read.
      select near.reservation_id from (
        select span, fn.earliest_start(span, first_instant) as earliest from fn.spans() span offset 0
      ) s, lateral (
        select case when count(*) = f.page_size then max(starts_at) else f.ends_at end as latest from (
          select m.starts_at from unconfirmed u, lateral (select starts_at from matching where id = u.reservation_id limit 1) m
          where u.span = s.span and u.starts_at >= earliest and u.starts_at < f.ends_at
          order by u.starts_at limit f.page_size) matches
      ) page, lateral (
        select reservation_id from unconfirmed u
        where u.span = s.span and u.starts_at >= earliest and u.starts_at <= latest order by u.starts_at
      ) near
      where f.statuses is distinct from '{confirmed}'
    )
    select m.id from candidates, lateral (select * from matching where id = reservation_id limit 1) m
    order by m.starts_at, m.id limit f.page_size);
end $$;
