// The day's grid: a column for each room, with time running down.

import { at, clockAt, clockMinuteOf, clockOf, lengthOf, minuteOf, span } from "./time.js";

export const rooms = ["A", "B", "C"];
const longestQuote = 80; // letters of a title in a message
const twoLines = 42; // the pixels that a title above a time needs

const [section, hours, grid, bookings, draft, scroller, notice, earlier, later] =
  ["board", "hours", "grid", "bookings", "draft", "scroller", "notice", "scroll-up", "scroll-down"].map((id) => document.getElementById(id));

// Text goes in through textContent alone, so a title is never read as HTML.
const element = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

export const nameOf = (reservation) => reservation.title.trim() || (reservation.status === "held" ? "On hold" : "Untitled");

// quoted shortens a name for a message, and keeps one that is written from right to left from turning the rest around.
function quoted(name) {
  const letters = [...name.replace(/\p{Bidi_Control}/gu, "")];
  const short = letters.length > longestQuote ? `${letters.slice(0, longestQuote).join("")}…` : letters.join("");
  return /[^\0-\u058f…]/.test(short) ? `“\u2068${short}\u2069”` : `“${short}”`; // no script before U+0590 runs from the right
}

export const describe = (reservation, shownDay) => `${quoted(nameOf(reservation))} in ${reservation.rooms.join("+")}, ${span(reservation.during, shownDay)}`;

// boxes makes one element across neighbouring rooms, or else one for each room.
function boxes(day, taken, during, make) {
  const columns = rooms.flatMap((room, column) => (taken.includes(room) ? [column] : []));
  const joined = columns.at(-1) - columns[0] + 1 === columns.length;
  const [start, end] = [minuteOf(during.start, day), minuteOf(during.end, day)];
  return (joined ? columns.slice(0, 1) : columns).map((column) => {
    const box = make();
    box.classList.toggle("short", ((end - start) / lengthOf(day)) * grid.offsetHeight < twoLines);
    const place = { column, width: joined ? columns.length : 1, start, length: end - start };
    for (const [name, value] of Object.entries(place)) box.style.setProperty(`--${name}`, value);
    return box;
  });
}

export const buttonOf = (id) => bookings.querySelector(`[data-id="${id}"]`);

// stretch makes the hours tall enough that no booking covers the next in its room.
function stretch(day, reservations) {
  const gaps = rooms.flatMap((room) => reservations
    .filter((reservation) => reservation.rooms.includes(room))
    .map((reservation) => minuteOf(reservation.during.start, day))
    .map((start, i, starts) => (i > 0 ? Math.abs(start - starts[i - 1]) : 60)));
  const position = scroller.scrollTop / grid.offsetHeight;
  section.style.setProperty("--hours", lengthOf(day) / 60);
  section.style.setProperty("--closest", Math.max(1, Math.min(60, ...gaps)));
  scroller.scrollTop = Math.round(position * grid.offsetHeight);
}

export function draw(day, reservations, { selected, blocker, onChoose }) {
  hours.replaceChildren(...Array.from({ length: lengthOf(day) / 60 }, (_, hour) => element("span", "", clockAt(clockMinuteOf(at(day), hour * 60)))));
  stretch(day, reservations);
  const focused = document.activeElement.dataset.id;
  bookings.replaceChildren(...reservations.flatMap((reservation) => boxes(day, reservation.rooms, reservation.during, () => {
    const button = element("button", `box booking ${reservation.status}`);
    button.dataset.id = reservation.id;
    button.dataset.start = clockOf(reservation.during.start);
    button.classList.toggle("linked", reservation.rooms.length > 1);
    button.classList.toggle("selected", reservation.id === selected);
    button.classList.toggle("blocker", reservation.id === blocker);
    button.title = describe(reservation, day);
    button.ariaLabel = `${button.title}.${reservation.id === blocker ? " In the way." : ""} Move or cancel`;
    button.append(element("strong", "", nameOf(reservation)), element("span", "", span(reservation.during, day)));
    button.addEventListener("click", (event) => onChoose(reservation, event.detail > 0));
    return button;
  })));
  buttonOf(focused)?.focus({ preventScroll: true });
  countHidden();
}

// A day that has not been loaded must not look free.
function setState(state, text) {
  section.dataset.state = state;
  section.ariaBusy = state === "loading";
  notice.textContent = text;
}

export const loading = () => setState("loading", "Loading…");
export const failed = (why) => setState("failed", why);
export const loaded = () => setState("loaded", "");

export const top = () => section.getBoundingClientRect().top;

// The bookings that are scrolled out of sight, the nearest first.
const above = () => [...bookings.children].filter((box) => box.offsetTop + box.offsetHeight <= scroller.scrollTop).reverse();
const below = () => [...bookings.children].filter((box) => box.offsetTop >= scroller.scrollTop + scroller.clientHeight);

function countHidden() {
  for (const [button, boxes, words] of [[earlier, above(), "earlier ↑"], [later, below(), "later ↓"]]) {
    button.hidden = boxes.length === 0;
    button.textContent = `${boxes.length} ${words}`;
  }
}

// revealAny goes to the first booking if none is in sight.
export function revealAny() {
  if (above().length + below().length === bookings.children.length) reveal(bookings.firstChild?.dataset.id);
}

// drawDraft outlines what the form would ask for.
export function drawDraft(day, taken, during) {
  draft.replaceChildren(...(during?.end > during?.start ? boxes(day, taken, during, () => element("div", "box")) : []));
}

// reveal scrolls the grid and not the page, where a narrow screen is showing the form.
export function reveal(id) {
  const button = buttonOf(id);
  if (button && (button.offsetTop < scroller.scrollTop || button.offsetTop + button.offsetHeight > scroller.scrollTop + scroller.clientHeight)) {
    scroller.scrollTop = button.offsetTop - scroller.clientHeight / 4;
  }
}

// onFreeClick reports the room and the start of the quarter of an hour under a click on free time.
export function onFreeClick(shownDay, listener) {
  grid.addEventListener("click", (event) => {
    if (event.target !== grid) return;
    const room = rooms[Math.floor((event.offsetX / grid.offsetWidth) * rooms.length)];
    listener(room, at(shownDay()).getTime() + Math.floor(((event.offsetY / grid.offsetHeight) * lengthOf(shownDay())) / 15) * 15 * 60_000);
  });
}

scroller.addEventListener("scroll", countHidden);
addEventListener("resize", countHidden);
earlier.addEventListener("click", () => reveal(above()[0]?.dataset.id));
later.addEventListener("click", () => reveal(below()[0]?.dataset.id));
scroller.scrollTop = (grid.offsetHeight / 24) * 7.75;
