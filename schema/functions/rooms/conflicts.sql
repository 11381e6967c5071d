-- Looking for the committed rows that are in a claim's way. Such a look never waits, and for a write it is
-- only a shortcut to a refusal: the constraint has the last word.
--
-- A room's live rows are disjoint, so the first that ends after a range starts
-- decides whether the range is free. Expired holds lie among those rows until they
-- are reaped. A look steps over the ones that overlap its range, but stops at a
-- later one, as any number may follow, and asks live_rows what lies behind it.

create function fn.blocker_json(room text, blocker bigint, starts_at timestamptz, ends_at timestamptz)
returns json language sql stable as $$
  select json_build_object('room', room, 'with', coalesce(blocker, 0), 'during', fn.range_json(starts_at, ends_at))
$$;

-- Every live row of a room that overlaps a range. A row that ends more than three
-- hours after the range can overlap it only by being in reservation_room_long.
create function fn.live_rows(
  p_tenant text, p_room text, p_starts_at timestamptz, p_ends_at timestamptz, p_as_of timestamptz)
returns table (reservation_id bigint, starts_at timestamptz, ends_at timestamptz) language plpgsql stable as $$
#variable_conflict use_column
declare
  horizon constant timestamptz := p_ends_at + interval '3 hours';
begin
  return query
    with in_room as not materialized (
      select * from booking.reservation_room where tenant = p_tenant and room = p_room and active
    ), long as not materialized (
      select * from in_room where ends_at - starts_at > interval '3 hours' and ends_at > horizon
    )
    select reservation_id, starts_at, ends_at from (
      (select * from in_room where ends_at > p_starts_at and ends_at <= horizon order by ends_at)
      union all
      (select * from long where held_until is null order by held_until, ends_at limit 1)
      union all
      -- As a plain comparison, this would let the planner read all the room's holds from reservation_room_unconfirmed.
      (select * from long where (held_until, ends_at) > (p_as_of, 'infinity') order by held_until, ends_at)
    ) near
    where starts_at < p_ends_at and fn.live(active, held_until, p_as_of);
end $$;

-- A conflict for each claim that a committed row blocks, in the claims' order;
-- null if there is none. The rows of the reservations p_ignore count as free.
create function fn.find_conflicts(p_tenant text, p_claims fn.claim[], p_ignore bigint[])
returns fn.conflict[] language plpgsql as $$
declare
  hit       record;
  conflict  fn.conflict;
  conflicts fn.conflict[];
begin
  for hit in
    select claim.draft_number, claim.tenant, claim.room, claim.live_from,
      claim.starts_at as wanted_from, claim.ends_at as wanted_to, next.reservation_id, next.starts_at, next.ends_at
    from unnest(p_claims) claim, lateral (
      select rr.reservation_id, rr.starts_at, rr.ends_at, rr.held_until from booking.reservation_room rr
      where rr.tenant = fn.tenant_of(p_tenant, claim.tenant) and rr.room = claim.room
        and rr.active and rr.ends_at > claim.starts_at
        and (rr.starts_at >= claim.ends_at
          or fn.live(rr.active, rr.held_until, claim.live_from) and rr.reservation_id not in (select unnest(p_ignore)))
      order by rr.ends_at limit 1) next
    where claim.active and (next.starts_at < claim.ends_at or next.held_until <= claim.live_from)
  loop
    if hit.starts_at >= hit.wanted_to then
      select reservation_id, starts_at, ends_at into hit.reservation_id, hit.starts_at, hit.ends_at
      from fn.live_rows(hit.tenant, hit.room collate "default", hit.wanted_from, hit.wanted_to, hit.live_from)
      where reservation_id <> all (p_ignore);
      continue when not found;
    end if;
    if fn.snapshot_may_be_stale() then
      perform fn.require_row_current(hit.tenant, hit.reservation_id, hit.room collate "default");
    end if;
    conflict.draft_number := hit.draft_number;
    conflict.blocker := fn.blocker_json(hit.room, hit.reservation_id, hit.starts_at, hit.ends_at);
    conflicts := conflicts || conflict;
  end loop;
  return conflicts;
end $$;

-- Raises 40001 if a room row has changed since the snapshot. Only a row with an xmax can have changed, and
-- locking such a row shows whether it has. The lock is released again, because the call may still succeed.
create function fn.require_row_current(p_tenant text, p_id bigint, p_room text) returns void
language plpgsql as $$
begin
  perform from booking.reservation_room
  where tenant = p_tenant and reservation_id = p_id and room = p_room and xmax <> 0 for share skip locked;
  raise sqlstate 'BK003';
exception when sqlstate 'BK003' then
  null;
end $$;

-- A conflict for each claim that overlaps an earlier one of the same tenant's set; null if there is none.
create function fn.find_collisions(claims fn.claim[]) returns fn.conflict[]
language plpgsql stable as $$
declare
  claim     fn.claim;
  earlier   fn.claim;
  conflict  fn.conflict;
  conflicts fn.conflict[];
begin
  for claim in select * from unnest(claims) where active order by room, starts_at, reservation_id, draft_number loop
    if claim.room = earlier.room and claim.starts_at < earlier.ends_at then
      conflict.draft_number := claim.draft_number;
      conflict.blocker := fn.blocker_json(earlier.room, earlier.reservation_id, earlier.starts_at, earlier.ends_at);
      conflicts := conflicts || conflict;
    else
      earlier := claim;
    end if;
  end loop;
  return conflicts;
end $$;

-- Finds the first taken claim that overlaps a wanted claim; null if none does.
create function fn.first_overlap(taken fn.claim[], wanted fn.claim[]) returns fn.claim
language plpgsql immutable strict as $$
begin
  return (
    select t from unnest(taken) t, unnest(wanted) w
    where t.room = w.room and t.tenant = w.tenant and t.starts_at < w.ends_at and t.ends_at > w.starts_at
    order by t.room, t.ends_at limit 1);
end $$;

-- The rooms where another's claim overlaps r, counting buffers.
create function fn.rooms_claimed(claims fn.claim[], r fn.draft) returns text[]
language plpgsql immutable strict as $$
declare
  buffers constant jsonb := fn.unpacked(r.room_buffers);
begin
  return (
    select array_agg(room) from unnest(claims)
    where starts_at < r.ends_at + fn.buffer(buffers, room, 'after', r.buffer_after)
      and ends_at > r.starts_at - fn.buffer(buffers, room, 'before', r.buffer_before)
      and tenant = r.tenant and draft_number <> r.number);
end $$;

create function fn.refuse_first(conflicts fn.conflict[]) returns void
language plpgsql as $$
begin
  if conflicts is not null then
    perform fn.refuse('already_booked', conflicts[1].blocker);
  end if;
end $$;

create function fn.require_rooms_free(r fn.draft, rooms text[], as_of timestamptz)
returns void language plpgsql as $$
begin
  perform fn.refuse_first(fn.find_conflicts(r.tenant, fn.claims_of(r, rooms, as_of), fn.own_ids(r)));
end $$;

-- Each draft's first blocker, as an object by the draft's number.
create function fn.blockers_by_number(conflicts fn.conflict[]) returns jsonb
language sql stable as $$
  -- Of two values for one key, the later is kept.
  select coalesce(jsonb_object_agg(draft_number, blocker order by ordinality desc), '{}')
  from unnest(conflicts) with ordinality
$$;
