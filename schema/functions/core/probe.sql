-- Finding out for certain what marks only hint at.

-- Whether storing a draft with its claims and rectangles would have to wait for a rival. It stores them, and takes them back.
create function fn.would_wait(
  c fn.caller, r fn.draft, claims fn.claim[], rectangles fn.rectangle[], with_key boolean)
returns boolean language plpgsql as $$
declare
  ids     bigint[];
  context text;
begin
  perform fn.limit_wait(c.wait, 'probing');
  r.idempotency_key := case when with_key then r.idempotency_key end;
  if r.id is null then
    ids[r.number] := (fn.insert_drafts(c.tenant, array[r]))[1];
  end if;
  perform fn.store_rectangles(c, rectangles, ids);
  perform fn.insert_claims(c.tenant, coalesce(claims, '{}'), ids);
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK002' or sqlstate 'BK003' then
    return false;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    return fn.cause_of_timeout(context) = 'rival';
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
