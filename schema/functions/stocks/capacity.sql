-- Defining and removing a stock.
--
-- The capacity is enforced by closures: rectangles that have no reservation. The ceiling takes every
-- place from the highest capacity up, for all time. A lower capacity takes the difference
-- from now on, as a booking would. So it touches no reservation, and bookers lock no row.

create function fn.all_time() returns tstzrange
language sql immutable as $$
  select tstzrange '[4000-01-01 00:00Z BC, 20000-01-01 00:00Z)'
$$;

create function fn.ceiling_end() returns integer
language sql immutable as $$
  select 2000000000
$$;

create function fn.closure(tenant text, stock text, places int4range, during tstzrange, live_from timestamptz default null)
returns fn.rectangle language sql immutable as $$
  select row(tenant, stock, null, null, 1, null, 1, lower(places), upper(places), lower(during), upper(during), live_from)::fn.rectangle
$$;

-- The closures of a lowered stock. They ask for the places beyond the capacity, and insert_rectangles finds
-- others where those are booked. They are cut at the end of the last booking, so that from then on the places on
-- sale are the lowest, where a scan looks. Refuses if more than the capacity is booked.
create function fn.lowering(s booking.stock) returns fn.rectangle[]
language plpgsql as $$
declare
  places  constant int4range := int4range(s.capacity, s.highest_capacity);
  need    constant fn.need := fn.need_like(fn.closure(s.tenant, s.name, places, fn.all_time()), s.lowered_at, upper(fn.all_time()));
  fullest constant record := fn.fullest_instant(need, s.lowered_at, null);
  last    timestamptz;
begin
  if fullest.booked > s.capacity then
    if fn.snapshot_may_be_stale() then
      perform fn.require_stock_current(need, s.lowered_at);
    end if;
    perform fn.refuse('below_booked',
      json_build_object('stock', s.name, 'booked', fullest.booked, 'at', fn.micros(fullest.instant)));
  end if;
  select greatest(max(ends_at), s.lowered_at) into last from fn.rectangles_near(need, s.lowered_at);
  return array(
    select fn.closure(s.tenant, s.name, places, during)
    from unnest(array[tstzrange(last, need.ends_at), tstzrange(s.lowered_at, last)]) during where not isempty(during));
end $$;

create function fn.do_define_stock(c fn.caller, o fn.define_stock) returns json
language plpgsql as $$
declare
  s booking.stock;
begin
  -- A new stock starts with a capacity that no call can ask for.
  insert into booking.stock (tenant, name, capacity, highest_capacity) values (c.tenant, o.name, -1, 0)
  on conflict do nothing;
  select * into s from booking.stock where tenant = c.tenant and name = o.name for no key update;
  if not found then  -- it has been deleted meanwhile
    perform fn.try_again(fn.refusal('busy', json_build_object('stock', o.name)));
  elsif s.capacity = o.capacity and fn.capacity_enforced(s) then
    return null;
  end if;

  s.lowered_at := case when o.capacity < s.highest_capacity then fn.clock(c.frozen_now) end;  -- Citus allows no clock in an update
  update booking.stock set capacity = o.capacity, highest_capacity = greatest(highest_capacity, o.capacity), lowered_at = s.lowered_at
  where tenant = c.tenant and name = o.name returning * into s;
  delete from booking.reservation_stock where tenant = c.tenant and reservation_id is null and stock = o.name;
  perform fn.insert_rectangles(c,
    array[fn.closure(c.tenant, o.name, int4range(s.highest_capacity, fn.ceiling_end()), fn.all_time(), live_from => '-infinity')]
      || case when s.lowered_at is not null then fn.lowering(s) end, null);
  return null;
end $$;

-- Whether the rectangles without a reservation leave just the capacity, going by the end of time.
create function fn.capacity_enforced(s booking.stock) returns boolean
language plpgsql stable as $$
begin
  return s.capacity = fn.ceiling_end() - (
    select coalesce(sum(end_place - first_place), 0) from booking.reservation_stock
    where tenant = s.tenant and reservation_id is null and stock = s.name and ends_at = upper(fn.all_time()));
end $$;

create function fn.lock_stock_row(p_tenant text, p_name text) returns void
language plpgsql as $$
begin
  perform from booking.stock where tenant = p_tenant and name = p_name for no key update;
  if not found then
    perform fn.refuse('unknown_stock', json_build_object('stock', p_name));
  end if;
end $$;

create function fn.delete_stock_rows(p_tenant text, p_name text) returns void
language plpgsql as $$
begin
  delete from booking.stock where tenant = p_tenant and name = p_name;
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id is null and stock = p_name;
end $$;

-- The constraint says whether the stock is in use, as it sees what a snapshot may not:
-- one rectangle over all places and all time goes in only if no reservation has another.
create function fn.do_delete_stock(c fn.caller, o fn.delete_stock) returns json
language plpgsql as $$
declare
  everything constant fn.rectangle := fn.closure(c.tenant, o.name, int4range(0, fn.ceiling_end()), fn.all_time(), live_from => '-infinity');
  in_use     boolean;
begin
  perform fn.lock_stock_row(c.tenant, o.name);
  -- The query spares a call that is bound to be refused the wait for open transactions.
  in_use := exists (select from booking.reservation_stock where stock = o.name and tenant = c.tenant and block >= 0 and reservation_id + 0 > 0);
  if not in_use then
    perform fn.delete_allotments(c.tenant, o.name);
    in_use := fn.store_rectangles(c, array[everything], null) is not null;
  end if;
  if in_use then
    perform fn.refuse('invalid', json_build_object('stock', o.name, 'field', 'stock', 'reason',
      'has reservations that are not cancelled, reaped or purged; to stop selling it, set its capacity to 0'));
  end if;
  perform fn.delete_stock_rows(c.tenant, o.name);
  return null;
end $$;
