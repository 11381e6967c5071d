-- Version 2: the types that the write path passes around, and a few columns and indexes.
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

-- Every write locks this table before it writes another, so locking it first
-- cannot deadlock with a running program. Reads of reservation_room come earlier
-- than that, which is why no step here may need to lock those out.
alter table booking.reservation
  add sorted_digest text,   -- request_digest with the candidates sorted, where that differs
  add ref text collate "C"; -- the reservation's ID in some other system

create index reservation_ref on booking.reservation (tenant, ref, starts_at, id) where ref is not null;

-- Finds the long row that may lie behind a lapsed hold. See live_rows.
create index reservation_room_long on booking.reservation_room (room, tenant, held_until, ends_at)
  where active and ends_at - starts_at > interval '3 hours';

-- One call to the library, as its attempts see it.
create type booking.call as (
  tenant       text,         -- null for a batch, whose requests have their own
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

-- One booking of a set, as Go sends it in JSON. Instants and durations are microseconds.
create type booking.request as (
  tenant        text,  -- only in a batch
  rooms         text[],
  choice        booking.choice,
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
  series_id     bigint,
  created_at    bigint
);

-- What is to become of one request of a set. With neither reply nor twin, it is to be booked.
create type booking.verdict as (
  reply   json,           -- a refusal, or the replay of a stored key
  twin    integer,        -- the earlier request that is to be booked under the same key
  blocker booking.claim,  -- the claim of an earlier request that is in its way
  rooms   text[]          -- the rooms that it is to have, if they were picked
);

-- One move of a set, as Go sends it in JSON. A null keeps what is there.
create type booking.relocation as (
  id        bigint,
  version   integer,
  starts_at bigint,
  ends_at   bigint,
  rooms     text[],
  choice    booking.choice
);

-- What a list asks for.
create type booking.filter as (
  tenant      text,
  room        text,
  owner       text,
  ref         text,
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
