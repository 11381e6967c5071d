-- Taking rooms. Most writes do that through insert_claims. The short path repeats its steps, and doubt.sql inserts rows to probe for rivals.
--
-- An exclusion constraint inserts first and checks afterwards, so two plain
-- INSERTs of one slot each wait for the other until deadlock_timeout. With ON
-- CONFLICT a row waits before it is in the index, so the wait is one way. All
-- writers insert their claims in (tenant, room, start) order, and give up old rows only
-- when they have no more to take, so no cycle of waits can form.

-- The claims of a draft in the given rooms.
create function fn.claims_of(r fn.draft, rooms text[], as_of timestamptz)
returns fn.claim[] language plpgsql stable as $$
declare
  buffers constant jsonb := fn.unpacked(r.room_buffers);
  claim   fn.claim;
  claims  fn.claim[] := '{}'::fn.claim[];
begin
  claim.tenant := r.tenant;
  claim.draft_number := r.number;
  claim.reservation_id := r.id;
  claim.version := r.version + 1;
  claim.live_from := fn.lifetime_start(as_of, r.held_until);
  claim.held_until := r.held_until;
  claim.active := r.cancelled_at is null;
  claim.pool := r.pool;
  foreach claim.room in array rooms loop
    claim.starts_at := r.starts_at - fn.buffer(buffers, claim.room, 'before', r.buffer_before);
    claim.ends_at := r.ends_at + fn.buffer(buffers, claim.room, 'after', r.buffer_after);
    claims := claims || claim;
  end loop;
  return claims;
end $$;

-- The claims of several reservations, in the given rooms or else in their own.
create function fn.claims_of_all(reservations fn.draft[], rooms text[], as_of timestamptz)
returns fn.claim[] language plpgsql stable as $$
begin
  return array(
    select unnest(fn.claims_of(r, coalesce(rooms, fn.rooms_of(r)), as_of)) from unnest(reservations) r);
end $$;

create function fn.in_claim_order(claims fn.claim[]) returns setof fn.claim
language sql immutable as $$
  select * from unnest(claims) order by tenant collate "C", room, starts_at
$$;

-- Stores the claims and leaves their marks, waiting for any open transaction that
-- overlaps one. If that transaction commits, the call tries again: the next attempt
-- names the blocker, or finds that it was a hold which has expired meanwhile.
create function fn.insert_claims(p_tenant text, p_claims fn.claim[], p_new_ids bigint[] default null)
returns void language plpgsql as $$
declare
  mark_starts constant boolean := fn.marks_starts(cardinality(p_claims));
  inserted    integer;
  lost        fn.claim;
begin
  insert into booking.reservation_room (
    tenant, reservation_id, room, starts_at, ends_at, live_from, held_until, version, active, pool)
  select fn.tenant_of(p_tenant, tenant), fn.stored_id(reservation_id, draft_number, p_new_ids),
    room, starts_at, ends_at, live_from, held_until, version, active, pool
  from fn.in_claim_order(p_claims)
  where fn.leave_marks(tenant, room, 0, case when mark_starts then starts_at end)
  on conflict on constraint no_overlap do nothing;
  get diagnostics inserted = row_count;
  if inserted = cardinality(p_claims) and not booking.distributed() then
    return;
  end if;

  -- Citus counts the rows that ON CONFLICT skipped as inserted, so there this always runs.
  select * into lost from fn.in_claim_order(p_claims) claim
  where not exists (
    select from booking.reservation_room rr
    where rr.tenant = fn.tenant_of(p_tenant, claim.tenant)
      and rr.reservation_id = fn.stored_id(claim.reservation_id, claim.draft_number, p_new_ids)
      and rr.room = claim.room and rr.version = claim.version
    offset 0);
  if found then
    perform fn.try_again(fn.refusal('already_booked', fn.blocker_json(lost.room, 0, lost.starts_at, lost.ends_at)));
  end if;
end $$;

-- insert_claims for a call that may have picked its rooms. Such a call waits only briefly at first, as other rooms may be clear.
create function fn.claim_rooms(c fn.caller, claims fn.claim[], new_ids bigint[], picked boolean) returns void
language plpgsql as $$
begin
  if picked then
    perform fn.limit_wait(c.wait, 'chosen');
  end if;
  perform fn.insert_claims(c.tenant, claims, new_ids);
end $$;

-- Replaces the room rows of several reservations that may want each other's time.
--
-- Here the old rows have to go first. A deleted row blocks rivals until the
-- commit, so nobody gets in between. Going room by room keeps to the common
-- order between rooms; within one room it cannot, so this can deadlock with a
-- rival that takes several ranges of that room at the same moment.
create function fn.exchange_claims(p_tenant text, p_ids bigint[], p_claims fn.claim[])
returns void language plpgsql as $$
declare
  step record;
begin
  for step in
    select room, leaving.ids, arriving.claims
    from (
      select room, array_agg(reservation_id) as ids from booking.reservation_room
      where tenant = p_tenant and reservation_id = any (p_ids) group by room) leaving
    full join (select room, array_agg(claim) as claims from unnest(p_claims) claim group by room) arriving using (room)
    order by room
  loop
    delete from booking.reservation_room where tenant = p_tenant and reservation_id = any (step.ids) and room = step.room;
    continue when step.claims is null;
    perform fn.insert_claims(p_tenant, step.claims);
  end loop;
end $$;
