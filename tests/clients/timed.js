// A dev chain that mines on a timer, as a real one does.

import assert from "node:assert/strict";
import { decodeFunctionResult, encodeFunctionData, parseEther, toHex } from "viem";
import { abi, dev, eventually } from "./support.js";

export async function timedChain() {
  const node = await dev("--block-time", "1");
  const accounts = await node.rpc("eth_accounts");
  const fee = BigInt((await node.graphql("{ collection { mintFee } }")).collection.mintFee);

  /** Mines the transaction without waiting for the timer, and waits until the index has it. */
  async function send(transaction) {
    const hash = await node.rpc("eth_sendTransaction", transaction);
    await node.rpc("evm_mine");
    const receipt = await eventually(() => node.rpc("eth_getTransactionReceipt", hash));
    assert.equal(receipt.status, "0x1");
    await node.graphql("{ __typename }");
    return { hash, block: Number(receipt.blockNumber) };
  }

  /** Calls Shapes, and also gives what the call returned. */
  async function call(from, functionName, args, value = 0n) {
    const transaction = { from, to: node.shapes, data: encodeFunctionData({ abi, functionName, args }), value: toHex(value) };
    const data = await node.rpc("eth_call", transaction, "latest");
    assert.ok(data, `${functionName} reverts`);
    return { ...(await send(transaction)), result: decodeFunctionResult({ abi, functionName, args, data }) };
  }

  /** Also gives the new ids. */
  async function mint(from, ether, count = 1) {
    const sent = await call(from, "mintBatch", [parseEther(ether), BigInt(count)], BigInt(count) * (parseEther(ether) + fee));
    return { ...sent, ids: Array.from({ length: count }, (_, index) => sent.result + BigInt(index)) };
  }

  return { node, accounts, send, call, mint };
}
