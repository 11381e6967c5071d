-- Picking rooms from a choice.
--
-- Simply put, a pick takes the first candidates that are free. "Sold out" is said only when one
-- snapshot shows too few. A room that an open transaction is taking looks free, so a caller waits
-- for it rather than be refused, and gets it if that transaction rolls back.
--
-- So that callers do not queue for the best room, a pick passes over those that rivals are taking; doubt.sql
-- says how it knows. When no others are left it takes the least doubtful, and picks afresh after each slice of its wait.

create function fn.picks(wish fn.wish) returns boolean
language sql immutable as $$
  select wish.pool is not null or wish.among is not null
$$;

-- The pool that a draft's room rows are filed under. Picks from a list count as picks from the pool "".
create function fn.pool_of(wish fn.wish) returns text
language sql immutable as $$
  select case when fn.picks(wish) then coalesce(wish.pool, '') end
$$;

-- What a hold keeps of its wish, so that ConfirmLate can pick again; null if it picks nothing.
create function fn.choice_of(wish fn.wish) returns jsonb
language sql stable as $$
  select case when fn.picks(wish) then jsonb_strip_nulls(to_jsonb(wish)) end
$$;

-- The candidates without repeats: first those that a reservation has already, and then the rest in their order.
create function fn.own_rooms_first(candidates text[], own_rooms text[]) returns text[]
language plpgsql immutable as $$
begin
  return array(
    select name from unnest(candidates) with ordinality candidate (name, rank) group by name order by name <> all (own_rooms), min(rank));
end $$;

-- The wanted number of the rooms that a search has seen, sorted by doubt and then in their own order. After a
-- setback the doubtful ones are shuffled, so that the call does not wait for the same rival again and again.
create function fn.least_doubtful(c fn.caller, r fn.draft, seen text[], doubts integer[], wanted integer, rush integer) returns text[]
language plpgsql as $$
declare
  cleared  constant text[] := fn.cleared_after_all(c, r, array(select seen[n] from unnest(array_positions(doubts, 2)) n), wanted, rush);
  shuffles constant boolean := (c.wait).timeouts + (c.wait).losses > 0;
begin
  return array(
    select room from (
      select room, rank, case when room = any (cleared) then 0 else doubt end as doubt
      from unnest(seen, doubts) with ordinality candidate (room, doubt, rank)) judged
    order by doubt, case when shuffles and doubt > 0 then random() end, rank limit wanted);
end $$;

-- Up to the wanted number of the wish's rooms that are free for r, best first; null for an unknown pool.
-- It passes over the rooms to avoid, and counts the time of the reservations to ignore as free.
create function fn.find_rooms(c fn.caller, r fn.draft, wish fn.wish, wanted integer, avoid text[], ignore bigint[])
returns text[] language plpgsql as $$
declare
  candidates text[] := fn.rooms_named(r.tenant, wish.pool, wish.among);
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
    own_rooms := fn.rooms_of(r);
    candidates := fn.own_rooms_first(candidates || wish.among, own_rooms);
  end if;

  free := fn.open_free_rooms(r, candidates, avoid || wish."with", ignore, c.frozen_now);
  while clear < wanted loop
    fetch free into room;
    exit when not found;
    -- Taking the first mark, rather than looking at it, keeps two picks from both finding the room unmarked.
    marks := case when fn.try_mark(fn.mark(r.tenant, room, 0, null)) then 0
      else 1 + fn.is_marked(fn.mark(r.tenant, room, 0, fn.claim_start(r, room)))::integer end;
    doubt := fn.doubt(c, r, room, marks, room = any (own_rooms), rivals, fn.rush_size(wish.count));
    seen := seen || room;
    doubts := doubts || doubt;
    clear := clear + (doubt = 0)::integer;
    rivals := rivals + (doubt = 3)::integer;
  end loop;
  close free;

  if clear < cardinality(seen) then
    -- least_doubtful may probe, and meanwhile other picks must not take the clear rooms.
    perform fn.mark_chosen(r, array(select seen[n] from unnest(array_positions(doubts, 0)) n));
    seen := fn.least_doubtful(c, r, seen, doubts, wanted, fn.rush_size(wish.count));
  end if;
  if seen <> '{}' then
    perform fn.mark_chosen(r, seen);
  end if;
  return seen;
end $$;

-- Raises 40001 if the pool, or a row that blocks a candidate, has changed since the snapshot.
create function fn.require_choice_current(r fn.draft, wish fn.wish, as_of timestamptz)
returns void language plpgsql as $$
declare
  candidates constant text[] := fn.rooms_named(r.tenant, wish.pool, null) || wish.among;
begin
  perform fn.find_conflicts(r.tenant, fn.claims_of(r, candidates, as_of), fn.own_ids(r));
  perform from booking.pool where tenant = r.tenant and name = wish.pool and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;

-- An offer for each of several copies of r: its picked rooms, or the refusal once too few are left.
create function fn.offer_rooms(
  c fn.caller, r fn.draft, wish fn.wish, copies integer, avoid text[], ignore bigint[])
returns fn.offer[] language plpgsql as $$
declare
  rooms  text[] := '{}'::text[];
  offer  fn.offer;
  offers fn.offer[] := '{}'::fn.offer[];
begin
  if wish.group_list is not null then
    offers := fn.offer_groups(c, r, wish, copies, avoid, ignore);
  else
    rooms := fn.find_rooms(c, r, wish, wish.count * copies, avoid, ignore);
    for n in 1 .. coalesce(cardinality(rooms), 0) / wish.count loop
      offer.rooms := rooms[(n - 1) * wish.count + 1 : n * wish.count];
      offers := offers || offer;
    end loop;
  end if;
  if cardinality(offers) = copies then
    return offers;
  elsif rooms is not null and fn.snapshot_may_be_stale() then
    perform fn.require_choice_current(r, wish, fn.clock(c.frozen_now));
  end if;
  if cardinality(offers) = 0 and avoid is not null then  -- the set is to blame only if r could have rooms without it
    offer := (fn.offer_rooms(c, r, wish, 1, null, ignore))[1];
  end if;
  offer.rooms := null;
  offer.refusal := coalesce(offer.refusal, fn.refusal(
    case when rooms is null then 'unknown_pool' when avoid is null and cardinality(offers) = 0 then 'sold_out' else 'sold_out_by_set' end,
    json_build_object('pool', wish.pool)));
  return offers || array_fill(offer, array[copies - cardinality(offers)]);
end $$;

-- Picked rooms and those of the choice's "with", sorted.
create function fn.all_rooms(picked text[], choice fn.wish) returns text[]
language sql immutable as $$
  select case when cardinality(picked) = 1 and choice."with" is null then picked else fn.in_room_order(picked || choice."with") end
$$;

-- All the rooms for r, or a refusal.
create function fn.pick_rooms(c fn.caller, r fn.draft, choice fn.wish, as_of timestamptz)
returns text[] language plpgsql as $$
declare
  offer constant fn.offer := (fn.offer_rooms(c, r, choice, 1, null, fn.own_ids(r)))[1];
begin
  if choice."with" is not null and offer.refusal ->> 'refused' is distinct from 'unknown_pool' then
    perform fn.require_rooms_free(r, choice."with", as_of);
  end if;
  if offer.refusal is not null then
    raise sqlstate 'BK001' using message = offer.refusal;
  end if;
  return fn.all_rooms(offer.rooms, choice);
end $$;
