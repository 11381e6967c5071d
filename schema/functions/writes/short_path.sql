-- The short path: the first attempt at the commonest write, one reservation in named
-- rooms. The server starts every expression and plan node afresh in each transaction,
-- which for a set of one is a third of the common routine's cost. So this spells out
-- that routine's steps on plain values, in branches that a plain booking never starts:
-- find_conflicts, insert_drafts, insert_claims and booked_json. It leaves to run_attempts
-- whatever is unusual or does not go smoothly.

create function fn.book_named_rooms(p_tenant text, p_store fn.store, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details fn.details)
returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  claim_start constant timestamptz := fn.instant(p_starts_at - p_details.buffer_before);
  claim_end   constant timestamptz := fn.instant(p_ends_at + p_details.buffer_after);
  before      constant interval := fn.duration(p_details.buffer_before);
  after       constant interval := fn.duration(p_details.buffer_after);
  as_of       timestamptz;
  deadline    timestamptz;
  wanted      text;
  next        record;
  w           fn.wait;
  new_id      bigint;
  reply       json;
begin
  if cardinality(p_rooms) > 1 then
    p_rooms := fn.in_room_order(p_rooms);
  end if;

  -- The second pass runs only if the first has lost a race, to find out which reservation won it.
  for look in 1 .. 2 loop
    exit when p_details.room_buffers is not null;
    begin
      if p_store.max_wait is not null then
        w := fn.new_wait(fn.duration(p_store.max_wait), chooses => false);
        perform fn.limit_wait(w, 'named');
      end if;
      if p_store.frozen_now is null then
        as_of := clock_timestamp();
      else
        as_of := fn.instant(p_store.frozen_now);
      end if;
      foreach wanted in array p_rooms loop
        select reservation_id, starts_at, ends_at, held_until into next from booking.reservation_room
        where tenant = p_tenant and room = wanted and active and ends_at > claim_start order by ends_at limit 1;
        if next.starts_at < claim_end or next.held_until <= as_of then
          if next.held_until <= as_of or fn.snapshot_may_be_stale() then
            raise sqlstate 'BK003';
          end if;
          reply := coalesce(fn.replay_of(p_tenant, p_details, as_of),
            fn.refusal('already_booked', fn.blocker_json(wanted, next.reservation_id, next.starts_at, next.ends_at)));
          exit;
        end if;
      end loop;

      if reply is null then
        if look = 2 then
          raise sqlstate 'BK003';
        elsif p_details.hold is not null then
          deadline := as_of + fn.duration(p_details.hold);
        end if;
        insert into booking.reservation (
          tenant, starts_at, ends_at, buffer_before, buffer_after, created_at, held_until, actor, reason,
          title, owner, ref, metadata, idempotency_key, request_digest)
        values (
          p_tenant, claim_start + before, claim_end - after, before, after, as_of, deadline, p_store.actor, p_store.reason,
          p_details.title, p_details.owner, p_details.ref, p_details.metadata::json, p_details.key, p_details.digest)
        returning id into new_id;
        -- A row at a time, as Citus keeps the plan of no other insert. It also counts a row that was skipped
        -- as inserted, so it is the returned row that says whether the race was won.
        foreach wanted in array p_rooms loop
          continue when not fn.leave_marks(p_tenant, wanted, 0, claim_start);  -- never continues; cheaper than PERFORM
          insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from, held_until)
          values (p_tenant, new_id, wanted, claim_start, claim_end, as_of, deadline)
          on conflict on constraint no_overlap do nothing returning reservation_id into new_id;
          if new_id is null then
            raise sqlstate 'BK002';
          end if;
        end loop;
        if booking.outbox_is_on() then
          perform fn.file_notices(p_tenant, array[new_id], as_of);
        end if;
        if deadline is null then
          reply := format('{"ok": {"id": %s, "version": 1, "status": "confirmed", "created_at": %s}}', new_id, fn.micros(as_of))::json;
        elsif p_store.frozen_now is null and fn.is_half_spent(as_of, deadline) then
          raise sqlstate 'BK003';
        else
          reply := format('{"ok": {"id": %s, "version": 1, "status": "held", "created_at": %s, "held_until": %s}}',
            new_id, fn.micros(as_of), fn.micros(deadline))::json;
        end if;
      end if;

      if p_store.max_wait is not null then
        return case when fn.restore_wait(w) then reply end;
      end if;
      return reply;
    exception
      when sqlstate 'BK002' or unique_violation then
        continue;
      when sqlstate 'BK003' then  -- too unusual for this path
        exit;
      when lock_not_available then
        perform fn.require_statement_time();
        if p_store.max_wait is null then  -- it was the session's own lock_timeout
          return fn.refusal('busy');
        end if;
        p_store.max_wait := greatest(p_store.max_wait - fn.micros(fn.short_wait()), 0);
        exit;
    end;
  end loop;

  return fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(fn.new_draft(p_tenant, p_starts_at, p_ends_at, p_details), p_rooms, null)::fn.book, details => p_details);
end $$;
