-- Counting a stock. See reservation_stock in tables.sql.

create function fn.need_of(r fn.draft) returns fn.need
language sql stable as $$
  select row(r.tenant, r.stock, r.number, r.id, r.version + 1, r.held_until, 1,
    r.quantity, r.starts_at - r.buffer_before, r.ends_at + r.buffer_after)::fn.need
$$;

-- The need for as many places as a rectangle has, during some range, and for the same draft.
create function fn.need_like(x fn.rectangle, starts_at timestamptz, ends_at timestamptz) returns fn.need
language sql immutable as $$
  select row(x.tenant, x.stock, x.draft_number, x.reservation_id, x.version, x.held_until, x.copy,
    x.end_place - x.first_place, starts_at, ends_at)::fn.need
$$;

-- A rectangle that gives a need some places, from the need's start until some instant.
create function fn.rectangle_for(need fn.need, first_place integer, end_place integer, ends_at timestamptz) returns fn.rectangle
language sql immutable as $$
  select row(need.tenant, need.stock, need.draft_number, need.reservation_id, need.version, need.held_until, need.copy,
    first_place, end_place, need.starts_at, ends_at, null)::fn.rectangle
$$;

-- For each span, the earliest start of a rectangle that could be running at the instant.
create function fn.span_reach(instant timestamptz) returns table (span integer, earliest timestamptz)
language sql stable as $$
  select span, fn.earliest_start(span, instant) from fn.spans() span offset 0
$$;

-- The live rectangles that overlap a need.
create function fn.rectangles_near(need fn.need, as_of timestamptz)
returns table (id bigint, reservation_id bigint, touched boolean, first_place integer, end_place integer, starts_at timestamptz, ends_at timestamptz)
language plpgsql stable as $$
#variable_conflict use_column
begin
  return query select x.* from fn.span_reach(need.starts_at) s, lateral (
    select id, reservation_id, xmax <> 0, first_place, end_place, starts_at, ends_at from booking.reservation_stock
    where stock = need.stock and tenant = need.tenant and first_place >= 0 and span = s.span
      and starts_at >= s.earliest and starts_at < need.ends_at and ends_at > need.starts_at and fn.live(true, held_until, as_of)
    offset 0) x;
end $$;

-- Those of a set's planned rectangles that overlap a need.
create function fn.planned_near(need fn.need, planned fn.rectangle[])
returns setof fn.rectangle language sql immutable as $$
  select * from unnest(planned)
  where starts_at < need.ends_at and ends_at > need.starts_at and stock = need.stock and tenant = need.tenant
$$;

-- The most that others have booked or planned at one instant of a need, and the first such instant.
create function fn.fullest_instant(
  need fn.need, as_of timestamptz, planned fn.rectangle[], out booked integer, out instant timestamptz)
language plpgsql stable as $$
declare
  since constant timestamptz := need.starts_at;
  until constant timestamptz := need.ends_at;
  own   constant bigint := coalesce(need.reservation_id, 0);
begin
  select sum(sum(change)) over (order by at), at into booked, instant
  from (
    select x.* from fn.span_reach(since) s, lateral (
      select starts_at, ends_at, sum(end_place - first_place) as quantity from booking.reservation_stock
      where stock = need.stock and tenant = need.tenant and first_place >= 0 and span = s.span
        and starts_at >= s.earliest and starts_at < until and ends_at > since
        and fn.live(true, held_until, as_of) and (reservation_id <> own) is true
      group by starts_at, ends_at) x  -- in the index's order, so a rush for one time needs no sort
    union all
    select starts_at, ends_at, end_place - first_place from fn.planned_near(need, planned)
  ) taken, lateral (values (greatest(starts_at, since), quantity), (ends_at, -quantity)) changes (at, change)
  group by at order by 1 desc, at limit 1;
  booked := coalesce(booked, 0);
  instant := coalesce(instant, since);
end $$;

-- How much more the stock has at every instant of a need. Before a lowering, a stored reservation needs only
-- to fit the highest capacity, as a stay that is under way could otherwise be neither shortened nor extended.
create function fn.capacity_left(
  need fn.need, s booking.stock, as_of timestamptz, planned fn.rectangle[])
returns fn.headroom language plpgsql stable as $$
declare
  past     fn.need := need;
  fullest  record;
  tightest fn.headroom;
begin
  if need.reservation_id is not null and need.starts_at < s.lowered_at then
    past.ends_at := least(need.ends_at, s.lowered_at);
    need.starts_at := past.ends_at;
    fullest := fn.fullest_instant(past, as_of, planned);
    tightest := row(greatest(s.highest_capacity - fullest.booked, 0), fullest.instant);
  end if;
  if need.starts_at < need.ends_at then
    fullest := fn.fullest_instant(need, as_of, planned);
    if (tightest.quantity <= s.capacity - fullest.booked) is not true then
      tightest := row(greatest(s.capacity - fullest.booked, 0), fullest.instant);
    end if;
  end if;
  return tightest;
end $$;

-- The refusal of a need for which too little is left at an instant. It is by the set if it would fit but for the others of its set.
create function fn.sold_out(need fn.need, instant timestamptz, by_allotment boolean, by_set boolean)
returns json language sql stable as $$
  select fn.refusal(case when by_set then 'sold_out_by_set' else 'sold_out' end, json_build_object(
    'stock', need.stock, 'id', need.reservation_id, 'at', fn.micros(instant), 'allotment', by_allotment))
$$;

-- Raises 40001 if the stock, or a rectangle in the need's way, has changed since the snapshot.
-- As in require_row_current, it locks only rows that have an xmax, and keeps no lock.
create function fn.require_stock_current(need fn.need, as_of timestamptz) returns void
language plpgsql as $$
declare
  changed bigint;
begin
  perform fn.require_stock_row_current(need.tenant, need.stock);
  for changed in select id from fn.rectangles_near(need, as_of) where touched loop
    perform from booking.reservation_stock where tenant = need.tenant and id = changed for share skip locked;
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
