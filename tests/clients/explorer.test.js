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

async function pick(page, ids) {
  for (const id of ids) await page.locator(`input[name=ids][value="${id}"]`).check();
}

/** Previews, sends, and checks that the transaction's page shows the previewed cards. */
async function carryOut(page, operation) {
  await press(page, `Preview ${operation}`);
  await page.locator("#send").waitFor();
  const previewed = await pictures(page, "#preview");
  const workbench = page.url().split("&")[0];
  await page.locator("#connection", { hasText: "Sending through" }).waitFor();
  await press(page, "Send");
  await page.waitForURL(/\/tx\//);
  if (operation !== "mint") assert.deepEqual(await pictures(page, "#result"), previewed);
  const ids = await page.locator("#result a").evaluateAll((links) => links.map((link) => link.pathname.split("/").pop()));
  await page.goto(workbench);
  return ids;
}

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

test("a test account mints, splits, composes, decomposes and redeems through the workbench", async (t) => {
  const page = await open(t);
  await page.goto("/workbench");
  await page.getByLabel("Test account").selectOption(accounts[6]);
  await press(page, "Use test account");
  await page.getByLabel("Denomination").selectOption("1 ETH");
  const minted = await carryOut(page, "mint");

  await pick(page, minted);
  await page.getByLabel("Split into").fill("0.5, 0.1x4");
  await press(page, "Preview split");
  assert.match(await page.getByRole("alert").textContent(), /add 0.1 ETH/);
  await page.getByLabel("Split into").fill("0.5, .10 ETH x 5");
  const pieces = await carryOut(page, "split");
  assert.equal(pieces.length, 6);

  await pick(page, pieces.slice(1));
  await page.getByLabel("Survivor").fill(`#${pieces[3]}`);
  assert.deepEqual(await carryOut(page, "compose"), [pieces[3]]);
  await pick(page, [pieces[3]]);
  assert.deepEqual(await carryOut(page, "decompose"), pieces.slice(1));
  await pick(page, pieces);
  await carryOut(page, "redeem");
  assert.equal((await node.graphql(`{ holder(id: "${accounts[6]}") { id } }`)).holder, null);
});

test("an injected wallet sends, and each way of failing has a plain message", async (t) => {
  const account = accounts[7];
  const page = await open(t);
  const ids = wallet(account, "mint", "0.05x6").shapes.map(({ id }) => id);
  let mood = "willing";
  await page.exposeFunction("relay", async ({ method, params = [] }) => {
    if (method === "eth_requestAccounts") return { result: [account] };
    if (method === "eth_chainId" && mood === "elsewhere") return { result: "0x1" };
    if (method === "eth_sendTransaction" && mood === "refusing") return { error: { code: 4001, message: "no" } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const { result, error } = await (await fetch(node.rpcUrl, { method: "POST", body })).json();
    return { result, error: error && { code: -32603, message: "Internal JSON-RPC error.", data: error } };
  });
  await page.addInitScript(`
    const request = (call) => relay(call).then(({ result, error }) => (error ? Promise.reject(error) : result));
    const detail = { info: { name: "Pocket <b>", rdns: "example.pocket" }, provider: { request } };
    addEventListener("eip6963:requestProvider", () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail })));`);
  await page.goto("/workbench");
  await press(page, "Connect Pocket <b>");
  await pick(page, ids.slice(0, 2));
  await carryOut(page, "compose");
  assert.equal(await page.locator("#connection").textContent(), "Sending through Pocket <b>.");

  await pick(page, [ids[0]]);
  await press(page, "Preview redeem");
  const says = async (text) => {
    await press(page, "Send");
    await page.locator("#outcome", { hasText: text }).waitFor();
  };
  mood = "elsewhere";
  await says("wrong network, chain 1");
  mood = "refusing";
  await says("You declined");
  mood = "willing";
  wallet(account, "decompose", ids[0]);
  await says("have changed since the preview");
  wallet(account, "transfer", ids[0], "--to", accounts[8]);
  await says(`does not hold Shape #${ids[0]}`);
});

test("GraphiQL works without a network", async (t) => {
  const page = await open(t);
  await page.goto("/graphql");
  await page.locator(".graphiql-execute-button").click();
  await page.locator(".result-window", { hasText: '"data"' }).waitFor();
});
