-- Sends a version's functions to the workers, if Citus has distributed the tables. This ends every migration, and citus.sql.
--
-- In a delegated call Citus requires each query's tenant to equal the argument, in
-- collation too. A function's text parameters all take the collation of its
-- arguments, so a call that passes a name beside the tenant says collate "default".
do $$
declare
  f record;
begin
  if not booking.distributed() then
    return;
  end if;
  -- Entry points come last, as a worker checks the body of a function that is delegated.
  for f in
    select oid::regprocedure as name, prorettype = pg_typeof(null::fn.reply) as is_entry, proargnames[1] = 'p_tenant' as has_tenant, proconfig
    from pg_proc where pronamespace = (select oid from pg_namespace where nspname = 'booking') and proname = any ('{{functions}}')
    order by is_entry
  loop
    execute pg_get_functiondef(f.name);  -- Citus sends a function on when it is replaced
    -- Citus needs the tenant's value to plan most queries, and can delegate an entry
    -- point only if the planner has not inlined it, which any setting prevents. A
    -- query may call live_rows, which reads the same tenant's shard.
    if f.is_entry or 'plan_cache_mode=force_generic_plan' = any (f.proconfig) then
      execute format('alter function %s set plan_cache_mode = auto set citus.allow_nested_distributed_execution = on', f.name);
    end if;
    -- A call for one tenant runs on that tenant's worker, even inside the caller's transaction.
    if f.is_entry and f.has_tenant then
      perform create_distributed_function(f.name, 'p_tenant', colocate_with => format('%I.reservation', 'booking'), force_delegation => true);
    end if;
  end loop;
end $$;
