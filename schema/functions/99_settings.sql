-- Planner settings for the functions that Go calls, and so for all that they call.
--
-- Each query here has one right plan, an index scan, and a connection keeps its
-- plan for as long as it lives. Left alone the planner would choose a
-- sequential scan while the tables are empty and keep it as they grow, or plan
-- afresh on every call, which costs more than the query.
do $$
declare
  entry regprocedure;
begin
  for entry in
    select p.oid from pg_proc p join pg_namespace n on n.oid = p.pronamespace
    where n.nspname = 'booking' and p.proname ~ '^(book|change|get|history|free|free_rooms|list|reap|purge)_v\d+$'
  loop
    execute format('alter function %s set enable_seqscan = off set enable_bitmapscan = off '
      'set plan_cache_mode = force_generic_plan set jit = off', entry);
  end loop;
end $$;
