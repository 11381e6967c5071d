-- Stitching a booking together from gaps, when too few places are free throughout.
--
-- The edges of all rectangles cut the places into strips, and a gap is a stretch of time in
-- which a strip is free. At the start the booking takes the gaps that last longest, and
-- whenever one ends it takes others. At each such instant every free place that it does not
-- have yet is in some gap, so it fails only at an instant with too few.

-- Null if there is such an instant. It reads one snapshot.
create or replace function booking.stitch_places(
  r booking.reservation, as_of timestamptz, ignore bigint[], planned booking.reservation_stock[])
returns booking.reservation_stock[] language plpgsql stable as $$
declare
  during     constant tstzrange := booking.stock_range(r);
  blockers   constant booking.reservation_stock[] := array(select x from booking.live_rectangles(r, as_of, ignore) x) || planned;
  s          booking.stock;
  edges      integer[];
  gap_starts timestamptz[];
  gap_ends   timestamptz[];
  gap_first  integer[];  -- its first place that is still to be had
  gap_end    integer[];
  gap        integer;
  instant    timestamptz := lower(during);
  needed     integer := r.quantity;
  width      integer;
  marked     boolean;
  rectangles booking.reservation_stock[];
begin
  select * into s from booking.stock where tenant = r.tenant and name = r.stock;
  edges := array(
    select edge from unnest(blockers), unnest(array[first_place, end_place]) edge where edge < s.places
    union select generate_series(0, s.places - 1, booking.block_size())
    union select s.places
    order by 1);
  select array_agg(lower(free)), array_agg(upper(free)), array_agg(edges[strip]), array_agg(edges[strip + 1])
  into gap_starts, gap_ends, gap_first, gap_end
  from (
    select strip, range_agg(busy) as busy from (
      select generate_series(width_bucket(first_place, edges), width_bucket(least(end_place, s.places) - 1, edges)) as strip,
        tstzrange(starts_at, ends_at) as busy
      from unnest(blockers) where first_place < s.places
      union all
      select generate_series(1, cardinality(edges) - 1), 'empty') pieces
    group by strip) strips, unnest(multirange(during) - busy) free;

  while instant < upper(during) loop
    for gap in
      select n from unnest(gap_starts, gap_ends, gap_first, gap_end) with ordinality g (starts_at, ends_at, first_place, end_place, n)
      where starts_at <= instant and ends_at > instant and first_place < end_place
      order by booking.is_marked(booking.lane_mark(s, first_place / booking.lane_width(s))), ends_at desc, random()
      limit needed
    loop
      width := least(needed, gap_end[gap] - gap_first[gap]);
      marked := booking.try_mark(booking.lane_mark(s, gap_first[gap] / booking.lane_width(s)));
      rectangles := rectangles || booking.new_rectangle(
        r, int4range(gap_first[gap], gap_first[gap] + width), tstzrange(instant, gap_ends[gap]), as_of);
      gap_first[gap] := gap_first[gap] + width;
      needed := needed - width;
      exit when needed = 0;
    end loop;
    if needed > 0 then
      return null;
    end if;
    select ends_at, sum(end_place - first_place) into instant, needed from unnest(rectangles)
    where ends_at > instant group by ends_at order by ends_at limit 1;
  end loop;
  return rectangles;
end $$;
