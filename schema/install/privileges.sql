-- Each function gets the privileges of its previous version. A new one gets those of span, which every write needs.
do $$
declare
  ours    constant oid := (select oid from pg_namespace where nspname = 'booking');
  f       record;
  grantee oid;
begin
  for f in
    with known as materialized (
      select *, regexp_replace(proname, '_v\d+$', '') as stem, coalesce(substring(proname from '_v(\d+)$')::numeric, 0) as version
      from pg_proc where pronamespace = ours
    ), previous as (
      select distinct on (stem) * from known where version < {{version}} order by stem, version desc, oid desc
    )
    select added.oid::regprocedure as name, coalesce(model.proacl, acldefault('f', model.proowner)) as privileges
    from known added left join previous same using (stem) join previous model on model.stem = coalesce(same.stem, 'span')
    where added.proname = any ('{{functions}}') and added.proacl is distinct from model.proacl
  loop
    for grantee in select (aclexplode(coalesce(proacl, acldefault('f', proowner)))).grantee from pg_proc where oid = f.name loop
      execute format('revoke execute on function %s from %s', f.name, case grantee when 0 then 'public' else grantee::regrole::text end);
    end loop;
    for grantee in select (aclexplode(f.privileges)).grantee union select proowner from pg_proc where oid = f.name loop
      execute format('grant execute on function %s to %s', f.name, case grantee when 0 then 'public' else grantee::regrole::text end);
    end loop;
  end loop;
end $$;
