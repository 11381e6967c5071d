-- An independent check of the guarantee. It reads the heap alone, as a check
-- that read through an index would share that index's faults, and it sorts
-- once rather than compare every pair of rows.
create or replace function booking.verify_v2(p_now bigint, p_limit integer) returns json
language plpgsql stable
set enable_seqscan = on set enable_indexscan = off set enable_indexonlyscan = off set enable_bitmapscan = off
set enable_nestloop = off set jit = off set quote_all_identifiers = off
as $$
declare
  as_of    timestamptz := booking.clock(booking.instant(p_now));
  overlap  json;
  drift    json;
  faults   text[];
begin
  with active as (
    -- A hold that lapsed before the room's latest write is over, whatever this clock says.
    select *, greatest(as_of, max(live_from) over (partition by tenant, room)) as room_now
    -- "is true" keeps this off the index on a Citus worker, which the settings above do not reach.
    from booking.reservation_room where active is true
  ), swept as (
    -- Of the rows that start earlier, the one that ends last.
    select tenant, room, reservation_id, booking.micros(starts_at) as starts, booking.micros(ends_at) as ends,
      max(array[booking.micros(ends_at), reservation_id]) over (
        partition by tenant, room order by starts_at, reservation_id
        rows between unbounded preceding and 1 preceding) as longest
    from active where booking.live(active, held_until, room_now)
  )
  select json_agg(o) into overlap from (
    select tenant, room, longest[2] as first, reservation_id as second,
      array[starts, least(ends, longest[1])] as during
    from swept where longest[1] > starts and longest[2] <> reservation_id
    order by tenant, room, starts limit p_limit
  ) o;

  select json_agg(d) into drift from (
    select tenant, reservation_id as id, room from booking.drift order by 1, 2, 3 limit p_limit
  ) d;

  faults := array(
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
      ('reservation_range',
        'CHECK (((starts_at < ends_at) AND isfinite(starts_at) AND isfinite(ends_at)))')
    ) expected (name, definition)
    left join pg_constraint c on c.conname = name
      and c.connamespace = (select oid from pg_namespace where nspname = 'booking')
    left join pg_index i on i.indexrelid = c.conindid
    where c.oid is null or not i.indisvalid or pg_get_constraintdef(c.oid) not like definition);

  faults := faults || array(
    select format('reservation %s has a %s outside the years 1 to 9999', id, case
      when starts_at <> booking.nearest_valid(starts_at) then 'starts_at'
      when ends_at <> booking.nearest_valid(ends_at) then 'ends_at'
      when held_until <> booking.nearest_valid(held_until) then 'held_until'
      when created_at <> booking.nearest_valid(created_at) then 'created_at'
      when changed_at <> booking.nearest_valid(changed_at) then 'changed_at'
      else 'cancelled_at' end)
    from booking.reservation
    where least(starts_at, held_until, created_at, changed_at, cancelled_at) < booking.nearest_valid('-infinity')
      or greatest(ends_at, held_until, created_at, changed_at, cancelled_at) > booking.nearest_valid('infinity')
    order by id limit p_limit);

  return json_build_object('ok', json_build_object(
    'overlaps', overlap, 'drift', drift, 'faults', faults,
    'server_version', current_setting('server_version_num')::integer));
end $$;
