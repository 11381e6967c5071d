-- The writes that concern a pool, a stock or a whole tenant, and deleting a reservation.

create function fn.operate(c fn.caller, o fn.upkeep) returns json
language plpgsql as $$
begin
  case o.action
    when 'define_pool' then
      insert into booking.pool (tenant, name, rooms) values (c.tenant, o.name, o.rooms)
      on conflict (tenant, name) do update set rooms = excluded.rooms;
    when 'delete_pool' then
      delete from booking.pool where tenant = c.tenant and name = o.name;
      if not found then
        perform fn.refuse('unknown_pool', json_build_object('pool', o.name));
      end if;
    when 'define_stock' then perform fn.set_capacity(c, o.name, o.number::integer);
    when 'delete_stock' then perform fn.remove_stock(c, o.name);
    when 'delete' then perform fn.delete_reservations(c, array[fn.lock_reservation(c.tenant, o.number)]);
    when 'delete_tenant' then return to_json(fn.erase_tenant(c, o.number));
    when 'repair' then return fn.repair_reservations(c);
  end case;
  return null;
end $$;
