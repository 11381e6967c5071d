-- An idempotency key is a unique column of the reservation, so it commits with
-- the booking, and a refusal spends none.
--
-- A repeated request is always refused at first: its own rooms are in its way,
-- or else its key is. So the key is looked up only after a refusal, which also
-- catches a twin that committed a moment ago. This is the reply that then takes
-- the refusal's place, or null if the key is unused.
create or replace function booking.replay(p_tenant text, request jsonb, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  p_key  text := request ->> 'key';
  r      booking.reservation;
  series json;
begin
  if p_key is null then
    return null;
  end if;
  select * into r from booking.reservation where tenant = p_tenant and idempotency_key = p_key;
  if not found then
    return null;
  elsif r.request_digest is distinct from request ->> 'digest' then
    return json_build_object('refused', 'key_reused');
  elsif r.series_id is not null then
    series := booking.replayed_series(r, as_of);
    if series is not null then
      return json_build_object('ok', series);
    end if;
  end if;
  return case booking.status(r.held_until, r.cancelled_at, as_of)
    when 'expired' then json_build_object('refused', 'hold_expired')
    when 'cancelled' then json_build_object('refused', 'cancelled')
    else json_build_object('ok', booking.replayed(r, as_of))
  end;
end $$;
