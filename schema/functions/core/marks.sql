-- A caller cannot see the rows of open transactions, so marks tell it which rooms and places
-- those are taking. They are hints: safety rests on the constraints alone, and no answer depends on one.
--
-- A mark is an advisory lock that is only ever tried, never waited for. Whoever takes a room, or places in
-- a lane, leaves two. The first stands for the room or lane, and the second for the room or lane together with
-- the start of the range. The first alone means that there may be a rival, and both mean that there almost surely is.

-- The mark of a room, whose lane is always 0, or of a stock's lane. With a start it is the second mark, and
-- without one the first. First marks are even and second marks are odd. A stock's lanes get consecutive pairs, so
-- no two of them share a mark.
--
-- Each mark uses an entry in the server's lock table, which has about 7,800 by default. So a database has only
-- 1,024 pairs of marks. However much a tenant books, it uses 256 consecutive pairs, starting at the hash of its
-- name.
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

-- How many of the two marks other transactions hold. The second counts only if the first is held.
create function fn.suspicion(tenant text, name text, lane integer, starts_at timestamptz) returns integer
language sql as $$
  select case
    when not fn.is_marked(fn.mark(tenant, name, lane, null)) then 0
    when not fn.is_marked(fn.mark(tenant, name, lane, starts_at)) then 1
    else 2
  end
$$;

-- Whether a write of this many rooms leaves second marks. A long series would take all of its tenant's second
-- marks, which would then tell nothing about any other rival.
create function fn.marks_starts(rooms integer) returns boolean
language sql immutable as $$
  select rooms <= 32
$$;
