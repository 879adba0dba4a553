// An account's history and its statement, in Chromium.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { encodeFunctionData, parseAbi, parseEther, toHex } from "viem";
import { checkPages, launch, opener, press } from "./pages.js";
import { abi, binary, run } from "./support.js";
import { timedChain } from "./timed.js";

const [{ node, accounts, send, call, mint }, browser] = await Promise.all([timedChain(), launch()]);
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const [giver, payee] = [accounts[8], accounts[9]];
const stranger = (digit) => `0x${String(digit).repeat(40)}`;
const year = new Date().getUTCFullYear();
const short = (address) => new RegExp(`${address.slice(0, 6)}…${address.slice(-4)}`, "i").source;

async function history(page, account) {
  const onOwnPage = await page.goto(`/holders/${account}`).then(() => page.locator("#history .what").allTextContents());
  await page.goto(`/activity?account=${account}`);
  assert.deepEqual(await page.locator(".what").allTextContents(), onOwnPage);
  return onOwnPage;
}

test("an account's history has what went to it unnamed, and what it redeemed to another", async (t) => {
  const page = await open(t);
  const { ids } = await mint(giver, "1", 2);
  await call(giver, "splitTo", [ids[0], [3, 3], stranger(1)]);
  await call(giver, "redeemTo", [ids[1], payee]);
  const price = parseEther("0.011");
  const mintTo = (to) => [node.shapes, false, price, encodeFunctionData({ abi, functionName: "mintTo", args: [parseEther("0.01"), to] })];
  const batch = parseAbi(["function aggregate3Value((address, bool, uint256, bytes)[] calls) payable"]);
  const data = encodeFunctionData({ abi: batch, args: [[mintTo(stranger(2)), mintTo(stranger(3))]] });
  await send({ from: giver, to: "0xcA11bde05977b3631167028862bE2a173976CA11", data, value: toHex(2n * price) });
  run(binary, ["pack", "create", "--mint", "0.05", "--to", stranger(4), "--unlocked", "--from", giver, "--yes", "--rpc-url", node.rpcUrl]);
  await node.graphql("{ __typename }");

  const only = async (account) => (await history(page, account)).join("|");
  assert.match(await only(stranger(1)), new RegExp(`^#${ids[0]} became [^|]* for ${short(stranger(1))}, by [^|]*$`, "i"));
  assert.match(await only(stranger(3)), new RegExp(`^[^|]* for ${short(stranger(2))} and ${short(stranger(3))}$`, "i"));
  assert.match(await only(stranger(4)), new RegExp(`^pack \\d+ of [^|]* for ${short(stranger(4))}, by [^|]*$`, "i"));
  assert.match(await only(giver), new RegExp(`#${ids[1]} of ${short(giver)} paid 1 ETH to ${short(payee)}`, "i"));
});

test("a holder's page leads to its statement, whose downloads are what the command writes", async (t) => {
  const page = await open(t, { mayBeRefused: true });
  for (const [name, format] of [["Text", "text"], ["CSV", "csv"], ["JSON", "json"]]) {
    // A period that is over does not change with the next block.
    const ended = new Date((Number((await node.rpc("eth_getBlockByNumber", "latest", false)).timestamp) - 1) * 1000).toISOString().replace(".000", "");
    await node.graphql("{ __typename }");
    await page.goto(`/holders/${giver}/statement?to=${ended}`);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: `${name} of this statement` }).click()]);
    const written = run(binary, ["statement", giver, "--to", ended, "--format", format, "--index-url", node.webUrl]);
    assert.equal(readFileSync(await download.path(), "utf8").trim(), written);
  }
  await page.goto(`/holders/${giver}`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "CSV of All time" }).click()]);
  assert.equal(download.suggestedFilename(), `statement-${giver}.csv`);

  await page.getByRole("link", { name: "All time", exact: true }).click();
  assert.deepEqual(await page.locator("#direct dd:not(.part)").allTextContents(), ["0 ETH", "2 ETH", "2 ETH", "0 ETH", "0.002 ETH"]);
  const { block } = await mint(giver, "0.5");
  await page.locator("#lines li", { hasText: "Balance 0.5 ETH" }).waitFor();
  await page.goto(`/holders/${giver}/statement?block=${block - 1}`);
  assert.equal(await page.locator("#lines li").count(), 3);

  for (const [label, typed, error] of [["Year", "26", /four digits/], ["Or from", "05/11/2026", /more than one way/], ["Year", `${year + 9}`, /before the period begins/]]) {
    await page.goto(`/holders/${giver}/statement`);
    await page.getByLabel(label, { exact: true }).fill(typed);
    await press(page, "Show the period");
    assert.match(await page.locator("main form .error").textContent(), error);
    assert.equal(await page.getByLabel(label, { exact: true }).inputValue(), typed);
  }
});

test("statements are accessible, and fit a phone", async (t) => {
  const statement = (account) => `/holders/${account}/statement`;
  await checkPages(t, open, { statement: statement(giver), "statement-sample": statement(accounts[3]), "holder-statements": `/holders/${giver}` });
});
