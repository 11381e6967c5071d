-- Version 2: stocks, the outbox, a view, a few columns and indexes, and the types that
-- the write path passes around. No table is rewritten, and no_overlap is left alone.

-- Only a new installation is refused. A database that has run version 1 goes on.
do $$
begin
  if not exists (select from booking.booking_version where version = 1 and applied_at = now()) then
    return;
  elsif current_setting('server_version_num')::integer < 150000 then
    raise feature_not_supported using message = format(
      'this server is PostgreSQL %s, and the schema needs 15 or later', current_setting('server_version'));
  elsif current_setting('server_encoding') <> 'UTF8' then
    raise feature_not_supported using message = format(
      'database %I has the encoding %s, and the schema needs UTF8: use a database made with ENCODING ''UTF8''',
      current_database(), current_setting('server_encoding'));
  end if;
end $$;

-- On Citus, a transaction that changes tables and functions may use only one connection to each worker.
select set_config('citus.multi_shard_modify_mode', 'sequential', true) where booking.distributed();

-- This only locks the view, which is replaced later. Its readers lock it before the tables too.
alter view booking.drift reset (security_barrier);

-- Every write locks this table before it writes another, so locking it first
-- cannot deadlock with a running program. Reads of reservation_room come earlier
-- than that, which is why no step here may need to lock those out.
alter table booking.reservation
  add sorted_digest text,   -- request_digest with the candidates sorted, where that differs
  add ref text collate "C", -- the reservation's ID in some other system
  add stock text collate "C",
  add quantity integer,     -- of the stock
  add actor text,           -- who made this version, and why
  add reason text;
alter table booking.past_version add quantity integer, add actor text, add reason text;

-- Version 1 built this row by position. Its calls that are still running need it until it is dropped.
create or replace function booking.latest_entry(r booking.reservation) returns booking.past_version
language plpgsql stable as $$
declare
  entry booking.past_version;
begin
  select r.tenant, r.id, r.version, coalesce(r.changed_at, r.created_at), r.starts_at, r.ends_at, booking.rooms_of(r),
    coalesce(r.last_event, case when r.held_until is null then 'booked' else 'held' end)
  into entry.tenant, entry.reservation_id, entry.version, entry.happened_at, entry.starts_at, entry.ends_at, entry.rooms, entry.event;
  return entry;
end $$;

create index reservation_ref on booking.reservation (tenant, ref, starts_at, id) where ref is not null;
create index reservation_of_stock on booking.reservation
  (tenant, stock, booking.span(starts_at, ends_at), starts_at, id) where stock is not null;

-- Finds the long row that may lie behind a lapsed hold. See live_rows.
create index reservation_room_long on booking.reservation_room (room, tenant, held_until, ends_at)
  where active and ends_at - starts_at > interval '3 hours';

-- The places of a stock are integers from 0. Only DefineStock writes this row, so bookers never wait for it.
create table booking.stock (
  tenant           text collate "C" not null,
  name             text collate "C" not null,
  capacity         integer not null,
  places           integer not null,  -- bookings take places below this; those beyond the capacity are closed
  highest_capacity integer not null,  -- that it has had, which binds the time before lowered_at
  lowered_at       timestamptz,       -- null while the capacity is the highest

  primary key (tenant, name)
);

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

do $$
declare
  pair record;
  p    record;
begin
  for pair in
    select * from (values ('stock', 'pool'), ('reservation_stock', 'reservation_room'), ('outbox', 'reservation_room')) pairs (added, model)
  loop
    -- Each role gets the privileges that it has on the model.
    for p in
      select (aclexplode(relacl)).* from pg_class where oid = format('%I.%I', 'booking', pair.model)::regclass
    loop
      continue when pair.added = 'outbox' and p.privilege_type = 'SELECT' and not has_table_privilege(  -- it has titles too
        case p.grantee when 0 then 'public' else pg_get_userbyid(p.grantee) end, format('%I.reservation', 'booking'), 'select');
      execute format('grant %s on %I.%I to %s', p.privilege_type, 'booking', pair.added,
        case p.grantee when 0 then 'public' else p.grantee::regrole::text end);
    end loop;
    if booking.distributed() then  -- see citus.sql
      execute format('alter table %I.%I alter tenant type text collate "default"', 'booking', pair.added);
      perform create_distributed_table(format('%I.%I', 'booking', pair.added), 'tenant',
        colocate_with => format('%I.reservation', 'booking'));
    end if;
  end loop;
end $$;

alter table booking.reservation_stock add constraint reservation_stock_reservation
  foreign key (tenant, reservation_id) references booking.reservation (tenant, id) on delete cascade;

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

-- One call to the library, as its attempts see it.
create type booking.call as (
  tenant       text,         -- null for a batch, whose requests have their own
  actor        text,
  reason       text,
  frozen_now   timestamptz,  -- a test's clock; null means the server's
  max_wait     interval,     -- null means no limit
  met_rival_at timestamptz,  -- when it first waited; max_wait counts from here
  timeouts     integer,      -- how many of its waits have run out
  last_look    interval,     -- once max_wait has run out, how long the final attempt may wait
  spare_looks  integer,      -- how many more final attempts it may make
  losses       text[],       -- a refusal for each attempt that lost to a rival's commit
  tried_rooms  text[]        -- a room for each time that it was lost, or waited for in vain
);

-- What a reservation wants of one room: a row of reservation_room that is not stored yet.
create type booking.claim as (
  tenant         text,
  reservation_id bigint,
  room           text collate "C",
  starts_at      timestamptz,
  ends_at        timestamptz,
  live_from      timestamptz,
  held_until     timestamptz,
  version        integer,
  active         boolean,
  pool           text
);

-- What is in the way of one of a reservation's claims.
create type booking.conflict as (
  reservation_id bigint,
  blocker        json
);

-- Any count free rooms of a pool, or among a list, and the rooms of "with" besides.
-- The column reservation.choice stores one as JSON.
create type booking.choice as (
  pool   text,
  among  text[],
  count  integer,
  "with" text[]
);

-- The rooms that a pick has found.
create type booking.pick as (
  rooms   text[],
  clear   integer,  -- how many of them, from the first on, no rival is suspected in
  avoided integer   -- how many more were free, but claimed by its own set
);

-- What a look at a stock has found: a refusal, or places that are free throughout, or rectangles.
create type booking.stock_look as (
  refusal    json,
  ranges     int4range[],  -- best first
  count      integer,      -- of the places in them
  clear      integer,      -- how many of those, from the first on, no rival is suspected in
  rectangles booking.reservation_stock[]
);

-- One booking of a set, as Go sends it in JSON. Instants and durations are microseconds.
create type booking.request as (
  tenant        text,  -- these three only in a batch
  actor         text,
  reason        text,
  rooms         text[],
  choice        booking.choice,
  stock         text,
  quantity      integer,
  starts_at     bigint,
  ends_at       bigint,
  buffer_before bigint,
  buffer_after  bigint,
  room_buffers  jsonb,
  title         text,
  owner         text,
  metadata      text,
  ref           text,
  hold          bigint,
  key           text,
  digest        text,
  sorted_digest text,
  series_id     bigint,  -- or -1 for a new series that the set shares, or -2 for one of its own
  created_at    bigint
);

-- What is to become of one request of a set. With neither reply nor twin, it is to be booked.
create type booking.verdict as (
  reply      json,           -- a refusal, or the replay of a stored key
  twin       integer,        -- the earlier request that is to be booked under the same key
  blocker    booking.claim,  -- the claim of an earlier request that is in its way
  rooms      text[],         -- the rooms that it is to have, if they were picked
  rectangles booking.reservation_stock[]
);

-- One move of a set, as Go sends it in JSON. A null keeps what is there.
create type booking.relocation as (
  id        bigint,
  version   integer,
  starts_at bigint,
  ends_at   bigint,
  rooms     text[],
  choice    booking.choice,
  quantity  integer
);

-- What a list asks for.
create type booking.filter as (
  tenant      text,
  room        text,
  owner       text,
  ref         text,
  stock       text,
  series_id   bigint,
  statuses    text[],
  starts_at   timestamptz,  -- the window
  ends_at     timestamptz,
  after_start timestamptz,  -- the cursor
  after_id    bigint,
  page_size   integer,
  as_of       timestamptz
);

insert into booking.booking_version (version) values (2);
