-- What the members of a set mean for each other.
--
-- Simply put, they take turns, and each is judged as if the winners before it were stored: their
-- claims block it, their rectangles count against it, and their keys replay. Two things make that fast.
-- Only members that can meet another get a turn. And a run of equal members shares one search for rooms or places.

-- The numbers of the drafts that need a turn: those that choose, that share a key, or that name a room
-- where another could be. Once the time is up all do, as each has to be tried for a rival.
create function fn.turns_of(c fn.caller, drafts booking.reservation[], wishes fn.wish[], named fn.claim[])
returns integer[] language plpgsql stable as $$
declare
  candidates text[];
begin
  if fn.out_of_time(c.wait) or cardinality(named) = 0 then  -- without named rooms, all choose
    return array(select generate_series(1, cardinality(drafts)));
  elsif exists (select from unnest(wishes) where count is not null) then
    candidates := array(
      select unnest(fn.rooms_named(tenant collate "default", pool, among))
      from (select distinct tenant, wishes[-id].pool, wishes[-id].among from unnest(drafts) where pool is not null) picks);
  end if;
  return array(
    select -id from unnest(drafts) where pool is not null or stock is not null
    union
    select -unnest(array_agg(id)) from unnest(drafts) where idempotency_key is not null
    group by idempotency_key, tenant having count(*) > 1
    union
    select -reservation_id from (
      select reservation_id, room,
        starts_at < max(ends_at) over (in_room rows between unbounded preceding and 1 preceding)
          or ends_at > lead(starts_at) over in_room as overlapping
      from unnest(named) window in_room as (partition by room, tenant order by starts_at, reservation_id)) claims
    where overlapping or candidates is not null and room in (select unnest(candidates))
    order by 1);
end $$;

-- Whether two drafts, with their wishes, want the same. A stored reservation has rooms of its own to prefer.
create function fn.want_the_same(a booking.reservation, b booking.reservation, a_wish fn.wish, b_wish fn.wish)
returns boolean language sql immutable as $$
  select a.id < 0 and (a.starts_at, a.ends_at, a.buffer_before, a.buffer_after, a.tenant, a.stock, a.quantity, a.room_buffers, a_wish)
    is not distinct from (b.starts_at, b.ends_at, b.buffer_before, b.buffer_after, b.tenant, b.stock, b.quantity, b.room_buffers, b_wish)
$$;

-- How many turns, from this one on, want the same.
create function fn.length_of_run(drafts booking.reservation[], wishes fn.wish[], turns integer[], turn integer)
returns integer language plpgsql immutable as $$
declare
  first  constant booking.reservation := drafts[turns[turn]];
  wish   constant fn.wish := wishes[turns[turn]];
  next   booking.reservation;
  length integer := 1;
begin
  while turn + length <= cardinality(turns) loop
    next := drafts[turns[turn + length]];
    exit when not fn.want_the_same(first, next, wish, wishes[turns[turn + length]]);
    length := length + 1;
  end loop;
  return length;
end $$;

-- A verdict for each of so many copies of r: its picked rooms and its rectangles, or the refusal once too few are left.
create function fn.offers_for(
  c fn.caller, r booking.reservation, wish fn.wish, copies integer,
  avoid text[], ignore bigint[], planned booking.reservation_stock[])
returns fn.verdict[] language plpgsql as $$
declare
  offers fn.verdict[] := array_fill(null::fn.verdict, array[copies]);
  needs  booking.reservation_stock[];
  places fn.verdict;
  x      booking.reservation_stock;
  quota  record;
begin
  if wish.count is not null then
    offers := fn.offer_rooms(c, r, wish, copies, avoid, ignore);
  end if;

  if r.stock is not null then
    x := fn.need_of(r);
    quota := fn.count_allowed(c, x, copies, '{}', planned);
    for n in 1 .. quota.allowed loop
      x.id := n;  -- which its rectangles keep
      needs := needs || x;
    end loop;
    places := case when needs is not null then fn.choose_places(needs, c.frozen_now, planned, c.wait) end;
    foreach x in array coalesce(places.rectangles, '{}') loop
      offers[x.id].rectangles := offers[x.id].rectangles || x;
    end loop;
    for n in 1 .. copies loop
      continue when offers[n].rectangles is not null;
      offers[n].reply := coalesce(offers[n].reply, places.reply, quota.refusal);
    end loop;
  end if;
  return offers;
end $$;

-- A member's verdict from its stored one, and from the winners' keys and claims; null if nothing stops it.
-- keys has each winner's at its number.
create function fn.verdict_beside(
  v fn.verdict, r booking.reservation, claims fn.claim[], drafts booking.reservation[], keys text[], taken fn.claim[])
returns fn.verdict language plpgsql stable as $$
begin
  if r.id < 0 and fn.key_of(r) = any (keys) then
    v.twin := array_position(keys, fn.key_of(r));
    v.reply := case when not array[r.request_digest, r.sorted_digest]
      && array[drafts[v.twin].request_digest, drafts[v.twin].sorted_digest] then fn.refusal('key_reused') end;
  elsif v.reply is null and claims is not null then
    v.blocker := fn.first_overlap(taken, claims);
    v.reply := case when (v.blocker).room is not null then fn.refusal('already_booked',
      fn.blocker_json((v.blocker).room, greatest((v.blocker).reservation_id, 0), (v.blocker).starts_at, (v.blocker).ends_at)) end;
  end if;
  return v;
end $$;

create function fn.key_of(r booking.reservation) returns text
language sql immutable as $$
  select quote_literal(r.tenant) || ' ' || r.idempotency_key
$$;

-- An offer's rectangles as r's own.
create function fn.rectangles_for(r booking.reservation, offered booking.reservation_stock[])
returns booking.reservation_stock[] language plpgsql immutable strict as $$
begin
  for n in 1 .. cardinality(offered) loop
    offered[n].reservation_id := r.id;
    offered[n].held_until := r.held_until;
  end loop;
  return offered;
end $$;

-- Completes the verdicts of the members whose numbers are in turns, in that order. Picks keep clear
-- of the reserved claims too. Once the time is up, a member that would wait is busy.
create function fn.decide_in_turn(
  c fn.caller, drafts booking.reservation[], wishes fn.wish[], verdicts fn.verdict[], turns integer[], reserved fn.claim[])
returns fn.verdict[] language plpgsql as $$
declare
  as_of   constant timestamptz := fn.clock(c.frozen_now);
  stored  constant bigint[] := array(select id from unnest(drafts) where id > 0);
  n       integer;
  r       booking.reservation;
  v       fn.verdict;
  claim   fn.claim;
  claims  fn.claim[];
  x       booking.reservation_stock;
  -- What the winners have so far.
  keys    text[] := array_fill(null::text, array[cardinality(drafts)]);
  taken   fn.claim[];
  planned booking.reservation_stock[];
  -- The current run's offers, its last turn, and the next offer to give.
  offers  fn.verdict[];
  run_end integer := 0;
  next    integer;
begin
  for turn in 1 .. cardinality(turns) loop
    n := turns[turn];
    r := drafts[n];
    claims := case when wishes[n]."with" is not null then fn.claims_of(r, wishes[n]."with", as_of) end;
    if claims is not null or r.idempotency_key is not null then
      verdicts[n] := fn.verdict_beside(verdicts[n], r, claims, drafts, keys, taken);
    end if;
    continue when verdicts[n].reply is not null or verdicts[n].twin is not null;

    if turn > run_end then
      run_end := turn + fn.length_of_run(drafts, wishes, turns, turn) - 1;
      offers := fn.offers_for(c, r, wishes[n], run_end - turn + 1,
        case when wishes[n].count is not null then fn.rooms_claimed(taken, r) || fn.rooms_claimed(reserved, r) end, stored, planned);
      next := 1;
    end if;
    v := offers[next];
    if v.reply is null then
      v.rectangles := fn.rectangles_for(r, v.rectangles);
      claims := claims || case when v.rooms is not null then fn.claims_of(r, v.rooms, as_of) end;
      if fn.out_of_time(c.wait) and fn.would_wait(c, r, claims, v.rectangles, with_key => true) then
        v.reply := fn.refusal('busy', json_build_object('id', nullif(greatest(r.id, 0), 0), 'pool', wishes[n].pool, 'stock', r.stock));
        -- Unless only its key has a rival, the rest of the run would meet the same one.
        if r.idempotency_key is null or fn.would_wait(c, r, claims, v.rectangles, with_key => false) then
          offers[next].reply := v.reply;
        end if;
      end if;
    end if;
    if v.reply is not null then
      -- A twin may have taken the last there was since the keys were looked up.
      verdicts[n].reply := coalesce(case when r.id < 0 then fn.replay_of(r, as_of) end, v.reply);
      continue;
    end if;

    verdicts[n] := v;
    next := next + 1;
    keys[n] := fn.key_of(r);
    foreach claim in array coalesce(claims, '{}') loop
      taken := taken || claim;
    end loop;
    foreach x in array coalesce(v.rectangles, '{}') loop
      planned := planned || x;
    end loop;
  end loop;
  return verdicts;
end $$;

-- The number of the first request that is refused, or null.
create function fn.first_refused(verdicts fn.verdict[]) returns integer
language plpgsql immutable as $$
begin
  return (select min(ordinality) from unnest(verdicts) with ordinality where reply ->> 'refused' is not null);
end $$;

-- Gives the first refusal. With numbered it says for which member.
create function fn.refuse_first_member(verdicts fn.verdict[], numbered boolean) returns void
language plpgsql strict as $$
declare
  refused constant integer := fn.first_refused(verdicts);
begin
  if refused is not null then
    perform fn.refuse_member(refused, verdicts[refused].reply, numbered);
  end if;
end $$;

-- decide_in_turn for members that must all win, so that their order is the library's to choose. If the
-- caller's leaves a pick without a room, it tries that of their starts, which fits all that can fit where the rooms are
-- alike and otherwise empty. Then the picks that got nothing go first. That is no full search, so the rounds are few.
create function fn.decide_together(
  c fn.caller, drafts booking.reservation[], wishes fn.wish[], stored fn.verdict[], turns integer[], reserved fn.claim[])
returns fn.verdict[] language plpgsql as $$
declare
  max_rounds constant integer := 4;
  first      constant fn.verdict[] := fn.decide_in_turn(c, drafts, wishes, stored, turns, reserved);
  refused    constant integer := fn.first_refused(first);
  previous   fn.verdict[] := first;
  verdicts   fn.verdict[];
begin
  if refused is null or wishes[refused].count is null or first[refused].reply ->> 'refused' <> 'sold_out_by_set' then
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
  return case when fn.first_refused(verdicts) is null then verdicts else first end;  -- a refusal keeps to the caller's order
end $$;

-- The claims in the rooms that were picked.
create function fn.picked_claims(drafts booking.reservation[], verdicts fn.verdict[], as_of timestamptz)
returns fn.claim[] language plpgsql stable as $$
begin
  return array(
    select unnest(fn.claims_of(drafts[ordinality], rooms, as_of)) from unnest(verdicts) with ordinality where rooms is not null);
end $$;
