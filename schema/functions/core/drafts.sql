-- Drafts: versions of reservations that are not stored yet. See draft in types.sql.

create function fn.new_draft(
  tenant text, starts_at bigint, ends_at bigint, details fn.details, stock text default null, quantity integer default null)
returns fn.draft language plpgsql stable as $$
declare
  r fn.draft;
begin
  r.number := 1;
  r.wish_number := 1;
  r.version := 0;
  r.tenant := tenant;
  r.starts_at := fn.instant(starts_at);
  r.ends_at := fn.instant(ends_at);
  r.stock := stock;
  r.quantity := quantity;
  r.buffer_before := fn.duration(coalesce(details.buffer_before, 0));
  r.buffer_after := fn.duration(coalesce(details.buffer_after, 0));
  if details.room_buffers is not null then  -- they can be too large to have twice
    r.room_buffers := details.room_buffers;
    details.room_buffers := null;
  end if;
  r.details := details;
  return r;
end $$;

-- The draft of a stored reservation's next version, with nothing changed yet.
create function fn.draft_of(r booking.reservation) returns fn.draft
language sql immutable as $$
  select row(1, null, r.id, r.version, r.last_event, r.tenant, r.starts_at, r.ends_at, r.buffer_before, r.buffer_after, r.room_buffers,
    r.held_until, r.cancelled_at, r.stock, r.quantity, r.pool, null, null, null, null, null, null, null, null)::fn.draft
$$;

-- The ID of a draft's reservation. Those of new reservations are in new_ids, by number, once they are stored.
create function fn.stored_id(id bigint, draft_number integer, new_ids bigint[]) returns bigint
language sql immutable as $$
  select coalesce(id, new_ids[draft_number])
$$;

-- The reservations whose time counts as free for a draft: its own, if it is stored.
create function fn.own_ids(r fn.draft) returns bigint[]
language sql immutable as $$
  select array_remove(array[r.id], null)
$$;
