-- Stitching a booking together from gaps.
--
-- Places have no identity, so a booking may change places part-way. A gap is some places and a stretch
-- of time in which they are free. At its start the booking takes the best gaps, and whenever one ends it
-- takes others. At each such instant every free place that it does not have yet is in some gap, so it
-- fails only at an instant with too few. docs/internals.md has a worked example.

-- The free time within a need. The edges of lanes and of all rectangles cut the places into strips.
create function fn.free_strips(
  need fn.need, s booking.stock, as_of timestamptz, planned fn.rectangle[])
returns table (places int4range, during tstzrange) language plpgsql stable as $$
declare
  top   constant integer := s.highest_capacity;
  taken fn.gap[];
  edges integer[];
begin
  -- Neighbours with one range count as one, which leaves little of a rush.
  taken := array(
    select row(lower(part), least(upper(part), top), starts_at, ends_at, 0, 0)::fn.gap from (
      select starts_at, ends_at, unnest(range_agg(int4range(first_place, end_place))) as part from (
        select first_place, end_place, starts_at, ends_at from fn.rectangles_near(need, as_of)
        union all
        select first_place, end_place, starts_at, ends_at from fn.planned_near(need, planned)) both_kinds
      where first_place < top group by starts_at, ends_at) merged);
  edges := array(
    select unnest(array[first_place, end_place]) from unnest(taken)
    union select generate_series(0, s.capacity, fn.lane_width(s))
    union values (s.capacity), (top)
    order by 1);
  return query
    select int4range(edges[strip], edges[strip + 1]), unnest(multirange(tstzrange(need.starts_at, need.ends_at)) - range_agg(busy))
    from (
      select generate_series(width_bucket(first_place, edges), width_bucket(end_place - 1, edges)), tstzrange(starts_at, ends_at)
      from unnest(taken)
      union all
      select generate_series(1, cardinality(edges) - 1), 'empty') pieces (strip, busy)
    group by strip;
end $$;

-- The gaps within a need, in the order of their starts. For a booking, a gap's rank is how many marks its lane has, so that
-- it avoids places that open transactions are taking. For a closure, places beyond the capacity rank first.
-- Each gap is cut in two at random, and the upper part wins a tie: a rival that marks do not show has most likely taken the first places.
--
-- Marks can mislead, and would lead each attempt to the same rival. So after every other timeout all marked gaps rank alike.
create function fn.find_gaps(
  need fn.need, s booking.stock, as_of timestamptz, planned fn.rectangle[], w fn.wait)
returns fn.gap[] language plpgsql stable as $$
declare
  worst_rank constant integer := 2 - w.timeouts % 2;
begin
  return array(
    with by_lane as (
      select fn.lane_of(s, lower(places)) as lane, lower(places) < s.capacity as on_sale, array_agg(places) as places, array_agg(during) as during
      from fn.free_strips(need, s, as_of, planned) group by 1, 2
    ), ranked as materialized (
      select places, during, case when need.draft_number is null then on_sale::integer
        else least(fn.suspicion(s.tenant, s.name, lane, need.starts_at), worst_rank) end as rank
      from by_lane
    ), merged as (
      select rank, strip.during, unnest(range_agg(strip.places)) as places
      from ranked, unnest(places, during) strip (places, during) group by 1, 2
    ), cut as materialized (
      select *, lower(places) + floor(random() * (upper(places) - lower(places)))::integer as middle from merged
    )
    select row(first, past, lower(during), upper(during), rank, tie_base + random())::fn.gap  -- a lower tie_breaker wins
    from cut, lateral (values (middle, upper(places), 0), (lower(places), middle, 1)) halves (first, past, tie_base)
    where first < past order by during);
end $$;

-- Gives each need its quantity, from the gaps in their order. A rectangle lasts from its need's start to its gap's end.
-- It returns the places that are left of the gaps too. The rectangles are null if there are too few places.
create function fn.cut_rectangles(needs fn.need[], s booking.stock, inout gaps fn.gap[], out rectangles fn.rectangle[])
language plpgsql immutable as $$
declare
  need      fn.need;
  missing   integer;
  end_place integer;
  n         integer := 1;
  gap       fn.gap := gaps[1];
begin
  foreach need in array needs loop
    missing := need.quantity;
    while missing > 0 loop
      if gap.first_place is null then
        rectangles := null;
        return;
      end if;
      -- A rectangle stops at the edge of its block, unless it is a closure beyond the capacity, where no scan looks.
      end_place := least(gap.end_place, gap.first_place + missing,
        case when need.draft_number is not null or gap.first_place < s.capacity then (gap.first_place / fn.block_size() + 1) * fn.block_size() end);
      rectangles := rectangles || fn.rectangle_for(need, gap.first_place, end_place, gap.ends_at);
      missing := missing - (end_place - gap.first_place);
      gap.first_place := end_place;
      if gap.first_place = gap.end_place then
        n := n + 1;
        gap := gaps[n];
      end if;
    end loop;
  end loop;
  gaps := case when gap.first_place is not null then gap || gaps[n + 1:] end;  -- the rest of this gap, and those after it
end $$;

-- Rectangles for some needs that all have one range, from find_gaps's gaps, which lie within that range; null if an instant has too few places.
-- Of the stock it uses only where its blocks and lanes end.
--
-- It sweeps through the range. It stops at the start, and then at each instant at which a rectangle that it has cut ends early.
create function fn.stitch(needs fn.need[], s booking.stock, gaps fn.gap[]) returns fn.rectangle[]
language plpgsql as $$
declare
  since      constant timestamptz := needs[1].starts_at;
  until      constant timestamptz := needs[1].ends_at;
  gap_starts constant timestamptz[] := array(select starts_at from unnest(gaps));
  instant    timestamptz := since;
  due        fn.need[] := needs;  -- the needs that start at the instant
  later      fn.need[];           -- and those that start after it
  open_gaps  fn.gap[];            -- the places that are free at the instant, and not cut yet
  opened     integer := 0;        -- how many of the gaps have been added to those
  started    integer;
  cut        fn.rectangle[];
  x          fn.rectangle;
  rectangles fn.rectangle[];
begin
  while due is not null loop
    -- Add the gaps that have started since the last stop, and drop those that have ended. Of equal ranks the longest goes first.
    started := width_bucket(instant, gap_starts);  -- a binary search: how many start at the instant or before it
    open_gaps := array(
      select gap from unnest(open_gaps || gaps[opened + 1 : started]) gap where ends_at > instant order by rank, ends_at desc, tie_breaker);
    opened := started;

    select result.gaps, result.rectangles into open_gaps, cut from fn.cut_rectangles(due, s, open_gaps) result;
    if cut is null then
      return null;
    end if;
    foreach x in array cut loop
      rectangles := rectangles || x;
      if x.ends_at < until then
        later := later || fn.need_like(x, x.ends_at, until);  -- as many places as x has, for the rest of the range
      end if;
    end loop;

    instant := (select min(starts_at) from unnest(later));
    select array_agg(need) filter (where starts_at = instant), array_agg(need) filter (where starts_at > instant)
    into due, later from unnest(later) need;
  end loop;

  -- Tell other buyers which lanes these are in. The rectangles are stored later, by insert_rectangles.
  perform fn.leave_marks(s.tenant, s.name, lane, since)
  from (select distinct generate_series(fn.lane_of(s, first_place), fn.lane_of(s, end_place - 1)) from unnest(rectangles)) lanes (lane);
  return rectangles;
end $$;
