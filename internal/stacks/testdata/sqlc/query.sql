-- name: CreateOrder :exec
insert into orders (reservation_id) values ($1);

-- name: OrdersWithin :many
select o.id, r.rooms, r.during from orders o join booking.reservation_view r on r.id = o.reservation_id
where r.live and r.during && @within::tstzrange;
