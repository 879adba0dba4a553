// Against `shapes dev`: previews a split, sends it, sees it in the feed, and then makes and awaits a payment.

import { type Address, BaseError, type Hash, type Hex, createWalletClient, formatEther, http, publicActions } from "viem";
import { foundry } from "viem/chains";
import { shapesAbi } from "./abi.js";
import { justBefore, query, subscribe, untilIndexed } from "./graphql.js";

const rpcUrl = process.env.ETH_RPC_URL ?? "http://127.0.0.1:8545";
// The dev chain signs for its own accounts. In a browser, the transport would be `custom(window.ethereum)`.
const client = createWalletClient({ chain: foundry, transport: http(rpcUrl), pollingInterval: 100 }).extend(publicActions);

type Transaction = { from: Address; to: Address; data: Hex; value: string; description: string };
type Sending = { warnings: { code: string; message: string }[]; transaction: Transaction };
type Reorg = { fromBlock: string };
const SENDING = "warnings { code message } transaction { from to data value description }";

const ether = (wei: bigint | string): string => `${formatEther(BigInt(wei))} ETH`;

/** Waits until a transaction is mined and indexed, and gives its block. */
async function confirm(hash: Hash): Promise<bigint> {
  const { status, blockNumber } = await client.waitForTransactionReceipt({ hash });
  if (status !== "success") throw new Error(`transaction ${hash} reverted`);
  await untilIndexed(blockNumber);
  return blockNumber;
}

async function send({ warnings, transaction }: Sending): Promise<{ hash: Hash; block: bigint }> {
  const { from, to, data, value, description } = transaction;
  // An app would show these to its user, and wait for a yes.
  for (const warning of warnings) console.log(`Warning: ${warning.message}`);
  console.log(`Sending: ${description}`);
  const hash = await client.sendTransaction({ account: from, to, data, value: BigInt(value) });
  return { hash, block: await confirm(hash) };
}

async function mint(shapes: Address, account: Address, wei: bigint, fee: bigint): Promise<string> {
  const hash = await client.writeContract({ account, address: shapes, abi: shapesAbi, functionName: "mint", args: [wei], value: wei + fee });
  await confirm(hash);
  const { tokens } = await query<{ tokens: { items: { id: string }[] } }>(
    "query($hash: String!) { tokens(where: { mintTxHash: $hash }) { items { id } } }",
    { hash },
  );
  if (tokens.items.length === 0) throw new Error("the index follows another chain; set both ETH_RPC_URL and SHAPES_INDEX_URL");
  console.log(`Minted #${tokens.items[0].id}, of ${ether(wei)}`);
  return tokens.items[0].id;
}

async function split(shapes: Address, id: string, denomIndexes: number[]): Promise<void> {
  type Child = Sending & { backingWei: string; ink: string; svg: string };
  const { previewSplit: children } = await query<{ previewSplit: Child[] }>(
    `query($id: BigInt!, $denomIndexes: [Int!]!) {
      previewSplit(id: $id, denomIndexes: $denomIndexes) { backingWei ink svg ${SENDING} }
    }`,
    { id, denomIndexes },
  );
  for (const child of children) console.log(`Preview: a ${child.ink} Shape of ${ether(child.backingWei)}`);
  // Every child carries the same warnings and transaction.
  const { hash, block } = await send(children[0]);

  // The children's ids are certain only now, since anyone could have minted first.
  const ids = await childrenInFeed(hash, block);
  for (const [place, childId] of ids.entries()) {
    const svg = await client.readContract({ address: shapes, abi: shapesAbi, functionName: "svg", args: [BigInt(childId)] });
    if (svg !== children[place].svg) throw new Error(`#${childId} differs from its preview`);
  }
  console.log(`Feed: #${id} became #${ids.join(", #")}, with the pictures of the preview`);
}

async function childrenInFeed(hash: Hash, fromBlock: bigint): Promise<string[]> {
  const events = subscribe<{ feed: { activity: { txHash: Hash; tokenIds: string[] } | null } }>(
    'subscription($after: BigInt) { feed(where: { kind: "split" }, after: $after) { activity { txHash tokenIds } } }',
    { after: justBefore(fromBlock) },
  );
  for await (const { feed } of events) {
    if (feed.activity?.txHash === hash) return feed.activity.tokenIds.slice(1);
  }
  throw new Error("the feed ended");
}

/** The payer's side. Steps that name ids which are not certain yet wait for a new plan. */
async function pay(from: Address, to: Address, wei: bigint): Promise<void> {
  type Plan = { needsAnotherRound: boolean; steps: (Sending & { canSendNow: boolean })[] };
  for (;;) {
    const { planPayment: plan } = await query<{ planPayment: Plan }>(
      `query($from: String!, $to: String!, $wei: BigInt) {
        planPayment(from: $from, to: $to, amountWei: $wei) { needsAnotherRound steps { canSendNow ${SENDING} } }
      }`,
      { from, to, wei: String(wei) },
    );
    for (const step of plan.steps.filter((step) => step.canSendNow)) await send(step);
    if (!plan.needsAnotherRound) return;
  }
}

/** The payee's side. A payment can be several rows. On a real chain, also wait until their blocks are final. */
async function waitForPayment(account: Address, wei: bigint, fromBlock: bigint): Promise<void> {
  type Movement = { deltaWei: string; counterparty: Address; blockNumber: string };
  // What comes from a packs contract or an auction house is mostly the account's own.
  const { custodians } = await query<{ custodians: { address: Address }[] }>("{ custodians { address } }");
  const events = subscribe<{ movements: { movement: Movement | null; reorg: Reorg | null } }>(
    `subscription($where: movementFilter, $after: BigInt) {
      movements(where: $where, after: $after) { movement { deltaWei counterparty blockNumber } reorg { fromBlock } }
    }`,
    { where: { account, deltaWei_gt: 0, counterparty_not_in: custodians.map((it) => it.address) }, after: justBefore(fromBlock) },
  );
  let rows: Movement[] = [];
  for await (const event of events) {
    const { movement, reorg } = event.movements;
    if (movement) rows.push(movement);
    if (reorg) rows = rows.filter((row) => BigInt(row.blockNumber) < BigInt(reorg.fromBlock));
    const received = rows.reduce((sum, row) => sum + BigInt(row.deltaWei), 0n);
    if (received >= wei) return console.log(`Received ${ether(received)} from ${rows[0].counterparty}`);
  }
  throw new Error("the feed ended");
}

async function main(): Promise<void> {
  const chainId = await client.getChainId().catch(() => {
    throw new Error(`no chain answers at ${rpcUrl}; start \`shapes dev\`, or set ETH_RPC_URL`);
  });
  if (chainId !== foundry.id) throw new Error(`this example is for a dev chain, and ${rpcUrl} is chain ${chainId}`);
  await untilIndexed(await client.getBlockNumber());
  const { collection } = await query<{ collection: { address: Address; unit: string; mintFee: string } }>(
    "{ collection { address unit mintFee } }",
  );
  const unit = BigInt(collection.unit);
  // The sample history leaves the accounts from the sixth on untouched.
  const [payer, payee] = (await client.getAddresses()).slice(5);

  const id = await mint(collection.address, payer, 10n * unit, BigInt(collection.mintFee));
  await split(collection.address, id, [1, 1]);

  const price = 7n * unit;
  const nextBlock = (await client.getBlockNumber({ cacheTime: 0 })) + 1n;
  await Promise.all([waitForPayment(payee, price, nextBlock), pay(payer, payee, price)]);
}

main().catch((error: Error) => {
  console.error(`error: ${error instanceof BaseError ? `${error.shortMessage} ${error.details}` : error.message}`);
  // An open subscription would keep the process alive.
  process.exit(1);
});
