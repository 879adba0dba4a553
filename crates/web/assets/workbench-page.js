// What the server says of the workbench's page, and small ways to change what it shows.

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const facts = element("workbench").dataset;
const isDevChain = "devChain" in facts;

export const chainId = Number(facts.chain);
/** Names the chain. Dev chains share an id, so the hash of block 0 tells them apart. */
export const chainName = `${chainId}${facts.devChain ?? ""}`;
/** The Shapes contract. */
export const shapes = facts.shapes ?? "";
/** The account that the page is about, in lower case, or nothing. */
export const holder = facts.holder ?? "";
/** A dev chain on this machine, whose test accounts are offered. */
export const devNode = facts.node;

/** The blocks, its own included, that a transaction needs before it is relied on. The command line has the same. */
export const CONFIRMATIONS = isDevChain ? 1 : 2;
export const POLL_MS = isDevChain ? 200 : 3_000;

/**
 * Whether the node has known nothing of a transaction for long enough to believe it. One that a pool hides is mined
 * within a few blocks. An idle dev chain makes none.
 * @param {number} blocks
 * @param {number} seconds
 */
export const isLongUnseen = (blocks, seconds) => (isDevChain ? blocks >= 2 || seconds >= 15 : blocks >= 3 && seconds >= 45);

/**
 * A screen reader would repeat a text that is set anew.
 * @param {Element | null} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target && target.textContent !== text) target.textContent = text;
}

/**
 * Shows an element with this text, or hides it if there is none.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function showText(target, text) {
  setText(target, text);
  target.hidden = !text;
}

/** @param {HTMLElement} target */
export function bringForward(target) {
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.matches(".refusal") ? "center" : "nearest" });
}

/** @param {string} address */
export const abridged = (address) => `${address.slice(0, 6)}…${address.slice(-4)}`;

/**
 * Wei as ETH. It says "about" if it has more decimals than are shown.
 * @param {bigint} wei
 */
export function ether(wei, decimals = 18) {
  const fraction = (wei % 10n ** 18n).toString().padStart(18, "0");
  const shown = `.${fraction.slice(0, decimals)}`.replace(/\.?0*$/, "");
  const about = /[1-9]/.test(fraction.slice(decimals)) ? "about " : "";
  return `${about}${(wei / 10n ** 18n).toLocaleString("en-US")}${shown} ETH`;
}
