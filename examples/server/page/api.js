// The service's routes. A failure throws an Error with the fields of the service's JSON.
// It is marked as uncertain if a change that was asked for may have been made all the same.

const patience = 15_000; // longer than the service takes to give up

async function call(path, options) {
  let response, body;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(patience) });
    body = await response.json();
  } catch {
    throw Object.assign(new Error("the service did not answer"), { uncertain: true });
  }
  if (response.ok) return body;
  throw Object.assign(new Error(), body, { uncertain: response.status >= 500 && body.error !== "exhausted_retries" });
}

// save sends a change. Check may find that it has been made after all: by this try, if its
// outcome is uncertain, or by an earlier one, if the version is stale.
async function save(path, body, headers, check) {
  const send = () => call(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } });
  try {
    return await send();
  } catch (error) {
    const saved = (error.uncertain || error.error === "stale_version") && (await check(send, error).catch(() => null));
    if (saved) return saved;
    if (error.uncertain && error.error) error.message = "the service could not confirm it"; // its own words are for programs
    throw error;
  }
}

const sameTime = (a, b) => new Date(a).getTime() === new Date(b).getTime();

export const get = (id) => call(`/v1/reservations/${id}`);

// The key makes it safe to send a booking again. If what an earlier try booked has been cancelled since, it needs another.
export const book = (request, key) => save("/v1/reservations", request, { "Idempotency-Key": key }, (sendAgain) => sendAgain())
  .catch((error) => (error.error === "cancelled" ? book(request, `${key}+`) : Promise.reject(error)));

export const move = ({ id, version, during, rooms }, change) => save(`/v1/reservations/${id}/move`, { version, ...change }, {}, async () => {
  const now = await get(id);
  const arrived = sameTime(now.during.start, change.from ?? during.start) && sameTime(now.during.end, change.to ?? during.end);
  return arrived && now.status !== "cancelled" && String(now.rooms) === String(change.rooms ?? rooms) && now;
});

// A stale version is left as a refusal, since someone else may be the one who cancelled.
export const cancel = ({ id, version }) => save(`/v1/reservations/${id}/cancel`, { version }, {}, async (_, error) => {
  const now = error.uncertain && (await get(id));
  return now.status === "cancelled" && now;
});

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
