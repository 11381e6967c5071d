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
let touches = 0; // counts changes to the form, so that a slow reply does not undo later ones

const chosenRooms = () => roomBoxes.filter((box) => box.checked).map((box) => box.value);

// extraDays is how many days after its start the form's time ends. A reservation that lasts
// over a day keeps its whole days, and one that crosses midnight may go on doing so.
function extraDays() {
  const overnight = (from, to) => (to <= from ? 1 : 0);
  const [from, to] = [$("from").value, $("to").value];
  if (!selected || dayOf(selected.during.start) === lastDay(selected.during)) return to === "00:00" ? 1 : 0;
  const { start, end } = selected.during;
  return daysBetween(dayOf(start), dayOf(end)) - overnight(clockOf(start), clockOf(end)) + overnight(from, to);
}

const chosenTimes = () => ({ start: at(day, $("from").value), end: at(addDays(day, extraDays()), $("to").value) });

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
  $("form").ariaBusy = busy;
  $("to-form").hidden = !selected && !drafting;
  $("to-form").textContent = `${$("heading").textContent} ↑`;
  $("later").textContent = extraDays() ? `(+${extraDays()} d)` : "";
  $("editing").hidden = !selected;
  $("title").disabled = Boolean(selected);
  board.draw(day, reservations, { selected: selected?.id, blocker, onChoose: choose });
  board.drawDraft(day, chosenRooms(), drafting ? chosenTimes() : null);
}

async function load() {
  const turn = ++loads;
  board.loading();
  const outcome = await api.list(board.rooms, at(day), at(addDays(day, 1))).catch((error) => error);
  if (turn !== loads) return; // a later load has overtaken this one
  if (outcome instanceof Error) return board.failed(`The day could not be loaded: ${outcome.message}.`);
  reservations = outcome;
  render();
  board.loaded();
}

async function show(newDay) {
  [day, reservations, blocker, key] = [newDay, [], null, null];
  if ($("day").value !== day) $("day").value = day; // writing it would disturb typing
  history.replaceState(null, "", `?day=${day}`);
  say("");
  render();
  await load();
  board.revealAny();
}

function select(reservation) {
  [selected, blocker, drafting, key] = [reservation, null, false, null];
  touches++;
  $("title").value = reservation ? board.nameOf(reservation) : "";
  if (reservation) {
    const { start, end } = reservation.during;
    fill(reservation.rooms, clockOf(start), clockOf(end));
    if (dayOf(start) !== day) show(dayOf(start));
  }
  render();
}

// A tap leaves the board where it is, though the form above it changes: a second tap must hit the same spot.
function keepingTheBoardStill(changeForm) {
  const top = board.top();
  changeForm();
  scrollBy(0, board.top() - top);
}

function choose(reservation, byPointer) {
  keepingTheBoardStill(() => {
    select(reservation);
    say(`Chose ${board.describe(reservation)}. Change its rooms, time or day.`);
  });
  (roomBoxes.find((box) => box.checked) ?? roomBoxes[0]).focus({ preventScroll: byPointer });
}

function startAt(room, minute) {
  keepingTheBoardStill(() => {
    if (selected) select(null);
    say("");
    fill([room], clockAt(minute), clockAt(Math.min(minute + 60, minutesInDay)));
    edited();
  });
  $("title").focus({ preventScroll: true });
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
  touches++;
  render();
}

function submit() {
  const rooms = chosenRooms();
  const { start, end } = chosenTimes();
  if (!$("day").validity.valid) throw new Error("the day at the top is not a real date");
  if (rooms.length === 0) throw new Error("choose at least one room");
  if (selected && timesAreUnchanged()) return api.move(selected, { rooms }); // the form would lose any seconds
  if (clockOf(start) !== $("from").value || clockOf(end) !== $("to").value) throw new Error("the clocks skip that time on this day");
  if (end <= start) throw new Error("the end must be after the start");
  if (selected) return api.move(selected, { rooms, from: start, to: end });
  key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return api.book({ title: $("title").value, rooms, from: start, to: end }, key);
}

// explain puts a refusal in words, and marks or reloads the reservation that caused it.
// The subject is what was chosen when the request was sent.
async function explain(error, subject) {
  if (error.conflict?.with) {
    const other = await api.get(error.conflict.with);
    blocker = other.id;
    return `${board.describe(other)}, is in the way`;
  }
  if (subject && ["stale_version", "cancelled", "hold_expired"].includes(error.error)) return catchUp(await api.get(subject.id));
  return error.message;
}

// catchUp says what has become of a reservation, and shows it in the form if it is still chosen.
function catchUp(current) {
  const live = ["held", "confirmed"].includes(current.status);
  if (selected?.id === current.id) {
    select(live ? current : null);
    if (!live) $("title").focus();
  }
  if (live) return `someone else changed it first, and it is now ${board.describe(current)}`;
  return `“${board.nameOf(current)}” has already ${current.status === "expired" ? "expired" : "been cancelled"}`;
}

async function attempt(done, action) {
  if (busy) return;
  busy = true;
  say("Saving…");
  render();
  const [sent, subject] = [touches, selected];
  try {
    const reservation = await action();
    busy = false;
    await succeed(done, reservation, touches === sent);
  } catch (error) {
    const reason = await explain(error, subject).catch(() => error.message);
    busy = false;
    say(error.uncertain ? `This may have been saved: ${reason}. It is safe to try again.` : `Not ${done.toLowerCase()}: ${reason}.`, "refused");
    render();
    await load();
    board.reveal(blocker);
  }
}

// succeed clears the form and moves the focus, unless the user has gone on to something else.
async function succeed(done, reservation, untouched) {
  if (untouched || selected?.id === reservation.id) {
    select(null);
    $("title").focus(); // a cancelled booking has no button to go to
  }
  say(`${done} ${board.describe(reservation)}.`, "done");
  render();
  const before = touches;
  await load();
  if (untouched && touches === before) board.focus(reservation.id);
}

// askToCancel asks about the reservation as it is now, and not as it was drawn.
async function askToCancel() {
  const asked = selected;
  say("Checking…");
  const current = await api.get(asked.id).catch(() => asked); // the cancel checks the version too
  if (selected !== asked) return;
  if (current.status === "cancelled") return succeed("Cancelled", current, true); // perhaps by an earlier try
  if (current.version !== asked.version) {
    say(`Not cancelled: ${catchUp(current)}.`, "refused");
    return load();
  }
  say("");
  $("question").textContent = `Cancel ${board.describe(asked)}?`;
  $("confirmation").showModal();
}

// The second click of a double click is never meant for what the first has put under it.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.matches("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const id of ["form", "confirmation"]) $(id).addEventListener("click", ignoreSecondClick, { capture: true });
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(selected ? "Moved" : "Booked", submit);
});
$("form").addEventListener("input", edited);
$("cancel").addEventListener("click", () => busy || askToCancel());
$("keep").addEventListener("click", () => $("confirmation").close());
$("confirm").addEventListener("click", () => {
  $("confirmation").close();
  attempt("Cancelled", () => api.cancel(selected));
});
$("to-form").addEventListener("click", () => $("form").scrollIntoView());
new IntersectionObserver((entries) => $("to-form").classList.toggle("needed", !entries.at(-1).isIntersecting)).observe($("title"));
$("reload").addEventListener("click", load);
$("leave").addEventListener("click", leave);
$("today").addEventListener("click", () => show(dayOf(Date.now())));
$("previous").addEventListener("click", () => show(addDays(day, -1)));
$("next").addEventListener("click", () => show(addDays(day, 1)));
$("day").addEventListener("change", () => $("day").validity.valid && show($("day").value));
document.addEventListener("keydown", (event) => event.key === "Escape" && !$("confirmation").open && leave());
document.addEventListener("visibilitychange", () => document.hidden || load());
board.onFreeClick(startAt);

$("zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
$("day").value = new URLSearchParams(location.search).get("day") ?? "";
show($("day").validity.valid ? $("day").value : dayOf(Date.now()));
