-- Selling under allotments. See allotment in tables.sql.
--
-- The constraint knows nothing of them. A write shares the stock's lock, so that they cannot change. It then locks
-- those that it overlaps, so that it is the only one to sell in their time, and counts. It does all that before it
-- touches a rectangle: the order of locks is reservations, stocks, allotments, keys, rectangles, rooms.

-- The allotments that overlap a range, in order; null if there are none. They are disjoint,
-- so none can overlap that ends after the first to reach until.
create function fn.allotments_near(p_tenant text, p_stock text, since timestamptz, until timestamptz)
returns fn.allotment[] language plpgsql stable as $$
begin
  return (
    select array_agg(row(tenant, stock, starts_at, ends_at, quantity)::fn.allotment order by ends_at) from booking.allotment
    where stock = p_stock and tenant = p_tenant and ends_at > since and starts_at < until and ends_at <= coalesce((
      select ends_at from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at >= until order by ends_at limit 1), 'infinity'));
end $$;

-- The limits of a need: the allotments that overlap it, and then each stop that does, as an allotment of 0. Null if there are none.
create function fn.limits_of(need fn.need) returns fn.allotment[]
language plpgsql stable as $$
declare
  limits  fn.allotment[] := fn.allotments_near(need.tenant, need.stock, need.starts_at, need.ends_at);
  stopped tstzmultirange;
begin
  select stops * multirange(tstzrange(need.starts_at, need.ends_at)) into stopped from booking.stock where tenant = need.tenant and name = need.stock;
  if not isempty(stopped) then
    limits := limits || array(select row(need.tenant, need.stock, lower(stop), upper(stop), 0)::fn.allotment from unnest(stopped) stop);
  end if;
  return limits;
end $$;

-- The part of a need that lies in a range.
create function fn.need_within(need fn.need, during tstzrange) returns fn.need
language plpgsql immutable as $$
begin
  need.starts_at := greatest(need.starts_at, lower(during));
  need.ends_at := least(need.ends_at, upper(during));
  return need;
end $$;

-- Locks some allotments of one stock, in order. One of 0 refuses whatever rivals do, so it needs no lock.
-- Once the time is up, this passes over those that rivals have, and returns them.
--
-- The update changes nothing. Unlike a lock, it makes a rival with an older snapshot fail with 40001, where it would count too few.
--
-- A buyer who queues here shares the locks of all its stocks, whose keys are given, so a change to any of them would have to wait for
-- the whole queue. So one who has had to wait starts again if a change is waiting, and then queues behind that. One who finds the
-- allotments free goes on, as those are the sales that a waiting change lets through. The restarts are limited, because they
-- cannot give up a lock that the transaction has from an earlier call.
create function fn.lock_allotments(c fn.caller, p_tenant text, p_stock text, wanted fn.allotment[], keys bigint[]) returns fn.allotment[]
language plpgsql as $$
declare
  goes_on boolean := fn.out_of_time(c.wait) or fn.change_is_waiting(keys);  -- for as long as it need not wait
  a       fn.allotment;
  ends    timestamptz[];
  missed  fn.allotment[];
begin
  foreach a in array wanted loop
    continue when a.quantity = 0;
    if goes_on then
      perform from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at = a.ends_at for no key update skip locked;
      goes_on := found or fn.out_of_time(c.wait);
      if goes_on and not found then
        missed := missed || a;
        continue;
      end if;
    end if;
    ends := ends || a.ends_at;
  end loop;
  if ends is not null then
    update booking.allotment set starts_at = starts_at
    where stock = p_stock and tenant = p_tenant and ends_at between ends[1] and ends[cardinality(ends)] and (ends_at in (select unnest(ends))) is true;
    if not goes_on and (c.wait).losses < fn.brief_tries() and fn.change_is_waiting(keys) then
      perform fn.try_again(fn.busy_stock(null, p_stock));
    end if;
  end if;
  return missed;
end $$;

create function fn.busy_stock(id bigint, stock text) returns json
language sql stable as $$
  select fn.refusal('busy', json_build_object('id', id, 'stock', stock))
$$;

-- Takes the stocks' locks and the allotments for several drafts, each kind in the common order. Returns null, unless
-- the time is up and rivals have some of them: then it returns a verdict for each draft, which is busy for those concerned.
create function fn.take_allotments(c fn.caller, drafts fn.draft[]) returns fn.verdict[]
language plpgsql as $$
declare
  wanted record;
  a      fn.allotment;
  limits fn.allotment[];
  missed fn.allotment[];
  keys   bigint[];
begin
  for wanted in select tenant, stock, fn.stock_key(tenant, stock) as key from unnest(drafts) where stock is not null group by 1, 2 order by 3 loop
    -- A batch of several tenants would have too many keys to ask about for each, and it waits only briefly anyway.
    if c.tenant is not null and wanted.key is distinct from keys[cardinality(keys)] then
      keys := keys || wanted.key;
    end if;
    continue when fn.share_stock_lock(c, fn.tenant_of(c.tenant, wanted.tenant), wanted.stock);
    select wanted.tenant, wanted.stock, lower(fn.all_time()), upper(fn.all_time()) into a.tenant, a.stock, a.starts_at, a.ends_at;
    missed := missed || a;  -- as if one allotment covered the whole stock
  end loop;
  if not found then
    return null;
  end if;

  for wanted in
    select tenant, stock, during from (
      select tenant, stock, unnest(range_agg(tstzrange(starts_at - buffer_before, ends_at + buffer_after))) as during
      from unnest(drafts) where stock is not null group by tenant, stock) ranges
    order by tenant collate "C", stock collate "C", during
  loop
    limits := fn.allotments_near(fn.tenant_of(c.tenant, wanted.tenant), wanted.stock, lower(wanted.during), upper(wanted.during));
    continue when limits is null;
    missed := missed || fn.lock_allotments(c, fn.tenant_of(c.tenant, wanted.tenant), wanted.stock, limits,
      coalesce(keys, array[fn.stock_key(wanted.tenant, wanted.stock)]));
  end loop;
  if missed is null then
    return null;
  end if;
  return array(
    select row(case when exists (
        select from unnest(missed) m
        where (m.tenant, m.stock) = (r.tenant, r.stock) and m.starts_at < r.ends_at + r.buffer_after and m.ends_at > r.starts_at - r.buffer_before)
      then fn.busy_stock(r.id, r.stock) end, null, null, null, null)::fn.verdict
    from unnest(drafts) r);
end $$;

-- How much a need's limits leave at every instant of it; null if there are none. The write's own
-- reservations may keep what they have, even past an allotment. Like count_and_stitch, it reads the clock after its snapshot.
create function fn.allotment_left(need fn.need, limits fn.allotment[], own bigint[], frozen_now timestamptz, planned fn.rectangle[])
returns fn.headroom language plpgsql stable as $$
declare
  as_of    constant timestamptz := fn.clock(frozen_now);
  tightest fn.headroom;
begin
  if limits is null then
    return null;
  end if;
  -- Each term adds to three running totals at its start, and takes the same away at its end. Two limits at once are a stop and the allotment under it.
  select greatest(case when limited = 1 then greatest(unsold, 0) else 0 end + kept, 0), at into tightest from (
    select at, sum(sum(sign * limited)) over by_time as limited, sum(sum(sign * unsold)) over by_time as unsold, sum(sum(sign * kept)) over by_time as kept
    from (
      select starts_at, ends_at, 1, quantity, 0 from unnest(limits)
      union all
      select starts_at, ends_at, 0, first_place - end_place, case when reservation_id = any (own) then end_place - first_place else 0 end
      from fn.rectangles_near(need, as_of) where reservation_id is not null
      union all
      select starts_at, ends_at, 0, 0, first_place - end_place from fn.planned_near(need, planned)
    ) terms (starts_at, ends_at, limited, unsold, kept), lateral (values (greatest(starts_at, need.starts_at), 1), (ends_at, -1)) edges (at, sign)
    where at < need.ends_at group by at window by_time as (order by at)) totals
  where limited > 0 order by 1, at limit 1;
  return tightest;
end $$;

-- Raises 40001 if this transaction has set the allotments itself, and its snapshot misses a sale from before that. Such a sale
-- wrote no row that this one writes. But the constraint sees it, so this stores all that seems free, and takes it back.
create function fn.require_sales_seen(c fn.caller, need fn.need, limits fn.allotment[]) returns void
language plpgsql as $$
declare
  s booking.stock;
  a fn.allotment;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock and age(xmin) <= 0;
  if not found then
    return;
  end if;
  need.reservation_id := null;
  need.draft_number := null;
  need.held_until := null;
  foreach a in array limits loop
    perform fn.store_rectangles(c, array(
      select fn.rectangle_for(fn.need_within(need, during), lower(places), upper(places), upper(during))
      from fn.free_strips(fn.need_within(need, tstzrange(a.starts_at, a.ends_at)), s, fn.clock(c.frozen_now), null)), null);
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;

-- How many of so many copies of a need the limits allow, and the refusal for the rest. The caller has locked the limits.
create function fn.count_allowed(
  c fn.caller, need fn.need, limits fn.allotment[], copies integer, own bigint[], planned fn.rectangle[],
  out allowed integer, out refusal json)
language plpgsql as $$
declare
  tightest constant fn.headroom := case when not c.ignore_allotments then fn.allotment_left(need, limits, own, c.frozen_now, planned) end;
begin
  allowed := least(copies, tightest.quantity / need.quantity);
  if allowed > 0 and tightest.quantity is not null and fn.snapshot_may_be_stale() then
    perform fn.require_sales_seen(c, need, limits);
  end if;
  if allowed = copies then
    return;
  elsif fn.snapshot_may_be_stale() then
    perform fn.require_stock_current(need, fn.clock(c.frozen_now));
  end if;
  refusal := fn.sold_out(need, tightest.instant, by_allotment => true, by_set => allowed > 0
    or planned is not null and (fn.allotment_left(need, limits, own, c.frozen_now, null)).quantity >= need.quantity);
end $$;

-- Takes the locks for a lone need, and refuses unless the allotments allow it.
create function fn.require_allowed(c fn.caller, need fn.need) returns void
language plpgsql as $$
declare
  locked constant boolean := fn.share_stock_lock(c, need.tenant, need.stock);
  limits constant fn.allotment[] := fn.limits_of(need);
begin
  if locked and limits is null then
    return;
  elsif not locked or fn.lock_allotments(c, need.tenant, need.stock, limits, array[fn.stock_key(need.tenant, need.stock)]) is not null then
    perform fn.refuse_with(fn.busy_stock(need.reservation_id, need.stock));
  end if;
  perform fn.refuse_with((fn.count_allowed(c, need, limits, 1, array[need.reservation_id], null)).refusal);
end $$;

-- The same for the drafts of several reservations that move together. With numbered, a refusal says for which.
create function fn.require_all_allowed(c fn.caller, drafts fn.draft[], numbered boolean) returns void
language plpgsql as $$
declare
  own     constant bigint[] := array(select id from unnest(drafts));
  need    fn.need;
  planned fn.rectangle[];
  refusal json;
begin
  perform fn.refuse_first_member(fn.take_allotments(c, drafts), numbered);
  for n in 1 .. cardinality(drafts) loop
    continue when drafts[n].stock is null;
    need := fn.need_of(drafts[n]);
    refusal := (fn.count_allowed(c, need, fn.limits_of(need), 1, own, planned)).refusal;
    if refusal is not null then
      perform fn.refuse_member(n, refusal, numbered);
    end if;
    planned := planned || fn.rectangle_for(need, 0, need.quantity, need.ends_at);  -- which places does not matter to a count
  end loop;
end $$;
