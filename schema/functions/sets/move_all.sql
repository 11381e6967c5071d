-- Moving several reservations at once, into each other's places if need be. They are
-- locked in the order of their IDs. See exchange_claims for why no third caller gets in between.

-- Gives up the rectangles of several locked reservations, and stores new ones for their drafts. Returns a verdict for each, and
-- stores none if one is refused. A repair can include an expired hold, whose places are chosen as of its last live instant.
create function fn.exchange_places(c fn.caller, moved fn.draft[]) returns fn.verdict[]
language plpgsql as $$
declare
  r        fn.draft;
  offer    fn.offer;
  verdicts fn.verdict[];
  planned  fn.rectangle[];
  x        fn.rectangle;
begin
  perform fn.delete_rectangles(c.tenant, array(select id from unnest(moved)));
  for n in 1 .. cardinality(moved) loop
    r := moved[n];
    offer := case when r.stock is not null and r.cancelled_at is null then (fn.offer_places(fn.need_of(r), 1,
      case when r.held_until <= fn.clock(c.frozen_now) then fn.lifetime_start(null, r.held_until) else c.frozen_now end, planned, c.wait))[1] end;
    verdicts[n].reply := offer.refusal;
    foreach x in array coalesce(offer.rectangles, '{}') loop
      planned := planned || x;
    end loop;
  end loop;
  if planned is not null and fn.first_refused(verdicts) is null then
    perform fn.insert_rectangles(c, planned, null);
  end if;
  return verdicts;
end $$;

-- Saves locked reservations as their next versions, with these claims in place of their room
-- rows. If the claims overlap each other or are blocked, it returns the conflicts instead.
-- It refuses if a stock has too little left. If numbered is true, the refusal says for which reservation.
create function fn.relocate(
  c fn.caller, moved fn.draft[], claims fn.claim[], event text, as_of timestamptz, numbered boolean default false)
returns fn.conflict[] language plpgsql as $$
declare
  ids       constant bigint[] := array(select id from unnest(moved));
  -- Collisions first, as each of a thousand claims that overlap would step over all the others.
  conflicts constant fn.conflict[] := coalesce(fn.find_collisions(claims), fn.find_conflicts(c.tenant, claims, ids));
begin
  if conflicts is not null then
    return conflicts;
  elsif exists (select from unnest(moved) where stock is not null) then
    perform fn.require_all_allowed(c, moved, numbered);
    perform fn.refuse_first_member(fn.exchange_places(c, moved), numbered);
  end if;
  perform fn.save_versions(c, moved, event, as_of);
  perform fn.exchange_claims(c.tenant, ids, claims);
  perform fn.require_still_live(c, (select min(held_until) from unnest(moved)));
  perform fn.file_notices(c.tenant, ids, as_of);
  return null;
end $$;

create function fn.without_stock(r fn.draft) returns fn.draft
language plpgsql immutable as $$
begin
  r.stock := null;
  return r;
end $$;

create function fn.do_move_all(c fn.caller, o fn.move_all) returns json
language plpgsql as $$
declare
  moves     constant fn.move[] := o.moves;
  ids       constant bigint[] := array(select id from unnest(moves));
  as_of     timestamptz;
  n         integer := 0;
  m         fn.move;
  r         fn.draft;
  wishes    fn.wish[];
  moved     fn.draft[];
  claims    fn.claim[];
  picks     integer[];
  verdicts  fn.verdict[];
  conflicts fn.conflict[];
begin
  perform fn.lock_reservations(c.tenant, ids);
  as_of := fn.clock(c.frozen_now);
  begin
    foreach m in array moves loop
      n := n + 1;
      r := fn.lock_reservation(c.tenant, m.id);
      perform fn.require_live(r, m.version, as_of);
      r.number := n;
      r.wish_number := n;
      wishes[n] := fn.wish_of(r, m);
      moved[n] := fn.after_move(r, m, wishes[n]);
    end loop;
  exception when sqlstate 'BK001' then
    perform fn.refuse_member(n, sqlerrm::json);
  end;

  claims := fn.named_claims(moved, wishes, as_of);
  picks := array(select i from generate_subscripts(wishes, 1) i where fn.picks(wishes[i]));
  if picks <> '{}' then
    -- Only their rooms are decided here. Their places are decided later, once the old ones have been given up.
    verdicts := fn.decide_together(c, array(select fn.without_stock(member) from unnest(moved) member), wishes,
      array_fill(null::fn.verdict, array[n]), picks, reserved => claims);
    perform fn.refuse_first_member(verdicts, numbered => true);
    foreach n in array picks loop
      verdicts[n].reply := fn.refusal_to_drop_rooms(moved[n], moves[n], fn.all_rooms(verdicts[n].rooms, wishes[n]));
    end loop;
    perform fn.refuse_first_member(verdicts, numbered => true);
    claims := claims || fn.picked_claims(moved, verdicts, fn.clock(c.frozen_now));
    perform fn.limit_wait(c.wait, 'chosen');
  end if;
  conflicts := fn.relocate(c, moved, claims, 'moved', as_of, numbered => true);
  if conflicts is not null then
    perform fn.refuse_member(conflicts[1].draft_number, fn.refusal('already_booked', conflicts[1].blocker));
  end if;
  return to_json(fn.reservations_json(c.tenant, ids, as_of));
end $$;
