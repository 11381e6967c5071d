-- Editing touches no room row, so it waits for no booker and delays none.
-- A null argument keeps what is there, and empty metadata removes it.
create or replace function booking.edit(
  a booking.attempt, id bigint, version integer, title text, owner text, metadata text)
returns json language plpgsql as $$
declare
  old   booking.reservation := booking.lock(a, id);
  r     booking.reservation := old;
  as_of timestamptz := booking.clock(a.frozen_now);
begin
  perform booking.require_version(r, version);
  r.title := coalesce(title, r.title);
  r.owner := coalesce(owner, r.owner);
  if metadata is not null then
    r.metadata := nullif(metadata, '');
  end if;
  r := booking.save(old, r, 'edited', as_of);
  return booking.show(r, as_of);
end $$;
