// A browser wallet for tests: an EIP-1193 provider in the page, whose answers come from this process.

import { post } from "./support.js";

/** A wallet with one account. `methods` replaces answers, and the rest are the node's. */
export function testWallet(rpcUrl, account, methods = {}) {
  /** The calls that have been answered, each with its result or its error. */
  const calls = [];
  async function askNode(method, ...params) {
    const { result, error } = await post(rpcUrl, { jsonrpc: "2.0", id: 1, method, params });
    if (error) throw error;
    return result;
  }
  const own = { eth_accounts: () => [account], eth_requestAccounts: () => [account], ...methods };
  async function answer({ method, params = [] }) {
    const call = { method, params };
    try {
      call.result = await (own[method] ? own[method](...params) : askNode(method, ...params));
    } catch ({ code, message, data }) {
      call.error = { code, message, data };
    }
    calls.push(call);
    return call;
  }
  return { answer, calls: (method) => calls.filter((call) => call.method === method) };
}

/** Makes a wallet announce itself (EIP-6963) in every page of a browser context. A window event such as `Pocket:accountsChanged` is its own. */
export async function inject(context, wallet, name = "Pocket") {
  await context.exposeFunction(`ask${name}`, wallet.answer);
  await context.addInitScript(`{
    const request = (call) => ask${name}(call).then(({ result, error }) => (error ? Promise.reject(error) : result));
    const on = (event, listener) => addEventListener("${name}:" + event, ({ detail }) => listener(detail));
    const detail = { info: { name: "${name}", rdns: "example.${name}" }, provider: { request, on } };
    addEventListener("eip6963:requestProvider", () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail })));
  }`);
}
