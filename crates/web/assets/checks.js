// All that is asked of the chain just before a step is sent.

import { headOf, nonceAt, read, revertData, tagOf } from "./chain.js";
import { callData, fits } from "./templates.js";
import { Refusal } from "./wallets.js";
import { ether, holder, shapes } from "./workbench-page.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {import("./chain.js").Block} Block */
/** @typedef {import("./journal.js").Check} Check */
/** @typedef {import("./journal.js").Plan} Plan */
/** @typedef {import("./journal.js").Question} Question */
/** @typedef {import("./journal.js").Transaction} Transaction */
/** @typedef {import("./templates.js").Names} Names */

const CALLS_AT_ONCE = 8;
/** How the code of an account with a key starts, if it has delegated (EIP-7702). */
const DELEGATION = "0xef0100";
const LONGEST_REVERT = 2_000;

/** The chain is no longer as the preview showed it. */
export class Outdated extends Refusal {}

/**
 * Asks a question at a block. `answer` is missing if the call reverted.
 * @param {Provider} provider
 * @param {Question} question
 * @param {Names} names
 * @param {number | string} block
 * @returns {Promise<{ isMet: boolean, answer?: string }>}
 */
export async function ask(provider, { to, call, oneOf, noneOf, atMost, ifContract }, names, block) {
  if (ifContract && (await read(provider, "eth_getCode", to, tagOf(block))) === "0x") return { isMet: true };
  const request = { to, data: callData(call, names), ...(ifContract && { from: ifContract.caller }) };
  let answer = "";
  try {
    answer = await read(provider, "eth_call", request, tagOf(block));
  } catch (error) {
    if (revertData(error) === undefined) throw error;
    return { isMet: Boolean(noneOf) };
  }
  if (atMost !== undefined) return { isMet: BigInt(answer) <= atMost, answer };
  const isListed = (oneOf ?? noneOf ?? [ifContract?.answer ?? ""]).some((template) => fits(answer, template, names));
  return { isMet: noneOf ? !isListed : isListed, answer };
}

/**
 * The refusal of the first check that fails at a block.
 * @param {Provider} provider
 * @param {Plan} plan
 * @param {Check[]} checks
 * @param {Names} names
 * @param {number | string} block
 */
async function firstFailure(provider, plan, checks, names, block) {
  for (let start = 0; start < checks.length; start += CALLS_AT_ONCE) {
    const some = checks.slice(start, start + CALLS_AT_ONCE);
    const results = await Promise.all(some.map((check) => ask(provider, check, names, block)));
    const at = results.findIndex(({ isMet }) => !isMet);
    if (at >= 0) return some[at].refusal.replace("{}", () => ether(BigInt(results[at].answer ?? 0) * BigInt(plan.unit)));
  }
  return undefined;
}

/**
 * Whether the node offers a next block, with transactions, on top of the head. Many give an old one, or none.
 * @param {Provider} provider
 * @param {Block} head
 */
async function hasPendingBlock(provider, head) {
  const pending = await read(provider, "eth_getBlockByNumber", "pending", false);
  return pending?.parentHash === head.hash && pending.transactions.length > 0;
}

/**
 * A transaction of the account that is mined before ours could change anything that was checked.
 * @param {Provider} provider
 * @param {number} nonce
 */
async function requireNothingInFlight(provider, nonce) {
  if ((await nonceAt(provider, holder, "pending")) <= nonce) return;
  throw new Refusal("Another transaction of this account is on its way, and may change what was previewed. Wait until it is mined.");
}

/**
 * @param {Provider} provider
 * @param {Transaction} transaction
 * @param {Block} head
 */
async function simulate(provider, transaction, head) {
  try {
    await read(provider, "eth_call", transaction, tagOf(head.number));
  } catch (error) {
    const data = revertData(error);
    if (data === undefined) throw error;
    const response = await fetch(`/workbench/revert?data=${data.slice(0, LONGEST_REVERT)}`).catch(() => undefined);
    throw new Outdated(`The contract would refuse this. ${response?.ok ? await response.text() : ""}`.trim());
  }
}

/**
 * What a transaction's gas costs at least. It is zero if the node does not say, and the wallet then has the last word.
 * @param {Provider} provider
 * @param {Transaction} transaction
 */
async function gasCost(provider, transaction) {
  try {
    return BigInt(await read(provider, "eth_estimateGas", transaction)) * BigInt(await read(provider, "eth_gasPrice"));
  } catch {
    return 0n;
  }
}

/**
 * @param {bigint} balance
 * @param {bigint} needed
 */
function requireBalance(balance, needed) {
  if (balance < needed) throw new Refusal(`The account's balance is ${ether(balance, 6)}, and this takes ${ether(needed, 6)} or more.`);
}

/**
 * Gives what to send for a step, or throws a `Refusal`. Any other error is the node's.
 * @param {Provider} provider
 * @param {Plan} plan
 * @param {number} at
 * @param {Names} names
 * @param {number} block The newest that the step rests on. A node behind it would answer for an older chain.
 */
export async function check(provider, plan, at, names, block) {
  const head = await headOf(provider);
  if ((await read(provider, "eth_getCode", shapes, tagOf(head.number))) === "0x") {
    throw new Refusal("Your wallet's network has no Shapes contract. Point it at the chain that this server indexes.");
  }
  if (head.number < block) throw new Refusal(`Your wallet's node has not reached block ${block} yet. Try again in a moment.`);
  const code = await read(provider, "eth_getCode", holder, tagOf(head.number));
  const isContract = code !== "0x" && !code.startsWith(DELEGATION);
  const nonce = await nonceAt(provider, holder, head.number);
  if (!isContract) await requireNothingInFlight(provider, nonce);

  const checks = plan.checks.filter(({ first, last }) => first <= at && at <= last);
  const expired = checks.find(({ deadline }) => deadline !== undefined && head.time >= deadline);
  const failure = expired?.refusal ?? (await firstFailure(provider, plan, checks, names, head.number));
  if (failure) throw new Outdated(failure);

  const { to, value, data } = plan.steps[at];
  const transaction = { from: holder, to, value, data: callData(data, names) };
  const balance = BigInt(await read(provider, "eth_getBalance", holder, tagOf(head.number)));
  const valueLeft = plan.steps.slice(at).reduce((sum, step) => sum + BigInt(step.value), 0n);
  requireBalance(balance, valueLeft);
  await simulate(provider, transaction, head);
  // Someone else may pay for the gas of an account with code.
  if (code === "0x") requireBalance(balance, valueLeft + (await gasCost(provider, transaction)));

  if (await hasPendingBlock(provider, head).catch(() => false)) {
    const coming = await firstFailure(provider, plan, checks, names, "pending").catch(() => undefined);
    if (coming) throw new Refusal("Someone's transaction that waits for a block would change what was previewed. Wait until it is mined.");
  }
  // The checks took a while.
  if (!isContract) await requireNothingInFlight(provider, nonce);
  return { transaction, nonce, block: head.number, isContract };
}
