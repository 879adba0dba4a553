// The wallets that a page can send through, each an EIP-1193 provider.

/** @typedef {{ request(call: { method: string, params?: unknown[] }): Promise<any> }} Provider */
/** @typedef {{ key: string, name: string, provider: Provider }} Wallet */

/**
 * Reports each of the browser's wallets as it announces itself (EIP-6963).
 * @param {(wallet: Wallet) => void} found
 */
export function discover(found) {
  const seen = new Set();
  window.addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = /** @type {CustomEvent} */ (event).detail;
    const key = String(info.rdns ?? info.name);
    if (!seen.has(key)) found({ key, name: String(info.name), provider });
    seen.add(key);
  });
  window.dispatchEvent(new Event("eip6963:requestProvider"));

  const { ethereum } = /** @type {{ ethereum?: Provider }} */ (/** @type {unknown} */ (window));
  if (ethereum && seen.size === 0) found({ key: "injected", name: "the browser's wallet", provider: ethereum });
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
  return { key: "dev", name: "the dev chain", provider: { request } };
}
