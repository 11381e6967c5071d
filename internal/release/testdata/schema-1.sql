-- PostgreSQL database dump
-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA booking;
CREATE EXTENSION IF NOT EXISTS btree_gist WITH SCHEMA public;
COMMENT ON EXTENSION btree_gist IS 'support for indexing common datatypes in GiST';
CREATE TYPE booking.attempt AS (
	tenant text,
	frozen_now timestamp with time zone,
	deadline timestamp with time zone,
	lost text[],
	contested text[]
);
CREATE FUNCTION booking.book(p_tenant text, p_now timestamp with time zone, p_rooms text[], p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_title text, p_owner text, p_metadata json, p_extras jsonb) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE booking.reservation (
    id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    title text DEFAULT ''::text NOT NULL,
    owner text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    metadata json,
    held_until timestamp with time zone,
    cancelled_at timestamp with time zone,
    buffer_before interval DEFAULT '00:00:00'::interval NOT NULL,
    buffer_after interval DEFAULT '00:00:00'::interval NOT NULL,
    room_buffers jsonb,
    pool text COLLATE pg_catalog."C",
    choice jsonb,
    series_id bigint,
    series_skipped jsonb,
    idempotency_key text COLLATE pg_catalog."C",
    request_digest text,
    last_event text,
    changed_at timestamp with time zone,
    CONSTRAINT reservation_range CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))
);
CREATE FUNCTION booking.book_series(a booking.attempt, r booking.reservation, rooms text[], request jsonb) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.book_v1(p_tenant text, p_now timestamp with time zone, p_rooms text[], p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_title text, p_owner text, p_metadata json, p_extras jsonb) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.buffer(room_buffers jsonb, room text, side text, otherwise interval) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(booking.duration((room_buffers -> room ->> side)::bigint), otherwise)
$$;
CREATE FUNCTION booking.cancel(a booking.attempt, id bigint, version integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.cancel_series(a booking.attempt, this bigint, version integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.candidates(p_tenant text, source jsonb) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  p_name text := source ->> 'pool';
begin
  if p_name is null then
    return booking.names(source -> 'among');
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_name);
end $$;
CREATE FUNCTION booking.change_v1(p_tenant text, p_now timestamp with time zone, p_max_wait bigint, p_action text, p_id bigint, p_version integer, p_args jsonb) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.choose(a booking.attempt, r booking.reservation, choice jsonb, has text[], as_of timestamp with time zone) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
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
CREATE TABLE booking.reservation_room (
    reservation_id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    live_from timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    held_until timestamp with time zone,
    version integer DEFAULT 1 NOT NULL,
    active boolean DEFAULT true NOT NULL,
    guard boolean DEFAULT true NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    pool text COLLATE pg_catalog."C",
    CONSTRAINT reservation_room_range CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard))
);
CREATE FUNCTION booking.claims(r booking.reservation, rooms text[], as_of timestamp with time zone) RETURNS booking.reservation_room[]
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.clash(r booking.reservation, conflict json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('date', booking.range_json(r.starts_at, r.ends_at), 'conflict', conflict)
$$;
CREATE FUNCTION booking.clock(frozen_now timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  select coalesce(frozen_now, clock_timestamp())
$$;
CREATE FUNCTION booking.collisions(claims booking.reservation_room[]) RETURNS TABLE(reservation_id bigint, conflict json)
    LANGUAGE sql STABLE
    AS $$
  select (claim).reservation_id,
    booking.conflict((earlier).room, (earlier).reservation_id, (earlier).starts_at, (earlier).ends_at)
  from (
    select c as claim, lag(c) over (partition by c.room order by c.starts_at, c.reservation_id) as earlier
    from unnest(claims) c
    where c.active
  ) pairs
  where (earlier).ends_at > (claim).starts_at
$$;
CREATE FUNCTION booking.confirm(a booking.attempt, id bigint, version integer, late boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.conflict(room text, blocker bigint, starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('room', room, 'with', blocker, 'during', booking.range_json(starts_at, ends_at))
$$;
CREATE FUNCTION booking.count_drift_v1() RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;
CREATE FUNCTION booking.define_pool(a booking.attempt, p_name text, p_rooms text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  insert into booking.pool (tenant, name, rooms) values (a.tenant, p_name, p_rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
end $$;
CREATE FUNCTION booking.distributed() RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$select false$$;
CREATE FUNCTION booking.draft(tenant text, starts_at timestamp with time zone, ends_at timestamp with time zone, request jsonb) RETURNS booking.reservation
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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
CREATE FUNCTION booking.drifted(p_tenant text) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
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
CREATE FUNCTION booking.drifted_tenants() RETURNS text[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
begin
  return array(select distinct tenant from booking.drift order by 1);
end $$;
CREATE FUNCTION booking.duration(microseconds bigint) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select microseconds * interval '1 microsecond'
$$;
CREATE FUNCTION booking.earliest_start(span integer, instant timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select case when span < 5 then instant - make_interval(secs => 10 ^ (span + 4)) else '-infinity' end
$$;
CREATE FUNCTION booking.edit(a booking.attempt, id bigint, version integer, title text, owner text, metadata text) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.exchange(a booking.attempt, ids bigint[], claims booking.reservation_room[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.extend_hold(a booking.attempt, id bigint, version integer, hold interval) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.finish(old booking.reservation, event text, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r booking.reservation := old;
begin
  r.cancelled_at := as_of;
  r := booking.save(old, r, event, as_of);
  update booking.reservation_room set active = false where tenant = r.tenant and reservation_id = r.id;
  return booking.show(r, as_of);
end $$;
CREATE FUNCTION booking.first_conflict(claims booking.reservation_room[], ignore bigint[] DEFAULT '{}'::bigint[]) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.following_ids(p_tenant text, p_id bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.free_rooms(r booking.reservation, candidates text[], as_of timestamp with time zone) RETURNS refcursor
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.free_rooms_v1(p_tenant text, p_now timestamp with time zone, p_search jsonb) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.free_v1(p_tenant text, p_now timestamp with time zone, p_search jsonb, p_by_room boolean) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.get_v1(p_tenant text, p_now timestamp with time zone, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return json_build_object('refused', 'not_found');
  end if;
  return json_build_object('ok', booking.show(r, booking.clock(p_now)));
end $$;
CREATE FUNCTION booking.history_v1(p_tenant text, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.in_room_order(claims booking.reservation_room[]) RETURNS SETOF booking.reservation_room
    LANGUAGE sql IMMUTABLE
    AS $$
  select * from unnest(claims) order by room, starts_at
$$;
CREATE FUNCTION booking.insert(r booking.reservation) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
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
CREATE TABLE booking.past_version (
    reservation_id bigint NOT NULL,
    happened_at timestamp with time zone NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    version integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL,
    rooms text[] NOT NULL COLLATE pg_catalog."C"
);
CREATE FUNCTION booking.latest_entry(r booking.reservation) RETURNS booking.past_version
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return row(
    r.id, coalesce(r.changed_at, r.created_at), r.starts_at, r.ends_at, r.version, r.tenant,
    coalesce(r.last_event, case when r.held_until is null then 'booked' else 'held' end),
    booking.rooms_of(r));
end $$;
CREATE FUNCTION booking.limit_wait(deadline timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
declare
  began    timestamptz := clock_timestamp();
  detector interval := current_setting('deadlock_timeout')::interval + interval '50 ms';
  wait     interval := case when deadline - began > detector then detector
                            else least(deadline - began, interval '100 ms') end;
begin
  perform set_config('lock_timeout', greatest(1, ceil(extract(epoch from wait) * 1000))::text, true);
  return began + wait;
end $$;
CREATE FUNCTION booking.list_v1(p_tenant text, p_now timestamp with time zone, p_room text, p_owner text, p_series bigint, p_statuses text[], p_from timestamp with time zone, p_to timestamp with time zone, p_after_start timestamp with time zone, p_after_id bigint, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.live(active boolean, held_until timestamp with time zone, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select active and (held_until is null or held_until > as_of)
$$;
CREATE FUNCTION booking.lock(a booking.attempt, p_id bigint) RETURNS booking.reservation
    LANGUAGE plpgsql
    AS $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = a.tenant and id = p_id for no key update;
  if not found then
    perform booking.refuse('not_found');
  end if;
  return r;
end $$;
CREATE FUNCTION booking.lock_following(a booking.attempt, this bigint, version integer) RETURNS booking.reservation[]
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.mark(tenant text, room text) RETURNS boolean
    LANGUAGE sql
    AS $$
  select pg_try_advisory_xact_lock(x'626f6f6b'::integer, hashtext(tenant || '/' || room) & 4095)
$$;
CREATE FUNCTION booking.micros(length interval) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select (extract(epoch from length) * 1000000)::bigint
$$;
CREATE FUNCTION booking.micros(instant timestamp with time zone) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select (extract(epoch from instant at time zone 'UTC') * 1000000)::bigint
$$;
CREATE FUNCTION booking.move(a booking.attempt, id bigint, version integer, starts_at timestamp with time zone, ends_at timestamp with time zone, rooms text[], choice jsonb) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.move_series(a booking.attempt, this bigint, version integer, shift interval, zone text, length interval, rooms text[]) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.names(list jsonb) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return array(select jsonb_array_elements_text(list));
end $$;
CREATE FUNCTION booking.pick_again(contested_room text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK003' using message = contested_room;
end $$;
CREATE FUNCTION booking.plainly_sold_out(p_tenant text, p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, choice jsonb, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.purge_v1(p_tenant text, p_now timestamp with time zone, p_before timestamp with time zone, p_limit bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.range_json(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_array(booking.micros(starts_at), booking.micros(ends_at))
$$;
CREATE FUNCTION booking.reap_v1(p_now timestamp with time zone, p_limit bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION booking.refuse(reason text, facts json DEFAULT NULL::json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK001' using message = json_build_object('refused', reason, 'facts', facts);
end $$;
CREATE FUNCTION booking.refuse_invalid(field text, reason text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse('invalid', json_build_object('field', field, 'reason', reason));
end $$;
CREATE FUNCTION booking.release(a booking.attempt, id bigint) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.repair(a booking.attempt) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.repair_drift_v1(p_now timestamp with time zone, p_max_wait bigint) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.replay(p_tenant text, request jsonb, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.replayed(r booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select (booking.show(r, as_of)::jsonb || '{"replayed": true}')::json
$$;
CREATE FUNCTION booking.replayed_series(keyed booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.require_current(r booking.reservation, p_pool text, candidates text[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.require_disjoint(field text, claims booking.reservation_room[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if exists (select from booking.collisions(claims)) then
    perform booking.refuse_invalid(field, 'would make the series overlap itself, counting its buffers');
  end if;
end $$;
CREATE FUNCTION booking.require_free(claims booking.reservation_room[], ignore bigint[] DEFAULT '{}'::bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  conflict json := booking.first_conflict(claims, ignore);
begin
  if conflict is not null then
    perform booking.refuse('already_booked', conflict);
  end if;
end $$;
CREATE FUNCTION booking.require_hold(r booking.reservation) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if r.held_until is null then
    perform booking.refuse('not_held');
  end if;
end $$;
CREATE FUNCTION booking.require_live(r booking.reservation, version integer, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.status(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform booking.refuse('hold_expired');
  end if;
  perform booking.require_version(r, version);
  if r.cancelled_at is not null then
    perform booking.refuse('cancelled');
  end if;
end $$;
CREATE FUNCTION booking.require_version(r booking.reservation, version integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if r.version <> version then
    perform booking.refuse('stale_version', json_build_object('current', r.version));
  end if;
end $$;
CREATE FUNCTION booking.require_zone(zone text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform now() at time zone zone;
exception when invalid_parameter_value then
  perform booking.refuse_invalid('Zone', 'is not known to the database server');
end $$;
CREATE FUNCTION booking.retake(a booking.attempt, old booking.reservation, r booking.reservation, rooms text[], choice jsonb, event text, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.rooms_of(r booking.reservation) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;
CREATE FUNCTION booking.save(old booking.reservation, r booking.reservation, event text, as_of timestamp with time zone) RETURNS booking.reservation
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.shifted(instant timestamp with time zone, shift interval, zone text) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION booking.show(r booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object(
    'id', r.id, 'version', r.version, 'status', booking.status(r.held_until, r.cancelled_at, as_of),
    'tenant', r.tenant, 'rooms', booking.rooms_of(r), 'during', booking.range_json(r.starts_at, r.ends_at),
    'held_until', booking.micros(r.held_until), 'created_at', booking.micros(r.created_at),
    'title', r.title, 'owner', r.owner, 'metadata', r.metadata::text, 'series', r.series_id,
    'buffer', json_build_object('before', booking.micros(r.buffer_before), 'after', booking.micros(r.buffer_after)),
    'room_buffers', r.room_buffers);
end $$;
CREATE FUNCTION booking.snapshot_may_be_stale() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select current_setting('transaction_isolation') in ('repeatable read', 'serializable')
$$;
CREATE FUNCTION booking.sought(tenant text, search jsonb) RETURNS booking.reservation
    LANGUAGE plpgsql STABLE
    AS $$
declare
  r booking.reservation := booking.draft(
    tenant, (search #>> '{within,start}')::timestamptz, (search #>> '{within,end}')::timestamptz, search);
begin
  r.id := search ->> 'ignore';
  return r;
end $$;
CREATE FUNCTION booking.span(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
  select width_bucket(date_part('epoch', ends_at - starts_at), '{1e4,1e5,1e6,1e7,1e8}'::float8[])
$$;
CREATE FUNCTION booking.start_over(lost_room text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK002' using message = lost_room;
end $$;
CREATE FUNCTION booking.status(held_until timestamp with time zone, cancelled_at timestamp with time zone, as_of timestamp with time zone) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case
    when held_until <= coalesce(cancelled_at, as_of) then 'expired'
    when cancelled_at is not null then 'cancelled'
    when held_until is not null then 'held'
    else 'confirmed'
  end
$$;
CREATE FUNCTION booking.swap(a booking.attempt, x_id bigint, x_version integer, y_id bigint, y_version integer, rooms boolean, times boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.take(a booking.attempt, claims booking.reservation_room[], new_id bigint DEFAULT NULL::bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.take_chosen(a booking.attempt, claims booking.reservation_room[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION booking.timed_out(state text, due timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$
  select state = '55P03' or coalesce(clock_timestamp() >= due, false) and coalesce(
    clock_timestamp() < statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval, true)
$$;
CREATE FUNCTION booking.verify_v1(p_now timestamp with time zone, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    SET enable_indexscan TO 'off'
    SET enable_indexonlyscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_nestloop TO 'off'
    SET jit TO 'off'
    SET quote_all_identifiers TO 'off'
    AS $$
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
CREATE TABLE booking.booking_version (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW booking.drift AS
 SELECT (COALESCE(r.tenant, rr.tenant) COLLATE "C") AS tenant,
    COALESCE(r.id, rr.reservation_id) AS reservation_id,
    rr.room
   FROM (booking.reservation r
     FULL JOIN booking.reservation_room rr ON (((rr.tenant = r.tenant) AND (rr.reservation_id = r.id))))
  WHERE ((((rr.starts_at IS DISTINCT FROM (r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before'::text, r.buffer_before))) OR (rr.ends_at IS DISTINCT FROM (r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after'::text, r.buffer_after)))) OR (rr.held_until IS DISTINCT FROM r.held_until)) OR (rr.active IS DISTINCT FROM (r.cancelled_at IS NULL)));
CREATE TABLE booking.pool (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    rooms text[] NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE booking.reservation ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME booking.reservation_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO booking.booking_version VALUES (1, '2026-12-25 15:00:59.66008+00');
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{C}');
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, '', 'extended', '{C}');
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, '', 'confirmed', '{C}');
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, '', 'moved', '{C}');
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, '', 'edited', '{C}');
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, '', 'booked', '{D}');
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, '', 'swapped', '{C}');
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, '', 'repaired', '{C}');
INSERT INTO booking.past_version VALUES (6, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}');
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{C}');
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, 'tenant', 'extended', '{C}');
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, 'tenant', 'confirmed', '{C}');
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, 'tenant', 'moved', '{C}');
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, 'tenant', 'edited', '{C}');
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, 'tenant', 'booked', '{D}');
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, 'tenant', 'swapped', '{C}');
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, 'tenant', 'repaired', '{C}');
INSERT INTO booking.past_version VALUES (16, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}');
INSERT INTO booking.past_version VALUES (7, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}');
INSERT INTO booking.past_version VALUES (17, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}');
INSERT INTO booking.pool VALUES ('', 'double', '{102,101}');
INSERT INTO booking.pool VALUES ('tenant', 'double', '{102,101}');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (1, '2027-06-07 10:00:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', 'Café "planning"', 'user/1', '{"b": [1.0], "a": "\n"}', NULL, NULL, '00:00:00', '36:00:00', '{"B": {"after": 0, "before": 60000000}}', NULL, NULL, NULL, NULL, 'full', '1:c36a5276495a997734ac31254e6b4b6b8674f7a8928c6848257ab46d8b2eeb08', NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (2, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (3, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 2, '[{"date": [1812362400000001, 1812366000000001], "conflict": {"room": "A", "with": 1, "during": [1812362400000001, 1812495600000001]}}]', 'series', '1:345ba52cfbb0525b79aa3a6c97c7bc847382a7d4e373ea3a2084a9cd750ca3c0', NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (4, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', 6, '', 'Café "planning"', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'swapped', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (5, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', 4, '', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (6, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (8, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'lapsed', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'group', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, '{"with": ["guide"], "among": ["G3", "G1", "G2"], "count": 2}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (10, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'live', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (11, '2027-06-07 10:00:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', 'Café "planning"', 'user/1', '{"b": [1.0], "a": "\n"}', NULL, NULL, '00:00:00', '36:00:00', '{"B": {"after": 0, "before": 60000000}}', NULL, NULL, NULL, NULL, 'full', '1:c36a5276495a997734ac31254e6b4b6b8674f7a8928c6848257ab46d8b2eeb08', NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (12, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 12, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (13, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 12, '[{"date": [1812362400000001, 1812366000000001], "conflict": {"room": "A", "with": 11, "during": [1812362400000001, 1812495600000001]}}]', 'series', '1:345ba52cfbb0525b79aa3a6c97c7bc847382a7d4e373ea3a2084a9cd750ca3c0', NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (14, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', 6, 'tenant', 'Café "planning"', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'swapped', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (15, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', 4, 'tenant', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (16, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (18, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'lapsed', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'group', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, '{"with": ["guide"], "among": ["G3", "G1", "G2"], "count": 2}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (20, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'live', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (7, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'reaped', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'expired', '2027-06-01 09:01:00+00');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (17, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'reaped', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'expired', '2027-06-01 09:01:00+00');
INSERT INTO booking.reservation_room VALUES (1, '2027-06-07 10:00:00.000001+00', '2027-06-08 23:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (1, '2027-06-07 09:59:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'B', NULL);
INSERT INTO booking.reservation_room VALUES (2, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (3, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (4, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 6, true, true, '', 'D', NULL);
INSERT INTO booking.reservation_room VALUES (5, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 3, false, true, '', 'C', NULL);
INSERT INTO booking.reservation_room VALUES (6, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (8, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', '102', 'double');
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'G1', NULL);
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'G3', NULL);
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'guide', NULL);
INSERT INTO booking.reservation_room VALUES (10, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 1, true, true, '', '102', 'double');
INSERT INTO booking.reservation_room VALUES (11, '2027-06-07 10:00:00.000001+00', '2027-06-08 23:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (11, '2027-06-07 09:59:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'B', NULL);
INSERT INTO booking.reservation_room VALUES (12, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (13, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (14, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 6, true, true, 'tenant', 'D', NULL);
INSERT INTO booking.reservation_room VALUES (15, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 3, false, true, 'tenant', 'C', NULL);
INSERT INTO booking.reservation_room VALUES (16, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (18, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', '102', 'double');
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'G1', NULL);
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'G3', NULL);
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'guide', NULL);
INSERT INTO booking.reservation_room VALUES (20, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 1, true, true, 'tenant', '102', 'double');
INSERT INTO booking.reservation_room VALUES (7, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (17, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'E', NULL);
SELECT pg_catalog.setval('booking.reservation_id_seq', 20, true);
ALTER TABLE ONLY booking.booking_version
    ADD CONSTRAINT booking_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT no_overlap EXCLUDE USING gist (hashtext(((tenant || '/'::text) || room)) WITH =, tstzrange(starts_at, ends_at, '[)'::text) WITH &&, room WITH =, tenant WITH =, tstzrange(live_from, held_until) WITH &&, reservation_id WITH <>) WHERE ((active AND guard));
ALTER TABLE ONLY booking.past_version
    ADD CONSTRAINT past_version_pkey PRIMARY KEY (reservation_id, version, tenant);
ALTER TABLE ONLY booking.pool
    ADD CONSTRAINT pool_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY booking.reservation
    ADD CONSTRAINT reservation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT reservation_room_pkey PRIMARY KEY (reservation_id, room, version);
ALTER TABLE ONLY booking.reservation
    ADD CONSTRAINT reservation_tenant_key UNIQUE (tenant, id);
CREATE INDEX reservation_cancelled ON booking.reservation USING btree (tenant, cancelled_at) WHERE (cancelled_at IS NOT NULL);
CREATE INDEX reservation_held ON booking.reservation USING btree (held_until) WHERE ((held_until IS NOT NULL) AND (cancelled_at IS NULL));
CREATE UNIQUE INDEX reservation_idempotency ON booking.reservation USING btree (tenant, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX reservation_owner ON booking.reservation USING btree (tenant, owner, booking.span(starts_at, ends_at), starts_at, id) WHERE (owner <> ''::text);
CREATE INDEX reservation_room_next ON booking.reservation_room USING btree (room, tenant, ends_at) WHERE active;
CREATE INDEX reservation_room_picked ON booking.reservation_room USING btree (pool, tenant, ends_at) WHERE (pool IS NOT NULL);
CREATE INDEX reservation_room_unconfirmed ON booking.reservation_room USING btree (tenant, room, booking.span(starts_at, ends_at), starts_at) WHERE ((NOT active) OR (held_until IS NOT NULL));
CREATE INDEX reservation_series ON booking.reservation USING btree (tenant, series_id) WHERE (series_id IS NOT NULL);
CREATE INDEX reservation_window ON booking.reservation USING btree (tenant, booking.span(starts_at, ends_at), starts_at, id) WHERE (starts_at IS NOT NULL);
ALTER TABLE ONLY booking.past_version
    ADD CONSTRAINT past_version_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT reservation_room_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
-- PostgreSQL database dump complete
