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

// minuteOf counts the minutes that pass from a day's start to an instant, clipped to that day. So a day may have 23 or 25 hours.
export const lengthOf = (day) => (at(addDays(day, 1)) - at(day)) / 60_000;
export const minuteOf = (instant, day) => Math.min(Math.max(0, (new Date(instant) - at(day)) / 60_000), lengthOf(day));

// clockMinuteOf is what the wall clock shows some minutes after an instant.
export function clockMinuteOf(instant, later = 0) {
  const date = new Date(new Date(instant).getTime() + later * 60_000);
  return date.getHours() * 60 + date.getMinutes();
}

export const clockOf = (instant) => clockAt(clockMinuteOf(instant));

// An end is named by the clock that leads up to it. So it is 02:00 where the clocks jump from that to 03:00.
export const endClockOf = (instant) => clockAt(clockMinuteOf(instant, -1) + 1);

// When the clocks go back, an hour has two passes. passesOf gives the one or two instants of a time.
export const inSecondPass = (instant) => clockMinuteOf(instant) === clockMinuteOf(instant, -60);
export function passesOf(day, clock) {
  const later = new Date(at(day, clock).getTime() + 3_600_000);
  return inSecondPass(later) ? [at(day, clock), later] : [at(day, clock)];
}

// lastDay is the day that a range ends on. Midnight belongs to the day before.
export const lastDay = ({ end }) => dayOf(Date.parse(end) - 1);

// span gives the dates too if a range is not within the day that is shown. Without a day it always does.
export function span(during, shownDay) {
  const [first, from, to] = [dayOf(during.start), clockOf(during.start), endClockOf(during.end)];
  if (first !== lastDay(during)) return `${first} ${from} – ${dayOf(during.end)} ${to}`;
  return first === shownDay ? `${from}–${to}` : `${longDate(first)}, ${from}–${to}`;
}
