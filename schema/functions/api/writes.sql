-- The entry points that write. Each makes a caller and an operation of its arguments, for run_attempts.

create function fn.book(p_tenant text, p_store fn.store, p_room text, p_starts_at bigint, p_ends_at bigint, p_details fn.details)
returns fn.reply language sql as $$
  select fn.book_named_rooms(p_tenant, p_store, array[p_room], p_starts_at, p_ends_at, p_details)
$$;

create function fn.book_linked(p_tenant text, p_store fn.store, p_rooms text[], p_starts_at bigint, p_ends_at bigint, p_details fn.details)
returns fn.reply language sql as $$
  select fn.book_named_rooms(p_tenant, p_store, p_rooms, p_starts_at, p_ends_at, p_details)
$$;

create function fn.book_any(
  p_tenant text, p_store fn.store, p_pool text, p_among text[], p_count integer, p_with text[], p_groups text[],
  p_starts_at bigint, p_ends_at bigint, p_details fn.details)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true),
    row(fn.new_draft(p_tenant, p_starts_at, p_ends_at, p_details), null, row(p_pool, p_among, p_count, p_with, p_groups))::fn.book,
    json_build_object('pool', p_pool), p_details)
$$;

create function fn.book_stock(
  p_tenant text, p_store fn.store, p_stock text, p_quantity integer, p_starts_at bigint, p_ends_at bigint, p_details fn.details)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true),
    row(fn.new_draft(p_tenant, p_starts_at, p_ends_at, p_details, p_stock, p_quantity), '{}', null)::fn.book,
    json_build_object('stock', p_stock), p_details)
$$;

create function fn.book_series(
  p_tenant text, p_store fn.store, p_rooms text[], p_starts bigint[], p_ends bigint[], p_skip_clashes boolean, p_details fn.details)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(fn.new_draft(p_tenant, null, null, p_details), p_rooms, fn.ranges(p_starts, p_ends), p_skip_clashes)::fn.book_series, null, p_details)
$$;

create function fn.book_all(p_tenant text, p_store fn.store, p_requests json, p_wishes json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row(p_requests, p_wishes, true)::fn.book_set)
$$;

create function fn.book_each(p_tenant text, p_store fn.store, p_requests json, p_wishes json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row(p_requests, p_wishes, false)::fn.book_set)
$$;

-- book_each for requests that name their own tenants, actors and reasons, and come grouped by tenant. If they have several, Citus
-- could only send them to its workers one after another, so there the Batcher is told to keep them apart. Even then
-- p_tenant is one of them, as Citus crashes on a null in the argument that chooses the worker.
create function fn.book_batch(p_tenant text, p_store fn.store, p_requests json, p_wishes json, p_several boolean) returns fn.reply
language sql as $$
  select case when p_several and booking.distributed() then fn.refusal('several_tenants')
    else fn.book_each(case when not p_several then p_tenant end, p_store, p_requests, p_wishes) end
$$;

create function fn.move(p_tenant text, p_store fn.store, p_move json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true),
    json_populate_record(null::fn.move, p_move), json_build_object('id', p_move -> 'id', 'pool', p_move -> 'choice' -> 'pool'))
$$;

create function fn.move_all(p_tenant text, p_store fn.store, p_moves json) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), json_populate_record(null::fn.move_all, json_build_object('moves', p_moves)))
$$;

create function fn.move_series(
  p_tenant text, p_store fn.store, p_id bigint, p_version integer, p_shift bigint, p_zone text, p_length bigint, p_rooms text[])
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(p_id, p_version, fn.duration(p_shift), p_zone, fn.duration(p_length), p_rooms)::fn.move_series, fn.id_facts(p_id))
$$;

create function fn.swap(
  p_tenant text, p_store fn.store, p_id bigint, p_version integer,
  p_other_id bigint, p_other_version integer, p_trade_rooms boolean, p_trade_times boolean)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(p_id, p_version, p_other_id, p_other_version, p_trade_rooms, p_trade_times)::fn.swap, fn.id_facts(p_id))
$$;

create function fn.split(p_tenant text, p_store fn.store, p_id bigint, p_version integer, p_at bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_id, p_version, fn.instant(p_at))::fn.split, fn.id_facts(p_id))
$$;

create function fn.lock(p_tenant text, p_store fn.store, p_ids bigint[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_ids)::fn.lock)
$$;

create function fn.edit(p_tenant text, p_store fn.store, p_id bigint, p_version integer, p_title text, p_owner text, p_metadata text)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_id, p_version, p_title, p_owner, p_metadata)::fn.edit, fn.id_facts(p_id))
$$;

create function fn.confirm(p_tenant text, p_store fn.store, p_id bigint, p_version integer) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row('confirm', array[p_id], p_version, null, false)::fn.step, fn.id_facts(p_id))
$$;

create function fn.confirm_late(p_tenant text, p_store fn.store, p_id bigint, p_version integer) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true),
    row('confirm_late', array[p_id], p_version, null, false)::fn.step, fn.id_facts(p_id))
$$;

create function fn.extend_hold(p_tenant text, p_store fn.store, p_id bigint, p_version integer, p_hold bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row('extend_hold', array[p_id], p_version, fn.duration(p_hold), false)::fn.step, fn.id_facts(p_id))
$$;

create function fn.release(p_tenant text, p_store fn.store, p_id bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row('release', array[p_id], null, null, false)::fn.step, fn.id_facts(p_id))
$$;

create function fn.cancel(p_tenant text, p_store fn.store, p_id bigint, p_version integer) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row('cancel', array[p_id], p_version, null, false)::fn.step, fn.id_facts(p_id))
$$;

create function fn.confirm_all(p_tenant text, p_store fn.store, p_ids bigint[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row('confirm', p_ids, null, null, true)::fn.step)
$$;

create function fn.confirm_late_all(p_tenant text, p_store fn.store, p_ids bigint[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row('confirm_late', p_ids, null, null, true)::fn.step)
$$;

create function fn.extend_all(p_tenant text, p_store fn.store, p_ids bigint[], p_hold bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row('extend_hold', p_ids, null, fn.duration(p_hold), true)::fn.step)
$$;

create function fn.release_all(p_tenant text, p_store fn.store, p_ids bigint[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row('release', p_ids, null, null, true)::fn.step)
$$;

create function fn.cancel_all(p_tenant text, p_store fn.store, p_ids bigint[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store, chooses => true), row('cancel', p_ids, null, null, true)::fn.step)
$$;

create function fn.cancel_series(p_tenant text, p_store fn.store, p_id bigint, p_version integer) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_id, p_version)::fn.cancel_series, fn.id_facts(p_id))
$$;

create function fn.delete(p_tenant text, p_store fn.store, p_id bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_id)::fn.delete, fn.id_facts(p_id))
$$;

create function fn.define_pool(p_tenant text, p_store fn.store, p_pool text, p_rooms text[]) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_pool, p_rooms)::fn.define_pool, json_build_object('pool', p_pool))
$$;

create function fn.delete_pool(p_tenant text, p_store fn.store, p_pool text) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_pool)::fn.delete_pool, json_build_object('pool', p_pool))
$$;

create function fn.define_stock(p_tenant text, p_store fn.store, p_stock text, p_capacity integer) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_stock, p_capacity)::fn.define_stock, json_build_object('stock', p_stock))
$$;

create function fn.delete_stock(p_tenant text, p_store fn.store, p_stock text) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_stock)::fn.delete_stock, json_build_object('stock', p_stock))
$$;

create function fn.allot(p_tenant text, p_store fn.store, p_stock text, p_starts bigint[], p_ends bigint[], p_quantities bigint[])
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(p_stock, fn.ranges(p_starts, p_ends), p_quantities)::fn.allot, json_build_object('stock', p_stock))
$$;

create function fn.stop_selling(p_tenant text, p_store fn.store, p_stock text, p_starts_at bigint, p_ends_at bigint)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(p_stock, tstzrange(fn.instant(p_starts_at), fn.instant(p_ends_at)), true)::fn.stop, json_build_object('stock', p_stock))
$$;

create function fn.resume_selling(p_tenant text, p_store fn.store, p_stock text, p_starts_at bigint, p_ends_at bigint)
returns fn.reply language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store),
    row(p_stock, tstzrange(fn.instant(p_starts_at), fn.instant(p_ends_at)), false)::fn.stop, json_build_object('stock', p_stock))
$$;

create function fn.delete_owner(p_tenant text, p_store fn.store, p_owner text, p_limit bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_owner, p_limit)::fn.delete_owner)
$$;

create function fn.delete_tenant(p_tenant text, p_store fn.store, p_limit bigint) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row(p_limit)::fn.delete_tenant)
$$;

create function fn.repair_tenant(p_tenant text, p_store fn.store) returns fn.reply
language sql as $$
  select fn.run_attempts(fn.new_caller(p_tenant, p_store), row()::fn.repair_tenant)
$$;
