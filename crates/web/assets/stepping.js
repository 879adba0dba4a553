// Sending one step of a plan: it is checked, written down, and only then handed to the wallet.

import { nonceAt } from "./chain.js";
import { check } from "./checks.js";
import { gistOf, whySpent } from "./earlier.js";
import { KEY, changeJournal, changeRun, readJournal } from "./journal.js";
import { follow, followJournal, isOver, lastBlock, namesOf, nextToSend, outcomeOf } from "./run.js";
import { connect, send } from "./sending.js";
import { Refusal, isDeclined, pause, quantity } from "./wallets.js";
import { chainId, holder } from "./workbench-page.js";

/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {import("./journal.js").Journal} Journal */
/** @typedef {import("./journal.js").Run} Run */
/** @typedef {import("./sending.js").Say} Say */

/**
 * Lets one tab at a time send from the account. Where a browser has no locks, the journal alone keeps tabs apart.
 * @param {() => Promise<void>} job
 */
function exclusively(job) {
  if (!navigator.locks) return job();
  return navigator.locks.request(KEY, { ifAvailable: true }, (lock) => {
    if (!lock) throw new Refusal("Another tab is sending from this account. Answer the wallet's request there first.");
    return job();
  });
}

/**
 * Gives the run as the journal has it, if this step of it may be sent. A run that has not begun is not in the journal.
 * @param {Journal} journal
 * @param {Run} run
 * @param {number} at
 */
function requireTurn(journal, run, at) {
  const spent = run.begun === 0 && whySpent(journal, run);
  if (spent) throw new Refusal(spent);
  if (run.begun === 0 && journal.run && !isOver(journal.run)) {
    throw new Refusal(`This account has a plan under way, which may change what was previewed: “${journal.run.plan.title}”. Let it finish, or stop it, above.`);
  }
  const current = run.begun === 0 ? run : journal.run;
  if (current?.begun !== run.begun || nextToSend(current) !== at) throw new Refusal("That step is no longer the next one.");
  return current;
}

/**
 * Writes down that a step is leaving, and gives the run as it is then stored.
 * @param {Run} run
 * @param {number} at
 * @param {Awaited<ReturnType<typeof check>>} checked
 */
function writeDown(run, at, { transaction, nonce, block, isContract }) {
  const written = { ...run, begun: run.begun || Date.now() };
  changeJournal((journal) => {
    const current = requireTurn(journal, run, at);
    if (outcomeOf(current) !== outcomeOf(run)) throw new Refusal("The chain changed during the checks. Try again.");
    if (run.begun === 0 && journal.run) journal.earlier.push(gistOf(journal.run));
    // An earlier attempt that is absent can still turn up, under any of its hashes.
    const earlier = current.steps[at].state === "absent" ? current.steps[at].attempt : undefined;
    const asks = (earlier?.asks ?? 0) + 1;
    const attempt = { block, firstNonce: nonce, hashes: [], ...earlier, transaction, asks, askedNonce: nonce, nonce: null, isContract };
    written.steps = current.steps.with(at, { state: "unanswered", attempt });
    journal.run = written;
  });
  return written;
}

/**
 * Puts a step back as it was before the wallet was asked. A run that has sent nothing leaves no trace.
 * @param {Run} written
 * @param {Run} before
 * @param {number} at
 */
function takeBack(written, before, at) {
  changeJournal((journal) => {
    if (journal.run?.begun !== written.begun) return;
    if (before.begun === 0) journal.run = null;
    else journal.run.steps[at] = before.steps[at];
  });
}

/**
 * @param {Wallet} wallet
 * @param {Run} run
 * @param {number} at
 * @param {Say} say
 * @param {() => boolean} isWanted
 */
async function checkAndSend(wallet, run, at, say, isWanted) {
  const { provider } = wallet;
  await connect(wallet, chainId, holder, say);
  say("Checking the chain against the preview…");
  const { run: stored } = readJournal();
  if (stored && !isOver(stored)) await followJournal(provider);
  const before = requireTurn(readJournal(), run.begun === 0 ? await follow(provider, run) : run, at);
  const checked = await check(provider, before.plan, at, namesOf(before), lastBlock(before) || before.plan.block);
  if (!isWanted()) throw new Refusal("You changed the form during the checks.");

  /** @type {Run | undefined} */
  let written;
  /** @param {(step: import("./journal.js").Progress, attempt: import("./journal.js").Attempt) => void} change */
  const note = (change) => written && changeRun(written, ({ steps: { [at]: step } }) => step.attempt && change(step, step.attempt));
  /** @type {import("./sending.js").SendRecord} */
  const record = {
    leaving: () => void (written = writeDown(before, at, checked)),
    answered() {
      note((step) => {
        // While the prompt was open, the node could know nothing of it.
        step.unseenSince = undefined;
        if (step.state === "absent") step.state = "unanswered";
      });
    },
    hash(hash) {
      note((step, attempt) => {
        attempt.hashes.push(hash.toLowerCase());
        if (!step.landing) step.state = "waiting";
      });
    },
    nonce: (nonce) => note((_, attempt) => void (attempt.nonce ??= nonce)),
  };
  // A wallet that keeps to this nonce can send nothing twice, and nothing after another transaction of the account.
  const transaction = { ...checked.transaction, ...(!checked.isContract && { nonce: quantity(checked.nonce) }) };
  let isAnswered = false;
  const sending = send(wallet, chainId, transaction, record, say).finally(() => (isAnswered = true));

  /** A wallet whose reply is lost never answers. Then the chain does, or the holder stops waiting. */
  async function untilSettled() {
    const isAwaited = (/** @type {Run | null} */ stored) => stored && stored.begun === written?.begun && !stored.isStopped && !stored.steps[at].landing;
    while (!isAnswered && isAwaited(readJournal().run)) await pause();
  }
  try {
    await Promise.race([sending, pause().then(untilSettled)]);
  } catch (error) {
    if (!written) throw error;
    if (!isDeclined(error)) return;
    const hasLeft = (await nonceAt(provider, holder, "pending").catch(() => 0)) > checked.nonce;
    if (hasLeft) return;
    takeBack(written, before, at);
    throw error;
  }
}

/**
 * Nothing was sent if this throws. Otherwise the journal has the step, and only the chain can say what became of it.
 * @param {Wallet} wallet
 * @param {Run} run Its `begun` is zero until its first step leaves.
 * @param {number} at
 * @param {Say} say
 * @param {() => boolean} isWanted Asked after the checks, which can take a while.
 */
export const sendStep = (wallet, run, at, say, isWanted) => exclusively(() => checkAndSend(wallet, run, at, say, isWanted));
