// The workbench in Chromium, against `shapes dev`.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, opener, pictures, press } from "./pages.js";
import { binary, dev, run } from "./support.js";

const node = await dev();
const browser = await launch();
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const accounts = await node.rpc("eth_accounts");
const wallet = (account, ...args) => JSON.parse(run(binary, [...args, "--unlocked", "--from", account, "--yes", "--json", "--rpc-url", node.rpcUrl]));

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
