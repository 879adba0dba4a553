// Reading from the chain what became of a transaction. A nonce is one intent, whatever hashes it has had.

import { nonceAt, read, tagOf } from "./chain.js";
import { nonceIn } from "./sending.js";
import { shapes } from "./workbench-page.js";

/** @typedef {import("./wallets.js").Provider} Provider */
/** @typedef {import("./chain.js").Block} Block */
/** @typedef {import("./journal.js").Attempt} Attempt */
/** @typedef {import("./journal.js").Landing} Landing */
/**
 * `open` may yet be mined, and `unseen` is the same while the node knows nothing of it.
 * @typedef {object} Fate
 * @property {"open" | "unseen" | "unclear" | "done" | "reverted" | "cancelled" | "replaced"} kind
 * @property {Landing} [landing]
 * @property {number | null} [nonce] The one that the wallet used, as far as is known now.
 * @property {boolean} [isOvertaken]
 */

const TRANSFER = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
/** A Safe's logs of a transaction that it ran, which carry the Safe's own hash of it. */
const SAFE_SUCCESS = "0x442e715f626346e8c54381002da614f62bee8d27386535b2521ec8540898556e";
const SAFE_FAILURE = "0x23428b18acfb3ea64b08dc0c1d296ea9c09702c09083ca5272e64d115b687d23";
/** A search starts this far before the send, since a reorg can mine a transaction lower. */
const REORG_MARGIN = 12;
/** Where a node has no old nonces, this many blocks are read. */
const BLOCKS_SEARCHED = 64;
const NONCES_SEARCHED = 16;
const BLOCKS_OF_LOGS = 500;

/** Searches of the chain that ends at one block, by nonce. They are slow, and the page asks again and again. */
let searches = { head: "", found: new Map() };
/** For each of a Safe's hashes, the block up to which its logs have been read. */
const logsRead = new Map();

/** @param {unknown} text */
const lower = (text) => String(text).toLowerCase();

/**
 * @param {any} mined
 * @param {Attempt} attempt
 */
const isSameCall = (mined, { transaction: { to, value, data } }) => lower(mined.to) === to && BigInt(mined.value) === BigInt(value) && lower(mined.input).startsWith(data);

/**
 * The ids that a contract brought to life.
 * @param {any} receipt
 * @param {string} contract
 * @returns {string[]}
 */
function issuedBy(receipt, contract) {
  const logs = /** @type {{ address: string, topics: string[] }[]} */ (receipt.logs);
  const transfers = logs.filter(({ address, topics }) => lower(address) === contract && topics[0] === TRANSFER);
  return transfers.filter(({ topics }) => BigInt(topics[1]) === 0n).map(({ topics }) => BigInt(topics[3]).toString(16));
}

/**
 * @param {Attempt} attempt
 * @param {any} receipt
 * @param {any} [mined] The transaction. An earlier hash of the attempt may have had other ids in it.
 * @returns {Fate}
 */
function landed({ transaction: { to } }, receipt, mined) {
  // A transaction that only carries the call can succeed though the call has failed. The call's logs tell.
  const hasWorked = lower(receipt.to) === to || receipt.logs.some((/** @type {any} */ log) => lower(log.address) === to);
  const { transactionHash: hash, blockHash } = receipt;
  const data = lower(mined?.to) === to && mined.input ? lower(mined.input) : undefined;
  const landing = { hash, block: Number(receipt.blockNumber), blockHash, data, issued: issuedBy(receipt, shapes), pack: issuedBy(receipt, to)[0] };
  return { kind: Number(receipt.status) === 1 && hasWorked ? "done" : "reverted", landing };
}

/**
 * @param {Provider} provider
 * @param {string} hash
 */
async function receiptOf(provider, hash) {
  const receipt = await read(provider, "eth_getTransactionReceipt", hash);
  return receipt?.blockHash && (await isOnChain(provider, Number(receipt.blockNumber), receipt.blockHash)) ? receipt : null;
}

/**
 * @param {Provider} provider
 * @param {number} number
 * @param {string} hash
 */
export const isOnChain = async (provider, number, hash) => (await read(provider, "eth_getBlockByNumber", tagOf(number), false))?.hash === hash;

/**
 * The mined transaction that used one of the account's nonces, if the node shows it.
 * @param {Provider} provider
 * @param {Attempt} attempt
 * @param {number} nonce
 * @param {Block} head
 */
async function search(provider, { transaction: { from }, block }, nonce, head) {
  /** @param {number} number */
  async function inBlock(number) {
    const { transactions } = await read(provider, "eth_getBlockByNumber", tagOf(number), true);
    return transactions.find((/** @type {any} */ mined) => nonceIn(mined, from) === nonce);
  }
  let [low, high] = [Math.max(0, Math.min(block, head.number) - REORG_MARGIN), head.number];
  try {
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if ((await nonceAt(provider, from, middle)) > nonce) high = middle;
      else low = middle;
    }
  } catch {
    for (let number = low + 1; number < high && number <= low + REORG_MARGIN + BLOCKS_SEARCHED; number += 1) {
      const mined = await inBlock(number);
      if (mined) return mined;
    }
  }
  return inBlock(high);
}

/** @type {typeof search} */
async function minedAt(provider, attempt, nonce, head) {
  if (searches.head !== head.hash) searches = { head: head.hash, found: new Map() };
  const { found } = searches;
  if (!found.has(nonce)) found.set(nonce, await search(provider, attempt, nonce, head));
  return found.get(nonce);
}

/**
 * A Safe's wallet gives the Safe's own hash, which appears on the chain only in the Safe's log.
 * @param {Provider} provider
 * @param {Attempt} attempt
 * @param {Block} head
 * @returns {Promise<Fate>}
 */
async function bySafeLog(provider, attempt, head) {
  const hash = attempt.hashes.at(-1);
  if (!hash) return { kind: "open" };
  const first = Math.max(0, Math.min(logsRead.get(hash) ?? attempt.block, head.number) - REORG_MARGIN);
  const last = Math.min(first + BLOCKS_OF_LOGS - 1, head.number);
  const filter = { address: attempt.transaction.from, topics: [[SAFE_SUCCESS, SAFE_FAILURE]], fromBlock: tagOf(first), toBlock: tagOf(last) };
  /** @type {{ topics: string[], data: string, transactionHash: string }[]} */
  const logs = await read(provider, "eth_getLogs", filter);
  // Before version 1.4 the hash is not indexed.
  const log = logs.find(({ topics, data }) => lower(topics[1] ?? data.slice(0, 66)) === hash);
  if (!log) logsRead.set(hash, last);
  const receipt = log && (await receiptOf(provider, log.transactionHash));
  if (!receipt) return { kind: "open" };
  return { ...landed(attempt, receipt), ...(log?.topics[0] === SAFE_FAILURE && { kind: "reverted" }) };
}

/**
 * Looks among the nonces that the account has used since. Without the wallet's word, any of them may be the one.
 * @param {Provider} provider
 * @param {Attempt} attempt
 * @param {number} used How many nonces are used.
 * @param {Block} head
 * @returns {Promise<Fate | undefined>}
 */
async function byNonce(provider, attempt, used, head) {
  const { from } = attempt.transaction;
  const first = attempt.nonce ?? attempt.firstNonce;
  const end = Math.min(used, first + (attempt.nonce === null ? NONCES_SEARCHED : 1));
  let isWhole = end === used || attempt.nonce !== null;
  for (let nonce = first; nonce < end; nonce += 1) {
    const mined = await minedAt(provider, attempt, nonce, head);
    if (!mined) {
      isWhole = false;
    } else if (isSameCall(mined, attempt)) {
      const receipt = await receiptOf(provider, mined.hash);
      return { nonce, ...(receipt ? landed(attempt, receipt) : { kind: "open" }) };
    } else if (attempt.nonce !== null) {
      // A wallet may wrap the call, so that only the hash shows it to be ours.
      if (attempt.hashes.includes(lower(mined.hash))) return { kind: "open" };
      const landing = { hash: mined.hash, block: Number(mined.blockNumber), blockHash: mined.blockHash, issued: [] };
      return { kind: lower(mined.to) === from && mined.input === "0x" ? "cancelled" : "replaced", landing };
    }
  }
  return isWhole ? undefined : { kind: "unclear" };
}

/**
 * @param {Provider} provider
 * @param {Attempt} attempt
 * @param {Block} head
 * @returns {Promise<Fate>}
 */
export async function fateOf(provider, attempt, head) {
  const { from } = attempt.transaction;
  let seen = null;
  for (const hash of attempt.hashes) {
    // A contract's wallet may refuse to look up a hash of its own.
    const known = await read(provider, "eth_getTransactionByHash", hash).catch((error) => (attempt.isContract ? null : Promise.reject(error)));
    const receipt = await receiptOf(provider, hash);
    if (receipt) return { nonce: nonceIn(known, from), ...landed(attempt, receipt, known) };
    seen = known ?? seen;
  }
  if (attempt.isContract) return bySafeLog(provider, attempt, head);

  const nonce = nonceIn(seen, from) ?? attempt.nonce;
  const used = await nonceAt(provider, from, head.number);
  const fate = await byNonce(provider, { ...attempt, nonce }, used, head);
  if (fate) return { nonce, ...fate };
  const isInPool = seen || (await nonceAt(provider, from, "pending")) > (nonce ?? used);
  return { nonce, kind: isInPool ? "open" : "unseen", isOvertaken: used > attempt.askedNonce };
}

/**
 * The hashes of all transactions that have carried out an attempt. A wallet that picks its own nonces can send one for
 * each time that it is asked.
 * @param {Provider} provider
 * @param {Attempt} attempt
 * @param {Block} head
 * @returns {Promise<string[]>}
 */
export async function successesOf(provider, attempt, head) {
  const end = Math.min(await nonceAt(provider, attempt.transaction.from, head.number), attempt.firstNonce + NONCES_SEARCHED);
  const hashes = [];
  for (let nonce = attempt.firstNonce; nonce < end; nonce += 1) {
    const mined = await minedAt(provider, attempt, nonce, head);
    if (mined && isSameCall(mined, attempt) && Number((await receiptOf(provider, mined.hash))?.status) === 1) hashes.push(mined.hash);
  }
  return hashes;
}
