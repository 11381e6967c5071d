-- Holds that have expired, and are to be confirmed or extended all the same. They have lost their rooms and
-- places, so they are decided as the requests of a cart are. Arrays here have each at its number in the order, and null elsewhere.

-- The wish of a stored choice. Version 3 stored each group as a multirange of positions, under "groups".
create function fn.wish_of_choice(choice jsonb) returns fn.wish
language plpgsql stable as $$
declare
  wish fn.wish := jsonb_populate_record(null::fn.wish, choice);
begin
  if choice ? 'groups' then
    wish.count := null;
    wish.group_list := array(
      select array(select generate_series(lower(part), upper(part) - 1) from unnest(positions::int4multirange) part)::text
      from jsonb_array_elements_text(choice -> 'groups') positions);
  end if;
  return wish;
end $$;

-- What an expired hold wants: its own rooms or, if it may pick and they were picked, its choice. Its own
-- rooms stay among the candidates even if the pool has dropped them.
create function fn.wish_of_expired(r fn.draft, may_pick boolean) returns fn.wish
language plpgsql stable as $$
declare
  wish fn.wish := fn.wish_of_choice((select choice from booking.reservation where tenant = r.tenant and id = r.id and may_pick));
begin
  if not fn.picks(wish) then
    wish."with" := fn.rooms_of(r);
  elsif wish.pool is not null then
    wish.among := fn.rooms_of(r);
  end if;
  return wish;
end $$;

-- Their verdicts. A pick leaves alone the claims that are kept, and the rooms that another of them can keep.
create function fn.decide_expired(c fn.caller, expired fn.draft[], wishes fn.wish[], kept fn.claim[], as_of timestamptz)
returns fn.verdict[] language plpgsql as $$
declare
  turns    constant integer[] := array(select number from unnest(expired) where id is not null);
  verdicts fn.verdict[] := array_fill(null::fn.verdict, array[cardinality(expired)]);
  n        integer;
  wish     fn.wish;
  own      fn.claim[];
  claim    fn.claim;
  lost     text[];
  splits   boolean;
begin
  foreach n in array turns loop
    wish := wishes[expired[n].wish_number];
    verdicts[n].reply := (
      select fn.refusal('already_booked', blocker)
      from unnest(fn.find_conflicts(c.tenant, fn.claims_of(expired[n], coalesce(wish."with", '{}'), as_of), '{}')) limit 1);
    own := fn.claims_of(expired[n], fn.rooms_of(expired[n]), as_of);
    lost := array(select blocker ->> 'room' from unnest(fn.find_conflicts(c.tenant, own, '{}')))
      || case when fn.picks(wish) then fn.rooms_claimed(kept, expired[n]) end;
    splits := wish.group_list is not null and lost && fn.rooms_of(expired[n]);  -- a group is kept whole or not at all
    foreach claim in array coalesce(own, '{}') loop
      if claim.room = any (wish."with") or claim.room <> all (lost) and not splits then
        kept := kept || claim;
      end if;
    end loop;
  end loop;
  return fn.decide_together(c, expired, wishes, verdicts, turns, kept);
end $$;

-- Their claims and rectangles, and whether any has picked; or a refusal. Only ConfirmLate may pick other rooms.
-- For any other step, a hold that no longer fits as it was has expired.
create function fn.book_expired_again(
  c fn.caller, expired fn.draft[], o fn.step, kept fn.claim[], as_of timestamptz,
  out claims fn.claim[], out rectangles fn.rectangle[], out picked boolean)
language plpgsql as $$
declare
  wish     fn.wish;
  wishes   fn.wish[] := '{}'::fn.wish[];
  bytes    bigint := 0;
  verdicts fn.verdict[];
  refused  integer;
begin
  for n in 1 .. cardinality(expired) loop
    continue when expired[n].id is null;
    wish := fn.wish_of_expired(expired[n], may_pick => o.action = 'confirm_late');
    if wish is distinct from wishes[cardinality(wishes)] then  -- neighbours with one wish share it
      wishes := wishes || wish;
      bytes := bytes + pg_column_size(wish);
    end if;
    expired[n].wish_number := cardinality(wishes);
    if bytes > fn.max_loaded_bytes() then
      perform fn.refuse_invalid(null, 'ids', 'are of expired holds whose choices come to more than 32 MiB; confirm fewer in one call');
    end if;
  end loop;

  verdicts := fn.decide_expired(c, expired, wishes, kept, as_of);
  refused := fn.first_refused(verdicts);
  if o.action <> 'confirm_late' and verdicts[refused].reply ->> 'refused' <> 'busy' then
    verdicts[refused].reply := fn.refusal('hold_expired', fn.id_facts(expired[refused].id));
  end if;
  perform fn.refuse_first_member(verdicts, o.whole_order);
  claims := fn.picked_claims(expired, verdicts, fn.clock(c.frozen_now));
  picked := cardinality(claims) > 0;
  claims := claims || fn.named_claims(expired, wishes, as_of);
  rectangles := (select array_agg(chosen) from unnest(verdicts) v, unnest(v.rectangles) chosen);
end $$;
