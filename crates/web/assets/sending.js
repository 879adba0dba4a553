// One previewed transaction, from its last checks to its receipt.

import { Refusal, accountsOf, chainOf, isDeclined, layers, pause, submit } from "./wallets.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {{ from: string, to: string, value: string, data: string }} Transaction */
/** @typedef {{ transaction: Transaction, assumptions: [string, string][] }} Request */

/**
 * @param {any} error
 * @returns {string | undefined}
 */
const revertData = (error) => layers(error).find((layer) => typeof layer === "string" && /^0x[0-9a-f]*$/i.test(layer));

/**
 * @param {any} error
 * @returns {Promise<string>}
 */
export async function explain(error) {
  if (error instanceof Refusal) return error.message;
  if (isDeclined(error)) return "You declined in your wallet. Nothing was sent.";
  const data = revertData(error);
  if (data === undefined) return `The wallet failed: ${error?.message ?? error}`;
  const response = await fetch(`/workbench/revert?data=${data.slice(0, 2000)}`).catch(() => undefined);
  return `The contract would refuse this, so nothing was sent. ${response?.ok ? await response.text() : ""}`;
}

/**
 * Gives the transaction's hash.
 * @param {Provider} provider
 * @param {number} chainId
 * @param {Request} request
 * @returns {Promise<string>}
 */
export async function send(provider, chainId, { transaction, assumptions }) {
  const network = await chainOf(provider);
  if (network !== chainId) {
    throw new Refusal(`Your wallet is on the wrong network, chain ${network}. Switch it to chain ${chainId}, and send again.`);
  }
  const accounts = await accountsOf(provider);
  if (!accounts.includes(transaction.from)) {
    throw new Refusal(`This preview is for ${transaction.from}. Switch your wallet to that account, and send again.`);
  }
  const { to } = transaction;
  if ((await provider.request({ method: "eth_getCode", params: [to, "latest"] })) === "0x") {
    throw new Refusal("Your wallet's network has no Shapes contract. Point it at the chain that this server indexes.");
  }
  await provider.request({ method: "eth_call", params: [transaction, "latest"] });
  const holds = await Promise.all(
    assumptions.map(async ([data, answer]) => {
      return (await provider.request({ method: "eth_call", params: [{ to, data }, "latest"] })) === answer;
    }),
  );
  if (holds.includes(false)) throw new Refusal("These Shapes have changed since the preview. Reload the page to see it anew.");
  return submit(provider, chainId, transaction);
}

/**
 * Gives the number of its block.
 * @param {Provider} provider
 * @param {string} hash
 * @returns {Promise<number>}
 */
export async function mined(provider, hash) {
  for (;;) {
    const receipt = await provider.request({ method: "eth_getTransactionReceipt", params: [hash] }).catch(() => null);
    if (receipt && Number(receipt.status) === 1) return Number(receipt.blockNumber);
    if (receipt) throw new Refusal("The transaction reverted. It cost gas, and changed nothing. Reload the page to preview again.");
    await pause();
  }
}
