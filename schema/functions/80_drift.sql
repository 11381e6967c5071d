-- Drift: room rows that disagree with their reservation. The functions never
-- cause it; an edit by hand to one table and not the other does.

-- A row for each such room row, and one with a null room for a reservation that has none.
create or replace view booking.drift as
select coalesce(r.tenant, rr.tenant) collate "C" as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
from booking.reservation r
full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
  r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
  r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
  r.held_until,
  r.cancelled_at is null);

create or replace function booking.count_drift_v2() returns json
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;

-- The next two join whole tables, which the settings of their callers would slow.
create or replace function booking.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  -- The view, for one tenant. A filter would not reach through its full join to the tables.
  return array(
    select distinct coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null));
end $$;

create or replace function booking.drifted_tenants() returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift order by 1);
end $$;
