// The second click of a double click, or tap of a double tap, is not meant for whatever the first has put under it.

const [soon, near] = [500, 24]; // in milliseconds and pixels; not every browser counts taps

let last = null;

// The board stays still under the pointer, so a second click there means what it hits.
const controlOf = (event) => event.target.closest("#grid") ?? event.target.closest("label, button") ?? event.target;

function isStray(event) {
  const second = last && (event.detail > 1 || (event.timeStamp - last.time < soon && Math.hypot(event.x - last.x, event.y - last.y) < near));
  const repeatable = controlOf(event) === last?.control && !last.control.matches("form button");
  return second && !repeatable;
}

document.addEventListener("mousedown", (event) => isStray(event) && event.preventDefault()); // which would move the focus
document.addEventListener("click", (event) => {
  if (event.detail === 0) return; // a key made it
  if (isStray(event)) {
    event.preventDefault();
    event.stopPropagation();
    last = null; // whoever clicks again means it
  } else if (event.target.matches("dialog")) {
    last = null; // it came too early to answer the question, and has changed nothing
  } else {
    last = { control: controlOf(event), time: event.timeStamp, x: event.x, y: event.y };
  }
}, { capture: true });
