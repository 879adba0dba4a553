// `--browser`: the binary sends through its page in Chromium, and a wallet that the dev chain signs for.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { encodeFunctionData, keccak256, parseEther, toHex } from "viem";
import { inject, testWallet } from "./injected.js";
import { compile } from "./solidity.js";
import { binary, dev, eventually, isolated, run, scratch } from "./support.js";

const { SharedAccount } = compile();
const node = await dev("--empty");
const executablePath = process.env.CHROMIUM ?? run("sh", ["-c", "command -v chromium || command -v chromium-browser"]);
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
after(() => browser.close().then(node.stop));
const [deployer] = await node.rpc("eth_accounts");
await node.rpc("anvil_autoImpersonateAccount", true);

const LINK = /(http:\/\/127\.0\.0\.1:\d+\/\?token=\w+)\W/;
const DECLINED = { code: 4001, message: "User rejected the request." };

const holdings = (account) => JSON.parse(run(binary, ["list", account, "--json", "--rpc-url", node.rpcUrl]));
const nonceOf = async (account) => Number(await node.rpc("eth_getTransactionCount", account, "pending"));
const sends = (wallet) => wallet.calls("eth_sendTransaction");
const addressNamed = (name) => keccak256(toHex(name)).slice(0, 42);

/** Gives a test an account, a state directory and a browser context of its own. */
async function setUp(t, methods = {}, account = addressNamed(t.name)) {
  await node.rpc("anvil_setBalance", account, toHex(parseEther("100")));
  t.after(() => node.rpc("evm_setAutomine", true));
  const env = { ...isolated.env, XDG_STATE_HOME: mkdtempSync(join(scratch, "state-")) };
  const wallet = testWallet(node.rpcUrl, account, methods);
  const context = await browser.newContext({ viewport: { width: 390, height: 800 } });
  await inject(context, wallet);
  const problems = [];
  context.on("weberror", (problem) => problems.push(problem.error().message));
  t.after(() => context.close().then(() => assert.deepEqual(problems, [])));

  /** Starts a command, and opens its page if it prints a link before it ends. */
  async function start(...args) {
    const flags = ["--yes", "--json", "--browser", "--browser-disable-open", "--browser-port", "0", "--rpc-url", node.rpcUrl];
    const child = spawn(binary, [...args, ...flags], { ...isolated, env, stdio: ["ignore", "pipe", "pipe"] });
    t.after(() => child.kill());
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].on("data", (chunk) => {
        output[stream] += chunk;
      });
    }
    const ended = once(child, "close").then(([code]) => ({ code, ...output }));
    const hasEnded = () => child.exitCode !== null;
    await eventually(() => LINK.test(output.stderr) || hasEnded());
    const page = await context.newPage();
    // A command that needs nothing from the wallet may close its server before the page has loaded.
    if (!hasEnded()) await page.goto(output.stderr.match(LINK)[1]).catch(() => eventually(hasEnded));
    return { page, ended };
  }
  const command = async (...args) => (await start(...args)).ended;
  return { account, wallet, context, env, start, command };
}

/** The hashes in the output of a command that succeeded. */
function hashes({ code, stdout, stderr }) {
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).transactions.map(({ hash }) => hash);
}

function assertFailed({ code, stderr }, pattern) {
  assert.equal(code, 1, stderr);
  assert.match(stderr, pattern);
}

/** Waits until the page has learnt the nonce of the wallet's transaction, and gives that transaction. */
const waitingTransaction = (wallet) => eventually(() => wallet.calls("eth_getTransactionByHash")[0]?.result);

/** Sends another transaction at the nonce of a waiting one, with twice its fees, and mines it. */
async function replace({ from, nonce, maxFeePerGas, maxPriorityFeePerGas }, fields) {
  const double = (fee) => toHex(2n * BigInt(fee));
  const fees = { maxFeePerGas: double(maxFeePerGas), maxPriorityFeePerGas: double(maxPriorityFeePerGas) };
  const hash = await node.rpc("eth_sendTransaction", { from, nonce, ...fees, ...fields });
  assert.ok(hash, "the node refused the replacement");
  await node.rpc("evm_mine");
  return hash;
}

test("a mint goes through the wallet, on a page that is accessible and fits a phone", async (t) => {
  const { account, wallet, start } = await setUp(t);
  const { page, ended } = await start("mint", "1");
  assert.deepEqual(hashes(await ended), sends(wallet).map(({ result }) => result));
  assert.equal(holdings(account).shapes.length, 1);

  await page.locator("#status", { hasText: "has ended" }).waitFor();
  assert.match(await page.locator("#description").textContent(), /mint/i);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ preload: false })");
  assert.deepEqual(violations.map(({ id, nodes }) => `${id} at ${nodes[0].html}`), []);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
});

test("a payment of several transactions asks once for each, though two tabs are open", async (t) => {
  const { account, wallet, context, env, start } = await setUp(t);
  const payee = addressNamed("payee");
  run(binary, ["mint", "1", "--unlocked", "--from", account, "--yes", "--rpc-url", node.rpcUrl], { env });
  const second = await context.newPage();
  const { page, ended } = await start("pay", "0.17", "--to", payee);
  await second.goto(page.url());
  const mined = hashes(await ended);
  assert.ok(mined.length > 1);
  assert.deepEqual(mined, sends(wallet).map(({ result }) => result));
  assert.equal(BigInt(holdings(payee).backingWei), parseEther("0.17"));
  assert.equal(BigInt(holdings(account).backingWei), parseEther("0.83"));
});

test("a pack is made in stages, sold and collected through two wallets", async (t) => {
  const [seller, buyer] = [await setUp(t), await setUp(t, {}, addressNamed("buyer"))];
  async function send({ wallet, command }, ...args) {
    const earlier = sends(wallet).length;
    const ended = await command(...args);
    assert.deepEqual(hashes(ended), sends(wallet).slice(earlier).map(({ result }) => result));
    return JSON.parse(ended.stdout);
  }
  const { packId, transactions } = await send(seller, "pack", "create", "--mint", "0.01x5", "--gas-cap", "900000");
  assert.ok(transactions.length > 1);
  const { auctionId } = await send(seller, "auction", "create", packId, "--pack", "--duration", "1h");
  await send(buyer, "auction", "bid", auctionId, "0.1", "--mint");
  await node.rpc("evm_increaseTime", 3_600);
  await node.rpc("evm_mine");
  await send(buyer, "auction", "collect");
  await send(buyer, "pack", "open", packId);
  await send(seller, "auction", "collect");
  assert.equal(BigInt(holdings(buyer.account).backingWei), parseEther("0.05"));
  assert.equal(BigInt(holdings(seller.account).backingWei), parseEther("0.1"));
});

test("of several wallets, only the chosen one is asked", async (t) => {
  const { wallet, context, start } = await setUp(t);
  const other = testWallet(node.rpcUrl, deployer);
  await inject(context, other, "Other");
  const { page, ended } = await start("mint", "1");
  await page.getByRole("button", { name: "Use Pocket" }).click();
  assert.deepEqual(hashes(await ended), [sends(wallet)[0].result]);
  assert.deepEqual(other.calls("eth_requestAccounts"), []);
});

test("a refusal sends nothing, even when the wallet wraps it, and a rerun mints once", async (t) => {
  const refusals = [DECLINED, { code: -32603, message: "Internal error", data: { originalError: DECLINED } }];
  const { account, command } = await setUp(t, {
    eth_sendTransaction: (transaction) => (refusals.length > 0 ? Promise.reject(refusals.shift()) : node.rpc("eth_sendTransaction", transaction)),
  });
  assertFailed(await command("mint", "1"), /declined/);
  assertFailed(await command("mint", "1"), /declined/);
  assert.equal(await nonceOf(account), 0);
  assert.equal(hashes(await command("mint", "1")).length, 1);
  assert.equal(holdings(account).shapes.length, 1);
});

test("a speed-up in the wallet is followed to its new hash", async (t) => {
  const { account, wallet, start } = await setUp(t);
  await node.rpc("evm_setAutomine", false);
  const { ended } = await start("mint", "1");
  const slow = await waitingTransaction(wallet);
  const faster = await replace(slow, { to: slow.to, value: slow.value, data: slow.input, gas: slow.gas });
  assert.deepEqual(hashes(await ended), [faster]);
  assert.equal(sends(wallet).length, 1);
  assert.equal(holdings(account).shapes.length, 1);
});

test("a cancel in the wallet is reported as a replacement", async (t) => {
  const { account, wallet, start } = await setUp(t);
  await node.rpc("evm_setAutomine", false);
  const { ended } = await start("mint", "1");
  await replace(await waitingTransaction(wallet), { to: account, gas: toHex(21_000) });
  assertFailed(await ended, /replaced/);
  assert.equal(sends(wallet).length, 1);
  assert.equal(holdings(account).shapes.length, 0);
});

test("an outcome unknown at the timeout is finished by a rerun, which does not ask again", async (t) => {
  const { account, wallet, command } = await setUp(t);
  await node.rpc("evm_setAutomine", false);
  const { code, stdout, stderr } = await command("mint", "1", "--timeout", "10");
  assert.equal(code, 3, stderr);
  const [{ result: hash }] = sends(wallet);
  assert.ok((stdout + stderr).includes(hash), stderr);
  await node.rpc("evm_setAutomine", true);
  assert.deepEqual(hashes(await command("mint", "1")), [hash]);
  assert.equal(sends(wallet).length, 1);
  assert.equal(holdings(account).shapes.length, 1);
});

test("a wallet on another chain is asked once to switch, and sends only if it does", async (t) => {
  let chainId = "0x1";
  let agrees = false;
  const { account, wallet, command } = await setUp(t, {
    eth_chainId: () => chainId,
    wallet_switchEthereumChain(wanted) {
      if (!agrees) throw { code: 4902, message: "Unrecognized chain" };
      chainId = wanted.chainId;
      return null;
    },
  });
  assertFailed(await command("mint", "1"), /on chain 1 and did not switch to chain 31337/);
  assert.deepEqual([wallet.calls("wallet_switchEthereumChain").length, sends(wallet).length], [1, 0]);
  agrees = true;
  assert.equal(hashes(await command("mint", "1")).length, 1);
  assert.deepEqual([wallet.calls("wallet_switchEthereumChain").length, sends(wallet).length], [2, 1]);
  assert.equal(holdings(account).shapes.length, 1);
});

test("a wallet without the account of --from is not asked to send", async (t) => {
  const { account, wallet, command } = await setUp(t);
  assertFailed(await command("mint", "1", "--from", deployer), new RegExp(`${account}, not ${deployer}`, "i"));
  assert.deepEqual(sends(wallet), []);
});

test("a wallet may choose its own nonce and fees", async (t) => {
  const { account, wallet, command } = await setUp(t, {
    async eth_sendTransaction({ from, to, value, data, input }) {
      // Something else takes the nonce that the command asked for.
      await node.rpc("eth_sendTransaction", { from, to: from });
      return node.rpc("eth_sendTransaction", { from, to, value, data: data ?? input, gasPrice: toHex(7_000_000_000) });
    },
  });
  assert.deepEqual(hashes(await command("mint", "1")), [sends(wallet)[0].result]);
  assert.deepEqual([sends(wallet).length, await nonceOf(account), holdings(account).shapes.length], [1, 2, 1]);
});

test("a Safe's own hash is followed to the transaction that executes it", async (t) => {
  const deployment = await node.rpc("eth_sendTransaction", { from: deployer, data: SharedAccount.bytecode });
  const { contractAddress: safe } = await node.rpc("eth_getTransactionReceipt", deployment);
  const safeHash = keccak256(toHex("a proposal"));
  const { wallet, start } = await setUp(t, { eth_sendTransaction: () => safeHash }, safe);
  const { ended } = await start("mint", "1");

  // A Safe's owners execute a proposal some blocks after it was made.
  await eventually(() => wallet.calls("eth_getTransactionByHash").length > 0);
  await node.rpc("anvil_mine", "0x3");
  const [{ to, value, data, input }] = sends(wallet)[0].params;
  const call = encodeFunctionData({ abi: SharedAccount.abi, functionName: "execute", args: [to, BigInt(value), data ?? input, safeHash] });
  const executed = await node.rpc("eth_sendTransaction", { from: deployer, to: safe, data: call });

  assert.deepEqual(hashes(await ended), [executed]);
  assert.equal(sends(wallet).length, 1);
  assert.equal(holdings(safe).shapes.length, 1);
});
