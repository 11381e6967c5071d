-- Picking rooms from a choice: {"pool" or "among", "count", "with"}.
--
-- "Sold out" is said only when one snapshot shows too few rooms free. A room
-- that an open transaction is taking looks free, so a caller waits for it rather
-- than be refused, and gets it if that transaction rolls back.
--
-- Before it waits, a caller tries the other free rooms. Pickers mark their rooms
-- with an advisory lock, so that the next one can pass over them. That is only a
-- hint, and other writers leave none, so a pick is first tried without waiting.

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

-- Whether no other picker has marked the room; if so, it is now marked. Rooms
-- share 4,096 marks, so that one long transaction cannot fill the lock table.
create or replace function booking.mark(tenant text, room text) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock(x'626f6f6b'::integer, hashtext(tenant || '/' || room) & 4095)
$$;

-- The rooms for r, sorted, preferring those that it has.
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
  contested  text[] := '{}';  -- an earlier attempt would have had to wait
begin
  if candidates is null then
    perform booking.refuse('unknown_pool');
  end if;
  if fixed <> '{}' or has <> '{}' then
    perform booking.require_free(booking.claims(r, fixed, as_of), array_remove(array[r.id], null));
    candidates := array(
      select c.room from unnest(candidates) with ordinality c (room, rank)
      where c.room <> all (fixed) order by c.room <> all (has), c.rank);
  end if;

  free := booking.free_rooms(r, candidates, as_of);
  while cardinality(picked) < wanted loop
    fetch free into room;
    exit when not found;
    if room = any (a.lost) then
      contested := contested || room;
    elsif booking.mark(a.tenant, room) or room = any (has) then
      picked := picked || room;
    else
      marked := marked || room;
    end if;
  end loop;
  close free;

  -- In a rush the marked rooms are all contested too: after a few, stop trying them and wait.
  picked := picked || case when cardinality(a.lost) < 8 then marked || contested else contested || marked end;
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

-- Takes picked rooms. It waits only if the pick includes a room that is known to
-- be contested, as choose then had nothing better.
create or replace function booking.take_chosen(a booking.attempt, claims booking.reservation_room[])
returns void language plpgsql as $$
declare
  claim booking.reservation_room;
begin
  foreach claim in array claims loop
    if claim.room = any (a.lost) then
      perform booking.take(a, claims);
      return;
    end if;
  end loop;
  perform booking.take_at_once(a, claims);
end $$;

-- Starts over rather than wait. The claims must be in room order. This is the
-- last step of an attempt that can fail, so no rival is left waiting on the
-- inner subtransaction after the outer one has rolled back.
create or replace function booking.take_at_once(a booking.attempt, claims booking.reservation_room[])
returns void language plpgsql set lock_timeout = '1ms' as $$
declare
  timeout_due timestamptz := clock_timestamp() + interval '1 ms';
  claim booking.reservation_room;
begin
  a.deadline := null;
  foreach claim in array claims loop
    perform booking.take(a, array[claim]);
  end loop;
exception when lock_not_available or query_canceled then
  if not booking.timed_out(sqlstate, timeout_due) then
    raise;
  end if;
  perform booking.start_over(claim.room);
end $$;
