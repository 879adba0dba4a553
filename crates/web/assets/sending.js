// One transaction on its way to a wallet, for the workbench and for the page of `--browser`.

import { Refusal, accountsOf, chainOf, pause, quantity } from "./wallets.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {(text: string) => void} Say */

/**
 * Where a send is written down. After `leaving`, the wallet may have the transaction whatever else is heard.
 * @typedef {object} SendRecord
 * @property {() => Promise<void> | void} leaving Throws if the transaction must not leave.
 * @property {() => void} answered The wallet's prompt is closed, one way or another.
 * @property {(hash: string) => Promise<void> | void} hash
 * @property {(nonce: number | null) => Promise<void> | void} nonce
 */

const SWITCH_CHECKS = 5;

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
    throw new Refusal(problem, { cause: error });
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
export async function connect({ name, provider }, chainId, wanted, say) {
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
 * The account's nonce in a transaction, as a node shows it. One that a relayer carries has the relayer's.
 * @param {any} seen
 * @param {string} account
 */
export function nonceIn(seen, account) {
  const isOwn = String(seen?.from ?? account).toLowerCase() === account.toLowerCase();
  return isOwn && /^(0x[0-9a-f]{1,12}|\d{1,15})$/i.test(seen?.nonce) ? Number(seen.nonce) : null;
}

/**
 * Asks the wallet once. An error after `record.leaving` does not mean that nothing was sent.
 * @param {Wallet} wallet
 * @param {number} chainId
 * @param {{ from: string }} transaction
 * @param {SendRecord} record
 * @param {Say} say
 */
export async function send({ name, provider }, chainId, transaction, record, say) {
  await record.leaving();
  say(`Confirm or reject the transaction in ${name}.`);
  let hash;
  try {
    // Naming the chain lets a wallet refuse if it was switched meanwhile.
    hash = await provider.request({ method: "eth_sendTransaction", params: [{ ...transaction, chainId: quantity(chainId) }] });
  } finally {
    record.answered();
  }
  if (typeof hash !== "string" || !/^0x[0-9a-f]{64}$/i.test(hash)) throw new Refusal("the wallet's answer is not a hash");
  say(`The wallet took the transaction as ${hash}.`);
  // The hash goes first and alone, so that it is not lost with a tab that closes while the nonce is looked up.
  await record.hash(hash);
  const seen = await provider.request({ method: "eth_getTransactionByHash", params: [hash] }).catch(() => null);
  await record.nonce(nonceIn(seen, transaction.from));
}
