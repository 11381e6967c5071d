-- Deleting for good. The foreign keys take a reservation's room rows, rectangles and history
-- with it, and a rival for its time waits for the commit, as after a cancel.

-- The reservations must be locked. Readers of the outbox last heard of some as live, and are told.
create function fn.delete_reservations(c fn.caller, doomed booking.reservation[]) returns void
language plpgsql as $$
declare
  r booking.reservation;
begin
  if booking.outbox_is_on() then
    perform fn.end_all(
      c, array(select d from unnest(doomed) d where cancelled_at is null), 'deleted', fn.clock(c.frozen_now));
  end if;
  foreach r in array doomed loop
    delete from booking.reservation where tenant = c.tenant and id = r.id;
  end loop;
end $$;

-- Deletes up to p_limit of the tenant's reservations, then stocks, then pools, and returns how many.
create function fn.erase_tenant(c fn.caller, p_limit bigint) returns bigint
language plpgsql as $$
declare
  ids     constant bigint[] := array(select id from booking.reservation where tenant = c.tenant limit p_limit);
  -- Whoever has a stock's row may wait for its rectangles, so the stocks are locked first.
  stocks  constant text[] := array(
    select name from booking.stock where tenant = c.tenant order by name limit p_limit - cardinality(ids) for no key update);
  locked  constant booking.reservation[] := fn.lock_reservations(c.tenant, ids);
  deleted bigint := cardinality(locked);
  doomed  text;
begin
  if deleted = 0 and ids <> '{}' then  -- another call has deleted those, and 0 would mean that nothing is left
    perform fn.try_again(fn.refusal('busy', fn.id_facts(ids[1])));
  end if;
  foreach doomed in array stocks loop
    perform fn.delete_allotments(c, doomed);
  end loop;
  perform fn.delete_reservations(c, locked);
  foreach doomed in array stocks loop
    perform fn.delete_stock_rows(c.tenant, doomed);
    deleted := deleted + 1;
  end loop;
  for doomed in select name from booking.pool where tenant = c.tenant order by name limit p_limit - deleted loop
    delete from booking.pool where tenant = c.tenant and name = doomed;
    deleted := deleted + 1;
  end loop;
  return deleted;
end $$;
