// The explorer in Chromium, against `shapes dev` with timed blocks. `explorer-live.test.js` has how its pages keep current.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { encodeFunctionData } from "viem";
import { SCREENS, checkPage, checkPages, checkTargets, goBack, launch, opener, pictures, press, withoutPictures } from "./pages.js";
import { binary, run, scratch } from "./support.js";
import { timedChain } from "./timed.js";

const [{ node, accounts, send, call, mint }, browser] = await Promise.all([timedChain(), launch()]);
after(() => browser.close().then(node.stop));
const open = opener(browser, node.webUrl);
const first = async (where) => (await node.graphql(`{ tokens(where: {${where}}, limit: 1) { items { id } } }`)).tokens.items[0].id;
const composed = await first("composeDepth: 3");
const child = await first("splitFromDenom: 2, originCount_gt: 1");
const dead = await first("live: false");
const texts = (page, selector) => page.locator(selector).allTextContents();
const idsOn = async (page, within) => (await texts(page, `${within} .cards .name > :first-child`)).map((id) => BigInt(id.slice(1)));
const follow = (page, within, name) => page.locator(within).getByRole("link", { name }).click();

test("every page is accessible, fits a phone and has targets of 44 px, in light and dark", async (t) => {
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
    siblings: "/tokens/88",
    past: `/holders/${accounts[1]}?block=20`,
    "refused-filter": "/activity?account=nothing&kind=nothing",
    "refused-block": "/holders?block=nothing",
    workbench: "/workbench",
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
    const { length } = items.filter((item) => item.formation === formation);
    assert.equal((await pictures(page, "#gallery")).length, length, formation);
    assert.match(await page.locator("#gallery .tally").textContent(), length ? new RegExp(`^${length} live Shape`) : /^No live Shape/);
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

test("after Back, a form shows the filter that is applied", async (t) => {
  const page = await open(t);
  for (const [path, label, applied, other] of [["/?formation=direct", "Formation", "direct", "black"], ["/activity", "Kind", "", "split"], ["/packs?state=claim", "State", "claim", "live"]]) {
    await page.goto(path);
    const before = await pictures(page, "main");
    await page.getByLabel(label).selectOption(other);
    await page.getByLabel("As of block").fill("50");
    await press(page, "Filter");
    await page.waitForURL(new RegExp(other));
    assert.equal(await goBack(page), true, "the page is not from the back/forward cache");
    assert.deepEqual([await page.getByLabel(label).inputValue(), await page.getByLabel("As of block").inputValue()], [applied, ""]);
    assert.deepEqual(await pictures(page, "main"), before);
  }
});

test("a typo in any filter is kept, with its error beside the form", async (t) => {
  const page = await withoutPictures(await open(t, { mayBeRefused: true }));
  const typo = '0x12"<b>';
  for (const [path, names] of [
    ["/", ["denomination", "ink", "formation", "holder"]],
    [`/holders/${accounts[1]}`, ["ink"]],
    ["/activity", ["kind", "token", "pack", "auction", "account"]],
    ["/packs", ["state", "holder", "contract"]],
    ["/auctions", ["state", "account", "contract"]],
  ]) {
    await page.goto(`${path}?${new URLSearchParams(names.map((name) => [name, typo]))}`);
    for (const name of names) {
      const field = page.locator(`main form [name=${name}]`);
      assert.equal(await field.inputValue(), typo, `${path} ${name}`);
      assert.ok(await page.locator(`main form #${await field.getAttribute("aria-describedby")}`).isVisible());
    }
    assert.equal(await page.locator("form:has(.error) ~ *").count(), 0, `${path} lists something all the same`);
  }
  await page.goto("/activity");
  await page.getByLabel("Shape", { exact: true }).fill("#79");
  await page.getByLabel("Account").fill("0x12");
  await press(page, "Filter");
  await page.getByRole("alert").getByText("Account: that is no address").waitFor();
  await page.getByLabel("Account").fill("");
  await press(page, "Filter");
  await page.getByText("2 events").waitFor();

  for (const [typed, error] of [["3o", /no block's number/], ["9,000,000", /block 9,000,000 is not indexed yet/i], ["0", /before the deployment/]]) {
    await page.goto("/tokens/30");
    await page.getByLabel("As of block").fill(typed);
    await press(page, "Show");
    assert.match(await page.locator("#as-of .error").textContent(), error);
    assert.deepEqual([await page.getByLabel("As of block").inputValue(), await page.locator("h1").textContent()], [typed, "Shape 30"]);
  }
  await page.goto("/search?q=pakc+1");
  assert.equal(await page.getByRole("searchbox").inputValue(), "pakc 1");
});

test("?block= gives that block on every page, states it, and is kept by links and forms", async (t) => {
  const page = await withoutPictures(await open(t, { javaScriptEnabled: false, mayBeRefused: true }));
  const { mintTxHash } = (await node.graphql("{ token(id: 30) { mintTxHash } }")).token;
  for (const [path, block, words] of [
    ["/", 20, /Live Shapes\s+56\s+Ever issued\s+80[^]*0.01 ETH\s+\d+[^]*56 live Shapes/],
    ["/tokens/30", 20, /Backing\s+0.05 ETH[^]*2 events/],
    ["/tokens/30/lineage", 20, /\b4 edges/],
    ["/tokens/30/records", 20, /Record 1 of[^]*4 Shapes/],
    [`/holders/${accounts[1]}`, 20, /Backing\s+0.5 ETH\s+Shapes\s+26[^]*26 live Shapes[^]*7 events/],
    ["/holders", 20, /4 holders/],
    ["/activity", 20, /21 events/],
    [`/tx/${mintTxHash}`, 20, /Live after block 14/],
    ["/packs", 47, /2 packs/],
    ["/packs/3", 48, /State\s+Live[^]*1 event/],
    ["/auctions", 54, /Leading bid 0.1 ETH/],
    ["/auctions/0", 54, /Leading bid\s+0.1 ETH[^]*left at block 54[^]*1 bid\b/],
    ["/tokens/94", 20, /issued only in block 37/],
    ["/auctions/0", 20, /no auction 0 in block 20/],
    [`/holders/${accounts[3]}`, 20, /held no Shapes at block 20/],
  ]) {
    await page.goto(`${path}?block=${block}`);
    const text = await page.locator("main").innerText();
    assert.match(text, new RegExp(`^As of block ${block}, made at`), path);
    assert.match(text, words, path);
    assert.ok((await texts(page, ".when")).every((when) => when.match(/ · block (\d+)$/)[1] <= block), `${path} has later history`);
    const links = await page.locator("a[href^='/']:not(#past a, [href='/workbench'], [href='/graphql'])").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    assert.deepEqual(links.filter((href) => !new RegExp(`[?&]block=${block}\\b`).test(href)), [], path);
    assert.equal(await page.locator(`form:not(:has([name=block][value="${block}"]))`).count(), 0, path);
  }

  await page.goto("/?block=20");
  const { tokens } = await node.graphql("{ tokens(block: 20, where: {live: true}, limit: 1000) { items { denomIndex } } }");
  assert.deepEqual((await texts(page, ".bars span")).map(Number), [0, 1, 2, 3, 4, 5, 6, 7, 8].map((rung) => tokens.items.filter((token) => token.denomIndex === rung).length));
  assert.match(await page.locator(".axis").innerText(), /block 20$/);
  await page.getByLabel("Formation").selectOption("Complete");
  await press(page, "Filter");
  assert.deepEqual(await idsOn(page, "#gallery"), [55n, 50n, 45n, 40n, 35n, 30n]);
  await page.getByLabel("As of block").fill(" #16 ");
  await press(page, "Show");
  assert.deepEqual(await idsOn(page, "#gallery"), [35n, 30n]);
  await page.getByRole("searchbox").fill("35");
  await press(page, "Search");
  assert.match(page.url(), /\/tokens\/35\?block=16$/);
  await follow(page, "#past", "See it as it is now");
  assert.match(page.url(), /\/tokens\/35$/);
  await page.goto("/workbench?block=16");
  assert.match(await page.locator("main").innerText(), /^This page is always of the newest block/);
});

test("the graph has each Shape once, with backing flowing downward, and a child's siblings", async (t) => {
  const page = await open(t);
  /** The height at which each Shape stands. */
  async function family(id) {
    await page.goto(`/tokens/${id}`);
    const labels = await page.locator(".family image ~ text").evaluateAll((all) => all.map((label) => [Number(label.textContent.slice(1)), label.getBoundingClientRect().y]));
    assert.equal(new Map(labels).size, labels.length, `Shape ${id} has a relative twice`);
    return new Map(labels);
  }
  const rows = (heights) => [...new Set(heights.values())].sort((a, b) => a - b).map((y) => [...heights.keys()].filter((id) => heights.get(id) === y).sort((a, b) => a - b));
  assert.deepEqual(rows(await family(88)), [[80], [82], [83], [88, 89, 90, 91, 92, 93], [95, 96, 97, 98], [94], [99, 100]]);
  assert.deepEqual(rows(await family(94)), [[82], [83], [88], [95, 96, 97, 98], [94], [99, 100]]);
  assert.deepEqual(rows(await family(99)).at(-1), [99, 100]);
});

test("a Shape's history shows that Shape, and the owner token began or ended", async (t) => {
  const page = await open(t);
  await page.goto("/tokens/79");
  const [own] = await pictures(page, ".hero");
  assert.deepEqual([await texts(page, "#history .subject"), await pictures(page, "#history")], [["#79", "#79"], [own, own]]);
  assert.match(await page.locator("#history li").last().textContent(), /#79, #30, #31, #32, #33, #34 and 44 more .* · block 14$/);

  await call(accounts[0], "redeem", [0n]);
  await page.goto("/activity?kind=ownerTokenMoved");
  assert.deepEqual(await texts(page, ".what"), ["ended with #0", "began with #0"]);
});

test("a large transaction has its results first, and every long list has pages both ways", async (t) => {
  const page = await withoutPictures(await open(t));
  const { ids } = await mint(accounts[6], "0.01", 100);
  const survivor = ids.at(-1);
  const composing = await call(accounts[6], "compose", [survivor, ids.slice(0, -1)]);
  const splitting = await call(accounts[6], "split", [survivor, Array(100).fill(0)]);
  /** Goes to the last page and back to the first, and gives what all of them held. */
  async function leaf(within, read) {
    const pages = [await read()];
    while (await page.locator(`${within} [rel=next]`).count()) {
      await follow(page, within, "Next");
      pages.push(await read());
    }
    for (const earlier of pages.slice(0, -1).reverse()) {
      await follow(page, within, "Previous");
      assert.deepEqual(await read(), earlier);
    }
    assert.ok(pages.length > 1 && !(await page.locator(`${within} [rel=prev]`).count()));
    return pages.flat();
  }
  const cardsIn = (within) => leaf(within, () => page.waitForLoadState("domcontentloaded").then(() => idsOn(page, within)));

  await page.goto(`/tx/${composing.hash}`);
  assert.deepEqual([(await idsOn(page, "main"))[0], await idsOn(page, "#result"), await cardsIn("#ended")], [survivor, [survivor], ids.slice(0, -1)]);
  await page.goto(`/tx/${splitting.hash}`);
  assert.deepEqual(await texts(page, ".tally"), ["1 to 48 of 100 Shapes", "1 event", "1 Shape"]);
  assert.deepEqual([await cardsIn("#result"), await idsOn(page, "#ended")], [splitting.result, [survivor]]);

  await page.goto(`/tokens/${survivor}/records`);
  assert.deepEqual(await cardsIn("main"), ids.slice(0, -1));
  await page.goto(`/tokens/${survivor}/lineage`);
  assert.deepEqual(await texts(page, ".tally"), ["1 to 100 of 199 edges"]);
  assert.equal(new Set(await leaf("main", () => page.waitForLoadState("domcontentloaded").then(() => texts(page, "tbody tr")))).size, 199);
  const { endCursor } = (await node.graphql(`{ lineage(id: ${survivor}, limit: 100) { pageInfo { endCursor } } }`)).lineage.pageInfo;
  await page.goto(`/tokens/${survivor}/lineage?after=${endCursor}`);
  assert.deepEqual(await texts(page, ".tally"), ["101 to 199 of 199 edges"]);
});

test("a link to a page has a preview, whose picture is the one that `shapes render` draws", async (t) => {
  const page = await open(t, { javaScriptEnabled: false });
  const tag = (name) => page.locator(`meta[property="og:${name}"]`).getAttribute("content");
  for (const [path, title, description, picture] of [
    ["/tokens/30?block=20", "Shape 30", /^As of block 20. A card that holds 0.05 ETH/, "30/image.png?block=20"],
    ["/packs/2", "Pack 2", /2 Shapes/, "12/image.png"],
    ["/auctions/0", "Auction 0", /^Running/, "4/image.png"],
    ["/holders", "Holders", /ETH/, "0/image.png"],
  ]) {
    await page.goto(path);
    assert.deepEqual([await tag("title"), await tag("url"), await tag("image")], [title, node.webUrl + path, `${node.webUrl}/tokens/${picture}`]);
    assert.match(await tag("description"), description);
  }
  const proxied = await fetch(`${node.webUrl}/tokens/30`, { headers: { "x-forwarded-host": "shapes.example", "x-forwarded-proto": "https" } });
  assert.ok((await proxied.text()).includes('content="https://shapes.example/tokens/30/image.png"'));

  const url = `${node.webUrl}/tokens/30/image.png`;
  const response = await fetch(url);
  const bytes = Buffer.from(await response.arrayBuffer());
  run(binary, ["render", "30", "--output", "30.png", "--rpc-url", node.rpcUrl]);
  assert.ok(response.headers.get("content-type") === "image/png" && bytes.equals(readFileSync(`${scratch}/30.png`)));
  assert.deepEqual([bytes.readUInt32BE(16), bytes.readUInt32BE(20)].map(String), [await tag("image:width"), await tag("image:height")]);
  const again = async (address) => (await fetch(address, { headers: { "if-none-match": response.headers.get("etag") } })).status;
  assert.deepEqual([await again(url), await again(`${url}?block=20`), await again(`${url}?block=2`)], [304, 200, 404]);
});

test("markup from the chain stays text", async (t) => {
  const page = await open(t);
  await page.goto("/tokens/30");
  const markup = "<img src=x onerror=alert(1)>";
  const data = encodeFunctionData({ abi: JSON.parse(run(binary, ["abi", "collection"])), functionName: "setMetadataCopy", args: [markup, markup, markup] });
  await send({ from: accounts[0], to: node.collection, data });
  await page.getByRole("heading", { name: `${markup}30` }).waitFor();
  assert.equal(await page.locator("h1 *, .lead *").count(), 0);
});

test("GraphiQL works without a network, can be read on a phone, and has a way back", async (t) => {
  for (const [width, colorScheme] of SCREENS) {
    const page = await open(t, { viewport: { width, height: 800 }, colorScheme });
    await page.goto("/graphql");
    await page.locator(".graphiql-execute-button").click();
    await page.locator(".result-window", { hasText: '"data"' }).waitFor();
    for (const pane of [".graphiql-query-editor", ".result-window"]) {
      const box = await page.locator(pane).boundingBox();
      assert.ok(box.width > 320 && box.height > 200, `${pane} is ${box.width} × ${box.height}`);
    }
    await checkPage(page, "graphiql");
    await checkTargets(page, "graphiql");
    await page.getByRole("link", { name: "Shapes explorer" }).click();
    await page.getByRole("heading", { name: "Cards that hold ETH" }).waitFor();
  }
});
