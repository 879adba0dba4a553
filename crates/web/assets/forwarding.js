// One of the command's requests, from its claim to the report of what the wallet said.

import { claim, handOver, report } from "./command.js";
import { Refusal, accountsOf, chainOf, isDeclined, pause, quantity, submit } from "./wallets.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {import("./command.js").Request} Request */
/** @typedef {import("./command.js").SendRequest} SendRequest */
/** @typedef {(text: string) => void} Say */

const LONGEST_MESSAGE = 200;
const SWITCH_CHECKS = 5;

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

/**
 * Asks the wallet, once, to switch to a chain.
 * @param {Provider} provider
 * @param {number} from
 * @param {number} to
 */
async function switchChain(provider, from, to) {
  const problem = `the wallet is on chain ${from} and did not switch to chain ${to}`;
  try {
    await provider.request({ method: "wallet_switchEthereumChain", params: [{ chainId: quantity(to) }] });
  } catch (error) {
    throw new Refusal(`${problem}: ${messageOf(error)}`);
  }
  // A wallet may agree a moment before it reports the new chain.
  for (let check = 0; check < SWITCH_CHECKS; check += 1) {
    if ((await chainOf(provider)) === to) return;
    await pause();
  }
  throw new Refusal(problem);
}

/**
 * Connects on the right chain, and gives the wanted account, or the wallet's first if none is wanted.
 * @param {Wallet} wallet
 * @param {number} chainId
 * @param {string | null} wanted
 * @param {Say} say
 */
async function connect({ name, provider }, chainId, wanted, say) {
  say(`Connecting to ${name}…`);
  let accounts = await accountsOf(provider);
  const current = await chainOf(provider);
  if (current !== chainId) {
    say(`Let ${name} switch to chain ${chainId}.`);
    await switchChain(provider, current, chainId);
    // A contract account exists on some chains only.
    accounts = await accountsOf(provider);
  }
  const offered = accounts.filter((account) => /^0x[0-9a-f]{40}$/.test(account));
  if (offered.length === 0) throw new Refusal("the wallet offers no account");
  if (wanted && !offered.includes(wanted)) throw new Refusal(`the wallet's account is ${offered[0]}, not ${wanted}`);
  return wanted ?? offered[0];
}

/**
 * The nonce that the wallet gave a transaction, if it knows.
 * @param {Provider} provider
 * @param {string} hash
 */
async function nonceOf(provider, hash) {
  try {
    const { nonce } = await provider.request({ method: "eth_getTransactionByHash", params: [hash] });
    return /^(0x[0-9a-f]{1,12}|\d{1,15})$/i.test(nonce) ? Number(nonce) : null;
  } catch {
    return null;
  }
}

/**
 * @param {Wallet} wallet
 * @param {number} chainId
 * @param {SendRequest} request
 * @param {Say} say
 */
async function send({ name, provider }, chainId, { id, transaction }, say) {
  if (!(await handOver(id))) throw new Refusal("the command no longer waits for this transaction");
  say(`Confirm or reject the transaction in ${name}.`);
  let hash;
  prompts.add(id);
  try {
    hash = await submit(provider, chainId, transaction);
  } finally {
    prompts.delete(id);
  }
  if (typeof hash !== "string" || !/^0x[0-9a-f]{64}$/i.test(hash)) throw new Refusal("the wallet's answer is not a hash");
  say(`The wallet took the transaction as ${hash}.`);
  // The hash goes first and alone, so that it is not lost with a tab that closes while the nonce is looked up.
  await report(id, { kind: "hash", hash });
  await report(id, { kind: "nonce", nonce: await nonceOf(provider, hash) });
}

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
    if (request.kind === "send") return await send(wallet, chainId, request, say);
    say(`Connected as ${address}.`);
    await report(id, { kind: "account", address });
  } catch (error) {
    if (isDeclined(error)) {
      say("You declined in your wallet.");
      return report(id, { kind: "declined" });
    }
    const message = error instanceof Refusal ? error.message : `the wallet failed: ${messageOf(error)}`;
    say(`Stopped, because ${message.replace(/\.$/, "")}.`);
    await report(id, { kind: "failed", message });
  }
}
