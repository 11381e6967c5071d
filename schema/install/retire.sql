-- The previous version's functions stay, for a rolling deploy and a rollback. Older ones are dropped, and then their types.
do $$
declare
  ours    constant oid := (select oid from pg_namespace where nspname = 'booking');
  objects record;
begin
  for objects in
    select kind, string_agg(name, ', ') as names from (
      select 'function', oid::regprocedure::text, obj_description(oid, 'pg_proc') from pg_proc where pronamespace = ours
      union all
      select 'type', oid::regtype::text, obj_description(oid, 'pg_type') from pg_type where typnamespace = ours
    ) labelled (kind, name, label)
    where substring(label from '^Part of version (\d+) of the booking library$')::integer < {{version}} - 1
    group by kind order by kind
  loop
    execute format('drop %s %s', objects.kind, objects.names);
  end loop;
end $$;
