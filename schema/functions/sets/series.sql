-- Booking a series. Each date is an ordinary reservation that carries its series'
-- ID, which is the ID of the first date booked.
--
-- A whole series is one attempt. A subtransaction for each date would slow the whole
-- server, once a transaction had more than 64. If a date is lost to a rival, the
-- next attempt sees that date as a clash.

-- The dates that have a blocker, in their order.
create function fn.clashes_json(dates fn.draft[], blockers jsonb) returns json
language plpgsql stable as $$
begin
  return to_json(array(
    select json_build_object('date', fn.range_json(starts_at, ends_at), 'conflict', blockers -> number::text)
    from unnest(dates) where blockers ? number::text));
end $$;

create function fn.require_dates_disjoint(field text, claims fn.claim[]) returns void
language plpgsql as $$
begin
  if fn.find_collisions(claims) is not null then
    perform fn.refuse_invalid(null, field, 'would make the series overlap itself, counting its buffers');
  end if;
end $$;

-- A copy of a draft for each range, without its key.
create function fn.date_drafts(r fn.draft, ranges tstzrange[]) returns fn.draft[]
language plpgsql immutable as $$
declare
  dates fn.draft[] := '{}'::fn.draft[];
begin
  r.details.key := null;
  r.details.digest := null;
  for n in 1 .. cardinality(ranges) loop
    r.number := n;
    r.starts_at := lower(ranges[n]);
    r.ends_at := upper(ranges[n]);
    dates := dates || r;
  end loop;
  return dates;
end $$;

create function fn.do_book_series(c fn.caller, o fn.book_series) returns json
language plpgsql as $$
declare
  r        constant fn.draft := fn.signed(o.draft, c);
  dates    fn.draft[];
  claims   fn.claim[];
  blockers jsonb;
  clashes  json;
  last     integer;
  ids      bigint[];
begin
  dates := fn.date_drafts(r, o.ranges);
  claims := fn.claims_of_all(dates, o.rooms, r.created_at);
  perform fn.require_dates_disjoint('dates', claims);

  blockers := fn.blockers_by_number(fn.find_conflicts(c.tenant, claims, '{}'));
  clashes := fn.clashes_json(dates, blockers);
  if blockers <> '{}' then
    dates := fn.date_drafts(r, array(
      select tstzrange(starts_at, ends_at) from unnest(dates) where not blockers ? number::text));
    if not o.skip_clashes or cardinality(dates) = 0 then
      perform fn.refuse('clashes', clashes);
    end if;
    claims := fn.claims_of_all(dates, o.rooms, r.created_at);
  end if;

  -- The last date has the key, as it is the last to be purged.
  last := cardinality(dates);
  if (r.details).key is not null then
    dates[last].details := r.details;
    dates[last].series_skipped := clashes;
  end if;
  ids := fn.insert_drafts(c.tenant, dates[:1]);
  update booking.reservation set series_id = id where tenant = c.tenant and id = ids[1];
  for n in 1 .. last loop
    dates[n].series_id := ids[1];
  end loop;
  ids := ids || fn.insert_drafts(c.tenant, dates[2:]);
  perform fn.insert_claims(c.tenant, claims, ids);
  perform fn.file_notices(c.tenant, ids, r.created_at);
  perform fn.require_fresh_hold(c, r.created_at, r.held_until);

  return json_build_object('skipped', clashes, 'dates', array(
    select fn.booked_json(ids[number], created_at, held_until,
      series_id => series_id, during => fn.range_json(starts_at, ends_at))
    from unnest(dates)));
end $$;
