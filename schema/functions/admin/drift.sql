-- Drift: room rows or rectangles that disagree with their reservation. The functions
-- never cause it; an edit by hand to one table and not the other does. See the view drift in tables.sql.

-- The next two functions join whole tables, so they turn on the sequential scans that their callers turn off.
create function fn.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  -- The view, for one tenant. A filter would not reach through it to the tables.
  return array(
    select coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - fn.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + fn.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null)
    union
    select reservation_id from (
      select id as reservation_id, stock, held_until,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
        unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
      from booking.reservation where tenant = p_tenant and stock is not null and cancelled_at is null
      union all
      select reservation_id, stock, held_until,
        unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
      from booking.reservation_stock where tenant = p_tenant and reservation_id is not null) changes
    group by reservation_id, stock, held_until, instant having sum(change) <> 0);
end $$;

create function fn.drifted_tenants(p_scope text) returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift where fn.in_scope(p_scope, tenant) order by 1);
end $$;
