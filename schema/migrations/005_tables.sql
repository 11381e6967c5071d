-- Version 5. No table is rewritten, and no index is rebuilt.

{{lock drift, stock, sync_event}}

create index sync_event_owed on booking.sync_event (room, stock, tenant, ends_at) where owed is not null;

-- Only the functions of versions 2 and 3 used this column. It has a default, so it can stay if the application has a view,
-- an index or anything else that depends on it. Its default and its "not null" are the only such things of our own.
do $$
declare
  stock  constant regclass := format('%I.stock', 'booking');
  places constant smallint := (select attnum from pg_attribute where attrelid = stock and attname = 'places');
begin
  if exists (
    select from pg_depend
    where refobjid = stock and refobjsubid = places and objid not in (
      select oid from pg_attrdef where adrelid = stock and adnum = places union all select oid from pg_constraint where contype = 'n'))
  then
    raise warning 'the unused column places stays in %, as an object of the application''s depends on it', stock;
  else
    alter table booking.stock drop column places;
  end if;
end $$;

-- The view gives the same rows as before, but a query for one tenant now reads only that tenant.
create or replace view booking.drift with (security_invoker) as
select tenant collate "C" as tenant, reservation_id, room, stock from (
  select r.tenant, r.id as reservation_id, rr.room, null::text collate "C" as stock
  from booking.reservation r left join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
  where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
    r.starts_at - coalesce((r.room_buffers -> rr.room ->> 'before')::bigint * interval '1 microsecond', r.buffer_before),
    r.ends_at + coalesce((r.room_buffers -> rr.room ->> 'after')::bigint * interval '1 microsecond', r.buffer_after),
    r.held_until,
    r.cancelled_at is null)
  union all
  select tenant, reservation_id, room, null as stock from booking.reservation_room rr
  where not exists (select from booking.reservation where tenant = rr.tenant and id = rr.reservation_id)
  union all
  select tenant, reservation_id, null as room, min(stock) as stock from (
    select tenant, reservation_id, stock from (
      select tenant, id as reservation_id, stock, held_until,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
        unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
      from booking.reservation where stock is not null and cancelled_at is null
      union all
      select tenant, reservation_id, stock, held_until,
        unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
      from booking.reservation_stock where reservation_id is not null) changes
    group by tenant, reservation_id, stock, held_until, instant having sum(change) <> 0) wrong
  group by tenant, reservation_id) drift;
