// Who the user is, and through which wallet. Only a press ever prompts a wallet or changes the account.

import { read } from "./chain.js";
import { DEV_CHAIN, accountsOf, chainOf, devChain, discover, isDeclined, pause } from "./wallets.js";
import { abridged, chainId, devNode, element, ether, holder, setText } from "./workbench-page.js";

/** @typedef {import("./wallets.js").Wallet} Wallet */
/** @typedef {{ key: string, account: string }} Choice */

const CHOICE = "shapes-account";

/** The wallets that have been found, by key. */
const found = new Map();
let choice = recall();
/** @type {() => void} */
let onChange = () => {};

/** Whether the page is about the user's own account. */
export const isMine = () => choice?.account === holder;
/** @returns {Wallet | undefined} */
export const wallet = () => found.get(choice?.key);

/**
 * A tab keeps its own choice, and a new tab starts with the newest.
 * @returns {Choice | undefined}
 */
function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(CHOICE) ?? localStorage.getItem(CHOICE) ?? "");
  } catch {
    return undefined;
  }
}

/** @param {Choice} chosen */
function remember(chosen) {
  choice = chosen;
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(CHOICE, JSON.stringify(chosen));
  } catch {
    // It is then asked for again on the next page.
  }
}

/**
 * The user's own workbench. An auction is anyone's to bid in, so that goes along.
 * @param {string} account
 */
function addressOf(account) {
  const auction = new URLSearchParams(location.search).get("auction");
  return `/workbench?${new URLSearchParams({ holder: account, ...(auction && { auction }) })}`;
}

/**
 * @param {string} key
 * @param {string} account
 */
function choose(key, account) {
  const wasOwn = !holder || isMine();
  remember({ key, account });
  if (wasOwn && !isMine()) return location.assign(addressOf(account));
  element("chooser").toggleAttribute("open", false);
  show();
}

function show() {
  if (!holder) return;
  const notice = element("not-yours");
  const [, why, link] = /** @type {HTMLElement[]} */ ([...notice.children]);
  notice.hidden = isMine();
  setText(why, `${choice ? `You are connected as ${abridged(choice.account)}` : "No account is connected here"}, so this page can only preview.`);
  link.hidden = !choice;
  if (choice) link.setAttribute("href", addressOf(choice.account));
  const through = wallet() ? `Sending through ${wallet()?.name}.` : "The wallet that you chose is not there. Unlock it, or connect another.";
  setText(element("connection"), isMine() ? through : "");
  showBalance();
  onChange();
}

/** The server reads no balances, so it is shown once there is a wallet to ask. */
export async function showBalance() {
  const { provider } = wallet() ?? found.get(DEV_CHAIN) ?? {};
  try {
    if (!provider || (await chainOf(provider)) !== chainId) throw new Error("there is no node of this chain to ask");
    const balance = BigInt(await read(provider, "eth_getBalance", holder, "latest"));
    setText(element("balance").lastElementChild, ether(balance, 4));
    element("balance").hidden = false;
  } catch {
    element("balance").hidden = true;
  }
}

/**
 * Follows a change that the user made in the wallet. The page stays on its account, and says whose that is.
 * @param {Wallet} changed
 * @param {string[]} accounts
 */
function followAccounts({ key }, accounts) {
  if (key !== choice?.key || !accounts[0]) return;
  remember({ key, account: accounts[0].toLowerCase() });
  show();
}

/** @param {Wallet} offered */
async function offerWallet(offered) {
  const { key, name, provider } = offered;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: `Connect ${name}` });
  button.addEventListener("click", async () => {
    try {
      const accounts = await accountsOf(provider);
      if (!accounts[0]) throw new Error("the wallet offers no account");
      choose(key, accounts.includes(holder) && !isMine() ? holder : accounts[0]);
    } catch (error) {
      setText(element("connection"), isDeclined(error) ? `You declined in ${name}.` : `${name} did not connect. Unlock it, and try again.`);
    }
  });
  element("wallets").append(button);
  found.set(key, offered);
  setText(element("connection"), "");
  provider.on?.("accountsChanged", (accounts) => followAccounts(offered, accounts));
  provider.on?.("chainChanged", show);
  show();
  if (key !== choice?.key) return;
  /** @type {string[]} */
  const accounts = await read(provider, "eth_accounts").catch(() => []);
  if (!accounts.some((account) => account.toLowerCase() === choice?.account)) followAccounts(offered, accounts);
}

/** @param {Wallet} node */
async function offerTestAccounts(node) {
  found.set(node.key, node);
  /** @type {string[]} */
  const accounts = await read(node.provider, "eth_accounts");
  const select = Object.assign(document.createElement("select"), { id: "test-account" });
  select.append(...accounts.map((account, index) => new Option(`${index}: ${abridged(account)}`, account, false, account === holder)));
  const field = Object.assign(document.createElement("div"), { className: "input" });
  field.append(Object.assign(document.createElement("label"), { htmlFor: select.id, textContent: "Test account" }), select);
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Use test account" });
  button.addEventListener("click", () => choose(node.key, select.value));
  element("wallets").prepend(field, button);
}

/** @param {() => void} changed Called whenever the account or the wallet may have changed. */
export function startAccount(changed) {
  onChange = changed;
  if (!holder && choice && !new URLSearchParams(location.search).get("holder")?.trim() && !document.querySelector(".refusal")) {
    const query = new URLSearchParams(location.search);
    query.set("holder", choice.account);
    return location.replace(`/workbench?${query}`);
  }
  discover(offerWallet);
  pause().then(() => {
    if (!holder && found.size === 0) setText(element("connection"), "No wallet was found in this browser, so you can only look.");
  });
  if (devNode) {
    const silence = "The dev chain does not answer, so its test accounts are not offered.";
    offerTestAccounts(devChain(devNode)).catch(() => setText(element("connection"), silence));
  }
  // The choice may have changed on a later page of this tab.
  addEventListener("pageshow", () => {
    choice = recall() ?? choice;
    show();
  });
  show();
}
