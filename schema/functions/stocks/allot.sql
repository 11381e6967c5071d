-- Setting and deleting allotments. Whoever does either has the stock's row, so only buyers and Purge can be in the way.

-- Takes the allotments of a stock that overlap some ranges, and so waits for the open transactions that are selling under them.
create function fn.seize_allotments(c fn.caller, p_stock text, ranges tstzrange[]) returns void
language plpgsql as $$
begin
  if fn.lock_allotments(c, array(
    select a from unnest((select range_agg(r) from unnest(ranges) r)) during,
      fn.allotments_near(c.tenant, p_stock, lower(during), upper(during)) a)) is not null
  then
    perform fn.refuse('busy', json_build_object('stock', p_stock));
  end if;
end $$;

-- Lifts a stock's allotments within a range. One that reaches beyond it keeps the rest.
create function fn.lift_allotments(p_tenant text, p_stock text, during tstzrange) returns void
language plpgsql as $$
declare
  a booking.allotment;
begin
  for a in select * from fn.allotments_near(p_tenant, p_stock, lower(during), upper(during)) loop
    delete from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at = a.ends_at;
    continue when during @> tstzrange(a.starts_at, a.ends_at);
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    select p_tenant, p_stock, lower(rest), upper(rest), a.quantity from unnest(multirange(tstzrange(a.starts_at, a.ends_at)) - multirange(during)) rest;
  end loop;
end $$;

create function fn.operate(c fn.caller, o fn.allotting) returns json
language plpgsql as $$
begin
  perform fn.lock_stock(c.tenant, o.stock);
  -- This changes nothing, and tells a transaction with an older snapshot that the allotments have changed.
  update booking.stock set capacity = capacity where tenant = c.tenant and name = o.stock;
  perform fn.seize_allotments(c, o.stock, o.ranges);
  for n in 1 .. cardinality(o.ranges) loop
    perform fn.lift_allotments(c.tenant, o.stock, o.ranges[n]);
    continue when o.quantities[n] < 0;  -- the whole stock
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    values (c.tenant, o.stock, lower(o.ranges[n]), upper(o.ranges[n]), o.quantities[n]);
  end loop;
  return null;
end $$;

create function fn.delete_allotments(c fn.caller, p_stock text) returns void
language plpgsql as $$
begin
  perform fn.seize_allotments(c, p_stock, array[fn.all_time()]);
  perform fn.lift_allotments(c.tenant, p_stock, fn.all_time());
end $$;

-- Deletes the tenant's allotments that have ended, but for any that is locked.
create function fn.purge_allotments(p_tenant text, cutoff timestamptz) returns void
language plpgsql as $$
declare
  a record;
begin
  for a in select stock, ends_at from booking.allotment where tenant = p_tenant and quantity >= 0 and ends_at <= cutoff for update skip locked loop
    delete from booking.allotment where stock = a.stock and tenant = p_tenant and ends_at = a.ends_at;
  end loop;
end $$;
