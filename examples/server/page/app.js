// The form and the day picker. The service decides what can be booked; the page only asks.

import * as api from "./api.js";
import * as board from "./board.js";
import "./clicks.js";
import { addDays, at, clockAt, clockMinuteOf, clockOf, dayOf, daysBetween, endClockOf, inSecondPass, lastDay, longDate, minutesInDay, passesOf } from "./time.js";

const $ = (id) => document.getElementById(id);
const roomBoxes = [...$("rooms").elements];
const maxTitleBytes = 1000;

let day;
let reservations = [];
let selected = null; // the reservation being moved, at the version that the user saw
let blocker = null; // the ID of the reservation that was in the way
let drafting = false; // whether the form has been touched since its last success
let setAside = null; // the new booking that was in the form when a reservation was chosen
let filledFrom = null; // the start and the end, as instants, of what was last clicked or chosen
let typingDay = false; // whether a key that edits the date is down
let key = null; // kept while the form is unchanged, so that trying again cannot book twice
let busy = false; // there is one action at a time
let loads = 0;
let touches = 0; // counts changes to the form, so that a slow reply does not undo later ones

// describe names the day, unless it is the one that is shown and the one that the reservation had before.
const describe = (reservation, before = reservation) => board.describe(reservation, dayOf(before.during.start) === day ? day : null);

// The chosen rooms include those of a reservation that the board does not have.
function chosenRooms() {
  const elsewhere = selected?.rooms.filter((room) => !board.rooms.includes(room)) ?? [];
  return [...roomBoxes.filter((box) => box.checked).map((box) => box.value), ...elsewhere].sort();
}

// extraDays is how many days after its start the form's time ends. A reservation that lasts
// over a day keeps its whole days, and one that crosses midnight may go on doing so.
function extraDays() {
  const overnight = (from, to) => (to <= from ? 1 : 0);
  const [from, to] = [$("from").value, $("to").value];
  if (!selected || dayOf(selected.during.start) === lastDay(selected.during)) return to === "00:00" ? 1 : 0;
  const { start, end } = selected.during;
  return daysBetween(dayOf(start), dayOf(end)) - overnight(clockOf(start), endClockOf(end)) + overnight(from, to);
}

// In an hour that repeats, each time keeps the pass of what was clicked or chosen. But a new booking ends when the clock next shows a typed end.
function chosenTimes() {
  const start = passesOf(day, $("from").value).at(filledFrom && inSecondPass(filledFrom.start) ? -1 : 0);
  const [ends, was] = [passesOf(addDays(day, extraDays()), $("to").value), new Date(new Date(filledFrom?.end).setUTCSeconds(0, 0))];
  if (Math.abs(was - ends[0]) <= 3_600_000 && endClockOf(was) === $("to").value) return { start, end: was };
  return { start, end: selected && inSecondPass(was - 1) ? ends.at(-1) : ends.find((end) => end > start) ?? ends[0] };
}

function timesAreUnchanged() {
  const { start, end } = selected.during;
  return day === dayOf(start) && $("from").value === clockOf(start) && $("to").value === endClockOf(end);
}

function fill(rooms, from, to, during) {
  filledFrom = during;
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
  $("whole-title").textContent = $("title").value;
  $("whole-title").hidden = !selected || $("title").scrollWidth <= $("title").clientWidth;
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
  say("");
  render();
  await load();
  board.revealAny();
}

// A date that is typed digit by digit takes one place in the history. Each one that is picked takes its own.
function goTo(newDay, typing = false) {
  if (typing && history.state === "typing") history.replaceState("typing", "", `?day=${newDay}`);
  else if (newDay !== day) history.pushState(typing ? "typing" : null, "", `?day=${newDay}`);
  show(newDay);
}

function showDayInAddress() {
  $("day").value = new URLSearchParams(location.search).get("day") ?? "";
  show($("day").validity.valid ? $("day").value : dayOf(Date.now()));
}

// select chooses a reservation, and sets aside a new booking that has a title or has been refused. With null it brings that back.
function select(reservation) {
  if (!selected && reservation) {
    const [title, from, to] = ["title", "from", "to"].map((id) => $(id).value);
    setAside = drafting && (title || blocker) ? { day, key, title, rooms: chosenRooms(), from, to, filledFrom } : null;
  }
  [selected, blocker, drafting, key] = [reservation, null, false, null];
  touches++;
  $("title").value = reservation ? board.nameOf(reservation) : "";
  if (reservation) {
    const { start, end } = reservation.during;
    fill(reservation.rooms, clockOf(start), endClockOf(end), reservation.during);
    if (dayOf(start) !== day) goTo(dayOf(start));
  } else if (setAside) {
    $("title").value = setAside.title;
    fill(setAside.rooms, setAside.from, setAside.to, setAside.filledFrom);
    [drafting, key, setAside] = [true, setAside.day === day ? setAside.key : null, null];
  }
  render();
}

// backToDraft also returns to the day of the booking that was set aside. If there is one, the focus stays out of its fields, where Enter would book it.
function backToDraft() {
  if (setAside && setAside.day !== day) goTo(setAside.day);
  select(null);
  $(drafting ? "heading" : "title").focus();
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
    say(`Chose ${describe(reservation)}. Change its rooms, time or day.`);
  });
  $("heading").focus({ preventScroll: byPointer }); // on a control, stray typing would change the booking
}

// aimAt sets the form to move the chosen reservation to another start, with the same length and as many rooms. One that lies within a day goes on doing so.
function aimAt(room, clicked) {
  const minute = clockMinuteOf(clicked);
  const length = ($("to").valueAsNumber - $("from").valueAsNumber) / 60_000;
  const start = length > 0 ? Math.min(minute, minutesInDay - length) : minute;
  const end = length > 0 ? start + length : start + length + minutesInDay;
  const width = roomBoxes.filter((box) => box.checked).length || 1;
  const column = Math.min(board.rooms.indexOf(room), board.rooms.length - width);
  keepingTheBoardStill(() => {
    fill(chosenRooms().includes(room) ? chosenRooms() : board.rooms.slice(column, column + width), clockAt(start), clockAt(end), { start: clicked, end: clicked + length * 60_000 });
    say("Press Move to put the chosen booking here.");
    edited();
  });
  $("submit").focus({ preventScroll: true });
}

function startAt(room, clicked) {
  const minute = clockMinuteOf(clicked);
  keepingTheBoardStill(() => {
    say(selected ? `Left ${describe(selected)}, as it is.` : "");
    if (selected) select(null);
    fill([room], clockAt(minute), clockAt(Math.min(minute + 60, minutesInDay)), { start: clicked, end: clicked + 3_600_000 });
    edited();
  });
  $("title").focus({ preventScroll: true });
}

// Escape also goes back to the booking, however far down the board it is.
function leave(event) {
  if (!selected) return;
  const { id } = selected;
  backToDraft();
  say("");
  if (event.key === "Escape") board.buttonOf(id)?.focus();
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
  if (clockOf(start) !== $("from").value || ![clockOf(end), endClockOf(end)].includes($("to").value)) throw new Error("the clocks skip that time on this day");
  if (end <= start) throw new Error("the end must be after the start");
  if (selected) return api.move(selected, { from: start, to: end, ...(String(rooms) !== String(selected.rooms) && { rooms }) });

  const title = $("title").value;
  if (!title.trim()) throw new Error("the title is blank");
  const fitting = new TextEncoder().encodeInto(title, new Uint8Array(maxTitleBytes)).read;
  if (fitting < title.length) throw new Error(`the title is too long; shorten it to ${[...title.slice(0, fitting)].length} characters`);
  key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return api.book({ title, rooms, from: start, to: end }, key);
}

// cancel asks about the reservation as it is now, and not as it was drawn. It gives null if the user thinks again.
async function cancel() {
  const asked = selected;
  say("Checking…");
  const current = await api.get(asked.id).catch(() => asked); // the cancel checks the version too
  if (selected !== asked) return null;
  if (current.version !== asked.version) throw Object.assign(new Error("someone else changed it first"), { error: "stale_version" });
  say("");
  if (!(await agrees(`Cancel ${board.describe(asked)}?`))) return null;
  say("Saving…");
  return api.cancel(asked);
}

function agrees(question) {
  const dialog = $("confirmation");
  $("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// explain puts a failure in words, and marks or reloads the reservation that caused it.
// The subject is what was chosen when the request was sent.
async function explain(done, error, subject) {
  const refused = (reason) => `Not ${done.toLowerCase()}: ${reason}.`;
  const lookUp = (id) => api.get(id).catch(() => null);
  if (error.uncertain) return `This may have been saved: ${error.message}. It is safe to try again.`;

  const other = error.conflict?.with && (await lookUp(error.conflict.with));
  if (other) {
    blocker = other.id;
    return refused(`${describe(other)}, is in the way`);
  }
  const current = subject && ["stale_version", "cancelled", "hold_expired"].includes(error.error) && (await lookUp(subject.id));
  if (!current) return refused(error.message);

  const live = ["held", "confirmed"].includes(current.status);
  if (selected?.id === current.id && live) select(current);
  else if (selected?.id === current.id) backToDraft();
  if (live) return refused(`someone else changed it first, and it is now ${describe(current, subject)}`);
  const ended = `${describe(current)}, has already ${current.status === "expired" ? "expired" : "been cancelled"}`;
  return done === "Cancelled" ? `Nothing to cancel: ${ended}.` : refused(ended);
}

async function attempt(done, action) {
  if (busy) return;
  busy = true;
  say("Saving…");
  render();
  const [sent, subject] = [touches, selected];
  let reservation;
  try {
    reservation = await action();
    if (reservation) succeed(done, reservation, subject, touches === sent);
  } catch (error) {
    say(await explain(done, error, subject), "refused");
  }
  busy = false;
  render();
  if (reservation === null) return;
  $("status").scrollIntoView({ block: "nearest" });
  await load();
  board.reveal(reservation?.id ?? blocker);
}

// succeed makes the form ready for the next title, unless the user has gone on to something else.
function succeed(done, reservation, subject, untouched) {
  if (untouched || selected?.id === reservation.id) backToDraft();
  say(`${done} ${describe(reservation, subject ?? reservation)}.${drafting ? " What is in the form now is not saved yet." : ""}`, "done");
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(selected ? "Moved" : "Booked", submit);
});
$("form").addEventListener("input", edited);
$("cancel").addEventListener("click", () => attempt("Cancelled", cancel));
$("to-form").addEventListener("click", () => $("form").scrollIntoView());
new IntersectionObserver((entries) => $("to-form").classList.toggle("needed", !entries.at(-1).isIntersecting)).observe($("title"));
$("reload").addEventListener("click", load);
$("leave").addEventListener("click", leave);
$("today").addEventListener("click", () => goTo(dayOf(Date.now())));
$("previous").addEventListener("click", () => goTo(addDays(day, -1)));
$("next").addEventListener("click", () => goTo(addDays(day, 1)));
$("day").addEventListener("change", () => $("day").validity.valid && goTo($("day").value, typingDay));
$("day").addEventListener("keydown", (event) => (typingDay = /^(\d|ArrowUp|ArrowDown)$/.test(event.key) && !event.altKey));
addEventListener("keyup", () => (typingDay = false));
$("day").addEventListener("blur", () => history.replaceState(null, ""));
addEventListener("popstate", () => {
  $("confirmation").close();
  if (selected) select(null); // or its next Move would take it to this day
  showDayInAddress();
});
document.addEventListener("keydown", (event) => event.key === "Escape" && !$("confirmation").open && leave(event));
document.addEventListener("visibilitychange", () => document.hidden || load());
// Whoever has taken a chosen reservation to another day is looking for a place for it.
board.onFreeClick(() => day, (room, clicked) => {
  if (selected && dayOf(selected.during.start) !== day) aimAt(room, clicked);
  else startAt(room, clicked);
});

$("zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
showDayInAddress();
