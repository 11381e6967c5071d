-- Reading, locking and saving one reservation.
--
-- Whoever changes a reservation locks its row first, before any room. That
-- lock is FOR NO KEY UPDATE, so it does not stop an application's foreign key
-- from referring to the reservation.

-- A reservation that is not stored, with the buffers that a request or a search names.
create or replace function booking.draft(tenant text, starts_at timestamptz, ends_at timestamptz, request jsonb)
returns booking.reservation language plpgsql immutable as $$
declare
  r booking.reservation;
begin
  r.version := 1;
  r.tenant := tenant;
  r.starts_at := starts_at;
  r.ends_at := ends_at;
  r.buffer_before := booking.duration(coalesce((request -> 'buffer' -> 'before')::bigint, 0));
  r.buffer_after := booking.duration(coalesce((request -> 'buffer' -> 'after')::bigint, 0));
  r.room_buffers := request -> 'room_buffers';
  return r;
end $$;

create or replace function booking.rooms_of(r booking.reservation) returns text[]
language plpgsql stable as $$
begin
  return array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room);
end $$;

create or replace function booking.show(r booking.reservation, as_of timestamptz) returns json
language plpgsql stable as $$
begin
  return json_build_object(
    'id', r.id, 'version', r.version, 'status', booking.status(r.held_until, r.cancelled_at, as_of),
    'tenant', r.tenant, 'rooms', booking.rooms_of(r), 'during', booking.range_json(r.starts_at, r.ends_at),
    'held_until', booking.micros(r.held_until), 'created_at', booking.micros(r.created_at),
    'title', r.title, 'owner', r.owner, 'metadata', r.metadata::text, 'series', r.series_id,
    'buffer', json_build_object('before', booking.micros(r.buffer_before), 'after', booking.micros(r.buffer_after)),
    'room_buffers', r.room_buffers);
end $$;

-- A stable function reads from one snapshot, so a reservation and its rooms agree.
create or replace function booking.get_v1(p_tenant text, p_now timestamptz, p_id bigint) returns json
language plpgsql stable as $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = p_tenant and id = p_id;
  if not found then
    return json_build_object('refused', 'not_found');
  end if;
  return json_build_object('ok', booking.show(r, booking.clock(p_now)));
end $$;

-- Locking and reading are one statement, so a caller that waited sees what it waited for.
create or replace function booking.lock(a booking.attempt, p_id bigint) returns booking.reservation
language plpgsql as $$
declare
  r booking.reservation;
begin
  select * into r from booking.reservation where tenant = a.tenant and id = p_id for no key update;
  if not found then
    perform booking.refuse('not_found');
  end if;
  return r;
end $$;

-- A null version stands for any.
create or replace function booking.require_version(r booking.reservation, version integer) returns void
language plpgsql as $$
begin
  if r.version <> version then
    perform booking.refuse('stale_version', json_build_object('current', r.version));
  end if;
end $$;

-- Expiry comes before the version, which Reap raises: the answer is then the
-- same whether or not Reap has run.
create or replace function booking.require_live(r booking.reservation, version integer, as_of timestamptz)
returns void language plpgsql as $$
begin
  if booking.status(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform booking.refuse('hold_expired');
  end if;
  perform booking.require_version(r, version);
  if r.cancelled_at is not null then
    perform booking.refuse('cancelled');
  end if;
end $$;

-- The entry of history that describes r as it stands.
create or replace function booking.latest_entry(r booking.reservation) returns booking.past_version
language plpgsql stable as $$
begin
  return row(
    r.id, coalesce(r.changed_at, r.created_at), r.starts_at, r.ends_at, r.version, r.tenant,
    coalesce(r.last_event, case when r.held_until is null then 'booked' else 'held' end),
    booking.rooms_of(r));
end $$;

-- Files the old version in history, and stores r as the next one. Call it
-- before the room rows change, as they say which rooms the old version had.
create or replace function booking.save(old booking.reservation, r booking.reservation, event text, as_of timestamptz)
returns booking.reservation language plpgsql as $$
declare
  entry booking.past_version := booking.latest_entry(old);
begin
  insert into booking.past_version values (
    entry.reservation_id, entry.happened_at, entry.starts_at, entry.ends_at, entry.version,
    entry.tenant, entry.event, entry.rooms);
  update booking.reservation set
    version = version + 1, last_event = event, changed_at = as_of,
    starts_at = r.starts_at, ends_at = r.ends_at, held_until = r.held_until, cancelled_at = r.cancelled_at,
    title = r.title, owner = r.owner, metadata = r.metadata, pool = r.pool, choice = r.choice
  where tenant = r.tenant and id = r.id
  returning * into r;
  return r;
end $$;

-- The reply to a change that was made already.
create or replace function booking.replayed(r booking.reservation, as_of timestamptz) returns json
language sql stable as $$
  select (booking.show(r, as_of)::jsonb || '{"replayed": true}')::json
$$;
