-- Locks the tables and views that a migration changes. render.go puts this where a migration names them after the word lock, in double braces.
--
-- Calls queue behind a wait for a table's lock. They also take their locks in no fixed order, so holding one table while waiting
-- long for another could deadlock. Each try therefore waits briefly, and gives up what it has taken if it fails. The next try starts
-- with the table that this one could not get, as the calls that hold it were probably waiting for one of the others. The first
-- tries are the shortest, so that there can be many. Together they last as long as lock_timeout.
do $$
declare
  patience constant text := current_setting('lock_timeout');
  began    constant timestamptz := clock_timestamp();
  wanted   text[] := '{{{wanted}}}';
  locking  text;
begin
  loop
    begin
      perform set_config('lock_timeout', least(5 + extract(epoch from clock_timestamp() - began) * 100, 200)::integer || ' ms', true);
      foreach locking in array wanted loop
        -- LOCK would take a view's tables too. This change of nothing locks the view alone.
        execute format(case when exists (select from pg_views where schemaname = 'booking' and viewname = locking)
          then 'alter view %I.%I reset (security_barrier)' else 'lock table %I.%I' end, 'booking', locking);
      end loop;
      exit;
    exception when lock_not_available then
      if clock_timestamp() > began + nullif(patience, '0')::interval then
        raise;
      end if;
      wanted := locking || array_remove(wanted, locking);
    end;
  end loop;
  perform set_config('lock_timeout', patience, true);
end $$;
