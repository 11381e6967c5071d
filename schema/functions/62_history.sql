-- History is the versions that save has filed, followed by the current one.
create or replace function booking.history_v1(p_tenant text, p_id bigint) returns json
language plpgsql stable as $$
declare
  r       booking.reservation;
  entries booking.past_version[];
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return json_build_object('refused', 'not_found');
  end if;
  entries := array(
    select row(v.*)::booking.past_version from booking.past_version v where tenant = p_tenant and reservation_id = p_id);
  entries := entries || booking.latest_entry(r);
  return json_build_object('ok', array(
    select json_build_object('event', event, 'at', booking.micros(happened_at), 'version', version,
      'rooms', rooms, 'during', booking.range_json(starts_at, ends_at))
    from unnest(entries) order by version));
end $$;

-- Deletes reservations that ended before p_before, and never one that blocks
-- time yet to come. A lapsed hold waits for Reap, which owes it to the application.
create or replace function booking.purge_v1(p_tenant text, p_now timestamptz, p_before timestamptz, p_limit bigint)
returns json language plpgsql as $$
declare
  cutoff timestamptz := least(p_before, booking.clock(p_now));
  ended  record;
  keyed_series bigint;
  purged bigint := 0;
begin
  for ended in
    (select id, version from booking.reservation where tenant = p_tenant and cancelled_at < p_before order by cancelled_at)
    union all
    select r.* from generate_series(0, 5) span, lateral (
      select id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = span and starts_at < cutoff and ends_at < cutoff
        and cancelled_at is null and held_until is null
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at) r
  loop
    select case when idempotency_key is not null then series_id end into keyed_series from booking.reservation
    where tenant = p_tenant and id = ended.id and version = ended.version for update skip locked;
    continue when not found;
    -- A series keeps its key for as long as it has other dates.
    continue when keyed_series is not null and exists (
      select from booking.reservation where tenant = p_tenant and series_id = keyed_series and id <> ended.id);
    delete from booking.reservation where tenant = p_tenant and id = ended.id;
    purged := purged + 1;
    exit when purged = p_limit;
  end loop;
  return json_build_object('ok', purged);
end $$;
