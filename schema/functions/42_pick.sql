-- Picking rooms from a choice.
--
-- "Sold out" is said only when one snapshot shows too few rooms free. A room that
-- an open transaction is taking looks free, so a caller waits for it rather than
-- be refused, and gets it if that transaction rolls back.
--
-- Marks say which free rooms those are, so a pick passes over them in one pass.
-- When no others are left it waits for the least suspect, a slice at a time, and
-- picks afresh after each slice.

create or replace function booking.new_choice(pool text, among text[], count integer, with_rooms text[])
returns booking.choice language plpgsql immutable as $$
declare
  choice booking.choice;
begin
  choice.pool := pool;
  choice.among := among;
  choice.count := count;
  choice."with" := with_rooms;
  return choice;
end $$;

-- Records that r's rooms are picked. Picks from a list count as picks from the pool "".
-- A hold keeps the choice too, so that ConfirmLate can pick again.
create or replace function booking.with_choice(r booking.reservation, choice booking.choice) returns booking.reservation
language plpgsql stable as $$
begin
  r.pool := coalesce(choice.pool, '');
  r.choice := case when r.held_until is not null then jsonb_strip_nulls(to_jsonb(choice)) end;
  return r;
end $$;

-- How likely it is that an open transaction is taking a room that looks free to r:
-- one point for each mark, and one for each time that this call has tried the room.
-- From 2 on it counts as certain.
create or replace function booking.suspicion(c booking.call, r booking.reservation, room text) returns integer
language sql as $$
  select coalesce(cardinality(array_positions(c.tried_rooms, room)), 0)
    + booking.rival_marks(c.tenant, room, r.starts_at - booking.buffer(r.room_buffers, room, 'before', r.buffer_before))
$$;

-- The rooms for r, sorted, and how long to wait if one proves to be contested.
-- It prefers the rooms that r has. With keep_rooms, those are candidates even if
-- the pool has dropped them.
create or replace function booking.pick_rooms(
  c booking.call, r booking.reservation, choice booking.choice, has text[], keep_rooms boolean, as_of timestamptz,
  out rooms text[], out wait interval)
language plpgsql as $$
declare
  fixed      constant text[] := coalesce(choice."with", '{}');
  candidates text[] := booking.rooms_named(c.tenant, choice.pool, choice.among);
  free       refcursor;
  room       text;
  suspects   text[] := '{}';
  contested  boolean := false;
begin
  if candidates is null then
    perform booking.refuse('unknown_pool', json_build_object('pool', choice.pool));
  end if;
  if fixed <> '{}' or has <> '{}' or c.tried_rooms is not null then
    perform booking.require_rooms_free(r, fixed, as_of);
    -- A rival that left no mark may well have the next rooms too, so once one
    -- has been met the order is shuffled.
    candidates := array(
      select name from unnest(candidates || case when keep_rooms then has end) with ordinality candidate (name, rank)
      where name <> all (fixed) group by name
      order by name <> all (has), hashtextextended(name, cardinality(c.tried_rooms)), min(rank));
  end if;

  rooms := '{}';
  free := booking.open_free_rooms(r, candidates, as_of);
  while cardinality(rooms) < choice.count loop
    fetch free into room;
    exit when not found;
    if room = any (c.tried_rooms) then
      suspects := suspects || room;
    elsif booking.try_mark(booking.room_mark(c.tenant, room)) or room = any (has) then
      rooms := rooms || room;
    else
      suspects := suspects || room;
    end if;
  end loop;
  close free;

  if cardinality(rooms) + cardinality(suspects) < choice.count then
    perform booking.require_current(r, choice.pool, candidates, as_of);
    perform booking.refuse('sold_out', json_build_object('pool', choice.pool));
  elsif cardinality(rooms) < choice.count then
    select rooms || array_agg(name), bool_or(suspicion >= 2) into rooms, contested from (
      select name, booking.suspicion(c, r, name) from unnest(suspects) with ordinality suspect (name, rank)
      order by suspicion, rank limit choice.count - cardinality(rooms)) least_suspect;
  end if;

  rooms := array(select name from unnest(rooms || fixed) name order by name collate "C");
  wait := booking.next_wait(c);
  -- With more suspects than there are marks, the marks tell nothing.
  if not contested or cardinality(suspects) > booking.mark_count() and c.max_wait is not null then
    wait := least(wait, booking.short_wait() / 2, c.max_wait / 10);
  end if;
end $$;

-- Raises 40001 if the pool, or a row that blocks a candidate, has changed since the snapshot.
create or replace function booking.require_current(r booking.reservation, p_pool text, candidates text[], as_of timestamptz)
returns void language plpgsql as $$
begin
  if booking.snapshot_may_be_stale() then
    perform from booking.pool where tenant = r.tenant and name = p_pool for share skip locked;
    perform booking.find_conflicts(r.tenant, booking.claims_of(r, candidates, as_of), array[r.id]);
  end if;
end $$;

-- insert_claims for picked rooms, with a limit on the wait. After a first timeout it
-- goes room by room, to learn which is contested. That takes a subtransaction of its
-- own, which must be the last step of an attempt that can fail: a rival that waited
-- for it would not be woken by the outer one's rollback.
create or replace function booking.insert_picked_claims(c booking.call, claims booking.claim[], new_ids bigint[], wait interval)
returns void language plpgsql as $$
declare
  previous_timeout text;
  step             booking.claim[] := claims;
  claim            booking.claim;
  error_context    text;
begin
  if c.max_wait is null then
    wait := least(wait, nullif(current_setting('lock_timeout'), '0')::interval);
  end if;
  previous_timeout := booking.set_lock_timeout(wait);
  if c.tried_rooms is null then
    perform booking.insert_claims(c.tenant, claims, new_ids);
  else
    for claim in select * from booking.in_claim_order(claims) loop
      step := array[claim];
      perform booking.insert_claims(c.tenant, step, new_ids);
    end loop;
  end if;
  previous_timeout := set_config('lock_timeout', previous_timeout, true);
exception when lock_not_available then
  get stacked diagnostics error_context = pg_exception_context;
  raise lock_not_available using message = sqlerrm, detail = error_context, hint = array(select room from unnest(step));
end $$;

-- Inserts the claims of one reservation. Picked rooms come with a limit on the wait.
create or replace function booking.claim_rooms(c booking.call, claims booking.claim[], new_ids bigint[], wait interval)
returns void language plpgsql as $$
begin
  if wait is null then
    perform booking.insert_claims(c.tenant, claims, new_ids);
  else
    perform booking.insert_picked_claims(c, claims, new_ids, wait);
  end if;
end $$;

create or replace function booking.book_any_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_pool text, p_among text[], p_count integer, p_with text[],
  p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb,
  p_title text, p_owner text, p_metadata json, p_hold bigint, p_key text, p_digest text, p_sorted_digest text)
returns json language sql as $$
  select booking.run_attempts('book', p_tenant, p_now, p_max_wait,
    p_choice => booking.new_choice(p_pool, p_among, coalesce(p_count, 1), p_with), p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_key, p_digest, p_sorted_digest))
$$;
