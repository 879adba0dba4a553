// The signing page: it picks a wallet, shows what the command says, and forwards the command's requests.

import { poll } from "./command.js";
import { forward, prompts } from "./forwarding.js";
import { INJECTED, discover, pause } from "./wallets.js";

/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {import("./command.js").Request} Request */
/** @typedef {import("./command.js").View} View */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const chainId = Number(element("chain").textContent);

/** @type {Wallet[]} */
let wallets = [];
/** @type {Wallet | undefined} */
let chosen;
/** @type {Request | null} */
let request = null;
/** The ids of the requests that this tab has taken up. None is taken up twice. */
const forwarded = new Set();
/** The latest word on the wallet. */
let news = "";
/** Why the command is gone, once it is. */
let ending = "";

function showStatus() {
  const isAbandoned = [...prompts].some((id) => ending || id !== request?.id);
  const warning = isAbandoned ? "Your wallet still has a transaction that the command no longer waits for. Reject it there." : "";
  const closing = ending && !isAbandoned ? "You can close this page." : "";
  const text = [isAbandoned ? "" : news, ending, warning, closing].filter(Boolean).join(" ");
  // A screen reader would repeat a status that is set anew.
  if (text && element("status").textContent !== text) element("status").textContent = text;
}

/** @param {string} text */
function say(text) {
  news = text;
  showStatus();
}

function forwardRequest() {
  if (ending || !chosen || !request || forwarded.has(request.id)) return;
  forwarded.add(request.id);
  forward(chosen, chainId, request, say);
}

/** @param {Wallet} wallet */
function choose(wallet) {
  chosen = wallet;
  say(`Using ${wallet.name}.`);
  forwardRequest();
}

/** @param {Wallet} wallet */
function buttonFor(wallet) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: `Use ${wallet.name}` });
  button.addEventListener("click", () => choose(wallet));
  return button;
}

function offerWallets() {
  if (ending) return;
  element("wallets").replaceChildren(...(wallets.length > 1 ? wallets.map(buttonFor) : []));
  if (chosen) return;
  if (wallets.length === 1) choose(wallets[0]);
  else if (wallets.length > 1) say("This browser has several wallets. Choose one.");
  else say("No wallet was found in this browser. Enable one and reload, or open this link in a browser that has one.");
}

/** @param {Wallet} wallet */
function addWallet(wallet) {
  // A wallet that announces itself late is usually the one that was already seen as `window.ethereum`.
  wallets = [...wallets.filter(({ key }) => key !== INJECTED), wallet];
  // The pause lets other wallets announce themselves, so that the quickest is not taken for the only one.
  pause().then(offerWallets);
}

/** @param {View} view */
function show(view) {
  for (const line of view.progress) {
    element("history").hidden = false;
    element("progress").append(Object.assign(document.createElement("li"), { textContent: line }));
  }
  if (view.request?.kind === "send") {
    element("request").hidden = false;
    element("description").textContent = view.request.description;
  }
  showStatus();
}

/** Follows the command while it runs, and says how it went away. */
async function follow() {
  let version;
  for (;;) {
    const view = await poll(version, element("progress").childElementCount);
    if (!view) return "The command no longer answers. Look in your terminal.";
    version = view.version;
    request = view.request;
    show(view);
    if (view.ended) return "The command has ended. Its result is in your terminal.";
    forwardRequest();
  }
}

discover(addWallet);
pause().then(offerWallets);
ending = await follow();
element("wallets").replaceChildren();
showStatus();
