-- The ways in which an attempt ends early. Each raises an error for run_attempts to catch: BK001 for a
-- refusal, BK002 for a lost race, BK004 for a hold that needs a fresh deadline, and BK005 for a timeout in await_lock.
-- A block that raises and catches BK003 does so to roll itself back, and so let go of what it has locked or stored.

create function fn.refusal(reason text, facts json default null) returns json
language sql stable as $$
  select json_build_object('refused', reason, 'facts', facts)
$$;

-- The facts of a refusal that concerns one reservation.
create function fn.id_facts(id bigint) returns json
language sql stable as $$
  select json_build_object('id', id)
$$;

create function fn.refuse(reason text, facts json default null) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK001' using message = fn.refusal(reason, facts);
end $$;

-- Refuses with a refusal that has been made already, unless that is null.
create function fn.refuse_with(refusal json) returns void
language plpgsql as $$
begin
  if refusal is not null then
    raise sqlstate 'BK001' using message = refusal;
  end if;
end $$;

-- Refuses a whole call because of its nth member. If numbered is true, the refusal includes that member's index.
create function fn.refuse_member(n integer, refusal json, numbered boolean default true) returns void
language plpgsql as $$
begin
  perform fn.refuse_with(case when numbered then fn.refusal('member', json_build_object('index', n - 1, 'reply', refusal)) else refusal end);
end $$;

create function fn.refuse_invalid(id bigint, field text, reason text) returns void
language plpgsql as $$
begin
  perform fn.refuse('invalid', json_build_object('id', id, 'field', field, 'reason', reason));
end $$;

-- Ends an attempt that has lost to a rival's commit. The next one reads the clock
-- and the tables afresh. If the call reaches max_losses, it gives this refusal.
create function fn.try_again(refusal json) returns void
language plpgsql as $$
begin
  raise sqlstate 'BK002' using message = refusal;
end $$;

-- The number of the first request that is refused, or null.
create function fn.first_refused(verdicts fn.verdict[]) returns integer
language plpgsql immutable as $$
begin
  return (select min(ordinality) from unnest(verdicts) with ordinality where reply ->> 'refused' is not null);
end $$;

-- Raises the refusal of the first member that has one. If numbered is true, it includes that member's index.
create function fn.refuse_first_member(verdicts fn.verdict[], numbered boolean) returns void
language plpgsql strict as $$
declare
  refused constant integer := fn.first_refused(verdicts);
begin
  if refused is not null then
    perform fn.refuse_member(refused, verdicts[refused].reply, numbered);
  end if;
end $$;
