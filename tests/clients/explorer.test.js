// The explorer in Chromium, against `shapes dev`.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { encodeFunctionData } from "viem";
import { checkPages, launch, opener, pictures, press } from "./pages.js";
import { binary, dev, run } from "./support.js";

const node = await dev();
const browser = await launch();
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const accounts = await node.rpc("eth_accounts");
const wallet = (account, ...args) => JSON.parse(run(binary, [...args, "--unlocked", "--from", account, "--yes", "--json", "--rpc-url", node.rpcUrl]));
const first = async (where) => (await node.graphql(`{ tokens(where: {${where}}, limit: 1) { items { id } } }`)).tokens.items[0].id;
const composed = await first("composeDepth: 3");
const child = await first("splitFromDenom: 2, originCount_gt: 1");
const dead = await first("live: false");

test("every page is accessible, and fits a phone, in light and dark", async (t) => {
  const [{ txHash }] = (await node.graphql('{ activitys(where: {kind: "split"}, limit: 1) { items { txHash } } }')).activitys.items;
  const pages = {
    home: "/",
    composed: `/tokens/${composed}`,
    child: `/tokens/${child}`,
    dead: `/tokens/${dead}?block=30`,
    lineage: `/tokens/${composed}/lineage`,
    record: `/tokens/${composed}/records`,
    holders: "/holders",
    holder: `/holders/${accounts[3]}`,
    activity: "/activity",
    transaction: `/tx/${txHash}`,
    workbench: `/workbench?holder=${accounts[1]}&ids=${composed}&into=0.1x5&action=split`,
    missing: "/nothing",
  };
  await checkPages(t, open, pages);
});

test("one can browse, filter, page and search without JavaScript", async (t) => {
  const page = await open(t, { javaScriptEnabled: false });
  await page.goto("/");
  const firstPage = await pictures(page, "#gallery");
  await page.getByRole("link", { name: "Next" }).click();
  assert.equal(firstPage.length + (await pictures(page, "#gallery")).length, Number((await node.graphql("{ collection { totalSupply } }")).collection.totalSupply));

  const { items } = (await node.graphql("{ tokens(where: {live: true}, limit: 1000) { items { formation } } }")).tokens;
  for (const formation of ["Black", "Fragment", "Direct", "Composed", "Complete"]) {
    await page.getByLabel("Formation").selectOption(formation);
    await press(page, "Filter");
    assert.equal((await pictures(page, "#gallery")).length, items.filter((item) => item.formation === formation).length, formation);
  }
  await page.getByLabel("Denomination").selectOption("0.5 ETH");
  await page.getByLabel("Holder").fill(` ${accounts[1].toUpperCase()} `);
  await press(page, "Filter");
  await page.locator("#gallery .cards a").click();
  assert.equal(await page.locator("h1").textContent(), `Shape ${composed}`);

  const hash = (await node.rpc("eth_getBlockByNumber", "0x2", false)).transactions[0];
  for (const [typed, path] of [[" #7 ", "/tokens/7"], [accounts[0].toUpperCase(), `/holders/${accounts[0]}`], [hash.slice(2).toUpperCase(), `/tx/${hash}`]]) {
    await page.getByRole("searchbox").fill(typed);
    await press(page, "Search");
    assert.equal(new URL(page.url()).pathname, path);
  }
  for (const path of ["/search?q=<b>", "/tokens/99999", "/tokens/x", `/tokens/${child}?block=2`, "/holders/0x12", `/tx/0x${"00".repeat(32)}`]) {
    const response = await fetch(node.webUrl + path);
    assert.ok(response.status === 404 && /Search above/.test(await response.text()), path);
  }
});

test("a cell shows its donor by pointer and by keyboard, and the graph tells edges apart", async (t) => {
  const page = await open(t);
  for (const id of [composed, child]) {
    await page.goto(`/tokens/${id}`);
    const cells = page.locator(".cell");
    const shown = page.locator(".donor:visible");
    assert.equal(await shown.count(), 0);
    const own = (await page.locator(".sources > image").getAttribute("href")).match(/\/(\w+)\.svg/)[1].match(/../g);
    for (const [index, point] of [[0, "focus"], [own.length - 1, "hover"]]) {
      await cells.nth(index)[point]();
      const donor = (await shown.locator("image").getAttribute("href")).match(/\/(\w+)\.svg/)[1].match(/../g);
      assert.equal(donor[(await shown.textContent()).match(/Cell (\d+)/)[1] - 1], own[index]);
    }
    await page.mouse.move(0, 0);
  }
  for (const edge of ["absorbed", "split", "revived"]) assert.ok((await page.locator(`.family path.${edge}`).count()) > 0, edge);
});

test("new activity appears live, and markup from the chain stays text", async (t) => {
  const page = await open(t);
  await page.goto("/");
  const [{ id }] = wallet(accounts[5], "mint", "50").shapes;
  await page.locator("#recent li").first().getByRole("link", { name: `#${id}` }).waitFor();

  const markup = "<img src=x onerror=alert(1)>";
  const data = encodeFunctionData({ abi: JSON.parse(run(binary, ["abi", "collection"])), functionName: "setMetadataCopy", args: [markup, markup, markup] });
  await node.rpc("eth_sendTransaction", { from: accounts[0], to: node.collection, data });
  await node.graphql("{ __typename }");
  await page.goto(`/tokens/${id}`);
  assert.deepEqual([await page.locator("h1").textContent(), await page.locator("h1 *, .lead *").count()], [markup + id, 0]);
});

test("GraphiQL works without a network", async (t) => {
  const page = await open(t);
  await page.goto("/graphql");
  await page.locator(".graphiql-execute-button").click();
  await page.locator(".result-window", { hasText: '"data"' }).waitFor();
});
