-- Taking rooms. Every write comes through here, but for a plain booking that
-- meets no trouble, for which book_v1 takes the same steps itself.
--
-- An exclusion constraint inserts first and checks afterwards, so two plain
-- INSERTs of one slot each wait for the other until deadlock_timeout. With ON
-- CONFLICT a row waits before it is in the index, so the wait is one way. All
-- writers take their rows in (room, start) order, and give up old rows only
-- when they have no more to take, so no cycle of waits can form.

-- A claim is a room row that is not stored yet. These are the claims of r.
create or replace function booking.claims(r booking.reservation, rooms text[], as_of timestamptz)
returns booking.reservation_room[] language plpgsql stable as $$
declare
  room   text;
  before interval := r.buffer_before;
  after  interval := r.buffer_after;
  claims booking.reservation_room[] := '{}';
begin
  foreach room in array rooms loop
    if r.room_buffers is not null then
      before := booking.buffer(r.room_buffers, room, 'before', r.buffer_before);
      after := booking.buffer(r.room_buffers, room, 'after', r.buffer_after);
    end if;
    claims := claims || row(
      r.id, r.starts_at - before, r.ends_at + after,
      least(as_of, r.held_until - interval '1 microsecond'),  -- a lifetime is never empty
      r.held_until, r.version, r.cancelled_at is null, true, r.tenant, room, r.pool
    )::booking.reservation_room;
  end loop;
  return claims;
end $$;

create or replace function booking.conflict(room text, blocker bigint, starts_at timestamptz, ends_at timestamptz)
returns json language sql stable as $$
  select json_build_object('room', room, 'with', blocker, 'during', booking.range_json(starts_at, ends_at))
$$;

-- The first conflict between the claims and a committed row, or null. It never
-- waits, and it is only a shortcut: the constraint has the last word.
create or replace function booking.first_conflict(claims booking.reservation_room[], ignore bigint[] default '{}')
returns json language plpgsql as $$
declare
  claim booking.reservation_room;
  first booking.reservation_room;
begin
  foreach claim in array claims loop
    select * into first from booking.reservation_room rr
    where rr.tenant = claim.tenant and rr.room = claim.room and rr.ends_at > claim.starts_at
      and booking.live(rr.active, rr.held_until, claim.live_from)
      and (rr.starts_at >= claim.ends_at or rr.reservation_id <> all (ignore))
    order by rr.ends_at limit 1;

    if first.starts_at < claim.ends_at and claim.active then
      -- If the row has changed since the snapshot, locking it raises 40001.
      if booking.snapshot_may_be_stale() then
        perform from booking.reservation_room rr
        where rr.tenant = first.tenant and rr.reservation_id = first.reservation_id and rr.room = first.room
        for share skip locked;
      end if;
      return booking.conflict(first.room, first.reservation_id, first.starts_at, first.ends_at);
    end if;
  end loop;
  return null;
end $$;

create or replace function booking.require_free(claims booking.reservation_room[], ignore bigint[] default '{}')
returns void language plpgsql as $$
declare
  conflict json := booking.first_conflict(claims, ignore);
begin
  if conflict is not null then
    perform booking.refuse('already_booked', conflict);
  end if;
end $$;

-- The claims that overlap an earlier claim of the same list, each with that conflict.
create or replace function booking.collisions(claims booking.reservation_room[])
returns table (reservation_id bigint, conflict json) language sql stable as $$
  select (claim).reservation_id,
    booking.conflict((earlier).room, (earlier).reservation_id, (earlier).starts_at, (earlier).ends_at)
  from (
    select c as claim, lag(c) over (partition by c.room order by c.starts_at, c.reservation_id) as earlier
    from unnest(claims) c
    where c.active
  ) pairs
  where (earlier).ends_at > (claim).starts_at
$$;

create or replace function booking.in_room_order(claims booking.reservation_room[])
returns setof booking.reservation_room language sql immutable as $$
  select * from unnest(claims) order by room, starts_at
$$;

-- Stores the claims, waiting for any open transaction that overlaps one. If
-- that transaction commits, the attempt starts over: the next one names the
-- blocker, or finds that it was a hold which has lapsed meanwhile.
--
-- Claims that were made before their reservation was stored get its new_id.
create or replace function booking.take(a booking.attempt, claims booking.reservation_room[], new_id bigint default null)
returns void language plpgsql as $$
declare
  claim booking.reservation_room;
  taken integer;
begin
  if cardinality(claims) > 1 then
    -- One statement is cheaper, but cannot limit each wait or say which room it lost.
    if a.deadline is null and a.lost = '{}' and not booking.distributed() then
      insert into booking.reservation_room
      select coalesce(new_id, reservation_id), starts_at, ends_at, live_from, held_until, version, active, guard,
        tenant, room, pool
      from booking.in_room_order(claims)
      on conflict on constraint no_overlap do nothing;
      get diagnostics taken = row_count;
      if taken < cardinality(claims) then
        perform booking.start_over('');
      end if;
      return;
    end if;
    claims := array(select c from booking.in_room_order(claims) c);
  end if;

  foreach claim in array claims loop
    if a.deadline is not null then
      perform booking.limit_wait(a.deadline);
    end if;
    claim.reservation_id := coalesce(new_id, claim.reservation_id);
    insert into booking.reservation_room values (
      claim.reservation_id, claim.starts_at, claim.ends_at, claim.live_from, claim.held_until, claim.version,
      claim.active, claim.guard, claim.tenant, claim.room, claim.pool)
    on conflict on constraint no_overlap do nothing;
    continue when found;

    -- A blocker that no attempt can see, as after the clock is set back, must not loop for ever.
    if cardinality(array_positions(a.lost, claim.room)) > 10 + cardinality(claims) then
      perform booking.refuse('already_booked', booking.conflict(claim.room, 0, claim.starts_at, claim.ends_at));
    end if;
    perform booking.start_over(claim.room);
  end loop;
end $$;

-- Replaces the rows of several reservations that may want each other's time.
--
-- Here the old rows have to go first. A deleted row blocks rivals until the
-- commit, so nobody gets in between. Going room by room keeps to the common
-- order between rooms; within one room it cannot, so this can deadlock with a
-- rival that takes several ranges of that room at the same moment.
create or replace function booking.exchange(a booking.attempt, ids bigint[], claims booking.reservation_room[])
returns void language plpgsql as $$
declare
  old_rooms text[] := array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = a.tenant and rr.reservation_id = any (ids));
  step record;
begin
  for step in
    select room, coalesce(wanted.claims, '{}') as claims
    from unnest(old_rooms) room
    full join (select c.room, array_agg(c) as claims from unnest(exchange.claims) c group by c.room) wanted using (room)
    order by room collate "C"
  loop
    delete from booking.reservation_room rr
    where rr.tenant = a.tenant and rr.reservation_id = any (ids) and rr.room = step.room;
    perform booking.take(a, step.claims);
  end loop;
end $$;
