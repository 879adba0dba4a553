// Chromium, and what every page of the explorer must pass. SCREENSHOTS=DIR saves a picture of each page that is checked.

import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { eventually, run } from "./support.js";

/** The widths at which pages are checked, each with its colour scheme. */
export const SCREENS = [[1280, "light"], [390, "dark"]];

/** Chromium with its back/forward cache on, as people have it. Playwright turns that off unless told. */
export function launch() {
  const executablePath = process.env.CHROMIUM ?? run("sh", ["-c", "command -v chromium || command -v chromium-browser"]);
  const args = ["--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args, ignoreDefaultArgs: ["--disable-back-forward-cache"] });
}

/**
 * Gives the function that opens a page, which fails its test on any console error or request to another host.
 * With the option `mayBeRefused`, a request that fails is no such error.
 */
export const opener = (browser, baseURL) => async (t, { mayBeRefused, ...options } = {}) => {
  const context = await browser.newContext({ baseURL, ...options });
  await context.addInitScript(`addEventListener("pageshow", (event) => { window.lastShown = { id: Math.random(), persisted: event.persisted }; })`);
  const page = await context.newPage();
  const problems = [];
  page.on("console", (message) => {
    const isExpected = message.location().url.includes("nothing") || (mayBeRefused && message.text().startsWith("Failed to load resource"));
    if (message.type() === "error" && !isExpected) problems.push(message.text());
  });
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => {
    if (!/^(data:|http:\/\/127\.0\.0\.1)/.test(request.url())) problems.push(request.url());
  });
  t.after(() => context.close().then(() => assert.deepEqual(problems, [])));
  return page;
};

/**
 * Presses Back on a page from `opener`, and gives whether the earlier page came out of the back/forward cache.
 * Playwright's own `goBack` waits for a `load` event, which such a page never fires.
 */
export async function goBack(page) {
  const lastShown = () => page.evaluate("window.lastShown").catch(() => undefined);
  const left = await eventually(lastShown);
  await page.evaluate("setTimeout(() => history.back())");
  const shown = await eventually(async () => {
    const now = await lastShown();
    return now?.id !== left.id && now;
  });
  return shown.persisted;
}

/** The page, as it now stands, must be accessible and fit its screen. */
export async function checkPage(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ preload: false })");
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${page.viewportSize().width}.png`, fullPage: true });
  assert.deepEqual(violations.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].html}`), []);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than the screen`);
}

/** Whatever can be tapped must be 44 px wide and high. Only on a wide screen is a link within a sentence let off. */
export async function checkTargets(page, name) {
  const isWide = page.viewportSize().width > 800;
  const small = await page.locator("a[href], button, input, select, summary").evaluateAll((controls, isWide) => {
    const shown = controls.filter((control) => control.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
    const judged = shown.filter((control) => !(isWide && control.matches(":is(p, dd, h1, .what, .notice) a")));
    const boxes = judged.map((control) => [control.outerHTML.slice(0, 120), (control.closest("label") ?? control).getBoundingClientRect()]);
    return boxes.filter(([, box]) => Math.min(box.width, box.height) < 43.9).map(([markup, box]) => `${box.width} × ${box.height}: ${markup}`);
  }, isWide);
  assert.deepEqual(small, [], `${name} has targets under 44 px`);
}

/** Checks each page on each screen. The one called `missing` is a 404, and those called `refused…` are 400s. */
export async function checkPages(t, open, pages) {
  for (const [width, colorScheme] of SCREENS) {
    const page = await open(t, { viewport: { width, height: 800 }, colorScheme });
    for (const [name, path] of Object.entries(pages)) {
      const response = await page.goto(path);
      assert.equal(response.status(), name === "missing" ? 404 : name.startsWith("refused") ? 400 : 200, name);
      assert.match(response.headers()["content-security-policy"], /default-src 'none'/);
      await checkPage(page, name);
      await checkTargets(page, name);
    }
  }
}

/** Spares a test that only reads the time that the cards take to load. */
export async function withoutPictures(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await session.send("Network.setBlockedURLs", { urls: ["*.svg*"] });
  return page;
}

export const pictures = (page, within) => page.locator(`${within} img.card`).evaluateAll((images) => images.map((image) => image.getAttribute("src")));
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
