-- Deleting for good. The foreign keys take a reservation's room rows, rectangles and history
-- with it, and a rival for its time waits for the commit, as after a cancel.

-- Removes from a notice all that may be personal.
create function fn.blank_notice(p_tenant text, p_seq bigint) returns void
language plpgsql as $$
begin
  update booking.outbox set title = '', owner = '', ref = null, metadata = null where tenant = p_tenant and seq = p_seq;
end $$;

create function fn.is_blank(notice anyelement) returns boolean
language sql immutable as $$
  select notice.title = '' and notice.owner = '' and notice.ref is null and notice.metadata is null
$$;

-- The reservations must be locked. Readers of the outbox last heard of some as live, and are told.
-- Their notices lose what may be personal, also where an open drain has them, as that may roll back.
create function fn.delete_reservations(c fn.caller, doomed fn.draft[]) returns void
language plpgsql as $$
declare
  r      fn.draft;
  notice bigint;
begin
  if booking.outbox_is_on() then
    perform fn.end_all(
      c, array(select d from unnest(doomed) d where cancelled_at is null), 'deleted', fn.clock(c.frozen_now));
  end if;
  foreach r in array doomed loop
    -- The order keeps the planner to outbox_by_reservation. Without it, PostgreSQL 18 may go through the whole primary key.
    for notice in select seq from booking.outbox where tenant = c.tenant and reservation_id = r.id and version > 0 order by version loop
      perform fn.blank_notice(c.tenant, notice);
    end loop;
    delete from booking.reservation where tenant = c.tenant and id = r.id;
  end loop;
end $$;

create function fn.do_delete(c fn.caller, o fn.delete) returns json
language plpgsql as $$
begin
  perform fn.delete_reservations(c, array[fn.lock_reservation(c.tenant, o.id)]);
  return null;
end $$;

-- Deletes a batch of an owner's reservations, and returns how many.
create function fn.do_delete_owner(c fn.caller, o fn.delete_owner) returns json
language plpgsql as $$
declare
  ids    constant bigint[] := array(
    select id from booking.reservation where tenant = c.tenant and owner = o.owner and owner <> ''
    order by booking.span(starts_at, ends_at), starts_at, id limit o.batch_size);
  locked constant fn.draft[] := fn.lock_reservations(c.tenant, ids);
  notice bigint;
begin
  -- Whoever held those locks may have deleted some, or given them another owner.
  if cardinality(ids) > (
    select count(*) from unnest(ids) wanted, lateral (select owner from booking.reservation where tenant = c.tenant and id = wanted offset 0) r
    where r.owner = o.owner)
  then
    perform fn.try_again(fn.refusal('busy', fn.id_facts(ids[1])));
  end if;
  perform fn.delete_reservations(c, locked);
  if ids = '{}' then
    perform fn.delete_sources_of(c.tenant, o.owner);
    -- Purged or edited ones may have left notices. These are taken in the order of delete_reservations, so the two cannot deadlock.
    for notice in
      select seq from booking.outbox n
      where tenant = c.tenant and owner = o.owner and not exists (
        select from booking.reservation where tenant = c.tenant and id = n.reservation_id and (owner = o.owner) is true)
      order by reservation_id, version
    loop
      perform fn.blank_notice(c.tenant, notice);
    end loop;
  end if;
  return to_json(cardinality(locked));
end $$;

-- Deletes a batch of the tenant's reservations, then stocks, then pools, and returns how many.
--
-- It locks as Sync and do_delete_owner do: sources, reservations, the sources' events, and last notices, in the order of their reservations.
create function fn.do_delete_tenant(c fn.caller, o fn.delete_tenant) returns json
language plpgsql as $$
declare
  ids     constant bigint[] := array(select id from booking.reservation where tenant = c.tenant limit o.batch_size);
  is_last constant boolean := cardinality(ids) < o.batch_size;
  stocks  text[];
  locked  fn.draft[];
  deleted bigint;
  doomed  text;
  notice  bigint;
begin
  if is_last then
    delete from booking.sync_source where tenant = c.tenant;
  end if;
  -- Whoever has a stock's row may wait for its rectangles, so the stocks are locked before the reservations.
  stocks := array(select name from booking.stock where tenant = c.tenant order by name limit o.batch_size - cardinality(ids) for no key update);
  locked := fn.lock_reservations(c.tenant, ids);
  deleted := cardinality(locked);
  if deleted < cardinality(ids) then  -- another call has deleted some, and a short batch would mean that nothing is left
    perform fn.try_again(fn.refusal('busy', fn.id_facts(ids[1])));
  end if;
  foreach doomed in array stocks loop
    perform fn.delete_allotments(c.tenant, doomed);
  end loop;
  if is_last then
    delete from booking.sync_event where tenant = c.tenant and starts_at < ends_at;
    -- Purged reservations may have left notices too.
    for notice in select seq from booking.outbox n where tenant = c.tenant and not fn.is_blank(n) order by reservation_id, version loop
      perform fn.blank_notice(c.tenant, notice);
    end loop;
  end if;
  perform fn.delete_reservations(c, locked);
  foreach doomed in array stocks loop
    perform fn.delete_stock_rows(c.tenant, doomed);
    deleted := deleted + 1;
  end loop;
  for doomed in select name from booking.pool where tenant = c.tenant order by name limit o.batch_size - deleted loop
    delete from booking.pool where tenant = c.tenant and name = doomed;
    deleted := deleted + 1;
  end loop;
  return to_json(deleted);
end $$;

-- Whether a call without a tenant would find nothing to work on, while a tenant has a reservation with the owner, or one
-- that ended before the given time.
create function fn.only_tenants_have(p_owner text, before timestamptz, as_of timestamptz) returns boolean
language plpgsql stable set plan_cache_mode = force_custom_plan as $$
begin
  if (select id from booking.reservation where tenant = '' order by tenant, id limit 1) is not null
    or exists (select from booking.stock where tenant = '')
    or exists (select from booking.sync_source where tenant = '')
    or exists (select from booking.outbox where tenant = '')
  then
    return false;
  end if;
  return exists (
    select id from booking.reservation  -- Citus cannot gather rows without columns from its workers
    where owner = p_owner or cancelled_at < before or ends_at < before and ends_at < as_of and cancelled_at is null and held_until is null);
end $$;

create function fn.tenant_forgotten(which text) returns json
language sql stable as $$
  select fn.refusal('invalid', json_build_object('field', 'tenant', 'reason',
    'is not set, and only tenants have reservations ' || which || '; make the call on Store.For of each tenant'))
$$;
