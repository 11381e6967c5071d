-- Versions 1 to 3 did not label their functions and types. This labels them, so that retire.sql drops them.
--
-- The application may have a function of its own with one of these names, above all if the schema is public. So each name
-- comes with the first four digits of the MD5 of its arguments' or fields' names. The list is taken from the releases' dumps.
do $$
declare
  ours   constant oid := (select oid from pg_namespace where nspname = 'booking');
  object text;
  known  constant text[] := '{
    after_move:b262, after_setback:385e, after_timeout:872e, all_free_rooms:9fc2, all_rooms:564f, all_time:9991, allot_v3:2df3, allotment_left:4199,
    allotments_near:f475, allotments_v3:b925, allotting:5b4e, apply_move:4879, attempt:7544, await_rectangles:a530, block_size:9991, blocker_json:358b,
    blockers_by_id:b046, book:d98b, book_all_v2:03eb, book_all_v3:4cdd, book_any_v2:44c6, book_batch_v2:0f81, book_batch_v3:79f7, book_dates:8d97,
    book_each_v2:03eb, book_each_v3:4cdd, book_group_v3:25d6, book_linked_v2:1363, book_named_rooms:1363, book_reservation:8570, book_series:2d27,
    book_series_v2:b2f0, book_set:4ff5, book_stock_v2:90fb, book_v1:d98b, book_v2:077f, booked_json:81eb, brief_tries:9991, buffer:1965, call:ae87,
    caller:7761, cancel:bb05, cancel_all_v3:d78e, cancel_following:5061, cancel_reservation:e397, cancel_series:0d08, cancel_series_v2:247c,
    cancel_v2:247c, candidates:3ae1, capacity_enforced:0858, capacity_left:5b26, cause_of_timeout:086c, ceiling_end:9991, change:3ffe, change_v1:2ccb,
    changes_of:0447, choice:c2fd, choose:8cc2, choose_places:331c, choose_places:c7a4, claim:8662, claim_rooms:4ace, claims:8ffe, claims_of:8ffe,
    claims_of_all:b83c, clash:c872, clashes_json:5245, clock:4838, closure_rectangles:51d7, collisions:41ac, confirm:5fa9, confirm_all_v3:d78e,
    confirm_hold:1a34, confirm_late_all_v3:fe08, confirm_late_v2:247c, confirm_late_v3:ec55, confirm_v2:247c, conflict:358b, conflict:b63b,
    count_allowed:e6e5, count_and_stitch:c7a4, count_drift_v1:9991, count_drift_v2:9991, count_places:9556, cut_rectangles:82ed, date_drafts:6c09,
    decide_cart:09fb, decide_in_turn:121b, decide_in_turn:89d0, decide_lapsed:c67b, decide_together:8f35, define_pool:48d6, define_pool_v2:740f,
    define_stock_v2:d015, delete_allotments:9adc, delete_pool_v2:1e82, delete_rectangles:f879, delete_reservations:2467, delete_stock_rows:afd1,
    delete_stock_v2:92a5, delete_tenant_v2:7788, delete_v2:363d, doubt:9459, doubt_of_group:bc02, draft:d625, drafts_of:7a8b, drain_v2:edd8, drifted:a36a,
    drifted_tenants:9991, duration:2dc5, earliest_start:674b, edit:60a9, edit_reservation:36d4, edit_v2:109f, edits:39e4, end_all:033a,
    end_reservations:033a, entangled:0b98, enter_stock:8b6e, enter_stocks_past:0a2b, entry_json:3677, entry_json:b345, erase_tenant:eeb8, exchange:0d2f,
    exchange_claims:1ccd, exchange_places:7cb7, extend_all_v3:d92c, extend_deadline:8799, extend_hold:6c68, extend_hold_v2:5d59, file_notices:d4a1,
    file_notices_of_set:fdb9, filter:d94e, find_collisions:f454, find_conflicts:94b9, find_gaps:347f, find_rooms:2c99, finish:6f67, first_conflict:0763,
    first_overlap:9d0c, first_refused:568d, following_ids:5fde, free_by_room_v2:3e52, free_groups:c1d0, free_in_block:09e9, free_places:682a,
    free_ranges_reply:761d, free_rooms:5d8c, free_rooms_reply:0015, free_rooms_v1:1ca1, free_rooms_v2:3e52, free_strips:d1af, free_v1:df39, free_v2:3e52,
    fullest_instant:69b8, fullest_instant:d443, gap:fce6, get_pool_v2:bc49, get_stock_v2:32f0, get_v1:7257, get_v2:7257, glance_at_places:3830,
    glance_at_places:3ec5, has_rival:79b2, headroom:8004, history_v1:5fde, history_v2:5fde, id_facts:1f7f, in_claim_order:f454,
    in_order_of_preference:255e, in_room_order:dd26, in_room_order:f454, insert:be99, insert_claims:1bcc, insert_drafts:e88b, insert_picked_claims:8ad0,
    insert_rectangles:0bba, insert_rectangles:a530, insert_winners:1a73, insert_winners:ea16, instant:2dc5, is_allotted:f475, is_batch:01c9,
    is_displaced:3830, is_large_set:f454, is_marked:a5ed, is_replay:2ad6, judge_order:3710, key_of:be99, lane_mark:0d6b, lane_of:ee38,
    lane_start_mark:8439, lane_width:0858, last_turn_alike:7a24, latest_entry:be99, latest_event:cd5d, least_suspect:82a1, leave_marks:41da,
    leave_marks:e9cd, left_v2:eeb8, left_v3:b5e8, length_of_run:2d90, lifetime_start:771d, lift_allotments:1b9d, lift_rectangles:af69, limit_wait:323d,
    limit_wait:8b7f, list_by_owner:677c, list_by_ref:677c, list_by_room:677c, list_by_series:677c, list_by_stock:677c, list_by_window:677c, list_v1:2e36,
    list_v2:987f, live:958d, live_rectangles:b12f, live_rows:1b1c, lock:60ca, lock_allotments:3de7, lock_following:0d08, lock_following_dates:f88b,
    lock_reservation:5fde, lock_reservations:f879, lock_stock:afd1, look_for_places:a007, look_for_rooms:da43, lowering:0858, mark:67dd, mark:e9cd,
    mark_class:9991, mark_count:9991, mark_places:fc7a, matches_filter:f542, max_losses:9991, micros:1b3e, micros:90f5, move:6030, move_all_v2:5c03,
    move_all_v3:b309, move_following:d0cf, move_reservation:6053, move_series:668f, move_series_v2:5616, move_series_v3:772a, move_set:943e, move_v2:4985,
    move_v3:9a39, named_claims:9169, named_rooms:2af0, names:0447, nearest_valid:90f5, need_of:be99, new_booking:0909, new_caller:9227, new_choice:3d38,
    new_draft:5a61, new_rectangle:0505, new_rectangle:ff62, new_series:aee5, new_set:3638, new_wait:4f4e, next_pick_wait:01c9, next_slice:2593,
    next_wait:01c9, no_rooms_json:1f7f, notice_json:695a, offer_groups:d2b9, offer_rooms:d2b9, offers_for:ed08, open_free_rooms:4b5f,
    open_free_rooms:9fc2, operate:537e, operate:71a5, operate:943e, out_of_stock:3831, out_of_time:eb35, pick:9738, pick_again:fb81, pick_rooms:04a0,
    pick_rooms:c396, picked_claims:ce84, places_for_all:9fe2, plainly_sold_out:7129, planned_near:10ae, planned_near:a3fd, positions_of:f8c9,
    predates_lowering:bc36, probe_wait:9991, prolong:3fb3, purge_allotments:6f62, purge_v1:eac0, purge_v2:eac0, quantity_left:32b2, range_json:2ec9,
    ranges:b3b4, reap_v1:3ce0, reap_v2:4e11, rectangles_for:fa3e, rectangles_in:b705, rectangles_near:dc9f, refusal:7ae6, refuse:7ae6, refuse_first:b046,
    refuse_first_member:9e57, refuse_invalid:73e9, refuse_invalid:8fa8, refuse_member:5687, refuse_member:8d88, refuse_with:447a, release:6bf7,
    release_all_v3:d78e, release_hold:8893, release_v2:363d, relocate:9b3a, relocation:054a, relocations:0447, remove_pool:4be2, remove_stock:4be2,
    repair:e78f, repair_drift_v1:dba6, repair_drift_v2:f6c0, repair_reservations:01c9, repair_tenant_v2:fec4, replace_rectangles:e236, replay:3e72,
    replay_of:3830, replay_reply:170a, replayed:3830, replayed_series:3e87, replayed_series_json:3e87, reply_to:1cc6, request:8044, requests:0447,
    requests_of:0447, require_allowed:0b6d, require_choice_current:7f8d, require_current:340a, require_dates_disjoint:fd0e, require_disjoint:fd0e,
    require_free:0763, require_hold:be99, require_known_fields:cf99, require_live:46db, require_places:4f6a, require_places:e878, require_rooms:be99,
    require_rooms_free:8ffe, require_row_current:0b82, require_stock_current:3830, require_stock_current:3ec5, require_stock_kept:32f0,
    require_time_left:9991, require_unexpired:46db, require_unlocked:2404, require_version:fb42, require_zone:25b5, reservation_json:089a,
    reservations_json:a556, restore_wait:eb35, retake:4487, retake:9144, retake_places:e5da, rival_marks:41da, room_mark:67dd, rooms_at:f0f4,
    rooms_claimed:3a70, rooms_named:7730, rooms_of:be99, run_attempts:1f45, run_attempts:4966, same_look:b83e, save:4b85, save_in_rooms:9e44,
    save_versions:033a, scan_for_places:46d9, search_draft:bd87, search_draft_of_json:b0de, seize_allotments:50cf, series_end:1c0c, series_move:0dc4,
    set_capacity:a3c8, set_lock_timeout:38c3, set_request:8044, shifted:f652, short_wait:9991, show:3830, shuffled_rank:9cfd, signed:e44b,
    snapshot_may_be_stale:9991, sold_out:389f, sought:b0de, span_reach:d10c, span_starts:a25d, spans:9991, spread_stuck:40ca, start_mark:41da,
    start_over:fd00, start_series:ab4d, status:cc79, step:acad, stitch:290f, stitch_places:32b2, stock_faults:c8d8, stock_look:7cf0, stock_range:be99,
    store_pool:4d4c, store_rectangles:0bba, store_rectangles:a530, stored_id:12a9, stored_verdicts:981b, stored_verdicts:9c8f, suspicion:50ad,
    suspicion:e9cd, swap:6683, swap_reservations:d542, swap_v2:125d, swap_v3:cd54, take:5620, take_allotments:fe4d, take_allotments_of_holds:5ff9,
    take_chosen:1436, take_notice:2d24, tenant_of:6d7a, timed_out:510f, trade:5862, try_again:25a2, try_mark:a5ed, turns_of:8583, under_allotment:be99,
    unpacked:06b3, upkeep:3aff, verdict:36e2, verdict_beside:4143, verify_v1:3ce0, verify_v2:3ce0, wait:2f44, waited_for_rival:086c, want_the_same:1946,
    wish:8629, wish_of:a887, wish_of_lapsed:be99, wishes_of:71dc, with_choice:d357, without_stock:be99, would_wait:443c, would_wait:a973}';
begin
  if not exists (select from pg_proc where pronamespace = ours and proname = 'book_v1') then  -- which each of those versions had
    return;
  end if;
  for object in
    select description from (
      select 'function ' || oid::regprocedure, proname, coalesce(proargnames, '{}')::text from pg_proc where pronamespace = ours
      union all
      select 'type ' || reltype::regtype, relname, array(select attname from pg_attribute where attrelid = c.oid order by attnum)::text
      from pg_class c where relnamespace = ours and relkind = 'c'
    ) objects (description, name, parts)
    where name || ':' || left(md5(parts), 4) = any (known)
  loop
    execute format('comment on %s is %L', object, 'Part of version 3 of the booking library');
  end loop;
end $$;
