-- Version 4. No table is rewritten, and no index is rebuilt.

-- Locks the tables that this migration changes, and rewrites the policy that the manual used to give. That policy matches
-- the tenant '' on a connection that has had app.tenant set in an earlier transaction.
--
-- Running calls take their locks in no fixed order, so holding one while waiting long for another could deadlock. Each try
-- therefore waits briefly, and gives up what it has taken if it fails. The next try starts with the table that this one
-- could not get, as the calls that hold it were probably waiting for one of the others. The first tries are the shortest,
-- so that there can be many. Together they last as long as lock_timeout.
do $$
declare
  tables     constant text[] := '{reservation,reservation_room,reservation_stock,past_version,pool,stock,allotment,outbox}';
  old_policy constant text := $q$(tenant = current_setting('app.tenant'::text))$q$;
  protected  constant boolean := exists (select from pg_tables where schemaname = 'booking' and tablename = any (tables) and rowsecurity);
  patience   constant text := current_setting('lock_timeout');
  began      constant timestamptz := clock_timestamp();
  wanted     text[] := array(
    select tablename from pg_tables where schemaname = 'booking' and tablename = any (tables) and (
      tablename = 'stock'
      or protected and not rowsecurity  -- see install/access.sql
      or tablename in (select tablename from pg_policies where schemaname = 'booking' and qual = old_policy))
    order by tablename);
  locking    text := wanted[1];
  p          record;
begin
  loop
    begin
      perform set_config('lock_timeout', least(5 + extract(epoch from clock_timestamp() - began) * 100, 200)::integer || ' ms', true);
      alter view booking.drift reset (security_barrier);  -- locks the view alone, where LOCK would take its tables too
      foreach locking in array wanted loop
        execute format('lock table %I.%I', 'booking', locking);
      end loop;
      exit;
    exception when lock_not_available then
      if clock_timestamp() > began + nullif(patience, '0')::interval then
        raise;
      end if;
      wanted := locking || array_remove(wanted, locking);
    end;
  end loop;
  perform set_config('lock_timeout', patience, true);

  for p in select * from pg_policies where schemaname = 'booking' and tablename = any (tables) and qual = old_policy loop
    execute format($f$alter policy %I on %I.%I using (
      tenant = current_setting(case current_setting('app.tenant') when '' then 'app.tenant is not set' else 'app.tenant' end))$f$,
      p.policyname, 'booking', p.tablename);
  end loop;
end $$;

alter table booking.stock alter places set default 0, add column stops tstzmultirange not null default '{}';
create index stock_stopped on booking.stock (tenant) where not isempty(stops);

create table booking.sync_source (
  synced_at    timestamptz not null,
  purged_until timestamptz,
  tenant       text collate "C" not null,
  name         text collate "C" not null,
  room         text collate "C" not null,
  stock        text collate "C" not null,

  constraint sync_source_pkey primary key (tenant, name, room, stock)
);

create table booking.sync_event (
  starts_at     timestamptz not null,
  ends_at       timestamptz not null,
  missing_since timestamptz,
  placed_until  timestamptz,
  ref           text collate "C" not null,
  tenant        text collate "C" not null,
  name          text collate "C" not null,
  room          text collate "C" not null,
  stock         text collate "C" not null,
  title_digest  text not null,
  reservations  bigint[] not null,
  owed          tstzmultirange,
  feed_ref      text,

  constraint sync_event_pkey primary key (ref, tenant, name, room, stock)
);
create index sync_event_by_end on booking.sync_event (tenant, name, room, stock, ends_at) where starts_at < ends_at;

do $$
begin
  if booking.distributed() then  -- see citus.sql
    alter table booking.sync_source alter tenant type text collate "default";
    alter table booking.sync_event alter tenant type text collate "default";
    perform create_distributed_table(format('%I.sync_source', 'booking'), 'tenant', colocate_with => format('%I.reservation', 'booking'));
    perform create_distributed_table(format('%I.sync_event', 'booking'), 'tenant', colocate_with => format('%I.reservation', 'booking'));
  end if;
  -- Sync used to keep the time of an empty download as a pool. One that a policy hides here stays, and does no harm.
  if not row_security_active(format('%I.pool', 'booking')) then
    delete from booking.pool where name ~ '^ical:empty since/[0-9a-f]{32}$';
  end if;
end $$;

-- For Verify, which any role may run.
grant select on sequence booking.reservation_id_seq, booking.reservation_stock_id_seq, booking.outbox_seq_seq to public;

-- The view now runs with its reader's rights. It calls no function, as those come and go with each version.
create or replace view booking.drift with (security_invoker) as
with of_rooms as materialized (  -- Citus can plan each half, but not the two as one
  select coalesce(r.tenant, rr.tenant) as tenant, coalesce(r.id, rr.reservation_id) as reservation_id, rr.room
  from booking.reservation r
  full join booking.reservation_room rr on rr.tenant = r.tenant and rr.reservation_id = r.id
  where (rr.room is not null or r.stock is null) and (rr.starts_at, rr.ends_at, rr.held_until, rr.active) is distinct from (
    r.starts_at - coalesce((r.room_buffers -> rr.room ->> 'before')::bigint * interval '1 microsecond', r.buffer_before),
    r.ends_at + coalesce((r.room_buffers -> rr.room ->> 'after')::bigint * interval '1 microsecond', r.buffer_after),
    r.held_until,
    r.cancelled_at is null)
), of_stocks as materialized (
  select tenant, reservation_id, stock from (
    select tenant, id as reservation_id, stock, held_until,
      unnest(array[starts_at - buffer_before, ends_at + buffer_after]) as instant,
      unnest(array[coalesce(quantity, 0), -coalesce(quantity, 0)]) as change
    from booking.reservation where stock is not null and cancelled_at is null
    union all
    select tenant, reservation_id, stock, held_until,
      unnest(array[starts_at, ends_at]), unnest(array[first_place - end_place, end_place - first_place])
    from booking.reservation_stock where reservation_id is not null) changes
  group by tenant, reservation_id, stock, held_until, instant having sum(change) <> 0
)
select tenant collate "C" as tenant, reservation_id, room collate "C" as room, null::text collate "C" as stock from of_rooms
union all
select tenant collate "C", reservation_id, null, min(stock) collate "C" from of_stocks group by tenant, reservation_id;
