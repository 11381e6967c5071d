-- New reservations. A request becomes a draft and
-- the draft's claims. A refusal that a committed row explains writes
-- nothing, so the losers of a burst cost one index descent each.

-- Stores drafts, and returns their IDs in the same order. If another transaction is
-- using one's key, this waits for it. A key that is taken is a lost race: replay_reply
-- then has the answer, unless the key's reservation has been deleted meanwhile.
-- A hold stores the choice of its wish, which p_choices has by number.
create function fn.insert_drafts(p_tenant text, p_drafts fn.draft[], p_choices jsonb[] default null)
returns bigint[] language plpgsql as $$
declare
  ids bigint[];
begin
  with stored as (
    insert into booking.reservation (
      tenant, starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until,
      stock, quantity, pool, choice, series_id, series_skipped, last_event, changed_at, actor, reason,
      title, owner, ref, metadata, idempotency_key, request_digest, sorted_digest)
    select
      fn.tenant_of(p_tenant, tenant), starts_at, ends_at, buffer_before, buffer_after, room_buffers, created_at, held_until,
      stock, quantity, pool, case when held_until is not null then p_choices[wish_number] end,
      series_id, series_skipped, last_event, changed_at, actor, reason,
      coalesce((details).title, ''), coalesce((details).owner, ''), (details).ref, (details).metadata::json,
      (details).key, (details).digest, (details).sorted_digest
    from unnest(p_drafts)
    on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
    returning id)
  select array(select id from stored) into ids;
  if cardinality(ids) < cardinality(p_drafts) then
    perform fn.try_again(fn.refusal('busy'));
  end if;
  return ids;
end $$;

-- What the server decided about a new reservation. The rest is the caller's own words.
create function fn.booked_json(
  id bigint, created_at timestamptz, held_until timestamptz,
  picked_rooms text[] default null, series_id bigint default null, during json default null)
returns json language sql stable as $$
  select json_build_object('id', id, 'version', 1, 'status', case when held_until is null then 'confirmed' else 'held' end,
    'created_at', fn.micros(created_at), 'held_until', fn.micros(held_until),
    'rooms', picked_rooms, 'series', series_id, 'during', during)
$$;

-- A draft as its caller makes it now.
create function fn.signed(r fn.draft, c fn.caller) returns fn.draft
language plpgsql as $$
begin
  r.created_at := fn.clock(c.frozen_now);
  r.held_until := r.created_at + fn.duration((r.details).hold);
  r.actor := c.actor;
  r.reason := c.reason;
  return r;
end $$;

-- Books the given rooms, or else rooms picked from the choice, and the draft's stock if it has one.
create function fn.do_book(c fn.caller, o fn.book) returns json
language plpgsql as $$
declare
  r          fn.draft := fn.signed(o.draft, c);
  rooms      text[] := o.rooms;
  rectangles fn.rectangle[];
  ids        bigint[];
begin
  if o.rooms is null then
    r.pool := fn.pool_of(o.choice);
    rooms := fn.pick_rooms(c, r, o.choice, r.created_at);
  elsif rooms <> '{}' then
    perform fn.require_rooms_free(r, rooms, r.created_at);
  end if;
  if r.stock is not null then
    perform fn.require_allowed(c, fn.need_of(r));
    rectangles := fn.require_places(c, fn.need_of(r));
  end if;
  ids := fn.insert_drafts(c.tenant, array[r], case when r.held_until is not null then array[fn.choice_of(o.choice)] end);
  if rectangles is not null then
    perform fn.insert_rectangles(c, rectangles, ids);
  end if;
  if rooms <> '{}' then
    perform fn.claim_rooms(c, fn.claims_of(r, rooms, r.created_at), ids, picked => o.rooms is null);
  end if;
  if booking.outbox_is_on() then
    perform fn.file_notices(c.tenant, ids, r.created_at);
  end if;
  if r.held_until is not null then
    perform fn.require_fresh_hold(c, r.created_at, r.held_until);
  end if;
  return fn.booked_json(ids[1], r.created_at, r.held_until, rooms);
end $$;
