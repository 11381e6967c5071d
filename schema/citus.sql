-- Distributes the schema over a Citus cluster, by tenant.
--
-- With the tenant in every key and constraint, one shard holds all the rows that
-- no_overlap has to compare. A tenant's call is sent whole to the worker that has
-- that shard, and waits and rolls back there as it does on a single server.
--
-- This can be run again. install/citus.sql must follow it.

-- A transaction that changes tables and functions may use only one connection to each worker.
select set_config('citus.multi_shard_modify_mode', 'sequential', true);

do $$
declare
  prefix text := format('%I.', 'booking');
  drift  text := pg_get_viewdef(prefix || 'drift');
  report text := pg_get_viewdef(prefix || 'reservation_view');
  name   text;
begin
  if booking.distributed() then
    return;
  end if;

  -- In a delegated call Citus requires each query's tenant to equal the argument,
  -- in collation too. The views must let go of the columns, and drift keep its grants.
  drop view booking.reservation_view;
  create or replace view booking.drift as
    select '' collate "C" as tenant, 0::bigint as reservation_id, '' collate "C" as room, '' collate "C" as stock;

  foreach name in array fn.tables() loop
    execute format('alter table %s alter tenant type text collate "default"', prefix || name);
  end loop;
  -- Citus can enforce a key only if the tenant is in it.
  alter table booking.reservation drop constraint reservation_pkey, add primary key (id, tenant);
  alter table booking.reservation_room drop constraint reservation_room_pkey, add primary key (reservation_id, room, version, tenant);

  foreach name in array fn.tables() loop
    perform create_distributed_table(prefix || name, 'tenant', colocate_with => case name when 'reservation' then 'default' else prefix || 'reservation' end);
  end loop;
  execute 'create or replace view booking.drift with (security_invoker) as ' || drift;
  execute format('create view %sreservation_view with (security_invoker) as %s', prefix, report);
  grant select on booking.reservation_view to public;

  -- The rows are on the workers now. The coordinator's copies would only go stale.
  foreach name in array fn.tables() loop
    perform truncate_local_data_after_distributing_table(prefix || name);
  end loop;

  create or replace function booking.distributed() returns boolean language sql immutable as 'select true';
  execute pg_get_functiondef(format('%I.outbox_is_on()', 'booking')::regprocedure);  -- sends it to the workers
end $$;
