-- An idempotency key is a unique column of the reservation, so it commits with
-- the booking, and a refused call does not use up its key.
--
-- A repeated request always fails at first: its own rooms are in its way, or else
-- its key is. So the key is looked up only after a refusal or a lost race, which
-- also catches a twin that committed a moment ago.

-- Two requests are the same if they share one of these.
create function fn.digests(details fn.details) returns text[]
language sql immutable as $$
  select array[details.digest, details.sorted_digest]
$$;

-- The reply that takes the place of a request's refusal; null if it has no key, or an unused one.
create function fn.replay_reply(p_tenant text, p_key text, digests text[], as_of timestamptz) returns json
language plpgsql stable strict as $$
declare
  r      booking.reservation;
  series json;
begin
  select * into r from booking.reservation where tenant = p_tenant and idempotency_key = p_key;
  if not found then
    return null;
  elsif not array[r.request_digest, r.sorted_digest] && digests then
    return fn.refusal('key_reused', fn.id_facts(r.id));
  elsif r.series_skipped is not null then  -- the key is for a whole series, not for one date that joined a series
    series := fn.replayed_series_json(r, as_of);
    if series is not null then
      return json_build_object('ok', series);
    end if;
  end if;
  return case
    when fn.status(r.held_until, r.cancelled_at, as_of) = 'expired' then fn.refusal('hold_expired', fn.id_facts(r.id))
    when r.cancelled_at is not null then fn.refusal('cancelled', fn.id_facts(r.id))
    when r.stock is null and fn.rooms_of(fn.draft_of(r)) = '{}' then fn.refusal('invalid', fn.no_rooms_json(r.id))
    else json_build_object('ok', fn.reservation_json(r.tenant, r.id, as_of, replayed => true))
  end;
end $$;

-- replay_reply for a request's details.
create function fn.replay_of(tenant text, details fn.details, as_of timestamptz) returns json
language sql stable as $$
  select fn.replay_reply(tenant, details.key, fn.digests(details), as_of)
$$;

-- The reply to a repeated request: every date as it now stands; null if all have ended.
create function fn.replayed_series_json(keyed booking.reservation, as_of timestamptz) returns json
language plpgsql stable as $$
declare
  ids      bigint[];
  any_live boolean;
begin
  select array_agg(id order by starts_at, id), bool_or(fn.status(held_until, cancelled_at, as_of) in ('held', 'confirmed'))
  into ids, any_live
  from (select * from booking.reservation where tenant = keyed.tenant and series_id = keyed.series_id offset 0) dates;
  return case when any_live then json_build_object(
    'dates', fn.reservations_json(keyed.tenant, ids, as_of, p_replayed => true), 'skipped', keyed.series_skipped) end;
end $$;
