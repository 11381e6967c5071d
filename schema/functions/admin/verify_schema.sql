-- Verify's checks of the schema itself, which concern every tenant alike.

create function fn.constraint_faults() returns text[]
language plpgsql stable as $$
begin
  return array(
    select format('constraint %s %s', name, case when c.oid is null then 'is missing' else 'has been altered' end)
    from (values
      ('no_overlap',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || room)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, room WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, reservation_id WITH <>) WHERE ((active AND guard))'),
      ('reservation_room_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard))'),
      ('reservation_room_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('no_oversale',
        'EXCLUDE USING gist (hashtext(((tenant || ''/''::text) || stock)) WITH =, '
        'tstzrange(starts_at, ends_at, ''[)''::text) WITH &&, int4range(first_place, end_place) WITH &&, stock WITH =, tenant WITH =, '
        'tstzrange(live_from, held_until) WITH &&, COALESCE(reservation_id, (0)::bigint) WITH <>) WHERE (guard)'),
      ('reservation_stock_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at) AND (live_from < held_until) AND guard '
        'AND (0 <= first_place) AND (first_place < end_place) '
        'AND ((reservation_id IS NULL) OR ((first_place / 256) = ((end_place - 1) / 256)))))'),
      ('reservation_stock_reservation',
        'FOREIGN KEY (tenant, reservation_id) REFERENCES %reservation(tenant, id) ON DELETE CASCADE'),
      ('reservation_has_start', 'CHECK ((starts_at IS NOT NULL)) NOT VALID'),
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);
end $$;

-- If row-level security protects one table, a table without it shows each tenant the others' rows.
create function fn.policy_faults() returns text[]
language plpgsql stable as $$
begin
  return array(
    select format('table %s has no row-level security, though others have; give it the same policy', tablename) from (
      select tablename, rowsecurity, bool_or(rowsecurity) over () as others_have
      from pg_tables where schemaname = 'booking' and tablename = any (fn.tables())) ours
    where others_have and not rowsecurity order by tablename);
end $$;

-- Logical replication copies rows but not sequences, which then give out IDs that are or were in use.
-- On Citus each worker counts in a range of its own, so the coordinator's sequences say nothing.
create function fn.sequence_faults() returns text[]
language plpgsql stable as $$
begin
  return array(
    select format('sequence %s is behind the IDs in its table, as after a logical copy; set it as docs/operating.md says', name) from (
      select 'reservation_id_seq', last_value - (not is_called)::integer, (select max(id) from booking.reservation)
      from booking.reservation_id_seq
      union all
      select 'reservation_stock_id_seq', last_value - (not is_called)::integer, (select max(id) from booking.reservation_stock)
      from booking.reservation_stock_id_seq
      union all
      select 'outbox_seq_seq', last_value - (not is_called)::integer, (select max(seq) from booking.outbox)
      from booking.outbox_seq_seq
    ) sequences (name, last_given, highest_stored)
    where not booking.distributed() and last_given < highest_stored);
end $$;

-- The default search_path starts with the schema that has the role's name. Another role's path can be judged only by its settings.
create function fn.search_path_warnings() returns text[]
language sql stable as $$
  select array(
    select format('the schema has the name of role %I, so that role creates its tables there and looks there first for them; '
      'if the application''s own are in public, run: alter role %1$I set search_path = public', rolname)
    from pg_roles r where rolname = 'booking' and case
      when rolname = current_user then current_schema() = 'booking' and strpos(current_setting('search_path'), '$user') > 0
      else rolcanlogin and has_schema_privilege(r.oid, 'booking', 'usage') and not exists (
        select from pg_db_role_setting, unnest(setconfig) setting where setrole = r.oid and setting like 'search_path=%')
    end)
$$;
