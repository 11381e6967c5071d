-- Two reservations trade rooms, times or both. Each keeps its own buffers and
-- deadline. It is a move of both at once, each to where the other is.

create function fn.do_swap(c fn.caller, o fn.swap) returns json
language plpgsql as $$
declare
  ids    constant bigint[] := array[o.id, o.other_id];
  x      fn.draft;
  y      fn.draft;
  as_of  timestamptz;
  claims fn.claim[];
begin
  perform fn.lock_reservations(c.tenant, ids);  -- in the order of their IDs
  x := fn.lock_reservation(c.tenant, o.id);
  y := fn.lock_reservation(c.tenant, o.other_id);
  y.number := 2;
  as_of := fn.clock(c.frozen_now);
  perform fn.require_live(x, o.version, as_of);
  perform fn.require_live(y, o.other_version, as_of);

  if o.times then
    select y.starts_at, y.ends_at, x.starts_at, x.ends_at into x.starts_at, x.ends_at, y.starts_at, y.ends_at;
  end if;
  if o.rooms and '{}' in (fn.require_rooms(x), fn.require_rooms(y)) then
    perform fn.refuse_invalid(null, 'what', 'trades rooms, and one of the reservations has only a stock');
  elsif o.rooms then
    x.choice := '{}';
    y.choice := '{}';
  end if;
  claims := fn.claims_of(x, fn.require_rooms(case when o.rooms then y else x end), as_of)
    || fn.claims_of(y, fn.require_rooms(case when o.rooms then x else y end), as_of);
  perform fn.refuse_first(fn.relocate(c, array[x, y], claims, 'swapped', as_of));
  return to_json(fn.reservations_json(c.tenant, ids, as_of));
end $$;
