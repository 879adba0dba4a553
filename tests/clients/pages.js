// Chromium, and what every page of the explorer must pass. SCREENSHOTS=DIR saves a picture of each page that is checked.

import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { run } from "./support.js";

export function launch() {
  const executablePath = process.env.CHROMIUM ?? run("sh", ["-c", "command -v chromium || command -v chromium-browser"]);
  return chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
}

/** Gives the function that opens a page, which fails its test on any console error or request to another host. */
export const opener = (browser, baseURL) => async (t, options) => {
  const context = await browser.newContext({ baseURL, ...options });
  const page = await context.newPage();
  const problems = [];
  page.on("console", (message) => {
    if (message.type() === "error" && !message.location().url.includes("nothing")) problems.push(message.text());
  });
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => {
    if (!/^(data:|http:\/\/127\.0\.0\.1)/.test(request.url())) problems.push(request.url());
  });
  t.after(() => context.close().then(() => assert.deepEqual(problems, [])));
  return page;
};

/** Each page must be accessible and fit its screen, wide in light and narrow in dark. The one called `missing` is a 404. */
export async function checkPages(t, open, pages) {
  for (const [width, colorScheme] of [[1280, "light"], [375, "dark"]]) {
    const page = await open(t, { viewport: { width, height: 800 }, colorScheme });
    for (const [name, path] of Object.entries(pages)) {
      const response = await page.goto(path);
      assert.equal(response.status(), name === "missing" ? 404 : 200, name);
      assert.match(response.headers()["content-security-policy"], /default-src 'none'/);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run({ preload: false })");
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
      assert.deepEqual(violations.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].html}`), []);
      assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than the screen`);
    }
  }
}

export const pictures = (page, within) => page.locator(`${within} img.card`).evaluateAll((images) => images.map((image) => image.getAttribute("src")));
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
