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
  for (const item of items) {
    const label = typeof item === "string" ? item : JSON.stringify(item);
    outcomes[`${label} `] = await attempt(() => work(item));
  }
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

const HELPERS = Object.entries({ attempt, each, product, bytes, utf8, hex, collect, streamOf })
  .map(([name, helper]) => `const ${name} = ${helper};`)
  .join("\n");

/** A case whose answer holds the outcome of each of `functions`, by name. */
export function probes(functions) {
  const entries = Object.entries(functions).map(([name, probe]) => `["${name}", ${probe}]`);
  return {
    top: HELPERS,
    body: `async test() {
      const outcomes = {};
      for (const [name, probe] of [${entries}]) {
        outcomes[name] = await probe();
      }
      return outcomes;
    }`,
  };
}
