// Packs and auctions in every state, on top of the dev chain's sample, which has packs 1 to 3 and auction 0.

import assert from "node:assert/strict";
import { decodeFunctionResult, encodeFunctionData, parseEther, toHex } from "viem";
import { abi, binary, run } from "./support.js";

const HOUR = 3_600;
const UNIT = parseEther("0.01");
const IMITATION = "0x00000000000000000000000000000000000fa15e";
/** A collection that answers `ownerOf` with its caller and all else with 1, which is enough to be listed. */
const IMITATION_CODE = "0x5f3560e01c636352211e1460013303026001015f5260205ff3";

/** Gives the accounts, and the ids of what it made. */
export async function fillMarket(node) {
  const [seller, winner, loser, heir] = (await node.rpc("eth_accounts")).slice(5);
  const contract = (to, abi) => async (from, functionName, args, value = 0n) => {
    const call = { from, to, data: encodeFunctionData({ abi, functionName, args }), value: toHex(value) };
    const data = await node.rpc("eth_call", call, "latest");
    assert.ok(data, `${functionName} reverts`);
    await node.rpc("eth_sendTransaction", call);
    return decodeFunctionResult({ abi, functionName, args, data });
  };
  await node.rpc("anvil_setCode", IMITATION, IMITATION_CODE);
  const shapes = contract(node.shapes, abi);
  const packs = contract(node.packs, JSON.parse(run(binary, ["abi", "packs"])));
  const house = contract(node.auctionHouse, JSON.parse(run(binary, ["abi", "auction-house"])));
  for (const collection of [shapes, packs]) await collection(seller, "setApprovalForAll", [node.auctionHouse, true]);

  const fee = BigInt((await node.graphql("{ collection { mintFee } }")).collection.mintFee);
  const price = (ones, fives = 0) => BigInt(ones) * (UNIT + fee) + BigInt(fives) * (5n * UNIT + fee);
  const counts = (ones, fives = 0) => [ones, fives, 0, 0, 0, 0, 0, 0, 0];
  const pack = (to, ones, fives) => packs(seller, "createPackTo", [[], counts(ones, fives), to], price(ones, fives));
  const mint = () => shapes(seller, "mintBatch", [5n * UNIT, 1n], price(0, 1));
  const list = (nft, id, duration, start = 0) => house(seller, "createAuction", [nft, id, duration, 1, 500, 0, start]);
  const bid = (from, auction, ones, fives = 0) => house(from, "bid", [auction, [], BigInt(ones + 5 * fives) * UNIT], price(ones, fives));

  const large = await pack(heir, 40, 0);
  await packs(heir, "addToPack", [large, [], counts(30)], price(30));
  for (let count = 0; count < 12; count += 1) await pack(heir, 0, 1);
  const [target, merged, opened, redeemed, claim, given, stray] = [
    await pack(seller, 2, 1), await pack(seller, 3, 0), await pack(seller, 1, 1), await pack(seller, 3, 0),
    await pack(seller, 2, 2), await pack(seller, 0, 1), await pack(seller, 3, 0),
  ];
  await packs(seller, "mergePacks", [target, [merged]]);
  await packs(seller, "open", [opened]);
  await packs(seller, "redeem", [redeemed]);
  await packs(seller, "unseal", [claim, seller]);
  await packs(seller, "claim", [claim, 1n]);
  await packs(seller, "claimEth", [claim, 1n, seller]);
  const newcomer = "0x000000000000000000000000000000000000a11c";
  await pack(newcomer, 4, 0);
  await packs(seller, "transferFrom", [seller, winner, given]);
  await packs(seller, "transferFrom", [seller, node.auctionHouse, stray]);
  const stranded = await mint();
  await shapes(seller, "transferFrom", [seller, node.packs, stranded]);

  const [sold, ended, delivered] = [await list(node.shapes, await mint(), HOUR), await list(node.shapes, await mint(), HOUR), await list(node.packs, await pack(seller, 3, 0), HOUR)];
  await bid(loser, sold, 2);
  await bid(winner, sold, 1, 1);
  await bid(winner, ended, 3);
  await bid(winner, delivered, 4);
  await node.rpc("evm_increaseTime", HOUR);
  await node.rpc("evm_mine");
  await house(winner, "settle", [sold]);
  await house(winner, "settle", [delivered]);
  await house(winner, "claimLot", [delivered]);
  const cancelled = await list(IMITATION, 1n, HOUR);
  await house(seller, "cancelAuction", [cancelled]);
  const now = Number((await node.rpc("eth_getBlockByNumber", "latest", false)).timestamp);
  const scheduled = await list(node.shapes, await mint(), HOUR, now + 2 * HOUR);
  const unknown = await list(IMITATION, 2n ** 255n, HOUR);
  const running = await list(node.packs, target, HOUR);
  const blockBeforeBids = Number(await node.rpc("eth_blockNumber"));
  await bid(winner, running, 2, 1);
  await bid(loser, running, 4, 1);
  await bid(winner, running, 4);
  await node.graphql("{ __typename }");
  return {
    accounts: { seller, winner, loser, heir, newcomer },
    pack: { large, target, merged, opened, claim, stray },
    auction: { sold, ended, delivered, cancelled, scheduled, unknown, running },
    stranded,
    blockBeforeBids,
    bid,
    packs,
  };
}
