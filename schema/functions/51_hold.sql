-- Holds. A hold's room rows carry its deadline, and the constraint ignores them
-- for any row written after it. To confirm or extend a hold is therefore to take
-- its rooms again with a longer lifetime: if a rival got in after the deadline,
-- the constraint refuses, whatever this transaction's clock said.

create or replace function booking.require_hold(r booking.reservation) returns void
language plpgsql as $$
begin
  if r.held_until is null then
    perform booking.refuse('not_held');
  end if;
end $$;

-- With late, a hold that has expired may take its rooms again, or pick others.
create or replace function booking.confirm(a booking.attempt, id bigint, version integer, late boolean)
returns json language plpgsql as $$
declare
  old    booking.reservation := booking.lock(a, id);
  r      booking.reservation := old;
  as_of  timestamptz := booking.clock(a.frozen_now);
  status text := booking.status(r.held_until, r.cancelled_at, as_of);
begin
  if version is null and status = 'confirmed' then
    return booking.replayed(r, as_of);
  elsif not (late and status = 'expired') then
    perform booking.require_live(r, version, as_of);
    perform booking.require_hold(r);
  elsif (r.last_event, r.version - 1) is distinct from ('expired', version) then
    -- The version from before Reap is good too: the caller need not know of Reap.
    perform booking.require_version(r, version);
  end if;

  r.held_until := null;
  r.cancelled_at := null;
  r.choice := null;
  return booking.retake(a, old, r, null,
    case when status = 'expired' then old.choice || '{"keep": true}' end, 'confirmed', as_of);
end $$;

create or replace function booking.extend_hold(a booking.attempt, id bigint, version integer, hold interval)
returns json language plpgsql as $$
declare
  old   booking.reservation := booking.lock(a, id);
  r     booking.reservation := old;
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  perform booking.require_live(r, version, as_of);
  perform booking.require_hold(r);
  r.held_until := greatest(r.held_until, as_of + hold);
  return booking.retake(a, old, r, null, null, 'extended', as_of);
end $$;

create or replace function booking.release(a booking.attempt, id bigint) returns json
language plpgsql as $$
declare
  r     booking.reservation := booking.lock(a, id);
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  perform booking.require_hold(r);
  if booking.status(r.held_until, r.cancelled_at, as_of) <> 'held' then
    return booking.replayed(r, as_of);
  end if;
  return booking.finish(r, 'released', as_of);
end $$;

-- Ends lapsed holds, of every tenant. It passes over any that is locked, and no
-- booker waits for it, as the constraint already ignores the rows that it changes.
create or replace function booking.reap_v1(p_now timestamptz, p_limit bigint) returns json
language plpgsql as $$
declare
  as_of  timestamptz := booking.clock(p_now);
  lapsed record;
  r      booking.reservation;
  reaped json[] := '{}';
begin
  for lapsed in
    select tenant, id, version from booking.reservation
    where held_until <= as_of and cancelled_at is null order by held_until
  loop
    select * into r from booking.reservation
    where tenant = lapsed.tenant and id = lapsed.id and version = lapsed.version
    for no key update skip locked;
    continue when not found;
    reaped := reaped || booking.finish(r, 'expired', r.held_until);
    exit when cardinality(reaped) = p_limit;
  end loop;
  return json_build_object('ok', reaped);
end $$;
