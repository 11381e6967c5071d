-- Today's tables, for reading. A database gets them from the migrations, and a test checks that the two agree.
--
-- Names are collate "C": compared byte for byte, and sorted as Go sorts them.

create table booking.booking_version (
  version    integer primary key,
  applied_at timestamptz not null default now()
);

-- A reservation is the truth about a booking's time and status.
create table booking.reservation (
  id              bigint generated always as identity primary key,
  starts_at       timestamptz,      -- never null: see reservation_has_start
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
  sorted_digest   text,             -- request_digest with the candidates sorted, where that differs
  ref             text collate "C", -- the reservation's ID in some other system
  stock           text collate "C",
  quantity        integer,          -- of the stock
  actor           text,             -- who made this version, and why
  reason          text,

  constraint reservation_tenant_key unique (tenant, id),
  constraint reservation_range check (starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at))
);

-- A planner may draw no conclusion from a check that is not marked as valid. From "not null"
-- PostgreSQL 19 would conclude that any query can use reservation_window.
alter table booking.reservation add constraint reservation_has_start check (starts_at is not null) not valid;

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
create index reservation_ref on booking.reservation (tenant, ref, starts_at, id) where ref is not null;
create index reservation_of_stock on booking.reservation
  (tenant, stock, booking.span(starts_at, ends_at), starts_at, id) where stock is not null;

-- Finds the long row that may lie behind an expired hold. See live_rows.
create index reservation_room_long on booking.reservation_room (room, tenant, held_until, ends_at)
  where active and ends_at - starts_at > interval '3 hours';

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
  quantity       integer,
  actor          text,
  reason         text,
  stock          text collate "C",  -- null if filed before version 3, when a reservation kept its stock for life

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

-- The places of a stock are integers from 0. Only the calls that change its capacity, allotments or stops write this row, and bookers never wait for it.
create table booking.stock (
  tenant           text collate "C" not null,
  name             text collate "C" not null,
  capacity         integer not null,
  highest_capacity integer not null,  -- that it has had, which binds the time before lowered_at
  lowered_at       timestamptz,       -- null while the capacity is the highest
  stops            tstzmultirange not null default '{}',  -- when sales are stopped, whatever the allotments say

  primary key (tenant, name)
);
create index stock_stopped on booking.stock (tenant) where not isempty(stops);  -- for Purge

-- A rectangle: a range of a stock's places for a range of time. At each instant of a live
-- reservation its rectangles add up to its quantity; one that has ended has none. Rectangles
-- without a reservation take all but the capacity, so the constraint enforces that too.
create table booking.reservation_stock (
  id             bigint generated always as identity,
  reservation_id bigint,
  starts_at      timestamptz not null,
  ends_at        timestamptz not null,
  live_from      timestamptz not null default clock_timestamp(),
  held_until     timestamptz,
  first_place    integer not null,
  end_place      integer not null,  -- the first that it does not have
  version        integer not null default 1,
  -- Columns, as row-level security keeps a query from using an index on an expression.
  -- The function span is spelt out, or else every insert would parse it.
  block          integer generated always as (first_place / 256) stored,
  span           integer generated always as (width_bucket(date_part('epoch', ends_at - starts_at), '{1e4,1e5,1e6,1e7,1e8}'::float8[])) stored,
  guard          boolean not null default true,
  tenant         text collate "C" not null default '',
  stock          text collate "C" not null,

  constraint reservation_stock_pkey primary key (id, tenant),
  constraint reservation_stock_reservation foreign key (tenant, reservation_id)
    references booking.reservation (tenant, id) on delete cascade,
  constraint reservation_stock_range check (
    starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at) and live_from < held_until and guard
    and 0 <= first_place and first_place < end_place and (reservation_id is null or first_place / 256 = (end_place - 1) / 256)),

  -- no_overlap, with one more dimension. A null would conflict with nothing.
  constraint no_oversale exclude using gist (
    hashtext(tenant || '/' || stock)    with =,
    tstzrange(starts_at, ends_at, '[)') with &&,
    int4range(first_place, end_place)   with &&,
    stock                               with =,
    tenant                              with =,
    tstzrange(live_from, held_until)    with &&,
    coalesce(reservation_id, 0)         with <>
  ) where (guard)
);

-- The predicates are always true. A query repeats the one of the index that it means.
create index reservation_stock_by_block on booking.reservation_stock (stock, tenant, block, span, starts_at, ends_at)
  where block >= 0;
create index reservation_stock_by_time on booking.reservation_stock (stock, tenant, span, starts_at, ends_at)
  where first_place >= 0;
create index reservation_stock_by_reservation on booking.reservation_stock (reservation_id, tenant, stock);

-- How much of a stock may be sold at each instant of a range. A stock's allotments are disjoint, which Allot
-- sees to. There is no foreign key to stock: a migration that added one would deadlock with running calls.
create table booking.allotment (
  starts_at timestamptz not null,
  ends_at   timestamptz not null,
  quantity  integer not null,
  tenant    text collate "C" not null,
  stock     text collate "C" not null,

  constraint allotment_pkey primary key (stock, tenant, ends_at),
  constraint allotment_range check (starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at) and quantity >= 0)
);
-- For Purge. Its predicate is always true.
create index allotment_passed on booking.allotment (tenant, ends_at) where quantity >= 0;

-- Notices that have not been drained, each a copy of one version of a reservation. Copying
-- columns costs a write much less than making JSON would. They outlive their reservations,
-- so there is no foreign key.
create table booking.outbox (
  seq            bigint generated always as identity,
  reservation_id bigint not null,
  series_id      bigint,
  happened_at    timestamptz not null,
  starts_at      timestamptz not null,
  ends_at        timestamptz not null,
  created_at     timestamptz not null,
  held_until     timestamptz,
  buffer_before  interval not null,
  buffer_after   interval not null,
  version        integer not null,
  quantity       integer,
  tenant         text collate "C" not null,
  event          text not null,
  actor          text,
  reason         text,
  status         text not null,
  rooms          text[] not null,
  stock          text,
  title          text not null,
  owner          text not null,
  ref            text,
  metadata       json,
  room_buffers   jsonb,

  constraint outbox_pkey primary key (seq, tenant)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);  -- each drain steps over the dead rows
create index outbox_by_reservation on booking.outbox (reservation_id, version, tenant) where version > 0;

-- An outside calendar that package ical syncs. Syncs of one source take turns on its row.
create table booking.sync_source (
  synced_at    timestamptz not null,
  purged_until timestamptz,  -- Purge has forgotten events that ended by then, so Sync books no such one
  tenant       text collate "C" not null,
  name         text collate "C" not null,
  room         text collate "C" not null,  -- one of these two is ''
  stock        text collate "C" not null,

  constraint sync_source_pkey primary key (tenant, name, room, stock)
);

-- What a source last said of one event, and the reservations that the event has. Those may
-- have been deleted, and the event must not be booked again then, so there is no foreign key.
create table booking.sync_event (
  starts_at     timestamptz not null,
  ends_at       timestamptz not null,
  missing_since timestamptz,       -- when a download first lacked it, while it waits for Grace
  placed_until  timestamptz,       -- if it is owed time: the end of the time that it did get
  ref           text collate "C" not null,
  tenant        text collate "C" not null,
  name          text collate "C" not null,
  room          text collate "C" not null,
  stock         text collate "C" not null,
  title_digest  text not null,     -- not the title, which must go when its reservation is erased
  reservations  bigint[] not null, -- Split adds to them
  owed          tstzmultirange,    -- the time that it could not get, and takes when that comes free
  feed_ref      text,              -- if the feed now has it under another Ref than its reservations have

  constraint sync_event_pkey primary key (ref, tenant, name, room, stock)
);
-- Its predicate is always true.
create index sync_event_by_end on booking.sync_event (tenant, name, room, stock, ends_at) where starts_at < ends_at;
create index sync_event_owed on booking.sync_event (room, stock, tenant, ends_at) where owed is not null;  -- for Publish

-- For joins and reports. Later versions only add columns to it. It runs with its reader's rights,
-- so it shows nobody more than the tables would, and spells out the function status.
create view booking.reservation_view with (security_invoker) as
select r.tenant, r.id, r.version,
  case
    when r.held_until <= coalesce(r.cancelled_at, statement_timestamp()) then 'expired'
    when r.cancelled_at is not null then 'cancelled'
    when r.held_until is not null then 'held'
    else 'confirmed'
  end as status,
  (r.cancelled_at is null and coalesce(r.held_until > statement_timestamp(), true))::boolean as live,
  array(
    select distinct rr.room from booking.reservation_room rr
    where rr.tenant = r.tenant and rr.reservation_id = r.id order by rr.room)::text[] as rooms,
  r.stock, r.quantity, r.starts_at, r.ends_at, tstzrange(r.starts_at, r.ends_at)::tstzrange as during,
  r.held_until, r.created_at, r.title, r.owner, r.ref, r.metadata, r.series_id
from booking.reservation r;
grant select on booking.reservation_view to public;

-- Drift, which only an edit by hand causes. It has a row for each room row that disagrees with its reservation, one with a null room for a
-- reservation that has neither rooms nor a stock, and one with a stock for a reservation whose rectangles are wrong.
-- It calls no function, as those come and go with each version.
create view booking.drift with (security_invoker) as
select tenant collate "C" as tenant, reservation_id, room, stock from (
  select r.tenant, r.id as reservation_id, rr.room, null::text collate "C" as stock
  from booking.reservation r left join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
  where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
    r.starts_at - coalesce((r.room_buffers -> rr.room ->> 'before')::bigint * interval '1 microsecond', r.buffer_before),
    r.ends_at + coalesce((r.room_buffers -> rr.room ->> 'after')::bigint * interval '1 microsecond', r.buffer_after),
    r.held_until,
    r.cancelled_at is null)
  union all
  -- A full join would find these too, but a condition on the tenant would not reach through it to the tables.
  select tenant, reservation_id, room, null as stock from booking.reservation_room rr
  where not exists (select from booking.reservation where tenant = rr.tenant and id = rr.reservation_id)
  union all
  -- Rectangles are right if they cancel out against the reservation wherever either starts or ends.
  select tenant, reservation_id, null as room, min(stock) as stock from (
    select tenant, reservation_id, stock from (
      select tenant, id as reservation_id, stock, held_until,
        unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
        unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
      from booking.reservation where stock is not null and cancelled_at is null
      union all
      select tenant, reservation_id, stock, held_until,
        unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
      from booking.reservation_stock where reservation_id is not null) changes
    group by tenant, reservation_id, stock, held_until, instant having sum(change) <> 0) wrong
  group by tenant, reservation_id) drift;

-- schema.SetOutbox replaces the body, and the planner folds it away. A migration that did so would switch the outbox off.
create function booking.outbox_is_on() returns boolean language sql immutable as 'select false';

-- Whether Citus has distributed the tables. citus.sql replaces the body, and the planner folds it away.
create function booking.distributed() returns boolean language sql immutable as 'select false';
