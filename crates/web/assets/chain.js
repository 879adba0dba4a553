// Reading the chain through a wallet.

import { chainOf, layers, quantity } from "./wallets.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {{ number: number, hash: string, time: number }} Block */

const TIME_LIMIT_MS = 20_000;

/**
 * A read that a wallet never answers fails in time, so that nothing waits on it for ever.
 * @param {Provider} provider
 * @param {string} method
 * @param {unknown[]} params
 * @returns {Promise<any>}
 */
export function read(provider, method, ...params) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer to ${method}`)), TIME_LIMIT_MS);
    provider.request({ method, params }).then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * A wallet can be switched between any two reads. This one fails rather than give another chain's answer.
 * @param {Provider} provider
 * @param {number} chainId
 * @returns {Provider}
 */
export const onChain = (provider, chainId) => ({
  async request(call) {
    const answer = await provider.request(call);
    if ((await chainOf(provider)) !== chainId) throw new Error("the wallet is on another chain");
    return answer;
  },
});

/** @param {number | string} block */
export const tagOf = (block) => (typeof block === "number" ? quantity(block) : block);

/**
 * @param {Provider} provider
 * @returns {Promise<Block>}
 */
export async function headOf(provider) {
  const { number, hash, timestamp } = await read(provider, "eth_getBlockByNumber", "latest", false);
  return { number: Number(number), hash, time: Number(timestamp) };
}

/**
 * How many transactions an account has sent, up to a block or a tag.
 * @param {Provider} provider
 * @param {string} account
 * @param {number | string} block
 */
export async function nonceAt(provider, account, block) {
  const nonce = Number((await read(provider, "eth_getTransactionCount", account, tagOf(block))) ?? NaN);
  if (!Number.isSafeInteger(nonce)) throw new Error("the node gave no nonce");
  return nonce;
}

/**
 * What a call reverted with, or nothing if the error is the node's or the wallet's own.
 * @param {any} error
 * @returns {string | undefined}
 */
export function revertData(error) {
  const all = layers(error);
  const data = all.find((layer) => typeof layer === "string" && /^0x[0-9a-f]*$/i.test(layer));
  return data ?? (all.some((layer) => layer.code === 3 || /revert/i.test(layer.message ?? "")) ? "0x" : undefined);
}
