-- Changing "this and following": one date of a series, and those that start no
-- earlier. They are locked in the order of their IDs, and changed as one set.

-- The IDs of this date and the following ones, sorted. Cancelled dates are left out, except for this date itself.
create function fn.following_ids(p_tenant text, p_id bigint) returns bigint[]
language plpgsql stable as $$
declare
  this booking.reservation;
begin
  select * into this from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    perform fn.refuse('not_found', fn.id_facts(p_id));
  elsif this.series_id is null then
    perform fn.refuse_invalid(p_id, 'id', 'is not a date of a series');
  end if;
  return array(
    select id from booking.reservation
    where tenant = p_tenant and series_id = this.series_id
      and (id = p_id or starts_at >= this.starts_at and fn.status(held_until, cancelled_at, null) <> 'cancelled')
    order by id + 0);  -- plain "id" would tempt the planner to walk all of the tenant's IDs
end $$;

-- Locks this and following. Returns those that have one of the statuses at as_of, in order of time.
create function fn.lock_following_dates(
  c fn.caller, p_id bigint, statuses text[], out dates fn.draft[], out as_of timestamptz)
language plpgsql as $$
declare
  locked constant fn.draft[] := fn.lock_reservations(c.tenant, fn.following_ids(c.tenant, p_id));
  -- Whoever held those locks may have moved dates past this one, or cancelled or purged some.
  ids    constant bigint[] := fn.following_ids(c.tenant, p_id);
  missed constant bigint[] := array(select unnest(ids) except select id from unnest(locked));
begin
  if missed <> '{}' then
    perform fn.try_again(fn.refusal('busy', fn.id_facts(p_id)));
  end if;
  as_of := fn.clock(c.frozen_now);
  dates := array(
    select d from unnest(locked) d
    where d.id = any (ids) and fn.status(d.held_until, d.cancelled_at, as_of) = any (statuses) order by d.starts_at, d.id);
end $$;

create function fn.do_cancel_series(c fn.caller, o fn.cancel_series) returns json
language plpgsql as $$
declare
  locked record := fn.lock_following_dates(c, o.id, '{held,confirmed,expired}');
begin
  perform fn.require_late_version(fn.lock_reservation(c.tenant, o.id), o.version);
  perform fn.end_all(c, locked.dates, 'cancelled', locked.as_of);
  return to_json(fn.reservations_json(c.tenant, array(select id from unnest(locked.dates)), locked.as_of));
end $$;

-- Adds shift to the time on a zone's clocks. As in package calendar, a time that
-- the clocks skip shifts forward, and one that they repeat takes the first.
create function fn.shifted(instant timestamptz, shift interval, zone text) returns timestamptz
language plpgsql stable as $$
declare
  wall    timestamp := (instant at time zone zone) + shift;
  -- PostgreSQL reads a repeated time as its second instant. This is the first, if the offset of a day earlier still holds.
  earlier timestamptz := ((wall - interval '24 hours') at time zone zone) + interval '24 hours';
begin
  return case
    when shift = interval '0' then instant
    when earlier at time zone zone = wall then least(earlier, wall at time zone zone)
    else wall at time zone zone
  end;
end $$;

create function fn.require_zone(zone text) returns void
language plpgsql as $$
begin
  perform now() at time zone zone;
exception when invalid_parameter_value then
  perform fn.refuse_invalid(null, 'Zone', 'is not known to the database server');
end $$;

create function fn.do_move_series(c fn.caller, o fn.move_series) returns json
language plpgsql as $$
declare
  locked    record := fn.lock_following_dates(c, o.id, '{held,confirmed}');
  r         fn.draft;
  lasts     interval;
  moved     fn.draft[];
  claim     fn.claim;
  claims    fn.claim[];
  conflicts fn.conflict[];
  ids       bigint[];
begin
  perform fn.require_unexpired(fn.lock_reservation(c.tenant, o.id), o.version, locked.as_of);
  if cardinality(locked.dates) = 0 then
    perform fn.refuse('cancelled', fn.id_facts(o.id));
  end if;
  perform fn.require_zone(o.zone);
  foreach r in array locked.dates loop
    lasts := coalesce(o.length, r.ends_at - r.starts_at);
    r.starts_at := fn.shifted(r.starts_at, o.shift, o.zone);
    r.ends_at := ((r.starts_at at time zone 'UTC') + lasts) at time zone 'UTC';  -- where every day has 24 hours
    if r.starts_at <> fn.nearest_valid(r.starts_at) or r.ends_at <> fn.nearest_valid(r.ends_at) then
      perform fn.refuse_invalid(null, 'SeriesChange', 'would put a date outside the years 1 to 9999');
    end if;
    r.choice := case when o.rooms is not null then '{}'::jsonb end;
    moved := moved || r;
    ids := ids || r.id;
    foreach claim in array fn.claims_of(r, coalesce(o.rooms, fn.require_rooms(r)), locked.as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list for each date
    end loop;
  end loop;

  perform fn.require_dates_disjoint('SeriesChange', claims);
  conflicts := fn.relocate(c, moved, claims, 'moved', locked.as_of);
  if conflicts is not null then
    perform fn.refuse('clashes', fn.clashes_json(moved, fn.blockers_by_number(conflicts)));
  end if;
  return to_json(fn.reservations_json(c.tenant, ids, locked.as_of));
end $$;
