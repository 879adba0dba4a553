// The rows of the protocol's own indexer, for both peers. They take each log at its word, and recompute nothing.

import { encodePacked, keccak256 } from "viem";

/**
 * @typedef {Record<string, any>} Row
 * @typedef {{ get(table: string, id: any): Promise<Row | undefined | null>, add(table: string, row: Row): unknown,
 *   change(table: string, row: Row, changes: Row): unknown }} Store
 * @typedef {{ block: bigint, timestamp: bigint, txHash: string, logIndex: number, sender(): string }} Log
 */

export const EVENTS = [
  "ShapeMinted(uint256 indexed tokenId, address indexed to, uint256 amountWei, bytes32 seed, uint256 originCount)",
  "InkGene(uint256 indexed tokenId, uint8 gene)",
  "ModulesSampled(uint256 indexed tokenId, bytes modules)",
  "Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
  "ShapeRedeemed(uint256 indexed tokenId, address indexed to, uint256 amountWei, uint256 originCount)",
  "Composed(uint256 indexed survivorId, uint256[] burnedIds, uint8 denomIndex, uint32 originCount)",
  "Decomposed(uint256 indexed survivorId, uint256[] restoredIds, uint8 survivorDenomIndex, uint32 survivorOriginCount)",
  "Split(uint256 indexed tokenId, bytes32 indexed parentSeed, uint256[] newIds, uint8[] outDenoms, uint32[] originCounts)",
  "BlackShapeCreated(uint256 indexed tokenId, uint256 burnedWei)",
  "OwnerTokenMoved(uint256 indexed fromTokenId, uint256 indexed toTokenId)",
];
export const NEED_SENDER = ["Composed", "Decomposed", "Split", "BlackShapeCreated", "OwnerTokenMoved"];

const WEI = [1n, 5n, 10n, 50n, 100n, 500n, 1000n, 5000n, 10000n].map((units) => units * BigInt(process.env.BENCH_UNIT ?? 1));
const NOBODY = `0x${"0".repeat(40)}`;
const NO_TOKEN = 2n ** 256n - 1n;

/** @param {bigint | number} index @param {bigint | number} originCount */
const worth = (index, originCount) => ({ denomIndex: Number(index), backingWei: WEI[Number(index)], originCount: Number(originCount) });

/** @param {Log} log @param {Row} fields */
const newToken = (log, fields) => ({
  composeDepth: 0, inkGene: 0, isBlack: false, live: false, owner: NOBODY,
  mintDenomIndex: fields.denomIndex, mintedAtBlock: log.block, mintedAt: log.timestamp, mintTxHash: log.txHash, ...fields,
});

/** @param {Store} store @param {Log} log @param {string} kind @param {bigint[]} tokenIds @param {Row} fields */
function addActivity(store, { block, logIndex, timestamp, txHash }, kind, tokenIds, fields) {
  const orderKey = (block << 32n) | BigInt(logIndex);
  return store.add("activity", { id: `${txHash}-${logIndex}`, orderKey, blockNumber: block, logIndex, timestamp, txHash, kind, tokenIds, ...fields });
}

/** @param {Store} store @param {Log} log @param {string} kind @param {Row} parent @param {Row[]} children */
async function addEdges(store, { block, logIndex, timestamp, txHash }, kind, parent, children) {
  for (const [position, child] of children.entries()) {
    await store.add("lineageEdge", {
      id: `${txHash}-${logIndex}-${position}`, kind, parentId: BigInt(parent.id), childId: BigInt(child.id), childSeed: child.seed,
      parentDenomIndex: parent.denomIndex, childMintDenomIndex: child.mintDenomIndex, block, logIndex, timestamp, txHash,
    });
  }
}

/** A row is missing only in Envio's first pass, which exists to batch the reads.
 * @param {Store} store @param {bigint} id @param {Row} changes */
async function changeToken(store, id, changes) {
  const token = await store.get("token", id);
  if (token) await store.change("token", token, changes);
}

/** @param {Store} store @param {Log} log @param {bigint[]} ids @param {Row} changes @param {1 | -1} step */
async function restack(store, log, ids, changes, step) {
  const [survivor, ...inputs] = /** @type {Row[]} */ (await Promise.all(ids.map((id) => store.get("token", id))));
  if (!survivor || !inputs.every(Boolean)) return;
  await store.change("token", survivor, { ...changes, composeDepth: survivor.composeDepth + step });
  await addEdges(store, log, step > 0 ? "continuation" : "revival", { ...survivor, ...changes }, inputs);
  await addActivity(store, log, step > 0 ? "compose" : "decompose", ids, { actor: log.sender() });
}

/** @type {Record<string, (store: Store, log: Log, args: Row) => unknown>} */
export const handlers = {
  async ShapeMinted(store, log, { tokenId, to, amountWei, seed }) {
    await store.add("token", newToken(log, { id: tokenId, seed, ...worth(WEI.indexOf(amountWei), 1) }));
    const id = `${log.txHash}-mint`;
    const row = await store.get("activity", id);
    if (row) await store.change("activity", row, { tokenIds: [...row.tokenIds, tokenId], amountWei: row.amountWei + amountWei });
    else await addActivity(store, log, "mint", [tokenId], { id, actor: to, amountWei });
  },
  InkGene: (store, _, { tokenId, gene }) => changeToken(store, tokenId, { inkGene: Number(gene) }),
  ModulesSampled: (store, _, { tokenId, modules }) => changeToken(store, tokenId, { modules: modules === "0x" ? null : modules }),
  async Transfer(store, log, { from, to, tokenId }) {
    await changeToken(store, tokenId, to === NOBODY ? { live: false } : { live: true, owner: to });
    if (from !== NOBODY && to !== NOBODY) await addActivity(store, log, "transfer", [tokenId], { actor: from, counterparty: to });
  },
  ShapeRedeemed: (store, log, { tokenId, to, amountWei }) => addActivity(store, log, "redeem", [tokenId], { actor: to, amountWei }),
  Composed: (store, log, e) => restack(store, log, [e.survivorId, ...e.burnedIds], worth(e.denomIndex, e.originCount), 1),
  Decomposed: (store, log, e) => restack(store, log, [e.survivorId, ...e.restoredIds], worth(e.survivorDenomIndex, e.survivorOriginCount), -1),
  async Split(store, log, { tokenId, parentSeed, newIds, outDenoms, originCounts }) {
    const parent = await store.get("token", tokenId);
    if (!parent) return;
    const origin = { splitFromDenom: parent.denomIndex, splitOriginDenom: parent.splitOriginDenom ?? parent.denomIndex };
    const children = /** @type {bigint[]} */ (newIds).map((id, index) => {
      const seed = keccak256(encodePacked(["bytes32", "uint256"], [parentSeed, BigInt(index)]));
      return newToken(log, { id, seed, ...worth(outDenoms[index], originCounts[index]), ...origin });
    });
    for (const child of children) await store.add("token", child);
    await addEdges(store, log, "split", parent, children);
    await addActivity(store, log, "split", [tokenId, ...newIds], { actor: log.sender() });
  },
  async BlackShapeCreated(store, log, { tokenId, burnedWei }) {
    await changeToken(store, tokenId, { isBlack: true, backingWei: 0n });
    await addActivity(store, log, "burnBacking", [tokenId], { actor: log.sender(), amountWei: burnedWei });
  },
  OwnerTokenMoved: (store, log, { fromTokenId, toTokenId }) =>
    addActivity(store, log, "ownerTokenMoved", [fromTokenId, toTokenId].filter((id) => id !== NO_TOKEN), { actor: log.sender() }),
};
