// What this browser has sent from the page's account. All tabs share it, and it outlasts a reload.

import { chainName, holder, shapes } from "./workbench-page.js";

/**
 * A read of the chain, and what is expected of it. `sendable/checks.rs` explains each kind.
 * @typedef {object} Question
 * @property {string} to
 * @property {string} call
 * @property {string[]} [oneOf]
 * @property {string[]} [noneOf]
 * @property {number} [atMost]
 * @property {{ caller: string, answer: string }} [ifContract]
 */
/** @typedef {Question & { first: number, last: number, deadline?: number, refusal: string }} Check */
/**
 * @typedef {{ label: string, to: string, value: string, data: string, gives: string, issues: number,
 *   createsPack: boolean, hasPage: boolean, unless: Question[] }} Step
 */
/**
 * @typedef {{ title: string, summary: string, aim: string, recipient: string | null, then: string, block: number,
 *   unit: string, steps: Step[], checks: Check[] }} Plan
 */

/** @typedef {{ from: string, to: string, value: string, data: string }} Transaction */
/**
 * All that is known of one step's sending, whatever hashes it has had.
 * @typedef {object} Attempt
 * @property {Transaction} transaction
 * @property {number} block The newest block when it first left.
 * @property {number} firstNonce The account's nonce then.
 * @property {number} askedNonce The account's nonce at the last checks.
 * @property {number | null} nonce The one that the wallet used, once that is known.
 * @property {number} asks How often the wallet has been asked.
 * @property {string[]} hashes
 * @property {boolean} isContract The account is a contract, such as a Safe, and has no nonces to go by.
 */
/** @typedef {{ hash: string, block: number, blockHash: string, issued: string[], pack?: string, data?: string }} Landing */
/**
 * `unanswered` has left, with no word from the wallet. `absent` is known to neither the chain nor the pool. `unclear`
 * has had its nonce used, and the node does not show by what.
 * @typedef {"ahead" | "needless" | "unanswered" | "waiting" | "absent" | "unclear"
 *   | "done" | "reverted" | "cancelled" | "replaced"} State
 */
/**
 * @typedef {object} Progress
 * @property {State} state
 * @property {Attempt} [attempt]
 * @property {Landing} [landing]
 * @property {boolean} [isConfirmed]
 * @property {{ block: number, time: number }} [unseenSince] When the node was first found to know nothing of it.
 * @property {string} [lostBlock] The hash of a block that had it, and that a reorg took away.
 * @property {boolean} [isOvertaken] It is not mined, and another transaction of the account has been since the checks.
 * @property {string[]} [twins] The hashes under which it was carried out once more.
 */
/**
 * What a preview's address asks for, and when it was first opened. It has an `aim` if it could be planned.
 * @typedef {{ intent: string, aim?: string, seen: number }} Visit
 */
/** @typedef {Visit & { begun: number, minedLate?: number }} Spent `minedLate` is when a step was found mined after a stop. */
/** @typedef {Spent & { plan: Plan, steps: Progress[], isStopped: boolean }} Run */
/**
 * What is kept of a run once another has taken its place.
 * @typedef {object} Gist
 * @property {string} title
 * @property {string | null} recipient
 * @property {number} needed How many of its steps were to be sent.
 * @property {string} total The wei that it was to give away, or zero if its steps may have moved other amounts.
 * @property {{ hash: string, gives: string }[]} done
 * @property {{ attempt: Attempt, gives: string }[]} open
 */
/** @typedef {Spent & Gist} Past */
/** @typedef {{ run: Run | null, earlier: Past[] }} Journal */

export const KEY = `shapes-journal-1 ${chainName} ${shapes} ${holder}`;
/** As many as a tab's history has entries, twice over. */
const MOST_EARLIER = 100;

/** @returns {Journal} */
export function readJournal() {
  try {
    const { run, earlier } = JSON.parse(localStorage.getItem(KEY) ?? "");
    return { run, earlier };
  } catch {
    return { run: null, earlier: [] };
  }
}

/**
 * Reads, changes and writes without a pause between, so that what another tab has written is kept.
 * @param {(journal: Journal) => void} change
 */
export function changeJournal(change) {
  const journal = readJournal();
  change(journal);
  localStorage.setItem(KEY, JSON.stringify({ ...journal, earlier: journal.earlier.slice(-MOST_EARLIER) }));
}

/**
 * Changes a run, unless another has taken its place.
 * @param {Run} run
 * @param {(stored: Run) => void} change
 */
export function changeRun({ begun }, change) {
  changeJournal(({ run }) => {
    if (run?.begun === begun) change(run);
  });
}

/**
 * @param {Visit} one
 * @param {Visit} other
 */
export const asksTheSame = (one, other) => one.intent === other.intent || one.aim === other.aim;

/**
 * Whether what a preview asks for has been sent since it was first opened, from it or from another like it.
 * @param {Spent} spent
 * @param {Visit} visit
 */
export const spends = (spent, visit) => asksTheSame(spent, visit) && (spent.begun >= visit.seen || spent.seen === visit.seen);
