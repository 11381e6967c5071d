-- Holds. A hold's room rows carry its deadline, and the constraint ignores them
-- for any row written after it. To confirm or extend a hold is therefore to claim
-- its rooms again with a longer lifetime: if a rival got in after the deadline,
-- the constraint refuses, whatever this transaction's clock said.

-- A live hold has its rooms and places already. It loses them only if it has expired by a rival's
-- clock, and the next attempt then finds it expired, unless this server's clock has been set back.
create function fn.is_displaced(r fn.draft, as_of timestamptz) returns boolean
language plpgsql as $$
begin
  return fn.find_conflicts(r.tenant, fn.claims_of(r, fn.rooms_of(r), as_of), array[r.id]) is not null
    or coalesce(r.quantity > (fn.capacity_left(
      fn.need_of(r), (select s from booking.stock s where tenant = r.tenant and name = r.stock), as_of, null)).quantity, false);
end $$;

-- Whether a step has been taken already, so that the reservation is returned as it is.
create function fn.is_replay(r fn.draft, o fn.step, as_of timestamptz) returns boolean
language sql immutable as $$
  select case o.action
    when 'release' then fn.status(r.held_until, r.cancelled_at, as_of) = 'cancelled'
    when 'cancel' then fn.status(r.held_until, r.cancelled_at, as_of) = 'cancelled' and o.version is null
    when 'extend_hold' then false
    else fn.status(r.held_until, r.cancelled_at, as_of) = 'confirmed' and o.version is null
  end
$$;

-- Refuses unless a locked reservation can take a step, or has taken it already.
create function fn.require_step_allowed(c fn.caller, r fn.draft, o fn.step, as_of timestamptz) returns void
language plpgsql as $$
declare
  status constant text := fn.status(r.held_until, r.cancelled_at, as_of);
  replay constant boolean := fn.is_replay(r, o, as_of);
  ends   constant boolean := o.action in ('cancel', 'release');
begin
  -- A hold that was live when the call came is not too late, however long the call has waited.
  if status = 'expired' and (ends or o.action = 'confirm_late' or r.held_until > coalesce(c.frozen_now, statement_timestamp())) then
    perform fn.require_late_version(r, o.version);
  elsif not replay then
    perform fn.require_live(r, o.version, as_of);
  end if;
  if r.held_until is null and (o.action = 'release' or not ends and not replay) then
    perform fn.refuse('not_held', fn.id_facts(r.id));
  elsif ends then
    return;
  end if;
  perform fn.require_rooms(r);
  if (case when (c.wait).losses > 0 and status = 'held' then fn.is_displaced(r, as_of) end) then
    perform fn.refuse('hold_expired', fn.id_facts(r.id));
  end if;
end $$;

-- Confirms or extends locked holds, each at its number in the order, or null where the order replays.
-- Those that have expired are decided first, while the live ones' rectangles still count against them.
create function fn.prolong(c fn.caller, holds fn.draft[], o fn.step, as_of timestamptz) returns void
language plpgsql as $$
declare
  r          fn.draft;
  claim      fn.claim;
  x          fn.rectangle;
  changed    fn.draft[];
  claims     fn.claim[];
  rectangles fn.rectangle[];
  own        fn.rectangle[];
  expired     fn.draft[];
  again      record;
  picked     boolean := false;
  first_due  timestamptz;  -- of the live holds of a stock
begin
  for n in 1 .. cardinality(holds) loop
    r := holds[n];
    continue when r.id is null;
    r.number := n;
    r.held_until := case when o.hold is not null then greatest(r.held_until, as_of + o.hold) end;
    r.cancelled_at := null;
    changed := changed || r;
    if fn.status(holds[n].held_until, holds[n].cancelled_at, as_of) = 'expired' then
      expired := coalesce(expired, array_fill(null::fn.draft, array[cardinality(holds)]));
      expired[n] := r;
    else
      first_due := least(first_due, case when r.stock is not null then holds[n].held_until end);
      foreach claim in array fn.claims_of(r, fn.rooms_of(r), as_of) loop
        claims := claims || claim;
      end loop;
    end if;
  end loop;

  if expired is not null then
    again := fn.book_expired_again(c, expired, o, claims, as_of);
    perform fn.require_still_live(c, first_due);  -- or it may not have been counted
    claims := claims || again.claims;
    rectangles := again.rectangles;
    picked := again.picked;
  end if;
  foreach r in array changed loop
    continue when r.stock is null;
    own := fn.lift_rectangles(c.tenant, r);
    continue when expired[r.number].id is not null;
    foreach x in array coalesce(own, fn.require_places(c, fn.need_of(r))) loop  -- it has none only after an edit by hand
      rectangles := rectangles || x;
    end loop;
  end loop;
  perform fn.retake(c, changed, rectangles, claims, picked, case when o.hold is null then 'confirmed' else 'extended' end, as_of);
end $$;
