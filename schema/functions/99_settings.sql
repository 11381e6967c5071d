-- Whether Citus has distributed the tables. There, INSERT ... SELECT counts the
-- rows that ON CONFLICT skipped as inserted, so rooms must be taken one by one.
-- The planner folds this constant away, so a single server pays nothing for it.
do $$
declare
  distributed boolean := false;
begin
  if exists (select from pg_extension where extname = 'citus') then
    distributed := exists (
      select from pg_dist_partition join pg_class c on c.oid = logicalrelid join pg_namespace n on n.oid = relnamespace
      where nspname = 'booking' and relname = 'reservation_room');
  end if;
  execute format($f$create or replace function booking.distributed() returns boolean
    language sql immutable as 'select %s'$f$, distributed::text);
end $$;

-- Planner settings for the functions that Go calls, and so for all that they call.
--
-- Each query here has one right plan, an index scan, and a connection keeps its
-- plan for as long as it lives. Left alone the planner would choose a
-- sequential scan while the tables are empty and keep it as they grow, or plan
-- afresh on every call, which costs more than the query. Citus, though, needs
-- the tenant's value to plan most queries.
do $$
declare
  entry regprocedure;
begin
  for entry in
    select p.oid from pg_proc p join pg_namespace n on n.oid = p.pronamespace
    where n.nspname = 'booking' and p.proname ~ '^(book|change|get|history|free|free_rooms|list|reap|purge)_v\d+$'
  loop
    execute format('alter function %s set enable_seqscan = off set enable_bitmapscan = off '
      'set plan_cache_mode = %s set jit = off',
      entry, case when booking.distributed() then 'auto' else 'force_generic_plan' end);
  end loop;
end $$;
