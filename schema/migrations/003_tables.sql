-- Version 3. No table is rewritten, and no index is rebuilt.

-- The predicate of reservation_window, "starts_at is not null", keeps out the queries that ask for no
-- time, a foreign key's own among them. PostgreSQL 19 drops that predicate for a column that is declared
-- not null. So a check takes over, which is enforced for every new row but never marked as valid: no
-- planner may draw conclusions from such a one. Tools that read this file for the columns' types skip the block.
do $$
begin
  alter table booking.reservation alter starts_at drop not null;
  alter table booking.reservation add constraint reservation_has_start check (starts_at is not null) not valid;
end $$;

alter table booking.past_version add stock text collate "C";

create table booking.allotment (
  starts_at timestamptz not null,
  ends_at   timestamptz not null,
  quantity  integer not null,
  tenant    text collate "C" not null,
  stock     text collate "C" not null,

  constraint allotment_pkey primary key (stock, tenant, ends_at),
  constraint allotment_range check (starts_at < ends_at and isfinite(starts_at) and isfinite(ends_at) and quantity >= 0)
);
create index allotment_passed on booking.allotment (tenant, ends_at) where quantity >= 0;

do $$
begin
  if booking.distributed() then  -- see citus.sql
    alter table booking.allotment alter tenant type text collate "default";
    perform create_distributed_table(format('%I.allotment', 'booking'), 'tenant', colocate_with => format('%I.reservation', 'booking'));
  end if;
end $$;
