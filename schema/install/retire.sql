-- The previous version's functions stay, for a rolling deploy and a rollback. Older ones are dropped, and then their types.
-- One that a view or another object of the application's depends on stays, and so does all that it calls.
--
-- This must come after privileges.sql, as an upgrade that skips a version copies its privileges from these functions.
do $$
declare
  ours   constant oid := (select oid from pg_namespace where nspname = 'booking');
  doomed record;
begin
  for doomed in
    with recursive old as (
      select * from (
        select 'function', oid, oid::regprocedure::text, proname, prosrc, obj_description(oid, 'pg_proc') from pg_proc where pronamespace = ours
        union all
        select 'type', oid, oid::regtype::text, typname, '', obj_description(oid, 'pg_type') from pg_type where typnamespace = ours
      ) labelled (kind, oid, signature, name, code, label)
      where substring(label from '^Part of version (\d+) of the booking library$')::integer < {{version}} - 1
    ), needed as (
      select * from old where kind = 'function' and oid in (select refobjid from pg_depend where refclassid = 'pg_proc'::regclass)
      union
      select old.* from needed join old on needed.code ~ ('[.]' || old.name || '[[:>:]]')
    )
    -- The functions go in one statement. The types go one at a time, each before the older ones that it may be made of.
    select kind, string_agg(signature, ', ') as signatures from (table old except table needed) unneeded
    group by kind, case kind when 'type' then oid end order by kind, max(oid) desc
  loop
    begin
      execute format('drop %s %s', doomed.kind, doomed.signatures);
    exception when dependent_objects_still_exist then
      null;  -- a type that a column or a function still has
    end;
  end loop;
end $$;
