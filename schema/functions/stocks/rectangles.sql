-- Storing rectangles.
--
-- Rectangles have no order in which all writers could take them. Instead, nobody who holds one waits
-- for another as long as deadlock_timeout, and they go in before rooms. So a cycle of waits is broken
-- before the server would look for a deadlock.
--
-- Places are alike, so a rectangle that is lost to a rival's commit is replaced, and the rest are kept.
-- What a large booking has stored is safe from small ones, so they cannot starve it unless they outlast its waits.

-- Stores rectangles, waiting for any open transaction that overlaps one. Returns those that it has lost.
create function fn.store_rectangles(c fn.caller, rectangles fn.rectangle[], new_ids bigint[])
returns fn.rectangle[] language plpgsql as $$
declare
  as_of constant timestamptz := fn.clock(c.frozen_now);
  won   record;
begin
  with stored as (
    insert into booking.reservation_stock (
      tenant, stock, reservation_id, version, first_place, end_place, starts_at, ends_at, live_from, held_until)
    select fn.tenant_of(c.tenant, tenant), stock, fn.stored_id(reservation_id, draft_number, new_ids),
      version, first_place, end_place, starts_at, ends_at, coalesce(live_from, fn.lifetime_start(as_of, held_until)), held_until
    from unnest(rectangles)
    on conflict on constraint no_oversale do nothing
    returning coalesce(reservation_id, 0) as id, first_place, starts_at)
  select array_agg(id) as ids, array_agg(first_place) as places, array_agg(starts_at) as starts into won from stored;
  if coalesce(cardinality(won.ids), 0) = coalesce(cardinality(rectangles), 0) then
    return null;
  end if;
  return (
    select array_agg(x) from unnest(rectangles) x
    where (coalesce(fn.stored_id(reservation_id, draft_number, new_ids), 0), first_place, starts_at)
      not in (select * from unnest(won.ids, won.places, won.starts)));
end $$;

-- Stores other places for lost rectangles, or else the call tries again. Those of one range share a stitch. Returns those that it loses in turn.
create function fn.replace_rectangles(c fn.caller, lost fn.rectangle[], new_ids bigint[])
returns fn.rectangle[] language plpgsql as $$
declare
  needs      fn.need[];
  need       fn.need;
  s          booking.stock;
  others     fn.rectangle[];
  lost_again fn.rectangle[];
begin
  for needs in
    select array_agg(fn.need_like(x, starts_at, ends_at) order by held_until) from unnest(lost) x group by tenant, stock, starts_at, ends_at
  loop
    need := needs[1];
    select * into s from booking.stock where tenant = need.tenant and name = need.stock;
    others := case when found then
      fn.stitch(needs, s, fn.find_gaps(need, s, fn.lifetime_start(fn.clock(c.frozen_now), need.held_until), null, c.wait)) end;
    if others is null then
      perform fn.try_again(fn.refusal('busy', json_build_object('stock', need.stock)));
    end if;
    lost_again := lost_again || fn.store_rectangles(c, others, new_ids);
  end loop;
  return lost_again;
end $$;

-- Waits for the rivals of each rectangle in turn, holding none, so that the server can find a deadlock.
create function fn.await_rectangles(c fn.caller, rectangles fn.rectangle[], new_ids bigint[])
returns void language plpgsql as $$
declare
  x fn.rectangle;
begin
  perform fn.limit_wait(c.wait, 'chosen');
  foreach x in array rectangles loop
    begin
      perform fn.store_rectangles(c, array[x], new_ids);
      raise sqlstate 'BK003';
    exception when sqlstate 'BK003' then
      null;
    end;
  end loop;
end $$;

-- A stock that has been deleted since its places were chosen has no ceiling to refuse them. Once they
-- are stored it cannot be deleted. An old snapshot still shows it, and there the lock raises 40001.
create function fn.require_stock_kept(p_tenant text, p_stock text) returns void
language plpgsql as $$
begin
  if fn.snapshot_may_be_stale() then
    perform from booking.stock where tenant = p_tenant and name = p_stock and xmax <> 0 for key share;
  elsif not exists (select from booking.stock where tenant = p_tenant and name = p_stock) then
    perform fn.try_again(fn.refusal('unknown_stock', json_build_object('stock', p_stock)));
  end if;
end $$;

-- Stores rectangles, or others in the place of those that it loses.
create function fn.insert_rectangles(c fn.caller, rectangles fn.rectangle[], new_ids bigint[])
returns void language plpgsql as $$
declare
  lost     fn.rectangle[];
  x        fn.rectangle;
  previous fn.rectangle;
begin
  if fn.looks_for_deadlock(c.wait) then
    perform fn.await_rectangles(c, rectangles, new_ids);
  end if;
  perform fn.limit_wait(c.wait, 'holding');
  lost := fn.store_rectangles(c, rectangles, new_ids);
  while lost is not null loop
    c.wait := fn.after_setback(c.wait, 'loss', null, clock_timestamp());
    perform fn.refuse_with(fn.final_refusal(c.wait, about, fn.refusal('busy', about))) from json_build_object('stock', lost[1].stock) about;
    perform fn.limit_wait(c.wait, 'holding');
    lost := fn.replace_rectangles(c, lost, new_ids);
  end loop;

  foreach x in array rectangles loop
    continue when x.stock = previous.stock and x.tenant = previous.tenant;
    perform fn.require_stock_kept(x.tenant, x.stock);
    previous := x;
  end loop;
  if fn.looks_for_deadlock(c.wait) then  -- for the rooms that follow
    perform fn.limit_wait(c.wait, 'chosen');
  end if;
end $$;

create function fn.delete_rectangles(p_tenant text, p_ids bigint[]) returns void
language plpgsql as $$
begin
  delete from booking.reservation_stock where tenant = p_tenant and reservation_id = any (p_ids);
end $$;
