-- Finding out for certain what marks only hint at.

-- Whether storing a reservation, or some of its claims, would have to wait for a rival. It stores them, and takes them back.
create function fn.would_wait(
  c fn.caller, r booking.reservation, claims fn.claim[], rectangles booking.reservation_stock[], with_key boolean)
returns boolean language plpgsql as $$
declare
  ids     bigint[];
  context text;
begin
  c.wait.phase := 'last';
  perform fn.limit_wait(c.wait, 'named');
  r.idempotency_key := case when with_key then r.idempotency_key end;
  if r.id < 0 then
    ids[-r.id] := (fn.insert_drafts(c.tenant, array[r]))[1];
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

-- Whether a stored reservation would have to wait for some of its own rooms, as its next version r.
create function fn.has_rival(c fn.caller, r booking.reservation, rooms text[]) returns boolean
language sql as $$
  select fn.would_wait(c, r, fn.claims_of(r, rooms, fn.clock(c.frozen_now)), null, with_key => false)
$$;
