// Keeps the parts of a page that are marked `data-live` current.

const PAUSE_MS = 1500;
const source = document.getElementById("recent") ? "/live?page=home" : "/live";

async function refresh() {
  const response = await fetch(source);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(part.id);
    // Replacing what has the focus would throw a keyboard user back to the top.
    if (shown && !shown.isEqualNode(part) && !shown.contains(document.activeElement)) shown.replaceWith(part);
  }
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

setTimeout(keepCurrent, PAUSE_MS);
