// The form and the day picker. The service decides what can be booked; the page only asks.

import * as api from "./api.js";
import * as board from "./board.js";
import { addDays, at, clockAt, clockOf, dayOf, daysBetween, lastDay, longDate, minutesInDay } from "./time.js";

const $ = (id) => document.getElementById(id);
const roomBoxes = [...$("rooms").elements];

let day;
let reservations = [];
let selected = null; // the reservation being moved, at the version that the user saw
let blocker = null; // the ID of the reservation that was in the way
let drafting = false; // whether the form has been touched since its last success
let key = null; // kept while the form is unchanged, so that trying again cannot book twice
let busy = false;
let loads = 0;

const chosenRooms = () => roomBoxes.filter((box) => box.checked).map((box) => box.value);

// A reservation that runs over several days keeps doing so when it moves.
const extraDays = () => (selected ? daysBetween(dayOf(selected.during.start), lastDay(selected.during)) : 0);

function chosenTimes() {
  const endDay = addDays(day, extraDays() + ($("to").value === "00:00" ? 1 : 0));
  return { start: at(day, $("from").value), end: at(endDay, $("to").value) };
}

function timesAreUnchanged() {
  const { start, end } = selected.during;
  return day === dayOf(start) && $("from").value === clockOf(start) && $("to").value === clockOf(end);
}

function fill(rooms, from, to) {
  for (const box of roomBoxes) box.checked = rooms.includes(box.value);
  $("from").value = from;
  $("to").value = to;
}

function say(text, tone = "") {
  $("status").className = tone;
  $("status").textContent = text;
}

function render() {
  $("date").textContent = longDate(day);
  $("heading").textContent = selected ? "Move or cancel" : "New booking";
  $("submit").textContent = selected ? "Move" : "Book";
  $("later").textContent = extraDays() ? `(+${extraDays()} d)` : "";
  $("editing").hidden = !selected;
  $("title").disabled = Boolean(selected);
  board.draw(day, reservations, { selected: selected?.id, blocker, onChoose: choose });
  board.drawDraft(day, chosenRooms(), drafting ? chosenTimes() : null);
}

async function load() {
  const turn = ++loads;
  try {
    const found = await api.list(board.rooms, at(day), at(addDays(day, 1)));
    if (turn !== loads) return; // a later load has overtaken this one
    reservations = found;
  } catch (error) {
    say(`The day could not be loaded: ${error.message}.`, "refused");
  }
  render();
}

function show(newDay) {
  [day, reservations, blocker, key] = [newDay, [], null, null];
  if ($("day").value !== day) $("day").value = day; // writing it would disturb typing
  history.replaceState(null, "", `?day=${day}`);
  say("");
  render();
  return load();
}

function select(reservation) {
  [selected, blocker, drafting, key] = [reservation, null, false, null];
  $("title").value = reservation ? board.nameOf(reservation) : "";
  if (reservation) {
    const { start, end } = reservation.during;
    fill(reservation.rooms, clockOf(start), clockOf(end));
    if (dayOf(start) !== day) show(dayOf(start));
  }
  render();
}

function choose(reservation) {
  select(reservation);
  say(`Chose ${board.describe(reservation)}. Change its rooms, time or day.`);
  (roomBoxes.find((box) => box.checked) ?? roomBoxes[0]).focus();
}

function leave() {
  if (!selected) return;
  const { id } = selected;
  select(null);
  say("");
  $("title").focus(); // in case the booking is not on the day shown
  board.focus(id);
}

function edited() {
  [drafting, blocker, key] = [true, null, null];
  render();
}

function submit() {
  const rooms = chosenRooms();
  const { start, end } = chosenTimes();
  if (rooms.length === 0) throw new Error("choose at least one room");
  if (selected && timesAreUnchanged()) return api.move(selected, { rooms }); // the form would lose any seconds
  if (clockOf(start) !== $("from").value || clockOf(end) !== $("to").value) throw new Error("the clocks skip that time on this day");
  if (end <= start) throw new Error("the end must be after the start");
  if (selected) return api.move(selected, { rooms, from: start, to: end });
  key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return api.book({ title: $("title").value, rooms, from: start, to: end }, key);
}

// explain puts a refusal in words, and marks or reloads the reservation that caused it.
async function explain(error) {
  if (error.conflict?.with) {
    const other = await api.get(error.conflict.with);
    blocker = other.id;
    return `${board.describe(other)}, is in the way`;
  }
  if (selected && ["stale_version", "cancelled", "hold_expired"].includes(error.error)) {
    const current = await api.get(selected.id);
    const live = ["held", "confirmed"].includes(current.status);
    select(live ? current : null);
    if (!live) $("title").focus();
    return live ? `someone else changed it first, and it is now ${board.describe(current)}` : `it has already ${current.status === "expired" ? "expired" : "been cancelled"}`;
  }
  return error.message;
}

async function attempt(done, action) {
  if (busy) return;
  busy = true;
  say("");
  try {
    const reservation = await action();
    select(null);
    $("title").focus(); // a cancelled booking has no button to go to
    say(`${done} ${board.describe(reservation)}.`, "done");
    await load();
    board.focus(reservation.id);
  } catch (error) {
    const reason = await explain(error).catch(() => error.message);
    await load();
    say(`Not ${done.toLowerCase()}: ${reason}.`, "refused");
    board.reveal(blocker);
  } finally {
    busy = false;
  }
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(selected ? "Moved" : "Booked", submit);
});
$("form").addEventListener("input", edited);
$("cancel").addEventListener("click", () => attempt("Cancelled", () => api.cancel(selected)));
$("leave").addEventListener("click", leave);
$("today").addEventListener("click", () => show(dayOf(Date.now())));
$("previous").addEventListener("click", () => show(addDays(day, -1)));
$("next").addEventListener("click", () => show(addDays(day, 1)));
$("day").addEventListener("change", () => $("day").validity.valid && show($("day").value));
document.addEventListener("keydown", (event) => event.key === "Escape" && leave());
document.addEventListener("visibilitychange", () => document.hidden || load());
board.onFreeClick((room, minute) => {
  fill([room], clockAt(minute), clockAt(Math.min(minute + 60, minutesInDay)));
  edited();
  $(selected ? "submit" : "title").focus();
});

$("zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
$("day").value = new URLSearchParams(location.search).get("day") ?? "";
show($("day").validity.valid ? $("day").value : dayOf(Date.now()));
