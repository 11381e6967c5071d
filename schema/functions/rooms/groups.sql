-- Picking a group: the first whose rooms are all free.
--
-- One snapshot says which of all the groups' rooms are free, so "sold out" means that no group was. Otherwise
-- it goes as pick.sql does: a reservation prefers the group that it has, marked groups come last, and after a rival the order is shuffled.

-- The positions in a list of those of its rooms that are among some others.
create function fn.positions_of(some_rooms text[], list text[]) returns int4multirange
language plpgsql immutable as $$
begin
  return (
    select coalesce(range_agg(int4range(n::integer, n::integer + 1)), '{}') from unnest(list) with ordinality listed (room, n)
    where (room in (select unnest(some_rooms))) is true);
end $$;

create function fn.rooms_at(positions int4multirange, list text[]) returns setof text
language sql immutable as $$
  select list[n] from unnest(positions) part, generate_series(lower(part), upper(part) - 1) n
$$;

-- The groups whose rooms are all free for r, in the order of preference.
create function fn.free_groups(
  c fn.caller, r booking.reservation, wish fn.wish, own int4multirange, avoid text[], ignore bigint[])
returns int4multirange[] language plpgsql stable as $$
declare
  free constant int4multirange := fn.positions_of(fn.all_free_rooms(r, wish.among, avoid, ignore, c.frozen_now), wish.among);
  seed constant bigint := fn.micros(statement_timestamp()) + cardinality(c.tried_rooms);  -- null before a rival
begin
  return array(
    select candidate from unnest(wish.groups) with ordinality listed (candidate, rank) where free @> candidate
    order by candidate <> own, hashint8extended(rank, seed), rank);
end $$;

-- The doubt about a group's most suspect room.
create function fn.doubt_of_group(c fn.caller, r booking.reservation, positions int4multirange, list text[])
returns integer language plpgsql as $$
begin
  return (
    select coalesce(max(fn.doubt(c.tried_rooms, r.tenant, room, r.starts_at - fn.buffer(r.room_buffers, room, 'before', r.buffer_before))), 0)
    from fn.rooms_at(positions, list) room);
end $$;

-- Up to so many free groups that share no room, each as an offer. It takes those that are clear as it
-- comes to them, and marks them at once. If they are too few it goes through the others, by their doubt.
create function fn.offer_groups(
  c fn.caller, r booking.reservation, wish fn.wish, copies integer, avoid text[], ignore bigint[])
returns fn.verdict[] language plpgsql as $$
declare
  among     constant text[] := wish.among;
  own       constant int4multirange := case when r.id > 0 then fn.positions_of(fn.rooms_of(r), among) end;
  groups    int4multirange[] := fn.free_groups(c, r, wish, own, avoid, ignore);
  doubts    integer[];
  candidate int4multirange;
  given     int4multirange := '{}'::int4multirange;
  offer     fn.verdict;
  offers    fn.verdict[] := '{}'::fn.verdict[];
begin
  for pass in 1 .. 2 loop
    for n in 1 .. cardinality(groups) loop
      candidate := groups[n];
      continue when given && candidate;
      if pass = 1 then
        doubts[n] := fn.doubt_of_group(c, r, candidate, among);
        if doubts[n] > 0 then  -- a guest is not moved on suspicion
          continue when candidate is distinct from own;
          continue when fn.has_rival(c, r, array(select fn.rooms_at(own, among)));
        end if;
      end if;
      offer.rooms := array(select room from fn.rooms_at(candidate, among) room where fn.leave_marks(r.tenant, room, 0, null));
      offers := offers || offer;
      given := given + candidate;
      if cardinality(offers) = copies then
        return offers;
      end if;
    end loop;
    exit when pass = 2;
    groups := array(select suspect from unnest(groups) with ordinality listed (suspect, n) where not given && suspect order by doubts[n], n);
  end loop;
  return offers;
end $$;
