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
  renewals          integer       -- how often it has started again for the sake of its hold
);

-- Go's Details. They come to each entry point as this one value, and stay whole until their row is written.
-- Durations are microseconds. In a set, a field that is empty comes as null.
create type fn.details as (
  title         text,
  owner         text,
  ref           text,
  metadata      text,  -- not json, which would lose the space around it inside a set's JSON
  buffer_before bigint,
  buffer_after  bigint,
  room_buffers  jsonb,
  hold          bigint,
  key           text,
  digest        text,
  sorted_digest text
);

-- A version of a reservation that is not stored yet: the first of a new one, or the next of a locked one.
-- Most fields are the table's. Claims, needs and rectangles name their draft by its number.
create type fn.draft as (
  number          integer,  -- its place among the drafts of its call, from 1
  wish_number     integer,  -- in a set, the place of its wish among the set's wishes
  id              bigint,   -- null for a new reservation
  version         integer,  -- the stored one, or 0
  last_event      text,
  tenant          text,
  starts_at       timestamptz,
  ends_at         timestamptz,
  buffer_before   interval,
  buffer_after    interval,
  room_buffers    jsonb,
  held_until      timestamptz,
  cancelled_at    timestamptz,
  stock           text,
  quantity        integer,
  pool            text,
  -- These two can be large, so the stored ones are not loaded. A null keeps what is stored, and a choice of '{}' forgets it.
  choice          jsonb,
  details         fn.details,  -- the buffers that count are those above
  -- Only a new reservation has the rest.
  created_at      timestamptz,
  changed_at      timestamptz,
  series_id       bigint,
  series_skipped  jsonb,
  actor           text,
  reason          text
);

-- What a draft wants of rooms: those of "with", and besides them a pick. The pick is of count free
-- rooms from a pool or among a list, or of one of the groups. The column reservation.choice stores a wish as JSON.
create type fn.wish as (
  pool       text,
  among      text[],
  count      integer,  -- null if it picks a group, or nothing
  "with"     text[],
  -- Each is the text of an integer[], with the positions of a group's rooms in among, sorted. A
  -- group is parsed only when it is looked at, so that ten thousand of them take little memory.
  group_list text[]
);

-- What a draft wants of one room: a row of reservation_room that is not stored yet.
create type fn.claim as (
  tenant         text,
  draft_number   integer,
  reservation_id bigint,  -- null for a new reservation
  room           text collate "C",
  starts_at      timestamptz,
  ends_at        timestamptz,
  live_from      timestamptz,
  held_until     timestamptz,
  version        integer,
  active         boolean,
  pool           text
);

-- What is in the way of one of a draft's claims.
create type fn.conflict as (
  draft_number integer,
  blocker      json
);

-- What a draft wants of a stock: so many places, whichever they are, throughout a range. The range includes the buffers.
create type fn.need as (
  tenant         text,
  stock          text,
  draft_number   integer,  -- null for a closure, which has no reservation
  reservation_id bigint,
  version        integer,
  held_until     timestamptz,
  copy           integer,  -- tells apart equal needs that share one search, from 1
  quantity       integer,
  starts_at      timestamptz,
  ends_at        timestamptz
);

-- Certain places for a range, which meet a need or a part of one: a row of reservation_stock that is not stored yet.
create type fn.rectangle as (
  tenant         text,
  stock          text,
  draft_number   integer,  -- this and the next four are the need's
  reservation_id bigint,
  version        integer,
  held_until     timestamptz,
  copy           integer,
  first_place    integer,
  end_place      integer,  -- the first that it does not have
  starts_at      timestamptz,
  ends_at        timestamptz,
  live_from      timestamptz  -- null means from when it is stored
);

-- Some places of a stock, and a stretch of time in which they are free.
create type fn.gap as (
  first_place integer,
  end_place   integer,
  starts_at   timestamptz,
  ends_at     timestamptz,
  rank        integer,  -- the lowest is taken first: see find_gaps
  tie_breaker float8
);

-- A limit on a stock's sales: a row of the table allotment, or a stop as an allotment of 0. The
-- table's own type would not do, as a function that builds one of its rows fails once it has another column.
create type fn.allotment as (tenant text, stock text, starts_at timestamptz, ends_at timestamptz, quantity integer);

-- The most that can be taken of a stock throughout some range, and the first instant that allows no more.
create type fn.headroom as (
  quantity integer,
  instant  timestamptz
);

-- What a search has found for one draft: picked rooms, rectangles or both, or else a refusal.
create type fn.offer as (
  rooms      text[],
  rectangles fn.rectangle[],
  refusal    json
);

-- What is to become of one member of a set. With neither reply nor twin, it is to be stored.
create type fn.verdict as (
  reply      json,      -- a refusal, or the replay of a stored key
  twin       integer,   -- the number of the earlier member that is to be stored under the same key
  blocker    fn.claim,  -- the claim of an earlier member that is in its way
  rooms      text[],    -- these two are from the offer that it has taken
  rectangles fn.rectangle[]
);

-- One booking of a set, as Go sends it in JSON. Instants and durations are microseconds.
create type fn.set_request as (
  tenant      text,  -- these three only in a batch
  actor       text,
  reason      text,
  wish_number integer,  -- requests with equal wishes share one
  stock       text,
  quantity    integer,
  starts_at   bigint,
  ends_at     bigint,
  details     fn.details,
  series_id   bigint,  -- or -1 for a new series that the set shares, or -2 for one of its own
  created_at  bigint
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

-- How far a purge has come. It goes through the cancelled reservations, whose span here is -1, and then through each span
-- of the rest. If it has had to leave the date that has a series' key, it then goes through them again for such dates only.
create type fn.purge_place as (keys_only boolean, has_left_a_key boolean, span integer, instant timestamptz, id bigint);
create type fn.purge_batch as (purged bigint, place fn.purge_place);

-- An outside calendar, as package ical sends it. One of room and stock is ''.
create type fn.source as (name text, owner text, room text, stock text);

create type fn.source_range as (source fn.source, during bigint[]);

-- What is to be remembered of an event. A range is its two ends, in microseconds. See sync_event in tables.sql.
create type fn.sync_record as (
  feed_ref text, during bigint[], title_digest text, reservations bigint[], owed bigint[], placed_until bigint, missing_since bigint);

-- The operations: see core/operations.sql. In those that change a reservation, a null keeps what is there, and a null version means any.

create type fn.book as (draft fn.draft, rooms text[], choice fn.wish);

create type fn.book_set as (requests json, wishes json, all_or_none boolean);

-- The draft has what the dates share, and the ranges are in order.
create type fn.book_series as (draft fn.draft, rooms text[], ranges tstzrange[], skip_clashes boolean);

-- Go sends a move in JSON. With an empty list of rooms, the reservation keeps only its stock.
create type fn.move as (
  id        bigint,
  version   integer,
  starts_at bigint,
  ends_at   bigint,
  rooms     text[],
  choice    fn.wish,
  quantity  integer,
  stock     text,
  buffer    jsonb  -- {"before": microseconds, "after": microseconds}
);

create type fn.move_all as (moves fn.move[]);

create type fn.split as (id bigint, version integer, at timestamptz);

create type fn.lock as (ids bigint[]);

create type fn.cancel_series as (id bigint, version integer);

create type fn.move_series as (id bigint, version integer, shift interval, zone text, length interval, rooms text[]);

create type fn.swap as (id bigint, version integer, other_id bigint, other_version integer, rooms boolean, times boolean);

-- Empty metadata removes it.
create type fn.edit as (id bigint, version integer, title text, owner text, metadata text);

-- A step in the life of some reservations, such as 'confirm' or 'cancel'. In a whole order, a refusal says which.
create type fn.step as (action text, ids bigint[], version integer, hold interval, whole_order boolean);

-- Allotments for a stock, in order. A quantity below 0 lifts those that are there.
create type fn.allot as (stock text, ranges tstzrange[], quantities bigint[]);

-- A stop of sales or, if stopped is false, the end of one.
create type fn.stop as (stock text, during tstzrange, stopped boolean);

create type fn.define_pool as (name text, rooms text[]);

create type fn.delete_pool as (name text);

create type fn.define_stock as (name text, capacity integer);

create type fn.delete_stock as (name text);

create type fn.delete as (id bigint);

create type fn.delete_owner as (owner text, batch_size bigint);

create type fn.delete_tenant as (batch_size bigint);

create type fn.repair_tenant as ();

create type fn.begin_sync as (source fn.source, since bigint, refs text[]);

create type fn.lock_sync as (source fn.source, since bigint, refs text[]);

-- The records are an object by ref.
create type fn.save_sync as (source fn.source, records json);
