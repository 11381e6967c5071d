-- Moving one reservation.
--
-- A move inserts its new claims before it gives up its old rows. It therefore never
-- waits while a rival waits for what it has given up, and two moves into each
-- other's time are both refused rather than deadlocked.

-- Deletes a locked reservation's rectangles, which keep rivals out until the commit, and returns them as those of its draft.
create function fn.lift_rectangles(p_tenant text, r fn.draft) returns fn.rectangle[]
language plpgsql as $$
declare
  need       fn.need := fn.need_of(r);
  old        record;
  rectangles fn.rectangle[];
begin
  for old in
    delete from booking.reservation_stock where tenant = p_tenant and reservation_id = r.id returning first_place, end_place, starts_at, ends_at
  loop
    need.starts_at := old.starts_at;
    rectangles := rectangles || fn.rectangle_for(need, old.first_place, old.end_place, old.ends_at);
  end loop;
  return rectangles;
end $$;

-- Saves locked reservations as their next versions, with these rectangles, and these claims in place of their room rows.
create function fn.retake(
  c fn.caller, changed fn.draft[], rectangles fn.rectangle[], claims fn.claim[], picked boolean,
  event text, as_of timestamptz)
returns void language plpgsql as $$
declare
  r fn.draft;
begin
  if rectangles is not null then
    perform fn.insert_rectangles(c, rectangles, null);
  end if;
  perform fn.save_versions(c, changed, event, as_of);
  if cardinality(claims) > 0 then
    perform fn.claim_rooms(c, claims, null, picked);
  end if;
  foreach r in array changed loop
    delete from booking.reservation_room where tenant = c.tenant and reservation_id = r.id and version <> r.version + 1;
  end loop;
  if booking.outbox_is_on() then
    perform fn.file_notices(c.tenant, array(select id from unnest(changed)), as_of);
  end if;
end $$;

-- A hold may expire during an attempt, as while its move waits for a rival. The call then tries again, and finds it expired.
create function fn.require_still_live(c fn.caller, first_deadline timestamptz) returns void
language plpgsql as $$
begin
  if first_deadline <= fn.clock(c.frozen_now) then
    perform fn.try_again(fn.refusal('hold_expired'));
  end if;
end $$;

-- What a move wants: the choice with its count filled in or, if it picks nothing, the rooms under "with".
create function fn.wish_of(r fn.draft, m fn.move) returns fn.wish
language plpgsql as $$
declare
  has  constant text[] := case when m.rooms is null then fn.require_rooms(r) end;
  wish fn.wish := m.choice;
begin
  if m.choice is null then
    wish."with" := coalesce(m.rooms, has);
  else
    wish.count := case when wish.group_list is null then coalesce(wish.count, 1) end;
  end if;
  return wish;
end $$;

-- The refusal of a move that has picked fewer rooms than r has, unless its count says that this is meant; otherwise null.
create function fn.refusal_to_drop_rooms(r fn.draft, m fn.move, rooms text[]) returns json
language sql stable as $$
  select case when (m.choice).count is null and cardinality(rooms) < cardinality(fn.rooms_of(r)) then
    fn.refusal('invalid', json_build_object('id', r.id, 'field', 'Count', 'reason', format(
      'is 0, and the move would drop some of the reservation''s %s rooms; name those to keep in With, or set Count to allow it', cardinality(fn.rooms_of(r)))))
  end
$$;

-- A live reservation as it is after a move.
create function fn.after_move(r fn.draft, m fn.move, wish fn.wish)
returns fn.draft language plpgsql as $$
begin
  if r.stock is null and (m.stock is not null or m.quantity is not null or m.rooms = '{}') then
    perform fn.refuse_invalid(r.id, case when m.stock is not null then 'Stock' when m.quantity is not null then 'Quantity' else 'NoRooms' end,
      'is set for a reservation without a stock');
  end if;
  r.stock := coalesce(m.stock, r.stock);
  r.quantity := coalesce(m.quantity, r.quantity);
  r.starts_at := coalesce(fn.instant(m.starts_at), r.starts_at);
  r.ends_at := coalesce(fn.instant(m.ends_at), r.ends_at);
  r.buffer_before := coalesce(fn.duration((m.buffer ->> 'before')::bigint), r.buffer_before);
  r.buffer_after := coalesce(fn.duration((m.buffer ->> 'after')::bigint), r.buffer_after);
  r.pool := coalesce(fn.pool_of(wish), r.pool);
  r.choice := case when m.rooms is not null then '{}' when r.held_until is not null then fn.choice_of(wish) end;
  return r;
end $$;

create function fn.do_move(c fn.caller, m fn.move) returns json
language plpgsql as $$
declare
  r       fn.draft := fn.lock_reservation(c.tenant, m.id);
  as_of   constant timestamptz := fn.clock(c.frozen_now);
  resells constant boolean := num_nonnulls(m.starts_at, m.stock, m.quantity, m.buffer) > 0;
  wish    fn.wish;
  rooms   text[];
  own     fn.rectangle[];
begin
  perform fn.require_live(r, m.version, as_of);
  wish := fn.wish_of(r, m);
  r := fn.after_move(r, m, wish);
  if not fn.picks(wish) then
    rooms := wish."with";
    perform fn.require_rooms_free(r, rooms, as_of);
  else
    rooms := fn.pick_rooms(c, r, wish, as_of);
    perform fn.refuse_with(fn.refusal_to_drop_rooms(r, m, rooms));
  end if;
  if r.stock is not null then
    if resells then
      perform fn.require_allowed(c, fn.need_of(r));
    end if;
    own := fn.lift_rectangles(c.tenant, r);
    if own is null or resells or (c.wait).losses > 0 then
      own := fn.require_places(c, fn.need_of(r));
    end if;
  end if;
  perform fn.retake(c, array[r], own, fn.claims_of(r, rooms, as_of), fn.picks(wish), 'moved', as_of);
  perform fn.require_still_live(c, r.held_until);
  return fn.reservation_json(c.tenant, r.id, as_of);
end $$;
