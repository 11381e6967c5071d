-- What the requests of a set mean for each other. They take turns, and each is judged
-- as if the winners before it were stored: their claims block it, and their keys replay.

-- The numbers of the drafts that need a turn: those that overlap another or share its key.
-- A pick may want any room, stocks are shared, and a last look tries every request, so then all do.
create or replace function booking.entangled(c booking.call, drafts booking.reservation[], named booking.claim[])
returns integer[] language plpgsql stable as $$
begin
  if c.last_look is not null or exists (select from unnest(drafts) where pool is not null or stock is not null) then
    return array(select generate_series(1, cardinality(drafts)));
  end if;
  return array(
    select -reservation_id from (
      select reservation_id,
        starts_at < max(ends_at) over (in_room rows between unbounded preceding and 1 preceding)
          or ends_at > lead(starts_at) over in_room as overlapping
      from unnest(named) window in_room as (partition by room, tenant order by starts_at, reservation_id)) claims
    where overlapping
    union
    select -unnest(array_agg(id)) from unnest(drafts) where idempotency_key is not null
    group by idempotency_key, tenant having count(*) > 1
    order by 1);
end $$;

-- Whether one look at a pool or a stock serves both requests.
create or replace function booking.same_look(a booking.request, b booking.request) returns boolean
language sql immutable as $$
  select (a.starts_at, a.ends_at, a.buffer_before, a.buffer_after, a.tenant, a.stock, a.quantity, a.room_buffers, a.choice)
    is not distinct from (b.starts_at, b.ends_at, b.buffer_before, b.buffer_after, b.tenant, b.stock, b.quantity, b.room_buffers, b.choice)
$$;

-- The last turn, from this one on, that its look serves.
create or replace function booking.last_turn_alike(requests booking.request[], turns integer[], turn integer) returns integer
language plpgsql immutable as $$
declare
  q    constant booking.request := requests[turns[turn]];
  next booking.request;
begin
  while turn < cardinality(turns) loop
    next := requests[turns[turn + 1]];
    exit when not booking.same_look(q, next);
    turn := turn + 1;
  end loop;
  return turn;
end $$;

-- Whether storing a draft would have to wait for a rival. It stores it, and takes it back.
create or replace function booking.would_wait(
  c booking.call, r booking.reservation, claims booking.claim[], rectangles booking.reservation_stock[])
returns boolean language plpgsql as $$
declare
  ids           bigint[];
  error_context text;
begin
  -- For a batch the marks are proof enough: the request goes on alone, and the others are not kept waiting.
  if booking.is_batch(c) and exists (select from unnest(claims) where booking.rival_marks(tenant, room, starts_at) = 2) then
    return true;
  end if;
  perform booking.set_lock_timeout(booking.probe_wait());
  ids[-r.id] := (booking.insert_drafts(c.tenant, array[r]))[1];
  perform booking.store_rectangles(c, rectangles, ids);
  perform booking.insert_claims(c.tenant, claims, ids);
  raise sqlstate 'BK003';
exception
  when sqlstate 'BK003' then
    return false;
  when lock_not_available then
    get stacked diagnostics error_context = pg_exception_context;
    perform booking.require_time_left();
    return booking.waited_for_rival(error_context);
end $$;

-- Completes the verdicts of the requests whose numbers are in turns, in that order. Picks
-- keep clear of the reserved claims too. Identical requests in a row share one look. Once
-- max_wait has run out, a request that would wait is busy.
create or replace function booking.decide_in_turn(
  c booking.call, requests booking.request[], drafts booking.reservation[], reserved booking.claim[],
  verdicts booking.verdict[], turns integer[], as_of timestamptz)
returns booking.verdict[] language plpgsql as $$
declare
  n           integer;
  q           booking.request;
  r           booking.reservation;
  v           booking.verdict;
  key         text;
  claim       booking.claim;
  claims      booking.claim[];
  x           booking.reservation_stock;
  candidates  text[];
  -- What the winners have so far. Each key is at its request's number.
  keys        text[] := array_fill(null::text, array[cardinality(drafts)]);
  taken       booking.claim[];
  planned     booking.reservation_stock[];
  -- The current look, the last turn that it serves, how many of its rooms or places have
  -- gone, and the refusal for the turns that are left once too few remain.
  pick        booking.pick;
  places      booking.stock_look;
  look_until  integer := 0;
  given       integer;
  unavailable json;
begin
  for turn in 1 .. cardinality(turns) loop
    n := turns[turn];
    q := requests[n];
    r := drafts[n];
    v := verdicts[n];
    key := quote_literal(r.tenant) || ' ' || r.idempotency_key;

    <<judge>>
    begin
      if key is not null and key = any (keys) then
        v.twin := array_position(keys, key);
        v.reply := case when not array[r.request_digest, r.sorted_digest]
          && array[drafts[v.twin].request_digest, drafts[v.twin].sorted_digest] then booking.refusal('key_reused') end;
        exit judge;
      end if;
      exit judge when v.reply is not null;

      claims := '{}';
      if booking.named_rooms(q) is not null then
        claims := booking.claims_of(r, booking.named_rooms(q), as_of);
        v.blocker := booking.first_overlap(taken, claims);
        if (v.blocker).room is not null then
          v.reply := booking.refusal('already_booked',
            booking.blocker_json((v.blocker).room, 0, (v.blocker).starts_at, (v.blocker).ends_at));
          exit judge;
        end if;
      end if;

      if r.pool is not null then
        if turn > look_until then
          look_until := booking.last_turn_alike(requests, turns, turn);
          candidates := booking.rooms_named(r.tenant collate "default", (q.choice).pool, (q.choice).among);
          unavailable := case when candidates is null then booking.refusal('unknown_pool', json_build_object('pool', r.pool)) end;
          pick := booking.look_for_rooms(c, r, q.choice, coalesce(candidates, '{}'), (q.choice).count * (look_until - turn + 1), as_of,
            avoid => booking.rooms_claimed(taken || reserved, r));
          given := 0;
        end if;
        if unavailable is not null then
          null;
        elsif cardinality(pick.rooms) - given < (q.choice).count then
          unavailable := booking.refusal(
            case when cardinality(pick.rooms) + coalesce(pick.avoided, 0) < (q.choice).count then 'sold_out' else 'sold_out_by_set' end,
            json_build_object('pool', (q.choice).pool));
        elsif pick.clear - given < (q.choice).count and booking.is_batch(c) then
          unavailable := booking.refusal('contested');
        else
          v.rooms := booking.all_rooms(pick.rooms[given + 1 : given + (q.choice).count], q.choice);
          claims := booking.claims_of(r, v.rooms, as_of);
        end if;

      elsif r.stock is not null then
        if turn > look_until then
          look_until := booking.last_turn_alike(requests, turns, turn);
          places := booking.look_for_places(c, r, r.quantity * (look_until - turn + 1), as_of, planned);
          unavailable := places.refusal;
          given := 0;
        end if;
        if unavailable is not null then
          null;
        elsif places.count - given < r.quantity or places.clear - given < r.quantity and c.timeouts is not null then
          places.count := 0;  -- this may take any of the look's places
          select refusal, rectangles into unavailable, v.rectangles from booking.choose_places(c, r, as_of, planned);
        elsif places.clear - given < r.quantity and booking.is_batch(c) then
          unavailable := booking.refusal('contested');
        else
          v.rectangles := booking.rectangles_in(r, places.ranges, given, as_of);
        end if;
      end if;
      if turn <= look_until and unavailable is not null then
        -- A twin may have taken the last there was since the keys were looked up.
        v.reply := coalesce(booking.replay_of(r, as_of), unavailable);
        exit judge;
      end if;

      if c.last_look is not null and booking.would_wait(c, r, claims, v.rectangles) then
        v.reply := booking.refusal('busy', json_build_object('pool', (q.choice).pool, 'stock', r.stock));
        if key is null and q.rooms is null then  -- the rest of this look's turns would try the same
          unavailable := v.reply;
        end if;
        exit judge;
      end if;
      given := given + coalesce((q.choice).count, r.quantity, 0);
      keys[n] := key;
      foreach claim in array claims loop
        taken := taken || claim;
      end loop;
      foreach x in array coalesce(v.rectangles, '{}') loop
        planned := planned || x;
      end loop;
    end;
    verdicts[n] := v;
  end loop;
  return verdicts;
end $$;

-- decide_in_turn for requests that must all win, so that their order is the library's to choose.
-- Picks leave the named rooms alone. Picks that earlier ones have left nothing for go first
-- in the next round. That is no full search, so the rounds are few.
create or replace function booking.decide_cart(
  c booking.call, requests booking.request[], drafts booking.reservation[], named booking.claim[],
  stored booking.verdict[], turns integer[], as_of timestamptz)
returns booking.verdict[] language plpgsql as $$
declare
  max_rounds constant integer := 4;
  reserved   constant booking.claim[] := array(select claim from unnest(named) claim where stored[-claim.reservation_id] is null);
  first      constant booking.verdict[] := booking.decide_in_turn(c, requests, drafts, reserved, stored, turns, as_of);
  verdicts   booking.verdict[] := first;
  refused    integer;
  starved    integer[];
begin
  for round in 0 .. max_rounds loop
    refused := booking.first_refused(verdicts);
    if refused is null then
      return verdicts;
    end if;
    exit when round = max_rounds or verdicts[refused].reply ->> 'refused' <> 'sold_out_by_set';
    starved := array(select n from unnest(turns) n where verdicts[n].reply ->> 'refused' = 'sold_out_by_set');
    turns := starved || array(select n from unnest(turns) n where n <> all (starved));
    verdicts := booking.decide_in_turn(c, requests, drafts, reserved, stored, turns, as_of);
  end loop;
  return first;  -- which kept to the caller's order
end $$;
