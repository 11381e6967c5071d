-- Moving and cancelling.
--
-- A move takes its new rows before it gives up the old. It therefore never
-- waits while a rival waits for what it has given up, and two moves into each
-- other's time are both refused rather than deadlocked.

-- Saves r as the next version of old, in the given rooms or in those picked from a choice.
create or replace function booking.retake(
  a booking.attempt, old booking.reservation, r booking.reservation,
  rooms text[], choice jsonb, event text, as_of timestamptz)
returns json language plpgsql as $$
begin
  if choice is not null then
    rooms := booking.choose(a, r, choice, booking.rooms_of(old), as_of);
    r.pool := choice ->> 'pool';
    r := booking.save(old, r, event, as_of);
    perform booking.take_chosen(a, booking.claims(r, rooms, as_of));
  else
    rooms := coalesce(rooms, booking.rooms_of(old));
    -- A live hold has its rooms already. If it lapses during this call and a rival
    -- gets in, take starts over, and the next attempt finds it expired.
    if event = 'moved' or booking.status(old.held_until, old.cancelled_at, as_of) = 'expired' then
      perform booking.require_free(booking.claims(r, rooms, as_of), array[r.id]);
    end if;
    r := booking.save(old, r, event, as_of);
    perform booking.take(a, booking.claims(r, rooms, as_of));
  end if;

  delete from booking.reservation_room where tenant = r.tenant and reservation_id = r.id and version <> r.version;
  return booking.show(r, as_of);
end $$;

-- A null argument keeps what is there.
create or replace function booking.move(
  a booking.attempt, id bigint, version integer,
  starts_at timestamptz, ends_at timestamptz, rooms text[], choice jsonb)
returns json language plpgsql as $$
declare
  old   booking.reservation := booking.lock(a, id);
  r     booking.reservation := old;
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  perform booking.require_live(r, version, as_of);
  r.starts_at := coalesce(starts_at, r.starts_at);
  r.ends_at := coalesce(ends_at, r.ends_at);
  if r.held_until is not null and rooms is null then
    r.choice := coalesce(choice, r.choice);
  else
    r.choice := null;
  end if;
  return booking.retake(a, old, r, rooms, choice, 'moved', as_of);
end $$;

-- Ends a locked reservation. Its room rows stay, as the record of which rooms it had.
create or replace function booking.finish(old booking.reservation, event text, as_of timestamptz)
returns json language plpgsql as $$
declare
  r booking.reservation := old;
begin
  r.cancelled_at := as_of;
  r := booking.save(old, r, event, as_of);
  update booking.reservation_room set active = false where tenant = r.tenant and reservation_id = r.id;
  return booking.show(r, as_of);
end $$;

create or replace function booking.cancel(a booking.attempt, id bigint, version integer) returns json
language plpgsql as $$
declare
  r     booking.reservation := booking.lock(a, id);
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  if version is null and booking.status(r.held_until, r.cancelled_at, as_of) = 'cancelled' then
    return booking.replayed(r, as_of);
  end if;
  perform booking.require_live(r, version, as_of);
  return booking.finish(r, 'cancelled', as_of);
end $$;
