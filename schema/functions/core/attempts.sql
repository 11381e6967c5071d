-- A write is a loop of attempts, each in one subtransaction. An attempt succeeds,
-- is refused, loses to a rival's commit, or runs out of time to wait. The last
-- three raise an error that run_attempts catches. Rolling the subtransaction back
-- releases every row and lock at once, and wakes whoever waited for them; undoing
-- by DELETE would leave rivals waiting until the caller's commit.
--
-- A refusal goes back as a value, {"refused": ...} in place of {"ok": ...}, so the
-- caller's transaction goes on. A cancel or a statement timeout is never caught.

-- chooses is true if a later attempt may take other rooms or places, and so avoid a rival.
create function fn.new_caller(tenant text, store fn.store, chooses boolean default false) returns fn.caller
language sql stable as $$
  select row(tenant, store.actor, store.reason, fn.instant(store.frozen_now), store.ignore_allotments,
    fn.new_wait(fn.duration(store.max_wait), chooses), 0)::fn.caller
$$;

-- Whether an attempt has used up half of a new hold's time, as it does when it waits for a rival. No
-- attempt is quick enough for a hold of under 10 ms, so that is left to expire.
create function fn.is_half_spent(since timestamptz, held_until timestamptz) returns boolean
language sql as $$
  select held_until - since >= interval '10 ms' and clock_timestamp() > since + (held_until - since) / 2
$$;

-- Starts the call again rather than return a hold whose time is half spent. The number of restarts is limited,
-- because a call that is slow even without a rival would otherwise restart for ever.
create function fn.require_fresh_hold(c fn.caller, since timestamptz, held_until timestamptz) returns void
language plpgsql as $$
declare
  max_renewals constant integer := 3;
begin
  if c.frozen_now is null and c.renewals < max_renewals and fn.is_half_spent(since, held_until) then
    raise sqlstate 'BK004';
  end if;
end $$;

-- Runs an operation until it succeeds or is refused. An operation is a value of a type of its own, and
-- operations.sql names the function for each type. about is what a busy refusal names. If details has
-- a key that is stored already, its replay takes the place of a refusal.
--
-- The settings hold for all that this calls. Each query has one right plan, an
-- index scan, and a connection keeps its plans for as long as it lives. Left alone
-- the planner would choose a sequential scan while the tables are empty and keep it
-- as they grow, or plan afresh on every call, which costs more than the query.
create function fn.run_attempts(c fn.caller, operation anyelement, about json default null, details fn.details default null)
returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  began   timestamptz;
  reply   json;
  setback text;
  context text;
  replay  json;
begin
  loop
    began := clock_timestamp();
    begin
      if (c.wait).max_wait is not null then
        perform fn.limit_wait(c.wait, 'named');
      end if;
      reply := fn.operate(c, operation);
      return case when fn.restore_wait(c.wait) then json_build_object('ok', reply) end;
    exception
      when sqlstate 'BK001' then
        reply := sqlerrm::json;
        setback := null;
      when sqlstate 'BK004' then
        c.renewals := c.renewals + 1;
        reply := null;
      when sqlstate 'BK002' or sqlstate 'BK005' or lock_not_available then
        get stacked diagnostics context = pg_exception_context;
        setback := case sqlstate when 'BK002' then 'loss' when 'BK005' then 'rival' else fn.cause_of_timeout(context) end;
        c.wait := fn.after_setback(c.wait, setback, began, clock_timestamp());
        perform fn.report_setback(c.wait, setback);
        reply := fn.final_refusal(c.wait, about, case setback when 'loss' then sqlerrm::json end);
    end;

    if details.key is not null and setback is distinct from 'other lock' then  -- or the lookup might wait for the same table
      replay := fn.replay_of(c.tenant, details, fn.clock(c.frozen_now));
    end if;
    exit when replay is not null or reply is not null;
  end loop;
  return coalesce(replay, reply);
end $$;
