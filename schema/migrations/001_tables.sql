-- Version 1: the tables, and the constraint that makes double booking impossible.
--
-- Names are collate "C": compared byte for byte, and sorted as Go sorts them.

-- btree_gist lets a GiST index compare scalars. Other schemas may come to
-- depend on it, so it goes outside ours. Wherever it is, it is found without a
-- search_path, as it supplies default operator classes only.
do $$
begin
  if exists (select from pg_extension where extname = 'btree_gist') then
    return;
  elsif 'booking' <> 'public' and exists (select from pg_namespace where nspname = 'public') then
    create extension btree_gist schema public;
  else
    create schema if not exists btree_gist;
    create extension btree_gist schema btree_gist;
  end if;
exception when insufficient_privilege or undefined_file or feature_not_supported then
  raise using errcode = sqlstate, message = format(
    'the btree_gist extension is missing and role %I cannot install it (%s): '
    'ask an administrator to run "CREATE EXTENSION btree_gist" in database %I',
    current_user, sqlerrm, current_database());
end $$;

-- "if not exists" would demand the right to create a schema even when an
-- administrator has made it already.
do $$
begin
  if not exists (select from pg_namespace where nspname = 'booking') then
    create schema booking;
    -- The default search_path starts with the schema that has the role's name, if there is one.
    if current_user = 'booking' and current_schema() = 'booking' and strpos(current_setting('search_path'), '$user') > 0 then
      raise invalid_schema_name using message = format(
        'the schema would have the name of role %I, which would then create its tables there and look there first for them: '
        'choose another name for the schema, or first run "ALTER ROLE %1$I SET search_path = public" and connect again', current_user);
    end if;
  end if;
end $$;

create table booking.booking_version (
  version    integer primary key,
  applied_at timestamptz not null default now()
);

-- A reservation is the truth about a booking's time and status.
create table booking.reservation (
  id              bigint generated always as identity primary key,
  starts_at       timestamptz not null,
  ends_at         timestamptz not null,
  created_at      timestamptz not null default clock_timestamp(),
  version         integer not null default 1,
  tenant          text collate "C" not null default '',
  title           text not null default '',
  owner           text collate "C" not null default '',
  metadata        json,             -- not jsonb, so that it comes back byte for byte
  held_until      timestamptz,      -- a hold's deadline; null once confirmed
  cancelled_at    timestamptz,      -- for a reaped hold, its deadline
  buffer_before   interval not null default '0',
  buffer_after    interval not null default '0',
  room_buffers    jsonb,            -- {"room": {"before": microseconds, "after": microseconds}}
  pool            text collate "C", -- the pool that its rooms were last picked from
  choice          jsonb,            -- what a hold's rooms were picked from, to pick again
  series_id       bigint,
  series_skipped  jsonb,            -- beside a series' key: the clashes to report on a replay
  idempotency_key text collate "C",
  request_digest  text,
  last_event      text,             -- what made this version, and when; null in the first
  changed_at      timestamptz,

  constraint reservation_tenant_key unique (tenant, id),
  constraint reservation_range check (starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at))
);

-- An exclusion constraint compares the rows of one table, so each room of a
-- reservation has a row here with a copy of all that the constraint needs.
create table booking.reservation_room (
  reservation_id bigint not null,
  starts_at      timestamptz not null,  -- the reservation's range, widened by this room's buffer
  ends_at        timestamptz not null,
  live_from      timestamptz not null default clock_timestamp(),
  held_until     timestamptz,
  version        integer not null default 1,
  active         boolean not null default true,  -- the reservation's cancelled_at is null
  guard          boolean not null default true,
  tenant         text collate "C" not null default '',
  room           text collate "C" not null,
  pool           text collate "C",  -- for reservation_room_picked

  -- With the version in the key, a reservation can take a room again before it gives it up.
  constraint reservation_room_pkey primary key (reservation_id, room, version),
  constraint reservation_room_reservation foreign key (tenant, reservation_id)
    references booking.reservation (tenant, id) on delete cascade,

  -- An empty range overlaps nothing, so either would slip past no_overlap.
  constraint reservation_room_range check (
    starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at) and live_from < held_until and guard),

  constraint no_overlap exclude using gist (
    -- GiST splits pages by its first column, and does so far better for an integer than for text.
    hashtext(tenant || '/' || room)     with =,
    tstzrange(starts_at, ends_at, '[)') with &&,
    room                                with =,
    tenant                              with =,
    -- The lifetime. A row written after a hold's deadline does not meet the
    -- hold here, so an expired hold stops blocking without any write.
    tstzrange(live_from, held_until)    with &&,
    -- A reservation's new rows may overlap its old ones.
    reservation_id                      with <>
  )
  -- guard is always true and no query mentions it, so the planner can never
  -- read this index. On some servers a query that rescans a GiST index during
  -- a page split marks live entries dead, and the constraint then admits overlaps.
  where (active and guard)
);

-- Reads use this index. A room's live rows are disjoint, so the first that
-- ends after a range starts decides whether the range is free. The room comes
-- first, as it settles most comparisons.
create index reservation_room_next on booking.reservation_room (room, tenant, ends_at) where active;

-- One scan of this finds the rooms that a rush has taken from a pool.
create index reservation_room_picked on booking.reservation_room (pool, tenant, ends_at) where pool is not null;

-- A B-tree on starts_at finds the ranges that overlap a window only if it knows
-- how long before the window they can start. Ranges are therefore indexed by
-- span: one of span n lasts less than 10^(n+4) seconds, and span 5 is the rest.
create function booking.span(starts_at timestamptz, ends_at timestamptz) returns integer
language sql immutable parallel safe as $$
  select width_bucket(date_part('epoch', ends_at - starts_at), '{1e4,1e5,1e6,1e7,1e8}'::float8[])
$$;

-- Its predicate is always true. It keeps out queries that ask for no time, to
-- which every index that starts with the tenant looks alike on an empty table.
create index reservation_window on booking.reservation
  (tenant, booking.span(starts_at, ends_at), starts_at, id) where starts_at is not null;
create index reservation_owner on booking.reservation
  (tenant, owner, booking.span(starts_at, ends_at), starts_at, id) where owner <> '';
create index reservation_room_unconfirmed on booking.reservation_room
  (tenant, room, booking.span(starts_at, ends_at), starts_at) where not active or held_until is not null;

create unique index reservation_idempotency on booking.reservation (tenant, idempotency_key)
  where idempotency_key is not null;
create index reservation_series on booking.reservation (tenant, series_id)
  where series_id is not null;
create index reservation_held on booking.reservation (held_until)
  where held_until is not null and cancelled_at is null;
create index reservation_cancelled on booking.reservation (tenant, cancelled_at)
  where cancelled_at is not null;

-- A reservation's history is its rows here, followed by its current row. Each
-- change files the version that it replaces, so a booking that never changes
-- pays for no second copy.
create table booking.past_version (
  reservation_id bigint not null,
  happened_at    timestamptz not null,
  starts_at      timestamptz not null,
  ends_at        timestamptz not null,
  version        integer not null,
  tenant         text collate "C" not null,
  event          text not null,
  rooms          text[] collate "C" not null,

  constraint past_version_pkey primary key (reservation_id, version, tenant),
  constraint past_version_reservation foreign key (tenant, reservation_id)
    references booking.reservation (tenant, id) on delete cascade
);

create table booking.pool (
  tenant text collate "C" not null,
  name   text collate "C" not null,
  rooms  text[] collate "C" not null,  -- best first

  primary key (tenant, name)
);

create view booking.drift as
select coalesce(r.tenant, rr.tenant) collate "C" as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
from booking.reservation r
full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
where (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
  r.starts_at - coalesce((r.room_buffers -> rr.room ->> 'before')::bigint * interval '1 microsecond', r.buffer_before),
  r.ends_at + coalesce((r.room_buffers -> rr.room ->> 'after')::bigint * interval '1 microsecond', r.buffer_after),
  r.held_until,
  r.cancelled_at is null);

-- Whether Citus has distributed the tables. citus.sql replaces the body, and the planner folds it away.
create function booking.distributed() returns boolean language sql immutable as 'select false';
