-- Every write but a new booking: one loop of attempts around the function that
-- p_action names. Those functions read straight down, and refuse by raising.
create or replace function booking.change_v1(
  p_tenant text, p_now timestamptz, p_max_wait bigint,
  p_action text, p_id bigint, p_version integer, p_args jsonb)
returns json language plpgsql as $$
declare
  a booking.attempt := row(p_tenant, p_now, clock_timestamp() + booking.duration(p_max_wait), '{}', '{}');
  callers_timeout text := current_setting('lock_timeout');
  timeout_due timestamptz;
  reply json;
begin
  loop
    begin
      if a.deadline is not null then
        timeout_due := booking.limit_wait(a.deadline);
      end if;

      case p_action
        when 'move' then
          reply := booking.move(a, p_id, p_version, (p_args #>> '{during,start}')::timestamptz,
            (p_args #>> '{during,end}')::timestamptz, booking.names(p_args -> 'rooms'), p_args -> 'choice');
        when 'cancel' then
          reply := booking.cancel(a, p_id, p_version);
        when 'confirm', 'confirm_late' then
          reply := booking.confirm(a, p_id, p_version, p_action = 'confirm_late');
        when 'extend_hold' then
          reply := booking.extend_hold(a, p_id, p_version, booking.duration((p_args ->> 'hold')::bigint));
        when 'release' then
          reply := booking.release(a, p_id);
        when 'edit' then
          reply := booking.edit(a, p_id, p_version, p_args ->> 'title', p_args ->> 'owner', p_args ->> 'metadata');
        when 'cancel_series' then
          reply := booking.cancel_series(a, p_id, p_version);
        when 'move_series' then
          reply := booking.move_series(a, p_id, p_version, booking.duration((p_args ->> 'shift')::bigint), p_args ->> 'zone',
            booking.duration((p_args ->> 'length')::bigint), booking.names(p_args -> 'rooms'));
        when 'swap' then
          reply := booking.swap(a, p_id, p_version, (p_args ->> 'id')::bigint, (p_args ->> 'version')::integer,
            (p_args ->> 'rooms')::boolean, (p_args ->> 'times')::boolean);
        when 'define_pool' then
          perform booking.define_pool(a, p_args ->> 'name', booking.names(p_args -> 'rooms'));
        when 'repair' then
          reply := booking.repair(a);
        else
          raise undefined_function using message = format('this schema has no action "%s"', p_action);
      end case;
      exit;
    exception
      when sqlstate 'BK001' then
        return sqlerrm;
      when sqlstate 'BK002' then
        a.lost := a.lost || sqlerrm;
      when sqlstate 'BK003' then
        a.contested := a.contested || sqlerrm;
      when lock_not_available or query_canceled then
        if not booking.timed_out(sqlstate, timeout_due) then
          raise;
        elsif a.deadline is null or clock_timestamp() >= a.deadline then
          return json_build_object('refused', 'busy');
        end if;
    end;
  end loop;

  if a.deadline is not null then
    perform set_config('lock_timeout', callers_timeout, true);
  end if;
  return json_build_object('ok', reply);
end $$;
