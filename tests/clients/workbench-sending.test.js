// What the workbench checks before a send, and what it says became of one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeFunctionData, keccak256, parseEther, toHex } from "viem";
import { addressNamed, carryOut, checkState, command, connected, forward, fund, hasNoSendButton, holdings, idsOf, indexed, mine, mint, node, refused, says, sendElsewhere, sendNext, submit, untilAbsent, withOwnNonce, worthOf } from "./bench.js";
import { goBack, press } from "./pages.js";
import { compile } from "./solidity.js";
import { abi, eventually } from "./support.js";

const LOST = { code: -32603, message: "RAW timeout of 30000ms exceeded" };

/** Puts another transaction in the place of a waiting one, with twice its fees. */
async function replace(hash, change) {
  const { from, to, value, input, gas, nonce, maxFeePerGas, maxPriorityFeePerGas } = await node.rpc("eth_getTransactionByHash", hash);
  const double = (fee) => toHex(2n * BigInt(fee));
  assert.ok(await forward({ from, to, value, data: input, gas, nonce, maxFeePerGas: double(maxFeePerGas), maxPriorityFeePerGas: double(maxPriorityFeePerGas), ...change }));
}

test("a redeem is refused while another tab composes into its Shape, and after", async (t) => {
  // This wallet's node shows nothing of the pool, so only the note between tabs can tell.
  const { account, page, visit, sends } = await connected(t, {
    eth_getTransactionCount: (address, block) => node.rpc("eth_getTransactionCount", address, block === "pending" ? "latest" : block),
    eth_getBlockByNumber: (block, isFull) => node.rpc("eth_getBlockByNumber", block === "pending" ? "latest" : block, isFull),
  });
  const ids = await mint(account, "0.01x5");
  await visit(`ids=${ids[0]}&action=redeem`);
  const other = await page.context().newPage();
  await visit(`more=${ids.join()}&action=compose`, other);
  await sendNext(other);
  await other.close();
  await says(page, "#run-title", "Compose");
  await refused(page, "has a plan under way");
  await checkState(page, "refused");
  await mine();
  await refused(page, `Shape #${ids[0]} has changed`);
  await hasNoSendButton(page);
  assert.deepEqual([sends().length, worthOf(account)], [1, parseEther("0.05")]);
});

test("a send is refused while the pool has a transaction of the account, or another's that changes the preview", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  const ids = await mint(account, "0.01x5");
  const operator = addressNamed("operator");
  await fund(operator);
  await command(account, "approve", "--all", "--to", operator);
  await visit(`ids=${ids[0]}&action=redeem`);
  await sendElsewhere(account, "compose", [ids[0], ids.slice(1)]);
  await refused(page, "Another transaction of this account is on its way");
  await node.rpc("anvil_dropAllTransactions");
  await sendElsewhere(operator, "transferFrom", [account, operator, ids[0]]);
  await refused(page, "waits for a block would change");
  await mine();
  await refused(page, `no longer holds Shape #${ids[0]}`);
  assert.deepEqual(sends(), []);
});

test("a split is refused once its compose record has changed, though its card is the same", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  const ids = await mint(account, "0.01x5");
  const [before] = (await command(account, "compose", ...ids)).shapes;
  await visit(`ids=${ids[0]}&into=0.01x5&action=split`);
  await command(account, "decompose", ids[0]);
  assert.deepEqual((await command(account, "compose", ids[0], ...ids.slice(1).toReversed())).shapes, [before]);
  await refused(page, `the compose record of Shape #${ids[0]} has changed`);
  assert.deepEqual(sends(), []);
});

test("a mint's preview is spent after a reload while it is pending, and after Back", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  await visit("action=mint&amount=1");
  await submit(page, "Preview mint");
  await sendNext(page);
  await checkState(page, "waiting");
  await page.reload();
  await says(page, "#run-status", "Waiting for a block");
  await hasNoSendButton(page);
  await node.rpc("evm_setIntervalMining", 1);
  await says(page, "#run-status", /^Done\.$/).finally(() => node.rpc("evm_setIntervalMining", 0));

  const copy = await page.context().newPage();
  await copy.goto(page.url());
  await says(copy, "#run-status", "Done.");
  await submit(copy, "Mint");
  await copy.getByLabel("Denominations").fill("1");
  await submit(copy, "Preview mint");
  await says(copy, "#caution", /“Mint 1 ETH” was begun .* and was carried out\. This one would come on top/);
  await copy.close();

  await Promise.all([page.waitForURL(/\/tx\//), page.getByRole("link", { name: "Done" }).click()]);
  // First the preview that was sent, and then the one like it from before.
  for (let presses = 0; presses < 2; presses += 1) {
    const isRestored = await goBack(page);
    assert.ok(isRestored || presses > 0, "the page comes from the back/forward cache");
    await eventually(() => page.evaluate("document.getElementById('run-status').textContent === 'Done.'"));
    await hasNoSendButton(page);
  }
  assert.deepEqual([sends().length, idsOf(account).length], [1, 1]);
});

test("a preview that was open before its mint is spent when Back restores it", async (t) => {
  const { page, visit } = await connected(t);
  await visit("action=mint&amount=0.1");
  await page.locator("#send").waitFor();
  await submit(page, "Preview mint");
  await carryOut(page);
  assert.equal(await goBack(page), true);
  await hasNoSendButton(page);
});

test("when the reply to a send is lost it may have been sent, and then the chain answers", async (t) => {
  const losses = [
    (transaction) => withOwnNonce(transaction).then(() => Promise.reject(LOST)),
    (transaction) => forward(transaction).then(() => new Promise(() => {})),
    () => Promise.reject(LOST),
    forward,
  ];
  const { account, page, visit } = await connected(t, { eth_sendTransaction: (transaction) => losses.shift()(transaction) });
  for (const amount of ["0.1", "0.5"]) {
    await visit(`action=mint&amount=${amount}`);
    await page.locator("#send").click();
    await says(page, "#run-status", /it may have been sent/i);
    await hasNoSendButton(page);
    await eventually(async () => (await node.rpc("txpool_status")).pending === "0x1");
    await mine();
    await says(page, "#run-status", /^Done\.$/);
  }
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await untilAbsent(page);
  await says(page, "#run-status", "no sign that it was sent");
  assert.doesNotMatch(await page.locator("main").innerText(), /RAW/);
  await checkState(page, "absent");
  assert.match((await carryOut(page)).join(), /^Send again: Mint/);
  assert.equal(worthOf(account), parseEther("1.6"));
});

test("while one tab's prompt is open, another can neither send its own preview nor repeat that one", async (t) => {
  const { page, visit } = await connected(t, { eth_sendTransaction: () => new Promise(() => {}) });
  const other = await page.context().newPage();
  await visit("action=mint&amount=5", other);
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await says(page, "#run-status", "Confirm or reject the transaction in Pocket");
  await untilAbsent(other);
  for (const [button, refusal] of [["#send", "#refusal"], ["#run-send", "#run-refusal"]]) {
    await other.locator(button).click();
    await says(other, refusal, "Another tab is sending");
  }
  await hasNoSendButton(page);
});

test("a speed-up, a cancel, a replacement, a revert and a drop are each told", async (t) => {
  let change = {};
  const { account, page, visit, sends } = await connected(t, { eth_sendTransaction: (transaction) => forward({ ...transaction, ...change }) });
  async function sendMint() {
    await visit("action=mint&amount=1");
    await sendNext(page);
    return sends().at(-1).result;
  }
  for (const [fields, outcome] of [
    [{}, "Done. The wallet sped up"],
    [{ to: account, value: "0x0", data: "0x" }, "It was cancelled in the wallet"],
    [{ to: addressNamed("elsewhere") }, "It was replaced by another transaction"],
  ]) {
    await replace(await sendMint(), fields);
    await mine();
    await says(page, "#run-status", outcome);
    await hasNoSendButton(page);
  }
  change = { value: "0x1", gas: toHex(500_000) };
  await sendMint();
  await mine();
  await says(page, "#run-status", "mined, and reverted. It cost gas, and changed nothing. Nothing was done.");
  await checkState(page, "reverted");

  change = {};
  await node.rpc("anvil_dropTransaction", await sendMint());
  await untilAbsent(page);
  await says(page, "#run-status", "It was dropped");
  await carryOut(page);
  assert.equal(...sends().slice(-2).map(({ params }) => params[0].nonce));
  assert.equal(idsOf(account).length, 2);
});

test("a payment goes on through others' mints, reloads and a reorg, and pays exactly once", async (t) => {
  const { account, page, visit } = await connected(t, { eth_sendTransaction: withOwnNonce });
  const [payee, stranger] = [addressNamed("payee"), addressNamed("stranger")];
  await fund(stranger);
  await mint(account, "1");
  await visit("tool=pay");
  await page.getByLabel("Amount in ETH").fill("0.16");
  await page.getByLabel("Recipient").fill(` ${payee.toUpperCase()} `);
  await submit(page, "Preview payment");
  await checkState(page, "pay");
  await mint(stranger, "0.01x3");
  await sendNext(page);
  await mine();
  await says(page, "#run-status", "Step 2 of 4 is next");

  await node.rpc("anvil_reorg", 1, []);
  await untilAbsent(page);
  await says(page, "#run-status", /A reorg took back what had been mined\. Step 1 of 4\. It was dropped/);
  await mint(stranger, "0.01x2");
  await sendNext(page);
  await mine();
  await sendNext(page);
  await page.reload();
  await mine();
  await says(page, "#run-status", "Step 3 of 4 is next. This plan has sent 0.1 ETH of 0.16 ETH so far.");
  await checkState(page, "midway");
  await page.goto("/workbench");
  await sendNext(page);
  await mine();
  await sendNext(page);
  await mine();
  await says(page, "#run-status", /^Done/);
  await says(page, "#held", "0.84 ETH");
  assert.deepEqual([worthOf(payee), worthOf(account), worthOf(stranger)], ["0.16", "0.84", "0.05"].map((ether) => parseEther(ether)));
});

test("a reorg that mines a payment's steps again under other ids is told, and never pays too much", async (t) => {
  const { account, page, visit, sends } = await connected(t);
  const stranger = addressNamed("early");
  await fund(stranger);
  /** Two of three steps are mined again after another's mint, whose Shape takes the id that the second step names. */
  async function payIntoReorg(payee, mintedTo) {
    await mint(account, "0.1");
    await visit(`action=pay&amount=0.06&to=${payee}&keep=${idsOf(account).slice(0, -1).join()}`);
    for (const next of [2, 3]) {
      await sendNext(page);
      await mine();
      await says(page, "#run-status", `Step ${next} of 3 is next`);
    }
    const gas = toHex(3_000_000);
    const [split, transfer] = sends().slice(-2).map(({ params: [transaction] }) => ({ ...transaction, gas }));
    const data = encodeFunctionData({ abi, functionName: "mintTo", args: [parseEther("0.01"), mintedTo] });
    const foreign = { from: stranger, to: node.shapes, data, value: toHex(parseEther("0.011")), gas };
    await node.rpc("anvil_reorg", 2, [[foreign, 0], [split, 0], [transfer, 1]]);
  }
  await payIntoReorg(addressNamed("paid"), stranger);
  await says(page, "#run-status", /A reorg took back.*mined, and reverted.*has sent 0 ETH of 0.06 ETH/);
  await carryOut(page);
  assert.deepEqual([worthOf(addressNamed("paid")), worthOf(stranger)], [parseEther("0.06"), parseEther("0.01")]);

  await payIntoReorg(addressNamed("unlucky"), account);
  await says(page, "#run-status", "names other Shapes than were previewed. Nothing more is sent.");
  await hasNoSendButton(page);
});

test("a change that is mined while the prompt is open uses up the nonce, or is told if the wallet picks its own", async (t) => {
  let sign = forward;
  const { account, page, visit } = await connected(t, {
    async eth_sendTransaction(transaction) {
      await sendElsewhere(account, "compose", [ids[0], ids.splice(1, sign === forward ? 4 : 5)]);
      await mine();
      return (await sign(transaction)) ?? Promise.reject({ code: -32003, message: "nonce too low" });
    },
  });
  const ids = await mint(account, "0.01x10");
  await visit(`ids=${ids[0]}&action=redeem`);
  await says(page, "#preview", "No check can prevent a change that is mined while your wallet's prompt is open");
  await page.locator("#send").click();
  await untilAbsent(page);
  await refused(page, `Shape #${ids[0]} has changed`);
  assert.equal(worthOf(account), parseEther("0.1"));
  await press(page, "Stop waiting");

  sign = withOwnNonce;
  await indexed();
  await visit(`ids=${ids[0]}&action=redeem`);
  await sendNext(page);
  await mine();
  await says(page, "#run-status", /^Mined\. Another transaction of this account came between .* may have moved other amounts/);
  assert.equal(await page.locator("#run-summary").textContent(), "");
});

test("a later step is refused once a Shape that the plan made has changed", async (t) => {
  const { account, page, visit } = await connected(t);
  const payee = addressNamed("modest");
  const [whole] = await mint(account, "0.1");
  const [spare] = await mint(account, "0.05");
  await visit(`action=pay&amount=0.05&to=${payee}&keep=${spare}`);
  await says(page, "#send", `Step 1 of 2: Split #${whole}`);
  await sendNext(page);
  await mine();
  const [, ...pieces] = idsOf(account);
  await says(page, "#run-send", "Send a new Shape of 0.05 ETH");
  await command(account, "compose", pieces[0], spare);
  await command(account, "redeem", pieces[1]);
  await refused(page, /a Shape that this plan made.* Stop here, look at this account's activity, and ask anew only for what is still left/);
  await press(page, "Stop here");
  await says(page, "#run-status", "Stopped. The steps that are marked done stay done. This plan has sent 0 ETH of 0.05 ETH");
  assert.equal(worthOf(payee), 0n);
});

test("off a dev chain, a step that makes ids needs a second block before the next is offered", async (t) => {
  const { account, page, visit } = await connected(t);
  await page.route("**/assets/workbench-page.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace("isDevChain ? 1 : 2", "2") });
  });
  await visit("action=mint&amount=0.05&complete=on");
  for (const next of [/^Step 2 of 2 is next/, /^Done/]) {
    await sendNext(page);
    await mine();
    await says(page, "#run-status", "Waiting for another block");
    await hasNoSendButton(page);
    await mine();
    await says(page, "#run-status", next);
  }
  assert.deepEqual(holdings(account).shapes.map(({ formation }) => formation), ["Complete"]);
});

test("a Safe's own hash is followed to the transaction that executes it", async (t) => {
  const { SharedAccount } = compile();
  const [owner] = await node.rpc("eth_accounts");
  const deployment = await forward({ from: owner, data: SharedAccount.bytecode });
  await mine();
  const { contractAddress: safe } = await node.rpc("eth_getTransactionReceipt", deployment);
  const safeHash = keccak256(toHex("a proposal"));
  const { page, visit, sends } = await connected(t, { eth_sendTransaction: () => safeHash }, safe);
  await indexed();
  await visit("action=mint&amount=1");
  await page.locator("#send").click();
  await says(page, "#run-status", "owners have executed it");
  const [{ to, value, data }] = sends()[0].params;
  await forward({ from: owner, to: safe, data: encodeFunctionData({ abi: SharedAccount.abi, functionName: "execute", args: [to, BigInt(value), data, safeHash] }) });
  await mine();
  await says(page, "#run-status", /^Done\.$/);
  assert.equal(idsOf(safe).length, 1);
});
