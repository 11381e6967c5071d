-- Marks let a pick know which rooms open transactions are taking, which it cannot
-- see. They are hints: safety rests on the constraint alone.
--
-- A mark is an advisory lock that is only ever tried, never waited for. Each claim
-- leaves two: one for its room, and one for its room and start. The first says
-- that the room may be contested, and both together that it almost surely is.
-- A large set leaves only the first kind, lest one series use up every mark.
-- Marks are exclusive and hashed into a fixed number, so all the transactions of a
-- database together hold no more locks than that.

create or replace function booking.mark_count() returns integer
language sql immutable as $$
  select 1024
$$;

-- The first key of each mark's advisory lock: "book" in ASCII.
create or replace function booking.mark_class() returns integer
language sql immutable as $$
  select x'626f6f6b'::integer
$$;

create or replace function booking.room_mark(tenant text, room text) returns integer
language sql immutable as $$
  select hashtext(tenant || '/' || room) & (booking.mark_count() - 1)
$$;

create or replace function booking.start_mark(tenant text, room text, starts_at timestamptz) returns integer
language sql stable as $$
  select (hashtextextended(tenant || '/' || room, date_part('epoch', starts_at)::bigint) & (booking.mark_count() - 1))::integer
$$;

-- Takes the mark until the transaction ends, unless another transaction has it.
create or replace function booking.try_mark(mark integer) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock(booking.mark_class(), mark)
$$;

create or replace function booking.is_large_set(claims booking.claim[]) returns boolean
language sql immutable as $$
  select cardinality(claims) > booking.mark_count() / 32
$$;

-- Tries for a claim's marks; without a start, for its room's alone. Always true, so that
-- it can stand in a WHERE clause.
create or replace function booking.leave_marks(tenant text, room text, starts_at timestamptz) returns boolean
language sql as $$
  select num_nulls(booking.try_mark(booking.room_mark(tenant, room)), booking.try_mark(booking.start_mark(tenant, room, starts_at))) < 2
$$;

-- Whether another transaction has the mark. This keeps no lock.
create or replace function booking.is_marked(mark integer) returns boolean
language sql as $$
  select not (pg_try_advisory_lock_shared(booking.mark_class(), mark) and pg_advisory_unlock_shared(booking.mark_class(), mark))
$$;

-- How many of a claim's marks other transactions have: 0, 1 or 2.
create or replace function booking.rival_marks(tenant text, room text, starts_at timestamptz) returns integer
language sql as $$
  select case
    when not booking.is_marked(booking.room_mark(tenant, room)) then 0
    when not booking.is_marked(booking.start_mark(tenant, room, starts_at)) then 1
    else 2
  end
$$;
