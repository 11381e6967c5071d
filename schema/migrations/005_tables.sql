-- Version 5. No table is rewritten, and no index is rebuilt.

{{lock stock}}

-- Only the functions of versions 2 and 3 used this column. It has a default, so it can stay if a view of the application's has it.
do $$
begin
  alter table booking.stock drop column places;
exception when dependent_objects_still_exist then
  null;
end $$;
