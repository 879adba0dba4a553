// Connects the workbench's page to a wallet.

import { explain, mined, send } from "./sending.js";
import { devChain, discover, pause } from "./wallets.js";

/** @typedef {import("./wallets.js").Wallet} Wallet */

const CHOICE = "shapes-wallet";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const { chain, node } = element("account").dataset;
const holder = new URLSearchParams(location.search).get("holder")?.trim().toLowerCase();
const sendButton = document.querySelector("button#send");

/** @type {Wallet | undefined} */
let chosen;

/** @param {Wallet} wallet */
function use(wallet) {
  chosen = wallet;
  element("connection").textContent = `Sending through ${wallet.name}.`;
}

/**
 * @param {Wallet} wallet
 * @param {string} account
 */
function connect(wallet, account) {
  sessionStorage.setItem(CHOICE, wallet.key);
  use(wallet);
  if (account.toLowerCase() !== holder) location.assign(`/workbench?holder=${encodeURIComponent(account)}`);
}

/** @param {Wallet} wallet */
function offerWallet(wallet) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: `Connect ${wallet.name}` });
  button.addEventListener("click", async () => {
    try {
      const [account] = await wallet.provider.request({ method: "eth_requestAccounts" });
      connect(wallet, account);
    } catch (error) {
      element("connection").textContent = await explain(error);
    }
  });
  element("wallets").append(button);
  if (sessionStorage.getItem(CHOICE) === wallet.key) use(wallet);
}

/** @param {Wallet} wallet */
async function offerTestAccounts(wallet) {
  /** @type {string[]} */
  const accounts = await wallet.provider.request({ method: "eth_accounts" });
  const select = Object.assign(document.createElement("select"), { id: "test-account" });
  const options = accounts.map((account, index) => new Option(`${index}: ${account.slice(0, 10)}…`, account, false, account === holder));
  select.append(...options);
  const label = Object.assign(document.createElement("label"), { htmlFor: select.id, textContent: "Test account" });
  const field = Object.assign(document.createElement("div"), { className: "field" });
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Use test account" });
  button.addEventListener("click", () => connect(wallet, select.value));
  field.append(label, select);
  element("wallets").prepend(field, button);
  if (!chosen && holder && accounts.includes(holder)) use(wallet);
}

/** @param {HTMLButtonElement} button */
async function sendPreviewed(button) {
  const outcome = element("outcome");
  if (!chosen) {
    outcome.textContent = "Connect a wallet first, under Account. If none is offered, this browser has none.";
    return;
  }
  button.disabled = true;
  try {
    outcome.textContent = `Waiting for ${chosen.name}…`;
    const hash = await send(chosen.provider, Number(chain), JSON.parse(button.dataset.request ?? ""));
    outcome.textContent = `Sent as ${hash}. Waiting for a block…`;
    const block = await mined(chosen.provider, hash);
    outcome.textContent = `Mined in block ${block}. Waiting for the index…`;
    while (!(Number(element("sync").dataset.block) >= block)) await pause();
    location.assign(`/tx/${encodeURIComponent(hash)}`);
  } catch (error) {
    outcome.textContent = await explain(error);
    button.disabled = false;
  }
}

discover(offerWallet);
if (node) {
  await offerTestAccounts(devChain(node)).catch(() => {
    element("connection").textContent ||= "The dev chain does not answer, so its test accounts are not offered.";
  });
}
if (sendButton instanceof HTMLButtonElement) {
  sendButton.hidden = false;
  sendButton.addEventListener("click", () => sendPreviewed(sendButton));
}
