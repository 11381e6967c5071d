-- Drift: room rows or rectangles that disagree with their reservation. The functions
-- never cause it; an edit by hand to one table and not the other does.

-- A row for each such room row, one with a null room for a reservation that has neither
-- rooms nor a stock, and one with a stock for a reservation whose rectangles are wrong.
create or replace view booking.drift as
select coalesce(r.tenant, rr.tenant) collate "C" as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room,
  null::text collate "C" as stock
from booking.reservation r
full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
  r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
  r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
  r.held_until,
  r.cancelled_at is null)
union all
-- Rectangles are right if they cancel out against the reservation wherever either starts or ends.
select distinct tenant collate "C", reservation_id, null::text collate "C", min(stock) over (partition by tenant, reservation_id)
from (
  select tenant, reservation_id, stock from (
    select tenant, id as reservation_id, stock, held_until, coalesce(quantity, 0) as quantity,
      starts_at - buffer_before as starts_at, ends_at + buffer_after as ends_at
    from booking.reservation where stock is not null and cancelled_at is null
    union all
    select tenant, reservation_id, stock, held_until, first_place - end_place, starts_at, ends_at
    from booking.reservation_stock where reservation_id is not null
  ) sides, lateral (values (starts_at, quantity), (ends_at, -quantity)) changes (instant, change)
  group by tenant, reservation_id, stock, held_until, instant having sum(change) <> 0) unbalanced;

create or replace function booking.count_drift_v2() returns json
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;

-- The next two join whole tables, which the settings of their callers would slow.
create or replace function booking.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  -- The view's rows for rooms, for one tenant. A filter would not reach through its full join to the tables.
  return array(
    select coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null)
    union
    select reservation_id from booking.drift where tenant = p_tenant and stock is not null);
end $$;

create or replace function booking.drifted_tenants() returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift order by 1);
end $$;
