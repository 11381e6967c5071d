-- Whether a pick should pass over a free room because an open transaction is taking it.
--
-- A probe would tell for certain, but takes a millisecond when there is a rival. Marks cost nothing, but can
-- be for another time or another room. So a pick probes the rooms that are marked, unless it finds
-- itself in a rush; then it goes by the marks. The outcome for a room is its doubt:
--
--   0  clear: it has no mark, or a probe found no rival
--   1  not probed, and has the mark that any time leaves
--   2  not probed, and has the mark for this very start too
--   3  a probe found a rival

-- How many rooms must have rivals before a pick counts it as a rush, given how many rooms the pick wants.
create function fn.rush_size(rooms_wanted integer) returns integer
language sql immutable as $$
  select 3 * rooms_wanted
$$;

-- Where a draft's claim in a room starts, which is what the second mark stands for.
create function fn.claim_start(r fn.draft, room text) returns timestamptz
language sql stable as $$
  select r.starts_at - fn.buffer(r.room_buffers, room, 'before', r.buffer_before)
$$;

-- The doubt about a room, given how many marks it has and how many rooms with rivals the search has found so far.
-- A room with both marks nearly always has a rival, so it is left to cleared_after_all.
create function fn.doubt(c fn.caller, r fn.draft, room text, marks integer, is_own boolean, rivals integer, rush integer)
returns integer language plpgsql as $$
declare
  -- A call that has waited in vain has been misled, perhaps by plain SQL, which leaves no marks.
  misled constant boolean := (c.wait).timeouts > 0;
  probes constant boolean := case
    when marks = 0 then misled
    when is_own then true  -- always probe a reservation's own room, so that marks alone never move a guest
    when misled then rivals < greatest(rush, fn.brief_tries())
    else marks = 1 and rivals < rush
  end;
begin
  return case when not probes then marks when fn.has_rival(c, r, room) then 3 else 0 end;
end $$;

-- Probes the rooms that a search passed over for having both marks, and returns the first ones that have no rival
-- after all. If there are enough such rooms to be a rush, one real rival is taken as proof of it. No room is then
-- returned, because rivals have most likely marked the others and are about to store them.
create function fn.cleared_after_all(c fn.caller, r fn.draft, passed text[], wanted integer, rush integer) returns text[]
language plpgsql as $$
declare
  room    text;
  cleared text[] := '{}'::text[];
begin
  foreach room in array passed[:greatest(wanted, rush)] loop
    if not fn.has_rival(c, r, room) then
      cleared := cleared || room;
    elsif cardinality(passed) > rush then
      return '{}'::text[];
    end if;
  end loop;
  return cleared;
end $$;

-- Marks the rooms that a search has chosen, so that other picks keep away until they are stored.
create function fn.mark_chosen(r fn.draft, rooms text[]) returns void
language plpgsql as $$
declare
  mark_starts constant boolean := fn.marks_starts(cardinality(rooms));
  room        text;
begin
  foreach room in array rooms loop
    continue when fn.leave_marks(r.tenant, room, 0, case when mark_starts then fn.claim_start(r, room) end);  -- cheaper than PERFORM
  end loop;
end $$;

-- Whether an open transaction is really taking a room for a time that overlaps the draft's. Picks ask this often, so it stores
-- only the room row. For a new reservation that row gets an ID that no reservation has. This works because the foreign key is
-- checked only after the wait for a rival.
create function fn.has_rival(c fn.caller, r fn.draft, p_room text) returns boolean
language plpgsql as $$
declare
  claim   constant fn.claim := (fn.claims_of(r, array[p_room], fn.clock(c.frozen_now)))[1];
  own_id  constant bigint := coalesce(r.id, -pg_backend_pid());
  context text;
begin
  perform fn.limit_wait(c.wait, 'probing');
  insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from, held_until, version)
  values (r.tenant, own_id, p_room, claim.starts_at, claim.ends_at, claim.live_from, claim.held_until, claim.version)
  on conflict on constraint no_overlap do nothing;
  if not found and r.id is null then  -- the rival has committed since the search. A move may meet rows that are moving too.
    return true;
  end if;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' or foreign_key_violation then
    return false;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    return fn.cause_of_timeout(context) = 'rival';
end $$;
