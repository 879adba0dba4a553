// The plans that this browser has sent before: what became of them, and what a new preview must say of them.

import { headOf, onChain } from "./chain.js";
import { fateOf } from "./fate.js";
import { asksTheSame, changeJournal, readJournal, spends } from "./journal.js";
import { isOpen, mayDiffer } from "./run.js";
import { chainId, ether } from "./workbench-page.js";

/** @typedef {import("./journal.js").Journal} Journal */
/** @typedef {import("./journal.js").Past} Past */
/** @typedef {import("./journal.js").Run} Run */
/** @typedef {import("./journal.js").Visit} Visit */

const HOUR_MS = 3_600_000;
/** A plan is followed, and a new preview cautions of it, for this long. */
const RECENT_MS = 24 * HOUR_MS;
const MOST_CAUTIONS = 3;

/**
 * @param {Run} run
 * @returns {Past}
 */
export function gistOf(run) {
  const { intent, aim, seen, begun, minedLate, plan, steps } = run;
  const all = steps.map((step, at) => ({ ...step, gives: plan.steps[at].gives }));
  const done = all.flatMap(({ state, landing, gives }) => (state === "done" && landing ? [{ hash: landing.hash, gives }] : []));
  const open = all.filter(isOpen).flatMap(({ attempt, gives }) => (attempt ? [{ attempt, gives }] : []));
  const needed = all.filter(({ state }) => state !== "needless").length;
  const total = String(mayDiffer(run) ? 0 : sum(all));
  return { intent, aim, seen, begun, minedLate, title: plan.title, recipient: plan.recipient, needed, total, done, open };
}

/** @param {{ gives: string }[]} steps */
const sum = (steps) => steps.reduce((total, { gives }) => total + BigInt(gives), 0n);

/**
 * All plans, oldest first.
 * @param {Journal} journal
 */
const plansIn = ({ run, earlier }) => (run ? [...earlier, gistOf(run)] : earlier);

/** @param {Past} past */
const isAwaited = ({ open, begun }) => open.length > 0 && Date.now() < begun + RECENT_MS;

/** Whether a recent plan has a transaction that may yet be mined. */
export const isAnyAwaited = () => plansIn(readJournal()).some(isAwaited);

/** @param {Past} past */
function outcome({ needed, total, done, open }) {
  if (done.length === needed) return "was carried out";
  if (done.length === 0) return open.length > 0 ? "is not known to be mined, and may still be" : "was not carried out";
  const given = BigInt(total) > 0n ? `, having sent ${ether(sum(done))} of ${ether(BigInt(total))}` : "";
  return `ended after ${done.length} of ${needed} steps${given}${open.length > 0 ? ", and the next may still be mined" : ""}`;
}

/** @param {Past} past */
const told = (past) => `“${past.title}” was begun in this browser at ${new Date(past.begun).toISOString().slice(0, 16).replace("T", " ")} UTC, and ${outcome(past)}.`;

/**
 * Why a preview cannot be sent any more, if it is spent.
 * @param {Journal} journal
 * @param {Visit} visit
 */
export function whySpent(journal, visit) {
  const past = plansIn(journal).findLast((past) => spends(past, visit));
  return past && `This preview is spent. ${told(past)} Preview anew only to send it once more.`;
}

/**
 * The recent plans on top of which a previewed one would come, unless its holder knows of them.
 * @param {Journal} journal
 * @param {Run} draft
 */
export function caution(journal, draft) {
  const { recipient } = draft.plan;
  /** @param {Past} past */
  const isAlike = (past) => asksTheSame(past, draft) || (recipient !== null && past.recipient === recipient);
  const sent = plansIn(journal).filter(({ begun, done, open }) => Date.now() < begun + RECENT_MS && done.length + open.length > 0);
  const plans = sent.filter((past) => isAlike(past) || past.begun >= draft.seen).slice(-MOST_CAUTIONS);
  return plans.length > 0 ? `${plans.map(told).join(" ")} This one would come on top.` : "";
}

/**
 * The transactions that were mined in the last hour, after their plans were stopped.
 * @param {Journal} journal
 */
export function lateNews(journal) {
  const late = plansIn(journal).filter(({ minedLate }) => minedLate && Date.now() < minedLate + HOUR_MS);
  return late.map((past) => `A transaction that you had stopped waiting for has been mined. ${told(past)}`).join(" ");
}

/**
 * Looks for the open transactions of earlier plans. The journal's run must have been followed first, since a
 * transaction that it has, or may have, is its own even where an earlier plan asked for just the same.
 * @param {import("./wallets.js").Provider} wallet
 */
export async function followEarlier(wallet) {
  const provider = onChain(wallet, chainId);
  for (const { begun, open } of readJournal().earlier.filter(isAwaited)) {
    const [{ attempt, gives }] = open;
    const { kind, landing } = await fateOf(provider, attempt, await headOf(provider));
    if (!landing) continue;
    changeJournal((journal) => {
      const past = journal.earlier.find((past) => past.begun === begun);
      const isCounted = plansIn(journal).some(({ done }) => done.some(({ hash }) => hash === landing.hash));
      const mayBeLater = journal.run?.steps.some((step) => isOpen(step) && step.attempt?.transaction.data === attempt.transaction.data);
      if (past?.open.length !== open.length || (!attempt.hashes.includes(landing.hash) && (isCounted || mayBeLater))) return;
      past.open.shift();
      if (kind !== "done" || isCounted) return;
      past.done.push({ hash: landing.hash, gives });
      past.minedLate = Date.now();
    });
  }
}
