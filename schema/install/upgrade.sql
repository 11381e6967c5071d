-- Starts every migration of a schema that exists already.
-- On Citus, a transaction that changes tables and functions may use only one connection to each worker.
select set_config('citus.multi_shard_modify_mode', 'sequential', true) where booking.distributed();
