-- Holds. A hold's room rows carry its deadline, and the constraint ignores them
-- for any row written after it. To confirm or extend a hold is therefore to claim
-- its rooms again with a longer lifetime: if a rival got in after the deadline,
-- the constraint refuses, whatever this transaction's clock said.

-- A live hold has its rooms and places already. It loses them only if it has lapsed by a rival's
-- clock, and the next attempt then finds it expired, unless this server's clock has been set back.
create function fn.is_displaced(r booking.reservation, as_of timestamptz) returns boolean
language plpgsql as $$
begin
  return fn.find_conflicts(r.tenant, fn.claims_of(r, fn.rooms_of(r), as_of), array[r.id]) is not null
    or coalesce(r.quantity > (fn.capacity_left(
      fn.need_of(r), (select s from booking.stock s where tenant = r.tenant and name = r.stock), as_of, null)).quantity, false);
end $$;

-- The rules of a step, for one locked reservation. Refuses if it cannot be taken, and
-- returns whether it has been taken already, so that the reservation is returned as it is.
create function fn.is_replay(c fn.caller, r booking.reservation, o fn.step, as_of timestamptz) returns boolean
language plpgsql as $$
declare
  status constant text := fn.status(r.held_until, r.cancelled_at, as_of);
  replay constant boolean := case o.action
    when 'release' then status = 'cancelled'
    when 'cancel' then status = 'cancelled' and o.version is null
    when 'extend_hold' then false
    else status = 'confirmed' and o.version is null
  end;
begin
  if status = 'expired' and o.action in ('confirm_late', 'cancel', 'release') then
    perform fn.require_late_version(r, o.version);
  elsif not replay then
    perform fn.require_live(r, o.version, as_of);
  end if;
  if r.held_until is null and (o.action = 'release' or o.action <> 'cancel' and not replay) then
    perform fn.refuse('not_held', fn.id_facts(r.id));
  elsif o.action in ('cancel', 'release') then
    return replay;
  end if;
  perform fn.require_rooms(r);
  if (case when (c.wait).losses > 0 and status = 'held' then fn.is_displaced(r, as_of) end) then
    perform fn.refuse('hold_expired', fn.id_facts(r.id));
  end if;
  return replay;
end $$;

-- Verdicts for holds that have lapsed, each at its number, as they would be once confirmed. They claim their rooms again or, if those were
-- picked, pick again. A pick leaves alone the kept claims, and the rooms that another of them can keep.
create function fn.decide_lapsed(
  c fn.caller, lapsed booking.reservation[], wishes fn.wish[], kept fn.claim[], as_of timestamptz)
returns fn.verdict[] language plpgsql as $$
declare
  turns    constant integer[] := array(select ordinality from unnest(lapsed) with ordinality where id is not null);
  verdicts fn.verdict[] := array_fill(null::fn.verdict, array[cardinality(lapsed)]);
  n        integer;
  own      fn.claim[];
  lost     text[];
begin
  foreach n in array turns loop
    verdicts[n].reply := (
      select fn.refusal('already_booked', blocker)
      from unnest(fn.find_conflicts(c.tenant, fn.claims_of(lapsed[n], coalesce(wishes[n]."with", '{}'), as_of), '{}')) limit 1);
    own := fn.claims_of(lapsed[n], fn.rooms_of(lapsed[n]), as_of);
    lost := array(select blocker ->> 'room' from unnest(fn.find_conflicts(c.tenant, own, '{}')))
      || case when wishes[n].count is not null then fn.rooms_claimed(kept, lapsed[n]) end;
    -- A group is kept whole or not at all.
    kept := kept || array(
      select claim from unnest(own) claim
      where room = any (wishes[n]."with") or room <> all (lost) and (wishes[n].groups is null or not lost && fn.rooms_of(lapsed[n])));
  end loop;
  return fn.decide_together(c, lapsed, wishes, verdicts, turns, kept);
end $$;

-- What a lapsed hold wants: its own rooms or, if they were picked, its choice and its own, even if the pool has dropped them.
create function fn.wish_of_lapsed(r booking.reservation) returns fn.wish
language plpgsql stable as $$
declare
  wish fn.wish := jsonb_populate_record(null::fn.wish, r.choice);
begin
  if wish.count is null then
    wish."with" := fn.rooms_of(r);
  elsif wish.groups is null then
    wish.among := wish.among || fn.rooms_of(r);
  end if;
  return wish;
end $$;

-- Confirms or extends locked holds, each at its number in the order, or null where the order replays.
-- Those that have lapsed are decided first, while the live ones' rectangles still count against them.
create function fn.prolong(c fn.caller, holds booking.reservation[], o fn.step, as_of timestamptz) returns void
language plpgsql as $$
declare
  r          booking.reservation;
  claim      fn.claim;
  x          booking.reservation_stock;
  changed    booking.reservation[];
  claims     fn.claim[];
  rectangles booking.reservation_stock[];
  own        booking.reservation_stock[];
  lapsed     booking.reservation[] := array_fill(null::booking.reservation, array[cardinality(holds)]);
  wishes     fn.wish[];
  verdicts   fn.verdict[];
  picked     fn.claim[];
  first_due  timestamptz;  -- of the live holds of a stock
begin
  for n in 1 .. cardinality(holds) loop
    r := holds[n];
    continue when r.id is null;
    r.held_until := case when o.hold is not null then greatest(r.held_until, as_of + o.hold) end;
    r.choice := case when o.hold is not null then r.choice end;
    r.cancelled_at := null;
    changed := changed || r;
    if fn.status(holds[n].held_until, holds[n].cancelled_at, as_of) = 'expired' then
      lapsed[n] := r;
      wishes[n] := fn.wish_of_lapsed(holds[n]);
    else
      first_due := least(first_due, case when r.stock is not null then holds[n].held_until end);
      foreach claim in array fn.claims_of(r, fn.rooms_of(r), as_of) loop
        claims := claims || claim;
      end loop;
    end if;
  end loop;

  if wishes is not null then
    verdicts := fn.decide_lapsed(c, lapsed, wishes, claims, as_of);
    perform fn.refuse_first_member(verdicts, o.whole_order);
    if first_due <= fn.clock(c.frozen_now) then  -- that one has lapsed meanwhile, and may not have been counted
      perform fn.try_again(fn.refusal('busy'));
    end if;
    picked := fn.picked_claims(lapsed, verdicts, fn.clock(c.frozen_now));
    claims := claims || picked || fn.named_claims(lapsed, wishes, as_of);
    rectangles := (select array_agg(chosen) from unnest(verdicts) v, unnest(v.rectangles) chosen);
  end if;
  foreach r in array changed loop
    continue when r.stock is null;
    own := fn.lift_rectangles(c.tenant, r);
    continue when lapsed[array_position(o.ids, r.id)].id is not null;
    foreach x in array coalesce(own, fn.require_places(c, r)) loop  -- it has none only after an edit by hand
      rectangles := rectangles || x;
    end loop;
  end loop;
  perform fn.retake(c, changed, rectangles, claims, coalesce(cardinality(picked) > 0, false),
    case when o.hold is null then 'confirmed' else 'extended' end, as_of);
end $$;
