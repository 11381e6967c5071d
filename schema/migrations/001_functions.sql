-- Small rules that the other files share. None of them reads a table, and the
-- planner inlines those written in SQL.

-- now() stands still inside a transaction, and a hold may lapse during one.
create or replace function booking.clock(frozen_now timestamptz) returns timestamptz
language sql as $$
  select coalesce(frozen_now, clock_timestamp())
$$;

-- Durations arrive, and instants leave, as microseconds: no time zone or
-- DateStyle can change their meaning.
create or replace function booking.duration(microseconds bigint) returns interval
language sql immutable as $$
  select microseconds * interval '1 microsecond'
$$;

create or replace function booking.micros(instant timestamptz) returns bigint
language sql immutable as $$
  select (extract(epoch from instant at time zone 'UTC') * 1000000)::bigint
$$;

create or replace function booking.micros(length interval) returns bigint
language sql immutable as $$
  select (extract(epoch from length) * 1000000)::bigint
$$;

create or replace function booking.range_json(starts_at timestamptz, ends_at timestamptz) returns json
language sql stable as $$
  select json_build_array(booking.micros(starts_at), booking.micros(ends_at))
$$;

-- A JSON array of names, in its own order; null for null.
create or replace function booking.names(list jsonb) returns text[]
language plpgsql immutable strict as $$
begin
  return array(select jsonb_array_elements_text(list));
end $$;

-- A hold has expired from its deadline on, whether or not it has been reaped.
create or replace function booking.status(held_until timestamptz, cancelled_at timestamptz, as_of timestamptz)
returns text language sql immutable as $$
  select case
    when held_until <= coalesce(cancelled_at, as_of) then 'expired'
    when cancelled_at is not null then 'cancelled'
    when held_until is not null then 'held'
    else 'confirmed'
  end
$$;

-- Whether a room row blocks its room.
create or replace function booking.live(active boolean, held_until timestamptz, as_of timestamptz) returns boolean
language sql immutable as $$
  select active and (held_until is null or held_until > as_of)
$$;

-- One side, 'before' or 'after', of a room's buffer.
create or replace function booking.buffer(room_buffers jsonb, room text, side text, otherwise interval)
returns interval language sql immutable as $$
  select coalesce(booking.duration((room_buffers -> room ->> side)::bigint), otherwise)
$$;

-- Whether this transaction reads from a snapshot that may be out of date.
create or replace function booking.snapshot_may_be_stale() returns boolean
language sql stable as $$
  select current_setting('transaction_isolation') in ('repeatable read', 'serializable')
$$;

-- A write is a loop of attempts, each in one subtransaction. An attempt ends in
-- success, in a refusal, or by starting over. The last two raise an error that
-- book_v1 or change_v1 catches. Rolling the subtransaction back releases every
-- row and lock at once, and wakes whoever waited for them; undoing by DELETE
-- would leave rivals waiting until the caller's commit.
--
-- The refusal then goes back as a value, {"refused": ...} in place of
-- {"ok": ...}, so the caller's transaction goes on.

create or replace function booking.refuse(reason text, facts json default null) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK001' using message = json_build_object('refused', reason, 'facts', facts);
end $$;

create or replace function booking.refuse_invalid(field text, reason text) returns void
language plpgsql as $$
begin
  perform booking.refuse('invalid', json_build_object('field', field, 'reason', reason));
end $$;

-- The next attempt reads the clock and the tables afresh.
create or replace function booking.start_over(lost_room text) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK002' using message = lost_room;
end $$;

-- The same, for a pick that would rather try another room than go on waiting.
create or replace function booking.pick_again(contested_room text) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK003' using message = contested_room;
end $$;

-- Limits the next wait for a lock, and returns when that limit will run out.
--
-- lock_timeout counts each wait apart, and one statement can wait for several
-- rivals in turn. Waits are therefore kept short, and an attempt that times out
-- before the deadline starts over. While there is time, a wait lasts long
-- enough for the server to look for a deadlock.
create or replace function booking.limit_wait(deadline timestamptz) returns timestamptz
language plpgsql as $$
declare
  began    timestamptz := clock_timestamp();
  detector interval := current_setting('deadlock_timeout')::interval + interval '50 ms';
  wait     interval := case when deadline - began > detector then detector
                            else least(deadline - began, interval '100 ms') end;
begin
  perform set_config('lock_timeout', greatest(1, ceil(extract(epoch from wait) * 1000))::text, true);
  return began + wait;
end $$;

-- Whether an error is a lock timeout. The server reports about one in 40,000
-- as a cancelled query, so that counts too, if a lock timeout was due and a
-- statement timeout was not.
create or replace function booking.timed_out(state text, due timestamptz) returns boolean
language sql as $$
  select state = '55P03' or coalesce(clock_timestamp() >= due, false) and coalesce(
    clock_timestamp() < statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval, true)
$$;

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

-- Reading, locking and saving one reservation.
--
-- Whoever changes a reservation locks its row first, before any room. That
-- lock is FOR NO KEY UPDATE, so it does not stop an application's foreign key
-- from referring to the reservation.

-- A reservation that is not stored, with the buffers that a request or a search names.
create or replace function booking.draft(tenant text, starts_at timestamptz, ends_at timestamptz, request jsonb)
returns booking.reservation language plpgsql immutable as $$
declare
  r booking.reservation;
begin
  r.version := 1;
  r.tenant := tenant;
  r.starts_at := starts_at;
  r.ends_at := ends_at;
  r.buffer_before := booking.duration(coalesce((request -> 'buffer' -> 'before')::bigint, 0));
  r.buffer_after := booking.duration(coalesce((request -> 'buffer' -> 'after')::bigint, 0));
  r.room_buffers := request -> 'room_buffers';
  return r;
end $$;

create or replace function booking.rooms_of(r booking.reservation) returns text[]
language plpgsql stable as $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;

create or replace function booking.show(r booking.reservation, as_of timestamptz) returns json
language plpgsql stable as $$
begin
  return json_build_object(
    'id', r.id, 'version', r.version, 'status', booking.status(r.held_until, r.cancelled_at, as_of),
    'tenant', r.tenant, 'rooms', booking.rooms_of(r), 'during', booking.range_json(r.starts_at, r.ends_at),
    'held_until', booking.micros(r.held_until), 'created_at', booking.micros(r.created_at),
    'title', r.title, 'owner', r.owner, 'metadata', r.metadata::text, 'series', r.series_id,
    'buffer', json_build_object('before', booking.micros(r.buffer_before), 'after', booking.micros(r.buffer_after)),
    'room_buffers', r.room_buffers);
end $$;

-- A stable function reads from one snapshot, so a reservation and its rooms agree.
create or replace function booking.get_v1(p_tenant text, p_now timestamptz, p_id bigint) returns json
language plpgsql stable as $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return json_build_object('refused', 'not_found');
  end if;
  return json_build_object('ok', booking.show(r, booking.clock(p_now)));
end $$;

-- Locking and reading are one statement, so a caller that waited sees what it waited for.
create or replace function booking.lock(a booking.attempt, p_id bigint) returns booking.reservation
language plpgsql as $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = a.tenant and id = p_id for no key update;
  if not found then
    perform booking.refuse('not_found');
  end if;
  return r;
end $$;

-- A null version stands for any.
create or replace function booking.require_version(r booking.reservation, version integer) returns void
language plpgsql as $$
begin
  if r.version <> version then
    perform booking.refuse('stale_version', json_build_object('current', r.version));
  end if;
end $$;

-- Expiry comes before the version, which Reap raises: the answer is then the
-- same whether or not Reap has run.
create or replace function booking.require_live(r booking.reservation, version integer, as_of timestamptz)
returns void language plpgsql as $$
begin
  if booking.status(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform booking.refuse('hold_expired');
  end if;
  perform booking.require_version(r, version);
  if r.cancelled_at is not null then
    perform booking.refuse('cancelled');
  end if;
end $$;

-- The entry of history that describes r as it stands.
create or replace function booking.latest_entry(r booking.reservation) returns booking.past_version
language plpgsql stable as $$
begin
  return row(
    r.id, coalesce(r.changed_at, r.created_at), r.starts_at, r.ends_at, r.version, r.tenant,
    coalesce(r.last_event, case when r.held_until is null then 'booked' else 'held' end),
    booking.rooms_of(r));
end $$;

-- Files the old version in history, and stores r as the next one. Call it
-- before the room rows change, as they say which rooms the old version had.
create or replace function booking.save(old booking.reservation, r booking.reservation, event text, as_of timestamptz)
returns booking.reservation language plpgsql as $$
declare
  entry booking.past_version := booking.latest_entry(old);
begin
  insert into booking.past_version values (
    entry.reservation_id, entry.happened_at, entry.starts_at, entry.ends_at, entry.version,
    entry.tenant, entry.event, entry.rooms);
  update booking.reservation set
    version = version + 1, last_event = event, changed_at = as_of,
    starts_at = r.starts_at, ends_at = r.ends_at, held_until = r.held_until, cancelled_at = r.cancelled_at,
    title = r.title, owner = r.owner, metadata = r.metadata, pool = r.pool, choice = r.choice
  where tenant = r.tenant and id = r.id
  returning * into r;
  return r;
end $$;

-- The reply to a change that was made already.
create or replace function booking.replayed(r booking.reservation, as_of timestamptz) returns json
language sql stable as $$
  select (booking.show(r, as_of)::jsonb || '{"replayed": true}')::json
$$;

-- New reservations. The reply holds only what the caller cannot know: the rest
-- is its own request.
--
-- p_extras is null for a plain booking of named rooms. Otherwise it has any of
-- max_wait, hold, buffer, room_buffers, key and digest, choice, and series.
--
-- A plain booking is the commonest write, and PL/pgSQL's own overhead is a third
-- of its cost on the general path. So this function spells out that path's steps
-- for it (see first_conflict and take), and leaves to book whatever is not plain
-- or does not go smoothly. A refusal that a committed row explains writes
-- nothing, so the losers of a burst cost one index descent each.
create or replace function booking.book_v1(
  p_tenant text, p_now timestamptz, p_rooms text[], p_starts_at timestamptz, p_ends_at timestamptz,
  p_title text, p_owner text, p_metadata json, p_extras jsonb)
returns json language plpgsql as $$
declare
  as_of  timestamptz;
  wanted text;
  first  record;
  new_id bigint;
  taken  integer;
begin
  <<plain>>
  for try in 1 .. 2 loop
    exit when p_extras is not null or booking.distributed();
    as_of := booking.clock(p_now);
    foreach wanted in array p_rooms loop
      select reservation_id, starts_at, ends_at into first from booking.reservation_room
      where tenant = p_tenant and room = wanted and ends_at > p_starts_at and booking.live(active, held_until, as_of)
      order by ends_at limit 1;
      if first.starts_at < p_ends_at then
        exit plain when booking.snapshot_may_be_stale();
        return json_build_object('refused', 'already_booked',
          'facts', booking.conflict(wanted, first.reservation_id, first.starts_at, first.ends_at));
      end if;
    end loop;

    begin
      insert into booking.reservation (tenant, starts_at, ends_at, created_at, title, owner, metadata)
      values (p_tenant, p_starts_at, p_ends_at, as_of, p_title, p_owner, p_metadata)
      returning id into new_id;
      -- Go sends the rooms in order.
      insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from)
      select p_tenant, new_id, unnest(p_rooms), p_starts_at, p_ends_at, as_of
      on conflict on constraint no_overlap do nothing;
      get diagnostics taken = row_count;
      if taken = cardinality(p_rooms) then
        return json_build_object('ok', json_build_object('id', new_id, 'created_at', booking.micros(as_of)));
      end if;
      raise sqlstate 'BK002';
    exception
      when sqlstate 'BK002' then
        null;
      when lock_not_available then
        return json_build_object('refused', 'busy');
    end;
  end loop;

  if p_extras ? 'choice'
    and booking.plainly_sold_out(p_tenant, p_starts_at, p_ends_at, p_extras -> 'choice', booking.clock(p_now))
  then
    return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), '{"refused": "sold_out"}');
  end if;
  return booking.book(p_tenant, p_now, p_rooms, p_starts_at, p_ends_at, p_title, p_owner, p_metadata, p_extras);
end $$;

create or replace function booking.book(
  p_tenant text, p_now timestamptz, p_rooms text[], p_starts_at timestamptz, p_ends_at timestamptz,
  p_title text, p_owner text, p_metadata json, p_extras jsonb)
returns json language plpgsql as $$
declare
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration((p_extras ->> 'max_wait')::bigint), '{}', '{}');
  callers_timeout text := current_setting('lock_timeout');
  timeout_due timestamptz;
  choice jsonb := p_extras -> 'choice';
  r      booking.reservation := booking.draft(p_tenant, p_starts_at, p_ends_at, p_extras);
  rooms  text[];
  claims booking.reservation_room[];
  reply  json;
begin
  r.title := p_title;
  r.owner := p_owner;
  r.metadata := p_metadata;
  r.pool := choice ->> 'pool';
  if p_extras ? 'key' then
    r.idempotency_key := p_extras ->> 'key';
    r.request_digest := p_extras ->> 'digest';
  end if;

  loop
    begin
      if a.deadline is not null then
        timeout_due := booking.limit_wait(a.deadline);
      end if;
      r.id := null;
      r.created_at := booking.clock(p_now);
      if p_extras ? 'hold' then
        r.held_until := r.created_at + booking.duration((p_extras ->> 'hold')::bigint);
        r.choice := choice;
      end if;

      if p_extras ? 'series' then
        reply := booking.book_series(a, r, p_rooms, p_extras -> 'series');
        exit;
      elsif choice is not null then
        rooms := booking.choose(a, r, choice, '{}', r.created_at);
        r.id := booking.insert(r);
        perform booking.take_chosen(a, booking.claims(r, rooms, r.created_at));
      else
        claims := booking.claims(r, p_rooms, r.created_at);
        perform booking.require_free(claims);
        r.id := booking.insert(r);
        perform booking.take(a, claims, r.id);
      end if;
      reply := json_build_object('id', r.id, 'created_at', booking.micros(r.created_at), 'rooms', rooms);
      exit;
    exception
      when sqlstate 'BK001' then
        return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), sqlerrm::json);
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when sqlstate 'BK003' then
        a.contested := a.contested || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), '{"refused": "busy"}');
        end if;
    end;
  end loop;

  if a.deadline is not null then
    perform set_config('lock_timeout', callers_timeout, true);
  end if;
  return json_build_object('ok', reply);
end $$;

-- Stores a new reservation and returns its ID. If another transaction is using
-- the same key, this waits for it. A key that is taken is refused, and replay says why.
create or replace function booking.insert(r booking.reservation) returns bigint
language plpgsql as $$
begin
  insert into booking.reservation (
    tenant, starts_at, ends_at, created_at, held_until, title, owner, metadata, pool,
    buffer_before, buffer_after, room_buffers, choice, series_id, series_skipped, idempotency_key, request_digest)
  values (
    r.tenant, r.starts_at, r.ends_at, r.created_at, r.held_until, r.title, r.owner, r.metadata, r.pool,
    r.buffer_before, r.buffer_after, r.room_buffers, r.choice, r.series_id, r.series_skipped, r.idempotency_key, r.request_digest)
  on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
  returning id into r.id;
  if not found then
    perform booking.refuse('busy');
  end if;
  return r.id;
end $$;

-- Every write but a new booking: one loop of attempts around the function that
-- p_action names. Those functions read straight down, and refuse by raising.
create or replace function booking.change_v1(
  p_tenant text, p_now timestamptz, p_max_wait bigint,
  p_action text, p_id bigint, p_version integer, p_args jsonb)
returns json language plpgsql as $$
declare
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration(p_max_wait), '{}', '{}');
  callers_timeout text := current_setting('lock_timeout');
  timeout_due timestamptz;
  reply json;
begin
  loop
    begin
      if a.deadline is not null then
        timeout_due := booking.limit_wait(a.deadline);
      end if;

      case p_action
        when 'move' then
          reply := booking.move(a, p_id, p_version, (p_args #>> '{during,start}')::timestamptz,
            (p_args #>> '{during,end}')::timestamptz, booking.names(p_args -> 'rooms'), p_args -> 'choice');
        when 'cancel' then
          reply := booking.cancel(a, p_id, p_version);
        when 'confirm', 'confirm_late' then
          reply := booking.confirm(a, p_id, p_version, p_action = 'confirm_late');
        when 'extend_hold' then
          reply := booking.extend_hold(a, p_id, p_version, booking.duration((p_args ->> 'hold')::bigint));
        when 'release' then
          reply := booking.release(a, p_id);
        when 'edit' then
          reply := booking.edit(a, p_id, p_version, p_args ->> 'title', p_args ->> 'owner', p_args ->> 'metadata');
        when 'cancel_series' then
          reply := booking.cancel_series(a, p_id, p_version);
        when 'move_series' then
          reply := booking.move_series(a, p_id, p_version, booking.duration((p_args ->> 'shift')::bigint), p_args ->> 'zone',
            booking.duration((p_args ->> 'length')::bigint), booking.names(p_args -> 'rooms'));
        when 'swap' then
          reply := booking.swap(a, p_id, p_version, (p_args ->> 'id')::bigint, (p_args ->> 'version')::integer,
            (p_args ->> 'rooms')::boolean, (p_args ->> 'times')::boolean);
        when 'define_pool' then
          perform booking.define_pool(a, p_args ->> 'name', booking.names(p_args -> 'rooms'));
        when 'repair' then
          reply := booking.repair(a);
        else
          raise undefined_function using message = format('this schema has no action "%s"', p_action);
      end case;
      exit;
    exception
      when sqlstate 'BK001' then
        return sqlerrm;
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when sqlstate 'BK003' then
        a.contested := a.contested || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return json_build_object('refused', 'busy');
        end if;
    end;
  end loop;

  if a.deadline is not null then
    perform set_config('lock_timeout', callers_timeout, true);
  end if;
  return json_build_object('ok', reply);
end $$;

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

-- An idempotency key is a unique column of the reservation, so it commits with
-- the booking, and a refusal spends none.
--
-- A repeated request is always refused at first: its own rooms are in its way,
-- or else its key is. So the key is looked up only after a refusal, which also
-- catches a twin that committed a moment ago. This is the reply that then takes
-- the refusal's place, or null if the key is unused.
create or replace function booking.replay(p_tenant text, request jsonb, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  p_key  text := request ->> 'key';
  r      booking.reservation;
  series json;
begin
  if p_key is null then
    return null;
  end if;
  select * into r from booking.reservation where tenant = p_tenant and idempotency_key = p_key;
  if not found then
    return null;
  elsif r.request_digest is distinct from request ->> 'digest' then
    return json_build_object('refused', 'key_reused');
  elsif r.series_id is not null then
    series := booking.replayed_series(r, as_of);
    if series is not null then
      return json_build_object('ok', series);
    end if;
  end if;
  return case booking.status(r.held_until, r.cancelled_at, as_of)
    when 'expired' then json_build_object('refused', 'hold_expired')
    when 'cancelled' then json_build_object('refused', 'cancelled')
    else json_build_object('ok', booking.replayed(r, as_of))
  end;
end $$;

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

-- Editing touches no room row, so it waits for no booker and delays none.
-- A null argument keeps what is there, and empty metadata removes it.
create or replace function booking.edit(
  a booking.attempt, id bigint, version integer, title text, owner text, metadata text)
returns json language plpgsql as $$
declare
  old   booking.reservation := booking.lock(a, id);
  r     booking.reservation := old;
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  perform booking.require_version(r, version);
  r.title := coalesce(title, r.title);
  r.owner := coalesce(owner, r.owner);
  if metadata is not null then
    r.metadata := nullif(metadata, '');
  end if;
  r := booking.save(old, r, 'edited', as_of);
  return booking.show(r, as_of);
end $$;

-- Availability reads the same rows, by the same rule, as a write does before it
-- refuses. For each room it reads the rows that end inside the window and the
-- first that ends after it, so its cost does not depend on the rest of the calendar.

-- A search as the reservation that it asks about. Its ID is the one to ignore.
create or replace function booking.sought(tenant text, search jsonb) returns booking.reservation
language plpgsql stable as $$
declare
  r booking.reservation := booking.draft(
    tenant, (search #>> '{within,start}')::timestamptz, (search #>> '{within,end}')::timestamptz, search);
begin
  r.id := search ->> 'ignore';
  return r;
end $$;

-- The free ranges of each room or, under the name "", of all of them together.
create or replace function booking.free_v1(p_tenant text, p_now timestamptz, p_search jsonb, p_by_room boolean)
returns json language plpgsql stable as $$
declare
  r     booking.reservation := booking.sought(p_tenant, p_search);
  rooms text[] := booking.candidates(p_tenant, p_search);
  as_of timestamptz := booking.clock(p_now);
begin
  if rooms is null then
    return json_build_object('refused', 'unknown_pool');
  end if;
  return json_build_object('ok', (
    with live as not materialized (
      select room, starts_at, ends_at from booking.reservation_room
      where tenant = p_tenant and booking.live(active, held_until, as_of) and reservation_id is distinct from r.id
    ), busy as (
      -- Widening what is booked by the searcher's buffer leaves the ranges that it can book.
      select case when p_by_room then c.room else '' end as name,
        range_agg(tstzrange(b.starts_at - after, b.ends_at + before)) filter (where b.room is not null) as ranges
      from unnest(rooms) c (room)
      cross join lateral (select
        booking.buffer(r.room_buffers, c.room, 'before', r.buffer_before) as before,
        booking.buffer(r.room_buffers, c.room, 'after', r.buffer_after) as after) buffer
      left join lateral (
        (select * from live where room = c.room and ends_at > r.starts_at - before and ends_at < r.ends_at + after order by ends_at)
        union all
        (select * from live where room = c.room and ends_at >= r.ends_at + after order by ends_at limit 1)
      ) b on true
      group by 1
    )
    select json_object_agg(name, array(
      select booking.range_json(lower(gap), upper(gap))
      from unnest(multirange(tstzrange(r.starts_at, r.ends_at)) - coalesce(ranges, '{}')) gap))
    from busy));
end $$;

create or replace function booking.free_rooms_v1(p_tenant text, p_now timestamptz, p_search jsonb)
returns json language plpgsql stable as $$
declare
  rooms text[] := booking.candidates(p_tenant, p_search);
  free  refcursor;
  room  text;
begin
  if rooms is null then
    return json_build_object('refused', 'unknown_pool');
  end if;
  free := booking.free_rooms(booking.sought(p_tenant, p_search), rooms, booking.clock(p_now));
  rooms := '{}';
  loop
    fetch free into room;
    exit when not found;
    rooms := rooms || room;
  end loop;
  close free;
  return json_build_object('ok', rooms);
end $$;

-- Listing, in (start, ID) order. The narrowest filter picks the index, and every
-- scan is bounded at both ends by the window and the cursor.

-- The earliest start of a range of this span that is still running at the instant.
create or replace function booking.earliest_start(span integer, instant timestamptz) returns timestamptz
language sql stable as $$
  select case when span < 5 then instant - make_interval(secs => 10 ^ (span + 4)) else '-infinity' end
$$;

create or replace function booking.list_v1(
  p_tenant text, p_now timestamptz, p_room text, p_owner text, p_series bigint, p_statuses text[],
  p_from timestamptz, p_to timestamptz, p_after_start timestamptz, p_after_id bigint, p_limit integer)
returns json language plpgsql stable as $$
declare
  as_of timestamptz := booking.clock(p_now);
  path  text := case when p_series is not null then 'series' when p_owner is not null then 'owner'
                     when p_room is not null then 'room' else 'window' end;
  r     booking.reservation;
  page  json[] := '{}';
begin
  p_from := coalesce(p_from, '-infinity');
  p_to := coalesce(p_to, 'infinity');
  p_after_start := coalesce(p_after_start, '-infinity');

  for r in
    with matching as not materialized (
      -- "is true" hides these conditions from the planner: each path has its own index.
      select * from booking.reservation m
      where m.tenant = p_tenant and (m.starts_at < p_to and m.ends_at > p_from
        and (m.starts_at > p_after_start or m.starts_at = p_after_start and m.id > p_after_id)
        and (p_owner is null or m.owner = p_owner)
        and (p_statuses is null or booking.status(m.held_until, m.cancelled_at, as_of) = any (p_statuses))
        and (p_room is null or (
          select true from booking.reservation_room rr
          where rr.tenant = p_tenant and rr.reservation_id = m.id and rr.room = p_room limit 1))) is true
    ), spans as (
      select span, greatest(booking.earliest_start(span, p_from), p_after_start) as earliest,
        booking.earliest_start(span, greatest(p_from, p_after_start)) as room_earliest
      from generate_series(0, 5) span
    ), room_rows as not materialized (
      select * from booking.reservation_room where tenant = p_tenant and room = p_room
    ), unconfirmed as not materialized (
      select reservation_id, starts_at, booking.span(starts_at, ends_at) as span
      from room_rows where not active or held_until is not null
    ), in_room as (
      -- Confirmed rows are disjoint, so they end in the order in which they start,
      -- and none after the first that reaches the window's end can be inside it.
      (select reservation_id from room_rows
       where active and held_until is null and ends_at > greatest(p_from, p_after_start) and ends_at <= coalesce((
         select ends_at from room_rows where active and held_until is null and ends_at >= p_to order by ends_at limit 1
       ), 'infinity') and 'confirmed' = any (coalesce(p_statuses, '{confirmed}'))
       -- The first may lie before the window but for its buffer, or be the cursor's own.
       order by ends_at limit p_limit + 1)
      union
      -- Holds and ended reservations may overlap, and buffers may put their rows out
      -- of order. A page's worth of matches still says how far there is to read.
      select reservation_id from spans, lateral (
        select case when count(*) = p_limit then max(starts_at) else p_to end as latest from (
          select m.starts_at from unconfirmed u, lateral (select starts_at from matching where id = u.reservation_id limit 1) m
          where u.span = spans.span and u.starts_at >= room_earliest and u.starts_at < p_to
          order by u.starts_at limit p_limit) matches
      ) page, lateral (
        select reservation_id from unconfirmed u
        where u.span = spans.span and u.starts_at >= room_earliest and u.starts_at <= latest order by u.starts_at
      ) candidates
      where p_statuses is distinct from '{confirmed}'
    )
    select * from matching where path = 'series' and series_id = p_series
    union all
    select m.* from spans, lateral (
      select * from matching
      where owner = p_owner and owner <> ''
        and booking.span(starts_at, ends_at) = span and starts_at >= earliest and starts_at < p_to
      order by starts_at, id limit p_limit) m
    where path = 'owner'
    union all
    select m.* from in_room, lateral (select * from matching where id = reservation_id limit 1) m
    where path = 'room'
    union all
    select m.* from spans, lateral (
      select * from matching
      where booking.span(starts_at, ends_at) = span and starts_at >= earliest and starts_at < p_to
      order by starts_at, id limit p_limit) m
    where path = 'window'
    order by starts_at, id limit p_limit
  loop
    page := page || booking.show(r, as_of);
  end loop;
  return json_build_object('ok', page);
end $$;

-- History is the versions that save has filed, followed by the current one.
create or replace function booking.history_v1(p_tenant text, p_id bigint) returns json
language plpgsql stable as $$
declare
  r       booking.reservation;
  entries booking.past_version[];
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return json_build_object('refused', 'not_found');
  end if;
  entries := array(
    select row(v.*)::booking.past_version from booking.past_version v where tenant = p_tenant and reservation_id = p_id);
  entries := entries || booking.latest_entry(r);
  return json_build_object('ok', array(
    select json_build_object('event', event, 'at', booking.micros(happened_at), 'version', version,
      'rooms', rooms, 'during', booking.range_json(starts_at, ends_at))
    from unnest(entries) order by version));
end $$;

-- Deletes reservations that ended before p_before, and never one that blocks
-- time yet to come. A lapsed hold waits for Reap, which owes it to the application.
create or replace function booking.purge_v1(p_tenant text, p_now timestamptz, p_before timestamptz, p_limit bigint)
returns json language plpgsql as $$
declare
  cutoff timestamptz := least(p_before, booking.clock(p_now));
  ended  record;
  keyed_series bigint;
  purged bigint := 0;
begin
  for ended in
    (select id, version from booking.reservation where tenant = p_tenant and cancelled_at < p_before order by cancelled_at)
    union all
    select r.* from generate_series(0, 5) span, lateral (
      select id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = span and starts_at < cutoff and ends_at < cutoff
        and cancelled_at is null and held_until is null
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at) r
  loop
    select case when idempotency_key is not null then series_id end into keyed_series from booking.reservation
    where tenant = p_tenant and id = ended.id and version = ended.version for update skip locked;
    continue when not found;
    -- A series keeps its key for as long as it has other dates.
    continue when keyed_series is not null and exists (
      select from booking.reservation where tenant = p_tenant and series_id = keyed_series and id <> ended.id);
    delete from booking.reservation where tenant = p_tenant and id = ended.id;
    purged := purged + 1;
    exit when purged = p_limit;
  end loop;
  return json_build_object('ok', purged);
end $$;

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

-- Drift: room rows that disagree with their reservation. The functions never
-- cause it; an edit by hand to one table and not the other does.

-- A row for each such room row, and one with a null room for a reservation that has none.
create or replace view booking.drift as
select coalesce(r.tenant, rr.tenant) collate "C" as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
from booking.reservation r
full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
  r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
  r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
  r.held_until,
  r.cancelled_at is null);

create or replace function booking.count_drift_v1() returns json
language plpgsql stable as $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;

-- Rewrites one tenant's drifted room rows from their reservations.
--
-- They are rewritten together, as one may want the time that another is about
-- to give up. One that has to stay as it is keeps its old time, which may block
-- a further one, so the set shrinks until all that are left fit.
create or replace function booking.repair(a booking.attempt) returns json
language plpgsql as $$
declare
  ids    bigint[] := booking.drifted(a.tenant);
  stuck  jsonb := '{}';  -- by ID: the conflict, or null for a reservation without rooms
  before jsonb;
  as_of  timestamptz;
  r      booking.reservation;
  own    booking.reservation_room[];
  claims booking.reservation_room[];
  conflict json;
begin
  perform from booking.reservation where tenant = a.tenant and id = any (ids) order by id for no key update;
  -- Whoever held those locks may have mended some.
  ids := array(select unnest(ids) intersect select unnest(booking.drifted(a.tenant)) order by 1);
  as_of := booking.clock(a.frozen_now);

  loop
    before := stuck;
    claims := '{}';
    for r in select * from booking.reservation where tenant = a.tenant and id = any (ids) order by id loop
      r.version := r.version + 1;
      own := booking.claims(r, booking.rooms_of(r), as_of);
      conflict := booking.first_conflict(own, ids);
      if conflict is not null or cardinality(own) = 0 then
        stuck := stuck || jsonb_build_object(r.id, conflict);
        ids := array_remove(ids, r.id);
      else
        claims := claims || own;
      end if;
    end loop;
    if stuck = before then
      select stuck || coalesce(jsonb_object_agg(c.reservation_id, c.conflict), '{}') into stuck
      from booking.collisions(claims) c;
      exit when stuck = before;
      ids := array(select id from unnest(ids) id where not stuck ? id::text);
    end if;
  end loop;

  for r in select * from booking.reservation where tenant = a.tenant and id = any (ids) loop
    perform booking.save(r, r, 'repaired', as_of);
  end loop;
  perform booking.exchange(a, ids, claims);
  return json_build_object('repaired', ids, 'stuck', stuck);
end $$;

-- The next two join whole tables, which the settings of their callers would slow.
create or replace function booking.drifted(p_tenant text) returns bigint[]
language plpgsql stable set enable_seqscan = on as $$
begin
  -- The view, for one tenant. A filter would not reach through its full join to the tables.
  return array(
    select distinct coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null));
end $$;

create or replace function booking.drifted_tenants() returns text[]
language plpgsql stable set enable_seqscan = on as $$
begin
  return array(select distinct tenant from booking.drift order by 1);
end $$;

-- The reply is change_v1's reply for each tenant that has drift.
create or replace function booking.repair_drift_v1(p_now timestamptz, p_max_wait bigint) returns json
language plpgsql as $$
declare
  deadline timestamptz := clock_timestamp() + booking.duration(p_max_wait);
  tenant   text;
  wait     bigint;
  reply    json;
  replies  json[] := '{}';
begin
  foreach tenant in array booking.drifted_tenants() loop
    wait := booking.micros(deadline - clock_timestamp());
    -- Citus delegates a call in FROM, but not one in an expression.
    select c into reply from booking.change_v1(tenant, p_now, wait, 'repair', null, null, null) c;
    replies := replies || json_build_object('tenant', tenant, 'reply', reply);
  end loop;
  return json_build_object('ok', replies);
end $$;

-- An independent check of the guarantee. It reads the heap alone, as a check
-- that read through an index would share that index's faults, and it sorts
-- once rather than compare every pair of rows.
create or replace function booking.verify_v1(p_now timestamptz, p_limit integer) returns json
language plpgsql stable
set enable_seqscan = on set enable_indexscan = off set enable_indexonlyscan = off set enable_bitmapscan = off
set enable_nestloop = off set jit = off set quote_all_identifiers = off
as $$
declare
  as_of    timestamptz := booking.clock(p_now);
  overlap  json;
  drift    json;
  faults   text[];
begin
  with active as (
    -- A hold that lapsed before the room's latest write is over, whatever this clock says.
    select *, greatest(as_of, max(live_from) over (partition by tenant, room)) as room_now
    -- "is true" keeps this off the index on a Citus worker, which the settings above do not reach.
    from booking.reservation_room where active is true
  ), swept as (
    -- Of the rows that start earlier, the one that ends last.
    select tenant, room, reservation_id, booking.micros(starts_at) as starts, booking.micros(ends_at) as ends,
      max(array[booking.micros(ends_at), reservation_id]) over (
        partition by tenant, room order by starts_at, reservation_id
        rows between unbounded preceding and 1 preceding) as longest
    from active where booking.live(active, held_until, room_now)
  )
  select json_agg(o) into overlap from (
    select tenant, room, longest[2] as first, reservation_id as second,
      array[starts, least(ends, longest[1])] as during
    from swept where longest[1] > starts and longest[2] <> reservation_id
    order by tenant, room, starts limit p_limit
  ) o;

  select json_agg(d) into drift from (
    select tenant, reservation_id as id, room from booking.drift order by 1, 2, 3 limit p_limit
  ) d;

  faults := array(
    select format('constraint %s %s', name, case when c.oid is null then 'is missing' else 'has been altered' end)
    from (values
      ('no_overlap',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || room)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, room WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, reservation_id WITH <>) WHERE ((active AND guard))'),
      ('reservation_room_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard))'),
      ('reservation_room_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);

  return json_build_object('ok', json_build_object(
    'overlaps', overlap, 'drift', drift, 'faults', faults,
    'server_version', current_setting('server_version_num')::integer));
end $$;

-- Whether Citus has distributed the tables. There, INSERT ... SELECT counts the
-- rows that ON CONFLICT skipped as inserted, so rooms must be taken one by one.
-- The planner folds this constant away, so a single server pays nothing for it.
do $$
declare
  distributed boolean := false;
begin
  if exists (select from pg_extension where extname = 'citus') then
    distributed := exists (
      select from pg_dist_partition join pg_class c on c.oid = logicalrelid join pg_namespace n on n.oid = relnamespace
      where nspname = 'booking' and relname = 'reservation_room');
  end if;
  execute format($f$create or replace function booking.distributed() returns boolean
    language sql immutable as 'select %s'$f$, distributed::text);
end $$;

-- Planner settings for the functions that Go calls, and so for all that they call.
--
-- Each query here has one right plan, an index scan, and a connection keeps its
-- plan for as long as it lives. Left alone the planner would choose a
-- sequential scan while the tables are empty and keep it as they grow, or plan
-- afresh on every call, which costs more than the query. Citus, though, needs
-- the tenant's value to plan most queries.
do $$
declare
  entry regprocedure;
begin
  for entry in
    select p.oid from pg_proc p join pg_namespace n on n.oid = p.pronamespace
    where n.nspname = 'booking' and p.proname ~ '^(book|change|get|history|free|free_rooms|list|reap|purge)_v\d+$'
  loop
    execute format('alter function %s set enable_seqscan = off set enable_bitmapscan = off '
      'set plan_cache_mode = %s set jit = off',
      entry, case when booking.distributed() then 'auto' else 'force_generic_plan' end);
  end loop;
end $$;
