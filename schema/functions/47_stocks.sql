-- Defining a stock, and booking from one.
--
-- The capacity is enforced by rectangles that have no reservation. The ceiling takes every
-- place from the highest capacity up, for all time. A lower capacity takes the difference
-- from now on, as a booking would: the places above all that are in use as one rectangle, and
-- the rest wherever they are free. So it touches no reservation, and bookers lock no row.

create or replace function booking.all_time() returns tstzrange
language sql immutable as $$
  select tstzrange '[4000-01-01 00:00Z BC, 20000-01-01 00:00Z)'
$$;

create or replace function booking.ceiling_end() returns integer
language sql immutable as $$
  select 2000000000
$$;

create or replace function booking.set_capacity(c booking.call, p_name text, p_capacity integer) returns void
language plpgsql as $$
declare
  losses_before_gate constant integer := 3;
  s          booking.stock;
  as_of      timestamptz;
  closure    booking.reservation;  -- the draft of that booking
  fullest    record;
  rectangles booking.reservation_stock[];
begin
  -- A new stock starts with a capacity that no call can ask for.
  insert into booking.stock (tenant, name, capacity, places, highest_capacity) values (c.tenant, p_name, -1, 0, 0)
  on conflict do nothing;
  select * into s from booking.stock where tenant = c.tenant and name = p_name for no key update;
  if s.capacity = p_capacity and booking.capacity_enforced(s) then
    return;
  elsif cardinality(c.losses) >= losses_before_gate then
    perform booking.enter_stock(c.tenant, p_name, alone => true);
  end if;

  as_of := booking.clock(c.frozen_now);
  closure := booking.new_draft(c.tenant, booking.micros(as_of), booking.micros(upper(booking.all_time())), 0, 0, null);
  closure.id := null;
  closure.stock := p_name;
  s.highest_capacity := greatest(s.highest_capacity, p_capacity);
  s.places := p_capacity;
  s.lowered_at := null;
  rectangles := array[booking.new_rectangle(closure, int4range(s.highest_capacity, booking.ceiling_end()), booking.all_time(), '-infinity')];
  if p_capacity < s.highest_capacity then
    fullest := booking.fullest_instant(closure, as_of, '{}', null);
    if fullest.booked > p_capacity then
      if booking.snapshot_may_be_stale() then
        perform booking.require_stock_current(closure, as_of);
      end if;
      perform booking.refuse('below_booked',
        json_build_object('stock', p_name, 'booked', fullest.booked, 'at', booking.micros(fullest.instant)));
    end if;
    select greatest(max(end_place), p_capacity) into s.places from booking.live_rectangles(closure, as_of, '{0}');
    s.lowered_at := as_of;
  end if;

  update booking.stock set capacity = p_capacity, places = s.places, highest_capacity = s.highest_capacity, lowered_at = s.lowered_at
  where tenant = c.tenant and name = p_name;
  delete from booking.reservation_stock where tenant = c.tenant and reservation_id is null and stock = p_name;
  if s.places < s.highest_capacity then
    rectangles := rectangles || booking.new_rectangle(closure, int4range(s.places, s.highest_capacity), booking.stock_range(closure), as_of);
  end if;
  if s.places > p_capacity then
    closure.quantity := s.places - p_capacity;
    rectangles := rectangles || booking.closure_rectangles(closure, as_of);
  end if;
  perform booking.insert_rectangles(c, rectangles, null);
end $$;

create or replace function booking.closure_rectangles(closure booking.reservation, as_of timestamptz)
returns booking.reservation_stock[] language plpgsql as $$
declare
  rectangles constant booking.reservation_stock[] := booking.stitch_places(closure, as_of, '{}', null);
begin
  if rectangles is null then  -- more has been booked since the count
    perform booking.try_again(booking.refusal('busy', json_build_object('stock', closure.stock)));
  end if;
  return rectangles;
end $$;

-- Whether the rectangles without a reservation leave just the capacity, going by the end of time.
create or replace function booking.capacity_enforced(s booking.stock) returns boolean
language plpgsql stable as $$
begin
  return s.capacity = booking.ceiling_end() - (
    select coalesce(sum(end_place - first_place), 0) from booking.reservation_stock
    where tenant = s.tenant and reservation_id is null and stock = s.name and ends_at = upper(booking.all_time()));
end $$;

create or replace function booking.define_stock_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_stock text, p_capacity integer)
returns json language sql as $$
  select booking.run_attempts('define_stock', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_stock => p_stock, p_quantity => p_capacity)
$$;

create or replace function booking.get_stock_v2(p_tenant text, p_stock text) returns json
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
begin
  return coalesce((select json_build_object('ok', capacity) from booking.stock where tenant = p_tenant and name = p_stock),
    booking.refusal('unknown_stock', json_build_object('stock', p_stock)));
end $$;

create or replace function booking.book_stock_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text,
  p_stock text, p_quantity integer, p_starts_at bigint, p_ends_at bigint,
  p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb,
  p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text)
returns json language sql as $$
  select booking.run_attempts('book', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_rooms => '{}', p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_ref, p_key, p_digest, stock => p_stock, quantity => p_quantity))
$$;
