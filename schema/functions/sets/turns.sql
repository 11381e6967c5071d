-- Settling the members of a set against each other, where they want the same room, stock or key.
--
-- Simply put, they take turns, and each is judged as if the winners before it were stored: their
-- claims block it, their rectangles count against it, and their keys replay. Two things make that fast.
-- Only members that could compete with another get a turn. And equal members whose turns follow
-- each other form a run, which shares one search for rooms or places.

-- The numbers of the new drafts that need a turn: those that choose, that share a key, or that name a room
-- where another could be. Once the time is up all do, as each has to be tried for a rival.
create function fn.turns_of(c fn.caller, drafts fn.draft[], wishes fn.wish[], named fn.claim[])
returns integer[] language plpgsql stable as $$
declare
  candidates text[];
begin
  if fn.out_of_time(c.wait) or cardinality(named) = 0 then  -- without named rooms, all choose
    return array(select generate_series(1, cardinality(drafts)));
  elsif exists (select from unnest(drafts) where pool is not null) then
    candidates := array(
      select distinct unnest(fn.rooms_named(tenant, wishes[wish_number].pool, wishes[wish_number].among))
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

-- Whether two drafts can share a run. A stored reservation never can, because it prefers the rooms that it already has.
create function fn.want_the_same(a fn.draft, b fn.draft) returns boolean
language sql immutable as $$
  select a.id is null and (a.wish_number, a.starts_at, a.ends_at, a.buffer_before, a.buffer_after, a.tenant, a.stock, a.quantity, a.room_buffers)
    is not distinct from (b.wish_number, b.starts_at, b.ends_at, b.buffer_before, b.buffer_after, b.tenant, b.stock, b.quantity, b.room_buffers)
$$;

-- How many turns, from this one on, want the same.
create function fn.length_of_run(drafts fn.draft[], turns integer[], turn integer) returns integer
language plpgsql immutable as $$
declare
  first  constant fn.draft := drafts[turns[turn]];
  next   fn.draft;
  length integer := 1;
begin
  while turn + length <= cardinality(turns) loop
    next := drafts[turns[turn + length]];
    exit when not fn.want_the_same(first, next);
    length := length + 1;
  end loop;
  return length;
end $$;

-- An offer for each of several copies of r: its picked rooms and its rectangles, or the refusal once too few are left.
-- If r only names its rooms there is nothing to search for, and each offer is empty. take_allotments has locked what this counts.
create function fn.offers_for(
  c fn.caller, r fn.draft, wish fn.wish, copies integer, avoid text[], ignore bigint[], planned fn.rectangle[])
returns fn.offer[] language plpgsql as $$
declare
  offers fn.offer[] := array_fill(null::fn.offer, array[copies]);
  need   fn.need;
  quota  record;
  places fn.offer[];
begin
  if fn.picks(wish) then
    offers := fn.offer_rooms(c, r, wish, copies, avoid, ignore);
  end if;
  if r.stock is not null then
    need := fn.need_of(r);
    quota := fn.count_allowed(c, need, fn.limits_of(need), copies, '{}', planned);
    places := case when quota.allowed > 0 then fn.offer_places(need, quota.allowed, c.frozen_now, planned, c.wait) end;
    for n in 1 .. copies loop
      offers[n].rectangles := places[n].rectangles;
      continue when offers[n].refusal is not null or places[n].rectangles is not null;
      -- If the capacity refused even the last copy that the allotments allow, give its refusal. Otherwise give the allotment's.
      offers[n].refusal := coalesce(places[quota.allowed].refusal, quota.refusal);
    end loop;
  end if;
  return offers;
end $$;

-- A draft's key, with its tenant; null if it has none.
create function fn.key_of(r fn.draft) returns text
language sql immutable as $$
  select quote_literal(r.tenant) || ' ' || (r.details).key
$$;

-- A member's verdict once the winners' keys and claims are counted. If a winner has its key, it is that one's twin:
-- it will replay, or is refused for asking for something else. Otherwise it is refused if a winner's claim overlaps
-- one that it names.
create function fn.verdict_beside(v fn.verdict, r fn.draft, named fn.claim[], drafts fn.draft[], won_keys text[], won_claims fn.claim[])
returns fn.verdict language plpgsql stable as $$
begin
  if fn.key_of(r) = any (won_keys) then
    v.twin := array_position(won_keys, fn.key_of(r));
    v.reply := case when not fn.digests(r.details) && fn.digests(drafts[v.twin].details) then fn.refusal('key_reused') end;
  elsif v.reply is null and named is not null then
    v.blocker := fn.first_overlap(won_claims, named);
    v.reply := case when (v.blocker).room is not null then fn.refusal('already_booked',
      fn.blocker_json((v.blocker).room, (v.blocker).reservation_id, (v.blocker).starts_at, (v.blocker).ends_at)) end;
  end if;
  return v;
end $$;

-- An offer's rectangles were cut for the first member of the run. This makes them r's.
create function fn.rectangles_for(r fn.draft, offered fn.rectangle[]) returns fn.rectangle[]
language plpgsql immutable strict as $$
begin
  for n in 1 .. cardinality(offered) loop
    offered[n].draft_number := r.number;
    offered[n].held_until := r.held_until;
  end loop;
  return offered;
end $$;

-- Whether storing a draft with its claims and rectangles would have to wait for a rival. It stores them, and takes them back.
create function fn.would_wait(
  c fn.caller, r fn.draft, claims fn.claim[], rectangles fn.rectangle[], with_key boolean)
returns boolean language plpgsql as $$
declare
  ids     bigint[];
  context text;
begin
  perform fn.limit_wait(c.wait, 'probing');
  r.details.key := case when with_key then (r.details).key end;
  if r.id is null then
    ids[r.number] := (fn.insert_drafts(c.tenant, array[r]))[1];
  end if;
  perform fn.store_rectangles(c, rectangles, ids);
  perform fn.insert_claims(c.tenant, coalesce(claims, '{}'), ids);
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK002' or sqlstate 'BK003' then
    return false;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    return fn.cause_of_timeout(context) = 'rival';
end $$;

-- Completes the verdicts of the members whose numbers are in turns, in that order, and stores nothing. A member whose
-- verdict comes with a reply keeps it, unless an earlier winner has its key. Picks also keep clear of the reserved
-- claims, which other members name or can keep.
create function fn.decide_in_turn(
  c fn.caller, drafts fn.draft[], wishes fn.wish[], verdicts fn.verdict[], turns integer[], reserved fn.claim[])
returns fn.verdict[] language plpgsql as $$
declare
  as_of          constant timestamptz := fn.clock(c.frozen_now);
  -- Members that are stored already are giving up their rooms, so a pick counts those as free.
  moving         constant bigint[] := array(select id from unnest(drafts) where id is not null);
  -- What the winners have so far.
  won_keys       text[] := array_fill(null::text, array[cardinality(drafts)]);  -- by number
  won_claims     fn.claim[];
  won_rectangles fn.rectangle[];
  -- The current run.
  run_last_turn  integer := 0;
  offers         fn.offer[];
  next_offer     integer;  -- only a winner uses one up, so a member that is refused leaves its offer to the next
  -- The member whose turn it is.
  n              integer;
  r              fn.draft;
  named          text[];   -- the rooms that it names: all of a plain booking's, or those that go with a pick
  claims         fn.claim[];
  offer          fn.offer;
  claim          fn.claim;
  x              fn.rectangle;
begin
  for turn in 1 .. cardinality(turns) loop
    n := turns[turn];
    r := drafts[n];

    -- 1. Do the stored rows, or the winners' keys and claims, settle it?
    named := wishes[r.wish_number]."with";
    claims := case when named is not null then fn.claims_of(r, named, as_of) end;
    if claims is not null or (r.details).key is not null then
      verdicts[n] := fn.verdict_beside(verdicts[n], r, claims, drafts, won_keys, won_claims);
    end if;
    continue when verdicts[n].reply is not null or verdicts[n].twin is not null;

    -- 2. The first member of a run to get this far searches for itself and the rest of the run. They all want
    -- one time, so the rooms to avoid are the same for each, and no two offers share a room or a place.
    if turn > run_last_turn then
      run_last_turn := turn + fn.length_of_run(drafts, turns, turn) - 1;
      offers := fn.offers_for(c, r, wishes[r.wish_number], run_last_turn - turn + 1,
        case when fn.picks(wishes[r.wish_number]) then fn.rooms_claimed(won_claims, r) || fn.rooms_claimed(reserved, r) end,
        moving, won_rectangles);
      next_offer := 1;
    end if;
    offer := offers[next_offer];
    offer.rectangles := fn.rectangles_for(r, offer.rectangles);
    claims := claims || case when offer.rooms is not null then fn.claims_of(r, offer.rooms, as_of) end;

    -- 3. Once the call's time is up, a member that would wait for a rival is busy, so that the others can still be stored.
    if offer.refusal is null and fn.out_of_time(c.wait) and fn.would_wait(c, r, claims, offer.rectangles, with_key => true) then
      offer.refusal := fn.refusal('busy', json_build_object('id', r.id, 'pool', wishes[r.wish_number].pool, 'stock', r.stock));
      -- The rest of the run would get this offer and meet the same rival, unless the rival only has this member's key.
      if (r.details).key is null or fn.would_wait(c, r, claims, offer.rectangles, with_key => false) then
        offers[next_offer].refusal := offer.refusal;
      end if;
    end if;

    -- 4. It is refused, unless another transaction has just committed the same request and so taken the last there was.
    if offer.refusal is not null then
      verdicts[n].reply := coalesce(fn.replay_of(r.tenant, r.details, as_of), offer.refusal);
      continue;
    end if;

    -- 5. It has won. Elements are added one at a time, as joining arrays would copy the whole list each time.
    verdicts[n].rooms := offer.rooms;
    verdicts[n].rectangles := offer.rectangles;
    next_offer := next_offer + 1;
    won_keys[n] := fn.key_of(r);
    foreach claim in array coalesce(claims, '{}') loop
      won_claims := won_claims || claim;
    end loop;
    foreach x in array coalesce(offer.rectangles, '{}') loop
      won_rectangles := won_rectangles || x;
    end loop;
  end loop;
  return verdicts;
end $$;

-- decide_in_turn for members that must all win, so the library may choose their order. It first tries the caller's
-- order. If that leaves a pick without a room, it tries the order of their starts, which always finds a fit if
-- there is one and the rooms are alike and otherwise empty. After that, each round puts first the picks that got
-- nothing. This is not a full search, and it stops after a few rounds.
create function fn.decide_together(
  c fn.caller, drafts fn.draft[], wishes fn.wish[], stored fn.verdict[], turns integer[], reserved fn.claim[])
returns fn.verdict[] language plpgsql as $$
declare
  max_rounds constant integer := 4;
  first      constant fn.verdict[] := fn.decide_in_turn(c, drafts, wishes, stored, turns, reserved);
  refused    constant integer := fn.first_refused(first);
  previous   fn.verdict[] := first;
  verdicts   fn.verdict[];
begin
  if refused is null or not fn.picks(wishes[drafts[refused].wish_number]) or first[refused].reply ->> 'refused' <> 'sold_out_by_set' then
    return first;
  end if;
  verdicts := fn.decide_in_turn(c, drafts, wishes, stored, array(select n from unnest(turns) n order by drafts[n].starts_at, n), reserved);
  for round in 1 .. max_rounds loop
    exit when fn.first_refused(verdicts) is null;
    turns := array(
      select n from unnest(turns) with ordinality turn (n, place) order by previous[n].reply ->> 'refused' is null, place);
    verdicts := fn.decide_in_turn(c, drafts, wishes, stored, turns, reserved);
    previous := verdicts;
  end loop;
  return case when fn.first_refused(verdicts) is null then verdicts else first end;  -- if every order fails, report the caller's
end $$;

-- The claims in the rooms that were picked.
create function fn.picked_claims(drafts fn.draft[], verdicts fn.verdict[], as_of timestamptz)
returns fn.claim[] language plpgsql stable as $$
begin
  return array(
    select unnest(fn.claims_of(drafts[ordinality], rooms, as_of)) from unnest(verdicts) with ordinality where rooms is not null);
end $$;
