// The wallets that a page can send through, each an EIP-1193 provider, and what every page asks of them.

/** @typedef {{ request(call: { method: string, params?: unknown[] }): Promise<any>, on?(event: string, listener: (news: any) => void): void }} Provider */
/** @typedef {{ key: string, name: string, provider: Provider }} Wallet */

/** The key of `window.ethereum`, which has no name of its own. */
export const INJECTED = "injected";
export const DEV_CHAIN = "dev";
const USER_REJECTED = 4001;
const POLL_MS = 400;

/** A failure that is already in plain words. The wallet's own error, if there is one, is its `cause`. */
export class Refusal extends Error {}

/** @returns {Promise<void>} */
export const pause = (milliseconds = POLL_MS) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Reports each of the browser's wallets as it announces itself (EIP-6963), or else `window.ethereum`.
 * @param {(wallet: Wallet) => void} found
 */
export async function discover(found) {
  const seen = new Set();
  window.addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = /** @type {CustomEvent} */ (event).detail;
    const key = String(info.rdns ?? info.name);
    if (!seen.has(key)) found({ key, name: String(info.name), provider });
    seen.add(key);
  });
  window.dispatchEvent(new Event("eip6963:requestProvider"));

  // An extension may inject its provider after the page's scripts have run, and no standard event tells of that.
  while (seen.size === 0) {
    const { ethereum } = /** @type {{ ethereum?: Provider }} */ (/** @type {unknown} */ (window));
    if (ethereum) return found({ key: INJECTED, name: "the browser's wallet", provider: ethereum });
    await pause();
  }
}

/**
 * An error and all that it holds, outermost first. Wallets wrap a cause in layers of their own.
 * @param {any} error
 * @returns {any[]}
 */
export function layers(error, depth = 0) {
  if (!error) return [];
  if (typeof error !== "object" || depth > 4) return [error];
  const wrapped = [error.data, error.originalError, error.error, error.cause, error.info];
  return [error, ...wrapped.flatMap((inner) => layers(inner, depth + 1))];
}

/** @param {any} error */
export const isDeclined = (error) => layers(error).some((layer) => Number(layer.code) === USER_REJECTED);

/** @param {number} number */
export const quantity = (number) => `0x${number.toString(16)}`;

/** @param {Provider} provider */
export const chainOf = async (provider) => Number(await provider.request({ method: "eth_chainId" }));

/**
 * The accounts that a wallet offers, in lower case. It prompts unless it is connected already.
 * @param {Provider} provider
 * @returns {Promise<string[]>}
 */
export async function accountsOf(provider) {
  /** @type {string[]} */
  const accounts = await provider.request({ method: "eth_requestAccounts" });
  return accounts.map((account) => account.toLowerCase());
}

/**
 * A dev chain, which signs for its own test accounts.
 * @param {string} url
 * @returns {Wallet}
 */
export function devChain(url) {
  /** @type {Provider["request"]} */
  async function request({ method, params = [] }) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
    const { result, error } = await response.json();
    if (error) throw error;
    return result;
  }
  return { key: DEV_CHAIN, name: "the dev chain", provider: { request } };
}
