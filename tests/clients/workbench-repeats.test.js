// The ways in which a holder could come to send the same thing twice, and what the workbench says to prevent each.

import assert from "node:assert/strict";
import { test } from "node:test";
import { keccak256, parseEther, toHex } from "viem";
import { addressNamed, carryOut, checkState, command, connected, forward, hasNoSendButton, idsOf, mine, mint, node, says, sendElsewhere, sendNext, submit, untilAbsent, withOwnNonce, worthOf } from "./bench.js";
import { press } from "./pages.js";
import { eventually } from "./support.js";

/** A wallet whose prompts stay open until a test answers them. */
function prompts() {
  const open = [];
  const eth_sendTransaction = (transaction) => new Promise((resolve, reject) => open.push({ transaction, resolve, reject }));
  const nth = (index) => eventually(() => open[index]);
  return { methods: { eth_sendTransaction }, nth };
}

test("a preview is spent however its payment was typed, and a new one says what was paid before", async (t) => {
  const { account, page, visit } = await connected(t);
  const payee = addressNamed("respelled");
  await mint(account, "1");
  await visit(`action=pay&amount=0.120&to=eth:${payee}`);
  await page.locator("#send").waitFor();
  const respelled = page.url();
  await visit(`action=pay&amount=0.5&to=${addressNamed("another")}`);
  await page.locator("#send").waitFor();
  const unrelated = page.url();

  await visit(`action=pay&amount=0.12&to=${payee}`);
  for (const next of [2, 3]) {
    await sendNext(page);
    await mine();
    await says(page, "#run-status", `Step ${next} of 4 is next`);
  }
  await press(page, "Stop here");
  await page.goto(respelled);
  await says(page, "#run-status", "Stopped.");
  await hasNoSendButton(page);

  await visit("action=mint&amount=0.01");
  assert.equal(await page.locator("#caution").isVisible(), false);
  await carryOut(page);
  const outcome = "ended after 2 of 4 steps, having sent 0.1 ETH of 0.12 ETH.";
  await page.goto(respelled);
  await says(page, "#outcome", outcome);
  await hasNoSendButton(page);
  for (const amount of ["0.12", "0.02"]) {
    await visit(`action=pay&amount=${amount}&to=${payee}`);
    await says(page, "#caution", `${outcome} This one would come on top.`);
  }
  await checkState(page, "caution");
  await page.goto(unrelated);
  await says(page, "#caution", outcome);
  assert.equal(worthOf(payee), parseEther("0.1"));
});

test("a step that a wallet sends once for each of two prompts is told as sent twice", async (t) => {
  const { methods, nth } = prompts();
  const { account, page, visit } = await connected(t, methods);
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await says(page, "#run-steps", "With your wallet");
  const first = await nth(0);
  await page.reload();
  await untilAbsent(page);
  await page.locator("#run-send").click();
  const second = await nth(1);

  await withOwnNonce(first.transaction);
  await mine();
  await says(page, "#run-status", "Done. Your wallet was asked more than once. If it still shows a request, reject it.");
  second.resolve(await withOwnNonce(second.transaction));
  await mine();
  await says(page, "#run-status", /^Mined\. The wallet sent a step more than once, and each was carried out: 0x.*, 0x/);
  assert.doesNotMatch(await page.locator("#run-status").textContent(), /sped up/);
  assert.equal(idsOf(account).length, 2);
});

test("a payment that is mined after its plan was stopped is told, also once another plan has begun", async (t) => {
  const hidden = [];
  const { account, page, visit } = await connected(t, { eth_sendTransaction: (transaction) => keccak256(toHex(hidden.push(transaction))) });
  const payee = addressNamed("late");
  await mint(account, "0.1");
  await visit(`action=pay&amount=0.1&to=${payee}`);
  await page.locator("#send").click();
  const address = page.url();
  await untilAbsent(page);
  await press(page, "Stop waiting");
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await eventually(() => hidden.length === 2);
  await page.goto(address);
  await says(page, "#outcome", /This preview is spent.*is not known to be mined, and may still be/);

  await forward(hidden[0]);
  await mine();
  await says(page, "#late", /stopped waiting for has been mined\. “Pay 0\.1 ETH to .* was carried out/);
  await checkState(page, "late");
  assert.equal(worthOf(payee), parseEther("0.1"));
});

test("a stopped plan does not take the transaction of a later one like it for its own", async (t) => {
  const answers = [() => Promise.reject({ code: -32603 }), forward];
  const { page, visit } = await connected(t, { eth_sendTransaction: (transaction) => answers.shift()(transaction) });
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await untilAbsent(page);
  await press(page, "Stop waiting");
  await visit("action=mint&amount=1");
  await says(page, "#caution", "is not known to be mined");
  await carryOut(page);
  await visit("action=mint&amount=1");
  await says(page, "#caution", /is not known to be mined, and may still be\..*was carried out\./);
  assert.equal(await page.locator("#late").isVisible(), false);
});

test("an open prompt is to be rejected once the account has sent something else, and can be given up", async (t) => {
  const { methods, nth } = prompts();
  const { account, page, visit } = await connected(t, methods);
  const ids = await mint(account, "0.01x5");
  await visit(`ids=${ids[0]}&action=redeem`);
  await page.locator("#send").click();
  await nth(0);
  await sendElsewhere(account, "compose", [ids[0], ids.slice(1)]);
  await mine();
  await says(page, "#run-status", "Reject it in your wallet");
  await mine();
  await mine();
  await press(page, "Stop waiting");
  await says(page, "#run-status", "Stopped. What your wallet was given may still be mined.");
  await page.locator("#bench").waitFor();
});

test("a declined repeat is no longer shown once the first is mined", async (t) => {
  const { methods, nth } = prompts();
  const { page, visit } = await connected(t, methods);
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  (await nth(0)).reject({ code: -32603 });
  await untilAbsent(page);
  await page.locator("#run-send").click();
  (await nth(1)).reject({ code: 4001 });
  await says(page, "#run-refusal:visible", "You declined");
  await forward((await nth(0)).transaction);
  await mine();
  await says(page, "#run-status", /^Done\.$/);
  assert.equal(await page.locator("#run-refusal").isVisible(), false);
});

test("a wallet that is switched between two reads gives no outcome from the other chain", async (t) => {
  let where = "here";
  const onEither = (method, there) => (...params) => (where === "there" ? there(...params) : node.rpc(method, ...params));
  const { account, page, visit, sends } = await connected(t, {
    eth_chainId() {
      if (where === "there") return "0x1";
      if (where === "leaving") where = "there";
      return "0x7a69";
    },
    eth_getTransactionByHash: onEither("eth_getTransactionByHash", () => null),
    eth_getTransactionCount: onEither("eth_getTransactionCount", () => "0x5"),
  });
  await visit("action=mint&amount=1");
  await sendNext(page);
  where = "leaving";
  await says(page, "#run-status", /^Sent as .* It cannot be followed until/);
  where = "here";
  await mine();
  await says(page, "#run-status", /^Done\.$/);
  assert.deepEqual([sends().length, idsOf(account).length], [1, 1]);
});

test("the account's Shapes follow the index, but a form that is in use stays and says so", async (t) => {
  const { account, page, visit } = await connected(t);
  const ids = await mint(account, "0.1x3");
  await visit("tool=redeem");
  await command(account, "redeem", ids[0]);
  await says(page, "#held", "In 2 Shapes");
  await page.locator(`input[name=ids][value="${ids[0]}"]`).waitFor({ state: "detached" });

  await page.locator(`input[name=ids][value="${ids[1]}"]`).check();
  await command(account, "redeem", ids[2]);
  await says(page, "#held", "In 1 Shape0.1 ETH");
  await says(page, "#stale:visible", "have changed since");
  await submit(page, "Preview redeem");
  await says(page, "#send", `Redeem #${ids[1]} for 0.1 ETH`);
});
