// The day's grid: a column for each room, with time running down.

import { clockAt, minuteOf, minutesInDay, span } from "./time.js";

export const rooms = ["A", "B", "C"];

const [hours, grid, bookings, draft, scroller] =
  ["hours", "grid", "bookings", "draft", "scroller"].map((id) => document.getElementById(id));

// Text goes in through textContent alone, so a title is never read as HTML.
const element = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

export const nameOf = (reservation) => reservation.title || (reservation.status === "held" ? "On hold" : "Untitled");
export const describe = (reservation) => `“${nameOf(reservation)}” in ${reservation.rooms.join("+")}, ${span(reservation.during)}`;

// boxes makes one element across neighbouring rooms, or else one for each room.
function boxes(day, taken, during, make) {
  const columns = rooms.flatMap((room, column) => (taken.includes(room) ? [column] : []));
  const joined = columns.at(-1) - columns[0] + 1 === columns.length;
  const [start, end] = [minuteOf(during.start, day), minuteOf(during.end, day)];
  return (joined ? columns.slice(0, 1) : columns).map((column) => {
    const box = make();
    box.classList.toggle("short", end - start < 40);
    const place = { column, width: joined ? columns.length : 1, start, length: end - start };
    for (const [name, value] of Object.entries(place)) box.style.setProperty(`--${name}`, value);
    return box;
  });
}

const buttonOf = (id) => bookings.querySelector(`[data-id="${id}"]`);

export function draw(day, reservations, { selected, blocker, onChoose }) {
  const focused = document.activeElement.dataset.id;
  bookings.replaceChildren(...reservations.flatMap((reservation) => boxes(day, reservation.rooms, reservation.during, () => {
    const button = element("button", `box booking ${reservation.status}`);
    button.dataset.id = reservation.id;
    button.classList.toggle("linked", reservation.rooms.length > 1);
    button.classList.toggle("selected", reservation.id === selected);
    button.classList.toggle("blocker", reservation.id === blocker);
    button.title = describe(reservation);
    button.ariaLabel = `${button.title}.${reservation.id === blocker ? " In the way." : ""} Move or cancel`;
    button.append(element("strong", "", nameOf(reservation)), element("span", "", span(reservation.during)));
    button.addEventListener("click", () => onChoose(reservation));
    return button;
  })));
  focus(focused);
}

// drawDraft outlines what the form would ask for.
export function drawDraft(day, taken, during) {
  draft.replaceChildren(...(during?.end > during?.start ? boxes(day, taken, during, () => element("div", "box")) : []));
}

export const focus = (id) => buttonOf(id)?.focus();

// reveal scrolls the grid and not the page, where a narrow screen is showing the form.
export function reveal(id) {
  const button = buttonOf(id);
  if (button && (button.offsetTop < scroller.scrollTop || button.offsetTop + button.offsetHeight > scroller.scrollTop + scroller.clientHeight)) {
    scroller.scrollTop = button.offsetTop - scroller.clientHeight / 4;
  }
}

// onFreeClick reports the room and the quarter of an hour under a click on free time.
export function onFreeClick(listener) {
  grid.addEventListener("click", (event) => {
    if (event.target !== grid) return;
    const room = rooms[Math.floor((event.offsetX / grid.offsetWidth) * rooms.length)];
    listener(room, Math.floor(((event.offsetY / grid.offsetHeight) * minutesInDay) / 15) * 15);
  });
}

for (let minute = 0; minute < minutesInDay; minute += 60) hours.append(element("span", "", clockAt(minute)));
scroller.scrollTop = (grid.offsetHeight / 24) * 7.75;
