// The form: what its address asks for, and whether it is still as it was previewed.

import { element, setText } from "./workbench-page.js";

/** The parameters that say nothing of what is asked for. */
const INCIDENTAL = /^(seen|tool|form|after|before|.*-page)$/;

export const bench = () => /** @type {HTMLFormElement} */ (element("bench"));

/**
 * The preview that this page's address asks for, if it does. The address keeps the time of the first look, so that a
 * reload, the history and a copied link are the same preview, and only a new press of Preview is another.
 * @param {string | undefined} aim
 * @returns {import("./journal.js").Visit | undefined}
 */
export function readVisit(aim) {
  const address = new URL(location.href);
  const query = address.searchParams;
  if (!query.get("action")) return undefined;
  if (!/^\d+$/.test(query.get("seen") ?? "")) {
    query.set("seen", String(Date.now()));
    history.replaceState(null, "", address);
  }
  const asked = [...query].filter(([name, value]) => !INCIDENTAL.test(name) && value.trim());
  const intent = asked.map(([name, value]) => `${name}=${value.trim().toLowerCase()}`).sort().join("&");
  return { intent, aim, seen: Number(query.get("seen")) };
}

/** Whether a tick or a field differs from what the server sent. */
export function isEdited() {
  const inputs = [...bench().querySelectorAll("input")];
  return inputs.some((input) => input.checked !== input.defaultChecked || input.value !== (input.getAttribute("value") ?? (input.type === "checkbox" ? "on" : "")));
}

export function showTicks() {
  const count = bench().querySelectorAll(".ticks :checked").length;
  setText(element("ticked"), count > 0 ? `${count} ticked` : "");
}

/** @param {SubmitEvent} event */
export function stampPreview({ target, submitter }) {
  if (target !== bench()) return;
  bench().querySelector("[name=seen]")?.remove();
  if (submitter?.getAttribute("name") !== "action") return;
  bench().append(Object.assign(document.createElement("input"), { type: "hidden", name: "seen", defaultValue: String(Date.now()) }));
}
