-- Each function gets the privileges of its previous version. A new one gets those of span, which every write needs.
do $$
declare
  ours    constant oid := (select oid from pg_namespace where nspname = 'booking');
  f       record;
  p       record;
begin
  for f in
    with known as materialized (
      -- An entry point that has been renamed is known by its new name.
      select *, regexp_replace(regexp_replace(proname, '_v\d+$', ''), '^count_drift$', 'check_drift') as stem,
        coalesce(substring(proname from '_v(\d+)$')::numeric, 0) as version
      from pg_proc where pronamespace = ours
    ), previous as (
      -- Where version 3 has both move_v2 and move_v3, its ordinary call is the first.
      select distinct on (stem) * from known where version < {{version}}
      order by stem, case version when 3 then 1.5 else version end desc, oid desc
    )
    select added.oid::regprocedure as name, coalesce(model.proacl, acldefault('f', model.proowner)) as privileges
    from known added left join previous same using (stem) join previous model on model.stem = coalesce(same.stem, 'span')
    where added.proname = any ('{{functions}}') and added.proacl is distinct from model.proacl
  loop
    for p in select (aclexplode(coalesce(proacl, acldefault('f', proowner)))).*, proowner from pg_proc where oid = f.name loop
      continue when p.grantee = p.proowner;
      execute format('revoke execute on function %s from %s', f.name, case p.grantee when 0 then 'public' else p.grantee::regrole::text end);
    end loop;
    for p in select * from aclexplode(f.privileges) loop
      execute format('grant execute on function %s to %s %s', f.name,
        case p.grantee when 0 then 'public' else p.grantee::regrole::text end, case when p.is_grantable then 'with grant option' end);
    end loop;
  end loop;
end $$;
