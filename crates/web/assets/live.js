// Keeps parts of a page current: those marked `data-live` all the time, and those marked `data-by-block` whenever the
// index has moved on or changed its phase.

import { tick } from "./countdown.js";

const PAUSE_MS = 1500;
const source = document.getElementById("recent") ? "/live?page=home" : "/live";
const syncState = () => document.getElementById("sync")?.outerHTML;

// Going back can show a page from the browser's cache, whose countdowns would start again.
const isFromHistory = performance.getEntriesByType("navigation").some((entry) => entry.toJSON().type === "back_forward");
/** The state of the sync that the parts marked `data-by-block` are of. */
let shownState = isFromHistory ? undefined : syncState();

/**
 * Gives false if a part had to be left as it was.
 * @param {string} url
 * @param {string} selector
 */
async function replaceParts(url, selector) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  let isWhole = true;
  for (const part of fresh.querySelectorAll(selector)) {
    const shown = document.getElementById(part.id);
    if (!shown || shown.isEqualNode(part)) continue;
    // Replacing what has the focus would throw a keyboard user back to the top.
    if (shown.contains(document.activeElement)) isWhole = false;
    else shown.replaceWith(part);
  }
  return isWhole;
}

async function refresh() {
  await replaceParts(source, "[data-live]");
  const state = syncState();
  if (state === shownState || !document.querySelector("[data-by-block]")) return;
  if (await replaceParts(location.href, "[data-by-block]")) shownState = state;
  tick();
}

function reportLoss() {
  const state = document.getElementById("sync");
  state?.classList.add("trouble");
  state?.replaceChildren("The server does not answer. What is shown may be out of date.");
}

async function keepCurrent() {
  if (!document.hidden) await refresh().catch(reportLoss);
  setTimeout(keepCurrent, PAUSE_MS);
}

tick();
setInterval(tick, 1000);
setTimeout(keepCurrent, PAUSE_MS);
