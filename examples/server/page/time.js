// Days ("2027-06-07") and clock times ("09:30") in the browser's own zone.

export const minutesInDay = 24 * 60;

const pad = (n, width = 2) => String(n).padStart(width, "0");

export const at = (day, clock = "00:00") => new Date(`${day}T${clock}`);
export const clockAt = (minute) => `${pad(Math.floor(minute / 60) % 24)}:${pad(minute % 60)}`;
export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / 86_400_000;
export const longDate = (day) => at(day).toLocaleDateString("en-GB", { dateStyle: "full" }).replace(",", ""); // only some browsers write one

export function dayOf(instant) {
  const date = new Date(instant);
  return `${pad(date.getFullYear(), 4)}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

export function addDays(day, count) {
  const date = at(day, "12:00");
  return dayOf(date.setDate(date.getDate() + count));
}

// minuteOf places an instant on a day by the wall clock, clipped to that day.
export function minuteOf(instant, day = dayOf(instant)) {
  const date = new Date(instant);
  if (dayOf(date) !== day) return dayOf(date) < day ? 0 : minutesInDay;
  return date.getHours() * 60 + date.getMinutes();
}

export const clockOf = (instant) => clockAt(minuteOf(instant));

// endClockOf calls a day's end 00:00, also where the clocks skip that time.
export const endClockOf = (instant) => (dayOf(new Date(instant) - 1) === dayOf(instant) ? clockOf(instant) : "00:00");

// lastDay is the day that a range ends on. Midnight belongs to the day before.
export const lastDay = ({ end }) => dayOf(Date.parse(end) - 1);

// span gives the dates too if a range is not within the day that is shown. Without a day it always does.
export function span(during, shownDay) {
  const [first, from, to] = [dayOf(during.start), clockOf(during.start), endClockOf(during.end)];
  if (first !== lastDay(during)) return `${first} ${from} – ${dayOf(during.end)} ${to}`;
  return first === shownDay ? `${from}–${to}` : `${longDate(first)}, ${from}–${to}`;
}
