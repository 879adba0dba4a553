// Keeps the account's totals and the form's lists up to date. The form stays if it has a preview, or the user is at it.

import { showBalance } from "./account.js";
import { bench, isEdited } from "./bench.js";
import { element, holder } from "./workbench-page.js";

const hasPreview = new URLSearchParams(location.search).has("action");
/** Where the form is to be had anew, unless it has a preview. */
let formAddress = hasPreview ? undefined : location.href;
/** The form as the server drew it. */
let drawn = holder ? bench().innerHTML : "";
let version = element("sync").dataset.version;

const isFormInUse = () => !formAddress || isEdited() || bench().contains(document.activeElement);

/**
 * Shows the account anew, and gives true, if the index has reached a block.
 * @param {number} block
 * @param {string} [nextForm] The address of a form that is to take the place of this one.
 */
export async function showHoldings(block, nextForm) {
  const address = nextForm ?? formAddress ?? `/workbench?holder=${holder}`;
  const text = await fetch(address).then((response) => response.text()).catch(() => "");
  const page = new DOMParser().parseFromString(text, "text/html");
  const [held, form] = [page.getElementById("held"), page.getElementById("bench")];
  if (!held || !form || Number(form.dataset.block) < block) return false;

  const hasChanged = held.textContent !== element("held").textContent;
  if (hasChanged) element("held").replaceWith(held);
  const staysForm = nextForm ? isEdited() : isFormInUse();
  if (staysForm) {
    element("stale").hidden &&= !hasChanged;
  } else if (nextForm || form.innerHTML !== drawn) {
    [formAddress, drawn] = [address, form.innerHTML];
    bench().replaceWith(form);
  }
  showBalance();
  return true;
}

/** `live.js` keeps the line that names the index's version current. */
export async function followIndex() {
  const newest = element("sync").dataset.version;
  if (newest && newest !== version && (await showHoldings(0))) version = newest;
}
