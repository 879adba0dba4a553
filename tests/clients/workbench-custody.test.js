// Packs and auctions through the workbench.

import assert from "node:assert/strict";
import { test } from "node:test";
import { parseEther } from "viem";
import { addressNamed, carryOut, checkState, command, connected, fund, holdings, idsOf, indexed, mine, mint, node, refused, says, sendNext, submit, tick, worthOf } from "./bench.js";

const newPack = async (account, amounts) => (await command(account, "pack", "create", "--mint", amounts)).packId;

async function endAuctions() {
  await node.rpc("evm_increaseTime", 3_600);
  await mine();
  await indexed();
}

test("a pack is created, added to, merged, unsealed and claimed, and approvals that are in place are passed over", async (t) => {
  const { account, page, visit } = await connected(t);
  const [first, second] = await mint(account, "0.05,0.1");
  await visit("tool=pack-create");
  await tick(page, [first]);
  await page.getByLabel("Add from other Shapes").fill("0.05");
  await page.getByLabel("Add by minting").fill("0.02");
  await submit(page, "Preview new pack");
  await checkState(page, "pack-create");
  assert.deepEqual(await carryOut(page), [
    `Step 1 of 4: Split #${second} into 0.05x2 ETH`,
    `Approve the contract to take #${first}`,
    "Approve the contract to take a new Shape",
    "Create a pack of 2 Shapes and newly minted 0.01x2 ETH, paying 0.022 ETH",
  ]);
  await says(page, "#packs", "0.12 ETH");

  const [{ packId }] = holdings(account).packs;
  const [change] = idsOf(account);
  await command(account, "approve", "--all", "--to", node.packs);
  await visit(`action=pack-add&pack=${packId}&ids=${change}`);
  await says(page, "#preview .steps", "Not needed");
  assert.deepEqual(await carryOut(page), [`Step 2 of 2: Add #${change} to pack ${packId}`]);
  await visit(`action=revoke&operator=${node.packs}`);
  await carryOut(page);

  const other = await newPack(account, "0.03");
  await visit(`action=pack-merge&pack=${packId}&pack=${node.packs}-${other}&survivor=${other}`);
  await checkState(page, "pack-merge");
  assert.deepEqual(await carryOut(page), [`Merge pack ${packId} into pack ${other}`]);
  await page.goto(`/workbench?pack=${other}`);
  await submit(page, "Unseal");
  await submit(page, "Preview unsealing");
  await carryOut(page);
  await page.goto(`/workbench?pack=${other}`);
  await submit(page, "Preview claim");
  await carryOut(page);
  assert.equal(worthOf(account), parseEther("0.2"));
});

test("a pack is neither redeemed nor sent once its contents have changed, and is opened only for one who can take them", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  const [pack, friend] = [await newPack(account, "0.03"), addressNamed("friend")];
  for (const query of ["action=pack-redeem", `action=pack-transfer&to=${friend}`]) {
    await visit(`pack=${pack}&${query}`);
    await command(account, "pack", "add", pack, "--mint", "1");
    await refused(page, `the contents of pack ${pack} have changed`);
  }
  const wall = addressNamed("wall");
  await node.rpc("anvil_setCode", wall, "0x00");
  await visit(`pack=${pack}&action=pack-open&to=${wall}`);
  await refused(page, "does not accept ERC-721 tokens");
  assert.deepEqual(sends(), []);

  await visit(`pack=${pack}&action=pack-open&to=${friend}`);
  await carryOut(page);
  assert.equal(worthOf(friend), parseEther("2.03"));
  await visit(`pack=${await newPack(account, "0.03")}&action=pack-redeem`);
  assert.equal(await page.getByText("A redeem cannot be undone").count(), 1);
  assert.match((await carryOut(page)).join(), /^Redeem pack \d+ for 0.03 ETH$/);
});

test("a large pack is made in stages under the id that it gets, and then sent", async (t) => {
  const { page, visit } = await connected(t);
  const [heir, rival] = [addressNamed("heir"), addressNamed("rival")];
  await fund(rival);
  await visit(`action=pack-create&mint=0.01x130&to=${heir}`);
  await newPack(rival, "0.03");
  assert.match((await carryOut(page)).join(), /Create a pack.*Add newly minted.*to the new pack.*Send the new pack/);
  assert.deepEqual(holdings(heir).packs.map(({ shapeIds }) => shapeIds.length), [130]);
});

test("a lot is put up, bid for, settled and collected, and a bid that cannot win makes no change", async (t) => {
  const [seller, buyer, rival] = [await connected(t), await connected(t, {}, addressNamed("buyer")), addressNamed("outbidder")];
  await fund(rival);
  const pack = await newPack(seller.account, "0.5");
  await seller.visit(`action=auction-pack&pack=${pack}&duration=1h&increment=10%25`);
  await checkState(seller.page, "sell");
  await carryOut(seller.page);
  const [{ auctionId }] = holdings(seller.account).lots;

  const { page } = buyer;
  await mint(buyer.account, "1");
  async function preview(amount) {
    await page.goto(`/workbench?auction=${auctionId}`);
    await page.getByLabel("Whole bid in ETH").fill(amount);
    await submit(page, "Preview bid");
  }
  await preview("0.6");
  await command(rival, "auction", "bid", auctionId, "0.5", "--mint");
  await refused(page, `auction ${auctionId} has had a bid`);
  await preview("0.51");
  await refused(page, "the house takes no less than 0.55 ETH");
  assert.deepEqual(buyer.sends(), []);
  await preview("0.6");
  await checkState(page, "bid");
  assert.equal((await carryOut(page)).at(-1), `Bid 0.6 ETH in auction ${auctionId}`);

  await endAuctions();
  await seller.visit("action=auction-collect");
  await says(seller.page, "#send", `Step 1 of 2: Settle auction ${auctionId}`);
  await checkState(seller.page, "collect");
  await buyer.visit(`action=auction-settle&auction=${auctionId}`);
  await carryOut(page);
  await submit(page, "Preview collection");
  assert.deepEqual(await carryOut(page), [`Collect pack ${pack} from auction ${auctionId}`]);
  await refused(seller.page, "no longer the next one");
  await says(seller.page, "#send", "Step 2 of 2: Collect 0.6 ETH of proceeds");
  await carryOut(seller.page);
  assert.deepEqual([worthOf(seller.account), holdings(buyer.account).packs.length], [parseEther("0.6"), 1]);
});

test("an auction is cancelled, and an outbid card is collected", async (t) => {
  const { account, page, visit } = await connected(t);
  const [id] = await mint(account, "0.1");
  await visit(`action=auction-create&ids=${id}&start=2h`);
  await carryOut(page);
  const [{ auctionId }] = holdings(account).lots;
  await visit(`auction=${auctionId}`);
  await submit(page, "Preview cancellation");
  await carryOut(page);

  await visit("action=auction-bid&auction=0&amount=0.2&mint=on");
  await sendNext(page);
  await mine();
  const rival = addressNamed("higher");
  await fund(rival);
  await command(rival, "auction", "bid", "0", "0.5", "--mint");
  await visit("action=auction-collect&auction=0");
  assert.match((await carryOut(page)).join(), /^Collect the outbid/);
  await visit("action=reshape&into=0.05x2");
  await carryOut(page);
  assert.equal(worthOf(account), parseEther("0.3"));
});
