// Counts down from the seconds that the server gave. The browser's clock only measures how long ago that was.

/** @type {[number, string][]} */
const UNITS = [[86_400, "d"], [3_600, "h"], [60, "m"], [1, "s"]];

/** @type {WeakMap<Element, number>} */
let deadlines = new WeakMap();

/** @param {number} seconds */
function span(seconds) {
  const parts = [];
  let rest = seconds;
  for (const [length, letter] of UNITS) {
    if (rest >= length) parts.push(`${Math.floor(rest / length)}${letter}`);
    rest %= length;
  }
  return parts.join(" ");
}

export function tick() {
  for (const countdown of document.querySelectorAll("[data-seconds]")) {
    const deadline = deadlines.get(countdown) ?? Date.now() + 1000 * Number(countdown.getAttribute("data-seconds"));
    deadlines.set(countdown, deadline);
    const seconds = Math.round((deadline - Date.now()) / 1000);
    if (seconds > 0) {
      countdown.firstElementChild?.replaceChildren(span(seconds));
    } else {
      countdown.replaceChildren(countdown.getAttribute("data-after") ?? "");
      countdown.removeAttribute("data-seconds");
    }
  }
}

/** Call it when the server has given the seconds anew. */
export function restart() {
  deadlines = new WeakMap();
  tick();
}
