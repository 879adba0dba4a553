// The plans that the workbench hands to the browser, carried out without one. No check may fail while nobody interferes.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { keccak256, parseEther, toHex } from "viem";
import { callData, fits } from "../../crates/web/assets/templates.js";
import { binary, dev, run } from "./support.js";

const node = await dev();
after(node.stop);
const [owner, composer, , , , stranger, friend] = await node.rpc("eth_accounts");
const holdings = (account) => JSON.parse(run(binary, ["list", account, "--json", "--rpc-url", node.rpcUrl]));
const TRANSFER = keccak256(toHex("Transfer(address,address,uint256)"));

async function planOf(account, query) {
  await node.graphql("{ __typename }");
  const page = await (await fetch(`${node.webUrl}/workbench?holder=${account}&${query}`)).text();
  const [, plan] = page.match(/data-plan="([^"]*)"/) ?? assert.fail(`${query}: ${page.match(/class="refusal"[^<]*/)}`);
  return JSON.parse(plan.replaceAll("&quot;", '"'));
}

async function isMet({ to, call, oneOf, noneOf, ifContract }, names) {
  const answer = await node.rpc("eth_call", { to, data: callData(call, names) }, "latest");
  const isListed = (templates) => answer !== undefined && templates.some((template) => fits(answer, template, names));
  return ifContract ? answer === "0x" : noneOf ? !isListed(noneOf) : isListed(oneOf);
}

async function send(transaction) {
  const receipt = await node.rpc("eth_getTransactionReceipt", await node.rpc("eth_sendTransaction", transaction));
  assert.equal(receipt?.status, "0x1");
  return receipt;
}

/** A stranger mints before each step, so that no id comes out as the planner foresaw it. Gives the steps' labels. */
async function carryOut(account, query) {
  const { steps, checks } = await planOf(account, query);
  const [intrusion] = (await planOf(stranger, "action=mint&amount=0.01")).steps;
  const names = {};
  let count = 0;
  for (const [at, { to, value, data, issues, createsPack }] of steps.entries()) {
    await send({ from: stranger, to: intrusion.to, value: intrusion.value, data: callData(intrusion.data, {}) });
    const due = checks.filter(({ first, last }) => first <= at && at <= last);
    const met = await Promise.all(due.map((check) => isMet(check, names)));
    assert.deepEqual(due.filter((_, place) => !met[place]), [], `${query}, step ${at}`);
    const { logs } = await send({ from: account, to, value, data: callData(data, names) });
    const issuedBy = (contract) => logs.filter(({ address, topics }) => address === contract.toLowerCase() && topics[0] === TRANSFER && BigInt(topics[1]) === 0n);
    if (issues > 0) {
      assert.equal(issuedBy(node.shapes).length, issues);
      for (const { topics } of issuedBy(node.shapes)) names[`new${count++}`] = topics[3].slice(2);
    }
    if (createsPack) names.pack = issuedBy(to)[0].topics[3].slice(2);
  }
  return steps.map(({ label }) => label);
}

/** The cards that an account holds, whatever their ids. */
const cardsOf = (shapes) => shapes.map(({ seed, denomination, effectiveModules }) => `${seed} ${denomination} ${effectiveModules}`).sort();

test("a tree is unwound, rebuilt, and paid from through its records, as the command line would", async () => {
  const [{ id }] = holdings(composer).shapes;
  await carryOut(composer, `action=decompose&ids=${id}&tree=on`);
  assert.equal(holdings(composer).shapes.length, 50);
  await carryOut(composer, "action=reshape&into=0.05x4,0.1&complete=on");
  await carryOut(composer, "action=reshape&fewest=on");
  const flags = ["--break-complete", "--dry-run", "--json", "--unlocked", "--from", composer, "--rpc-url", node.rpcUrl];
  const foreseen = JSON.parse(run(binary, ["pay", "0.17", "--to", friend, ...flags]));
  const labels = await carryOut(composer, `action=pay&amount=0.17&to=${friend}&break-complete=on`);
  assert.equal(labels.length, foreseen.transactions.length);
  const paid = cardsOf(holdings(friend).shapes);
  assert.deepEqual(cardsOf(foreseen.shapes).filter((card) => paid.includes(card)), paid);
  assert.equal(BigInt(holdings(friend).backingWei), parseEther("0.17"));
});

test("the owner token is followed through composes and splits", async () => {
  await carryOut(owner, "action=reshape&fewest=on&use-owner-token=on&break-complete=on");
  await carryOut(owner, "action=reshape&into=0.01x130&use-owner-token=on&break-complete=on");
  const { backingWei } = holdings(owner);
  await carryOut(owner, "action=reshape&fewest=on&use-owner-token=on&break-complete=on");
  await carryOut(owner, `action=pack-create&amount=${backingWei}wei&use-owner-token=on&break-complete=on&approve-all=on`);
  assert.deepEqual(holdings(owner).shapes, []);
});

test("Shapes, pieces, packs and ETH go to the recipient that is named", async () => {
  const [giver, taker] = (await node.rpc("eth_accounts")).slice(7);
  await carryOut(giver, "action=mint&amount=0.05&count=6");
  await carryOut(giver, `action=mint&amount=1&to=${taker}`);
  const ids = holdings(giver).shapes.map(({ id }) => id);
  await carryOut(giver, `action=transfer&ids=${ids[0]}&more=${ids[1]}&to=${taker}`);
  await carryOut(giver, `action=split&ids=${ids[2]}&into=0.01x5&to=${taker}`);
  await carryOut(giver, `action=compose&more=${ids[3]}-${ids[4]}`);
  await carryOut(giver, `action=decompose&ids=${ids[3]}&all=on&to=${taker}`);
  assert.equal(BigInt(holdings(taker).backingWei), parseEther("1.2"));

  for (const id of [ids[3], ids[5]]) await carryOut(giver, `action=pack-create&ids=${id}`);
  const [given, unsealed] = holdings(giver).packs.map(({ packId }) => packId);
  await carryOut(giver, `action=pack-transfer&pack=${given}&to=${taker}`);
  await carryOut(giver, `action=pack-unseal&pack=${unsealed}`);
  await carryOut(giver, `action=pack-claim&pack=${unsealed}&eth=on&to=${taker}`);
  assert.equal(BigInt(holdings(taker).packedWei), parseEther("0.05"));
  assert.equal(BigInt(await node.rpc("eth_getBalance", taker, "latest")), parseEther("10000.05"));
});

test("what is too large for one transaction goes in stages", async () => {
  const account = friend;
  assert.ok((await carryOut(account, "action=mint&amount=1&complete=on")).length > 1);
  await carryOut(account, "action=mint&amount=5");
  const { id } = holdings(account).shapes.at(-1);
  assert.ok((await carryOut(account, `action=split&ids=${id}&into=1x3,0.01x200`)).length > 1);
  await carryOut(account, "action=pack-create&mint=0.01x400");
  const [{ packId }] = holdings(account).packs;
  assert.match((await carryOut(account, `action=pack-redeem&pack=${packId}`)).join(), /^Unseal.*Redeem.*Redeem/);
  assert.deepEqual([holdings(account).packs, holdings(account).collectable], [[], []]);
});
