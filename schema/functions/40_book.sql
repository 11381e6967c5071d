-- New reservations. A refusal that a committed row explains writes nothing, so
-- the losers of a burst cost one index descent each.
--
-- The reply holds only what the caller cannot know: the rest is its own request.
create or replace function booking.book_v1(
  p_tenant text, p_now timestamptz, p_max_wait bigint,
  p_rooms text[], p_starts_at timestamptz, p_ends_at timestamptz,
  p_title text, p_owner text, p_metadata json, p_hold bigint,
  p_buffer_before bigint, p_buffer_after bigint, p_room_buffers jsonb,
  p_key text, p_digest text, p_choice jsonb, p_series jsonb)
returns json language plpgsql as $$
declare
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration(p_max_wait), '{}', '{}');
  callers_timeout text;
  timeout_due timestamptz;
  as_of    timestamptz;
  r        booking.reservation;
  rooms    text[];
  claims   booking.reservation_room[];
  conflict json;
  reply    json;
begin
  loop
    begin
      if p_max_wait is not null then
        callers_timeout := current_setting('lock_timeout');
        timeout_due := booking.limit_wait(a.deadline);
      end if;

      -- One expression, in the table's order: assigning field by field adds a twentieth to a booking.
      as_of := booking.clock(p_now);
      r := row(null, p_starts_at, p_ends_at, as_of, 1, p_tenant, p_title, p_owner, p_metadata,
        as_of + booking.duration(p_hold), null, booking.duration(p_buffer_before), booking.duration(p_buffer_after),
        p_room_buffers, case when p_hold is not null then p_choice end, null, null, p_key, p_digest, null, null
      )::booking.reservation;

      if p_choice is not null then
        rooms := booking.choose(a, r, p_choice, '{}', as_of);
        r.id := booking.insert(r);
        perform booking.take_chosen(a, booking.claims(r, rooms, as_of));
      elsif p_series is not null then
        reply := json_build_object('ok', booking.book_series(a, r, p_rooms, p_series));
        exit;
      else
        claims := booking.claims(r, p_rooms, as_of);
        conflict := booking.first_conflict(claims);
        if conflict is not null then
          perform booking.refuse('already_booked', conflict);
        end if;
        r.id := booking.insert(r);
        perform booking.take(a, claims, r.id);
      end if;
      reply := json_build_object('ok', json_build_object('id', r.id, 'created_at', booking.micros(as_of), 'rooms', rooms));
      exit;
    exception
      when sqlstate 'BK001' then
        return coalesce(booking.replay(p_tenant, p_key, p_digest, booking.clock(p_now)), sqlerrm::json);
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when sqlstate 'BK003' then
        a.contested := a.contested || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return coalesce(booking.replay(p_tenant, p_key, p_digest, booking.clock(p_now)), '{"refused": "busy"}');
        end if;
    end;
  end loop;

  if p_max_wait is not null then
    perform set_config('lock_timeout', callers_timeout, true);
  end if;
  return reply;
end $$;

-- Stores a new reservation and returns its ID. If another transaction is using
-- the same key, this waits for it. A key that is taken is refused, and replay says why.
create or replace function booking.insert(r booking.reservation) returns bigint
language plpgsql as $$
begin
  insert into booking.reservation (
    tenant, starts_at, ends_at, created_at, held_until, title, owner, metadata,
    buffer_before, buffer_after, room_buffers, choice, series_id, series_skipped, idempotency_key, request_digest)
  values (
    r.tenant, r.starts_at, r.ends_at, r.created_at, r.held_until, r.title, r.owner, r.metadata,
    r.buffer_before, r.buffer_after, r.room_buffers, r.choice, r.series_id, r.series_skipped, r.idempotency_key, r.request_digest)
  on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
  returning id into r.id;
  if not found then
    perform booking.refuse('busy');
  end if;
  return r.id;
end $$;
