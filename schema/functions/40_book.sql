-- New reservations. The reply holds only what the caller cannot know: the rest
-- is its own request.
--
-- p_extras is null for a plain booking of named rooms. Otherwise it has any of
-- max_wait, hold, buffer, room_buffers, key and digest, choice, and series.
--
-- A plain booking is the commonest write, and PL/pgSQL's own overhead is a third
-- of its cost on the general path. So this function spells out that path's steps
-- for it (see first_conflict and take), and leaves to book whatever is not plain
-- or does not go smoothly. A refusal that a committed row explains writes
-- nothing, so the losers of a burst cost one index descent each.
create or replace function booking.book_v1(
  p_tenant text, p_now timestamptz, p_rooms text[], p_starts_at timestamptz, p_ends_at timestamptz,
  p_title text, p_owner text, p_metadata json, p_extras jsonb)
returns json language plpgsql as $$
declare
  as_of  timestamptz;
  wanted text;
  first  record;
  new_id bigint;
  taken  integer;
begin
  <<plain>>
  for try in 1 .. 2 loop
    exit when p_extras is not null or booking.distributed();
    as_of := booking.clock(p_now);
    foreach wanted in array p_rooms loop
      select reservation_id, starts_at, ends_at into first from booking.reservation_room
      where tenant = p_tenant and room = wanted and ends_at > p_starts_at and booking.live(active, held_until, as_of)
      order by ends_at limit 1;
      if first.starts_at < p_ends_at then
        exit plain when booking.snapshot_may_be_stale();
        return json_build_object('refused', 'already_booked',
          'facts', booking.conflict(wanted, first.reservation_id, first.starts_at, first.ends_at));
      end if;
    end loop;

    begin
      insert into booking.reservation (tenant, starts_at, ends_at, created_at, title, owner, metadata)
      values (p_tenant, p_starts_at, p_ends_at, as_of, p_title, p_owner, p_metadata)
      returning id into new_id;
      -- Go sends the rooms in order.
      insert into booking.reservation_room (tenant, reservation_id, room, starts_at, ends_at, live_from)
      select p_tenant, new_id, unnest(p_rooms), p_starts_at, p_ends_at, as_of
      on conflict on constraint no_overlap do nothing;
      get diagnostics taken = row_count;
      if taken = cardinality(p_rooms) then
        return json_build_object('ok', json_build_object('id', new_id, 'created_at', booking.micros(as_of)));
      end if;
      raise sqlstate 'BK002';
    exception
      when sqlstate 'BK002' then
        null;
      when lock_not_available then
        return json_build_object('refused', 'busy');
    end;
  end loop;

  if p_extras ? 'choice'
    and booking.plainly_sold_out(p_tenant, p_starts_at, p_ends_at, p_extras -> 'choice', booking.clock(p_now))
  then
    return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), '{"refused": "sold_out"}');
  end if;
  return booking.book(p_tenant, p_now, p_rooms, p_starts_at, p_ends_at, p_title, p_owner, p_metadata, p_extras);
end $$;

create or replace function booking.book(
  p_tenant text, p_now timestamptz, p_rooms text[], p_starts_at timestamptz, p_ends_at timestamptz,
  p_title text, p_owner text, p_metadata json, p_extras jsonb)
returns json language plpgsql as $$
declare
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration((p_extras ->> 'max_wait')::bigint), '{}', '{}');
  callers_timeout text := current_setting('lock_timeout');
  timeout_due timestamptz;
  choice jsonb := p_extras -> 'choice';
  r      booking.reservation := booking.draft(p_tenant, p_starts_at, p_ends_at, p_extras);
  rooms  text[];
  claims booking.reservation_room[];
  reply  json;
begin
  r.title := p_title;
  r.owner := p_owner;
  r.metadata := p_metadata;
  r.pool := choice ->> 'pool';
  if p_extras ? 'key' then
    r.idempotency_key := p_extras ->> 'key';
    r.request_digest := p_extras ->> 'digest';
  end if;

  loop
    begin
      if a.deadline is not null then
        timeout_due := booking.limit_wait(a.deadline);
      end if;
      r.id := null;
      r.created_at := booking.clock(p_now);
      if p_extras ? 'hold' then
        r.held_until := r.created_at + booking.duration((p_extras ->> 'hold')::bigint);
        r.choice := choice;
      end if;

      if p_extras ? 'series' then
        reply := booking.book_series(a, r, p_rooms, p_extras -> 'series');
        exit;
      elsif choice is not null then
        rooms := booking.choose(a, r, choice, '{}', r.created_at);
        r.id := booking.insert(r);
        perform booking.take_chosen(a, booking.claims(r, rooms, r.created_at));
      else
        claims := booking.claims(r, p_rooms, r.created_at);
        perform booking.require_free(claims);
        r.id := booking.insert(r);
        perform booking.take(a, claims, r.id);
      end if;
      reply := json_build_object('id', r.id, 'created_at', booking.micros(r.created_at), 'rooms', rooms);
      exit;
    exception
      when sqlstate 'BK001' then
        return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), sqlerrm::json);
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when sqlstate 'BK003' then
        a.contested := a.contested || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return coalesce(booking.replay(p_tenant, p_extras, booking.clock(p_now)), '{"refused": "busy"}');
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
    tenant, starts_at, ends_at, created_at, held_until, title, owner, metadata, pool,
    buffer_before, buffer_after, room_buffers, choice, series_id, series_skipped, idempotency_key, request_digest)
  values (
    r.tenant, r.starts_at, r.ends_at, r.created_at, r.held_until, r.title, r.owner, r.metadata, r.pool,
    r.buffer_before, r.buffer_after, r.room_buffers, r.choice, r.series_id, r.series_skipped, r.idempotency_key, r.request_digest)
  on conflict (tenant, idempotency_key) where idempotency_key is not null do nothing
  returning id into r.id;
  if not found then
    perform booking.refuse('busy');
  end if;
  return r.id;
end $$;
