-- Booking a set of requests: a cart, an import or a batch.
--
-- Every request gets its verdict before anything is written. The stored rows decide
-- most of them, in two queries, and turns.sql settles what the requests mean for
-- each other. The winners then go in as one booking does: keys, rectangles, and claims in
-- the common order. So a set cannot deadlock, whatever order its requests came in.

create function fn.requests_of(list json) returns fn.set_request[]
language plpgsql stable as $$
begin
  return array(select q from json_populate_recordset(null::fn.set_request, list) q);
end $$;

create function fn.drafts_of(c fn.caller, requests fn.set_request[], as_of timestamptz)
returns booking.reservation[] language plpgsql stable as $$
declare
  q      fn.set_request;
  r      booking.reservation;
  drafts booking.reservation[] := '{}'::booking.reservation[];
begin
  foreach q in array requests loop
    r := fn.new_draft(coalesce(c.tenant, q.tenant), q.starts_at, q.ends_at,
      coalesce(q.buffer_before, 0), coalesce(q.buffer_after, 0), q.room_buffers, coalesce(q.title, ''), coalesce(q.owner, ''),
      q.metadata::json, q.ref, q.key, q.digest, q.sorted_digest, q.stock, q.quantity);
    r.id := -1 - cardinality(drafts);
    r.series_id := q.series_id;
    r.actor := coalesce(q.actor, c.actor);
    r.reason := coalesce(q.reason, c.reason);
    r.created_at := coalesce(fn.instant(q.created_at), as_of);
    r.held_until := as_of + fn.duration(q.hold);
    if (q.choice).count is not null then
      r := fn.with_choice(r, q.choice);
    end if;
    drafts := drafts || r;
  end loop;
  return drafts;
end $$;

-- What each request wants of rooms: its choice or, if it picks nothing, the rooms that it names under "with".
create function fn.wishes_of(requests fn.set_request[]) returns fn.wish[]
language plpgsql immutable as $$
begin
  return array(select case when rooms is null then choice else row(null, null, null, rooms, null)::fn.wish end from unnest(requests));
end $$;

-- The claims in the rooms that the wishes name.
create function fn.named_claims(drafts booking.reservation[], wishes fn.wish[], as_of timestamptz)
returns fn.claim[] language plpgsql stable as $$
declare
  claim  fn.claim;
  claims fn.claim[] := '{}'::fn.claim[];
begin
  for n in 1 .. cardinality(drafts) loop
    continue when wishes[n]."with" is null;
    foreach claim in array fn.claims_of(drafts[n], wishes[n]."with", as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list each time
    end loop;
  end loop;
  return claims;
end $$;

-- A verdict for each draft, from the stored rows alone, once it has taken their allotments. The keys
-- are looked up last, which catches a twin that has committed a moment ago and is the blocker.
create function fn.stored_verdicts(
  c fn.caller, drafts booking.reservation[], named fn.claim[], as_of timestamptz)
returns fn.verdict[] language plpgsql as $$
declare
  verdicts  fn.verdict[] := coalesce(fn.take_allotments(c, drafts), array_fill(null::fn.verdict, array[cardinality(drafts)]));
  conflict  fn.conflict;
  n         integer;
  r         booking.reservation;
  no_series boolean;
begin
  foreach conflict in array coalesce(fn.find_conflicts(c.tenant, named, '{}'), '{}') loop
    n := -conflict.reservation_id;
    verdicts[n].reply := coalesce(verdicts[n].reply, fn.refusal('already_booked', conflict.blocker));
  end loop;

  for n, no_series in
    select number, series_missing from (
      select -d.id as number,
        d.series_id > 0 and not exists (
          select from booking.reservation
          where tenant = fn.tenant_of(c.tenant, d.tenant) and series_id = d.series_id offset 0) as series_missing,
        d.idempotency_key is not null and exists (
          select from booking.reservation
          where tenant = fn.tenant_of(c.tenant, d.tenant) and idempotency_key = d.idempotency_key offset 0) as key_used
      from unnest(drafts) d offset 0) looked_up
    where series_missing or key_used
  loop
    r := drafts[n];
    verdicts[n].reply := coalesce(fn.replay_of(r, as_of),
      case when no_series then fn.refusal('not_found', json_build_object('series', r.series_id)) end,
      verdicts[n].reply);
  end loop;
  return verdicts;
end $$;

-- Stores the drafts that have won. Returns their IDs, each at its draft's number; null if none has won.
create function fn.insert_winners(
  c fn.caller, drafts booking.reservation[], named fn.claim[], verdicts fn.verdict[])
returns bigint[] language plpgsql as $$
declare
  -- Keys are waited for as rooms are, so they too are taken in one order.
  winners    constant booking.reservation[] := array(
    select r from unnest(drafts) r where verdicts[-r.id].reply is null and verdicts[-r.id].twin is null
    order by r.tenant collate "C", r.idempotency_key, r.id desc);
  rectangles booking.reservation_stock[];
  picked     fn.claim[];
  claims     fn.claim[];
  stored     bigint[];
  ids        bigint[] := array_fill(null::bigint, array[cardinality(drafts)]);
begin
  if cardinality(winners) = 0 then
    return null;
  end if;
  stored := fn.insert_drafts(c.tenant, winners);
  for i in 1 .. cardinality(winners) loop
    ids[-winners[i].id] := stored[i];
  end loop;
  rectangles := array(select unnest(v.rectangles) from unnest(verdicts) v);
  if cardinality(rectangles) > 0 then
    perform fn.insert_rectangles(c, rectangles, ids);
  end if;
  picked := fn.picked_claims(drafts, verdicts, fn.clock(c.frozen_now));
  claims := picked || array(select claim from unnest(named) claim where ids[-reservation_id] is not null);
  if cardinality(claims) > 0 then
    perform fn.claim_rooms(c, claims, ids, picked => cardinality(picked) > 0);
  end if;
  return ids;
end $$;

-- Gives the stored drafts that asked for a new series its ID, which is that of its first date.
-- If the call is a repeat and some of them replay, the others join their series.
create function fn.start_series(drafts booking.reservation[], verdicts fn.verdict[], ids bigint[])
returns booking.reservation[] language plpgsql as $$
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

-- The reply to one request, once the winners are stored under these IDs.
create function fn.reply_to(r booking.reservation, wish fn.wish, v fn.verdict, ids bigint[], as_of timestamptz)
returns json language sql stable as $$
  select case
    when ids[-r.id] is not null then json_build_object('ok', fn.booked_json(
      ids[-r.id], r.created_at, r.held_until, case when v.rooms is not null then fn.all_rooms(v.rooms, wish) end, r.series_id))
    when v.twin is not null then fn.replay_of(r, as_of)
    when (v.blocker).room is not null then fn.refusal('already_booked', fn.blocker_json(
      (v.blocker).room, fn.stored_id((v.blocker).reservation_id, ids), (v.blocker).starts_at, (v.blocker).ends_at))
    else v.reply
  end
$$;

-- A reply for each request, in their order.
create function fn.operate(c fn.caller, o fn.new_set) returns json
language plpgsql as $$
declare
  as_of    constant timestamptz := fn.clock(c.frozen_now);
  drafts   booking.reservation[] := fn.drafts_of(c, o.requests, as_of);
  wishes   constant fn.wish[] := fn.wishes_of(o.requests);
  named    constant fn.claim[] := fn.named_claims(drafts, wishes, as_of);
  verdicts fn.verdict[] := fn.stored_verdicts(c, drafts, named, as_of);
  turns    constant integer[] := fn.turns_of(c, drafts, wishes, named);
  ids      bigint[];
  replies  json[];
begin
  if o.all_or_none then
    verdicts := fn.decide_together(c, drafts, wishes, verdicts, turns, array(
      select claim from unnest(named) claim where -reservation_id in (select unnest(turns)) and verdicts[-reservation_id].reply is null));
    perform fn.refuse_first_member(verdicts, numbered => true);
  elsif turns <> '{}' then
    verdicts := fn.decide_in_turn(c, drafts, wishes, verdicts, turns, null);
  end if;

  ids := fn.insert_winners(c, drafts, named, verdicts);
  perform fn.require_fresh_hold(c, as_of, held_until) from unnest(drafts) where held_until is not null and ids[-id] is not null group by held_until;
  if exists (select from unnest(drafts) where series_id < 0) then
    drafts := fn.start_series(drafts, verdicts, ids);
  end if;
  if booking.outbox_is_on() then
    perform fn.file_notices_of_set(drafts, ids, as_of);
  end if;
  for n in 1 .. cardinality(drafts) loop
    replies[n] := fn.reply_to(drafts[n], wishes[n], verdicts[n], ids, as_of);
  end loop;
  if ids is null then  -- as after any refusal, rolling back lets go of the marks
    perform fn.refuse_with(json_build_object('ok', replies));
  end if;
  return to_json(replies);
end $$;
