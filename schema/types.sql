-- The types that the functions pass around.

-- What an entry point returns: {"ok": ...} or {"refused": ...}. The entry points are the functions that
-- Go calls. No other function has this type, so it is how Citus's setup and the linter find them.
create domain fn.reply as json;

-- The settings of Go's Store that a write needs. Instants and durations are microseconds.
create type fn.store as (
  frozen_now        bigint,  -- a test's clock; null means the server's
  max_wait          bigint,  -- null means no limit
  actor             text,
  reason            text,
  ignore_allotments boolean
);

-- How a call's waiting stands. See core/waiting.sql.
create type fn.wait as (
  phase           text,
  max_wait        interval,     -- null means no limit
  session_timeout text,         -- the session's own lock_timeout
  met_rival_at    timestamptz,  -- max_wait counts from here
  timeouts        integer,
  losses          integer,
  last_tries      integer       -- how many attempts it has left for when max_wait has run out
);

-- Who makes a write, and what its earlier attempts have met.
create type fn.caller as (
  tenant            text,         -- null for a batch, whose requests have their own
  actor             text,
  reason            text,
  frozen_now        timestamptz,  -- a test's clock; null means the server's
  ignore_allotments boolean,
  wait              fn.wait,
  renewals          integer,      -- how often it has started again for the sake of its hold
  tried_rooms       text[]        -- a room for each time that it was lost, or waited for in vain
);

-- What a reservation wants of one room: a row of reservation_room that is not stored yet.
create type fn.claim as (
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
create type fn.conflict as (
  reservation_id bigint,
  blocker        json
);

-- What is wanted of rooms: those of "with", and besides them any count free rooms of a pool or among a
-- list, or one of the groups. The column reservation.choice stores one as JSON.
create type fn.wish as (
  pool   text,
  among  text[],
  count  integer,          -- null if nothing is picked, and 1 for a group
  "with" text[],
  groups int4multirange[]  -- each has the positions of its rooms in among
);

-- Some places of a stock, and a stretch of time in which they are free.
create type fn.gap as (
  first_place integer,
  end_place   integer,
  starts_at   timestamptz,
  ends_at     timestamptz,
  rank        integer,  -- the lowest is taken first
  turn        float8    -- settles a tie
);

-- The most that can be taken of a stock throughout some range, and the first instant that allows no more.
create type fn.headroom as (
  quantity integer,
  instant  timestamptz
);

-- One booking of a set, as Go sends it in JSON. Instants and durations are microseconds.
create type fn.set_request as (
  tenant        text,  -- these three only in a batch
  actor         text,
  reason        text,
  rooms         text[],
  choice        fn.wish,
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
create type fn.verdict as (
  reply      json,           -- a refusal, or the replay of a stored key
  twin       integer,        -- the earlier request that is to be booked under the same key
  blocker    fn.claim,  -- the claim of an earlier request that is in its way
  rooms      text[],         -- the rooms that were picked for it
  rectangles booking.reservation_stock[]
);

-- What a list asks for.
create type fn.filter as (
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

-- The operations. Each has a function named operate. In a change, a null keeps what is there, and a null version means any.

create type fn.new_booking as (draft booking.reservation, rooms text[], choice fn.wish, hold interval);

create type fn.new_set as (requests fn.set_request[], all_or_none boolean);

-- The draft has what the dates share, and the ranges are in order.
create type fn.new_series as (draft booking.reservation, rooms text[], hold interval, ranges tstzrange[], skip_clashes boolean);

-- A move; no rooms at all is one that keeps only its stock. An array of them is an operation too, which Go sends in JSON.
create type fn.change as (
  id        bigint,
  version   integer,
  starts_at bigint,
  ends_at   bigint,
  rooms     text[],
  choice    fn.wish,
  quantity  integer,
  stock     text
);

create type fn.series_end as (id bigint, version integer);

create type fn.series_move as (id bigint, version integer, shift interval, zone text, length interval, rooms text[]);

-- A swap, of rooms, times or both.
create type fn.trade as (id bigint, version integer, other_id bigint, other_version integer, rooms boolean, times boolean);

-- Empty metadata removes it.
create type fn.edits as (id bigint, version integer, title text, owner text, metadata text);

-- A step in the life of some reservations, such as 'confirm' or 'cancel'. In a whole order, a refusal says which.
create type fn.step as (action text, ids bigint[], version integer, hold interval, whole_order boolean);

-- Allotments for a stock, in order. A quantity below 0 lifts those that are there.
create type fn.allotting as (stock text, ranges tstzrange[], quantities bigint[]);

-- A change to a pool, a stock or a whole tenant, or a deletion. The number is a capacity, a limit or an ID.
create type fn.upkeep as (action text, name text, rooms text[], number bigint);
