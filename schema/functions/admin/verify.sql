-- Independent checks of the guarantees. They read the heap alone, as a check
-- that read through an index would share that index's faults, and they sort
-- once rather than compare every pair of rows.

create function fn.overlaps_json(p_scope text, as_of timestamptz, p_limit integer) returns json
language plpgsql stable as $$
declare
  overlap json;
begin
  with active as (
    -- A hold that expired before the room's latest write is over, whatever this clock says.
    select *, greatest(as_of, max(live_from) over (partition by tenant, room)) as room_now
    -- The cast keeps this off the index on a Citus worker, which the settings above do not reach.
    from booking.reservation_room where active::integer = 1 and fn.in_scope(p_scope, tenant)
  ), swept as (
    -- Of the rows that start earlier, the one that ends last.
    select tenant, room, reservation_id, fn.micros(starts_at) as starts, fn.micros(ends_at) as ends,
      max(array[fn.micros(ends_at), reservation_id]) over (
        partition by tenant, room order by starts_at, reservation_id
        rows between unbounded preceding and 1 preceding) as longest
    from active where fn.live(active, held_until, room_now)
  )
  select json_agg(o) into overlap from (
    select tenant, room, longest[2] as first, reservation_id as second,
      array[starts, least(ends, longest[1])] as during
    from swept where longest[1] > starts and longest[2] <> reservation_id
    order by tenant, room, starts limit p_limit
  ) o;
  return overlap;
end $$;

create function fn.time_faults(p_scope text, p_limit integer) returns text[]
language plpgsql stable as $$
begin
  return array(
    select format('reservation %s has a %s outside the years 1 to 9999', id, case
      when starts_at <> fn.nearest_valid(starts_at) then 'starts_at'
      when ends_at <> fn.nearest_valid(ends_at) then 'ends_at'
      when held_until <> fn.nearest_valid(held_until) then 'held_until'
      when created_at <> fn.nearest_valid(created_at) then 'created_at'
      when changed_at <> fn.nearest_valid(changed_at) then 'changed_at'
      else 'cancelled_at' end)
    from booking.reservation
    where fn.in_scope(p_scope, tenant) and (least(starts_at, held_until, created_at, changed_at, cancelled_at) < fn.nearest_valid('-infinity')
      or greatest(ends_at, held_until, created_at, changed_at, cancelled_at) > fn.nearest_valid('infinity'))
    order by id limit p_limit);
end $$;

-- Stocks that are oversold, by the quantities of their reservations, or whose capacity nothing enforces.
create function fn.stock_faults(p_scope text, as_of timestamptz, p_limit integer) returns text[]
language plpgsql stable as $$
begin
  return array(
    with summary as (
      -- As for rooms, a hold that expired before the stock's latest write is over.
      select tenant, stock, greatest(as_of, max(live_from)) as stock_now,
        sum(end_place - first_place) filter (where reservation_id is null and ends_at = upper(fn.all_time())) as closed
      from booking.reservation_stock group by tenant, stock
    ), changes as (
      select tenant, stock,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant, unnest(array[quantity, -quantity]) as change
      from booking.reservation r left join summary using (tenant, stock)
      where stock is not null and fn.live(cancelled_at is null, held_until, coalesce(stock_now, as_of))
      union all
      select tenant, name, lowered_at, 0 from booking.stock where lowered_at is not null
    ), levels as (
      select tenant, stock, instant, sum(sum(change)) over (partition by tenant, stock order by instant) as booked
      from changes group by tenant, stock, instant
    ), limits as (
      select l.*, coalesce(case when instant < s.lowered_at then s.highest_capacity else s.capacity end, 0) as capacity
      from levels l left join booking.stock s on s.tenant = l.tenant and s.name = l.stock
    )
    (select distinct on (tenant, stock) format('stock %s of tenant %s is oversold: %s of %s are booked at %s',
        to_json(stock), to_json(tenant), booked, capacity, to_char(instant at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'))
     from limits where booked > capacity and fn.in_scope(p_scope, tenant) order by tenant, stock, instant)
    union all
    select format('the capacity of stock %s of tenant %s is not enforced; define the stock again', to_json(s.name), to_json(s.tenant))
    from booking.stock s left join summary on summary.tenant = s.tenant and summary.stock = s.name
    where s.capacity is distinct from fn.ceiling_end() - closed and fn.in_scope(p_scope, s.tenant)
    limit p_limit);
end $$;
