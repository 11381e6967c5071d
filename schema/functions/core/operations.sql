-- Which function does each operation. run_attempts calls operate, and the operation's type selects one of these.
-- The planner inlines them.

create function fn.operate(c fn.caller, o fn.new_booking) returns json language sql as 'select fn.book_one(c, o)';
create function fn.operate(c fn.caller, o fn.new_set) returns json language sql as 'select fn.book_set(c, o)';
create function fn.operate(c fn.caller, o fn.new_series) returns json language sql as 'select fn.book_dates(c, o)';
create function fn.operate(c fn.caller, o fn.change) returns json language sql as 'select fn.move_one(c, o)';
create function fn.operate(c fn.caller, o fn.change[]) returns json language sql as 'select fn.move_several(c, o)';
create function fn.operate(c fn.caller, o fn.series_move) returns json language sql as 'select fn.move_following(c, o)';
create function fn.operate(c fn.caller, o fn.series_end) returns json language sql as 'select fn.cancel_following(c, o)';
create function fn.operate(c fn.caller, o fn.trade) returns json language sql as 'select fn.swap_two(c, o)';
create function fn.operate(c fn.caller, o fn.division) returns json language sql as 'select fn.split_in_two(c, o)';
create function fn.operate(c fn.caller, o fn.edits) returns json language sql as 'select fn.apply_edits(c, o)';
create function fn.operate(c fn.caller, o fn.locking) returns json language sql as 'select fn.lock_and_read(c, o)';
create function fn.operate(c fn.caller, o fn.step) returns json language sql as 'select fn.take_step(c, o)';
create function fn.operate(c fn.caller, o fn.allotting) returns json language sql as 'select fn.set_allotments(c, o)';
create function fn.operate(c fn.caller, o fn.stopping) returns json language sql as 'select fn.set_stop(c, o)';
create function fn.operate(c fn.caller, o fn.pool_definition) returns json language sql as 'select fn.save_pool(c, o)';
create function fn.operate(c fn.caller, o fn.pool_deletion) returns json language sql as 'select fn.remove_pool(c, o)';
create function fn.operate(c fn.caller, o fn.stock_definition) returns json language sql as 'select fn.set_capacity(c, o)';
create function fn.operate(c fn.caller, o fn.stock_deletion) returns json language sql as 'select fn.remove_stock(c, o)';
create function fn.operate(c fn.caller, o fn.deletion) returns json language sql as 'select fn.erase_one(c, o)';
create function fn.operate(c fn.caller, o fn.owner_deletion) returns json language sql as 'select fn.erase_owner(c, o)';
create function fn.operate(c fn.caller, o fn.tenant_deletion) returns json language sql as 'select fn.erase_tenant(c, o)';
create function fn.operate(c fn.caller, o fn.repair) returns json language sql as 'select fn.repair_reservations(c)';
create function fn.operate(c fn.caller, o fn.sync_start) returns json language sql as 'select fn.take_source(c, o)';
create function fn.operate(c fn.caller, o fn.sync_locking) returns json language sql as 'select fn.lock_events(c, o)';
create function fn.operate(c fn.caller, o fn.sync_saving) returns json language sql as 'select fn.save_events(c, o)';
