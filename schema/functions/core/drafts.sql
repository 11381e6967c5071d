-- Drafts: versions of reservations that are not stored yet. See draft in types.sql.

create function fn.new_draft(
  tenant text, starts_at bigint, ends_at bigint, buffer_before bigint, buffer_after bigint, room_buffers jsonb,
  title text default '', owner text default '', metadata json default null, ref text default null,
  key text default null, digest text default null, sorted_digest text default null,
  stock text default null, quantity integer default null)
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
  r.buffer_before := fn.duration(buffer_before);
  r.buffer_after := fn.duration(buffer_after);
  r.room_buffers := room_buffers;
  r.title := title;
  r.owner := owner;
  r.metadata := metadata;
  r.ref := ref;
  r.stock := stock;
  r.quantity := quantity;
  if key is not null then
    r.idempotency_key := key;
    r.request_digest := digest;
    r.sorted_digest := sorted_digest;
  end if;
  return r;
end $$;

-- The draft of a stored reservation's next version, with nothing changed yet.
create function fn.draft_of(r booking.reservation) returns fn.draft
language sql immutable as $$
  select row(1, null, r.id, r.version, r.last_event, r.tenant, r.starts_at, r.ends_at, r.buffer_before, r.buffer_after, r.room_buffers,
    r.held_until, r.cancelled_at, r.stock, r.quantity, r.pool, r.title, r.owner, r.metadata,
    null, null, null, null, null, null, null, null, null, null)::fn.draft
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
