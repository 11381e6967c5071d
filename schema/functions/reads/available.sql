-- Whether a request could be booked, without booking it.
--
-- These call the functions with which a write looks before it refuses: open_free_rooms and next_group for rooms, and
-- capacity_left and allotment_left for a stock. They leave out only what concerns open transactions: marks, probes and locks.

-- Whether at least the wanted number of the given rooms are free for r, apart from those to avoid.
create function fn.has_free_rooms(r fn.draft, candidates text[], avoid text[], wanted integer, as_of timestamptz) returns boolean
language plpgsql stable as $$
declare
  free refcursor := fn.open_free_rooms(r, candidates, avoid, '{}'::bigint[], as_of);
begin
  move relative wanted from free;
  close free;
  return found;
end $$;

create function fn.could_pick(r fn.draft, wish fn.wish, as_of timestamptz) returns boolean
language plpgsql stable as $$
declare
  candidates constant text[] := fn.rooms_named(r.tenant, wish.pool, wish.among);
begin
  if candidates is null then
    perform fn.refuse('unknown_pool', json_build_object('pool', wish.pool));
  elsif wish.group_list is null then
    return fn.has_free_rooms(r, candidates, wish."with", wish.count, as_of);
  end if;
  return fn.next_group(wish.group_list, fn.flags_of(fn.all_free_rooms(r, candidates, null, '{}'::bigint[], as_of), candidates), 0) is not null;
end $$;

-- The most of a stock that could be sold throughout a need.
create function fn.quantity_left(need fn.need, s booking.stock, as_of timestamptz, ignore_allotments boolean) returns integer
language plpgsql stable as $$
declare
  limits constant fn.allotment[] := case when not ignore_allotments then fn.limits_of(need) end;
begin
  return least((fn.capacity_left(need, s, as_of, null)).quantity,
    (fn.allotment_left(need, limits, array[need.reservation_id], as_of, null)).quantity);
end $$;

-- Whether a request could be booked. If its series, stock or pool does not exist, it refuses, even if the answer
-- would be no anyway.
create function fn.could_book(c fn.caller, r fn.draft, wish fn.wish, as_of timestamptz) returns boolean
language plpgsql stable as $$
declare
  s    booking.stock;
  fits boolean := true;
begin
  if r.series_id > 0 then
    perform from booking.reservation where tenant = c.tenant and series_id = r.series_id limit 1;
    if not found then
      perform fn.refuse('not_found', json_build_object('series', r.series_id));
    end if;
  end if;
  if fn.picks(wish) then
    fits := fn.could_pick(r, wish, as_of);
  end if;
  if r.stock is not null then
    select * into s from booking.stock where tenant = c.tenant and name = r.stock;
    if not found then
      perform fn.refuse('unknown_stock', json_build_object('stock', r.stock));
    end if;
    fits := fits and r.quantity <= fn.quantity_left(fn.need_of(r), s, as_of, c.ignore_allotments);
  end if;
  return fits and (wish."with" is null or fn.has_free_rooms(r, wish."with", null, cardinality(wish."with"), as_of));
end $$;
