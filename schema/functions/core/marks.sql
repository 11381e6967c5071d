-- Marks tell a caller which rooms and places open transactions are taking, which it cannot
-- see. They are hints: safety rests on the constraints alone, and no answer depends on one.
--
-- A mark is an advisory lock that is only ever tried, never waited for. Whoever takes a room, or places in
-- a lane, leaves two: one for the room or lane, and one for that and the start of the range. The first
-- says that it may be contested, and both together that it almost surely is.

-- The mark of a room, which has the lane 0, or of a stock's lane; with a start, the second of the two. The kinds
-- alternate and lanes count up, so that no two lanes of a stock share a mark.
--
-- Each mark takes room in the server's table of locks, which has about 7,800 by default. So there are 1,024 pairs
-- of marks in a database, and a tenant has 256 of them however much it books, from a place that its name decides.
create function fn.mark(tenant text, name text, lane integer, starts_at timestamptz) returns integer
language sql stable as $$
  select 2 * ((hashtext(tenant) + ((hashtextextended(name, coalesce(date_part('epoch', starts_at)::bigint, 0)) & 255) + lane) % 256) & 1023)::integer
    + (starts_at is not null)::integer
$$;

-- The first key of each mark's advisory lock: "book" in ASCII.
create function fn.mark_class() returns integer
language sql immutable as $$
  select x'626f6f6b'::integer
$$;

-- Takes the mark until the transaction ends, unless another transaction has it.
create function fn.try_mark(mark integer) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock(fn.mark_class(), mark)
$$;

-- Tries for both marks. Always true, so that it can stand in a WHERE clause.
create function fn.leave_marks(tenant text, name text, lane integer, starts_at timestamptz) returns boolean
language sql as $$
  select num_nulls(fn.try_mark(fn.mark(tenant, name, lane, null)), fn.try_mark(fn.mark(tenant, name, lane, starts_at))) = 0
$$;

-- Whether another transaction has the mark. This keeps no lock.
create function fn.is_marked(mark integer) returns boolean
language sql as $$
  select not (pg_try_advisory_lock_shared(fn.mark_class(), mark) and pg_advisory_unlock_shared(fn.mark_class(), mark))
$$;

-- How many of the two marks speak for a rival.
create function fn.suspicion(tenant text, name text, lane integer, starts_at timestamptz) returns integer
language sql as $$
  select case
    when not fn.is_marked(fn.mark(tenant, name, lane, null)) then 0
    when not fn.is_marked(fn.mark(tenant, name, lane, starts_at)) then 1
    else 2
  end
$$;

-- Whether a write of so many rooms leaves their second marks. A long series would use up its tenant's, and then hide all other rivals.
create function fn.marks_starts(rooms integer) returns boolean
language sql immutable as $$
  select rooms <= 32
$$;
