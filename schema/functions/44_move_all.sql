-- Moving several reservations at once, into each other's places if need be. They are
-- locked in the order of their IDs. See exchange_claims for why no third caller gets in between.

-- Saves locked reservations as their next versions, with these claims in place of their room
-- rows. If the claims overlap each other or are blocked, it returns the conflicts instead.
create or replace function booking.relocate(
  c booking.call, moved booking.reservation[], claims booking.claim[], event text, as_of timestamptz)
returns booking.conflict[] language plpgsql as $$
declare
  ids       constant bigint[] := array(select id from unnest(moved));
  -- Collisions first, as each of a thousand claims that overlap would step over all the others.
  conflicts constant booking.conflict[] := coalesce(booking.find_collisions(claims), booking.find_conflicts(c.tenant, claims, ids));
begin
  if conflicts is null then
    perform booking.save_versions(c.tenant, moved, event, as_of);
    perform booking.exchange_claims(c.tenant, ids, claims);
  end if;
  return conflicts;
end $$;

create or replace function booking.move_set(c booking.call, moves booking.relocation[]) returns json
language plpgsql as $$
declare
  ids              constant bigint[] := array(select id from unnest(moves));
  as_of            timestamptz;
  n                integer;
  m                booking.relocation;
  r                booking.reservation;
  step             record;
  moved            booking.reservation[];
  claim            booking.claim;
  claims           booking.claim[];
  picks            integer[] := '{}';
  rooms            text[];
  conflicts        booking.conflict[];
  previous_timeout text;
begin
  perform booking.lock_reservations(c.tenant, ids);
  as_of := booking.clock(c.frozen_now);
  begin
    for turn in 1 .. cardinality(moves) loop
      n := turn;
      m := moves[n];
      r := booking.lock_reservation(c.tenant, m.id);
      perform booking.require_live(r, m.version, as_of);
      step := booking.apply_move(r, tstzrange(booking.instant(m.starts_at), booking.instant(m.ends_at)), m.rooms, m.choice);
      moved[n] := step.r;
      moves[n].choice := step.choice;
      if not m.choice is null then
        picks := picks || n;
      end if;
      foreach claim in array coalesce(
        booking.claims_of(step.r, case when m.choice is null then step.rooms else coalesce((m.choice)."with", '{}') end, as_of), '{}')
      loop
        claims := claims || claim;
      end loop;
    end loop;

    -- Picks come last, and keep clear of the rooms that the other moves have named.
    foreach n in array picks loop
      m := moves[n];
      rooms := booking.pick_rooms(c, moved[n], m.choice, as_of,
        own_rooms => booking.rooms_of(moved[n]), avoid => booking.rooms_claimed(claims, moved[n]), ignore => ids);
      foreach claim in array booking.claims_of(moved[n], rooms, as_of) loop
        continue when claim.room = any ((m.choice)."with");
        claims := claims || claim;
      end loop;
    end loop;
  exception when sqlstate 'BK001' then
    perform booking.refuse_member(n, sqlerrm::json);
  end;

  if picks <> '{}' then
    previous_timeout := booking.set_lock_timeout(booking.next_pick_wait(c));
  end if;
  conflicts := booking.relocate(c, moved, claims, 'moved', as_of);
  if conflicts is not null then
    perform booking.refuse_member(
      array_position(ids, conflicts[1].reservation_id), booking.refusal('already_booked', conflicts[1].blocker));
  elsif picks <> '{}' then
    previous_timeout := set_config('lock_timeout', previous_timeout, true);
  end if;
  return to_json(booking.reservations_json(c.tenant, ids, as_of));
end $$;

create or replace function booking.relocations(list json) returns booking.relocation[]
language plpgsql stable as $$
begin
  return array(select m from json_populate_recordset(null::booking.relocation, list) m);
end $$;

create or replace function booking.move_all_v2(p_tenant text, p_now bigint, p_max_wait bigint, p_moves json)
returns json language sql as $$
  select booking.run_attempts('move_all', p_tenant, p_now, p_max_wait, p_moves => booking.relocations(p_moves))
$$;
