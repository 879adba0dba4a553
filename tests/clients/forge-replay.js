// A replay file, encoded for tests/foundry/test/Replay.t.sol.

import { encodeAbiParameters, parseAbiParameters, zeroHash } from "viem";

const STRUCTS = [
  "struct Block { uint256 number; uint256 timestamp; bytes32 prevRandao; bytes32 parentHash; }",
  "struct Account { address account; uint256 balance; bytes code; }",
  "struct Log { bytes32[] topics; bytes data; address emitter; }",
  "struct Deployment { uint256 unit; address shapes; address renderer; address collection; address packs; address auctionHouse; }",
  "struct Fees { uint256 mintFeeWei; address feeRecipient; uint64 mintStart; }",
  "struct Copy { string tokenNamePrefix; string description; string ownerTokenDescription; }",
  "struct Setup { Deployment deployment; address from; Fees fees; Copy copy; }",
  "struct Start { uint256 chainId; Block block; Account[] accounts; Setup setup; uint256 calls; }",
  "struct Call { string note; Block block; address from; address to; uint256 value; bytes data; bool ok; bytes output; Log[] logs; Account[] balances; }",
];
const [START, CALL] = ["Start", "Call"].map((name) => parseAbiParameters([name, ...STRUCTS]));
const UNUSED = { packs: `0x${"f1".repeat(20)}`, auctionHouse: `0x${"f2".repeat(20)}` };

export function encodeReplay([first, ...calls]) {
  let block = { prevRandao: zeroHash, parentHash: zeroHash, ...first.block };
  const deploy = { mintStart: 0, ...UNUSED, ...first.deploy };
  const accounts = Object.entries(first.accounts).map(([account, state]) => ({ account, balance: 0, code: "0x", ...state }));
  const setup = { ...deploy, deployment: { ...deploy, unit: first.unitWei }, fees: deploy };
  const lines = [encodeAbiParameters(START, [{ chainId: first.chainId, block, accounts, setup, calls: calls.length }])];
  for (const [index, call] of calls.entries()) {
    block = { ...block, ...call.block };
    const balances = Object.entries(call.expect.balances ?? {}).map(([account, balance]) => ({ account, balance, code: "0x" }));
    const logs = (call.expect.logs ?? []).map((log) => ({ ...log, emitter: log.address }));
    const expected = { output: "0x", ...call.expect, logs, balances };
    lines.push(encodeAbiParameters(CALL, [{ value: 0, data: "0x", ...call, ...expected, block, note: `line ${index + 2}` }]));
  }
  return lines.join("\n");
}
