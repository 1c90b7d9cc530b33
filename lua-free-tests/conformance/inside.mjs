// Cases made of small functions that run inside the gadget. They are sent as source, so they can
// use only the gadget's globals and the helpers below.

/** What `work` gives, or the name of what it throws: our messages need not be workerd's. */
export async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    return `threw ${error?.name}`;
  }
}

/** `work`'s outcome for each item, by the item. */
export async function each(items, work) {
  const outcomes = {};
  for (const item of items) outcomes[JSON.stringify([item])] = await attempt(() => work(item));
  return outcomes;
}

/** Every combination of one item from each list. */
export function product(...lists) {
  return lists.reduce((rows, list) => rows.flatMap((row) => list.map((x) => [...row, x])), [[]]);
}

export const bytes = (...values) => new Uint8Array(values);
export const utf8 = (text) => new TextEncoder().encode(text);
export const hex = (buffer) => new Uint8Array(buffer).toHex();
export const collect = (stream) => Array.fromAsync(stream);
export const streamOf = (...chunks) => ReadableStream.from(chunks);

function declare(values) {
  const source = (value) => (typeof value === "function" ? value : JSON.stringify(value));
  return Object.entries(values)
    .map(([name, value]) => `const ${name} = ${source(value)};`)
    .join("\n");
}

/** A case whose answer holds the result of each of `functions`, by name. `shared` is theirs too. */
export function inside(functions, shared = {}) {
  const entries = Object.entries(functions).map(([name, probe]) => `["${name}", ${probe}]`);
  return {
    top: declare({ attempt, each, product, bytes, utf8, hex, collect, streamOf, ...shared }),
    body: `async test() {
      const outcomes = {};
      for (const [name, probe] of [${entries}]) {
        outcomes[name] = await probe();
      }
      return outcomes;
    }`,
  };
}
