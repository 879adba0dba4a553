// An output is described as its fields: the types that each path has had, such as `{ ".shapes[].id": "string" }`.

const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

/** The fields of some samples of one JSON output. A field with several types has them joined by " | ". */
export function fieldsOf(samples) {
  const types = new Map();
  function visit(path, value) {
    types.set(path, (types.get(path) ?? new Set()).add(typeOf(value)));
    if (typeOf(value) === "array") for (const item of value) visit(`${path}[]`, item);
    if (typeOf(value) === "object") for (const [name, inner] of Object.entries(value)) visit(`${path}.${name}`, inner);
  }
  for (const sample of samples) visit("", sample);
  return Object.fromEntries([...types.keys()].sort().map((path) => [path || ".", [...types.get(path)].sort().join(" | ")]));
}

/** What a reader of the released outputs would miss in the present ones. New fields and new outputs break nothing. */
export function brokenFields(released, present) {
  const broken = [];
  for (const [output, fields] of Object.entries(released)) {
    for (const [path, was] of Object.entries(fields)) {
      const is = present[output]?.[path] ?? "missing";
      if (is !== was) broken.push(`${output}: ${path} was ${was}, and is ${is}`);
    }
  }
  return broken;
}
