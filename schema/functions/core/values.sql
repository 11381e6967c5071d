-- Small rules that the other files share. None of them reads a table, and the
-- planner inlines those that are written in SQL.

-- now() stands still inside a transaction, and a hold may expire during one.
create function fn.clock(frozen_now timestamptz) returns timestamptz
language sql as $$
  select coalesce(frozen_now, clock_timestamp())
$$;

-- Instants and durations arrive and leave as microseconds, so that no time zone
-- or DateStyle can change their meaning.
create function fn.duration(microseconds bigint) returns interval
language sql immutable as $$
  select microseconds * interval '1 microsecond'
$$;

-- An interval is multiplied as a float, which holds whole seconds exactly, but microseconds only for 285 years.
create function fn.instant(microseconds bigint) returns timestamptz
language sql stable as $$
  select timestamptz 'epoch' + (microseconds / 1000000 * interval '1 second' + microseconds % 1000000 * interval '1 microsecond')
$$;

create function fn.micros(instant timestamptz) returns bigint
language sql immutable as $$
  select (extract(epoch from instant at time zone 'UTC') * 1000000)::bigint
$$;

create function fn.micros(length interval) returns bigint
language sql immutable as $$
  select (extract(epoch from length) * 1000000)::bigint
$$;

-- An edit by hand can store an instant that Go has no value for, such as
-- infinity. It is read as the nearest that Go has, and Verify lists it.
create function fn.nearest_valid(instant timestamptz) returns timestamptz
language sql immutable as $$
  select timestamptz_smaller(timestamptz_larger(instant, '0001-01-01 00:00:00.000001Z'), '9999-12-31 23:59:59.999999Z')
$$;

create function fn.range_json(starts_at timestamptz, ends_at timestamptz) returns json
language sql stable as $$
  select json_build_array(fn.micros(starts_at), fn.micros(ends_at))
$$;

-- A hold has expired from its deadline on, whether or not it has been reaped.
create function fn.status(held_until timestamptz, cancelled_at timestamptz, as_of timestamptz)
returns text language sql immutable as $$
  select case
    when held_until <= coalesce(cancelled_at, as_of) then 'expired'
    when cancelled_at is not null then 'cancelled'
    when held_until is not null then 'held'
    else 'confirmed'
  end
$$;

-- Whether a room row blocks its room.
create function fn.live(active boolean, held_until timestamptz, as_of timestamptz) returns boolean
language sql immutable as $$
  select active and (held_until is null or held_until > as_of)
$$;

-- One side, 'before' or 'after', of a room's buffer.
create function fn.buffer(room_buffers jsonb, room text, side text, otherwise interval)
returns interval language sql immutable as $$
  select coalesce(fn.duration((room_buffers -> room ->> side)::bigint), otherwise)
$$;

-- Whether this transaction reads from a snapshot that may be out of date.
create function fn.snapshot_may_be_stale() returns boolean
language sql stable as $$
  select current_setting('transaction_isolation') in ('repeatable read', 'serializable')
$$;

-- Every value of the function span, which sorts ranges by their length for the indexes.
create function fn.spans() returns setof integer
language sql immutable as $$
  select span from generate_series(0, booking.span('1970-01-01Z', '9999-01-01Z')) span
$$;

-- The earliest start of a range of this span that is still running at the instant.
create function fn.earliest_start(span integer, instant timestamptz) returns timestamptz
language sql stable as $$
  select case when span < 5 then instant - make_interval(secs => 10 ^ (span + 4)) else '-infinity' end
$$;

-- The start of the lifetime of a row that is written now. A lifetime is never empty, even if the hold has expired.
create function fn.lifetime_start(as_of timestamptz, held_until timestamptz) returns timestamptz
language sql stable as $$
  select least(as_of, held_until - interval '1 microsecond')
$$;

-- The most bytes of room buffers, or of different choices, that a call loads from stored reservations.
create function fn.max_loaded_bytes() returns integer
language sql immutable as $$
  select 32 * 1024 * 1024
$$;

-- A copy of a value that may be stored compressed, which each use would otherwise unpack again.
create function fn.unpacked(object jsonb) returns jsonb
language sql immutable as $$
  select object - '{""}'::text[]
$$;

-- The tenant to look for. In a batch each row has its own tenant, but Citus can route a query only by the call's tenant.
create function fn.tenant_of(call_tenant text, row_tenant text) returns text
language sql immutable as $$
  select case when booking.distributed() then call_tenant else row_tenant end
$$;

-- Whether a job covers a tenant. The scope is the tenant of the job's Store, and the unscoped Store's covers all.
create function fn.in_scope(scope text, tenant text) returns boolean
language sql immutable as $$
  select scope = '' or scope = tenant
$$;

create function fn.in_room_order(rooms text[]) returns text[]
language plpgsql immutable as $$
begin
  return array(select unnest(rooms) collate "C" order by 1);
end $$;

create function fn.ranges(starts bigint[], ends bigint[]) returns tstzrange[]
language plpgsql stable as $$
begin
  return array(select tstzrange(fn.instant(s), fn.instant(e)) from unnest(starts, ends) bounds (s, e));
end $$;
