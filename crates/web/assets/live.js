// Keeps a page current. It asks for the line `#sync` alone, which names the index's version. When that is another than
// the page's, it takes the whole page anew, so that no part of it is of another block than the rest.

import { restart, tick } from "./countdown.js";
import { patch } from "./patch.js";

const PAUSE_MS = 1500;
/** After this long without an answer the page says so, but waits on. */
const PATIENCE_MS = 4000;
const LONGEST_WAIT_MS = 30_000;

/** @param {string} id @param {Document} page */
function part(id, page = document) {
  const found = page.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** The workbench is not taken anew as a whole, since its preview is what was agreed to. `holdings.js` does the rest. */
const follows = part("main").hasAttribute("data-follows");
// Going back can show a page from the browser's cache of files, whose countdowns would start again.
const isFromHistory = performance.getEntriesByType("navigation").some((entry) => entry.toJSON().type === "back_forward");
let shownVersion = isFromHistory ? undefined : part("sync").dataset.version;
let following = new AbortController();

/** @param {string} url @param {AbortSignal} signal */
async function fetchPage(url, signal) {
  const response = await fetch(url, { signal, cache: "no-store" });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** @param {AbortSignal} signal */
async function refresh(signal) {
  const line = part("sync", await fetchPage("/live", signal));
  // A line without a version says itself that the database cannot be read.
  if (!follows || !line.dataset.version || line.dataset.version === shownVersion) {
    patch(part("sync"), line);
    return;
  }
  const fresh = await fetchPage(location.href, signal);
  const { version } = part("sync", fresh).dataset;
  if (!version) throw new Error("the server could not make the page");
  for (const id of ["top", "main"]) patch(part(id), part(id, fresh));
  document.title = fresh.title;
  shownVersion = version;
  restart();
}

/** @param {string} cause */
function sayThatItIsOld(cause) {
  const line = part("sync");
  const block = line.dataset.block ? ` It was last seen at block ${Number(line.dataset.block).toLocaleString("en-US")}.` : "";
  const words = `${cause}${block} What is shown may be out of date.`;
  if (line.textContent !== words) line.replaceChildren(words);
}

function reportLoss() {
  part("sync").classList.add("trouble", "lost");
  part("sync").setAttribute("role", "alert");
  sayThatItIsOld("The server does not answer.");
}

/** Starts afresh, or stops while nobody can see the page. Then it is marked as old for the moment when it is shown again. */
async function follow() {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  if (document.hidden) {
    if (!part("sync").matches(".trouble")) sayThatItIsOld("Waiting for the server.");
    return;
  }
  while (!signal.aborted) {
    const impatience = setTimeout(reportLoss, PATIENCE_MS);
    await refresh(AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT_MS)])).catch(() => {
      if (!signal.aborted) reportLoss();
    });
    clearTimeout(impatience);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

document.addEventListener("visibilitychange", follow);
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  // The back/forward cache keeps a form as it was left, which was to ask for another page.
  for (const form of document.forms) {
    if (follows || part("top").contains(form)) form.reset();
  }
  follow();
});

tick();
setInterval(tick, 1000);
follow();
