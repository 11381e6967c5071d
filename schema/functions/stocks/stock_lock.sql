-- A stock's lock keeps its allotments from changing under a sale.
--
-- Whoever takes more of a stock, or prolongs a hold on it, shares the lock before it reads the allotments.
-- Allot has it alone. Both keep it until their transactions end. It is an advisory lock, because those queue
-- fairly: a stream of buyers who shared a lock on a row would keep Allot waiting for ever.

-- A tenant's stocks share 64 keys, so that an import cannot fill the server's table of locks.
create function fn.stock_key(tenant text, stock text) returns bigint
language sql immutable as $$
  select hashtextextended(tenant, hashtext(stock) & 63)
$$;

-- Returns false only if the call is out of time and would have to wait.
create function fn.share_stock_lock(c fn.caller, p_tenant text, p_stock text) returns boolean
language plpgsql as $$
begin
  if not pg_try_advisory_xact_lock_shared(fn.stock_key(p_tenant, p_stock)) then
    if fn.out_of_time(c.wait) then
      return false;
    end if;
    perform fn.await_lock(fn.stock_key(p_tenant, p_stock), shared => true);
  end if;
  if fn.snapshot_may_be_stale() then
    perform fn.require_stock_row_current(p_tenant, p_stock);
  end if;
  return true;
end $$;

create function fn.holds_advisory_lock(key bigint) returns boolean
language sql as $$
  select exists (select from pg_locks where locktype = 'advisory' and pid = pg_backend_pid() and objsubid = 1 and (classid::bigint << 32 | objid::bigint) = key)
$$;

-- New buyers queue behind this wait, so it is cut into slices even without a limit. They get through between those.
-- If the slices of two calls overlapped there would be no such gap, so the calls first take turns, on a key that buyers
-- never wait for. One whose transaction has sold the stock goes straight on, as the others are waiting for it.
create function fn.take_stock_lock(c fn.caller, p_stock text) returns void
language plpgsql as $$
declare
  key constant bigint := fn.stock_key(c.tenant, p_stock);
begin
  if not pg_try_advisory_xact_lock(~key) and not fn.holds_advisory_lock(key) then
    perform fn.limit_wait(c.wait, 'named');
    perform fn.await_lock(~key, shared => false);
  end if;
  perform fn.limit_wait(c.wait, 'named');
  perform fn.await_lock(key, shared => false);
end $$;

-- Whether another transaction has its turn in take_stock_lock, for any of some keys. It keeps no lock.
create function fn.change_is_waiting(keys bigint[]) returns boolean
language plpgsql as $$
declare
  key     bigint;
  is_free boolean;
begin
  foreach key in array keys loop
    is_free := pg_try_advisory_xact_lock_shared(~key);
    exit when not is_free;
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  return not is_free;
end $$;

-- Raises 40001 if Allot or DefineStock has written the stock's row since the snapshot. As in require_row_current, it keeps no lock.
create function fn.require_stock_row_current(p_tenant text, p_stock text) returns void
language plpgsql as $$
begin
  perform from booking.stock where tenant = p_tenant and name = p_stock and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
