// The signing page's line to the command that serves it.

import { pause } from "./wallets.js";

/** @typedef {{ id: number, kind: "account", wanted: string | null }} AccountRequest */
/** @typedef {{ id: number, kind: "send", from: string, transaction: { from: string }, description: string }} SendRequest */
/** @typedef {AccountRequest | SendRequest} Request */
/** @typedef {{ version: number, request: Request | null, progress: string[], ended: boolean }} View */

const ATTEMPTS = 10;

const token = new URLSearchParams(location.search).get("token");
// This is never stored: a reloaded or duplicated tab must not inherit a claim, or it would ask the wallet again.
const tab = `0x${crypto.randomUUID().replaceAll("-", "")}`;

/**
 * Gives the reply, or nothing if the command is gone. Every call can be repeated without harm.
 * @param {string} name
 * @param {object} fields
 * @returns {Promise<any>}
 */
async function call(name, fields) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const body = JSON.stringify({ tab, ...fields });
  for (let attempt = 0; attempt < ATTEMPTS; attempt += 1) {
    try {
      const response = await fetch(`/api/${name}`, { method: "POST", headers, body });
      // A later command on the same port refuses this token.
      return response.ok ? await response.json() : undefined;
    } catch {
      await pause();
    }
  }
  return undefined;
}

/**
 * Waits for news. While a poll is open, the command knows that this tab is there.
 * @param {number | undefined} version
 * @param {number} lines
 * @returns {Promise<View | undefined>}
 */
export const poll = (version, lines) => call("poll", { version, lines });

/**
 * Whether this tab, and no other, is to deal with a request.
 * @param {number} id
 */
export const claim = async (id) => (await call("claim", { id })) === true;

/**
 * Whether the command still wants a transaction sent. From here on it assumes that the wallet may have it.
 * @param {number} id
 */
export const handOver = async (id) => (await call("hand-over", { id })) === true;

/**
 * @param {number} id
 * @param {{ kind: string } & Record<string, unknown>} report
 * @returns {Promise<void>}
 */
export const report = (id, report) => call("report", { id, report });
