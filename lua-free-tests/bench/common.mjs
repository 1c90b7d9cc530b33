// What the benchmarks share.
import { randomBytes } from "node:crypto";

/** Resolves to `make(0)` to `make(count - 1)`, of which `width` are under way at a time. */
export async function many(count, width, make) {
  const results = [];
  let next = 0;
  const worker = async () => {
    for (let i = next++; i < count; i = next++) results[i] = await make(i, i % width);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

/** Four files of random text, of that many bytes in all. */
export const assets = (bytes) =>
  Object.fromEntries(
    [0, 1, 2, 3].map((i) => [
      `asset${i}.txt`,
      randomBytes(Math.floor((bytes * 3) / 16)).toString("base64"),
    ]),
  );

/** Resolves to all the items called `name`, from the pages that `list({cursor})` gives. */
export async function allPages(name, list) {
  const items = [];
  for (let cursor; cursor !== null; ) {
    const page = await list({ cursor });
    items.push(...page[name]);
    cursor = page.cursor;
  }
  return items;
}

/** Those of the keys of `all` that are named, or every one if none is. */
export function chosen(all, names = []) {
  const known = Object.keys(all);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`there is no "${unknown}"; choose among: ${known.join(", ")}`);
  return names.length ? names : known;
}

export const figure = (number) =>
  number.toLocaleString("en", { maximumFractionDigits: number < 10 ? 1 : 0 });

export const tableRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function tableHead(...cells) {
  tableRow(...cells);
  console.log(`${"|---".repeat(cells.length)}|`);
}
