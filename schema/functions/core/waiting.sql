-- How long an attempt waits for a rival's open transaction, and what follows when it has waited
-- in vain or lost. Only this file sets lock_timeout, or reads or sets a phase. docs/internals.md has the diagram of the phases.
--
-- A call for named rooms without a limit simply waits. Every other call waits in slices, and starts a
-- new attempt after each, for two reasons. lock_timeout applies to each wait separately, so it cannot limit a statement
-- that waits for several rivals in turn. And a call that chooses may find that something else has come free.
--
-- max_wait counts from when the call first meets a rival, so work that nobody hinders never uses it up.

-- The slice that keeps a call close to its deadline. A shorter one would cost more attempts.
create function fn.short_wait() returns interval
language sql immutable as $$
  select interval '100 ms'
$$;

-- How many rooms or places a call tries briefly, before it settles down to wait and again before it gives up.
create function fn.brief_tries() returns integer
language sql immutable as $$
  select 10
$$;

-- How many races a call may lose before it gives up. The attempt after a loss normally sees the winner, so even
-- the largest set, losing one request at a time, stays below this. The limit is for a call that keeps losing to a
-- row that it cannot see, as can happen after the clock is set back.
create function fn.max_losses() returns integer
language sql immutable as $$
  select 2000
$$;

-- Without a max_wait of its own, a call keeps to the session's lock_timeout.
create function fn.new_wait(max_wait interval, chooses boolean) returns fn.wait
language sql stable as $$
  select row('start', coalesce(max_wait, nullif(current_setting('lock_timeout'), '0')::interval), current_setting('lock_timeout'),
    null, 0, 0, case when chooses then fn.brief_tries() else 1 end)::fn.wait
$$;

-- How long an attempt may wait for one lock. The manner says what for: something that the caller has 'named',
-- or that the call has 'chosen'. A call that is 'holding' rectangles must stop before the server looks for a deadlock,
-- and one that is 'probing' only wants to know whether it would have to wait.
create function fn.next_slice(w fn.wait, manner text, as_of timestamptz, deadlock_timeout interval)
returns interval language plpgsql immutable as $$
declare
  time_left constant interval := w.max_wait - coalesce(as_of - w.met_rival_at, interval '0');
  longest   constant interval := deadlock_timeout + fn.short_wait() / 2;
begin
  return least(
    case when manner = 'holding' then deadlock_timeout / 2 end,
    case
      when w.phase = 'last' or manner = 'probing' then interval '1 ms'
      when w.phase = 'blocked' then least(interval '1 s', nullif(w.session_timeout, '0')::interval)
      when w.phase in ('start', 'brief') and manner <> 'named' then least(fn.short_wait() / 2, w.max_wait / fn.brief_tries())
      when w.phase in ('start', 'brief') or time_left <= longest then least(fn.short_wait(), time_left)
      when w.phase = 'medium' then deadlock_timeout / 2
      else longest
    end);
end $$;

-- The new state of a call's wait, after a failed attempt that began and ended at the given times. The setback is
-- 'loss' for a lost race, 'rival' for a timeout while waiting for a rival, or 'other lock' for any other lock
-- timeout.
create function fn.after_setback(w fn.wait, setback text, began timestamptz, ended timestamptz)
returns fn.wait language plpgsql immutable as $$
begin
  if setback = 'loss' then
    w.losses := w.losses + 1;
    w.met_rival_at := coalesce(w.met_rival_at, ended);
  else
    w.timeouts := w.timeouts + 1;
    w.met_rival_at := coalesce(w.met_rival_at, greatest(began, ended - least(w.max_wait, fn.short_wait())));
  end if;
  w.last_tries := w.last_tries - (w.phase = 'last')::integer;
  w.phase := case
    when setback = 'loss' and w.losses >= fn.max_losses() then 'beaten'
    when w.phase = 'last' and setback = 'other lock' then 'blocked'
    when w.phase = 'blocked' or w.last_tries = 0 then 'busy'
    when ended >= w.met_rival_at + w.max_wait then 'last'
    when w.timeouts < fn.brief_tries() then 'brief'
    when setback = 'loss' then w.phase
    -- These two alternate. Only a long slice finds a deadlock, and only a medium one keeps rectangles while it waits.
    when w.phase = 'medium' then 'long'
    else 'medium'
  end;
  return w;
end $$;

-- Whether max_wait has run out, so that the attempt takes only what it need not wait for.
create function fn.out_of_time(w fn.wait) returns boolean
language sql immutable as $$
  select w.phase in ('last', 'blocked')
$$;

-- Whether the attempt's slices are long enough for the server to look for a deadlock.
create function fn.looks_for_deadlock(w fn.wait) returns boolean
language sql immutable as $$
  select w.phase = 'long'
$$;

-- The call's answer if it has given up, and otherwise null. about is what a busy refusal names.
create function fn.final_refusal(w fn.wait, about json, last_loss json) returns json
language sql stable as $$
  select case w.phase when 'busy' then fn.refusal('busy', about) when 'beaten' then last_loss end
$$;

-- Tests count a call's attempts by this message.
create function fn.report_setback(w fn.wait, setback text) returns void
language plpgsql as $$
begin
  raise debug 'booking: setback (%), next phase %', setback, w.phase;
end $$;

-- Limits each wait from here to the end of the attempt. 0 would mean no limit, so the least is 1 ms.
create function fn.limit_wait(w fn.wait, manner text) returns void
language plpgsql as $$
declare
  slice constant interval := fn.next_slice(w, manner, clock_timestamp(), current_setting('deadlock_timeout')::interval);
begin
  perform set_config('lock_timeout', greatest(1, ceil(date_part('epoch', slice) * 1000))::text, true);
end $$;

-- Gives the session its own setting back, as a rollback would have. Always true.
create function fn.restore_wait(w fn.wait) returns boolean
language sql as $$
  select current_setting('lock_timeout') = w.session_timeout or set_config('lock_timeout', w.session_timeout, true) is not null
$$;

-- If statement_timeout and lock_timeout run out together, the server reports only the lock timeout. So whoever catches that calls this.
create function fn.require_statement_time() returns void
language plpgsql as $$
begin
  if clock_timestamp() >= statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval then
    raise query_canceled using message = 'canceling statement due to statement timeout';
  end if;
end $$;

-- Takes an advisory lock until the transaction ends. Only a rival can have it, which BK005 tells run_attempts after a timeout.
create function fn.await_lock(key bigint, shared boolean) returns void
language plpgsql as $$
begin
  perform case when shared then pg_advisory_xact_lock_shared(key) else pg_advisory_xact_lock(key) end;
exception when lock_not_available then
  perform fn.require_statement_time();
  raise sqlstate 'BK005';
end $$;

-- Whether a lock timeout came from waiting for a rival. A busy server also times out on other locks, such as the
-- one to extend a table, and only the error's context tells them apart. The server may translate that context, so
-- this relies on none of its wording.
--
-- A wait for a rival shows in one of two ways. A wait for the transaction that has a row gives the row's
-- address, as "(page,item)" or, in Korean, "page,item". A wait in the queue behind other waiters gives no address,
-- but the context quotes the statement, and a statement that only locks rows cannot be extending a table.
create function fn.cause_of_timeout(error_context text) returns text
language plpgsql as $$
begin
  perform fn.require_statement_time();
  return case when error_context ~ '(?n)\(\d+, ?\d+\)|^\d+,\d+ |for no key update' then 'rival' else 'other lock' end;
end $$;
