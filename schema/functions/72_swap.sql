-- Two reservations trade rooms, times or both. Each keeps its own buffers and
-- deadline. It is a move of both at once, each to where the other is.

create or replace function booking.swap_reservations(
  c booking.call, x_id bigint, x_version integer, y_id bigint, y_version integer, trade_rooms boolean, trade_times boolean)
returns json language plpgsql as $$
declare
  ids    constant bigint[] := array[x_id, y_id];
  x      booking.reservation;
  y      booking.reservation;
  as_of  timestamptz;
  claims booking.claim[];
begin
  perform booking.lock_reservations(c.tenant, ids);  -- in the order of their IDs
  x := booking.lock_reservation(c.tenant, x_id);
  y := booking.lock_reservation(c.tenant, y_id);
  as_of := booking.clock(c.frozen_now);
  perform booking.require_live(x, x_version, as_of);
  perform booking.require_live(y, y_version, as_of);

  if trade_times then
    select y.starts_at, y.ends_at, x.starts_at, x.ends_at into x.starts_at, x.ends_at, y.starts_at, y.ends_at;
  end if;
  if trade_rooms and '{}' in (booking.require_rooms(x), booking.require_rooms(y)) then
    perform booking.refuse_invalid('what', 'trades rooms, and one of the reservations has only a stock');
  elsif trade_rooms then
    x.choice := null;
    y.choice := null;
  end if;
  claims := booking.claims_of(x, booking.require_rooms(case when trade_rooms then y else x end), as_of)
    || booking.claims_of(y, booking.require_rooms(case when trade_rooms then x else y end), as_of);
  perform booking.refuse_first(booking.relocate(c, array[x, y], claims, 'swapped', as_of));
  return to_json(booking.reservations_json(c.tenant, ids, as_of));
end $$;

create or replace function booking.swap_v2(
  p_tenant text, p_now bigint, p_max_wait bigint, p_actor text, p_reason text,
  p_id bigint, p_version integer,
  p_other_id bigint, p_other_version integer, p_trade_rooms boolean, p_trade_times boolean)
returns json language sql as $$
  select booking.run_attempts('swap', p_tenant, p_now, p_max_wait, p_actor, p_reason, p_id => p_id, p_version => p_version,
    p_other_id => p_other_id, p_other_version => p_other_version, p_trade_rooms => p_trade_rooms, p_trade_times => p_trade_times)
$$;
