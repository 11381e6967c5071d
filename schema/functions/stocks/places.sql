-- Choosing places in a stock.
--
-- Counting the stock and stitching the quantity together from its gaps is always right, but reads every booking
-- in the range. So there are three searches, and each runs only if the one before it finds too little:
--
--   glance_at_places  looks into one lane, for a lone sale. Most sales end here.
--   scan_for_places   reads a few blocks, for places that are free throughout the range.
--   count_and_stitch  reads everything in the range. Only this one can say "sold out".
--
-- The first two take only places that no open transaction has marked. All start at random, so that concurrent buyers do not meet.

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
  need fn.need, first integer, past integer, as_of timestamptz, planned fn.rectangle[])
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
  need fn.need, s booking.stock, wanted integer, as_of timestamptz, planned fn.rectangle[])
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

-- So many copies of a need, numbered from 1.
create function fn.copies_of(need fn.need, copies integer) returns fn.need[]
language plpgsql immutable as $$
declare
  needs fn.need[];
begin
  for n in 1 .. copies loop
    need.copy := n;
    needs[n] := need;
  end loop;
  return needs;
end $$;

-- An offer for each of so many copies of a need: its rectangles, or the refusal if it has none.
create function fn.offers_of(rectangles fn.rectangle[], refusal json, copies integer) returns fn.offer[]
language plpgsql immutable as $$
declare
  offers fn.offer[] := array_fill(row(null, null, refusal)::fn.offer, array[copies]);
  n      integer;
  own    fn.rectangle[];
begin
  for n, own in select x.copy, array_agg(x) from unnest(rectangles) x group by x.copy loop
    offers[n] := row(null, own, null);
  end loop;
  return offers;
end $$;

-- offer_places without the scan. It reads one snapshot and then the clock, so the count was true at one instant.
create function fn.count_and_stitch(need fn.need, copies integer, frozen_now timestamptz, planned fn.rectangle[], w fn.wait)
returns fn.offer[] language plpgsql stable as $$
declare
  as_of      constant timestamptz := fn.clock(frozen_now);
  s          booking.stock;
  tightest   fn.headroom;
  fit        integer;
  rectangles fn.rectangle[];
  refusal    json;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  if not found then
    return fn.offers_of(null, fn.refusal('unknown_stock', json_build_object('stock', need.stock)), copies);
  end if;
  tightest := fn.capacity_left(need, s, as_of, planned);
  fit := least(copies, tightest.quantity / need.quantity);
  if fit > 0 then
    rectangles := fn.stitch(fn.copies_of(need, fit), s, fn.find_gaps(need, s, as_of, planned, w));
  end if;
  if fit < copies or rectangles is null then
    refusal := fn.sold_out(need, tightest.instant, by_allotment => false, by_set => case when rectangles is not null then true
      when planned is null then false else (fn.capacity_left(need, s, as_of, null)).quantity >= need.quantity end);
  end if;
  return fn.offers_of(rectangles, refusal, copies);
end $$;

-- An offer for each of so many copies of a need: rectangles for as many as fit, and then a refusal.
-- The planned rectangles are those that the call has chosen already, and count as taken.
create function fn.offer_places(need fn.need, copies integer, frozen_now timestamptz, planned fn.rectangle[], w fn.wait)
returns fn.offer[] language plpgsql as $$
declare
  wanted constant integer := need.quantity * copies;
  as_of  constant timestamptz := fn.clock(frozen_now);
  s      booking.stock;
  gaps   fn.gap[];
  offers fn.offer[];
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  -- Before a lowering more places are open than the capacity, so there only a count can tell.
  if found and (case when need.starts_at < s.lowered_at then (fn.capacity_left(need, s, as_of, planned)).quantity >= wanted else true end) then
    gaps := fn.scan_for_places(need, s, wanted, as_of, planned);
  end if;
  if gaps is not null then
    return fn.offers_of((fn.cut_rectangles(fn.copies_of(need, copies), s, gaps)).rectangles, null, copies);
  end if;
  offers := fn.count_and_stitch(need, copies, frozen_now, planned, w);
  if offers[copies].refusal is not null and fn.snapshot_may_be_stale() then
    perform fn.require_stock_current(need, as_of);
  end if;
  return offers;
end $$;

-- The quick search for the commonest sale: one rectangle, in a random lane that nobody has marked. Null if a few lanes yield none.
create function fn.glance_at_places(need fn.need, as_of timestamptz) returns fn.rectangle[]
language plpgsql as $$
declare
  glances constant integer := 3;
  s       booking.stock;
  width   integer;
  place   integer;
  free    int4multirange;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  width := fn.lane_width(s);
  if not found or need.quantity > least(width, s.capacity) or need.starts_at < s.lowered_at then
    return null;
  end if;
  for glance in 1 .. glances loop
    place := floor(random() * s.capacity);
    -- The part of that place's lane that lies in its block.
    free := fn.free_in_block(need, greatest(place - place % width, place - place % fn.block_size()),
      least(place - place % width + width, place - place % fn.block_size() + fn.block_size(), s.capacity), as_of, null);
    continue when isempty(free) or not free @> int4range(lower(free), lower(free) + need.quantity);
    continue when not fn.try_mark(fn.mark(s.tenant, s.name, place / width, null));
    perform fn.try_mark(fn.mark(s.tenant, s.name, place / width, need.starts_at));
    return array[fn.rectangle_for(need, lower(free), lower(free) + need.quantity, need.ends_at)];
  end loop;
  return null;
end $$;

-- The rectangles for a lone need, or a refusal.
create function fn.require_places(c fn.caller, need fn.need) returns fn.rectangle[]
language plpgsql as $$
declare
  glanced constant fn.rectangle[] := fn.glance_at_places(need, fn.clock(c.frozen_now));
  offer   fn.offer;
begin
  if glanced is not null then
    return glanced;
  end if;
  offer := (fn.offer_places(need, 1, c.frozen_now, null, c.wait))[1];
  perform fn.refuse_with(offer.refusal);
  return offer.rectangles;
end $$;
