// The explorer's packs and auctions in Chromium, against `shapes dev`.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { formatEther } from "viem";
import { fillMarket } from "./market.js";
import { checkPages, launch, opener, pictures, press, withoutPictures } from "./pages.js";
import { dev, eventually } from "./support.js";

const [node, browser] = await Promise.all([dev(), launch()]);
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const { accounts, pack, auction, stranded, blockBeforeBids, bid, packs } = await fillMarket(node);
const { seller, winner, loser, heir, newcomer } = accounts;
const contents = async (id) => (await node.graphql(`{ pack(id: "${node.packs}-${id}") { shapes { id effectiveModules } } }`)).pack.shapes;
const cards = (shapes) => shapes.map(({ effectiveModules }) => `/cards/${effectiveModules.slice(2)}.svg`);
const [packed] = await contents(pack.target);
const links = (page, selector) => page.locator(selector).evaluateAll((found) => found.map((link) => link.pathname));

/** A page without JavaScript, which spares itself the pictures, and a function that goes to a path and gives the text of a part. */
async function reader(t) {
  const page = await withoutPictures(await open(t, { javaScriptEnabled: false }));
  const read = (path, selector = "main") => page.goto(path).then(() => page.locator(selector).innerText());
  return { page, read };
}

test("the pages of packs and auctions are accessible, and fit a phone, in light and dark", async (t) => {
  const [{ txHash }] = (await node.graphql('{ activitys(where: {kind: "packMerged"}) { items { txHash } } }')).activitys.items;
  const always = {
    packs: "/packs?state=any",
    "pack-claim": `/packs/${pack.claim}`,
    auctions: "/auctions",
    "auction-running": `/auctions/${auction.running}`,
    "auction-unknown": `/auctions/${auction.unknown}`,
    seller: `/holders/${seller}`,
    packed: `/tokens/${packed.id}`,
  };
  // These are made of the same parts, and so are worth their time only when someone will look at them.
  const forTheEye = {
    "pack-large": `/packs/${pack.large}`,
    "pack-merged": `/packs/${pack.merged}`,
    "auction-sold": `/auctions/${auction.sold}`,
    "auction-scheduled": `/auctions/${auction.scheduled}`,
    winner: `/holders/${winner}`,
    newcomer: `/holders/${newcomer}`,
    house: `/holders/${node.auctionHouse}`,
    "market-home": "/",
    "market-activity": `/activity?account=${seller}`,
    merge: `/tx/${txHash}`,
  };
  await checkPages(t, open, { ...always, ...(process.env.SCREENSHOTS && forTheEye) });
});

test("each state of a pack or an auction has its page, and its filter", async (t) => {
  const { page, read } = await reader(t);
  for (const [state, id, words] of [
    ["live", pack.large, /Backing\s+0.7 ETH\s+Shapes\s+70/],
    ["claim", pack.claim, new RegExp(`shapes pack claim ${pack.claim}\\.`)],
    ["merged", pack.merged, new RegExp(`went into pack ${pack.target}[^]*Backing\\s+0 ETH`)],
    ["emptied", pack.opened, /taken out or redeemed[^]*Backing\s+0 ETH/],
  ]) {
    assert.match(await read(`/packs/${id}`), words);
    await page.goto(`/packs?state=${state}`);
    assert.ok((await links(page, ".tiles a")).includes(`/packs/${id}`), state);
    for (const text of await page.locator(".tiles .quiet").allInnerTexts()) assert.match(text, new RegExp(`^${state}`, "i"));
  }
  for (const [state, title, ids] of [
    ["scheduled", "Not started", [auction.scheduled]],
    ["open", "Waiting for a first bid", [auction.unknown]],
    ["running", "Running", [auction.running, 0]],
    ["ended", "Ended, not settled", [auction.ended]],
    ["settled", "Settled", [auction.delivered, auction.sold]],
    ["cancelled", "Cancelled", [auction.cancelled]],
  ]) {
    assert.equal(await read(`/auctions/${ids[0]}`, "#stage strong"), `${title}. `);
    await page.goto(`/auctions?state=${state}`);
    assert.deepEqual(await links(page, ".tiles a"), ids.map((id) => `/auctions/${id}`));
  }
  assert.match(await read(`/auctions/${auction.unknown}`, ".notice"), /unknown collection/);
  for (const [path, status] of [["/packs/0", 404], ["/packs/x-1", 404], ["/packs/1?block=2", 404], ["/packs/1?page=0", 404], [`/auctions/${"9".repeat(30)}`, 404], [`/auctions/${node.packs}-0`, 404], ["/packs?state=x", 400]]) {
    assert.equal((await fetch(node.webUrl + path)).status, status, path);
  }
});

test("packs, lots and bids are drawn with their cards, in pages", async (t) => {
  const { page } = await reader(t);
  await page.goto(`/packs/${pack.large}`);
  const firstPage = await pictures(page, "#shapes");
  await page.getByRole("link", { name: "Next" }).click();
  assert.deepEqual([...firstPage, ...(await pictures(page, "#shapes"))], cards(await contents(pack.large)));

  await page.goto(`/holders/${heir}`);
  const newest = await links(page, "#packs .tiles a");
  await page.getByRole("navigation", { name: "Pages of packs" }).getByRole("link", { name: "Next" }).click();
  assert.deepEqual([newest.length, await links(page, "#packs .tiles a")], [12, [`/packs/${pack.large}`]]);

  await page.goto(`/auctions/${auction.running}`);
  assert.deepEqual(await pictures(page, "#lot"), cards(await contents(pack.target)));
  const { bids } = await node.graphql(`{ bids(where: {auctionId: "${auction.running}"}, orderBy: "orderKey", orderDirection: "desc") { items { escrowIds } } }`);
  assert.deepEqual(await links(page, "#bids .cards a"), bids.items.flatMap(({ escrowIds }) => escrowIds.map((id) => `/tokens/${id}`)));
  assert.deepEqual(await page.locator("#bids h3").allInnerTexts(), ["0.11 ETH, the highest", "0.09 ETH", "0.07 ETH"]);
});

test("a Shape's page says where it is and whose it is", async (t) => {
  const { page, read } = await reader(t);
  const held = async (where) => (await node.graphql(`{ heldShapes(where: {${where}}, limit: 1) { items { id } } }`)).heldShapes.items[0].id;
  const inSold = `contract: "${node.auctionHouse}", holdingId: "${auction.sold}"`;
  for (const [path, place, owner] of [
    [packed.id, `In pack ${pack.target}`, seller],
    [`${packed.id}?block=${blockBeforeBids - 1}`, `In pack ${pack.target}`, seller],
    [(await contents(pack.claim))[0].id, `In pack ${pack.claim}, which was unsealed`, seller],
    [await held(`${inSold}, kind: "lot"`), `The lot of auction ${auction.sold}`, winner],
    [await held(`${inSold}, kind: "bid"`), `In a bid that was beaten in auction ${auction.sold}`, loser],
    [await held(`${inSold}, kind: "proceeds"`), `In the winning bid of auction ${auction.sold}`, seller],
    [stranded, "Stranded", null],
    [(await contents(pack.stray))[0].id, `In pack ${pack.stray}`, null],
  ]) {
    assert.equal(await read(`/tokens/${path}`, "#place"), place);
    assert.deepEqual(await links(page, "#beneficiary a"), owner ? [`/holders/${owner.toLowerCase()}`] : []);
    assert.equal(await page.locator(".traits", { hasText: `The pack isThe lot of auction ${auction.running}` }).count(), Number(path === packed.id));
  }
});

test("a pack and an auction link to the workbench, and show an earlier block without commands", async (t) => {
  const { page, read } = await reader(t);
  const workbench = (path) => page.goto(path).then(() => page.locator("main a[href^='/workbench']").evaluateAll((found) => found.map((link) => link.search.toLowerCase())));
  assert.deepEqual(await workbench(`/packs/${pack.claim}`), [`?pack=${pack.claim}&holder=${seller.toLowerCase()}`]);
  assert.deepEqual(await workbench(`/packs/${pack.target}`), [`?pack=${pack.target}`]);
  assert.deepEqual(await workbench(`/packs/${pack.opened}`), []);
  assert.deepEqual(await workbench(`/auctions/${auction.running}`), [`?auction=${auction.running}`]);

  assert.match(await read(`/auctions/${auction.running}?block=${blockBeforeBids}`), /Waiting for a first bid[^]*Nobody has bid[^]*1 event/);
  assert.equal(await page.locator("main code, main a[href^='/workbench']").count(), 0);
  assert.doesNotMatch(await read(`/holders/${winner}?block=${blockBeforeBids}`), new RegExp(`auction ${auction.running}\\b|shapes auction`, "i"));
  const { createdAtBlock } = (await node.graphql(`{ auction(id: "${node.auctionHouse}-${auction.delivered}") { createdAtBlock } }`)).auction;
  assert.match(await read(`/auctions/${auction.sold}?block=${Number(createdAtBlock) + 2}`), /left at block[^]*Running[^]*2 bids/);
});

test("a holder's page has its totals in parts, and all that it can collect", async (t) => {
  const { page, read } = await reader(t);
  const { account } = await node.graphql(`{ account(id: "${seller}") { backingWei directWei claimWei lotWei proceedsWei } }`);
  const text = await read(`/holders/${seller}`);
  for (const [name, wei] of [["Backing in all", account.backingWei], ["Held directly", account.directWei], ["In claims", account.claimWei], ["In lots", account.lotWei], ["In proceeds", account.proceedsWei]]) {
    assert.ok(text.includes(`${name}\n${formatEther(BigInt(wei))} ETH`), name);
  }
  const collect = (...ids) => ids.map((id) => `shapes auction collect ${id}`);
  const commands = () => page.locator("main code").allInnerTexts();
  assert.deepEqual(await commands(), [`shapes pack claim ${pack.claim}`, ...collect(auction.cancelled, auction.ended, auction.delivered, auction.sold)]);
  assert.deepEqual(await links(page, "#lots a"), [auction.running, auction.unknown, auction.scheduled].map((id) => `/auctions/${id}`));
  await page.goto(`/holders/${winner}`);
  assert.deepEqual(await commands(), collect(auction.ended, auction.sold));
  assert.deepEqual(await links(page, "#bids h3 a"), [auction.running, auction.ended].map((id) => `/auctions/${id}`));
  await page.goto(`/holders/${loser}`);
  assert.deepEqual(await commands(), collect(auction.running, auction.sold));

  assert.match(await read(`/holders/${newcomer}`), /Backing in all\s+0.04 ETH[^]*In packs\s+0.04 ETH/);
  assert.match(await read(`/holders/${node.packs}`), /^Packs contract[^]*holds Shapes for other people/);
});

test("every kind of activity names its pack or auction, and search finds them", async (t) => {
  const { page, read } = await reader(t);
  const { items } = (await node.graphql('{ activitys(where: {OR: [{packId_gte: "0"}, {auctionId_gte: "0"}]}, orderBy: "orderKey", limit: 1000) { items { kind packId auctionId } } }')).activitys;
  const newest = new Map(items.map((row) => [row.kind, row]));
  assert.equal(newest.size, 14);
  for (const [kind, { packId, auctionId }] of newest) {
    const name = packId ? `pack ${packId}` : `auction ${auctionId}`;
    assert.match(await read(`/activity?kind=${kind}`, ".activity li:first-child .what"), new RegExp(`\\b${name}\\b`));
  }
  for (const [typed, path] of [["Pack #3", "/packs/3"], ["auction 0", "/auctions/0"], [" packs", "/packs"], [`${node.auctionHouse}-01`, "/auctions/1"]]) {
    await page.getByRole("searchbox").fill(typed);
    await press(page, "Search");
    assert.equal(new URL(page.url()).pathname, path);
  }
});

test("the time left ticks from the chain's time, whatever the browser's, and a new bid appears", async (t) => {
  const page = await open(t);
  await page.clock.install({ time: new Date("2001-01-01") });
  await page.goto(`/auctions/${auction.running}`);
  const countdown = page.locator(".countdown");
  assert.match(await countdown.innerText(), /^59m \d+s left$/);
  await page.clock.fastForward("30:00");
  await countdown.filter({ hasText: /^29m \d+s left$/ }).waitFor();
  await page.clock.fastForward("30:00");
  await countdown.filter({ hasText: "Due to end" }).waitFor();

  await bid(loser, auction.running, 0, 1);
  await eventually(async () => {
    await page.clock.fastForward(2_000);
    return (await page.locator("#bids h3").first().innerText()) === "0.14 ETH, the highest";
  });
  assert.match(await page.locator("#auction .figures").innerText(), /0.14 ETH/);
});

test("open pages follow the opening of an account's only pack", async (t) => {
  await node.rpc("anvil_impersonateAccount", newcomer);
  await node.rpc("anvil_setBalance", newcomer, "0xffffffffffffffff");
  const [{ packId }] = (await node.graphql(`{ packs(where: {owner: "${newcomer}"}) { items { packId } } }`)).packs.items;
  const [holder, list, one] = [await open(t), await open(t), await open(t)];
  await holder.goto(`/holders/${newcomer}`);
  await list.goto(`/packs?holder=${newcomer}`);
  await one.goto(`/packs/${packId}`);

  await packs(newcomer, "open", [BigInt(packId)]);
  await holder.getByText("In packs").waitFor({ state: "detached" });
  await eventually(async () => (await pictures(holder, "#gallery")).length === 4);
  await list.getByText("Nothing matches.").waitFor();
  await one.getByText("This pack is gone").waitFor();
});
