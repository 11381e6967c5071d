-- Choosing places in a stock.
--
-- Simply put: count the stock, and if the quantity fits, stitch it together from the gaps. That reads
-- every booking in the range. So a booking first scans a few blocks for places that are free throughout
-- and that no open transaction has marked, which is where most sales end. Either way it starts
-- at random, so that concurrent buyers do not meet.

-- A booking's rectangle never crosses the edge of a block, so one index finds all that lie in a block.
create function fn.block_size() returns integer
language sql immutable as $$
  select 256
$$;

-- A lane is the places that share a mark. A stock has up to 128, and one more for all places beyond its capacity.
create function fn.lane_width(s booking.stock) returns integer
language sql immutable as $$
  select greatest((s.capacity + 127) / 128, 1)
$$;

create function fn.lane_of(s booking.stock, place integer) returns integer
language sql immutable as $$
  select least(place / fn.lane_width(s), 128)
$$;

create function fn.count_places(places int4multirange) returns integer
language plpgsql immutable as $$
begin
  if isempty(places) then
    return 0;
  elsif places = multirange(range_merge(places)) then
    return upper(places) - lower(places);
  end if;
  return (select sum(upper(part) - lower(part)) from unnest(places) part);
end $$;

-- Those of some places, all in one block, that are free throughout a need.
create function fn.free_in_block(
  need booking.reservation_stock, first integer, past integer, as_of timestamptz, planned booking.reservation_stock[])
returns int4multirange language plpgsql stable as $$
declare
  since constant timestamptz := need.starts_at;
  until constant timestamptz := need.ends_at;
  free  int4multirange;
begin
  select multirange(int4range(first, past)) - coalesce(range_agg(int4range(x.first_place, x.end_place)), '{}') into free
  from fn.span_reach(since) reach, lateral (
    select first_place, end_place from booking.reservation_stock
    where stock = need.stock and tenant = need.tenant and block >= 0 and block = first / fn.block_size() and span = reach.span
      and starts_at >= reach.earliest and starts_at < until and ends_at > since
      and (first_place < past and end_place > first and fn.live(true, held_until, as_of)) is true
    offset 0) x;
  if planned is not null and not isempty(free) then
    select free - coalesce(range_agg(int4range(first_place, end_place)), '{}') into free
    from fn.planned_near(need, planned) where first_place < past and end_place > first;
  end if;
  return free;
end $$;

-- Goes through free places from a random one on, and returns those whose lanes it could mark. It stops at so many.
create function fn.mark_places(s booking.stock, free int4multirange, wanted integer, starts_at timestamptz)
returns int4multirange language plpgsql as $$
declare
  width  constant integer := fn.lane_width(s);
  onward constant int4multirange := multirange(int4range(lower(free) + floor(random() * (upper(free) - lower(free)))::integer, null));
  lane   integer;
  part   int4multirange;
  marked int4multirange := '{}'::int4multirange;
begin
  while wanted > 0 and not isempty(free) loop
    lane := coalesce(lower(free * onward), lower(free)) / width;
    part := free * multirange(int4range(lane * width, (lane + 1) * width));
    free := free - part;
    continue when not fn.try_mark(fn.mark(s.tenant, s.name, lane, null));
    perform fn.try_mark(fn.mark(s.tenant, s.name, lane, starts_at));
    marked := marked + part;
    wanted := wanted - fn.count_places(part);
  end loop;
  return marked;
end $$;

-- Gaps with so many places that are free throughout a need and that no rival has marked; null if a scan finds too few.
create function fn.scan_for_places(
  need booking.reservation_stock, s booking.stock, wanted integer, as_of timestamptz, planned booking.reservation_stock[])
returns fn.gap[] language plpgsql as $$
declare
  blocks constant integer := (s.capacity + fn.block_size() - 1) / fn.block_size();
  -- Few enough to add little to a sold-out answer, and enough that a stock which is half sold is seldom counted.
  tries  constant integer := least(blocks, 8);
  start  constant integer := floor(random() * blocks);
  first  integer;
  more   int4multirange;
  places int4multirange := '{}'::int4multirange;
begin
  for try in 0 .. tries - 1 loop
    first := (start + try * blocks / tries) % blocks * fn.block_size();
    more := fn.free_in_block(need, first, least(first + fn.block_size(), s.capacity), as_of, planned);
    continue when isempty(more);
    more := fn.mark_places(s, more, wanted, need.starts_at);
    places := places + more;
    wanted := wanted - fn.count_places(more);
    if wanted <= 0 then
      return array(select row(lower(part), upper(part), need.starts_at, need.ends_at, 0, 0)::fn.gap from unnest(places) part);
    end if;
  end loop;
  return null;
end $$;

-- choose_places without the scan. It reads one snapshot and then the clock, so the count was true at one instant.
create function fn.count_and_stitch(
  needs booking.reservation_stock[], frozen_now timestamptz, planned booking.reservation_stock[], w fn.wait)
returns fn.verdict language plpgsql stable as $$
declare
  need     constant booking.reservation_stock := needs[1];
  as_of    constant timestamptz := fn.clock(frozen_now);
  s        booking.stock;
  tightest fn.headroom;
  fit      integer;
  v        fn.verdict;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  if not found then
    v.reply := fn.refusal('unknown_stock', json_build_object('stock', need.stock));
    return v;
  end if;
  tightest := fn.capacity_left(need, s, as_of, planned);
  fit := tightest.quantity / need.end_place;
  if fit > 0 then
    v.rectangles := fn.stitch(needs[:fit], s, fn.find_gaps(need, s, as_of, planned, w));
  end if;
  if fit < cardinality(needs) or v.rectangles is null then
    v.reply := fn.sold_out(need, tightest.instant, by_allotment => false, by_set => case when v.rectangles is not null then true
      when planned is null then false else (fn.capacity_left(need, s, as_of, null)).quantity >= need.end_place end);
  end if;
  return v;
end $$;

-- Rectangles for as many of some equal needs as fit, from the first on, and a refusal for the rest.
create function fn.choose_places(
  needs booking.reservation_stock[], frozen_now timestamptz, planned booking.reservation_stock[], w fn.wait)
returns fn.verdict language plpgsql as $$
declare
  need   constant booking.reservation_stock := needs[1];
  wanted constant integer := need.end_place * cardinality(needs);
  as_of  constant timestamptz := fn.clock(frozen_now);
  s      booking.stock;
  gaps   fn.gap[];
  v      fn.verdict;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  -- Before a lowering more places are open than the capacity, so there only a count can tell.
  if found and (case when need.starts_at < s.lowered_at then (fn.capacity_left(need, s, as_of, planned)).quantity >= wanted else true end) then
    gaps := fn.scan_for_places(need, s, wanted, as_of, planned);
  end if;
  if gaps is not null then
    v.rectangles := (fn.cut_rectangles(needs, s, gaps)).rectangles;
    return v;
  end if;
  v := fn.count_and_stitch(needs, frozen_now, planned, w);
  if v.reply is not null and fn.snapshot_may_be_stale() then
    perform fn.require_stock_current(need, as_of);
  end if;
  return v;
end $$;

-- Shortens choose_places, by a quarter of a sale's time, for the commonest sale: one rectangle in a
-- random lane that nobody has marked. Null if a few lanes yield none.
create function fn.glance_at_places(need booking.reservation_stock, as_of timestamptz) returns booking.reservation_stock[]
language plpgsql as $$
declare
  glances constant integer := 3;
  s       booking.stock;
  width   integer;
  first   integer;
  free    int4multirange;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  width := fn.lane_width(s);
  if not found or need.end_place > least(width, s.capacity) or need.starts_at < s.lowered_at then
    return null;
  end if;
  for glance in 1 .. glances loop
    first := floor(random() * s.capacity);
    free := fn.free_in_block(need, greatest(first - first % width, first - first % fn.block_size()),
      least(first - first % width + width, first - first % fn.block_size() + fn.block_size(), s.capacity), as_of, null);
    continue when isempty(free) or not free @> int4range(lower(free), lower(free) + need.end_place);
    continue when not fn.try_mark(fn.mark(s.tenant, s.name, first / width, null));
    perform fn.try_mark(fn.mark(s.tenant, s.name, first / width, need.starts_at));
    need.first_place := lower(free);
    need.end_place := lower(free) + need.end_place;
    return array[need];
  end loop;
  return null;
end $$;

-- r's rectangles, or a refusal.
create function fn.require_places(c fn.caller, r booking.reservation) returns booking.reservation_stock[]
language plpgsql as $$
declare
  need   constant booking.reservation_stock := fn.need_of(r);
  chosen fn.verdict;
begin
  chosen.rectangles := fn.glance_at_places(need, fn.clock(c.frozen_now));
  if chosen.rectangles is null then
    chosen := fn.choose_places(array[need], c.frozen_now, null, c.wait);
    perform fn.refuse_with(chosen.reply);
  end if;
  return chosen.rectangles;
end $$;
