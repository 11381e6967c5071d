-- The entry points that read. Each is stable, and so reads from one snapshot.

create function fn.get(p_tenant text, p_now bigint, p_id bigint) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  reservation json := fn.reservation_json(p_tenant, p_id, fn.clock(fn.instant(p_now)));
begin
  if reservation is null then
    return fn.refusal('not_found', fn.id_facts(p_id));
  end if;
  return json_build_object('ok', reservation);
end $$;

create function fn.get_pool(p_tenant text, p_pool text) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
begin
  return coalesce((select json_build_object('ok', rooms) from booking.pool where tenant = p_tenant and name = p_pool),
    fn.refusal('unknown_pool', json_build_object('pool', p_pool)));
end $$;

create function fn.get_stock(p_tenant text, p_stock text) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
begin
  return coalesce((select json_build_object('ok', capacity) from booking.stock where tenant = p_tenant and name = p_stock),
    fn.refusal('unknown_stock', json_build_object('stock', p_stock)));
end $$;

create function fn.history(p_tenant text, p_id bigint) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  r           booking.reservation;
  first_stock text;
  past        json[];
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return fn.refusal('not_found', fn.id_facts(p_id));
  end if;
  first_stock := coalesce((
    select stock from booking.past_version where tenant = p_tenant and reservation_id = p_id and stock is not null order by version limit 1),
    r.stock);
  past := array(
    select fn.entry_json(event, happened_at, actor, reason, version, rooms, starts_at, ends_at, coalesce(stock, first_stock), quantity)
    from booking.past_version where tenant = p_tenant and reservation_id = p_id order by version);
  return json_build_object('ok', past || fn.entry_json(fn.latest_event(r.last_event, r.held_until),
    coalesce(r.changed_at, r.created_at), r.actor, r.reason, r.version, fn.rooms_of(fn.draft_of(r)), r.starts_at, r.ends_at, r.stock, r.quantity));
end $$;

-- A null argument does not filter.
create function fn.list(
  p_tenant text, p_now bigint, p_room text, p_owner text, p_ref text, p_stock text, p_series bigint, p_statuses text[],
  p_starts_at bigint, p_ends_at bigint, p_after_start bigint, p_after_id bigint, p_limit integer)
returns fn.reply language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  f fn.filter;
begin
  f.tenant := p_tenant;
  f.room := p_room;
  f.owner := p_owner;
  f.ref := p_ref;
  f.stock := p_stock;
  f.series_id := p_series;
  f.statuses := p_statuses;
  f.starts_at := coalesce(fn.instant(p_starts_at), '-infinity');
  f.ends_at := coalesce(fn.instant(p_ends_at), 'infinity');
  f.after_start := coalesce(fn.instant(p_after_start), '-infinity');
  f.after_id := coalesce(p_after_id, 0);
  f.page_size := p_limit;
  f.as_of := fn.clock(fn.instant(p_now));
  return json_build_object('ok', fn.reservations_json(p_tenant, case
    when p_ref is not null then fn.list_by_ref(f)
    when p_series is not null then fn.list_by_series(f)
    when p_owner is not null then fn.list_by_owner(f)
    when p_stock is not null then fn.list_by_stock(f)
    when p_room is not null then fn.list_by_room(f)
    else fn.list_by_window(f)
  end, f.as_of));
end $$;

create function fn.free(
  p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details fn.details, p_ignore bigint)
returns fn.reply language sql as $$
  select fn.free_ranges_reply(fn.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now, p_by_room => false)
$$;

create function fn.free_by_room(
  p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details fn.details, p_ignore bigint)
returns fn.reply language sql as $$
  select fn.free_ranges_reply(fn.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now, p_by_room => true)
$$;

create function fn.free_rooms(
  p_tenant text, p_now bigint, p_pool text, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details fn.details, p_ignore bigint)
returns fn.reply language sql as $$
  select fn.free_rooms_reply(fn.search_draft(p_tenant, p_pool, p_starts_at, p_ends_at, p_details, p_ignore), p_rooms, p_now)
$$;

-- A stock's allotments and stops, cut to a range. Under a stop, the quantity is -1 where there is no allotment.
create function fn.allotments(p_tenant text, p_stock text, p_starts_at bigint, p_ends_at bigint) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  within  constant tstzrange := tstzrange(fn.instant(p_starts_at), fn.instant(p_ends_at));
  stopped tstzmultirange;
begin
  select stops * multirange(within) into stopped from booking.stock where tenant = p_tenant and name = p_stock;
  if not found then
    return fn.refusal('unknown_stock', json_build_object('stock', p_stock));
  end if;
  -- Each allotment and stop adds to a running total at its start, and takes the same away at its end. -1 is the whole stock.
  return json_build_object('ok', array(
    select json_build_object('during', fn.range_json(at, until), 'quantity', quantity, 'stopped', stops > 0) from (
      select at, lead(at) over by_time as until, sum(sum(sign * quantity)) over by_time - 1 as quantity, sum(sum(sign * stops)) over by_time as stops
      from (
        select tstzrange(starts_at, ends_at) * within, quantity + 1, 0 from unnest(fn.allotments_near(p_tenant, p_stock, lower(within), upper(within)))
        union all
        select unnest(stopped), 0, 1
      ) terms (during, quantity, stops), lateral (values (lower(during), 1), (upper(during), -1)) edges (at, sign)
      group by at window by_time as (order by at)) pieces
    where quantity >= 0 or stops > 0 order by at));
end $$;

-- For each range, how many rooms are free throughout it, or how much of the stock is.
create function fn.left(
  p_tenant text, p_now bigint, p_stock text, p_pool text, p_rooms text[], p_starts bigint[], p_ends bigint[],
  p_details fn.details, p_ignore bigint, p_ignore_allotments boolean)
returns fn.reply language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  as_of      constant timestamptz := fn.clock(fn.instant(p_now));
  candidates constant text[] := fn.rooms_named(p_tenant, p_pool, p_rooms);
  s          booking.stock;
  r          fn.draft;
  counts     integer[] := '{}'::integer[];
begin
  select * into s from booking.stock where tenant = p_tenant and name = p_stock;
  if p_stock is null and candidates is null then
    return fn.refusal('unknown_pool', json_build_object('pool', p_pool));
  elsif p_stock is not null and not found then
    return fn.refusal('unknown_stock', json_build_object('stock', p_stock));
  end if;
  for n in 1 .. cardinality(p_starts) loop
    r := fn.search_draft(p_tenant, p_pool, p_starts[n], p_ends[n], p_details, p_ignore);
    r.stock := p_stock;
    counts := counts || case when p_stock is null then cardinality(fn.all_free_rooms(r, candidates, null, fn.own_ids(r), as_of))
      else fn.quantity_left(fn.need_of(r), s, as_of, p_ignore_allotments) end;
  end loop;
  return json_build_object('ok', counts);
end $$;

-- For each request of a set, whether it alone could be booked.
create function fn.available(p_tenant text, p_store fn.store, p_requests json, p_wishes json) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  c       constant fn.caller := fn.new_caller(p_tenant, p_store);
  as_of   constant timestamptz := fn.clock(c.frozen_now);
  wishes  constant fn.wish[] := fn.wishes_of(p_wishes);
  r       fn.draft;
  answers boolean[];
begin
  foreach r in array fn.drafts_of(c, p_requests, wishes, as_of) loop
    answers := answers || fn.could_book(c, r, wishes[r.wish_number], as_of);
  end loop;
  return json_build_object('ok', answers);
exception when sqlstate 'BK001' then
  return fn.refusal('member', json_build_object('index', r.number - 1, 'reply', sqlerrm::json));
end $$;
