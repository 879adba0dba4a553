// Open pages follow the index as a whole, or say that they are old. In Chromium, with timed blocks.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { checkPage, goBack, launch, opener } from "./pages.js";
import { eventually } from "./support.js";
import { timedChain } from "./timed.js";

const [{ node, accounts, call, mint }, browser] = await Promise.all([timedChain(), launch()]);
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const holder = accounts[5];
const says = (page, words) => page.locator("#sync", { hasText: words }).waitFor();
const reaches = (page, block) => eventually(async () => Number(await page.locator("#sync").getAttribute("data-block")) >= block);

async function opened(t, path, options) {
  const page = await open(t, options);
  await page.goto(path);
  return page;
}

/** Headless Chromium shows every tab, so the page is only told that it is hidden. */
const setHidden = (page, isHidden) =>
  page.evaluate(`Object.defineProperty(document, "hidden", { value: ${isHidden}, configurable: true }); document.dispatchEvent(new Event("visibilitychange"))`);

/** Stops the timer for the rest of a test. */
async function stopMining(t) {
  await node.rpc("evm_setIntervalMining", 0);
  t.after(() => node.rpc("evm_setIntervalMining", 1));
  await node.graphql("{ __typename }");
}

/** Once the page has the index's version, all of it must be what the server would send anew. Call it while no blocks come. */
async function assertCurrent(page) {
  const markup = await (await fetch(page.url())).text();
  const [, version] = markup.match(/data-version="(\w+)"/);
  await page.locator(`#sync[data-version="${version}"]`).waitFor();
  const [shown, fresh] = await page.locator("html").evaluate((html, markup) => {
    const fresh = html.cloneNode();
    fresh.innerHTML = markup;
    const describe = (element) => [element.nodeName, ...[...element.attributes].map(({ name, value }) => `${name}=${value}`).sort()].join(" ");
    const contentOf = (root) => {
      const main = root.querySelector("main").cloneNode(true);
      for (const countdown of main.querySelectorAll(".countdown")) countdown.remove();
      return [root.querySelector("title").textContent, main.textContent, ...[...main.querySelectorAll("*")].map(describe)];
    };
    return [contentOf(html), contentOf(fresh)];
  }, markup);
  assert.deepEqual(shown, fresh, page.url());
}

test("the feed goes on after a link in it, Back and a mint", async (t) => {
  const page = await opened(t, "/");
  await page.locator("#recent li a").first().click();
  await page.waitForURL(/tokens/);
  assert.equal(await goBack(page), true, "the page is not from the back/forward cache");
  const { ids } = await mint(holder, "1");
  await page.locator("#recent li").first().getByRole("link", { name: `#${ids[0]}` }).waitFor();
  await says(page, /^Live/);
  await checkPage(page, "followed");
});

test("all of every page follows a mint and a decompose, and no part is ever of another block", async (t) => {
  const { ids } = await mint(holder, "0.01", 5);
  await call(holder, "compose", [ids[0], ids.slice(1)]);
  const paths = ["/", `/tokens/${ids[0]}`, `/tokens/${ids[0]}/lineage`, `/tokens/${ids[0]}/records`, `/holders/${holder}`, "/holders", "/activity", "/auctions/0"];
  const pages = await Promise.all(paths.map((path) => opened(t, path, { mayBeRefused: true })));
  const [home, token, , records] = pages;
  await home.evaluate(`
    window.seen = [];
    const number = (selector) => document.querySelector(selector).textContent.match(/(\\d+)( live Shapes)?$/)[1];
    const bars = () => [...document.querySelectorAll(".bars span")].reduce((sum, bar) => sum + Number(bar.textContent), 0);
    const look = () => seen.push([document.getElementById("sync").dataset.block, number(".axis"), number("#totals div:nth-child(2) dd"), number("#gallery .tally"), String(bars())]);
    new MutationObserver(look).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true })`);
  assert.match(await token.locator(".traits").innerText(), /^Backing\s+0.05 ETH/);

  await mint(holder, "5");
  await reaches(home, (await call(holder, "decompose", [ids[0]])).block);
  await stopMining(t);
  for (const page of pages) await assertCurrent(page);
  assert.match(await token.locator(".traits").innerText(), /^Backing\s+0.01 ETH/);
  assert.match(await records.locator("main").innerText(), /has 0 compose records/);
  const seen = await home.evaluate("seen");
  assert.ok(seen.length > 0);
  for (const [header, chart, supply, gallery, bars] of seen) assert.deepEqual([chart, gallery, bars], [header, supply, supply]);
});

test("a page keeps its focus and a half-filled form as it follows", async (t) => {
  const page = await opened(t, "/");
  const focused = () => page.evaluate("document.activeElement.getAttribute('href') ?? document.activeElement.nodeName");
  const listed = ({ ids }) => page.locator("#gallery").getByRole("link", { name: `#${ids[0]} ` }).waitFor();
  await page.getByLabel("Ink").selectOption("Murk");
  await page.getByRole("searchbox").fill("pack");
  await page.getByLabel("Holder").pressSequentially("0x12");
  await listed(await mint(holder, "0.1"));
  await page.keyboard.type("34");
  assert.deepEqual(await Promise.all([page.getByLabel("Ink"), page.getByRole("searchbox"), page.getByLabel("Holder")].map((field) => field.inputValue())), ["murk", "pack", "0x1234"]);

  await page.locator("#recent li a").first().focus();
  const link = await focused();
  await listed(await mint(holder, "0.1"));
  assert.equal(await focused(), link);
  for (let row = 0; row < 4; row += 1) await mint(holder, "0.1");
  await listed(await mint(holder, "0.1"));
  assert.equal(await focused(), "OL", "the focus has left the feed with its row");
});

test("a hidden page says that it is old, and then follows a reorg at the same height", async (t) => {
  await stopMining(t);
  const before = await node.rpc("evm_snapshot");
  const first = await mint(holder, "1", 2);
  const [kept, lost, transaction] = await Promise.all([`/tokens/${first.ids[0]}`, `/tokens/${first.ids[1]}`, `/tx/${first.hash}`].map((path) => opened(t, path, { mayBeRefused: true })));
  await setHidden(kept, true);
  await says(kept, "may be out of date");

  await node.rpc("evm_revert", before);
  assert.equal((await mint(holder, "5")).block, first.block);
  await eventually(async () => (await node.graphql(`{ token(id: ${first.ids[1]}) { id } }`)).token === null);
  await lost.getByText(`Shape ${first.ids[1]} has never been issued`).waitFor();
  await transaction.getByRole("heading", { name: "Not found" }).waitFor();
  assert.match(await kept.locator(".traits").innerText(), /^Backing\s+1 ETH/);
  await setHidden(kept, false);
  await assertCurrent(kept);
  assert.match(await kept.locator(".traits").innerText(), /^Backing\s+5 ETH/);

  await mint(holder, "0.5");
  await lost.getByRole("heading", { name: `Shape ${first.ids[1]}` }).waitFor();
});

test("a page is not made again while nothing changes, and a workbench's preview never is", async (t) => {
  await stopMining(t);
  const [page, workbench] = await Promise.all([opened(t, "/holders"), opened(t, `/workbench?holder=${holder}&action=mint&amount=1`)]);
  const asked = [];
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  workbench.on("request", (request) => request.url().includes("action=") && asked.push("/workbench"));
  await eventually(() => asked.length >= 2);
  assert.deepEqual([...new Set(asked)], ["/live"]);
  const { block } = await mint(holder, "1");
  await Promise.all([reaches(page, block), reaches(workbench, block)]);
  assert.deepEqual([...new Set(asked)], ["/live", "/holders"]);
});

test("a page says so while the server is paused, and when it has gone", async (t) => {
  const page = await opened(t, "/", { mayBeRefused: true, viewport: { width: 390, height: 800 } });
  await page.locator("footer").scrollIntoViewIfNeeded();
  t.after(() => node.signal("SIGCONT"));
  node.signal("SIGSTOP");
  await says(page, /^The server does not answer. It was last seen at block \d+. What is shown may be out of date.$/);
  assert.equal((await page.locator("#sync").boundingBox()).y, 0, "the notice is off the screen");
  await checkPage(page, "paused");

  node.signal("SIGCONT");
  await says(page, /^Live/);
  await node.stop();
  await says(page, "The server does not answer");
});
