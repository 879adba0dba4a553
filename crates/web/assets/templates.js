// Calls and answers as the server writes them: words parted by spaces. `sendable/template.rs` has the format.

/** @typedef {Record<string, string>} Names What `new0` and `pack` stand for, as far as mined steps have told. */

/**
 * @param {string} word
 * @param {Names} names
 */
function fill(word, names) {
  const value = /^(new|pack)/.test(word) ? names[word] : word;
  if (value === undefined) throw new RangeError(`no mined step has given ${word}`);
  return value.padStart(64, "0");
}

/**
 * @param {string} template
 * @param {Names} names
 */
export function callData(template, names) {
  const [selector, ...words] = template.split(" ");
  return `0x${selector}${words.map((word) => fill(word, names)).join("")}`;
}

/**
 * @param {string} answer
 * @param {string} template
 * @param {Names} names
 */
export function fits(answer, template, names) {
  const given = answer.slice(2).toLowerCase().match(/.{1,64}/g) ?? [];
  const expected = template.split(" ");
  return given.length === expected.length && expected.every((word, at) => word === "*" || fill(word, names) === given[at]);
}
