-- Locking reservations, checking them, and saving their next versions.
--
-- Whoever changes a reservation locks its row first, before any room. That
-- lock is FOR NO KEY UPDATE, so it does not stop an application's foreign key
-- from referring to the reservation.
--
-- A query for several IDs looks each one up in a subquery. Given a join or a list,
-- the planner would walk all of the tenant's rows while they are few, and keep that plan.

-- Locks in the order of the IDs, and leaves out any that does not exist. Locking
-- and reading are one statement, so a caller that waited sees what it waited for.
create function fn.lock_reservations(p_tenant text, p_ids bigint[]) returns fn.draft[]
language plpgsql as $$
declare
  wanted bigint;
  stored booking.reservation;
  r      fn.draft;
  locked fn.draft[] := '{}'::fn.draft[];
  bytes  bigint := 0;
begin
  foreach wanted in array case when cardinality(p_ids) > 1 then array(select unnest(p_ids) order by 1) else p_ids end loop
    select * into stored from booking.reservation where tenant = p_tenant and id = wanted for no key update;
    continue when not found;
    r := fn.draft_of(stored);
    r.number := cardinality(locked) + 1;
    locked := locked || r;
    bytes := bytes + coalesce(pg_column_size(r.room_buffers), 0);
    if bytes > fn.max_loaded_bytes() then
      perform fn.refuse_invalid(null, 'RoomBuffers', 'of these reservations come to more than 32 MiB; change fewer in one call');
    end if;
  end loop;
  return locked;
end $$;

create function fn.lock_reservation(p_tenant text, p_id bigint) returns fn.draft
language plpgsql as $$
declare
  stored booking.reservation;
begin
  select * into stored from booking.reservation where tenant = p_tenant and id = p_id for no key update;
  if not found then
    perform fn.refuse('not_found', fn.id_facts(p_id));
  end if;
  return fn.draft_of(stored);
end $$;

-- A null version stands for any.
create function fn.require_version(r fn.draft, version integer) returns void
language plpgsql as $$
begin
  if r.version <> version then
    perform fn.refuse('stale_version', json_build_object('id', r.id, 'current', r.version));
  end if;
end $$;

-- require_version for calls that accept an expired hold. It also accepts the version from before Reap, which the
-- caller may not know ran.
create function fn.require_late_version(r fn.draft, version integer) returns void
language sql as $$
  select fn.require_version(r, case when (r.last_event, r.version - 1) is distinct from ('expired', version) then version end)
$$;

-- Checks for expiry before it checks the version, which Reap raises. The answer is then the
-- same whether or not Reap has run.
create function fn.require_unexpired(r fn.draft, version integer, as_of timestamptz)
returns void language plpgsql as $$
begin
  if fn.status(r.held_until, r.cancelled_at, as_of) = 'expired' then
    perform fn.refuse('hold_expired', fn.id_facts(r.id));
  end if;
  perform fn.require_version(r, version);
end $$;

create function fn.require_live(r fn.draft, version integer, as_of timestamptz)
returns void language plpgsql as $$
begin
  perform fn.require_unexpired(r, version, as_of);
  if r.cancelled_at is not null then
    perform fn.refuse('cancelled', fn.id_facts(r.id));
  end if;
end $$;

create function fn.no_rooms_json(id bigint) returns json
language sql stable as $$
  select json_build_object('id', id, 'field', 'reservation', 'reason',
    'has no rooms, because its rows in reservation_room were deleted by hand; run Verify, then cancel it or move it to named rooms')
$$;

-- r's rooms, for an operation that would be meaningless without any. One with a stock needs none.
create function fn.require_rooms(r fn.draft) returns text[]
language plpgsql as $$
declare
  rooms text[] := fn.rooms_of(r);
begin
  if rooms = '{}' and r.stock is null then
    perform fn.refuse('invalid', fn.no_rooms_json(r.id));
  end if;
  return rooms;
end $$;

-- What made a reservation's current version. A first version stores no event.
create function fn.latest_event(last_event text, held_until timestamptz) returns text
language sql immutable as $$
  select coalesce(last_event, case when held_until is null then 'booked' else 'held' end)
$$;

-- Files the stored versions of locked reservations in history, and stores the given
-- values as the next. Call it before the room rows change, as they say which rooms
-- the old versions had.
create function fn.save_versions(
  c fn.caller, p_reservations fn.draft[], p_event text, p_as_of timestamptz)
returns void language plpgsql as $$
begin
  insert into booking.past_version (
    tenant, reservation_id, version, event, happened_at, actor, reason, starts_at, ends_at, stock, quantity, rooms)
  select c.tenant, n.id, old.version, fn.latest_event(old.last_event, old.held_until),
    coalesce(old.changed_at, old.created_at), old.actor, old.reason, old.starts_at, old.ends_at, old.stock, old.quantity, array(
      select distinct room from booking.reservation_room where tenant = c.tenant and reservation_id = n.id order by room)
  from unnest(p_reservations) n, lateral (select * from booking.reservation where tenant = c.tenant and id = n.id offset 0) old;

  -- Joining by ctid leaves the planner no choice. A locked row keeps its ctid, and no
  -- index of a single server has the default collation.
  update booking.reservation r set
    version = r.version + 1, last_event = p_event, changed_at = case p_event when 'expired' then n.held_until else p_as_of end,
    actor = c.actor, reason = c.reason,
    starts_at = n.starts_at, ends_at = n.ends_at, held_until = n.held_until, cancelled_at = n.cancelled_at,
    buffer_before = n.buffer_before, buffer_after = n.buffer_after, room_buffers = n.room_buffers,
    pool = n.pool, stock = n.stock, quantity = n.quantity,
    title = coalesce((n.details).title, r.title), owner = coalesce((n.details).owner, r.owner),
    metadata = case when (n.details).metadata is null then r.metadata else nullif((n.details).metadata, '')::json end,
    choice = case when n.held_until is not null then coalesce(n.choice, r.choice) end
  from unnest(p_reservations) n, lateral (select ctid from booking.reservation where tenant = c.tenant and id = n.id offset 0) old
  where r.ctid = old.ctid and r.tenant = c.tenant collate "default";
end $$;
