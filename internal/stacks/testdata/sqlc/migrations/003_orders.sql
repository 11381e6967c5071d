create table orders (
  id             bigint generated always as identity primary key,
  reservation_id bigint not null references booking.reservation (id)
);
