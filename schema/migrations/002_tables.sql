-- Version 2: stocks, the outbox, a view, and a few columns and indexes.
-- No table is rewritten, and no_overlap is left alone.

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

create index reservation_ref on booking.reservation (tenant, ref, starts_at, id) where ref is not null;
create index reservation_of_stock on booking.reservation
  (tenant, stock, booking.span(starts_at, ends_at), starts_at, id) where stock is not null;

-- Finds the long row that may lie behind an expired hold. See live_rows.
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
  added text;
begin
  foreach added in array '{stock,reservation_stock,outbox}'::text[] loop
    exit when not booking.distributed();  -- see citus.sql
    execute format('alter table %I.%I alter tenant type text collate "default"', 'booking', added);
    perform create_distributed_table(format('%I.%I', 'booking', added), 'tenant', colocate_with => format('%I.reservation', 'booking'));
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

create or replace view booking.drift as
with of_rooms as materialized (  -- Citus can plan each half, but not the two as one
  select coalesce(r.tenant, rr.tenant) as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
  from booking.reservation r
  full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
  where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
    r.starts_at - coalesce((r.room_buffers -> rr.room ->> 'before')::bigint * interval '1 microsecond', r.buffer_before),
    r.ends_at + coalesce((r.room_buffers -> rr.room ->> 'after')::bigint * interval '1 microsecond', r.buffer_after),
    r.held_until,
    r.cancelled_at is null)
), of_stocks as materialized (
  select tenant, reservation_id, stock from (
    select tenant, id as reservation_id, stock, held_until,
      unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
      unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
    from booking.reservation where stock is not null and cancelled_at is null
    union all
    select tenant, reservation_id, stock, held_until,
      unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
    from booking.reservation_stock where reservation_id is not null) changes
  group by tenant, reservation_id, stock, held_until, instant having sum(change) <> 0
)
select tenant collate "C" as tenant, reservation_id, room collate "C" as room, null::text collate "C" as stock from of_rooms
union all
select tenant collate "C", reservation_id, null, min(stock) collate "C" from of_stocks group by tenant, reservation_id;

-- schema.SetOutbox replaces the body, and the planner folds it away. A migration that did so would switch the outbox off.
create function booking.outbox_is_on() returns boolean language sql immutable as 'select false';
