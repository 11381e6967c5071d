-- Ends every migration of the tables. It gives each new table the owner and the grants of an older one, and no others. And if
-- row-level security protects any table, it protects the rest with the same policies.
do $$
declare
  tables    constant text[] := '{{tables}}';
  protected constant text[] := array(
    select name from unnest(tables) with ordinality listed (name, rank) join pg_tables on schemaname = 'booking' and tablename = name
    where rowsecurity order by rank);
  owner     constant text := coalesce((  -- only a superuser can give anything to a role that may not create it
    select tableowner from pg_tables where schemaname = 'booking' and tablename = 'reservation'
      and (has_schema_privilege(tableowner, 'booking', 'create') or (select rolsuper from pg_roles where rolname = current_user))), current_user);
  added     record;
  p         record;
  exposed   text;
  model     text;
begin
  for added in
    select * from (values
      (2, 'stock', 'pool', false),
      (2, 'reservation_stock', 'reservation_room', false),
      (2, 'outbox', 'reservation_room', true),
      (3, 'allotment', 'reservation_stock', false),
      (4, 'sync_source', 'reservation_room', false),
      (4, 'sync_event', 'reservation_room', true)
    ) models (version, name, model, has_titles) where version between {{from}} and {{to}}
  loop
    execute format('alter table %I.%I owner to %I', 'booking', added.name, owner);  -- a member of that role may be migrating
    -- These come from default privileges.
    for p in select distinct grantee from pg_class, aclexplode(relacl) where oid = format('%I.%I', 'booking', added.name)::regclass and grantee <> relowner loop
      execute format('revoke all on %I.%I from %s', 'booking', added.name, case p.grantee when 0 then 'public' else p.grantee::regrole::text end);
    end loop;
    for p in select (aclexplode(relacl)).* from pg_class where oid = format('%I.%I', 'booking', added.model)::regclass loop
      continue when added.has_titles and p.privilege_type = 'SELECT' and not has_table_privilege(
        case p.grantee when 0 then 'public' else pg_get_userbyid(p.grantee) end, format('%I.reservation', 'booking'), 'select');
      execute format('grant %s on %I.%I to %s', p.privilege_type, 'booking', added.name,
        case p.grantee when 0 then 'public' else p.grantee::regrole::text end);
    end loop;
  end loop;

  if 2 between {{from}} and {{to}} then  -- which made more than tables
    execute format('alter view %I.reservation_view owner to %I', 'booking', owner);
    execute format('alter function %I.outbox_is_on owner to %I', 'booking', owner);
  end if;

  <<next_table>>
  foreach exposed in array array(
    select tablename::text from pg_tables where schemaname = 'booking' and tablename = any (tables) and not rowsecurity and protected <> '{}')
  loop
    execute format('alter table %I.%I enable row level security', 'booking', exposed);
    -- The application may have written policies for it, and not switched them on.
    continue when exists (select from pg_policies where schemaname = 'booking' and tablename = exposed);
    foreach model in array protected loop
      begin
        -- A policy for reading holds for all commands here, as a write has to lock and update what it reads.
        for p in select * from pg_policies where schemaname = 'booking' and tablename = model and cmd in ('ALL', 'SELECT') and qual is not null loop
          execute format('create policy %I on %I.%I as %s to %s using (%s)', p.policyname, 'booking', exposed, p.permissive,
            (select string_agg(quote_ident(role), ', ') from unnest(p.roles) role),
            regexp_replace(p.qual, format('(?<=[( ])%s[.]tenant[[:>:]]', model), exposed || '.tenant', 'g'));
        end loop;
        -- A closed table is a model only if it is reservation, as the application then does not depend on policies.
        continue when not found and model <> 'reservation';
        if (select relforcerowsecurity from pg_class where oid = format('%I.%I', 'booking', model)::regclass) then
          execute format('alter table %I.%I force row level security', 'booking', exposed);
        end if;
        continue next_table;
      exception when undefined_column or undefined_table then
        null;  -- this model's policies name a column that the table lacks
      end;
    end loop;
    -- With no policy the table would read as empty, and a booked room or a closed night as free.
    raise object_not_in_prerequisite_state using message = format(
      'row-level security protects %s, but no policy there can be copied to table %s: '
      'give one of the tables a policy that names no column but tenant, and migrate again', array_to_string(protected, ', '), exposed);
  end loop;
end $$;
