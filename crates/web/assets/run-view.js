// How far a plan has got, in words.

import { cameLate, currentStep, hasDoneAny, hasFailed, hasStrayed, isOpen, isOver, mayDiffer, nextToSend } from "./run.js";
import { abridged, element, ether, setText, showText } from "./workbench-page.js";

/** @typedef {import("./journal.js").Progress} Progress */
/** @typedef {import("./journal.js").Run} Run */

/** @type {Record<import("./journal.js").State, string>} */
const STATES = {
  ahead: "",
  needless: "Not needed",
  unanswered: "May have been sent",
  waiting: "Waiting for a block",
  absent: "Not on the chain",
  unclear: "Unknown",
  done: "Done",
  reverted: "Reverted",
  cancelled: "Cancelled",
  replaced: "Replaced",
};

/** @param {Progress} step */
function news({ state, attempt, isConfirmed, unseenSince }) {
  const hash = attempt?.hashes.at(-1);
  const confirming = isConfirmed ? "" : " Waiting for another block to confirm that…";
  const lookFirst = "Look in your wallet before you send it again: if it is pending there, or still asks you, settle that first.";
  switch (state) {
    case "unanswered":
      return "It may have been sent: the wallet has not said. Do not repeat it. Looking for it on the chain…";
    case "waiting":
      if (attempt?.isContract) return "The wallet has it. Waiting until this account's owners have executed it…";
      if (unseenSince) return "The node does not show it just now. Waiting a few blocks, to be sure…";
      return `Sent${hash ? ` as ${abridged(hash)}` : ""}. Waiting for a block…`;
    case "absent":
      return `${hash ? "It was dropped: it is not mined, and the node no longer has it." : "The chain shows no sign that it was sent."} ${lookFirst}`;
    case "unclear":
      return "This account has sent a transaction since, and your wallet's node does not show which. Look at its activity before you repeat anything.";
    case "reverted":
      return `It was mined, and reverted. It cost gas, and changed nothing.${confirming}`;
    case "cancelled":
      return `It was cancelled in the wallet. That cost gas, and changed nothing.${confirming}`;
    case "replaced":
      return `It was replaced by another transaction of this account, so it was not carried out.${confirming}`;
    default:
      return state === "done" ? `It is mined.${confirming}` : "";
  }
}

/**
 * What there is to know about steps that have been mined, besides that they were.
 * @param {Run} run
 */
function remarks(run) {
  const done = run.steps.flatMap(({ state, attempt, landing, twins }) => (state === "done" && attempt && landing ? [{ ...attempt, ...landing, twins }] : []));
  const repeats = done.flatMap(({ hash, twins }) => (twins?.length ? [hash, ...twins] : []));
  const isSpedUp = done.some(({ asks, hashes, hash, isContract }) => !isContract && hashes.length >= asks && !hashes.includes(hash));
  const mayStillAsk = done.some(({ asks, hashes }) => asks > 1 && hashes.length < asks);
  const reorged = run.steps.filter(({ lostBlock }) => lostBlock);
  const again = reorged.every(({ state }) => state === "done") ? ", and it has been mined again" : "";
  return [
    reorged.length > 0 && `A reorg took back what had been mined${again}.`,
    hasStrayed(run) && "A reorg changed the new ids, so a later step names other Shapes than were previewed. Nothing more is sent.",
    hasStrayed(run) && run.steps.some(isOpen) && "Cancel the step that is still pending in your wallet.",
    repeats.length > 0 && `The wallet sent a step more than once, and each was carried out: ${repeats.map(abridged).join(", ")}.`,
    repeats.length === 0 && mayStillAsk && "Your wallet was asked more than once. If it still shows a request, reject it.",
    repeats.length === 0 && isSpedUp && "The wallet sped up a transaction, which was mined under a new hash.",
    repeats.length === 0 && run.steps.some(cameLate) && "Another transaction of this account came between the checks and this one.",
    mayDiffer(run) && "The steps are named as they were previewed, and may have moved other amounts. This account's activity shows what they did.",
  ];
}

/**
 * How much of what a plan gives away has gone, so that nobody asks for all of it anew.
 * @param {Run} run
 */
function soFar(run) {
  const { plan, steps } = run;
  /** @param {(at: number) => boolean} counts */
  const sum = (counts) => plan.steps.reduce((total, { gives }, at) => total + (counts(at) ? BigInt(gives) : 0n), 0n);
  const [given, total] = [sum((at) => steps[at].state === "done"), sum(() => true)];
  return steps.length > 1 && total > 0n && !mayDiffer(run) && `This plan has sent ${ether(given)} of ${ether(total)} so far.`;
}

/**
 * @param {Run} run
 * @param {string} activity What this tab is doing with it, which comes before what the chain shows.
 */
function status(run, activity) {
  const at = currentStep(run);
  const step = run.steps[at];
  if (!step) return [mayDiffer(run) ? "Mined." : "Done.", ...remarks(run)];
  if (run.isStopped) {
    const rest = hasDoneAny(run) ? "The steps that are marked done stay done." : "Nothing was done.";
    return ["Stopped.", run.steps.some(isOpen) ? "What your wallet was given may still be mined. Reject any request that it still shows." : rest, soFar(run), ...remarks(run)];
  }
  const place = run.steps.length > 1 && !hasStrayed(run) && `Step ${at + 1} of ${run.steps.length}${step.state === "ahead" && !activity ? " is next." : "."}`;
  const isAsking = activity && step.state === "unanswered";
  const silence = isAsking && "If the wallet shows no request, it may have been sent, and the chain will tell.";
  const overtaken = isAsking && step.isOvertaken && "Reject it in your wallet: this account has sent another transaction since the checks.";
  const now = overtaken || (activity && !["waiting", "done"].includes(step.state) ? activity : news(step));
  return [...remarks(run), place, now, silence, isOver(run) ? "Nothing was done." : soFar(run)];
}

/**
 * @param {Element} item
 * @param {Progress} step
 * @param {boolean} hasPage
 * @param {typeof STATES} names
 */
export function markStep(item, { state, landing }, hasPage, names = STATES) {
  const mark = /** @type {HTMLElement} */ (item.lastElementChild);
  const href = hasPage && state === "done" && landing ? `/tx/${encodeURIComponent(landing.hash)}` : "";
  if (mark.dataset.shown === names[state] + href) return;
  mark.dataset.shown = names[state] + href;
  mark.replaceChildren(href ? Object.assign(document.createElement("a"), { href, textContent: names[state] }) : names[state]);
}

/**
 * @param {Run} run
 * @param {boolean} isAsking
 */
function showSteps(run, isAsking) {
  const names = { ...STATES, ...(isAsking && { unanswered: "With your wallet" }), ...(mayDiffer(run) && { done: "See what it did" }) };
  const list = element("run-steps");
  if (list.dataset.run !== String(run.begun)) {
    list.dataset.run = String(run.begun);
    list.replaceChildren();
    for (const { label } of run.plan.steps) {
      const item = list.appendChild(document.createElement("li"));
      item.append(Object.assign(document.createElement("span"), { textContent: label }), " ");
      item.append(Object.assign(document.createElement("span"), { className: "state" }));
    }
  }
  const current = isOver(run) ? -1 : currentStep(run);
  for (const [at, item] of [...list.children].entries()) {
    markStep(item, run.steps[at], run.plan.steps[at].hasPage, names);
    item.ariaCurrent = at === current ? "step" : null;
  }
}

/**
 * @param {Run} stored
 * @param {{ activity: string, trouble: string }} tab
 */
export function showRun(stored, { activity, trouble }) {
  // While this tab's prompt is open, it is no news that the node knows nothing of the step.
  const isPrompted = (/** @type {Progress} */ step) => activity && step.state === "absent" && !step.attempt?.hashes.length;
  /** @type {Run} */
  const run = { ...stored, steps: stored.steps.map((step) => (isPrompted(step) ? { ...step, state: "unanswered" } : step)) };
  setText(element("run-title"), run.plan.title);
  setText(element("run-summary"), mayDiffer(run) ? "" : run.plan.summary);
  showSteps(run, Boolean(activity));
  setText(element("run-status"), [...status(run, activity), trouble].filter(Boolean).join(" "));
  element("run").classList.toggle("over", isOver(run));

  const at = activity ? -1 : nextToSend(run);
  const step = run.steps[at];
  const isRepeat = step && (isOpen(step) || hasFailed(step));
  showText(element("run-send"), step ? `${isRepeat ? "Send again: " : ""}${run.plan.steps[at].label}` : "");
  element("run-send").dataset.step = String(at);
  const stop = run.steps.some(isOpen) ? "Stop waiting" : "Stop here";
  const isBusy = activity && !stored.steps.some(isPrompted);
  showText(element("run-stop"), isBusy || isOver(run) ? "" : stop);
}
