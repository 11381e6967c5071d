-- Picking rooms from a choice: {"pool" or "among", "count", "with"}.
--
-- "Sold out" is said only when one snapshot shows too few rooms free. A room
-- that an open transaction is taking looks free, so a caller waits for it rather
-- than be refused, and gets it if that transaction rolls back.
--
-- Pickers mark their rooms with an advisory lock, so that the next one can pass
-- over them. That is only a hint, and other writers leave none, so a picker gives
-- a room one millisecond and then tries the next. When all are contested it goes
-- round them, waiting ten times as long each time round.

create or replace function booking.define_pool(a booking.attempt, p_name text, p_rooms text[]) returns void
language plpgsql as $$
begin
  insert into booking.pool (tenant, name, rooms) values (a.tenant, p_name, p_rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
end $$;

-- The rooms that {"pool"} or {"among"} names, best first; null for an unknown pool.
create or replace function booking.candidates(p_tenant text, source jsonb) returns text[]
language plpgsql stable as $$
declare
  p_name text := source ->> 'pool';
begin
  if p_name is null then
    return booking.names(source -> 'among');
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_name);
end $$;

-- A cursor over the candidates that r could have, in their order. It reads one
-- snapshot, and only as far as it is fetched.
create or replace function booking.free_rooms(r booking.reservation, candidates text[], as_of timestamptz)
returns refcursor language plpgsql stable as $$
declare
  free refcursor;
begin
  open free no scroll for
    select c.room from unnest(candidates) with ordinality c (room, rank)
    where r.ends_at + booking.buffer(r.room_buffers, c.room, 'after', r.buffer_after) <= coalesce((
      select rr.starts_at from booking.reservation_room rr
      where rr.tenant = r.tenant and rr.room = c.room
        and rr.ends_at > r.starts_at - booking.buffer(r.room_buffers, c.room, 'before', r.buffer_before)
        and booking.live(rr.active, rr.held_until, as_of) and rr.reservation_id is distinct from r.id
      order by rr.ends_at limit 1), 'infinity')
    order by c.rank;
  return free;
end $$;

-- A quick proof that no room of a pool is free, for the losers of a rush. False
-- proves nothing. Rooms are taken in order, so it is tried only if the last is
-- taken. One scan then finds the rooms that were picked from this pool, at a
-- fraction of a descent each, and only the others are looked up.
create or replace function booking.plainly_sold_out(
  p_tenant text, p_starts_at timestamptz, p_ends_at timestamptz, choice jsonb, as_of timestamptz)
returns boolean language plpgsql stable as $$
declare
  p_pool  text := choice ->> 'pool';
  horizon timestamptz := p_ends_at + (p_ends_at - p_starts_at);  -- keeps the scans out of the rest of the calendar
begin
  if p_pool is null or choice ? 'with' or booking.snapshot_may_be_stale() then
    return false;
  end if;
  return coalesce((
    with taken as not materialized (
      select room, pool, active from booking.reservation_room
      where tenant = p_tenant and ends_at > p_starts_at and ends_at <= horizon and starts_at < p_ends_at
        and (held_until is null or held_until > as_of)
    )
    -- "active is true" keeps the scan by pool off the index by room.
    select exists (select from taken where active and room = rooms[cardinality(rooms)]) and not exists (
      select from (select unnest(rooms) except all select room from taken where active is true and pool = p_pool) others (room)
      where not exists (select from taken where active and room = others.room offset 0))
    from booking.pool where tenant = p_tenant and name = p_pool), false);
end $$;

-- Whether no other picker has marked the room; if so, it is now marked. Rooms
-- share 4,096 marks, so that one long transaction cannot fill the lock table.
create or replace function booking.mark(tenant text, room text) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock(x'626f6f6b'::integer, hashtext(tenant || '/' || room) & 4095)
$$;

-- The rooms for r, sorted, preferring those that it has. With "keep" in the choice,
-- those are candidates even if the pool has dropped them.
create or replace function booking.choose(
  a booking.attempt, r booking.reservation, choice jsonb, has text[], as_of timestamptz)
returns text[] language plpgsql as $$
declare
  wanted     integer := choice ->> 'count';
  fixed      text[] := coalesce(booking.names(choice -> 'with'), '{}');
  candidates text[] := booking.candidates(a.tenant, choice);
  free       refcursor;
  room       text;
  picked     text[] := '{}';
  marked     text[] := '{}';  -- by another picker, though perhaps for another time
  tried      text[] := a.lost || a.contested;
  retried    text[] := '{}';
begin
  if candidates is null then
    perform booking.refuse('unknown_pool');
  end if;
  if fixed <> '{}' or has <> '{}' then
    perform booking.require_free(booking.claims(r, fixed, as_of), array_remove(array[r.id], null));
    candidates := array(
      select c.room from unnest(candidates || case when choice ? 'keep' then has end) with ordinality c (room, rank)
      where c.room <> all (fixed) group by c.room order by c.room <> all (has), min(c.rank));
  end if;

  free := booking.free_rooms(r, candidates, as_of);
  while cardinality(picked) < wanted loop
    fetch free into room;
    exit when not found;
    if room = any (tried) then
      retried := retried || room;
    elsif booking.mark(a.tenant, room) or room = any (has) then
      picked := picked || room;
    else
      marked := marked || room;
    end if;
  end loop;
  close free;

  picked := picked || marked;
  if cardinality(picked) < wanted and retried <> '{}' then
    picked := picked || array(
      select c.room from unnest(retried) with ordinality c (room, rank)
      order by cardinality(array_positions(tried, c.room)), c.rank);
  end if;
  if cardinality(picked) < wanted then
    perform booking.require_current(r, choice ->> 'pool', candidates, as_of);
    perform booking.refuse('sold_out');
  end if;
  return array(select c from unnest(picked[:wanted] || fixed) c order by c collate "C");
end $$;

-- Raises 40001 if the pool, or a row that blocks a candidate, has changed since the snapshot.
create or replace function booking.require_current(r booking.reservation, p_pool text, candidates text[], as_of timestamptz)
returns void language plpgsql as $$
declare
  claim booking.reservation_room;
begin
  if booking.snapshot_may_be_stale() then
    perform from booking.pool where tenant = r.tenant and name = p_pool for share skip locked;
    foreach claim in array booking.claims(r, candidates, as_of) loop
      perform booking.first_conflict(array[claim], array_remove(array[r.id], null));
    end loop;
  end if;
end $$;

-- Takes picked rooms, which must be in room order. The inner subtransaction is
-- there to learn which room was contested. It is the last step of an attempt that
-- can fail, so no rival is left waiting on it after the outer one has rolled back.
create or replace function booking.take_chosen(a booking.attempt, claims booking.reservation_room[])
returns void language plpgsql as $$
declare
  timeout  text := current_setting('lock_timeout');
  -- Without a deadline, the caller's own lock_timeout stands for the whole wait.
  deadline timestamptz := coalesce(a.deadline, statement_timestamp() + nullif(timeout, '0')::interval);
  due      timestamptz;
  claim    booking.reservation_room;
begin
  a.deadline := null;
  foreach claim in array claims loop
    due := booking.limit_wait(least(deadline,
      clock_timestamp() + interval '1 ms' * 10 ^ least(cardinality(array_positions(a.contested, claim.room)), 4)));
    perform booking.take(a, array[claim]);
  end loop;
  perform set_config('lock_timeout', timeout, true);
exception when lock_not_available or query_canceled then
  if not booking.timed_out(sqlstate, due) then
    raise;
  elsif clock_timestamp() >= deadline then
    perform booking.refuse('busy');
  end if;
  perform booking.pick_again(claim.room);
end $$;
