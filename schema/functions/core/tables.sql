-- The library's tables that hold tenants' rows. This is the only list of them: render.go copies it into the migrations.
--
-- Their order is that in which install/access.sql tries them as models for row-level policies. A table
-- also comes after those that its foreign keys refer to, as citus.sql distributes them in this order.
create function fn.tables() returns text[]
language sql immutable as $$
  select '{reservation,stock,pool,reservation_stock,reservation_room,past_version,outbox,allotment,sync_source,sync_event}'::text[]
$$;
