// ENS names against a registry of our own at the usual address. ethers hashes and encodes the names that are set.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { dnsEncode, namehash } from "ethers";
import * as viem from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { foundry as chain } from "viem/chains";
import { compile } from "./solidity.js";
import { KEY, MNEMONIC, binary, dev, run, scratch } from "./support.js";

const REGISTRY = "0x00000000000C2E074eC69A0dFb2997BA6C7d2e1e";

const node = await dev("--empty");
after(node.stop);
const contracts = compile("Names.sol");
const [admin, alice, bob] = [1, 2, 3].map((addressIndex) => mnemonicToAccount(MNEMONIC, { addressIndex }));
const client = viem.createWalletClient({ chain, transport: viem.http(node.rpcUrl), account: admin, pollingInterval: 20 }).extend(viem.publicActions);
const shapes = (...args) => run(binary, [...args, "--rpc-url", node.rpcUrl]);

async function deploy(name) {
  const hash = await client.deployContract(contracts[name]);
  const { contractAddress } = await client.waitForTransactionReceipt({ hash });
  return { address: contractAddress, abi: contracts[name].abi };
}

async function set(contract, ...args) {
  const hash = await client.writeContract({ ...contract, functionName: "set", args });
  await client.waitForTransactionReceipt({ hash });
}

const template = await deploy("Registry");
await node.rpc("anvil_setCode", REGISTRY, await node.rpc("eth_getCode", template.address, "latest"));
const registry = { ...template, address: REGISTRY };
const plain = await deploy("PlainResolver");
const wildcard = await deploy("WildcardResolver");
const offChain = await deploy("OffChainResolver");

await set(registry, namehash("alice.eth"), plain.address);
await set(plain, namehash("alice.eth"), alice.address);
await set(plain, namehash("removed.alice.eth"), bob.address);
await set(registry, namehash("unset.eth"), plain.address);
await set(registry, namehash("team.eth"), wildcard.address);
await set(wildcard, dnsEncode("bob.pay.team.eth"), namehash("bob.pay.team.eth"), bob.address);
await set(registry, namehash("gateway.eth"), offChain.address);
await set(registry, namehash("broken.eth"), bob.address);

test("list shows the holdings of a name, with its address", () => {
  shapes("mint", "0.5", "--to", alice.address, "--private-key", KEY, "--yes");
  assert.equal(shapes("list", "Alice.ETH").split("\n").at(-1), `alice.eth (${alice.address}) holds 0.5 ETH in 1 Shape.`);
});

test("a parent's wildcard resolver answers for a name", () => {
  assert.equal(JSON.parse(shapes("list", "bob.pay.team.eth", "--json")).owner, bob.address.toLowerCase());
});

test("a name without an address is refused with the reason", () => {
  const reasons = {
    "nobody.eth": /nobody.eth is not registered, or has no resolver/,
    "removed.alice.eth": /is not registered, or has no resolver/,
    "unset.eth": /unset.eth has no address set/,
    "carol.team.eth": /has no address set/,
    "carol.gateway.eth": /CCIP-Read/,
    "broken.eth": /does not answer with an address/,
    "\u0430lice.eth": /only ENS names in ASCII/,
  };
  for (const [name, reason] of Object.entries(reasons)) assert.throws(() => shapes("list", name), reason);
});

test("a name goes wherever an address does, and the preview shows what it stands for", () => {
  const held = (account) => JSON.parse(shapes("list", account, "--json")).backingWei;
  const asAlice = (...args) => shapes(...args, "--unlocked", "--from", "alice.eth", "--yes");
  const before = BigInt(held(bob.address));
  const minted = asAlice("mint", "1", "--to", "bob.pay.team.eth");
  assert.ok(minted.includes(`bob.pay.team.eth is ${bob.address}`) && minted.includes(`alice.eth is ${alice.address}`), minted);
  asAlice("mint", "0.1x3");
  assert.ok(asAlice("pay", "0.1", "--to", "Bob.pay.team.eth").includes(`bob.pay.team.eth (${bob.address}) gets 0.1 ETH`));
  const list = join(scratch, "names.csv");
  writeFileSync(list, `bob.pay.team.eth,0.1\neth:${bob.address},0.1\n`);
  assert.deepEqual(Object.keys(JSON.parse(asAlice("pay", "--csv", list, "--json")).names), ["alice.eth", "bob.pay.team.eth"]);
  assert.equal(BigInt(held(bob.address)) - before, viem.parseEther("1.3"));
  assert.ok(asAlice("approve", "--all", "--to", "bob.pay.team.eth").includes(`approve ${bob.address} as an operator`));
});
