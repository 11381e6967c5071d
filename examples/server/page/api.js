// The service's routes. A failure throws an Error with the fields of the service's JSON.

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the service cannot be reached; try again");
  });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(), body);
  return body;
}

const post = (path, body, headers) =>
  call(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } });

export const get = (id) => call(`/v1/reservations/${id}`);
export const book = (request, key) => post("/v1/reservations", request, { "Idempotency-Key": key });
export const move = ({ id, version }, change) => post(`/v1/reservations/${id}/move`, { version, ...change });
export const cancel = ({ id, version }) => post(`/v1/reservations/${id}/cancel`, { version });

// list returns the rooms' live reservations in order of time, a linked one once.
export async function list(rooms, from, to) {
  const found = new Map();
  await Promise.all(rooms.map(async (room) => {
    let after = "";
    do {
      const page = await call(`/v1/reservations?${new URLSearchParams({ room, after, from: from.toISOString(), to: to.toISOString() })}`);
      for (const reservation of page.reservations) found.set(reservation.id, reservation);
      after = page.next;
    } while (after);
  }));
  const start = (reservation) => Date.parse(reservation.during.start);
  return [...found.values()].sort((a, b) => start(a) - start(b) || a.rooms[0].localeCompare(b.rooms[0]));
}
