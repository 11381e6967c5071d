-- Selling under allotments. See allotment in tables.sql.
--
-- The constraint knows nothing of them. A write takes the rows that it overlaps, in order, and then
-- counts, so whoever has a row is the only one to sell in its time. It does both before it
-- touches a rectangle: the order of locks is reservations, allotments, keys, rectangles, rooms.

-- A stock's allotments are disjoint, so none can overlap that ends after the first to reach until.
create function fn.allotments_near(p_tenant text, p_stock text, since timestamptz, until timestamptz)
returns setof booking.allotment language plpgsql stable as $$
begin
  return query select * from booking.allotment
  where stock = p_stock and tenant = p_tenant and ends_at > since and starts_at < until and ends_at <= coalesce((
    select ends_at from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at >= until order by ends_at limit 1), 'infinity');
end $$;

-- Whether a range overlaps any allotment, in one descent of the index.
create function fn.is_allotted(p_tenant text, p_stock text, since timestamptz, until timestamptz) returns boolean
language plpgsql stable as $$
declare
  next_start timestamptz;
begin
  select starts_at into next_start from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at > since order by ends_at limit 1;
  return found and next_start < until;
end $$;

-- Whether a reservation is under any. A call for one reservation asks this first, as it costs far less than taking none.
create function fn.under_allotment(r booking.reservation) returns boolean
language sql stable as $$
  select fn.is_allotted(r.tenant collate "default", r.stock collate "default", r.starts_at - r.buffer_before, r.ends_at + r.buffer_after)
$$;

-- Takes allotments in the common order. If Allot has replaced one meanwhile, the call tries again. Once the
-- time is up it passes over those that rivals have, and returns them.
--
-- The update changes nothing. Unlike a lock, it makes a rival with an older snapshot fail with 40001, where it would count too few.
create function fn.lock_allotments(c fn.caller, wanted booking.allotment[]) returns booking.allotment[]
language plpgsql as $$
declare
  a      booking.allotment;
  missed booking.allotment[];
begin
  for a in select distinct on (tenant collate "C", stock, ends_at) * from unnest(wanted) order by tenant collate "C", stock, ends_at loop
    if fn.out_of_time(c.wait) then
      perform from booking.allotment where (stock, tenant, ends_at, starts_at) = (a.stock, a.tenant, a.ends_at, a.starts_at) for no key update skip locked;
    else
      perform from booking.allotment where (stock, tenant, ends_at, starts_at) = (a.stock, a.tenant, a.ends_at, a.starts_at) for no key update;
    end if;
    if found then
      update booking.allotment set starts_at = starts_at where stock = a.stock and tenant = a.tenant and ends_at = a.ends_at;
    elsif fn.out_of_time(c.wait) then
      missed := missed || a;
    else
      perform fn.try_again(fn.refusal('busy', json_build_object('stock', a.stock)));
    end if;
  end loop;
  return missed;
end $$;

-- Takes the allotments that some reservations overlap, and returns a verdict for each, which is busy
-- if it has missed one; null if none has. An allotment of 0 refuses whatever rivals do, so it needs no lock.
create function fn.take_allotments(c fn.caller, reservations booking.reservation[]) returns fn.verdict[]
language plpgsql as $$
declare
  wanted constant booking.allotment[] := array(
    select a from (
      select tenant, stock, unnest(range_agg(tstzrange(starts_at - buffer_before, ends_at + buffer_after))) as during
      from unnest(reservations) where stock is not null group by tenant, stock) need,
      fn.allotments_near(fn.tenant_of(c.tenant, need.tenant) collate "default", need.stock collate "default", lower(during), upper(during)) a
    where a.quantity > 0);
  missed constant booking.allotment[] := case when cardinality(wanted) > 0 then fn.lock_allotments(c, wanted) end;
begin
  if missed is null then
    return null;
  end if;
  return array(
    select row(case when exists (
        select from unnest(missed) a
        where (a.tenant, a.stock) = (r.tenant, r.stock) and a.starts_at < r.ends_at + r.buffer_after and a.ends_at > r.starts_at - r.buffer_before)
      then fn.refusal('busy', json_build_object('id', case when r.id > 0 then r.id end, 'stock', r.stock)) end,
      null, null, null, null)::fn.verdict
    from unnest(reservations) r);
end $$;

-- How much a write may take at every instant of a need; null if no allotment limits it. The write's own
-- reservations may keep what they have, even past an allotment. Like count_and_stitch, it reads the clock after its snapshot.
create function fn.allotment_left(
  need booking.reservation_stock, own bigint[], frozen_now timestamptz, planned booking.reservation_stock[])
returns fn.headroom language plpgsql stable as $$
declare
  as_of    constant timestamptz := fn.clock(frozen_now);
  tightest fn.headroom;
begin
  if not fn.is_allotted(need.tenant collate "default", need.stock collate "default", need.starts_at, need.ends_at) then
    return null;
  end if;
  select greatest(greatest(unsold, 0) + kept, 0), at into tightest from (
    select at, sum(sum(sign * limits)) over by_time as limits, sum(sum(sign * unsold)) over by_time as unsold, sum(sum(sign * kept)) over by_time as kept
    from (
      select starts_at, ends_at, 1, quantity, 0 from fn.allotments_near(need.tenant collate "default", need.stock collate "default", need.starts_at, need.ends_at)
      union all
      select starts_at, ends_at, 0, first_place - end_place, case when reservation_id = any (own) then end_place - first_place else 0 end
      from fn.rectangles_near(need, as_of) where reservation_id is not null
      union all
      select starts_at, ends_at, 0, 0, first_place - end_place from fn.planned_near(need, planned)
    ) terms (starts_at, ends_at, limits, unsold, kept), lateral (values (greatest(starts_at, need.starts_at), 1), (ends_at, -1)) edges (at, sign)
    where at < need.ends_at group by at window by_time as (order by at)) totals
  where limits > 0 order by 1, at limit 1;
  return tightest;
end $$;

-- How many of so many equal needs the allotments allow, and the refusal for the rest. The caller has taken the allotments.
create function fn.count_allowed(
  c fn.caller, need booking.reservation_stock, copies integer, own bigint[], planned booking.reservation_stock[],
  out allowed integer, out refusal json)
language plpgsql as $$
declare
  tightest constant fn.headroom := case when not c.ignore_allotments then fn.allotment_left(need, own, c.frozen_now, planned) end;
begin
  allowed := least(copies, tightest.quantity / need.end_place);
  if allowed = copies then
    return;
  elsif fn.snapshot_may_be_stale() then
    perform fn.require_stock_current(need, fn.clock(c.frozen_now));
  end if;
  refusal := fn.sold_out(need, tightest.instant, by_allotment => true, by_set => allowed > 0
    or planned is not null and coalesce((fn.allotment_left(need, own, c.frozen_now, null)).quantity >= need.end_place, true));
end $$;

-- Refuses unless the allotments allow these drafts, or these next versions of locked reservations. With numbered it says for which.
create function fn.require_allowed(c fn.caller, reservations booking.reservation[], numbered boolean default false)
returns void language plpgsql as $$
declare
  own     constant bigint[] := array(select id from unnest(reservations));
  need    booking.reservation_stock;
  planned booking.reservation_stock[];
  refusal json;
begin
  perform fn.refuse_first_member(fn.take_allotments(c, reservations), numbered);
  for n in 1 .. cardinality(reservations) loop
    continue when reservations[n].stock is null;
    need := fn.need_of(reservations[n]);
    refusal := (fn.count_allowed(c, need, 1, own, planned)).refusal;
    if refusal is not null then
      perform fn.refuse_member(n, refusal, numbered);
    end if;
    planned := planned || need;
  end loop;
end $$;
