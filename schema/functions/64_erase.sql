-- Deleting for good. The foreign keys take a reservation's room rows, rectangles and history
-- with it, and a rival for its time waits for the commit, as after a cancel.

-- The reservations must be locked. Readers of the outbox last heard of some as live, and are told.
create or replace function booking.delete_reservations(c booking.call, doomed booking.reservation[]) returns void
language plpgsql as $$
declare
  r booking.reservation;
begin
  if booking.outbox_is_on() then
    perform booking.end_reservations(
      c, array(select d from unnest(doomed) d where cancelled_at is null), 'deleted', booking.clock(c.frozen_now));
  end if;
  foreach r in array doomed loop
    delete from booking.reservation where tenant = c.tenant and id = r.id;
  end loop;
end $$;

create or replace function booking.remove_pool(c booking.call, p_name text) returns void
language plpgsql as $$
begin
  delete from booking.pool where tenant = c.tenant and name = p_name;
  if not found then
    perform booking.refuse('unknown_pool', json_build_object('pool', p_name));
  end if;
end $$;

create or replace function booking.delete_stock_rows(p_tenant text, p_name text) returns void
language plpgsql as $$
begin
  delete from booking.stock where tenant = p_tenant and name = p_name;
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id is null and stock = p_name;
end $$;

-- The constraint says whether the stock is in use, as it sees what a snapshot may not:
-- one rectangle over all places and all time goes in only if there is no other.
create or replace function booking.remove_stock(c booking.call, p_name text) returns void
language plpgsql as $$
declare
  in_use constant json := booking.refusal('invalid', json_build_object('stock', p_name, 'field', 'stock', 'reason',
    'has reservations that are not cancelled, reaped or purged; to stop selling it, set its capacity to 0'));
  everything booking.reservation;
begin
  perform from booking.stock where tenant = c.tenant and name = p_name for no key update;
  if not found then
    perform booking.refuse('unknown_stock', json_build_object('stock', p_name));
  end if;
  -- Without this look, a call that is bound to be refused would stop other stocks' bookers first.
  if exists (select from booking.reservation_stock where stock = p_name and tenant = c.tenant and block >= 0 and reservation_id + 0 > 0) then
    perform booking.refuse('invalid', in_use -> 'facts');
  end if;
  perform booking.enter_stock(c.tenant, p_name, alone => true);
  perform booking.delete_stock_rows(c.tenant, p_name);
  everything.tenant := c.tenant;
  everything.stock := p_name;
  everything.version := 0;
  perform booking.store_rectangles(c,
    array[booking.new_rectangle(everything, int4range(0, booking.ceiling_end()), booking.all_time(), '-infinity')], null, in_use);
  perform booking.delete_stock_rows(c.tenant, p_name);
end $$;

-- Deletes up to p_limit of the tenant's reservations, then stocks, then pools, and returns how many.
create or replace function booking.erase_tenant(c booking.call, p_limit bigint) returns bigint
language plpgsql as $$
declare
  ids     constant bigint[] := array(select id from booking.reservation where tenant = c.tenant limit p_limit);
  -- Whoever has a stock's row may wait for its rectangles, so the stocks are locked first.
  stocks  constant text[] := array(
    select name from booking.stock where tenant = c.tenant order by name limit p_limit - cardinality(ids) for no key update);
  locked  constant booking.reservation[] := booking.lock_reservations(c.tenant, ids);
  deleted bigint := cardinality(locked);
  doomed  text;
begin
  if deleted = 0 and ids <> '{}' then  -- another call has deleted those, and 0 would mean that nothing is left
    perform booking.try_again(booking.refusal('busy', booking.id_facts(ids[1])));
  end if;
  perform booking.delete_reservations(c, locked);
  foreach doomed in array stocks loop
    perform booking.delete_stock_rows(c.tenant, doomed);
    deleted := deleted + 1;
  end loop;
  for doomed in select name from booking.pool where tenant = c.tenant order by name limit p_limit - deleted loop
    delete from booking.pool where tenant = c.tenant and name = doomed;
    deleted := deleted + 1;
  end loop;
  return deleted;
end $$;

create or replace function booking.delete_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint)
returns json language sql as $$
  select booking.run_attempts('delete', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id)
$$;

create or replace function booking.delete_pool_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_pool text)
returns json language sql as $$
  select booking.run_attempts('delete_pool', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_pool => p_pool)
$$;

create or replace function booking.delete_stock_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_stock text)
returns json language sql as $$
  select booking.run_attempts('delete_stock', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_stock => p_stock)
$$;

create or replace function booking.delete_tenant_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_limit bigint)
returns json language sql as $$
  select booking.run_attempts('delete_tenant', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_limit => p_limit)
$$;
