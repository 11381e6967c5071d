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
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration(p_max_wait), '{}');
  callers_timeout text := current_setting('lock_timeout');
  timeout_due timestamptz;
  r     booking.reservation;
  rooms text[];
  reply json;
begin
  loop
    begin
      if a.deadline is not null then
        timeout_due := booking.limit_wait(a.deadline);
      end if;

      r.id := null; r.version := 1; r.tenant := p_tenant;
      r.starts_at := p_starts_at; r.ends_at := p_ends_at;
      r.created_at := booking.clock(p_now); r.held_until := r.created_at + booking.duration(p_hold);
      r.title := p_title; r.owner := p_owner; r.metadata := p_metadata;
      r.buffer_before := booking.duration(p_buffer_before); r.buffer_after := booking.duration(p_buffer_after);
      r.room_buffers := p_room_buffers; r.idempotency_key := p_key; r.request_digest := p_digest;
      r.choice := case when p_hold is not null then p_choice end;

      if p_series is not null then
        reply := booking.book_series(a, r, p_rooms, p_series);
        exit;
      elsif p_choice is not null then
        rooms := booking.choose(a, r, p_choice, '{}', r.created_at);
        r.id := booking.insert(r);
        perform booking.take_chosen(a, booking.claims(r, rooms, r.created_at));
      else
        perform booking.require_free(booking.claims(r, p_rooms, r.created_at));
        r.id := booking.insert(r);
        perform booking.take(a, booking.claims(r, p_rooms, r.created_at));
      end if;
      reply := json_build_object('id', r.id, 'created_at', booking.micros(r.created_at), 'rooms', rooms);
      exit;
    exception
      when sqlstate 'BK001' then
        return coalesce(booking.replay(p_tenant, p_key, p_digest, booking.clock(p_now)), sqlerrm::json);
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return coalesce(booking.replay(p_tenant, p_key, p_digest, booking.clock(p_now)), '{"refused": "busy"}');
        end if;
    end;
  end loop;

  if a.deadline is not null then
    perform set_config('lock_timeout', callers_timeout, true);
  end if;
  return json_build_object('ok', reply);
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
