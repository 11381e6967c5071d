-- A write is a loop of attempts, each in one subtransaction. An attempt ends in
-- success, in a refusal, or by starting over. The last two raise an error that
-- book_v1 or change_v1 catches. Rolling the subtransaction back releases every
-- row and lock at once, and wakes whoever waited for them; undoing by DELETE
-- would leave rivals waiting until the caller's commit.
--
-- The refusal then goes back as a value, {"refused": ...} in place of
-- {"ok": ...}, so the caller's transaction goes on.

create or replace function booking.refuse(reason text, facts json default null) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK001' using message = json_build_object('refused', reason, 'facts', facts);
end $$;

create or replace function booking.refuse_invalid(field text, reason text) returns void
language plpgsql as $$
begin
  perform booking.refuse('invalid', json_build_object('field', field, 'reason', reason));
end $$;

-- The next attempt reads the clock and the tables afresh.
create or replace function booking.start_over(lost_room text) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK002' using message = lost_room;
end $$;

-- The same, for a pick that would rather try another room than go on waiting.
create or replace function booking.pick_again(contested_room text) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK003' using message = contested_room;
end $$;

-- Limits the next wait for a lock, and returns when that limit will run out.
--
-- lock_timeout counts each wait apart, and one statement can wait for several
-- rivals in turn. Waits are therefore kept short, and an attempt that times out
-- before the deadline starts over. While there is time, a wait lasts long
-- enough for the server to look for a deadlock.
create or replace function booking.limit_wait(deadline timestamptz) returns timestamptz
language plpgsql as $$
declare
  began    timestamptz := clock_timestamp();
  detector interval := current_setting('deadlock_timeout')::interval + interval '50 ms';
  wait     interval := case when deadline - began > detector then detector
                            else least(deadline - began, interval '100 ms') end;
begin
  perform set_config('lock_timeout', greatest(1, ceil(extract(epoch from wait) * 1000))::text, true);
  return began + wait;
end $$;

-- Whether an error is a lock timeout. The server reports about one in 40,000
-- as a cancelled query, so that counts too, if a lock timeout was due and a
-- statement timeout was not.
create or replace function booking.timed_out(state text, due timestamptz) returns boolean
language sql as $$
  select state = '55P03' or coalesce(clock_timestamp() >= due, false) and coalesce(
    clock_timestamp() < statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval, true)
$$;
