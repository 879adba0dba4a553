// The workbench's form and previews in Chromium, against `shapes dev`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { getAddress, toFunctionSelector } from "viem";
import { addressNamed, carryOut, checkState, command, connected, fund, idsOf, isInView, mint, node, open, refused, says, submit, tick, ticked } from "./bench.js";
import { inject, testWallet } from "./injected.js";
import { goBack, pictures } from "./pages.js";

const accounts = await node.rpc("eth_accounts");
const cardsUnder = (page, heading) => pictures(page, `#preview [aria-label="${heading}"]`);

async function choose(page, tool, ids) {
  await submit(page, tool);
  await tick(page, ids);
}

test("a test account mints, splits, composes, decomposes and redeems, and each ends with Done and its Shapes", async (t) => {
  const account = accounts[6];
  const page = await open(t);
  await page.goto("/workbench");
  await page.getByLabel("Test account").selectOption(account);
  await checkState(page, "start");
  await submit(page, "Use test account");
  await says(page, "#balance", "10,000 ETH");
  await page.getByLabel("Denominations").fill("1 ETH");
  await submit(page, "Preview mint");
  assert.deepEqual(await carryOut(page), ["Mint 1 Shape of 1 ETH, paying 1.001 ETH"]);
  await says(page, "#balance", "about 9,998.99");
  await says(page, "#held", "In 1 Shape1 ETH");
  await says(page, "#connection", "Sending through the dev chain.");
  await checkState(page, "done");

  const [whole] = idsOf(account);
  await choose(page, "Split", [whole]);
  await page.getByLabel("Split into").fill("0.5, .10 ETH x 5");
  await submit(page, "Preview split");
  const previewed = await cardsUnder(page, "To this account");
  await checkState(page, "split");
  assert.deepEqual(await carryOut(page), [`Split #${whole} into 0.5, 0.1x5 ETH`]);
  assert.deepEqual(await pictures(page, "#shapes"), previewed.toReversed());

  const pieces = idsOf(account);
  await choose(page, "Compose", pieces.slice(1));
  await page.getByLabel("Survivor").fill(`#${pieces[3]}`);
  await Promise.all([page.waitForEvent("load"), page.getByLabel("Survivor").press("Enter")]);
  assert.match((await carryOut(page)).join(), new RegExp(`^Compose .* into #${pieces[3]}$`));
  assert.deepEqual(idsOf(account), [pieces[0], pieces[3]]);

  await choose(page, "Decompose", [pieces[3]]);
  await submit(page, "Preview decompose");
  await carryOut(page);
  await choose(page, "Redeem", pieces);
  await submit(page, "Preview redeem");
  assert.deepEqual(await cardsUnder(page, "Destroyed"), previewed);
  await checkState(page, "redeem");
  assert.deepEqual(await carryOut(page), [`Redeem #${pieces[0]}-${pieces[5]} for 1 ETH`]);
  assert.deepEqual(idsOf(account), []);
});

test("a change of the ticks or the amount withdraws Send, also on a page that Back restores", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  const ids = await mint(account, "0.1x2");
  await visit(`ids=${ids[0]}&action=redeem`);
  const send = page.getByRole("button", { name: `Redeem #${ids[0]} for 0.1 ETH` });
  await send.waitFor();
  await tick(page, [ids[1]]);
  await send.waitFor({ state: "hidden" });
  await says(page, "#outcome", "no longer applies");
  await checkState(page, "withdrawn");
  await submit(page, "Preview redeem");
  assert.equal(await goBack(page), true);
  assert.equal(await page.evaluate("document.getElementById('send').hidden"), true);

  await visit("action=mint&amount=1");
  await page.locator("#send").waitFor();
  await page.getByLabel("Denominations").fill("5");
  await page.locator("#send").waitFor({ state: "hidden" });
  await page.locator("#send").dispatchEvent("click");
  await page.getByLabel("Denominations").fill("1");
  await page.locator("#send").waitFor();
  assert.deepEqual(sends(), []);
});

test("ticks stay through pages, a mistyped id and another tool, with or without JavaScript", async (t) => {
  const account = addressNamed("many");
  await fund(account);
  const ids = await mint(account, "0.01x45");
  const wanted = [ids[0], ids[1], ids[43], ids[44]];
  for (const javaScriptEnabled of [true, false]) {
    const page = await open(t, { javaScriptEnabled });
    await page.goto(`/workbench?holder=${account}&tool=redeem`);
    await says(page, "#shapes h2", "40 of 45");
    await tick(page, wanted.slice(2));
    await submit(page, "Next →");
    await tick(page, wanted.slice(0, 2));
    await page.getByLabel("More Shapes, by id").fill("12x");
    await submit(page, "Preview redeem");
    await says(page, "#bench [role=alert]", `More Shapes, by id: "12x" is not a Shape's id`);
    await isInView(page, "#preview");
    assert.deepEqual(await ticked(page), wanted);
    if (javaScriptEnabled) await says(page, ".refusal:focus", "12x").then(() => checkState(page, "typo"));

    await page.getByLabel("More Shapes, by id").fill(ids[20]);
    await submit(page, "← Previous");
    await submit(page, "Compose");
    assert.deepEqual(await ticked(page), wanted);
    await submit(page, "Preview compose");
    assert.equal((await cardsUnder(page, "Absorbed")).length, 4);
    await says(page, "#preview [aria-label='To this account']", "0.05 ETH");
  }
});

test("someone else's Shape is not yours, and neither switches the account nor prompts a wallet", async (t) => {
  const [other] = idsOf(accounts[1]);
  const link = `/workbench?holder=${accounts[1]}&ids=${other}`;
  const stranger = await open(t);
  const idle = testWallet(node.rpcUrl, accounts[5]);
  await inject(stranger.context(), idle);
  await stranger.goto(`${link}&action=redeem`);
  await says(stranger, "#not-yours", "Not yours. No account is connected");
  await stranger.locator("#test-account").waitFor({ state: "attached" });
  assert.equal(await stranger.getByRole("button", { name: /Connect|Redeem #/ }).count(), 0);
  assert.deepEqual(idle.calls("eth_requestAccounts"), []);

  const { account, wallet, page, visit } = await connected(t);
  const prompts = wallet.calls("eth_requestAccounts").length;
  for (const path of [link, `/workbench?ids=${other}`, "/workbench?pack=1", `${link}&action=redeem`]) {
    await page.goto(path);
    await says(page, "#not-yours", `Not yours. You are connected as ${account.slice(0, 6)}`);
    assert.equal(await page.locator("#send:visible").count(), 0);
  }
  await checkState(page, "not-yours");
  await visit(`ids=${other}`);
  await says(page, "[role=alert]", `Not yours: Shape #${other} is held by ${getAddress(accounts[1])}.`);
  await page.goto("/workbench");
  await says(page, "#account .facts", getAddress(account));
  assert.equal(wallet.calls("eth_requestAccounts").length, prompts);

  await visit("action=mint&amount=1");
  await page.locator("#send").waitFor();
  await page.evaluate(`dispatchEvent(new CustomEvent("Pocket:accountsChanged", { detail: ["${accounts[5]}"] }))`);
  await says(page, "#not-yours", `You are connected as ${accounts[5].slice(0, 6)}`);
  await page.locator("#send").waitFor({ state: "hidden" });
});

test("what cannot be done is refused beside the form, and never with advice that cannot be undone", async () => {
  const account = addressNamed("mistakes");
  await fund(account);
  const [id] = await mint(account, "1");
  const mistyped = getAddress(accounts[2]).replace(/[A-F]/, (letter) => letter.toLowerCase());
  const answer = async (query) => (await fetch(`${node.webUrl}/workbench?holder=${account}&${query}`)).text();
  for (const [query, cause] of [
    [`action=decompose&ids=${id}`, `Shape #${id} has no compose record to undo.`],
    [`action=split&ids=${id}&into=0.5,0.1x4`, "add 0.1 ETH"],
    ["action=redeem", "Tick a Shape first."],
    ["action=redeem&more=999999", "No Shape #999999 has been issued"],
    ["action=redeem&more=1-9999", "at most 500 Shapes"],
    ["action=mint&amount=1&count=1e9", "from 1 to 500"],
    ["action=mint&amount=100&complete=on", "at most 500 Shapes"],
    ["action=juggle", "no such operation"],
    [`action=transfer&ids=${id}&to=${mistyped}`, "not its checksum"],
    [`action=transfer&ids=${id}&to=alice.eth`, "does not look up names"],
    [`action=transfer&ids=${id}&to=${node.packs}`, "stays for good"],
    [`action=transfer&ids=${id}&to=${account}`, "another account"],
    [`action=pay&amount=2&to=${accounts[2]}`, "holds 1 ETH"],
    [`action=pay&amount=0.5&to=${accounts[2]}&keep=1`, "Leave these ids alone: not yours"],
    ["action=reshape&into=1", "nothing to do"],
    ["action=pack-open&pack=1", "Not yours: pack 1"],
    ["action=pack-open&pack=99999999999999999999", "no pack"],
    ["action=auction-bid&auction=0&amount=0.11", "must beat 0.11 ETH"],
    ["action=auction-collect", "nothing for this account to collect"],
    [`action=auction-create&ids=${id}&duration=40days`, "1 second to 30 days"],
  ]) {
    const [, refusal] = (await answer(query)).match(/<div id="preview"><p class="refusal"[^>]*>([^<]*)/) ?? assert.fail(query);
    assert.ok(refusal.includes(cause), `${query}: ${refusal}`);
  }
  assert.match(await answer(`form=pay&tool=redeem&ids=${id}&to=${accounts[2]}`), /name="to" placeholder/, "a recipient goes to no other tool");
  const noRecord = toFunctionSelector("NoComposeRecord(uint256)") + "7".padStart(64, "0");
  assert.equal(await (await fetch(`${node.webUrl}/workbench/revert?data=${noRecord}`)).text(), "Shape #7 has no compose record to undo.");
});

test("a wallet's failures and an empty balance have plain messages, and send nothing", async (t) => {
  let mood = "willing";
  const { account, page, visit } = await connected(t, {
    eth_chainId: () => (mood === "elsewhere" ? "0x1" : "0x7a69"),
    wallet_switchEthereumChain: () => Promise.reject({ code: 4902, message: "RAW unknown chain" }),
    eth_getCode: (...params) => (mood === "broken" ? Promise.reject({ code: -32603, message: "RAW upstream" }) : node.rpc("eth_getCode", ...params)),
    eth_sendTransaction: () => Promise.reject({ code: -32603, message: "RAW", data: { originalError: { code: 4001 } } }),
  });
  await visit("action=mint&amount=1");
  for (const [now, text] of [["elsewhere", "on chain 1 and did not switch"], ["broken", "did not answer the checks"], ["willing", "You declined"]]) {
    mood = now;
    await refused(page, text);
    assert.doesNotMatch(await page.locator("main").innerText(), /RAW/);
  }
  await fund(account, "1.001");
  await refused(page, "balance is 1.001 ETH, and this takes about 1.001");
  await fund(account);
  await command(accounts[0], "admin", "set-mint-fee", "0.002");
  t.after(() => command(accounts[0], "admin", "set-mint-fee", "0.001"));
  await refused(page, "The mint fee has changed");
  assert.equal(await node.rpc("eth_getTransactionCount", account, "pending"), "0x0");
});
