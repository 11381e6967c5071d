-- Setting and deleting allotments, and the stops that lie over them.

-- Lifts a stock's allotments within a range. One that reaches beyond it keeps the rest.
create function fn.lift_allotments(p_tenant text, p_stock text, during tstzrange) returns void
language plpgsql as $$
declare
  a fn.allotment;
begin
  for a in select * from unnest(fn.allotments_near(p_tenant, p_stock, lower(during), upper(during))) loop
    delete from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at = a.ends_at;
    continue when during @> tstzrange(a.starts_at, a.ends_at);
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    select p_tenant, p_stock, lower(rest), upper(rest), a.quantity from unnest(multirange(tstzrange(a.starts_at, a.ends_at)) - multirange(during)) rest;
  end loop;
end $$;

create function fn.do_stop(c fn.caller, o fn.stop) returns json
language plpgsql as $$
begin
  perform fn.lock_stock_row(c.tenant, o.stock);
  perform fn.take_stock_lock(c, o.stock);
  update booking.stock set stops = case when o.stopped then stops + multirange(o.during) else stops - multirange(o.during) end
  where tenant = c.tenant and name = o.stock;
  return null;
end $$;

create function fn.do_allot(c fn.caller, o fn.allot) returns json
language plpgsql as $$
begin
  perform fn.lock_stock_row(c.tenant, o.stock);
  perform fn.take_stock_lock(c, o.stock);
  -- This changes nothing, and tells a transaction with an older snapshot that the allotments have changed.
  update booking.stock set capacity = capacity where tenant = c.tenant and name = o.stock;
  for n in 1 .. cardinality(o.ranges) loop
    perform fn.lift_allotments(c.tenant, o.stock, o.ranges[n]);
    continue when o.quantities[n] < 0;  -- the whole stock
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    values (c.tenant, o.stock, lower(o.ranges[n]), upper(o.ranges[n]), o.quantities[n]);
  end loop;
  return null;
end $$;

-- For a stock that is being deleted. No sale can succeed after that, so this does not need the stock's lock, which other stocks share.
create function fn.delete_allotments(p_tenant text, p_stock text) returns void
language sql as $$
  select fn.lift_allotments(p_tenant, p_stock, fn.all_time())
$$;

-- Deletes the tenant's allotments and stops that have ended, but for any that is locked.
create function fn.purge_allotments(p_tenant text, cutoff timestamptz) returns void
language plpgsql as $$
declare
  a record;
  s record;
begin
  for a in select stock, ends_at from booking.allotment where tenant = p_tenant and quantity >= 0 and ends_at <= cutoff for update skip locked loop
    delete from booking.allotment where stock = a.stock and tenant = p_tenant and ends_at = a.ends_at;
  end loop;
  for s in
    select name, stops from booking.stock
    where tenant = p_tenant and not isempty(stops) and exists (select from unnest(stops) stop where upper(stop) <= cutoff)
    for no key update skip locked
  loop
    s.stops := (select coalesce(range_agg(stop), '{}') from unnest(s.stops) stop where upper(stop) > cutoff);
    update booking.stock set stops = s.stops where tenant = p_tenant and name = s.name;
  end loop;
end $$;
