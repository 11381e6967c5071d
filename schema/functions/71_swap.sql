-- Two reservations trade rooms, times or both. Each keeps its own buffers and
-- deadline. See exchange for why no third caller gets in between.
create or replace function booking.swap(
  a booking.attempt, x_id bigint, x_version integer, y_id bigint, y_version integer, rooms boolean, times boolean)
returns json language plpgsql as $$
declare
  first    booking.reservation := booking.lock(a, least(x_id, y_id));
  second   booking.reservation := booking.lock(a, greatest(x_id, y_id));
  as_of    timestamptz := booking.clock(a.frozen_now);
  old      booking.reservation[] := case when x_id < y_id then array[first, second] else array[second, first] end;
  swapped  booking.reservation[] := '{}';
  r        booking.reservation;
  other    booking.reservation;
  claims   booking.reservation_room[] := '{}';
  conflict json;
begin
  perform booking.require_live(old[1], x_version, as_of);
  perform booking.require_live(old[2], y_version, as_of);

  for i in 1 .. 2 loop
    r := old[i];
    other := old[3 - i];
    if times then
      r.starts_at := other.starts_at;
      r.ends_at := other.ends_at;
    end if;
    if rooms then
      r.choice := null;
    end if;
    r := booking.save(old[i], r, 'swapped', as_of);
    swapped := swapped || r;
    claims := claims || booking.claims(r, booking.rooms_of(case when rooms then other else r end), as_of);
  end loop;

  conflict := coalesce(
    booking.first_conflict(claims, array[x_id, y_id]),
    (select c.conflict from booking.collisions(claims) c limit 1));
  if conflict is not null then
    perform booking.refuse('already_booked', conflict);
  end if;
  perform booking.exchange(a, array[x_id, y_id], claims);
  return json_build_array(booking.show(swapped[1], as_of), booking.show(swapped[2], as_of));
end $$;
