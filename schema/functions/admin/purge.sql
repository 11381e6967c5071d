-- Deleting reservations that have ended, in batches. A batch goes on from the place that the last one reached, so that
-- it does not try again what that one had to keep.

-- Whether a table of the application's has a foreign key to one of ours.
create function fn.has_outside_keys() returns boolean
language plpgsql stable set enable_seqscan = on as $$
declare
  ours constant oid[] := array(
    select c.oid from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = 'booking' and relname = any (fn.tables()));
begin
  return exists (select from pg_constraint where confrelid = any (ours) and conrelid <> all (ours));
end $$;

-- Whether the application's foreign keys let a locked reservation go. It tries, and takes the deletion back:
-- a subtransaction that is kept for each reservation would slow the whole server.
-- Under a deferred key, each try runs the checks of the transaction's earlier deletions again. Deleting only
-- after all the tries would avoid that, but a try has to see those deletions, as one row may refer to several reservations.
create function fn.can_be_deleted(p_tenant text, p_id bigint) returns boolean
language plpgsql as $$
begin
  set constraints all immediate;
  delete from booking.reservation where tenant = p_tenant and id = p_id;
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    return true;
  when integrity_constraint_violation then
    return false;
end $$;

-- Deletes up to so many of the reservations that come after a place, and returns the last place that it has looked at.
-- They were cancelled before one instant, or their time ended before the cutoff. An expired hold is left until Reap has
-- returned it to the application.
--
-- Without sorts, only the reservations that were cancelled at one instant are put in order, and not all that are left.
create function fn.purge_after(p_tenant text, before timestamptz, cutoff timestamptz, most bigint, last fn.purge_place)
returns fn.purge_batch language plpgsql set enable_sort = off as $$
declare
  referenced   constant boolean := fn.has_outside_keys();
  place        fn.purge_place := last;
  purged       bigint := 0;
  ended        record;
  keyed_series bigint;
begin
  for ended in
    (select -1 as span, cancelled_at as instant, id, version from booking.reservation
     where last.span < 0 and tenant = p_tenant and cancelled_at >= last.instant and cancelled_at < before
       and ((cancelled_at, id) > (last.instant, last.id) and (series_skipped is not null or not last.keys_only)) is true
     order by cancelled_at, id)
    union all
    select s.span, r.* from (
      select span, case span when last.span then last.instant else '-infinity' end as since from fn.spans() span where span >= last.span offset 0
    ) s, lateral (
      select starts_at, id, version from booking.reservation r
      where tenant = p_tenant and booking.span(starts_at, ends_at) = s.span and (starts_at, id) > (since, last.id) and starts_at < cutoff
        and ends_at < cutoff and (stock is null or ends_at + buffer_after < cutoff)
        and cancelled_at is null and held_until is null and (series_skipped is not null or not last.keys_only)
        and cutoff > all (select ends_at from booking.reservation_room where tenant = p_tenant and reservation_id = r.id)
      order by starts_at, id) r
  loop
    place := row(place.keys_only, place.has_left_a_key, ended.span, ended.instant, ended.id);
    select case when series_skipped is not null then series_id end into keyed_series from booking.reservation
    where tenant = p_tenant and id = ended.id and version = ended.version for update skip locked;
    continue when not found;
    -- A series keeps its key for as long as it has other dates.
    if keyed_series is not null and exists (select from booking.reservation where tenant = p_tenant and series_id = keyed_series and id <> ended.id) then
      place.has_left_a_key := true;
      continue;
    end if;
    continue when referenced and not fn.can_be_deleted(p_tenant, ended.id);
    delete from booking.reservation where tenant = p_tenant and id = ended.id;
    purged := purged + 1;
    exit when purged = most;
  end loop;
  return row(purged, place);
end $$;

create function fn.first_purge_place(keys_only boolean) returns fn.purge_place
language sql stable as $$
  select row(keys_only, false, -1, '-infinity', 0)::fn.purge_place
$$;
