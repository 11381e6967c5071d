-- Picking a group: the first whose rooms are all free.
--
-- One snapshot says which of all the groups' rooms are free, so "sold out" means that no group was. As
-- in pick.sql, a reservation prefers the group that it has, and groups with rivals come last. They always
-- keep their order, as a group from the middle of a row would leave seats beside it that nobody can use.
--
-- A room is identified by its position in wish.among. Arrays with an element for each room are indexed by that position.

-- For each room of a list, whether it is one of some others.
create function fn.flags_of(some_rooms text[], list text[]) returns boolean[]
language plpgsql immutable as $$
begin
  return array(select (room in (select unnest(some_rooms))) is true from unnest(list) room);
end $$;

-- The number of the first group after a given one whose rooms are all usable; null if there is none.
create function fn.next_group(groups text[], usable boolean[], after integer) returns integer
language plpgsql immutable as $$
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

-- The rooms of a wish that a stored reservation has now, written as a group; null if they are none of its groups.
create function fn.own_group(r fn.draft, wish fn.wish) returns text
language plpgsql stable as $$
declare
  own constant text := array(
    select ordinality from unnest(fn.flags_of(fn.rooms_of(r), wish.among)) with ordinality where unnest)::text;
begin
  return case when own = any (wish.group_list) then own end;
end $$;

-- Goes through the groups in order, and takes up to the wanted number that are usable, share no room, and have no doubt above
-- the tolerance. It finds out a room's doubt only when it comes to it, and returns what it has learnt.
create function fn.take_groups(
  c fn.caller, r fn.draft, among text[], groups text[], own text, wanted integer, tolerance integer,
  inout usable boolean[], inout doubts integer[], out taken text[])
language plpgsql as $$
declare
  rivals    integer := cardinality(array_positions(doubts, 3));
  n         integer := 0;
  positions integer[];
  p         integer;
begin
  taken := '{}'::text[];
  <<candidates>>
  while cardinality(taken) < wanted loop
    n := fn.next_group(groups, usable, n);
    exit when n is null;
    positions := groups[n]::integer[];
    foreach p in array positions loop
      if doubts[p] is null then
        doubts[p] := fn.doubt(c, r, among[p], fn.suspicion(r.tenant, among[p], 0, fn.claim_start(r, among[p])),
          groups[n] is not distinct from own, rivals, fn.rush_size(cardinality(positions)));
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

-- Offers up to the wanted number of free groups that share no room: first the clear ones, and then the least doubtful.
create function fn.offer_groups(c fn.caller, r fn.draft, wish fn.wish, copies integer, avoid text[], ignore bigint[])
returns fn.offer[] language plpgsql as $$
declare
  among   constant text[] := wish.among;
  free    constant boolean[] := fn.flags_of(fn.all_free_rooms(r, among, avoid, ignore, c.frozen_now), among);
  own     constant text := case when r.id is not null then fn.own_group(r, wish) end;
  groups  constant text[] := case when own is null then wish.group_list else own || wish.group_list end;
  search  record := fn.take_groups(c, r, among, groups, own, copies, 0, free, array_fill(null::integer, array[cardinality(among)]));
  doubts  integer[] := search.doubts;
  room    text;
  taken   text[];
  offers  fn.offer[];
begin
  if 2 = any (doubts) then
    foreach room in array fn.cleared_after_all(c, r, array(select among[p] from unnest(array_positions(doubts, 2)) p),
      copies * cardinality(groups[1]::integer[]), fn.rush_size(cardinality(groups[1]::integer[])))
    loop
      doubts[array_position(among, room)] := 0;
    end loop;
    if doubts <> search.doubts then
      search := fn.take_groups(c, r, among, groups, own, copies, 0, free, doubts);
    end if;
  end if;

  taken := search.taken;
  for tolerance in 1 .. 3 loop
    exit when cardinality(taken) = copies or (0 < any (search.doubts)) is not true;
    search := fn.take_groups(c, r, among, groups, own, copies - cardinality(taken), tolerance, search.usable, search.doubts);
    taken := taken || search.taken;
  end loop;
  offers := array(select row(array(select among[p] from unnest(positions::integer[]) p), null, null)::fn.offer from unnest(taken) positions);
  perform fn.mark_chosen(r, array(select unnest(rooms) from unnest(offers)));
  return offers;
end $$;
