-- Cancelling. The room rows stay, as the record of which rooms a reservation had,
-- and the constraint ignores them. Rectangles go. A rival for that time waits for the commit.

-- Ends locked reservations. An expiry is dated at the deadline. A hold counts as cancelled only if
-- it ended before its deadline, so one that is cancelled later is dated at its last instant.
create function fn.end_all(
  c fn.caller, p_reservations fn.draft[], p_event text, p_as_of timestamptz)
returns void language plpgsql as $$
declare
  r     fn.draft;
  ended fn.draft[] := '{}'::fn.draft[];
  ids   bigint[] := '{}'::bigint[];
  stock text;
begin
  foreach r in array p_reservations loop
    r.cancelled_at := case p_event when 'expired' then r.held_until when 'deleted' then p_as_of else fn.lifetime_start(p_as_of, r.held_until) end;
    ended := ended || r;
    ids := ids || r.id;
    stock := coalesce(stock, r.stock);
  end loop;
  perform fn.save_versions(c, ended, p_event, p_as_of);
  update booking.reservation_room set active = false where tenant = c.tenant and reservation_id = any (ids);
  if stock is not null then
    perform fn.delete_rectangles(c.tenant, ids);
  end if;
  perform fn.file_notices(c.tenant, ids, p_as_of);
end $$;
