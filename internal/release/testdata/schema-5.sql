-- PostgreSQL database dump
-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)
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
CREATE TYPE booking.allot_v5 AS (
	stock text,
	ranges tstzrange[],
	quantities bigint[]
);
COMMENT ON TYPE booking.allot_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.allotment_v5 AS (
	tenant text,
	stock text,
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	quantity integer
);
COMMENT ON TYPE booking.allotment_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.source_v5 AS (
	name text,
	owner text,
	room text,
	stock text
);
COMMENT ON TYPE booking.source_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.begin_sync_v5 AS (
	source booking.source_v5,
	since bigint,
	refs text[]
);
COMMENT ON TYPE booking.begin_sync_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.details_v5 AS (
	title text,
	owner text,
	ref text,
	metadata text,
	buffer_before bigint,
	buffer_after bigint,
	room_buffers jsonb,
	hold bigint,
	key text,
	digest text,
	sorted_digest text
);
COMMENT ON TYPE booking.details_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.draft_v5 AS (
	number integer,
	wish_number integer,
	id bigint,
	version integer,
	last_event text,
	tenant text,
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	buffer_before interval,
	buffer_after interval,
	room_buffers jsonb,
	held_until timestamp with time zone,
	cancelled_at timestamp with time zone,
	stock text,
	quantity integer,
	pool text,
	choice jsonb,
	details booking.details_v5,
	created_at timestamp with time zone,
	changed_at timestamp with time zone,
	series_id bigint,
	series_skipped jsonb,
	actor text,
	reason text
);
COMMENT ON TYPE booking.draft_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.book_series_v5 AS (
	draft booking.draft_v5,
	rooms text[],
	ranges tstzrange[],
	skip_clashes boolean
);
COMMENT ON TYPE booking.book_series_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.book_set_v5 AS (
	requests json,
	wishes json,
	all_or_none boolean
);
COMMENT ON TYPE booking.book_set_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.wish_v5 AS (
	pool text,
	among text[],
	count integer,
	"with" text[],
	group_list text[]
);
COMMENT ON TYPE booking.wish_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.book_v5 AS (
	draft booking.draft_v5,
	rooms text[],
	choice booking.wish_v5
);
COMMENT ON TYPE booking.book_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.wait_v5 AS (
	phase text,
	max_wait interval,
	session_timeout text,
	met_rival_at timestamp with time zone,
	timeouts integer,
	losses integer,
	last_tries integer
);
COMMENT ON TYPE booking.wait_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.caller_v5 AS (
	tenant text,
	actor text,
	reason text,
	frozen_now timestamp with time zone,
	ignore_allotments boolean,
	wait booking.wait_v5,
	renewals integer
);
COMMENT ON TYPE booking.caller_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.cancel_series_v5 AS (
	id bigint,
	version integer
);
COMMENT ON TYPE booking.cancel_series_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.claim_v5 AS (
	tenant text,
	draft_number integer,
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
COMMENT ON TYPE booking.claim_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.conflict_v5 AS (
	draft_number integer,
	blocker json
);
COMMENT ON TYPE booking.conflict_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.define_pool_v5 AS (
	name text,
	rooms text[]
);
COMMENT ON TYPE booking.define_pool_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.define_stock_v5 AS (
	name text,
	capacity integer
);
COMMENT ON TYPE booking.define_stock_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.delete_owner_v5 AS (
	owner text,
	batch_size bigint
);
COMMENT ON TYPE booking.delete_owner_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.delete_pool_v5 AS (
	name text
);
COMMENT ON TYPE booking.delete_pool_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.delete_stock_v5 AS (
	name text
);
COMMENT ON TYPE booking.delete_stock_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.delete_tenant_v5 AS (
	batch_size bigint
);
COMMENT ON TYPE booking.delete_tenant_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.delete_v5 AS (
	id bigint
);
COMMENT ON TYPE booking.delete_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.edit_v5 AS (
	id bigint,
	version integer,
	title text,
	owner text,
	metadata text
);
COMMENT ON TYPE booking.edit_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.filter_v5 AS (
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
COMMENT ON TYPE booking.filter_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.gap_v5 AS (
	first_place integer,
	end_place integer,
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	rank integer,
	tie_breaker double precision
);
COMMENT ON TYPE booking.gap_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.headroom_v5 AS (
	quantity integer,
	instant timestamp with time zone
);
COMMENT ON TYPE booking.headroom_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.lock_sync_v5 AS (
	source booking.source_v5,
	since bigint,
	refs text[]
);
COMMENT ON TYPE booking.lock_sync_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.lock_v5 AS (
	ids bigint[]
);
COMMENT ON TYPE booking.lock_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.move_v5 AS (
	id bigint,
	version integer,
	starts_at bigint,
	ends_at bigint,
	rooms text[],
	choice booking.wish_v5,
	quantity integer,
	stock text,
	buffer jsonb
);
COMMENT ON TYPE booking.move_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.move_all_v5 AS (
	moves booking.move_v5[]
);
COMMENT ON TYPE booking.move_all_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.move_series_v5 AS (
	id bigint,
	version integer,
	shift interval,
	zone text,
	length interval,
	rooms text[]
);
COMMENT ON TYPE booking.move_series_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.need_v5 AS (
	tenant text,
	stock text,
	draft_number integer,
	reservation_id bigint,
	version integer,
	held_until timestamp with time zone,
	copy integer,
	quantity integer,
	starts_at timestamp with time zone,
	ends_at timestamp with time zone
);
COMMENT ON TYPE booking.need_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.rectangle_v5 AS (
	tenant text,
	stock text,
	draft_number integer,
	reservation_id bigint,
	version integer,
	held_until timestamp with time zone,
	copy integer,
	first_place integer,
	end_place integer,
	starts_at timestamp with time zone,
	ends_at timestamp with time zone,
	live_from timestamp with time zone
);
COMMENT ON TYPE booking.rectangle_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.offer_v5 AS (
	rooms text[],
	rectangles booking.rectangle_v5[],
	refusal json
);
COMMENT ON TYPE booking.offer_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.purge_place_v5 AS (
	keys_only boolean,
	has_left_a_key boolean,
	span integer,
	instant timestamp with time zone,
	id bigint
);
COMMENT ON TYPE booking.purge_place_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.purge_batch_v5 AS (
	purged bigint,
	place booking.purge_place_v5
);
COMMENT ON TYPE booking.purge_batch_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.repair_tenant_v5 AS (
);
COMMENT ON TYPE booking.repair_tenant_v5 IS 'Part of version 5 of the booking library';
CREATE DOMAIN booking.reply_v5 AS json;
COMMENT ON DOMAIN booking.reply_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.save_sync_v5 AS (
	source booking.source_v5,
	records json
);
COMMENT ON TYPE booking.save_sync_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.set_request_v5 AS (
	tenant text,
	actor text,
	reason text,
	wish_number integer,
	stock text,
	quantity integer,
	starts_at bigint,
	ends_at bigint,
	details booking.details_v5,
	series_id bigint,
	created_at bigint
);
COMMENT ON TYPE booking.set_request_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.source_range_v5 AS (
	source booking.source_v5,
	during bigint[]
);
COMMENT ON TYPE booking.source_range_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.split_v5 AS (
	id bigint,
	version integer,
	at timestamp with time zone
);
COMMENT ON TYPE booking.split_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.step_v5 AS (
	action text,
	ids bigint[],
	version integer,
	hold interval,
	whole_order boolean
);
COMMENT ON TYPE booking.step_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.stop_v5 AS (
	stock text,
	during tstzrange,
	stopped boolean
);
COMMENT ON TYPE booking.stop_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.store_v5 AS (
	frozen_now bigint,
	max_wait bigint,
	actor text,
	reason text,
	ignore_allotments boolean
);
COMMENT ON TYPE booking.store_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.swap_v5 AS (
	id bigint,
	version integer,
	other_id bigint,
	other_version integer,
	rooms boolean,
	times boolean
);
COMMENT ON TYPE booking.swap_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.sync_record_v5 AS (
	feed_ref text,
	during bigint[],
	title_digest text,
	reservations bigint[],
	owed bigint[],
	placed_until bigint,
	missing_since bigint
);
COMMENT ON TYPE booking.sync_record_v5 IS 'Part of version 5 of the booking library';
CREATE TYPE booking.verdict_v5 AS (
	reply json,
	twin integer,
	blocker booking.claim_v5,
	rooms text[],
	rectangles booking.rectangle_v5[]
);
COMMENT ON TYPE booking.verdict_v5 IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.after_move_v5(r booking.draft_v5, m booking.move_v5, wish booking.wish_v5) RETURNS booking.draft_v5
    LANGUAGE plpgsql
    AS $$
begin
  if r.stock is null and (m.stock is not null or m.quantity is not null or m.rooms = '{}') then
    perform booking.refuse_invalid_v5(r.id, case when m.stock is not null then 'Stock' when m.quantity is not null then 'Quantity' else 'NoRooms' end,
      'is set for a reservation without a stock');
  end if;
  r.stock := coalesce(m.stock, r.stock);
  r.quantity := coalesce(m.quantity, r.quantity);
  r.starts_at := coalesce(booking.instant_v5(m.starts_at), r.starts_at);
  r.ends_at := coalesce(booking.instant_v5(m.ends_at), r.ends_at);
  r.buffer_before := coalesce(booking.duration_v5((m.buffer ->> 'before')::bigint), r.buffer_before);
  r.buffer_after := coalesce(booking.duration_v5((m.buffer ->> 'after')::bigint), r.buffer_after);
  r.pool := coalesce(booking.pool_of_v5(wish), r.pool);
  r.choice := case when m.rooms is not null then '{}' when r.held_until is not null then booking.choice_of_v5(wish) end;
  return r;
end $$;
COMMENT ON FUNCTION booking.after_move_v5(r booking.draft_v5, m booking.move_v5, wish booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.after_setback_v5(w booking.wait_v5, setback text, began timestamp with time zone, ended timestamp with time zone) RETURNS booking.wait_v5
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  if setback = 'loss' then
    w.losses := w.losses + 1;
    w.met_rival_at := coalesce(w.met_rival_at, ended);
  else
    w.timeouts := w.timeouts + 1;
    w.met_rival_at := coalesce(w.met_rival_at, greatest(began, ended - least(w.max_wait, booking.short_wait_v5())));
  end if;
  w.last_tries := w.last_tries - (w.phase = 'last')::integer;
  w.phase := case
    when setback = 'loss' and w.losses >= booking.max_losses_v5() then 'beaten'
    when w.phase = 'last' and setback = 'other lock' then 'blocked'
    when w.phase = 'blocked' or w.last_tries = 0 then 'busy'
    when ended >= w.met_rival_at + w.max_wait then 'last'
    when w.timeouts < booking.brief_tries_v5() then 'brief'
    when setback = 'loss' then w.phase
    -- These two alternate. Only a long slice finds a deadlock, and only a medium one keeps rectangles while it waits.
    when w.phase = 'medium' then 'long'
    else 'medium'
  end;
  return w;
end $$;
COMMENT ON FUNCTION booking.after_setback_v5(w booking.wait_v5, setback text, began timestamp with time zone, ended timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.all_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], ignore bigint[], frozen_now timestamp with time zone) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  free  refcursor := booking.open_free_rooms_v5(r, candidates, avoid, ignore, frozen_now);
  room  text;
  rooms text[] := '{}'::text[];
begin
  loop
    fetch free into room;
    exit when not found;
    rooms := rooms || room;
  end loop;
  close free;
  return rooms;
end $$;
COMMENT ON FUNCTION booking.all_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], ignore bigint[], frozen_now timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.all_rooms_v5(picked text[], choice booking.wish_v5) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when cardinality(picked) = 1 and choice."with" is null then picked else booking.in_room_order_v5(picked || choice."with") end
$$;
COMMENT ON FUNCTION booking.all_rooms_v5(picked text[], choice booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.all_time_v5() RETURNS tstzrange
    LANGUAGE sql IMMUTABLE
    AS $$
  select tstzrange '[4000-01-01 00:00Z BC, 20000-01-01 00:00Z)'
$$;
COMMENT ON FUNCTION booking.all_time_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.allot_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts bigint[], p_ends bigint[], p_quantities bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(p_stock, booking.ranges_v5(p_starts, p_ends), p_quantities)::booking.allot_v5, json_build_object('stock', p_stock))
$$;
COMMENT ON FUNCTION booking.allot_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts bigint[], p_ends bigint[], p_quantities bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.allotment_left_v5(need booking.need_v5, limits booking.allotment_v5[], own bigint[], frozen_now timestamp with time zone, planned booking.rectangle_v5[]) RETURNS booking.headroom_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  as_of    constant timestamptz := booking.clock_v5(frozen_now);
  tightest booking.headroom_v5;
begin
  if limits is null then
    return null;
  end if;
  -- Each term adds to three running totals at its start, and takes the same away at its end. Two limits at once are a stop and the allotment under it.
  select greatest(case when limited = 1 then greatest(unsold, 0) else 0 end + kept, 0), at into tightest from (
    select at, sum(sum(sign * limited)) over by_time as limited, sum(sum(sign * unsold)) over by_time as unsold, sum(sum(sign * kept)) over by_time as kept
    from (
      select starts_at, ends_at, 1, quantity, 0 from unnest(limits)
      union all
      select starts_at, ends_at, 0, first_place - end_place, case when reservation_id = any (own) then end_place - first_place else 0 end
      from booking.rectangles_near_v5(need, as_of) where reservation_id is not null
      union all
      select starts_at, ends_at, 0, 0, first_place - end_place from booking.planned_near_v5(need, planned)
    ) terms (starts_at, ends_at, limited, unsold, kept), lateral (values (greatest(starts_at, need.starts_at), 1), (ends_at, -1)) edges (at, sign)
    where at < need.ends_at group by at window by_time as (order by at)) totals
  where limited > 0 order by 1, at limit 1;
  return tightest;
end $$;
COMMENT ON FUNCTION booking.allotment_left_v5(need booking.need_v5, limits booking.allotment_v5[], own bigint[], frozen_now timestamp with time zone, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.allotments_near_v5(p_tenant text, p_stock text, since timestamp with time zone, until timestamp with time zone) RETURNS booking.allotment_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select array_agg(row(tenant, stock, starts_at, ends_at, quantity)::booking.allotment_v5 order by ends_at) from booking.allotment
    where stock = p_stock and tenant = p_tenant and ends_at > since and starts_at < until and ends_at <= coalesce((
      select ends_at from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at >= until order by ends_at limit 1), 'infinity'));
end $$;
COMMENT ON FUNCTION booking.allotments_near_v5(p_tenant text, p_stock text, since timestamp with time zone, until timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.allotments_v5(p_tenant text, p_stock text, p_starts_at bigint, p_ends_at bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  within  constant tstzrange := tstzrange(booking.instant_v5(p_starts_at), booking.instant_v5(p_ends_at));
  stopped tstzmultirange;
begin
  select stops * multirange(within) into stopped from booking.stock where tenant = p_tenant and name = p_stock;
  if not found then
    return booking.refusal_v5('unknown_stock', json_build_object('stock', p_stock));
  end if;
  -- Each allotment and stop adds to a running total at its start, and takes the same away at its end. -1 is the whole stock.
  return json_build_object('ok', array(
    select json_build_object('during', booking.range_json_v5(at, until), 'quantity', quantity, 'stopped', stops > 0) from (
      select at, lead(at) over by_time as until, sum(sum(sign * quantity)) over by_time - 1 as quantity, sum(sum(sign * stops)) over by_time as stops
      from (
        select tstzrange(starts_at, ends_at) * within, quantity + 1, 0 from unnest(booking.allotments_near_v5(p_tenant, p_stock, lower(within), upper(within)))
        union all
        select unnest(stopped), 0, 1
      ) terms (during, quantity, stops), lateral (values (lower(during), 1), (upper(during), -1)) edges (at, sign)
      group by at window by_time as (order by at)) pieces
    where quantity >= 0 or stops > 0 order by at));
end $$;
COMMENT ON FUNCTION booking.allotments_v5(p_tenant text, p_stock text, p_starts_at bigint, p_ends_at bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.available_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  c       constant booking.caller_v5 := booking.new_caller_v5(p_tenant, p_store);
  as_of   constant timestamptz := booking.clock_v5(c.frozen_now);
  wishes  constant booking.wish_v5[] := booking.wishes_of_v5(p_wishes);
  r       booking.draft_v5;
  answers boolean[];
begin
  foreach r in array booking.drafts_of_v5(c, p_requests, wishes, as_of) loop
    answers := answers || booking.could_book_v5(c, r, wishes[r.wish_number], as_of);
  end loop;
  return json_build_object('ok', answers);
exception when sqlstate 'BK001' then
  return booking.refusal_v5('member', json_build_object('index', r.number - 1, 'reply', sqlerrm::json));
end $$;
COMMENT ON FUNCTION booking.available_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.await_lock_v5(key bigint, shared boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform case when shared then pg_advisory_xact_lock_shared(key) else pg_advisory_xact_lock(key) end;
exception when lock_not_available then
  perform booking.require_statement_time_v5();
  raise sqlstate 'BK005';
end $$;
COMMENT ON FUNCTION booking.await_lock_v5(key bigint, shared boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.await_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  x booking.rectangle_v5;
begin
  perform booking.limit_wait_v5(c.wait, 'chosen');
  foreach x in array rectangles loop
    begin
      perform booking.store_rectangles_v5(c, array[x], new_ids);
      raise sqlstate 'BK003';
    exception when sqlstate 'BK003' then
      null;
    end;
  end loop;
end $$;
COMMENT ON FUNCTION booking.await_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.begin_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), json_populate_record(null::booking.begin_sync_v5, p_input))
$$;
COMMENT ON FUNCTION booking.begin_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.blank_notice_v5(p_tenant text, p_seq bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  update booking.outbox set title = '', owner = '', ref = null, metadata = null where tenant = p_tenant and seq = p_seq;
end $$;
COMMENT ON FUNCTION booking.blank_notice_v5(p_tenant text, p_seq bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.block_size_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 256
$$;
COMMENT ON FUNCTION booking.block_size_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.blocker_json_v5(room text, blocker bigint, starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('room', room, 'with', coalesce(blocker, 0), 'during', booking.range_json_v5(starts_at, ends_at))
$$;
COMMENT ON FUNCTION booking.blocker_json_v5(room text, blocker bigint, starts_at timestamp with time zone, ends_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.blockers_by_number_v5(conflicts booking.conflict_v5[]) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  -- Of two values for one key, the later is kept.
  select coalesce(jsonb_object_agg(draft_number, blocker order by ordinality desc), '{}')
  from unnest(conflicts) with ordinality
$$;
COMMENT ON FUNCTION booking.blockers_by_number_v5(conflicts booking.conflict_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_all_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row(p_requests, p_wishes, true)::booking.book_set_v5)
$$;
COMMENT ON FUNCTION booking.book_all_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_any_v5(p_tenant text, p_store booking.store_v5, p_pool text, p_among text[], p_count integer, p_with text[], p_groups text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true),
    row(booking.new_draft_v5(p_tenant, p_starts_at, p_ends_at, p_details), null, row(p_pool, p_among, p_count, p_with, p_groups))::booking.book_v5,
    json_build_object('pool', p_pool), p_details)
$$;
COMMENT ON FUNCTION booking.book_any_v5(p_tenant text, p_store booking.store_v5, p_pool text, p_among text[], p_count integer, p_with text[], p_groups text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_batch_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json, p_several boolean) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select case when p_several and booking.distributed() then booking.refusal_v5('several_tenants')
    else booking.book_each_v5(case when not p_several then p_tenant end, p_store, p_requests, p_wishes) end
$$;
COMMENT ON FUNCTION booking.book_batch_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json, p_several boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_each_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row(p_requests, p_wishes, false)::booking.book_set_v5)
$$;
COMMENT ON FUNCTION booking.book_each_v5(p_tenant text, p_store booking.store_v5, p_requests json, p_wishes json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_expired_again_v5(c booking.caller_v5, expired booking.draft_v5[], o booking.step_v5, kept booking.claim_v5[], as_of timestamp with time zone, OUT claims booking.claim_v5[], OUT rectangles booking.rectangle_v5[], OUT picked boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  wish     booking.wish_v5;
  wishes   booking.wish_v5[] := '{}'::booking.wish_v5[];
  bytes    bigint := 0;
  verdicts booking.verdict_v5[];
  refused  integer;
begin
  for n in 1 .. cardinality(expired) loop
    continue when expired[n].id is null;
    wish := booking.wish_of_expired_v5(expired[n], may_pick => o.action = 'confirm_late');
    if wish is distinct from wishes[cardinality(wishes)] then  -- neighbours with one wish share it
      wishes := wishes || wish;
      bytes := bytes + pg_column_size(wish);
    end if;
    expired[n].wish_number := cardinality(wishes);
    if bytes > booking.max_loaded_bytes_v5() then
      perform booking.refuse_invalid_v5(null, 'ids', 'are of expired holds whose choices come to more than 32 MiB; confirm fewer in one call');
    end if;
  end loop;
  verdicts := booking.decide_expired_v5(c, expired, wishes, kept, as_of);
  refused := booking.first_refused_v5(verdicts);
  if o.action <> 'confirm_late' and verdicts[refused].reply ->> 'refused' <> 'busy' then
    verdicts[refused].reply := booking.refusal_v5('hold_expired', booking.id_facts_v5(expired[refused].id));
  end if;
  perform booking.refuse_first_member_v5(verdicts, o.whole_order);
  claims := booking.picked_claims_v5(expired, verdicts, booking.clock_v5(c.frozen_now));
  picked := cardinality(claims) > 0;
  claims := claims || booking.named_claims_v5(expired, wishes, as_of);
  rectangles := (select array_agg(chosen) from unnest(verdicts) v, unnest(v.rectangles) chosen);
end $$;
COMMENT ON FUNCTION booking.book_expired_again_v5(c booking.caller_v5, expired booking.draft_v5[], o booking.step_v5, kept booking.claim_v5[], as_of timestamp with time zone, OUT claims booking.claim_v5[], OUT rectangles booking.rectangle_v5[], OUT picked boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_linked_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.book_named_rooms_v5(p_tenant, p_store, p_rooms, p_starts_at, p_ends_at, p_details)
$$;
COMMENT ON FUNCTION booking.book_linked_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_named_rooms_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  claim_start constant timestamptz := booking.instant_v5(p_starts_at - p_details.buffer_before);
  claim_end   constant timestamptz := booking.instant_v5(p_ends_at + p_details.buffer_after);
  before      constant interval := booking.duration_v5(p_details.buffer_before);
  after       constant interval := booking.duration_v5(p_details.buffer_after);
  as_of       timestamptz;
  deadline    timestamptz;
  wanted      text;
  next        record;
  w           booking.wait_v5;
  new_id      bigint;
  reply       json;
begin
  if cardinality(p_rooms) > 1 then
    p_rooms := booking.in_room_order_v5(p_rooms);
  end if;
  -- The second pass runs only if the first has lost a race, to find out which reservation won it.
  for look in 1 .. 2 loop
    exit when p_details.room_buffers is not null;
    begin
      if p_store.max_wait is not null then
        w := booking.new_wait_v5(booking.duration_v5(p_store.max_wait), chooses => false);
        perform booking.limit_wait_v5(w, 'named');
      end if;
      if p_store.frozen_now is null then
        as_of := clock_timestamp();
      else
        as_of := booking.instant_v5(p_store.frozen_now);
      end if;
      foreach wanted in array p_rooms loop
        select reservation_id, starts_at, ends_at, held_until into next from booking.reservation_room
        where tenant = p_tenant and room = wanted and active and ends_at > claim_start order by ends_at limit 1;
        if next.starts_at < claim_end or next.held_until <= as_of then
          if next.held_until <= as_of or booking.snapshot_may_be_stale_v5() then
            raise sqlstate 'BK003';
          end if;
          reply := coalesce(booking.replay_of_v5(p_tenant, p_details, as_of),
            booking.refusal_v5('already_booked', booking.blocker_json_v5(wanted, next.reservation_id, next.starts_at, next.ends_at)));
          exit;
        end if;
      end loop;
      if reply is null then
        if look = 2 then
          raise sqlstate 'BK003';
        elsif p_details.hold is not null then
          deadline := as_of + booking.duration_v5(p_details.hold);
        end if;
        insert into booking.reservation (
          tenant, starts_at, ends_at, buffer_before, buffer_after, created_at, held_until, actor, reason,
          title, owner, ref, metadata, idempotency_key, request_digest)
        values (
          p_tenant, claim_start + before, claim_end - after, before, after, as_of, deadline, p_store.actor, p_store.reason,
          p_details.title, p_details.owner, p_details.ref, p_details.metadata::json, p_details.key, p_details.digest)
        returning id into new_id;
        -- A row at a time, as Citus keeps the plan of no other insert. It also counts a row that was skipped
        -- as inserted, so it is the returned row that says whether the race was won.
        foreach wanted in array p_rooms loop
          continue when not booking.leave_marks_v5(p_tenant, wanted, 0, claim_start);  -- never continues; cheaper than PERFORM
          insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from, held_until)
          values (p_tenant, new_id, wanted, claim_start, claim_end, as_of, deadline)
          on conflict on constraint no_overlap do nothing returning reservation_id into new_id;
          if new_id is null then
            raise sqlstate 'BK002';
          end if;
        end loop;
        if booking.outbox_is_on() then
          perform booking.file_notices_v5(p_tenant, array[new_id], as_of);
        end if;
        if deadline is null then
          reply := format('{"ok": {"id": %s, "version": 1, "status": "confirmed", "created_at": %s}}', new_id, booking.micros_v5(as_of))::json;
        elsif p_store.frozen_now is null and booking.is_half_spent_v5(as_of, deadline) then
          raise sqlstate 'BK003';
        else
          reply := format('{"ok": {"id": %s, "version": 1, "status": "held", "created_at": %s, "held_until": %s}}',
            new_id, booking.micros_v5(as_of), booking.micros_v5(deadline))::json;
        end if;
      end if;
      if p_store.max_wait is not null then
        return case when booking.restore_wait_v5(w) then reply end;
      end if;
      return reply;
    exception
      when sqlstate 'BK002' or unique_violation then
        continue;
      when sqlstate 'BK003' then  -- too unusual for this path
        exit;
      when lock_not_available then
        perform booking.require_statement_time_v5();
        if p_store.max_wait is null then  -- it was the session's own lock_timeout
          return booking.refusal_v5('busy');
        end if;
        p_store.max_wait := greatest(p_store.max_wait - booking.micros_v5(booking.short_wait_v5()), 0);
        exit;
    end;
  end loop;
  return booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(booking.new_draft_v5(p_tenant, p_starts_at, p_ends_at, p_details), p_rooms, null)::booking.book_v5, details => p_details);
end $$;
COMMENT ON FUNCTION booking.book_named_rooms_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_series_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts bigint[], p_ends bigint[], p_skip_clashes boolean, p_details booking.details_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(booking.new_draft_v5(p_tenant, null, null, p_details), p_rooms, booking.ranges_v5(p_starts, p_ends), p_skip_clashes)::booking.book_series_v5, null, p_details)
$$;
COMMENT ON FUNCTION booking.book_series_v5(p_tenant text, p_store booking.store_v5, p_rooms text[], p_starts bigint[], p_ends bigint[], p_skip_clashes boolean, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_quantity integer, p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true),
    row(booking.new_draft_v5(p_tenant, p_starts_at, p_ends_at, p_details, p_stock, p_quantity), '{}', null)::booking.book_v5,
    json_build_object('stock', p_stock), p_details)
$$;
COMMENT ON FUNCTION booking.book_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_quantity integer, p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.book_v5(p_tenant text, p_store booking.store_v5, p_room text, p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.book_named_rooms_v5(p_tenant, p_store, array[p_room], p_starts_at, p_ends_at, p_details)
$$;
COMMENT ON FUNCTION booking.book_v5(p_tenant text, p_store booking.store_v5, p_room text, p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.booked_json_v5(id bigint, created_at timestamp with time zone, held_until timestamp with time zone, picked_rooms text[] DEFAULT NULL::text[], series_id bigint DEFAULT NULL::bigint, during json DEFAULT NULL::json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id, 'version', 1, 'status', case when held_until is null then 'confirmed' else 'held' end,
    'created_at', booking.micros_v5(created_at), 'held_until', booking.micros_v5(held_until),
    'rooms', picked_rooms, 'series', series_id, 'during', during)
$$;
COMMENT ON FUNCTION booking.booked_json_v5(id bigint, created_at timestamp with time zone, held_until timestamp with time zone, picked_rooms text[], series_id bigint, during json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.brief_tries_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 10
$$;
COMMENT ON FUNCTION booking.brief_tries_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.buffer_v5(room_buffers jsonb, room text, side text, otherwise interval) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(booking.duration_v5((room_buffers -> room ->> side)::bigint), otherwise)
$$;
COMMENT ON FUNCTION booking.buffer_v5(room_buffers jsonb, room text, side text, otherwise interval) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.busy_stock_v5(id bigint, stock text) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select booking.refusal_v5('busy', json_build_object('id', id, 'stock', stock))
$$;
COMMENT ON FUNCTION booking.busy_stock_v5(id bigint, stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.can_be_deleted_v5(p_tenant text, p_id bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
begin
  set constraints all immediate;
  delete from booking.reservation where tenant = p_tenant and id = p_id;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    return true;
  when integrity_constraint_violation then
    return false;
end $$;
COMMENT ON FUNCTION booking.can_be_deleted_v5(p_tenant text, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cancel_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row('cancel', p_ids, null, null, true)::booking.step_v5)
$$;
COMMENT ON FUNCTION booking.cancel_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cancel_series_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_id, p_version)::booking.cancel_series_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.cancel_series_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cancel_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row('cancel', array[p_id], p_version, null, false)::booking.step_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.cancel_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) IS 'Part of version 5 of the booking library';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE booking.stock (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    capacity integer NOT NULL,
    highest_capacity integer NOT NULL,
    lowered_at timestamp with time zone,
    stops tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL
);
CREATE FUNCTION booking.capacity_enforced_v5(s booking.stock) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return s.capacity = booking.ceiling_end_v5() - (
    select coalesce(sum(end_place - first_place), 0) from booking.reservation_stock
    where tenant = s.tenant and reservation_id is null and stock = s.name and ends_at = upper(booking.all_time_v5()));
end $$;
COMMENT ON FUNCTION booking.capacity_enforced_v5(s booking.stock) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.capacity_left_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[]) RETURNS booking.headroom_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  past     booking.need_v5 := need;
  fullest  record;
  tightest booking.headroom_v5;
begin
  if need.reservation_id is not null and need.starts_at < s.lowered_at then
    past.ends_at := least(need.ends_at, s.lowered_at);
    need.starts_at := past.ends_at;
    fullest := booking.fullest_instant_v5(past, as_of, planned);
    tightest := row(greatest(s.highest_capacity - fullest.booked, 0), fullest.instant);
  end if;
  if need.starts_at < need.ends_at then
    fullest := booking.fullest_instant_v5(need, as_of, planned);
    if (tightest.quantity <= s.capacity - fullest.booked) is not true then
      tightest := row(greatest(s.capacity - fullest.booked, 0), fullest.instant);
    end if;
  end if;
  return tightest;
end $$;
COMMENT ON FUNCTION booking.capacity_left_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cause_of_timeout_v5(error_context text) RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.require_statement_time_v5();
  return case when error_context ~ '(?n)\(\d+, ?\d+\)|^\d+,\d+ |for no key update' then 'rival' else 'other lock' end;
end $$;
COMMENT ON FUNCTION booking.cause_of_timeout_v5(error_context text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.ceiling_end_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 2000000000
$$;
COMMENT ON FUNCTION booking.ceiling_end_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.change_is_waiting_v5(keys bigint[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
  key     bigint;
  is_free boolean;
begin
  foreach key in array keys loop
    is_free := pg_try_advisory_xact_lock_shared(~key);
    exit when not is_free;
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  return not is_free;
end $$;
COMMENT ON FUNCTION booking.change_is_waiting_v5(keys bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.check_drift_v5(p_scope text) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object('ok', (select count(*) from booking.drift where booking.in_scope_v5(p_scope, tenant)));
end $$;
COMMENT ON FUNCTION booking.check_drift_v5(p_scope text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.choice_of_v5(wish booking.wish_v5) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  select case when booking.picks_v5(wish) then jsonb_strip_nulls(to_jsonb(wish)) end
$$;
COMMENT ON FUNCTION booking.choice_of_v5(wish booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.claim_rooms_v5(c booking.caller_v5, claims booking.claim_v5[], new_ids bigint[], picked boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if picked then
    perform booking.limit_wait_v5(c.wait, 'chosen');
  end if;
  perform booking.insert_claims_v5(c.tenant, claims, new_ids);
end $$;
COMMENT ON FUNCTION booking.claim_rooms_v5(c booking.caller_v5, claims booking.claim_v5[], new_ids bigint[], picked boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.claim_start_v5(r booking.draft_v5, room text) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select r.starts_at - booking.buffer_v5(r.room_buffers, room, 'before', r.buffer_before)
$$;
COMMENT ON FUNCTION booking.claim_start_v5(r booking.draft_v5, room text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.claims_of_all_v5(reservations booking.draft_v5[], rooms text[], as_of timestamp with time zone) RETURNS booking.claim_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select unnest(booking.claims_of_v5(r, coalesce(rooms, booking.rooms_of_v5(r)), as_of)) from unnest(reservations) r);
end $$;
COMMENT ON FUNCTION booking.claims_of_all_v5(reservations booking.draft_v5[], rooms text[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.claims_of_v5(r booking.draft_v5, rooms text[], as_of timestamp with time zone) RETURNS booking.claim_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  buffers constant jsonb := booking.unpacked_v5(r.room_buffers);
  claim   booking.claim_v5;
  claims  booking.claim_v5[] := '{}'::booking.claim_v5[];
begin
  claim.tenant := r.tenant;
  claim.draft_number := r.number;
  claim.reservation_id := r.id;
  claim.version := r.version + 1;
  claim.live_from := booking.lifetime_start_v5(as_of, r.held_until);
  claim.held_until := r.held_until;
  claim.active := r.cancelled_at is null;
  claim.pool := r.pool;
  foreach claim.room in array rooms loop
    claim.starts_at := r.starts_at - booking.buffer_v5(buffers, claim.room, 'before', r.buffer_before);
    claim.ends_at := r.ends_at + booking.buffer_v5(buffers, claim.room, 'after', r.buffer_after);
    claims := claims || claim;
  end loop;
  return claims;
end $$;
COMMENT ON FUNCTION booking.claims_of_v5(r booking.draft_v5, rooms text[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.clashes_json_v5(dates booking.draft_v5[], blockers jsonb) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return to_json(array(
    select json_build_object('date', booking.range_json_v5(starts_at, ends_at), 'conflict', blockers -> number::text)
    from unnest(dates) where blockers ? number::text));
end $$;
COMMENT ON FUNCTION booking.clashes_json_v5(dates booking.draft_v5[], blockers jsonb) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cleared_after_all_v5(c booking.caller_v5, r booking.draft_v5, passed text[], wanted integer, rush integer) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  room    text;
  cleared text[] := '{}'::text[];
begin
  foreach room in array passed[:greatest(wanted, rush)] loop
    if not booking.has_rival_v5(c, r, room) then
      cleared := cleared || room;
    elsif cardinality(passed) > rush then
      return '{}'::text[];
    end if;
  end loop;
  return cleared;
end $$;
COMMENT ON FUNCTION booking.cleared_after_all_v5(c booking.caller_v5, r booking.draft_v5, passed text[], wanted integer, rush integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.clock_v5(frozen_now timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  select coalesce(frozen_now, clock_timestamp())
$$;
COMMENT ON FUNCTION booking.clock_v5(frozen_now timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.closure_v5(tenant text, stock text, places int4range, during tstzrange, live_from timestamp with time zone DEFAULT NULL::timestamp with time zone) RETURNS booking.rectangle_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select row(tenant, stock, null, null, 1, null, 1, lower(places), upper(places), lower(during), upper(during), live_from)::booking.rectangle_v5
$$;
COMMENT ON FUNCTION booking.closure_v5(tenant text, stock text, places int4range, during tstzrange, live_from timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.confirm_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row('confirm', p_ids, null, null, true)::booking.step_v5)
$$;
COMMENT ON FUNCTION booking.confirm_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.confirm_late_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row('confirm_late', p_ids, null, null, true)::booking.step_v5)
$$;
COMMENT ON FUNCTION booking.confirm_late_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.confirm_late_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true),
    row('confirm_late', array[p_id], p_version, null, false)::booking.step_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.confirm_late_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.confirm_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row('confirm', array[p_id], p_version, null, false)::booking.step_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.confirm_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.constraint_faults_v5() RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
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
      ('reservation_has_start', 'CHECK ((starts_at IS NOT NULL)) NOT VALID'),
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);
end $$;
COMMENT ON FUNCTION booking.constraint_faults_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.copies_of_v5(need booking.need_v5, copies integer) RETURNS booking.need_v5[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  needs booking.need_v5[];
begin
  for n in 1 .. copies loop
    need.copy := n;
    needs[n] := need;
  end loop;
  return needs;
end $$;
COMMENT ON FUNCTION booking.copies_of_v5(need booking.need_v5, copies integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.could_book_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  s    booking.stock;
  fits boolean := true;
begin
  if r.series_id > 0 then
    perform from booking.reservation where tenant = c.tenant and series_id = r.series_id limit 1;
    if not found then
      perform booking.refuse_v5('not_found', json_build_object('series', r.series_id));
    end if;
  end if;
  if booking.picks_v5(wish) then
    fits := booking.could_pick_v5(r, wish, as_of);
  end if;
  if r.stock is not null then
    select * into s from booking.stock where tenant = c.tenant and name = r.stock;
    if not found then
      perform booking.refuse_v5('unknown_stock', json_build_object('stock', r.stock));
    end if;
    fits := fits and r.quantity <= booking.quantity_left_v5(booking.need_of_v5(r), s, as_of, c.ignore_allotments);
  end if;
  return fits and (wish."with" is null or booking.has_free_rooms_v5(r, wish."with", null, cardinality(wish."with"), as_of));
end $$;
COMMENT ON FUNCTION booking.could_book_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.could_pick_v5(r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  candidates constant text[] := booking.rooms_named_v5(r.tenant, wish.pool, wish.among);
begin
  if candidates is null then
    perform booking.refuse_v5('unknown_pool', json_build_object('pool', wish.pool));
  elsif wish.group_list is null then
    return booking.has_free_rooms_v5(r, candidates, wish."with", wish.count, as_of);
  end if;
  return booking.next_group_v5(wish.group_list, booking.flags_of_v5(booking.all_free_rooms_v5(r, candidates, null, '{}'::bigint[], as_of), candidates), 0) is not null;
end $$;
COMMENT ON FUNCTION booking.could_pick_v5(r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.count_allowed_v5(c booking.caller_v5, need booking.need_v5, limits booking.allotment_v5[], copies integer, own bigint[], planned booking.rectangle_v5[], OUT allowed integer, OUT refusal json) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  tightest constant booking.headroom_v5 := case when not c.ignore_allotments then booking.allotment_left_v5(need, limits, own, c.frozen_now, planned) end;
begin
  allowed := least(copies, tightest.quantity / need.quantity);
  if allowed > 0 and tightest.quantity is not null and booking.snapshot_may_be_stale_v5() then
    perform booking.require_sales_seen_v5(c, need, limits);
  end if;
  if allowed = copies then
    return;
  elsif booking.snapshot_may_be_stale_v5() then
    perform booking.require_stock_current_v5(need, booking.clock_v5(c.frozen_now));
  end if;
  refusal := booking.sold_out_v5(need, tightest.instant, by_allotment => true, by_set => allowed > 0
    or planned is not null and (booking.allotment_left_v5(need, limits, own, c.frozen_now, null)).quantity >= need.quantity);
end $$;
COMMENT ON FUNCTION booking.count_allowed_v5(c booking.caller_v5, need booking.need_v5, limits booking.allotment_v5[], copies integer, own bigint[], planned booking.rectangle_v5[], OUT allowed integer, OUT refusal json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.count_and_stitch_v5(need booking.need_v5, copies integer, frozen_now timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  as_of      constant timestamptz := booking.clock_v5(frozen_now);
  s          booking.stock;
  tightest   booking.headroom_v5;
  fit        integer;
  rectangles booking.rectangle_v5[];
  refusal    json;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  if not found then
    return booking.offers_of_v5(null, booking.refusal_v5('unknown_stock', json_build_object('stock', need.stock)), copies);
  end if;
  tightest := booking.capacity_left_v5(need, s, as_of, planned);
  fit := least(copies, tightest.quantity / need.quantity);
  if fit > 0 then
    rectangles := booking.stitch_v5(booking.copies_of_v5(need, fit), s, booking.find_gaps_v5(need, s, as_of, planned, w));
  end if;
  if fit < copies or rectangles is null then
    refusal := booking.sold_out_v5(need, tightest.instant, by_allotment => false, by_set => case when rectangles is not null then true
      when planned is null then false else (booking.capacity_left_v5(need, s, as_of, null)).quantity >= need.quantity end);
  end if;
  return booking.offers_of_v5(rectangles, refusal, copies);
end $$;
COMMENT ON FUNCTION booking.count_and_stitch_v5(need booking.need_v5, copies integer, frozen_now timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.count_places_v5(places int4multirange) RETURNS integer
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
COMMENT ON FUNCTION booking.count_places_v5(places int4multirange) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.cut_rectangles_v5(needs booking.need_v5[], s booking.stock, INOUT gaps booking.gap_v5[], OUT rectangles booking.rectangle_v5[]) RETURNS record
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  need      booking.need_v5;
  missing   integer;
  end_place integer;
  n         integer := 1;
  gap       booking.gap_v5 := gaps[1];
begin
  foreach need in array needs loop
    missing := need.quantity;
    while missing > 0 loop
      if gap.first_place is null then
        rectangles := null;
        return;
      end if;
      -- A rectangle stops at the edge of its block, unless it is a closure beyond the capacity, where no scan looks.
      end_place := least(gap.end_place, gap.first_place + missing,
        case when need.draft_number is not null or gap.first_place < s.capacity then (gap.first_place / booking.block_size_v5() + 1) * booking.block_size_v5() end);
      rectangles := rectangles || booking.rectangle_for_v5(need, gap.first_place, end_place, gap.ends_at);
      missing := missing - (end_place - gap.first_place);
      gap.first_place := end_place;
      if gap.first_place = gap.end_place then
        n := n + 1;
        gap := gaps[n];
      end if;
    end loop;
  end loop;
  gaps := case when gap.first_place is not null then gap || gaps[n + 1:] end;  -- the rest of this gap, and those after it
end $$;
COMMENT ON FUNCTION booking.cut_rectangles_v5(needs booking.need_v5[], s booking.stock, INOUT gaps booking.gap_v5[], OUT rectangles booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.date_drafts_v5(r booking.draft_v5, ranges tstzrange[]) RETURNS booking.draft_v5[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  dates booking.draft_v5[] := '{}'::booking.draft_v5[];
begin
  r.details.key := null;
  r.details.digest := null;
  for n in 1 .. cardinality(ranges) loop
    r.number := n;
    r.starts_at := lower(ranges[n]);
    r.ends_at := upper(ranges[n]);
    dates := dates || r;
  end loop;
  return dates;
end $$;
COMMENT ON FUNCTION booking.date_drafts_v5(r booking.draft_v5, ranges tstzrange[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.decide_expired_v5(c booking.caller_v5, expired booking.draft_v5[], wishes booking.wish_v5[], kept booking.claim_v5[], as_of timestamp with time zone) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  turns    constant integer[] := array(select number from unnest(expired) where id is not null);
  verdicts booking.verdict_v5[] := array_fill(null::booking.verdict_v5, array[cardinality(expired)]);
  n        integer;
  wish     booking.wish_v5;
  own      booking.claim_v5[];
  claim    booking.claim_v5;
  lost     text[];
  splits   boolean;
begin
  foreach n in array turns loop
    wish := wishes[expired[n].wish_number];
    verdicts[n].reply := (
      select booking.refusal_v5('already_booked', blocker)
      from unnest(booking.find_conflicts_v5(c.tenant, booking.claims_of_v5(expired[n], coalesce(wish."with", '{}'), as_of), '{}')) limit 1);
    own := booking.claims_of_v5(expired[n], booking.rooms_of_v5(expired[n]), as_of);
    lost := array(select blocker ->> 'room' from unnest(booking.find_conflicts_v5(c.tenant, own, '{}')))
      || case when booking.picks_v5(wish) then booking.rooms_claimed_v5(kept, expired[n]) end;
    splits := wish.group_list is not null and lost && booking.rooms_of_v5(expired[n]);  -- a group is kept whole or not at all
    foreach claim in array coalesce(own, '{}') loop
      if claim.room = any (wish."with") or claim.room <> all (lost) and not splits then
        kept := kept || claim;
      end if;
    end loop;
  end loop;
  return booking.decide_together_v5(c, expired, wishes, verdicts, turns, kept);
end $$;
COMMENT ON FUNCTION booking.decide_expired_v5(c booking.caller_v5, expired booking.draft_v5[], wishes booking.wish_v5[], kept booking.claim_v5[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.decide_in_turn_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], verdicts booking.verdict_v5[], turns integer[], reserved booking.claim_v5[]) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  as_of          constant timestamptz := booking.clock_v5(c.frozen_now);
  -- Members that are stored already are giving up their rooms, so a pick counts those as free.
  moving         constant bigint[] := array(select id from unnest(drafts) where id is not null);
  -- What the winners have so far.
  won_keys       text[] := array_fill(null::text, array[cardinality(drafts)]);  -- by number
  won_claims     booking.claim_v5[];
  won_rectangles booking.rectangle_v5[];
  -- The current run.
  run_last_turn  integer := 0;
  offers         booking.offer_v5[];
  next_offer     integer;  -- only a winner uses one up, so a member that is refused leaves its offer to the next
  -- The member whose turn it is.
  n              integer;
  r              booking.draft_v5;
  named          text[];   -- the rooms that it names: all of a plain booking's, or those that go with a pick
  claims         booking.claim_v5[];
  offer          booking.offer_v5;
  claim          booking.claim_v5;
  x              booking.rectangle_v5;
begin
  for turn in 1 .. cardinality(turns) loop
    n := turns[turn];
    r := drafts[n];
    -- 1. Do the stored rows, or the winners' keys and claims, settle it?
    named := wishes[r.wish_number]."with";
    claims := case when named is not null then booking.claims_of_v5(r, named, as_of) end;
    if claims is not null or (r.details).key is not null then
      verdicts[n] := booking.verdict_beside_v5(verdicts[n], r, claims, drafts, won_keys, won_claims);
    end if;
    continue when verdicts[n].reply is not null or verdicts[n].twin is not null;
    -- 2. The first member of a run to get this far searches for itself and the rest of the run. They all want
    -- one time, so the rooms to avoid are the same for each, and no two offers share a room or a place.
    if turn > run_last_turn then
      run_last_turn := turn + booking.length_of_run_v5(drafts, turns, turn) - 1;
      offers := booking.offers_for_v5(c, r, wishes[r.wish_number], run_last_turn - turn + 1,
        case when booking.picks_v5(wishes[r.wish_number]) then booking.rooms_claimed_v5(won_claims, r) || booking.rooms_claimed_v5(reserved, r) end,
        moving, won_rectangles);
      next_offer := 1;
    end if;
    offer := offers[next_offer];
    offer.rectangles := booking.rectangles_for_v5(r, offer.rectangles);
    claims := claims || case when offer.rooms is not null then booking.claims_of_v5(r, offer.rooms, as_of) end;
    -- 3. Once the call's time is up, a member that would wait for a rival is busy, so that the others can still be stored.
    if offer.refusal is null and booking.out_of_time_v5(c.wait) and booking.would_wait_v5(c, r, claims, offer.rectangles, with_key => true) then
      offer.refusal := booking.refusal_v5('busy', json_build_object('id', r.id, 'pool', wishes[r.wish_number].pool, 'stock', r.stock));
      -- The rest of the run would get this offer and meet the same rival, unless the rival only has this member's key.
      if (r.details).key is null or booking.would_wait_v5(c, r, claims, offer.rectangles, with_key => false) then
        offers[next_offer].refusal := offer.refusal;
      end if;
    end if;
    -- 4. It is refused, unless another transaction has just committed the same request and so taken the last there was.
    if offer.refusal is not null then
      verdicts[n].reply := coalesce(booking.replay_of_v5(r.tenant, r.details, as_of), offer.refusal);
      continue;
    end if;
    -- 5. It has won. Elements are added one at a time, as joining arrays would copy the whole list each time.
    verdicts[n].rooms := offer.rooms;
    verdicts[n].rectangles := offer.rectangles;
    next_offer := next_offer + 1;
    won_keys[n] := booking.key_of_v5(r);
    foreach claim in array coalesce(claims, '{}') loop
      won_claims := won_claims || claim;
    end loop;
    foreach x in array coalesce(offer.rectangles, '{}') loop
      won_rectangles := won_rectangles || x;
    end loop;
  end loop;
  return verdicts;
end $$;
COMMENT ON FUNCTION booking.decide_in_turn_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], verdicts booking.verdict_v5[], turns integer[], reserved booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.decide_set_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[], all_or_none boolean, as_of timestamp with time zone) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  verdicts booking.verdict_v5[] := booking.stored_verdicts_v5(c, drafts, named, as_of);
  turns    constant integer[] := booking.turns_of_v5(c, drafts, wishes, named);
begin
  if all_or_none then
    verdicts := booking.decide_together_v5(c, drafts, wishes, verdicts, turns, array(
      select claim from unnest(named) claim where draft_number in (select unnest(turns)) and verdicts[draft_number].reply is null));
    perform booking.refuse_first_member_v5(verdicts, numbered => true);
  elsif turns <> '{}' then
    verdicts := booking.decide_in_turn_v5(c, drafts, wishes, verdicts, turns, null);
  end if;
  return verdicts;
end $$;
COMMENT ON FUNCTION booking.decide_set_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[], all_or_none boolean, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.decide_together_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], stored booking.verdict_v5[], turns integer[], reserved booking.claim_v5[]) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  max_rounds constant integer := 4;
  first      constant booking.verdict_v5[] := booking.decide_in_turn_v5(c, drafts, wishes, stored, turns, reserved);
  refused    constant integer := booking.first_refused_v5(first);
  previous   booking.verdict_v5[] := first;
  verdicts   booking.verdict_v5[];
begin
  if refused is null or not booking.picks_v5(wishes[drafts[refused].wish_number]) or first[refused].reply ->> 'refused' <> 'sold_out_by_set' then
    return first;
  end if;
  verdicts := booking.decide_in_turn_v5(c, drafts, wishes, stored, array(select n from unnest(turns) n order by drafts[n].starts_at, n), reserved);
  for round in 1 .. max_rounds loop
    exit when booking.first_refused_v5(verdicts) is null;
    turns := array(
      select n from unnest(turns) with ordinality turn (n, place) order by previous[n].reply ->> 'refused' is null, place);
    verdicts := booking.decide_in_turn_v5(c, drafts, wishes, stored, turns, reserved);
    previous := verdicts;
  end loop;
  return case when booking.first_refused_v5(verdicts) is null then verdicts else first end;  -- if every order fails, report the caller's
end $$;
COMMENT ON FUNCTION booking.decide_together_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], stored booking.verdict_v5[], turns integer[], reserved booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.define_pool_v5(p_tenant text, p_store booking.store_v5, p_pool text, p_rooms text[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_pool, p_rooms)::booking.define_pool_v5, json_build_object('pool', p_pool))
$$;
COMMENT ON FUNCTION booking.define_pool_v5(p_tenant text, p_store booking.store_v5, p_pool text, p_rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.define_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_capacity integer) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_stock, p_capacity)::booking.define_stock_v5, json_build_object('stock', p_stock))
$$;
COMMENT ON FUNCTION booking.define_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_capacity integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_allotments_v5(p_tenant text, p_stock text) RETURNS void
    LANGUAGE sql
    AS $$
  select booking.lift_allotments_v5(p_tenant, p_stock, booking.all_time_v5())
$$;
COMMENT ON FUNCTION booking.delete_allotments_v5(p_tenant text, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_owner_v5(p_tenant text, p_store booking.store_v5, p_owner text, p_limit bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_owner, p_limit)::booking.delete_owner_v5)
$$;
COMMENT ON FUNCTION booking.delete_owner_v5(p_tenant text, p_store booking.store_v5, p_owner text, p_limit bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_owner_without_tenant_v5(p_scope text, p_store booking.store_v5, p_owner text, p_limit bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    AS $_$
declare
  reply json;
begin
  if booking.only_tenants_have_v5(p_owner, null, null) then
    return booking.tenant_forgotten_v5('with that owner');
  end if;
  execute format('select * from booking.delete_owner_v5($1, %L, $2, $3)', p_store) into reply using p_scope, p_owner, p_limit;
  return reply;
end $_$;
COMMENT ON FUNCTION booking.delete_owner_without_tenant_v5(p_scope text, p_store booking.store_v5, p_owner text, p_limit bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_pool_v5(p_tenant text, p_store booking.store_v5, p_pool text) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_pool)::booking.delete_pool_v5, json_build_object('pool', p_pool))
$$;
COMMENT ON FUNCTION booking.delete_pool_v5(p_tenant text, p_store booking.store_v5, p_pool text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_rectangles_v5(p_tenant text, p_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id = any (p_ids);
end $$;
COMMENT ON FUNCTION booking.delete_rectangles_v5(p_tenant text, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_reservations_v5(c booking.caller_v5, doomed booking.draft_v5[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r      booking.draft_v5;
  notice bigint;
begin
  if booking.outbox_is_on() then
    perform booking.end_all_v5(
      c, array(select d from unnest(doomed) d where cancelled_at is null), 'deleted', booking.clock_v5(c.frozen_now));
  end if;
  foreach r in array doomed loop
    -- The order keeps the planner to outbox_by_reservation. Without it, PostgreSQL 18 may go through the whole primary key.
    for notice in select seq from booking.outbox where tenant = c.tenant and reservation_id = r.id and version > 0 order by version loop
      perform booking.blank_notice_v5(c.tenant, notice);
    end loop;
    delete from booking.reservation where tenant = c.tenant and id = r.id;
  end loop;
end $$;
COMMENT ON FUNCTION booking.delete_reservations_v5(c booking.caller_v5, doomed booking.draft_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_sources_of_v5(p_tenant text, p_owner text) RETURNS void
    LANGUAGE plpgsql
    AS $_$
declare
  source_name constant text := substring(p_owner from '^ical:(.*)$');
begin
  if source_name is not null then
    delete from booking.sync_source where tenant = p_tenant and name = source_name;
    delete from booking.sync_event where tenant = p_tenant and name = source_name and starts_at < ends_at;
  end if;
end $_$;
COMMENT ON FUNCTION booking.delete_sources_of_v5(p_tenant text, p_owner text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_stock_rows_v5(p_tenant text, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.stock where tenant = p_tenant and name = p_name;
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id is null and stock = p_name;
end $$;
COMMENT ON FUNCTION booking.delete_stock_rows_v5(p_tenant text, p_name text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_stock)::booking.delete_stock_v5, json_build_object('stock', p_stock))
$$;
COMMENT ON FUNCTION booking.delete_stock_v5(p_tenant text, p_store booking.store_v5, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_tenant_v5(p_tenant text, p_store booking.store_v5, p_limit bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_limit)::booking.delete_tenant_v5)
$$;
COMMENT ON FUNCTION booking.delete_tenant_v5(p_tenant text, p_store booking.store_v5, p_limit bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.delete_v5(p_tenant text, p_store booking.store_v5, p_id bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_id)::booking.delete_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.delete_v5(p_tenant text, p_store booking.store_v5, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.details_json_v5(r anyelement) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('title', r.title, 'owner', r.owner, 'ref', r.ref, 'metadata', r.metadata::text,
    'buffer_before', booking.micros_v5(r.buffer_before), 'buffer_after', booking.micros_v5(r.buffer_after), 'room_buffers', r.room_buffers)
$$;
COMMENT ON FUNCTION booking.details_json_v5(r anyelement) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.digests_v5(details booking.details_v5) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select array[details.digest, details.sorted_digest]
$$;
COMMENT ON FUNCTION booking.digests_v5(details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.distributed() RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$select false$$;
CREATE FUNCTION booking.do_allot_v5(c booking.caller_v5, o booking.allot_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.lock_stock_row_v5(c.tenant, o.stock);
  perform booking.take_stock_lock_v5(c, o.stock);
  -- This changes nothing, and tells a transaction with an older snapshot that the allotments have changed.
  update booking.stock set capacity = capacity where tenant = c.tenant and name = o.stock;
  for n in 1 .. cardinality(o.ranges) loop
    perform booking.lift_allotments_v5(c.tenant, o.stock, o.ranges[n]);
    continue when o.quantities[n] < 0;  -- the whole stock
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    values (c.tenant, o.stock, lower(o.ranges[n]), upper(o.ranges[n]), o.quantities[n]);
  end loop;
  return null;
end $$;
COMMENT ON FUNCTION booking.do_allot_v5(c booking.caller_v5, o booking.allot_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_begin_sync_v5(c booking.caller_v5, o booking.begin_sync_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  s      constant booking.source_v5 := o.source;
  since  constant timestamptz := booking.instant_v5(o.since);
  as_of  timestamptz := booking.clock_v5(c.frozen_now);
  purged timestamptz;
  refs   text[];
begin
  insert into booking.sync_source (tenant, name, room, stock, synced_at) values (c.tenant, s.name, s.room, s.stock, as_of)
  on conflict (tenant, name, room, stock) do update set synced_at = excluded.synced_at
  returning purged_until into purged;
  as_of := booking.clock_v5(c.frozen_now);
  refs := o.refs || array(
    select ref from booking.sync_event
    where tenant = c.tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at and ends_at > since order by ends_at);
  return json_build_object('now', booking.micros_v5(as_of), 'purged_until', booking.micros_v5(purged), 'events', booking.events_json_v5(c.tenant, s, refs, since, as_of));
end $$;
COMMENT ON FUNCTION booking.do_begin_sync_v5(c booking.caller_v5, o booking.begin_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_book_series_v5(c booking.caller_v5, o booking.book_series_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r        constant booking.draft_v5 := booking.signed_v5(o.draft, c);
  dates    booking.draft_v5[];
  claims   booking.claim_v5[];
  blockers jsonb;
  clashes  json;
  last     integer;
  ids      bigint[];
begin
  dates := booking.date_drafts_v5(r, o.ranges);
  claims := booking.claims_of_all_v5(dates, o.rooms, r.created_at);
  perform booking.require_dates_disjoint_v5('dates', claims);
  blockers := booking.blockers_by_number_v5(booking.find_conflicts_v5(c.tenant, claims, '{}'));
  clashes := booking.clashes_json_v5(dates, blockers);
  if blockers <> '{}' then
    dates := booking.date_drafts_v5(r, array(
      select tstzrange(starts_at, ends_at) from unnest(dates) where not blockers ? number::text));
    if not o.skip_clashes or cardinality(dates) = 0 then
      perform booking.refuse_v5('clashes', clashes);
    end if;
    claims := booking.claims_of_all_v5(dates, o.rooms, r.created_at);
  end if;
  -- The last date has the key, as it is the last to be purged.
  last := cardinality(dates);
  if (r.details).key is not null then
    dates[last].details := r.details;
    dates[last].series_skipped := clashes;
  end if;
  ids := booking.insert_drafts_v5(c.tenant, dates[:1]);
  update booking.reservation set series_id = id where tenant = c.tenant and id = ids[1];
  for n in 1 .. last loop
    dates[n].series_id := ids[1];
  end loop;
  ids := ids || booking.insert_drafts_v5(c.tenant, dates[2:]);
  perform booking.insert_claims_v5(c.tenant, claims, ids);
  perform booking.file_notices_v5(c.tenant, ids, r.created_at);
  perform booking.require_fresh_hold_v5(c, r.created_at, r.held_until);
  return json_build_object('skipped', clashes, 'dates', array(
    select booking.booked_json_v5(ids[number], created_at, held_until,
      series_id => series_id, during => booking.range_json_v5(starts_at, ends_at))
    from unnest(dates)));
end $$;
COMMENT ON FUNCTION booking.do_book_series_v5(c booking.caller_v5, o booking.book_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_book_set_v5(c booking.caller_v5, o booking.book_set_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  as_of    constant timestamptz := booking.clock_v5(c.frozen_now);
  wishes   constant booking.wish_v5[] := booking.wishes_of_v5(o.wishes);
  drafts   booking.draft_v5[] := booking.drafts_of_v5(c, o.requests, wishes, as_of);
  named    constant booking.claim_v5[] := booking.named_claims_v5(drafts, wishes, as_of);
  verdicts booking.verdict_v5[];
  ids      bigint[];
  replies  json[];
begin
  begin
    verdicts := booking.decide_set_v5(c, drafts, wishes, named, o.all_or_none, as_of);
    ids := booking.insert_winners_v5(c, drafts, wishes, named, verdicts);
    if ids is null then  -- nothing is booked, so let go of the marks and locks, as a refusal would
      raise sqlstate 'BK003';
    end if;
    perform booking.require_fresh_hold_v5(c, as_of, held_until) from unnest(drafts) where held_until is not null and ids[number] is not null group by held_until;
    if exists (select from unnest(drafts) where series_id < 0) then
      drafts := booking.start_series_v5(drafts, verdicts, ids);
    end if;
    if booking.outbox_is_on() then
      perform booking.file_notices_of_set_v5(drafts, ids, as_of);
    end if;
  exception when sqlstate 'BK003' then
    null;
  end;
  for n in 1 .. cardinality(drafts) loop
    replies[n] := booking.reply_to_v5(drafts[n], wishes[drafts[n].wish_number], verdicts[n], ids, as_of);
  end loop;
  return to_json(replies);
end $$;
COMMENT ON FUNCTION booking.do_book_set_v5(c booking.caller_v5, o booking.book_set_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_book_v5(c booking.caller_v5, o booking.book_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r          booking.draft_v5 := booking.signed_v5(o.draft, c);
  rooms      text[] := o.rooms;
  rectangles booking.rectangle_v5[];
  ids        bigint[];
begin
  if o.rooms is null then
    r.pool := booking.pool_of_v5(o.choice);
    rooms := booking.pick_rooms_v5(c, r, o.choice, r.created_at);
  elsif rooms <> '{}' then
    perform booking.require_rooms_free_v5(r, rooms, r.created_at);
  end if;
  if r.stock is not null then
    perform booking.require_allowed_v5(c, booking.need_of_v5(r));
    rectangles := booking.require_places_v5(c, booking.need_of_v5(r));
  end if;
  ids := booking.insert_drafts_v5(c.tenant, array[r], case when r.held_until is not null then array[booking.choice_of_v5(o.choice)] end);
  if rectangles is not null then
    perform booking.insert_rectangles_v5(c, rectangles, ids);
  end if;
  if rooms <> '{}' then
    perform booking.claim_rooms_v5(c, booking.claims_of_v5(r, rooms, r.created_at), ids, picked => o.rooms is null);
  end if;
  if booking.outbox_is_on() then
    perform booking.file_notices_v5(c.tenant, ids, r.created_at);
  end if;
  if r.held_until is not null then
    perform booking.require_fresh_hold_v5(c, r.created_at, r.held_until);
  end if;
  return booking.booked_json_v5(ids[1], r.created_at, r.held_until, rooms);
end $$;
COMMENT ON FUNCTION booking.do_book_v5(c booking.caller_v5, o booking.book_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_cancel_series_v5(c booking.caller_v5, o booking.cancel_series_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked record := booking.lock_following_dates_v5(c, o.id, '{held,confirmed,expired}');
begin
  perform booking.require_late_version_v5(booking.lock_reservation_v5(c.tenant, o.id), o.version);
  perform booking.end_all_v5(c, locked.dates, 'cancelled', locked.as_of);
  return to_json(booking.reservations_json_v5(c.tenant, array(select id from unnest(locked.dates)), locked.as_of));
end $$;
COMMENT ON FUNCTION booking.do_cancel_series_v5(c booking.caller_v5, o booking.cancel_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_define_pool_v5(c booking.caller_v5, o booking.define_pool_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  insert into booking.pool (tenant, name, rooms) values (c.tenant, o.name, o.rooms)
  on conflict (tenant, name) do update set rooms = excluded.rooms;
  return null;
end $$;
COMMENT ON FUNCTION booking.do_define_pool_v5(c booking.caller_v5, o booking.define_pool_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_define_stock_v5(c booking.caller_v5, o booking.define_stock_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  s booking.stock;
begin
  -- A new stock starts with a capacity that no call can ask for.
  insert into booking.stock (tenant, name, capacity, highest_capacity) values (c.tenant, o.name, -1, 0)
  on conflict do nothing;
  select * into s from booking.stock where tenant = c.tenant and name = o.name for no key update;
  if not found then  -- it has been deleted meanwhile
    perform booking.try_again_v5(booking.refusal_v5('busy', json_build_object('stock', o.name)));
  elsif s.capacity = o.capacity and booking.capacity_enforced_v5(s) then
    return null;
  end if;
  s.lowered_at := case when o.capacity < s.highest_capacity then booking.clock_v5(c.frozen_now) end;  -- Citus allows no clock in an update
  update booking.stock set capacity = o.capacity, highest_capacity = greatest(highest_capacity, o.capacity), lowered_at = s.lowered_at
  where tenant = c.tenant and name = o.name returning * into s;
  delete from booking.reservation_stock where tenant = c.tenant and reservation_id is null and stock = o.name;
  perform booking.insert_rectangles_v5(c,
    array[booking.closure_v5(c.tenant, o.name, int4range(s.highest_capacity, booking.ceiling_end_v5()), booking.all_time_v5(), live_from => '-infinity')]
      || case when s.lowered_at is not null then booking.lowering_v5(s) end, null);
  return null;
end $$;
COMMENT ON FUNCTION booking.do_define_stock_v5(c booking.caller_v5, o booking.define_stock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_delete_owner_v5(c booking.caller_v5, o booking.delete_owner_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  ids    constant bigint[] := array(
    select id from booking.reservation where tenant = c.tenant and owner = o.owner and owner <> ''
    order by booking.span(starts_at, ends_at), starts_at, id limit o.batch_size);
  locked constant booking.draft_v5[] := booking.lock_reservations_v5(c.tenant, ids);
  notice bigint;
begin
  -- Whoever held those locks may have deleted some, or given them another owner.
  if cardinality(ids) > (
    select count(*) from unnest(ids) wanted, lateral (select owner from booking.reservation where tenant = c.tenant and id = wanted offset 0) r
    where r.owner = o.owner)
  then
    perform booking.try_again_v5(booking.refusal_v5('busy', booking.id_facts_v5(ids[1])));
  end if;
  perform booking.delete_reservations_v5(c, locked);
  if ids = '{}' then
    perform booking.delete_sources_of_v5(c.tenant, o.owner);
    -- Purged or edited ones may have left notices. These are taken in the order of delete_reservations, so the two cannot deadlock.
    for notice in
      select seq from booking.outbox n
      where tenant = c.tenant and owner = o.owner and not exists (
        select from booking.reservation where tenant = c.tenant and id = n.reservation_id and (owner = o.owner) is true)
      order by reservation_id, version
    loop
      perform booking.blank_notice_v5(c.tenant, notice);
    end loop;
  end if;
  return to_json(cardinality(locked));
end $$;
COMMENT ON FUNCTION booking.do_delete_owner_v5(c booking.caller_v5, o booking.delete_owner_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_delete_pool_v5(c booking.caller_v5, o booking.delete_pool_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  delete from booking.pool where tenant = c.tenant and name = o.name;
  if not found then
    perform booking.refuse_v5('unknown_pool', json_build_object('pool', o.name));
  end if;
  return null;
end $$;
COMMENT ON FUNCTION booking.do_delete_pool_v5(c booking.caller_v5, o booking.delete_pool_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_delete_stock_v5(c booking.caller_v5, o booking.delete_stock_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  everything constant booking.rectangle_v5 := booking.closure_v5(c.tenant, o.name, int4range(0, booking.ceiling_end_v5()), booking.all_time_v5(), live_from => '-infinity');
  in_use     boolean;
begin
  perform booking.lock_stock_row_v5(c.tenant, o.name);
  -- The query spares a call that is bound to be refused the wait for open transactions.
  in_use := exists (select from booking.reservation_stock where stock = o.name and tenant = c.tenant and block >= 0 and reservation_id + 0 > 0);
  if not in_use then
    perform booking.delete_allotments_v5(c.tenant, o.name);
    in_use := booking.store_rectangles_v5(c, array[everything], null) is not null;
  end if;
  if in_use then
    perform booking.refuse_v5('invalid', json_build_object('stock', o.name, 'field', 'stock', 'reason',
      'has reservations that are not cancelled, reaped or purged; to stop selling it, set its capacity to 0'));
  end if;
  perform booking.delete_stock_rows_v5(c.tenant, o.name);
  return null;
end $$;
COMMENT ON FUNCTION booking.do_delete_stock_v5(c booking.caller_v5, o booking.delete_stock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_delete_tenant_v5(c booking.caller_v5, o booking.delete_tenant_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  ids     constant bigint[] := array(select id from booking.reservation where tenant = c.tenant limit o.batch_size);
  is_last constant boolean := cardinality(ids) < o.batch_size;
  stocks  text[];
  locked  booking.draft_v5[];
  deleted bigint;
  doomed  text;
  notice  bigint;
begin
  if is_last then
    delete from booking.sync_source where tenant = c.tenant;
  end if;
  -- Whoever has a stock's row may wait for its rectangles, so the stocks are locked before the reservations.
  stocks := array(select name from booking.stock where tenant = c.tenant order by name limit o.batch_size - cardinality(ids) for no key update);
  locked := booking.lock_reservations_v5(c.tenant, ids);
  deleted := cardinality(locked);
  if deleted < cardinality(ids) then  -- another call has deleted some, and a short batch would mean that nothing is left
    perform booking.try_again_v5(booking.refusal_v5('busy', booking.id_facts_v5(ids[1])));
  end if;
  foreach doomed in array stocks loop
    perform booking.delete_allotments_v5(c.tenant, doomed);
  end loop;
  if is_last then
    delete from booking.sync_event where tenant = c.tenant and starts_at < ends_at;
    -- Purged reservations may have left notices too.
    for notice in select seq from booking.outbox n where tenant = c.tenant and not booking.is_blank_v5(n) order by reservation_id, version loop
      perform booking.blank_notice_v5(c.tenant, notice);
    end loop;
  end if;
  perform booking.delete_reservations_v5(c, locked);
  foreach doomed in array stocks loop
    perform booking.delete_stock_rows_v5(c.tenant, doomed);
    deleted := deleted + 1;
  end loop;
  for doomed in select name from booking.pool where tenant = c.tenant order by name limit o.batch_size - deleted loop
    delete from booking.pool where tenant = c.tenant and name = doomed;
    deleted := deleted + 1;
  end loop;
  return to_json(deleted);
end $$;
COMMENT ON FUNCTION booking.do_delete_tenant_v5(c booking.caller_v5, o booking.delete_tenant_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_delete_v5(c booking.caller_v5, o booking.delete_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.delete_reservations_v5(c, array[booking.lock_reservation_v5(c.tenant, o.id)]);
  return null;
end $$;
COMMENT ON FUNCTION booking.do_delete_v5(c booking.caller_v5, o booking.delete_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_edit_v5(c booking.caller_v5, o booking.edit_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.draft_v5 := booking.lock_reservation_v5(c.tenant, o.id);
  as_of constant timestamptz := booking.clock_v5(c.frozen_now);
begin
  perform booking.require_version_v5(r, o.version);
  r.details.title := o.title;
  r.details.owner := o.owner;
  r.details.metadata := o.metadata;
  perform booking.save_versions_v5(c, array[r], 'edited', as_of);
  perform booking.file_notices_v5(c.tenant, array[r.id], as_of);
  return booking.reservation_json_v5(c.tenant, r.id, as_of);
end $$;
COMMENT ON FUNCTION booking.do_edit_v5(c booking.caller_v5, o booking.edit_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_lock_sync_v5(c booking.caller_v5, o booking.lock_sync_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  since  constant timestamptz := booking.instant_v5(o.since);
  locked constant bigint[] := array(select unnest(ids) from booking.events_of_v5(c.tenant, o.source, o.refs, since, booking.clock_v5(c.frozen_now)));
begin
  perform booking.lock_reservations_v5(c.tenant, locked);
  -- Whoever held those locks may have split one.
  if exists (select unnest(ids) from booking.events_of_v5(c.tenant, o.source, o.refs, since, booking.clock_v5(c.frozen_now)) except select unnest(locked)) then
    perform booking.try_again_v5(booking.refusal_v5('busy'));
  end if;
  return booking.events_json_v5(c.tenant, o.source, o.refs, since, booking.clock_v5(c.frozen_now));
end $$;
COMMENT ON FUNCTION booking.do_lock_sync_v5(c booking.caller_v5, o booking.lock_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_lock_v5(c booking.caller_v5, o booking.lock_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked  booking.draft_v5[];
  missing bigint;
begin
  if booking.out_of_time_v5(c.wait) then
    perform booking.require_unlocked_v5(c, o.ids);
  end if;
  locked := booking.lock_reservations_v5(c.tenant, o.ids);
  select wanted into missing from unnest(o.ids) wanted where wanted not in (select id from unnest(locked));
  if found then
    perform booking.refuse_member_v5(array_position(o.ids, missing), booking.refusal_v5('not_found', booking.id_facts_v5(missing)));
  end if;
  return to_json(booking.reservations_json_v5(c.tenant, o.ids, booking.clock_v5(c.frozen_now)));
end $$;
COMMENT ON FUNCTION booking.do_lock_v5(c booking.caller_v5, o booking.lock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_move_all_v5(c booking.caller_v5, o booking.move_all_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  moves     constant booking.move_v5[] := o.moves;
  ids       constant bigint[] := array(select id from unnest(moves));
  as_of     timestamptz;
  n         integer := 0;
  m         booking.move_v5;
  r         booking.draft_v5;
  wishes    booking.wish_v5[];
  moved     booking.draft_v5[];
  claims    booking.claim_v5[];
  picks     integer[];
  verdicts  booking.verdict_v5[];
  conflicts booking.conflict_v5[];
begin
  perform booking.lock_reservations_v5(c.tenant, ids);
  as_of := booking.clock_v5(c.frozen_now);
  begin
    foreach m in array moves loop
      n := n + 1;
      r := booking.lock_reservation_v5(c.tenant, m.id);
      perform booking.require_live_v5(r, m.version, as_of);
      r.number := n;
      r.wish_number := n;
      wishes[n] := booking.wish_of_v5(r, m);
      moved[n] := booking.after_move_v5(r, m, wishes[n]);
    end loop;
  exception when sqlstate 'BK001' then
    perform booking.refuse_member_v5(n, sqlerrm::json);
  end;
  claims := booking.named_claims_v5(moved, wishes, as_of);
  picks := array(select i from generate_subscripts(wishes, 1) i where booking.picks_v5(wishes[i]));
  if picks <> '{}' then
    -- Only their rooms are decided here. Their places are decided later, once the old ones have been given up.
    verdicts := booking.decide_together_v5(c, array(select booking.without_stock_v5(member) from unnest(moved) member), wishes,
      array_fill(null::booking.verdict_v5, array[n]), picks, reserved => claims);
    perform booking.refuse_first_member_v5(verdicts, numbered => true);
    foreach n in array picks loop
      verdicts[n].reply := booking.refusal_to_drop_rooms_v5(moved[n], moves[n], booking.all_rooms_v5(verdicts[n].rooms, wishes[n]));
    end loop;
    perform booking.refuse_first_member_v5(verdicts, numbered => true);
    claims := claims || booking.picked_claims_v5(moved, verdicts, booking.clock_v5(c.frozen_now));
    perform booking.limit_wait_v5(c.wait, 'chosen');
  end if;
  conflicts := booking.relocate_v5(c, moved, claims, 'moved', as_of, numbered => true);
  if conflicts is not null then
    perform booking.refuse_member_v5(conflicts[1].draft_number, booking.refusal_v5('already_booked', conflicts[1].blocker));
  end if;
  return to_json(booking.reservations_json_v5(c.tenant, ids, as_of));
end $$;
COMMENT ON FUNCTION booking.do_move_all_v5(c booking.caller_v5, o booking.move_all_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_move_series_v5(c booking.caller_v5, o booking.move_series_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked    record := booking.lock_following_dates_v5(c, o.id, '{held,confirmed}');
  r         booking.draft_v5;
  lasts     interval;
  moved     booking.draft_v5[];
  claim     booking.claim_v5;
  claims    booking.claim_v5[];
  conflicts booking.conflict_v5[];
  ids       bigint[];
begin
  perform booking.require_unexpired_v5(booking.lock_reservation_v5(c.tenant, o.id), o.version, locked.as_of);
  if cardinality(locked.dates) = 0 then
    perform booking.refuse_v5('cancelled', booking.id_facts_v5(o.id));
  end if;
  perform booking.require_zone_v5(o.zone);
  foreach r in array locked.dates loop
    lasts := coalesce(o.length, r.ends_at - r.starts_at);
    r.starts_at := booking.shifted_v5(r.starts_at, o.shift, o.zone);
    r.ends_at := ((r.starts_at at time zone 'UTC') + lasts) at time zone 'UTC';  -- where every day has 24 hours
    if r.starts_at <> booking.nearest_valid_v5(r.starts_at) or r.ends_at <> booking.nearest_valid_v5(r.ends_at) then
      perform booking.refuse_invalid_v5(null, 'SeriesChange', 'would put a date outside the years 1 to 9999');
    end if;
    r.choice := case when o.rooms is not null then '{}'::jsonb end;
    moved := moved || r;
    ids := ids || r.id;
    foreach claim in array booking.claims_of_v5(r, coalesce(o.rooms, booking.require_rooms_v5(r)), locked.as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list for each date
    end loop;
  end loop;
  perform booking.require_dates_disjoint_v5('SeriesChange', claims);
  conflicts := booking.relocate_v5(c, moved, claims, 'moved', locked.as_of);
  if conflicts is not null then
    perform booking.refuse_v5('clashes', booking.clashes_json_v5(moved, booking.blockers_by_number_v5(conflicts)));
  end if;
  return to_json(booking.reservations_json_v5(c.tenant, ids, locked.as_of));
end $$;
COMMENT ON FUNCTION booking.do_move_series_v5(c booking.caller_v5, o booking.move_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_move_v5(c booking.caller_v5, m booking.move_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  r       booking.draft_v5 := booking.lock_reservation_v5(c.tenant, m.id);
  as_of   constant timestamptz := booking.clock_v5(c.frozen_now);
  resells constant boolean := num_nonnulls(m.starts_at, m.stock, m.quantity, m.buffer) > 0;
  wish    booking.wish_v5;
  rooms   text[];
  own     booking.rectangle_v5[];
begin
  perform booking.require_live_v5(r, m.version, as_of);
  wish := booking.wish_of_v5(r, m);
  r := booking.after_move_v5(r, m, wish);
  if not booking.picks_v5(wish) then
    rooms := wish."with";
    perform booking.require_rooms_free_v5(r, rooms, as_of);
  else
    rooms := booking.pick_rooms_v5(c, r, wish, as_of);
    perform booking.refuse_with_v5(booking.refusal_to_drop_rooms_v5(r, m, rooms));
  end if;
  if r.stock is not null then
    if resells then
      perform booking.require_allowed_v5(c, booking.need_of_v5(r));
    end if;
    own := booking.lift_rectangles_v5(c.tenant, r);
    if own is null or resells or (c.wait).losses > 0 then
      own := booking.require_places_v5(c, booking.need_of_v5(r));
    end if;
  end if;
  perform booking.retake_v5(c, array[r], own, booking.claims_of_v5(r, rooms, as_of), booking.picks_v5(wish), 'moved', as_of);
  perform booking.require_still_live_v5(c, r.held_until);
  return booking.reservation_json_v5(c.tenant, r.id, as_of);
end $$;
COMMENT ON FUNCTION booking.do_move_v5(c booking.caller_v5, m booking.move_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_repair_tenant_v5(c booking.caller_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked  constant booking.draft_v5[] := booking.lock_reservations_v5(c.tenant, booking.drifted_v5(c.tenant));
  -- Whoever held those locks may have mended some. "is true" makes the planner hash the list, as NOT IN does below.
  ids     bigint[] := booking.drifted_v5(c.tenant);
  drifted constant booking.draft_v5[] := array(
    select r from unnest(locked) r where (r.id in (select unnest(ids))) is true);
  as_of   constant timestamptz := booking.clock_v5(c.frozen_now);
  claims  booking.claim_v5[] := booking.claims_of_all_v5(drifted, null, as_of);
  blocks  jsonb;
  stuck   jsonb;
  mended  booking.draft_v5[];
  short   jsonb;
begin
  select coalesce(jsonb_object_agg(blocker_id, conflicts), '{}') into blocks from (
    select live.reservation_id as blocker_id, jsonb_agg(jsonb_build_object('reservation_id', claim.reservation_id,
      'blocker', booking.blocker_json_v5(claim.room, live.reservation_id, live.starts_at, live.ends_at))) as conflicts
    from unnest(claims) claim,
      booking.live_rows_v5(c.tenant, claim.room collate "default", claim.starts_at, claim.ends_at, claim.live_from) live
    where claim.active group by live.reservation_id) by_blocker;
  -- Two kinds are stuck from the start, with no blocker: reservations with neither rooms nor a stock, and
  -- blockers that have not drifted and so will not move.
  select coalesce(jsonb_object_agg(id, null), '{}') into stuck
  from (select id from unnest(drifted) where stock is null union select jsonb_object_keys(blocks)::bigint) involved
  where id not in (select reservation_id from unnest(claims));
  stuck := booking.spread_stuck_v5(stuck, blocks);
  -- Of two others that want one time, the earlier gets it.
  stuck := booking.spread_stuck_v5(stuck || (
    select coalesce(jsonb_object_agg(locked[number::integer].id, blocker), '{}') from jsonb_each(booking.blockers_by_number_v5(booking.find_collisions_v5(array(
      select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text)))) collision (number, blocker)), blocks);
  -- One that finds too few places keeps its old ones, which the others then cannot count on.
  loop
    mended := array(select r from unnest(drifted) r where not stuck ? r.id::text);
    begin
      select jsonb_object_agg(mended[ordinality].id, reply) into short
      from unnest(booking.exchange_places_v5(c, mended)) with ordinality where reply is not null;
      exit when short is null;
      raise sqlstate 'BK003';
    exception when sqlstate 'BK003' then
      stuck := booking.spread_stuck_v5(stuck || short, blocks);
    end;
  end loop;
  ids := array(select id from unnest(mended));
  perform booking.save_versions_v5(c, mended, 'repaired', as_of);
  perform booking.exchange_claims_v5(
    c.tenant, ids, array(select claim from unnest(claims) claim where not stuck ? claim.reservation_id::text));
  perform booking.file_notices_v5(c.tenant, ids, as_of);
  return json_build_object('tenant', c.tenant, 'repaired', ids, 'stuck', (
    select jsonb_object_agg(id, stuck -> id::text) from unnest(drifted) where stuck ? id::text));
end $$;
COMMENT ON FUNCTION booking.do_repair_tenant_v5(c booking.caller_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_save_sync_v5(c booking.caller_v5, o booking.save_sync_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  s      constant booking.source_v5 := o.source;
  e      record;
  r      booking.sync_record_v5;
  during tstzrange;
  since  timestamptz;
  placed timestamptz;
  gaps   tstzmultirange;
begin
  for e in select key as ref, value from json_each(o.records) loop
    delete from booking.sync_event where ref = e.ref and tenant = c.tenant and name = s.name and room = s.room and stock = s.stock;
    continue when json_typeof(e.value) = 'null';
    r := json_populate_record(null::booking.sync_record_v5, e.value);
    select tstzrange(booking.instant_v5(r.during[1]), booking.instant_v5(r.during[2])), booking.instant_v5(r.missing_since), booking.instant_v5(r.placed_until),
      range_agg(tstzrange(booking.instant_v5(r.owed[n][1]), booking.instant_v5(r.owed[n][2])))
    into during, since, placed, gaps from generate_subscripts(r.owed, 1) n;
    insert into booking.sync_event (tenant, name, room, stock, ref, feed_ref, starts_at, ends_at, title_digest, reservations, owed, placed_until, missing_since)
    values (c.tenant, s.name, s.room, s.stock, e.ref, r.feed_ref, lower(during), upper(during), r.title_digest, r.reservations, gaps, placed, since);
  end loop;
  return null;
end $$;
COMMENT ON FUNCTION booking.do_save_sync_v5(c booking.caller_v5, o booking.save_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_split_v5(c booking.caller_v5, o booking.split_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  first      booking.draft_v5 := booking.lock_reservation_v5(c.tenant, o.id);
  second     booking.draft_v5 := first;
  as_of      constant timestamptz := booking.clock_v5(c.frozen_now);
  rooms      text[];
  rectangles booking.rectangle_v5[];
begin
  perform booking.require_live_v5(first, o.version, as_of);
  if o.at <= first.starts_at or o.at >= first.ends_at then
    perform booking.refuse_invalid_v5(o.id, 'at', 'is not after the start of the reservation and before its end');
  end if;
  rooms := booking.require_rooms_v5(first);
  perform booking.require_rooms_free_v5(first, rooms, as_of);  -- they are, unless its rows have been edited by hand
  first.ends_at := o.at;
  first.buffer_after := '0';
  first.room_buffers := booking.without_side_v5(first.room_buffers, 'after');
  second.starts_at := o.at;
  second.buffer_before := '0';
  second.room_buffers := booking.without_side_v5(second.room_buffers, 'before');
  second.id := booking.insert_second_part_v5(c, second, as_of);
  second.version := 0;
  rectangles := booking.lift_rectangles_v5(c.tenant, first);
  if rectangles is not null then
    perform booking.insert_rectangles_v5(c,
      booking.rectangles_within_v5(booking.need_of_v5(first), rectangles) || booking.rectangles_within_v5(booking.need_of_v5(second), rectangles), null);
  end if;
  perform booking.save_versions_v5(c, array[first], 'split', as_of);
  perform booking.exchange_claims_v5(c.tenant, array[first.id], booking.claims_of_all_v5(array[first, second], rooms, as_of));
  perform booking.require_still_live_v5(c, first.held_until);
  perform booking.file_notices_v5(c.tenant, array[first.id, second.id], as_of);
  return to_json(booking.reservations_json_v5(c.tenant, array[first.id, second.id], as_of));
end $$;
COMMENT ON FUNCTION booking.do_split_v5(c booking.caller_v5, o booking.split_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_step_v5(c booking.caller_v5, o booking.step_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  locked   booking.draft_v5[];
  as_of    timestamptz;
  changing booking.draft_v5[];
  r        booking.draft_v5;
  changed  booking.draft_v5[];
  replies  json[];
begin
  if o.whole_order and booking.out_of_time_v5(c.wait) then
    perform booking.require_unlocked_v5(c, o.ids);
  end if;
  locked := booking.lock_reservations_v5(c.tenant, o.ids);
  if o.action not in ('cancel', 'release') then
    perform booking.take_allotments_of_holds_v5(c, locked, o);
  end if;
  as_of := booking.clock_v5(c.frozen_now);
  changing := booking.judge_order_v5(c, locked, o, as_of);
  foreach r in array changing loop
    continue when r.id is null;
    changed := changed || r;
  end loop;
  if changed is not null and o.action in ('cancel', 'release') then
    perform booking.end_all_v5(c, changed, case o.action when 'cancel' then 'cancelled' else 'released' end, as_of);
  elsif changed is not null then
    perform booking.prolong_v5(c, changing, o, as_of);
  end if;
  replies := booking.reservations_json_v5(c.tenant, o.ids, as_of);
  for n in 1 .. cardinality(o.ids) loop
    continue when changing[n].id is not null;
    replies[n] := booking.reservation_json_v5(c.tenant, o.ids[n], as_of, replayed => true);
  end loop;
  return case when o.whole_order then to_json(replies) else replies[1] end;
end $$;
COMMENT ON FUNCTION booking.do_step_v5(c booking.caller_v5, o booking.step_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_stop_v5(c booking.caller_v5, o booking.stop_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.lock_stock_row_v5(c.tenant, o.stock);
  perform booking.take_stock_lock_v5(c, o.stock);
  update booking.stock set stops = case when o.stopped then stops + multirange(o.during) else stops - multirange(o.during) end
  where tenant = c.tenant and name = o.stock;
  return null;
end $$;
COMMENT ON FUNCTION booking.do_stop_v5(c booking.caller_v5, o booking.stop_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.do_swap_v5(c booking.caller_v5, o booking.swap_v5) RETURNS json
    LANGUAGE plpgsql
    AS $$
declare
  ids    constant bigint[] := array[o.id, o.other_id];
  x      booking.draft_v5;
  y      booking.draft_v5;
  as_of  timestamptz;
  claims booking.claim_v5[];
begin
  perform booking.lock_reservations_v5(c.tenant, ids);  -- in the order of their IDs
  x := booking.lock_reservation_v5(c.tenant, o.id);
  y := booking.lock_reservation_v5(c.tenant, o.other_id);
  y.number := 2;
  as_of := booking.clock_v5(c.frozen_now);
  perform booking.require_live_v5(x, o.version, as_of);
  perform booking.require_live_v5(y, o.other_version, as_of);
  if o.times then
    select y.starts_at, y.ends_at, x.starts_at, x.ends_at into x.starts_at, x.ends_at, y.starts_at, y.ends_at;
  end if;
  if o.rooms and '{}' in (booking.require_rooms_v5(x), booking.require_rooms_v5(y)) then
    perform booking.refuse_invalid_v5(null, 'what', 'trades rooms, and one of the reservations has only a stock');
  elsif o.rooms then
    x.choice := '{}';
    y.choice := '{}';
  end if;
  claims := booking.claims_of_v5(x, booking.require_rooms_v5(case when o.rooms then y else x end), as_of)
    || booking.claims_of_v5(y, booking.require_rooms_v5(case when o.rooms then x else y end), as_of);
  perform booking.refuse_first_v5(booking.relocate_v5(c, array[x, y], claims, 'swapped', as_of));
  return to_json(booking.reservations_json_v5(c.tenant, ids, as_of));
end $$;
COMMENT ON FUNCTION booking.do_swap_v5(c booking.caller_v5, o booking.swap_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.doubt_v5(c booking.caller_v5, r booking.draft_v5, room text, marks integer, is_own boolean, rivals integer, rush integer) RETURNS integer
    LANGUAGE plpgsql
    AS $$
declare
  -- A call that has waited in vain has been misled, perhaps by plain SQL, which leaves no marks.
  misled constant boolean := (c.wait).timeouts > 0;
  probes constant boolean := case
    when marks = 0 then misled
    when is_own then true  -- always probe a reservation's own room, so that marks alone never move a guest
    when misled then rivals < greatest(rush, booking.brief_tries_v5())
    else marks = 1 and rivals < rush
  end;
begin
  return case when not probes then marks when booking.has_rival_v5(c, r, room) then 3 else 0 end;
end $$;
COMMENT ON FUNCTION booking.doubt_v5(c booking.caller_v5, r booking.draft_v5, room text, marks integer, is_own boolean, rivals integer, rush integer) IS 'Part of version 5 of the booking library';
CREATE TABLE booking.reservation (
    id bigint NOT NULL,
    starts_at timestamp with time zone,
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
CREATE FUNCTION booking.draft_of_v5(r booking.reservation) RETURNS booking.draft_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select row(1, null, r.id, r.version, r.last_event, r.tenant, r.starts_at, r.ends_at, r.buffer_before, r.buffer_after, r.room_buffers,
    r.held_until, r.cancelled_at, r.stock, r.quantity, r.pool, null, null, null, null, null, null, null, null)::booking.draft_v5
$$;
COMMENT ON FUNCTION booking.draft_of_v5(r booking.reservation) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.drafts_of_v5(c booking.caller_v5, requests json, wishes booking.wish_v5[], as_of timestamp with time zone) RETURNS booking.draft_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  pools  constant text[] := array(select booking.pool_of_v5(wish) from unnest(wishes) wish);
  q      booking.set_request_v5;
  r      booking.draft_v5;
  drafts booking.draft_v5[] := '{}'::booking.draft_v5[];
begin
  for q in select * from json_populate_recordset(null::booking.set_request_v5, requests) loop
    r := booking.new_draft_v5(coalesce(c.tenant, q.tenant), q.starts_at, q.ends_at, q.details, q.stock, q.quantity);
    r.number := cardinality(drafts) + 1;
    r.wish_number := q.wish_number;
    r.pool := pools[q.wish_number];
    r.series_id := q.series_id;
    r.actor := coalesce(q.actor, c.actor);
    r.reason := coalesce(q.reason, c.reason);
    r.created_at := coalesce(booking.instant_v5(q.created_at), as_of);
    r.held_until := as_of + booking.duration_v5((q.details).hold);
    drafts := drafts || r;
  end loop;
  return drafts;
end $$;
COMMENT ON FUNCTION booking.drafts_of_v5(c booking.caller_v5, requests json, wishes booking.wish_v5[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.drain_v5(p_scope text, p_store booking.store_v5, p_limit bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  c         constant booking.caller_v5 := booking.new_caller_v5(p_scope, p_store);
  page_size constant integer := 1000;
  passed    bigint := 0;
  had       integer := 0;  -- how many notices, when this pass began
  next      record;
  notice    json;
  notices   json[] := '{}'::json[];
begin
  <<pages>>
  loop
    for next in
      select tenant, seq, reservation_id, version from booking.outbox where seq > passed and booking.in_scope_v5(c.tenant, tenant) order by seq limit page_size
    loop
      passed := next.seq;
      notice := booking.take_notice_v5(next.tenant collate "default", next.seq, next.reservation_id, next.version);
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
COMMENT ON FUNCTION booking.drain_v5(p_scope text, p_store booking.store_v5, p_limit bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.drifted_tenants_v5(p_scope text) RETURNS text[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
begin
  return array(select distinct tenant from booking.drift where booking.in_scope_v5(p_scope, tenant) order by 1);
end $$;
COMMENT ON FUNCTION booking.drifted_tenants_v5(p_scope text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.drifted_v5(p_tenant text) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
begin
  return array(select distinct reservation_id from booking.drift where tenant = p_tenant);
end $$;
COMMENT ON FUNCTION booking.drifted_v5(p_tenant text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.duration_v5(microseconds bigint) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select microseconds * interval '1 microsecond'
$$;
COMMENT ON FUNCTION booking.duration_v5(microseconds bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.earliest_start_v5(span integer, instant timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select case when span < 5 then instant - make_interval(secs => 10 ^ (span + 4)) else '-infinity' end
$$;
COMMENT ON FUNCTION booking.earliest_start_v5(span integer, instant timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.edit_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_title text, p_owner text, p_metadata text) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_id, p_version, p_title, p_owner, p_metadata)::booking.edit_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.edit_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_title text, p_owner text, p_metadata text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.end_all_v5(c booking.caller_v5, p_reservations booking.draft_v5[], p_event text, p_as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.draft_v5;
  ended booking.draft_v5[] := '{}'::booking.draft_v5[];
  ids   bigint[] := '{}'::bigint[];
  stock text;
begin
  foreach r in array p_reservations loop
    r.cancelled_at := case p_event when 'expired' then r.held_until when 'deleted' then p_as_of else booking.lifetime_start_v5(p_as_of, r.held_until) end;
    ended := ended || r;
    ids := ids || r.id;
    stock := coalesce(stock, r.stock);
  end loop;
  perform booking.save_versions_v5(c, ended, p_event, p_as_of);
  update booking.reservation_room set active = false where tenant = c.tenant and reservation_id = any (ids);
  if stock is not null then
    perform booking.delete_rectangles_v5(c.tenant, ids);
  end if;
  perform booking.file_notices_v5(c.tenant, ids, p_as_of);
end $$;
COMMENT ON FUNCTION booking.end_all_v5(c booking.caller_v5, p_reservations booking.draft_v5[], p_event text, p_as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.entry_json_v5(event text, happened_at timestamp with time zone, actor text, reason text, version integer, rooms text[], starts_at timestamp with time zone, ends_at timestamp with time zone, stock text, quantity integer) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('event', event, 'at', booking.micros_v5(booking.nearest_valid_v5(happened_at)), 'actor', actor, 'reason', reason,
    'version', version, 'rooms', rooms, 'stock', stock, 'quantity', quantity, 'during', booking.range_json_v5(starts_at, ends_at))
$$;
COMMENT ON FUNCTION booking.entry_json_v5(event text, happened_at timestamp with time zone, actor text, reason text, version integer, rooms text[], starts_at timestamp with time zone, ends_at timestamp with time zone, stock text, quantity integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.events_json_v5(p_tenant text, s booking.source_v5, refs text[], since timestamp with time zone, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
declare
  event  record;
  e      booking.sync_event;
  one    json;
  events json[] := '{}'::json[];
begin
  for event in select * from booking.events_of_v5(p_tenant, s, refs, since, as_of) loop
    e := booking.remembered_v5(p_tenant, s, event.event_ref);
    one := json_build_object('ref', event.event_ref, 'reservations', booking.reservations_json_v5(p_tenant, event.ids, as_of),
      'record', case when e.ref is not null then json_build_object(
        'during', booking.range_json_v5(e.starts_at, e.ends_at), 'title_digest', e.title_digest, 'reservations', e.reservations,
        'owed', array(select booking.range_json_v5(lower(part), upper(part)) from unnest(e.owed) part), 'placed_until', booking.micros_v5(e.placed_until),
        'missing_since', booking.micros_v5(e.missing_since), 'feed_ref', e.feed_ref) end);
    events := events || one;  -- with the subquery in this statement, it would copy the whole list each time
  end loop;
  return to_json(events);
end $$;
COMMENT ON FUNCTION booking.events_json_v5(p_tenant text, s booking.source_v5, refs text[], since timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.events_of_v5(p_tenant text, s booking.source_v5, refs text[], since timestamp with time zone, as_of timestamp with time zone) RETURNS TABLE(event_ref text, ids bigint[])
    LANGUAGE plpgsql STABLE
    AS $$
declare
  f          constant booking.filter_v5 := row(p_tenant, nullif(s.room, ''), s.owner, null, nullif(s.stock, ''), null, '{held,confirmed}',
    since, 'infinity', '-infinity', 0, 2000000000, as_of);
  owned      constant bigint[] := case when f.room is not null then booking.list_by_room_v5(f) else booking.list_by_stock_v5(f) end;
  r          record;
  e          booking.sync_event;
  strays     bigint[];
  stray_refs text[];
begin
  for r in
    select id, ref from unnest(owned) wanted, lateral (select id, ref, stock from booking.reservation where tenant = p_tenant and id = wanted offset 0) own
    where coalesce(stock, '') = s.stock
  loop
    if booking.is_stray_v5(p_tenant, s, r.id, r.ref collate "default") then
      strays := strays || r.id;
      stray_refs := stray_refs || r.ref;
    end if;
  end loop;
  for event_ref, ids in
    select ref, array_agg(id) from unnest(stray_refs || refs, strays) wanted (ref, id) group by ref order by ref collate "C"
  loop
    e := booking.remembered_v5(p_tenant, s, event_ref);
    ids := array(
      select id from unnest(ids || e.reservations) wanted, lateral (select id, starts_at from booking.reservation where tenant = p_tenant and id = wanted offset 0) part
      order by starts_at, id);
    continue when e.ref is null and ids = '{}';
    return next;
  end loop;
end $$;
COMMENT ON FUNCTION booking.events_of_v5(p_tenant text, s booking.source_v5, refs text[], since timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.exchange_claims_v5(p_tenant text, p_ids bigint[], p_claims booking.claim_v5[]) RETURNS void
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
    perform booking.insert_claims_v5(p_tenant, step.claims);
  end loop;
end $$;
COMMENT ON FUNCTION booking.exchange_claims_v5(p_tenant text, p_ids bigint[], p_claims booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.exchange_places_v5(c booking.caller_v5, moved booking.draft_v5[]) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  r        booking.draft_v5;
  offer    booking.offer_v5;
  verdicts booking.verdict_v5[];
  planned  booking.rectangle_v5[];
  x        booking.rectangle_v5;
begin
  perform booking.delete_rectangles_v5(c.tenant, array(select id from unnest(moved)));
  for n in 1 .. cardinality(moved) loop
    r := moved[n];
    offer := case when r.stock is not null and r.cancelled_at is null then (booking.offer_places_v5(booking.need_of_v5(r), 1,
      case when r.held_until <= booking.clock_v5(c.frozen_now) then booking.lifetime_start_v5(null, r.held_until) else c.frozen_now end, planned, c.wait))[1] end;
    verdicts[n].reply := offer.refusal;
    foreach x in array coalesce(offer.rectangles, '{}') loop
      planned := planned || x;
    end loop;
  end loop;
  if planned is not null and booking.first_refused_v5(verdicts) is null then
    perform booking.insert_rectangles_v5(c, planned, null);
  end if;
  return verdicts;
end $$;
COMMENT ON FUNCTION booking.exchange_places_v5(c booking.caller_v5, moved booking.draft_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.extend_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[], p_hold bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row('extend_hold', p_ids, null, booking.duration_v5(p_hold), true)::booking.step_v5)
$$;
COMMENT ON FUNCTION booking.extend_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[], p_hold bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.extend_hold_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_hold bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row('extend_hold', array[p_id], p_version, booking.duration_v5(p_hold), false)::booking.step_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.extend_hold_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_hold bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.file_notices_of_set_v5(drafts booking.draft_v5[], ids bigint[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  share record;
begin
  for share in
    select tenant, array_agg(ids[number] order by number) as stored from unnest(drafts) where ids[number] is not null group by tenant
  loop
    perform booking.file_notices_v5(share.tenant, share.stored, as_of);
  end loop;
end $$;
COMMENT ON FUNCTION booking.file_notices_of_set_v5(drafts booking.draft_v5[], ids bigint[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.file_notices_v5(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.outbox_is_on() then
    -- Citus cannot route a query that also draws a sequence's next value, so the query stands apart.
    with versions as materialized (
      select p_tenant, id, version, booking.latest_event_v5(last_event, held_until), coalesce(changed_at, created_at), actor, reason,
        booking.status_v5(held_until, cancelled_at, p_as_of),
        array(select room from booking.reservation_room where tenant = p_tenant and reservation_id = r.id), stock, quantity,
        starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id
      from unnest(p_ids) changed, lateral (select * from booking.reservation where tenant = p_tenant and id = changed offset 0) r)
    insert into booking.outbox (
      tenant, reservation_id, version, event, happened_at, actor, reason, status, rooms, stock, quantity,
      starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until, title, owner, ref, metadata, series_id)
    select * from versions;
  end if;
end $$;
COMMENT ON FUNCTION booking.file_notices_v5(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.final_refusal_v5(w booking.wait_v5, about json, last_loss json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select case w.phase when 'busy' then booking.refusal_v5('busy', about) when 'beaten' then last_loss end
$$;
COMMENT ON FUNCTION booking.final_refusal_v5(w booking.wait_v5, about json, last_loss json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.find_collisions_v5(claims booking.claim_v5[]) RETURNS booking.conflict_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  claim     booking.claim_v5;
  earlier   booking.claim_v5;
  conflict  booking.conflict_v5;
  conflicts booking.conflict_v5[];
begin
  for claim in select * from unnest(claims) where active order by room, starts_at, reservation_id, draft_number loop
    if claim.room = earlier.room and claim.starts_at < earlier.ends_at then
      conflict.draft_number := claim.draft_number;
      conflict.blocker := booking.blocker_json_v5(earlier.room, earlier.reservation_id, earlier.starts_at, earlier.ends_at);
      conflicts := conflicts || conflict;
    else
      earlier := claim;
    end if;
  end loop;
  return conflicts;
end $$;
COMMENT ON FUNCTION booking.find_collisions_v5(claims booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.find_conflicts_v5(p_tenant text, p_claims booking.claim_v5[], p_ignore bigint[]) RETURNS booking.conflict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  hit       record;
  conflict  booking.conflict_v5;
  conflicts booking.conflict_v5[];
begin
  for hit in
    select claim.draft_number, claim.tenant, claim.room, claim.live_from,
      claim.starts_at as wanted_from, claim.ends_at as wanted_to, next.reservation_id, next.starts_at, next.ends_at
    from unnest(p_claims) claim, lateral (
      select rr.reservation_id, rr.starts_at, rr.ends_at, rr.held_until from booking.reservation_room rr
      where rr.tenant = booking.tenant_of_v5(p_tenant, claim.tenant) and rr.room = claim.room
        and rr.active and rr.ends_at > claim.starts_at
        and (rr.starts_at >= claim.ends_at
          or booking.live_v5(rr.active, rr.held_until, claim.live_from) and rr.reservation_id not in (select unnest(p_ignore)))
      order by rr.ends_at limit 1) next
    where claim.active and (next.starts_at < claim.ends_at or next.held_until <= claim.live_from)
  loop
    if hit.starts_at >= hit.wanted_to then
      select reservation_id, starts_at, ends_at into hit.reservation_id, hit.starts_at, hit.ends_at
      from booking.live_rows_v5(hit.tenant, hit.room collate "default", hit.wanted_from, hit.wanted_to, hit.live_from)
      where reservation_id <> all (p_ignore);
      continue when not found;
    end if;
    if booking.snapshot_may_be_stale_v5() then
      perform booking.require_row_current_v5(hit.tenant, hit.reservation_id, hit.room collate "default");
    end if;
    conflict.draft_number := hit.draft_number;
    conflict.blocker := booking.blocker_json_v5(hit.room, hit.reservation_id, hit.starts_at, hit.ends_at);
    conflicts := conflicts || conflict;
  end loop;
  return conflicts;
end $$;
COMMENT ON FUNCTION booking.find_conflicts_v5(p_tenant text, p_claims booking.claim_v5[], p_ignore bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.find_gaps_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) RETURNS booking.gap_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  worst_rank constant integer := 2 - w.timeouts % 2;
begin
  return array(
    with by_lane as (
      select booking.lane_of_v5(s, lower(places)) as lane, lower(places) < s.capacity as on_sale, array_agg(places) as places, array_agg(during) as during
      from booking.free_strips_v5(need, s, as_of, planned) group by 1, 2
    ), ranked as materialized (
      select places, during, case when need.draft_number is null then on_sale::integer
        else least(booking.suspicion_v5(s.tenant, s.name, lane, need.starts_at), worst_rank) end as rank
      from by_lane
    ), merged as (
      select rank, strip.during, unnest(range_agg(strip.places)) as places
      from ranked, unnest(places, during) strip (places, during) group by 1, 2
    ), cut as materialized (
      select *, lower(places) + floor(random() * (upper(places) - lower(places)))::integer as middle from merged
    )
    select row(first, past, lower(during), upper(during), rank, tie_base + random())::booking.gap_v5  -- a lower tie_breaker wins
    from cut, lateral (values (middle, upper(places), 0), (lower(places), middle, 1)) halves (first, past, tie_base)
    where first < past order by during);
end $$;
COMMENT ON FUNCTION booking.find_gaps_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.find_rooms_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, wanted integer, avoid text[], ignore bigint[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  candidates text[] := booking.rooms_named_v5(r.tenant, wish.pool, wish.among);
  own_rooms  text[] := '{}'::text[];
  free       refcursor;
  room       text;
  marks      integer;
  doubt      integer;
  seen       text[] := '{}'::text[];
  doubts     integer[];
  clear      integer := 0;
  rivals     integer := 0;
begin
  if candidates is null then
    return null;
  elsif r.id is not null then
    own_rooms := booking.rooms_of_v5(r);
    candidates := booking.own_rooms_first_v5(candidates || wish.among, own_rooms);
  end if;
  free := booking.open_free_rooms_v5(r, candidates, avoid || wish."with", ignore, c.frozen_now);
  while clear < wanted loop
    fetch free into room;
    exit when not found;
    -- Taking the first mark, rather than looking at it, keeps two picks from both finding the room unmarked.
    marks := case when booking.try_mark_v5(booking.mark_v5(r.tenant, room, 0, null)) then 0
      else 1 + booking.is_marked_v5(booking.mark_v5(r.tenant, room, 0, booking.claim_start_v5(r, room)))::integer end;
    doubt := booking.doubt_v5(c, r, room, marks, room = any (own_rooms), rivals, booking.rush_size_v5(wish.count));
    seen := seen || room;
    doubts := doubts || doubt;
    clear := clear + (doubt = 0)::integer;
    rivals := rivals + (doubt = 3)::integer;
  end loop;
  close free;
  if clear < cardinality(seen) then
    -- least_doubtful may probe, and meanwhile other picks must not take the clear rooms.
    perform booking.mark_chosen_v5(r, array(select seen[n] from unnest(array_positions(doubts, 0)) n));
    seen := booking.least_doubtful_v5(c, r, seen, doubts, wanted, booking.rush_size_v5(wish.count));
  end if;
  if seen <> '{}' then
    perform booking.mark_chosen_v5(r, seen);
  end if;
  return seen;
end $$;
COMMENT ON FUNCTION booking.find_rooms_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, wanted integer, avoid text[], ignore bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.first_overlap_v5(taken booking.claim_v5[], wanted booking.claim_v5[]) RETURNS booking.claim_v5
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return (
    select t from unnest(taken) t, unnest(wanted) w
    where t.room = w.room and t.tenant = w.tenant and t.starts_at < w.ends_at and t.ends_at > w.starts_at
    order by t.room, t.ends_at limit 1);
end $$;
COMMENT ON FUNCTION booking.first_overlap_v5(taken booking.claim_v5[], wanted booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.first_purge_place_v5(keys_only boolean) RETURNS booking.purge_place_v5
    LANGUAGE sql STABLE
    AS $$
  select row(keys_only, false, -1, '-infinity', 0)::booking.purge_place_v5
$$;
COMMENT ON FUNCTION booking.first_purge_place_v5(keys_only boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.first_refused_v5(verdicts booking.verdict_v5[]) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return (select min(ordinality) from unnest(verdicts) with ordinality where reply ->> 'refused' is not null);
end $$;
COMMENT ON FUNCTION booking.first_refused_v5(verdicts booking.verdict_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.flags_of_v5(some_rooms text[], list text[]) RETURNS boolean[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return array(select (room in (select unnest(some_rooms))) is true from unnest(list) room);
end $$;
COMMENT ON FUNCTION booking.flags_of_v5(some_rooms text[], list text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.following_ids_v5(p_tenant text, p_id bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  this booking.reservation;
begin
  select * into this from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    perform booking.refuse_v5('not_found', booking.id_facts_v5(p_id));
  elsif this.series_id is null then
    perform booking.refuse_invalid_v5(p_id, 'id', 'is not a date of a series');
  end if;
  return array(
    select id from booking.reservation
    where tenant = p_tenant and series_id = this.series_id
      and (id = p_id or starts_at >= this.starts_at and booking.status_v5(held_until, cancelled_at, null) <> 'cancelled')
    order by id + 0);  -- plain "id" would tempt the planner to walk all of the tenant's IDs
end $$;
COMMENT ON FUNCTION booking.following_ids_v5(p_tenant text, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_by_room_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.free_ranges_reply_v5(booking.search_draft_v5(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now, p_by_room => true)
$$;
COMMENT ON FUNCTION booking.free_by_room_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_in_block_v5(need booking.need_v5, first integer, past integer, as_of timestamp with time zone, planned booking.rectangle_v5[]) RETURNS int4multirange
    LANGUAGE plpgsql STABLE
    AS $$
declare
  since constant timestamptz := need.starts_at;
  until constant timestamptz := need.ends_at;
  free  int4multirange;
begin
  select multirange(int4range(first, past)) - coalesce(range_agg(int4range(x.first_place, x.end_place)), '{}') into free
  from booking.span_reach_v5(since) reach, lateral (
    select first_place, end_place from booking.reservation_stock
    where stock = need.stock and tenant = need.tenant and block >= 0 and block = first / booking.block_size_v5() and span = reach.span
      and starts_at >= reach.earliest and starts_at < until and ends_at > since
      and (first_place < past and end_place > first and booking.live_v5(true, held_until, as_of)) is true
    offset 0) x;
  if planned is not null and not isempty(free) then
    select free - coalesce(range_agg(int4range(first_place, end_place)), '{}') into free
    from booking.planned_near_v5(need, planned) where first_place < past and end_place > first;
  end if;
  return free;
end $$;
COMMENT ON FUNCTION booking.free_in_block_v5(need booking.need_v5, first integer, past integer, as_of timestamp with time zone, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_ranges_reply_v5(r booking.draft_v5, p_rooms text[], p_now bigint, p_by_room boolean) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  rooms constant text[] := booking.rooms_named_v5(r.tenant, r.pool, p_rooms);
  as_of constant timestamptz := booking.clock_v5(booking.instant_v5(p_now));
begin
  if rooms is null then
    return booking.refusal_v5('unknown_pool', json_build_object('pool', r.pool));
  end if;
  return json_build_object('ok', (
    with busy as (
      -- Widening what is booked by the searcher's buffer leaves the ranges that it can book.
      select case when p_by_room then wanted.room else '' end as name,
        range_agg(tstzrange(booked.starts_at - after, booked.ends_at + before)) filter (where booked.reservation_id <> coalesce(r.id, 0)) as ranges
      from (
        select room, before, after, r.starts_at - before as starts_at, r.ends_at + after as ends_at
        from unnest(rooms) room,
          booking.buffer_v5(r.room_buffers, room, 'before', r.buffer_before) before,
          booking.buffer_v5(r.room_buffers, room, 'after', r.buffer_after) after
        offset 0) wanted
      left join lateral (
        (select rr.reservation_id, rr.starts_at, rr.ends_at from booking.reservation_room rr
         where rr.tenant = r.tenant and rr.room = wanted.room and booking.live_v5(rr.active, rr.held_until, as_of)
           and rr.ends_at > wanted.starts_at and rr.ends_at < wanted.ends_at
         order by rr.ends_at)
        union all
        select last.* from (
          select rr.reservation_id, rr.starts_at, rr.ends_at, booking.live_v5(rr.active, rr.held_until, as_of) as live
          from booking.reservation_room rr
          where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at >= wanted.ends_at
          order by rr.ends_at limit 1) next, lateral (
            select next.reservation_id, next.starts_at, next.ends_at where next.live
            union all
            select * from booking.live_rows_v5(r.tenant, wanted.room, wanted.ends_at - interval '1 microsecond', wanted.ends_at, as_of)
            where not next.live) last
      ) booked on true
      group by 1
    )
    select json_object_agg(name, array(
      select booking.range_json_v5(lower(gap), upper(gap))
      from unnest(multirange(tstzrange(r.starts_at, r.ends_at)) - coalesce(ranges, '{}')) gap))
    from busy));
end $$;
COMMENT ON FUNCTION booking.free_ranges_reply_v5(r booking.draft_v5, p_rooms text[], p_now bigint, p_by_room boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_rooms_reply_v5(r booking.draft_v5, p_rooms text[], p_now bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  candidates constant text[] := booking.rooms_named_v5(r.tenant, r.pool, p_rooms);
begin
  if candidates is null then
    return booking.refusal_v5('unknown_pool', json_build_object('pool', r.pool));
  end if;
  return json_build_object('ok', booking.all_free_rooms_v5(r, candidates, null, booking.own_ids_v5(r), booking.instant_v5(p_now)));
end $$;
COMMENT ON FUNCTION booking.free_rooms_reply_v5(r booking.draft_v5, p_rooms text[], p_now bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_rooms_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.free_rooms_reply_v5(booking.search_draft_v5(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now)
$$;
COMMENT ON FUNCTION booking.free_rooms_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_strips_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[]) RETURNS TABLE(places int4range, during tstzrange)
    LANGUAGE plpgsql STABLE
    AS $$
declare
  top   constant integer := s.highest_capacity;
  taken booking.gap_v5[];
  edges integer[];
begin
  -- Neighbours with one range count as one, which leaves little of a rush.
  taken := array(
    select row(lower(part), least(upper(part), top), starts_at, ends_at, 0, 0)::booking.gap_v5 from (
      select starts_at, ends_at, unnest(range_agg(int4range(first_place, end_place))) as part from (
        select first_place, end_place, starts_at, ends_at from booking.rectangles_near_v5(need, as_of)
        union all
        select first_place, end_place, starts_at, ends_at from booking.planned_near_v5(need, planned)) both_kinds
      where first_place < top group by starts_at, ends_at) merged);
  edges := array(
    select unnest(array[first_place, end_place]) from unnest(taken)
    union select generate_series(0, s.capacity, booking.lane_width_v5(s))
    union values (s.capacity), (top)
    order by 1);
  return query
    select int4range(edges[strip], edges[strip + 1]), unnest(multirange(tstzrange(need.starts_at, need.ends_at)) - range_agg(busy))
    from (
      select generate_series(width_bucket(first_place, edges), width_bucket(end_place - 1, edges)), tstzrange(starts_at, ends_at)
      from unnest(taken)
      union all
      select generate_series(1, cardinality(edges) - 1), 'empty') pieces (strip, busy)
    group by strip;
end $$;
COMMENT ON FUNCTION booking.free_strips_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.free_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.free_ranges_reply_v5(booking.search_draft_v5(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now, p_by_room => false)
$$;
COMMENT ON FUNCTION booking.free_v5(p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details booking.details_v5, p_ignore bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.fullest_instant_v5(need booking.need_v5, as_of timestamp with time zone, planned booking.rectangle_v5[], OUT booked integer, OUT instant timestamp with time zone) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
declare
  since constant timestamptz := need.starts_at;
  until constant timestamptz := need.ends_at;
  own   constant bigint := coalesce(need.reservation_id, 0);
begin
  select sum(sum(change)) over (order by at), at into booked, instant
  from (
    select x.* from booking.span_reach_v5(since) s, lateral (
      select starts_at, ends_at, sum(end_place - first_place) as quantity from booking.reservation_stock
      where stock = need.stock and tenant = need.tenant and first_place >= 0 and span = s.span
        and starts_at >= s.earliest and starts_at < until and ends_at > since
        and booking.live_v5(true, held_until, as_of) and (reservation_id <> own) is true
      group by starts_at, ends_at) x  -- in the index's order, so a rush for one time needs no sort
    union all
    select starts_at, ends_at, end_place - first_place from booking.planned_near_v5(need, planned)
  ) taken, lateral (values (greatest(starts_at, since), quantity), (ends_at, -quantity)) changes (at, change)
  group by at order by 1 desc, at limit 1;
  booked := coalesce(booked, 0);
  instant := coalesce(instant, since);
end $$;
COMMENT ON FUNCTION booking.fullest_instant_v5(need booking.need_v5, as_of timestamp with time zone, planned booking.rectangle_v5[], OUT booked integer, OUT instant timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.get_pool_v5(p_tenant text, p_pool text) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
begin
  return coalesce((select json_build_object('ok', rooms) from booking.pool where tenant = p_tenant and name = p_pool),
    booking.refusal_v5('unknown_pool', json_build_object('pool', p_pool)));
end $$;
COMMENT ON FUNCTION booking.get_pool_v5(p_tenant text, p_pool text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.get_stock_v5(p_tenant text, p_stock text) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
begin
  return coalesce((select json_build_object('ok', capacity) from booking.stock where tenant = p_tenant and name = p_stock),
    booking.refusal_v5('unknown_stock', json_build_object('stock', p_stock)));
end $$;
COMMENT ON FUNCTION booking.get_stock_v5(p_tenant text, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.get_v5(p_tenant text, p_now bigint, p_id bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  reservation json := booking.reservation_json_v5(p_tenant, p_id, booking.clock_v5(booking.instant_v5(p_now)));
begin
  if reservation is null then
    return booking.refusal_v5('not_found', booking.id_facts_v5(p_id));
  end if;
  return json_build_object('ok', reservation);
end $$;
COMMENT ON FUNCTION booking.get_v5(p_tenant text, p_now bigint, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.glance_at_places_v5(need booking.need_v5, as_of timestamp with time zone) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  glances constant integer := 3;
  s       booking.stock;
  width   integer;
  place   integer;
  free    int4multirange;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  width := booking.lane_width_v5(s);
  if not found or need.quantity > least(width, s.capacity) or need.starts_at < s.lowered_at then
    return null;
  end if;
  for glance in 1 .. glances loop
    place := floor(random() * s.capacity);
    -- The part of that place's lane that lies in its block.
    free := booking.free_in_block_v5(need, greatest(place - place % width, place - place % booking.block_size_v5()),
      least(place - place % width + width, place - place % booking.block_size_v5() + booking.block_size_v5(), s.capacity), as_of, null);
    continue when isempty(free) or not free @> int4range(lower(free), lower(free) + need.quantity);
    continue when not booking.try_mark_v5(booking.mark_v5(s.tenant, s.name, place / width, null));
    perform booking.try_mark_v5(booking.mark_v5(s.tenant, s.name, place / width, need.starts_at));
    return array[booking.rectangle_for_v5(need, lower(free), lower(free) + need.quantity, need.ends_at)];
  end loop;
  return null;
end $$;
COMMENT ON FUNCTION booking.glance_at_places_v5(need booking.need_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.has_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], wanted integer, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  free refcursor := booking.open_free_rooms_v5(r, candidates, avoid, '{}'::bigint[], as_of);
begin
  move relative wanted from free;
  close free;
  return found;
end $$;
COMMENT ON FUNCTION booking.has_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], wanted integer, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.has_outside_keys_v5() RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'on'
    AS $$
declare
  ours constant oid[] := array(
    select c.oid from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = 'booking' and relname = any (booking.tables_v5()));
begin
  return exists (select from pg_constraint where confrelid = any (ours) and conrelid <> all (ours));
end $$;
COMMENT ON FUNCTION booking.has_outside_keys_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.has_rival_v5(c booking.caller_v5, r booking.draft_v5, p_room text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
  claim   constant booking.claim_v5 := (booking.claims_of_v5(r, array[p_room], booking.clock_v5(c.frozen_now)))[1];
  own_id  constant bigint := coalesce(r.id, -pg_backend_pid());
  context text;
begin
  perform booking.limit_wait_v5(c.wait, 'probing');
  insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from, held_until, version)
  values (r.tenant, own_id, p_room, claim.starts_at, claim.ends_at, claim.live_from, claim.held_until, claim.version)
  on conflict on constraint no_overlap do nothing;
  if not found and r.id is null then  -- the rival has committed since the search. A move may meet rows that are moving too.
    return true;
  end if;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' or foreign_key_violation then
    return false;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    return booking.cause_of_timeout_v5(context) = 'rival';
end $$;
COMMENT ON FUNCTION booking.has_rival_v5(c booking.caller_v5, r booking.draft_v5, p_room text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.history_v5(p_tenant text, p_id bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  r           booking.reservation;
  first_stock text;
  past        json[];
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return booking.refusal_v5('not_found', booking.id_facts_v5(p_id));
  end if;
  first_stock := coalesce((
    select stock from booking.past_version where tenant = p_tenant and reservation_id = p_id and stock is not null order by version limit 1),
    r.stock);
  past := array(
    select booking.entry_json_v5(event, happened_at, actor, reason, version, rooms, starts_at, ends_at, coalesce(stock, first_stock), quantity)
    from booking.past_version where tenant = p_tenant and reservation_id = p_id order by version);
  return json_build_object('ok', past || booking.entry_json_v5(booking.latest_event_v5(r.last_event, r.held_until),
    coalesce(r.changed_at, r.created_at), r.actor, r.reason, r.version, booking.rooms_of_v5(booking.draft_of_v5(r)), r.starts_at, r.ends_at, r.stock, r.quantity));
end $$;
COMMENT ON FUNCTION booking.history_v5(p_tenant text, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.holds_advisory_lock_v5(key bigint) RETURNS boolean
    LANGUAGE sql
    AS $$
  select exists (select from pg_locks where locktype = 'advisory' and pid = pg_backend_pid() and objsubid = 1 and (classid::bigint << 32 | objid::bigint) = key)
$$;
COMMENT ON FUNCTION booking.holds_advisory_lock_v5(key bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.id_facts_v5(id bigint) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id)
$$;
COMMENT ON FUNCTION booking.id_facts_v5(id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.in_claim_order_v5(claims booking.claim_v5[]) RETURNS SETOF booking.claim_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select * from unnest(claims) order by tenant collate "C", room, starts_at
$$;
COMMENT ON FUNCTION booking.in_claim_order_v5(claims booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.in_room_order_v5(rooms text[]) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return array(select unnest(rooms) collate "C" order by 1);
end $$;
COMMENT ON FUNCTION booking.in_room_order_v5(rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.in_scope_v5(scope text, tenant text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select scope = '' or scope = tenant
$$;
COMMENT ON FUNCTION booking.in_scope_v5(scope text, tenant text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.insert_claims_v5(p_tenant text, p_claims booking.claim_v5[], p_new_ids bigint[] DEFAULT NULL::bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  mark_starts constant boolean := booking.marks_starts_v5(cardinality(p_claims));
  inserted    integer;
  lost        booking.claim_v5;
begin
  insert into booking.reservation_room (
    tenant, reservation_id, room, starts_at, ends_at, live_from, held_until, version, active, pool)
  select booking.tenant_of_v5(p_tenant, tenant), booking.stored_id_v5(reservation_id, draft_number, p_new_ids),
    room, starts_at, ends_at, live_from, held_until, version, active, pool
  from booking.in_claim_order_v5(p_claims)
  where booking.leave_marks_v5(tenant, room, 0, case when mark_starts then starts_at end)
  on conflict on constraint no_overlap do nothing;
  get diagnostics inserted = row_count;
  if inserted = cardinality(p_claims) and not booking.distributed() then
    return;
  end if;
  -- Citus counts the rows that ON CONFLICT skipped as inserted, so there this always runs.
  select * into lost from booking.in_claim_order_v5(p_claims) claim
  where not exists (
    select from booking.reservation_room rr
    where rr.tenant = booking.tenant_of_v5(p_tenant, claim.tenant)
      and rr.reservation_id = booking.stored_id_v5(claim.reservation_id, claim.draft_number, p_new_ids)
      and rr.room = claim.room and rr.version = claim.version
    offset 0);
  if found then
    perform booking.try_again_v5(booking.refusal_v5('already_booked', booking.blocker_json_v5(lost.room, 0, lost.starts_at, lost.ends_at)));
  end if;
end $$;
COMMENT ON FUNCTION booking.insert_claims_v5(p_tenant text, p_claims booking.claim_v5[], p_new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.insert_drafts_v5(p_tenant text, p_drafts booking.draft_v5[], p_choices jsonb[] DEFAULT NULL::jsonb[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
  ids bigint[];
begin
  with stored as (
    insert into booking.reservation (
      tenant, starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until,
      stock, quantity, pool, choice, series_id, series_skipped, last_event, changed_at, actor, reason,
      title, owner, ref, metadata, idempotency_key, request_digest, sorted_digest)
    select
      booking.tenant_of_v5(p_tenant, tenant), starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until,
      stock, quantity, pool, case when held_until is not null then p_choices[wish_number] end,
      series_id, series_skipped, last_event, changed_at, actor, reason,
      coalesce((details).title, ''), coalesce((details).owner, ''), (details).ref, (details).metadata::json,
      (details).key, (details).digest, (details).sorted_digest
    from unnest(p_drafts)
    on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
    returning id)
  select array(select id from stored) into ids;
  if cardinality(ids) < cardinality(p_drafts) then
    perform booking.try_again_v5(booking.refusal_v5('busy'));
  end if;
  return ids;
end $$;
COMMENT ON FUNCTION booking.insert_drafts_v5(p_tenant text, p_drafts booking.draft_v5[], p_choices jsonb[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.insert_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  lost     booking.rectangle_v5[];
  x        booking.rectangle_v5;
  previous booking.rectangle_v5;
begin
  if booking.looks_for_deadlock_v5(c.wait) then
    perform booking.await_rectangles_v5(c, rectangles, new_ids);
  end if;
  perform booking.limit_wait_v5(c.wait, 'holding');
  lost := booking.store_rectangles_v5(c, rectangles, new_ids);
  while lost is not null loop
    c.wait := booking.after_setback_v5(c.wait, 'loss', null, clock_timestamp());
    perform booking.refuse_with_v5(booking.final_refusal_v5(c.wait, about, booking.refusal_v5('busy', about))) from json_build_object('stock', lost[1].stock) about;
    perform booking.limit_wait_v5(c.wait, 'holding');
    lost := booking.replace_rectangles_v5(c, lost, new_ids);
  end loop;
  foreach x in array rectangles loop
    continue when x.stock = previous.stock and x.tenant = previous.tenant;
    perform booking.require_stock_kept_v5(x.tenant, x.stock);
    previous := x;
  end loop;
  if booking.looks_for_deadlock_v5(c.wait) then  -- for the rooms that follow
    perform booking.limit_wait_v5(c.wait, 'chosen');
  end if;
end $$;
COMMENT ON FUNCTION booking.insert_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.insert_second_part_v5(c booking.caller_v5, r booking.draft_v5, as_of timestamp with time zone) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
  whole  booking.reservation;
  new_id bigint;
begin
  select * into whole from booking.reservation where tenant = c.tenant and id = r.id;
  r.details := json_populate_record(null::booking.details_v5, booking.details_json_v5(whole));
  r.created_at := whole.created_at;
  r.series_id := whole.series_id;
  r.wish_number := 1;
  r.last_event := 'split';
  r.changed_at := as_of;
  r.actor := c.actor;
  r.reason := c.reason;
  new_id := (booking.insert_drafts_v5(c.tenant, array[r], array[whole.choice]))[1];
  perform booking.remember_split_v5(c.tenant, whole.ref collate "default", r.id, new_id);
  return new_id;
end $$;
COMMENT ON FUNCTION booking.insert_second_part_v5(c booking.caller_v5, r booking.draft_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.insert_winners_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[], verdicts booking.verdict_v5[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
  -- An insert can wait for a rival's key as it can for a room, so keys too are taken in a fixed order, to avoid deadlock.
  winners    constant integer[] := array(
    select number from unnest(drafts) where verdicts[number].reply is null and verdicts[number].twin is null
    order by tenant collate "C", (details).key collate "C", number);
  rectangles booking.rectangle_v5[];
  picked     booking.claim_v5[];
  claims     booking.claim_v5[];
  stored     bigint[];
  ids        bigint[] := array_fill(null::bigint, array[cardinality(drafts)]);
begin
  if cardinality(winners) = 0 then
    return null;
  end if;
  stored := booking.insert_drafts_v5(c.tenant, array(select drafts[n] from unnest(winners) n), array(select booking.choice_of_v5(wish) from unnest(wishes) wish
    where exists (select from unnest(drafts) where held_until is not null and pool is not null)));
  for i in 1 .. cardinality(winners) loop
    ids[winners[i]] := stored[i];
  end loop;
  rectangles := array(select unnest(v.rectangles) from unnest(verdicts) v);
  if cardinality(rectangles) > 0 then
    perform booking.insert_rectangles_v5(c, rectangles, ids);
  end if;
  picked := booking.picked_claims_v5(drafts, verdicts, booking.clock_v5(c.frozen_now));
  claims := picked || array(select claim from unnest(named) claim where ids[draft_number] is not null);
  if cardinality(claims) > 0 then
    perform booking.claim_rooms_v5(c, claims, ids, picked => cardinality(picked) > 0);
  end if;
  return ids;
end $$;
COMMENT ON FUNCTION booking.insert_winners_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[], verdicts booking.verdict_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.instant_v5(microseconds bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select timestamptz 'epoch' + (microseconds / 1000000 * interval '1 second' + microseconds % 1000000 * interval '1 microsecond')
$$;
COMMENT ON FUNCTION booking.instant_v5(microseconds bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_blank_v5(notice anyelement) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select notice.title = '' and notice.owner = '' and notice.ref is null and notice.metadata is null
$$;
COMMENT ON FUNCTION booking.is_blank_v5(notice anyelement) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_displaced_v5(r booking.draft_v5, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
begin
  return booking.find_conflicts_v5(r.tenant, booking.claims_of_v5(r, booking.rooms_of_v5(r), as_of), array[r.id]) is not null
    or coalesce(r.quantity > (booking.capacity_left_v5(
      booking.need_of_v5(r), (select s from booking.stock s where tenant = r.tenant and name = r.stock), as_of, null)).quantity, false);
end $$;
COMMENT ON FUNCTION booking.is_displaced_v5(r booking.draft_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_half_spent_v5(since timestamp with time zone, held_until timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$
  select held_until - since >= interval '10 ms' and clock_timestamp() > since + (held_until - since) / 2
$$;
COMMENT ON FUNCTION booking.is_half_spent_v5(since timestamp with time zone, held_until timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_marked_v5(mark integer) RETURNS boolean
    LANGUAGE sql
    AS $$
  select not (pg_try_advisory_lock_shared(booking.mark_class_v5(), mark) and pg_advisory_unlock_shared(booking.mark_class_v5(), mark))
$$;
COMMENT ON FUNCTION booking.is_marked_v5(mark integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_replay_v5(r booking.draft_v5, o booking.step_v5, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select case o.action
    when 'release' then booking.status_v5(r.held_until, r.cancelled_at, as_of) = 'cancelled'
    when 'cancel' then booking.status_v5(r.held_until, r.cancelled_at, as_of) = 'cancelled' and o.version is null
    when 'extend_hold' then false
    else booking.status_v5(r.held_until, r.cancelled_at, as_of) = 'confirmed' and o.version is null
  end
$$;
COMMENT ON FUNCTION booking.is_replay_v5(r booking.draft_v5, o booking.step_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.is_stray_v5(p_tenant text, s booking.source_v5, p_id bigint, p_ref text) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT
    AS $$
begin
  if p_id = any ((booking.remembered_v5(p_tenant, s, p_ref)).reservations) then
    return false;
  end if;
  return not exists (select from booking.sync_event where ref = p_ref and tenant = p_tenant and p_id = any (reservations));
end $$;
COMMENT ON FUNCTION booking.is_stray_v5(p_tenant text, s booking.source_v5, p_id bigint, p_ref text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.judge_order_v5(c booking.caller_v5, locked booking.draft_v5[], o booking.step_v5, as_of timestamp with time zone) RETURNS booking.draft_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  r        booking.draft_v5;
  ids      bigint[];
  n        integer := 0;
  changing booking.draft_v5[];
begin
  foreach r in array locked loop
    ids := ids || r.id;
  end loop;
  while n < cardinality(o.ids) loop
    n := n + 1;
    r := locked[array_position(ids, o.ids[n])];
    if r.id is null then
      perform booking.refuse_v5('not_found', booking.id_facts_v5(o.ids[n]));
    end if;
    perform booking.require_step_allowed_v5(c, r, o, as_of);
    changing[n] := case when not booking.is_replay_v5(r, o, as_of) then r end;
  end loop;
  return changing;
exception when sqlstate 'BK001' then
  if o.whole_order then
    perform booking.refuse_member_v5(n, sqlerrm::json);
  end if;
  raise;
end $$;
COMMENT ON FUNCTION booking.judge_order_v5(c booking.caller_v5, locked booking.draft_v5[], o booking.step_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.key_of_v5(r booking.draft_v5) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select quote_literal(r.tenant) || ' ' || (r.details).key
$$;
COMMENT ON FUNCTION booking.key_of_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lane_of_v5(s booking.stock, place integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select least(place / booking.lane_width_v5(s), 128)
$$;
COMMENT ON FUNCTION booking.lane_of_v5(s booking.stock, place integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lane_width_v5(s booking.stock) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select greatest((s.capacity + 127) / 128, 1)
$$;
COMMENT ON FUNCTION booking.lane_width_v5(s booking.stock) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.latest_event_v5(last_event text, held_until timestamp with time zone) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(last_event, case when held_until is null then 'booked' else 'held' end)
$$;
COMMENT ON FUNCTION booking.latest_event_v5(last_event text, held_until timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.least_doubtful_v5(c booking.caller_v5, r booking.draft_v5, seen text[], doubts integer[], wanted integer, rush integer) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  cleared  constant text[] := booking.cleared_after_all_v5(c, r, array(select seen[n] from unnest(array_positions(doubts, 2)) n), wanted, rush);
  shuffles constant boolean := (c.wait).timeouts + (c.wait).losses > 0;
begin
  return array(
    select room from (
      select room, rank, case when room = any (cleared) then 0 else doubt end as doubt
      from unnest(seen, doubts) with ordinality candidate (room, doubt, rank)) judged
    order by doubt, case when shuffles and doubt > 0 then random() end, rank limit wanted);
end $$;
COMMENT ON FUNCTION booking.least_doubtful_v5(c booking.caller_v5, r booking.draft_v5, seen text[], doubts integer[], wanted integer, rush integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.leave_marks_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$
  select num_nulls(booking.try_mark_v5(booking.mark_v5(tenant, name, lane, null)), booking.try_mark_v5(booking.mark_v5(tenant, name, lane, starts_at))) = 0
$$;
COMMENT ON FUNCTION booking.leave_marks_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.left_v5(p_tenant text, p_now bigint, p_stock text, p_pool text, p_rooms text[], p_starts bigint[], p_ends bigint[], p_details booking.details_v5, p_ignore bigint, p_ignore_allotments boolean) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  as_of      constant timestamptz := booking.clock_v5(booking.instant_v5(p_now));
  candidates constant text[] := booking.rooms_named_v5(p_tenant, p_pool, p_rooms);
  s          booking.stock;
  r          booking.draft_v5;
  counts     integer[] := '{}'::integer[];
begin
  select * into s from booking.stock where tenant = p_tenant and name = p_stock;
  if p_stock is null and candidates is null then
    return booking.refusal_v5('unknown_pool', json_build_object('pool', p_pool));
  elsif p_stock is not null and not found then
    return booking.refusal_v5('unknown_stock', json_build_object('stock', p_stock));
  end if;
  for n in 1 .. cardinality(p_starts) loop
    r := booking.search_draft_v5(p_tenant, p_pool, p_starts[n], p_ends[n], p_details, p_ignore);
    r.stock := p_stock;
    counts := counts || case when p_stock is null then cardinality(booking.all_free_rooms_v5(r, candidates, null, booking.own_ids_v5(r), as_of))
      else booking.quantity_left_v5(booking.need_of_v5(r), s, as_of, p_ignore_allotments) end;
  end loop;
  return json_build_object('ok', counts);
end $$;
COMMENT ON FUNCTION booking.left_v5(p_tenant text, p_now bigint, p_stock text, p_pool text, p_rooms text[], p_starts bigint[], p_ends bigint[], p_details booking.details_v5, p_ignore bigint, p_ignore_allotments boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.length_of_run_v5(drafts booking.draft_v5[], turns integer[], turn integer) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  first  constant booking.draft_v5 := drafts[turns[turn]];
  next   booking.draft_v5;
  length integer := 1;
begin
  while turn + length <= cardinality(turns) loop
    next := drafts[turns[turn + length]];
    exit when not booking.want_the_same_v5(first, next);
    length := length + 1;
  end loop;
  return length;
end $$;
COMMENT ON FUNCTION booking.length_of_run_v5(drafts booking.draft_v5[], turns integer[], turn integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lifetime_start_v5(as_of timestamp with time zone, held_until timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select least(as_of, held_until - interval '1 microsecond')
$$;
COMMENT ON FUNCTION booking.lifetime_start_v5(as_of timestamp with time zone, held_until timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lift_allotments_v5(p_tenant text, p_stock text, during tstzrange) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  a booking.allotment_v5;
begin
  for a in select * from unnest(booking.allotments_near_v5(p_tenant, p_stock, lower(during), upper(during))) loop
    delete from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at = a.ends_at;
    continue when during @> tstzrange(a.starts_at, a.ends_at);
    insert into booking.allotment (tenant, stock, starts_at, ends_at, quantity)
    select p_tenant, p_stock, lower(rest), upper(rest), a.quantity from unnest(multirange(tstzrange(a.starts_at, a.ends_at)) - multirange(during)) rest;
  end loop;
end $$;
COMMENT ON FUNCTION booking.lift_allotments_v5(p_tenant text, p_stock text, during tstzrange) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lift_rectangles_v5(p_tenant text, r booking.draft_v5) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  need       booking.need_v5 := booking.need_of_v5(r);
  old        record;
  rectangles booking.rectangle_v5[];
begin
  for old in
    delete from booking.reservation_stock where tenant = p_tenant and reservation_id = r.id returning first_place, end_place, starts_at, ends_at
  loop
    need.starts_at := old.starts_at;
    rectangles := rectangles || booking.rectangle_for_v5(need, old.first_place, old.end_place, old.ends_at);
  end loop;
  return rectangles;
end $$;
COMMENT ON FUNCTION booking.lift_rectangles_v5(p_tenant text, r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.limit_wait_v5(w booking.wait_v5, manner text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  slice constant interval := booking.next_slice_v5(w, manner, clock_timestamp(), current_setting('deadlock_timeout')::interval);
begin
  perform set_config('lock_timeout', greatest(1, ceil(date_part('epoch', slice) * 1000))::text, true);
end $$;
COMMENT ON FUNCTION booking.limit_wait_v5(w booking.wait_v5, manner text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.limits_of_v5(need booking.need_v5) RETURNS booking.allotment_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  limits  booking.allotment_v5[] := booking.allotments_near_v5(need.tenant, need.stock, need.starts_at, need.ends_at);
  stopped tstzmultirange;
begin
  select stops * multirange(tstzrange(need.starts_at, need.ends_at)) into stopped from booking.stock where tenant = need.tenant and name = need.stock;
  if not isempty(stopped) then
    limits := limits || array(select row(need.tenant, need.stock, lower(stop), upper(stop), 0)::booking.allotment_v5 from unnest(stopped) stop);
  end if;
  return limits;
end $$;
COMMENT ON FUNCTION booking.limits_of_v5(need booking.need_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_owner_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts_v5(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and owner = f.owner and owner <> '' and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
COMMENT ON FUNCTION booking.list_by_owner_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_ref_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and ref = f.ref and (starts_at, id) > (f.after_start, f.after_id)
      and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.series_id is null or series_id = f.series_id)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;
COMMENT ON FUNCTION booking.list_by_ref_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_room_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  first_instant constant timestamptz := greatest(f.starts_at, f.after_start);
  horizon       constant timestamptz := f.ends_at + interval '3 hours';
begin
  return array(
    with matching as not materialized (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
    ), in_room as not materialized (
      select * from booking.reservation_room where tenant = f.tenant and room = f.room
    ), confirmed as not materialized (
      select * from in_room where active and held_until is null
    ), unconfirmed as not materialized (
      select reservation_id, starts_at, booking.span(starts_at, ends_at) as span
      from in_room where not active or held_until is not null
    ), candidates as (
      -- Confirmed rows are disjoint, so they end in the order in which they start. As in live_rows,
      -- one that ends beyond the horizon can be in the window only if it is the first long one.
      (select reservation_id from confirmed
       where ends_at > first_instant and ends_at <= horizon and 'confirmed' = any (coalesce(f.statuses, '{confirmed}'))
       -- Read one extra row: the first may reach the window only with its buffer, or be the row at the cursor.
       order by ends_at limit f.page_size + 1)
      union
      (select reservation_id from confirmed where ends_at - starts_at > interval '3 hours' and ends_at > horizon order by held_until, ends_at limit 1)
      union
      -- Holds and ended reservations may overlap, and buffers may put their rows out
      -- of order. A page's worth of matches still says how far there is to read.
      select near.reservation_id from (
        select span, booking.earliest_start_v5(span, first_instant) as earliest from booking.spans_v5() span offset 0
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
COMMENT ON FUNCTION booking.list_by_room_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_series_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select id from booking.reservation r
    where tenant = f.tenant and series_id = f.series_id
      and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      and (f.room is null or (
        select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
    order by starts_at, id limit f.page_size);
end $$;
COMMENT ON FUNCTION booking.list_by_series_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_stock_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts_v5(f) s, lateral (
      select id, starts_at from booking.reservation r
      where tenant = f.tenant and stock = f.stock and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
        and (f.room is null or (
          select true from booking.reservation_room where tenant = f.tenant and reservation_id = r.id and room = f.room limit 1))
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
COMMENT ON FUNCTION booking.list_by_stock_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_by_window_v5(f booking.filter_v5) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select page.id from booking.span_starts_v5(f) s, lateral (
      select id, starts_at from booking.reservation
      where tenant = f.tenant and booking.span(starts_at, ends_at) = s.span
        and (starts_at, id) > (s.after_start, s.after_id) and starts_at < f.ends_at
        and booking.matches_filter_v5(f, id, starts_at, ends_at, owner, stock, held_until, cancelled_at)
      order by starts_at, id limit f.page_size) page
    order by page.starts_at, page.id limit f.page_size);
end $$;
COMMENT ON FUNCTION booking.list_by_window_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.list_v5(p_tenant text, p_now bigint, p_room text, p_owner text, p_ref text, p_stock text, p_series bigint, p_statuses text[], p_starts_at bigint, p_ends_at bigint, p_after_start bigint, p_after_id bigint, p_limit integer) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  f booking.filter_v5;
begin
  f.tenant := p_tenant;
  f.room := p_room;
  f.owner := p_owner;
  f.ref := p_ref;
  f.stock := p_stock;
  f.series_id := p_series;
  f.statuses := p_statuses;
  f.starts_at := coalesce(booking.instant_v5(p_starts_at), '-infinity');
  f.ends_at := coalesce(booking.instant_v5(p_ends_at), 'infinity');
  f.after_start := coalesce(booking.instant_v5(p_after_start), '-infinity');
  f.after_id := coalesce(p_after_id, 0);
  f.page_size := p_limit;
  f.as_of := booking.clock_v5(booking.instant_v5(p_now));
  return json_build_object('ok', booking.reservations_json_v5(p_tenant, case
    when p_ref is not null then booking.list_by_ref_v5(f)
    when p_series is not null then booking.list_by_series_v5(f)
    when p_owner is not null then booking.list_by_owner_v5(f)
    when p_stock is not null then booking.list_by_stock_v5(f)
    when p_room is not null then booking.list_by_room_v5(f)
    else booking.list_by_window_v5(f)
  end, f.as_of));
end $$;
COMMENT ON FUNCTION booking.list_v5(p_tenant text, p_now bigint, p_room text, p_owner text, p_ref text, p_stock text, p_series bigint, p_statuses text[], p_starts_at bigint, p_ends_at bigint, p_after_start bigint, p_after_id bigint, p_limit integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.live_rows_v5(p_tenant text, p_room text, p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_as_of timestamp with time zone) RETURNS TABLE(reservation_id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone)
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
      -- As a plain comparison, this would let the planner read all the room's holds from reservation_room_unconfirmed.
      (select * from long where (held_until, ends_at) > (p_as_of, 'infinity') order by held_until, ends_at)
    ) near
    where starts_at < p_ends_at and booking.live_v5(active, held_until, p_as_of);
end $$;
COMMENT ON FUNCTION booking.live_rows_v5(p_tenant text, p_room text, p_starts_at timestamp with time zone, p_ends_at timestamp with time zone, p_as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.live_v5(active boolean, held_until timestamp with time zone, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select active and (held_until is null or held_until > as_of)
$$;
COMMENT ON FUNCTION booking.live_v5(active boolean, held_until timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_allotments_v5(c booking.caller_v5, p_tenant text, p_stock text, wanted booking.allotment_v5[], keys bigint[]) RETURNS booking.allotment_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  goes_on boolean := booking.out_of_time_v5(c.wait) or booking.change_is_waiting_v5(keys);  -- for as long as it need not wait
  a       booking.allotment_v5;
  ends    timestamptz[];
  missed  booking.allotment_v5[];
begin
  foreach a in array wanted loop
    continue when a.quantity = 0;
    if goes_on then
      perform from booking.allotment where stock = p_stock and tenant = p_tenant and ends_at = a.ends_at for no key update skip locked;
      goes_on := found or booking.out_of_time_v5(c.wait);
      if goes_on and not found then
        missed := missed || a;
        continue;
      end if;
    end if;
    ends := ends || a.ends_at;
  end loop;
  if ends is not null then
    update booking.allotment set starts_at = starts_at
    where stock = p_stock and tenant = p_tenant and ends_at between ends[1] and ends[cardinality(ends)] and (ends_at in (select unnest(ends))) is true;
    if not goes_on and (c.wait).losses < booking.brief_tries_v5() and booking.change_is_waiting_v5(keys) then
      perform booking.try_again_v5(booking.busy_stock_v5(null, p_stock));
    end if;
  end if;
  return missed;
end $$;
COMMENT ON FUNCTION booking.lock_allotments_v5(c booking.caller_v5, p_tenant text, p_stock text, wanted booking.allotment_v5[], keys bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_following_dates_v5(c booking.caller_v5, p_id bigint, statuses text[], OUT dates booking.draft_v5[], OUT as_of timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  locked constant booking.draft_v5[] := booking.lock_reservations_v5(c.tenant, booking.following_ids_v5(c.tenant, p_id));
  -- Whoever held those locks may have moved dates past this one, or cancelled or purged some.
  ids    constant bigint[] := booking.following_ids_v5(c.tenant, p_id);
  missed constant bigint[] := array(select unnest(ids) except select id from unnest(locked));
begin
  if missed <> '{}' then
    perform booking.try_again_v5(booking.refusal_v5('busy', booking.id_facts_v5(p_id)));
  end if;
  as_of := booking.clock_v5(c.frozen_now);
  dates := array(
    select d from unnest(locked) d
    where d.id = any (ids) and booking.status_v5(d.held_until, d.cancelled_at, as_of) = any (statuses) order by d.starts_at, d.id);
end $$;
COMMENT ON FUNCTION booking.lock_following_dates_v5(c booking.caller_v5, p_id bigint, statuses text[], OUT dates booking.draft_v5[], OUT as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_reservation_v5(p_tenant text, p_id bigint) RETURNS booking.draft_v5
    LANGUAGE plpgsql
    AS $$
declare
  stored booking.reservation;
begin
  select * into stored from booking.reservation where tenant = p_tenant and id = p_id for no key update;
  if not found then
    perform booking.refuse_v5('not_found', booking.id_facts_v5(p_id));
  end if;
  return booking.draft_of_v5(stored);
end $$;
COMMENT ON FUNCTION booking.lock_reservation_v5(p_tenant text, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_reservations_v5(p_tenant text, p_ids bigint[]) RETURNS booking.draft_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  wanted bigint;
  stored booking.reservation;
  r      booking.draft_v5;
  locked booking.draft_v5[] := '{}'::booking.draft_v5[];
  bytes  bigint := 0;
begin
  foreach wanted in array case when cardinality(p_ids) > 1 then array(select unnest(p_ids) order by 1) else p_ids end loop
    select * into stored from booking.reservation where tenant = p_tenant and id = wanted for no key update;
    continue when not found;
    r := booking.draft_of_v5(stored);
    r.number := cardinality(locked) + 1;
    locked := locked || r;
    bytes := bytes + coalesce(pg_column_size(r.room_buffers), 0);
    if bytes > booking.max_loaded_bytes_v5() then
      perform booking.refuse_invalid_v5(null, 'RoomBuffers', 'of these reservations come to more than 32 MiB; change fewer in one call');
    end if;
  end loop;
  return locked;
end $$;
COMMENT ON FUNCTION booking.lock_reservations_v5(p_tenant text, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_stock_row_v5(p_tenant text, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform from booking.stock where tenant = p_tenant and name = p_name for no key update;
  if not found then
    perform booking.refuse_v5('unknown_stock', json_build_object('stock', p_name));
  end if;
end $$;
COMMENT ON FUNCTION booking.lock_stock_row_v5(p_tenant text, p_name text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), json_populate_record(null::booking.lock_sync_v5, p_input))
$$;
COMMENT ON FUNCTION booking.lock_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lock_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_ids)::booking.lock_v5)
$$;
COMMENT ON FUNCTION booking.lock_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.looks_for_deadlock_v5(w booking.wait_v5) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select w.phase = 'long'
$$;
COMMENT ON FUNCTION booking.looks_for_deadlock_v5(w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.lowering_v5(s booking.stock) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  places  constant int4range := int4range(s.capacity, s.highest_capacity);
  need    constant booking.need_v5 := booking.need_like_v5(booking.closure_v5(s.tenant, s.name, places, booking.all_time_v5()), s.lowered_at, upper(booking.all_time_v5()));
  fullest constant record := booking.fullest_instant_v5(need, s.lowered_at, null);
  last    timestamptz;
begin
  if fullest.booked > s.capacity then
    if booking.snapshot_may_be_stale_v5() then
      perform booking.require_stock_current_v5(need, s.lowered_at);
    end if;
    perform booking.refuse_v5('below_booked',
      json_build_object('stock', s.name, 'booked', fullest.booked, 'at', booking.micros_v5(fullest.instant)));
  end if;
  select greatest(max(ends_at), s.lowered_at) into last from booking.rectangles_near_v5(need, s.lowered_at);
  return array(
    select booking.closure_v5(s.tenant, s.name, places, during)
    from unnest(array[tstzrange(last, need.ends_at), tstzrange(s.lowered_at, last)]) during where not isempty(during));
end $$;
COMMENT ON FUNCTION booking.lowering_v5(s booking.stock) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.mark_chosen_v5(r booking.draft_v5, rooms text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  mark_starts constant boolean := booking.marks_starts_v5(cardinality(rooms));
  room        text;
begin
  foreach room in array rooms loop
    continue when booking.leave_marks_v5(r.tenant, room, 0, case when mark_starts then booking.claim_start_v5(r, room) end);  -- cheaper than PERFORM
  end loop;
end $$;
COMMENT ON FUNCTION booking.mark_chosen_v5(r booking.draft_v5, rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.mark_class_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select x'626f6f6b'::integer
$$;
COMMENT ON FUNCTION booking.mark_class_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.mark_places_v5(s booking.stock, free int4multirange, wanted integer, starts_at timestamp with time zone) RETURNS int4multirange
    LANGUAGE plpgsql
    AS $$
declare
  width  constant integer := booking.lane_width_v5(s);
  onward constant int4multirange := multirange(int4range(lower(free) + floor(random() * (upper(free) - lower(free)))::integer, null));
  lane   integer;
  part   int4multirange;
  marked int4multirange := '{}'::int4multirange;
begin
  while wanted > 0 and not isempty(free) loop
    lane := coalesce(lower(free * onward), lower(free)) / width;
    part := free * multirange(int4range(lane * width, (lane + 1) * width));
    free := free - part;
    continue when not booking.try_mark_v5(booking.mark_v5(s.tenant, s.name, lane, null));
    perform booking.try_mark_v5(booking.mark_v5(s.tenant, s.name, lane, starts_at));
    marked := marked + part;
    wanted := wanted - booking.count_places_v5(part);
  end loop;
  return marked;
end $$;
COMMENT ON FUNCTION booking.mark_places_v5(s booking.stock, free int4multirange, wanted integer, starts_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.mark_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) RETURNS integer
    LANGUAGE sql STABLE
    AS $$
  select 2 * ((hashtext(tenant) + ((hashtextextended(name, coalesce(date_part('epoch', starts_at)::bigint, 0)) & 255) + lane) % 256) & 1023)::integer
    + (starts_at is not null)::integer
$$;
COMMENT ON FUNCTION booking.mark_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.marks_starts_v5(rooms integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select rooms <= 32
$$;
COMMENT ON FUNCTION booking.marks_starts_v5(rooms integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.matches_filter_v5(f booking.filter_v5, id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone, owner text, stock text, held_until timestamp with time zone, cancelled_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select (starts_at < f.ends_at and ends_at > f.starts_at and (starts_at, id) > (f.after_start, f.after_id)
    and (f.owner is null or owner = f.owner) and (f.stock is null or stock = f.stock)
    and (f.statuses is null or booking.status_v5(held_until, cancelled_at, f.as_of) = any (f.statuses))) is true
$$;
COMMENT ON FUNCTION booking.matches_filter_v5(f booking.filter_v5, id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone, owner text, stock text, held_until timestamp with time zone, cancelled_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.max_loaded_bytes_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 32 * 1024 * 1024
$$;
COMMENT ON FUNCTION booking.max_loaded_bytes_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.max_losses_v5() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 2000
$$;
COMMENT ON FUNCTION booking.max_losses_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.micros_v5(length interval) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select (extract(epoch from length) * 1000000)::bigint
$$;
COMMENT ON FUNCTION booking.micros_v5(length interval) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.micros_v5(instant timestamp with time zone) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select (extract(epoch from instant at time zone 'UTC') * 1000000)::bigint
$$;
COMMENT ON FUNCTION booking.micros_v5(instant timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.move_all_v5(p_tenant text, p_store booking.store_v5, p_moves json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), json_populate_record(null::booking.move_all_v5, json_build_object('moves', p_moves)))
$$;
COMMENT ON FUNCTION booking.move_all_v5(p_tenant text, p_store booking.store_v5, p_moves json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.move_series_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_shift bigint, p_zone text, p_length bigint, p_rooms text[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(p_id, p_version, booking.duration_v5(p_shift), p_zone, booking.duration_v5(p_length), p_rooms)::booking.move_series_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.move_series_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_shift bigint, p_zone text, p_length bigint, p_rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.move_v5(p_tenant text, p_store booking.store_v5, p_move json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true),
    json_populate_record(null::booking.move_v5, p_move), json_build_object('id', p_move -> 'id', 'pool', p_move -> 'choice' -> 'pool'))
$$;
COMMENT ON FUNCTION booking.move_v5(p_tenant text, p_store booking.store_v5, p_move json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.named_claims_v5(drafts booking.draft_v5[], wishes booking.wish_v5[], as_of timestamp with time zone) RETURNS booking.claim_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  named  text[];
  claim  booking.claim_v5;
  claims booking.claim_v5[] := '{}'::booking.claim_v5[];
begin
  for n in 1 .. cardinality(drafts) loop
    named := wishes[drafts[n].wish_number]."with";
    continue when named is null;
    foreach claim in array booking.claims_of_v5(drafts[n], named, as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list each time
    end loop;
  end loop;
  return claims;
end $$;
COMMENT ON FUNCTION booking.named_claims_v5(drafts booking.draft_v5[], wishes booking.wish_v5[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.nearest_valid_v5(instant timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    AS $$
  select timestamptz_smaller(timestamptz_larger(instant, '0001-01-01 00:00:00.000001Z'), '9999-12-31 23:59:59.999999Z')
$$;
COMMENT ON FUNCTION booking.nearest_valid_v5(instant timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.need_like_v5(x booking.rectangle_v5, starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS booking.need_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select row(x.tenant, x.stock, x.draft_number, x.reservation_id, x.version, x.held_until, x.copy,
    x.end_place - x.first_place, starts_at, ends_at)::booking.need_v5
$$;
COMMENT ON FUNCTION booking.need_like_v5(x booking.rectangle_v5, starts_at timestamp with time zone, ends_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.need_of_v5(r booking.draft_v5) RETURNS booking.need_v5
    LANGUAGE sql STABLE
    AS $$
  select row(r.tenant, r.stock, r.number, r.id, r.version + 1, r.held_until, 1,
    r.quantity, r.starts_at - r.buffer_before, r.ends_at + r.buffer_after)::booking.need_v5
$$;
COMMENT ON FUNCTION booking.need_of_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.need_within_v5(need booking.need_v5, during tstzrange) RETURNS booking.need_v5
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  need.starts_at := greatest(need.starts_at, lower(during));
  need.ends_at := least(need.ends_at, upper(during));
  return need;
end $$;
COMMENT ON FUNCTION booking.need_within_v5(need booking.need_v5, during tstzrange) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.new_caller_v5(tenant text, store booking.store_v5, chooses boolean DEFAULT false) RETURNS booking.caller_v5
    LANGUAGE sql STABLE
    AS $$
  select row(tenant, store.actor, store.reason, booking.instant_v5(store.frozen_now), store.ignore_allotments,
    booking.new_wait_v5(booking.duration_v5(store.max_wait), chooses), 0)::booking.caller_v5
$$;
COMMENT ON FUNCTION booking.new_caller_v5(tenant text, store booking.store_v5, chooses boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.new_draft_v5(tenant text, starts_at bigint, ends_at bigint, details booking.details_v5, stock text DEFAULT NULL::text, quantity integer DEFAULT NULL::integer) RETURNS booking.draft_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  r booking.draft_v5;
begin
  r.number := 1;
  r.wish_number := 1;
  r.version := 0;
  r.tenant := tenant;
  r.starts_at := booking.instant_v5(starts_at);
  r.ends_at := booking.instant_v5(ends_at);
  r.stock := stock;
  r.quantity := quantity;
  r.buffer_before := booking.duration_v5(coalesce(details.buffer_before, 0));
  r.buffer_after := booking.duration_v5(coalesce(details.buffer_after, 0));
  if details.room_buffers is not null then  -- they can be too large to have twice
    r.room_buffers := details.room_buffers;
    details.room_buffers := null;
  end if;
  r.details := details;
  return r;
end $$;
COMMENT ON FUNCTION booking.new_draft_v5(tenant text, starts_at bigint, ends_at bigint, details booking.details_v5, stock text, quantity integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.new_wait_v5(max_wait interval, chooses boolean) RETURNS booking.wait_v5
    LANGUAGE sql STABLE
    AS $$
  select row('start', coalesce(max_wait, nullif(current_setting('lock_timeout'), '0')::interval), current_setting('lock_timeout'),
    null, 0, 0, case when chooses then booking.brief_tries_v5() else 1 end)::booking.wait_v5
$$;
COMMENT ON FUNCTION booking.new_wait_v5(max_wait interval, chooses boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.next_group_v5(groups text[], usable boolean[], after integer) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  position integer;
begin
  <<candidates>>
  for n in after + 1 .. cardinality(groups) loop
    foreach position in array groups[n]::integer[] loop
      continue candidates when not usable[position];
    end loop;
    return n;
  end loop;
  return null;
end $$;
COMMENT ON FUNCTION booking.next_group_v5(groups text[], usable boolean[], after integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.next_slice_v5(w booking.wait_v5, manner text, as_of timestamp with time zone, deadlock_timeout interval) RETURNS interval
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  time_left constant interval := w.max_wait - coalesce(as_of - w.met_rival_at, interval '0');
  longest   constant interval := deadlock_timeout + booking.short_wait_v5() / 2;
begin
  return least(
    case when manner = 'holding' then deadlock_timeout / 2 end,
    case
      when w.phase = 'last' or manner = 'probing' then interval '1 ms'
      when w.phase = 'blocked' then least(interval '1 s', nullif(w.session_timeout, '0')::interval)
      when w.phase in ('start', 'brief') and manner <> 'named' then least(booking.short_wait_v5() / 2, w.max_wait / booking.brief_tries_v5())
      when w.phase in ('start', 'brief') or time_left <= longest then least(booking.short_wait_v5(), time_left)
      when w.phase = 'medium' then deadlock_timeout / 2
      else longest
    end);
end $$;
COMMENT ON FUNCTION booking.next_slice_v5(w booking.wait_v5, manner text, as_of timestamp with time zone, deadlock_timeout interval) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.no_rooms_json_v5(id bigint) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('id', id, 'field', 'reservation', 'reason',
    'has no rooms, because its rows in reservation_room were deleted by hand; run Verify, then cancel it or move it to named rooms')
$$;
COMMENT ON FUNCTION booking.no_rooms_json_v5(id bigint) IS 'Part of version 5 of the booking library';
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
CREATE FUNCTION booking.notice_json_v5(n booking.outbox) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object(
    'seq', n.seq, 'event', n.event, 'at', booking.micros_v5(booking.nearest_valid_v5(n.happened_at)), 'actor', n.actor, 'reason', n.reason,
    'reservation', json_build_object(
      'id', n.reservation_id, 'version', n.version, 'status', n.status, 'tenant', n.tenant,
      'during', booking.range_json_v5(n.starts_at, n.ends_at),
      'rooms', case when cardinality(n.rooms) > 1 then booking.in_room_order_v5(n.rooms) else n.rooms end,
      'held_until', booking.micros_v5(booking.nearest_valid_v5(n.held_until)),
      'created_at', booking.micros_v5(booking.nearest_valid_v5(n.created_at)),
      'details', booking.details_json_v5(n), 'series', n.series_id, 'stock', n.stock, 'quantity', n.quantity));
end $$;
COMMENT ON FUNCTION booking.notice_json_v5(n booking.outbox) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.occupancy_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  q        constant booking.source_range_v5 := json_populate_record(null::booking.source_range_v5, p_input);
  as_of    constant timestamptz := booking.clock_v5(booking.instant_v5(p_store.frozen_now));
  need     booking.need_v5;
  capacity integer;
begin
  select p_tenant, (q.source).stock, booking.instant_v5(q.during[1]), booking.instant_v5(q.during[2]) into need.tenant, need.stock, need.starts_at, need.ends_at;
  if need.stock = '' then
    return json_build_object('ok', json_build_object('tenant', p_tenant, 'capacity', 1, 'taken', array(
      select json_build_object('during', booking.range_json_v5(starts_at, ends_at), 'quantity', 1, 'id', reservation_id)
      from booking.live_rows_v5(p_tenant, (q.source).room, need.starts_at, need.ends_at, as_of) order by starts_at)));
  end if;
  select s.capacity into capacity from booking.stock s where tenant = p_tenant and name = need.stock;
  if not found then
    return booking.refusal_v5('unknown_stock', json_build_object('stock', need.stock));
  end if;
  return json_build_object('ok', json_build_object('tenant', p_tenant, 'capacity', capacity, 'taken', array(
    select json_build_object('during', booking.range_json_v5(starts_at, ends_at), 'quantity', sum(end_place - first_place))
    from booking.rectangles_near_v5(need, as_of) where reservation_id is not null group by starts_at, ends_at)));
end $$;
COMMENT ON FUNCTION booking.occupancy_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.offer_groups_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[]) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  among   constant text[] := wish.among;
  free    constant boolean[] := booking.flags_of_v5(booking.all_free_rooms_v5(r, among, avoid, ignore, c.frozen_now), among);
  own     constant text := case when r.id is not null then booking.own_group_v5(r, wish) end;
  groups  constant text[] := case when own is null then wish.group_list else own || wish.group_list end;
  search  record := booking.take_groups_v5(c, r, among, groups, own, copies, 0, free, array_fill(null::integer, array[cardinality(among)]));
  doubts  integer[] := search.doubts;
  room    text;
  taken   text[];
  offers  booking.offer_v5[];
begin
  if 2 = any (doubts) then
    foreach room in array booking.cleared_after_all_v5(c, r, array(select among[p] from unnest(array_positions(doubts, 2)) p),
      copies * cardinality(groups[1]::integer[]), booking.rush_size_v5(cardinality(groups[1]::integer[])))
    loop
      doubts[array_position(among, room)] := 0;
    end loop;
    if doubts <> search.doubts then
      search := booking.take_groups_v5(c, r, among, groups, own, copies, 0, free, doubts);
    end if;
  end if;
  taken := search.taken;
  for tolerance in 1 .. 3 loop
    exit when cardinality(taken) = copies or (0 < any (search.doubts)) is not true;
    search := booking.take_groups_v5(c, r, among, groups, own, copies - cardinality(taken), tolerance, search.usable, search.doubts);
    taken := taken || search.taken;
  end loop;
  offers := array(select row(array(select among[p] from unnest(positions::integer[]) p), null, null)::booking.offer_v5 from unnest(taken) positions);
  perform booking.mark_chosen_v5(r, array(select unnest(rooms) from unnest(offers)));
  return offers;
end $$;
COMMENT ON FUNCTION booking.offer_groups_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.offer_places_v5(need booking.need_v5, copies integer, frozen_now timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  wanted constant integer := need.quantity * copies;
  as_of  constant timestamptz := booking.clock_v5(frozen_now);
  s      booking.stock;
  gaps   booking.gap_v5[];
  offers booking.offer_v5[];
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock;
  -- Before a lowering more places are open than the capacity, so there only a count can tell.
  if found and (case when need.starts_at < s.lowered_at then (booking.capacity_left_v5(need, s, as_of, planned)).quantity >= wanted else true end) then
    gaps := booking.scan_for_places_v5(need, s, wanted, as_of, planned);
  end if;
  if gaps is not null then
    return booking.offers_of_v5((booking.cut_rectangles_v5(booking.copies_of_v5(need, copies), s, gaps)).rectangles, null, copies);
  end if;
  offers := booking.count_and_stitch_v5(need, copies, frozen_now, planned, w);
  if offers[copies].refusal is not null and booking.snapshot_may_be_stale_v5() then
    perform booking.require_stock_current_v5(need, as_of);
  end if;
  return offers;
end $$;
COMMENT ON FUNCTION booking.offer_places_v5(need booking.need_v5, copies integer, frozen_now timestamp with time zone, planned booking.rectangle_v5[], w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.offer_rooms_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[]) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  rooms  text[] := '{}'::text[];
  offer  booking.offer_v5;
  offers booking.offer_v5[] := '{}'::booking.offer_v5[];
begin
  if wish.group_list is not null then
    offers := booking.offer_groups_v5(c, r, wish, copies, avoid, ignore);
  else
    rooms := booking.find_rooms_v5(c, r, wish, wish.count * copies, avoid, ignore);
    for n in 1 .. coalesce(cardinality(rooms), 0) / wish.count loop
      offer.rooms := rooms[(n - 1) * wish.count + 1 : n * wish.count];
      offers := offers || offer;
    end loop;
  end if;
  if cardinality(offers) = copies then
    return offers;
  elsif rooms is not null and booking.snapshot_may_be_stale_v5() then
    perform booking.require_choice_current_v5(r, wish, booking.clock_v5(c.frozen_now));
  end if;
  if cardinality(offers) = 0 and avoid is not null then  -- the set is to blame only if r could have rooms without it
    offer := (booking.offer_rooms_v5(c, r, wish, 1, null, ignore))[1];
  end if;
  offer.rooms := null;
  offer.refusal := coalesce(offer.refusal, booking.refusal_v5(
    case when rooms is null then 'unknown_pool' when avoid is null and cardinality(offers) = 0 then 'sold_out' else 'sold_out_by_set' end,
    json_build_object('pool', wish.pool)));
  return offers || array_fill(offer, array[copies - cardinality(offers)]);
end $$;
COMMENT ON FUNCTION booking.offer_rooms_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.offers_for_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[], planned booking.rectangle_v5[]) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  offers booking.offer_v5[] := array_fill(null::booking.offer_v5, array[copies]);
  need   booking.need_v5;
  quota  record;
  places booking.offer_v5[];
begin
  if booking.picks_v5(wish) then
    offers := booking.offer_rooms_v5(c, r, wish, copies, avoid, ignore);
  end if;
  if r.stock is not null then
    need := booking.need_of_v5(r);
    quota := booking.count_allowed_v5(c, need, booking.limits_of_v5(need), copies, '{}', planned);
    places := case when quota.allowed > 0 then booking.offer_places_v5(need, quota.allowed, c.frozen_now, planned, c.wait) end;
    for n in 1 .. copies loop
      offers[n].rectangles := places[n].rectangles;
      continue when offers[n].refusal is not null or places[n].rectangles is not null;
      -- If the capacity refused even the last copy that the allotments allow, give its refusal. Otherwise give the allotment's.
      offers[n].refusal := coalesce(places[quota.allowed].refusal, quota.refusal);
    end loop;
  end if;
  return offers;
end $$;
COMMENT ON FUNCTION booking.offers_for_v5(c booking.caller_v5, r booking.draft_v5, wish booking.wish_v5, copies integer, avoid text[], ignore bigint[], planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.offers_of_v5(rectangles booking.rectangle_v5[], refusal json, copies integer) RETURNS booking.offer_v5[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  offers booking.offer_v5[] := array_fill(row(null, null, refusal)::booking.offer_v5, array[copies]);
  n      integer;
  own    booking.rectangle_v5[];
begin
  for n, own in select x.copy, array_agg(x) from unnest(rectangles) x group by x.copy loop
    offers[n] := row(null, own, null);
  end loop;
  return offers;
end $$;
COMMENT ON FUNCTION booking.offers_of_v5(rectangles booking.rectangle_v5[], refusal json, copies integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.only_tenants_have_v5(p_owner text, before timestamp with time zone, as_of timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
begin
  if (select id from booking.reservation where tenant = '' order by tenant, id limit 1) is not null
    or exists (select from booking.stock where tenant = '')
    or exists (select from booking.sync_source where tenant = '')
    or exists (select from booking.outbox where tenant = '')
  then
    return false;
  end if;
  return exists (
    select id from booking.reservation  -- Citus cannot gather rows without columns from its workers
    where owner = p_owner or cancelled_at < before or ends_at < before and ends_at < as_of and cancelled_at is null and held_until is null);
end $$;
COMMENT ON FUNCTION booking.only_tenants_have_v5(p_owner text, before timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.open_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], ignore bigint[], frozen_now timestamp with time zone) RETURNS refcursor
    LANGUAGE plpgsql STABLE
    AS $$
declare
  as_of          constant timestamptz := booking.clock_v5(frozen_now);
  horizon        constant timestamptz := r.ends_at + (r.ends_at - r.starts_at);
  rows_each_room constant integer := 4;
  buffers        constant jsonb := booking.unpacked_v5(r.room_buffers);
  free           refcursor;
begin
  open free no scroll for
    select wanted.room from (
      select room,
        r.starts_at - booking.buffer_v5(buffers, room, 'before', r.buffer_before) as starts_at,
        r.ends_at + booking.buffer_v5(buffers, room, 'after', r.buffer_after) as ends_at
      from (select unnest(candidates) collate "C" as room) candidate
      where (avoid is null or room not in (select unnest(avoid))) and room not in (
        select room from (
          select room, reservation_id, starts_at, active, held_until from booking.reservation_room
          where pool = r.pool and tenant = r.tenant and ends_at > r.starts_at and ends_at <= horizon
          order by ends_at limit rows_each_room * cardinality(candidates)) picked
        where starts_at < r.ends_at and booking.live_v5(active, held_until, as_of) and reservation_id <> all (ignore))
      offset 0) wanted
    where coalesce((
      select rr.starts_at >= wanted.ends_at and (booking.live_v5(rr.active, rr.held_until, as_of) or not exists (
        select from booking.live_rows_v5(r.tenant, wanted.room collate "default", wanted.starts_at, wanted.ends_at, as_of) behind
        where behind.reservation_id <> all (ignore)))
      from booking.reservation_room rr
      where rr.tenant = r.tenant and rr.room = wanted.room and rr.active and rr.ends_at > wanted.starts_at
        and (rr.starts_at >= wanted.ends_at or booking.live_v5(rr.active, rr.held_until, as_of) and rr.reservation_id <> all (ignore))
      order by rr.ends_at limit 1), true);
  return free;
end $$;
COMMENT ON FUNCTION booking.open_free_rooms_v5(r booking.draft_v5, candidates text[], avoid text[], ignore bigint[], frozen_now timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.allot_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_allot_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.allot_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.begin_sync_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_begin_sync_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.begin_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_series_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_book_series_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_set_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_book_set_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_set_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_book_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.book_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.cancel_series_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_cancel_series_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.cancel_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.define_pool_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_define_pool_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.define_pool_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.define_stock_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_define_stock_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.define_stock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_owner_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_delete_owner_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_owner_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_pool_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_delete_pool_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_pool_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_stock_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_delete_stock_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_stock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_tenant_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_delete_tenant_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_tenant_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_delete_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.delete_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.edit_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_edit_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.edit_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.lock_sync_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_lock_sync_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.lock_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.lock_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_lock_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.lock_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_all_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_move_all_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_all_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_series_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_move_series_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_series_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_move_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.move_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.repair_tenant_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_repair_tenant_v5(c)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.repair_tenant_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.save_sync_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_save_sync_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.save_sync_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.split_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_split_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.split_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.step_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_step_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.step_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.stop_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_stop_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.stop_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.operate_v5(c booking.caller_v5, o booking.swap_v5) RETURNS json
    LANGUAGE sql
    AS $$select booking.do_swap_v5(c, o)$$;
COMMENT ON FUNCTION booking.operate_v5(c booking.caller_v5, o booking.swap_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.out_of_time_v5(w booking.wait_v5) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select w.phase in ('last', 'blocked')
$$;
COMMENT ON FUNCTION booking.out_of_time_v5(w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.outbox_is_on() RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$select true$$;
CREATE FUNCTION booking.overlaps_json_v5(p_scope text, as_of timestamp with time zone, p_limit integer) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
declare
  overlap json;
begin
  with active as (
    -- A hold that expired before the room's latest write is over, whatever this clock says.
    select *, greatest(as_of, max(live_from) over (partition by tenant, room)) as room_now
    -- The cast keeps this off the index on a Citus worker, which the settings above do not reach.
    from booking.reservation_room where active::integer = 1 and booking.in_scope_v5(p_scope, tenant)
  ), swept as (
    -- Of the rows that start earlier, the one that ends last.
    select tenant, room, reservation_id, booking.micros_v5(starts_at) as starts, booking.micros_v5(ends_at) as ends,
      max(array[booking.micros_v5(ends_at), reservation_id]) over (
        partition by tenant, room order by starts_at, reservation_id
        rows between unbounded preceding and 1 preceding) as longest
    from active where booking.live_v5(active, held_until, room_now)
  )
  select json_agg(o) into overlap from (
    select tenant, room, longest[2] as first, reservation_id as second,
      array[starts, least(ends, longest[1])] as during
    from swept where longest[1] > starts and longest[2] <> reservation_id
    order by tenant, room, starts limit p_limit
  ) o;
  return overlap;
end $$;
COMMENT ON FUNCTION booking.overlaps_json_v5(p_scope text, as_of timestamp with time zone, p_limit integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.owed_time_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  q      constant booking.source_range_v5 := json_populate_record(null::booking.source_range_v5, p_input);
  s      constant booking.source_v5 := q.source;
  during constant tstzrange := tstzrange(booking.instant_v5(q.during[1]), booking.instant_v5(q.during[2]));
begin
  perform p_store;  -- Go passes it to every entry point, and this one needs no setting
  return json_build_object('ok', array(
    select json_build_object('source', name, 'during', booking.range_json_v5(lower(gap), upper(gap)))
    from booking.sync_event, unnest(owed) gap
    where tenant = p_tenant and room = s.room and stock = s.stock and owed is not null and ends_at > lower(during) and gap && during));
end $$;
COMMENT ON FUNCTION booking.owed_time_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.own_group_v5(r booking.draft_v5, wish booking.wish_v5) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
declare
  own constant text := array(
    select ordinality from unnest(booking.flags_of_v5(booking.rooms_of_v5(r), wish.among)) with ordinality where unnest)::text;
begin
  return case when own = any (wish.group_list) then own end;
end $$;
COMMENT ON FUNCTION booking.own_group_v5(r booking.draft_v5, wish booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.own_ids_v5(r booking.draft_v5) RETURNS bigint[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select array_remove(array[r.id], null)
$$;
COMMENT ON FUNCTION booking.own_ids_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.own_rooms_first_v5(candidates text[], own_rooms text[]) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return array(
    select name from unnest(candidates) with ordinality candidate (name, rank) group by name order by name <> all (own_rooms), min(rank));
end $$;
COMMENT ON FUNCTION booking.own_rooms_first_v5(candidates text[], own_rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.pick_rooms_v5(c booking.caller_v5, r booking.draft_v5, choice booking.wish_v5, as_of timestamp with time zone) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  offer constant booking.offer_v5 := (booking.offer_rooms_v5(c, r, choice, 1, null, booking.own_ids_v5(r)))[1];
begin
  if choice."with" is not null and offer.refusal ->> 'refused' is distinct from 'unknown_pool' then
    perform booking.require_rooms_free_v5(r, choice."with", as_of);
  end if;
  if offer.refusal is not null then
    raise sqlstate 'BK001' using message = offer.refusal;
  end if;
  return booking.all_rooms_v5(offer.rooms, choice);
end $$;
COMMENT ON FUNCTION booking.pick_rooms_v5(c booking.caller_v5, r booking.draft_v5, choice booking.wish_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.picked_claims_v5(drafts booking.draft_v5[], verdicts booking.verdict_v5[], as_of timestamp with time zone) RETURNS booking.claim_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select unnest(booking.claims_of_v5(drafts[ordinality], rooms, as_of)) from unnest(verdicts) with ordinality where rooms is not null);
end $$;
COMMENT ON FUNCTION booking.picked_claims_v5(drafts booking.draft_v5[], verdicts booking.verdict_v5[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.picks_v5(wish booking.wish_v5) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select wish.pool is not null or wish.among is not null
$$;
COMMENT ON FUNCTION booking.picks_v5(wish booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.planned_near_v5(need booking.need_v5, planned booking.rectangle_v5[]) RETURNS SETOF booking.rectangle_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select * from unnest(planned)
  where starts_at < need.ends_at and ends_at > need.starts_at and stock = need.stock and tenant = need.tenant
$$;
COMMENT ON FUNCTION booking.planned_near_v5(need booking.need_v5, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.policy_faults_v5() RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select format('table %s has no row-level security, though others have; give it the same policy', tablename) from (
      select tablename, rowsecurity, bool_or(rowsecurity) over () as others_have
      from pg_tables where schemaname = 'booking' and tablename = any (booking.tables_v5())) ours
    where others_have and not rowsecurity order by tablename);
end $$;
COMMENT ON FUNCTION booking.policy_faults_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.pool_of_v5(wish booking.wish_v5) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when booking.picks_v5(wish) then coalesce(wish.pool, '') end
$$;
COMMENT ON FUNCTION booking.pool_of_v5(wish booking.wish_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.prolong_v5(c booking.caller_v5, holds booking.draft_v5[], o booking.step_v5, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r          booking.draft_v5;
  claim      booking.claim_v5;
  x          booking.rectangle_v5;
  changed    booking.draft_v5[];
  claims     booking.claim_v5[];
  rectangles booking.rectangle_v5[];
  own        booking.rectangle_v5[];
  expired     booking.draft_v5[];
  again      record;
  picked     boolean := false;
  first_due  timestamptz;  -- of the live holds of a stock
begin
  for n in 1 .. cardinality(holds) loop
    r := holds[n];
    continue when r.id is null;
    r.number := n;
    r.held_until := case when o.hold is not null then greatest(r.held_until, as_of + o.hold) end;
    r.cancelled_at := null;
    changed := changed || r;
    if booking.status_v5(holds[n].held_until, holds[n].cancelled_at, as_of) = 'expired' then
      expired := coalesce(expired, array_fill(null::booking.draft_v5, array[cardinality(holds)]));
      expired[n] := r;
    else
      first_due := least(first_due, case when r.stock is not null then holds[n].held_until end);
      foreach claim in array booking.claims_of_v5(r, booking.rooms_of_v5(r), as_of) loop
        claims := claims || claim;
      end loop;
    end if;
  end loop;
  if expired is not null then
    again := booking.book_expired_again_v5(c, expired, o, claims, as_of);
    perform booking.require_still_live_v5(c, first_due);  -- or it may not have been counted
    claims := claims || again.claims;
    rectangles := again.rectangles;
    picked := again.picked;
  end if;
  foreach r in array changed loop
    continue when r.stock is null;
    own := booking.lift_rectangles_v5(c.tenant, r);
    continue when expired[r.number].id is not null;
    foreach x in array coalesce(own, booking.require_places_v5(c, booking.need_of_v5(r))) loop  -- it has none only after an edit by hand
      rectangles := rectangles || x;
    end loop;
  end loop;
  perform booking.retake_v5(c, changed, rectangles, claims, picked, case when o.hold is null then 'confirmed' else 'extended' end, as_of);
end $$;
COMMENT ON FUNCTION booking.prolong_v5(c booking.caller_v5, holds booking.draft_v5[], o booking.step_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.purge_after_v5(p_tenant text, before timestamp with time zone, cutoff timestamp with time zone, most bigint, last booking.purge_place_v5) RETURNS booking.purge_batch_v5
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
declare
  referenced   constant boolean := booking.has_outside_keys_v5();
  place        booking.purge_place_v5 := last;
  purged       bigint := 0;
  ended        record;
  keyed_series bigint;
begin
  for ended in
    (select -1 as span, cancelled_at as instant, id, version from booking.reservation
     where last.span < 0 and tenant = p_tenant and cancelled_at >= last.instant and cancelled_at < before
       and ((cancelled_at, id) > (last.instant, last.id) and (series_skipped is not null or not last.keys_only)) is true
     order by cancelled_at, id)
    union all
    select s.span, r.* from (
      select span, case span when last.span then last.instant else '-infinity' end as since from booking.spans_v5() span where span >= last.span offset 0
    ) s, lateral (
      select starts_at, id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = s.span and (starts_at, id) > (since, last.id) and starts_at < cutoff
        and ends_at < cutoff and (stock is null or ends_at + buffer_after < cutoff)
        and cancelled_at is null and held_until is null and (series_skipped is not null or not last.keys_only)
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at, id) r
  loop
    place := row(place.keys_only, place.has_left_a_key, ended.span, ended.instant, ended.id);
    select case when series_skipped is not null then series_id end into keyed_series from booking.reservation
    where tenant = p_tenant and id = ended.id and version = ended.version for update skip locked;
    continue when not found;
    -- A series keeps its key for as long as it has other dates.
    if keyed_series is not null and exists (select from booking.reservation where tenant = p_tenant and series_id = keyed_series and id <> ended.id) then
      place.has_left_a_key := true;
      continue;
    end if;
    continue when referenced and not booking.can_be_deleted_v5(p_tenant, ended.id);
    delete from booking.reservation where tenant = p_tenant and id = ended.id;
    purged := purged + 1;
    exit when purged = most;
  end loop;
  return row(purged, place);
end $$;
COMMENT ON FUNCTION booking.purge_after_v5(p_tenant text, before timestamp with time zone, cutoff timestamp with time zone, most bigint, last booking.purge_place_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.purge_allotments_v5(p_tenant text, cutoff timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  a record;
  s record;
begin
  for a in select stock, ends_at from booking.allotment where tenant = p_tenant and quantity >= 0 and ends_at <= cutoff for update skip locked loop
    delete from booking.allotment where stock = a.stock and tenant = p_tenant and ends_at = a.ends_at;
  end loop;
  for s in
    select name, stops from booking.stock
    where tenant = p_tenant and not isempty(stops) and exists (select from unnest(stops) stop where upper(stop) <= cutoff)
    for no key update skip locked
  loop
    s.stops := (select coalesce(range_agg(stop), '{}') from unnest(s.stops) stop where upper(stop) > cutoff);
    update booking.stock set stops = s.stops where tenant = p_tenant and name = s.name;
  end loop;
end $$;
COMMENT ON FUNCTION booking.purge_allotments_v5(p_tenant text, cutoff timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE TABLE booking.sync_source (
    synced_at timestamp with time zone NOT NULL,
    purged_until timestamp with time zone,
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    stock text NOT NULL COLLATE pg_catalog."C"
);
CREATE FUNCTION booking.purge_events_v5(s booking.sync_source, cutoff timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
declare
  e      record;
  latest timestamptz;
begin
  for e in
    select ref, ends_at, reservations from booking.sync_event
    where tenant = s.tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at and ends_at < cutoff order by ends_at
  loop
    continue when exists (
      select from unnest(e.reservations) wanted, lateral (
        select from booking.reservation where tenant = s.tenant and id = wanted and (cancelled_at is null and ends_at >= cutoff) is true offset 0) r);
    delete from booking.sync_event where ref = e.ref and tenant = s.tenant and name = s.name and room = s.room and stock = s.stock;
    latest := e.ends_at;
  end loop;
  return latest;
end $$;
COMMENT ON FUNCTION booking.purge_events_v5(s booking.sync_source, cutoff timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.purge_sources_v5(p_tenant text, cutoff timestamp with time zone, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  idle_since constant timestamptz := least(cutoff, as_of - interval '720 hours');
  s          booking.sync_source;
  latest     timestamptz;
begin
  for s in
    select * from booking.sync_source source
    where tenant = p_tenant and coalesce((
      select ends_at < cutoff from booking.sync_event
      where tenant = p_tenant and name = source.name and room = source.room and stock = source.stock and starts_at < ends_at
      order by ends_at limit 1), synced_at < idle_since)
  loop
    perform from booking.sync_source where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock for update skip locked;
    continue when not found;
    latest := booking.purge_events_v5(s, cutoff);
    update booking.sync_source set purged_until = greatest(purged_until, latest)
    where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock;
    continue when exists (
      select from booking.sync_event where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock and starts_at < ends_at);
    delete from booking.sync_source where tenant = p_tenant and name = s.name and room = s.room and stock = s.stock and synced_at < idle_since;
  end loop;
end $$;
COMMENT ON FUNCTION booking.purge_sources_v5(p_tenant text, cutoff timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.purge_v5(p_tenant text, p_store booking.store_v5, p_before bigint, p_limit bigint, p_after json) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  before constant timestamptz := booking.instant_v5(p_before);
  cutoff constant timestamptz := least(before, booking.clock_v5(booking.instant_v5(p_store.frozen_now)));
  batch  booking.purge_batch_v5 := booking.purge_after_v5(p_tenant, before, cutoff, p_limit, json_populate_record(booking.first_purge_place_v5(keys_only => false), p_after));
  purged bigint := batch.purged;
begin
  if purged < p_limit and (batch.place).has_left_a_key and not (batch.place).keys_only then
    batch := booking.purge_after_v5(p_tenant, before, cutoff, p_limit - purged, booking.first_purge_place_v5(keys_only => true));
    purged := purged + batch.purged;
  end if;
  perform booking.purge_allotments_v5(p_tenant, cutoff);
  if purged < p_limit then
    perform booking.purge_sources_v5(p_tenant, cutoff, booking.clock_v5(booking.instant_v5(p_store.frozen_now)));
  end if;
  return json_build_object('ok', json_build_object('purged', purged, 'place', batch.place));
end $$;
COMMENT ON FUNCTION booking.purge_v5(p_tenant text, p_store booking.store_v5, p_before bigint, p_limit bigint, p_after json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.purge_without_tenant_v5(p_scope text, p_store booking.store_v5, p_before bigint, p_limit bigint, p_after json) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    AS $_$
declare
  reply json;
begin
  if p_after is null and booking.only_tenants_have_v5(null, booking.instant_v5(p_before), booking.clock_v5(booking.instant_v5(p_store.frozen_now))) then
    return booking.tenant_forgotten_v5('that ended by then');
  end if;
  execute format('select * from booking.purge_v5($1, %L, $2, $3, $4)', p_store) into reply using p_scope, p_before, p_limit, p_after;
  return reply;
end $_$;
COMMENT ON FUNCTION booking.purge_without_tenant_v5(p_scope text, p_store booking.store_v5, p_before bigint, p_limit bigint, p_after json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.quantity_left_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, ignore_allotments boolean) RETURNS integer
    LANGUAGE plpgsql STABLE
    AS $$
declare
  limits constant booking.allotment_v5[] := case when not ignore_allotments then booking.limits_of_v5(need) end;
begin
  return least((booking.capacity_left_v5(need, s, as_of, null)).quantity,
    (booking.allotment_left_v5(need, limits, array[need.reservation_id], as_of, null)).quantity);
end $$;
COMMENT ON FUNCTION booking.quantity_left_v5(need booking.need_v5, s booking.stock, as_of timestamp with time zone, ignore_allotments boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.range_json_v5(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_array(booking.micros_v5(starts_at), booking.micros_v5(ends_at))
$$;
COMMENT ON FUNCTION booking.range_json_v5(starts_at timestamp with time zone, ends_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.ranges_v5(starts bigint[], ends bigint[]) RETURNS tstzrange[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(select tstzrange(booking.instant_v5(s), booking.instant_v5(e)) from unnest(starts, ends) bounds (s, e));
end $$;
COMMENT ON FUNCTION booking.ranges_v5(starts bigint[], ends bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.reap_v5(p_scope text, p_store booking.store_v5, p_limit bigint) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  c      booking.caller_v5 := booking.new_caller_v5(null, p_store);
  as_of  constant timestamptz := booking.clock_v5(c.frozen_now);
  expired record;
  r      booking.reservation;
  locked booking.draft_v5[] := '{}'::booking.draft_v5[];
  share  record;
  one    json;
  reaped json[];
begin
  for expired in
    select tenant, id, version from booking.reservation
    where held_until <= as_of and cancelled_at is null and booking.in_scope_v5(p_scope, tenant) order by held_until
  loop
    select * into r from booking.reservation
    where tenant = expired.tenant and id = expired.id and version = expired.version
    for no key update skip locked;
    continue when not found;
    locked := locked || booking.draft_of_v5(r);
    exit when cardinality(locked) = p_limit;
  end loop;
  for share in select tenant, array_agg(hold) as holds, array_agg(id) as ids from unnest(locked) hold group by tenant loop
    c.tenant := share.tenant;
    perform booking.end_all_v5(c, share.holds, 'expired', as_of);
    foreach one in array booking.reservations_json_v5(c.tenant, share.ids, as_of) loop
      reaped := reaped || one;
    end loop;
  end loop;
  return json_build_object('ok', array(
    select hold from unnest(reaped) hold order by (hold ->> 'held_until')::bigint, (hold ->> 'id')::bigint));
end $$;
COMMENT ON FUNCTION booking.reap_v5(p_scope text, p_store booking.store_v5, p_limit bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rectangle_for_v5(need booking.need_v5, first_place integer, end_place integer, ends_at timestamp with time zone) RETURNS booking.rectangle_v5
    LANGUAGE sql IMMUTABLE
    AS $$
  select row(need.tenant, need.stock, need.draft_number, need.reservation_id, need.version, need.held_until, need.copy,
    first_place, end_place, need.starts_at, ends_at, null)::booking.rectangle_v5
$$;
COMMENT ON FUNCTION booking.rectangle_for_v5(need booking.need_v5, first_place integer, end_place integer, ends_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rectangles_for_v5(r booking.draft_v5, offered booking.rectangle_v5[]) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  for n in 1 .. cardinality(offered) loop
    offered[n].draft_number := r.number;
    offered[n].held_until := r.held_until;
  end loop;
  return offered;
end $$;
COMMENT ON FUNCTION booking.rectangles_for_v5(r booking.draft_v5, offered booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rectangles_near_v5(need booking.need_v5, as_of timestamp with time zone) RETURNS TABLE(id bigint, reservation_id bigint, touched boolean, first_place integer, end_place integer, starts_at timestamp with time zone, ends_at timestamp with time zone)
    LANGUAGE plpgsql STABLE
    AS $$
#variable_conflict use_column
begin
  return query select x.* from booking.span_reach_v5(need.starts_at) s, lateral (
    select id, reservation_id, xmax <> 0, first_place, end_place, starts_at, ends_at from booking.reservation_stock
    where stock = need.stock and tenant = need.tenant and first_place >= 0 and span = s.span
      and starts_at >= s.earliest and starts_at < need.ends_at and ends_at > need.starts_at and booking.live_v5(true, held_until, as_of)
    offset 0) x;
end $$;
COMMENT ON FUNCTION booking.rectangles_near_v5(need booking.need_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rectangles_within_v5(need booking.need_v5, rectangles booking.rectangle_v5[]) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return (
    select array_agg(booking.rectangle_for_v5(
      booking.need_within_v5(need, tstzrange(starts_at, ends_at)), first_place, end_place, least(ends_at, need.ends_at)))
    from unnest(rectangles) where starts_at < need.ends_at and ends_at > need.starts_at);
end $$;
COMMENT ON FUNCTION booking.rectangles_within_v5(need booking.need_v5, rectangles booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refusal_to_drop_rooms_v5(r booking.draft_v5, m booking.move_v5, rooms text[]) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select case when (m.choice).count is null and cardinality(rooms) < cardinality(booking.rooms_of_v5(r)) then
    booking.refusal_v5('invalid', json_build_object('id', r.id, 'field', 'Count', 'reason', format(
      'is 0, and the move would drop some of the reservation''s %s rooms; name those to keep in With, or set Count to allow it', cardinality(booking.rooms_of_v5(r)))))
  end
$$;
COMMENT ON FUNCTION booking.refusal_to_drop_rooms_v5(r booking.draft_v5, m booking.move_v5, rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refusal_v5(reason text, facts json DEFAULT NULL::json) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select json_build_object('refused', reason, 'facts', facts)
$$;
COMMENT ON FUNCTION booking.refusal_v5(reason text, facts json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_first_member_v5(verdicts booking.verdict_v5[], numbered boolean) RETURNS void
    LANGUAGE plpgsql STRICT
    AS $$
declare
  refused constant integer := booking.first_refused_v5(verdicts);
begin
  if refused is not null then
    perform booking.refuse_member_v5(refused, verdicts[refused].reply, numbered);
  end if;
end $$;
COMMENT ON FUNCTION booking.refuse_first_member_v5(verdicts booking.verdict_v5[], numbered boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_first_v5(conflicts booking.conflict_v5[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if conflicts is not null then
    perform booking.refuse_v5('already_booked', conflicts[1].blocker);
  end if;
end $$;
COMMENT ON FUNCTION booking.refuse_first_v5(conflicts booking.conflict_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_invalid_v5(id bigint, field text, reason text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse_v5('invalid', json_build_object('id', id, 'field', field, 'reason', reason));
end $$;
COMMENT ON FUNCTION booking.refuse_invalid_v5(id bigint, field text, reason text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_member_v5(n integer, refusal json, numbered boolean DEFAULT true) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse_with_v5(case when numbered then booking.refusal_v5('member', json_build_object('index', n - 1, 'reply', refusal)) else refusal end);
end $$;
COMMENT ON FUNCTION booking.refuse_member_v5(n integer, refusal json, numbered boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_v5(reason text, facts json DEFAULT NULL::json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK001' using message = booking.refusal_v5(reason, facts);
end $$;
COMMENT ON FUNCTION booking.refuse_v5(reason text, facts json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.refuse_with_v5(refusal json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if refusal is not null then
    raise sqlstate 'BK001' using message = refusal;
  end if;
end $$;
COMMENT ON FUNCTION booking.refuse_with_v5(refusal json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.release_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store, chooses => true), row('release', p_ids, null, null, true)::booking.step_v5)
$$;
COMMENT ON FUNCTION booking.release_all_v5(p_tenant text, p_store booking.store_v5, p_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.release_v5(p_tenant text, p_store booking.store_v5, p_id bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row('release', array[p_id], null, null, false)::booking.step_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.release_v5(p_tenant text, p_store booking.store_v5, p_id bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.relocate_v5(c booking.caller_v5, moved booking.draft_v5[], claims booking.claim_v5[], event text, as_of timestamp with time zone, numbered boolean DEFAULT false) RETURNS booking.conflict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  ids       constant bigint[] := array(select id from unnest(moved));
  -- Collisions first, as each of a thousand claims that overlap would step over all the others.
  conflicts constant booking.conflict_v5[] := coalesce(booking.find_collisions_v5(claims), booking.find_conflicts_v5(c.tenant, claims, ids));
begin
  if conflicts is not null then
    return conflicts;
  elsif exists (select from unnest(moved) where stock is not null) then
    perform booking.require_all_allowed_v5(c, moved, numbered);
    perform booking.refuse_first_member_v5(booking.exchange_places_v5(c, moved), numbered);
  end if;
  perform booking.save_versions_v5(c, moved, event, as_of);
  perform booking.exchange_claims_v5(c.tenant, ids, claims);
  perform booking.require_still_live_v5(c, (select min(held_until) from unnest(moved)));
  perform booking.file_notices_v5(c.tenant, ids, as_of);
  return null;
end $$;
COMMENT ON FUNCTION booking.relocate_v5(c booking.caller_v5, moved booking.draft_v5[], claims booking.claim_v5[], event text, as_of timestamp with time zone, numbered boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.remember_split_v5(p_tenant text, p_ref text, whole_id bigint, part_id bigint) RETURNS void
    LANGUAGE plpgsql STRICT
    AS $$
begin
  update booking.sync_event set reservations = reservations || part_id where ref = p_ref and tenant = p_tenant and whole_id = any (reservations);
end $$;
COMMENT ON FUNCTION booking.remember_split_v5(p_tenant text, p_ref text, whole_id bigint, part_id bigint) IS 'Part of version 5 of the booking library';
CREATE TABLE booking.sync_event (
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    missing_since timestamp with time zone,
    placed_until timestamp with time zone,
    ref text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    stock text NOT NULL COLLATE pg_catalog."C",
    title_digest text NOT NULL,
    reservations bigint[] NOT NULL,
    owed tstzmultirange,
    feed_ref text
);
CREATE FUNCTION booking.remembered_v5(p_tenant text, s booking.source_v5, p_ref text) RETURNS booking.sync_event
    LANGUAGE plpgsql STABLE
    AS $$
declare
  e booking.sync_event;
begin
  select * into e from booking.sync_event where ref = p_ref and tenant = p_tenant and name = s.name and room = s.room and stock = s.stock;
  return e;
end $$;
COMMENT ON FUNCTION booking.remembered_v5(p_tenant text, s booking.source_v5, p_ref text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.repair_drift_v5(p_scope text, p_store booking.store_v5) RETURNS booking.reply_v5
    LANGUAGE plpgsql
    AS $_$
declare
  tenant  text;
  reply   json;
  repairs json[] := '{}'::json[];
begin
  foreach tenant in array booking.drifted_tenants_v5(p_scope) loop
    execute format('select * from booking.repair_tenant_v5($1, %L)', p_store) into reply using tenant;  -- for Citus, as above
    if reply -> 'ok' is null then
      raise sqlstate 'BK003';
    end if;
    repairs := repairs || (reply -> 'ok');
  end loop;
  return json_build_object('ok', repairs);
exception when sqlstate 'BK003' then
  return reply;
end $_$;
COMMENT ON FUNCTION booking.repair_drift_v5(p_scope text, p_store booking.store_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.repair_tenant_v5(p_tenant text, p_store booking.store_v5) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row()::booking.repair_tenant_v5)
$$;
COMMENT ON FUNCTION booking.repair_tenant_v5(p_tenant text, p_store booking.store_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.replace_rectangles_v5(c booking.caller_v5, lost booking.rectangle_v5[], new_ids bigint[]) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  needs      booking.need_v5[];
  need       booking.need_v5;
  s          booking.stock;
  others     booking.rectangle_v5[];
  lost_again booking.rectangle_v5[];
begin
  for needs in
    select array_agg(booking.need_like_v5(x, starts_at, ends_at) order by held_until) from unnest(lost) x group by tenant, stock, starts_at, ends_at
  loop
    need := needs[1];
    select * into s from booking.stock where tenant = need.tenant and name = need.stock;
    others := case when found then
      booking.stitch_v5(needs, s, booking.find_gaps_v5(need, s, booking.lifetime_start_v5(booking.clock_v5(c.frozen_now), need.held_until), null, c.wait)) end;
    if others is null then
      perform booking.try_again_v5(booking.refusal_v5('busy', json_build_object('stock', need.stock)));
    end if;
    lost_again := lost_again || booking.store_rectangles_v5(c, others, new_ids);
  end loop;
  return lost_again;
end $$;
COMMENT ON FUNCTION booking.replace_rectangles_v5(c booking.caller_v5, lost booking.rectangle_v5[], new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.replay_of_v5(tenant text, details booking.details_v5, as_of timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select booking.replay_reply_v5(tenant, details.key, booking.digests_v5(details), as_of)
$$;
COMMENT ON FUNCTION booking.replay_of_v5(tenant text, details booking.details_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.replay_reply_v5(p_tenant text, p_key text, digests text[], as_of timestamp with time zone) RETURNS json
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
    return booking.refusal_v5('key_reused', booking.id_facts_v5(r.id));
  elsif r.series_skipped is not null then  -- the key is for a whole series, not for one date that joined a series
    series := booking.replayed_series_json_v5(r, as_of);
    if series is not null then
      return json_build_object('ok', series);
    end if;
  end if;
  return case
    when booking.status_v5(r.held_until, r.cancelled_at, as_of) = 'expired' then booking.refusal_v5('hold_expired', booking.id_facts_v5(r.id))
    when r.cancelled_at is not null then booking.refusal_v5('cancelled', booking.id_facts_v5(r.id))
    when r.stock is null and booking.rooms_of_v5(booking.draft_of_v5(r)) = '{}' then booking.refusal_v5('invalid', booking.no_rooms_json_v5(r.id))
    else json_build_object('ok', booking.reservation_json_v5(r.tenant, r.id, as_of, replayed => true))
  end;
end $$;
COMMENT ON FUNCTION booking.replay_reply_v5(p_tenant text, p_key text, digests text[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.replayed_series_json_v5(keyed booking.reservation, as_of timestamp with time zone) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
declare
  ids      bigint[];
  any_live boolean;
begin
  select array_agg(id order by starts_at, id), bool_or(booking.status_v5(held_until, cancelled_at, as_of) in ('held', 'confirmed'))
  into ids, any_live
  from (select * from booking.reservation where tenant = keyed.tenant and series_id = keyed.series_id offset 0) dates;
  return case when any_live then json_build_object(
    'dates', booking.reservations_json_v5(keyed.tenant, ids, as_of, p_replayed => true), 'skipped', keyed.series_skipped) end;
end $$;
COMMENT ON FUNCTION booking.replayed_series_json_v5(keyed booking.reservation, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.reply_to_v5(r booking.draft_v5, wish booking.wish_v5, v booking.verdict_v5, ids bigint[], as_of timestamp with time zone) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select case
    when ids[r.number] is not null then json_build_object('ok', booking.booked_json_v5(
      ids[r.number], r.created_at, r.held_until, case when v.rooms is not null then booking.all_rooms_v5(v.rooms, wish) end, r.series_id))
    when v.twin is not null then booking.replay_of_v5(r.tenant, r.details, as_of)
    when (v.blocker).room is not null then booking.refusal_v5('already_booked', booking.blocker_json_v5(
      (v.blocker).room, ids[(v.blocker).draft_number], (v.blocker).starts_at, (v.blocker).ends_at))
    else v.reply
  end
$$;
COMMENT ON FUNCTION booking.reply_to_v5(r booking.draft_v5, wish booking.wish_v5, v booking.verdict_v5, ids bigint[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.report_setback_v5(w booking.wait_v5, setback text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise debug 'booking: setback (%), next phase %', setback, w.phase;
end $$;
COMMENT ON FUNCTION booking.report_setback_v5(w booking.wait_v5, setback text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_all_allowed_v5(c booking.caller_v5, drafts booking.draft_v5[], numbered boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  own     constant bigint[] := array(select id from unnest(drafts));
  need    booking.need_v5;
  planned booking.rectangle_v5[];
  refusal json;
begin
  perform booking.refuse_first_member_v5(booking.take_allotments_v5(c, drafts), numbered);
  for n in 1 .. cardinality(drafts) loop
    continue when drafts[n].stock is null;
    need := booking.need_of_v5(drafts[n]);
    refusal := (booking.count_allowed_v5(c, need, booking.limits_of_v5(need), 1, own, planned)).refusal;
    if refusal is not null then
      perform booking.refuse_member_v5(n, refusal, numbered);
    end if;
    planned := planned || booking.rectangle_for_v5(need, 0, need.quantity, need.ends_at);  -- which places does not matter to a count
  end loop;
end $$;
COMMENT ON FUNCTION booking.require_all_allowed_v5(c booking.caller_v5, drafts booking.draft_v5[], numbered boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_allowed_v5(c booking.caller_v5, need booking.need_v5) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  locked constant boolean := booking.share_stock_lock_v5(c, need.tenant, need.stock);
  limits constant booking.allotment_v5[] := booking.limits_of_v5(need);
begin
  if locked and limits is null then
    return;
  elsif not locked or booking.lock_allotments_v5(c, need.tenant, need.stock, limits, array[booking.stock_key_v5(need.tenant, need.stock)]) is not null then
    perform booking.refuse_with_v5(booking.busy_stock_v5(need.reservation_id, need.stock));
  end if;
  perform booking.refuse_with_v5((booking.count_allowed_v5(c, need, limits, 1, array[need.reservation_id], null)).refusal);
end $$;
COMMENT ON FUNCTION booking.require_allowed_v5(c booking.caller_v5, need booking.need_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_choice_current_v5(r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  candidates constant text[] := booking.rooms_named_v5(r.tenant, wish.pool, null) || wish.among;
begin
  perform booking.find_conflicts_v5(r.tenant, booking.claims_of_v5(r, candidates, as_of), booking.own_ids_v5(r));
  perform from booking.pool where tenant = r.tenant and name = wish.pool and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
COMMENT ON FUNCTION booking.require_choice_current_v5(r booking.draft_v5, wish booking.wish_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_dates_disjoint_v5(field text, claims booking.claim_v5[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.find_collisions_v5(claims) is not null then
    perform booking.refuse_invalid_v5(null, field, 'would make the series overlap itself, counting its buffers');
  end if;
end $$;
COMMENT ON FUNCTION booking.require_dates_disjoint_v5(field text, claims booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_fresh_hold_v5(c booking.caller_v5, since timestamp with time zone, held_until timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  max_renewals constant integer := 3;
begin
  if c.frozen_now is null and c.renewals < max_renewals and booking.is_half_spent_v5(since, held_until) then
    raise sqlstate 'BK004';
  end if;
end $$;
COMMENT ON FUNCTION booking.require_fresh_hold_v5(c booking.caller_v5, since timestamp with time zone, held_until timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_late_version_v5(r booking.draft_v5, version integer) RETURNS void
    LANGUAGE sql
    AS $$
  select booking.require_version_v5(r, case when (r.last_event, r.version - 1) is distinct from ('expired', version) then version end)
$$;
COMMENT ON FUNCTION booking.require_late_version_v5(r booking.draft_v5, version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_live_v5(r booking.draft_v5, version integer, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.require_unexpired_v5(r, version, as_of);
  if r.cancelled_at is not null then
    perform booking.refuse_v5('cancelled', booking.id_facts_v5(r.id));
  end if;
end $$;
COMMENT ON FUNCTION booking.require_live_v5(r booking.draft_v5, version integer, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_places_v5(c booking.caller_v5, need booking.need_v5) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  glanced constant booking.rectangle_v5[] := booking.glance_at_places_v5(need, booking.clock_v5(c.frozen_now));
  offer   booking.offer_v5;
begin
  if glanced is not null then
    return glanced;
  end if;
  offer := (booking.offer_places_v5(need, 1, c.frozen_now, null, c.wait))[1];
  perform booking.refuse_with_v5(offer.refusal);
  return offer.rectangles;
end $$;
COMMENT ON FUNCTION booking.require_places_v5(c booking.caller_v5, need booking.need_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_rooms_free_v5(r booking.draft_v5, rooms text[], as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform booking.refuse_first_v5(booking.find_conflicts_v5(r.tenant, booking.claims_of_v5(r, rooms, as_of), booking.own_ids_v5(r)));
end $$;
COMMENT ON FUNCTION booking.require_rooms_free_v5(r booking.draft_v5, rooms text[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_rooms_v5(r booking.draft_v5) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
declare
  rooms text[] := booking.rooms_of_v5(r);
begin
  if rooms = '{}' and r.stock is null then
    perform booking.refuse_v5('invalid', booking.no_rooms_json_v5(r.id));
  end if;
  return rooms;
end $$;
COMMENT ON FUNCTION booking.require_rooms_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_row_current_v5(p_tenant text, p_id bigint, p_room text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform from booking.reservation_room
  where tenant = p_tenant and reservation_id = p_id and room = p_room and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
COMMENT ON FUNCTION booking.require_row_current_v5(p_tenant text, p_id bigint, p_room text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_sales_seen_v5(c booking.caller_v5, need booking.need_v5, limits booking.allotment_v5[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  s booking.stock;
  a booking.allotment_v5;
begin
  select * into s from booking.stock where tenant = need.tenant and name = need.stock and age(xmin) <= 0;
  if not found then
    return;
  end if;
  need.reservation_id := null;
  need.draft_number := null;
  need.held_until := null;
  foreach a in array limits loop
    perform booking.store_rectangles_v5(c, array(
      select booking.rectangle_for_v5(booking.need_within_v5(need, during), lower(places), upper(places), upper(during))
      from booking.free_strips_v5(booking.need_within_v5(need, tstzrange(a.starts_at, a.ends_at)), s, booking.clock_v5(c.frozen_now), null)), null);
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
COMMENT ON FUNCTION booking.require_sales_seen_v5(c booking.caller_v5, need booking.need_v5, limits booking.allotment_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_statement_time_v5() RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if clock_timestamp() >= statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval then
    raise query_canceled using message = 'canceling statement due to statement timeout';
  end if;
end $$;
COMMENT ON FUNCTION booking.require_statement_time_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_step_allowed_v5(c booking.caller_v5, r booking.draft_v5, o booking.step_v5, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  status constant text := booking.status_v5(r.held_until, r.cancelled_at, as_of);
  replay constant boolean := booking.is_replay_v5(r, o, as_of);
  ends   constant boolean := o.action in ('cancel', 'release');
begin
  -- A hold that was live when the call came is not too late, however long the call has waited.
  if status = 'expired' and (ends or o.action = 'confirm_late' or r.held_until > coalesce(c.frozen_now, statement_timestamp())) then
    perform booking.require_late_version_v5(r, o.version);
  elsif not replay then
    perform booking.require_live_v5(r, o.version, as_of);
  end if;
  if r.held_until is null and (o.action = 'release' or not ends and not replay) then
    perform booking.refuse_v5('not_held', booking.id_facts_v5(r.id));
  elsif ends then
    return;
  end if;
  perform booking.require_rooms_v5(r);
  if (case when (c.wait).losses > 0 and status = 'held' then booking.is_displaced_v5(r, as_of) end) then
    perform booking.refuse_v5('hold_expired', booking.id_facts_v5(r.id));
  end if;
end $$;
COMMENT ON FUNCTION booking.require_step_allowed_v5(c booking.caller_v5, r booking.draft_v5, o booking.step_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_still_live_v5(c booking.caller_v5, first_deadline timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if first_deadline <= booking.clock_v5(c.frozen_now) then
    perform booking.try_again_v5(booking.refusal_v5('hold_expired'));
  end if;
end $$;
COMMENT ON FUNCTION booking.require_still_live_v5(c booking.caller_v5, first_deadline timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_stock_current_v5(need booking.need_v5, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  changed bigint;
begin
  perform booking.require_stock_row_current_v5(need.tenant, need.stock);
  for changed in select id from booking.rectangles_near_v5(need, as_of) where touched loop
    perform from booking.reservation_stock where tenant = need.tenant and id = changed for share skip locked;
  end loop;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
COMMENT ON FUNCTION booking.require_stock_current_v5(need booking.need_v5, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_stock_kept_v5(p_tenant text, p_stock text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.snapshot_may_be_stale_v5() then
    perform from booking.stock where tenant = p_tenant and name = p_stock and xmax <> 0 for key share;
  elsif not exists (select from booking.stock where tenant = p_tenant and name = p_stock) then
    perform booking.try_again_v5(booking.refusal_v5('unknown_stock', json_build_object('stock', p_stock)));
  end if;
end $$;
COMMENT ON FUNCTION booking.require_stock_kept_v5(p_tenant text, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_stock_row_current_v5(p_tenant text, p_stock text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform from booking.stock where tenant = p_tenant and name = p_stock and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;
COMMENT ON FUNCTION booking.require_stock_row_current_v5(p_tenant text, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_unexpired_v5(r booking.draft_v5, version integer, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if booking.status_v5(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform booking.refuse_v5('hold_expired', booking.id_facts_v5(r.id));
  end if;
  perform booking.require_version_v5(r, version);
end $$;
COMMENT ON FUNCTION booking.require_unexpired_v5(r booking.draft_v5, version integer, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_unlocked_v5(c booking.caller_v5, ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  id      bigint;
  context text;
begin
  foreach id in array ids loop
    perform booking.lock_reservations_v5(c.tenant, array[id]);
  end loop;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    null;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    if booking.cause_of_timeout_v5(context) <> 'rival' then
      raise;
    end if;
    perform booking.refuse_member_v5(array_position(ids, id), booking.refusal_v5('busy', booking.id_facts_v5(id)));
end $$;
COMMENT ON FUNCTION booking.require_unlocked_v5(c booking.caller_v5, ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_version_v5(r booking.draft_v5, version integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if r.version <> version then
    perform booking.refuse_v5('stale_version', json_build_object('id', r.id, 'current', r.version));
  end if;
end $$;
COMMENT ON FUNCTION booking.require_version_v5(r booking.draft_v5, version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.require_zone_v5(zone text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform now() at time zone zone;
exception when invalid_parameter_value then
  perform booking.refuse_invalid_v5(null, 'Zone', 'is not known to the database server');
end $$;
COMMENT ON FUNCTION booking.require_zone_v5(zone text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.reservation_json_v5(tenant text, id bigint, as_of timestamp with time zone, replayed boolean DEFAULT false) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select (booking.reservations_json_v5(tenant, array[id], as_of, replayed))[1]
$$;
COMMENT ON FUNCTION booking.reservation_json_v5(tenant text, id bigint, as_of timestamp with time zone, replayed boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.reservations_json_v5(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone, p_replayed boolean DEFAULT false) RETURNS json[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select json_build_object(
      'id', r.id, 'version', r.version, 'status', booking.status_v5(r.held_until, r.cancelled_at, p_as_of),
      'tenant', r.tenant, 'during', booking.range_json_v5(r.starts_at, r.ends_at),
      'rooms', array(
        select distinct rr.room from booking.reservation_room rr
        where rr.tenant = p_tenant and rr.reservation_id = r.id order by rr.room),
      'held_until', booking.micros_v5(booking.nearest_valid_v5(r.held_until)),
      'created_at', booking.micros_v5(booking.nearest_valid_v5(r.created_at)), 'changed_at', booking.micros_v5(booking.nearest_valid_v5(r.changed_at)),
      'details', r.details, 'series', r.series_id, 'stock', r.stock, 'quantity', r.quantity, 'replayed', p_replayed)
    from unnest(p_ids) wanted, lateral (
      select *, booking.details_json_v5(stored) as details from booking.reservation stored where tenant = p_tenant and id = wanted offset 0) r);
end $$;
COMMENT ON FUNCTION booking.reservations_json_v5(p_tenant text, p_ids bigint[], p_as_of timestamp with time zone, p_replayed boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.restore_wait_v5(w booking.wait_v5) RETURNS boolean
    LANGUAGE sql
    AS $$
  select current_setting('lock_timeout') = w.session_timeout or set_config('lock_timeout', w.session_timeout, true) is not null
$$;
COMMENT ON FUNCTION booking.restore_wait_v5(w booking.wait_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.resume_selling_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts_at bigint, p_ends_at bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(p_stock, tstzrange(booking.instant_v5(p_starts_at), booking.instant_v5(p_ends_at)), false)::booking.stop_v5, json_build_object('stock', p_stock))
$$;
COMMENT ON FUNCTION booking.resume_selling_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts_at bigint, p_ends_at bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.retake_v5(c booking.caller_v5, changed booking.draft_v5[], rectangles booking.rectangle_v5[], claims booking.claim_v5[], picked boolean, event text, as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r booking.draft_v5;
begin
  if rectangles is not null then
    perform booking.insert_rectangles_v5(c, rectangles, null);
  end if;
  perform booking.save_versions_v5(c, changed, event, as_of);
  if cardinality(claims) > 0 then
    perform booking.claim_rooms_v5(c, claims, null, picked);
  end if;
  foreach r in array changed loop
    delete from booking.reservation_room where tenant = c.tenant and reservation_id = r.id and version <> r.version + 1;
  end loop;
  if booking.outbox_is_on() then
    perform booking.file_notices_v5(c.tenant, array(select id from unnest(changed)), as_of);
  end if;
end $$;
COMMENT ON FUNCTION booking.retake_v5(c booking.caller_v5, changed booking.draft_v5[], rectangles booking.rectangle_v5[], claims booking.claim_v5[], picked boolean, event text, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.room_for_feed_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  q       constant booking.source_range_v5 := json_populate_record(null::booking.source_range_v5, p_input);
  as_of   constant timestamptz := booking.clock_v5(booking.instant_v5(p_store.frozen_now));
  taken   record;
  r       json;
  ref     text;
  e       booking.sync_event;
  known   json;
  entries json[] := '{}'::json[];
begin
  for taken in select * from booking.live_rows_v5(p_tenant, (q.source).room, booking.instant_v5(q.during[1]), booking.instant_v5(q.during[2]), as_of) order by starts_at loop
    r := booking.reservation_json_v5(p_tenant, taken.reservation_id, as_of);
    known := null;
    ref := r -> 'details' ->> 'ref';
    if ref is not null then
      e := booking.remembered_v5(p_tenant, q.source, ref);
      if taken.reservation_id = any (e.reservations)
        or r -> 'details' ->> 'owner' = (q.source).owner and r ->> 'stock' is null and booking.is_stray_v5(p_tenant, q.source, taken.reservation_id, ref)
      then
        known := case when e.ref is null then r -> 'during' else booking.range_json_v5(e.starts_at, e.ends_at) end;
      end if;
    end if;
    entries := entries || json_build_object('during', booking.range_json_v5(taken.starts_at, taken.ends_at), 'in_feed', known, 'reservation', r);
  end loop;
  return json_build_object('ok', entries);
end $$;
COMMENT ON FUNCTION booking.room_for_feed_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rooms_claimed_v5(claims booking.claim_v5[], r booking.draft_v5) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
  buffers constant jsonb := booking.unpacked_v5(r.room_buffers);
begin
  return (
    select array_agg(room) from unnest(claims)
    where starts_at < r.ends_at + booking.buffer_v5(buffers, room, 'after', r.buffer_after)
      and ends_at > r.starts_at - booking.buffer_v5(buffers, room, 'before', r.buffer_before)
      and tenant = r.tenant and draft_number <> r.number);
end $$;
COMMENT ON FUNCTION booking.rooms_claimed_v5(claims booking.claim_v5[], r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rooms_named_v5(p_tenant text, p_pool text, p_rooms text[]) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if p_pool is null then
    return p_rooms;
  end if;
  return (select rooms from booking.pool where tenant = p_tenant and name = p_pool);
end $$;
COMMENT ON FUNCTION booking.rooms_named_v5(p_tenant text, p_pool text, p_rooms text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rooms_of_v5(r booking.draft_v5) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;
COMMENT ON FUNCTION booking.rooms_of_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.run_attempts_v5(c booking.caller_v5, operation anyelement, about json DEFAULT NULL::json, details booking.details_v5 DEFAULT NULL::booking.details_v5) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
declare
  began   timestamptz;
  reply   json;
  setback text;
  context text;
  replay  json;
begin
  loop
    began := clock_timestamp();
    begin
      if (c.wait).max_wait is not null then
        perform booking.limit_wait_v5(c.wait, 'named');
      end if;
      reply := booking.operate_v5(c, operation);
      return case when booking.restore_wait_v5(c.wait) then json_build_object('ok', reply) end;
    exception
      when sqlstate 'BK001' then
        reply := sqlerrm::json;
        setback := null;
      when sqlstate 'BK004' then
        c.renewals := c.renewals + 1;
        reply := null;
      when sqlstate 'BK002' or sqlstate 'BK005' or lock_not_available then
        get stacked diagnostics context = pg_exception_context;
        setback := case sqlstate when 'BK002' then 'loss' when 'BK005' then 'rival' else booking.cause_of_timeout_v5(context) end;
        c.wait := booking.after_setback_v5(c.wait, setback, began, clock_timestamp());
        perform booking.report_setback_v5(c.wait, setback);
        reply := booking.final_refusal_v5(c.wait, about, case setback when 'loss' then sqlerrm::json end);
    end;
    if details.key is not null and setback is distinct from 'other lock' then  -- or the lookup might wait for the same table
      replay := booking.replay_of_v5(c.tenant, details, booking.clock_v5(c.frozen_now));
    end if;
    exit when replay is not null or reply is not null;
  end loop;
  return coalesce(replay, reply);
end $$;
COMMENT ON FUNCTION booking.run_attempts_v5(c booking.caller_v5, operation anyelement, about json, details booking.details_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.rush_size_v5(rooms_wanted integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select 3 * rooms_wanted
$$;
COMMENT ON FUNCTION booking.rush_size_v5(rooms_wanted integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.save_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), json_populate_record(null::booking.save_sync_v5, p_input))
$$;
COMMENT ON FUNCTION booking.save_sync_v5(p_tenant text, p_store booking.store_v5, p_input json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.save_versions_v5(c booking.caller_v5, p_reservations booking.draft_v5[], p_event text, p_as_of timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  insert into booking.past_version (
    tenant, reservation_id, version, event, happened_at, actor, reason, starts_at, ends_at, stock, quantity, rooms)
  select c.tenant, n.id, old.version, booking.latest_event_v5(old.last_event, old.held_until),
    coalesce(old.changed_at, old.created_at), old.actor, old.reason, old.starts_at, old.ends_at, old.stock, old.quantity, array(
      select distinct room from booking.reservation_room where tenant = c.tenant and reservation_id = n.id order by room)
  from unnest(p_reservations) n, lateral (select * from booking.reservation where tenant = c.tenant and id = n.id offset 0) old;
  -- Joining by ctid leaves the planner no choice. A locked row keeps its ctid, and no
  -- index of a single server has the default collation.
  update booking.reservation r set
    version = r.version + 1, last_event = p_event, changed_at = case p_event when 'expired' then n.held_until else p_as_of end,
    actor = c.actor, reason = c.reason,
    starts_at = n.starts_at, ends_at = n.ends_at, held_until = n.held_until, cancelled_at = n.cancelled_at,
    buffer_before = n.buffer_before, buffer_after = n.buffer_after, room_buffers = n.room_buffers,
    pool = n.pool, stock = n.stock, quantity = n.quantity,
    title = coalesce((n.details).title, r.title), owner = coalesce((n.details).owner, r.owner),
    metadata = case when (n.details).metadata is null then r.metadata else nullif((n.details).metadata, '')::json end,
    choice = case when n.held_until is not null then coalesce(n.choice, r.choice) end
  from unnest(p_reservations) n, lateral (select ctid from booking.reservation where tenant = c.tenant and id = n.id offset 0) old
  where r.ctid = old.ctid and r.tenant = c.tenant collate "default";
end $$;
COMMENT ON FUNCTION booking.save_versions_v5(c booking.caller_v5, p_reservations booking.draft_v5[], p_event text, p_as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.scan_for_places_v5(need booking.need_v5, s booking.stock, wanted integer, as_of timestamp with time zone, planned booking.rectangle_v5[]) RETURNS booking.gap_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  blocks constant integer := (s.capacity + booking.block_size_v5() - 1) / booking.block_size_v5();
  -- Few enough to add little to a sold-out answer, and enough that a stock which is half sold is seldom counted.
  tries  constant integer := least(blocks, 8);
  start  constant integer := floor(random() * blocks);
  first  integer;
  more   int4multirange;
  places int4multirange := '{}'::int4multirange;
begin
  for try in 0 .. tries - 1 loop
    first := (start + try * blocks / tries) % blocks * booking.block_size_v5();
    more := booking.free_in_block_v5(need, first, least(first + booking.block_size_v5(), s.capacity), as_of, planned);
    continue when isempty(more);
    more := booking.mark_places_v5(s, more, wanted, need.starts_at);
    places := places + more;
    wanted := wanted - booking.count_places_v5(more);
    if wanted <= 0 then
      return array(select row(lower(part), upper(part), need.starts_at, need.ends_at, 0, 0)::booking.gap_v5 from unnest(places) part);
    end if;
  end loop;
  return null;
end $$;
COMMENT ON FUNCTION booking.scan_for_places_v5(need booking.need_v5, s booking.stock, wanted integer, as_of timestamp with time zone, planned booking.rectangle_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.search_draft_v5(tenant text, pool text, starts_at bigint, ends_at bigint, details booking.details_v5, ignore bigint) RETURNS booking.draft_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  r booking.draft_v5 := booking.new_draft_v5(tenant, starts_at, ends_at, details);
begin
  r.id := ignore;
  r.pool := pool;
  return r;
end $$;
COMMENT ON FUNCTION booking.search_draft_v5(tenant text, pool text, starts_at bigint, ends_at bigint, details booking.details_v5, ignore bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.search_path_warnings_v5() RETURNS text[]
    LANGUAGE sql STABLE
    AS $_$
  select array(
    select format('the schema has the name of role %I, so that role creates its tables there and looks there first for them; '
      'if the application''s own are in public, run: alter role %1$I set search_path = public', rolname)
    from pg_roles r where rolname = 'booking' and case
      when rolname = current_user then current_schema() = 'booking' and strpos(current_setting('search_path'), '$user') > 0
      else rolcanlogin and has_schema_privilege(r.oid, 'booking', 'usage') and not exists (
        select from pg_db_role_setting, unnest(setconfig) setting where setrole = r.oid and setting like 'search_path=%')
    end)
$_$;
COMMENT ON FUNCTION booking.search_path_warnings_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.sequence_faults_v5() RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select format('sequence %s is behind the IDs in its table, as after a logical copy; set it as docs/operating.md says', name) from (
      select 'reservation_id_seq', last_value - (not is_called)::integer, (select max(id) from booking.reservation)
      from booking.reservation_id_seq
      union all
      select 'reservation_stock_id_seq', last_value - (not is_called)::integer, (select max(id) from booking.reservation_stock)
      from booking.reservation_stock_id_seq
      union all
      select 'outbox_seq_seq', last_value - (not is_called)::integer, (select max(seq) from booking.outbox)
      from booking.outbox_seq_seq
    ) sequences (name, last_given, highest_stored)
    where not booking.distributed() and last_given < highest_stored);
end $$;
COMMENT ON FUNCTION booking.sequence_faults_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.share_stock_lock_v5(c booking.caller_v5, p_tenant text, p_stock text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
begin
  if not pg_try_advisory_xact_lock_shared(booking.stock_key_v5(p_tenant, p_stock)) then
    if booking.out_of_time_v5(c.wait) then
      return false;
    end if;
    perform booking.await_lock_v5(booking.stock_key_v5(p_tenant, p_stock), shared => true);
  end if;
  if booking.snapshot_may_be_stale_v5() then
    perform booking.require_stock_row_current_v5(p_tenant, p_stock);
  end if;
  return true;
end $$;
COMMENT ON FUNCTION booking.share_stock_lock_v5(c booking.caller_v5, p_tenant text, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.shifted_v5(instant timestamp with time zone, shift interval, zone text) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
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
COMMENT ON FUNCTION booking.shifted_v5(instant timestamp with time zone, shift interval, zone text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.short_wait_v5() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$
  select interval '100 ms'
$$;
COMMENT ON FUNCTION booking.short_wait_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.signed_v5(r booking.draft_v5, c booking.caller_v5) RETURNS booking.draft_v5
    LANGUAGE plpgsql
    AS $$
begin
  r.created_at := booking.clock_v5(c.frozen_now);
  r.held_until := r.created_at + booking.duration_v5((r.details).hold);
  r.actor := c.actor;
  r.reason := c.reason;
  return r;
end $$;
COMMENT ON FUNCTION booking.signed_v5(r booking.draft_v5, c booking.caller_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.snapshot_may_be_stale_v5() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select current_setting('transaction_isolation') in ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION booking.snapshot_may_be_stale_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.sold_out_v5(need booking.need_v5, instant timestamp with time zone, by_allotment boolean, by_set boolean) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select booking.refusal_v5(case when by_set then 'sold_out_by_set' else 'sold_out' end, json_build_object(
    'stock', need.stock, 'id', need.reservation_id, 'at', booking.micros_v5(instant), 'allotment', by_allotment))
$$;
COMMENT ON FUNCTION booking.sold_out_v5(need booking.need_v5, instant timestamp with time zone, by_allotment boolean, by_set boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.span(starts_at timestamp with time zone, ends_at timestamp with time zone) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
  select width_bucket(date_part('epoch', ends_at - starts_at), '{1e4,1e5,1e6,1e7,1e8}'::float8[])
$$;
CREATE FUNCTION booking.span_reach_v5(instant timestamp with time zone) RETURNS TABLE(span integer, earliest timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  select span, booking.earliest_start_v5(span, instant) from booking.spans_v5() span offset 0
$$;
COMMENT ON FUNCTION booking.span_reach_v5(instant timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.span_starts_v5(f booking.filter_v5) RETURNS TABLE(span integer, after_start timestamp with time zone, after_id bigint)
    LANGUAGE sql STABLE
    AS $$
  select span, greatest(earliest, f.after_start), case when f.after_start >= earliest then f.after_id else 0 end
  from booking.spans_v5() span, booking.earliest_start_v5(span, f.starts_at) earliest
  offset 0
$$;
COMMENT ON FUNCTION booking.span_starts_v5(f booking.filter_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.spans_v5() RETURNS SETOF integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select span from generate_series(0, booking.span('1970-01-01Z', '9999-01-01Z')) span
$$;
COMMENT ON FUNCTION booking.spans_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.split_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_at bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store), row(p_id, p_version, booking.instant_v5(p_at))::booking.split_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.split_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_at bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.spread_stuck_v5(stuck jsonb, blocks jsonb) RETURNS jsonb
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
COMMENT ON FUNCTION booking.spread_stuck_v5(stuck jsonb, blocks jsonb) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.start_series_v5(drafts booking.draft_v5[], verdicts booking.verdict_v5[], ids bigint[]) RETURNS booking.draft_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  shared constant bigint := -1;
  first  bigint := (select min((verdicts[number].reply -> 'ok' ->> 'series')::bigint) from unnest(drafts) where series_id = shared);
  r      booking.draft_v5;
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
COMMENT ON FUNCTION booking.start_series_v5(drafts booking.draft_v5[], verdicts booking.verdict_v5[], ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.status_v5(held_until timestamp with time zone, cancelled_at timestamp with time zone, as_of timestamp with time zone) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case
    when held_until <= coalesce(cancelled_at, as_of) then 'expired'
    when cancelled_at is not null then 'cancelled'
    when held_until is not null then 'held'
    else 'confirmed'
  end
$$;
COMMENT ON FUNCTION booking.status_v5(held_until timestamp with time zone, cancelled_at timestamp with time zone, as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stitch_v5(needs booking.need_v5[], s booking.stock, gaps booking.gap_v5[]) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  since      constant timestamptz := needs[1].starts_at;
  until      constant timestamptz := needs[1].ends_at;
  gap_starts constant timestamptz[] := array(select starts_at from unnest(gaps));
  instant    timestamptz := since;
  due        booking.need_v5[] := needs;  -- the needs that start at the instant
  later      booking.need_v5[];           -- and those that start after it
  open_gaps  booking.gap_v5[];            -- the places that are free at the instant, and not cut yet
  opened     integer := 0;        -- how many of the gaps have been added to those
  started    integer;
  cut        booking.rectangle_v5[];
  x          booking.rectangle_v5;
  rectangles booking.rectangle_v5[];
begin
  while due is not null loop
    -- Add the gaps that have started since the last stop, and drop those that have ended. Of equal ranks the longest goes first.
    started := width_bucket(instant, gap_starts);  -- a binary search: how many start at the instant or before it
    open_gaps := array(
      select gap from unnest(open_gaps || gaps[opened + 1 : started]) gap where ends_at > instant order by rank, ends_at desc, tie_breaker);
    opened := started;
    select result.gaps, result.rectangles into open_gaps, cut from booking.cut_rectangles_v5(due, s, open_gaps) result;
    if cut is null then
      return null;
    end if;
    foreach x in array cut loop
      rectangles := rectangles || x;
      if x.ends_at < until then
        later := later || booking.need_like_v5(x, x.ends_at, until);  -- as many places as x has, for the rest of the range
      end if;
    end loop;
    instant := (select min(starts_at) from unnest(later));
    select array_agg(need) filter (where starts_at = instant), array_agg(need) filter (where starts_at > instant)
    into due, later from unnest(later) need;
  end loop;
  -- Tell other buyers which lanes these are in. The rectangles are stored later, by insert_rectangles.
  perform booking.leave_marks_v5(s.tenant, s.name, lane, since)
  from (select distinct generate_series(booking.lane_of_v5(s, first_place), booking.lane_of_v5(s, end_place - 1)) from unnest(rectangles)) lanes (lane);
  return rectangles;
end $$;
COMMENT ON FUNCTION booking.stitch_v5(needs booking.need_v5[], s booking.stock, gaps booking.gap_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stock_faults_v5(p_scope text, as_of timestamp with time zone, p_limit integer) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    with summary as (
      -- As for rooms, a hold that expired before the stock's latest write is over.
      select tenant, stock, greatest(as_of, max(live_from)) as stock_now,
        sum(end_place - first_place) filter (where reservation_id is null and ends_at = upper(booking.all_time_v5())) as closed
      from booking.reservation_stock group by tenant, stock
    ), changes as (
      select tenant, stock,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant, unnest(array[quantity, -quantity]) as change
      from booking.reservation r left join summary using (tenant, stock)
      where stock is not null and booking.live_v5(cancelled_at is null, held_until, coalesce(stock_now, as_of))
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
     from limits where booked > capacity and booking.in_scope_v5(p_scope, tenant) order by tenant, stock, instant)
    union all
    select format('the capacity of stock %s of tenant %s is not enforced; define the stock again', to_json(s.name), to_json(s.tenant))
    from booking.stock s left join summary on summary.tenant = s.tenant and summary.stock = s.name
    where s.capacity is distinct from booking.ceiling_end_v5() - closed and booking.in_scope_v5(p_scope, s.tenant)
    limit p_limit);
end $$;
COMMENT ON FUNCTION booking.stock_faults_v5(p_scope text, as_of timestamp with time zone, p_limit integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stock_key_v5(tenant text, stock text) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select hashtextextended(tenant, hashtext(stock) & 63)
$$;
COMMENT ON FUNCTION booking.stock_key_v5(tenant text, stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stop_selling_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts_at bigint, p_ends_at bigint) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(p_stock, tstzrange(booking.instant_v5(p_starts_at), booking.instant_v5(p_ends_at)), true)::booking.stop_v5, json_build_object('stock', p_stock))
$$;
COMMENT ON FUNCTION booking.stop_selling_v5(p_tenant text, p_store booking.store_v5, p_stock text, p_starts_at bigint, p_ends_at bigint) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.store_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) RETURNS booking.rectangle_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  as_of constant timestamptz := booking.clock_v5(c.frozen_now);
  won   record;
begin
  with stored as (
    insert into booking.reservation_stock (
      tenant, stock, reservation_id, version, first_place, end_place, starts_at, ends_at, live_from, held_until)
    select booking.tenant_of_v5(c.tenant, tenant), stock, booking.stored_id_v5(reservation_id, draft_number, new_ids),
      version, first_place, end_place, starts_at, ends_at, coalesce(live_from, booking.lifetime_start_v5(as_of, held_until)), held_until
    from unnest(rectangles)
    on conflict on constraint no_oversale do nothing
    returning coalesce(reservation_id, 0) as id, first_place, starts_at)
  select array_agg(id) as ids, array_agg(first_place) as places, array_agg(starts_at) as starts into won from stored;
  if coalesce(cardinality(won.ids), 0) = coalesce(cardinality(rectangles), 0) then
    return null;
  end if;
  return (
    select array_agg(x) from unnest(rectangles) x
    where (coalesce(booking.stored_id_v5(reservation_id, draft_number, new_ids), 0), first_place, starts_at)
      not in (select * from unnest(won.ids, won.places, won.starts)));
end $$;
COMMENT ON FUNCTION booking.store_rectangles_v5(c booking.caller_v5, rectangles booking.rectangle_v5[], new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stored_id_v5(id bigint, draft_number integer, new_ids bigint[]) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  select coalesce(id, new_ids[draft_number])
$$;
COMMENT ON FUNCTION booking.stored_id_v5(id bigint, draft_number integer, new_ids bigint[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.stored_verdicts_v5(c booking.caller_v5, drafts booking.draft_v5[], named booking.claim_v5[], as_of timestamp with time zone) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  verdicts  booking.verdict_v5[] := coalesce(booking.take_allotments_v5(c, drafts), array_fill(null::booking.verdict_v5, array[cardinality(drafts)]));
  conflict  booking.conflict_v5;
  n         integer;
  r         booking.draft_v5;
  no_series boolean;
begin
  foreach conflict in array coalesce(booking.find_conflicts_v5(c.tenant, named, '{}'), '{}') loop
    n := conflict.draft_number;
    verdicts[n].reply := coalesce(verdicts[n].reply, booking.refusal_v5('already_booked', conflict.blocker));
  end loop;
  for n, no_series in
    select number, series_missing from (
      select number,
        d.series_id > 0 and not exists (
          select from booking.reservation
          where tenant = booking.tenant_of_v5(c.tenant, d.tenant) and series_id = d.series_id offset 0) as series_missing,
        (d.details).key is not null and exists (
          select from booking.reservation
          where tenant = booking.tenant_of_v5(c.tenant, d.tenant) and idempotency_key = (d.details).key offset 0) as key_used
      from unnest(drafts) d offset 0) looked_up
    where series_missing or key_used
  loop
    r := drafts[n];
    verdicts[n].reply := coalesce(booking.replay_of_v5(r.tenant, r.details, as_of),
      case when no_series then booking.refusal_v5('not_found', json_build_object('series', r.series_id)) end,
      verdicts[n].reply);
  end loop;
  return verdicts;
end $$;
COMMENT ON FUNCTION booking.stored_verdicts_v5(c booking.caller_v5, drafts booking.draft_v5[], named booking.claim_v5[], as_of timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.suspicion_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) RETURNS integer
    LANGUAGE sql
    AS $$
  select case
    when not booking.is_marked_v5(booking.mark_v5(tenant, name, lane, null)) then 0
    when not booking.is_marked_v5(booking.mark_v5(tenant, name, lane, starts_at)) then 1
    else 2
  end
$$;
COMMENT ON FUNCTION booking.suspicion_v5(tenant text, name text, lane integer, starts_at timestamp with time zone) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.swap_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_other_id bigint, p_other_version integer, p_trade_rooms boolean, p_trade_times boolean) RETURNS booking.reply_v5
    LANGUAGE sql
    AS $$
  select booking.run_attempts_v5(booking.new_caller_v5(p_tenant, p_store),
    row(p_id, p_version, p_other_id, p_other_version, p_trade_rooms, p_trade_times)::booking.swap_v5, booking.id_facts_v5(p_id))
$$;
COMMENT ON FUNCTION booking.swap_v5(p_tenant text, p_store booking.store_v5, p_id bigint, p_version integer, p_other_id bigint, p_other_version integer, p_trade_rooms boolean, p_trade_times boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.tables_v5() RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  select '{reservation,stock,pool,reservation_stock,reservation_room,past_version,outbox,allotment,sync_source,sync_event}'::text[]
$$;
COMMENT ON FUNCTION booking.tables_v5() IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.take_allotments_of_holds_v5(c booking.caller_v5, locked booking.draft_v5[], o booking.step_v5) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  r     booking.draft_v5;
  holds booking.draft_v5[];
begin
  foreach r in array locked loop
    continue when r.stock is null or r.held_until is null;
    holds := coalesce(holds, array_fill(null::booking.draft_v5, array[cardinality(o.ids)]));
    holds[array_position(o.ids, r.id)] := r;
  end loop;
  if holds is not null then
    perform booking.refuse_first_member_v5(booking.take_allotments_v5(c, holds), o.whole_order);
  end if;
end $$;
COMMENT ON FUNCTION booking.take_allotments_of_holds_v5(c booking.caller_v5, locked booking.draft_v5[], o booking.step_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.take_allotments_v5(c booking.caller_v5, drafts booking.draft_v5[]) RETURNS booking.verdict_v5[]
    LANGUAGE plpgsql
    AS $$
declare
  wanted record;
  a      booking.allotment_v5;
  limits booking.allotment_v5[];
  missed booking.allotment_v5[];
  keys   bigint[];
begin
  for wanted in select tenant, stock, booking.stock_key_v5(tenant, stock) as key from unnest(drafts) where stock is not null group by 1, 2 order by 3 loop
    -- A batch of several tenants would have too many keys to ask about for each, and it waits only briefly anyway.
    if c.tenant is not null and wanted.key is distinct from keys[cardinality(keys)] then
      keys := keys || wanted.key;
    end if;
    continue when booking.share_stock_lock_v5(c, booking.tenant_of_v5(c.tenant, wanted.tenant), wanted.stock);
    select wanted.tenant, wanted.stock, lower(booking.all_time_v5()), upper(booking.all_time_v5()) into a.tenant, a.stock, a.starts_at, a.ends_at;
    missed := missed || a;  -- as if one allotment covered the whole stock
  end loop;
  if not found then
    return null;
  end if;
  for wanted in
    select tenant, stock, during from (
      select tenant, stock, unnest(range_agg(tstzrange(starts_at - buffer_before, ends_at + buffer_after))) as during
      from unnest(drafts) where stock is not null group by tenant, stock) ranges
    order by tenant collate "C", stock collate "C", during
  loop
    limits := booking.allotments_near_v5(booking.tenant_of_v5(c.tenant, wanted.tenant), wanted.stock, lower(wanted.during), upper(wanted.during));
    continue when limits is null;
    missed := missed || booking.lock_allotments_v5(c, booking.tenant_of_v5(c.tenant, wanted.tenant), wanted.stock, limits,
      coalesce(keys, array[booking.stock_key_v5(wanted.tenant, wanted.stock)]));
  end loop;
  if missed is null then
    return null;
  end if;
  return array(
    select row(case when exists (
        select from unnest(missed) m
        where (m.tenant, m.stock) = (r.tenant, r.stock) and m.starts_at < r.ends_at + r.buffer_after and m.ends_at > r.starts_at - r.buffer_before)
      then booking.busy_stock_v5(r.id, r.stock) end, null, null, null, null)::booking.verdict_v5
    from unnest(drafts) r);
end $$;
COMMENT ON FUNCTION booking.take_allotments_v5(c booking.caller_v5, drafts booking.draft_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.take_groups_v5(c booking.caller_v5, r booking.draft_v5, among text[], groups text[], own text, wanted integer, tolerance integer, INOUT usable boolean[], INOUT doubts integer[], OUT taken text[]) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
  rivals    integer := cardinality(array_positions(doubts, 3));
  n         integer := 0;
  positions integer[];
  p         integer;
begin
  taken := '{}'::text[];
  <<candidates>>
  while cardinality(taken) < wanted loop
    n := booking.next_group_v5(groups, usable, n);
    exit when n is null;
    positions := groups[n]::integer[];
    foreach p in array positions loop
      if doubts[p] is null then
        doubts[p] := booking.doubt_v5(c, r, among[p], booking.suspicion_v5(r.tenant, among[p], 0, booking.claim_start_v5(r, among[p])),
          groups[n] is not distinct from own, rivals, booking.rush_size_v5(cardinality(positions)));
        rivals := rivals + (doubts[p] = 3)::integer;
      end if;
      continue candidates when doubts[p] > tolerance;
    end loop;
    taken := taken || groups[n];
    foreach p in array positions loop
      usable[p] := false;
    end loop;
  end loop;
end $$;
COMMENT ON FUNCTION booking.take_groups_v5(c booking.caller_v5, r booking.draft_v5, among text[], groups text[], own text, wanted integer, tolerance integer, INOUT usable boolean[], INOUT doubts integer[], OUT taken text[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.take_notice_v5(p_tenant text, p_seq bigint, p_id bigint, p_version integer) RETURNS json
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
  return booking.notice_json_v5(notice);
end $$;
COMMENT ON FUNCTION booking.take_notice_v5(p_tenant text, p_seq bigint, p_id bigint, p_version integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.take_stock_lock_v5(c booking.caller_v5, p_stock text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  key constant bigint := booking.stock_key_v5(c.tenant, p_stock);
begin
  if not pg_try_advisory_xact_lock(~key) and not booking.holds_advisory_lock_v5(key) then
    perform booking.limit_wait_v5(c.wait, 'named');
    perform booking.await_lock_v5(~key, shared => false);
  end if;
  perform booking.limit_wait_v5(c.wait, 'named');
  perform booking.await_lock_v5(key, shared => false);
end $$;
COMMENT ON FUNCTION booking.take_stock_lock_v5(c booking.caller_v5, p_stock text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.tenant_forgotten_v5(which text) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select booking.refusal_v5('invalid', json_build_object('field', 'tenant', 'reason',
    'is not set, and only tenants have reservations ' || which || '; make the call on Store.For of each tenant'))
$$;
COMMENT ON FUNCTION booking.tenant_forgotten_v5(which text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.tenant_of_v5(call_tenant text, row_tenant text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when booking.distributed() then call_tenant else row_tenant end
$$;
COMMENT ON FUNCTION booking.tenant_of_v5(call_tenant text, row_tenant text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.time_faults_v5(p_scope text, p_limit integer) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(
    select format('reservation %s has a %s outside the years 1 to 9999', id, case
      when starts_at <> booking.nearest_valid_v5(starts_at) then 'starts_at'
      when ends_at <> booking.nearest_valid_v5(ends_at) then 'ends_at'
      when held_until <> booking.nearest_valid_v5(held_until) then 'held_until'
      when created_at <> booking.nearest_valid_v5(created_at) then 'created_at'
      when changed_at <> booking.nearest_valid_v5(changed_at) then 'changed_at'
      else 'cancelled_at' end)
    from booking.reservation
    where booking.in_scope_v5(p_scope, tenant) and (least(starts_at, held_until, created_at, changed_at, cancelled_at) < booking.nearest_valid_v5('-infinity')
      or greatest(ends_at, held_until, created_at, changed_at, cancelled_at) > booking.nearest_valid_v5('infinity'))
    order by id limit p_limit);
end $$;
COMMENT ON FUNCTION booking.time_faults_v5(p_scope text, p_limit integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.try_again_v5(refusal json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise sqlstate 'BK002' using message = refusal;
end $$;
COMMENT ON FUNCTION booking.try_again_v5(refusal json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.try_mark_v5(mark integer) RETURNS boolean
    LANGUAGE sql
    AS $$
  select pg_try_advisory_xact_lock(booking.mark_class_v5(), mark)
$$;
COMMENT ON FUNCTION booking.try_mark_v5(mark integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.turns_of_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[]) RETURNS integer[]
    LANGUAGE plpgsql STABLE
    AS $$
declare
  candidates text[];
begin
  if booking.out_of_time_v5(c.wait) or cardinality(named) = 0 then  -- without named rooms, all choose
    return array(select generate_series(1, cardinality(drafts)));
  elsif exists (select from unnest(drafts) where pool is not null) then
    candidates := array(
      select distinct unnest(booking.rooms_named_v5(tenant, wishes[wish_number].pool, wishes[wish_number].among))
      from (select distinct tenant, wish_number from unnest(drafts) where pool is not null) picks);
  end if;
  return array(
    select number from unnest(drafts) where pool is not null or stock is not null
    union
    select unnest(array_agg(number)) from unnest(drafts) where (details).key is not null
    group by (details).key, tenant having count(*) > 1
    union
    select draft_number from (
      select draft_number, room,
        starts_at < max(ends_at) over (in_room rows between unbounded preceding and 1 preceding)
          or ends_at > lead(starts_at) over in_room as overlapping
      from unnest(named) window in_room as (partition by room, tenant order by starts_at, draft_number)) claims
    where overlapping or candidates is not null and room in (select unnest(candidates))
    order by 1);
end $$;
COMMENT ON FUNCTION booking.turns_of_v5(c booking.caller_v5, drafts booking.draft_v5[], wishes booking.wish_v5[], named booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.unpacked_v5(object jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  select object - '{""}'::text[]
$$;
COMMENT ON FUNCTION booking.unpacked_v5(object jsonb) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.verdict_beside_v5(v booking.verdict_v5, r booking.draft_v5, named booking.claim_v5[], drafts booking.draft_v5[], won_keys text[], won_claims booking.claim_v5[]) RETURNS booking.verdict_v5
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if booking.key_of_v5(r) = any (won_keys) then
    v.twin := array_position(won_keys, booking.key_of_v5(r));
    v.reply := case when not booking.digests_v5(r.details) && booking.digests_v5(drafts[v.twin].details) then booking.refusal_v5('key_reused') end;
  elsif v.reply is null and named is not null then
    v.blocker := booking.first_overlap_v5(won_claims, named);
    v.reply := case when (v.blocker).room is not null then booking.refusal_v5('already_booked',
      booking.blocker_json_v5((v.blocker).room, (v.blocker).reservation_id, (v.blocker).starts_at, (v.blocker).ends_at)) end;
  end if;
  return v;
end $$;
COMMENT ON FUNCTION booking.verdict_beside_v5(v booking.verdict_v5, r booking.draft_v5, named booking.claim_v5[], drafts booking.draft_v5[], won_keys text[], won_claims booking.claim_v5[]) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.verify_v5(p_scope text, p_now bigint, p_limit integer) RETURNS booking.reply_v5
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
  as_of constant timestamptz := booking.clock_v5(booking.instant_v5(p_now));
begin
  return json_build_object('ok', json_build_object(
    'overlaps', booking.overlaps_json_v5(p_scope, as_of, p_limit),
    'drift', (select json_agg(d) from (
      select tenant, reservation_id as id, room, stock from booking.drift where booking.in_scope_v5(p_scope, tenant) order by 1, 2, 3 limit p_limit) d),
    'faults', booking.constraint_faults_v5() || booking.policy_faults_v5() || booking.sequence_faults_v5()
      || booking.time_faults_v5(p_scope, p_limit) || booking.stock_faults_v5(p_scope, as_of, p_limit),
    'warnings', booking.search_path_warnings_v5(), 'server_version', current_setting('server_version_num')::integer));
end $$;
COMMENT ON FUNCTION booking.verify_v5(p_scope text, p_now bigint, p_limit integer) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.want_the_same_v5(a booking.draft_v5, b booking.draft_v5) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  select a.id is null and (a.wish_number, a.starts_at, a.ends_at, a.buffer_before, a.buffer_after, a.tenant, a.stock, a.quantity, a.room_buffers)
    is not distinct from (b.wish_number, b.starts_at, b.ends_at, b.buffer_before, b.buffer_after, b.tenant, b.stock, b.quantity, b.room_buffers)
$$;
COMMENT ON FUNCTION booking.want_the_same_v5(a booking.draft_v5, b booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.wish_of_choice_v5(choice jsonb) RETURNS booking.wish_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  wish booking.wish_v5 := jsonb_populate_record(null::booking.wish_v5, choice);
begin
  if choice ? 'groups' then
    wish.count := null;
    wish.group_list := array(
      select array(select generate_series(lower(part), upper(part) - 1) from unnest(positions::int4multirange) part)::text
      from jsonb_array_elements_text(choice -> 'groups') positions);
  end if;
  return wish;
end $$;
COMMENT ON FUNCTION booking.wish_of_choice_v5(choice jsonb) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.wish_of_expired_v5(r booking.draft_v5, may_pick boolean) RETURNS booking.wish_v5
    LANGUAGE plpgsql STABLE
    AS $$
declare
  wish booking.wish_v5 := booking.wish_of_choice_v5((select choice from booking.reservation where tenant = r.tenant and id = r.id and may_pick));
begin
  if not booking.picks_v5(wish) then
    wish."with" := booking.rooms_of_v5(r);
  elsif wish.pool is not null then
    wish.among := booking.rooms_of_v5(r);
  end if;
  return wish;
end $$;
COMMENT ON FUNCTION booking.wish_of_expired_v5(r booking.draft_v5, may_pick boolean) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.wish_of_v5(r booking.draft_v5, m booking.move_v5) RETURNS booking.wish_v5
    LANGUAGE plpgsql
    AS $$
declare
  has  constant text[] := case when m.rooms is null then booking.require_rooms_v5(r) end;
  wish booking.wish_v5 := m.choice;
begin
  if m.choice is null then
    wish."with" := coalesce(m.rooms, has);
  else
    wish.count := case when wish.group_list is null then coalesce(wish.count, 1) end;
  end if;
  return wish;
end $$;
COMMENT ON FUNCTION booking.wish_of_v5(r booking.draft_v5, m booking.move_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.wishes_of_v5(list json) RETURNS booking.wish_v5[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return array(select wish from json_populate_recordset(null::booking.wish_v5, list) wish);
end $$;
COMMENT ON FUNCTION booking.wishes_of_v5(list json) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.without_side_v5(room_buffers jsonb, side text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (select jsonb_object_agg(room, buffer || jsonb_build_object(side, 0)) from jsonb_each(room_buffers) each_room (room, buffer));
end $$;
COMMENT ON FUNCTION booking.without_side_v5(room_buffers jsonb, side text) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.without_stock_v5(r booking.draft_v5) RETURNS booking.draft_v5
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  r.stock := null;
  return r;
end $$;
COMMENT ON FUNCTION booking.without_stock_v5(r booking.draft_v5) IS 'Part of version 5 of the booking library';
CREATE FUNCTION booking.would_wait_v5(c booking.caller_v5, r booking.draft_v5, claims booking.claim_v5[], rectangles booking.rectangle_v5[], with_key boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
  ids     bigint[];
  context text;
begin
  perform booking.limit_wait_v5(c.wait, 'probing');
  r.details.key := case when with_key then (r.details).key end;
  if r.id is null then
    ids[r.number] := (booking.insert_drafts_v5(c.tenant, array[r]))[1];
  end if;
  perform booking.store_rectangles_v5(c, rectangles, ids);
  perform booking.insert_claims_v5(c.tenant, coalesce(claims, '{}'), ids);
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK002' or sqlstate 'BK003' then
    return false;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    return booking.cause_of_timeout_v5(context) = 'rival';
end $$;
COMMENT ON FUNCTION booking.would_wait_v5(c booking.caller_v5, r booking.draft_v5, claims booking.claim_v5[], rectangles booking.rectangle_v5[], with_key boolean) IS 'Part of version 5 of the booking library';
CREATE TABLE booking.allotment (
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    quantity integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    stock text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT allotment_range CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (quantity >= 0)))
);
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
CREATE VIEW booking.drift WITH (security_invoker='true') AS
 SELECT (drift.tenant COLLATE "C") AS tenant,
    drift.reservation_id,
    drift.room,
    drift.stock
   FROM ( SELECT r.tenant,
            r.id AS reservation_id,
            rr.room,
            (NULL::text COLLATE "C") AS stock
           FROM (booking.reservation r
             LEFT JOIN booking.reservation_room rr ON (((rr.tenant = r.tenant) AND (rr.reservation_id = r.id))))
          WHERE (((rr.room IS NOT NULL) OR (r.stock IS NULL)) AND ((((rr.starts_at IS DISTINCT FROM (r.starts_at - COALESCE((((((r.room_buffers -> rr.room) ->> 'before'::text))::bigint)::double precision * '00:00:00.000001'::interval), r.buffer_before))) OR (rr.ends_at IS DISTINCT FROM (r.ends_at + COALESCE((((((r.room_buffers -> rr.room) ->> 'after'::text))::bigint)::double precision * '00:00:00.000001'::interval), r.buffer_after)))) OR (rr.held_until IS DISTINCT FROM r.held_until)) OR (rr.active IS DISTINCT FROM (r.cancelled_at IS NULL))))
        UNION ALL
         SELECT rr.tenant,
            rr.reservation_id,
            rr.room,
            NULL::text AS stock
           FROM booking.reservation_room rr
          WHERE (NOT (EXISTS ( SELECT
                   FROM booking.reservation
                  WHERE ((reservation.tenant = rr.tenant) AND (reservation.id = rr.reservation_id)))))
        UNION ALL
         SELECT wrong.tenant,
            wrong.reservation_id,
            NULL::text AS room,
            min(wrong.stock) AS stock
           FROM ( SELECT changes.tenant,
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
                 HAVING (sum(changes.change) <> 0)) wrong
          GROUP BY wrong.tenant, wrong.reservation_id) drift;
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
    reason text,
    stock text COLLATE pg_catalog."C"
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
INSERT INTO booking.allotment VALUES ('2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 0, '', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 2, '', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, '', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 0, 'tenant', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 2, 'tenant', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, 'tenant', 'single');
INSERT INTO booking.allotment VALUES ('2027-06-28 10:00:00.000001+00', '2027-06-28 11:00:00.000001+00', 1, '', 'twin');
INSERT INTO booking.allotment VALUES ('2027-06-28 10:00:00.000001+00', '2027-06-28 11:00:00.000001+00', 1, 'tenant', 'twin');
INSERT INTO booking.booking_version VALUES (1, '2026-12-31 11:49:10.138246+00');
INSERT INTO booking.booking_version VALUES (2, '2026-12-31 11:49:10.138246+00');
INSERT INTO booking.booking_version VALUES (3, '2026-12-31 11:49:10.138246+00');
INSERT INTO booking.booking_version VALUES (4, '2026-12-31 11:49:10.138246+00');
INSERT INTO booking.booking_version VALUES (5, '2026-12-31 11:49:10.138246+00');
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
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (19, 34, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, '', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (20, 33, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, 1, '', 'held', NULL, NULL, 'held', '{}', 'single', '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (21, 34, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', '00:00:00', '00:00:00', 2, NULL, '', 'extended', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (22, 33, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', '00:00:00', '00:00:00', 2, 1, '', 'extended', NULL, NULL, 'held', '{}', 'single', '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (23, 35, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, '', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (24, 36, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, 1, '', 'held', NULL, NULL, 'held', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (25, 35, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, NULL, '', 'confirmed', NULL, NULL, 'confirmed', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (26, 36, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, '', 'confirmed', NULL, NULL, 'confirmed', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (27, 36, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 3, 1, '', 'cancelled', NULL, NULL, 'cancelled', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (28, 37, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, '', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (29, 37, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 2, NULL, '', 'released', NULL, NULL, 'cancelled', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (30, 38, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'single', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (31, 38, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, '', 'moved', NULL, NULL, 'confirmed', '{P1}', 'suite', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (32, 38, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 3, 1, '', 'moved', NULL, NULL, 'confirmed', '{}', 'suite', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (33, 39, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'single', '', 'overbooked', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (34, 41, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, 'tenant', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (35, 40, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, 1, 'tenant', 'held', NULL, NULL, 'held', '{}', 'single', '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (36, 41, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', '00:00:00', '00:00:00', 2, NULL, 'tenant', 'extended', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (37, 40, NULL, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', '00:00:00', '00:00:00', 2, 1, 'tenant', 'extended', NULL, NULL, 'held', '{}', 'single', '', 'order', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (38, 42, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, 'tenant', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (39, 43, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, 1, 'tenant', 'held', NULL, NULL, 'held', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (40, 42, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, NULL, 'tenant', 'confirmed', NULL, NULL, 'confirmed', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (41, 43, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, 'tenant', 'confirmed', NULL, NULL, 'confirmed', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (42, 43, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 3, 1, 'tenant', 'cancelled', NULL, NULL, 'cancelled', '{}', 'suite', '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (43, 44, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, 'tenant', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (44, 44, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 2, NULL, 'tenant', 'released', NULL, NULL, 'cancelled', '{S2,S3}', NULL, '', '', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (45, 45, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'single', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (46, 45, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, 'tenant', 'moved', NULL, NULL, 'confirmed', '{P1}', 'suite', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (47, 45, NULL, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 3, 1, 'tenant', 'moved', NULL, NULL, 'confirmed', '{}', 'suite', '', 'upgraded', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (48, 46, NULL, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'single', '', 'overbooked', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (49, 47, NULL, '2027-06-01 09:00:00+00', '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'blocker', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (50, 48, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (51, 49, NULL, '2027-06-01 09:00:00+00', '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'clashes', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (52, 50, NULL, '2027-06-01 09:00:00+00', '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'clashes', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (53, 51, NULL, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'no-show', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (54, 52, NULL, '2027-06-01 09:00:00+00', '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/1', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (55, 53, NULL, '2027-06-01 09:00:00+00', '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/2', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (56, 54, NULL, '2027-06-01 09:00:00+00', '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/3', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (57, 48, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, '', 'split', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (58, 55, NULL, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, '', 'split', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (59, 55, NULL, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '01:00:00', 2, 1, '', 'moved', NULL, NULL, 'confirmed', '{W}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (60, 51, NULL, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, '', 'cancelled', NULL, NULL, 'cancelled', '{}', 'twin', '', 'ical:channel', 'no-show', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (61, 56, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, '', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'pair', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (62, 57, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, '', 'held', NULL, NULL, 'held', '{X}', NULL, '', 'released late', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (63, 57, NULL, '2027-06-01 10:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 2, NULL, '', 'released', NULL, NULL, 'cancelled', '{X}', NULL, '', 'released late', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (64, 58, NULL, '2027-06-01 09:00:00+00', '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'blocker', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (65, 59, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (66, 60, NULL, '2027-06-01 09:00:00+00', '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'clashes', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (67, 61, NULL, '2027-06-01 09:00:00+00', '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'clashes', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (68, 62, NULL, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'no-show', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (69, 63, NULL, '2027-06-01 09:00:00+00', '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/1', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (70, 64, NULL, '2027-06-01 09:00:00+00', '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/2', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (71, 65, NULL, '2027-06-01 09:00:00+00', '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'booked', NULL, NULL, 'confirmed', '{}', 'twin', '', 'ical:channel', 'missing/3', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (72, 59, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, 'tenant', 'split', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (73, 66, NULL, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 1, 1, 'tenant', 'split', NULL, NULL, 'confirmed', '{}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (74, 66, NULL, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '01:00:00', 2, 1, 'tenant', 'moved', NULL, NULL, 'confirmed', '{W}', 'twin', 'Reserved', 'ical:channel', 'split', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (75, 62, NULL, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, '00:00:00', '00:00:00', 2, 1, 'tenant', 'cancelled', NULL, NULL, 'cancelled', '{}', 'twin', '', 'ical:channel', 'no-show', NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (76, 67, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, 'tenant', 'held', NULL, NULL, 'held', '{S2,S3}', NULL, '', 'pair', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (77, 68, NULL, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 1, NULL, 'tenant', 'held', NULL, NULL, 'held', '{X}', NULL, '', 'released late', NULL, NULL, NULL);
INSERT INTO booking.outbox OVERRIDING SYSTEM VALUE VALUES (78, 68, NULL, '2027-06-01 10:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', '00:00:00', '00:00:00', 2, NULL, 'tenant', 'released', NULL, NULL, 'cancelled', '{X}', NULL, '', 'released late', NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, '', 'extended', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, '', 'confirmed', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, '', 'moved', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (4, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, '', 'edited', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, '', 'booked', '{D}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, '', 'swapped', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (5, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, '', 'repaired', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (6, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 2, 'tenant', 'extended', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 3, 'tenant', 'confirmed', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 4, 'tenant', 'moved', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (14, '2027-06-01 09:00:00+00', '2027-06-03 10:00:00.000001+00', '2027-06-03 11:00:00.000001+00', 5, 'tenant', 'edited', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 11:00:00.000001+00', 1, 'tenant', 'booked', '{D}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 2, 'tenant', 'swapped', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (15, '2027-06-01 09:00:00+00', '2027-06-02 10:00:00.000001+00', '2027-06-02 12:00:00.000001+00', 3, 'tenant', 'repaired', '{C}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (16, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (7, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, '', 'held', '{E}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (17, '2027-06-01 09:00:00+00', '2027-06-01 10:00:00.000001+00', '2027-06-01 11:00:00.000001+00', 1, 'tenant', 'held', '{E}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (24, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', 1, '', 'booked', '{}', 5, 'user/1', 'a reason', 'chairs');
INSERT INTO booking.past_version VALUES (25, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', 1, '', 'booked', '{}', 1, 'user/1', 'a reason', 'chairs');
INSERT INTO booking.past_version VALUES (30, '2027-06-01 09:00:00+00', '2027-06-11 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 5, 'user/1', 'a reason', 'chairs');
INSERT INTO booking.past_version VALUES (31, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 1, 'user/1', 'a reason', 'chairs');
INSERT INTO booking.past_version VALUES (34, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 1, '', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (33, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 1, '', 'held', '{}', 1, NULL, NULL, 'single');
INSERT INTO booking.past_version VALUES (35, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 1, '', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (36, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 1, '', 'held', '{}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (36, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 2, '', 'confirmed', '{}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (37, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, '', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (38, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, '', 'booked', '{}', 1, NULL, NULL, 'single');
INSERT INTO booking.past_version VALUES (38, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 2, '', 'moved', '{P1}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (41, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 1, 'tenant', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (40, '2027-06-01 09:00:00+00', '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', 1, 'tenant', 'held', '{}', 1, NULL, NULL, 'single');
INSERT INTO booking.past_version VALUES (42, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 1, 'tenant', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (43, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 1, 'tenant', 'held', '{}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (43, '2027-06-01 09:00:00+00', '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', 2, 'tenant', 'confirmed', '{}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (44, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, 'tenant', 'held', '{S2,S3}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (45, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 1, NULL, NULL, 'single');
INSERT INTO booking.past_version VALUES (45, '2027-06-01 09:00:00+00', '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', 2, 'tenant', 'moved', '{P1}', 1, NULL, NULL, 'suite');
INSERT INTO booking.past_version VALUES (48, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', 1, '', 'booked', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (55, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', 1, '', 'split', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (51, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', 1, '', 'booked', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (57, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', 1, '', 'held', '{X}', NULL, NULL, NULL, NULL);
INSERT INTO booking.past_version VALUES (59, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', 1, 'tenant', 'booked', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (66, '2027-06-01 09:00:00+00', '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', 1, 'tenant', 'split', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (62, '2027-06-01 09:00:00+00', '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', 1, 'tenant', 'booked', '{}', 1, NULL, NULL, 'twin');
INSERT INTO booking.past_version VALUES (68, '2027-06-01 09:00:00+00', '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', 1, 'tenant', 'held', '{X}', NULL, NULL, NULL, NULL);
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
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (34, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'order', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, 'order/seats', '1:667469edc5e44f6614d1cdf5958a1d14901a8a21eb6f3e31618d341a0442eaf3', 'extended', '2027-06-01 09:00:00+00', '1:b947db39040c969e137ea7c5fe31988e5f5418d1b900e7b8951a68200e78abe2', NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (33, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'order', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, 'order/room', '1:a96af6bb71a62e587cccb1593a2885a3c477cb673a58b2caa5c3e5161f652ed6', 'extended', '2027-06-01 09:00:00+00', NULL, NULL, 'single', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (35, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, NULL, NULL, 'paid', '1:9a8b41a4127329607b8767feaf4481f76e3f053dc1c071406fda4ae86edb0694', 'confirmed', '2027-06-01 09:00:00+00', '1:d1049417c5b9965dff602fa7b9f1170258ceeca040e4dc368b14ffff56206397', NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (36, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 3, '', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, 'suite', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (37, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (38, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 3, '', '', 'upgraded', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, NULL, 'suite', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (39, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'overbooked', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'single', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (41, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'order', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, 'order/seats', '1:667469edc5e44f6614d1cdf5958a1d14901a8a21eb6f3e31618d341a0442eaf3', 'extended', '2027-06-01 09:00:00+00', '1:b947db39040c969e137ea7c5fe31988e5f5418d1b900e7b8951a68200e78abe2', NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (40, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'order', NULL, '2027-06-01 09:30:00+00', NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, 'order/room', '1:a96af6bb71a62e587cccb1593a2885a3c477cb673a58b2caa5c3e5161f652ed6', 'extended', '2027-06-01 09:00:00+00', NULL, NULL, 'single', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (42, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, NULL, NULL, 'paid', '1:9a8b41a4127329607b8767feaf4481f76e3f053dc1c071406fda4ae86edb0694', 'confirmed', '2027-06-01 09:00:00+00', '1:d1049417c5b9965dff602fa7b9f1170258ceeca040e4dc368b14ffff56206397', NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (43, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 3, 'tenant', '', '', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, NULL, 'suite', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (44, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', '', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, NULL, NULL, 'released', '2027-06-01 09:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (45, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', 3, 'tenant', '', 'upgraded', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, '', NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, NULL, 'suite', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (46, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'overbooked', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'single', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (47, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'blocker', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (49, '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'clashes', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (50, '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'clashes', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (52, '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/1', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (53, '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/2', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (54, '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/3', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (48, '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', 'Reserved', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'split', '2027-06-01 09:00:00+00', NULL, 'split', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (55, '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', 'Reserved', 'ical:channel', NULL, NULL, NULL, '00:00:00', '01:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, 'split', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (51, '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'ical:channel', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, 'no-show', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (56, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, '', '', 'pair', NULL, '2027-06-01 09:01:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (57, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, '', '', 'released late', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:59.999999+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 10:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (58, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'blocker', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (60, '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'clashes', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (61, '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'clashes', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (63, '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/1', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (64, '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/2', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (65, '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'missing/3', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (59, '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', 'Reserved', 'ical:channel', NULL, NULL, NULL, '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'split', '2027-06-01 09:00:00+00', NULL, 'split', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (66, '2027-06-16 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', 'Reserved', 'ical:channel', NULL, NULL, NULL, '00:00:00', '01:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'moved', '2027-06-01 09:00:00+00', NULL, 'split', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (62, '2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'ical:channel', NULL, NULL, '2027-06-01 09:00:00+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'cancelled', '2027-06-01 09:00:00+00', NULL, 'no-show', 'twin', 1, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (67, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', 1, 'tenant', '', 'pair', NULL, '2027-06-01 09:01:00+00', NULL, '00:00:00', '00:00:00', NULL, '', '{"among": ["S2", "S3", "S1", "S4", "T1", "T2"], "group_list": ["{1,2}", "{1,3}", "{2,4}", "{5,6}"]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO booking.reservation OVERRIDING SYSTEM VALUE VALUES (68, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', 2, 'tenant', '', 'released late', NULL, '2027-06-01 09:01:00+00', '2027-06-01 09:00:59.999999+00', '00:00:00', '00:00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'released', '2027-06-01 10:00:00+00', NULL, NULL, NULL, NULL, NULL, NULL);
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
INSERT INTO booking.reservation_room VALUES (34, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 2, true, true, '', 'S2', '');
INSERT INTO booking.reservation_room VALUES (34, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 2, true, true, '', 'S3', '');
INSERT INTO booking.reservation_room VALUES (35, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, '', 'S2', '');
INSERT INTO booking.reservation_room VALUES (35, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, '', 'S3', '');
INSERT INTO booking.reservation_room VALUES (37, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'S2', '');
INSERT INTO booking.reservation_room VALUES (37, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'S3', '');
INSERT INTO booking.reservation_room VALUES (41, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 2, true, true, 'tenant', 'S2', '');
INSERT INTO booking.reservation_room VALUES (41, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 2, true, true, 'tenant', 'S3', '');
INSERT INTO booking.reservation_room VALUES (42, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, 'tenant', 'S2', '');
INSERT INTO booking.reservation_room VALUES (42, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, 'tenant', 'S3', '');
INSERT INTO booking.reservation_room VALUES (44, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'S2', '');
INSERT INTO booking.reservation_room VALUES (44, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'S3', '');
INSERT INTO booking.reservation_room VALUES (55, '2027-06-16 10:00:00.000001+00', '2027-06-18 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, '', 'W', NULL);
INSERT INTO booking.reservation_room VALUES (56, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, true, true, '', 'S2', '');
INSERT INTO booking.reservation_room VALUES (56, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, true, true, '', 'S3', '');
INSERT INTO booking.reservation_room VALUES (57, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, '', 'X', NULL);
INSERT INTO booking.reservation_room VALUES (66, '2027-06-16 10:00:00.000001+00', '2027-06-18 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, true, true, 'tenant', 'W', NULL);
INSERT INTO booking.reservation_room VALUES (67, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, true, true, 'tenant', 'S2', '');
INSERT INTO booking.reservation_room VALUES (67, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, true, true, 'tenant', 'S3', '');
INSERT INTO booking.reservation_room VALUES (68, '2027-06-15 10:00:00.000001+00', '2027-06-15 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:01:00+00', 1, false, true, 'tenant', 'X', NULL);
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (2, 21, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 0, 256, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (3, 21, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 410, 454, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (4, 22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 375, 390, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (5, 22, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 512, 597, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (7, 24, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 470, 477, 2, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (9, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 600, 2000000000, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (10, NULL, '2027-06-11 11:00:00.000001+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 450, 600, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (12, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 481, 512, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (13, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 599, 600, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (14, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 462, 470, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (15, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 454, 462, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (16, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 597, 599, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (17, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 477, 481, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (18, NULL, '2027-06-01 09:00:00+00', '2027-06-11 09:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 471, 477, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (19, NULL, '2027-06-01 09:00:00+00', '2027-06-11 09:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 470, 471, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (20, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 582, 597, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (21, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 451, 454, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (22, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 512, 582, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (23, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 450, 451, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (24, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 391, 406, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (25, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 406, 409, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (26, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 409, 410, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (27, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 324, 375, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (28, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 256, 274, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (29, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 274, 275, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (30, NULL, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 452, 454, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (31, NULL, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 529, 533, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (32, NULL, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 533, 534, 1, DEFAULT, DEFAULT, true, '', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (34, 27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 256, 512, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (35, 27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 512, 540, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (36, 27, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-02 09:00:00+00', 580, 596, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (37, 28, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 60, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (38, 28, '2027-06-09 10:00:00.000001+00', '2027-06-09 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 540, 580, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (40, 30, '2027-06-11 09:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 335, 342, 2, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (42, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 600, 2000000000, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (43, NULL, '2027-06-11 11:00:00.000001+00', '20000-01-01 00:00:00+00', '2027-06-01 09:00:00+00', NULL, 450, 600, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (45, NULL, '2027-06-01 09:00:00+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 596, 600, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (46, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 502, 596, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (47, NULL, '2027-06-01 09:00:00+00', '2027-06-09 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 450, 502, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (48, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 101, 195, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (49, NULL, '2027-06-09 10:00:00.000001+00', '2027-06-11 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 195, 247, 1, DEFAULT, DEFAULT, true, 'tenant', 'chairs');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (50, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 5, 2000000000, 1, DEFAULT, DEFAULT, true, '', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (51, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 5, 2000000000, 1, DEFAULT, DEFAULT, true, '', 'suite');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (53, 33, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 1, 2, 2, DEFAULT, DEFAULT, true, '', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (58, 38, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, 3, 3, DEFAULT, DEFAULT, true, '', 'suite');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (59, 39, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 4, 5, 1, DEFAULT, DEFAULT, true, '', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (60, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 5, 2000000000, 1, DEFAULT, DEFAULT, true, 'tenant', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (61, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 5, 2000000000, 1, DEFAULT, DEFAULT, true, 'tenant', 'suite');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (63, 40, '2027-06-12 10:00:00.000001+00', '2027-06-12 11:00:00.000001+00', '2027-06-01 09:00:00+00', '2027-06-01 09:30:00+00', 0, 1, 2, DEFAULT, DEFAULT, true, 'tenant', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (68, 45, '2027-06-14 10:00:00.000001+00', '2027-06-14 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 4, 5, 3, DEFAULT, DEFAULT, true, 'tenant', 'suite');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (69, 46, '2027-06-13 10:00:00.000001+00', '2027-06-13 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 2, 3, 1, DEFAULT, DEFAULT, true, 'tenant', 'single');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (70, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 1, 2000000000, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (71, 47, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (73, 49, '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (74, 50, '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (76, 52, '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (77, 53, '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (78, 54, '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (79, 48, '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 2, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (81, 55, '2027-06-16 10:00:00.000001+00', '2027-06-18 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 2, DEFAULT, DEFAULT, true, '', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (82, NULL, '4000-01-01 00:00:00+00 BC', '20000-01-01 00:00:00+00', '-infinity', NULL, 1, 2000000000, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (83, 58, '2027-06-21 10:00:00.000001+00', '2027-06-21 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (85, 60, '2027-06-20 10:00:00.000001+00', '2027-06-21 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (86, 61, '2027-06-21 11:00:00.000001+00', '2027-06-23 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (88, 63, '2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (89, 64, '2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (90, 65, '2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 1, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (91, 59, '2027-06-15 10:00:00.000001+00', '2027-06-16 10:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 2, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.reservation_stock OVERRIDING SYSTEM VALUE VALUES (93, 66, '2027-06-16 10:00:00.000001+00', '2027-06-18 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 0, 1, 2, DEFAULT, DEFAULT, true, 'tenant', 'twin');
INSERT INTO booking.stock VALUES ('', 'chairs', 450, 600, '2027-06-01 09:00:00+00', '{}');
INSERT INTO booking.stock VALUES ('tenant', 'chairs', 450, 600, '2027-06-01 09:00:00+00', '{}');
INSERT INTO booking.stock VALUES ('', 'suite', 5, 5, NULL, '{}');
INSERT INTO booking.stock VALUES ('', 'single', 5, 5, NULL, '{}');
INSERT INTO booking.stock VALUES ('tenant', 'suite', 5, 5, NULL, '{}');
INSERT INTO booking.stock VALUES ('tenant', 'single', 5, 5, NULL, '{}');
INSERT INTO booking.stock VALUES ('', 'twin', 1, 1, NULL, '{["2027-06-28 10:00:00.000001+00","2027-06-28 11:00:00.000001+00")}');
INSERT INTO booking.stock VALUES ('tenant', 'twin', 1, 1, NULL, '{["2027-06-28 10:00:00.000001+00","2027-06-28 11:00:00.000001+00")}');
INSERT INTO booking.sync_event VALUES ('2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', NULL, NULL, 'no-show', '', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{51}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', NULL, NULL, 'split', '', 'channel', '', 'twin', '3385ffe6747065e4884da35530300905', '{48,55}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-20 10:00:00.000001+00', '2027-06-23 10:00:00.000001+00', NULL, '2027-06-23 10:00:00.000001+00', 'clashes', '', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{49,50}', '{["2027-06-21 10:00:00.000001+00","2027-06-21 11:00:00.000001+00")}', NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/1', '', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{52}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/2', '', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{53}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/3', '', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{54}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-24 10:00:00.000001+00', '2027-06-24 11:00:00.000001+00', NULL, NULL, 'no-show', 'tenant', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{62}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-15 10:00:00.000001+00', '2027-06-18 10:00:00.000001+00', NULL, NULL, 'split', 'tenant', 'channel', '', 'twin', '3385ffe6747065e4884da35530300905', '{59,66}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-20 10:00:00.000001+00', '2027-06-23 10:00:00.000001+00', NULL, '2027-06-23 10:00:00.000001+00', 'clashes', 'tenant', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{60,61}', '{["2027-06-21 10:00:00.000001+00","2027-06-21 11:00:00.000001+00")}', NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-25 10:00:00.000001+00', '2027-06-25 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/1', 'tenant', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{63}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-26 10:00:00.000001+00', '2027-06-26 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/2', 'tenant', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{64}', NULL, NULL);
INSERT INTO booking.sync_event VALUES ('2027-06-27 10:00:00.000001+00', '2027-06-27 11:00:00.000001+00', '2027-06-01 09:00:00+00', NULL, 'missing/3', 'tenant', 'channel', '', 'twin', 'e3b0c44298fc1c149afbf4c8996fb924', '{65}', NULL, NULL);
INSERT INTO booking.sync_source VALUES ('2027-06-01 09:00:00+00', NULL, '', 'channel', '', 'twin');
INSERT INTO booking.sync_source VALUES ('2027-06-01 09:00:00+00', NULL, 'tenant', 'channel', '', 'twin');
SELECT pg_catalog.setval('booking.outbox_seq_seq', 78, true);
SELECT pg_catalog.setval('booking.reservation_id_seq', 68, true);
SELECT pg_catalog.setval('booking.reservation_stock_id_seq', 93, true);
ALTER TABLE ONLY booking.allotment
    ADD CONSTRAINT allotment_pkey PRIMARY KEY (stock, tenant, ends_at);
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
ALTER TABLE booking.reservation
    ADD CONSTRAINT reservation_has_start CHECK ((starts_at IS NOT NULL)) NOT VALID;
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
ALTER TABLE ONLY booking.sync_event
    ADD CONSTRAINT sync_event_pkey PRIMARY KEY (ref, tenant, name, room, stock);
ALTER TABLE ONLY booking.sync_source
    ADD CONSTRAINT sync_source_pkey PRIMARY KEY (tenant, name, room, stock);
CREATE INDEX allotment_passed ON booking.allotment USING btree (tenant, ends_at) WHERE (quantity >= 0);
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
CREATE INDEX stock_stopped ON booking.stock USING btree (tenant) WHERE (NOT isempty(stops));
CREATE INDEX sync_event_by_end ON booking.sync_event USING btree (tenant, name, room, stock, ends_at) WHERE (starts_at < ends_at);
CREATE INDEX sync_event_owed ON booking.sync_event USING btree (room, stock, tenant, ends_at) WHERE (owed IS NOT NULL);
ALTER TABLE ONLY booking.past_version
    ADD CONSTRAINT past_version_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY booking.reservation_room
    ADD CONSTRAINT reservation_room_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY booking.reservation_stock
    ADD CONSTRAINT reservation_stock_reservation FOREIGN KEY (tenant, reservation_id) REFERENCES booking.reservation(tenant, id) ON DELETE CASCADE;
GRANT SELECT ON SEQUENCE booking.outbox_seq_seq TO PUBLIC;
GRANT SELECT ON SEQUENCE booking.reservation_id_seq TO PUBLIC;
GRANT SELECT ON SEQUENCE booking.reservation_stock_id_seq TO PUBLIC;
GRANT SELECT ON TABLE booking.reservation_view TO PUBLIC;
-- PostgreSQL database dump complete
