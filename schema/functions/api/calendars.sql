-- The entry points of package ical. Each takes one JSON object, which names the source.

create function fn.begin_sync(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), json_populate_record(null::fn.begin_sync, p_input))
$$;

create function fn.lock_sync(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), json_populate_record(null::fn.lock_sync, p_input))
$$;

create function fn.save_sync(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), json_populate_record(null::fn.save_sync, p_input))
$$;

-- The capacity of the source's room or stock, and what takes it within a range, buffers included.
create function fn.occupancy(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  q        constant fn.source_range := json_populate_record(null::fn.source_range, p_input);
  as_of    constant timestamptz := fn.clock(fn.instant(p_store.frozen_now));
  need     fn.need;
  capacity integer;
begin
  select p_tenant, (q.source).stock, fn.instant(q.during[1]), fn.instant(q.during[2]) into need.tenant, need.stock, need.starts_at, need.ends_at;
  if need.stock = '' then
    return json_build_object('ok', json_build_object('tenant', p_tenant, 'capacity', 1, 'taken', array(
      select json_build_object('during', fn.range_json(starts_at, ends_at), 'quantity', 1, 'id', reservation_id)
      from fn.live_rows(p_tenant, (q.source).room, need.starts_at, need.ends_at, as_of) order by starts_at)));
  end if;
  select s.capacity into capacity from booking.stock s where tenant = p_tenant and name = need.stock;
  if not found then
    return fn.refusal('unknown_stock', json_build_object('stock', need.stock));
  end if;
  return json_build_object('ok', json_build_object('tenant', p_tenant, 'capacity', capacity, 'taken', array(
    select json_build_object('during', fn.range_json(starts_at, ends_at), 'quantity', sum(end_place - first_place))
    from fn.rectangles_near(need, as_of) where reservation_id is not null group by starts_at, ends_at)));
end $$;

-- The time within a range that any source's events are owed in the source's room or stock.
create function fn.owed_time(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  q      constant fn.source_range := json_populate_record(null::fn.source_range, p_input);
  s      constant fn.source := q.source;
  during constant tstzrange := tstzrange(fn.instant(q.during[1]), fn.instant(q.during[2]));
begin
  perform p_store;  -- Go passes it to every entry point, and this one needs no setting
  return json_build_object('ok', array(
    select json_build_object('source', name, 'during', fn.range_json(lower(gap), upper(gap)))
    from booking.sync_event, unnest(owed) gap
    where tenant = p_tenant and room = s.room and stock = s.stock and owed is not null and ends_at > lower(during) and gap && during));
end $$;

-- Each reservation that takes the source's room within a range: the time that it takes, and the time that the source's feed has for it, if any.
-- A stay that is missing from the feed still counts as the site's, or a site that repeats what it imports would keep it alive.
create function fn.room_for_feed(p_tenant text, p_store fn.store, p_input json) returns fn.reply
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  q       constant fn.source_range := json_populate_record(null::fn.source_range, p_input);
  as_of   constant timestamptz := fn.clock(fn.instant(p_store.frozen_now));
  taken   record;
  r       json;
  ref     text;
  e       booking.sync_event;
  known   json;
  entries json[] := '{}'::json[];
begin
  for taken in select * from fn.live_rows(p_tenant, (q.source).room, fn.instant(q.during[1]), fn.instant(q.during[2]), as_of) order by starts_at loop
    r := fn.reservation_json(p_tenant, taken.reservation_id, as_of);
    known := null;
    ref := r -> 'details' ->> 'ref';
    if ref is not null then
      e := fn.remembered(p_tenant, q.source, ref);
      if taken.reservation_id = any (e.reservations)
        or r -> 'details' ->> 'owner' = (q.source).owner and r ->> 'stock' is null and fn.is_stray(p_tenant, q.source, taken.reservation_id, ref)
      then
        known := case when e.ref is null then r -> 'during' else fn.range_json(e.starts_at, e.ends_at) end;
      end if;
    end if;
    entries := entries || json_build_object('during', fn.range_json(taken.starts_at, taken.ends_at), 'in_feed', known, 'reservation', r);
  end loop;
  return json_build_object('ok', entries);
end $$;
