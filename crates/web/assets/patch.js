// Turns a part of the page into a newer rendering of it, in place. What stays keeps its focus, its selection, how far
// it is scrolled, and what was typed into it.

const NAMING = ["id", "data-key", "name", "rel", "href"];

/**
 * Says which node of the newer rendering is the same thing. A link is named by where it goes, so the one that has the
 * focus never becomes another.
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const own = NAMING.map((name) => node.getAttribute(name)).find(Boolean);
  const telling = node.querySelector(node.matches("li, tr") ? "a" : "input, select");
  return `${node.nodeName} ${own ?? (telling ? identity(telling) : node.classList[0])}`;
}

/** @param {Element} shown @param {Element} fresh */
function patchAttributes(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

/** @param {Element} shown @param {Element} fresh */
function patchChildren(shown, fresh) {
  const unmatched = new Map([...shown.childNodes].map((child) => [identity(child), /** @type {ChildNode[]} */ ([])]));
  for (const child of shown.childNodes) unmatched.get(identity(child))?.push(child);
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: unmatched.get(identity(child))?.shift() }));
  for (const gone of [...unmatched.values()].flat()) gone.remove();

  let next = shown.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) patchNode(kept, child);
    if (kept === next) next = kept.nextSibling;
    else shown.insertBefore(kept ?? child, next);
  }
}

/** @param {Node} shown @param {Node} fresh */
function patchNode(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown instanceof Element && fresh instanceof Element) {
    patchAttributes(shown, fresh);
    patchChildren(shown, fresh);
  } else {
    shown.nodeValue = fresh.nodeValue;
  }
}

/**
 * Takes `fresh` apart in doing so. If what had the focus is gone, the focus goes to what was around it, so that a
 * keyboard user is not thrown back to the top.
 * @param {Element} shown @param {Element} fresh
 */
export function patch(shown, fresh) {
  const around = [];
  for (let element = document.activeElement; element && shown.contains(element); element = element.parentElement) around.push(element);
  patchNode(shown, fresh);
  const heir = around.find((element) => element.isConnected);
  if (!(heir instanceof HTMLElement || heir instanceof SVGElement)) return;
  if (heir.tabIndex < 0) heir.setAttribute("tabindex", "-1");
  if (heir !== document.activeElement) heir.focus({ preventScroll: true });
}
