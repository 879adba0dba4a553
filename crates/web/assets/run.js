// A plan that is being sent: how far it has got, and bringing that up to date with the chain.

import { headOf, onChain } from "./chain.js";
import { ask } from "./checks.js";
import { fateOf, isOnChain, successesOf } from "./fate.js";
import { changeJournal, readJournal } from "./journal.js";
import { callData } from "./templates.js";
import { CONFIRMATIONS, chainId, isLongUnseen } from "./workbench-page.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {import("./journal.js").Progress} Progress */
/** @typedef {import("./journal.js").Run} Run */

/**
 * It has left, and may yet be mined.
 * @param {Progress} step
 */
export const isOpen = ({ state }) => ["unanswered", "waiting", "absent", "unclear"].includes(state);

/** @param {Progress} step */
export const hasFailed = ({ state }) => ["reverted", "cancelled", "replaced"].includes(state);

/** @param {Run} run */
export const hasDoneAny = (run) => run.steps.some(({ state }) => state === "done");

/**
 * The newest block that has one of its transactions, or zero.
 * @param {Run} run
 */
export const lastBlock = (run) => Math.max(0, ...run.steps.map(({ landing }) => landing?.block ?? 0));

/**
 * A text that changes whenever a step is done or undone.
 * @param {Run} run
 */
export const outcomeOf = (run) => run.steps.map(({ state, landing }) => (state === "done" ? landing?.blockHash : "")).join();

/**
 * The first step that is not behind it, or -1 if all are.
 * @param {Run} run
 */
export const currentStep = (run) => run.steps.findIndex(({ state, isConfirmed }) => state !== "needless" && !(state === "done" && isConfirmed));

/**
 * Whether nothing more will be sent for it. A plan that fails before anything is done ends by itself.
 * @param {Run} run
 */
export function isOver(run) {
  const step = run.steps[currentStep(run)];
  return run.isStopped || !step || (hasFailed(step) && Boolean(step.isConfirmed) && !hasDoneAny(run));
}

/**
 * The ids that mined steps have issued, under their names in templates.
 * @param {Run} run
 */
export function namesOf({ plan, steps }) {
  /** @type {import("./templates.js").Names} */
  const names = {};
  let count = 0;
  for (const [at, { issues, createsPack }] of plan.steps.entries()) {
    const landing = steps[at].state === "done" ? steps[at].landing : undefined;
    if (landing?.issued.length === issues) {
      for (const [place, id] of landing.issued.entries()) names[`new${count + place}`] = id;
    }
    if (createsPack && landing?.pack) names.pack = landing.pack;
    count += issues;
  }
  return names;
}

/**
 * Whether a step that is mined, or may yet be, names an id that a reorg has given to another Shape or pack.
 * @param {Run} run
 */
export function hasStrayed(run) {
  const names = namesOf(run);
  return run.steps.some(({ state, attempt, landing }, at) => {
    if (!attempt || !["done", "waiting", "unanswered"].includes(state)) return false;
    try {
      return !(landing?.data ?? attempt.transaction.data).startsWith(callData(run.plan.steps[at].data, names));
    } catch {
      // The step that issues the id is itself not mined again yet.
      return state === "done";
    }
  });
}

/**
 * A transaction of the account was mined between a step's checks and the step.
 * @param {Progress} step
 */
export const cameLate = ({ state, attempt }) => state === "done" && attempt !== undefined && attempt.nonce !== null && attempt.nonce > attempt.askedNonce;

/**
 * Whether what was mined may be other than what the preview and the steps' labels say.
 * @param {Run} run
 */
export const mayDiffer = (run) => hasStrayed(run) || run.steps.some((step) => cameLate(step) || step.twins?.length);

/**
 * The step that a press would send, or -1 if there is none for now.
 * @param {Run} run
 */
export function nextToSend(run) {
  const at = currentStep(run);
  if (isOver(run) || hasStrayed(run)) return -1;
  const step = run.steps[at];
  return step.state === "ahead" || step.state === "absent" || (hasFailed(step) && step.isConfirmed) ? at : -1;
}

/**
 * Opens again each step whose block a reorg has taken away.
 * @param {Provider} provider
 * @param {Run} run
 */
async function undoReorged(provider, run) {
  const landed = run.steps.flatMap((step) => (step.landing ? [{ step, ...step.landing }] : []));
  for (const { step, block, blockHash } of landed.sort((one, other) => other.block - one.block)) {
    if (await isOnChain(provider, block, blockHash)) return;
    Object.assign(step, { state: "waiting", landing: undefined, isConfirmed: false, lostBlock: blockHash });
  }
}

/**
 * @param {Progress} step
 * @param {import("./journal.js").Attempt} attempt
 * @param {import("./fate.js").Fate} fate
 * @param {number} block
 */
function takeIn(step, attempt, { kind, landing, nonce, isOvertaken }, block) {
  step.isOvertaken = isOvertaken;
  attempt.nonce = nonce ?? attempt.nonce;
  const since = step.unseenSince ?? { block, time: Date.now() };
  step.unseenSince = kind === "unseen" ? since : undefined;
  if (kind === "unseen") {
    if (isLongUnseen(block - since.block, (Date.now() - since.time) / 1000)) step.state = "absent";
  } else if (kind === "open") {
    step.state = attempt.hashes.length > 0 ? "waiting" : "unanswered";
  } else {
    step.state = kind;
    step.landing = landing;
    // The node only lagged.
    if (landing?.blockHash === step.lostBlock) step.lostBlock = undefined;
  }
}

/**
 * Passes over the next steps for as long as they have nothing left to do.
 * @param {Provider} provider
 * @param {Run} run
 * @param {number} block
 */
async function skipNeedless(provider, run, block) {
  for (let at = nextToSend(run); at >= 0 && !isOpen(run.steps[at]); at = nextToSend(run)) {
    const signs = await Promise.all(run.plan.steps[at].unless.map((sign) => ask(provider, sign, namesOf(run), block)));
    if (!signs.some(({ isMet }) => isMet)) return;
    run.steps[at] = { state: "needless" };
  }
}

/**
 * Notes each step that was carried out more than once. Another step of the plan may be the same call.
 * @param {Provider} provider
 * @param {Run} run
 * @param {import("./chain.js").Block} head
 */
async function findTwins(provider, { steps }, head) {
  const counted = steps.map(({ landing }) => landing?.hash);
  for (const step of steps) {
    const repeated = step.state === "done" && step.attempt && step.attempt.asks > 1 ? step.attempt : undefined;
    step.twins = repeated && (await successesOf(provider, repeated, head)).filter((hash) => !counted.includes(hash));
  }
}

/**
 * Gives a run as the chain shows it now.
 * @param {Provider} wallet
 * @param {Run} before
 */
export async function follow(wallet, before) {
  const provider = onChain(wallet, chainId);
  const run = { ...before, steps: structuredClone(before.steps) };
  const head = await headOf(provider);
  await undoReorged(provider, run);
  for (const [at, step] of run.steps.entries()) {
    if (step.attempt && isOpen(step)) takeIn(step, step.attempt, await fateOf(provider, step.attempt, head), head.number);
    if (!step.landing) continue;
    // Nonces keep the steps in order through a reorg. Only ids can come out otherwise, and the outcome that is told.
    const { issues, createsPack } = run.plan.steps[at];
    const isRestedOn = issues > 0 || createsPack || hasFailed(step) || at === run.steps.length - 1;
    step.isConfirmed ||= !isRestedOn || Math.max(head.number - step.landing.block, 0) + 1 >= CONFIRMATIONS;
  }
  await findTwins(provider, run, head);
  await skipNeedless(provider, run, head.number);
  return run;
}

/**
 * Brings the journal's run up to date. What a send or another tab has written meanwhile comes first.
 * @param {Provider} provider
 */
export async function followJournal(provider) {
  const { run: before } = readJournal();
  if (!before) return;
  const { steps } = await follow(provider, before);
  const stepsBefore = JSON.stringify(before.steps);
  if (JSON.stringify(steps) === stepsBefore) return;
  changeJournal(({ run }) => {
    if (run?.begun !== before.begun || JSON.stringify(run.steps) !== stepsBefore) return;
    if (run.isStopped && steps.some(({ state }, at) => state === "done" && isOpen(run.steps[at]))) run.minedLate = Date.now();
    run.steps = steps;
  });
}
