-- The attempt loop's one call back up. run_attempts calls operate, and the operation's type selects one of these, which the planner inlines.
--
-- An operation has one name. Store.Split calls the entry point split, which makes a value of the type split for the function do_split.
-- Four operations serve several entry points each: book, book_set, step and stop.

create function fn.operate(c fn.caller, o fn.book) returns json language sql as 'select fn.do_book(c, o)';
create function fn.operate(c fn.caller, o fn.book_set) returns json language sql as 'select fn.do_book_set(c, o)';
create function fn.operate(c fn.caller, o fn.book_series) returns json language sql as 'select fn.do_book_series(c, o)';
create function fn.operate(c fn.caller, o fn.move) returns json language sql as 'select fn.do_move(c, o)';
create function fn.operate(c fn.caller, o fn.move_all) returns json language sql as 'select fn.do_move_all(c, o)';
create function fn.operate(c fn.caller, o fn.move_series) returns json language sql as 'select fn.do_move_series(c, o)';
create function fn.operate(c fn.caller, o fn.cancel_series) returns json language sql as 'select fn.do_cancel_series(c, o)';
create function fn.operate(c fn.caller, o fn.swap) returns json language sql as 'select fn.do_swap(c, o)';
create function fn.operate(c fn.caller, o fn.split) returns json language sql as 'select fn.do_split(c, o)';
create function fn.operate(c fn.caller, o fn.edit) returns json language sql as 'select fn.do_edit(c, o)';
create function fn.operate(c fn.caller, o fn.lock) returns json language sql as 'select fn.do_lock(c, o)';
create function fn.operate(c fn.caller, o fn.step) returns json language sql as 'select fn.do_step(c, o)';
create function fn.operate(c fn.caller, o fn.allot) returns json language sql as 'select fn.do_allot(c, o)';
create function fn.operate(c fn.caller, o fn.stop) returns json language sql as 'select fn.do_stop(c, o)';
create function fn.operate(c fn.caller, o fn.define_pool) returns json language sql as 'select fn.do_define_pool(c, o)';
create function fn.operate(c fn.caller, o fn.delete_pool) returns json language sql as 'select fn.do_delete_pool(c, o)';
create function fn.operate(c fn.caller, o fn.define_stock) returns json language sql as 'select fn.do_define_stock(c, o)';
create function fn.operate(c fn.caller, o fn.delete_stock) returns json language sql as 'select fn.do_delete_stock(c, o)';
create function fn.operate(c fn.caller, o fn.delete) returns json language sql as 'select fn.do_delete(c, o)';
create function fn.operate(c fn.caller, o fn.delete_owner) returns json language sql as 'select fn.do_delete_owner(c, o)';
create function fn.operate(c fn.caller, o fn.delete_tenant) returns json language sql as 'select fn.do_delete_tenant(c, o)';
create function fn.operate(c fn.caller, o fn.repair_tenant) returns json language sql as 'select fn.do_repair_tenant(c)';
create function fn.operate(c fn.caller, o fn.begin_sync) returns json language sql as 'select fn.do_begin_sync(c, o)';
create function fn.operate(c fn.caller, o fn.lock_sync) returns json language sql as 'select fn.do_lock_sync(c, o)';
create function fn.operate(c fn.caller, o fn.save_sync) returns json language sql as 'select fn.do_save_sync(c, o)';
