-- Independent checks of the guarantees. They read the heap alone, as a check
-- that read through an index would share that index's faults, and they sort
-- once rather than compare every pair of rows.

-- Stocks that are oversold, by the quantities of their reservations, or whose capacity nothing enforces.
create function fn.stock_faults(as_of timestamptz, p_limit integer) returns text[]
language plpgsql stable as $$
begin
  return array(
    with summary as (
      -- As for rooms, a hold that lapsed before the stock's latest write is over.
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
     from limits where booked > capacity order by tenant, stock, instant)
    union all
    select format('the capacity of stock %s of tenant %s is not enforced; define the stock again', to_json(s.name), to_json(s.tenant))
    from booking.stock s left join summary on summary.tenant = s.tenant and summary.stock = s.name
    where s.capacity is distinct from fn.ceiling_end() - closed
    limit p_limit);
end $$;
