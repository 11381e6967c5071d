-- Taking one step for all the reservations of an order, or for none. A single call is an order of one.
--
-- They are locked in the order of their IDs, each is judged, and then they are written as one booking is:
-- rectangles, all claims in the common order, and only then the old room rows. So orders do not deadlock.

-- Once the time is up, says which of an order's reservations a rival has locked. It keeps no lock.
create function fn.require_unlocked(c fn.caller, ids bigint[]) returns void
language plpgsql as $$
declare
  id      bigint;
  context text;
begin
  foreach id in array ids loop
    perform fn.lock_reservations(c.tenant, array[id]);
  end loop;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    null;
  when lock_not_available then
    get stacked diagnostics context = pg_exception_context;
    if fn.cause_of_timeout(context) <> 'rival' then
      raise;
    end if;
    perform fn.refuse_member(array_position(ids, id), fn.refusal('busy', fn.id_facts(id)));
end $$;

-- Takes the stocks' locks and the allotments of an order's holds. Call it before reading the clock: a buyer
-- just past a deadline would otherwise count as expired a hold whose confirmation is about to commit.
create function fn.take_allotments_of_holds(c fn.caller, locked fn.draft[], o fn.step) returns void
language plpgsql as $$
declare
  r     fn.draft;
  holds fn.draft[];
begin
  foreach r in array locked loop
    continue when r.stock is null or r.held_until is null;
    holds := coalesce(holds, array_fill(null::fn.draft, array[cardinality(o.ids)]));
    holds[array_position(o.ids, r.id)] := r;
  end loop;
  if holds is not null then
    perform fn.refuse_first_member(fn.take_allotments(c, holds), o.whole_order);
  end if;
end $$;

-- The reservations that the step changes, each at its number; null where it replays. Refuses for the first that cannot take it.
create function fn.judge_order(c fn.caller, locked fn.draft[], o fn.step, as_of timestamptz)
returns fn.draft[] language plpgsql as $$
declare
  r        fn.draft;
  ids      bigint[];
  n        integer := 0;
  changing fn.draft[];
begin
  foreach r in array locked loop
    ids := ids || r.id;
  end loop;
  while n < cardinality(o.ids) loop
    n := n + 1;
    r := locked[array_position(ids, o.ids[n])];
    if r.id is null then
      perform fn.refuse('not_found', fn.id_facts(o.ids[n]));
    end if;
    perform fn.require_step_allowed(c, r, o, as_of);
    changing[n] := case when not fn.is_replay(r, o, as_of) then r end;
  end loop;
  return changing;
exception when sqlstate 'BK001' then
  if o.whole_order then
    perform fn.refuse_member(n, sqlerrm::json);
  end if;
  raise;
end $$;

-- The reservations in the order of the IDs or, for a single call, the one.
create function fn.do_step(c fn.caller, o fn.step) returns json
language plpgsql as $$
declare
  locked   fn.draft[];
  as_of    timestamptz;
  changing fn.draft[];
  r        fn.draft;
  changed  fn.draft[];
  replies  json[];
begin
  if o.whole_order and fn.out_of_time(c.wait) then
    perform fn.require_unlocked(c, o.ids);
  end if;
  locked := fn.lock_reservations(c.tenant, o.ids);
  if o.action not in ('cancel', 'release') then
    perform fn.take_allotments_of_holds(c, locked, o);
  end if;
  as_of := fn.clock(c.frozen_now);
  changing := fn.judge_order(c, locked, o, as_of);
  foreach r in array changing loop
    continue when r.id is null;
    changed := changed || r;
  end loop;

  if changed is not null and o.action in ('cancel', 'release') then
    perform fn.end_all(c, changed, case o.action when 'cancel' then 'cancelled' else 'released' end, as_of);
  elsif changed is not null then
    perform fn.prolong(c, changing, o, as_of);
  end if;
  replies := fn.reservations_json(c.tenant, o.ids, as_of);
  for n in 1 .. cardinality(o.ids) loop
    continue when changing[n].id is not null;
    replies[n] := fn.reservation_json(c.tenant, o.ids[n], as_of, replayed => true);
  end loop;
  return case when o.whole_order then to_json(replies) else replies[1] end;
end $$;

-- Locks reservations as a step does, and returns them unchanged, in the order of the IDs.
create function fn.do_lock(c fn.caller, o fn.lock) returns json
language plpgsql as $$
declare
  locked  fn.draft[];
  missing bigint;
begin
  if fn.out_of_time(c.wait) then
    perform fn.require_unlocked(c, o.ids);
  end if;
  locked := fn.lock_reservations(c.tenant, o.ids);
  select wanted into missing from unnest(o.ids) wanted where wanted not in (select id from unnest(locked));
  if found then
    perform fn.refuse_member(array_position(o.ids, missing), fn.refusal('not_found', fn.id_facts(missing)));
  end if;
  return to_json(fn.reservations_json(c.tenant, o.ids, fn.clock(c.frozen_now)));
end $$;
