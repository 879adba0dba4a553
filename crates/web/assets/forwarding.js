// One of the command's requests, from its claim to the report of what the wallet said.

import { claim, handOver, report } from "./command.js";
import { connect, send } from "./sending.js";
import { Refusal, isDeclined } from "./wallets.js";

/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {import("./command.js").Request} Request */
/** @typedef {import("./sending.js").Say} Say */

const LONGEST_MESSAGE = 200;

/** The requests whose transactions the wallet holds, and has not answered. */
export const prompts = new Set();

/**
 * A wallet's error as one short line.
 * @param {any} error
 */
function messageOf(error) {
  const text = [error?.message, error].find((candidate) => typeof candidate === "string") ?? "it gave no reason";
  const letters = [...text.replace(/[\p{Cc}\p{Cf}\p{Cs}]+/gu, " ").trim()];
  return letters.slice(0, LONGEST_MESSAGE).join("") + (letters.length > LONGEST_MESSAGE ? "…" : "");
}

/** @param {any} error */
function reasonOf(error) {
  if (!(error instanceof Refusal)) return `the wallet failed: ${messageOf(error)}`;
  return error.cause ? `${error.message}: ${messageOf(error.cause)}` : error.message;
}

/**
 * The command keeps the record of this page's sends, in its own journal.
 * @param {number} id
 * @returns {import("./sending.js").SendRecord}
 */
const recordOf = (id) => ({
  async leaving() {
    if (!(await handOver(id))) throw new Refusal("the command no longer waits for this transaction");
    prompts.add(id);
  },
  answered: () => void prompts.delete(id),
  hash: (hash) => report(id, { kind: "hash", hash }),
  nonce: (nonce) => report(id, { kind: "nonce", nonce }),
});

/**
 * Call it at most once for a request: the command grants a tab's own claim again, in case its reply was lost.
 * @param {Wallet} wallet
 * @param {number} chainId
 * @param {Request} request
 * @param {Say} say
 */
export async function forward(wallet, chainId, request, say) {
  const { id } = request;
  if (!(await claim(id))) return say("Another tab, or this one before a reload, took the latest request.");
  try {
    const address = await connect(wallet, chainId, request.kind === "send" ? request.from : request.wanted, say);
    if (request.kind === "send") return await send(wallet, chainId, request.transaction, recordOf(id), say);
    say(`Connected as ${address}.`);
    await report(id, { kind: "account", address });
  } catch (error) {
    if (!(error instanceof Refusal) && isDeclined(error)) {
      say("You declined in your wallet.");
      return report(id, { kind: "declined" });
    }
    const message = reasonOf(error);
    say(`Stopped, because ${message.replace(/\.$/, "")}.`);
    await report(id, { kind: "failed", message });
  }
}
