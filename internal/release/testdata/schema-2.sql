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
CREATE TYPE booking.call AS (
	tenant text,
	actor text,
	reason text,
	frozen_now timestamp with time zone,
	max_wait interval,
	met_rival_at timestamp with time zone,
	timeouts integer,
	last_look interval,
	spare_looks integer,
	losses text[],
	tried_rooms text[]
);
CREATE TYPE booking.choice AS (
	pool text,
	among text[],
	count integer,
	"with" text[]
);
CREATE TYPE booking.claim AS (
	tenant text,
	reservation_id bigint,
	room text COLLATE pg_catalog."C",
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	live_from timestamp with time zone,
	held_until timestamp with time zone,
	version integer,
	active boolean,
	pool text
);
CREATE TYPE booking.conflict AS (
	reservation_id bigint,
	blocker json
);
CREATE TYPE booking.filter AS (
	tenant text,
	room text,
	owner text,
	ref text,
	stock text,
	series_id bigint,
	statuses text[],
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	after_start timestamp with time zone,
	after_id bigint,
	page_size integer,
	as_of timestamp with time zone
);
CREATE TYPE booking.pick AS (
	rooms text[],
	clear integer,
	avoided integer
);
CREATE TYPE booking.relocation AS (
	id bigint,
	version integer,
	starts_at bigint,
	ends_at bigint,
	rooms text[],
	choice booking.choice,
	quantity integer
);
CREATE TYPE booking.request AS (
	tenant text,
	actor text,
	reason text,
	rooms text[],
	choice booking.choice,
	stock text,
	quantity integer,
	starts_at bigint,
	ends_at bigint,
	buffer_before bigint,
	buffer_after bigint,
	room_buffers jsonb,
	title text,
	owner text,
	metadata text,
	ref text,
	hold bigint,
	key text,
	digest text,
	sorted_digest text,
	series_id bigint,
	created_at bigint
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE booking.reservation_stock (
    id bigint NOT NULL,
    reservation_id bigint,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    live_from timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    held_until timestamp with time zone,
    first_place integer NOT NULL,
    end_place integer NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    block integer GENERATED ALWAYS AS ((first_place / 256)) STORED,
    span integer GENERATED ALWAYS AS (width_bucket(date_part('epoch'::text, (ends_at - starts_at)), '{10000,100000,1000000,10000000,100000000}'::double precision[])) STORED,
    guard boolean DEFAULT true NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    stock text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT reservation_stock_range CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard AND (0 <= first_place) AND (first_place < end_place) AND ((reservation_id IS NULL) OR ((first_place / 256) = ((end_place - 1) / 256)))))
);
CREATE TYPE booking.stock_look AS (
	refusal json,
	ranges int4range[],
	count integer,
	clear integer,
	rectangles booking.reservation_stock[]
);
CREATE TYPE booking.verdict AS (
	reply json,
	twin integer,
	blocker booking.claim,
	rooms text[],
	rectangles booking.reservation_stock[]
);
CREATE FUNCTION booking.after_timeout(c booking.call, contested_rooms text[], for_rival boolean) RETURNS booking.call
    LANGUAGE plpgsql
    AS $$
declare
  other_lock_wait constant interval := '1 s';
  callers_timeout constant interval := nullif(current_setting('lock_timeout'), '0');
  slice           constant interval :=
    case when c.max_wait is null then callers_timeout else least(c.max_wait, booking.short_wait()) end;
  -- However long its looks take, a pick gets its brief tries. A batch leaves them to its requests, alone.
  exploring       constant boolean := not booking.is_batch(c) and coalesce(c.timeouts, 0) < booking.brief_tries()
    and coalesce(not contested_rooms <@ coalesce(c.tried_rooms, '{}'), false);
begin
  perform booking.require_time_left();
  if c.last_look is not null then
    if for_rival and c.spare_looks > 0 then
      c.spare_looks := c.spare_looks - 1;
    elsif for_rival or c.last_look = other_lock_wait or c.max_wait = callers_timeout then
      return null;
    else
      c.last_look := other_lock_wait;
    end if;
    return c;
  end if;
  c.tried_rooms := c.tried_rooms || contested_rooms;
  c.timeouts := coalesce(c.timeouts, 0) + 1;
  c.met_rival_at := coalesce(c.met_rival_at, greatest(statement_timestamp(), clock_timestamp() - slice));
  c.max_wait := coalesce(c.max_wait, callers_timeout);
  if clock_timestamp() >= c.met_rival_at + c.max_wait and not exploring then
    c.last_look := booking.probe_wait();
  end if;
  return c;
end $$;
CREATE FUNCTION booking.all_rooms(picked text[], choice booking.choice) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when cardinality(picked || choice."with") = 1 then picked else booking.in_room_order(picked || choice."with") end
$$;
CREATE FUNCTION booking.all_time() RETURNS tstzrange
    LANGUAGE sql IMMUTABLE
    AS $$
  select tstzrange '[4000-01-01 00:00Z BC, 20000-01-01 00:00Z)'
$$;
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
    sorted_digest text,
    ref text COLLATE pg_catalog."C",
    stock text COLLATE pg_catalog."C",
    quantity integer,
    actor text,
    reason text,
    CONSTRAINT reservation_range CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))
);
CREATE FUNCTION booking.apply_move(INOUT r booking.reservation, during tstzrange, INOUT rooms text[], INOUT choice booking.choice, quantity integer) RETURNS record
    LANGUAGE plpgsql
    AS $$
begin
  if quantity is not null and r.stock is null then
    perform booking.refuse('invalid', json_build_object('id', r.id, 'field', 'Quantity', 'reason', 'is set for a reservation without a stock'));
  elsif r.stock is not null and not choice is null then
    perform booking.refuse('invalid', json_build_object('id', r.id, 'field', 'From', 'reason', 'is set for a reservation of a stock; name its Rooms'));
  end if;
  r.quantity := coalesce(quantity, r.quantity);
  r.starts_at := coalesce(lower(during), r.starts_at);
  r.ends_at := coalesce(upper(during), r.ends_at);
  r.choice := case when rooms is null then r.choice end;
  rooms := coalesce(rooms, booking.require_rooms(r));
  if choice is null then
    return;
  elsif choice.count is null and 1 + coalesce(cardinality(choice."with"), 0) < cardinality(rooms) then
    perform booking.refuse('invalid', json_build_object('id', r.id, 'field', 'Count', 'reason', format(
      'is 0, so the move would drop some of the reservation''s %s rooms; set Count, or name the rooms to keep in With',
      cardinality(rooms))));
  end if;
  choice.count := coalesce(choice.count, 1);
  r := booking.with_choice(r, choice);
end $$;
CREATE FUNCTION booking.block_size() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 256
$$;
CREATE FUNCTION booking.blocker_json(room text, blocker bigint, starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('room', room, 'with', blocker, 'during', booking.range_json(starts_at, ends_at))
$$;
CREATE FUNCTION booking.blockers_by_id(conflicts booking.conflict[]) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  -- Of two values for one key, the later is kept.
  select coalesce(jsonb_object_agg(reservation_id, blocker order by ordinality desc), '{}')
  from unnest(conflicts) with ordinality
$$;
CREATE FUNCTION booking.book_all_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_requests json) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('book_all', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_requests => booking.requests(p_requests))
$$;
CREATE FUNCTION booking.book_any_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_pool text, p_among text[], p_count integer, p_with text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text, p_sorted_digest text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('book', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_choice => booking.new_choice(p_pool, p_among, coalesce(p_count, 1), p_with), p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_ref, p_key, p_digest, p_sorted_digest))
$$;
CREATE FUNCTION booking.book_batch_v2(p_now bigint, p_max_wait bigint, p_requests json) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  share   record;
  reply   json;
  replies json[];
begin
  if not booking.distributed() then
    return booking.run_attempts('book_each', null, p_now, p_max_wait, p_requests => booking.requests(p_requests));
  end if;
  for share in
    select q ->> 'tenant' as tenant, json_agg(q order by n) as requests, count(*)::integer as size
    from json_array_elements(p_requests) with ordinality request (q, n) group by 1 order by min(n)
  loop
    -- Citus delegates a call in FROM, but not one in an expression.
    select booked into reply from booking.book_each_v2(share.tenant, p_now, p_max_wait, null, null, share.requests) booked;
    replies := replies || case when reply -> 'ok' is null then array_fill(booking.refusal('busy'), array[share.size])
      else array(select json_array_elements(reply -> 'ok')) end;
  end loop;
  return json_build_object('ok', replies);
end $$;
CREATE FUNCTION booking.book_dates(c booking.call, r booking.reservation, rooms text[], hold interval, ranges tstzrange[], skip_clashes boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  dates    booking.reservation[];
  claims   booking.claim[];
  blockers jsonb;
  clashes  json;
  last     integer;
  ids      bigint[];
begin
  r.created_at := booking.clock(c.frozen_now);
  r.held_until := r.created_at + hold;
  r.actor := c.actor;
  r.reason := c.reason;
  dates := booking.date_drafts(r, ranges);
  claims := booking.claims_of_all(dates, rooms, r.created_at);
  perform booking.require_dates_disjoint('dates', claims);
  blockers := booking.blockers_by_id(booking.find_conflicts(c.tenant, claims, '{}'));
  clashes := booking.clashes_json(dates, blockers);
  if blockers <> '{}' then
    dates := booking.date_drafts(r, array(
      select tstzrange(starts_at, ends_at) from unnest(dates) where not blockers ? id::text));
    if not skip_clashes or cardinality(dates) = 0 then
      perform booking.refuse('clashes', clashes);
    end if;
    claims := booking.claims_of_all(dates, rooms, r.created_at);
  end if;
  -- The last date has the key, as it is the last to be purged.
  last := cardinality(dates);
  if r.idempotency_key is not null then
    dates[last].idempotency_key := r.idempotency_key;
    dates[last].request_digest := r.request_digest;
    dates[last].series_skipped := clashes;
  end if;
  ids := booking.insert_drafts(c.tenant, dates[:1]);
  update booking.reservation set series_id = id where tenant = c.tenant and id = ids[1];
  for n in 1 .. last loop
    dates[n].series_id := ids[1];
  end loop;
  ids := ids || booking.insert_drafts(c.tenant, dates[2:]);
  perform booking.insert_claims(c.tenant, claims, ids);
  perform booking.file_notices(c.tenant, ids, r.created_at);
  return json_build_object('skipped', clashes, 'dates', array(
    select booking.booked_json(booking.stored_id(id, ids), created_at, held_until,
      series_id => series_id, during => booking.range_json(starts_at, ends_at))
    from unnest(dates)));
end $$;
CREATE FUNCTION booking.book_each_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_requests json) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('book_each', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_requests => booking.requests(p_requests))
$$;
CREATE FUNCTION booking.book_linked_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.book_named_rooms(p_tenant, p_now, p_max_wait, p_actor, p_reason, p_rooms, p_starts_at, p_ends_at,
    p_buffer_before, p_buffer_after, p_room_buffers, p_title, p_owner, p_metadata, p_ref, p_hold, p_key, p_digest)
$$;
CREATE FUNCTION booking.book_named_rooms(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  claim_start     constant timestamptz := booking.instant(p_starts_at - p_buffer_before);
  claim_end       constant timestamptz := booking.instant(p_ends_at + p_buffer_after);
  before          constant interval := booking.duration(p_buffer_before);
  after           constant interval := booking.duration(p_buffer_after);
  as_of           timestamptz;
  deadline        timestamptz;
  wanted          text;
  next            record;
  callers_timeout text;
  new_id          bigint;
  inserted        integer;
  marked          boolean;
  reply           json;
begin
  if cardinality(p_rooms) > 1 then
    p_rooms := booking.in_room_order(p_rooms);
  end if;
  -- A second look only names the winner of a race that the first has lost.
  for look in 1 .. 2 loop
    exit when p_room_buffers is not null or booking.distributed();
    begin
      if p_max_wait is not null then
        callers_timeout := booking.set_lock_timeout(least(booking.duration(p_max_wait), booking.short_wait()));
      end if;
      if p_now is null then
        as_of := clock_timestamp();
      else
        as_of := booking.instant(p_now);
      end if;
      foreach wanted in array p_rooms loop
        select reservation_id, starts_at, ends_at, held_until into next from booking.reservation_room
        where tenant = p_tenant and room = wanted and active and ends_at > claim_start order by ends_at limit 1;
        if next.starts_at < claim_end or next.held_until <= as_of then
          if next.held_until <= as_of or booking.snapshot_may_be_stale() then
            raise sqlstate 'BK003';
          end if;
          reply := coalesce(booking.replay_reply(p_tenant, p_key, array[p_digest], as_of),
            booking.refusal('already_booked', booking.blocker_json(wanted, next.reservation_id, next.starts_at, next.ends_at)));
          exit;
        end if;
      end loop;
      if reply is null then
        if look = 2 then
          raise sqlstate 'BK003';
        elsif p_hold is not null then
          deadline := as_of + booking.duration(p_hold);
        end if;
        insert into booking.reservation (
          tenant, starts_at, ends_at, buffer_before, buffer_after, created_at, held_until,
          title, owner, metadata, ref, idempotency_key, request_digest, actor, reason)
        values (
          p_tenant, claim_start + before, claim_end - after, before, after, as_of, deadline,
          p_title, p_owner, p_metadata, p_ref, p_key, p_digest, p_actor, p_reason)
        returning id into new_id;
        foreach wanted in array p_rooms loop
          marked := booking.leave_marks(p_tenant, wanted, claim_start);
        end loop;
        insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from, held_until)
        select p_tenant, new_id, unnest(p_rooms), claim_start, claim_end, as_of, deadline
        on conflict on constraint no_overlap do nothing;
        get diagnostics inserted = row_count;
        if inserted < cardinality(p_rooms) then
          raise sqlstate 'BK002';
        elsif booking.outbox_is_on() then
          perform booking.file_notices(p_tenant, array[new_id], as_of);
        end if;
        if deadline is null then
          reply := format('{"ok": {"id": %s, "version": 1, "status": "confirmed", "created_at": %s}}', new_id, booking.micros(as_of));
        else
          reply := format('{"ok": {"id": %s, "version": 1, "status": "held", "created_at": %s, "held_until": %s}}',
            new_id, booking.micros(as_of), booking.micros(deadline));
        end if;
      end if;
      if callers_timeout is not null then
        callers_timeout := set_config('lock_timeout', callers_timeout, true);
      end if;
      return reply;
    exception
      when sqlstate 'BK002' or unique_violation then
        continue;
      when sqlstate 'BK003' then  -- too unusual for this path
        exit;
      when lock_not_available then
        perform booking.require_time_left();
        if p_max_wait is null then  -- it was the session's own lock_timeout
          return booking.refusal('busy');
        end if;
        p_max_wait := greatest(p_max_wait - booking.micros(booking.short_wait()), 0);
        exit;
    end;
  end loop;
  return booking.run_attempts('book', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_rooms => p_rooms, p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_ref, p_key, p_digest));
end $$;
CREATE FUNCTION booking.book_reservation(c booking.call, r booking.reservation, rooms text[], choice booking.choice, hold interval) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  picked     constant boolean := rooms is null;
  rectangles booking.reservation_stock[];
  ids        bigint[];
begin
  r.created_at := booking.clock(c.frozen_now);
  r.held_until := r.created_at + hold;
  r.actor := c.actor;
  r.reason := c.reason;
  if picked then
    r := booking.with_choice(r, choice);
    rooms := booking.pick_rooms(c, r, choice, r.created_at);
  elsif rooms <> '{}' then
    perform booking.require_rooms_free(r, rooms, r.created_at);
  end if;
  if r.stock is not null then
    rectangles := coalesce(
      case when c.met_rival_at is null then booking.glance_at_places(r, r.created_at) end, booking.require_places(c, r, r.created_at));
  end if;
  ids := booking.insert_drafts(c.tenant, array[r]);
  if rectangles is not null then
    perform booking.insert_rectangles(c, rectangles, ids);
  end if;
  if rooms <> '{}' then
    perform booking.claim_rooms(c, booking.claims_of(r, rooms, r.created_at), ids, picked);
  end if;
  perform booking.file_notices(c.tenant, ids, r.created_at);
  return booking.booked_json(ids[1], r.created_at, r.held_until, rooms);
end $$;
CREATE FUNCTION booking.book_series_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_rooms text[], p_starts bigint[], p_ends bigint[], p_skip_clashes boolean, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('book_series', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_rooms => p_rooms,
    p_dates => booking.ranges(p_starts, p_ends), p_skip_clashes => p_skip_clashes, p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, null, null, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_ref, p_key, p_digest))
$$;
CREATE FUNCTION booking.book_set(c booking.call, requests booking.request[], all_or_none boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  as_of    constant timestamptz := booking.clock(c.frozen_now);
  drafts   booking.reservation[] := booking.drafts_of(c, requests, as_of);
  claim    booking.claim;
  named    booking.claim[] := '{}';
  verdicts booking.verdict[];
  v        booking.verdict;
  r        booking.reservation;
  turns    integer[];
  refused  integer;
  ids      bigint[];
  replies  json[];
begin
  for n in 1 .. cardinality(requests) loop
    continue when booking.named_rooms(requests[n]) is null;
    foreach claim in array booking.claims_of(drafts[n], booking.named_rooms(requests[n]), as_of) loop
      named := named || claim;
    end loop;
  end loop;
  verdicts := booking.stored_verdicts(c.tenant, drafts, named, as_of);
  turns := booking.entangled(c, drafts, named);
  if turns <> '{}' and all_or_none then
    verdicts := booking.decide_cart(c, requests, drafts, named, verdicts, turns, as_of);
  elsif turns <> '{}' then
    verdicts := booking.decide_in_turn(c, requests, drafts, null, verdicts, turns, as_of);
  end if;
  if all_or_none then
    refused := booking.first_refused(verdicts);
    if refused is not null then
      perform booking.refuse_member(refused, verdicts[refused].reply);
    end if;
  end if;
  ids := booking.insert_winners(c, drafts, named, verdicts, as_of);
  if exists (select from unnest(drafts) where series_id < 0) then
    drafts := booking.start_series(drafts, verdicts, ids);
  end if;
  if booking.outbox_is_on() then
    perform booking.file_notices_of_set(drafts, ids, as_of);
  end if;
  for n in 1 .. cardinality(requests) loop
    v := verdicts[n];
    r := drafts[n];
    replies[n] := case
      when ids[n] is not null then json_build_object('ok', booking.booked_json(ids[n], r.created_at, r.held_until, v.rooms, r.series_id))
      when v.twin is not null then booking.replay_of(r, as_of)
      when (v.blocker).room is not null then booking.refusal('already_booked', booking.blocker_json(
        (v.blocker).room, booking.stored_id((v.blocker).reservation_id, ids), (v.blocker).starts_at, (v.blocker).ends_at))
      else v.reply
    end;
  end loop;
  if ids is null then
    -- As after any refusal, rolling back lets go of the marks.
    raise sqlstate 'BK001' using message = json_build_object('ok', replies);
  end if;
  return to_json(replies);
end $$;
CREATE FUNCTION booking.book_stock_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_stock text, p_quantity integer, p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('book', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_rooms => '{}', p_hold => booking.duration(p_hold),
    p_draft => booking.new_draft(p_tenant, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers,
      p_title, p_owner, p_metadata, p_ref, p_key, p_digest, stock => p_stock, quantity => p_quantity))
$$;
CREATE FUNCTION booking.book_v1(p_tenant text, p_now timestamp with time zone, p_rooms text[], p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_title text, p_owner text, p_metadata json, p_extras jsonb) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  choice constant jsonb := p_extras -> 'choice';
  series constant jsonb := p_extras -> 'series';
  before constant bigint := coalesce((p_extras #>> '{buffer,before}')::bigint, 0);
  after  constant bigint := coalesce((p_extras #>> '{buffer,after}')::bigint, 0);
  dates  tstzrange[];
begin
  if p_extras is not null then
    perform
      booking.require_known_fields(p_extras, '{max_wait,hold,buffer,room_buffers,key,digest,choice,series}'),
      booking.require_known_fields(p_extras -> 'buffer', '{before,after}'),
      booking.require_known_fields(choice, '{pool,among,count,with}'),
      booking.require_known_fields(series, '{dates,skip}');
  end if;
  if choice is null and series is null then
    return booking.book_named_rooms(p_tenant, booking.micros(p_now), (p_extras ->> 'max_wait')::bigint, null, null, p_rooms,
      booking.micros(p_starts_at), booking.micros(p_ends_at), before, after, p_extras -> 'room_buffers',
      p_title, p_owner, p_metadata, p_ref => null,
      p_hold => (p_extras ->> 'hold')::bigint, p_key => p_extras ->> 'key', p_digest => p_extras ->> 'digest');
  elsif series is not null then
    dates := array(
      select tstzrange((d ->> 'start')::timestamptz, (d ->> 'end')::timestamptz) from jsonb_array_elements(series -> 'dates') d);
  end if;
  return booking.run_attempts(
    case when series is null then 'book' else 'book_series' end, p_tenant, booking.micros(p_now), (p_extras ->> 'max_wait')::bigint,
    p_rooms => p_rooms, p_choice => jsonb_populate_record(null::booking.choice, choice),
    p_dates => dates, p_skip_clashes => (series ->> 'skip')::boolean, p_hold => booking.duration((p_extras ->> 'hold')::bigint),
    p_draft => booking.new_draft(p_tenant, booking.micros(p_starts_at), booking.micros(p_ends_at), before, after,
      p_extras -> 'room_buffers', p_title, p_owner, p_metadata, key => p_extras ->> 'key', digest => p_extras ->> 'digest'));
end $$;
CREATE FUNCTION booking.book_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_room text, p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_title text, p_owner text, p_metadata json, p_ref text, p_hold bigint, p_key text, p_digest text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.book_named_rooms(p_tenant, p_now, p_max_wait, p_actor, p_reason, array[p_room], p_starts_at, p_ends_at,
    p_buffer_before, p_buffer_after, p_room_buffers, p_title, p_owner, p_metadata, p_ref, p_hold, p_key, p_digest)
$$;
CREATE FUNCTION booking.booked_json(id bigint, created_at timestamp with time zone, held_until timestamp with time zone, picked_rooms text[] DEFAULT NULL::text[], series_id bigint DEFAULT NULL::bigint, during json DEFAULT NULL::json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id, 'version', 1, 'status', case when held_until is null then 'confirmed' else 'held' end,
    'created_at', booking.micros(created_at), 'held_until', booking.micros(held_until),
    'rooms', picked_rooms, 'series', series_id, 'during', during)
$$;
CREATE FUNCTION booking.brief_tries() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 10
$$;
CREATE FUNCTION booking.buffer(room_buffers jsonb, room text, side text, otherwise interval) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(booking.duration((room_buffers -> room ->> side)::bigint), otherwise)
$$;
CREATE FUNCTION booking.cancel_following(c booking.call, this bigint, version integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked record := booking.lock_following_dates(c, this, version);
begin
  return to_json(booking.end_reservations(c, locked.dates, 'cancelled', locked.as_of));
end $$;
CREATE FUNCTION booking.cancel_reservation(c booking.call, id bigint, version integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     constant booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of constant timestamptz := booking.clock(c.frozen_now);
begin
  if version is null and booking.status(r.held_until, r.cancelled_at, as_of) = 'cancelled' then
    return booking.reservation_json(c.tenant, id, as_of, replayed => true);
  end if;
  perform booking.require_live(r, version, as_of);
  return (booking.end_reservations(c, array[r], 'cancelled', as_of))[1];
end $$;
CREATE FUNCTION booking.cancel_series_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('cancel_series', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_id => p_id, p_version => p_version)
$$;
CREATE FUNCTION booking.cancel_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('cancel', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version)
$$;
CREATE TABLE booking.stock (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    capacity integer NOT NULL,
    places integer NOT NULL,
    highest_capacity integer NOT NULL,
    lowered_at timestamp with time zone
);
CREATE FUNCTION booking.capacity_enforced(s booking.stock) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return s.capacity = booking.ceiling_end() - (
    select coalesce(sum(end_place - first_place), 0) from booking.reservation_stock
    where tenant = s.tenant and reservation_id is null and stock = s.name and ends_at = upper(booking.all_time()));
end $$;
CREATE FUNCTION booking.ceiling_end() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 2000000000
$$;
CREATE FUNCTION booking.change_v1(p_tenant text, p_now timestamp with time zone, p_max_wait bigint, p_action text, p_id bigint, p_version integer, p_args jsonb) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  known constant text[] := case
    when p_action = 'move' then '{during,rooms,choice}'
    when p_action = 'extend_hold' then '{hold}'
    when p_action = 'edit' then '{title,owner,metadata}'
    when p_action = 'move_series' then '{shift,zone,length,rooms}'
    when p_action = 'swap' then '{id,version,rooms,times}'
    when p_action = 'define_pool' then '{name,rooms}'
    when p_action in ('cancel', 'confirm', 'confirm_late', 'release', 'cancel_series', 'repair') then '{}'
  end;
begin
  if known is null then
    raise undefined_function using message = format('this schema has no action "%s"', p_action);
  end if;
  perform booking.require_known_fields(p_args, known), booking.require_known_fields(p_args -> 'choice', '{pool,among,count,with}');
  return booking.run_attempts(p_action, p_tenant, booking.micros(p_now), p_max_wait, p_id => p_id, p_version => p_version,
    p_during => tstzrange((p_args #>> '{during,start}')::timestamptz, (p_args #>> '{during,end}')::timestamptz),
    p_rooms => case when p_action <> 'swap' then booking.names(p_args -> 'rooms') end,
    p_choice => jsonb_populate_record(null::booking.choice, p_args -> 'choice'),
    p_hold => booking.duration((p_args ->> 'hold')::bigint),
    p_title => p_args ->> 'title', p_owner => p_args ->> 'owner', p_metadata => p_args ->> 'metadata',
    p_shift => booking.duration((p_args ->> 'shift')::bigint), p_zone => p_args ->> 'zone',
    p_length => booking.duration((p_args ->> 'length')::bigint),
    p_other_id => (p_args ->> 'id')::bigint, p_other_version => (p_args ->> 'version')::integer,
    p_trade_rooms => p_args -> 'rooms' = 'true', p_trade_times => p_args -> 'times' = 'true', p_pool => p_args ->> 'name');
end $$;
CREATE FUNCTION booking.choose_places(c booking.call, r booking.reservation, as_of timestamp with time zone, planned booking.reservation_stock[] DEFAULT NULL::booking.reservation_stock[], ignore bigint[] DEFAULT '{}'::bigint[]) RETURNS booking.stock_look
    LANGUAGE plpgsql
    AS $$
declare
  own  int4multirange;
  look booking.stock_look;
begin
  if r.id > 0 and c.timeouts is null then  -- after a timeout, its own may be the places that are contested
    select range_agg(int4range(first_place, end_place)) into own from booking.reservation_stock
    where tenant = r.tenant and reservation_id = r.id;
  end if;
  look := booking.look_for_places(c, r, r.quantity, as_of, planned, ignore, own);
  if look.refusal is not null then
    return look;
  -- After a wait in vain, clear places in several stretches are better than suspect ones throughout.
  elsif look.count = r.quantity and (look.clear >= r.quantity or c.timeouts is null) then
    look.rectangles := booking.rectangles_in(r, look.ranges, 0, as_of);
    return look;
  end if;
  planned := booking.planned_near(r, planned);
  look.rectangles := booking.stitch_places(r, as_of, ignore, planned);
  if look.rectangles is null then
    look.refusal := booking.out_of_stock(r, as_of, by_set => planned is not null);
  end if;
  return look;
end $$;
CREATE FUNCTION booking.claim_rooms(c booking.call, claims booking.claim[], new_ids bigint[], picked boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if picked then
    perform booking.insert_picked_claims(c, claims, new_ids);
  else
    perform booking.insert_claims(c.tenant, claims, new_ids);
  end if;
end $$;
CREATE FUNCTION booking.claims_of(r booking.reservation, rooms text[], as_of timestamp with time zone) RETURNS booking.claim[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  claim  booking.claim;
  claims booking.claim[] := '{}';
begin
  claim.tenant := r.tenant;
  claim.reservation_id := r.id;
  claim.version := r.version + 1;
  claim.live_from := least(as_of, r.held_until - interval '1 microsecond');  -- a lifetime is never empty
  claim.held_until := r.held_until;
  claim.active := r.cancelled_at is null;
  claim.pool := r.pool;
  foreach claim.room in array rooms loop
    claim.starts_at := r.starts_at - booking.buffer(r.room_buffers, claim.room, 'before', r.buffer_before);
    claim.ends_at := r.ends_at + booking.buffer(r.room_buffers, claim.room, 'after', r.buffer_after);
    claims := claims || claim;
  end loop;
  return claims;
end $$;
CREATE FUNCTION booking.claims_of_all(reservations booking.reservation[], rooms text[], as_of timestamp with time zone) RETURNS booking.claim[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select unnest(booking.claims_of(r, coalesce(rooms, booking.rooms_of(r)), as_of)) from unnest(reservations) r);
end $$;
CREATE FUNCTION booking.clashes_json(dates booking.reservation[], blockers jsonb) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return to_json(array(
    select json_build_object('date', booking.range_json(starts_at, ends_at), 'conflict', blockers -> id::text)
    from unnest(dates) where blockers ? id::text));
end $$;
CREATE FUNCTION booking.clock(frozen_now timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  select coalesce(frozen_now, clock_timestamp())
$$;
CREATE FUNCTION booking.closure_rectangles(closure booking.reservation, as_of timestamp with time zone) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql
    AS $$
declare
  rectangles constant booking.reservation_stock[] := booking.stitch_places(closure, as_of, '{}', null);
begin
  if rectangles is null then  -- more has been booked since the count
    perform booking.try_again(booking.refusal('busy', json_build_object('stock', closure.stock)));
  end if;
  return rectangles;
end $$;
CREATE FUNCTION booking.confirm_hold(c booking.call, id bigint, version integer, late boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r      booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of  constant timestamptz := booking.clock(c.frozen_now);
  status constant text := booking.status(r.held_until, r.cancelled_at, as_of);
  choice constant booking.choice := jsonb_populate_record(null::booking.choice, r.choice);
  rooms  text[];
  picked boolean := false;
begin
  if version is null and status = 'confirmed' then
    perform booking.require_rooms(r);
    return booking.reservation_json(c.tenant, id, as_of, replayed => true);
  elsif not (late and status = 'expired') then
    perform booking.require_live(r, version, as_of);
    perform booking.require_hold(r);
  elsif (r.last_event, r.version - 1) is distinct from ('expired', version) then
    -- The version from before Reap is good too: the caller need not know of Reap.
    perform booking.require_version(r, version);
  end if;
  rooms := booking.require_rooms(r);
  r.held_until := null;
  r.cancelled_at := null;
  r.choice := null;
  if status = 'expired' and choice is null then
    perform booking.require_rooms_free(r, rooms, as_of);
  elsif status = 'expired' then
    rooms := booking.pick_rooms(c, r, choice, as_of, own_rooms => rooms, also => rooms);
    picked := true;
  end if;
  return booking.save_in_rooms(c, r, rooms, picked, same_places => status <> 'expired', event => 'confirmed', as_of => as_of);
end $$;
CREATE FUNCTION booking.confirm_late_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('confirm_late', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_id => p_id, p_version => p_version)
$$;
CREATE FUNCTION booking.confirm_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('confirm', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version)
$$;
CREATE FUNCTION booking.count_drift_v1() RETURNS json
    LANGUAGE sql
    AS $$
  select booking.count_drift_v2()
$$;
CREATE FUNCTION booking.count_drift_v2() RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object('ok', (select count(*) from booking.drift));
end $$;
CREATE FUNCTION booking.count_places(places int4multirange) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  if isempty(places) then
    return 0;
  elsif places = multirange(range_merge(places)) then
    return upper(places) - lower(places);
  end if;
  return (select sum(upper(part) - lower(part)) from unnest(places) part);
end $$;
CREATE FUNCTION booking.date_drafts(r booking.reservation, ranges tstzrange[]) RETURNS booking.reservation[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  dates booking.reservation[] := '{}';
begin
  r.idempotency_key := null;
  r.request_digest := null;
  for n in 1 .. cardinality(ranges) loop
    r.id := -n;
    r.starts_at := lower(ranges[n]);
    r.ends_at := upper(ranges[n]);
    dates := dates || r;
  end loop;
  return dates;
end $$;
CREATE FUNCTION booking.decide_cart(c booking.call, requests booking.request[], drafts booking.reservation[], named booking.claim[], stored booking.verdict[], turns integer[], as_of timestamp with time zone) RETURNS booking.verdict[]
    LANGUAGE plpgsql
    AS $$
declare
  max_rounds constant integer := 4;
  reserved   constant booking.claim[] := array(select claim from unnest(named) claim where stored[-claim.reservation_id] is null);
  first      constant booking.verdict[] := booking.decide_in_turn(c, requests, drafts, reserved, stored, turns, as_of);
  verdicts   booking.verdict[] := first;
  refused    integer;
  starved    integer[];
begin
  for round in 0 .. max_rounds loop
    refused := booking.first_refused(verdicts);
    if refused is null then
      return verdicts;
    end if;
    exit when round = max_rounds or verdicts[refused].reply ->> 'refused' <> 'sold_out_by_set';
    starved := array(select n from unnest(turns) n where verdicts[n].reply ->> 'refused' = 'sold_out_by_set');
    turns := starved || array(select n from unnest(turns) n where n <> all (starved));
    verdicts := booking.decide_in_turn(c, requests, drafts, reserved, stored, turns, as_of);
  end loop;
  return first;  -- which kept to the caller's order
end $$;
CREATE FUNCTION booking.decide_in_turn(c booking.call, requests booking.request[], drafts booking.reservation[], reserved booking.claim[], verdicts booking.verdict[], turns integer[], as_of timestamp with time zone) RETURNS booking.verdict[]
    LANGUAGE plpgsql
    AS $$
declare
  n           integer;
  q           booking.request;
  r           booking.reservation;
  v           booking.verdict;
  key         text;
  claim       booking.claim;
  claims      booking.claim[];
  x           booking.reservation_stock;
  candidates  text[];
  -- What the winners have so far. Each key is at its request's number.
  keys        text[] := array_fill(null::text, array[cardinality(drafts)]);
  taken       booking.claim[];
  planned     booking.reservation_stock[];
  -- The current look, the last turn that it serves, how many of its rooms or places have
  -- gone, and the refusal for the turns that are left once too few remain.
  pick        booking.pick;
  places      booking.stock_look;
  look_until  integer := 0;
  given       integer;
  unavailable json;
begin
  for turn in 1 .. cardinality(turns) loop
    n := turns[turn];
    q := requests[n];
    r := drafts[n];
    v := verdicts[n];
    key := quote_literal(r.tenant) || ' ' || r.idempotency_key;
    <<judge>>
    begin
      if key is not null and key = any (keys) then
        v.twin := array_position(keys, key);
        v.reply := case when not array[r.request_digest, r.sorted_digest]
          && array[drafts[v.twin].request_digest, drafts[v.twin].sorted_digest] then booking.refusal('key_reused') end;
        exit judge;
      end if;
      exit judge when v.reply is not null;
      claims := '{}';
      if booking.named_rooms(q) is not null then
        claims := booking.claims_of(r, booking.named_rooms(q), as_of);
        v.blocker := booking.first_overlap(taken, claims);
        if (v.blocker).room is not null then
          v.reply := booking.refusal('already_booked',
            booking.blocker_json((v.blocker).room, 0, (v.blocker).starts_at, (v.blocker).ends_at));
          exit judge;
        end if;
      end if;
      if r.pool is not null then
        if turn > look_until then
          look_until := booking.last_turn_alike(requests, turns, turn);
          candidates := booking.rooms_named(r.tenant collate "default", (q.choice).pool, (q.choice).among);
          unavailable := case when candidates is null then booking.refusal('unknown_pool', json_build_object('pool', r.pool)) end;
          pick := booking.look_for_rooms(c, r, q.choice, coalesce(candidates, '{}'), (q.choice).count * (look_until - turn + 1), as_of,
            avoid => booking.rooms_claimed(taken || reserved, r));
          given := 0;
        end if;
        if unavailable is not null then
          null;
        elsif cardinality(pick.rooms) - given < (q.choice).count then
          unavailable := booking.refusal(
            case when cardinality(pick.rooms) + coalesce(pick.avoided, 0) < (q.choice).count then 'sold_out' else 'sold_out_by_set' end,
            json_build_object('pool', (q.choice).pool));
        elsif pick.clear - given < (q.choice).count and booking.is_batch(c) then
          unavailable := booking.refusal('contested');
        else
          v.rooms := booking.all_rooms(pick.rooms[given + 1 : given + (q.choice).count], q.choice);
          claims := booking.claims_of(r, v.rooms, as_of);
        end if;
      elsif r.stock is not null then
        if turn > look_until then
          look_until := booking.last_turn_alike(requests, turns, turn);
          places := booking.look_for_places(c, r, r.quantity * (look_until - turn + 1), as_of, planned);
          unavailable := places.refusal;
          given := 0;
        end if;
        if unavailable is not null then
          null;
        elsif places.count - given < r.quantity or places.clear - given < r.quantity and c.timeouts is not null then
          places.count := 0;  -- this may take any of the look's places
          select refusal, rectangles into unavailable, v.rectangles from booking.choose_places(c, r, as_of, planned);
        elsif places.clear - given < r.quantity and booking.is_batch(c) then
          unavailable := booking.refusal('contested');
        else
          v.rectangles := booking.rectangles_in(r, places.ranges, given, as_of);
        end if;
      end if;
      if turn <= look_until and unavailable is not null then
        -- A twin may have taken the last there was since the keys were looked up.
        v.reply := coalesce(booking.replay_of(r, as_of), unavailable);
        exit judge;
      end if;
      if c.last_look is not null and booking.would_wait(c, r, claims, v.rectangles) then
        v.reply := booking.refusal('busy', json_build_object('pool', (q.choice).pool, 'stock', r.stock));
        if key is null and q.rooms is null then  -- the rest of this look's turns would try the same
          unavailable := v.reply;
        end if;
        exit judge;
      end if;
      given := given + coalesce((q.choice).count, r.quantity, 0);
      keys[n] := key;
      foreach claim in array claims loop
        taken := taken || claim;
      end loop;
      foreach x in array coalesce(v.rectangles, '{}') loop
        planned := planned || x;
      end loop;
    end;
    verdicts[n] := v;
  end loop;
  return verdicts;
end $$;
CREATE FUNCTION booking.define_pool_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_pool text, p_rooms text[]) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('define_pool', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_pool => p_pool, p_rooms => p_rooms)
$$;
CREATE FUNCTION booking.define_stock_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_stock text, p_capacity integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('define_stock', p_tenant, p_now, p_max_wait, p_actor, p_reason,
    p_stock => p_stock, p_quantity => p_capacity)
$$;
CREATE FUNCTION booking.delete_pool_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_pool text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('delete_pool', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_pool => p_pool)
$$;
CREATE FUNCTION booking.delete_rectangles(p_tenant text, p_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id = any (p_ids);
end $$;
CREATE FUNCTION booking.delete_reservations(c booking.call, doomed booking.reservation[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r booking.reservation;
begin
  if booking.outbox_is_on() then
    perform booking.end_reservations(
      c, array(select d from unnest(doomed) d where cancelled_at is null), 'deleted', booking.clock(c.frozen_now));
  end if;
  foreach r in array doomed loop
    delete from booking.reservation where tenant = c.tenant and id = r.id;
  end loop;
end $$;
CREATE FUNCTION booking.delete_stock_rows(p_tenant text, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.stock where tenant = p_tenant and name = p_name;
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id is null and stock = p_name;
end $$;
CREATE FUNCTION booking.delete_stock_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_stock text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('delete_stock', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_stock => p_stock)
$$;
CREATE FUNCTION booking.delete_tenant_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_limit bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('delete_tenant', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_limit => p_limit)
$$;
CREATE FUNCTION booking.delete_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('delete', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id)
$$;
CREATE FUNCTION booking.distributed() RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$select false$$;
CREATE FUNCTION booking.drafts_of(c booking.call, requests booking.request[], as_of timestamp with time zone) RETURNS booking.reservation[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  q      booking.request;
  r      booking.reservation;
  drafts booking.reservation[] := '{}';
begin
  foreach q in array requests loop
    r := booking.new_draft(coalesce(c.tenant, q.tenant), q.starts_at, q.ends_at,
      coalesce(q.buffer_before, 0), coalesce(q.buffer_after, 0), q.room_buffers, coalesce(q.title, ''), coalesce(q.owner, ''),
      q.metadata::json, q.ref, q.key, q.digest, q.sorted_digest, q.stock, q.quantity);
    r.id := -1 - cardinality(drafts);
    r.series_id := q.series_id;
    r.actor := coalesce(q.actor, c.actor);
    r.reason := coalesce(q.reason, c.reason);
    r.created_at := coalesce(booking.instant(q.created_at), as_of);
    r.held_until := as_of + booking.duration(q.hold);
    if (q.choice).count is not null then
      r := booking.with_choice(r, q.choice);
    end if;
    drafts := drafts || r;
  end loop;
  return drafts;
end $$;
CREATE FUNCTION booking.drain_v2(p_limit bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  page_size constant integer := 1000;
  passed    bigint := 0;
  had       integer := 0;  -- how many notices, when this pass began
  next      record;
  notice    json;
  notices   json[] := '{}';
begin
  <<pages>>
  loop
    for next in select tenant, seq, reservation_id, version from booking.outbox where seq > passed order by seq limit page_size loop
      passed := next.seq;
      notice := booking.take_notice(next.tenant collate "default", next.seq, next.reservation_id, next.version);
      continue when notice is null;
      notices := notices || notice;
      exit pages when cardinality(notices) = p_limit;
    end loop;
    continue when found;
    -- Each node of a Citus cluster has its own numbers, so a notice that was passed over may be free now.
    exit when not booking.distributed() or cardinality(notices) = had;
    passed := 0;
    had := cardinality(notices);
  end loop;
  return json_build_object('ok', notices);
end $$;
CREATE FUNCTION booking.drifted(p_tenant text) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
begin
  -- The view, for one tenant. A filter would not reach through it to the tables.
  return array(
    select coalesce(r.id, rr.reservation_id)
    from (select * from booking.reservation where tenant = p_tenant) r
    full join (select * from booking.reservation_room where tenant = p_tenant) rr on rr.reservation_id = r.id
    where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
      r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before', r.buffer_before),
      r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after', r.buffer_after),
      r.held_until,
      r.cancelled_at is null)
    union
    select reservation_id from (
      select id as reservation_id, stock, held_until,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
        unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
      from booking.reservation where tenant = p_tenant and stock is not null and cancelled_at is null
      union all
      select reservation_id, stock, held_until,
        unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
      from booking.reservation_stock where tenant = p_tenant and reservation_id is not null) changes
    group by reservation_id, stock, held_until, instant having sum(change) <> 0);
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
CREATE FUNCTION booking.edit_reservation(c booking.call, id bigint, version integer, title text, owner text, metadata text) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of constant timestamptz := booking.clock(c.frozen_now);
begin
  perform booking.require_version(r, version);
  r.title := coalesce(title, r.title);
  r.owner := coalesce(owner, r.owner);
  if metadata is not null then
    r.metadata := nullif(metadata, '');
  end if;
  perform booking.save_versions(c, array[r], 'edited', as_of);
  perform booking.file_notices(c.tenant, array[id], as_of);
  return booking.reservation_json(c.tenant, id, as_of);
end $$;
CREATE FUNCTION booking.edit_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer, p_title text, p_owner text, p_metadata text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('edit', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_title => p_title, p_owner => p_owner, p_metadata => p_metadata)
$$;
CREATE FUNCTION booking.end_reservations(c booking.call, p_reservations booking.reservation[], p_event text, p_as_of timestamp with time zone) RETURNS json[]
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.reservation;
  ended booking.reservation[] := '{}';
  ids   bigint[] := '{}';
  stock text;
begin
  foreach r in array p_reservations loop
    r.cancelled_at := case p_event when 'expired' then r.held_until else p_as_of end;
    ended := ended || r;
    ids := ids || r.id;
    stock := coalesce(stock, r.stock);
  end loop;
  perform booking.save_versions(c, ended, p_event, p_as_of);
  update booking.reservation_room set active = false where tenant = c.tenant and reservation_id = any (ids);
  if stock is not null then
    perform booking.delete_rectangles(c.tenant, ids);
  end if;
  perform booking.file_notices(c.tenant, ids, p_as_of);
  return booking.reservations_json(c.tenant, ids, p_as_of);
end $$;
CREATE FUNCTION booking.entangled(c booking.call, drafts booking.reservation[], named booking.claim[]) RETURNS integer[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if c.last_look is not null or exists (select from unnest(drafts) where pool is not null or stock is not null) then
    return array(select generate_series(1, cardinality(drafts)));
  end if;
  return array(
    select -reservation_id from (
      select reservation_id,
        starts_at < max(ends_at) over (in_room rows between unbounded preceding and 1 preceding)
          or ends_at > lead(starts_at) over in_room as overlapping
      from unnest(named) window in_room as (partition by room, tenant order by starts_at, reservation_id)) claims
    where overlapping
    union
    select -unnest(array_agg(id)) from unnest(drafts) where idempotency_key is not null
    group by idempotency_key, tenant having count(*) > 1
    order by 1);
end $$;
CREATE FUNCTION booking.enter_stock(tenant text, stock text, alone boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  gate constant integer := 3 * booking.mark_count() + booking.room_mark(tenant, stock) % 16;
begin
  if alone then
    perform pg_advisory_xact_lock(booking.mark_class(), gate);
  else
    perform pg_advisory_xact_lock_shared(booking.mark_class(), gate);
    if booking.snapshot_may_be_stale() then  -- raises 40001 if the stock has been deleted since
      perform from booking.stock s where s.tenant = enter_stock.tenant and name = enter_stock.stock for key share;
    end if;
  end if;
end $$;
CREATE FUNCTION booking.enter_stocks_past(tenant text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform pg_advisory_xact_lock(booking.mark_class(), 4 * booking.mark_count() + booking.room_mark(tenant, ''));
end $$;
CREATE FUNCTION booking.entry_json(event text, happened_at timestamp with time zone, actor text, reason text, version integer, rooms text[], starts_at timestamp with time zone, ends_at timestamp with time zone, quantity integer) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('event', event, 'at', booking.micros(booking.nearest_valid(happened_at)), 'actor', actor, 'reason', reason,
    'version', version, 'rooms', rooms, 'quantity', quantity, 'during', booking.range_json(starts_at, ends_at))
$$;
CREATE FUNCTION booking.erase_tenant(c booking.call, p_limit bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
  ids     constant bigint[] := array(select id from booking.reservation where tenant = c.tenant limit p_limit);
  -- Whoever has a stock's row may wait for its rectangles, so the stocks are locked first.
  stocks  constant text[] := array(
    select name from booking.stock where tenant = c.tenant order by name limit p_limit - cardinality(ids) for no key update);
  locked  constant booking.reservation[] := booking.lock_reservations(c.tenant, ids);
  deleted bigint := cardinality(locked);
  doomed  text;
begin
  if deleted = 0 and ids <> '{}' then  -- another call has deleted those, and 0 would mean that nothing is left
    perform booking.try_again(booking.refusal('busy', booking.id_facts(ids[1])));
  end if;
  perform booking.delete_reservations(c, locked);
  foreach doomed in array stocks loop
    perform booking.delete_stock_rows(c.tenant, doomed);
    deleted := deleted + 1;
  end loop;
  for doomed in select name from booking.pool where tenant = c.tenant order by name limit p_limit - deleted loop
    delete from booking.pool where tenant = c.tenant and name = doomed;
    deleted := deleted + 1;
  end loop;
  return deleted;
end $$;
CREATE FUNCTION booking.exchange_claims(p_tenant text, p_ids bigint[], p_claims booking.claim[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  step record;
begin
  for step in
    select room, leaving.ids, arriving.claims
    from (
      select room, array_agg(reservation_id) as ids from booking.reservation_room
      where tenant = p_tenant and reservation_id = any (p_ids) group by room) leaving
    full join (select room, array_agg(claim) as claims from unnest(p_claims) claim group by room) arriving using (room)
    order by room
  loop
    delete from booking.reservation_room where tenant = p_tenant and reservation_id = any (step.ids) and room = step.room;
    continue when step.claims is null;
    perform booking.insert_claims(p_tenant, step.claims);
  end loop;
end $$;
CREATE FUNCTION booking.extend_deadline(c booking.call, id bigint, version integer, hold interval) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of constant timestamptz := booking.clock(c.frozen_now);
begin
  perform booking.require_live(r, version, as_of);
  perform booking.require_hold(r);
  r.held_until := greatest(r.held_until, as_of + hold);
  return booking.save_in_rooms(c, r, booking.require_rooms(r),
    picked => false, same_places => true, event => 'extended', as_of => as_of);
end $$;
CREATE FUNCTION booking.extend_hold_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer, p_hold bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('extend_hold', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_hold => booking.duration(p_hold))
$$;
CREATE FUNCTION booking.file_notices(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.outbox_is_on() then
    -- Citus cannot route a query that also draws a sequence's next value, so the query stands apart.
    with versions as materialized (
      select p_tenant, id, version, booking.latest_event(last_event, held_until), coalesce(changed_at, created_at), actor, reason,
        booking.status(held_until, cancelled_at, p_as_of),
        array(select room from booking.reservation_room where tenant = p_tenant and reservation_id = r.id), stock, quantity,
        starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id
      from unnest(p_ids) changed, lateral (select * from booking.reservation where tenant = p_tenant and id = changed offset 0) r)
    insert into booking.outbox (
      tenant, reservation_id, version, event, happened_at, actor, reason, status, rooms, stock, quantity,
      starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id)
    select * from versions;
  end if;
end $$;
CREATE FUNCTION booking.file_notices_of_set(drafts booking.reservation[], ids bigint[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  share record;
begin
  for share in
    select tenant, array_agg(ids[-id] order by -id) as stored from unnest(drafts) where ids[-id] is not null group by tenant
  loop
    perform booking.file_notices(share.tenant collate "default", share.stored, as_of);
  end loop;
end $$;
CREATE FUNCTION booking.find_collisions(claims booking.claim[]) RETURNS booking.conflict[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  claim     booking.claim;
  earlier   booking.claim;
  conflict  booking.conflict;
  conflicts booking.conflict[];
begin
  for claim in select * from unnest(claims) where active order by room, starts_at, reservation_id loop
    if claim.room = earlier.room and claim.starts_at < earlier.ends_at then
      conflict.reservation_id := claim.reservation_id;
      conflict.blocker := booking.blocker_json(earlier.room, earlier.reservation_id, earlier.starts_at, earlier.ends_at);
      conflicts := conflicts || conflict;
    else
      earlier := claim;
    end if;
  end loop;
  return conflicts;
end $$;
CREATE FUNCTION booking.find_conflicts(p_tenant text, p_claims booking.claim[], p_ignore bigint[]) RETURNS booking.conflict[]
    LANGUAGE plpgsql
    AS $$
declare
  hit       record;
  conflict  booking.conflict;
  conflicts booking.conflict[];
begin
  for hit in
    select claim.reservation_id as claimant, claim.tenant, claim.room, claim.live_from,
      claim.starts_at as wanted_from, claim.ends_at as wanted_to, next.reservation_id, next.starts_at, next.ends_at
    from unnest(p_claims) claim, lateral (
      select rr.reservation_id, rr.starts_at, rr.ends_at, rr.held_until from booking.reservation_room rr
      where rr.tenant = booking.tenant_of(p_tenant, claim.tenant) and rr.room = claim.room
        and rr.active and rr.ends_at > claim.starts_at
        and (rr.starts_at >= claim.ends_at
          or booking.live(rr.active, rr.held_until, claim.live_from) and rr.reservation_id not in (select unnest(p_ignore)))
      order by rr.ends_at limit 1) next
    where claim.active and (next.starts_at < claim.ends_at or next.held_until <= claim.live_from)
  loop
    if hit.starts_at >= hit.wanted_to then
      select reservation_id, starts_at, ends_at into hit.reservation_id, hit.starts_at, hit.ends_at
      from booking.live_rows(hit.tenant, hit.room collate "default", hit.wanted_from, hit.wanted_to, hit.live_from)
      where reservation_id <> all (p_ignore);
      continue when not found;
    end if;
    -- If the row has changed since the snapshot, locking it raises 40001. The call may yet succeed, so it lets go again.
    if booking.snapshot_may_be_stale() then
      begin
        perform from booking.reservation_room
        where tenant = hit.tenant and reservation_id = hit.reservation_id and room = hit.room for share skip locked;
        raise sqlstate 'BK003';
      exception when sqlstate 'BK003' then
        null;
      end;
    end if;
    conflict.reservation_id := hit.claimant;
    conflict.blocker := booking.blocker_json(hit.room, hit.reservation_id, hit.starts_at, hit.ends_at);
    conflicts := conflicts || conflict;
  end loop;
  return conflicts;
end $$;
CREATE FUNCTION booking.first_overlap(taken booking.claim[], wanted booking.claim[]) RETURNS booking.claim
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return (
    select t from unnest(taken) t, unnest(wanted) w
    where t.room = w.room and t.tenant = w.tenant and t.starts_at < w.ends_at and t.ends_at > w.starts_at
    order by t.room, t.ends_at limit 1);
end $$;
CREATE FUNCTION booking.first_refused(verdicts booking.verdict[]) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return (select min(ordinality) from unnest(verdicts) with ordinality where reply ->> 'refused' is not null);
end $$;
CREATE FUNCTION booking.following_ids(p_tenant text, p_id bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  this booking.reservation;
begin
  select * into this from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    perform booking.refuse('not_found', booking.id_facts(p_id));
  elsif this.series_id is null then
    perform booking.refuse('invalid', json_build_object('id', p_id, 'field', 'id', 'reason', 'is not a date of a series'));
  end if;
  return array(
    select id from booking.reservation
    where tenant = p_tenant and series_id = this.series_id
      and (id = p_id or starts_at >= this.starts_at and cancelled_at is null)
    order by id + 0);  -- plain "id" would tempt the planner to walk all of the tenant's IDs
end $$;
CREATE FUNCTION booking.free_by_room_v2(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_ignore bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.free_ranges_reply(
    booking.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers, p_ignore),
    p_rooms, p_now, p_by_room => true)
$$;
CREATE FUNCTION booking.free_places(r booking.reservation, places int4range, as_of timestamp with time zone, ignore bigint[]) RETURNS int4multirange
    LANGUAGE plpgsql STABLE
    AS $$
declare
  since constant timestamptz := lower(booking.stock_range(r));
  until constant timestamptz := upper(booking.stock_range(r));
  first constant integer := lower(places);
  past  constant integer := upper(places);
begin
  return multirange(places) - (
    select coalesce(range_agg(int4range(x.first_place, x.end_place)), '{}') from booking.span_reach(since) s, lateral (
      select first_place, end_place from booking.reservation_stock
      where stock = r.stock and tenant = r.tenant and block >= 0 and block = first / booking.block_size() and span = s.span
        and starts_at >= s.earliest and starts_at < until and ends_at > since
        and (first_place < past and end_place > first and booking.live(true, held_until, as_of)
          and coalesce(reservation_id, 0) <> all (ignore)) is true
      offset 0) x);
end $$;
CREATE FUNCTION booking.free_ranges_reply(r booking.reservation, p_rooms text[], p_now bigint, p_by_room boolean) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  rooms constant text[] := booking.rooms_named(r.tenant, r.pool collate "default", p_rooms);
  as_of constant timestamptz := booking.clock(booking.instant(p_now));
begin
  if rooms is null then
    return booking.refusal('unknown_pool', json_build_object('pool', r.pool));
  end if;
  return json_build_object('ok', (
    with busy as (
      -- Widening what is booked by the searcher's buffer leaves the ranges that it can book.
      select case when p_by_room then wanted.room else '' end as name,
        range_agg(tstzrange(booked.starts_at - after, booked.ends_at + before)) filter (where booked.reservation_id <> r.id) as ranges
      from (
        select room, before, after, r.starts_at - before as starts_at, r.ends_at + after as ends_at
        from unnest(rooms) room,
          booking.buffer(r.room_buffers, room, 'before', r.buffer_before) before,
          booking.buffer(r.room_buffers, room, 'after', r.buffer_after) after
        offset 0) wanted
      left join lateral (
        (select rr.reservation_id, rr.starts_at, rr.ends_at from booking.reservation_room rr
         where rr.tenant = r.tenant and rr.room = wanted.room and booking.live(rr.active, rr.held_until, as_of)
           and rr.ends_at > wanted.starts_at and rr.ends_at < wanted.ends_at
         order by rr.ends_at)
        union all
        select last.* from (
          select rr.reservation_id, rr.starts_at, rr.ends_at, booking.live(rr.active, rr.held_until, as_of) as live
          from booking.reservation_room rr
          where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at >= wanted.ends_at
          order by rr.ends_at limit 1) next, lateral (
            select next.reservation_id, next.starts_at, next.ends_at where next.live
            union all
            select * from booking.live_rows(r.tenant, wanted.room, wanted.ends_at - interval '1 microsecond', wanted.ends_at, as_of)
            where not next.live) last
      ) booked on true
      group by 1
    )
    select json_object_agg(name, array(
      select booking.range_json(lower(gap), upper(gap))
      from unnest(multirange(tstzrange(r.starts_at, r.ends_at)) - coalesce(ranges, '{}')) gap))
    from busy));
end $$;
CREATE FUNCTION booking.free_rooms_reply(r booking.reservation, p_rooms text[], p_now bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  candidates constant text[] := booking.rooms_named(r.tenant, r.pool collate "default", p_rooms);
  free       refcursor;
  room       text;
  rooms      text[] := '{}';
begin
  if candidates is null then
    return booking.refusal('unknown_pool', json_build_object('pool', r.pool));
  end if;
  free := booking.open_free_rooms(r, candidates, array[r.id], booking.clock(booking.instant(p_now)));
  loop
    fetch free into room;
    exit when not found;
    rooms := rooms || room;
  end loop;
  close free;
  return json_build_object('ok', rooms);
end $$;
CREATE FUNCTION booking.free_rooms_v1(p_tenant text, p_now timestamp with time zone, p_search jsonb) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.free_rooms_reply(
    booking.search_draft_of_json(p_tenant, p_search), booking.names(p_search -> 'among'), booking.micros(p_now))
$$;
CREATE FUNCTION booking.free_rooms_v2(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_ignore bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.free_rooms_reply(
    booking.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers, p_ignore),
    p_rooms, p_now)
$$;
CREATE FUNCTION booking.free_v1(p_tenant text, p_now timestamp with time zone, p_search jsonb, p_by_room boolean) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.free_ranges_reply(
    booking.search_draft_of_json(p_tenant, p_search), booking.names(p_search -> 'among'), booking.micros(p_now), p_by_room)
$$;
CREATE FUNCTION booking.free_v2(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_ignore bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.free_ranges_reply(
    booking.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_buffer_before, p_buffer_after, p_room_buffers, p_ignore),
    p_rooms, p_now, p_by_room => false)
$$;
CREATE FUNCTION booking.fullest_instant(r booking.reservation, as_of timestamp with time zone, ignore bigint[], planned booking.reservation_stock[], OUT booked integer, OUT instant timestamp with time zone) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
declare
  since constant timestamptz := lower(booking.stock_range(r));
  until constant timestamptz := upper(booking.stock_range(r));
begin
  select sum(sum(change)) over (order by at), at into booked, instant
  from (
    select x.* from booking.span_reach(since) s, lateral (
      select starts_at, ends_at, sum(end_place - first_place) as quantity from booking.reservation_stock
      where stock = r.stock and tenant = r.tenant and first_place >= 0 and span = s.span
        and starts_at >= s.earliest and starts_at < until and ends_at > since
        and booking.live(true, held_until, as_of) and (reservation_id is not null and reservation_id <> all (ignore)) is true
      group by starts_at, ends_at) x  -- in the index's order, so a rush for one time needs no sort
    union all
    select starts_at, ends_at, end_place - first_place from unnest(planned)
  ) taken, lateral (values (greatest(starts_at, since), quantity), (ends_at, -quantity)) changes (at, change)
  group by at order by 1 desc, at limit 1;
  booked := coalesce(booked, 0);
end $$;
CREATE FUNCTION booking.get_pool_v2(p_tenant text, p_pool text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
begin
  return coalesce((select json_build_object('ok', rooms) from booking.pool where tenant = p_tenant and name = p_pool),
    booking.refusal('unknown_pool', json_build_object('pool', p_pool)));
end $$;
CREATE FUNCTION booking.get_stock_v2(p_tenant text, p_stock text) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
begin
  return coalesce((select json_build_object('ok', capacity) from booking.stock where tenant = p_tenant and name = p_stock),
    booking.refusal('unknown_stock', json_build_object('stock', p_stock)));
end $$;
CREATE FUNCTION booking.get_v1(p_tenant text, p_now timestamp with time zone, p_id bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.get_v2(p_tenant, booking.micros(p_now), p_id)
$$;
CREATE FUNCTION booking.get_v2(p_tenant text, p_now bigint, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  reservation json := booking.reservation_json(p_tenant, p_id, booking.clock(booking.instant(p_now)));
begin
  if reservation is null then
    return booking.refusal('not_found', booking.id_facts(p_id));
  end if;
  return json_build_object('ok', reservation);
end $$;
CREATE FUNCTION booking.glance_at_places(r booking.reservation, as_of timestamp with time zone) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql
    AS $$
declare
  glances constant integer := 3;
  s       booking.stock;
  width   integer;
  lane    integer;
  free    int4multirange;
  places  int4range;
begin
  perform booking.enter_stock(r.tenant collate "default", r.stock collate "default", alone => false);
  select * into s from booking.stock where tenant = r.tenant and name = r.stock;
  width := booking.lane_width(s);
  if not found or r.quantity > least(width, s.capacity) or lower(booking.stock_range(r)) < s.lowered_at then
    return null;
  end if;
  for glance in 1 .. glances loop
    lane := floor(random() * s.places / width);
    free := booking.free_places(r, int4range(lane * width, least((lane + 1) * width, s.places)), as_of, '{}');
    continue when isempty(free);
    places := int4range(lower(free), lower(free) + r.quantity);
    continue when not free @> places;
    if booking.try_mark(booking.lane_mark(s, lane)) then
      perform booking.try_mark(booking.lane_start_mark(s, lane, r.starts_at));
      return array[booking.new_rectangle(r, places, booking.stock_range(r), as_of)];
    end if;
  end loop;
  return null;
end $$;
CREATE FUNCTION booking.history_v1(p_tenant text, p_id bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.history_v2(p_tenant, p_id)
$$;
CREATE FUNCTION booking.history_v2(p_tenant text, p_id bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  r    booking.reservation;
  past json[];
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return booking.refusal('not_found', booking.id_facts(p_id));
  end if;
  past := array(
    select booking.entry_json(event, happened_at, actor, reason, version, rooms, starts_at, ends_at, quantity)
    from booking.past_version where tenant = p_tenant and reservation_id = p_id order by version);
  return json_build_object('ok', past || booking.entry_json(booking.latest_event(r.last_event, r.held_until),
    coalesce(r.changed_at, r.created_at), r.actor, r.reason, r.version, booking.rooms_of(r), r.starts_at, r.ends_at, r.quantity));
end $$;
CREATE FUNCTION booking.id_facts(id bigint) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id)
$$;
CREATE FUNCTION booking.in_claim_order(claims booking.claim[]) RETURNS SETOF booking.claim
    LANGUAGE sql IMMUTABLE
    AS $$
  select * from unnest(claims) order by tenant collate "C", room, starts_at
$$;
CREATE FUNCTION booking.in_room_order(rooms text[]) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return array(select unnest(rooms) collate "C" order by 1);
end $$;
CREATE FUNCTION booking.insert_claims(p_tenant text, p_claims booking.claim[], p_new_ids bigint[] DEFAULT NULL::bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  inserted integer;
  lost     booking.claim;
begin
  insert into booking.reservation_room (
    tenant, reservation_id, room, starts_at, ends_at, live_from, held_until, version, active, pool)
  select booking.tenant_of(p_tenant, tenant), booking.stored_id(reservation_id, p_new_ids),
    room, starts_at, ends_at, live_from, held_until, version, active, pool
  from booking.in_claim_order(p_claims)
  where booking.leave_marks(tenant, room, case when not booking.is_large_set(p_claims) then starts_at end)
  on conflict on constraint no_overlap do nothing;
  get diagnostics inserted = row_count;
  if inserted = cardinality(p_claims) and not booking.distributed() then
    return;
  end if;
  -- Citus counts the rows that ON CONFLICT skipped as inserted, so there this always runs.
  select * into lost from booking.in_claim_order(p_claims) claim
  where not exists (
    select from booking.reservation_room rr
    where rr.tenant = booking.tenant_of(p_tenant, claim.tenant)
      and rr.reservation_id = booking.stored_id(claim.reservation_id, p_new_ids) and rr.room = claim.room and rr.version = claim.version
    offset 0);
  if found then
    perform booking.try_again(
      booking.refusal('already_booked', booking.blocker_json(lost.room, 0, lost.starts_at, lost.ends_at)), array[lost.room]);
  end if;
end $$;
CREATE FUNCTION booking.insert_drafts(p_tenant text, p_drafts booking.reservation[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
  ids bigint[];
begin
  with stored as (
    insert into booking.reservation (
      tenant, starts_at, ends_at, created_at, held_until, title, owner, metadata, ref, pool, choice,
      stock, quantity, buffer_before, buffer_after, room_buffers, series_id, series_skipped,
      idempotency_key, request_digest, sorted_digest, actor, reason)
    select
      booking.tenant_of(p_tenant, tenant), starts_at, ends_at, created_at, held_until, title, owner, metadata, ref, pool, choice,
      stock, quantity, buffer_before, buffer_after, room_buffers, series_id, series_skipped,
      idempotency_key, request_digest, sorted_digest, actor, reason
    from unnest(p_drafts)
    on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
    returning id)
  select array(select id from stored) into ids;
  if cardinality(ids) < cardinality(p_drafts) then
    -- Each such loss leaves fewer drafts, so the count tells one loss from the next.
    perform booking.try_again(booking.refusal('busy', json_build_object('drafts', cardinality(p_drafts))));
  end if;
  return ids;
end $$;
CREATE FUNCTION booking.insert_picked_claims(c booking.call, claims booking.claim[], new_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  previous_timeout text;
  step             booking.claim[] := claims;
  claim            booking.claim;
  error_context    text;
begin
  previous_timeout := booking.set_lock_timeout(booking.next_pick_wait(c));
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
CREATE FUNCTION booking.insert_rectangles(c booking.call, rectangles booking.reservation_stock[], new_ids bigint[], refusal json DEFAULT NULL::json) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  slice            constant interval := booking.next_pick_wait(c);
  previous_timeout constant text := booking.set_lock_timeout(slice);
  brief            interval;
  x                booking.reservation_stock;
begin
  if cardinality(rectangles) > 1 then
    brief := least(booking.short_wait(), current_setting('deadlock_timeout')::interval) / 2;
    if slice > brief and c.timeouts > 0 then
      foreach x in array rectangles loop
        begin
          perform booking.store_rectangles(c, array[x], new_ids, refusal);
          raise sqlstate 'BK003';
        exception when sqlstate 'BK003' then
          null;
        end;
      end loop;
    end if;
    perform booking.set_lock_timeout(least(slice, brief));
  end if;
  perform booking.store_rectangles(c, rectangles, new_ids, refusal);
  perform set_config('lock_timeout', previous_timeout, true);
end $$;
CREATE FUNCTION booking.insert_winners(c booking.call, drafts booking.reservation[], named booking.claim[], verdicts booking.verdict[], as_of timestamp with time zone) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
  winners    booking.reservation[];
  v          booking.verdict;
  claim      booking.claim;
  claims     booking.claim[];
  picked     boolean;
  x          booking.reservation_stock;
  rectangles booking.reservation_stock[];
  stored     bigint[];
  ids        bigint[] := array_fill(null::bigint, array[cardinality(drafts)]);
  as_named   boolean[] := array_fill(false, array[cardinality(drafts)]);  -- whether it has won the rooms that it names
begin
  for n in 1 .. cardinality(drafts) loop
    v := verdicts[n];
    continue when v.reply is not null or v.twin is not null;
    winners := winners || drafts[n];
    as_named[n] := v.rooms is null;
    if v.rooms is not null then
      foreach claim in array booking.claims_of(drafts[n], v.rooms, as_of) loop
        claims := claims || claim;
      end loop;
    elsif v.rectangles is not null then
      foreach x in array v.rectangles loop
        rectangles := rectangles || x;
      end loop;
    end if;
  end loop;
  if winners is null then
    return null;
  end if;
  picked := claims is not null;
  foreach claim in array named loop
    continue when not as_named[-claim.reservation_id];
    claims := claims || claim;
  end loop;
  -- Keys are waited for as rooms are, so they too are taken in one order.
  winners := array(select r from unnest(winners) r order by r.tenant collate "C", r.idempotency_key, r.id desc);
  stored := booking.insert_drafts(c.tenant, winners);
  for i in 1 .. cardinality(winners) loop
    ids[-winners[i].id] := stored[i];
  end loop;
  if rectangles is not null then
    perform booking.insert_rectangles(c, rectangles, ids);
  end if;
  if claims is not null then
    perform booking.claim_rooms(c, claims, ids, picked);
  end if;
  return ids;
end $$;
CREATE FUNCTION booking.instant(microseconds bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select timestamptz 'epoch' + (microseconds / 1000000 * interval '1 second' + microseconds % 1000000 * interval '1 microsecond')
$$;
CREATE FUNCTION booking.is_batch(c booking.call) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select c.tenant is null
$$;
CREATE FUNCTION booking.is_large_set(claims booking.claim[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select cardinality(claims) > booking.mark_count() / 32
$$;
CREATE FUNCTION booking.is_marked(mark integer) RETURNS boolean
    LANGUAGE sql
    AS $$
  select not (pg_try_advisory_lock_shared(booking.mark_class(), mark) and pg_advisory_unlock_shared(booking.mark_class(), mark))
$$;
CREATE FUNCTION booking.lane_mark(s booking.stock, lane integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select booking.mark_count() + (booking.room_mark(s.tenant, s.name) + lane) % booking.mark_count()
$$;
CREATE FUNCTION booking.lane_start_mark(s booking.stock, lane integer, starts_at timestamp with time zone) RETURNS integer
    LANGUAGE sql STABLE
    AS $$
  select 2 * booking.mark_count() + booking.start_mark(s.tenant, s.name || '/' || lane::text, starts_at)
$$;
CREATE FUNCTION booking.lane_width(s booking.stock) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select least(2 ^ ceil(ln(greatest(s.places / 128.0::float8, 1)) / ln(2::float8)), booking.block_size())::integer
$$;
CREATE FUNCTION booking.last_turn_alike(requests booking.request[], turns integer[], turn integer) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  q    constant booking.request := requests[turns[turn]];
  next booking.request;
begin
  while turn < cardinality(turns) loop
    next := requests[turns[turn + 1]];
    exit when not booking.same_look(q, next);
    turn := turn + 1;
  end loop;
  return turn;
end $$;
CREATE FUNCTION booking.latest_event(last_event text, held_until timestamp with time zone) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(last_event, case when held_until is null then 'booked' else 'held' end)
$$;
CREATE FUNCTION booking.leave_marks(tenant text, room text, starts_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$
  select num_nulls(booking.try_mark(booking.room_mark(tenant, room)), booking.try_mark(booking.start_mark(tenant, room, starts_at))) < 2
$$;
CREATE FUNCTION booking.left_v2(p_tenant text, p_now bigint, p_stock text, p_pool text, p_rooms text[], p_starts bigint[], p_ends bigint[], p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb, p_ignore bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  as_of      constant timestamptz := booking.clock(booking.instant(p_now));
  candidates constant text[] := booking.rooms_named(p_tenant, p_pool, p_rooms);
  r          booking.reservation;
  free       refcursor;
  remains    integer;
  counts     integer[] := '{}';
begin
  if p_stock is null and candidates is null then
    return booking.refusal('unknown_pool', json_build_object('pool', p_pool));
  elsif p_stock is not null and not exists (select from booking.stock where tenant = p_tenant and name = p_stock) then
    return booking.refusal('unknown_stock', json_build_object('stock', p_stock));
  end if;
  for n in 1 .. cardinality(p_starts) loop
    r := booking.search_draft(p_tenant, p_pool, p_starts[n], p_ends[n], p_buffer_before, p_buffer_after, p_room_buffers, p_ignore);
    r.stock := p_stock;
    if p_stock is null then
      free := booking.open_free_rooms(r, candidates, array[r.id], as_of);
      move forward all from free;
      get diagnostics remains = row_count;
      close free;
    else
      remains := booking.quantity_left(r, as_of, array[r.id]);
    end if;
    counts := counts || remains;
  end loop;
  return json_build_object('ok', counts);
end $$;
CREATE FUNCTION booking.list_by_owner(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and owner = f.owner and owner <> '' and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_by_ref(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and ref = f.ref and (starts_at, id) > (f.after_start, f.after_id)
      and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.series_id is null or series_id = f.series_id)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_by_room(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  first_instant constant timestamptz := greatest(f.starts_at, f.after_start);
begin
  return array(
    with matching as not materialized (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
    ), in_room as not materialized (
      select * from booking.reservation_room where tenant = f.tenant and room = f.room
    ), confirmed as not materialized (
      select * from in_room where active and held_until is null
    ), unconfirmed as not materialized (
      select reservation_id, starts_at, booking.span(starts_at, ends_at) as span
      from in_room where not active or held_until is not null
    ), candidates as (
      -- Confirmed rows are disjoint, so they end in the order in which they start,
      -- and none after the first that reaches the window's end can be inside it.
      (select reservation_id from confirmed
       where ends_at > first_instant
         and ends_at <= coalesce((select ends_at from confirmed where ends_at >= f.ends_at order by ends_at limit 1), 'infinity')
         and 'confirmed' = any (coalesce(f.statuses, '{confirmed}'))
       -- The first may lie before the window but for its buffer, or be the cursor's own.
       order by ends_at limit f.page_size + 1)
      union
      -- Holds and ended reservations may overlap, and buffers may put their rows out
      -- of order. A page's worth of matches still says how far there is to read.
      select near.reservation_id from (
        select span, booking.earliest_start(span, first_instant) as earliest from generate_series(0, 5) span offset 0
      ) s, lateral (
        select case when count(*) = f.page_size then max(starts_at) else f.ends_at end as latest from (
          select m.starts_at from unconfirmed u, lateral (select starts_at from matching where id = u.reservation_id limit 1) m
          where u.span = s.span and u.starts_at >= earliest and u.starts_at < f.ends_at
          order by u.starts_at limit f.page_size) matches
      ) page, lateral (
        select reservation_id from unconfirmed u
        where u.span = s.span and u.starts_at >= earliest and u.starts_at <= latest order by u.starts_at
      ) near
      where f.statuses is distinct from '{confirmed}'
    )
    select m.id from candidates, lateral (select * from matching where id = reservation_id limit 1) m
    order by m.starts_at, m.id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_by_series(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and series_id = f.series_id
      and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_by_stock(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and stock = f.stock and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_by_window(f booking.filter) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts(f) s, lateral (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
CREATE FUNCTION booking.list_v1(p_tenant text, p_now timestamp with time zone, p_room text, p_owner text, p_series bigint, p_statuses text[], p_from timestamp with time zone, p_to timestamp with time zone, p_after_start timestamp with time zone, p_after_id bigint, p_limit integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.list_v2(p_tenant, booking.micros(p_now), p_room, p_owner, p_ref => null, p_stock => null,
    p_series => p_series, p_statuses => p_statuses, p_starts_at => booking.micros(p_from), p_ends_at => booking.micros(p_to),
    p_after_start => booking.micros(p_after_start), p_after_id => p_after_id, p_limit => p_limit)
$$;
CREATE FUNCTION booking.list_v2(p_tenant text, p_now bigint, p_room text, p_owner text, p_ref text, p_stock text, p_series bigint, p_statuses text[], p_starts_at bigint, p_ends_at bigint, p_after_start bigint, p_after_id bigint, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  f booking.filter;
begin
  f.tenant := p_tenant;
  f.room := p_room;
  f.owner := p_owner;
  f.ref := p_ref;
  f.stock := p_stock;
  f.series_id := p_series;
  f.statuses := p_statuses;
  f.starts_at := coalesce(booking.instant(p_starts_at), '-infinity');
  f.ends_at := coalesce(booking.instant(p_ends_at), 'infinity');
  f.after_start := coalesce(booking.instant(p_after_start), '-infinity');
  f.after_id := coalesce(p_after_id, 0);
  f.page_size := p_limit;
  f.as_of := booking.clock(booking.instant(p_now));
  return json_build_object('ok', booking.reservations_json(p_tenant, case
    when p_ref is not null then booking.list_by_ref(f)
    when p_series is not null then booking.list_by_series(f)
    when p_owner is not null then booking.list_by_owner(f)
    when p_stock is not null then booking.list_by_stock(f)
    when p_room is not null then booking.list_by_room(f)
    else booking.list_by_window(f)
  end, f.as_of));
end $$;
CREATE FUNCTION booking.live(active boolean, held_until timestamp with time zone, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select active and (held_until is null or held_until > as_of)
$$;
CREATE FUNCTION booking.live_rectangles(r booking.reservation, as_of timestamp with time zone, ignore bigint[]) RETURNS SETOF booking.reservation_stock
    LANGUAGE plpgsql STABLE
    AS $$
declare
  since constant timestamptz := lower(booking.stock_range(r));
  until constant timestamptz := upper(booking.stock_range(r));
begin
  return query
    select x.* from booking.span_reach(since) s, lateral (
      select * from booking.reservation_stock
      where stock = r.stock and tenant = r.tenant and first_place >= 0 and span = s.span
        and starts_at >= s.earliest and starts_at < until and ends_at > since offset 0) x
    where booking.live(true, x.held_until, as_of) and coalesce(x.reservation_id, 0) <> all (ignore);
end $$;
CREATE FUNCTION booking.live_rows(p_tenant text, p_room text, p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_as_of timestamp with time zone) RETURNS TABLE(reservation_id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone)
    LANGUAGE plpgsql STABLE
    AS $$
#variable_conflict use_column
declare
  horizon constant timestamptz := p_ends_at + interval '3 hours';
begin
  return query
    with in_room as not materialized (
      select * from booking.reservation_room where tenant = p_tenant and room = p_room and active
    ), long as not materialized (
      select * from in_room where ends_at - starts_at > interval '3 hours' and ends_at > horizon
    )
    select reservation_id, starts_at, ends_at from (
      (select * from in_room where ends_at > p_starts_at and ends_at <= horizon order by ends_at)
      union all
      (select * from long where held_until is null order by held_until, ends_at limit 1)
      union all
      (select * from long where held_until > p_as_of order by held_until, ends_at)
    ) near
    where starts_at < p_ends_at and booking.live(active, held_until, p_as_of);
end $$;
CREATE FUNCTION booking.lock_following_dates(c booking.call, this bigint, version integer, OUT dates booking.reservation[], OUT as_of timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  locked constant booking.reservation[] := booking.lock_reservations(c.tenant, booking.following_ids(c.tenant, this));
  -- Whoever held those locks may have moved dates past this one, or cancelled or purged some.
  ids    constant bigint[] := booking.following_ids(c.tenant, this);
  missed constant bigint[] := array(select unnest(ids) except select id from unnest(locked));
begin
  if missed <> '{}' then
    perform booking.try_again(booking.refusal('busy', json_build_object('id', this, 'missed', missed)));
  end if;
  as_of := booking.clock(c.frozen_now);
  perform booking.require_unexpired((select d from unnest(locked) d where d.id = this), version, as_of);
  dates := array(
    select d from unnest(locked) d
    where d.id = any (ids) and booking.status(d.held_until, d.cancelled_at, as_of) in ('held', 'confirmed') order by d.starts_at, d.id);
end $$;
CREATE FUNCTION booking.lock_reservation(p_tenant text, p_id bigint) RETURNS booking.reservation
    LANGUAGE plpgsql
    AS $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id for no key update;
  if not found then
    perform booking.refuse('not_found', booking.id_facts(p_id));
  end if;
  return r;
end $$;
CREATE FUNCTION booking.lock_reservations(p_tenant text, p_ids bigint[]) RETURNS booking.reservation[]
    LANGUAGE plpgsql
    AS $$
declare
  r      booking.reservation;
  locked booking.reservation[] := '{}';
begin
  for r in
    select stored.* from (select unnest(p_ids) as id order by id) wanted,
      lateral (select * from booking.reservation where tenant = p_tenant and id = wanted.id for no key update) stored
  loop
    locked := locked || r;
  end loop;
  return locked;
end $$;
CREATE FUNCTION booking.look_for_places(c booking.call, r booking.reservation, wanted integer, as_of timestamp with time zone, planned booking.reservation_stock[], ignore bigint[] DEFAULT '{}'::bigint[], own int4multirange DEFAULT NULL::int4multirange) RETURNS booking.stock_look
    LANGUAGE plpgsql
    AS $$
declare
  blocks_for_clear_places constant integer := 32;
  near     constant booking.reservation_stock[] := booking.planned_near(r, planned);
  s        booking.stock;
  look     booking.stock_look;
  remains  integer;  -- what the count has left, once that has been made
  bare     integer := 0;
  start    integer;
  blocks   integer;
  number   integer;
  block    int4range;
  width    integer;
  lanes    integer;
  lane     integer;
  free     int4multirange;
  part     int4multirange;
  kept     int4multirange := '{}';
  clear    int4multirange := '{}';
  likely   int4multirange := '{}';  -- in lanes that are marked, but not for this start
  unmarked integer := 0;            -- how many those are
  marked   boolean;
  suspects int4multirange := '{}';
begin
  perform booking.enter_stock(r.tenant collate "default", r.stock collate "default", alone => false);
  select * into s from booking.stock where tenant = r.tenant and name = r.stock;
  if not found then
    look.refusal := booking.refusal('unknown_stock', json_build_object('stock', r.stock));
    return look;
  end if;
  look.count := 0;
  look.clear := 0;
  if booking.predates_lowering(r, s) then
    return look;  -- only stitching knows of the places that have closed since
  elsif lower(booking.stock_range(r)) < s.lowered_at then
    perform booking.enter_stocks_past(r.tenant collate "default");
  end if;
  start := case when lower(own) < s.places then lower(own) else floor(random() * s.places) end;
  blocks := (s.places + booking.block_size() - 1) / booking.block_size();
  width := booking.lane_width(s);
  for step in 0 .. blocks loop
    -- A count proves sold out far more cheaply than all the blocks do, so it follows a short run of bare ones.
    if remains is null and (bare = 2 + blocks / 32 or step = blocks and look.count < r.quantity
      or r.quantity > s.capacity or lower(booking.stock_range(r)) < s.lowered_at)
    then
      remains := booking.quantity_left(r, as_of, ignore, near);
      wanted := least(wanted, remains - remains % r.quantity);
    end if;
    exit when step = blocks or look.clear >= wanted or step >= blocks_for_clear_places and look.count >= wanted;
    number := (start / booking.block_size() + step) % blocks;
    block := int4range(number * booking.block_size(), least((number + 1) * booking.block_size(), s.places));
    free := booking.free_places(r, block, as_of, ignore);
    if near is not null then
      free := free - (select range_agg(int4range(first_place, end_place)) from unnest(near));
    end if;
    bare := case when isempty(free) then bare + 1 else 0 end;
    if free && own then
      kept := kept + free * own;
      look.clear := look.clear + booking.count_places(free * own);
      look.count := look.count + booking.count_places(free * own);
      free := free - own;
    end if;
    lanes := (upper(block) - lower(block) + width - 1) / width;
    for turn in 0 .. lanes - 1 loop
      exit when isempty(free) or look.clear >= wanted;
      lane := lower(block) / width + (start / width + turn) % lanes;
      part := free * multirange(int4range(lane * width, (lane + 1) * width));
      continue when isempty(part);
      free := free - part;
      look.count := look.count + booking.count_places(part);
      if booking.try_mark(booking.lane_mark(s, lane)) then
        marked := booking.try_mark(booking.lane_start_mark(s, lane, r.starts_at));
        clear := clear + part;
        look.clear := look.clear + booking.count_places(part);
      elsif (case when look.clear + unmarked < wanted then booking.try_mark(booking.lane_start_mark(s, lane, r.starts_at)) end) then
        likely := likely + part;
        unmarked := unmarked + booking.count_places(part);
      else
        suspects := suspects + part;
      end if;
    end loop;
  end loop;
  if remains < r.quantity then
    look.refusal := booking.out_of_stock(r, as_of, by_set => near is not null);
    return look;
  end if;
  look.ranges := array(select unnest(kept) union all select unnest(clear));
  if look.clear < wanted and c.timeouts is null then
    look.ranges := look.ranges || array(select unnest(likely));
  else
    suspects := suspects + likely;
  end if;
  if look.clear < wanted and not isempty(suspects) then
    -- The holder of a lane has taken its first places. Others begin anywhere, so that they seldom meet.
    part := suspects * multirange(int4range(lower(suspects) + floor(random() * (upper(suspects) - lower(suspects)))::integer, null));
    look.ranges := look.ranges || array(select unnest(part) union all select unnest(suspects - part));
  end if;
  look.count := least(look.count, wanted);
  return look;
end $$;
CREATE FUNCTION booking.look_for_rooms(c booking.call, r booking.reservation, choice booking.choice, candidates text[], wanted integer, as_of timestamp with time zone, own_rooms text[] DEFAULT '{}'::text[], avoid text[] DEFAULT NULL::text[], ignore bigint[] DEFAULT '{}'::bigint[]) RETURNS booking.pick
    LANGUAGE plpgsql
    AS $$
declare
  pick     booking.pick;
  free     refcursor;
  room     text;
  rooms    text[] := '{}';
  suspects text[] := '{}';
begin
  if own_rooms <> '{}' or c.tried_rooms is not null then
    -- A rival that left no mark may well have the next rooms too, so once one
    -- has been met the order is shuffled.
    candidates := array(
      select name from unnest(candidates) with ordinality candidate (name, rank) group by name
      order by name <> all (own_rooms), case when c.tried_rooms is not null then booking.shuffled_rank(c, name) end, min(rank));
  end if;
  free := booking.open_free_rooms(r, candidates, ignore, as_of);
  while cardinality(rooms) < wanted loop
    fetch free into room;
    exit when not found;
    continue when room = any (choice."with");
    if room = any (avoid) then
      pick.avoided := coalesce(pick.avoided, 0) + 1;
    elsif room = any (c.tried_rooms) then
      suspects := suspects || room;
    elsif booking.try_mark(booking.room_mark(r.tenant, room)) or room = any (own_rooms) then
      rooms := rooms || room;
    else
      suspects := suspects || room;
    end if;
  end loop;
  close free;
  pick.clear := cardinality(rooms);
  if cardinality(rooms) < wanted and suspects <> '{}' then
    rooms := rooms || array(
      select name from unnest(suspects) with ordinality suspect (name, rank)
      order by booking.suspicion(c, r, name), rank limit wanted - cardinality(rooms));
  end if;
  if cardinality(rooms) < wanted and booking.snapshot_may_be_stale() then
    perform booking.require_current(r, choice.pool, candidates, as_of);
  end if;
  pick.rooms := rooms;
  return pick;
end $$;
CREATE FUNCTION booking.mark_class() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select x'626f6f6b'::integer
$$;
CREATE FUNCTION booking.mark_count() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 1024
$$;
CREATE FUNCTION booking.matches_filter(f booking.filter, id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone, owner text, stock text, held_until timestamp with time zone, cancelled_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select (starts_at < f.ends_at and ends_at > f.starts_at and (starts_at, id) > (f.after_start, f.after_id)
    and (f.owner is null or owner = f.owner) and (f.stock is null or stock = f.stock)
    and (f.statuses is null or booking.status(held_until, cancelled_at, f.as_of) = any (f.statuses))) is true
$$;
CREATE FUNCTION booking.max_losses() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 10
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
CREATE FUNCTION booking.move_all_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_moves json) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('move_all', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_moves => booking.relocations(p_moves))
$$;
CREATE FUNCTION booking.move_following(c booking.call, this bigint, version integer, shift interval, zone text, length interval, rooms text[]) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked    record := booking.lock_following_dates(c, this, version);
  r         booking.reservation;
  lasts     interval;
  moved     booking.reservation[];
  claim     booking.claim;
  claims    booking.claim[];
  conflicts booking.conflict[];
  ids       bigint[];
begin
  if cardinality(locked.dates) = 0 then
    perform booking.refuse('cancelled', booking.id_facts(this));
  end if;
  perform booking.require_zone(zone);
  foreach r in array locked.dates loop
    lasts := coalesce(length, r.ends_at - r.starts_at);
    r.starts_at := booking.shifted(r.starts_at, shift, zone);
    r.ends_at := ((r.starts_at at time zone 'UTC') + lasts) at time zone 'UTC';  -- where every day has 24 hours
    if r.starts_at <> booking.nearest_valid(r.starts_at) or r.ends_at <> booking.nearest_valid(r.ends_at) then
      perform booking.refuse_invalid('SeriesChange', 'would put a date outside the years 1 to 9999');
    end if;
    r.choice := case when rooms is null then r.choice end;
    moved := moved || r;
    ids := ids || r.id;
    foreach claim in array booking.claims_of(r, coalesce(rooms, booking.require_rooms(r)), locked.as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list for each date
    end loop;
  end loop;
  perform booking.require_dates_disjoint('SeriesChange', claims);
  conflicts := booking.relocate(c, moved, claims, 'moved', locked.as_of);
  if conflicts is not null then
    perform booking.refuse('clashes', booking.clashes_json(moved, booking.blockers_by_id(conflicts)));
  end if;
  return to_json(booking.reservations_json(c.tenant, ids, locked.as_of));
end $$;
CREATE FUNCTION booking.move_reservation(c booking.call, id bigint, version integer, during tstzrange, rooms text[], choice booking.choice, quantity integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     constant booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of constant timestamptz := booking.clock(c.frozen_now);
  moved record;
begin
  perform booking.require_live(r, version, as_of);
  moved := booking.apply_move(r, during, rooms, choice, quantity);
  if choice is null then
    rooms := moved.rooms;
    perform booking.require_rooms_free(moved.r, rooms, as_of);
  else
    rooms := booking.pick_rooms(c, moved.r, moved.choice, as_of, own_rooms => moved.rooms);
  end if;
  return booking.save_in_rooms(c, moved.r, rooms, picked => not choice is null,
    same_places => lower(during) is null and quantity is null, event => 'moved', as_of => as_of);
end $$;
CREATE FUNCTION booking.move_series_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer, p_shift bigint, p_zone text, p_length bigint, p_rooms text[]) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('move_series', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_shift => booking.duration(p_shift), p_zone => p_zone, p_length => booking.duration(p_length), p_rooms => p_rooms)
$$;
CREATE FUNCTION booking.move_set(c booking.call, moves booking.relocation[]) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  ids              constant bigint[] := array(select id from unnest(moves));
  as_of            timestamptz;
  n                integer;
  m                booking.relocation;
  r                booking.reservation;
  step             record;
  moved            booking.reservation[];
  claim            booking.claim;
  claims           booking.claim[];
  picks            integer[] := '{}';
  rooms            text[];
  conflicts        booking.conflict[];
  previous_timeout text;
begin
  perform booking.lock_reservations(c.tenant, ids);
  as_of := booking.clock(c.frozen_now);
  begin
    for turn in 1 .. cardinality(moves) loop
      n := turn;
      m := moves[n];
      r := booking.lock_reservation(c.tenant, m.id);
      perform booking.require_live(r, m.version, as_of);
      step := booking.apply_move(r, tstzrange(booking.instant(m.starts_at), booking.instant(m.ends_at)), m.rooms, m.choice, m.quantity);
      moved[n] := step.r;
      moves[n].choice := step.choice;
      if not m.choice is null then
        picks := picks || n;
      end if;
      foreach claim in array
        booking.claims_of(step.r, case when m.choice is null then step.rooms else coalesce((m.choice)."with", '{}') end, as_of)
      loop
        claims := claims || claim;
      end loop;
    end loop;
    -- Picks come last, and keep clear of the rooms that the other moves have named.
    foreach n in array picks loop
      m := moves[n];
      rooms := booking.pick_rooms(c, moved[n], m.choice, as_of,
        own_rooms => booking.rooms_of(moved[n]), avoid => booking.rooms_claimed(claims, moved[n]), ignore => ids);
      foreach claim in array booking.claims_of(moved[n], rooms, as_of) loop
        continue when claim.room = any ((m.choice)."with");
        claims := claims || claim;
      end loop;
    end loop;
  exception when sqlstate 'BK001' then
    perform booking.refuse_member(n, sqlerrm::json);
  end;
  if picks <> '{}' then
    previous_timeout := booking.set_lock_timeout(booking.next_pick_wait(c));
  end if;
  conflicts := booking.relocate(c, moved, claims, 'moved', as_of, numbered => true);
  if conflicts is not null then
    perform booking.refuse_member(
      array_position(ids, conflicts[1].reservation_id), booking.refusal('already_booked', conflicts[1].blocker));
  elsif picks <> '{}' then
    previous_timeout := set_config('lock_timeout', previous_timeout, true);
  end if;
  return to_json(booking.reservations_json(c.tenant, ids, as_of));
end $$;
CREATE FUNCTION booking.move_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer, p_starts_at bigint, p_ends_at bigint, p_rooms text[], p_pool text, p_among text[], p_count integer, p_with text[], p_quantity integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('move', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_during => tstzrange(booking.instant(p_starts_at), booking.instant(p_ends_at)), p_rooms => p_rooms,
    p_choice => booking.new_choice(p_pool, p_among, p_count, p_with), p_quantity => p_quantity)
$$;
CREATE FUNCTION booking.named_rooms(q booking.request) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(q.rooms, (q.choice)."with")
$$;
CREATE FUNCTION booking.names(list jsonb) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return array(select jsonb_array_elements_text(list));
end $$;
CREATE FUNCTION booking.nearest_valid(instant timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    AS $$
  select timestamptz_smaller(timestamptz_larger(instant, '0001-01-01 00:00:00.000001Z'), '9999-12-31 23:59:59.999999Z')
$$;
CREATE FUNCTION booking.new_choice(pool text, among text[], count integer, with_rooms text[]) RETURNS booking.choice
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  choice booking.choice;
begin
  choice.pool := pool;
  choice.among := among;
  choice.count := count;
  choice."with" := with_rooms;
  return choice;
end $$;
CREATE FUNCTION booking.new_draft(tenant text, starts_at bigint, ends_at bigint, buffer_before bigint, buffer_after bigint, room_buffers jsonb, title text DEFAULT ''::text, owner text DEFAULT ''::text, metadata json DEFAULT NULL::json, ref text DEFAULT NULL::text, key text DEFAULT NULL::text, digest text DEFAULT NULL::text, sorted_digest text DEFAULT NULL::text, stock text DEFAULT NULL::text, quantity integer DEFAULT NULL::integer) RETURNS booking.reservation
    LANGUAGE plpgsql STABLE
    AS $$
declare
  r booking.reservation;
begin
  r.id := -1;  -- see stored_id
  r.version := 0;
  r.tenant := tenant;
  r.starts_at := booking.instant(starts_at);
  r.ends_at := booking.instant(ends_at);
  r.buffer_before := booking.duration(buffer_before);
  r.buffer_after := booking.duration(buffer_after);
  r.room_buffers := room_buffers;
  r.title := title;
  r.owner := owner;
  r.metadata := metadata;
  r.ref := ref;
  r.stock := stock;
  r.quantity := quantity;
  if key is not null then
    r.idempotency_key := key;
    r.request_digest := digest;
    r.sorted_digest := sorted_digest;
  end if;
  return r;
end $$;
CREATE FUNCTION booking.new_rectangle(r booking.reservation, places int4range, during tstzrange, as_of timestamp with time zone) RETURNS booking.reservation_stock
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  x booking.reservation_stock;
begin
  x.tenant := r.tenant;
  x.stock := r.stock;
  x.reservation_id := r.id;
  x.version := r.version + 1;
  x.first_place := lower(places);
  x.end_place := upper(places);
  x.starts_at := lower(during);
  x.ends_at := upper(during);
  x.live_from := as_of;
  x.held_until := r.held_until;
  return x;
end $$;
CREATE FUNCTION booking.next_pick_wait(c booking.call) RETURNS interval
    LANGUAGE sql
    AS $$
  select least(booking.next_wait(c),
    case when coalesce(c.timeouts, 0) < booking.brief_tries()
      then least(booking.short_wait() / 2, c.max_wait / booking.brief_tries()) end,
    case when c.max_wait is null then nullif(current_setting('lock_timeout'), '0')::interval end)
$$;
CREATE FUNCTION booking.next_wait(c booking.call) RETURNS interval
    LANGUAGE plpgsql
    AS $$
declare
  waited  interval;
  longest interval;
begin
  if c.met_rival_at is null then
    return least(c.max_wait, booking.short_wait());
  end if;
  waited := clock_timestamp() - c.met_rival_at;
  longest := current_setting('deadlock_timeout')::interval + booking.short_wait() / 2;
  return case
    when c.last_look is not null then c.last_look
    when c.max_wait - waited <= longest then least(c.max_wait - waited, booking.short_wait())
    else least(greatest(waited, booking.short_wait()), longest)
  end;
end $$;
CREATE FUNCTION booking.no_rooms_json(id bigint) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id, 'field', 'reservation', 'reason',
    'has no rooms, as its room rows were deleted by hand; run Verify, then cancel it or move it to named rooms')
$$;
CREATE TABLE booking.outbox (
    seq bigint NOT NULL,
    reservation_id bigint NOT NULL,
    series_id bigint,
    happened_at timestamp with time zone NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    held_until timestamp with time zone,
    buffer_before interval NOT NULL,
    buffer_after interval NOT NULL,
    version integer NOT NULL,
    quantity integer,
    tenant text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL,
    actor text,
    reason text,
    status text NOT NULL,
    rooms text[] NOT NULL,
    stock text,
    title text NOT NULL,
    owner text NOT NULL,
    ref text,
    metadata json,
    room_buffers jsonb
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE FUNCTION booking.notice_json(n booking.outbox) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object(
    'seq', n.seq, 'event', n.event, 'at', booking.micros(booking.nearest_valid(n.happened_at)), 'actor', n.actor, 'reason', n.reason,
    'reservation', json_build_object(
      'id', n.reservation_id, 'version', n.version, 'status', n.status, 'tenant', n.tenant,
      'during', booking.range_json(n.starts_at, n.ends_at),
      'rooms', case when cardinality(n.rooms) > 1 then booking.in_room_order(n.rooms) else n.rooms end,
      'held_until', booking.micros(booking.nearest_valid(n.held_until)),
      'created_at', booking.micros(booking.nearest_valid(n.created_at)),
      'title', n.title, 'owner', n.owner, 'metadata', n.metadata::text,
      'ref', n.ref, 'series', n.series_id, 'stock', n.stock, 'quantity', n.quantity,
      'buffer', json_build_object('before', booking.micros(n.buffer_before), 'after', booking.micros(n.buffer_after)),
      'room_buffers', n.room_buffers));
end $$;
CREATE FUNCTION booking.open_free_rooms(r booking.reservation, candidates text[], ignore bigint[], as_of timestamp with time zone) RETURNS refcursor
    LANGUAGE plpgsql STABLE
    AS $$
declare
  horizon        constant timestamptz := r.ends_at + (r.ends_at - r.starts_at);
  rows_each_room constant integer := 4;
  free           refcursor;
begin
  open free no scroll for
    select wanted.room from (
      select room,
        r.starts_at - booking.buffer(r.room_buffers, room, 'before', r.buffer_before) as starts_at,
        r.ends_at + booking.buffer(r.room_buffers, room, 'after', r.buffer_after) as ends_at
      from (select unnest(candidates) collate "C" as room) candidate
      where room not in (
        select room from (
          select room, reservation_id, starts_at, active, held_until from booking.reservation_room
          where pool = r.pool and tenant = r.tenant and ends_at > r.starts_at and ends_at <= horizon
          order by ends_at limit rows_each_room * cardinality(candidates)) picked
        where starts_at < r.ends_at and booking.live(active, held_until, as_of) and reservation_id <> all (ignore))
      offset 0) wanted
    where coalesce((
      select rr.starts_at >= wanted.ends_at and (booking.live(rr.active, rr.held_until, as_of) or not exists (
        select from booking.live_rows(r.tenant, wanted.room collate "default", wanted.starts_at, wanted.ends_at, as_of) behind
        where behind.reservation_id <> all (ignore)))
      from booking.reservation_room rr
      where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at > wanted.starts_at
        and (rr.starts_at >= wanted.ends_at or booking.live(rr.active, rr.held_until, as_of) and rr.reservation_id <> all (ignore))
      order by rr.ends_at limit 1), true);
  return free;
end $$;
CREATE FUNCTION booking.out_of_stock(r booking.reservation, as_of timestamp with time zone, by_set boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  if booking.snapshot_may_be_stale() then
    perform booking.require_stock_current(r, as_of);
  end if;
  return booking.refusal(case when by_set then 'sold_out_by_set' else 'sold_out' end,
    json_build_object('stock', r.stock, 'id', case when r.id > 0 then r.id end));
end $$;
CREATE FUNCTION booking.outbox_is_on() RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$select true$$;
CREATE FUNCTION booking.pick_rooms(c booking.call, r booking.reservation, choice booking.choice, as_of timestamp with time zone, own_rooms text[] DEFAULT '{}'::text[], also text[] DEFAULT NULL::text[], avoid text[] DEFAULT NULL::text[], ignore bigint[] DEFAULT NULL::bigint[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  candidates constant text[] := booking.rooms_named(c.tenant, choice.pool, choice.among);
  pick       booking.pick;
begin
  ignore := coalesce(ignore, array[r.id]);
  if candidates is null then
    perform booking.refuse('unknown_pool', json_build_object('pool', choice.pool));
  elsif choice."with" is not null then
    perform booking.refuse_first(booking.find_conflicts(c.tenant, booking.claims_of(r, choice."with", as_of), ignore));
  end if;
  pick := booking.look_for_rooms(c, r, choice, candidates || also, choice.count, as_of, own_rooms, avoid, ignore);
  if cardinality(pick.rooms) < choice.count then
    perform booking.refuse('sold_out', json_build_object('pool', choice.pool));
  end if;
  return booking.all_rooms(pick.rooms, choice);
end $$;
CREATE FUNCTION booking.places_for_all(c booking.call, moved booking.reservation[], as_of timestamp with time zone, OUT rectangles booking.reservation_stock[], OUT refusals jsonb) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  ids    constant bigint[] := array(select id from unnest(moved) where stock is not null);
  r      booking.reservation;
  chosen booking.stock_look;
  x      booking.reservation_stock;
begin
  foreach r in array moved loop
    continue when r.stock is null or r.cancelled_at is not null;
    -- A hold that has lapsed, as one may that is repaired, takes its places as of its last instant.
    chosen := booking.choose_places(c, r, least(as_of, r.held_until - interval '1 microsecond'), rectangles, ids);
    if chosen.refusal is not null then
      refusals := coalesce(refusals, '{}') || jsonb_build_object(r.id, chosen.refusal);
    end if;
    foreach x in array coalesce(chosen.rectangles, '{}') loop
      rectangles := rectangles || x;
    end loop;
  end loop;
end $$;
CREATE FUNCTION booking.planned_near(r booking.reservation, planned booking.reservation_stock[]) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql STABLE STRICT
    AS $$
begin
  return (
    select array_agg(x) from unnest(planned) x
    where x.stock = r.stock and x.tenant = r.tenant and tstzrange(x.starts_at, x.ends_at) && booking.stock_range(r));
end $$;
CREATE FUNCTION booking.predates_lowering(r booking.reservation, s booking.stock) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select coalesce(r.id > 0 and lower(booking.stock_range(r)) < s.lowered_at, false)
$$;
CREATE FUNCTION booking.probe_wait() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select interval '1 ms'
$$;
CREATE FUNCTION booking.purge_v1(p_tenant text, p_now timestamp with time zone, p_before timestamp with time zone, p_limit bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.purge_v2(p_tenant, booking.micros(p_now), booking.micros(p_before), p_limit)
$$;
CREATE FUNCTION booking.purge_v2(p_tenant text, p_now bigint, p_before bigint, p_limit bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  before       constant timestamptz := booking.instant(p_before);
  cutoff       constant timestamptz := least(before, booking.clock(booking.instant(p_now)));
  ended        record;
  keyed_series bigint;
  purged       bigint := 0;
begin
  for ended in
    (select id, version from booking.reservation where tenant = p_tenant and cancelled_at < before order by cancelled_at)
    union all
    select r.* from generate_series(0, 5) span, lateral (
      select id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = span and starts_at < cutoff and ends_at < cutoff
        and (stock is null or ends_at + buffer_after < cutoff)
        and cancelled_at is null and held_until is null
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at) r
  loop
    select case when series_skipped is not null then series_id end into keyed_series from booking.reservation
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
CREATE FUNCTION booking.quantity_left(r booking.reservation, as_of timestamp with time zone, ignore bigint[], planned booking.reservation_stock[] DEFAULT NULL::booking.reservation_stock[]) RETURNS integer
    LANGUAGE plpgsql STABLE
    AS $$
declare
  s       booking.stock;
  past    booking.reservation := r;
  remains integer;
begin
  select * into s from booking.stock where tenant = r.tenant and name = r.stock;
  if booking.predates_lowering(r, s) then
    past.ends_at := least(r.ends_at, s.lowered_at - r.buffer_after);
    remains := s.highest_capacity - (booking.fullest_instant(past, as_of, ignore, null)).booked;
    if past.ends_at = r.ends_at then
      return greatest(remains, 0);
    end if;
    r.starts_at := s.lowered_at + r.buffer_before;
  end if;
  return greatest(least(remains, s.capacity - (booking.fullest_instant(r, as_of, ignore, planned)).booked), 0);
end $$;
CREATE FUNCTION booking.range_json(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_array(booking.micros(starts_at), booking.micros(ends_at))
$$;
CREATE FUNCTION booking.ranges(starts bigint[], ends bigint[]) RETURNS tstzrange[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(select tstzrange(booking.instant(s), booking.instant(e)) from unnest(starts, ends) bounds (s, e));
end $$;
CREATE FUNCTION booking.reap_v1(p_now timestamp with time zone, p_limit bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.reap_v2(booking.micros(p_now), p_actor => null, p_reason => null, p_limit => p_limit)
$$;
CREATE FUNCTION booking.reap_v2(p_now bigint, p_actor text, p_reason text, p_limit bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  as_of  constant timestamptz := booking.clock(booking.instant(p_now));
  lapsed record;
  r      booking.reservation;
  locked booking.reservation[] := '{}';
  c      booking.call;
  share  record;
  one    json;
  reaped json[];
begin
  for lapsed in
    select tenant, id, version from booking.reservation
    where held_until <= as_of and cancelled_at is null order by held_until
  loop
    select * into r from booking.reservation
    where tenant = lapsed.tenant and id = lapsed.id and version = lapsed.version
    for no key update skip locked;
    continue when not found;
    locked := locked || r;
    exit when cardinality(locked) = p_limit;
  end loop;
  c.actor := p_actor;
  c.reason := p_reason;
  for share in select tenant, array_agg(hold) as holds from unnest(locked) hold group by tenant loop
    c.tenant := share.tenant;
    foreach one in array booking.end_reservations(c, share.holds, 'expired', as_of) loop
      reaped := reaped || one;
    end loop;
  end loop;
  return json_build_object('ok', array(
    select hold from unnest(reaped) hold order by (hold ->> 'held_until')::bigint, (hold ->> 'id')::bigint));
end $$;
CREATE FUNCTION booking.rectangles_in(r booking.reservation, ranges int4range[], given integer, as_of timestamp with time zone) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  needed     integer := r.quantity;
  part       int4range;
  first      integer;
  width      integer;
  rectangles booking.reservation_stock[];
begin
  foreach part in array ranges loop
    first := lower(part) + given;
    given := greatest(first - upper(part), 0);
    while first < upper(part) and needed > 0 loop
      width := least(needed, upper(part) - first, booking.block_size() - first % booking.block_size());
      rectangles := rectangles || booking.new_rectangle(r, int4range(first, first + width), booking.stock_range(r), as_of);
      first := first + width;
      needed := needed - width;
    end loop;
    exit when needed = 0;
  end loop;
  return rectangles;
end $$;
CREATE FUNCTION booking.refusal(reason text, facts json DEFAULT NULL::json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('refused', reason, 'facts', facts)
$$;
CREATE FUNCTION booking.refuse(reason text, facts json DEFAULT NULL::json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK001' using message = booking.refusal(reason, facts);
end $$;
CREATE FUNCTION booking.refuse_first(conflicts booking.conflict[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if conflicts is not null then
    perform booking.refuse('already_booked', conflicts[1].blocker);
  end if;
end $$;
CREATE FUNCTION booking.refuse_invalid(field text, reason text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse('invalid', json_build_object('field', field, 'reason', reason));
end $$;
CREATE FUNCTION booking.refuse_member(n integer, refusal json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse('member', json_build_object('index', n - 1, 'reply', refusal));
end $$;
CREATE FUNCTION booking.release_hold(c booking.call, id bigint) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     constant booking.reservation := booking.lock_reservation(c.tenant, id);
  as_of constant timestamptz := booking.clock(c.frozen_now);
begin
  perform booking.require_hold(r);
  if booking.status(r.held_until, r.cancelled_at, as_of) <> 'held' then
    return booking.reservation_json(c.tenant, id, as_of, replayed => true);
  end if;
  return (booking.end_reservations(c, array[r], 'released', as_of))[1];
end $$;
CREATE FUNCTION booking.release_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('release', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id)
$$;
CREATE FUNCTION booking.relocate(c booking.call, moved booking.reservation[], claims booking.claim[], event text, as_of timestamp with time zone, numbered boolean DEFAULT false) RETURNS booking.conflict[]
    LANGUAGE plpgsql
    AS $$
declare
  ids       constant bigint[] := array(select id from unnest(moved));
  -- Collisions first, as each of a thousand claims that overlap would step over all the others.
  conflicts constant booking.conflict[] := coalesce(booking.find_collisions(claims), booking.find_conflicts(c.tenant, claims, ids));
  places    record;
  refusal   json;
begin
  if conflicts is not null then
    return conflicts;
  end if;
  places := booking.places_for_all(c, moved, as_of);
  for n in 1 .. cardinality(ids) loop
    exit when places.refusals is null;
    refusal := places.refusals -> ids[n]::text;
    if refusal is not null and numbered then
      perform booking.refuse_member(n, refusal);
    elsif refusal is not null then
      perform booking.refuse(refusal ->> 'refused', refusal -> 'facts');
    end if;
  end loop;
  perform booking.save_versions(c, moved, event, as_of);
  if places.rectangles is not null then
    perform booking.delete_rectangles(c.tenant, ids);
    perform booking.insert_rectangles(c, places.rectangles, null);
  end if;
  perform booking.exchange_claims(c.tenant, ids, claims);
  perform booking.file_notices(c.tenant, ids, as_of);
  return null;
end $$;
CREATE FUNCTION booking.relocations(list json) RETURNS booking.relocation[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(select m from json_populate_recordset(null::booking.relocation, list) m);
end $$;
CREATE FUNCTION booking.remove_pool(c booking.call, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.pool where tenant = c.tenant and name = p_name;
  if not found then
    perform booking.refuse('unknown_pool', json_build_object('pool', p_name));
  end if;
end $$;
CREATE FUNCTION booking.remove_stock(c booking.call, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  in_use constant json := booking.refusal('invalid', json_build_object('stock', p_name, 'field', 'stock', 'reason',
    'has reservations that are not cancelled, reaped or purged; to stop selling it, set its capacity to 0'));
  everything booking.reservation;
begin
  perform from booking.stock where tenant = c.tenant and name = p_name for no key update;
  if not found then
    perform booking.refuse('unknown_stock', json_build_object('stock', p_name));
  end if;
  -- Without this look, a call that is bound to be refused would stop other stocks' bookers first.
  if exists (select from booking.reservation_stock where stock = p_name and tenant = c.tenant and block >= 0 and reservation_id + 0 > 0) then
    perform booking.refuse('invalid', in_use -> 'facts');
  end if;
  perform booking.enter_stock(c.tenant, p_name, alone => true);
  perform booking.delete_stock_rows(c.tenant, p_name);
  everything.tenant := c.tenant;
  everything.stock := p_name;
  everything.version := 0;
  perform booking.store_rectangles(c,
    array[booking.new_rectangle(everything, int4range(0, booking.ceiling_end()), booking.all_time(), '-infinity')], null, in_use);
  perform booking.delete_stock_rows(c.tenant, p_name);
end $$;
CREATE FUNCTION booking.repair_drift_v1(p_now timestamp with time zone, p_max_wait bigint) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.repair_drift_v2(booking.micros(p_now), p_max_wait, p_actor => null, p_reason => null)
$$;
CREATE FUNCTION booking.repair_drift_v2(p_now bigint, p_max_wait bigint, p_actor text, p_reason text) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  tenant  text;
  reply   json;
  replies json[] := '{}';
begin
  foreach tenant in array booking.drifted_tenants() loop
    -- Citus delegates a call in FROM, but not one in an expression.
    select repaired into reply from booking.repair_tenant_v2(tenant, p_now, p_max_wait, p_actor, p_reason) repaired;
    replies := replies || json_build_object('tenant', tenant, 'reply', reply);
    if reply ->> 'refused' = 'busy' and p_max_wait is not null then
      p_max_wait := 0;
    end if;
  end loop;
  return json_build_object('ok', replies);
end $$;
CREATE FUNCTION booking.repair_reservations(c booking.call) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked  constant booking.reservation[] := booking.lock_reservations(c.tenant, booking.drifted(c.tenant));
  -- Whoever held those locks may have mended some. "is true" makes the planner hash the list, as NOT IN does below.
  ids     bigint[] := booking.drifted(c.tenant);
  drifted constant booking.reservation[] := array(
    select r from unnest(locked) r where (r.id in (select unnest(ids))) is true);
  as_of   constant timestamptz := booking.clock(c.frozen_now);
  claims  booking.claim[] := booking.claims_of_all(drifted, null, as_of);
  blocks  jsonb;
  stuck   jsonb;
  places  record;
begin
  select coalesce(jsonb_object_agg(blocker_id, conflicts), '{}') into blocks from (
    select live.reservation_id as blocker_id, jsonb_agg(jsonb_build_object('reservation_id', claim.reservation_id,
      'blocker', booking.blocker_json(claim.room, live.reservation_id, live.starts_at, live.ends_at))) as conflicts
    from unnest(claims) claim,
      booking.live_rows(c.tenant, claim.room collate "default", claim.starts_at, claim.ends_at, claim.live_from) live
    where claim.active group by live.reservation_id) by_blocker;
  -- Stuck from the start, with no blocker, are the reservations with neither rooms nor a stock, and
  -- the blockers that have not drifted and so will not move.
  select coalesce(jsonb_object_agg(id, null), '{}') into stuck
  from (select id from unnest(drifted) where stock is null union select jsonb_object_keys(blocks)::bigint) involved
  where id not in (select reservation_id from unnest(claims));
  stuck := booking.spread_stuck(stuck, blocks);
  -- Of two others that want one time, the earlier gets it.
  stuck := booking.spread_stuck(stuck || booking.blockers_by_id(booking.find_collisions(array(
    select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text))), blocks);
  -- One that finds too few places keeps its old ones, which the others then cannot count on.
  loop
    places := booking.places_for_all(c, array(select r from unnest(drifted) r where not stuck ? r.id::text), as_of);
    exit when places.refusals is null;
    stuck := booking.spread_stuck(stuck || places.refusals, blocks);
  end loop;
  ids := array(select id from unnest(drifted) where not stuck ? id::text);
  perform booking.save_versions(c, array(select r from unnest(drifted) r where not stuck ? r.id::text), 'repaired', as_of);
  perform booking.delete_rectangles(c.tenant, ids);
  if places.rectangles is not null then
    perform booking.insert_rectangles(c, places.rectangles, null);
  end if;
  perform booking.exchange_claims(
    c.tenant, ids, array(select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text));
  perform booking.file_notices(c.tenant, ids, as_of);
  return json_build_object('repaired', ids, 'stuck', (
    select jsonb_object_agg(id, stuck -> id::text) from unnest(drifted) where stuck ? id::text));
end $$;
CREATE FUNCTION booking.repair_tenant_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('repair', p_tenant, p_now, p_max_wait, p_actor, p_reason)
$$;
CREATE FUNCTION booking.replay_of(r booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select booking.replay_reply(
    r.tenant collate "default", r.idempotency_key collate "default", array[r.request_digest, r.sorted_digest], as_of)
$$;
CREATE FUNCTION booking.replay_reply(p_tenant text, p_key text, digests text[], as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE STRICT
    AS $$
declare
  r      booking.reservation;
  series json;
begin
  select * into r from booking.reservation where tenant = p_tenant and idempotency_key = p_key;
  if not found then
    return null;
  elsif not array[r.request_digest, r.sorted_digest] && digests then
    return booking.refusal('key_reused', booking.id_facts(r.id));
  elsif r.series_skipped is not null then  -- the key is a whole series', and not of a date that joined one
    series := booking.replayed_series_json(r, as_of);
    if series is not null then
      return json_build_object('ok', series);
    end if;
  end if;
  return case
    when booking.status(r.held_until, r.cancelled_at, as_of) = 'expired' then booking.refusal('hold_expired', booking.id_facts(r.id))
    when r.cancelled_at is not null then booking.refusal('cancelled', booking.id_facts(r.id))
    when r.stock is null and booking.rooms_of(r) = '{}' then booking.refusal('invalid', booking.no_rooms_json(r.id))
    else json_build_object('ok', booking.reservation_json(r.tenant, r.id, as_of, replayed => true))
  end;
end $$;
CREATE FUNCTION booking.replayed_series_json(keyed booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
declare
  ids      bigint[];
  any_live boolean;
begin
  select array_agg(id order by starts_at, id), bool_or(booking.status(held_until, cancelled_at, as_of) in ('held', 'confirmed'))
  into ids, any_live
  from (select * from booking.reservation where tenant = keyed.tenant and series_id = keyed.series_id offset 0) dates;
  return case when any_live then json_build_object(
    'dates', booking.reservations_json(keyed.tenant, ids, as_of, p_replayed => true), 'skipped', keyed.series_skipped) end;
end $$;
CREATE FUNCTION booking.requests(list json) RETURNS booking.request[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(select q from json_populate_recordset(null::booking.request, list) q);
end $$;
CREATE FUNCTION booking.require_current(r booking.reservation, p_pool text, candidates text[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform from booking.pool where tenant = r.tenant and name = p_pool for share skip locked;
  perform booking.find_conflicts(r.tenant, booking.claims_of(r, candidates, as_of), array[r.id]);
end $$;
CREATE FUNCTION booking.require_dates_disjoint(field text, claims booking.claim[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.find_collisions(claims) is not null then
    perform booking.refuse_invalid(field, 'would make the series overlap itself, counting its buffers');
  end if;
end $$;
CREATE FUNCTION booking.require_hold(r booking.reservation) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if r.held_until is null then
    perform booking.refuse('not_held', booking.id_facts(r.id));
  end if;
end $$;
CREATE FUNCTION booking.require_known_fields(object jsonb, known text[]) RETURNS void
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  if object - known <> '{}' then
    raise undefined_function using message = format('this schema does not know the fields %s', object - known);
  end if;
end $$;
CREATE FUNCTION booking.require_live(r booking.reservation, version integer, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.require_unexpired(r, version, as_of);
  if r.cancelled_at is not null then
    perform booking.refuse('cancelled', booking.id_facts(r.id));
  end if;
end $$;
CREATE FUNCTION booking.require_places(c booking.call, r booking.reservation, as_of timestamp with time zone) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql
    AS $$
declare
  chosen constant booking.stock_look := booking.choose_places(c, r, as_of, ignore => array[r.id]);
begin
  if chosen.refusal is not null then
    perform booking.refuse(chosen.refusal ->> 'refused', chosen.refusal -> 'facts');
  end if;
  return chosen.rectangles;
end $$;
CREATE FUNCTION booking.require_rooms(r booking.reservation) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  rooms text[] := booking.rooms_of(r);
begin
  if rooms = '{}' and r.stock is null then
    perform booking.refuse('invalid', booking.no_rooms_json(r.id));
  end if;
  return rooms;
end $$;
CREATE FUNCTION booking.require_rooms_free(r booking.reservation, rooms text[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse_first(booking.find_conflicts(r.tenant, booking.claims_of(r, rooms, as_of), array[r.id]));
end $$;
CREATE FUNCTION booking.require_stock_current(r booking.reservation, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  blocker bigint;
begin
  perform from booking.stock where tenant = r.tenant and name = r.stock for share skip locked;
  for blocker in select id from booking.live_rectangles(r, as_of, '{}') loop
    perform from booking.reservation_stock where tenant = r.tenant and id = blocker for share skip locked;
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
CREATE FUNCTION booking.require_time_left() RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if clock_timestamp() >= statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval then
    raise query_canceled using message = 'canceling statement due to statement timeout';
  end if;
end $$;
CREATE FUNCTION booking.require_unexpired(r booking.reservation, version integer, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.status(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform booking.refuse('hold_expired', booking.id_facts(r.id));
  end if;
  perform booking.require_version(r, version);
end $$;
CREATE FUNCTION booking.require_version(r booking.reservation, version integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if r.version <> version then
    perform booking.refuse('stale_version', json_build_object('id', r.id, 'current', r.version));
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
CREATE FUNCTION booking.reservation_json(tenant text, id bigint, as_of timestamp with time zone, replayed boolean DEFAULT false) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select (booking.reservations_json(tenant, array[id], as_of, replayed))[1]
$$;
CREATE FUNCTION booking.reservations_json(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone, p_replayed boolean DEFAULT false) RETURNS json[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select json_build_object(
      'id', r.id, 'version', r.version, 'status', booking.status(r.held_until, r.cancelled_at, p_as_of),
      'tenant', r.tenant, 'during', booking.range_json(r.starts_at, r.ends_at),
      'rooms', array(
        select distinct rr.room from booking.reservation_room rr
        where rr.tenant = p_tenant and rr.reservation_id = r.id order by rr.room),
      'held_until', booking.micros(booking.nearest_valid(r.held_until)),
      'created_at', booking.micros(booking.nearest_valid(r.created_at)),
      'title', r.title, 'owner', r.owner, 'metadata', r.metadata::text,
      'ref', r.ref, 'series', r.series_id, 'stock', r.stock, 'quantity', r.quantity,
      'buffer', json_build_object('before', booking.micros(r.buffer_before), 'after', booking.micros(r.buffer_after)),
      'room_buffers', r.room_buffers, 'replayed', p_replayed)
    from unnest(p_ids) wanted, lateral (select * from booking.reservation where tenant = p_tenant and id = wanted offset 0) r);
end $$;
CREATE FUNCTION booking.retake_places(c booking.call, r booking.reservation, same_places boolean, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  rectangles constant booking.reservation_stock[] := array(
    select booking.new_rectangle(r, int4range(first_place, end_place), tstzrange(starts_at, ends_at), as_of)
    from booking.reservation_stock where same_places and tenant = r.tenant and reservation_id = r.id);
begin
  if rectangles = '{}' then
    perform booking.insert_rectangles(c, booking.require_places(c, r, as_of), null);
  else
    perform booking.insert_rectangles(c, rectangles, null, booking.refusal('hold_expired', booking.id_facts(r.id)));
  end if;
end $$;
CREATE FUNCTION booking.rival_marks(tenant text, room text, starts_at timestamp with time zone) RETURNS integer
    LANGUAGE sql
    AS $$
  select case
    when not booking.is_marked(booking.room_mark(tenant, room)) then 0
    when not booking.is_marked(booking.start_mark(tenant, room, starts_at)) then 1
    else 2
  end
$$;
CREATE FUNCTION booking.room_mark(tenant text, room text) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select hashtext(tenant || '/' || room) & (booking.mark_count() - 1)
$$;
CREATE FUNCTION booking.rooms_claimed(claims booking.claim[], r booking.reservation) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return array(
    select room from unnest(claims)
    where tenant = r.tenant and starts_at < r.ends_at + booking.buffer(r.room_buffers, room, 'after', r.buffer_after)
      and ends_at > r.starts_at - booking.buffer(r.room_buffers, room, 'before', r.buffer_before));
end $$;
CREATE FUNCTION booking.rooms_named(p_tenant text, p_pool text, p_rooms text[]) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if p_pool is null then
    return p_rooms;
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_pool);
end $$;
CREATE FUNCTION booking.rooms_of(r booking.reservation) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;
CREATE FUNCTION booking.run_attempts(p_operation text, p_tenant text, p_now bigint, p_max_wait bigint, p_actor text DEFAULT NULL::text, p_reason text DEFAULT NULL::text, p_draft booking.reservation DEFAULT NULL::booking.reservation, p_rooms text[] DEFAULT NULL::text[], p_choice booking.choice DEFAULT NULL::booking.choice, p_hold interval DEFAULT NULL::interval, p_dates tstzrange[] DEFAULT NULL::tstzrange[], p_skip_clashes boolean DEFAULT NULL::boolean, p_id bigint DEFAULT NULL::bigint, p_version integer DEFAULT NULL::integer, p_during tstzrange DEFAULT NULL::tstzrange, p_title text DEFAULT NULL::text, p_owner text DEFAULT NULL::text, p_metadata text DEFAULT NULL::text, p_shift interval DEFAULT NULL::interval, p_zone text DEFAULT NULL::text, p_length interval DEFAULT NULL::interval, p_other_id bigint DEFAULT NULL::bigint, p_other_version integer DEFAULT NULL::integer, p_trade_rooms boolean DEFAULT NULL::boolean, p_trade_times boolean DEFAULT NULL::boolean, p_pool text DEFAULT NULL::text, p_requests booking.request[] DEFAULT NULL::booking.request[], p_moves booking.relocation[] DEFAULT NULL::booking.relocation[], p_stock text DEFAULT NULL::text, p_quantity integer DEFAULT NULL::integer, p_limit bigint DEFAULT NULL::bigint) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  c               booking.call;
  callers_timeout text;
  result          json;
  for_rival       boolean;
  settled         boolean;
  replay          json;
  error_hint      text;
  error_detail    text;
  error_context   text;
begin
  c.tenant := p_tenant;
  c.actor := p_actor;
  c.reason := p_reason;
  if p_now is not null or p_max_wait is not null then
    c.frozen_now := booking.instant(p_now);
    c.max_wait := booking.duration(p_max_wait);
  end if;
  loop
    begin
      if c.max_wait is not null then
        callers_timeout := booking.set_lock_timeout(booking.next_wait(c));
      end if;
      case p_operation
        when 'book' then result := booking.book_reservation(c, p_draft, p_rooms, p_choice, p_hold);
        when 'book_each' then result := booking.book_set(c, p_requests, all_or_none => false);
        when 'book_all' then result := booking.book_set(c, p_requests, all_or_none => true);
        when 'confirm' then result := booking.confirm_hold(c, p_id, p_version, late => false);
        when 'move' then result := booking.move_reservation(c, p_id, p_version, p_during, p_rooms, p_choice, p_quantity);
        when 'cancel' then result := booking.cancel_reservation(c, p_id, p_version);
        when 'release' then result := booking.release_hold(c, p_id);
        when 'confirm_late' then result := booking.confirm_hold(c, p_id, p_version, late => true);
        when 'extend_hold' then result := booking.extend_deadline(c, p_id, p_version, p_hold);
        when 'edit' then result := booking.edit_reservation(c, p_id, p_version, p_title, p_owner, p_metadata);
        when 'book_series' then result := booking.book_dates(c, p_draft, p_rooms, p_hold, p_dates, p_skip_clashes);
        when 'move_series' then result := booking.move_following(c, p_id, p_version, p_shift, p_zone, p_length, p_rooms);
        when 'cancel_series' then result := booking.cancel_following(c, p_id, p_version);
        when 'move_all' then result := booking.move_set(c, p_moves);
        when 'swap' then
          result := booking.swap_reservations(c, p_id, p_version, p_other_id, p_other_version, p_trade_rooms, p_trade_times);
        when 'define_pool' then perform booking.store_pool(c, p_pool, p_rooms);
        when 'define_stock' then perform booking.set_capacity(c, p_stock, p_quantity);
        when 'delete' then perform booking.delete_reservations(c, array[booking.lock_reservation(c.tenant, p_id)]);
        when 'delete_pool' then perform booking.remove_pool(c, p_pool);
        when 'delete_stock' then perform booking.remove_stock(c, p_stock);
        when 'delete_tenant' then result := to_json(booking.erase_tenant(c, p_limit));
        when 'repair' then result := booking.repair_reservations(c);
      end case;
      if callers_timeout is not null then
        callers_timeout := set_config('lock_timeout', callers_timeout, true);
      end if;
      return json_build_object('ok', result);
    exception
      when sqlstate 'BK001' then
        result := sqlerrm;
        settled := true;
      when sqlstate 'BK002' then
        get stacked diagnostics error_hint = pg_exception_hint;
        c.met_rival_at := coalesce(c.met_rival_at, clock_timestamp());
        c.tried_rooms := c.tried_rooms || error_hint::text[];
        c.losses := c.losses || sqlerrm;
        result := sqlerrm;
        settled := cardinality(array_positions(c.losses, sqlerrm)) >= booking.max_losses();
      when lock_not_available then
        -- insert_picked_claims passes the rooms on as the hint, and the first error's context as the detail.
        get stacked diagnostics
          error_hint = pg_exception_hint, error_detail = pg_exception_detail, error_context = pg_exception_context;
        -- A set's last look finds each request that has a rival, but a new rival can arrive during it.
        c.spare_looks := coalesce(c.spare_looks, case when p_requests is not null then booking.max_losses() end);
        for_rival := booking.waited_for_rival(error_detail || error_context);
        c := booking.after_timeout(c, nullif(error_hint, '')::text[], for_rival);
        settled := c is null;
        continue when not settled;
        result := booking.refusal('busy', json_build_object(
          'id', p_id, 'pool', coalesce(p_choice.pool, p_pool), 'stock', coalesce(p_draft.stock, p_stock)));
        if not for_rival then  -- looking up the key might wait for the same table
          return result;
        end if;
    end;
    replay := booking.replay_reply(
      p_tenant, p_draft.idempotency_key collate "default", array[p_draft.request_digest, p_draft.sorted_digest],
      booking.clock(booking.instant(p_now)));
    if settled or replay is not null then
      return coalesce(replay, result);
    end if;
  end loop;
end $$;
CREATE FUNCTION booking.same_look(a booking.request, b booking.request) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select (a.starts_at, a.ends_at, a.buffer_before, a.buffer_after, a.tenant, a.stock, a.quantity, a.room_buffers, a.choice)
    is not distinct from (b.starts_at, b.ends_at, b.buffer_before, b.buffer_after, b.tenant, b.stock, b.quantity, b.room_buffers, b.choice)
$$;
CREATE FUNCTION booking.save_in_rooms(c booking.call, r booking.reservation, rooms text[], picked boolean, same_places boolean, event text, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  if r.stock is not null then
    perform booking.retake_places(c, r, same_places, as_of);
  end if;
  perform booking.save_versions(c, array[r], event, as_of);
  perform booking.claim_rooms(c, booking.claims_of(r, rooms, as_of), null, picked);
  delete from booking.reservation_room where tenant = c.tenant and reservation_id = r.id and version <> r.version + 1;
  if r.stock is not null then
    delete from booking.reservation_stock where tenant = c.tenant and reservation_id = r.id and version <> r.version + 1;
  end if;
  perform booking.file_notices(c.tenant, array[r.id], as_of);
  return booking.reservation_json(c.tenant, r.id, as_of);
end $$;
CREATE FUNCTION booking.save_versions(c booking.call, p_reservations booking.reservation[], p_event text, p_as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  insert into booking.past_version (
    tenant, reservation_id, version, event, happened_at, actor, reason, starts_at, ends_at, quantity, rooms)
  select c.tenant, n.id, old.version, booking.latest_event(old.last_event, old.held_until),
    coalesce(old.changed_at, old.created_at), old.actor, old.reason, old.starts_at, old.ends_at, old.quantity, array(
      select distinct room from booking.reservation_room where tenant = c.tenant and reservation_id = n.id order by room)
  from unnest(p_reservations) n, lateral (select * from booking.reservation where tenant = c.tenant and id = n.id offset 0) old;
  -- Joining by ctid leaves the planner no choice. A locked row keeps its ctid, and no
  -- index of a single server has the default collation.
  update booking.reservation r set
    version = r.version + 1, last_event = p_event, changed_at = case p_event when 'expired' then n.held_until else p_as_of end,
    actor = c.actor, reason = c.reason,
    starts_at = n.starts_at, ends_at = n.ends_at, held_until = n.held_until, cancelled_at = n.cancelled_at,
    title = n.title, owner = n.owner, metadata = n.metadata, pool = n.pool, choice = n.choice, quantity = n.quantity
  from unnest(p_reservations) n, lateral (select ctid from booking.reservation where tenant = c.tenant and id = n.id offset 0) old
  where r.ctid = old.ctid and r.tenant = c.tenant collate "default";
end $$;
CREATE FUNCTION booking.search_draft(tenant text, pool text, starts_at bigint, ends_at bigint, buffer_before bigint, buffer_after bigint, room_buffers jsonb, ignore bigint) RETURNS booking.reservation
    LANGUAGE plpgsql STABLE
    AS $$
declare
  r booking.reservation := booking.new_draft(tenant, starts_at, ends_at, buffer_before, buffer_after, room_buffers);
begin
  r.id := coalesce(ignore, r.id);
  r.pool := pool;
  return r;
end $$;
CREATE FUNCTION booking.search_draft_of_json(tenant text, search jsonb) RETURNS booking.reservation
    LANGUAGE plpgsql STABLE
    AS $$
begin
  perform booking.require_known_fields(search, '{among,pool,within,buffer,room_buffers,ignore}');
  return booking.search_draft(tenant, search ->> 'pool',
    booking.micros((search #>> '{within,start}')::timestamptz), booking.micros((search #>> '{within,end}')::timestamptz),
    coalesce((search #>> '{buffer,before}')::bigint, 0), coalesce((search #>> '{buffer,after}')::bigint, 0),
    search -> 'room_buffers', (search ->> 'ignore')::bigint);
end $$;
CREATE FUNCTION booking.set_capacity(c booking.call, p_name text, p_capacity integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  losses_before_gate constant integer := 3;
  s          booking.stock;
  as_of      timestamptz;
  closure    booking.reservation;  -- the draft of that booking
  fullest    record;
  rectangles booking.reservation_stock[];
begin
  -- A new stock starts with a capacity that no call can ask for.
  insert into booking.stock (tenant, name, capacity, places, highest_capacity) values (c.tenant, p_name, -1, 0, 0)
  on conflict do nothing;
  select * into s from booking.stock where tenant = c.tenant and name = p_name for no key update;
  if s.capacity = p_capacity and booking.capacity_enforced(s) then
    return;
  elsif cardinality(c.losses) >= losses_before_gate then
    perform booking.enter_stock(c.tenant, p_name, alone => true);
  end if;
  as_of := booking.clock(c.frozen_now);
  closure := booking.new_draft(c.tenant, booking.micros(as_of), booking.micros(upper(booking.all_time())), 0, 0, null);
  closure.id := null;
  closure.stock := p_name;
  s.highest_capacity := greatest(s.highest_capacity, p_capacity);
  s.places := p_capacity;
  s.lowered_at := null;
  rectangles := array[booking.new_rectangle(closure, int4range(s.highest_capacity, booking.ceiling_end()), booking.all_time(), '-infinity')];
  if p_capacity < s.highest_capacity then
    fullest := booking.fullest_instant(closure, as_of, '{}', null);
    if fullest.booked > p_capacity then
      if booking.snapshot_may_be_stale() then
        perform booking.require_stock_current(closure, as_of);
      end if;
      perform booking.refuse('below_booked',
        json_build_object('stock', p_name, 'booked', fullest.booked, 'at', booking.micros(fullest.instant)));
    end if;
    select greatest(max(end_place), p_capacity) into s.places from booking.live_rectangles(closure, as_of, '{0}');
    s.lowered_at := as_of;
  end if;
  update booking.stock set capacity = p_capacity, places = s.places, highest_capacity = s.highest_capacity, lowered_at = s.lowered_at
  where tenant = c.tenant and name = p_name;
  delete from booking.reservation_stock where tenant = c.tenant and reservation_id is null and stock = p_name;
  if s.places < s.highest_capacity then
    rectangles := rectangles || booking.new_rectangle(closure, int4range(s.places, s.highest_capacity), booking.stock_range(closure), as_of);
  end if;
  if s.places > p_capacity then
    closure.quantity := s.places - p_capacity;
    rectangles := rectangles || booking.closure_rectangles(closure, as_of);
  end if;
  perform booking.insert_rectangles(c, rectangles, null);
end $$;
CREATE FUNCTION booking.set_lock_timeout(wait interval) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  previous text := current_setting('lock_timeout');
  applied  text := set_config('lock_timeout', greatest(1, ceil(date_part('epoch', wait) * 1000))::text, true);
begin
  return previous;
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
CREATE FUNCTION booking.short_wait() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select interval '100 ms'
$$;
CREATE FUNCTION booking.shuffled_rank(c booking.call, room text) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  select hashtextextended(room, booking.micros(statement_timestamp()) + coalesce(cardinality(c.tried_rooms), 0))
$$;
CREATE FUNCTION booking.snapshot_may_be_stale() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select current_setting('transaction_isolation') in ('repeatable read', 'serializable')
$$;
CREATE FUNCTION booking.span(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
  select width_bucket(date_part('epoch', ends_at - starts_at), '{1e4,1e5,1e6,1e7,1e8}'::float8[])
$$;
CREATE FUNCTION booking.span_reach(instant timestamp with time zone) RETURNS TABLE(span integer, earliest timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  select span, booking.earliest_start(span, instant) from generate_series(0, 5) span offset 0
$$;
CREATE FUNCTION booking.span_starts(f booking.filter) RETURNS TABLE(span integer, after_start timestamp with time zone, after_id bigint)
    LANGUAGE sql STABLE
    AS $$
  select span, greatest(earliest, f.after_start), case when f.after_start >= earliest then f.after_id else 0 end
  from generate_series(0, 5) span, booking.earliest_start(span, f.starts_at) earliest
  offset 0
$$;
CREATE FUNCTION booking.spread_stuck(stuck jsonb, blocks jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    with recursive reached (id) as (
      select jsonb_object_keys(stuck)
      union
      select jsonb_array_elements(blocks -> id) ->> 'reservation_id' from reached
    )
    select coalesce(jsonb_object_agg(conflict ->> 'reservation_id', conflict -> 'blocker'), '{}') || stuck
    from reached, jsonb_array_elements(blocks -> id) conflict);
end $$;
CREATE FUNCTION booking.start_mark(tenant text, room text, starts_at timestamp with time zone) RETURNS integer
    LANGUAGE sql STABLE
    AS $$
  select (hashtextextended(tenant || '/' || room, date_part('epoch', starts_at)::bigint) & (booking.mark_count() - 1))::integer
$$;
CREATE FUNCTION booking.start_series(drafts booking.reservation[], verdicts booking.verdict[], ids bigint[]) RETURNS booking.reservation[]
    LANGUAGE plpgsql
    AS $$
declare
  shared constant bigint := -1;
  first  bigint := (select min((verdicts[-id].reply -> 'ok' ->> 'series')::bigint) from unnest(drafts) where series_id = shared);
  r      booking.reservation;
begin
  for n in 1 .. cardinality(drafts) loop
    r := drafts[n];
    continue when ids[n] is null or coalesce(r.series_id, 0) >= 0;
    first := case when r.series_id = shared then coalesce(first, ids[n]) else ids[n] end;
    update booking.reservation set series_id = first where tenant = r.tenant and id = ids[n];
    drafts[n].series_id := first;
  end loop;
  return drafts;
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
CREATE FUNCTION booking.stitch_places(r booking.reservation, as_of timestamp with time zone, ignore bigint[], planned booking.reservation_stock[]) RETURNS booking.reservation_stock[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  during     constant tstzrange := booking.stock_range(r);
  blockers   constant booking.reservation_stock[] := array(select x from booking.live_rectangles(r, as_of, ignore) x) || planned;
  s          booking.stock;
  top        integer;
  lane_width integer;
  edges      integer[];
  gap_starts timestamptz[];
  gap_ends   timestamptz[];
  gap_first  integer[];  -- its first place that is still to be had
  gap_end    integer[];
  gap        integer;
  begun      integer := 0;  -- how many gaps have started by the instant
  open_gaps  integer[] := '{}';
  x          booking.reservation_stock;
  running    booking.reservation_stock[];  -- its rectangles at the instant
  instant    timestamptz := lower(during);
  needed     integer := r.quantity;
  width      integer;
  rectangles booking.reservation_stock[];
begin
  select * into s from booking.stock where tenant = r.tenant and name = r.stock;
  if booking.predates_lowering(r, s) then
    top := s.highest_capacity;
  else
    top := s.places;
  end if;
  lane_width := booking.lane_width(s);
  edges := array(
    select edge from unnest(blockers), unnest(array[first_place, end_place]) edge where edge < top
    union select generate_series(0, top - 1, booking.block_size())
    union select top
    order by 1);
  select array_agg(lower(free)), array_agg(upper(free)), array_agg(edges[strip]), array_agg(edges[strip + 1])
  into gap_starts, gap_ends, gap_first, gap_end
  from (select strip, free from (
    select strip, range_agg(busy) as busy from (
      select generate_series(width_bucket(first_place, edges), width_bucket(least(end_place, top) - 1, edges)) as strip,
        tstzrange(starts_at, ends_at) as busy
      from unnest(blockers) where first_place < top
      union all
      select generate_series(1, cardinality(edges) - 1), 'empty') pieces
    group by strip) strips, unnest(multirange(during) - busy) free order by free) gaps;
  while instant < upper(during) loop
    while gap_starts[begun + 1] <= instant loop
      begun := begun + 1;
      open_gaps := open_gaps || begun;
    end loop;
    -- Those of unmarked lanes first, and then the longest.
    open_gaps := array(
      select n from unnest(open_gaps) n where gap_ends[n] > instant and gap_first[n] < gap_end[n]
      order by booking.is_marked(booking.lane_mark(s, gap_first[n] / lane_width)), gap_ends[n] desc, random());
    foreach gap in array open_gaps loop
      width := least(needed, gap_end[gap] - gap_first[gap]);
      perform booking.try_mark(booking.lane_mark(s, gap_first[gap] / lane_width));
      x := booking.new_rectangle(r, int4range(gap_first[gap], gap_first[gap] + width), tstzrange(instant, gap_ends[gap]), as_of);
      rectangles := rectangles || x;
      running := running || x;
      gap_first[gap] := gap_first[gap] + width;
      needed := needed - width;
      exit when needed = 0;
    end loop;
    if needed > 0 then
      return null;
    end if;
    instant := (select min(ends_at) from unnest(running));
    select sum(end_place - first_place) filter (where ends_at = instant), array_agg(rectangle) filter (where ends_at > instant)
    into needed, running from unnest(running) rectangle;
  end loop;
  return rectangles;
end $$;
CREATE FUNCTION booking.stock_faults(as_of timestamp with time zone, p_limit integer) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    with summary as (
      -- As for rooms, a hold that lapsed before the stock's latest write is over.
      select tenant, stock, greatest(as_of, max(live_from)) as stock_now,
        sum(end_place - first_place) filter (where reservation_id is null and ends_at = upper(booking.all_time())) as closed
      from booking.reservation_stock group by tenant, stock
    ), changes as (
      select tenant, stock,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant, unnest(array[quantity, -quantity]) as change
      from booking.reservation r left join summary using (tenant, stock)
      where stock is not null and booking.live(cancelled_at is null, held_until, coalesce(stock_now, as_of))
      union all
      select tenant, name, lowered_at, 0 from booking.stock where lowered_at is not null
    ), levels as (
      select tenant, stock, instant, sum(sum(change)) over (partition by tenant, stock order by instant) as booked
      from changes group by tenant, stock, instant
    ), limits as (
      select l.*, coalesce(case when instant < s.lowered_at then s.highest_capacity else s.capacity end, 0) as capacity
      from levels l left join booking.stock s on s.tenant = l.tenant and s.name = l.stock
    )
    (select distinct on (tenant, stock) format('stock %s of tenant %s is oversold: %s of %s are booked at %s',
        to_json(stock), to_json(tenant), booked, capacity, to_char(instant at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'))
     from limits where booked > capacity order by tenant, stock, instant)
    union all
    select format('the capacity of stock %s of tenant %s is not enforced; define the stock again', to_json(s.name), to_json(s.tenant))
    from booking.stock s left join summary on summary.tenant = s.tenant and summary.stock = s.name
    where s.capacity is distinct from booking.ceiling_end() - closed
    limit p_limit);
end $$;
CREATE FUNCTION booking.stock_range(r booking.reservation) RETURNS tstzrange
    LANGUAGE sql STABLE
    AS $$
  select tstzrange(r.starts_at - r.buffer_before, r.ends_at + r.buffer_after)
$$;
CREATE FUNCTION booking.store_pool(c booking.call, p_name text, p_rooms text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  insert into booking.pool (tenant, name, rooms) values (c.tenant, p_name, p_rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
end $$;
CREATE FUNCTION booking.store_rectangles(c booking.call, rectangles booking.reservation_stock[], new_ids bigint[], refusal json DEFAULT NULL::json) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  inserted integer;
begin
  with stored as (
    insert into booking.reservation_stock (
      tenant, stock, reservation_id, version, first_place, end_place, starts_at, ends_at, live_from, held_until)
    select booking.tenant_of(c.tenant, tenant), stock, booking.stored_id(reservation_id, new_ids),
      version, first_place, end_place, starts_at, ends_at, live_from, held_until
    from unnest(rectangles)
    on conflict on constraint no_oversale do nothing
    returning version)
  select count(*) into inserted from stored;
  if inserted < cardinality(rectangles) then
    -- A busy stock is lost often, and never for good. Varying the refusal allows ten times the usual losses.
    perform booking.try_again(coalesce(refusal, booking.refusal('busy',
      json_build_object('stock', rectangles[1].stock, 'round', coalesce(cardinality(c.losses), 0) % 10))));
  end if;
end $$;
CREATE FUNCTION booking.stored_id(id bigint, new_ids bigint[]) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when id < 0 then new_ids[-id] else id end
$$;
CREATE FUNCTION booking.stored_verdicts(p_tenant text, drafts booking.reservation[], named booking.claim[], as_of timestamp with time zone) RETURNS booking.verdict[]
    LANGUAGE plpgsql
    AS $$
declare
  verdicts  booking.verdict[] := array_fill(null::booking.verdict, array[cardinality(drafts)]);
  conflict  booking.conflict;
  n         integer;
  r         booking.reservation;
  no_series boolean;
begin
  foreach conflict in array coalesce(booking.find_conflicts(p_tenant, named, '{}'), '{}') loop
    n := -conflict.reservation_id;
    verdicts[n].reply := coalesce(verdicts[n].reply, booking.refusal('already_booked', conflict.blocker));
  end loop;
  for n, no_series in
    select number, series_missing from (
      select -d.id as number,
        d.series_id > 0 and not exists (
          select from booking.reservation
          where tenant = booking.tenant_of(p_tenant, d.tenant) and series_id = d.series_id offset 0) as series_missing,
        d.idempotency_key is not null and exists (
          select from booking.reservation
          where tenant = booking.tenant_of(p_tenant, d.tenant) and idempotency_key = d.idempotency_key offset 0) as key_used
      from unnest(drafts) d offset 0) looked_up
    where series_missing or key_used
  loop
    r := drafts[n];
    verdicts[n].reply := coalesce(booking.replay_of(r, as_of),
      case when no_series then booking.refusal('not_found', json_build_object('series', r.series_id)) end,
      verdicts[n].reply);
  end loop;
  return verdicts;
end $$;
CREATE FUNCTION booking.suspicion(c booking.call, r booking.reservation, room text) RETURNS integer
    LANGUAGE sql
    AS $$
  select coalesce(cardinality(array_positions(c.tried_rooms, room)), 0)
    + booking.rival_marks(r.tenant, room, r.starts_at - booking.buffer(r.room_buffers, room, 'before', r.buffer_before))
$$;
CREATE FUNCTION booking.swap_reservations(c booking.call, x_id bigint, x_version integer, y_id bigint, y_version integer, trade_rooms boolean, trade_times boolean) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  ids    constant bigint[] := array[x_id, y_id];
  x      booking.reservation;
  y      booking.reservation;
  as_of  timestamptz;
  claims booking.claim[];
begin
  perform booking.lock_reservations(c.tenant, ids);  -- in the order of their IDs
  x := booking.lock_reservation(c.tenant, x_id);
  y := booking.lock_reservation(c.tenant, y_id);
  as_of := booking.clock(c.frozen_now);
  perform booking.require_live(x, x_version, as_of);
  perform booking.require_live(y, y_version, as_of);
  if trade_times then
    select y.starts_at, y.ends_at, x.starts_at, x.ends_at into x.starts_at, x.ends_at, y.starts_at, y.ends_at;
  end if;
  if trade_rooms and '{}' in (booking.require_rooms(x), booking.require_rooms(y)) then
    perform booking.refuse_invalid('what', 'trades rooms, and one of the reservations has only a stock');
  elsif trade_rooms then
    x.choice := null;
    y.choice := null;
  end if;
  claims := booking.claims_of(x, booking.require_rooms(case when trade_rooms then y else x end), as_of)
    || booking.claims_of(y, booking.require_rooms(case when trade_rooms then x else y end), as_of);
  perform booking.refuse_first(booking.relocate(c, array[x, y], claims, 'swapped', as_of));
  return to_json(booking.reservations_json(c.tenant, ids, as_of));
end $$;
CREATE FUNCTION booking.swap_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text, p_id bigint, p_version integer, p_other_id bigint, p_other_version integer, p_trade_rooms boolean, p_trade_times boolean) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.run_attempts('swap', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_other_id => p_other_id, p_other_version => p_other_version, p_trade_rooms => p_trade_rooms, p_trade_times => p_trade_times)
$$;
CREATE FUNCTION booking.take_notice(p_tenant text, p_seq bigint, p_id bigint, p_version integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  notice booking.outbox;
begin
  select * into notice from booking.outbox
  where tenant = p_tenant and seq = p_seq and not exists (
    select from booking.outbox where tenant = p_tenant and reservation_id = p_id and version < p_version and version > 0)
  for update skip locked;
  if not found then
    return null;
  end if;
  delete from booking.outbox where tenant = p_tenant and seq = p_seq;
  return booking.notice_json(notice);
end $$;
CREATE FUNCTION booking.tenant_of(call_tenant text, row_tenant text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when booking.distributed() then call_tenant else row_tenant end
$$;
CREATE FUNCTION booking.try_again(refusal json, lost_rooms text[] DEFAULT '{}'::text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK002' using message = refusal, hint = lost_rooms;
end $$;
CREATE FUNCTION booking.try_mark(mark integer) RETURNS boolean
    LANGUAGE sql
    AS $$
  select pg_try_advisory_xact_lock(booking.mark_class(), mark)
$$;
CREATE FUNCTION booking.verify_v1(p_now timestamp with time zone, p_limit integer) RETURNS json
    LANGUAGE sql
    AS $$
  select booking.verify_v2(booking.micros(p_now), p_limit)
$$;
CREATE FUNCTION booking.verify_v2(p_now bigint, p_limit integer) RETURNS json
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
  as_of    timestamptz := booking.clock(booking.instant(p_now));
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
    select tenant, reservation_id as id, room, stock from booking.drift order by 1, 2, 3 limit p_limit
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
      ('no_oversale',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || stock)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, int4range(first_place, end_place) WITH &&, stock WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, COALESCE(reservation_id, (0)::bigint) WITH <>) WHERE (guard)'),
      ('reservation_stock_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard '
        'AND (0 <= first_place) AND (first_place < end_place) '
        'AND ((reservation_id IS NULL) OR ((first_place / 256) = ((end_place - 1) / 256)))))'),
      ('reservation_stock_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);
  faults := faults || array(
    select format('reservation %s has a %s outside the years 1 to 9999', id, case
      when starts_at <> booking.nearest_valid(starts_at) then 'starts_at'
      when ends_at <> booking.nearest_valid(ends_at) then 'ends_at'
      when held_until <> booking.nearest_valid(held_until) then 'held_until'
      when created_at <> booking.nearest_valid(created_at) then 'created_at'
      when changed_at <> booking.nearest_valid(changed_at) then 'changed_at'
      else 'cancelled_at' end)
    from booking.reservation
    where least(starts_at, held_until, created_at, changed_at, cancelled_at) < booking.nearest_valid('-infinity')
      or greatest(ends_at, held_until, created_at, changed_at, cancelled_at) > booking.nearest_valid('infinity')
    order by id limit p_limit);
  faults := faults || booking.stock_faults(as_of, p_limit);
  return json_build_object('ok', json_build_object(
    'overlaps', overlap, 'drift', drift, 'faults', faults,
    'server_version', current_setting('server_version_num')::integer));
end $$;
CREATE FUNCTION booking.waited_for_rival(error_context text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select error_context ~ '^[^\n]*\d, ?\d|lock_reservation|enter_stock'
$$;
CREATE FUNCTION booking.with_choice(r booking.reservation, choice booking.choice) RETURNS booking.reservation
    LANGUAGE plpgsql STABLE
    AS $$
begin
  r.pool := coalesce(choice.pool, '');
  r.choice := case when r.held_until is not null then jsonb_strip_nulls(to_jsonb(choice)) end;
  return r;
end $$;
CREATE FUNCTION booking.would_wait(c booking.call, r booking.reservation, claims booking.claim[], rectangles booking.reservation_stock[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
  ids           bigint[];
  error_context text;
begin
  -- For a batch the marks are proof enough: the request goes on alone, and the others are not kept waiting.
  if booking.is_batch(c) and exists (select from unnest(claims) where booking.rival_marks(tenant, room, starts_at) = 2) then
    return true;
  end if;
  perform booking.set_lock_timeout(booking.probe_wait());
  ids[-r.id] := (booking.insert_drafts(c.tenant, array[r]))[1];
  perform booking.store_rectangles(c, rectangles, ids);
  perform booking.insert_claims(c.tenant, claims, ids);
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    return false;
  when lock_not_available then
    get stacked diagnostics error_context = pg_exception_context;
    perform booking.require_time_left();
    return booking.waited_for_rival(error_context);
end $$;
CREATE TABLE booking.booking_version (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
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
CREATE VIEW booking.drift AS
 WITH of_rooms AS MATERIALIZED (
         SELECT COALESCE(r.tenant, rr.tenant) AS tenant,
            COALESCE(r.id, rr.reservation_id) AS reservation_id,
            rr.room
           FROM (booking.reservation r
             FULL JOIN booking.reservation_room rr ON (((rr.tenant = r.tenant) AND (rr.reservation_id = r.id))))
          WHERE (((rr.room IS NOT NULL) OR (r.stock IS NULL)) AND ((((rr.starts_at IS DISTINCT FROM (r.starts_at - booking.buffer(r.room_buffers, rr.room, 'before'::text, r.buffer_before))) OR (rr.ends_at IS DISTINCT FROM (r.ends_at + booking.buffer(r.room_buffers, rr.room, 'after'::text, r.buffer_after)))) OR (rr.held_until IS DISTINCT FROM r.held_until)) OR (rr.active IS DISTINCT FROM (r.cancelled_at IS NULL))))
        ), of_stocks AS MATERIALIZED (
         SELECT changes.tenant,
            changes.reservation_id,
            changes.stock
           FROM ( SELECT reservation.tenant,
                    reservation.id AS reservation_id,
                    reservation.stock,
                    reservation.held_until,
                    unnest(ARRAY[(reservation.starts_at - reservation.buffer_before), (reservation.ends_at + reservation.buffer_after)]) AS instant,
                    unnest(ARRAY[COALESCE(reservation.quantity, 0), (- COALESCE(reservation.quantity, 0))]) AS change
                   FROM booking.reservation
                  WHERE ((reservation.stock IS NOT NULL) AND (reservation.cancelled_at IS NULL))
                UNION ALL
                 SELECT reservation_stock.tenant,
                    reservation_stock.reservation_id,
                    reservation_stock.stock,
                    reservation_stock.held_until,
                    unnest(ARRAY[reservation_stock.starts_at, reservation_stock.ends_at]) AS unnest,
                    unnest(ARRAY[(reservation_stock.first_place - reservation_stock.end_place), (reservation_stock.end_place - reservation_stock.first_place)]) AS unnest
                   FROM booking.reservation_stock
                  WHERE (reservation_stock.reservation_id IS NOT NULL)) changes
          GROUP BY changes.tenant, changes.reservation_id, changes.stock, changes.held_until, changes.instant
         HAVING (sum(changes.change) <> 0)
        )
 SELECT (of_rooms.tenant COLLATE "C") AS tenant,
    of_rooms.reservation_id,
    (of_rooms.room COLLATE "C") AS room,
    (NULL::text COLLATE "C") AS stock
   FROM of_rooms
UNION ALL
 SELECT (of_stocks.tenant COLLATE "C") AS tenant,
    of_stocks.reservation_id,
    NULL::text AS room,
    (min(of_stocks.stock) COLLATE "C") AS stock
   FROM of_stocks
  GROUP BY of_stocks.tenant, of_stocks.reservation_id;
ALTER TABLE booking.outbox ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME booking.outbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE booking.past_version (
    reservation_id bigint NOT NULL,
    happened_at timestamp with time zone NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    version integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL,
    rooms text[] NOT NULL COLLATE pg_catalog."C",
    quantity integer,
    actor text,
    reason text
);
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
ALTER TABLE booking.reservation_stock ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME booking.reservation_stock_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW booking.reservation_view WITH (security_invoker='true') AS
 SELECT r.tenant,
    r.id,
    r.version,
        CASE
            WHEN (r.held_until <= COALESCE(r.cancelled_at, statement_timestamp())) THEN 'expired'::text
            WHEN (r.cancelled_at IS NOT NULL) THEN 'cancelled'::text
            WHEN (r.held_until IS NOT NULL) THEN 'held'::text
            ELSE 'confirmed'::text
        END AS status,
    ((r.cancelled_at IS NULL) AND COALESCE((r.held_until > statement_timestamp()), true)) AS live,
    ARRAY( SELECT DISTINCT rr.room
           FROM booking.reservation_room rr
          WHERE ((rr.tenant = r.tenant) AND (rr.reservation_id = r.id))
          ORDER BY rr.room) AS rooms,
    r.stock,
    r.quantity,
    r.starts_at,
    r.ends_at,
    tstzrange(r.starts_at, r.ends_at) AS during,
    r.held_until,
    r.created_at,
    r.title,
    r.owner,
    r.ref,
    r.metadata,
    r.series_id
   FROM booking.reservation r;
INSERT INTO booking.booking_version VALUES (1, '2026-12-27 11:44:40.940798+00');
INSERT INTO booking.booking_version VALUES (2, '2026-12-27 11:44:40.940798+00');
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (1, 21, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', '00:00:00', '00:00:00', 1, 300, '', 'held', 'user/1', 'a reason', 'held', '{}', 'chairs', '', '', 'old/1', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (2, 22, 22, '2027-06-01 10:00:00.000001+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 10:00:00.000001+00', NULL, '00:00:00', '00:00:00', 1, 100, '', 'booked', 'user/1', 'a reason', 'confirmed', '{hall}', 'chairs', '', '', 'old/2', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (3, 23, 22, '2027-06-01 09:00:00+00', '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, NULL, '', 'booked', 'user/1', 'a reason', 'confirmed', '{H2}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (4, 24, NULL, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '01:00:00', '00:00:00', 1, 5, '', 'booked', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (5, 24, NULL, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '01:00:00', '00:00:00', 2, 7, '', 'moved', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (6, 25, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (7, 25, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, '', 'cancelled', 'user/1', 'a reason', 'cancelled', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (8, 26, NULL, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, NULL, '', 'booked', 'user/1', 'a reason', 'confirmed', '{Z}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (9, 26, NULL, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, NULL, '', 'deleted', 'user/1', 'a reason', 'cancelled', '{Z}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (10, 27, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', '00:00:00', '00:00:00', 1, 300, 'tenant', 'held', 'user/1', 'a reason', 'held', '{}', 'chairs', '', '', 'old/1', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (11, 28, 28, '2027-06-01 10:00:00.000001+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 10:00:00.000001+00', NULL, '00:00:00', '00:00:00', 1, 100, 'tenant', 'booked', 'user/1', 'a reason', 'confirmed', '{hall}', 'chairs', '', '', 'old/2', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (12, 29, 28, '2027-06-01 09:00:00+00', '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, NULL, 'tenant', 'booked', 'user/1', 'a reason', 'confirmed', '{H2}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (13, 30, NULL, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '01:00:00', '00:00:00', 1, 5, 'tenant', 'booked', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (14, 30, NULL, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '01:00:00', '00:00:00', 2, 7, 'tenant', 'moved', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (15, 31, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', 'user/1', 'a reason', 'confirmed', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (16, 31, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, 'tenant', 'cancelled', 'user/1', 'a reason', 'cancelled', '{}', 'chairs', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (17, 32, NULL, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, NULL, 'tenant', 'booked', 'user/1', 'a reason', 'confirmed', '{Z}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (18, 32, NULL, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, NULL, 'tenant', 'deleted', 'user/1', 'a reason', 'cancelled', '{Z}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, '', 'extended', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, '', 'confirmed', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, '', 'moved', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, '', 'edited', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, '', 'booked', '{D}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, '', 'swapped', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, '', 'repaired', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (6, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, 'tenant', 'extended', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, 'tenant', 'confirmed', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, 'tenant', 'moved', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, 'tenant', 'edited', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, 'tenant', 'booked', '{D}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, 'tenant', 'swapped', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, 'tenant', 'repaired', '{C}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (16, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (7, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (17, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (24, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', 1, '', 'booked', '{}', 5, 'user/1', 'a reason');
INSERT INTO booking.past_version VALUES (25, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', 1, '', 'booked', '{}', 1, 'user/1', 'a reason');
INSERT INTO booking.past_version VALUES (30, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 5, 'user/1', 'a reason');
INSERT INTO booking.past_version VALUES (31, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 1, 'user/1', 'a reason');
INSERT INTO booking.pool VALUES ('', 'double', '{102,101}');
INSERT INTO booking.pool VALUES ('tenant', 'double', '{102,101}');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (1, '2027-06-07 10:00:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', 'Café "planning"', 'user/1', '{"b": [1.0], "a": "\n"}', NULL, NULL, '00:00:00', '36:00:00', '{"B": {"after": 0, "before": 60000000}}', NULL, NULL, NULL, NULL, 'full', '1:c36a5276495a997734ac31254e6b4b6b8674f7a8928c6848257ab46d8b2eeb08', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (2, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (3, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 2, '[{"date": [1812362400000001, 1812366000000001], "conflict": {"room": "A", "with": 1, "during": [1812362400000001, 1812495600000001]}}]', 'series', '1:345ba52cfbb0525b79aa3a6c97c7bc847382a7d4e373ea3a2084a9cd750ca3c0', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 10:00:00.000001+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 22, NULL, 'import/1', '1:2ed08fd20dec17f82da2fff3bdb982b2dbacccaa772b8e306573c8117e9763d2', NULL, NULL, NULL, 'old/2', 'chairs', 100, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (4, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', 6, '', 'Café "planning"', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'swapped', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (23, '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, 22, NULL, 'import/2', '1:f2eb2c82e57fac2659123462ea9d9661f8421d0335523c7cb7fd0ce86d53c3eb', NULL, NULL, '1:19a9176290e3b6dbe6fc5bc80040560272de92fba02dc6a8126b8e714b5ff136', NULL, NULL, NULL, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (5, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', 4, '', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (6, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (8, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'lapsed', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'group', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"with": ["guide"], "among": ["G3", "G1", "G2"], "count": 2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (10, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'live', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (11, '2027-06-07 10:00:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', 'Café "planning"', 'user/1', '{"b": [1.0], "a": "\n"}', NULL, NULL, '00:00:00', '36:00:00', '{"B": {"after": 0, "before": 60000000}}', NULL, NULL, NULL, NULL, 'full', '1:c36a5276495a997734ac31254e6b4b6b8674f7a8928c6848257ab46d8b2eeb08', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (12, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 12, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (13, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 12, '[{"date": [1812362400000001, 1812366000000001], "conflict": {"room": "A", "with": 11, "during": [1812362400000001, 1812495600000001]}}]', 'series', '1:345ba52cfbb0525b79aa3a6c97c7bc847382a7d4e373ea3a2084a9cd750ca3c0', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (24, '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, NULL, NULL, '01:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, NULL, 'chairs', 7, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (14, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', 6, 'tenant', 'Café "planning"', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'swapped', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (25, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, 'chairs', 1, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (15, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', 4, 'tenant', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (16, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (18, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'lapsed', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'group', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"with": ["guide"], "among": ["G3", "G1", "G2"], "count": 2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (20, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'live', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, 'double', '{"pool": "double", "count": 1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (7, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'reaped', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'expired', '2027-06-01 09:01:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (17, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'reaped', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'expired', '2027-06-01 09:01:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (21, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', '', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, 'stock', '1:5852adb09bde96a317b2a5fee45457f1e4229a3b153a37e578b483b8cd3683d2', NULL, NULL, NULL, 'old/1', 'chairs', 300, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, '2027-06-02 09:00:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, 'stock', '1:5852adb09bde96a317b2a5fee45457f1e4229a3b153a37e578b483b8cd3683d2', NULL, NULL, NULL, 'old/1', 'chairs', 300, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (28, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 10:00:00.000001+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, 28, NULL, 'import/1', '1:2ed08fd20dec17f82da2fff3bdb982b2dbacccaa772b8e306573c8117e9763d2', NULL, NULL, NULL, 'old/2', 'chairs', 100, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (29, '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, 28, NULL, 'import/2', '1:f2eb2c82e57fac2659123462ea9d9661f8421d0335523c7cb7fd0ce86d53c3eb', NULL, NULL, '1:19a9176290e3b6dbe6fc5bc80040560272de92fba02dc6a8126b8e714b5ff136', NULL, NULL, NULL, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (30, '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, NULL, NULL, '01:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, NULL, 'chairs', 7, 'user/1', 'a reason');
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (31, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, 'chairs', 1, 'user/1', 'a reason');
INSERT INTO booking.reservation_room VALUES (1, '2027-06-07 10:00:00.000001+00', '2027-06-08 23:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (1, '2027-06-07 09:59:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'B', NULL);
INSERT INTO booking.reservation_room VALUES (2, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (3, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (4, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 6, true, true, '', 'D', NULL);
INSERT INTO booking.reservation_room VALUES (5, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 3, false, true, '', 'C', NULL);
INSERT INTO booking.reservation_room VALUES (6, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (8, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', '102', 'double');
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'G1', '');
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'G3', '');
INSERT INTO booking.reservation_room VALUES (9, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, '', 'guide', '');
INSERT INTO booking.reservation_room VALUES (10, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 1, true, true, '', '102', 'double');
INSERT INTO booking.reservation_room VALUES (11, '2027-06-07 10:00:00.000001+00', '2027-06-08 23:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (11, '2027-06-07 09:59:00.000001+00', '2027-06-07 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'B', NULL);
INSERT INTO booking.reservation_room VALUES (12, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (13, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'A', NULL);
INSERT INTO booking.reservation_room VALUES (14, '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 6, true, true, 'tenant', 'D', NULL);
INSERT INTO booking.reservation_room VALUES (15, '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 3, false, true, 'tenant', 'C', NULL);
INSERT INTO booking.reservation_room VALUES (16, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (18, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', '102', 'double');
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'G1', '');
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'G3', '');
INSERT INTO booking.reservation_room VALUES (19, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, true, true, 'tenant', 'guide', '');
INSERT INTO booking.reservation_room VALUES (20, '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 1, true, true, 'tenant', '102', 'double');
INSERT INTO booking.reservation_room VALUES (7, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (17, '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'E', NULL);
INSERT INTO booking.reservation_room VALUES (23, '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'H2', '');
INSERT INTO booking.reservation_room VALUES (22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, '', 'hall', NULL);
INSERT INTO booking.reservation_room VALUES (29, '2027-06-10 10:00:00.000001+00', '2027-06-10 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'H2', '');
INSERT INTO booking.reservation_room VALUES (28, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 1, true, true, 'tenant', 'hall', NULL);
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (2, 21, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 0, 256, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (3, 21, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 376, 420, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (4, 22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 256, 264, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (5, 22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 420, 512, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (7, 24, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 488, 493, 2, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (8, 24, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 493, 495, 2, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (10, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 600, 2000000000, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (11, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 512, 600, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (12, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 264, 326, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (14, 27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 256, 512, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (15, 27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 520, 564, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (16, 28, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 96, 196, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (18, 30, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 488, 493, 2, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (19, 30, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 493, 495, 2, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (21, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 600, 2000000000, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (22, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 564, 600, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (23, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 512, 520, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (24, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 0, 96, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (25, NULL, '2027-06-01 09:00:00+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 196, 206, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.stock VALUES ('', 'chairs', 450, 512, 600, '2027-06-01 09:00:00+00');
INSERT INTO booking.stock VALUES ('tenant', 'chairs', 450, 564, 600, '2027-06-01 09:00:00+00');
SELECT pg_catalog.setval('booking.outbox_seq_seq', 18, true);
SELECT pg_catalog.setval('booking.reservation_id_seq', 32, true);
SELECT pg_catalog.setval('booking.reservation_stock_id_seq', 25, true);
ALTER TABLE ONLY booking.booking_version
    ADD CONSTRAINT booking_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT no_overlap EXCLUDE USING gist (hashtext(((tenant || '/'::text) || room)) WITH =, tstzrange(starts_at, ends_at, '[)'::text) WITH &&, room WITH =, tenant WITH =, tstzrange(live_from, held_until) WITH &&, reservation_id WITH <>) WHERE ((active AND guard));
ALTER TABLE ONLY booking.reservation_stock
    ADD CONSTRAINT no_oversale EXCLUDE USING gist (hashtext(((tenant || '/'::text) || stock)) WITH =, tstzrange(starts_at, ends_at, '[)'::text) WITH &&, int4range(first_place, end_place) WITH &&, stock WITH =, tenant WITH =, tstzrange(live_from, held_until) WITH &&, COALESCE(reservation_id, (0)::bigint) WITH <>) WHERE (guard);
ALTER TABLE ONLY booking.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (seq, tenant);
ALTER TABLE ONLY booking.past_version
    ADD CONSTRAINT past_version_pkey PRIMARY KEY (reservation_id, version, tenant);
ALTER TABLE ONLY booking.pool
    ADD CONSTRAINT pool_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY booking.reservation
    ADD CONSTRAINT reservation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT reservation_room_pkey PRIMARY KEY (reservation_id, room, version);
ALTER TABLE ONLY booking.reservation_stock
    ADD CONSTRAINT reservation_stock_pkey PRIMARY KEY (id, tenant);
ALTER TABLE ONLY booking.reservation
    ADD CONSTRAINT reservation_tenant_key UNIQUE (tenant, id);
ALTER TABLE ONLY booking.stock
    ADD CONSTRAINT stock_pkey PRIMARY KEY (tenant, name);
CREATE INDEX outbox_by_reservation ON booking.outbox USING btree (reservation_id, version, tenant) WHERE (version > 0);
CREATE INDEX reservation_cancelled ON booking.reservation USING btree (tenant, cancelled_at) WHERE (cancelled_at IS NOT NULL);
CREATE INDEX reservation_held ON booking.reservation USING btree (held_until) WHERE ((held_until IS NOT NULL) AND (cancelled_at IS NULL));
CREATE UNIQUE INDEX reservation_idempotency ON booking.reservation USING btree (tenant, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX reservation_of_stock ON booking.reservation USING btree (tenant, stock, booking.span(starts_at, ends_at), starts_at, id) WHERE (stock IS NOT NULL);
CREATE INDEX reservation_owner ON booking.reservation USING btree (tenant, owner, booking.span(starts_at, ends_at), starts_at, id) WHERE (owner <> ''::text);
CREATE INDEX reservation_ref ON booking.reservation USING btree (tenant, ref, starts_at, id) WHERE (ref IS NOT NULL);
CREATE INDEX reservation_room_long ON booking.reservation_room USING btree (room, tenant, held_until, ends_at) WHERE (active AND ((ends_at - starts_at) > '03:00:00'::interval));
CREATE INDEX reservation_room_next ON booking.reservation_room USING btree (room, tenant, ends_at) WHERE active;
CREATE INDEX reservation_room_picked ON booking.reservation_room USING btree (pool, tenant, ends_at) WHERE (pool IS NOT NULL);
CREATE INDEX reservation_room_unconfirmed ON booking.reservation_room USING btree (tenant, room, booking.span(starts_at, ends_at), starts_at) WHERE ((NOT active) OR (held_until IS NOT NULL));
CREATE INDEX reservation_series ON booking.reservation USING btree (tenant, series_id) WHERE (series_id IS NOT NULL);
CREATE INDEX reservation_stock_by_block ON booking.reservation_stock USING btree (stock, tenant, block, span, starts_at, ends_at) WHERE (block >= 0);
CREATE INDEX reservation_stock_by_reservation ON booking.reservation_stock USING btree (reservation_id, tenant, stock);
CREATE INDEX reservation_stock_by_time ON booking.reservation_stock USING btree (stock, tenant, span, starts_at, ends_at) WHERE (first_place >= 0);
CREATE INDEX reservation_window ON booking.reservation USING btree (tenant, booking.span(starts_at, ends_at), starts_at, id) WHERE (starts_at IS NOT NULL);
ALTER TABLE ONLY booking.past_version
    ADD CONSTRAINT past_version_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT reservation_room_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY booking.reservation_stock
    ADD CONSTRAINT reservation_stock_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
GRANT SELECT ON TABLE booking.reservation_view TO PUBLIC;
-- PostgreSQL database dump complete
