-- Series. Each date is an ordinary reservation that carries its series' ID, which
-- is the ID of the first date booked.
--
-- A whole series is one attempt, never a subtransaction a date: past 64 of those
-- in one transaction the whole server slows. A date that is lost to a rival starts
-- the attempt over, and the next one sees that date as a clash.

create or replace function booking.clash(r booking.reservation, conflict json) returns json
language sql stable as $$
  select json_build_object('date', booking.range_json(r.starts_at, r.ends_at), 'conflict', conflict)
$$;

create or replace function booking.require_disjoint(field text, claims booking.reservation_room[]) returns void
language plpgsql as $$
begin
  if exists (select from booking.collisions(claims)) then
    perform booking.refuse_invalid(field, 'would make the series overlap itself, counting its buffers');
  end if;
end $$;

-- r has what the dates share. The request is {"dates": [ranges in order], "skip": boolean}.
create or replace function booking.book_series(a booking.attempt, r booking.reservation, rooms text[], request jsonb)
returns json language plpgsql as $$
declare
  key      text := r.idempotency_key;
  digest   text := r.request_digest;
  date     jsonb;
  claim    booking.reservation_room;
  own      booking.reservation_room[];
  claims   booking.reservation_room[] := '{}';
  conflict json;
  clashes  json[] := '{}';
  free     tstzrange[] := '{}';
  booked   json[] := '{}';
begin
  for date in select jsonb_array_elements(request -> 'dates') loop
    r.starts_at := date ->> 'start';
    r.ends_at := date ->> 'end';
    own := booking.claims(r, rooms, r.created_at);
    foreach claim in array own loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list for each date
    end loop;
    conflict := booking.first_conflict(own);
    if conflict is null then
      free := free || tstzrange(r.starts_at, r.ends_at);
    else
      clashes := clashes || booking.clash(r, conflict);
    end if;
  end loop;
  perform booking.require_disjoint('dates', claims);
  if cardinality(free) = 0 or cardinality(clashes) > 0 and not (request ->> 'skip')::boolean then
    perform booking.refuse('clashes', to_json(clashes));
  end if;

  claims := '{}';
  r.idempotency_key := null;
  r.request_digest := null;
  for i in 1 .. cardinality(free) loop
    r.starts_at := lower(free[i]);
    r.ends_at := upper(free[i]);
    -- The last date has the key, as it is the last to be purged.
    if i = cardinality(free) and key is not null then
      r.idempotency_key := key;
      r.request_digest := digest;
      r.series_skipped := to_jsonb(clashes);
    end if;
    r.id := booking.insert(r);
    if i = 1 then
      r.series_id := r.id;
      update booking.reservation set series_id = r.id where tenant = r.tenant and id = r.id;
    end if;
    foreach claim in array booking.claims(r, rooms, r.created_at) loop
      claims := claims || claim;
    end loop;
    booked := booked || json_build_object('id', r.id, 'series', r.series_id,
      'created_at', booking.micros(r.created_at), 'during', booking.range_json(r.starts_at, r.ends_at));
  end loop;
  -- A loss that now shows as a clash is progress, and must not count towards take's limit.
  a.lost := a.lost[:greatest(1, cardinality(a.lost) - cardinality(clashes))];
  perform booking.take(a, claims);
  return json_build_object('dates', booked, 'skipped', clashes);
end $$;

-- The reply to a repeated book_series: every date as it now stands; null if all have ended.
create or replace function booking.replayed_series(keyed booking.reservation, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  r     booking.reservation;
  dates json[] := '{}';
  live  boolean := false;
begin
  for r in
    select * from booking.reservation where tenant = keyed.tenant and series_id = keyed.series_id order by starts_at, id
  loop
    dates := dates || booking.replayed(r, as_of);
    live := live or booking.status(r.held_until, r.cancelled_at, as_of) in ('held', 'confirmed');
  end loop;
  return case when live then json_build_object('dates', dates, 'skipped', keyed.series_skipped) end;
end $$;

-- The IDs of "this and following", sorted: this date, and those of its series
-- that are not cancelled and start no earlier.
create or replace function booking.following_ids(p_tenant text, p_id bigint) returns bigint[]
language plpgsql stable as $$
declare
  this booking.reservation;
begin
  select * into this from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    perform booking.refuse('not_found');
  elsif this.series_id is null then
    perform booking.refuse_invalid('id', 'is not a date of a series');
  end if;
  return array(
    select id from booking.reservation
    where tenant = p_tenant and series_id = this.series_id
      and (id = p_id or starts_at >= this.starts_at and cancelled_at is null)
    order by id + 0);  -- plain "id" would tempt the planner to walk all of the tenant's IDs
end $$;

-- Locks this and following, in the order of their IDs, and returns the live ones in order of time.
create or replace function booking.lock_following(a booking.attempt, this bigint, version integer)
returns booking.reservation[] language plpgsql as $$
declare
  ids   bigint[] := booking.following_ids(a.tenant, this);
  id    bigint;
  r     booking.reservation;
  dates booking.reservation[] := '{}';
  as_of timestamptz;
begin
  foreach id in array ids loop
    r := booking.lock(a, id);
    if id = this then
      -- Expiry before the version, as in require_live.
      if booking.status(r.held_until, r.cancelled_at, booking.clock(a.frozen_now)) = 'expired' then
        perform booking.refuse('hold_expired');
      end if;
      perform booking.require_version(r, version);
    end if;
    dates := dates || r;
  end loop;
  -- Whoever held those locks may have moved dates past this one.
  if booking.following_ids(a.tenant, this) <> ids then
    perform booking.start_over('');
  end if;
  as_of := booking.clock(a.frozen_now);
  return array(
    select d from unnest(dates) d
    where booking.status(d.held_until, d.cancelled_at, as_of) in ('held', 'confirmed') order by d.starts_at, d.id);
end $$;

create or replace function booking.cancel_series(a booking.attempt, this bigint, version integer) returns json
language plpgsql as $$
declare
  dates     booking.reservation[] := booking.lock_following(a, this, version);
  as_of     timestamptz := booking.clock(a.frozen_now);
  r         booking.reservation;
  cancelled json[] := '{}';
begin
  foreach r in array dates loop
    continue when r.held_until <= as_of;  -- it lapsed just now, and is Reap's
    cancelled := cancelled || booking.finish(r, 'cancelled', as_of);
  end loop;
  return to_json(cancelled);
end $$;

-- Adds shift to the time on a zone's clocks. As in package calendar, a time that
-- the clocks skip shifts forward, and one that they repeat takes the first.
create or replace function booking.shifted(instant timestamptz, shift interval, zone text) returns timestamptz
language plpgsql stable as $$
declare
  wall    timestamp := (instant at time zone zone) + shift;
  -- PostgreSQL takes the second of two. This is the first, if the offset of a day earlier still holds.
  earlier timestamptz := ((wall - interval '24 hours') at time zone zone) + interval '24 hours';
begin
  return case
    when shift = interval '0' then instant
    when earlier at time zone zone = wall then least(earlier, wall at time zone zone)
    else wall at time zone zone
  end;
end $$;

create or replace function booking.require_zone(zone text) returns void
language plpgsql as $$
begin
  perform now() at time zone zone;
exception when invalid_parameter_value then
  perform booking.refuse_invalid('Zone', 'is not known to the database server');
end $$;

-- A null length or null rooms keep each date's own.
create or replace function booking.move_series(
  a booking.attempt, this bigint, version integer, shift interval, zone text, length interval, rooms text[])
returns json language plpgsql as $$
declare
  dates    booking.reservation[] := booking.lock_following(a, this, version);
  as_of    timestamptz := booking.clock(a.frozen_now);
  ids      bigint[] := array(select d.id from unnest(dates) d);
  old      booking.reservation;
  r        booking.reservation;
  moved    booking.reservation[] := '{}';
  claim    booking.reservation_room;
  claims   booking.reservation_room[] := '{}';
  conflict json;
  clashes  json[] := '{}';
begin
  if cardinality(dates) = 0 then
    perform booking.refuse('cancelled');
  end if;
  perform booking.require_zone(zone);
  foreach old in array dates loop
    r := old;
    r.starts_at := booking.shifted(old.starts_at, shift, zone);
    -- In UTC, where every day has 24 hours.
    r.ends_at := ((r.starts_at at time zone 'UTC') + coalesce(length, old.ends_at - old.starts_at)) at time zone 'UTC';
    if r.starts_at <= '0001-01-01Z' or r.ends_at >= '10000-01-01Z' then
      perform booking.refuse_invalid('SeriesChange', 'would put a date outside the years 1 to 9999');
    end if;
    if rooms is not null then
      r.choice := null;
    end if;
    r := booking.save(old, r, 'moved', as_of);
    moved := moved || r;
    foreach claim in array booking.claims(r, coalesce(rooms, booking.rooms_of(r)), as_of) loop
      claims := claims || claim;
    end loop;
  end loop;

  -- First, as each of a thousand dates that overlap would step over all the others.
  perform booking.require_disjoint('SeriesChange', claims);
  foreach r in array moved loop
    conflict := booking.first_conflict(booking.claims(r, coalesce(rooms, booking.rooms_of(r)), as_of), ids);
    if conflict is not null then
      clashes := clashes || booking.clash(r, conflict);
    end if;
  end loop;
  if cardinality(clashes) > 0 then
    perform booking.refuse('clashes', to_json(clashes));
  end if;

  perform booking.exchange(a, ids, claims);
  return to_json(array(select booking.show(m, as_of) from unnest(moved) m));
end $$;
