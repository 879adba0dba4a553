// The workbench's page. All that it shows of a send is worked out from the journal, so every tab and reload agrees.

import { isMine, startAccount, wallet } from "./account.js";
import { bench, isEdited, readVisit, showTicks, stampPreview } from "./bench.js";
import { read } from "./chain.js";
import { Outdated } from "./checks.js";
import { caution, followEarlier, isAnyAwaited, lateNews, whySpent } from "./earlier.js";
import { followIndex, showHoldings } from "./holdings.js";
import { KEY, changeRun, readJournal, spends } from "./journal.js";
import { markStep, showRun } from "./run-view.js";
import { follow, followJournal, hasDoneAny, isOver, lastBlock, nextToSend, outcomeOf } from "./run.js";
import { sendStep } from "./stepping.js";
import { Refusal, isDeclined, pause } from "./wallets.js";
import { POLL_MS, bringForward, chainId, element, holder, setText, showText } from "./workbench-page.js";

/** @typedef {import("./journal.js").Journal} Journal */
/** @typedef {import("./journal.js").Run} Run */

/** A finished plan is watched for a reorg until this long after the page last saw it move. */
const AFTERMATH_MS = 15 * 60_000;

const plan = JSON.parse(document.getElementById("send")?.dataset.plan ?? "null");
const visit = holder ? readVisit(plan?.aim) : undefined;
/** @type {Run | undefined} The previewed plan, before anything of it is sent. */
let draft = plan && visit && { ...visit, begun: 0, plan, steps: plan.steps.map(() => ({ state: "ahead" })), isStopped: false };
/** The `begun` of a run that this page has seen under way, and so shows to its end. */
let watched = 0;
let watchedUntil = Date.now() + AFTERMATH_MS;
/** What this tab is doing with a step, and which run's that is. */
let activity = "";
let isSendingDraft = false;
/** Why the chain cannot be followed. */
let trouble = "";
/** The chain has been found to differ from the preview. */
let isOutdated = false;
/** The outcome that the form's lists show, once they were fetched anew. */
let shownOutcome = "";
/** The outcome of the run when a step of it was last refused. */
let refusedOutcome = "";

/** @param {Run} run */
const isOwn = (run) => Boolean(visit && spends(run, visit));

/**
 * The journal's run, if this page has reason to show it.
 * @param {Journal} journal
 */
function shownRun({ run } = readJournal()) {
  if (!run || !isMine()) return undefined;
  if (!isOver(run)) {
    watched = run.begun;
    watchedUntil = Date.now() + AFTERMATH_MS;
  }
  return isOwn(run) || run.begun === watched ? run : undefined;
}

/**
 * Why the preview cannot be sent, if it cannot.
 * @param {Journal} journal
 * @param {Run} draft
 */
function hindrance(journal, draft) {
  if (!isMine()) return "Not yours: only this account's own wallet can send this.";
  const spent = whySpent(journal, draft);
  if (spent) return spent;
  if (isEdited()) return "You have changed the form, so this preview no longer applies. Preview again.";
  return nextToSend(draft) < 0 ? "There is nothing to send: it is already as you ask." : "";
}

/**
 * @param {Journal} journal
 * @param {Run} draft
 */
function showPreview(journal, draft) {
  const reason = hindrance(journal, draft);
  const at = nextToSend(draft);
  const place = draft.steps.length > 1 ? `Step ${at + 1} of ${draft.steps.length}: ` : "";
  showText(element("send"), reason || isOutdated ? "" : place + draft.plan.steps[at].label);
  element("send").ariaDisabled = activity ? "true" : null;
  setText(element("outcome"), reason || (isSendingDraft ? activity : ""));
  element("preview").classList.toggle("withdrawn", isEdited() || isOutdated);
  for (const [at, item] of element("preview").querySelectorAll(".steps li").entries()) markStep(item, draft.steps[at], false);
  showText(element("caution"), reason ? "" : caution(journal, draft));
}

function render() {
  if (!holder) return;
  const journal = readJournal();
  const run = shownRun(journal);
  const isOwnRun = run !== undefined && isOwn(run);
  const awaitsIndex = isOwnRun && isOver(run) && hasDoneAny(run) && outcomeOf(run) !== shownOutcome && !isEdited();
  showText(element("late"), isMine() ? lateNews(journal) : "");
  element("run").hidden = !run;
  if (run) {
    element("run-refusal").hidden ||= outcomeOf(run) !== refusedOutcome;
    const waiting = awaitsIndex ? "Waiting for the index to show your Shapes…" : "";
    showRun(run, { activity: isOwnRun || !isSendingDraft ? activity : "", trouble: trouble || waiting });
  }
  bench().hidden = isOwnRun && (!isOver(run) || awaitsIndex);
  document.getElementById("preview")?.toggleAttribute("hidden", isOwnRun);
  if (draft && document.getElementById("send")) showPreview(journal, draft);
  showTicks();
}

/**
 * Why nothing was sent. A wallet's and a node's own words are left out, since they mislead more than they help.
 * @param {unknown} error
 * @param {Run} run
 */
function explain(error, run) {
  const nothing = run.begun === 0 ? "Nothing was sent." : "This step was not sent.";
  if (error instanceof Outdated) {
    const advice = hasDoneAny(run) ? "Stop here, look at this account's activity, and ask anew only for what is still left." : "Preview again to see how things are now.";
    return `${error.message} ${nothing} ${advice}`;
  }
  if (error instanceof Refusal) return `${error.message[0].toUpperCase()}${error.message.slice(1).replace(/\.?$/, ".")} ${nothing}`;
  if (isDeclined(error)) return `You declined in your wallet. ${nothing}`;
  if (error instanceof RangeError) return `The node does not show the ids that an earlier step made. ${nothing} Stop here, and look at your Shapes.`;
  if (error instanceof DOMException && /Quota|Security/.test(error.name)) {
    return `This browser does not let the page write down what it sends. ${nothing} Allow this site to store data.`;
  }
  return `Your wallet or its node did not answer the checks. ${nothing} Unlock the wallet, and try again.`;
}

/**
 * @param {Run} run
 * @param {number} at
 */
async function press(run, at) {
  const isDraft = run.begun === 0;
  if (activity || (isDraft && hindrance(readJournal(), run))) return render();
  for (const refusal of document.querySelectorAll("#refusal, #run-refusal")) refusal.toggleAttribute("hidden", true);
  isSendingDraft = isDraft;
  let isPressing = true;
  /** @param {string} text */
  function say(text) {
    if (!isPressing) return;
    activity = text;
    render();
    const shown = shownRun();
    if (shown && (!isDraft || isOwn(shown)) && !element("run").contains(document.activeElement)) bringForward(element("run"));
  }
  let refusal = "";
  try {
    const chosen = wallet();
    if (!chosen) throw new Refusal("Your wallet is not there. Unlock it and reload, or connect another above.");
    if (!isDraft) bringForward(element("run"));
    say("Starting…");
    await sendStep(chosen, run, at, say, () => !isDraft || !isEdited());
    await look();
  } catch (error) {
    isOutdated ||= isDraft && error instanceof Outdated;
    refusal = explain(error, run);
  }
  isPressing = false;
  activity = "";
  render();
  if (!refusal) return;
  const shown = shownRun();
  refusedOutcome = shown ? outcomeOf(shown) : "";
  const target = element(isDraft && !(shown && isOwn(shown)) ? "refusal" : "run-refusal");
  showText(target, refusal);
  bringForward(target);
  if (isDraft) await lookAtDraft();
}

/** The wallet's provider, if it is on this chain. */
async function providerHere() {
  const provider = isMine() ? wallet()?.provider : undefined;
  return provider && Number(await read(provider, "eth_chainId")) === chainId ? provider : undefined;
}

/** Finds out which of the preview's first steps are not needed. */
async function lookAtDraft() {
  try {
    const provider = draft?.plan.steps[0].unless.length ? await providerHere() : undefined;
    if (draft && provider) draft = await follow(provider, draft);
  } catch {
    // It is asked again before anything is sent.
  }
  render();
}

/** Brings the journal up to date. */
async function look() {
  try {
    const provider = await providerHere();
    if (provider) {
      await followJournal(provider);
      await followEarlier(provider);
    }
    trouble = provider ? "" : `It cannot be followed until your wallet is connected, and on chain ${chainId}.`;
  } catch {
    trouble = "Your wallet's node does not answer, so this may be out of date.";
  }
}

/**
 * Shows the account anew once a plan has changed it. If this page previewed the plan, the form shows its outcome next.
 * @param {Run} run
 */
async function showOutcome(run) {
  const outcome = outcomeOf(run);
  if (outcome === shownOutcome || !(hasDoneAny(run) || shownOutcome)) return;
  const nextForm = isOwn(run) ? `/workbench?${new URLSearchParams({ holder, tool: run.plan.then })}` : undefined;
  if (await showHoldings(lastBlock(run), nextForm)) shownOutcome = outcome;
  render();
}

async function keepFollowing() {
  for (;;) {
    const shown = shownRun();
    const isUnderWay = shown && !isOver(shown);
    const isWatched = isUnderWay || (Date.now() < watchedUntil && !document.hidden && (shown || isAnyAwaited()));
    if (isWatched) await look();
    render();
    const run = shownRun();
    if (run && isWatched) await showOutcome(run);
    await followIndex();
    await pause(POLL_MS);
  }
}

/** @param {MouseEvent} event */
function onClick({ target, detail }) {
  // The second click of a double one could land on the next step's button.
  if (!(target instanceof HTMLElement) || detail > 1) return;
  const run = shownRun();
  if (target.id === "send" && draft) press(draft, nextToSend(draft));
  if (target.id === "run-send" && run) press(run, Number(target.dataset.step));
  if (target.id === "run-stop" && run) {
    changeRun(run, (stored) => void (stored.isStopped = true));
    element("run-refusal").hidden = true;
    render();
    bringForward(element("run"));
  }
}

startAccount(lookAtDraft);
if (holder) {
  addEventListener("click", onClick);
  addEventListener("submit", stampPreview);
  addEventListener("input", render);
  addEventListener("pageshow", () => {
    watchedUntil = Date.now() + AFTERMATH_MS;
    render();
  });
  addEventListener("storage", ({ key }) => key === KEY && render());
  render();
  keepFollowing();
}
const refusal = document.querySelector(".refusal:not([hidden])");
if (refusal instanceof HTMLElement) addEventListener("pageshow", () => setTimeout(bringForward, 0, refusal), { once: true });
