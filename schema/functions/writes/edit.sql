-- Editing touches no room row, so it waits for no booker and delays none.

create function fn.do_edit(c fn.caller, o fn.edit) returns json
language plpgsql as $$
declare
  r     fn.draft := fn.lock_reservation(c.tenant, o.id);
  as_of constant timestamptz := fn.clock(c.frozen_now);
begin
  perform fn.require_version(r, o.version);
  r.details.title := o.title;
  r.details.owner := o.owner;
  r.details.metadata := o.metadata;
  perform fn.save_versions(c, array[r], 'edited', as_of);
  perform fn.file_notices(c.tenant, array[r.id], as_of);
  return fn.reservation_json(c.tenant, r.id, as_of);
end $$;
