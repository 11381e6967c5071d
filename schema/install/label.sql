-- Labels each of this version's types and functions, so that a later migration can tell them from the application's own.
-- They also get the tables' owner, as a member of that role may be migrating.
do $$
declare
  ours   constant oid := (select oid from pg_namespace where nspname = 'booking');
  label  constant text := 'Part of version {{version}} of the booking library';
  owner  constant text := coalesce((  -- only a superuser can give anything to a role that may not create it
    select tableowner from pg_tables where schemaname = 'booking' and tablename = 'reservation'
      and (has_schema_privilege(tableowner, 'booking', 'create') or (select rolsuper from pg_roles where rolname = current_user))), current_user);
  object text;
begin
  for object in
    select 'function ' || oid::regprocedure from pg_proc where pronamespace = ours and proname = any ('{{functions}}')
    union all
    select 'type ' || oid::regtype from pg_type where typnamespace = ours and typname = any ('{{types}}')
  loop
    execute format('comment on %s is %L', object, label);
    continue when owner = current_user;
    execute format('alter %s owner to %I', object, owner);
  end loop;
end $$;
