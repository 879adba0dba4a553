// What the tests of traces and simulations share: the contract in Actor.sol, and nodes to run it on.

import { concat, encodeAbiParameters, encodeFunctionData, getAbiItem, numberToHex, parseGwei, zeroAddress } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { compile } from "./solidity.js";
import { MNEMONIC, anvilNode, eventually, post, shapesNode } from "./support.js";

export const { Actor } = compile("Actor.sol");
// Account 0 is left alone, since on our chain it has deployed Shapes.
export const [alice, bob] = [1, 2].map((addressIndex) => mnemonicToAccount(MNEMONIC, { addressIndex }).address.toLowerCase());
export const address = (number) => numberToHex(number, { size: 20 });
export const word = (number) => numberToHex(BigInt(number), { size: 32 });
export const TIME = 4_000_000_000;

const KINDS = ["try", "call", "delegate", "static", "create", "create2", "log", "store", "refuse", "refuseToken", "panic", "destroy"];
export const step = (kind, fields = {}) => ({ kind: KINDS.indexOf(kind), to: zeroAddress, value: 0n, gas: 0n, data: "0x", ...fields });
export const log = (value) => step("log", { value });
/** The calldata that has an Actor take these steps. */
export const acts = (...steps) => encodeFunctionData({ abi: Actor.abi, functionName: "run", args: [steps] });
/** The data of a safe transfer that has an Actor take these steps as it receives. */
export const onReceipt = (...steps) => encodeAbiParameters(getAbiItem({ abi: Actor.abi, name: "run" }).inputs, [steps]);
/** Init code that deploys this code, of at most 255 bytes. */
export const initCode = (code) => concat(["0x60", numberToHex((code.length - 2) / 2, { size: 1 }), "0x8060095f395ff3", code]);

function client({ url, stop }) {
  const reply = (method, ...params) => post(url, { jsonrpc: "2.0", id: 1, method, params });
  async function ask(method, ...params) {
    const { result, error } = await reply(method, ...params);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  const submit = (fields) => ask("eth_sendTransaction", { from: alice, gas: numberToHex(3_000_000), gasPrice: numberToHex(parseGwei("3")), ...fields });
  async function send(fields) {
    const hash = await submit(fields);
    // anvil mines a moment after it answers.
    return eventually(() => ask("eth_getTransactionReceipt", hash));
  }
  const deployActor = async () => (await send({ data: Actor.bytecode })).contractAddress;
  return { url, stop, reply, ask, submit, send, deployActor };
}

export async function startNode(...flags) {
  const node = client(await shapesNode(...flags));
  return { ...node, ...(await node.ask("shapes_deployment")) };
}

/** Our node and anvil, each at block 2 with the same time, base fee and coinbase, and then with two Actors. */
export async function startBoth() {
  const nodes = [await startNode(), client(await anvilNode("--gas-limit", "60000000", "--steps-tracing"))];
  let actors;
  for (const { ask, deployActor } of nodes) {
    if ((await ask("eth_blockNumber")) === "0x0") await ask("evm_mine");
    await ask("anvil_setCoinbase", address(0xc0ffee));
    await ask("anvil_setBalance", zeroAddress, "0x0");
    await ask("anvil_setNextBlockBaseFeePerGas", numberToHex(parseGwei("1")));
    await ask("evm_mine", TIME);
    await ask("anvil_setBlockTimestampInterval", 12);
    actors = [await deployActor(), await deployActor()];
  }
  return { nodes, actors };
}
