-- Booking a set of requests: a cart, an import or a batch.
--
-- Every request gets its verdict before anything is written. The stored rows decide
-- most of them, in two queries, and turns.sql settles what the requests mean for
-- each other. The winners then go in as one booking does: keys, rectangles, and claims in
-- the common order. So a set cannot deadlock, whatever order its requests came in.
--
-- The arrays drafts, verdicts and ids have an element for each request, at its number. A draft finds its wish by wish_number.

create function fn.wishes_of(list json) returns fn.wish[]
language plpgsql stable as $$
begin
  return array(select wish from json_populate_recordset(null::fn.wish, list) wish);
end $$;

create function fn.drafts_of(c fn.caller, requests json, wishes fn.wish[], as_of timestamptz) returns fn.draft[]
language plpgsql stable as $$
declare
  pools  constant text[] := array(select fn.pool_of(wish) from unnest(wishes) wish);
  q      fn.set_request;
  r      fn.draft;
  drafts fn.draft[] := '{}'::fn.draft[];
begin
  for q in select * from json_populate_recordset(null::fn.set_request, requests) loop
    r := fn.new_draft(coalesce(c.tenant, q.tenant), q.starts_at, q.ends_at, q.details, q.stock, q.quantity);
    r.number := cardinality(drafts) + 1;
    r.wish_number := q.wish_number;
    r.pool := pools[q.wish_number];
    r.series_id := q.series_id;
    r.actor := coalesce(q.actor, c.actor);
    r.reason := coalesce(q.reason, c.reason);
    r.created_at := coalesce(fn.instant(q.created_at), as_of);
    r.held_until := as_of + fn.duration((q.details).hold);
    drafts := drafts || r;
  end loop;
  return drafts;
end $$;

-- The claims in the rooms that the wishes name.
create function fn.named_claims(drafts fn.draft[], wishes fn.wish[], as_of timestamptz) returns fn.claim[]
language plpgsql stable as $$
declare
  named  text[];
  claim  fn.claim;
  claims fn.claim[] := '{}'::fn.claim[];
begin
  for n in 1 .. cardinality(drafts) loop
    named := wishes[drafts[n].wish_number]."with";
    continue when named is null;
    foreach claim in array fn.claims_of(drafts[n], named, as_of) loop
      claims := claims || claim;  -- one at a time: joining arrays would copy the whole list each time
    end loop;
  end loop;
  return claims;
end $$;

-- A verdict for each draft, from the stored rows alone, after locking the drafts' allotments. The keys
-- are looked up last, in case the blocker is the same request, which another transaction committed a moment ago.
create function fn.stored_verdicts(c fn.caller, drafts fn.draft[], named fn.claim[], as_of timestamptz)
returns fn.verdict[] language plpgsql as $$
declare
  verdicts  fn.verdict[] := coalesce(fn.take_allotments(c, drafts), array_fill(null::fn.verdict, array[cardinality(drafts)]));
  conflict  fn.conflict;
  n         integer;
  r         fn.draft;
  no_series boolean;
begin
  foreach conflict in array coalesce(fn.find_conflicts(c.tenant, named, '{}'), '{}') loop
    n := conflict.draft_number;
    verdicts[n].reply := coalesce(verdicts[n].reply, fn.refusal('already_booked', conflict.blocker));
  end loop;

  for n, no_series in
    select number, series_missing from (
      select number,
        d.series_id > 0 and not exists (
          select from booking.reservation
          where tenant = fn.tenant_of(c.tenant, d.tenant) and series_id = d.series_id offset 0) as series_missing,
        (d.details).key is not null and exists (
          select from booking.reservation
          where tenant = fn.tenant_of(c.tenant, d.tenant) and idempotency_key = (d.details).key offset 0) as key_used
      from unnest(drafts) d offset 0) looked_up
    where series_missing or key_used
  loop
    r := drafts[n];
    verdicts[n].reply := coalesce(fn.replay_of(r.tenant, r.details, as_of),
      case when no_series then fn.refusal('not_found', json_build_object('series', r.series_id)) end,
      verdicts[n].reply);
  end loop;
  return verdicts;
end $$;

-- The final verdict for each draft. For all or none, it refuses unless all can be stored or replay.
create function fn.decide_set(c fn.caller, drafts fn.draft[], wishes fn.wish[], named fn.claim[], all_or_none boolean, as_of timestamptz)
returns fn.verdict[] language plpgsql as $$
declare
  verdicts fn.verdict[] := fn.stored_verdicts(c, drafts, named, as_of);
  turns    constant integer[] := fn.turns_of(c, drafts, wishes, named);
begin
  if all_or_none then
    verdicts := fn.decide_together(c, drafts, wishes, verdicts, turns, array(
      select claim from unnest(named) claim where draft_number in (select unnest(turns)) and verdicts[draft_number].reply is null));
    perform fn.refuse_first_member(verdicts, numbered => true);
  elsif turns <> '{}' then
    verdicts := fn.decide_in_turn(c, drafts, wishes, verdicts, turns, null);
  end if;
  return verdicts;
end $$;

-- Stores the drafts that have won, and returns their IDs; null if none has won.
create function fn.insert_winners(c fn.caller, drafts fn.draft[], wishes fn.wish[], named fn.claim[], verdicts fn.verdict[])
returns bigint[] language plpgsql as $$
declare
  -- An insert can wait for a rival's key as it can for a room, so keys too are taken in a fixed order, to avoid deadlock.
  winners    constant integer[] := array(
    select number from unnest(drafts) where verdicts[number].reply is null and verdicts[number].twin is null
    order by tenant collate "C", (details).key collate "C", number);
  rectangles fn.rectangle[];
  picked     fn.claim[];
  claims     fn.claim[];
  stored     bigint[];
  ids        bigint[] := array_fill(null::bigint, array[cardinality(drafts)]);
begin
  if cardinality(winners) = 0 then
    return null;
  end if;
  stored := fn.insert_drafts(c.tenant, array(select drafts[n] from unnest(winners) n), array(select fn.choice_of(wish) from unnest(wishes) wish
    where exists (select from unnest(drafts) where held_until is not null and pool is not null)));
  for i in 1 .. cardinality(winners) loop
    ids[winners[i]] := stored[i];
  end loop;
  rectangles := array(select unnest(v.rectangles) from unnest(verdicts) v);
  if cardinality(rectangles) > 0 then
    perform fn.insert_rectangles(c, rectangles, ids);
  end if;
  picked := fn.picked_claims(drafts, verdicts, fn.clock(c.frozen_now));
  claims := picked || array(select claim from unnest(named) claim where ids[draft_number] is not null);
  if cardinality(claims) > 0 then
    perform fn.claim_rooms(c, claims, ids, picked => cardinality(picked) > 0);
  end if;
  return ids;
end $$;

-- Gives the stored drafts that asked for a new series its ID, which is that of its first date.
-- If the call is a repeat and some of them replay, the others join their series.
create function fn.start_series(drafts fn.draft[], verdicts fn.verdict[], ids bigint[]) returns fn.draft[]
language plpgsql as $$
declare
  shared constant bigint := -1;
  first  bigint := (select min((verdicts[number].reply -> 'ok' ->> 'series')::bigint) from unnest(drafts) where series_id = shared);
  r      fn.draft;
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
create function fn.reply_to(r fn.draft, wish fn.wish, v fn.verdict, ids bigint[], as_of timestamptz)
returns json language sql stable as $$
  select case
    when ids[r.number] is not null then json_build_object('ok', fn.booked_json(
      ids[r.number], r.created_at, r.held_until, case when v.rooms is not null then fn.all_rooms(v.rooms, wish) end, r.series_id))
    when v.twin is not null then fn.replay_of(r.tenant, r.details, as_of)
    when (v.blocker).room is not null then fn.refusal('already_booked', fn.blocker_json(
      (v.blocker).room, ids[(v.blocker).draft_number], (v.blocker).starts_at, (v.blocker).ends_at))
    else v.reply
  end
$$;

-- A reply for each request, in their order.
create function fn.do_book_set(c fn.caller, o fn.book_set) returns json
language plpgsql as $$
declare
  as_of    constant timestamptz := fn.clock(c.frozen_now);
  wishes   constant fn.wish[] := fn.wishes_of(o.wishes);
  drafts   fn.draft[] := fn.drafts_of(c, o.requests, wishes, as_of);
  named    constant fn.claim[] := fn.named_claims(drafts, wishes, as_of);
  verdicts fn.verdict[];
  ids      bigint[];
  replies  json[];
begin
  begin
    verdicts := fn.decide_set(c, drafts, wishes, named, o.all_or_none, as_of);
    ids := fn.insert_winners(c, drafts, wishes, named, verdicts);
    if ids is null then  -- nothing is booked, so let go of the marks and locks, as a refusal would
      raise sqlstate 'BK003';
    end if;
    perform fn.require_fresh_hold(c, as_of, held_until) from unnest(drafts) where held_until is not null and ids[number] is not null group by held_until;
    if exists (select from unnest(drafts) where series_id < 0) then
      drafts := fn.start_series(drafts, verdicts, ids);
    end if;
    if booking.outbox_is_on() then
      perform fn.file_notices_of_set(drafts, ids, as_of);
    end if;
  exception when sqlstate 'BK003' then
    null;
  end;
  for n in 1 .. cardinality(drafts) loop
    replies[n] := fn.reply_to(drafts[n], wishes[drafts[n].wish_number], verdicts[n], ids, as_of);
  end loop;
  return to_json(replies);
end $$;
