-- Picking rooms from a choice.
--
-- Simply put, a pick takes the first candidates that are free. "Sold out" is said only when one
-- snapshot shows too few. A room that an open transaction is taking looks free, so a caller waits
-- for it rather than be refused, and gets it if that transaction rolls back.
--
-- So that callers do not queue for the best room, a pick passes over those that are marked. When no
-- others are left it takes the least suspect, and picks afresh after each slice of its wait. Marks can
-- mislead, so once it has met a rival it goes in an order of its own, and suspects the rooms that it has tried.

-- Records that r's rooms are picked. Picks from a list count as picks from the pool "".
-- A hold keeps the choice too, so that ConfirmLate can pick again.
create function fn.with_choice(r booking.reservation, choice fn.wish) returns booking.reservation
language plpgsql stable as $$
begin
  r.pool := coalesce(choice.pool, '');
  r.choice := case when r.held_until is not null then jsonb_strip_nulls(to_jsonb(choice)) end;
  return r;
end $$;

-- The rooms that r has come first, and the rest in the choice's order or, after a rival, shuffled.
create function fn.in_order_of_preference(c fn.caller, candidates text[], own_rooms text[]) returns text[]
language plpgsql stable as $$
declare
  seed constant bigint := fn.micros(statement_timestamp()) + cardinality(c.tried_rooms);  -- null before a rival
begin
  return array(
    select name from unnest(candidates) with ordinality candidate (name, rank) group by name
    order by name <> all (own_rooms), hashtextextended(name, seed), min(rank));
end $$;

-- How likely it is that a rival is taking a room: a point for each mark, and for each time that this call has tried it.
create function fn.doubt(tried_rooms text[], tenant text, room text, starts_at timestamptz) returns integer
language sql as $$
  select coalesce(cardinality(array_positions(tried_rooms, room)), 0) + fn.suspicion(tenant, room, 0, starts_at)
$$;

create function fn.least_suspect(c fn.caller, r booking.reservation, suspects text[], wanted integer)
returns text[] language plpgsql as $$
declare
  buffers constant jsonb := fn.unpacked(r.room_buffers);
begin
  return array(
    select room from unnest(suspects) with ordinality suspect (room, rank)
    order by fn.doubt(c.tried_rooms, r.tenant, room, r.starts_at - fn.buffer(buffers, room, 'before', r.buffer_before)), rank
    limit wanted);
end $$;

-- Up to so many of the choice's rooms that are free for r, best first; null for an unknown pool.
-- It passes over the rooms to avoid, and counts the time of the reservations to ignore as free.
create function fn.find_rooms(
  c fn.caller, r booking.reservation, choice fn.wish, wanted integer, avoid text[], ignore bigint[])
returns text[] language plpgsql as $$
declare
  candidates text[] := fn.rooms_named(r.tenant collate "default", choice.pool, choice.among);
  own_rooms  text[];
  free       refcursor;
  room       text;
  rooms      text[] := '{}'::text[];
  suspects   text[];
begin
  if candidates is null then
    return null;
  elsif r.id > 0 or c.tried_rooms is not null then
    own_rooms := case when r.id > 0 then fn.rooms_of(r) end;
    candidates := fn.in_order_of_preference(c, candidates || choice.among, own_rooms);
  end if;

  free := fn.open_free_rooms(r, candidates, avoid || choice."with", ignore, c.frozen_now);
  while cardinality(rooms) < wanted loop
    fetch free into room;
    exit when not found;
    if (case when room = any (c.tried_rooms) then false else fn.try_mark(fn.mark(r.tenant, room, 0, null)) end) then
      rooms := rooms || room;
    elsif (case when room = any (own_rooms) then not fn.has_rival(c, r, array[room]) end) then
      rooms := rooms || room;  -- a guest is not moved on suspicion
    else
      suspects := suspects || room;
    end if;
  end loop;
  close free;

  if cardinality(rooms) < wanted and suspects is not null then
    rooms := rooms || fn.least_suspect(c, r, suspects, wanted - cardinality(rooms));
  end if;
  return rooms;
end $$;

-- Raises 40001 if the pool, or a row that blocks a candidate, has changed since the snapshot.
create function fn.require_choice_current(r booking.reservation, wish fn.wish, as_of timestamptz)
returns void language plpgsql as $$
declare
  candidates constant text[] := fn.rooms_named(r.tenant collate "default", wish.pool, null) || wish.among;
begin
  perform fn.find_conflicts(r.tenant, fn.claims_of(r, candidates, as_of), array[r.id]);
  perform from booking.pool where tenant = r.tenant and name = wish.pool and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;

-- The picked rooms for each of so many copies of r, or the refusal once too few are left.
create function fn.offer_rooms(
  c fn.caller, r booking.reservation, wish fn.wish, copies integer, avoid text[], ignore bigint[])
returns fn.verdict[] language plpgsql as $$
declare
  rooms  text[] := '{}'::text[];
  offer  fn.verdict;
  offers fn.verdict[] := '{}'::fn.verdict[];
begin
  if wish.groups is not null then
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
  offer.reply := coalesce(offer.reply, fn.refusal(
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
create function fn.pick_rooms(c fn.caller, r booking.reservation, choice fn.wish, as_of timestamptz)
returns text[] language plpgsql as $$
declare
  offer constant fn.verdict := (fn.offer_rooms(c, r, choice, 1, null, array[r.id]))[1];
begin
  if choice."with" is not null and offer.reply ->> 'refused' is distinct from 'unknown_pool' then
    perform fn.require_rooms_free(r, choice."with", as_of);
  end if;
  if offer.reply is not null then
    raise sqlstate 'BK001' using message = offer.reply;
  end if;
  return fn.all_rooms(offer.rooms, choice);
end $$;

-- insert_claims for picked rooms, which names the rooms that it has waited for in vain. After a rival it
-- goes room by room, to learn which is contested. That takes a subtransaction of its
-- own, which must be the last step of an attempt that can fail: a rival that waited
-- for it would not be woken by the outer one's rollback.
create function fn.insert_picked_claims(c fn.caller, claims fn.claim[], new_ids bigint[])
returns void language plpgsql as $$
declare
  step    fn.claim[] := claims;
  claim   fn.claim;
  context text;
begin
  perform fn.limit_wait(c.wait, 'chosen');
  if c.tried_rooms is null then
    perform fn.insert_claims(c.tenant, claims, new_ids);
  else
    for claim in select * from fn.in_claim_order(claims) loop
      step := array[claim];
      perform fn.insert_claims(c.tenant, step, new_ids);
    end loop;
  end if;
exception when lock_not_available then
  get stacked diagnostics context = pg_exception_context;
  raise lock_not_available using message = sqlerrm, detail = context, hint = array(select room from unnest(step));
end $$;

create function fn.claim_rooms(c fn.caller, claims fn.claim[], new_ids bigint[], picked boolean)
returns void language plpgsql as $$
begin
  if picked then
    perform fn.insert_picked_claims(c, claims, new_ids);
  else
    perform fn.insert_claims(c.tenant, claims, new_ids);
  end if;
end $$;
