// What the workbench's tests share. Blocks come only when a test mines one, so a transaction waits as it does on Ethereum.

import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeFunctionData, keccak256, parseEther, toHex } from "viem";
import { inject, testWallet } from "./injected.js";
import { SCREENS, checkPage, checkTargets, launch, opener, press } from "./pages.js";
import { abi, binary, dev, eventually, run } from "./support.js";

export const node = await dev();
const browser = await launch();
after(() => browser.close().then(node.stop));
export const open = opener(browser, node.webUrl);
await node.rpc("anvil_autoImpersonateAccount", true);
await node.rpc("evm_setAutomine", false);

export const mine = () => node.rpc("evm_mine");
export const indexed = () => node.graphql("{ __typename }");
export const addressNamed = (name) => keccak256(toHex(name)).slice(0, 42);
export const fund = (account, ether = "1000") => node.rpc("anvil_setBalance", account, toHex(parseEther(ether)));
export const holdings = (account) => JSON.parse(run(binary, ["list", account, "--json", "--rpc-url", node.rpcUrl]));
export const idsOf = (account) => holdings(account).shapes.map(({ id }) => id);
export const worthOf = (account) => BigInt(holdings(account).backingWei);

/** Runs a command of the wallet to its end, and waits for the index. */
export async function command(account, ...args) {
  await node.rpc("evm_setAutomine", true);
  try {
    return JSON.parse(run(binary, [...args, "--unlocked", "--from", account, "--yes", "--json", "--rpc-url", node.rpcUrl]));
  } finally {
    await node.rpc("evm_setAutomine", false);
    await indexed();
  }
}

export const mint = async (account, amounts) => (await command(account, "mint", amounts)).shapes.map(({ id }) => id);

/** Puts a call to Shapes in the pool, as another program would. */
export async function sendElsewhere(from, functionName, args) {
  const hash = await node.rpc("eth_sendTransaction", { from, to: node.shapes, data: encodeFunctionData({ abi, functionName, args }) });
  assert.ok(hash, `the node refused ${functionName}`);
}

/** A page whose wallet is connected, with an account of the test's own. `methods` replaces the wallet's answers. */
export async function connected(t, methods = {}, account = addressNamed(t.name)) {
  await fund(account);
  const wallet = testWallet(node.rpcUrl, account, methods);
  const page = await open(t, { viewport: { width: 1280, height: 800 } });
  t.after(() => node.rpc("anvil_dropAllTransactions"));
  await inject(page.context(), wallet);
  await page.goto("/workbench");
  await press(page, "Connect Pocket");
  await says(page, "#connection", "Sending through Pocket.");
  const visit = (query, tab = page) => tab.goto(`/workbench?holder=${account}&${query}`);
  return { account, wallet, page, visit, sends: () => wallet.calls("eth_sendTransaction") };
}

export async function says(page, selector, text) {
  try {
    await page.locator(selector, { hasText: text }).waitFor();
  } catch {
    assert.fail(`${selector} does not say ${text}. The page has: ${await page.locator("main").innerText()}`);
  }
}

/** Presses a button that submits the form, and waits until the next page is ready. */
export async function submit(page, name) {
  await Promise.all([page.waitForEvent("load"), press(page, name)]);
}

export async function tick(page, ids) {
  for (const id of ids) await page.locator(`input[name=ids][value="${id}"]`).check();
}

export const ticked = (page) => page.locator("input[name=ids]:checked").evaluateAll((inputs) => inputs.map(({ value }) => value).sort());

export const forward = (transaction) => node.rpc("eth_sendTransaction", transaction);
/** As wallets do that keep their own count. */
export const withOwnNonce = (transaction) => forward({ ...transaction, nonce: undefined });
export const hasNoSendButton = async (page) => assert.equal(await page.evaluate("[...document.querySelectorAll('#send, #run-send')].some((it) => it.checkVisibility())"), false);

/** A transaction that the node does not show is given up only after some blocks. */
export const untilAbsent = (page) =>
  eventually(async () => {
    if (await page.locator("#run-send", { hasText: "Send again" }).isVisible()) return true;
    await mine();
    await sleep(200);
    return false;
  });

const sendButton = (page) => page.locator(":is(#send, #run-send):visible");

/** Sends the next step, and leaves it in the pool. */
export async function sendNext(page) {
  await sendButton(page).click();
  await says(page, "#run-status", /Sent as 0x.*Waiting for a block/);
}

/** Sends and mines every step that is left. Gives what each button said. */
export async function carryOut(page) {
  const labels = [];
  const ending = page.locator("#run-status:visible", { hasText: /^Done/ });
  for (;;) {
    await sendButton(page).or(ending).waitFor();
    if (await ending.isVisible()) break;
    labels.push(await sendButton(page).textContent());
    await sendNext(page);
    await mine();
  }
  await page.locator("#bench").waitFor();
  return labels;
}

/** Presses Send, which must be refused in view and with the focus. */
export async function refused(page, text) {
  await sendButton(page).click();
  await says(page, ".refusal:focus", text);
  await isInView(page, ".refusal:focus");
}

export const isInView = (page, selector) =>
  eventually(() =>
    page.locator(selector).evaluate((element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top >= 0 && bottom <= element.ownerDocument.defaultView.innerHeight;
    }),
  );

/** The state that the page is in must be accessible on each screen, with targets of 44 pixels. */
export async function checkState(page, name) {
  for (const [width, colorScheme] of SCREENS.toReversed()) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await checkPage(page, `workbench-${name}`);
    await checkTargets(page, `workbench-${name}`);
  }
}
